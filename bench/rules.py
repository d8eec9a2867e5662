"""A derived column and a policy.

On 40 rejected rows of German credit, from Python on one thread and with `infer = false`. The instalment follows from
the amount and the duration, and the policy keeps it to 250 and the duration to 48. Times are CPU times for a row, with
the caches full.

- *Consistent* counts the answers of `search` and of the prover that meet the formula and the policy, and that the model
  accepts.
- *Over the proved distance* is the excess of the mean distance of `search` over that of the prover, with 1 s a row.
"""

import time
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from benchmark import Run, milliseconds, print_header, print_line
from fitting import piped, read
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.neural_network import MLPClassifier
from timing import QUIET, STATED, closed, least_seconds

import elsewise

FORMULA = "credit_amount / duration"
POLICY = "instalment <= 250 and duration <= 48"
RULES = {**STATED, "derived": {"instalment": FORMULA}, "policy": [{"that": POLICY}]}
MODELS = {
    "100 trees of depth 3": GradientBoostingClassifier(random_state=0),
    "a network of 2x32": MLPClassifier((32, 32), max_iter=60, random_state=0),
}


def evaluated(frame: pd.DataFrame, expression: str) -> Any:
    return frame.eval(expression)


def count_consistent(model: Any, rows: pd.DataFrame, answers: pd.DataFrame) -> int:
    """The answers that meet the formula and the policy, and that the model accepts."""
    answers = answers[answers.cf_distance.notna()][list(rows)]
    parents = ["credit_amount", "duration"]
    follows = (answers[parents] != rows.loc[answers.index, parents]).any(axis=1)
    instalment = np.where(follows, evaluated(answers, FORMULA), rows.instalment[answers.index])
    return int(((answers.instalment == instalment) & evaluated(answers, POLICY) & (model.predict(answers) == 1)).sum())


def measure(model: Any, data: pd.DataFrame, rows: pd.DataFrame) -> list[str]:
    plain, ruled = (
        partial(elsewise.Explainer(model, data, rules).explain, rows, target=1, **QUIET) for rules in (STATED, RULES)
    )
    searching = [milliseconds(least_seconds(explain) / len(rows)) for explain in (plain, ruled)]
    found, start = ruled().to_frame(), time.process_time()
    proved = ruled(prove=True, time_limit=1).to_frame()
    proving = milliseconds((time.process_time() - start) / len(rows))
    consistent = sum(count_consistent(model, rows, answers) for answers in (found, proved))
    answered = found.cf_distance.count() + proved.cf_distance.count()
    excess = found.cf_distance.mean(skipna=False) / proved.cf_distance.mean() - 1
    return [*searching, f"{consistent} of {answered}", f"{excess:.1%}", closed(proved), proving]


def main(run: Run) -> None:
    data, labels = read(run.cases, "german-full")
    data["instalment"] = evaluated(data, FORMULA).round(2)
    columns = "Consistent", "Over the proved distance", "Proved in 1 s", "Its time"
    print_header("Model", "`search` without them", "With them", *columns)
    for name, estimator in MODELS.items():
        model = piped(estimator).fit(data, labels)
        print_line(name, *measure(model, data, data[model.predict(data) == 0].head(run.rows(40))))
