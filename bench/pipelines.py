"""Fitted pipelines.

Each kind of pipeline in [`pipeline_recipes.py`](../pipeline_recipes.py) explains 20 rejected rows from Python, on one
thread and with `infer = false`. Most are fitted on German credit's 20 columns. One whose library is absent is left out.

Times are CPU times for a row, and include the model's own check of each answer. That of `search` includes filling the
LOF's cache. `prove=True` gets 2 s a row, and a row is *proved* if it is `optimal` or `impossible`.

The last table is the set-up of scikit-learn's default forest on Adult, in a fresh process. Its memory is what Python
holds with the forest loaded, and then the peak while the Explainer is made.
"""

import multiprocessing
import pickle
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import pandas as pd
from benchmark import Run, milliseconds, print_header, print_line
from fitting import piped, read
from pipeline_recipes import RECIPES
from sklearn.ensemble import RandomForestClassifier
from timing import QUIET, STATED, closed, seconds_of

import elsewise


def converted(model: Any, data: pd.DataFrame) -> elsewise.Explainer:
    with warnings.catch_warnings(action="error", category=elsewise.CallbackWarning):
        return elsewise.Explainer(model, data, STATED)


def timed(explainer: elsewise.Explainer, rows: pd.DataFrame, **options: Any) -> tuple[str, str]:
    """The time for a row, and the rows that are proved."""
    start = time.process_time()
    result = explainer.explain(rows, target=1, **QUIET, **options)
    return milliseconds((time.process_time() - start) / len(rows)), closed(result.to_frame())


def report_rows(run: Run) -> None:
    print_header("Pipeline", "`search`", "`prove=True`", "Proved")
    for name, recipe in RECIPES.items():
        try:
            model, data, accepted = recipe(run.cases)
        except ImportError:
            continue
        explainer, rows = converted(model, data), data[~accepted].head(run.rows(20))
        print_line(name, timed(explainer, rows)[0], *timed(explainer, rows, prove=True, time_limit=2))


def mebibytes(field: str) -> str:
    lines = Path("/proc/self/status").read_text().splitlines()
    return f"{next(int(line.split()[1]) for line in lines if line.startswith(field)) / 1024:.0f} MiB"


def set_up(path: Path) -> tuple[str, str, str]:
    with path.open("rb") as file:
        model, data = pickle.load(file)
    # This starts the peak anew.
    Path("/proc/self/clear_refs").write_text("5")
    before, seconds = mebibytes("VmRSS"), seconds_of(lambda: converted(model, data))
    return f"{seconds:.1f} s", before, mebibytes("VmHWM")


def report_forest(run: Run) -> None:
    data, labels = read(run.cases, "adult")
    model = piped(RandomForestClassifier(run.size(100, trial=5), random_state=0)).fit(data, labels)
    (path := run.scratch / "forest.pickle").write_bytes(pickle.dumps((model, data)))
    print_header("Nodes", "Set-up", "Memory before", "Peak", title="A large forest")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        print_line(f"{sum(tree.tree_.node_count for tree in model[-1]):,}", *fresh.submit(set_up, path).result())


def main(run: Run) -> None:
    report_rows(run)
    report_forest(run)
