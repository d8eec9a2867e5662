"""The time for 1,000 rows through the Python package, beside the same rows in C++; and that for one row alone."""

import argparse
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from timing import BUILD, STATED, Case

sys.path.insert(0, str(BUILD.parent.parent / "python"))
import elsewise


def python_seconds(case: Case, rows: pd.DataFrame) -> float:
    """Like the C++ timer, it leaves out set-up."""
    explainer = elsewise.Explainer(case.model, pd.read_csv(case.data, keep_default_na=False), STATED)
    explainer.explain(rows.head(0), target=1)
    start = time.perf_counter()
    explainer.explain(rows, target=1, threads=1, progress=False).to_frame()
    return time.perf_counter() - start


def report_one_row(label: str, model: Any, data: pd.DataFrame, rows: pd.DataFrame) -> None:
    """As a service would ask, with the row's sentence. The LOF's cache is warm for both."""
    explainer = elsewise.Explainer(model, data, STATED)
    singles = [rows.iloc[[place]] for place in range(len(rows))]

    def for_row(work: Callable[[], object]) -> float:
        return min(timeit.repeat(work, number=1, repeat=5)) / len(rows) * 1e3

    batch = for_row(lambda: explainer.explain(rows, target=1, threads=1).sentences())
    alone = for_row(lambda: [explainer.explain(row, target=1, threads=1).sentences() for row in singles])
    predict = for_row(lambda: [model.predict(row) for row in singles]) if hasattr(model, "predict") else 0
    print(f"{label}: one row {alone:.2f} ms, in a batch {batch:.2f} ms, its own predict {predict:.2f} ms")


def report_single_rows(cases: Path) -> None:
    case = Case(cases, "german-full", "2x32")
    data, rows = (pd.read_csv(path, keep_default_na=False) for path in (case.data, case.rows))
    labels, rows = data.pop("label"), rows[list(data)]
    report_one_row(f"{case} in ONNX", case.model, data, rows)
    levels = OneHotEncoder(handle_unknown="ignore"), make_column_selector(dtype_exclude="number")
    model = make_pipeline(make_column_transformer(levels, remainder=StandardScaler()), LogisticRegression())
    report_one_row("A logistic pipeline on it", model.fit(data, labels), data, rows[model.predict(rows) == 0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    cases = parser.parse_args().cases
    report_single_rows(cases)
    case = Case(cases, "fico", "6x200")
    rows = pd.concat([pd.read_csv(case.rows, keep_default_na=False)] * 10)
    with tempfile.TemporaryDirectory() as scratch:
        rows.to_csv(path := Path(scratch) / "rows.csv", index=False)
        pairs = [
            (case.seconds_per_row("", repeats=1, rows=path) * len(rows), python_seconds(case, rows)) for _ in range(3)
        ]
    native, python = map(min, zip(*pairs, strict=True))
    print(f"{case}, {len(rows)} rows: C++ {native:.2f} s, Python {python:.2f} s, {python / native:.2f} x")


if __name__ == "__main__":
    main()
