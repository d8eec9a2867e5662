"""From a framework's model to the files or the function that the library takes."""

import copy
import os
import tempfile
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from . import _core, _frames
from ._errors import InputTypeError
from ._options import Output, to_output


class CallbackWarning(UserWarning):
    """A model could not be converted, so it is only asked for its predictions."""


@dataclass
class Predictor:
    """Asks the user's own model about a batch of columns."""

    model: Any
    example: pd.DataFrame
    method: str
    output: Output
    is_array: bool = False
    classes: list[str] = field(default_factory=list)

    def predict(self, frame: pd.DataFrame) -> Any:
        kind = framework_of(self.model)
        if kind == "torch":
            import torch

            with torch.no_grad():
                outputs = self.model(
                    torch.tensor(frame.to_numpy(float), dtype=next(self.model.parameters()).dtype)
                ).numpy()
            is_logarithm = self.output == "probability" and (outputs < 0).any()
            return np.exp(outputs) if is_logarithm else outputs
        given = frame.to_numpy() if self.is_array else frame
        if kind == "xgboost" and not hasattr(self.model, "get_booster"):
            return self.model.inplace_predict(given, (0, int(self.model.attr("best_iteration") or -1) + 1))
        return getattr(self.model, self.method)(given)

    def __call__(self, columns: list[Any]) -> Any:
        typed = {}
        for (name, dtype), values in zip(self.example.dtypes.items(), columns, strict=True):
            is_plain = isinstance(dtype, np.dtype) and dtype.kind == "f"
            values = [value or None for value in values] if _frames.is_text(dtype) else values
            typed[name] = np.asarray(values, dtype) if is_plain else _frames.to_column(values, dtype)
        frame = pd.DataFrame(typed)
        outputs = np.asarray(self.predict(frame), float).reshape(len(frame), -1)
        if outputs.shape[1] != 2 or self.output == "value":
            return outputs
        return outputs[:, 1] - outputs[:, 0] if self.output == "logit" else outputs[:, 1]

    def takes_missing(self, name: Any) -> bool:
        """Whether the model has an output for a row without this cell."""
        row = self.example.head(1).reset_index(drop=True)
        row[name] = _frames.to_column([None], row[name].dtype)
        try:
            with warnings.catch_warnings(action="ignore"):
                return bool(np.isfinite(np.asarray(self.predict(row), float)).all())
        except Exception:
            return False

    def to_model(self) -> _core.Model:
        """It lives no longer than this object."""
        count = np.asarray(self.predict(self.example)).size // len(self.example)
        classes = self.classes or [str(c) for c in range(max(2, count))]
        are_text = [_frames.is_text(dtype) for dtype in self.example.dtypes]
        names, missing = [str(name) for name in self.example], [self.takes_missing(name) for name in self.example]
        return _core.Model.callback(names, are_text, missing, classes, to_output(self.output), self)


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


def framework_of(model: Any) -> str:
    modules = {kind.__module__.split(".")[0] for kind in type(model).__mro__}
    return next((name for name in ["xgboost", "lightgbm", "torch", "sklearn", "onnx"] if name in modules), "")


def files_at(path: Path) -> dict[str, bytes]:
    """The file, and those beside it that it names, which hold its weights."""
    content = path.read_bytes()
    beside = [
        other for other in path.parent.iterdir() if b"location\x12" in content and os.fsencode(other.name) in content
    ]
    return {path.name: content} | {other.name: other.read_bytes() for other in beside if other.is_file()}


def export_sklearn(model: Any, example: pd.DataFrame) -> bytes:
    from skl2onnx import convert_sklearn
    from skl2onnx.common.data_types import FloatTensorType, StringTensorType

    steps = [step for _, step in getattr(model, "steps", [("", model)])]
    inputs = [("matrix", FloatTensorType([None, example.shape[1]]))]
    if takes_columns(model, example):
        kinds = {False: FloatTensorType, True: StringTensorType}
        inputs = [(str(name), kinds[_frames.is_text(dtype)]([None, 1])) for name, dtype in example.dtypes.items()]
    exported = convert_sklearn(model, initial_types=inputs)
    # skl2onnx leaves out which way a tree sends a missing value.
    trees = [
        getattr(tree, "tree_", None)
        for tree in np.ravel(np.array(getattr(steps[-1], "estimators_", steps[-1:]), object))
    ]
    for node in exported.graph.node:
        lists = {attribute.name: attribute.ints for attribute in node.attribute}
        if "nodes_missing_value_tracks_true" in lists and all(trees) and len(set(lists["nodes_treeids"])) == len(trees):
            ways = [tree.missing_go_to_left for tree in trees if tree]
            places = zip(lists["nodes_treeids"], lists["nodes_nodeids"], strict=True)
            lists["nodes_missing_value_tracks_true"][:] = [int(ways[tree][at]) for tree, at in places]
    return bytes(exported.SerializeToString())


def takes_columns(model: Any, example: pd.DataFrame) -> bool:
    first = model.steps[0][1] if hasattr(model, "steps") else model
    return hasattr(model, "feature_names_in_") and (
        hasattr(first, "transformers") or any(map(_frames.is_text, example.dtypes))
    )


def export_torch(model: Any, example: pd.DataFrame) -> bytes:
    import torch

    row = torch.zeros(1, example.shape[1], dtype=next(model.parameters()).dtype)
    with tempfile.TemporaryDirectory() as folder:
        torch.onnx.export(model, (row,), Path(folder, "m.onnx"), dynamo=True, external_data=False, verbose=False)
        return Path(folder, "m.onnx").read_bytes()


EXPORTS: dict[str, Callable[[Any, pd.DataFrame], bytes]] = {
    "sklearn": export_sklearn,
    "torch": export_torch,
    "xgboost": lambda model, _: bytes(
        (model.get_booster() if hasattr(model, "get_booster") else model).save_raw("ubj")
    ),
    "lightgbm": lambda model, _: str(getattr(model, "booster_", model).model_to_string()).encode(),
}


def columns_of(model: Any, data: pd.DataFrame) -> list[Any]:
    """The data's columns that a model was fitted on, in its order; nothing if it does not name them."""
    names = getattr(model, "feature_names_in_", None)
    if names is None:
        names = model.feature_name() if hasattr(model, "feature_name") else getattr(model, "feature_names", None)
    # LightGBM writes a space as an underscore.
    known = {str(name).replace(" ", "_"): name for name in data} | {str(name): name for name in data}
    return [known[name] for name in names] if names is not None and all(name in known for name in names) else []


def to_source(model: Any, data: pd.DataFrame, features: list[Any], output: Output | None) -> Source:
    names = [str(name) for name in features]
    if isinstance(model, str | os.PathLike):
        return Source(files_at(Path(model)), features=names)
    kind = framework_of(model)
    if kind == "onnx":
        return Source({"model.onnx": model.SerializeToString()}, features=names)
    method = next(
        (name for name in ["predict_proba", "decision_function", "predict", "__call__"] if hasattr(model, name)), ""
    )
    if not method:
        raise InputTypeError(f"a model is an estimator, a module, a file or a function, not {type(model).__name__}")
    if kind == "torch":
        model = copy.deepcopy(model).cpu().eval()
    named = columns_of(model, data)
    used = data[named or features or list(data)]
    example = used.iloc[used.isna().sum(axis=1).to_numpy().argsort(kind="stable")[:2]]
    outputs: dict[str, Output] = {"predict_proba": "probability", "decision_function": "logit", "predict": "value"}
    classes = [str(name) for name in getattr(model, "classes_", [])]
    own = outputs.get(method, output or ("logit" if kind == "torch" else "probability"))
    predictor = Predictor(model, example, method, own, bool(kind) and not named, classes)
    if not kind:
        return Source(predictor=predictor)

    is_matrix = not takes_columns(model, example) if kind == "sklearn" else not named
    try:
        source = Source(
            {"model": EXPORTS[kind](model, example)}, classes, [str(c) for c in example] if is_matrix else []
        )
        stated = source.load().output
    except Exception as error:
        hint = f"install elsewise[{kind}]" if isinstance(error, ImportError) else str(error).partition("\n")[0]
        message = f"The model could not be converted ({hint}), so it is used as a callback. That is far slower, and "
        warnings.warn(
            message + "loses proofs, ranges and all methods but search, observed and fimap.", CallbackWarning, 3
        )
        return Source(predictor=predictor)
    if kind == "torch" or (kind != "sklearn" and not hasattr(model, "get_params")):
        predictor.output = "logit" if stated is None else ("value" if stated.name == "value" else "probability")
    source.predictor = predictor
    return source
