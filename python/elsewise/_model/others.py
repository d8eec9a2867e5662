"""Models that must accept an answer too, beside an Explainer's first."""

import numbers
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass
from typing import Any, TypedDict

from .. import _core
from .._data.inputs import to_groups
from ..errors import InputTypeError
from ..options import Output, to_target
from .stored import StoredModel, is_file, stored


@dataclass(frozen=True)
class Also:
    """A `model` for `also=` or `robust_to=`, with its own settings.

    `features` and `model_output` are as for `Explainer`.

    Attributes:
        target: Its class or interval. By default the first model's.
        threshold: By default the call's, or else the model's own cut-off.
        name: For notes. By default its file's name, or its place, such as "also[0]".
    """

    model: Any
    _: KW_ONLY
    target: Any = None
    threshold: float | None = None
    features: Sequence[Any] | None = None
    model_output: Output | None = None
    name: str | None = None


class StoredOther(TypedDict):
    """Such a model as an Explainer keeps it."""

    model: StoredModel
    is_todays: bool
    target: str
    threshold: float | None


def stored_other(given: Also, name: str, is_todays: bool, first: StoredModel) -> StoredOther:
    """What it does not say of its features and its output is as for the `first` model."""
    if given.threshold is not None and not isinstance(given.threshold, numbers.Real):
        raise InputTypeError(f"threshold cannot be {given.threshold!r}")
    # A file may name its columns, so it is the library that gives it those of the first model.
    is_alike = given.features is None and not is_file(given.model)
    groups = first["features"] if is_alike else to_groups(given.features, "features")
    output = given.model_output or (first["output"] if given.target is None else None)
    model = stored(given.model, groups, output, name)
    return StoredOther(model=model, is_todays=is_todays, target=to_target(given.target), threshold=given.threshold)


def named_models(also: Any, robust_to: Any) -> list[tuple[str, Also, bool]]:
    """Each with its name, and whether it is of today's decision. A keyword has a list, or one model alone."""
    found: list[tuple[str, Also, bool]] = []
    files = {}
    for keyword, given in {"also": also, "robust_to": robust_to}.items():
        for place, each in enumerate([] if given is None else given if isinstance(given, list | tuple) else [given]):
            own = each if isinstance(each, Also) else Also(each)
            if own.name is None and isinstance(own.model, str | os.PathLike):
                files[len(found)] = os.fsdecode(own.model)
            found.append((f"{keyword}[{place}]" if own.name is None else str(own.name), own, keyword == "also"))
    names = file_names(files)
    return [(names.get(place, name), own, is_todays) for place, (name, own, is_todays) in enumerate(found)]


def file_names(paths: dict[int, str]) -> dict[int, str]:
    """Without their folders, under the same keys."""
    return dict(zip(paths, _core.names_of_files(list(paths.values())), strict=True))


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Says in an error which model it is about. The first has no name."""
    try:
        yield
    except _core.InputError as error:
        if name and not isinstance(error, OSError):
            error.args = (f'the model "{name}": {error}',)
            error.with_flags = error.with_flags and f'the model "{name}": {error.with_flags}'
        raise
