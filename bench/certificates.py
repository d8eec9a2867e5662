"""Certificates.

Up to 100 rejected rows with inferred rules, `--prove`, 2 s a row and `--lof-max off`, from Python on one thread. The
models are those of [the default call](inferred.md).

- A claim is *confirmed* if its certificate has the claim's own status, and the checker passes it.
- *With the LOF limit* is that count with the default `--lof-max`.
- *Time* is the CPU time of a run with certificates over that of one without.
- *Median* and *largest* are sizes of a row's certificate.
- A check includes the checker's start, and its reading of the model.
"""

import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

from benchmark import ROOT, Run, print_header, print_line
from fitting import Task, credit_tasks
from timing import CLOSED, QUIET, least_seconds, seconds_of

import elsewise

ONLY_A_BOUND = 4
"""The checker's exit status if all proofs hold, but one is short of its claim."""


def check(path: Path) -> None:
    checker = ROOT / "python" / "elsewise" / "verify.py"
    done = subprocess.run([sys.executable, "-I", checker, path], capture_output=True, text=True)
    if done.returncode not in (0, ONLY_A_BOUND):
        sys.exit(done.stdout + done.stderr)


def measure(task: Task, scratch: Path) -> list[str]:
    explainer = elsewise.Explainer(task.model, task.data)
    explain = partial(explainer.explain, task.rows, target=task.target, prove=True, time_limit=2, **QUIET)

    def certify(**options: Any) -> tuple[list[Path], str, float]:
        """The certificates from the smallest up, the share that is confirmed, and the CPU seconds."""
        folder, start = Path(tempfile.mkdtemp(dir=scratch)), time.process_time()
        result = explain(certificates=folder, **options)
        seconds = time.process_time() - start
        check(folder)
        files = sorted(folder.glob("row-*.json"), key=lambda path: path.stat().st_size)
        whole = sum('"status":"bound"' not in path.read_text() for path in files)
        return files, f"{whole} of {result.to_frame().cf_status.isin(CLOSED).sum()}", seconds

    # The first call also infers the rules, and so is not the one that is timed.
    share_with_limit = certify()[1]
    files, share, seconds = certify(lof_max="off")
    ratio, median = seconds / least_seconds(partial(explain, lof_max="off")), files[len(files) // 2]
    sizes = [f"{path.stat().st_size / 1000:,.0f} kB" for path in (median, files[-1])]
    checking = seconds_of(partial(check, median), time.perf_counter)
    return [share, share_with_limit, f"{ratio:.1f} x", *sizes, f"{checking:.2f} s"]


def main(run: Run) -> None:
    print_header("Case", "Confirmed", "With the LOF limit", "Time", "Median", "Largest", "To check the median")
    for task in credit_tasks(run):
        print_line(task.name, *measure(task, run.scratch))
