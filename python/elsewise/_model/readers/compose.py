"""Pipelines, and transformers side by side."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import _safe_indexing

from .registry import library_class, read_model, read_transformer
from .steps import Step
from .table import Table
from .values import Coded, Outputs, Value


def through(pipeline: Any, steps: list[tuple[str, Any]], table: Table) -> Table:
    """In imbalanced-learn's pipeline, a sampler acts only in `fit`."""
    for _, step in steps:
        if not hasattr(step, "fit_resample") or library_class(pipeline)[0] != "imblearn":
            table = read_transformer(step, table)
    return table


def pipeline(step: Any, table: Table) -> Table:
    return through(step, step.steps, table)


def pipeline_model(model: Any, table: Table, method: str) -> Outputs:
    return read_model(model.steps[-1][1], through(model, model.steps[:-1], table), method)


def frozen(step: Any, table: Table) -> Table:
    return read_transformer(step.estimator, table)


def branch(step: Any, name: str, transformer: Any, table: Table) -> list[Value]:
    output, weight = read_transformer(transformer, table), (step.transformer_weights or {}).get(name)
    if weight is None:
        return output.values
    return [
        output.as_category(place, step) if isinstance(value, Coded) else value.then([Step("multiply", float(weight))])
        for place, value in enumerate(output.values)
    ]


def is_dropped(transformer: Any) -> bool:
    return isinstance(transformer, str) and transformer == "drop"


def given_places(step: Any, table: Table, fitted: list[int]) -> list[int]:
    """Where the columns that had these places in `fit` are now. Those of a frame are found by name."""
    if not hasattr(step, "feature_names_in_") or not isinstance(table.rows, pd.DataFrame):
        return fitted
    found = table.rows.columns.get_indexer_for(step.feature_names_in_[fitted])
    return found.tolist() if len(found) == len(fitted) and (found >= 0).all() else fitted


def column_transformer(step: Any, table: Table) -> Table:
    values: list[Value] = []
    for name, transformer, key in step.transformers_:
        places = given_places(step, table, step._transformer_to_input_indices[name])
        if len(places) and not is_dropped(transformer):
            # A single name or place selects a vector, and a list a matrix.
            chosen = places[0] if np.isscalar(key) else places
            part = table.select(places, partial(_safe_indexing, indices=chosen, axis=1))
            values += branch(step, name, transformer, part)
    return table.after(step.transform).holding(values, step)


def union(step: Any, table: Table) -> Table:
    kept = [(name, transformer) for name, transformer in step.transformer_list if not is_dropped(transformer)]
    values = [value for name, transformer in kept for value in branch(step, name, transformer, table)]
    return table.after(step.transform).holding(values, step)
