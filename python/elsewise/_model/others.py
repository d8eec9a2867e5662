"""Models that must accept an answer too, beside an Explainer's first."""

import numbers
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass
from typing import Any

import pandas as pd

from .. import _core
from .._data.inputs import to_groups
from ..errors import InputTypeError
from ..options import Output, to_target
from .columns import columns_of, fitted_names
from .estimators import framework_of
from .routes import Source

PLACEHOLDER = re.compile(r"(Column_)?\d+")
"""What LightGBM and CatBoost call a column of a matrix."""


@dataclass(frozen=True)
class Also:
    """A model for `also=` or `robust_to=`, with settings of its own.

    Attributes:
        model: Of any kind that `Explainer` takes.
        target: Its wanted class or interval. By default that of the first model, by name.
        threshold: By default the one that is given to `explain`, or else the model's own cut-off.
        features: As for `Explainer`.
        model_output: As for `Explainer`.
        name: For notes and messages. By default its path, or its place, such as "also[0]".
    """

    model: Any
    _: KW_ONLY
    target: Any = None
    threshold: float | None = None
    features: Sequence[Any] | None = None
    model_output: Output | None = None
    name: str | None = None

    def groups(self, of_first: list[list[Any]]) -> list[list[Any]]:
        """Its features. A file may name its columns, so it is the library that gives it those of the first model."""
        is_file = isinstance(self.model, str | os.PathLike) or framework_of(self.model) == "onnx"
        return of_first if self.features is None and not is_file else to_groups(self.features, "features")


@dataclass
class Other:
    """Such a model as an Explainer keeps it."""

    name: str
    is_todays: bool
    source: Source
    target: str
    threshold: float | None

    @classmethod
    def of(cls, name: str, is_todays: bool, source: Source, given: Also) -> "Other":
        if given.threshold is not None and not isinstance(given.threshold, numbers.Real):
            raise InputTypeError(f"threshold cannot be {given.threshold!r}")
        return cls(name, is_todays, source, to_target(given.target), given.threshold)

    def to_core(self) -> tuple[_core.OtherModel, _core.Model]:
        """With the model that is searched."""
        model, original = self.source.to_models()
        settings = self.is_todays, self.target, self.threshold, self.source.features
        return _core.OtherModel(self.name, model, *settings, original), model


def require_own_columns(given: Also, first: Any, data: pd.DataFrame) -> None:
    """A model whose names the data lacks would get the first model's columns, which is right only for a copy."""
    names, of_first = fitted_names(given.model), fitted_names(first)
    if names is None or given.features is not None or columns_of(given.model, data):
        return
    if of_first is not None and list(of_first) == list(names):
        return
    for name in map(str, names):
        if name not in map(str, data) and not PLACEHOLDER.fullmatch(name):
            raise _core.InputError(f'it was fitted on the column "{name}", which the data lacks')


def named_models(given: Any, keyword: str) -> Iterator[tuple[str, Also]]:
    """From a list, or from one model alone."""
    models = [] if given is None else given if isinstance(given, list | tuple) else [given]
    for place, each in enumerate(models):
        also = each if isinstance(each, Also) else Also(each)
        default = os.fsdecode(also.model) if isinstance(also.model, str | os.PathLike) else f"{keyword}[{place}]"
        yield default if also.name is None else str(also.name), also


@contextmanager
def naming(name: str) -> Iterator[None]:
    try:
        yield
    except _core.InputError as error:
        if not isinstance(error, OSError):
            error.args = (f'the model "{name}": {error}',)
        raise
