"""Theorem 4.1 and Remark F of Tsiourvas et al.: how often m live polytopes miss the best, estimated and measured."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from encoded import Array, Encoded
from timing import FREE, Case

SIZES = [1, 2, 5, 10, 20]


def estimate(distances: Array, m: int, diameter: float) -> float:
    """The left side of the paper's inequality 30, where each polytope's gain is uniform on [0, diameter]."""
    gaps = np.minimum((distances[None, m:] - distances[:m, None]) / diameter, 1)
    # The difference of two such gains is triangular.
    no_better = 1 - (1 - gaps) ** 2 / 2
    return float(np.prod(1 - no_better.prod(axis=1)))


def chosen_size(distances: Array, diameter: float, error: float) -> int:
    """The first m that meets the error, in steps of a tenth."""
    m = 1
    while m < len(distances) and estimate(distances, m, diameter) > error:
        m += 1 + m // 10
    return min(m, len(distances))


def report(case: Case, count: int, error: float) -> None:
    encoded = Encoded(case)
    distances = [encoded.live_polytopes(row)[0] for row in encoded.rows[:count]]
    with tempfile.TemporaryDirectory() as scratch:
        rows = case.first_rows(count, Path(scratch))

        def found(polytopes: int | str) -> Array:
            return case.answers(f"{FREE} --method live --polytopes {polytopes}", rows).cf_distance.to_numpy(float)

        best = found("all") + 1e-4
        # The paper leaves the diameter open. This is the largest gain that a nearest polytope gave.
        diameter = float(max(d[0] - after for d, after in zip(distances, found(1), strict=True)))
        cells = [
            f"{np.mean([estimate(d, m, diameter) for d in distances]):.0%} / {np.mean(found(m) > best):.0%}"
            for m in SIZES
        ]
        size = int(np.median([chosen_size(d, diameter, error) for d in distances]))
        print(f"| {case} | {' | '.join(cells)} | {size}: {np.mean(found(size) > best):.0%} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--rows", type=int, default=40)
    parser.add_argument("--error", type=float, default=0.05)
    arguments = parser.parse_args()
    print(
        f"| Case | {' | '.join(f'm = {m}' for m in SIZES)} | Chosen m: measured |\n" + "|---" * (len(SIZES) + 2) + "|"
    )
    for table in ["adult", "fico", "german"]:
        for network in ["2x10", "6x50"]:
            report(Case(arguments.cases, table, network), arguments.rows, arguments.error)


if __name__ == "__main__":
    main()
