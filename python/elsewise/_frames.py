"""Between DataFrames and the library's cells of text."""

from typing import Any

import numpy as np
import pandas as pd

from . import _core


def to_frame(given: Any, columns: "pd.Index[Any] | None" = None) -> pd.DataFrame:
    """From pandas, Polars or NumPy. An array takes `columns`, and one row may come as a Series or a vector."""
    if isinstance(given, pd.DataFrame):
        return given
    if isinstance(given, pd.Series):
        return given.to_frame().T.infer_objects()
    if hasattr(given, "to_pandas"):
        return pd.DataFrame(given.to_pandas())
    return pd.DataFrame(np.atleast_2d(given), columns=columns).infer_objects()


def value_type(dtype: Any) -> Any:
    return dtype.categories.dtype if isinstance(dtype, pd.CategoricalDtype) else dtype


def is_text(dtype: Any) -> bool:
    return not pd.api.types.is_numeric_dtype(value_type(dtype))


def is_category(dtype: Any) -> bool:
    return isinstance(dtype, pd.CategoricalDtype) or pd.api.types.is_bool_dtype(dtype)


def to_cells(column: "pd.Series[Any]") -> list[str]:
    return ["" if gone else str(value) for value, gone in zip(column.astype(object), column.isna(), strict=True)]


def to_table(frame: pd.DataFrame, source: str) -> _core.Table:
    return _core.Table([str(name) for name in frame], [to_cells(column) for _, column in frame.items()], source)


def from_cell(cell: str, dtype: Any) -> Any:
    if is_text(dtype):
        return cell
    return cell == "True" if cell in ("True", "False") else float(cell)


def to_column(values: Any, dtype: Any) -> "pd.Series[Any]":
    """The values in `dtype`, or where they do not fit, in the nearest type that holds them."""
    column = pd.Series(values, dtype=object)
    present = column.dropna()
    if isinstance(dtype, pd.CategoricalDtype):
        levels = dtype.categories.append(
            pd.Index(present[~present.isin(dtype.categories)].unique()).astype(value_type(dtype))
        )
        codes = pd.Index(levels, dtype=object).get_indexer(pd.Index(column))
        return pd.Series(pd.Categorical.from_codes(codes, levels, dtype.ordered))
    if pd.api.types.is_integer_dtype(dtype) and (present % 1 != 0).any():
        dtype = float if isinstance(dtype, np.dtype) else "Float64"
    elif isinstance(dtype, np.dtype) and dtype.kind in "iub" and len(present) < len(column):
        dtype = pd.Series([], dtype=dtype).convert_dtypes().dtype
    return column.where(column.notna(), np.nan).astype(dtype)
