"""Models that stand inside another step: those of an ensemble that is used as a transformer, or of a single output."""

from typing import Any

from .registry import read_model
from .table import Table
from .values import Outputs, Sum, Value, name_of


def predictions(step: Any, table: Table) -> Table:
    """A vote or a stack of regressors hands on what each member predicts."""
    sums = [each for member in step.estimators_ for each in read_model(member, table, "predict").plain()]
    values: list[Value] = [Sum(each.terms, each.constant, name_of(step)) for each in sums]
    return table.after(step.transform).holding(values + table.values * getattr(step, "passthrough", False), step)


def only_output(model: Any, table: Table, method: str) -> Outputs:
    """A model of several outputs is refused before it is read."""
    (member,) = model.estimators_
    return read_model(member, table, method)
