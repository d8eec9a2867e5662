"""Made-up rows that are sent through the user's own transformers, to see what becomes of each level."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from .. import trials
from ..estimators import sklearn_class
from ..predictor import Predictor
from .values import UnreadableError


@dataclass
class Survey:
    """What a first pass through the model notes of the columns, by place.

    Attributes:
        known: The levels that encoders list.
        fills: What imputers put in for a missing cell, which encoders list as if it were a level.
        open: The categories whose levels are read by a step that lists none. They have those of the data.
        paths: The steps that a column passes.
    """

    known: dict[int, list[Any]] = field(default_factory=lambda: defaultdict(list))
    fills: dict[int, list[Any]] = field(default_factory=lambda: defaultdict(list))
    open: set[int] = field(default_factory=set)
    paths: dict[int, set[Any]] = field(default_factory=lambda: defaultdict(set))

    def note_step(self, place: int, step: Any) -> None:
        """scikit-learn's own steps treat a missing number alike in all their columns. Any other step may not."""
        is_even = sklearn_class(step) not in ("", "FunctionTransformer")
        self.paths[place].add(id(step) if is_even else (place,))


@dataclass
class Column:
    name: Any
    dtype: Any
    levels: list[Any] = field(default_factory=list)
    takes_unknown: bool = False
    takes_missing: bool = False
    special: set[float] = field(default_factory=set)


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


class ProbeMaker:
    """Asks the whole model which levels it takes, and where it takes an unknown level or a missing cell.

    A level is its name here, or in a numeric column its number.
    """

    def __init__(self, predictor: Predictor, survey: Survey) -> None:
        self.predictor, self.data, self.survey = predictor, predictor.data, survey
        self.columns = [Column(label, dtype) for label, dtype in predictor.example.dtypes.items()]
        self.read = {each.name: place for place, each in enumerate(self.columns) if each.name not in predictor.dropped}
        self.categories = {
            label: self.columns[place]
            for label, place in self.read.items()
            if self.data.has_levels(label) or place in survey.known or place in survey.open
        }

    def spelt(self, label: Any, values: Any) -> set[Any]:
        given = [value for value in values if pd.isna(value) is not True]
        if not self.data.has_levels(label):
            return set(filter(np.isfinite, map(float, given)))
        # An encoder lists NumPy's dates, where the data has pandas'.
        own = [pd.Index([value])[0] if isinstance(value, np.datetime64 | np.timedelta64) else value for value in given]
        return set(self.data.levels(label).names(own))

    def levels_of(self, label: Any) -> tuple[list[Any], Any]:
        """Those that the model knows, and one that it does not."""
        place, column = self.read[label], self.data.column(label)
        present = self.spelt(label, (column if column.dtype == object else column.drop_duplicates()).tolist())
        levels = self.spelt(label, self.survey.known[place]) - (self.spelt(label, self.survey.fills[place]) - present)
        if place in self.survey.open or not levels:
            levels |= present
        if not levels:
            raise UnreadableError(self.predictor.model, f'neither it nor the data has a level of "{label}"')
        if strangers := present - levels:
            return sorted(levels), min(strangers)
        if not self.data.has_levels(label):
            return sorted(levels), float(np.floor(max(levels))) + 1
        if self.data.has_keys(label):
            keys = set(self.data.levels(label).levels(list(levels)))
            return sorted(levels), self.data.levels(label).name(min(set(range(len(keys) + 1)) - keys))
        return sorted(levels), "unknown" + "_" * max(map(len, levels))

    def frame(self, cells: dict[Any, list[Any]]) -> pd.DataFrame:
        """Rows with these cells at the top of their columns, and usual ones elsewhere."""
        count, usual = max([2, *map(len, cells.values())]), self.predictor.usual_cell
        return self.predictor.to_frame(
            {label: some + [usual(label)] * (count - len(some)) for label, some in cells.items()}
        )

    def alike_columns(self) -> list[list[Any]]:
        """Numbers that pass the same steps all take a missing cell, or none does. That saves a trial for each."""
        groups: dict[Any, list[Any]] = defaultdict(list)
        have_gaps = self.data.frame[list(self.read)].isna().any().tolist()
        for (label, place), has_gaps in zip(self.read.items(), have_gaps, strict=True):
            is_apart = label in self.categories or has_gaps
            groups[place if is_apart else frozenset(self.survey.paths[place])].append(label)
        return list(groups.values())

    def make(self) -> Probe:
        unknown = {}
        for label, column in self.categories.items():
            listed, unknown[label] = self.levels_of(label)
            column.levels = trials.levels_taken(self.predictor, label, listed)
            if not column.levels:
                raise UnreadableError(self.predictor.model, f'it takes no level of "{label}"')
        strangers = [{label: unknown[label]} for label, each in self.categories.items() if each.dtype.kind != "b"]
        for label in trials.columns_taking(self.predictor, strangers):
            self.categories[label].takes_unknown = True
        optional = trials.optional_columns(self.predictor, self.alike_columns())
        for label in optional:
            self.columns[self.read[label]].takes_missing = True
        usual = self.predictor.usual_cell
        levels = {
            label: [*column.levels, unknown[label] if column.takes_unknown else usual(label)]
            for label, column in self.categories.items()
        }
        gaps = {label: [usual(label), None] for label in optional}
        return Probe(self.columns, self.frame(levels), self.frame(gaps))
