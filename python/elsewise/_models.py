"""From a framework's model to the files or the function that the library takes."""

import copy
import json
import os
import re
import tempfile
import warnings
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from . import _core, _exports
from ._core import InputError
from ._errors import InputTypeError
from ._estimators import columns_of, dropped_columns, encoded_columns, framework_of, is_booster, unwrapped
from ._options import Output
from ._predictor import Predictor, own_classes

SAMPLE_ROWS = 64
"""A model is tried on this many rows of the data, to see what it gives."""


class CallbackWarning(UserWarning):
    """A model could not be converted, or its conversion is wrong, so it is only asked for its predictions."""


def warn_of_callback(why: str, depth: int) -> None:
    """`depth` counts the calls from the user's own line to the caller."""
    losses = "That is far slower, and loses proofs, ranges and all methods but search, observed and fimap."
    warnings.warn(f"{why}, so it is used as a callback. {losses}", CallbackWarning, depth + 2)


@dataclass
class Source:
    """What a model is rebuilt from: its files, the first of which is the model's own; a function; or both."""

    files: dict[str, bytes] = field(default_factory=dict)
    classes: list[str] = field(default_factory=list)
    features: list[str] = field(default_factory=list)
    predictor: Predictor | None = None

    def load(self) -> _core.Model:
        with tempfile.TemporaryDirectory() as folder:
            for name, content in self.files.items():
                Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
                Path(folder, name).write_bytes(content)
            return _core.Model.load(Path(folder, next(iter(self.files))), self.classes)

    def dropped(self) -> list[str]:
        return [str(name) for name in self.predictor.dropped] if self.predictor else []

    def categories(self) -> list[str]:
        """The columns that only a callback's own encoders show to be categories."""
        if self.files or not self.predictor:
            return []
        return [str(name) for name in encoded_columns(self.predictor.model, list(self.predictor.example))]


def files_at(path: Path) -> dict[str, bytes]:
    """The file, and those in or below its folder that it names, which hold its weights."""
    content = path.read_bytes()
    files = {path.name: content}
    # In ONNX, a location is a key, then a field of text with its length in one or two bytes.
    for found in re.finditer(rb"location\x12([\x00-\x7f]|[\x80-\xff][\x00-\x7f])", content):
        length = sum((byte & 0x7F) << (7 * place) for place, byte in enumerate(found[1]))
        name = Path(os.path.normpath(os.fsdecode(content[found.end() : found.end() + length].replace(b"\0", b""))))
        is_inside = not name.is_absolute() and (path.parent / name).resolve().is_relative_to(path.parent.resolve())
        if str(name) not in files and is_inside and ".." not in name.parts and (path.parent / name).is_file():
            files[str(name)] = (path.parent / name).read_bytes()
    return files


def refuse_several_outputs(model: Any, predicted: Any) -> None:
    """`predicted` is what `predict` gave."""
    if framework_of(model) == "xgboost" and is_booster(model):
        count = int(json.loads(model.save_config())["learner"]["learner_model_param"].get("num_target", 1))
    else:
        shape = getattr(predicted, "shape", None) or np.shape(predicted)
        count = shape[1] if len(shape) > 1 and (hasattr(model, "get_params") or hasattr(model, "classes_")) else 1
    if count > 1:
        raise InputError(
            f"the model predicts several outputs or labels ({count}), and only one can be explained; "
            "pass a function that gives that one"
        )


def scoring_of(model: Any, output: Output | None) -> tuple[str, Output]:
    """The method that gives a model's scores, and what they are."""
    inner = unwrapped(model)[0]
    last = inner.steps[-1][1] if hasattr(inner, "steps") else inner
    # One-against-one scores belong to pairs of classes.
    is_pairwise = getattr(last, "decision_function_shape", "") == "ovo" and len(own_classes(model)) > 2
    if hasattr(model, "predict_proba"):
        return "predict_proba", "probability"
    if hasattr(model, "decision_function") and not is_pairwise:
        return "decision_function", "logit"
    if hasattr(model, "predict"):
        return "predict", output or ("probability" if own_classes(model) else "value")
    if callable(model):
        return "__call__", output or ("logit" if framework_of(model) == "torch" else "probability")
    raise InputTypeError(f"a model is an estimator, a module, a file or a function, not {type(model).__name__}")


def to_predictor(model: Any, used: pd.DataFrame, is_array: bool, output: Output | None) -> Predictor:
    """Tries the model on some rows of the data, and refuses one whose predictions cannot be explained."""
    sample = used.iloc[used.isna().sum(axis=1).to_numpy().argsort(kind="stable")[:SAMPLE_ROWS]]
    if sample.isna().any(axis=None):
        sample = sample.head(max(2, int(sample.notna().all(axis=1).sum())))
    predictor = Predictor(model, sample.head(2), *scoring_of(model, output), is_array)
    predictor.nones = tuple(
        name for name, column in used.items() if column.dtype == object and any(v is None for v in column)
    )
    if not framework_of(model) and not hasattr(model, "classes_"):
        return predictor
    predictions = [predictor.call("predict", sample) for _ in range(2)] if hasattr(model, "predict") else []
    if predictions:
        refuse_several_outputs(model, predictions[0])
    if predictions and own_classes(model) and not np.array_equal(*predictions):
        raise InputError("the model predicts at random: it gave the same rows other classes the second time")
    predictor.classes = [str(name) for name in own_classes(model) or getattr(model, "classes_", [])]
    if len(predictor.classes) == 1:
        raise InputError(f"the model knows only one class, {predictor.classes[0]}")
    if predictor.classifies() and predictor.method != "predict" and not has_class_scores(predictor, sample):
        predictor.method, predictor.output = "predict", "probability"
    predictor.dropped = tuple(dropped_columns(model, list(used)))
    return predictor


def has_class_scores(predictor: Predictor, sample: pd.DataFrame) -> bool:
    outputs, classes = predictor.outputs(sample), len(predictor.classes)
    return outputs.shape[1] in (classes, 1 if classes == 2 else classes) and bool(np.isfinite(outputs).all())


def export(predictor: Predictor, used: pd.DataFrame) -> bytes:
    model, kind = predictor.model, framework_of(unwrapped(predictor.model)[0])
    if kind == "torch":
        return _exports.export_torch(model, used)
    if kind == "xgboost":
        return _exports.export_xgboost(unwrapped(model)[0])
    if kind == "lightgbm":
        inner = unwrapped(model)[0]
        return str(getattr(inner, "booster_", inner).model_to_string()).encode()
    return _exports.export_sklearn(model, used, list(predictor.dropped))


def to_source(model: Any, data: pd.DataFrame, features: list[Any], output: Output | None) -> Source:
    names = [str(name) for name in features]
    if isinstance(model, str | os.PathLike):
        return Source(files_at(Path(model)), features=names)
    kind = framework_of(model)
    if kind == "onnx":
        return Source({"model.onnx": model.SerializeToString()}, features=names)
    if kind == "torch":
        model = copy.deepcopy(model).cpu().eval()
    named = columns_of(model, data)
    used = data[named or features or list(data)]
    predictor = to_predictor(model, used, bool(kind) and not named, output)
    if not kind:
        return Source(predictor=predictor)

    is_sklearn = framework_of(unwrapped(model)[0]) == "sklearn"
    is_matrix = not _exports.takes_columns(model, used) if is_sklearn else not named
    try:
        with warnings.catch_warnings(action="ignore"):
            files = {"model": export(predictor, used)}
        source = Source(files, predictor.classes, [], predictor)
        converted = source.load()
    except Exception as error:
        if kind == "torch" and output is None:
            require_logits(predictor, used)
        hint = f"install elsewise[{kind}]" if isinstance(error, ImportError) else str(error).partition("\n")[0]
        warn_of_callback(f"The model could not be converted ({hint.split('/model: ')[-1]})", 3)
        return Source(predictor=predictor)
    if is_matrix and not predictor.dropped:
        source.features = [str(name) for name in predictor.columns]
    if kind == "torch" or is_booster(model):
        stated = converted.output
        predictor.output = "logit" if stated is None else ("value" if stated.name == "value" else "probability")
    return source


def require_logits(predictor: Predictor, used: pd.DataFrame) -> None:
    """Without its graph, a module's outputs are taken for logits only if they cannot be anything else of the kind."""
    outputs = predictor.outputs(used.dropna().head(16 * SAMPLE_ROWS))
    if ((outputs >= 0) & (outputs <= 1)).all() or (outputs.shape[1] == 1 and (outputs <= 0).all()):
        raise InputError(
            "the module's outputs may be probabilities or their logarithms; say what they are with model_output"
        )
