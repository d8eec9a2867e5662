"""Prints the time of `search` on the 6x200 networks of a cases folder, in milliseconds and in NumPy passes."""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path

from numpy_pass import numpy_pass
from timing import BUILD, FREE, Case


def first_answer(case: Case) -> float:
    """Seconds from starting the command to its end, for one row with the defaults: the median of five."""
    times = []
    with tempfile.TemporaryDirectory() as scratch:
        command = [str(BUILD / "elsewise"), *case.arguments("--threads 1", case.first_rows(1, Path(scratch)))]
        for _ in range(5):
            start = time.perf_counter()
            subprocess.check_output(command)
            times.append(time.perf_counter() - start)
    return sorted(times)[2]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    folder = parser.parse_args().cases
    print("| Case | NumPy pass | Papers' settings | Defaults | Rules, 3 options | Two threads | First answer |")
    print("|---" * 7 + "|")
    for table in ["adult", "fico", "german"]:
        case = Case(folder, table, "6x200")
        unit = numpy_pass(case.model)
        free, default = case.seconds_per_row(FREE), case.seconds_per_row("")
        unit = min(unit, numpy_pass(case.model))
        cells = [str(case), f"{unit * 1e6:.1f} µs"]
        cells += [f"{seconds * 1e3:.1f} ms, {seconds / unit:,.0f} passes" for seconds in (free, default)]
        if case.rules.exists():
            with_rules = case.seconds_per_row(f"--rules {case.rules} --options 3", repeats=3)
            cells.append(f"{with_rules / default:.1f} x defaults")
        else:
            cells.append("no rules")
        cells += [f"{default / case.seconds_per_row('', threads=2):.2f} x", f"{first_answer(case):.2f} s"]
        print("| " + " | ".join(cells) + " |", flush=True)


if __name__ == "__main__":
    main()
