"""Large inputs.

On adult/6x200 with the defaults. Larger tables repeat Adult's rows, with each number moved by up to 2% of its range.

The first table is for 100 rejected rows on one thread, in the best of three fresh processes. The second is the whole
command on all cores, by the clock, with its peak of resident memory.
"""

import subprocess
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from benchmark import BUILD, Run, milliseconds, print_header, print_line
from timing import Case


def jittered(table: pd.DataFrame, rows: int) -> pd.DataFrame:
    """Rows repeated to that count, with each number moved by up to 2% of its range, and kept whole and inside it."""
    random = np.random.default_rng(0)
    large = table.iloc[np.arange(rows) % len(table)].copy()
    for name in table.select_dtypes("number").columns.drop("label", errors="ignore"):
        low, high = table[name].min(), table[name].max()
        reach = max(1, round(0.02 * (high - low)))
        large[name] = (large[name] + random.integers(-reach, reach + 1, rows)).clip(low, high)
    return large


def timed(case: Case) -> tuple[str, str]:
    runs = [case.timed("") for _ in range(3)]
    row = min(run["explain"] / len(run["each"]) for run in runs)
    return f"{min(run['setup'] for run in runs):.2f} s", milliseconds(row)


def watched(case: Case) -> tuple[str, str]:
    """The command's time and its peak of resident memory."""
    words = ["explain", *case.arguments(""), f"--out={case.scratch / 'answers.csv'}"]
    start, peak = time.perf_counter(), 0
    with subprocess.Popen([str(BUILD / "elsewise"), *words]) as job:
        while job.poll() is None:
            status = dict(line.split(":", 1) for line in Path(f"/proc/{job.pid}/status").read_text().splitlines())
            peak = max(peak, int(status.get("VmHWM", "0").split()[0]))
            time.sleep(0.01)
    if job.returncode:
        raise subprocess.CalledProcessError(job.returncode, words)
    return f"{time.perf_counter() - start:.1f} s", f"{peak / 1024:.0f} MiB"


def main(run: Run) -> None:
    case = Case.named(run, "adult/6x200")
    table, rejected = (pd.read_csv(path, keep_default_na=False) for path in (case.data, case.rows))

    def enlarged(source: pd.DataFrame, rows: int) -> Path:
        jittered(source, rows).to_csv(path := run.scratch / "large.csv", index=False)
        return path

    print_header("Rows of data", "Set-up", "A row")
    print_line(f"{len(table):,}", *timed(case))
    count = run.size(10, trial=2) * len(table)
    print_line(f"{count:,}", *timed(replace(case, data=enlarged(table, count))))

    print_header("Rows of data", "Rows to explain", "Time", "Memory")
    count = run.size(1_000_000, trial=50_000)
    print_line(f"{count:,}", len(rejected), *watched(replace(case, data=enlarged(table, count))))
    for count in (run.rows(2_000), run.rows(20_000)):
        print_line(f"{len(table):,}", f"{count:,}", *watched(replace(case, rows=enlarged(rejected, count))))
