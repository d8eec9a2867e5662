"""The library's Explainer for some models, data and rules, and what each call needs to know of it."""

import functools
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NotRequired, TypedDict

import numpy as np
import pandas as pd

from . import _core
from ._data import frames
from ._data.answers import ReadColumn
from ._data.data import Data, Rows
from ._data.forms import Container, container_of
from ._data.inputs import to_frame
from ._model.examined import Examined, as_examined, is_unchanged
from ._model.first_call import calling
from ._model.others import StoredOther, naming
from ._model.routes import Source, source_of
from ._model.same_form import FormCheck
from ._model.stored import StoredModel
from ._model.trials import levels_taken
from ._progress import Report
from .options import Output
from .rules import KeptRules, RequestRules, Rules, dtype_order, for_one_call, to_rules, with_exact_derived

COMPARED_ROWS = 200
"""At set-up, the models are asked about the complete rows among this many of the data, as it was given."""
MOST_ALTERED = 0.1
"""Past this share of them, a model does not go by a row's values at all. Fewer are left to fail alone in a call."""


class Inputs(TypedDict):
    """All that an Explainer is made from. Only the user's models and data are no plain values."""

    model: StoredModel
    others: list[StoredOther]
    data: pd.DataFrame
    container: Container
    rules: KeptRules
    is_of_old_release: NotRequired[bool]
    """Up to 0.2.0 nothing was inferred, and a table of wording alone freed a column that the model does not read."""
    examined: NotRequired[Examined | None]
    """Set-up leaves it here, for the next one from these inputs."""


@dataclass
class Call:
    """The library's Explainer for one call, and the rows for it, which have these `places` for the columns read.

    Attributes:
        refuse_altered: Asks the models about the rows as they were given, if that has waited. If it refuses one, the
            call's work must be done again.
    """

    core: _core.Explainer
    table: _core.Table
    places: list[int]
    refuse_altered: Callable[[], dict[int, str]] | None = None


def the_model(name: str) -> str:
    """The start of a warning. The first model has no name."""
    return f'The model "{name}"' if name else "The model"


def callback_warning(why: str, advice: str = "") -> str:
    losses = "That is far slower, and loses proofs, ranges and all methods but search, observed, fimap, lore and relax."
    return f"{why}, so it is used as a callback. {losses}{advice}"


class Prepared:
    """No pickle holds it: it is made again from its inputs.

    Attributes:
        core: The library's Explainer.
        rules: As that has them.
        fallbacks: A warning for each model that has newly given way to a callback.
    """

    def __init__(self, inputs: Inputs, data: Data, first: Source | None = None) -> None:
        """`first` replaces the first model's source."""
        self._inputs = inputs
        self.data = data
        stored = [inputs["model"], *(other["model"] for other in inputs["others"])]
        self._sources, pairs = [], []
        for each in stored:
            with naming(each["name"]):
                self._sources.append(first or source_of(each, self.data))
                pairs.append(self._sources[-1].to_models())
        source, (model, original) = self._sources[0], pairs[0]
        self.rules = to_rules(inputs["rules"], self.data, model)
        if inputs.get("is_of_old_release"):
            self.rules.mean_as_before()
        self.rules.category_columns += [name for each in self._sources for name in each.categories]
        self.rules.dropped_columns = frames.names_of(source.predictor.dropped if source.predictor else [])
        self._first_inputs = len(model.encoded_levels())
        self._has_float64 = any(own.reads_float64() for own, _ in pairs)
        others = [
            _core.OtherModel(o["model"]["name"], own, o["is_todays"], o["target"], o["threshold"], s.features, itself)
            for o, s, (own, itself) in zip(inputs["others"], self._sources[1:], pairs[1:], strict=True)
        ]
        # A module's export is kept in its files, and is not made anew.
        examined = as_examined(
            [
                None if each["model"] is not None and each["files"] else its.conversion
                for each, its in zip(stored, self._sources, strict=True)
            ]
        )
        table = self.data.table
        table.mark_examined(is_unchanged(inputs.get("examined"), examined))
        with calling(inputs["model"]["model"]):
            self.core = _core.Explainer(model, table, self.rules, source.features, original, others)
            # The library prepares anew for some calls, with other features, and then compares in full.
            table.mark_examined(False)
            self._compare_as_given()
        if first is None:
            inputs["examined"] = examined if self.core.is_undisputed() else None
        self.fallbacks = []
        for each, its, why in zip(stored, self._sources, self.core.fallbacks(), strict=True):
            subject = the_model(each["name"])
            if its.cause and not each["cause"]:
                self.fallbacks.append(callback_warning(f"{subject} could not be converted ({its.cause})", its.advice))
            elif its.conversion and why:
                self.fallbacks.append(callback_warning(f"{subject} differs from its conversion ({why})"))
            each["cause"] = its.cause

    @property
    def output(self) -> Output | None:
        """What the user said of the first model's output, unless the library knows that from the model itself."""
        output, source = self._inputs["model"]["output"], self._sources[0]
        if source.conversion is None:
            return None
        # Once a conversion is described as logits, the library holds that it gives probabilities.
        gives_logits = source.predictor and source.predictor.output == "logit" and source.conversion.output is not None
        return None if gives_logits and output == "logit" else output

    def _compare_as_given(self) -> None:
        if not any(source.predictor for source in self._sources):
            return
        given = self.data.given.head(COMPARED_ROWS)
        given = given[given.iloc[:, list(self._data_places.values())].notna().all(axis=1).to_numpy()]
        table = self.data.to_table(given, "data", self.data.labels)
        faults = self._refuse_altered(
            Call(self.core, table, list(self._data_places.values())), Rows(given, is_data=True)
        )
        if len(faults) > MOST_ALTERED * len(given):
            raise _core.InputError(
                f"{next(iter(faults.values()))}. Its output must follow from a row's own values alone, and not from "
                "the index, from other rows or from chance"
            )

    def _refuse_altered(self, call: Call, rows: Rows, report: Report | None = None) -> dict[int, str]:
        """Asks each model about the rows as they were given. Returns why, for each that is a `bad_row` from now on."""
        where: dict[Any, int] = {label: place for place, label in enumerate(rows.frame.columns.tolist())}
        where |= zip(self.labels, call.places, strict=True)

        def ask(model: int, chosen: list[int]) -> list[float] | None:
            if (predictor := self._sources[model].predictor) is None:
                return None
            may_recall = self._sources[model].conversion is not None
            scores = predictor.score_as_given(rows, list(map(where.get, predictor.dtypes)), chosen, may_recall)
            return None if scores is None else list(np.ravel(scores))

        return call.core.refuse_altered_rows(call.table, ask, report)

    @functools.cached_property
    def _data_places(self) -> dict[str, int]:
        """By the library's name of each column that is read."""
        return dict(zip(self.core.columns(), self.core.places(frames.names_of(self.data.labels)), strict=True))

    @functools.cached_property
    def labels(self) -> "pd.Index[Any]":
        """Those columns as the data has them."""
        return self.data.frame.columns[list(self._data_places.values())]

    @functools.cached_property
    def _label_of(self) -> dict[str, Any]:
        return dict(zip(self._data_places, self.labels, strict=True))

    @functools.cached_property
    def _levels(self) -> dict[str, list[str]]:
        return self.core.levels()

    @functools.cached_property
    def _unread(self) -> list[str]:
        """The columns that only the rules read."""
        return self.core.unread()

    def reads_float64(self, name: str) -> bool:
        """A callback gets each column in the data's dtype."""
        dtype = self.data.dtype(self._label_of[name])
        return self._has_float64 and bool(self._sources[0].conversion or not frames.is_narrow_float(dtype, True))

    @functools.cached_property
    def _read_columns(self) -> list[ReadColumn]:
        asked = {label for source in self._sources if source.predictor for label in source.predictor.columns}
        columns = []
        for name, label in self._label_of.items():
            column = ReadColumn(self._data_places[name], {}, self.reads_float64(name))
            if self.data.has_levels(label):
                levels = self.data.levels(label)
                column = replace(column, levels=levels.objects, has_levels=label in asked, missing=levels.missing)
            else:
                given = self.data.given[label]
                column.missing = frames.missing_marker(given)
                first = (given.dropna() if given.hasnans else given).array[:1]
                column.example = next(iter(np.asarray(first, getattr(given.dtype, "numpy_dtype", None))), None)
            columns.append(column)
        return columns

    def read_columns(self, call: Call) -> list[ReadColumn]:
        return [
            column if column.place == place else replace(column, place=place)
            for column, place in zip(self._read_columns, call.places, strict=True)
        ]

    @functools.cached_property
    def _places(self) -> Callable[[tuple[str, ...], str], list[int]]:
        """Where each column that the models read is among some names. A service gives the same ones in each call."""
        return functools.lru_cache(maxsize=1)(self.core.places)

    def to_rows(self, given: Any, source: str = "rows") -> Rows:
        """The service gives `Rows`, as its frame is of its own making, and not what a user's model has to take."""
        cells = given.frame if isinstance(given, Rows) else given
        frame = with_exact_derived(to_frame(cells, source, self.data.frame.columns, self.labels), self.rules)
        return Rows(frame, given if container_of(given) else None)

    def to_table(self, frame: pd.DataFrame, source: str) -> tuple[_core.Table, list[int]]:
        """With the places of the columns that are read."""
        names = frames.names_of(frame.columns.tolist())
        places = self._places(tuple(names), source)
        label_at = dict(zip(places, self.labels, strict=True))
        return self.data.to_table(frame, source, list(map(label_at.get, range(len(names))))), places

    @functools.cached_property
    def _orders(self) -> dict[str, list[str]]:
        """For rules of one call: the orders that the data's dtypes give, where the Explainer's rules have none."""
        return {
            feature["name"]: [level for level in order if level in feature["levels"]]
            for feature in json.loads(self.core.describe())["features"]
            if not feature["ordered"] and feature["name"] in self._label_of
            if (order := dtype_order(self.data, self._label_of[feature["name"]]))
        }

    @functools.cached_property
    def _form_checks(self) -> list[FormCheck]:
        return [FormCheck(source.predictor) for source in self._sources if source.predictor]

    @functools.cached_property
    def _as_network(self) -> "Prepared":
        source = self._sources[0]
        assert source.as_network and source.predictor
        network, _ = _core.Model.load([("model.json", source.as_network)], source.predictor.classes, None)
        return Prepared(self._inputs, self.data, replace(source, conversion=network, as_network=None))

    def with_rules(self, rules: Rules) -> _core.Explainer:
        """The library's Explainer under the rules of one call."""
        if rules is None or (isinstance(rules, Mapping) and not rules):
            return self.core
        join = self.core.with_rules_of_request if isinstance(rules, RequestRules) else self.core.with_rules
        return join(for_one_call(rules, self.data.frame, self._orders))

    def call(
        self, rows: Rows, report: Report, method: Any = "search", rules: Rules = None, may_wait: bool = False
    ) -> Call:
        """With `may_wait`, a single row is asked about as it was given only after the call's work. By then its
        confirmation has most often put that very row to the model, which is not asked twice.
        """
        source = self._sources[0]
        if source.as_network and len(self._sources) == 1 and method in source.network_methods:
            return self._as_network.call(rows, report, rules=rules)
        core = self.with_rules(rules)
        table, places = self.to_table(rows.frame, "rows")
        new = self._new_levels(rows.frame, table, places)
        call = Call(core.with_levels(new) if any(new.values()) else core, table, places)
        for check in self._form_checks:
            check.require(rows, dict(zip(self.labels, places, strict=True)))
        if rows.given is not None and any(source.predictor for source in self._sources):
            refuse = functools.partial(self._refuse_altered, call, rows, report)
            if may_wait and len(rows.frame) == 1 and all(source.conversion for source in self._sources):
                return replace(call, refuse_altered=refuse)
            refuse()
        return call

    def with_reference(self, call: Call, reference: Rows) -> tuple[Call, _core.Table]:
        """The call with the levels that only the reference of its reasons has, and that reference as a table."""
        table, places = self.to_table(reference.frame, "reference")
        new = self._new_levels(reference.frame, table, places)
        return Call(call.core.with_levels(new), call.table, call.places) if any(new.values()) else call, table

    def _new_levels(self, rows: pd.DataFrame, table: _core.Table, places: list[int]) -> dict[str, list[str]]:
        """By column, those of the rows' levels that the data lacks, unless a model itself refuses them."""
        new = {}
        for at, ((name, label), place) in enumerate(zip(self._label_of.items(), places, strict=True)):
            known = self._levels.get(name)
            if known is None or not (others := list(table.distinct_cells(place).difference(known))):
                continue
            has_levels = self.data.has_levels(label)
            if not has_levels or not self.data.is_exact(label, rows.dtypes.iloc[place]):
                numbers = {frames.from_cell(level, 0.0) for level in known}
                others = [cell for cell in others if frames.from_cell(cell, 0.0) not in numbers]
            # The first model's columns come first. If it is a file, nothing can be asked about those.
            can_ask = self._sources[0].predictor is not None or at >= self._first_inputs
            predictors = [s.predictor for s in self._sources if s.predictor and label in s.predictor.example]
            for predictor in predictors:
                asked = {cell if has_levels else frames.from_cell(cell, 0.0): cell for cell in sorted(others)}
                others = [asked[level] for level in levels_taken(predictor, label, list(asked))]
            if name in self._unread or (can_ask and predictors):
                new[name] = sorted(others)
        return new
