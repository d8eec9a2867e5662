import json
import math
import os
import warnings
from collections.abc import Sequence
from typing import Any, Unpack

import pandas as pd

from . import _core
from ._data import frames
from ._data.frames import Cells
from ._data.inputs import audit_groups, to_data, to_groups, to_list, to_path
from ._levers import levers_frame
from ._model import levels, routes
from ._model.others import Other, named_models, naming, require_own_columns
from ._model.sources import first_use, source_of
from ._prepared import Prepared, serves
from ._progress import Stop, progress_bar
from .errors import InputTypeError
from .options import NOT_FOR_LEVERS, Method, Options, Output, to_options
from .result import Result
from .rules import Rules, kept_rules, parsed, with_exact_derived

# Raise it when a pickle's content changes, and keep reading the earlier formats.
PICKLE_FORMAT = 3


def warn_of_fallbacks(results: list[_core.Explanation], stacklevel: int) -> None:
    if notes := [result.note for result in results if result.fell_back]:
        message = f"{len(notes)} of the rows were explained through a callback, without proofs. The first: {notes[0]}"
        warnings.warn(message, routes.CallbackWarning, stacklevel + 1)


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
                    source = source_of(given.model, self._data, given.groups(groups), output, name)
                    require_own_columns(given, model, self._data)
                    self._others += (Other.of(name, keyword == "also", source, given),)
        with first_use(model):
            self._prepare_or_fall_back()
        prepared = self._prepared
        for why in prepared.fallbacks:
            routes.warn_of_callback(why, 1)
        for name, known in prepared.core.levels().items():
            if name in prepared.core.columns() and not prepared.rules.is_category(name):
                levels.warn_of_dates(prepared.data_column(name), known)
        for warning in prepared.core.warnings():
            warnings.warn(warning, stacklevel=2)

    def _prepare(self) -> None:
        self._prepared = Prepared(self._source, self._data, self._rules, self._others)

    def _prepare_or_fall_back(self) -> None:
        """A conversion that cannot read the data, whatever the rules, gives way to the model itself."""
        try:
            return self._prepare()
        except _core.InputError as error:
            if not (self._source.files and self._source.predictor) or serves(self._source, self._data):
                raise
            callback = routes.Source(predictor=self._source.predictor, cause=str(error))
            if not serves(callback, self._data):
                raise
            routes.warn_of_callback(f"The model's conversion does not fit the data ({error})", 2)
        self._source, self._output = callback, None
        return self._prepare()

    def _places(self, names: list[str]) -> list[int]:
        """Where each column that the model reads is among these."""
        return self._prepared.core.places(names)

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
        frame = self._prepared.to_frame(rows)
        settings = to_options(options, self._output)
        cells = Cells.of(frame)
        with progress_bar(len(frame), progress, stop) as report:
            core = self._prepared.core_for(cells, options.get("method"), rules)
            answers = core.explain(cells.to_table("rows"), settings, report)
        warn_of_fallbacks(answers.results, 2)
        return Result(
            answers, frame, self._prepared.read_columns(cells), self._prepared.core.numbers() if settings.ranges else []
        )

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
        frame = self._prepared.to_frame(rows)
        return levers_frame(self._levers(frame, rules, stop, progress, options), frame.index)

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
        return self._levers(self._prepared.to_frame(rows), rules, stop, progress, options)

    def _levers(self, frame: pd.DataFrame, rules: Rules, stop: Stop | None, progress: bool, options: Options) -> str:
        for keyword in NOT_FOR_LEVERS:
            if keyword in options:
                raise InputTypeError(f"{keyword!r} is not an option of levers, which are always searched and proved")
        cells, settings = Cells.of(frame), to_options(options, self._output)
        with progress_bar(len(frame), progress, stop) as report:
            found = self._prepared.core_for(cells, rules=rules).levers(cells.to_table("rows"), settings, report)
        warn_of_fallbacks(found.rows, 3)
        return found.json()

    def evaluate(
        self, rows: Any, methods: Sequence[Method] = (), *, progress: bool = True, **options: Unpack[Options]
    ) -> pd.DataFrame:
        """The table of `elsewise evaluate`, with a line for each method. The rest is as in `explain`."""
        frame = self._prepared.to_frame(rows)
        cells = Cells.of(frame)
        table, lines = cells.to_table("rows"), []
        for method in to_list(methods, "methods") or [options.get("method", "search")]:
            core = self._prepared.core_for(cells, method)
            with progress_bar(len(frame), progress) as report:
                lines += json.loads(
                    core.evaluate(table, to_options({**options, "method": method}, self._output), report)
                )
        figures = pd.DataFrame(lines)
        return figures.astype(dict.fromkeys(figures.columns.drop(["method", "rules", "rows"]), float))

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
        frame = self._prepared.to_frame(rows)
        cells, settings = Cells.of(frame), to_options(options, self._output)
        columns, values = audit_groups(by, reference)
        with progress_bar(len(frame), progress) as report:
            text = self._prepared.core_for(cells, options.get("method")).audit(
                cells.to_table("rows"),
                columns,
                bool(cross),
                values,
                settings,
                None if out is None else to_path(out, "out"),
                report,
            )
        return pd.DataFrame(json.loads(text)["figures"]).astype(dict.fromkeys(["value", "low", "high"], float))

    def check(
        self, rows: Any, answers: Any, *, rules: Rules = None, progress: bool = True, **options: Unpack[Options]
    ) -> pd.DataFrame:
        """Passes saved answers through the gate again, under this Explainer's model, data and rules.

        Args:
            rows: The rows that were explained, in the same order.
            answers: The path of a .csv or .json file, or a frame like that of `Result.to_frame`.
            rules: Those of the call that gave the answers, if it had any.
            progress: Whether a long run shows a bar.
            **options: See `Options`. They replace the settings that a .json file keeps.

        Returns:
            `row`, `option`, `passed` and `note` for each answer, under its row's label. `attrs["changed"]` lists which
            of the model, data and rules are not those that a .json file was made with. With several models,
            `attrs["accepted"]` has the share of the answers that each accepts, by name; the first is "model".
        """
        frame = self._prepared.to_frame(rows)
        if isinstance(answers, str | os.PathLike):
            saved = _core.SavedAnswers.read(to_path(answers, "answers"))
        else:
            saved = _core.SavedAnswers(frames.to_table(self._prepared.to_frame(answers, "answers"), "answers"))
        settings = to_options(options, self._output, saved.options)
        cells = Cells.of(frame)
        with progress_bar(None, progress) as report:
            core = self._prepared.core_for(cells, rules=rules)
            found = json.loads(core.check(cells.to_table("rows"), saved, settings, report))
        dtypes = {"row": "int64", "option": "int64", "passed": "bool", "note": "str"}
        verdicts = pd.DataFrame(found["answers"], columns=list(dtypes)).astype(dtypes)
        verdicts.index = frame.index[verdicts.row.to_numpy()]
        # A dict has no spelling, so it is compared by what it says.
        is_same_dict = isinstance(self._rules, dict) and not rules and saved.has_rules(self._prepared.rules)
        verdicts.attrs["changed"] = [name for name in found["changed"] if name != "rules" or not is_same_dict]
        if "models" in found:
            shares = {
                each["name"] or "model": each["accepted"] / (each["answers"] or math.nan) for each in found["models"]
            }
            verdicts.attrs["accepted"] = shares
        return verdicts

    def write_mip(self, path: str | os.PathLike[str], rows: Any, **options: Unpack[Options]) -> None:
        """Writes the first row's linear program to a .lp or .mps file."""
        cells = Cells.of(self._prepared.to_frame(rows))
        self._prepared.core_for(cells, "mip").write_mip(
            to_path(path, "path"), cells.to_table("rows"), to_options(options, self._output)
        )

    def save_model(self, path: str | os.PathLike[str]) -> None:
        """Writes the model as it was read, for the command, C++ or another Explainer. A callback cannot be saved."""
        if cause := self._source.cause:
            raise _core.InputError(f"the model cannot be saved, as it is used as a callback: {cause}")
        self._prepared.core.save_model(to_path(path, "path"))

    def describe(self) -> dict[str, Any]:
        """The classes, the columns that a row needs, and each feature's type, range, levels, wording and limits."""
        description: dict[str, Any] = json.loads(self._prepared.core.describe())
        # The library numbers the classes of a file that does not say what its output is.
        return description | {"classes": []} if self._output == "value" else description

    def inspect(self) -> str:
        """What was understood of the model, data and rules."""
        return self._prepared.core.inspect(self._source.cause)

    def starter_rules(self, *, target: Any = None) -> str:
        """A rules file with what the data suggests, in which every rule is a comment.

        Args:
            target: As for `explain`. The suggested directions are those that help it.
        """
        settings = to_options({"target": target}, self._output)
        return self._prepared.core.starter_rules(frames.to_table(self._data, "data"), settings)

    def __reduce__(self) -> tuple[Any, ...]:
        fields = {name: value for name, value in vars(self).items() if name != "_prepared"}
        return start_unpickling, (type(self), PICKLE_FORMAT, _core.version), (PICKLE_FORMAT, fields)

    def __setstate__(self, state: tuple[int | str, dict[str, Any]]) -> None:
        """The state is the format and the fields. Format 1 has the text "0.1.0" in place of its number."""
        vars(self).update(state[1])
        self._prepare()
        for why in self._prepared.fallbacks:
            routes.warn_of_callback(why, 1)


def start_unpickling(kind: type[Explainer], pickle_format: int, version: str) -> Explainer:
    """Pickles name this function. It runs before their content is read, which may need classes of a later version."""
    if pickle_format > PICKLE_FORMAT:
        raise _core.InputError(
            f"this Explainer was pickled by Elsewise {version}, in a format that is too new for {_core.version}; "
            "upgrade Elsewise, or build the Explainer anew"
        )
    return kind.__new__(kind)
