"""Reasons, beside shap and beside enumeration.

From Python on one thread, with 100 accepted rows as the reference. The models are fitted on a table's first 8,000
rows, with categories as codes and medians for missing cells. Times are CPU times for a row without set-up, in the best
of three calls, or of fewer once those have taken a second.

The ensembles have 200 trees: XGBoost's of depth 6, LightGBM's of 15 leaves, and a random forest's with 5 rows or more
in a leaf. Each explains 100 rejected rows, beside the interventional `TreeExplainer` of `shap`. In brackets is our time
as a share of its time. *Largest difference* is that between its values and ours.

The networks have 32 and 16 units, and read a table's first 12 columns at most. On 50 rejected rows, each shortfall is
set beside the Shapley value from every coalition. *Within three errors* is the share that lie within three stated
errors of that value. *Mean error* is the stated one, as a share of the row's first shortfall.
"""

import math
import pickle
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from benchmark import Run, milliseconds, print_header, print_line
from fitting import TABLES, read_credit, text_columns
from lightgbm import LGBMClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.neural_network import MLPClassifier
from timing import QUIET, STATED, least_seconds
from tools import run_peer
from xgboost import XGBClassifier

import elsewise

MODELS: dict[str, Any] = {
    "XGBoost": partial(XGBClassifier, max_depth=6, learning_rate=0.05),
    "LightGBM": partial(LGBMClassifier, num_leaves=15, learning_rate=0.05, verbose=-1),
    "Forest": partial(RandomForestClassifier, min_samples_leaf=5),
}


def ask_shap(model: Any, rows: pd.DataFrame, reference: pd.DataFrame, scratch: Path) -> tuple[float, Any]:
    """Its seconds, and its values for class 1."""
    (scratch / "job").write_bytes(pickle.dumps((model, rows.to_numpy(), reference.to_numpy())))
    run_peer("shap", scratch)
    seconds, values = pickle.loads((scratch / "results").read_bytes())
    return seconds, np.array(values)


def read(cases: Path, name: str) -> tuple[pd.DataFrame, pd.Series]:
    """shap's interventional explainer takes no categories, and no missing cell in a forest."""
    data, labels = read_credit(cases, name)
    data = data.assign(**{column: data[column].factorize()[0] for column in text_columns(data)})
    return data.fillna(data.median()).astype("float32"), (labels == TABLES[name][1]).astype(int)


def prepared(model: Any, data: pd.DataFrame, count: int) -> tuple[Any, pd.DataFrame, pd.DataFrame]:
    """A call for reasons, its rows and its reference."""
    is_accepted = model.predict(data) == 1
    rows, reference = data[~is_accepted].head(count), data[is_accepted].head(100)
    explainer = elsewise.Explainer(model, data, STATED)
    return partial(explainer.reasons, rows, target=1, reference=reference, **QUIET), rows, reference


def by_row(reasons: pd.DataFrame, column: str, rows: pd.DataFrame) -> Any:
    return reasons.pivot(columns="reason", values=column).loc[rows.index, rows.columns].to_numpy()


def trees(run: Run) -> None:
    print_header("Table", "Model", "shap", "Four reasons", "Every reason", "Largest difference", title="Trees")
    for name in TABLES:
        data, is_good = read(run.cases, name)
        for kind, make in MODELS.items():
            model = make(n_estimators=200, n_jobs=1, random_state=0).fit(data, is_good)
            reasons, rows, reference = prepared(model, data, run.rows(100))
            theirs, values = ask_shap(model, rows, reference, run.scratch)
            ours = [least_seconds(partial(reasons, count=count)) for count in (4, None)]
            times = [f"{milliseconds(own / len(rows))} ({own / theirs:.2f})" for own in ours]
            difference = np.abs(by_row(reasons(count=None), "shortfall", rows) + values).max()
            print_line(name, kind, milliseconds(theirs / len(rows)), *times, f"{difference:.0e}")


def enumerated(network: MLPClassifier, row: Any, reference: Any) -> Any:
    """The Shapley values of the logit, from every coalition."""
    count = len(row)
    taken = (np.arange(2**count)[:, None] >> np.arange(count)) % 2 == 1
    worth = np.zeros(len(taken))
    for other in reference:
        values = np.where(taken, other, row)
        for weights, biases in zip(network.coefs_[:-1], network.intercepts_[:-1], strict=True):
            values = np.maximum(values @ weights + biases, 0)
        worth += values @ network.coefs_[-1][:, 0] / len(reference)
    shares = np.array([1 / (count * math.comb(count - 1, size)) for size in range(count)])
    without = [np.flatnonzero(~column) for column in taken.T]
    return [shares[taken[at].sum(axis=1)] @ (worth[at + 2**p] - worth[at]) for p, at in enumerate(without)]


def networks(run: Run) -> None:
    print_header("Table", "A row", "Shortfalls", "Within three errors", "Mean error", title="Networks")
    for name in TABLES:
        data, is_good = read(run.cases, name)
        # Enumeration doubles with each column.
        data = ((data - data.mean()) / data.std()).iloc[:, :12].astype(float)
        model = MLPClassifier((32, 16), max_iter=60, random_state=0).fit(data, is_good)
        reasons, rows, reference = prepared(model, data, run.rows(50))
        found = reasons(count=None)
        shortfalls, errors = by_row(found, "shortfall", rows), by_row(found, "error", rows)
        truth = np.array([enumerated(model, row, reference.to_numpy()) for row in rows.to_numpy()])
        within = np.mean(np.abs(shortfalls - truth) <= 3 * errors)
        size = np.mean(errors / shortfalls.max(axis=1, keepdims=True))
        seconds = least_seconds(reasons) / len(rows)
        print_line(name, milliseconds(seconds), str(truth.size), f"{within:.1%}", f"{size:.1%}")


def main(run: Run) -> None:
    trees(run)
    networks(run)
