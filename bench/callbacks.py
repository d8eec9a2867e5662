"""Pipelines passed as plain functions: the calls, CPU time and distance of `search`, beside the model read natively."""

import argparse
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from timing import BUILD, STATED

sys.path.insert(0, str(BUILD.parent.parent / "python"))
import elsewise

TRAINING_ROWS = 3000
MODELS = {
    "network": MLPClassifier((32, 16), max_iter=60, random_state=0),
    "boosted trees": GradientBoostingClassifier(n_estimators=60, random_state=0),
}


def fitted(last: Any, data: pd.DataFrame, labels: Any) -> Any:
    columns = make_column_transformer(
        (StandardScaler(), make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    return make_pipeline(columns, last).fit(data, labels)


def distances(explainer: elsewise.Explainer, rows: pd.DataFrame) -> Any:
    return (
        explainer.explain(rows, target=1, threads=1, progress=False)
        .to_frame()
        .cf_distance.to_numpy(float, na_value=np.nan)
    )


def measure(function: Callable[[pd.DataFrame], Any], data: pd.DataFrame, rows: pd.DataFrame, native: Any) -> str:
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
    return (
        f"{np.isfinite(found).sum()} ({np.isfinite(native).sum()}) | {len(sizes) / len(rows):.1f} | "
        f"{sum(sizes) / len(rows):,.0f} | {seconds:.2f} | {found[both].mean() / native[both].mean():.3f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--rows", type=int, default=20)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    print("| Table | Model | Function | Answered | Calls | Points | CPU seconds | Distance |\n" + "|---" * 8 + "|")
    for table in ["german-full", "adult", "fico"]:
        data = pd.read_csv(arguments.cases / table / "train.csv").head(TRAINING_ROWS)
        labels = data.pop("label")
        for name, last in MODELS.items():
            model = fitted(last, data, labels)
            rows = data[model.predict(data) == 0].head(arguments.rows)
            native = distances(elsewise.Explainer(model, data, STATED), rows)
            for method in ["predict_proba", "predict"]:
                figures = measure(getattr(model, method), data, rows, native)
                print(f"| {table} | {name} | `{method}` | {figures} |", flush=True)


if __name__ == "__main__":
    main()
