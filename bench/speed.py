"""Speed of `search` on deep networks.

Times are means over up to 100 rejected rows on one thread, in the best of five fresh processes, or of three with rules.
They leave out set-up, and include filling the LOF's cache. *Passes* are NumPy passes.

- *Two threads* is the speed-up with the defaults.
- *First answer* is the whole command for one row with the defaults, as the median of five.
"""

import statistics
import subprocess
import time
from functools import partial

from benchmark import BUILD, Run, milliseconds, print_header, print_line
from numpy_pass import numpy_pass
from timing import FREE, PAPERS_TABLES, Case, seconds_of


def first_answer(case: Case) -> float:
    command = [str(BUILD / "elsewise"), "explain", *case.first(1).arguments("--threads 1")]
    return statistics.median(seconds_of(partial(subprocess.check_output, command), time.perf_counter) for _ in range(5))


def main(run: Run) -> None:
    print_header(
        "Case", "NumPy pass", "Papers' settings", "Defaults", "Rules, 3 options", "Two threads", "First answer"
    )
    for table in PAPERS_TABLES:
        case = Case.named(run, f"{table}/6x200")
        unit = numpy_pass(case.model)
        free, default = case.seconds_per_row(FREE), case.seconds_per_row("")
        unit = min(unit, numpy_pass(case.model))
        cells = [f"{milliseconds(seconds)}, {seconds / unit:,.0f} passes" for seconds in (free, default)]
        ruled = case.with_its_rules()
        if ruled.rules and ruled.rules.exists():
            cells.append(f"{ruled.seconds_per_row('--options 3', repeats=3) / default:.1f} x defaults")
        else:
            cells.append("no rules")
        cells += [f"{default / case.seconds_per_row('', threads=2):.2f} x", f"{first_answer(case):.2f} s"]
        print_line(case, f"{unit * 1e6:.1f} µs", *cells)
