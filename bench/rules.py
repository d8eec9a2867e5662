"""What a derived instalment and a policy on it cost on German credit, for boosted trees and for a network."""

import argparse
import sys
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from timing import BUILD, STATED

sys.path.insert(0, str(BUILD.parent.parent / "python"))
import elsewise

FORMULA = "credit_amount / duration"
POLICY = "instalment <= 250 and duration <= 48"
RULES = {**STATED, "derived": {"instalment": FORMULA}, "policy": [{"that": POLICY}]}
MODELS = {
    "100 trees of depth 3": GradientBoostingClassifier(random_state=0),
    "a network of 2x32": MLPClassifier((32, 32), max_iter=60, random_state=0),
}


def timed(
    explainer: elsewise.Explainer, rows: pd.DataFrame, repeats: int, **options: Any
) -> tuple[pd.DataFrame, float]:
    """The answers, and the least CPU time for a row, in milliseconds."""
    seconds = []
    for _ in range(repeats):
        start = time.process_time()
        result = explainer.explain(rows, target=1, threads=1, progress=False, **options)
        seconds.append(time.process_time() - start)
    return result.to_frame(), 1e3 * min(seconds) / len(rows)


def evaluated(frame: pd.DataFrame, expression: str) -> Any:
    return frame.eval(expression)


def count_consistent(model: Any, rows: pd.DataFrame, answers: pd.DataFrame) -> int:
    """The answers that meet the formula and the policy, and that the model accepts."""
    answers = answers[answers.cf_distance.notna()][list(rows)]
    parents = ["credit_amount", "duration"]
    follows = (answers[parents] != rows.loc[answers.index, parents]).any(axis=1)
    instalment = np.where(follows, evaluated(answers, FORMULA), rows.instalment[answers.index])
    return int(((answers.instalment == instalment) & evaluated(answers, POLICY) & (model.predict(answers) == 1)).sum())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--rows", type=int, default=100)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    data = pd.read_csv(arguments.cases / "german-full" / "train.csv")
    labels = data.pop("label")
    data["instalment"] = evaluated(data, FORMULA).round(2)
    numbers = list(data.select_dtypes("number"))
    print("| Model | `search` without, ms | With, ms | Ratio | Consistent answers | Over the proved distance", end=" ")
    print("| Proved in 1 s | `--prove`, ms |\n|---|---|---|---|---|---|---|---|")
    for name, estimator in MODELS.items():
        encoder = make_column_transformer((StandardScaler(), numbers), remainder=OneHotEncoder(sparse_output=False))
        model = make_pipeline(encoder, estimator).fit(data, labels)
        rows = data[model.predict(data) == 0].head(arguments.rows)
        explainer = elsewise.Explainer(model, data, RULES)
        _, without = timed(elsewise.Explainer(model, data, STATED), rows, arguments.repeats)
        found, with_rules = timed(explainer, rows, arguments.repeats)
        proved, proving = timed(explainer, rows, 1, prove=True, time_limit=1)
        consistent = sum(count_consistent(model, rows, answers) for answers in (found, proved))
        print(
            f"| {name} | {without:.2f} | {with_rules:.2f} | {with_rules / without:.2f}",
            f"| {consistent} of {found.cf_distance.count() + proved.cf_distance.count()}",
            f"| {found.cf_distance.mean(skipna=False) / proved.cf_distance.mean() - 1:.1%}",
            f"| {proved.cf_status.isin(['optimal', 'impossible']).sum()} of {len(rows)} | {proving:.0f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
