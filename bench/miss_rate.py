"""How often m polytopes miss the best live one.

Theorem 4.1 and Remark F of Tsiourvas et al., with the papers' settings on 40 rejected rows. Each cell is the paper's
estimate (inequality 30), then the rate measured against `--polytopes all`. The estimate takes each polytope's gain as
uniform up to a diameter that the paper leaves open; here that is the largest gain seen in a nearest polytope. The last
column is the median m that the estimate chooses for an error of 5%, and the rate measured with it.
"""

from itertools import product

import numpy as np
from benchmark import Run, print_header, print_line
from encoded import Array, Encoded
from timing import FREE, PAPERS_TABLES, Case

SIZES = [1, 2, 5, 10, 20]
ERROR = 0.05


def estimate(distances: Array, m: int, diameter: float) -> float:
    """The left side of the paper's inequality 30, where each polytope's gain is uniform on [0, diameter]."""
    gaps = np.minimum((distances[None, m:] - distances[:m, None]) / diameter, 1)
    # The difference of two such gains is triangular.
    no_better = 1 - (1 - gaps) ** 2 / 2
    return float(np.prod(1 - no_better.prod(axis=1)))


def chosen_size(distances: Array, diameter: float) -> int:
    """The first m that meets the error, in steps of a tenth."""
    m = 1
    while m < len(distances) and estimate(distances, m, diameter) > ERROR:
        m += 1 + m // 10
    return min(m, len(distances))


def report(case: Case) -> None:
    encoded = Encoded(case)
    distances = [encoded.live_polytopes(row)[0] for row in encoded.rows]

    def found(polytopes: int | str) -> Array:
        return case.table("explain", f"{FREE} --method live --polytopes {polytopes}").cf_distance.to_numpy(float)

    best = found("all") + 1e-4
    diameter = float(max(d[0] - after for d, after in zip(distances, found(1), strict=True)))
    cells = [
        f"{np.mean([estimate(d, m, diameter) for d in distances]):.0%} / {np.mean(found(m) > best):.0%}" for m in SIZES
    ]
    size = int(np.median([chosen_size(d, diameter) for d in distances]))
    print_line(case, *cells, f"{size}: {np.mean(found(size) > best):.0%}")


def main(run: Run) -> None:
    print_header("Case", *(f"m = {m}" for m in SIZES), "Chosen m: measured")
    for table, network in product(PAPERS_TABLES, ["2x10", "6x50"]):
        report(Case.named(run, f"{table}/{network}", 40))
