"""Table 1 of Tsiourvas et al., and their appendix's table for the number of polytopes."""

import sys
import tempfile
from pathlib import Path
from typing import Any

from papers import evaluate, parser_for, print_header, print_line
from scorer import Scorer
from timing import Case
from tools import peer

TABLES = ["adult", "fico", "german"]
FREE = "--lof-max off"
ON_MANIFOLD = "--lof-max 1 --lof-neighbors 1"
# The paper's s = 2 counts encoded columns. Our cap counts features, so it allows a little more.
LIVE = {
    "Live": f"--method live {FREE}",
    "Live, s = 2": f"--method live {FREE} --max-changes 2",
    "Live-DM": f"--method live {ON_MANIFOLD}",
    "Live-DM, s = 2": f"--method live {ON_MANIFOLD} --max-changes 2",
}


def ours(case: Case, rows: Path, flags: str) -> Any:
    return evaluate(case.model, case.data, rows, f"--norm 2 --continuous --threads 1 {flags}").iloc[0]


def dice(case: Case, count: int) -> dict[str, float]:
    judged = Scorer(case, 2).judge(peer(case, count, "dice", "random:10", sys.executable))
    return dict(judged.mean()) | {"answered": judged.distance.notna().mean(), "outliers": judged.outlier.mean()}


def report(case: Case, method: str, result: Any) -> None:
    shares = f"{result['answered']:.0%}", f"{result['distance']:.2f}", f"{result['outliers']:.0%}"
    gap = f"{result['gap']:.0%}" if result.get("gap", -1) >= 0 else ""
    print_line(case, method, *shares, f"{result['changes']:.1f}", f"{result['seconds']:.3g}", gap)


def main() -> None:
    arguments = parser_for(__doc__).parse_args()
    networks, count, seconds = (["6x50"], 10, 0.3) if arguments.quick else (["6x50", "6x100", "6x200"], 20, 60)
    live = {name: f"{flags} --time-limit {seconds}" for name, flags in LIVE.items()}
    methods = {name: f"--method {name.lower()} {FREE}" for name in ["Observed", "PGD", "GRACE"]}
    methods |= {"MIP": f"--method mip {FREE} --time-limit {seconds}"} | live
    methods |= {"Search": FREE, "Search, LOF 1.5": "--lof-max 1.5"}
    header = "Case", "Method", "Answered", "Distance", "Outliers", "Changes", "Seconds", "Gap"
    cases = [Case(arguments.cases, table, network) for table in TABLES for network in networks]
    cases = [case for case in cases if case.model.exists()]
    with tempfile.TemporaryDirectory() as scratch:
        print_header(*header)
        for case in cases:
            rows = case.first_rows(count, Path(scratch))
            report(case, "DiCE", dice(case, count))
            for name, flags in methods.items():
                report(case, name, ours(case, rows, flags))
        print()
        print_header(*header)
        for case in cases:
            rows = case.first_rows(count, Path(scratch))
            for name, flags in live.items():
                for m in [2, 5, 10, 20]:
                    report(case, f"{name}, m = {m}", ours(case, rows, f"{flags} --polytopes {m}"))


if __name__ == "__main__":
    main()
