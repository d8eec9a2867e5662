"""Between pandas' columns and their cells."""

import numbers
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_integer_dtype, is_numeric_dtype

FEW_ROWS = 100


def value_type(dtype: Any) -> Any:
    return dtype.categories.dtype if isinstance(dtype, pd.CategoricalDtype) else dtype


def is_text(dtype: Any) -> bool:
    return not (is_numeric_dtype(value_type(dtype)) or is_bool_dtype(value_type(dtype)))


def is_category(dtype: Any) -> bool:
    return isinstance(dtype, pd.CategoricalDtype) or is_bool_dtype(dtype)


def is_key(value: Any) -> bool:
    """Whether it is a whole number of 64 bits that a double would round."""
    return isinstance(value, int | np.integer) and abs(int(value)) < 2**64 and float(value) != int(value)


def to_text(value: Any) -> str:
    """The library takes UTF-8, which a lone surrogate is not."""
    text = str(value)
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def texts_of(values: list[Any]) -> list[str | None]:
    """None stays, for a missing cell."""
    cells = [None if value is None else str(value) for value in values]
    return cells if "".join(filter(None, cells)).isascii() else [cell and to_text(cell) for cell in cells]


def cells_of(column: "pd.Series[Any] | pd.Index[Any]") -> list[Any]:
    """As objects, with None for a missing one."""
    cells: list[Any] = np.where(column.isna(), np.array(None), column.astype(object).to_numpy()).tolist()
    return cells


def missing_marker(column: "pd.Series[Any]") -> Any:
    """What stands for a missing cell: in a column of objects its first one, since an encoder may tell None from NaN."""
    gaps = column[column.isna()] if column.dtype == np.dtype(object) else column.iloc[:0]
    return gaps.iloc[0] if len(gaps) else np.nan


def names_of(labels: Iterable[Any]) -> list[str]:
    """Of some columns, or of a frame's."""
    return list(map(to_text, labels))


def as_objects(frame: pd.DataFrame, dtypes: list[Any]) -> Any:
    """`frame.to_numpy(object)`. That converts each column of text by itself, so one mixed row is read across."""
    if len(frame) != 1 or (row := frame.iloc[0]).dtype != np.dtype(object):
        return frame.to_numpy(object)
    values = np.empty((1, len(dtypes)), object)
    for place, (value, dtype) in enumerate(zip(row.tolist(), dtypes, strict=True)):
        values[0, place] = float(value) if dtype.kind == "f" else value
    return values


def values_of(frame: pd.DataFrame) -> list[list[Any]]:
    """`cells_of` each column. For a few rows, making a Series of each would take most of the time."""
    dtypes = frame.dtypes.tolist()
    if len(frame) > FEW_ROWS or not all(isinstance(dtype, np.dtype | pd.StringDtype) for dtype in dtypes):
        return [cells_of(column) for _, column in frame.items()]
    values = as_objects(frame, dtypes)
    columns: list[list[Any]] = np.where(pd.isna(values), np.array(None), values).T.tolist()
    return columns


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
    """A level that the dtype lacks is added to it."""
    levels = dtype.categories
    codes = {level: code for code, level in enumerate(levels.tolist())}
    if new := [value for value in dict.fromkeys(column.dropna()) if value not in codes]:
        codes |= {value: len(levels) + place for place, value in enumerate(new)}
        levels = levels.append(pd.Index(to_column(new, levels.dtype), tupleize_cols=False))
    places = [-1 if gone else codes[value] for value, gone in zip(column, column.isna(), strict=True)]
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
    """As `to_column`, but quicker, for what the library hands to a model: floats, or levels.

    The result is a bare array wherever a frame keeps the dtype of one, since a Series costs more than a few cells do.
    """
    if isinstance(dtype, pd.StringDtype) and set(map(type, values)) <= {str, float}:
        return pd.array(values, dtype=dtype)
    if isinstance(dtype, np.dtype) and dtype.kind == "f":
        return np.array(values, dtype=dtype)
    if isinstance(dtype, np.dtype) and isinstance(values, np.ndarray):
        with np.errstate(invalid="ignore"):
            cast = values.astype(dtype)
        if np.array_equal(cast, values):
            return cast
        if dtype.kind in "iu" and np.isnan(values).any():
            return values
    return to_column(values, dtype)


def to_column(values: Any, dtype: Any) -> "pd.Series[Any]":
    """The values in `dtype`, or where they do not fit, in the nearest type that holds them."""
    column = pd.Series(values, dtype=object)
    if isinstance(dtype, pd.CategoricalDtype):
        return to_categorical(column, dtype)
    if isinstance(dtype, pd.SparseDtype):
        dtype = dtype.subtype
    present = column.dropna()
    is_text_only = isinstance(dtype, pd.StringDtype) or (isinstance(dtype, pd.ArrowDtype) and dtype.type is str)
    if dtype == np.dtype(object) or (is_text_only and not all(isinstance(value, str) for value in present)):
        return column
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
