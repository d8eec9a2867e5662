"""Times `live` (p = 2, m = 5) beside SCIP on the same subproblems, and MIP-Live-DM beside `live`.

With --capped, it compares their answers under a cap of two changes, on the smallest networks.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from encoded import Encoded
from timing import FREE, Case
from tools import solve_with_scip


def compare_capped(cases: Path, count: int) -> None:
    print("| Case | Answered by `live` | By SCIP | Largest difference in distance |\n|---|---|---|---|")
    for table in ["adult", "fico", "german"]:
        case = Case(cases, table, "2x10")
        encoded = Encoded(case)
        theirs = np.array(
            [np.linalg.norm(solve_with_scip(encoded, row, 0, 2)[0] - row) for row in encoded.rows[:count]]
        )
        with tempfile.TemporaryDirectory() as scratch:
            ours = case.answers(
                f"{FREE} --method live --max-changes 2", case.first_rows(count, Path(scratch))
            ).cf_distance
        difference = np.abs(ours.fillna(0) - theirs).max()
        print(f"| {case} | {ours.count()} | {np.count_nonzero(theirs)} | {difference:.0e} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--rows", type=int, default=10)
    parser.add_argument("--capped", action="store_true")
    arguments = parser.parse_args()
    if arguments.capped:
        return compare_capped(arguments.cases, arguments.rows)
    print("| Case | `live` | SCIP | Ratio | Largest difference in distance | MIP-Live-DM |\n" + "|---" * 6 + "|")
    for table in ["adult", "fico", "german"]:
        case = Case(arguments.cases, table, "6x200")
        encoded = Encoded(case)
        solved = [(row, *solve_with_scip(encoded, row, 0)) for row in encoded.rows[: arguments.rows]]
        theirs = np.array([(np.linalg.norm(point - row), seconds) for row, point, seconds in solved])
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
