"""The user's own model, as a callback of the library."""

import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from .. import _core
from .._data import frames
from ..options import Output, to_output
from .estimators import framework_of, is_booster, own_classes, unwrapped
from .shared_pass import call_together


@dataclass
class Predictor:
    """Asks the user's own model about a batch of columns.

    Attributes:
        model: The model as it was given.
        example: Some rows, with every column that the model takes.
        method: The model's method that gives its scores. A `predict` that gives probabilities gives 1 to its class.
        output: What the scores are.
        is_array: Whether the model takes an array, and not a frame.
        classes: Their names, if the model has them.
        dropped: The columns on which the scores do not depend. They keep the example's first values.
        nones: The columns in which the model knows a missing cell as None, and not as NaN.
    """

    model: Any
    example: pd.DataFrame
    method: str
    output: Output
    is_array: bool = False
    classes: list[str] = field(default_factory=list)
    dropped: tuple[Any, ...] = ()
    nones: tuple[Any, ...] = ()

    @property
    def columns(self) -> list[Any]:
        return [name for name in self.example.columns.tolist() if name not in self.dropped]

    def to_frame(self, columns: list[Any]) -> pd.DataFrame:
        given = dict(zip(self.columns, columns, strict=True))
        typed = {}
        for name, dtype in zip(self.example.columns.tolist(), self.example.dtypes.tolist(), strict=True):
            if name not in given:
                typed[name] = self.example[name].iloc[np.zeros(len(columns[0]), int)].reset_index(drop=True)
            elif name in self.nones:
                typed[name] = pd.Series([value or None for value in given[name]], dtype=object)
            else:
                typed[name] = frames.from_batch(given[name], dtype)
        return pd.DataFrame(typed, copy=False)

    def call(self, method: str, frame: pd.DataFrame) -> Any:
        return self.call_each([method], frame)[0]

    def call_each(self, methods: list[str], frame: pd.DataFrame) -> list[Any]:
        """What each of the model's methods gives."""
        kind = framework_of(self.model)
        if kind == "torch":
            import torch

            with torch.no_grad():
                dtype = next(self.model.parameters()).dtype
                outputs = self.model(torch.tensor(frame.to_numpy(float), dtype=dtype)).numpy()
            is_logarithm = self.output == "probability" and (outputs < 0).any()
            return [np.exp(outputs) if is_logarithm else outputs] * len(methods)
        if kind == "sklearn" and len(frame) == 1:
            # Some steps, such as SparsePCA, lose an axis on a single row.
            return [each[:1] for each in self.call_each(methods, frame.take([0, 0]).reset_index(drop=True))]
        given = frame.to_numpy() if self.is_array else frame
        if kind == "xgboost" and is_booster(self.model):
            return [self.model.inplace_predict(given)] * len(methods)
        if len(methods) > 1:
            return call_together(self.model, methods, given)
        return [getattr(self.model, methods[0])(given)]

    def places(self, predicted: Any) -> Any:
        """Of each predicted class. Anything else that is predicted comes after the last."""
        classes = own_classes(self.model)
        known = {label: place for place, label in enumerate(classes)}
        return np.array([known.get(label, len(classes)) for label in np.ravel(predicted).tolist()], int)

    def to_outputs(self, given: Any, rows: int) -> Any:
        """What `method` gave, as a line of scores for each row."""
        if self.method == "predict" and self.classifies():
            return np.equal.outer(self.places(given), np.arange(len(self.classes))).astype(float)
        return np.asarray(given, float).reshape(rows, -1)

    def outputs(self, frame: pd.DataFrame) -> Any:
        return self.to_outputs(self.call(self.method, frame), len(frame))

    def classifies(self) -> bool:
        return self.output != "value" and len(own_classes(self.model)) > 1

    def to_scores(self, outputs: Any) -> Any:
        """The library takes one score for two classes."""
        if outputs.shape[1] != 2 or self.output == "value":
            return outputs
        return outputs[:, 1] - outputs[:, 0] if self.output == "logit" else outputs[:, 1]

    def score(self, columns: list[Any]) -> Any:
        return self.to_scores(self.outputs(self.to_frame(columns)))

    def takes_missing(self, name: Any) -> bool:
        """Whether the model has an output for a row without this cell."""
        row = self.example.head(1).reset_index(drop=True)
        row[name] = pd.Series([None], dtype=object) if name in self.nones else frames.to_column([None], row[name].dtype)
        try:
            with warnings.catch_warnings(action="ignore"):
                return bool(np.isfinite(self.outputs(row)).all())
        except Exception:
            return False

    def to_models(self) -> tuple[_core.Model, _core.Model]:
        """One that gives the scores alone, and one that adds the verdict."""
        classes = self.classes or [str(c) for c in range(max(2, self.outputs(self.example).shape[1]))]
        are_text = [frames.is_text(self.example[name].dtype) for name in self.columns]
        missing = [self.takes_missing(name) for name in self.columns]
        shared = [str(name) for name in self.columns], are_text, missing, classes, to_output(self.output)
        scores = _core.Model.callback(*shared, self, False, None)
        if not self.classifies():
            return scores, scores
        return scores, _core.Model.callback(*shared, Verdicts(self), True, unwrapped(self.model)[1])


@dataclass
class Verdicts:
    """A predictor's scores and classes. The library asks for both of each batch, in that order, under one lock."""

    predictor: Predictor
    places: Any = None

    def score(self, columns: list[Any]) -> Any:
        predictor, frame = self.predictor, self.predictor.to_frame(columns)
        given = predictor.call_each(list(dict.fromkeys([predictor.method, "predict"])), frame)
        self.places = predictor.places(given[-1])
        return predictor.to_scores(predictor.to_outputs(given[0], len(frame)))

    def classify(self, _columns: list[Any]) -> Any:
        return self.places
