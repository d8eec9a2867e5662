"""The library's Explainer for some models, data and rules, and what each call needs to know of it."""

import functools
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from . import _core
from ._data import frames
from ._data.frames import Cells
from ._data.inputs import to_frame
from ._model import levels
from ._model.others import Other
from ._model.routes import Source, the_model
from .result import ReadColumn
from .rules import KeptRules, Rules, dtype_order, for_one_call, to_rules, with_exact_derived


@dataclass
class Columns:
    """What every call needs to know of the columns that are read.

    Attributes:
        names: As the library has them.
        labels: The same as the data has them.
        levels: Of each category.
        unread: Those that only the rules read.
        readings: By column, the last two fields of its `ReadColumn`.
    """

    names: list[str]
    labels: "pd.Index[Any]"
    levels: dict[str, list[str]]
    unread: list[str]
    readings: list[tuple[dict[str, Any], bool]]


class Prepared:
    """No pickle holds it: it is made again from its arguments.

    Attributes:
        core: The library's Explainer.
        rules: As that has them.
        fallbacks: For each model that gave way to a callback here, why.
    """

    def __init__(self, source: Source, data: pd.DataFrame, rules: KeptRules, others: tuple[Other, ...] = ()) -> None:
        self._source, self._data, self._kept_rules = source, data, rules
        self._sources = [source, *(other.source for other in others)]
        model, original = source.to_models()
        pairs = [other.to_core() for other in others]
        self.rules = to_rules(rules, data, model)
        self.rules.category_columns += [name for each in self._sources for name in each.categories()]
        self.rules.dropped_columns = source.dropped()
        self._first_inputs = len(model.encoded_levels())
        self._has_float64 = model.reads_float64() or any(own.reads_float64() for _, own in pairs)
        given = [other for other, _ in pairs]
        self.core = _core.Explainer(model, frames.to_table(data, "data"), self.rules, source.features, original, given)
        names = ["", *(other.name for other in others)]
        self.fallbacks = [
            f"{the_model(name)} differs from its conversion ({why})"
            for name, each, why in zip(names, self._sources, self.core.fallbacks(), strict=True)
            if each.files and why
        ]

    @functools.cached_property
    def _data_places(self) -> dict[str, int]:
        return dict(zip(self.core.columns(), self.core.places(frames.names_of(self._data)), strict=True))

    def data_column(self, name: str) -> "pd.Series[Any]":
        return self._data.iloc[:, self._data_places[name]]

    def reads_float64(self, name: str) -> bool:
        """A callback gets each column in the data's dtype."""
        is_narrowed = not self._source.files and frames.is_narrow_float(self.data_column(name).dtype, True)
        return self._has_float64 and not is_narrowed

    @functools.cached_property
    def _columns(self) -> Columns:
        names = self.core.columns()
        return Columns(
            names,
            self._data.columns[list(self._data_places.values())],
            self.core.levels(),
            self.core.unread(),
            [(levels.own_values(self.data_column(name)), self.reads_float64(name)) for name in names],
        )

    @functools.cached_property
    def _places(self) -> Callable[[tuple[str, ...]], list[int]]:
        """Where each column that the models read is among some names. A service gives the same ones in each call."""
        return functools.lru_cache(maxsize=1)(self.core.places)

    def read_columns(self, rows: Cells) -> list[ReadColumn]:
        places = zip(self._places(tuple(rows.names)), self._columns.readings, strict=True)
        return [ReadColumn(place, *reading) for place, reading in places]

    def to_frame(self, rows: Any, source: str = "rows") -> pd.DataFrame:
        return with_exact_derived(to_frame(rows, source, self._data.columns, self._columns.labels), self.rules)

    @functools.cached_property
    def _orders(self) -> dict[str, list[str]]:
        """For rules of one call: the orders that the data's dtypes give, where the Explainer's rules have none."""
        return {
            feature["name"]: [level for level in order if level in feature["levels"]]
            for feature in json.loads(self.core.describe())["features"]
            if not feature["ordered"] and feature["name"] in self._data_places
            if (order := dtype_order(self.data_column(feature["name"])))
        }

    @functools.cached_property
    def _as_network(self) -> "Prepared":
        source = replace(self._source, files={"model.json": self._source.as_network or b""}, as_network=None)
        return Prepared(source, self._data, self._kept_rules)

    def core_for(self, rows: Cells, method: Any = "search", rules: Rules = None) -> _core.Explainer:
        """The library's Explainer for one call."""
        if self._source.as_network and len(self._sources) == 1 and method in self._source.network_methods:
            return self._as_network.core_for(rows, rules=rules)
        core = self.core
        if rules is not None and (not isinstance(rules, Mapping) or rules):
            core = core.with_rules(for_one_call(rules, self._data, self._orders))
        new = self._new_levels(rows)
        return core.with_levels(new) if any(new.values()) else core

    def _new_levels(self, rows: Cells) -> dict[str, list[str]]:
        """By column, those of the rows' levels that the data lacks, unless a model itself refuses them."""
        columns = self._columns
        if not columns.levels:
            return {}
        new = {}
        for name, place in zip(columns.names, self._places(tuple(rows.names)), strict=True):
            known = columns.levels.get(name)
            if known is None or not (others := levels.other_cells(rows.columns[place], known)):
                continue
            is_asked = name in columns.unread
            # The first model's columns come first. If it is a file, nothing can be asked about those.
            can_ask = self._source.predictor is not None or name not in columns.names[: self._first_inputs]
            for predictor in filter(None, (source.predictor for source in self._sources)):
                labels = {frames.to_text(label).strip(): label for label in predictor.example}
                if name in labels:
                    is_asked = is_asked or can_ask
                    others = levels.new_levels(predictor, labels[name], others, known)
            if is_asked:
                new[name] = others
        return new


def serves(source: Source, data: pd.DataFrame) -> bool:
    """Whether a source can be prepared on the data without any rules."""
    try:
        Prepared(source, data, {})
    except _core.InputError:
        return False
    return True
