"""The levels of a column, which are the user's own objects, and the names by which the library knows them."""

import contextlib
from typing import Any

import pandas as pd

from .frames import missing_marker, texts_of, to_text


class Levels:
    """A level's name is its text. Where two levels of the data print alike, as 1 and "1" do, one has its type added.

    Attributes:
        missing: What stands for a missing cell.
        objects: The levels by name. Where all are text, only those that are not their own names.
    """

    def __init__(self, column: "pd.Series[Any]") -> None:
        self.missing = missing_marker(column)
        self.objects: dict[str, Any] = {}
        self._names: dict[Any, str] = {}
        is_listed = isinstance(column.dtype, pd.CategoricalDtype)
        values = column.cat.categories if is_listed else column.dropna()
        self._is_text = pd.api.types.infer_dtype(values) in ("string", "empty")
        if self._is_text:
            self.names(values.unique().tolist())
        else:
            self._name_each(values.tolist())

    def _name_each(self, values: list[Any]) -> None:
        distinct = list(dict.fromkeys(filter(pd.api.types.is_hashable, values)))
        taken = {value for value in distinct if isinstance(value, str)}
        for value in distinct:
            name = to_text(value)
            while name in taken and not (isinstance(value, str) and value == name):
                name += f" ({type(value).__name__})"
            taken.add(name)
            self.objects[name], self._names[value] = value, name

    def name(self, level: Any) -> str:
        """A level that the data lacks is the one that prints as it does, or else is known from now on.

        Among levels that are all text, it is its text.
        """
        with contextlib.suppress(TypeError, KeyError):
            return self._names[level]
        name = to_text(level)
        if not self._is_text or (isinstance(level, str) and level != name):
            self.objects.setdefault(name, level)
        return name

    def names(self, cells: list[Any]) -> list[str | None]:
        """None stays, for a missing cell."""
        if self._is_text and (texts := texts_of(cells)) == cells:
            return texts
        return [None if cell is None else self.name(cell) for cell in cells]

    def levels(self, names: list[str | None]) -> list[Any]:
        return [self.missing if name is None else self.objects.get(name, name) for name in names]
