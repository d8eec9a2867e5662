"""The form in which a model gets its rows: a container, and a dtype for each column."""

from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, Literal

import numpy as np
import pandas as pd

from . import frames

Container = Literal["pandas", "polars", "array", "sparse"]


def container_of(given: Any) -> Container | None:
    """None for rows that no model takes as they are, such as a dict."""
    if isinstance(given, pd.DataFrame):
        return "pandas"
    if type(given).__module__.startswith("polars.") and type(given).__name__ == "DataFrame":
        return "polars"
    if hasattr(given, "tocsr"):
        return "sparse"
    is_matrix = type(given) in (np.ndarray, np.matrix) and given.ndim == 2 and not given.dtype.names
    return "array" if is_matrix else None


@dataclass(frozen=True)
class Stored:
    """How the user's table stores a column that we hold in another dtype.

    Attributes:
        dtype: Its own.
        example: In a column of objects, a cell that is there.
        missing: And one that is not.
    """

    dtype: Any
    example: Any = None
    missing: Any = np.nan

    @classmethod
    def of(cls, column: "pd.Series[Any]") -> "Stored":
        if column.dtype != np.dtype(object):
            return cls(column.dtype)
        return cls(column.dtype, column.dropna().iloc[0], frames.missing_marker(column))

    def restore(self, column: "pd.Series[Any]") -> "pd.Series[Any]":
        if isinstance(self.dtype, pd.SparseDtype):
            return column.astype(pd.SparseDtype(column.dtype, self.dtype.fill_value))
        if self.dtype != np.dtype(object):
            return frames.to_column(column.tolist(), self.dtype).set_axis(column.index)
        cells = [self.missing if pd.isna(value) else self.like_example(value) for value in column.tolist()]
        return pd.Series(cells, column.index, dtype=object)

    def like_example(self, value: Any) -> Any:
        if isinstance(self.example, Decimal):
            return Decimal(repr(value))
        return type(self.example)(value) if type(self.example)(value) == value else value


@dataclass(frozen=True)
class Form:
    container: Container = "pandas"
    stored: dict[Any, Stored] = field(default_factory=dict)

    def of(self, frame: pd.DataFrame) -> Any:
        """From a frame in the dtypes of `Data.frame`."""
        if self.stored:
            frame = frame.copy(deep=False)
            for label, stored in self.stored.items():
                frame[label] = stored.restore(frame[label])
        return self.holding(frame)

    def in_pandas(self, example: pd.DataFrame) -> "Form":
        """For Polars, the form that stands for it: a step gets None for text that is missing."""
        if self.container != "polars":
            return self
        texts = [label for label, dtype in example.dtypes.items() if pd.api.types.is_string_dtype(dtype)]
        return Form("pandas", dict.fromkeys(texts, Stored(np.dtype(object), "", None)) | self.stored)

    def holding(self, frame: pd.DataFrame) -> Any:
        if self.container == "polars":
            import polars

            return polars.from_pandas(frame)
        if self.container == "sparse":
            import scipy.sparse

            return scipy.sparse.csr_matrix(frame.to_numpy())
        return frame.to_numpy() if self.container == "array" else frame
