"""What the readers of XGBoost, LightGBM and CatBoost share."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..._core import scores_of_objective
from ..estimators import own_classes
from .steps import Floats
from .table import Table, column_of
from .values import Coded, Kind, Map, Outputs, is_binned, weighted


def kind_under(library: str, objective: str) -> Kind | None:
    """What the sum of the trees is to `predict`. None for an objective that is not known."""
    scores = scores_of_objective(library, objective)
    return "values" if scores == "unknown" else scores


def pandas_categories(table: Table) -> list[int]:
    dtypes: Any = table.rows.dtypes if isinstance(table.rows, pd.DataFrame) else []
    return [place for place, dtype in enumerate(dtypes) if isinstance(dtype, pd.CategoricalDtype)]


def category_input(
    model: Any, table: Table, place: int, encode: Callable[[Any], Floats], known: Sequence[Any] | None = None
) -> Map:
    """`encode` gives the library's code for each of a column's cells."""
    column = table.as_category(place, model, known).column
    codes, gaps = (encode(column_of(block, place)) for block in (table.rows, table.gaps))
    return table.coded(column, codes, float(gaps[-1]))


def listed_input(model: Any, table: Table, place: int, levels: Sequence[Any]) -> Map:
    """A level's code is its place in `levels`. Any other is missing."""

    def encode(cells: Any) -> Floats:
        codes = pd.Index(levels, dtype=object).get_indexer(pd.Index(cells, dtype=object))
        return np.where(codes < 0, np.nan, codes)

    return category_input(model, table, place, encode, levels)


def numbered_input(model: Any, table: Table, place: int, known: Sequence[int] = ()) -> Map:
    """For a category whose cells are its codes. Its levels are those of the data, and any that are `known`."""
    value = table.values[place]
    if isinstance(value, Coded) or is_binned(value):
        return table.to_tree_input(place, model)
    table.as_category(place, model, known)
    return category_input(model, table, place, lambda cells: np.array(cells, dtype=np.float64))


def outputs_of(model: Any, sums: Outputs, method: str) -> Outputs:
    """What `method` makes of the sums of the trees, whose kind is that of the model's objective."""
    if own_classes(model):
        if method == "decision_function":
            return Outputs("logits", sums.sums)
        # A classifier takes whatever its objective predicts for the probability.
        if sums.kind != "logits":
            return Outputs("probabilities", sums.plain())
    is_pair = sums.kind == "logits" and len(sums.sums) == 2
    return Outputs("logits", [weighted(sums.sums, [-1, 1])]) if is_pair else sums
