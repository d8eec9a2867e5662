"""Made-up rows that are sent through the user's own transformers, to see what becomes of each level."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ..._data import frames
from .. import levels
from ..predictor import Predictor
from .values import UnreadableError


@dataclass
class Survey:
    """What a first pass through the model notes of the columns, by place.

    Attributes:
        known: The levels that encoders list.
        fills: What imputers put in for a missing cell, which encoders list as if it were a level.
        open: The categories whose levels are read by a step that lists none. They have those of the data.
    """

    known: dict[int, list[Any]] = field(default_factory=lambda: defaultdict(list))
    fills: dict[int, list[Any]] = field(default_factory=lambda: defaultdict(list))
    open: set[int] = field(default_factory=set)

    def levels(self, place: int, column: "pd.Series[Any]") -> list[Any]:
        """Text, or for a numeric column floats; none if the column is no category."""
        is_text = frames.is_text(column.dtype)
        if not is_text and place not in self.known and place not in self.open:
            return []

        def spelt(values: Any) -> set[Any]:
            return {frames.to_text(value) if is_text else float(value) for value in values if not pd.isna(value)}

        present = spelt(column.drop_duplicates().astype(object))
        levels = spelt(self.known.get(place, [])) - (spelt(self.fills[place]) - present)
        if place in self.open or not levels:
            levels |= present
        return sorted(levels - {""})


@dataclass
class Column:
    name: Any
    dtype: Any
    levels: list[Any] = field(default_factory=list)
    takes_unknown: bool = False
    takes_missing: bool = False


@dataclass
class Probe:
    """Row i of `rows` has level i of each category, and the row after its last level has one that is unknown.

    The last row of `gaps` lacks every cell that may be missing.
    """

    columns: list[Column]
    rows: pd.DataFrame
    gaps: pd.DataFrame
    is_survey: bool = False
    survey: Survey = field(default_factory=Survey)


def first_probe(predictor: Predictor) -> Probe:
    example = predictor.example.reset_index(drop=True)
    return Probe([Column(name, dtype) for name, dtype in example.dtypes.items()], example, example, is_survey=True)


def unknown_level(levels: list[Any], column: "pd.Series[Any]") -> Any:
    if frames.is_text(column.dtype):
        return "unknown" + "_" * max(map(len, levels))
    return float(np.floor(max(*levels, column.dropna().astype(float).max()))) + 1


class ProbeMaker:
    """Asks the whole model which levels it takes, and where it takes an unknown level or a missing cell."""

    def __init__(self, predictor: Predictor, data: pd.DataFrame, survey: Survey) -> None:
        self.predictor, self.data = predictor, data
        self.columns = [Column(name, dtype) for name, dtype in data.dtypes.items()]
        self.read = [place for place, name in enumerate(data) if name not in predictor.dropped]
        self.usual = {place: self.usual_cell(place) for place in self.read}
        for place in self.read:
            self.columns[place].levels = survey.levels(place, data.iloc[:, place])
        self.categories = [place for place in self.read if self.columns[place].levels]
        self.unknown = {
            place: unknown_level(self.columns[place].levels, data.iloc[:, place])
            for place in self.categories
            if not pd.api.types.is_bool_dtype(self.columns[place].dtype)
        }

    def usual_cell(self, place: int) -> Any:
        cell = self.predictor.example.iloc[:1, place]
        return frames.to_cells(cell)[0] if frames.is_text(cell.dtype) else cell.to_numpy(float, na_value=np.nan)[0]

    def frame(self, cells: dict[int, list[Any]]) -> pd.DataFrame:
        """Rows with these cells at the top of their columns, and usual ones elsewhere."""
        count = max([2, *map(len, cells.values())])
        return self.predictor.to_frame([(cells.get(p, []) + [self.usual[p]] * count)[:count] for p in self.read])

    def works(self, rows: pd.DataFrame) -> bool:
        try:
            return bool(np.isfinite(self.predictor.outputs(rows)).all())
        except Exception:
            return False

    def accepted(self, cells: dict[int, list[Any]]) -> list[int]:
        """The columns in which the model takes these cells."""
        if not cells or self.works(rows := self.frame(cells)):
            return list(cells)
        usual = self.frame({}).iloc[np.zeros(len(rows), int)].reset_index(drop=True)

        def alone(place: int) -> pd.DataFrame:
            trial = usual.copy()
            trial.isetitem(place, rows.iloc[:, place])  # type: ignore[arg-type]
            return trial

        return [place for place in cells if self.works(alone(place))]

    def without(self, places: list[int]) -> dict[int, list[Any]]:
        return {p: [self.usual[p], "" if frames.is_text(self.columns[p].dtype) else np.nan] for p in places}

    def make(self) -> Probe:
        listed = {place: self.columns[place].levels for place in self.categories}
        for place in set(self.categories).difference(self.accepted(listed)):
            taken = levels.levels_taken(self.predictor, self.columns[place].name, list(map(str, listed[place])))
            listed[place][:] = [level for level in listed[place] if str(level) in taken]
            if not taken:
                raise UnreadableError(self.predictor.model, f'it takes no level of "{self.columns[place].name}"')
        for place in self.accepted({place: [level] for place, level in self.unknown.items()}):
            self.columns[place].takes_unknown = True
        optional = self.accepted(self.without(self.read))
        for place in optional:
            self.columns[place].takes_missing = True
        cells = {
            place: [*levels, self.unknown[place] if self.columns[place].takes_unknown else self.usual[place]]
            for place, levels in listed.items()
        }
        return Probe(self.columns, self.frame(cells), self.frame(self.without(optional)))
