"""Models that hand their rows to one other model. A cut-off is not part of the scores."""

from functools import partial
from typing import Any

import numpy as np

from .projections import selector
from .registry import read_model, require_class
from .scalers import scaling
from .steps import AnyStep, Step
from .table import Table
from .tracing import traced
from .values import Map, Outputs, UnreadableError

INVERSES = {"multiply": "divide", "divide": "multiply"}


def wrapper(model: Any, table: Table, method: str) -> Outputs:
    """A model that was fitted before it was wrapped is the wrapper's `estimator`."""
    names = ["best_estimator_", "estimator_", "base_estimator_", "estimator"]
    return read_model(next(vars(model)[name] for name in names if name in vars(model)), table, method)


def eliminator(model: Any, table: Table, method: str) -> Outputs:
    return read_model(model.estimator_, selector(model, table), method)


def inverse_steps(transformer: Any, table: Table) -> list[AnyStep]:
    kind = require_class(transformer, "sklearn")
    if kind in ("MaxAbsScaler", "MinMaxScaler", "RobustScaler", "StandardScaler"):
        steps = [step for step in reversed(scaling(transformer, 0)) if isinstance(step, Step)]
        return [Step(INVERSES[s.kind], s.by) if s.kind in INVERSES else Step("add", -(s.by or 0)) for s in steps]
    if kind == "PowerTransformer" and transformer.method == "box-cox" and (power := float(transformer.lambdas_[0])):
        first = inverse_steps(transformer._scaler, table) if transformer.standardize else []
        return [*first, Step("multiply", power), Step("add", 1), Step("log"), Step("divide", power), Step("exp")]
    if kind != "FunctionTransformer":
        raise UnreadableError(transformer, "there is no reader for it as a transformer of the target")
    if transformer.inverse_func is None:
        return []
    target = Table([Map(0)], np.zeros((1, 1)), np.zeros((1, 1)), table.probe)
    value, *more = traced(transformer, target, partial(transformer.inverse_func, **transformer.inv_kw_args or {}))
    if more or not isinstance(value, Map) or value.bent_by:
        raise UnreadableError(transformer, "its inverse is not monotone")
    return list(value.steps)


def transformed_target(model: Any, table: Table, method: str) -> Outputs:
    (value,), steps = read_model(model.regressor_, table, method).plain(), inverse_steps(model.transformer_, table)
    if steps and steps[-1] == Step("exp"):
        return Outputs("logarithms", [value.then(steps[:-1])])
    return Outputs("values", [value.then(steps)])
