"""A small table and a linear model, for the tests of values and messages."""

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

import elsewise

DATA = pd.DataFrame(np.random.default_rng(3).uniform(0, 10, (80, 2)).round(2), columns=["a", "b"])
ROW = {"a": 2.0, "b": 1.0}
QUIET = {"target": 1, "threads": 1, "progress": False, "lof_max": "off"}


def linear(weights, intercept, data):
    model = LogisticRegression().fit(data, np.arange(len(data)) % 2)
    model.coef_, model.intercept_ = np.array([weights], float), np.array([intercept], float)
    return model


def sigmoid(score):
    return 1 / (1 + np.exp(-np.asarray(score, float)))


def explain(model, data, rows, rules=None, **options):
    return elsewise.Explainer(model, data, rules).explain(rows, **QUIET | options).to_frame()


MODEL = linear([1, 2], -10, DATA)  # The closest answer for ROW takes b just over 4.
