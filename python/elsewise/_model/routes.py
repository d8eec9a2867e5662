"""From a framework's model to the files or the function that the library takes."""

import copy
import os
import re
import tempfile
import warnings
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .. import _core
from .._core import InputError
from .._data.frames import is_text
from ..errors import InputTypeError
from ..options import Output
from . import exports, readers
from .columns import columns_of, dropped_columns, encoded_columns
from .estimators import (
    class_labels,
    framework_of,
    is_booster,
    own_classes,
    refuse_several_outputs,
    scoring_of,
    sklearn_class,
    unwrapped,
)
from .predictor import Predictor
from .readers import mlflow

SAMPLE_ROWS = 64
"""A model is tried on this many rows of the data, to see what it gives."""


class CallbackWarning(UserWarning):
    """A model could not be converted, or its conversion is wrong, so it is only asked for its predictions."""


def the_model(name: str) -> str:
    """The start of a warning. The first model has no name."""
    return f'The model "{name}"' if name else "The model"


def warn_of_callback(why: str, depth: int, advice: str = "") -> None:
    """`depth` counts the calls from the user's own line to the caller."""
    losses = "That is far slower, and loses proofs, ranges and all methods but search, observed, fimap, lore and relax."
    warnings.warn(f"{why}, so it is used as a callback. {losses}{advice}", CallbackWarning, depth + 2)


@dataclass
class Source:
    """What a model is rebuilt from: its files, the first of which is the model's own; a function; or both.

    Attributes:
        as_network: The file of the same model as one network, for the `network_methods`.
        cause: Why there are no files, if there should have been.
        embedded: The columns that a module looks up in its embeddings.
    """

    files: dict[str, bytes] = field(default_factory=dict)
    classes: list[str] = field(default_factory=list)
    features: list[str] = field(default_factory=list)
    predictor: Predictor | None = None
    as_network: bytes | None = None
    network_methods: tuple[str, ...] = ()
    cause: str = ""
    embedded: tuple[str, ...] = ()

    def load(self, *, keeps: bool = False) -> _core.Model:
        """With `keeps`, the next call has the model without reading it again."""
        model: _core.Model = vars(self).pop("_loaded", None) or self.read()
        if keeps:
            vars(self)["_loaded"] = model
        return model

    def read(self) -> _core.Model:
        with tempfile.TemporaryDirectory() as folder:
            for name, content in self.files.items():
                Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
                Path(folder, name).write_bytes(content)
            return _core.Model.load(Path(folder, next(iter(self.files))), self.classes)

    def to_models(self) -> tuple[_core.Model, _core.Model | None]:
        """The model to search, and the one that confirms it, if that is another."""
        scores, verdicts = self.predictor.to_models() if self.predictor else (None, None)
        model = scores if scores and not self.files else self.load()
        return model, None if verdicts is model else verdicts

    def dropped(self) -> list[str]:
        return [str(name) for name in self.predictor.dropped] if self.predictor else []

    def categories(self) -> list[str]:
        """The columns that only a callback's own encoders show to be categories."""
        if self.files or not self.predictor:
            return []
        return [*self.embedded, *map(str, encoded_columns(self.predictor.model, list(self.predictor.example)))]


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
    predictor.classes = [str(name) for name in class_labels(model)]
    if len(predictor.classes) == 1:
        raise InputError(f"the model knows only one class, {predictor.classes[0]}")
    if predictor.classifies() and predictor.method != "predict" and not has_class_scores(predictor, sample):
        predictor.method, predictor.output = "predict", "probability"
    predictor.dropped = tuple(dropped_columns(model, list(used)))
    return predictor


def has_class_scores(predictor: Predictor, sample: pd.DataFrame) -> bool:
    outputs, classes = predictor.outputs(sample), len(predictor.classes)
    return outputs.shape[1] in (classes, 1 if classes == 2 else classes) and bool(np.isfinite(outputs).all())


def described(predictor: Predictor, used: pd.DataFrame) -> Source:
    description = readers.describe(predictor, used)
    predictor = replace(predictor, dropped=description.dropped)
    files = {"model.json": description.text}
    return Source(files, predictor.classes, [], predictor, description.as_network, description.network_methods)


def exported(predictor: Predictor, used: pd.DataFrame) -> Source:
    """In the library's own file, or in ONNX."""
    model, inner = predictor.model, unwrapped(predictor.model)[0]
    kind, is_matrix = framework_of(inner), predictor.is_array
    if kind == "torch":
        from .readers.torch_embeddings import export_module

        content = export_module(model, used)
    elif kind == "xgboost":
        content = exports.export_xgboost(inner)
    elif kind == "lightgbm":
        content = str(getattr(inner, "booster_", inner).model_to_string()).encode()
    else:
        content = exports.export_sklearn(model, used, list(predictor.dropped))
        is_matrix = not exports.takes_columns(model, used)
    features = [str(name) for name in predictor.columns] if is_matrix and not predictor.dropped else []
    return Source({"model": content}, predictor.classes, features, predictor)


ROUTES = {
    "torch": [exported],
    "xgboost": [exported, described],
    "lightgbm": [exported, described],
    "sklearn": [described, exported],
}
"""The ways to read a framework's model, in the order in which they are tried. The first to fail gives the cause."""


def cause_of(error: Exception, kind: str) -> str:
    return f"install elsewise[{kind}]" if isinstance(error, ImportError) else str(error).partition("\n")[0]


def first_step_advice(predictor: Predictor, used: pd.DataFrame) -> str:
    """For a pipeline whose first step only adds numbers to the frame, and whose other steps can be read."""
    pipeline, cut_off = unwrapped(predictor.model)
    if sklearn_class(pipeline) != "Pipeline" or len(pipeline) < 2 or cut_off or predictor.is_array:
        return ""
    try:
        with warnings.catch_warnings(action="ignore"):
            wider = pipeline[0].transform(used.copy())
            added = [name for name in wider if name not in used]
            kept = wider.drop(columns=added)
            if not added or not kept.equals(used[kept.columns]) or any(map(is_text, wider[added].dtypes)):
                return ""
            described(to_predictor(pipeline[1:], wider, False, None), wider).load()
    except Exception:
        return ""
    formulas = ", ".join(f'"{name}": "..."' for name in added)
    return (
        " Only the first step is in the way. Pass the remaining steps, pipeline[1:], add that step's columns to the "
        f'data and the rows, and give their formulas under [derived]: rules={{"derived": {{{formulas}}}}}.'
    )


def converted(predictor: Predictor, used: pd.DataFrame, output: Output | None, name: str) -> Source:
    kind, causes = framework_of(unwrapped(predictor.model)[0]), []
    for route in ROUTES.get(kind, [described]):
        try:
            with warnings.catch_warnings(action="ignore"):
                source = route(predictor, used)
            model = source.load(keeps=True)
        except Exception as error:
            causes.append(re.split(r"/model(?:\.json)?[:,] ", cause_of(error, kind))[-1])
            continue
        if source.predictor and (kind == "torch" or is_booster(predictor.model)):
            stated = "logit" if model.output is None else model.output.name
            source.predictor.output = "logit" if stated == "logit" else "value" if stated == "value" else "probability"
        return source
    if kind == "torch" and output is None:
        require_logits(predictor, used)
    warn_of_callback(f"{the_model(name)} could not be converted ({causes[0]})", 5, first_step_advice(predictor, used))
    return Source(predictor=predictor, cause=causes[0])


def to_source(model: Any, data: pd.DataFrame, groups: list[list[Any]], output: Output | None, name: str) -> Source:
    """`groups` has the features, as one list or as a list for each of a module's inputs."""
    features = list(dict.fromkeys(column for group in groups for column in group))
    names = [str(column) for group in groups for column in group]
    if mlflow.is_loaded(model):
        features, model = features or mlflow.signature_columns(model), mlflow.inner_model(model)
    kind = framework_of(model)
    if len(groups) > 1 and kind != "torch":
        raise InputTypeError("features must be a list of names; only a PyTorch module takes a list for each input")
    if isinstance(model, str | os.PathLike):
        return Source(files_at(Path(model)), features=names)
    if kind == "onnx":
        return Source({"model.onnx": model.SerializeToString()}, features=names)
    named = columns_of(model, data)
    used = data[named or features or list(data)]
    if kind == "torch":
        from .readers.torch_embeddings import embedded_columns
        from .readers.torch_inputs import as_one_matrix

        model = as_one_matrix(copy.deepcopy(model).cpu().eval(), used, groups if len(groups) > 1 else [])
    is_array = not named and kind not in ("", "catboost", "statsmodels")
    predictor = to_predictor(model, used, is_array, output)
    source = converted(predictor, used, output, name) if kind else Source(predictor=predictor)
    if kind == "torch":
        source.embedded = tuple(map(str, embedded_columns(model, used)))
    return source


def require_logits(predictor: Predictor, used: pd.DataFrame) -> None:
    """Without its graph, a module's outputs are taken for logits only if they cannot be anything else of the kind."""
    outputs = predictor.outputs(used.dropna().head(16 * SAMPLE_ROWS))
    if ((outputs >= 0) & (outputs <= 1)).all() or (outputs.shape[1] == 1 and (outputs <= 0).all()):
        raise InputError(
            "the module's outputs may be probabilities or their logarithms; say what they are with model_output"
        )
