"""A model as the user gave it, in the plain values that an Explainer keeps and a pickle holds."""

import copy
import os
import re
from pathlib import Path
from typing import Any, TypedDict

from ..errors import InputTypeError, opening_files
from ..options import Output, to_output
from .estimators import framework_of
from .readers import mlflow


class StoredModel(TypedDict):
    """All that the model is read from, also when a pickle is loaded.

    Attributes:
        name: For notes and messages. Empty for the first model.
        model: The user's own object, unless the model is a file.
        files: The file of a model or of a module's export, and then those that hold its weights.
        classes: Names for the classes of that file.
        features: As one list, or as a list for each of a module's inputs.
        output: What the user said that its output is.
        cause: Why it was last used as a callback, though it is no function.
    """

    name: str
    model: Any
    files: dict[str, bytes]
    classes: list[str]
    features: list[list[Any]]
    output: Output | None
    cause: str


def is_file(model: Any) -> bool:
    return isinstance(model, str | os.PathLike) or framework_of(model) == "onnx"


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


def stored(model: Any, groups: list[list[Any]], output: Output | None, name: str = "") -> StoredModel:
    if output is not None:
        to_output(output)
    if isinstance(model, type):
        raise InputTypeError(f"the model is the class {model.__name__}; pass a fitted instance")
    if mlflow.is_loaded(model):
        groups, model = groups if any(groups) else [mlflow.signature_columns(model)], mlflow.inner_model(model)
    kind, files = framework_of(model), dict[str, bytes]()
    if len(groups) > 1 and kind != "torch":
        raise InputTypeError("features must be a list of names; only a PyTorch module takes a list for each input")
    if is_file(model):
        with opening_files():
            files = {"model.onnx": model.SerializeToString()} if kind == "onnx" else files_at(Path(model))
        model = None
    elif kind == "torch":
        model = copy.deepcopy(model).cpu().eval()
    return StoredModel(name=name, model=model, files=files, classes=[], features=groups, output=output, cause="")
