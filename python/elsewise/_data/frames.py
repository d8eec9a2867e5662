"""Between DataFrames and the library's cells of text."""

import numbers
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_integer_dtype, is_numeric_dtype

from .. import _core

FEW_ROWS = 100


def value_type(dtype: Any) -> Any:
    return dtype.categories.dtype if isinstance(dtype, pd.CategoricalDtype) else dtype


def is_text(dtype: Any) -> bool:
    return not (is_numeric_dtype(value_type(dtype)) or is_bool_dtype(value_type(dtype)))


def is_category(dtype: Any) -> bool:
    return isinstance(dtype, pd.CategoricalDtype) or is_bool_dtype(dtype)


def to_text(value: Any) -> str:
    """The library takes UTF-8, which a lone surrogate is not."""
    text = str(value)
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def texts_of(values: list[Any]) -> list[str]:
    cells = list(map(str, values))
    return cells if "".join(cells).isascii() else list(map(to_text, cells))


def to_cells(column: "pd.Series[Any]") -> list[str]:
    return texts_of(np.where(column.isna(), "", column.astype(object).to_numpy()).tolist())


def names_of(frame: pd.DataFrame) -> list[str]:
    return [to_text(name) for name in frame.columns.tolist()]


def as_objects(frame: pd.DataFrame, dtypes: list[Any]) -> Any:
    """`frame.to_numpy(object)`. That converts each column of text by itself, so one mixed row is read across."""
    if len(frame) != 1 or (row := frame.iloc[0]).dtype != np.dtype(object):
        return frame.to_numpy(object)
    values = np.empty((1, len(dtypes)), object)
    for place, (value, dtype) in enumerate(zip(row.tolist(), dtypes, strict=True)):
        values[0, place] = float(value) if dtype.kind == "f" else value
    return values


@dataclass
class Cells:
    """A frame as the library reads it: the name of each column, and its cells as text."""

    names: list[str]
    columns: list[list[str]]

    @classmethod
    def of(cls, frame: pd.DataFrame) -> Self:
        # For a few rows, making a Series of each column would take most of the time.
        dtypes = frame.dtypes.tolist()
        if len(frame) > FEW_ROWS or not all(isinstance(dtype, np.dtype | pd.StringDtype) for dtype in dtypes):
            return cls(names_of(frame), [to_cells(column) for _, column in frame.items()])
        values = as_objects(frame, dtypes)
        return cls(names_of(frame), list(map(texts_of, np.where(pd.isna(values), "", values).T.tolist())))

    def to_table(self, source: str) -> _core.Table:
        return _core.Table(self.names, self.columns, source)


def to_table(frame: pd.DataFrame, source: str) -> _core.Table:
    return Cells.of(frame).to_table(source)


def from_cell(cell: str, old: Any) -> Any:
    """A changed cell's value: a number of the kind that the `old` value is, or else the text."""
    if not isinstance(old, numbers.Real | Decimal | np.bool_):
        return cell
    if cell in ("True", "False"):
        return cell == "True"
    try:
        number = float(cell)
    except ValueError:
        return cell
    if isinstance(old, Decimal):
        return Decimal(cell)
    return int(number) if isinstance(old, numbers.Integral) and number.is_integer() else number


def to_categorical(column: "pd.Series[Any]", dtype: pd.CategoricalDtype) -> "pd.Series[Any]":
    """A level may come as its value or its text. One that the dtype lacks is added to it."""
    levels = dtype.categories
    key = to_text if is_text(dtype) else lambda value: value
    codes = {key(level): code for code, level in enumerate(levels)}
    if new := list({key(value): value for value in column.dropna() if key(value) not in codes}.values()):
        codes |= {key(value): len(levels) + place for place, value in enumerate(new)}
        if levels.inferred_type == "date":
            new = [date.fromisoformat(str(value)) for value in new]
        levels = levels.append(pd.Index(to_column(new, levels.dtype)))
    places = [-1 if gone else codes[key(value)] for value, gone in zip(column, column.isna(), strict=True)]
    return pd.Series(pd.Categorical.from_codes(places, levels, dtype.ordered))


def widened(dtype: Any, name: str) -> Any:
    """NumPy's dtype of this name, in the family of `dtype`: NumPy's own, the nullable ones or Arrow's."""
    if isinstance(dtype, pd.ArrowDtype):
        return f"{name}[pyarrow]"
    return np.dtype(name) if isinstance(dtype, np.dtype) else name.capitalize()


def holding(present: "pd.Series[Any]", dtype: Any) -> Any:
    """A numeric dtype, or where it would overflow or cut off a fraction, a wider one."""
    if is_bool_dtype(dtype) and all(value in (0, 1) for value in present):
        return dtype
    if not is_integer_dtype(dtype) and not is_bool_dtype(dtype):
        return dtype
    if (present % 1 == 0).all():
        for whole in ([] if is_bool_dtype(dtype) else [dtype]) + [widened(dtype, "int64")]:
            stored: Any = pd.api.types.pandas_dtype(whole)
            limits = np.iinfo(getattr(stored, "numpy_dtype", stored))
            if present.empty or (limits.min <= present.min() and present.max() <= limits.max):
                return whole
    return widened(dtype, "float64")


def from_batch(values: Any, dtype: Any) -> Any:
    """As `to_column`, but quicker, for what the library hands to a model: floats, or text that is empty if missing.

    The result is a bare array wherever a frame keeps the dtype of one, since a Series costs more than a few cells do.
    """
    if is_text(dtype):
        values = [value or None for value in values]
        if isinstance(dtype, pd.StringDtype):
            return pd.array(values, dtype=dtype)
    elif isinstance(dtype, np.dtype) and dtype.kind == "f":
        return np.array(values, dtype=dtype)
    elif isinstance(dtype, np.dtype) and isinstance(values, np.ndarray):
        with np.errstate(invalid="ignore"):
            cast = values.astype(dtype)
        if np.array_equal(cast, values):
            return cast
    return to_column(values, dtype)


def to_column(values: Any, dtype: Any) -> "pd.Series[Any]":
    """The values in `dtype`, or where they do not fit, in the nearest type that holds them."""
    column = pd.Series(values, dtype=object)
    if isinstance(dtype, pd.CategoricalDtype):
        return to_categorical(column, dtype)
    if isinstance(dtype, pd.SparseDtype):
        dtype = dtype.subtype
    present = column.dropna()
    if isinstance(dtype, pd.ArrowDtype) and dtype.type is Decimal:
        places = dtype.pyarrow_dtype.scale
        most = 10 ** (dtype.pyarrow_dtype.precision - places)
        if not all(
            isinstance(value, Decimal) and abs(value) < most and value * 10**places % 1 == 0 for value in present
        ):
            return column.astype(float).astype(widened(dtype, "float64"))
    elif not is_text(dtype):
        if any(isinstance(value, str) for value in present):
            return column
        dtype = holding(present, dtype)
    if isinstance(dtype, pd.ArrowDtype) and not is_text(dtype):
        kind = bool if is_bool_dtype(dtype) else int if is_integer_dtype(dtype) else lambda value: value
        return pd.Series([None if pd.isna(value) else kind(value) for value in column], dtype=dtype)
    if isinstance(dtype, np.dtype) and dtype.kind in "iub" and len(present) < len(column):
        dtype = pd.Series([], dtype=dtype).convert_dtypes().dtype
    return column.where(column.notna(), np.nan).astype(dtype)


def is_narrow_float(dtype: Any, reads_float64: bool) -> bool:
    """Whether the dtype rounds a number more than the model itself does."""
    return bool(pd.api.types.is_float_dtype(dtype) and getattr(dtype, "itemsize", 8) < (8 if reads_float64 else 4))


def answered_column(
    old: "pd.Series[Any]", cells: list[str | None], levels: dict[str, Any], reads_float64: bool
) -> "pd.Series[Any]":
    """The rows' column with the answers' cells. `levels` has the data's values that are neither text nor numbers."""
    values = [
        value if cell == text else None if cell is None else levels[cell] if cell in levels else from_cell(cell, value)
        for cell, value, text in zip(cells, old.astype(object), to_cells(old), strict=True)
    ]
    if is_narrow_float(old.dtype, reads_float64):
        exact = to_column(values, widened(old.dtype, "float64"))
        with np.errstate(over="ignore"):
            if not to_column(values, old.dtype).astype(exact.dtype).equals(exact):
                return exact
    return to_column(values, old.dtype)
