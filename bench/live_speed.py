"""`live` beside SCIP.

With p = 2 and m = 5 on the first 10 rejected rows. SCIP solves the same subproblems, with the inputs as the only
variables, and its time is that inside the solver. MIP-Live-DM is `live` with `--lof-max 1 --lof-neighbors 1`.

In the second table both get a cap of two changes.
"""

import numpy as np
from benchmark import Run, milliseconds, print_header, print_line
from encoded import Array, Encoded
from timing import FREE, PAPERS_TABLES, Case
from tools import solve_with_scip

ROWS = 10
LIVE, ON_MANIFOLD = f"{FREE} --method live", "--norm 2 --continuous --lof-max 1 --lof-neighbors 1 --method live"


def by_scip(case: Case, cap: int | None = None) -> tuple[Array, float]:
    """Each row's distance, which is 0 without an answer, and the mean of their seconds."""
    encoded = Encoded(case)
    points, seconds = zip(*(solve_with_scip(encoded, row, 0, cap) for row in encoded.rows), strict=True)
    return np.linalg.norm(np.array(points) - encoded.rows, axis=1), float(np.mean(seconds))


def main(run: Run) -> None:
    print_header("Case", "`live`", "SCIP", "Ratio", "Largest difference in distance", "MIP-Live-DM")
    for case in (Case.named(run, f"{table}/6x200", ROWS) for table in PAPERS_TABLES):
        (distances, scip), live = by_scip(case), case.seconds_per_row(LIVE)
        difference = np.abs(case.table("explain", LIVE).cf_distance - distances).max()
        times = milliseconds(live), f"{scip:.2f} s", f"{scip / live:,.0f} x"
        print_line(case, *times, f"{difference:.0e}", f"{case.seconds_per_row(ON_MANIFOLD) / live:.1f} x `live`")
    print_header("Case", "Answered by `live`", "By SCIP", "Largest difference in distance", title="Under a cap")
    for case in (Case.named(run, f"{table}/2x10", ROWS) for table in PAPERS_TABLES):
        ours, theirs = case.table("explain", f"{LIVE} --max-changes 2").cf_distance, by_scip(case, cap=2)[0]
        print_line(case, ours.count(), np.count_nonzero(theirs), f"{np.abs(ours.fillna(0) - theirs).max():.0e}")
