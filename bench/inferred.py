"""The default call, with inferred rules.

`Explainer(model, data).explain(rows, target=...)` from Python on one thread, for up to 100 rejected rows. Beside it is
the stated problem alone, with `infer = false`. *200 trees* are LightGBM's, of 15 leaves. They, the forest and the
network of 32 and 16 units are fitted on a table's first 8,000 rows.

Times are CPU times, each the best of three fresh Explainers, or of fewer once those have taken 3 s.

- *Set-up* runs from the fitted model to the first row's answer.
- *A row* is the mean in the next call, on all rows. It includes filling the LOF's cache, and a fitted model's own check
  of the answers.
- *Proved* counts the rows that are `optimal` or `impossible`. `prove=True` gets 1 s a row, and finds the cache full.
"""

import time
from typing import Any

from benchmark import Run, milliseconds, print_header, print_line
from fitting import Task, credit_tasks
from timing import QUIET, STATED, closed

import elsewise

REPEATS, ENOUGH_SECONDS = 3, 3


def measure(task: Task, rules: Any) -> list[str]:
    asked: dict[str, Any] = {"target": task.target, **QUIET}
    setups: list[float] = []
    calls: list[float] = []
    while len(calls) < REPEATS and sum(setups + calls) < ENOUGH_SECONDS:
        start = time.process_time()
        explainer = elsewise.Explainer(task.model, task.data, rules)
        explainer.explain(task.rows.head(1), **asked)
        ready = time.process_time()
        result = explainer.explain(task.rows, **asked)
        setups.append(ready - start)
        calls.append(time.process_time() - ready)
    start = time.process_time()
    proved = explainer.explain(task.rows, prove=True, time_limit=1, **asked)
    proving, answers, count = time.process_time() - start, result.to_frame(), len(task.rows)
    searching = [milliseconds(min(calls) / count), f"{answers.cf_distance.count()} of {count}", closed(answers)]
    return [f"{min(setups):.2f} s", *searching, milliseconds(proving / count), closed(proved.to_frame())]


def main(run: Run) -> None:
    print_header("Case", "Rules", "Set-up", "A row", "Answered", "Proved", "With `prove=True`: a row", "Proved")
    for task in credit_tasks(run):
        print_line(task.name, "inferred", *measure(task, None))
        print_line(task.name, "stated", *measure(task, STATED))
