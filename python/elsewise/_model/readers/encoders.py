"""Encoders of categories. The probe shows their codes, so only each output's source is needed."""

from dataclasses import replace
from typing import Any

import numpy as np

from .columnwise import columnwise
from .table import Table
from .values import Value, is_binned


def encoded(step: Any, table: Table, counts: Any) -> Table:
    """`counts` has the number of outputs of each input. A number that is in bins stays a number."""
    values: list[Value] = [
        value if is_binned(value) else table.as_category(place, step, step.categories_[place])
        for place, value in enumerate(table.values)
    ]
    return columnwise(step, replace(table, values=values), np.repeat(range(len(table)), counts).tolist(), lambda _: [])


def one_hot(step: Any, table: Table) -> Table:
    return encoded(step, table, step._n_features_outs)


def codes(step: Any, table: Table) -> Table:
    return encoded(step, table, len(step.classes_) if getattr(step, "target_type_", "") == "multiclass" else 1)
