"""From a request to a call of the Explainer, within the service's own settings and limits."""

import json
import math
import re
import shlex
import threading
import warnings
from collections.abc import Callable, Set
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from .._core import InputError
from .._data.data import Rows
from .._progress import progress_bar
from ..errors import CallbackWarning, InputTypeError
from ..explainer import Explainer
from ..options import FOR_REASONS, NOT_FOR_LEVERS, to_classes, to_target
from ..result import Result
from ..rules import RequestRules
from ._limits import Limits
from ._metrics import Metrics
from ._refusals import Refusal, of_library
from ._requests import ExplainOptions, ExplainRequest, LetterOptions, LettersRequest, LeversRequest, ReasonsRequest, Row

ROWS_SHARE = 0.4
"""Of a request's seconds. A row may take its time limit twice, once more for the advice after `impossible`."""
LETTER_STAGES = 2
"""A letter needs a row's levers and their proofs, beside its answers."""


def refused(field: str, why: str) -> Refusal:
    return Refusal(422, field, f"{field}: {why}")


def to_rows(rows: list[Row], field: str, most: int) -> Rows:
    """A misspelt key must not become a missing cell, nor one row's null make another's whole number a float."""
    if len(rows) > most:
        raise refused(field, f"there are {len(rows)}, but the limit is {most}")
    for place, row in enumerate(rows):
        if odd := row.keys() ^ rows[0].keys():
            raise refused(f"{field}[{place}].{min(odd)}", "every row must have the same keys; a missing cell is null")
    return Rows(pd.DataFrame([[row[key] for key in rows[0]] for row in rows], columns=list(rows[0]), dtype=object))


def check_readable(content: str) -> None:
    """A row that cannot be read fails alone, unless there is no other."""
    if '"bad_row"' in content:
        rows = json.loads(content)["rows"]
        if all(row["status"] == "bad_row" for row in rows):
            raise of_library(rows[0]["note"])


def as_json(target: Any) -> str | list[str] | None:
    """The same for all the ways in which Python may write one target."""
    if not isinstance(target, Set):
        return to_target(target) or None
    classes = to_classes(target)
    return classes if len(classes) > 1 else classes[0]


def ask_for_target(classes: list[str]) -> Refusal:
    """A request cannot set a threshold of its own, so the usual calls are those that start the service."""
    if not classes:
        return refused("options.target", 'say which values are wanted, such as {"target": "12..13"}, "12.." or "..13"')
    bodies = [json.dumps({"target": name}, ensure_ascii=False) for name in classes[:2]]
    flags = [f"--target {shlex.quote(name)} --threshold 0.9" for name in classes[:2]]
    return refused(
        "options.target",
        f"say which class is wanted, of {json.dumps(classes, ensure_ascii=False)}, such as {' or '.join(bodies)}. "
        f"For a probability above 0.9, the service is started with {' or '.join(flags)}",
    )


class Service:
    """Any thread may call it.

    Attributes:
        description: The Explainer's, with the service's target, threshold and limits.
    """

    def __init__(
        self, explainer: Explainer, limits: Limits, template: Path | None, options: dict[str, Any], metrics: Metrics
    ) -> None:
        if not isinstance(explainer, Explainer):
            raise InputTypeError(f"the service needs an Explainer, not {type(explainer).__name__}")
        for keyword in ["max_changes", "rules"]:
            if keyword in options:
                raise InputError(f"a service takes no {keyword}=; put it in the Explainer's rules")
        self._explainer, self._limits, self._template, self._metrics = explainer, limits, template, metrics
        given = {name: value for name, value in options.items() if value is not None}
        self._options: dict[str, Any] = {"threads": 1} | given
        self.description: dict[str, Any] = explainer.describe() | {
            "target": as_json(options.get("target")),
            "threshold": options.get("threshold"),
            "limits": asdict(limits),
        }
        self._try_options()
        self.description["needs_target"] = self.description["target"] is None
        self.description["row_seconds"] = self._row_seconds(1)
        if self._options.get("options", 1) > limits.options:
            raise InputError(f"options is {options['options']}, but the limit is {limits.options}")
        # These repeat what the reply has. One is a row's note, which the log must not have.
        warnings.filterwarnings("ignore", category=CallbackWarning, module=__name__)
        warnings.filterwarnings("ignore", "Inferred rules", module=__name__)

    def _try_options(self) -> None:
        """Raises any fault in the options, but for a target that is left to the requests."""
        any_target: dict[str, Any] = {"target": next(iter(self.description["classes"]), "0..")}
        result = self._no_answers(any_target | self._options)
        if self._template:
            result.letters()
            try:
                result.letters(self._template)
            except InputError as error:
                # A template may name any key of a request's rows, so its names are checked with each request.
                if 'a letter has no "' not in str(error):
                    raise

    def _no_answers(self, options: dict[str, Any]) -> Result:
        no_rows = pd.DataFrame(columns=self.description["columns"])
        return self._explainer.explain(no_rows, progress=False, **options)

    def _row_seconds(self, rows: int) -> float:
        """The time limit for each of so many rows."""
        return float(min(ROWS_SHARE * self._limits.seconds / rows, self._options.get("time_limit", math.inf)))

    def _explained(self, rows: Rows, keywords: dict[str, Any]) -> Result:
        result = self._explainer.explain(rows, **keywords)
        self._metrics.count_rows(each.status for each in result._answers.results)
        return result

    def explain(self, request: ExplainRequest, stop: threading.Event) -> bytes:
        def call(rows: Rows, **keywords: Any) -> str:
            return self._explained(rows, keywords).to_json()

        return self._answer(call, request, self._options, stop)

    def levers(self, request: LeversRequest, stop: threading.Event) -> bytes:
        own = {name: value for name, value in self._options.items() if name not in NOT_FOR_LEVERS}
        return self._answer(self._explainer.levers_json, request, own, stop)

    def reasons(self, request: ReasonsRequest, stop: threading.Event) -> bytes:
        def call(rows: Rows, rules: Any, reference: Any = "marginal", count: Any = 4, **keywords: Any) -> str:
            if isinstance(reference, list):
                reference = to_rows(reference, "options.reference", self._limits.rows)
            options: Any = {name: value for name, value in keywords.items() if name in FOR_REASONS}
            most = None if count == "all" else count
            return self._explainer._reasons(rows, reference, most, rules, stop, False, options)

        return self._answer(call, request, self._options, stop)

    def letters(self, request: LettersRequest, stop: threading.Event) -> bytes:
        def call(rows: Rows, **keywords: Any) -> str:
            own = LetterOptions.model_fields.keys() - ExplainOptions.model_fields.keys()
            wording = {name: keywords.pop(name) for name in own & keywords.keys()}
            self._require_own_rules({name: value for name, value in keywords.items() if name in FOR_REASONS})
            result = self._explained(rows, keywords)
            try:
                letters = result.letters(self._template, stop=stop, progress=False, **wording)
            except InputError as error:
                message = str(error)
                raise of_library(
                    message.replace(str(self._template), "template") if self._template else message
                ) from None
            lines = [
                {"row": row, "status": each.status, "note": each.note, "letter": letter}
                for row, (each, letter) in enumerate(zip(result._answers.results, letters, strict=True))
            ]
            return json.dumps({"cautions": result._answers.cautions(), "rows": lines})

        return self._answer(call, request, self._options, stop, LETTER_STAGES)

    def _require_own_rules(self, options: dict[str, Any]) -> None:
        """What an applicant may be asked is for the service to state, so a request's rules have no part in this."""
        try:
            self._no_answers(options).letters()
        except InputError as error:
            # The message starts with the path of the rules.
            if found := re.search("letters need rules.*", str(error), re.S):
                raise Refusal(422, None, f"the service's own rules, which no request can replace: {found[0]}") from None
            raise

    def what_if(self, request: ExplainRequest, stop: threading.Event) -> bytes:
        """What a page of answers is drawn from."""

        def call(rows: Rows, **keywords: Any) -> str:
            result = self._explained(rows, keywords)
            data = result._page_data()
            with progress_bar(None, False, stop) as report:
                return json.dumps(data | {"rows": [row | result._reasons(row["row"], report) for row in data["rows"]]})

        return self._answer(call, request, self._options, stop)

    def _answer(
        self,
        call: Callable[..., str],
        request: ExplainRequest | LettersRequest | LeversRequest | ReasonsRequest,
        own: dict[str, Any],
        stop: threading.Event,
        stages: int = 1,
    ) -> bytes:
        rows = to_rows(request.rows, "rows", self._limits.rows)
        asked = request.options.model_dump(exclude_none=True) if request.options else {}
        if isinstance(asked.get("target"), list):
            asked["target"] = set(asked["target"])
        seconds = self._row_seconds(stages * len(request.rows))
        self._check_options(asked, seconds)
        rules = request.rules or {}
        # As an option it would replace the service's cap. As a rule it holds beside that.
        if "max_changes" in asked:
            if rules.get("max_changes") is not None:
                raise refused("options.max_changes", "the rules have it too; give it once")
            rules = rules | {"max_changes": asked.pop("max_changes")}
        options = own | {"time_limit": seconds} | asked
        try:
            content = call(rows, rules=RequestRules(rules), stop=stop, progress=False, **options)
        except InputError as error:
            raise of_library(str(error)) from None
        check_readable(content)
        return content.encode()

    def _check_options(self, asked: dict[str, Any], seconds: float) -> None:
        target, threshold = self.description["target"], self.description["threshold"]
        if target is not None and "target" in asked and as_json(asked["target"]) != target:
            raise refused("options.target", f"the service's target is {json.dumps(target, ensure_ascii=False)}")
        if "threshold" in asked and threshold is None:
            raise refused("options.threshold", "the service decides as its model does, and a request cannot change it")
        if "threshold" in asked and asked["threshold"] < threshold:
            raise refused("options.threshold", f"it must be at least the service's own, {threshold}")
        if target is None and as_json(asked.get("target")) is None:
            raise ask_for_target(self.description["classes"])
        if asked.get("options", 1) > self._limits.options:
            raise refused("options.options", f"the limit is {self._limits.options}")
        if asked.get("time_limit", 0) > seconds:
            raise refused("options.time_limit", f"for this many rows, the limit is {seconds} seconds")
