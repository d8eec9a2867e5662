"""The user's own model, as a callback of the library."""

import functools
import logging
import os
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from .. import _core
from .._data import frames
from .._data.data import Data, Rows
from .._data.forms import Form
from ..options import Output, to_output
from .estimators import framework_of, is_booster, own_classes, unwrapped
from .shared_pass import call_together

_silencing: dict[int, threading.RLock] = {}


@contextmanager
def silenced() -> Iterator[None]:
    """Warning filters belong to the process, and threads that change them at once would restore each other's."""
    with _silencing.setdefault(os.getpid(), threading.RLock()), warnings.catch_warnings(action="ignore"):
        yield


@contextmanager
def on_trial(what: str) -> Iterator[None]:
    """Around a call that the user's model may rightly refuse, with any exception. The block then ends, and the logger
    "elsewise" has the cause at the level DEBUG."""
    try:
        yield
    except MemoryError:
        raise
    except Exception:
        logging.getLogger("elsewise").debug("the model failed on a trial of %s", what, exc_info=True)


@dataclass
class Predictor:
    """Asks the user's own model about a batch of columns, in which a level is its name and None is missing.

    Attributes:
        model: The model as it was given.
        data: It knows the level that each name stands for.
        example: Some of its rows, with every column that the model takes.
        form: In which the model takes rows.
        method: The model's method that gives its scores. A `predict` that gives probabilities gives 1 to its class.
        output: What the scores are.
        classes: Their names, if the model has them.
        dropped: The columns on which the scores do not depend. They keep the example's first values.
        optional: The columns in which the model takes a missing cell.
        lock: The model is asked by one thread at a time.
        last: The rows that the library last asked about, if they were few, and their scores.
    """

    model: Any
    data: Data
    example: pd.DataFrame
    form: Form
    method: str
    output: Output
    classes: list[str] = field(default_factory=list)
    dropped: tuple[Any, ...] = ()
    optional: tuple[Any, ...] = ()
    lock: threading.RLock = field(default_factory=threading.RLock)
    last: tuple[Any, Any] | None = field(default=None, init=False)

    @property
    def columns(self) -> list[Any]:
        dropped = set(self.dropped)
        return [label for label in self.dtypes if label not in dropped]

    @functools.cached_property
    def dtypes(self) -> dict[Any, Any]:
        return dict(zip(self.example.columns.tolist(), self.example.dtypes.tolist(), strict=True))

    @functools.cached_property
    def _usual_cells(self) -> dict[Any, list[Any]]:
        return dict(zip(self.dtypes, frames.values_of(self.example), strict=True))

    def usual_cell(self, label: Any) -> Any:
        """That of the example's first row."""
        cells = self._usual_cells[label]
        return self.data.levels(label).names(cells)[0] if self.data.has_levels(label) else np.array(cells, float)[0]

    def to_frame(self, columns: dict[Any, Any]) -> pd.DataFrame:
        """Any column that is not given has its usual cell."""
        typed: dict[Any, Any] = {}
        firsts = np.zeros(max(map(len, columns.values()), default=2), int)
        for label, dtype in self.dtypes.items():
            if label not in columns and frames.is_plain_number(dtype):
                typed[label] = np.array(self._usual_cells[label], dtype)[firsts]
            elif label not in columns:
                typed[label] = pd.Series(self.example[label].array.take(firsts), dtype=dtype)
            elif self.data.has_levels(label):
                typed[label] = frames.to_array(self.data.levels(label).levels(columns[label]), dtype)
            else:
                typed[label] = frames.from_numbers(np.asarray(columns[label], float), dtype)
        return pd.DataFrame(typed)

    def call(self, method: str, frame: pd.DataFrame) -> Any:
        """A model may write into what it is given."""
        return self.ask([method], self.form.of(frame.copy()))[0]

    def ask(self, methods: list[str], given: Any) -> list[Any]:
        """What each of the model's methods gives for rows in a form that it takes."""
        kind = framework_of(self.model)
        if kind == "sklearn" and given.shape[0] == 1:
            # Some steps, such as SparsePCA, lose an axis on a single row.
            twice = given.take([0, 0]).reset_index(drop=True) if isinstance(given, pd.DataFrame) else given[[0, 0]]
            return [each[:1] for each in self.ask(methods, twice)]
        with self.lock:
            if kind == "torch":
                return [self.run_module(given)] * len(methods)
            if kind == "xgboost" and is_booster(self.model):
                return [self.model.inplace_predict(given)] * len(methods)
            if len(methods) > 1:
                return call_together(self.model, methods, given)
            return [getattr(self.model, methods[0])(given)]

    def run_module(self, given: Any) -> Any:
        import torch

        with torch.no_grad():
            dtype = next(self.model.parameters()).dtype
            outputs = self.model(torch.tensor(np.array(given, float), dtype=dtype)).numpy()
        return np.exp(outputs) if self.output == "probability" and (outputs < 0).any() else outputs

    def places(self, predicted: Any) -> Any:
        """Of each predicted class. Anything else that is predicted comes after the last."""
        classes = own_classes(self.model)
        known = {label: place for place, label in enumerate(classes)}
        return np.array([known.get(label, len(classes)) for label in np.ravel(predicted)], int)

    def to_outputs(self, given: Any, rows: int) -> Any:
        """What `method` gave, as a line of scores for each row."""
        if self.method == "predict" and self.classifies():
            return np.equal.outer(self.places(given), np.arange(len(self.classes))).astype(float)
        return np.asarray(given, float).reshape(rows, -1)

    def outputs(self, frame: pd.DataFrame) -> Any:
        return self.to_outputs(self.call(self.method, frame), len(frame))

    def classifies(self) -> bool:
        return self.output != "value" and len(own_classes(self.model)) > 1

    def to_scores(self, given: Any, rows: int) -> Any:
        """The library takes one score for two classes."""
        outputs = self.to_outputs(given, rows)
        if self.output == "probability" and self.method != "predict_proba" and framework_of(self.model):
            # A regressor that stands for a probability may overshoot.
            outputs = outputs.clip(0, 1)
        if outputs.shape[1] != 2 or self.output == "value":
            return outputs
        # In `predict_proba` the first column is only 1 less the second, even where that is a logit.
        is_pair = self.output == "logit" and self.method != "predict_proba"
        return outputs[:, 1] - outputs[:, 0] if is_pair else outputs[:, 1]

    def score(self, columns: list[Any]) -> Any:
        frame = self.to_frame(dict(zip(self.columns, columns, strict=True)))
        asked = self.form.of(frame)
        return self.noted(asked, self.to_scores(self.ask([self.method], asked)[0], len(frame)))

    def noted(self, asked: Any, scores: Any) -> Any:
        self.last = (asked, scores) if len(scores) <= frames.FEW_ROWS else None
        return scores

    def score_as_given(self, rows: Rows, places: list[int | None], chosen: list[int], may_recall: bool) -> Any:
        """The scores of the user's own rows, untouched. None if the model does not take them so.

        With `may_recall`, which needs a model that ignores the index, it is not asked again about the same row.
        """
        with on_trial("the rows as they were given"):
            given = rows.as_given(chosen, places, self.example, self.form, not framework_of(self.model))
            if may_recall and (last := self.last) and frames.starts_with(last[0], given):
                return last[1][:1]
            return self.to_scores(self.ask([self.method], given)[0], len(chosen))
        return None

    def takes(self, cells: dict[Any, list[Any]]) -> bool:
        """Whether the model has outputs for the example's first row with these cells, of which there are as many."""
        with on_trial("made-up cells"), silenced():
            return bool(np.isfinite(self.outputs(self.to_frame(cells))).all())
        return False

    def to_models(self) -> tuple[_core.Model, _core.Model]:
        """One that gives the scores alone, and one that adds the verdict."""
        classes = self.classes or [str(c) for c in range(max(2, self.outputs(self.example).shape[1]))]
        columns = [
            (frames.to_text(label), self.data.has_levels(label), label in self.optional) for label in self.columns
        ]
        scores = _core.Model.callback(columns, classes, to_output(self.output), self, False, None)
        if not self.classifies():
            return scores, scores
        cut_off = unwrapped(self.model)[1]
        return scores, _core.Model.callback(columns, classes, to_output(self.output), Verdicts(self), True, cut_off)


@dataclass
class Verdicts:
    """A predictor's scores and classes. The library asks for both of each batch, in that order, under one lock."""

    predictor: Predictor
    places: Any = None

    def score(self, columns: list[Any]) -> Any:
        predictor = self.predictor
        frame = predictor.to_frame(dict(zip(predictor.columns, columns, strict=True)))
        asked = predictor.form.of(frame)
        given = predictor.ask(list(dict.fromkeys([predictor.method, "predict"])), asked)
        self.places = predictor.places(given[-1])
        return predictor.noted(asked, predictor.to_scores(given[0], len(frame)))

    def classify(self, _columns: list[Any]) -> Any:
        return self.places
