"""The first calls of a model show how it takes rows and what it gives, or that it cannot be explained."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from .._core import InputError
from .._data.data import Data
from .._data.forms import Form
from ..options import Output
from .columns import are_placeholders, columns_of, dropped_columns, own_names
from .estimators import class_labels, framework_of, is_booster, own_classes, refuse_several_outputs, scoring_of
from .predictor import Predictor

SAMPLE_ROWS = 64
"""A model is tried on this many rows of the data, to see what it gives."""


@contextmanager
def calling(model: Any) -> Iterator[None]:
    """A model's failure on the data is bad input, except that a function's exception is its own. A file is None."""
    try:
        yield
    except (InputError, Warning):
        raise
    except Exception as error:
        if model is None or (callable(model) and not hasattr(model, "predict") and not framework_of(model)):
            raise
        raise InputError(f"the model cannot score the data: {type(error).__name__}: {error}") from error


def columns_taken(model: Any, data: Data, groups: list[list[Any]]) -> list[Any]:
    """The data's columns that the model takes, in its order."""
    labels = data.frame.columns
    features = list(dict.fromkeys(label for group in groups for label in group))
    for label in features:
        if label not in list(labels):
            raise InputError(f'features: the data has no column "{label}"')
    taken = columns_of(model, data) or features or labels.tolist()
    repeated = [*labels[labels.duplicated()], *(each for group in groups for each in group if group.count(each) > 1)]
    for label in repeated:
        if label in taken:
            raise InputError(f'data: more than one column is named "{label}"')
    return taken


def sample_of(frame: pd.DataFrame) -> pd.DataFrame:
    """Rows with an ordinary value in every cell, or else with the fewest that are missing or infinite."""
    floats = frame.loc[:, [dtype.kind == "f" for dtype in frame.dtypes]].to_numpy(float, na_value=np.nan)
    gaps = frame.isna().to_numpy(bool).sum(axis=1) + np.isinf(floats).sum(axis=1)
    return frame.take(gaps.argsort(kind="stable")[: np.clip((gaps == 0).sum(), 2, SAMPLE_ROWS)])


def forms_for(model: Any, data: Data, labels: list[Any]) -> list[Form]:
    """Those in which the model may take rows, the user's own first."""
    forms, kind = data.forms(labels), framework_of(model)
    if kind == "torch":
        return [Form("array")]
    if not kind or hasattr(getattr(model, "model", None), "formula"):
        return [form for form in forms if form.container == "pandas"]
    names = own_names(model, data.frame)
    if not are_placeholders(names) and columns_of(model, data):
        return [form for form in forms if form.container in ("pandas", "polars")]
    # A model that was fitted on a matrix objects to names.
    is_nameless = bool(names) or hasattr(model, "n_features_in_") or is_booster(model)
    if is_nameless and all(isinstance(label, str) for label in labels) and kind != "catboost":
        return sorted(forms, key=lambda form: form.container != "array")
    return forms


def settle_form(predictor: Predictor, forms: list[Form], sample: pd.DataFrame) -> Any:
    """Leaves the first form that the model takes, and returns what it gave. Or raises the first form's fault."""
    faults = []
    for predictor.form in forms:
        try:
            return predictor.call("predict" if hasattr(predictor.model, "predict") else predictor.method, sample)
        except Exception as error:
            faults.append(error)
    raise faults[0]


def to_predictor(model: Any, data: Data, labels: list[Any], output: Output | None) -> Predictor:
    """`labels` are the columns that the model takes."""
    sample, forms = sample_of(data.frame[labels]), forms_for(model, data, labels)
    predictor = Predictor(model, data, sample.head(2), forms[0], *scoring_of(model, output))
    if not framework_of(model) and not hasattr(model, "classes_"):
        if len(forms) > 1:
            settle_form(predictor, forms, sample)
        return predictor
    predicted = settle_form(predictor, forms, sample)
    if hasattr(model, "predict"):
        refuse_several_outputs(model, predicted)
        if own_classes(model) and not np.array_equal(predicted, predictor.call("predict", sample)):
            raise InputError("the model predicts at random: it gave the same rows other classes the second time")
    predictor.classes = [str(label) for label in class_labels(model)]
    if len(predictor.classes) == 1:
        raise InputError(f"the model knows only one class, {predictor.classes[0]}")
    if predictor.classifies() and predictor.method != "predict" and not has_class_scores(predictor, sample):
        predictor.method, predictor.output = "predict", "probability"
    predictor.dropped = tuple(dropped_columns(model, labels))
    return predictor


def has_class_scores(predictor: Predictor, sample: pd.DataFrame) -> bool:
    outputs, classes = predictor.outputs(sample), len(predictor.classes)
    return outputs.shape[1] in (classes, 1 if classes == 2 else classes) and bool(np.isfinite(outputs).all())
