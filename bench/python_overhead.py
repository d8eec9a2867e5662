"""Python's overhead.

The first table is one row with its sentence, as a service would ask, beside its share of a batch and one call of the
model's own `predict` on it. These are means over the rejected rows of German credit, with `infer = false`, one thread
and a warm LOF cache.

The second is fico/6x200's rejected rows ten times over, with the defaults and one thread. Python goes from a DataFrame
to a DataFrame. Both leave out set-up.

Times are by the clock, each the best of three.
"""

import math
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
from benchmark import Run, milliseconds, print_header, print_line
from fitting import piped, read
from sklearn.linear_model import LogisticRegression
from timing import QUIET, STATED, Case, least_seconds, seconds_of

import elsewise


def one_row(model: Any, data: pd.DataFrame, rows: pd.DataFrame) -> list[str]:
    explain = partial(elsewise.Explainer(model, data, STATED).explain, target=1, threads=1)
    singles = [rows.iloc[[place]] for place in range(len(rows))]

    def for_row(work: Callable[[], object]) -> str:
        return milliseconds(least_seconds(work, math.inf, time.perf_counter) / len(rows))

    batch = for_row(lambda: explain(rows).sentences())
    alone = for_row(lambda: [explain(row).sentences() for row in singles])
    predict = for_row(lambda: [model.predict(row) for row in singles]) if hasattr(model, "predict") else "Not called"
    return [alone, f"{batch}, of {len(rows)} rows", predict]


def report_single_rows(run: Run) -> None:
    case = Case.named(run, "german-full/2x32")
    data, labels = read(run.cases, "german-full")
    rows = pd.read_csv(case.rows)[list(data)]
    print_header("Model", "One row", "In a batch", "`predict`", title="One row")
    print_line("A network of 2x32 in ONNX", *one_row(case.model, data, rows))
    model = piped(LogisticRegression()).fit(data, labels)
    rejected = data[model.predict(data) == 0].head(len(rows))
    print_line("A logistic pipeline of scikit-learn", *one_row(model, data, rejected))


def python_seconds(case: Case, rows: pd.DataFrame) -> float:
    explainer = elsewise.Explainer(case.model, pd.read_csv(case.data, keep_default_na=False), STATED)
    explainer.explain(rows.head(0), target=1)
    return seconds_of(lambda: explainer.explain(rows, target=1, **QUIET).to_frame(), time.perf_counter)


def report_batch(case: Case) -> None:
    rows = pd.concat([pd.read_csv(case.rows, keep_default_na=False)] * 10)
    case = replace(case, rows=case.scratch / "repeated.csv")
    rows.to_csv(case.rows, index=False)
    pairs = [(case.timed("")["explain"], python_seconds(case, rows)) for _ in range(3)]
    native, python = map(min, zip(*pairs, strict=True))
    print_header("Rows", "C++", "Python", "Ratio", title="A batch")
    print_line(f"{len(rows):,}", f"{native:.2f} s", f"{python:.2f} s", f"{python / native:.2f} x")


def main(run: Run) -> None:
    report_single_rows(run)
    report_batch(Case.named(run, "fico/6x200"))
