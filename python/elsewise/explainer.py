"""The Explainer, whose methods are the command's."""

import json
import math
import numbers
import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Unpack

import pandas as pd

from . import _core
from ._data.data import Data, Rows, to_data
from ._data.inputs import audit_groups, to_groups, to_list, to_path
from ._lines import levers_frame, reasons_frame
from ._model.others import named_models, naming, stored_other
from ._model.stored import stored
from ._pickles import EXPLAINER_FORMAT, explainer_inputs, start_unpickling
from ._prepared import Inputs, Prepared
from ._progress import Report, Stop, progress_bar
from .errors import CallbackWarning, InputTypeError
from .options import FOR_REASONS, NOT_FOR_LEVERS, Method, Options, Output, choose, to_options
from .result import Result
from .rules import Rules, kept_rules, parsed, with_exact_derived


def warn_of_fallbacks(results: list[_core.Explanation], stacklevel: int) -> None:
    if notes := [result.note for result in results if result.fell_back]:
        message = f"{len(notes)} of the rows were explained through a callback, without proofs. The first: {notes[0]}"
        warnings.warn(message, CallbackWarning, stacklevel + 1)


Folder = str | os.PathLike[str] | None


def to_folder(certificates: Folder) -> Path | None:
    return None if certificates is None else to_path(certificates, "certificates")


class Explainer:
    """Finds the smallest changes that a model accepts. It prepares once.

    Args:
        model: A fitted estimator or pipeline, a `torch.nn.Module`, a model file's path, or a function from a DataFrame
            to an output for each class (or the second of two). See docs/guide/models.md.
        data: Typical rows, such as the training data: a pandas or Polars frame, an Arrow table, a dict of lists, a
            record array, a dense or sparse matrix, or a list of dicts, Series, named tuples, dataclasses or lists.
            Categorical and boolean columns are categories; an object column of numbers or `Decimal`s is numeric.
        rules: A TOML file's path, or a dict with its keys; see docs/guide/rules.md. In a dict, `[[policy]]` is a list
            of dicts, `None` leaves a key out, and infinite limits are refused. An ordered `Categorical` supplies
            `order` only to rules that need one.
        features: The columns that the model reads, in order, if it does not name them. For a module with several
            inputs, a list for each.
        model_output: "probability", "logit" or "value", where that does not show. A function's default is
            "probability".
        also: Other models of today's decision, each of which can reject a row.
        robust_to: Models that may decide later. They bind answers, but not the row.

    A Series as `data` is one column. A derived column that differs from its formula gives a `UserWarning`.

    Threads and forked processes may share an Explainer. A call releases the GIL, and Ctrl-C stops it within a row. An
    exception in a callback comes back as raised. Set-up also tries made-up cells; exceptions there go to the logger
    `elsewise`, at `DEBUG`.

    A pickle holds the model, data and rules, and prepares again when loaded. Every later version of Elsewise loads it,
    within the limits of the model's and the data's libraries. A function must stay importable.
    """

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
        file = data if isinstance(data, _core.Table) else None
        frame, container = to_data(data)
        kept = kept_rules(rules, frame)
        first, others = stored(model, to_groups(features, "features"), model_output), []
        for name, given, is_todays in named_models(also, robust_to):
            with naming(name):
                others.append(stored_other(given, name, is_todays, first))
        self._prepare(Inputs(model=first, others=others, data=frame, container=container, rules=kept), file)
        for warning in self._prepared.core.warnings():
            warnings.warn(warning, stacklevel=2)

    def _prepare(self, inputs: Inputs, file: _core.Table | None = None) -> None:
        data = Data(with_exact_derived(inputs["data"], parsed(inputs["rules"])), inputs["container"], file)
        self._inputs, self._file, self._prepared = inputs, file, Prepared(inputs, data)
        self._running: list[int] = []  # The process of each call that has not ended.
        for warning in self._prepared.fallbacks:
            warnings.warn(warning, CallbackWarning, stacklevel=3)

    @contextmanager
    def _working(self, total: int | None, progress: bool, stop: Stop | None = None) -> Iterator[Report]:
        """Around the library's part of a call. A process forked during one has its locks, so it prepares anew."""
        if any(process != os.getpid() for process in self._running):
            self._prepare(self._inputs, self._file)
        running = self._running
        running.append(os.getpid())
        try:
            with progress_bar(total, progress, stop) as report:
                yield report
        finally:
            running.pop()

    def explain(
        self,
        rows: Any,
        *,
        rules: Rules = None,
        certificates: Folder = None,
        stop: Stop | None = None,
        progress: bool = True,
        **options: Unpack[Options],
    ) -> Result:
        """Finds answers for the rows, and returns a `Result`. Other methods share these arguments.

        Args:
            rows: In any form that `data` takes, or one row, such as a dict. A matrix has the data's columns, or those
                that the model reads, in order. Unread columns pass through. A row that cannot be read fails alone.
            rules: For this call. They only narrow the Explainer's stated rules, and win over inferred ones.
            certificates: A new or empty folder, for proofs that `python -m elsewise.verify` checks.
            stop: Such as a `threading.Event`. Once it is set, the call raises `Interrupted`.
            progress: Whether a long run shows a bar.
            **options: See `Options`.
        """
        given, settings = self._prepared.to_rows(rows), to_options(options, self._prepared.output)
        with self._working(len(given.frame), progress, stop) as report:
            call = self._prepared.call(given, report, options.get("method"), rules, may_wait=certificates is None)
            answers = call.core.explain(call.table, settings, report, to_folder(certificates))
            if call.refuse_altered and call.refuse_altered():
                answers = call.core.explain(call.table, settings, report, None)
        warn_of_fallbacks(answers.results, 2)
        ranged = call.core.numbers() if settings.ranges else []
        return Result(answers, given.frame, self._prepared.read_columns(call), ranged)

    def levers(
        self,
        rows: Any,
        *,
        rules: Rules = None,
        certificates: Folder = None,
        stop: Stop | None = None,
        progress: bool = True,
        **options: Unpack[Options],
    ) -> pd.DataFrame:
        """For each feature, the least change of it alone that is accepted, or a proof that none is.

        It takes no options that choose a method, proofs or ranges.

        Returns:
            A frame of `feature`, `status`, `from`, `to`, `distance` and `note`, closest first. An accepted or bad row
            has one line, without a feature.
        """
        given = self._prepared.to_rows(rows)
        return levers_frame(self._levers(given, rules, stop, progress, options, certificates), given.frame.index)

    def levers_json(
        self,
        rows: Any,
        *,
        rules: Rules = None,
        stop: Stop | None = None,
        progress: bool = True,
        **options: Unpack[Options],
    ) -> str:
        """The JSON of `elsewise levers`, which adds each lever's sentence."""
        return self._levers(self._prepared.to_rows(rows), rules, stop, progress, options)

    def _levers(
        self, rows: Rows, rules: Rules, stop: Stop | None, progress: bool, options: Options, certificates: Folder = None
    ) -> str:
        for keyword in NOT_FOR_LEVERS:
            if keyword in options:
                raise InputTypeError(f"{keyword!r} is not an option of levers, which are always searched and proved")
        settings = to_options(options, self._prepared.output)
        with self._working(len(rows.frame), progress, stop) as report:
            call = self._prepared.call(rows, report, rules=rules)
            found = call.core.levers(call.table, settings, report, to_folder(certificates))
        warn_of_fallbacks(found.rows, 3)
        return found.json()

    def reasons(
        self,
        rows: Any,
        *,
        reference: Any = "marginal",
        count: int | None = 4,
        rules: Rules = None,
        stop: Stop | None = None,
        progress: bool = True,
        **options: Unpack[Options],
    ) -> pd.DataFrame:
        """The principal reasons for each rejected row: where it falls furthest short of the reference.

        Args:
            reference: "marginal" for the data's hundred accepted rows nearest the cut-off, "all" for all its rows, or
                your own rows.
            count: The most reasons of a row. `None` gives all, even favourable ones.
            **options: Only `target`, `threshold`, `threads` and `seed`.

        Returns:
            A frame of `rank`, `reason`, `code`, `text`, `shortfall`, `error`, `missing` and `recovers`. An accepted or
            bad row has one line, without a rank.
        """
        given = self._prepared.to_rows(rows)
        return reasons_frame(self._reasons(given, reference, count, rules, stop, progress, options), given.frame.index)

    def _reasons(
        self,
        rows: Rows,
        reference: Any,
        count: int | None,
        rules: Rules,
        stop: Stop | None,
        progress: bool,
        options: Options,
    ) -> str:
        """The JSON of `elsewise reasons`."""
        settings = to_options(options, self._prepared.output)
        if idle := sorted(set(options).difference(FOR_REASONS)):
            raise InputTypeError(f"{idle[0]!r} does not bear on reasons, which take {', '.join(FOR_REASONS)}")
        if count is not None and (isinstance(count, bool) or not isinstance(count, numbers.Integral)):
            raise InputTypeError(f"count cannot be {count!r}")
        with self._working(len(rows.frame), progress, stop) as report:
            call = self._prepared.call(rows, report, rules=rules)
            if isinstance(reference, str):
                compared = choose("reference", reference, _core.Reference.__members__)
            else:
                call, compared = self._prepared.with_reference(call, self._prepared.to_rows(reference, "reference"))
            most = None if count is None else max(0, min(int(count), 2**31 - 1))
            found = call.core.reasons(call.table, compared, most, settings, report)
        warn_of_fallbacks(found.rows, 3)
        return found.json()

    def evaluate(
        self, rows: Any, methods: Sequence[Method] = (), *, progress: bool = True, **options: Unpack[Options]
    ) -> pd.DataFrame:
        """The table of `elsewise evaluate`, as a frame with a line for each of the `methods`."""
        given, lines = self._prepared.to_rows(rows), []
        for method in to_list(methods, "methods") or [options.get("method", "search")]:
            settings = to_options({**options, "method": method}, self._prepared.output)
            with self._working(len(given.frame), progress) as report:
                call = self._prepared.call(given, report, method)
                lines += json.loads(call.core.evaluate(call.table, settings, report))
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
        certificates: Folder = None,
        progress: bool = True,
        **options: Unpack[Options],
    ) -> pd.DataFrame:
        """The figures of `elsewise audit`, as a frame. Overall ones have no `group`; `attrs["summary"]` sums them up.

        Args:
            by: The column whose values are the groups, or a list to audit by each. The model need not read it.
            cross: Whether a group is instead a combination of those columns' values.
            reference: The group with which approval rates are compared. For several columns, a list or dict.
            out: A .html, .json or .csv file to write too.
        """
        given, settings = self._prepared.to_rows(rows), to_options(options, self._prepared.output)
        columns, values = audit_groups(by, reference)
        path = None if out is None else to_path(out, "out")
        with self._working(len(given.frame), progress) as report:
            call = self._prepared.call(given, report, options.get("method"))
            text = call.core.audit(
                call.table, columns, bool(cross), values, settings, path, report, to_folder(certificates)
            )
        audit = json.loads(text)
        figures = pd.DataFrame(audit["figures"]).astype(dict.fromkeys(["value", "low", "high"], float))
        figures.attrs["summary"] = audit["summary"]
        return figures

    def check(
        self, rows: Any, answers: Any, *, rules: Rules = None, progress: bool = True, **options: Unpack[Options]
    ) -> pd.DataFrame:
        """Tests saved answers under this model, data and rules, and tries to refute each `optimal` and `impossible`.

        Args:
            rows: Those that were explained, in the same order.
            answers: The path of a table or .json file, or a frame from `Result.to_frame`.
            rules: Those of the original call, if any.
            **options: They replace a .json file's settings.

        Returns:
            A frame of `row`, `option`, `passed` and `note`; a refuted `impossible` has option 0. In its `attrs`,
            "changed" lists which of the model, data and rules differ from a .json file's, "claims" counts the claims
            and lists outdated ones, and with several models "accepted" has each one's share of accepted answers.
        """
        given = self._prepared.to_rows(rows)
        if isinstance(answers, str | os.PathLike):
            saved = _core.SavedAnswers.read(to_path(answers, "answers"))
        else:
            saved = _core.SavedAnswers(
                self._prepared.to_table(self._prepared.to_rows(answers, "answers").frame, "answers")[0]
            )
        settings = to_options(options, self._prepared.output, saved.options)
        with self._working(None, progress) as report:
            call = self._prepared.call(given, report, rules=rules)
            found = json.loads(call.core.check(call.table, saved, settings, report))
        dtypes = {"row": "int64", "option": "int64", "passed": "bool", "note": "str"}
        verdicts = pd.DataFrame(found["answers"], columns=list(dtypes)).astype(dtypes)
        verdicts.index = given.frame.index[verdicts.row.to_numpy()]
        # A dict has no spelling, so it is compared by what it says.
        is_same_dict = isinstance(self._inputs["rules"], dict) and not rules and saved.has_rules(self._prepared.rules)
        verdicts.attrs["changed"] = [name for name in found["changed"] if name != "rules" or not is_same_dict]
        verdicts.attrs["claims"] = found["claims"]
        if "models" in found:
            shares = {
                each["name"] or "model": each["accepted"] / (each["answers"] or math.nan) for each in found["models"]
            }
            verdicts.attrs["accepted"] = shares
        return verdicts

    def write_mip(self, path: str | os.PathLike[str], rows: Any, **options: Unpack[Options]) -> None:
        """Writes the first row's linear program to `path`, a .lp or .mps file."""
        with self._working(None, progress=False) as report:
            call = self._prepared.call(self._prepared.to_rows(rows), report, "mip")
            call.core.write_mip(to_path(path, "path"), call.table, to_options(options, self._prepared.output))

    def save_model(self, path: str | os.PathLike[str]) -> None:
        """Writes a model file to `path`, for the command, C++ or another Explainer. A callback cannot be saved."""
        if cause := self._inputs["model"]["cause"]:
            raise _core.InputError(f"the model cannot be saved, as it is used as a callback: {cause}")
        self._prepared.core.save_model(to_path(path, "path"))

    def describe(self) -> dict[str, Any]:
        """A dict of the classes, the needed columns, and each feature's type, range, levels, wording and limits."""
        description: dict[str, Any] = json.loads(self._prepared.core.describe())
        # The library numbers the classes of a file that does not say what its output is.
        return description | {"classes": []} if self._prepared.output == "value" else description

    def inspect(self, *, target: Any = None) -> str:
        """A text of what was understood of the model and data, and the rules in force, with inferred ones marked.

        Directions and overshoot are inferred only for a `target`.
        """
        settings = to_options({"target": target}, self._prepared.output)
        with self._working(None, progress=False):
            return self._prepared.core.inspect(self._inputs["model"]["cause"], settings)

    def starter_rules(self, *, target: Any = None) -> str:
        """The rules in force for a `target`, with their evidence, as TOML text that infers nothing."""
        settings = to_options({"target": target}, self._prepared.output)
        with self._working(None, progress=False):
            return self._prepared.core.starter_rules(settings)

    def __reduce__(self) -> tuple[Any, ...]:
        if self._file:
            raise TypeError("an Explainer whose data the library read from a file cannot be pickled")
        return start_unpickling, (type(self), EXPLAINER_FORMAT, _core.version), (EXPLAINER_FORMAT, self._inputs)

    def __setstate__(self, state: tuple[int | str, dict[str, Any]]) -> None:
        self._prepare(explainer_inputs(*state))
