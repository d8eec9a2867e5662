"""From the forms in which rows and data come, to a DataFrame."""

import os
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from .._core import InputError
from ..errors import InputTypeError
from .frames import to_text


def to_path(given: Any, keyword: str) -> Path:
    if not isinstance(given, str | os.PathLike):
        raise InputTypeError(f"{keyword} must be a path, not {type(given).__name__}")
    if "\0" in os.fsdecode(given):
        raise InputError(f"{keyword}: a path cannot hold a null character")
    return Path(os.fsdecode(given))


def to_list(given: Any, keyword: str) -> list[Any]:
    """Of names. One may come alone."""
    if given is None or isinstance(given, str):
        return [] if given is None else [given]
    names = list(given) if is_list_like(given) else None
    if names is None or not all(isinstance(name, Hashable) for name in names):
        raise InputTypeError(f"{keyword} must be a list of names, not {given!r}")
    return names


def to_groups(given: Any, keyword: str) -> list[list[Any]]:
    """Of names: those in each of several lists, or else all in one."""
    is_nested = isinstance(given, list | tuple) and given and all(isinstance(group, list) for group in given)
    return [to_list(group, keyword) for group in (given if is_nested else [given])]


def audit_groups(by: Any, reference: Any) -> tuple[list[str], list[str]]:
    """The columns of an audit, and the reference's value for each. A tuple is one column's label."""
    columns = list(by) if is_list_like(by) and not isinstance(by, tuple) else [by] * (by is not None and str(by) != "")
    if isinstance(reference, Mapping):
        if set(reference) != set(columns):
            raise InputError(f"reference needs one value for each column of by, {columns}, but has {list(reference)}")
        reference = [reference[column] for column in columns]
    values = list(reference) if is_list_like(reference) else [reference] * (reference is not None)
    return list(map(to_text, columns)), list(map(to_text, values))


def named_cells(row: Any) -> Any:
    """A named tuple, a dataclass or a Series as a dict, and anything else as it is."""
    if hasattr(row, "_asdict"):
        return row._asdict()
    if hasattr(row, "asDict"):
        return row.asDict()
    if isinstance(row, np.void):
        return dict(zip(row.dtype.names or (), row.item(), strict=True))
    if is_dataclass(row):
        return vars(row)
    return dict(row.items()) if isinstance(row, Mapping | pd.Series) else row


def from_unnamed(given: Any, source: str, layouts: list["pd.Index[Any]"]) -> pd.DataFrame:
    """From a matrix or a vector, which takes the first of the `layouts` that is as wide."""
    if not len(given) and layouts:
        return pd.DataFrame(columns=layouts[0])
    is_vector = not any(map(is_list_like, given)) if isinstance(given, list) else given.ndim == 1
    if not is_vector and isinstance(given, list) and len({len(row) if is_list_like(row) else -1 for row in given}) > 1:
        raise InputError(f"{source}: the rows are not all of one length")
    widths = [len(columns) for columns in layouts]
    is_row = is_vector and layouts and (len(given) in widths or 1 not in widths)
    frame = pd.DataFrame(([given] if isinstance(given, list) else given[None]) if is_row else given).infer_objects()
    if layouts and frame.shape[1] not in widths:
        raise InputError(
            f"{source}: a row has {frame.shape[1]} values and no names, but the data has {widths[0]} columns"
        )
    return frame.set_axis(layouts[widths.index(frame.shape[1])], axis=1) if layouts else frame


def from_any(given: Any, source: str, layouts: list["pd.Index[Any]"]) -> pd.DataFrame:
    if hasattr(given, "collect_schema") and hasattr(given, "collect"):
        given = given.collect()
    if not isinstance(given, pd.DataFrame | pd.Series) and hasattr(given, "to_pandas"):
        given = given.to_pandas()
    if isinstance(given, pd.DataFrame):
        return given
    if isinstance(given, pd.Series):
        is_column = not layouts or (list(layouts[-1]) == [given.name] and given.name not in given.index)
        return given.to_frame() if is_column else given.to_frame().T.infer_objects()
    given = named_cells(given)
    if isinstance(given, dict):
        # In a single row, a cell that the model does not read may be a list.
        read = [given[name] for name in layouts[-1] if name in given] if layouts else []
        has_columns = any(map(is_list_like, read or given.values()))
        return pd.DataFrame(given if has_columns else [given])
    if hasattr(given, "npartitions") or hasattr(given, "sparkSession"):
        raise InputTypeError(f"{source} must be in memory; elsewise.spark and elsewise.dask explain a cluster's rows")
    if hasattr(given, "toarray"):
        given = given.toarray()
    if hasattr(given, "__array__"):
        array = given if np.ma.isMaskedArray(given) else np.atleast_1d(np.asarray(given))
        return pd.DataFrame(array) if array.dtype.names else from_unnamed(array, source, layouts)
    if isinstance(given, str | bytes | set) or not isinstance(given, Iterable):
        advice = "; read a file with pandas first" if isinstance(given, str | os.PathLike) else ""
        raise InputTypeError(
            f"{source} must be a frame, an array, a dict or a list, not {type(given).__name__}{advice}"
        )
    given = list(given)
    rows = [named_cells(row) for row in given]
    if rows and all(isinstance(row, dict) for row in rows):
        return pd.DataFrame(given if all(isinstance(row, pd.Series) for row in given) else rows)
    if any(isinstance(row, dict) for row in rows):
        raise InputError(f"{source}: some rows name their cells, and others do not")
    return from_unnamed([list(row) if is_list_like(row) else row for row in rows], source, layouts)


def to_frame(given: Any, source: str, *layouts: "pd.Index[Any]") -> pd.DataFrame:
    """`source` names the argument in messages. Each layout is a list of columns that rows without names may have."""
    try:
        return from_any(given, source, list(layouts))
    except InputError:
        raise
    except (ValueError, TypeError) as error:
        raise InputError(f"{source} cannot be made a table: {error}") from error
