"""CalibratedClassifierCV: the mean over its folds of a monotone function of each one's scores."""

from typing import Any

import numpy as np

from .registry import read_model
from .steps import SIGMOID, Step, floats, interpolation
from .table import Table
from .values import Outputs, Sum, UnreadableError, averaged, normalised, weighted

TEMPERATURE_FLOOR = 1e-12
"""Temperature scaling adds this to a probability before it takes the logarithm."""


def tempered(scores: list[Sum], are_probabilities: bool, factor: float) -> Outputs:
    if len(scores) == 1:
        scores = [scores[0].times(-1, int(are_probabilities)), scores[0]]
    if are_probabilities:
        scores = [each.then([Step("add", TEMPERATURE_FLOOR), Step("log")]) for each in scores]
    if len(scores) == 2:
        return Outputs("logits", [weighted(scores, [-factor, factor])])
    return Outputs("logits", [each.times(factor) for each in scores])


def fold(model: Any, fitted: Any, table: Table) -> Outputs:
    if not np.array_equal(fitted.estimator.classes_, model.classes_):
        raise UnreadableError(model, "one of its folds lacks a class")
    decides = hasattr(fitted.estimator, "decision_function")
    outputs = read_model(fitted.estimator, table, "decision_function" if decides else "predict_proba")
    scores = outputs.sums if decides else outputs.plain()
    if fitted.method == "temperature":
        return tempered(scores, not decides, float(fitted.calibrators[0].beta_))
    pairs = list(zip(scores, fitted.calibrators, strict=True))
    if fitted.method == "isotonic":
        curves = [interpolation(floats(c.X_thresholds_), floats(c.y_thresholds_)) for _, c in pairs]
        return normalised([score.then([curve]) for score, curve in zip(scores, curves, strict=True)])
    logits = [score.times(-calibrator.a_, -calibrator.b_) for score, calibrator in pairs]
    return Outputs("logits", logits) if len(logits) == 1 else normalised([each.then([SIGMOID]) for each in logits])


def calibrated(model: Any, table: Table, method: str) -> Outputs:
    if method != "predict_proba":
        raise UnreadableError(model, "only its class is used")
    return averaged([fold(model, fitted, table) for fitted in model.calibrated_classifiers_])
