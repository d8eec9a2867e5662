"""Callbacks.

A scikit-learn pipeline is passed as a plain function, with the default options, `infer = false` and one thread. It is
a network of 32 and 16 units or 60 boosted trees, fitted on at most 3,000 rows, and explains 10 that it rejects.
`predict` gives only a verdict.

- *Answered* has in brackets the count for the same pipeline, read natively.
- *Calls*, *points* and *CPU* are means for a row, and count everything that the function is asked.
- *Distance* is the mean as a multiple of that of `search` on the same pipeline, read natively.
"""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from benchmark import Run, milliseconds, print_header, print_line
from fitting import piped, read
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.neural_network import MLPClassifier
from timing import QUIET, STATED

import elsewise

TRAINING_ROWS = 3000
MODELS = {
    "network": MLPClassifier((32, 16), max_iter=60, random_state=0),
    "boosted trees": GradientBoostingClassifier(n_estimators=60, random_state=0),
}


def distances(explainer: elsewise.Explainer, rows: pd.DataFrame) -> Any:
    return explainer.explain(rows, target=1, **QUIET).to_frame().cf_distance.to_numpy(float, na_value=np.nan)


def measure(function: Callable[[pd.DataFrame], Any], data: pd.DataFrame, rows: pd.DataFrame, native: Any) -> list[str]:
    sizes: list[int] = []

    def counted(frame: pd.DataFrame) -> Any:
        sizes.append(len(frame))
        return function(frame)

    explainer = elsewise.Explainer(counted, data, STATED)
    sizes.clear()
    start = time.process_time()
    found = distances(explainer, rows)
    seconds = (time.process_time() - start) / len(rows)
    both = np.isfinite(found + native)
    answered = f"{np.isfinite(found).sum()} ({np.isfinite(native).sum()})"
    asked = f"{len(sizes) / len(rows):.1f}", f"{sum(sizes) / len(rows):,.0f}"
    return [answered, *asked, milliseconds(seconds), f"{found[both].mean() / native[both].mean():.3f}"]


def main(run: Run) -> None:
    print_header("Table", "Model", "Function", "Answered", "Calls", "Points", "CPU", "Distance")
    for table in ["german-full", "adult", "fico"]:
        data, labels = read(run.cases, table)
        data = data.head(TRAINING_ROWS)
        for name, last in MODELS.items():
            model = piped(last).fit(data, labels.head(TRAINING_ROWS))
            rows = data[model.predict(data) == 0].head(run.rows(10))
            native = distances(elsewise.Explainer(model, data, STATED), rows)
            for method in ["predict_proba", "predict"]:
                print_line(table, name, f"`{method}`", *measure(getattr(model, method), data, rows, native))
