"""The levels of categories: those that the data lacks, and dates that became levels."""

import re
import threading
import warnings
from typing import Any

import numpy as np
import pandas as pd

from .._data import frames
from .predictor import Predictor

DATE_TYPES = ("date", "datetime", "datetime64", "period", "time", "timedelta", "timedelta64")
MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
DATE_TEXT = re.compile(
    rf"""( \d{{4}}-\d\d | \d{{4}}[-/.]\d\d?[-/.]\d\d?      # 2024-05, 2024-05-17
         | \d\d?[-/.]\d\d?[-/.]\d{{2,4}}                  # 17/05/2024
         | (\d\d?\W?)?{MONTH}\W?(\d\d?,?\s)?\d{{2,4}}     # 17 May 2024, May-24, May 17, 2024
         )([T\s]\d\d?:.*)?                                # and a time of day""",
    re.IGNORECASE | re.VERBOSE,
)
FEW_DATES = 12
"""So few texts that look like dates may well be meant as levels, such as the months of a year."""
SILENCING = threading.RLock()
"""Warning filters belong to the process, and threads that change them at once would restore each other's."""


def values_of(column: "pd.Series[Any]") -> "pd.Index[Any]":
    return column.dtype.categories if isinstance(column.dtype, pd.CategoricalDtype) else pd.Index(column.dropna())


def own_values(column: "pd.Series[Any]") -> dict[str, Any]:
    """By their text, a column's levels that are neither text nor numbers."""
    if not frames.is_text(column.dtype) or not isinstance(column.dtype, pd.CategoricalDtype):
        return {}
    return {frames.to_text(level): level for level in column.dtype.categories if not isinstance(level, str)}


def warn_of_dates(column: "pd.Series[Any]", levels: list[str]) -> None:
    """For a column that became a category with these levels."""
    is_written = len(levels) > FEW_DATES and all(DATE_TEXT.fullmatch(level) for level in levels)
    if is_written or values_of(column).inferred_type in DATE_TYPES:
        warnings.warn(
            f'The column "{column.name}" holds dates or times, and is read as a category of {len(levels)} unrelated '
            "levels. Give the model a number in its place, such as the days since a fixed date, or leave it out with "
            "features=[...]. To keep the levels, say so: "
            f'rules={{"features": {{{column.name!r}: {{"type": "category"}}}}}}.',
            stacklevel=4,
        )


def levels_taken(predictor: Predictor, name: Any, cells: list[str]) -> list[str]:
    """Those of the cells for which the model itself has an output in this column."""
    rows = predictor.example.iloc[[0] * len(cells)].reset_index(drop=True)
    dtype = rows[name].dtype
    try:
        with SILENCING, warnings.catch_warnings(action="ignore"):
            values = cells if frames.is_text(dtype) else [frames.from_cell(cell, 0.0) for cell in cells]
            rows[name] = frames.to_column(values, dtype)
            outputs = predictor.outputs(rows)
    except Exception:
        half = len(cells) // 2
        return levels_taken(predictor, name, cells[:half]) + levels_taken(predictor, name, cells[half:]) if half else []
    return [cell for cell, output in zip(cells, outputs, strict=True) if np.isfinite(output).all()]


def other_cells(cells: list[str], known: list[str]) -> list[str]:
    return sorted(set(cells).difference(known, [""]))


def new_levels(predictor: Predictor, name: Any, cells: list[str], known: list[str]) -> list[str]:
    """Of a column's `other_cells`, those that are no known level, and that the model takes."""
    if not frames.is_text(predictor.example[name].dtype):
        numbers = set(map(float, known))
        cells = [cell for cell in cells if frames.from_cell(cell, 0.0) not in numbers]
    return levels_taken(predictor, name, cells) if cells else []
