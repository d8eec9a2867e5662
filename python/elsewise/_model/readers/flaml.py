"""FLAML's fitted AutoML, and the learners that it wraps around other libraries' models."""

from dataclasses import replace
from typing import Any

import pandas as pd

from .boosters import pandas_categories
from .by_name import by_name
from .registry import library_class, read_model, require_class
from .table import Table
from .values import Outputs, UnreadableError

MISSING_LEVEL = "__NAN__"
WITH_OWN_LEVELS = ("CatBoostEstimator", "LGBMEstimator")
"""The other learners get the codes of pandas' categories."""


def prepared(model: Any, table: Table) -> Table:
    """Its transformer puts the categories first, drops the columns of no use, and fills in missing cells."""
    step, names = model._transformer, list(table.rows)
    require_class(step, "flaml", "DataTransformer")
    if step._datetime_columns:
        raise UnreadableError(model, "it takes dates apart")
    encoder, listed = getattr(step, "_ordinal_encoder", None), getattr(step, "_cat_categories", None) or {}
    listed = dict(zip(step._cat_columns, encoder.categories_, strict=True)) if encoder else listed
    values = list(table.values)
    for name in step._cat_columns:
        place = names.index(name)
        has_own_codes = name in listed or place in pandas_categories(table)
        if not has_own_codes and library_class(model.model)[1] not in WITH_OWN_LEVELS:
            raise UnreadableError(model, f'it numbers the levels of "{name}" anew in each batch')
        known = [level for level in listed[name] if level != MISSING_LEVEL] if name in listed else None
        values[place] = table.as_category(place, model, known)
    return by_name(model, replace(table, values=values), transform=step.transform)


def automl(model: Any, table: Table, method: str) -> Outputs:
    if model._transformer and isinstance(table.rows, pd.DataFrame):
        table = prepared(model, table)
    return read_model(model.model, table, method)


def learner(model: Any, table: Table, method: str) -> Outputs:
    if not isinstance(table.rows, pd.DataFrame) and table.rows.dtype.kind not in "buif":
        raise UnreadableError(model, "it numbers the levels in an array anew in each batch")
    values = list(table.values)
    if library_class(model)[1] not in WITH_OWN_LEVELS:
        for place in pandas_categories(table):
            values[place] = table.as_category(place, model, list(table.rows.dtypes.iloc[place].categories))
    return read_model(model.estimator, table.after(model._preprocess).holding(values, model), method)
