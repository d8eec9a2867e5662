"""Rules as a user gives them, as an Explainer keeps them, and as the library takes them."""

import numbers
import os
from collections.abc import Iterable, Mapping
from decimal import Decimal
from enum import Enum
from typing import Any

import numpy as np
import pandas as pd

from . import _core
from ._data import frames
from ._data.data import Data
from ._data.inputs import to_path
from .errors import InputTypeError

Rules = Mapping[str, Any] | str | os.PathLike[str] | None
KeptRules = dict[str, Any] | tuple[str, str]
"""A dict of plain values, or a file's text and name."""

DEEPEST = 8
"""No rule lies this deep, so a dict that does holds itself or is something else."""


class RequestRules(dict[str, Any]):
    """Those of a request to the service. Unlike a call's, they do not win over an inferred freeze."""


def plain(value: Any, labels: list[Any], depth: int = 0) -> Any:
    """A copy made of dicts, lists, text, floats, bools and None. Any other label or level becomes its text."""
    if depth > DEEPEST:
        raise _core.InputError("rules: they are nested too deeply")
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value[()]
    if value is None or isinstance(value, bool | np.bool_):
        return None if value is None else bool(value)
    if isinstance(value, str):
        return frames.to_text(value.value if isinstance(value, Enum) else value)
    if isinstance(value, numbers.Real | Decimal):
        try:
            return float(value)
        except OverflowError:
            return -np.inf if value < 0 else np.inf
    if isinstance(value, Mapping):
        return {frames.to_text(key): plain(part, labels, depth + 1) for key, part in value.items()}
    if (
        isinstance(value, Iterable)
        and not isinstance(value, bytes)
        and not (isinstance(value, tuple) and value in labels)
    ):
        # A level that is a 64-bit key would not survive as a double.
        return [str(item) if frames.is_key(item) else plain(item, labels, depth + 1) for item in value]
    return frames.to_text(value)


def kept_rules(rules: Rules, data: pd.DataFrame) -> KeptRules:
    if rules is None or isinstance(rules, Mapping):
        return dict(plain(rules or {}, [label for label in data.columns if isinstance(label, tuple)]))
    if not isinstance(rules, str | os.PathLike):
        raise InputTypeError(f"rules must be a dict or a path, not {type(rules).__name__}")
    path = to_path(rules, "rules")
    return _core.Rules.read(path).text, frames.to_text(path)


def parsed(kept: KeptRules) -> _core.Rules:
    return _core.Rules.of(kept) if isinstance(kept, dict) else _core.Rules.parse(*kept)


def with_exact_derived(frame: pd.DataFrame, rules: _core.Rules) -> pd.DataFrame:
    """Derived columns of float32 become float64, to hold what their formulas give."""
    if not rules.has_derived():
        return frame
    narrow = {
        name: frames.widened(dtype, "float64")
        for name, dtype in frame.dtypes.items()
        if frames.is_narrow_float(dtype, reads_float64=True) and rules.is_derived(frames.to_text(name))
    }
    return frame.astype(narrow) if narrow else frame


def names_of(levels: "pd.Index[Any]", data: Data, label: Any) -> list[str]:
    return list(map(data.levels(label).name if data.has_levels(label) else frames.to_text, levels.tolist()))


def dtype_order(data: Data, label: Any) -> list[str]:
    """An ordered dtype's levels; otherwise none."""
    column = data.column(label)
    is_ordered = isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.ordered
    return names_of(column.cat.categories, data, label) if is_ordered else []


def order_of(data: Data, label: Any, model: _core.Model) -> list[str]:
    """An ordered dtype's levels, without those that neither the data nor the model's encoder has."""
    order = dtype_order(data, label)
    seen = {order[code] for code in data.column(label).cat.codes.unique() if code >= 0}
    encoded = {
        level
        for levels in model.encoded_levels()
        if set(levels) <= set(order) and seen & set(levels)
        for level in levels
    }
    return [level for level in order if level in seen or level in encoded]


def to_rules(kept: KeptRules, data: Data, model: _core.Model) -> _core.Rules:
    """With what the data's dtypes add: which columns are categories, and their order."""
    rules = parsed(kept)
    categories = [label for label, dtype in data.frame.dtypes.items() if frames.is_category(dtype)]
    rules.category_columns = frames.names_of(categories)
    for label in categories:
        if dtype_order(data, label):
            rules.supply_order(frames.to_text(label), order_of(data, label, model))
    return rules


def for_one_call(given: Rules, data: pd.DataFrame, orders: Mapping[str, list[str]]) -> _core.Rules:
    rules = parsed(kept_rules(given, data))
    for name, order in orders.items():
        rules.supply_order(name, order)
    return rules
