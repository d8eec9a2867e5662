"""Models of production size.

The models are fitted on synthetic tables of amounts, counts and fractions, but for `trees-fico`. They are not part of
the project. A name's number is that of its columns.

- `net-100` is 3x256, `net-400` and `net-1000` are 2x512, and `net-much-data` is 3x256 with 200,000 rows of 100 columns.
- `trees-fico` has 2,000 trees, `trees-100` 500, `trees-300` 500 of depth 8, and `trees-classes` 200 for each of 10
  classes.

Each explains 20 rejected rows on one thread. A row's time leaves out set-up, and includes filling the LOF's cache.
*Memory* is the peak of the whole run. A row is *closed* if it is `optimal` or `impossible`, and the ratio of distances
is a mean over such rows.
"""

import numpy as np
from benchmark import Run, milliseconds, print_header, print_line, shown_flags
from timing import Case

SEARCHES = [
    ("linear-400", ""),
    ("net-400", "--norm 2"),
    ("net-400", "--norm inf"),
    ("net-1000", ""),
    ("net-1000", "--norm 2"),
    ("net-much-data", ""),
    ("trees-300", ""),
]
PROOFS = [(name, "--max-changes 3") for name in ["trees-fico", "trees-100", "trees-300", "trees-classes"]]
PROOFS += [("trees-classes", ""), ("net-100", "")]
LIMITS = [("net-much-data", "", 0.05), ("net-1000", "--norm 2 --prove", 0.5), ("trees-classes", "--prove", 0.2)]


def large_case(run: Run, name: str) -> Case:
    folder = run.models / name
    model = next(folder.glob("model.*"), None)
    if model is None:
        raise SystemExit(f"{folder} has no model; --models names a folder as bench/README.md describes it")
    return Case(name, model, folder / "data.csv", folder / "rows.csv", run.scratch).first(run.rows(20))


def report_searches(run: Run) -> None:
    print_header("Model", "Flags", "Set-up", "CPU for a row", "Memory", title="`search`")
    for name, flags in SEARCHES:
        figures = large_case(run, name).timed(flags)
        times = f"{figures['setup']:.1f} s", milliseconds(np.mean(figures["each"]))
        print_line(name, shown_flags(flags), *times, f"{figures['peak']:.0f} MiB")


def report_proofs(run: Run) -> None:
    columns = "Closed", "`search` over the proved distance", "Answered by the prover alone"
    print_header("Model", "Flags", *columns, title="`--prove --time-limit 1`")
    for name, flags in PROOFS:
        case = large_case(run, name)
        proofs = case.timed(f"{flags} --prove --time-limit 1")
        proved, searched = np.array(proofs["nearest"]), np.array(case.timed(flags)["nearest"])
        is_closed = np.array(proofs["closed"], bool)
        ratio = (searched / proved)[is_closed & (searched > 0)].mean()
        alone = np.sum((searched < 0) & (proved >= 0))
        print_line(name, shown_flags(flags), f"{is_closed.sum()} of {len(is_closed)}", f"{ratio:.3f}", alone)


def report_limits(run: Run) -> None:
    print_header("Model", "Flags", "Limit", "Longest row", title="Time limits")
    for name, flags, limit in LIMITS:
        each = large_case(run, name).timed(f"{flags} --time-limit {limit}")["each"]
        print_line(name, shown_flags(flags), f"{limit} s", f"{max(each):.3f} s")


def main(run: Run) -> None:
    for report in (report_searches, report_proofs, report_limits):
        report(run)
