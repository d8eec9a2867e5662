"""Proofs on networks, from easy to hard.

With `--prove --time-limit 1` on one thread, for the first 40 rejected rows. The tanh and GELU networks are PyTorch's,
on FICO.

- A row is *closed* if it is `optimal` or `impossible`.
- *Bound* is the mean lower bound over the mean distance, on the rows that have an answer.
- *Median* is a row's CPU time, without set-up. A row that stays open counts with its limit.

The second table takes each of the first six rows of fico/6x200 alone, with `--max-changes 3` and 3 s. It leaves out
the rows that one thread closes in under 0.2 s, or not at all. Its times are by the clock.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from benchmark import Run, milliseconds, print_header, print_line, shown_flags
from timing import FREE, Case

ROWS, LONE_ROWS = 40, 6
CAP = "--max-changes 3"


def problems(run: Run) -> Iterator[tuple[Case, str]]:
    flags_by_case = {
        "german/6x200": [FREE],
        "adult/6x200": [FREE, "", "--norm 2 --continuous --lof-max 1.5"],
        "fico/6x50": [FREE, ""],
        "fico/6x200": [FREE, "", CAP],
    }
    for name, all_flags in flags_by_case.items():
        yield from ((Case.named(run, name, ROWS), flags) for flags in all_flags)
    for name in ["german-full/2x32", "adult/6x50", "fico/6x50", "fico/6x200"]:
        yield Case.named(run, name, ROWS).with_its_rules(), ""
    for activation in ["tanh", "GELU"]:
        case = Case.named(run, f"zoo/torch_{activation.lower()}_legacy", ROWS)
        yield replace(case, name=f"fico, {activation}", data=run.cases / "fico" / "train.csv"), CAP


def report_threads(case: Case) -> None:
    print_header("Row", "One thread", "Gain from a second", title="A second thread on one row")
    header, *lines = case.rows.read_text().splitlines(keepends=True)
    alone, flags = replace(case, rows=case.scratch / "row.csv"), f"{CAP} --prove --time-limit 3"
    for number, line in enumerate(lines, 1):
        alone.rows.write_text(header + line)
        one = alone.timed(flags)
        if one["closed"][0] and one["explain"] >= 0.2:
            gain = one["explain"] / alone.timed(flags, threads=2)["explain"]
            print_line(number, f"{one['explain']:.2f} s", f"{gain:.2f} x")


def main(run: Run) -> None:
    print_header("Case", "Flags", "Closed", "Bound", "Median")
    for case, flags in problems(run):
        figures = case.timed(f"{flags} --prove --time-limit 1")
        distances, bounds = np.array(figures["nearest"]), np.array(figures["bounds"])
        share = bounds[distances >= 0].sum() / distances[distances >= 0].sum()
        cells = f"{sum(figures['closed']):.0f} of {len(bounds)}", f"{share:.0%}"
        print_line(
            case, "its rules" if case.rules else shown_flags(flags), *cells, milliseconds(np.median(figures["each"]))
        )
    report_threads(Case.named(run, "fico/6x200", LONE_ROWS))
