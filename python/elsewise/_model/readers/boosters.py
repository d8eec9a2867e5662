"""What the readers of XGBoost, LightGBM and CatBoost share."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from .steps import Floats
from .table import Table, column_of
from .values import Coded, Kind, Map, Outputs, Part, UnreadableError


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


def numbered_input(model: Any, table: Table, place: int) -> Map:
    """For a category whose cells are its codes."""
    value = table.values[place]
    if isinstance(value, Coded) or (isinstance(value, Map) and value.bins):
        return table.to_tree_input(place, model)
    return category_input(model, table, place, lambda cells: np.array(cells, dtype=np.float64))


def outputs_of(model: Any, part: Part, kind: Kind, method: str) -> Outputs:
    if not hasattr(model, "classes_"):
        return Outputs(kind, part.scores())
    if method == "predict":
        raise UnreadableError(model, "only its class is used")
    if kind != "logits":
        raise UnreadableError(model, "its objective is not one for classes")
    return Outputs(kind, part.scores())
