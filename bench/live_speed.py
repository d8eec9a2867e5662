"""Times `live` (p = 2, m = 5) beside SCIP on the same subproblems, and MIP-Live-DM beside `live`."""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
from encoded import Array, Encoded
from pyscipopt import Model, quicksum
from timing import FREE, Case


def solve_with_scip(encoded: Encoded, row: Array) -> tuple[float, float]:
    """Algorithm 1's distance, with the inputs as the only variables, and the seconds inside the solver."""
    best, seconds, numbers = np.inf, 0.0, len(encoded.numbers)
    for pattern in encoded.live_polytopes(row)[1][:5]:
        model = Model()
        model.hideOutput()
        x = [model.addVar(lb=min(0, own), ub=max(1, own)) for own in row[:numbers]]
        for levels in encoded.levels.values():
            x += [model.addVar(vtype="B") for _ in levels]
            model.addCons(quicksum(x[-len(levels) :]) == 1)
        for slopes, offset in zip(*encoded.piece(pattern), strict=True):
            if np.abs(slopes).max() > 1e-9:
                model.addCons(quicksum(slope * v for slope, v in zip(slopes, x, strict=True)) >= -offset)
        square = model.addVar()
        model.addCons(square >= quicksum((x[i] - row[i]) ** 2 for i in range(numbers)))
        model.setObjective(square + quicksum(1 - x[i] if row[i] else x[i] for i in range(numbers, len(x))))
        start = time.perf_counter()
        model.optimize()
        seconds += time.perf_counter() - start
        best = min(best, model.getObjVal() ** 0.5)
    return best, seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--rows", type=int, default=10)
    arguments = parser.parse_args()
    print("| Case | `live` | SCIP | Ratio | Largest difference in distance | MIP-Live-DM |\n" + "|---" * 6 + "|")
    for table in ["adult", "fico", "german"]:
        case = Case(arguments.cases, table, "6x200")
        encoded = Encoded(case)
        theirs = np.array([solve_with_scip(encoded, row) for row in encoded.rows[: arguments.rows]])
        with tempfile.TemporaryDirectory() as scratch:
            rows = case.first_rows(arguments.rows, Path(scratch))
            live = case.seconds_per_row(f"{FREE} --method live", rows=rows)
            limited = case.seconds_per_row(
                "--norm 2 --continuous --lof-max 1 --lof-neighbors 1 --method live", rows=rows
            )
            difference = np.abs(case.answers(f"{FREE} --method live", rows).cf_distance - theirs[:, 0]).max()
        scip = theirs[:, 1].mean()
        print(f"| {case} | {live * 1e3:.1f} ms | {scip:.2f} s | {scip / live:.0f} x | {difference:.0e} |", end=" ")
        print(f"{limited / live:.1f} x `live` |", flush=True)


if __name__ == "__main__":
    main()
