import functools
import json
import math
import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Unpack

import pandas as pd

from . import _core, _frames, _levels, _models
from ._errors import InputTypeError, in_python, opening_files, speaks_python
from ._estimators import columns_of, framework_of
from ._frames import Cells
from ._inputs import audit_groups, to_data, to_frame, to_groups, to_list, to_path
from ._levers import levers_frame
from ._options import NOT_FOR_LEVERS, Method, Options, Output, to_options, to_output
from ._others import Other, named_models, naming, require_own_columns
from ._progress import Stop, progress_bar
from ._result import ReadColumn, Result
from ._rules import Rules, dtype_order, for_one_call, kept_rules, parsed, to_rules, with_exact_derived

# Raise it when a pickle's content changes, and keep reading the earlier formats.
PICKLE_FORMAT = 3


@contextmanager
def first_use(model: Any) -> Iterator[None]:
    """A failure to read a model or to score the data is bad input, except that a function's exception is its own."""
    if isinstance(model, str | os.PathLike):
        with opening_files():
            yield
        return
    try:
        yield
    except (_core.InputError, Warning):
        raise
    except Exception as error:
        if callable(model) and not hasattr(model, "predict") and not framework_of(model):
            raise
        raise _core.InputError(f"the model cannot score the data: {type(error).__name__}: {error}") from error


def check_columns(data: pd.DataFrame, features: list[Any], model: Any) -> None:
    """A file's columns are found by the library, which allows for other spellings."""
    if isinstance(model, str | os.PathLike) or framework_of(model) == "onnx":
        return
    for name in features:
        if name not in list(data.columns):
            raise _core.InputError(f'features: the data has no column "{name}"')
    for name in columns_of(model, data) or features or data.columns:
        if name in data.columns[data.columns.duplicated()] or features.count(name) > 1:
            raise _core.InputError(f'data: more than one column is named "{name}"')


def source_of(model: Any, data: pd.DataFrame, groups: list[list[Any]], output: Output | None) -> _models.Source:
    if output is not None:
        to_output(output)
    if isinstance(model, type):
        raise InputTypeError(f"the model is the class {model.__name__}; pass a fitted instance")
    with first_use(model):
        for names in groups:
            check_columns(data, names, model)
        return _models.to_source(model, data, groups, output)


def warn_of_fallbacks(results: list[_core.Explanation], stacklevel: int) -> None:
    if notes := [result.note for result in results if result.fell_back]:
        message = f"{len(notes)} of the rows were explained through a callback, without proofs. The first: {notes[0]}"
        warnings.warn(message, _models.CallbackWarning, stacklevel + 1)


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


class Explainer:
    """Finds the smallest changes that a model accepts. It prepares once, and can be pickled.

    Args:
        model: A fitted estimator or Pipeline of a library in docs/models.md, a `torch.nn.Module`, the path of a model
            file, or a function from a DataFrame to an output for each class (or just the second of two).
        data: Typical rows, such as the training data, as a frame, an array, a dict of lists or a list of dicts.
        rules: What a person can do: a dict, or the path of a TOML file.
        features: The columns that the model reads, in order, if it does not name them and `data` has others. For a
            module with several inputs, a list of them for each.
        model_output: What the model's output is, where it does not show. A function's is a probability by default.
        also: Other models of today's decision. A row that one of them rejects is rejected. `Also` gives one its own
            target or threshold.
        robust_to: Models that may decide later, such as those of `retrained`. They bind answers, but not the row.

    Raises:
        InputError: The model, data or rules cannot be used.

    Warns:
        CallbackWarning: The model cannot be converted, or differs from its conversion.
        UserWarning: A column of dates is read as a category, or a derived column differs from its formula.
    """

    _others: tuple[Other, ...] = ()  # A pickle of release 0.1.0 has none.

    @speaks_python
    def __init__(
        self,
        model: Any,
        data: Any,
        rules: Rules = None,
        *,
        features: Sequence[Any] | None = None,
        model_output: Output | None = None,
        also: Sequence[Any] | None = None,
        robust_to: Sequence[Any] | None = None,
    ) -> None:
        self._data = to_data(data)
        self._rules = kept_rules(rules, self._data)
        self._data = with_exact_derived(self._data, parsed(self._rules))
        groups = to_groups(features, "features")
        self._source = source_of(model, self._data, groups, model_output)
        self._output = model_output if self._source.files else None
        for keyword, models in {"also": also, "robust_to": robust_to}.items():
            for name, given in named_models(models, keyword):
                with naming(name):
                    output = given.model_output or (model_output if given.target is None else None)
                    source = source_of(given.model, self._data, given.groups(groups), output)
                    require_own_columns(given, model, self._data)
                    self._others += (Other.of(name, keyword == "also", source, given),)
        with first_use(model):
            self._prepare_or_fall_back()
        for name, levels in self._core.levels().items():
            if name in self._core.columns() and not self._core_rules.is_category(name):
                _levels.warn_of_dates(self._data_column(name), levels)
        for warning in self._core.warnings():
            warnings.warn(warning, stacklevel=3)

    def _prepare(self) -> None:
        source = self._source
        model, original = source.to_models()
        others = [other.to_core() for other in self._others]
        self._core_rules = to_rules(self._rules, self._data, model)
        self._core_rules.category_columns += [name for each in self._sources() for name in each.categories()]
        self._core_rules.dropped_columns = source.dropped()
        self._has_float64 = model.reads_float64() or any(own.reads_float64() for _, own in others)
        table = _frames.to_table(self._data, "data")
        given = [other for other, _ in others]
        self._core = _core.Explainer(model, table, self._core_rules, source.features, original, given)
        names = ["", *(f' "{other.name}"' for other in self._others)]
        for name, each, why in zip(names, self._sources(), self._core.fallbacks(), strict=True):
            if each.files and why:
                _models.warn_of_callback(f"The model{name} differs from its conversion ({why})", 3)

    def _sources(self) -> list[_models.Source]:
        return [self._source, *(other.source for other in self._others)]

    def _prepare_or_fall_back(self) -> None:
        """A conversion that cannot read the data, whatever the rules, gives way to the model itself."""
        try:
            return self._prepare()
        except _core.InputError as error:
            if not (self._source.files and self._source.predictor) or self._prepares(self._source):
                raise
            callback = _models.Source(predictor=self._source.predictor, cause=str(error))
            if not self._prepares(callback):
                raise
            _models.warn_of_callback(f"The model's conversion does not fit the data ({error})", 3)
        self._source, self._output = callback, None
        return self._prepare()

    def _prepares(self, source: _models.Source) -> bool:
        """Whether a source serves the data without any rules."""
        trial = Explainer.__new__(Explainer)
        trial._data, trial._source, trial._rules = self._data, source, {}
        try:
            with warnings.catch_warnings(action="ignore"):
                trial._prepare()
        except _core.InputError:
            return False
        return True

    @speaks_python
    def _places(self, names: list[str]) -> list[int]:
        """Where each column that the model reads is among these."""
        return self._core.places(names)

    @functools.cached_property
    def _core_places(self) -> dict[str, int]:
        return dict(zip(self._core.columns(), self._places(_frames.names_of(self._data)), strict=True))

    def _data_column(self, name: str) -> "pd.Series[Any]":
        return self._data.iloc[:, self._core_places[name]]

    def _reads_float64(self, name: str) -> bool:
        """A callback gets each column in the data's dtype."""
        is_narrowed = not self._source.files and _frames.is_narrow_float(self._data_column(name).dtype, True)
        return self._has_float64 and not is_narrowed

    @functools.cached_property
    def _core_columns(self) -> Columns:
        names = self._core.columns()
        return Columns(
            names,
            self._data.columns[list(self._core_places.values())],
            self._core.levels(),
            self._core.unread(),
            [(_levels.own_values(self._data_column(name)), self._reads_float64(name)) for name in names],
        )

    @functools.cached_property
    def _core_orders(self) -> dict[str, list[str]]:
        """For rules of one call: the orders that the data's dtypes give, where the Explainer's rules have none."""
        return {
            feature["name"]: [level for level in order if level in feature["levels"]]
            for feature in self.describe()["features"]
            if not feature["ordered"] and feature["name"] in self._core_places
            if (order := dtype_order(self._data_column(feature["name"])))
        }

    def _to_frame(self, rows: Any, source: str = "rows") -> pd.DataFrame:
        frame = to_frame(rows, source, self._data.columns, self._core_columns.labels)
        return with_exact_derived(frame, self._core_rules)

    @functools.cached_property
    def _core_as_network(self) -> "Explainer":
        other = Explainer.__new__(Explainer)
        other._data, other._rules = self._data, self._rules
        other._source = replace(self._source, files={"model.json": self._source.as_network or b""}, as_network=None)
        other._prepare()
        return other

    def _core_for(self, rows: Cells, method: Any = "search", rules: Rules = None) -> _core.Explainer:
        """It also knows those of the rows' levels that the data lacks, unless the model itself refuses them."""
        if self._source.as_network and not self._others and method in self._source.network_methods:
            return self._core_as_network._core_for(rows, rules=rules)
        core = self._core
        if rules is not None and (not isinstance(rules, Mapping) or rules):
            core = core.with_rules(for_one_call(rules, self._data, self._core_orders))
        columns = self._core_columns
        if not columns.levels:
            return core
        new = {}
        for name, place in zip(columns.names, self._places(rows.names), strict=True):
            if name not in columns.levels or not (
                others := _levels.other_cells(rows.columns[place], columns.levels[name])
            ):
                continue
            is_asked = name in columns.unread
            for predictor in filter(None, (source.predictor for source in self._sources())):
                labels = {_frames.to_text(label).strip(): label for label in predictor.example}
                if name in labels:
                    is_asked = is_asked or self._source.predictor is not None
                    others = _levels.new_levels(predictor, labels[name], others, columns.levels[name])
            if is_asked:
                new[name] = others
        return core.with_levels(new) if any(new.values()) else core

    @speaks_python
    def explain(
        self,
        rows: Any,
        *,
        rules: Rules = None,
        stop: Stop | None = None,
        progress: bool = True,
        **options: Unpack[Options],
    ) -> Result:
        """Finds answers for the rows. A row that cannot be read fails alone.

        Args:
            rows: In any form that `data` takes, or a single row, such as a dict. Columns that the model does not read
                pass through.
            rules: Rules for this call, which hold beside the Explainer's. They can only narrow what those allow.
            stop: Once this is set, from any thread, the call soon raises `Interrupted`.
            progress: Whether a long run shows a bar.
            **options: See `Options`.
        """
        frame = self._to_frame(rows)
        settings = to_options(options, self._output)
        cells = Cells.of(frame)
        with progress_bar(len(frame), progress, stop) as report:
            core = self._core_for(cells, options.get("method"), rules)
            answers = core.explain(cells.to_table("rows"), settings, report)
        warn_of_fallbacks(answers.results, 3)
        places = zip(self._places(cells.names), self._core_columns.readings, strict=True)
        read = [ReadColumn(place, *reading) for place, reading in places]
        return Result(answers, frame, read, self._core.numbers() if settings.ranges else [])

    @speaks_python
    def levers(
        self,
        rows: Any,
        *,
        rules: Rules = None,
        stop: Stop | None = None,
        progress: bool = True,
        **options: Unpack[Options],
    ) -> pd.DataFrame:
        """For each feature, the least change of it alone that is accepted, or a proof that none is.

        The arguments are those of `explain`, without the options that choose a method, proofs or ranges.

        Returns:
            `feature`, `status`, `from`, `to`, `distance` and `note` under each row's label, the closest lever first. A
            row that is `already` or a `bad_row` has one line, without a feature.
        """
        frame = self._to_frame(rows)
        return levers_frame(self._levers(frame, rules, stop, progress, options), frame.index)

    @speaks_python
    def levers_json(
        self,
        rows: Any,
        *,
        rules: Rules = None,
        stop: Stop | None = None,
        progress: bool = True,
        **options: Unpack[Options],
    ) -> str:
        """The same as the JSON of `elsewise levers`, which also has each lever's sentence."""
        return self._levers(self._to_frame(rows), rules, stop, progress, options)

    def _levers(self, frame: pd.DataFrame, rules: Rules, stop: Stop | None, progress: bool, options: Options) -> str:
        for keyword in NOT_FOR_LEVERS:
            if keyword in options:
                raise InputTypeError(f"{keyword!r} is not an option of levers, which are always searched and proved")
        cells, settings = Cells.of(frame), to_options(options, self._output)
        with progress_bar(len(frame), progress, stop) as report:
            found = self._core_for(cells, rules=rules).levers(cells.to_table("rows"), settings, report)
        results = found.rows
        warn_of_fallbacks(results, 4)
        for row, note in enumerate(in_python([result.note for result in results], frame)):
            found.set_note(row, note)
        return found.json()

    @speaks_python
    def evaluate(
        self, rows: Any, methods: Sequence[Method] = (), *, progress: bool = True, **options: Unpack[Options]
    ) -> pd.DataFrame:
        """The table of `elsewise evaluate`, with a line for each method. The rest is as in `explain`."""
        frame = self._to_frame(rows)
        cells = Cells.of(frame)
        table, lines = cells.to_table("rows"), []
        for method in to_list(methods, "methods") or [options.get("method", "search")]:
            core = self._core_for(cells, method)
            with progress_bar(len(frame), progress) as report:
                lines += json.loads(
                    core.evaluate(table, to_options({**options, "method": method}, self._output), report)
                )
        figures = pd.DataFrame(lines)
        return figures.astype(dict.fromkeys(figures.columns.drop(["method", "rules", "rows"]), float))

    @speaks_python
    def audit(
        self,
        rows: Any,
        by: Any = None,
        *,
        cross: bool = False,
        reference: Any = None,
        out: str | os.PathLike[str] | None = None,
        progress: bool = True,
        **options: Unpack[Options],
    ) -> pd.DataFrame:
        """The figures of `elsewise audit`, a line for each. Those of all the rows together have no `group`.

        Args:
            rows: The rows, as in `explain`.
            by: The column whose values are the groups. The model need not read it. A list of columns audits by each,
                and the frame then has `by` too.
            cross: Whether, instead, a group is a combination of those columns' values.
            reference: The group to whose rate of approval each group's is compared: a value, or with several columns
                a list or a dict with one for each.
            out: A .html, .json or .csv file to write as well.
            progress: Whether a long run shows a bar.
            **options: See `Options`.
        """
        frame = self._to_frame(rows)
        cells, settings = Cells.of(frame), to_options(options, self._output)
        columns, values = audit_groups(by, reference)
        with progress_bar(len(frame), progress) as report:
            text = self._core_for(cells, options.get("method")).audit(
                cells.to_table("rows"),
                columns,
                bool(cross),
                values,
                settings,
                None if out is None else to_path(out, "out"),
                report,
            )
        return pd.DataFrame(json.loads(text)["figures"]).astype(dict.fromkeys(["value", "low", "high"], float))

    @speaks_python
    def check(self, rows: Any, answers: Any, *, progress: bool = True, **options: Unpack[Options]) -> pd.DataFrame:
        """Passes saved answers through the gate again, under this Explainer's model, data and rules.

        Args:
            rows: The rows that were explained, in the same order.
            answers: The path of a .csv or .json file, or a frame like that of `Result.to_frame`.
            progress: Whether a long run shows a bar.
            **options: See `Options`. They replace the settings that a .json file keeps.

        Returns:
            `row`, `option`, `passed` and `note` for each answer, under its row's label. `attrs["changed"]` lists which
            of the model, data and rules are not those that a .json file was made with. With several models,
            `attrs["accepted"]` has the share of the answers that each accepts, by name; the first is "model".
        """
        frame = self._to_frame(rows)
        if isinstance(answers, str | os.PathLike):
            saved = _core.SavedAnswers.read(to_path(answers, "answers"))
        else:
            saved = _core.SavedAnswers(_frames.to_table(self._to_frame(answers, "answers"), "answers"))
        settings = to_options(options, self._output, saved.options)
        cells = Cells.of(frame)
        with progress_bar(None, progress) as report:
            found = json.loads(self._core_for(cells).check(cells.to_table("rows"), saved, settings, report))
        dtypes = {"row": "int64", "option": "int64", "passed": "bool", "note": "str"}
        verdicts = pd.DataFrame(found["answers"], columns=list(dtypes)).astype(dtypes)
        verdicts.index = frame.index[verdicts.row.to_numpy()]
        verdicts["note"] = pd.Series(in_python(list(verdicts.note), frame, answers), verdicts.index, dtype="str")
        # A dict has no spelling, so it is compared by what it says.
        is_same_dict = isinstance(self._rules, dict) and saved.has_rules(self._core_rules)
        verdicts.attrs["changed"] = [name for name in found["changed"] if name != "rules" or not is_same_dict]
        if "models" in found:
            shares = {
                each["name"] or "model": each["accepted"] / (each["answers"] or math.nan) for each in found["models"]
            }
            verdicts.attrs["accepted"] = shares
        return verdicts

    @speaks_python
    def write_mip(self, path: str | os.PathLike[str], rows: Any, **options: Unpack[Options]) -> None:
        """Writes the first row's linear program to a .lp or .mps file."""
        cells = Cells.of(self._to_frame(rows))
        self._core_for(cells, "mip").write_mip(
            to_path(path, "path"), cells.to_table("rows"), to_options(options, self._output)
        )

    @speaks_python
    def save_model(self, path: str | os.PathLike[str]) -> None:
        """Writes the model as it was read, for the command, C++ or another Explainer. A callback cannot be saved."""
        if cause := self._source.cause:
            raise _core.InputError(f"the model cannot be saved, as it is used as a callback: {cause}")
        self._core.save_model(to_path(path, "path"))

    def describe(self) -> dict[str, Any]:
        """The classes, the columns that a row needs, and each feature's type, range, levels, wording and limits."""
        description: dict[str, Any] = json.loads(self._core.describe())
        # The library numbers the classes of a file that does not say what its output is.
        return description | {"classes": []} if self._output == "value" else description

    def inspect(self) -> str:
        """What was understood of the model, data and rules."""
        return self._core.inspect(self._source.cause)

    @speaks_python
    def starter_rules(self, *, target: Any = None) -> str:
        """A rules file with what the data suggests, in which every rule is a comment.

        Args:
            target: As for `explain`. The suggested directions are those that help it.
        """
        settings = to_options({"target": target}, self._output)
        return self._core.starter_rules(_frames.to_table(self._data, "data"), settings)

    def __reduce__(self) -> tuple[Any, ...]:
        fields = {name: value for name, value in vars(self).items() if not name.startswith("_core")}
        return start_unpickling, (type(self), PICKLE_FORMAT, _core.version), (PICKLE_FORMAT, fields)

    @speaks_python
    def __setstate__(self, state: tuple[int | str, dict[str, Any]]) -> None:
        """The state is the format and the fields. Format 1 has the text "0.1.0" in place of its number."""
        vars(self).update(state[1])
        self._prepare()


def start_unpickling(kind: type[Explainer], pickle_format: int, version: str) -> Explainer:
    """Pickles name this function. It runs before their content is read, which may need classes of a later version."""
    if pickle_format > PICKLE_FORMAT:
        raise _core.InputError(
            f"this Explainer was pickled by Elsewise {version}, in a format that is too new for {_core.version}; "
            "upgrade Elsewise, or build the Explainer anew"
        )
    return kind.__new__(kind)
