"""Runs a user's function on one row of tracers."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from .table import Table
from .tracer import Tracer, UntraceableError
from .values import UnreadableError, Value

cast = np.frompyfunc(Tracer.cast, 2, 1)
clipped = np.frompyfunc(Tracer.clipped, 3, 1)


def boxed(item: Any) -> Any:
    box = np.empty((), object)
    box[()] = item
    return box


class Array(np.ndarray[Any, Any]):
    """These three containers hand to each tracer what they would otherwise do by comparing or converting it."""

    def astype(self, dtype: Any, *_: Any, **__: Any) -> Any:
        return cast(self, boxed(dtype))

    def clip(self, min: Any = None, max: Any = None, out: Any = None, **_: Any) -> Any:
        return clipped(self, min, max)

    def toarray(self) -> Any:
        """It also stands for a sparse matrix."""
        return self

    todense = toarray


class Series(pd.Series):
    _constructor = property(lambda _: Series)
    _constructor_expanddim = property(lambda _: Frame)

    def astype(self, dtype: Any, *_: Any, **__: Any) -> Any:
        return Series(cast(self.to_numpy(), boxed(dtype)), self.index, name=self.name)

    def clip(self, lower: Any = None, upper: Any = None, **_: Any) -> Any:
        return Series(clipped(self.to_numpy(), lower, upper), self.index, name=self.name)


class Frame(pd.DataFrame):
    _constructor = property(lambda _: Frame)
    _constructor_sliced = property(lambda _: Series)

    def astype(self, dtype: Any, *_: Any, **__: Any) -> Any:  # type: ignore[misc]
        dtypes = dtype if isinstance(dtype, dict) else dict.fromkeys(self, dtype)
        return Frame({name: cells.astype(dtypes.get(name, object)) for name, cells in self.items()})

    def clip(self, lower: Any = None, upper: Any = None, **_: Any) -> Any:
        return Frame(clipped(self.to_numpy(), lower, upper), self.index, self.columns)


def tracers(table: Table, step: Any) -> Any:
    """In the form that the table's rows have."""
    cells = np.empty((1, len(table)), object)
    cells[0] = [Tracer(value, table, step, place) for place, value in enumerate(table.values)]
    if isinstance(table.rows, pd.DataFrame):
        return Frame(cells, columns=table.rows.columns, dtype=object)
    if isinstance(table.rows, pd.Series):
        return Series(cells[0], name=table.rows.name)
    return (cells if table.rows.ndim > 1 else cells[0]).view(Array)


def traced(step: Any, table: Table, function: Callable[[Any], Any]) -> list[Value]:
    """The columns of the function's result."""
    try:
        cells = np.asarray(function(tracers(table, step)), dtype=object).ravel()
    except Exception as error:
        causes = [each for each in (error, error.__cause__) if isinstance(each, UntraceableError)]
        raise UnreadableError(step, f"it {causes[0] if causes else 'does more than arithmetic on a cell'}") from error
    if not all(isinstance(cell, Tracer) for cell in cells):
        raise UnreadableError(step, "it gives a column that does not follow from a cell by arithmetic")
    return [cell.value for cell in cells]
