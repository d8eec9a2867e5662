"""From a model as the user gives it to its Source, with whatever goes wrong on the way as bad input."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pandas as pd

from .. import _core
from ..errors import InputTypeError, opening_files
from ..options import Output, to_output
from . import routes
from .columns import columns_of
from .estimators import framework_of


@contextmanager
def first_use(model: Any) -> Iterator[None]:
    """A failure to read a model or to score the data is bad input, except that a function's exception is its own."""
    if isinstance(model, str | os.PathLike):
        with opening_files():
            yield
        return
    try:
        yield
    except (_core.InputError, Warning):
        raise
    except Exception as error:
        if callable(model) and not hasattr(model, "predict") and not framework_of(model):
            raise
        raise _core.InputError(f"the model cannot score the data: {type(error).__name__}: {error}") from error


def check_columns(data: pd.DataFrame, features: list[Any], model: Any) -> None:
    """A file's columns are found by the library, which allows for other spellings."""
    if isinstance(model, str | os.PathLike) or framework_of(model) == "onnx":
        return
    for name in features:
        if name not in list(data.columns):
            raise _core.InputError(f'features: the data has no column "{name}"')
    for name in columns_of(model, data) or features or data.columns:
        if name in data.columns[data.columns.duplicated()] or features.count(name) > 1:
            raise _core.InputError(f'data: more than one column is named "{name}"')


def source_of(
    model: Any, data: pd.DataFrame, groups: list[list[Any]], output: Output | None, name: str = ""
) -> routes.Source:
    """`name` is empty for the first model."""
    if output is not None:
        to_output(output)
    if isinstance(model, type):
        raise InputTypeError(f"the model is the class {model.__name__}; pass a fitted instance")
    with first_use(model):
        for features in groups:
            check_columns(data, features, model)
        return routes.to_source(model, data, groups, output, name)
