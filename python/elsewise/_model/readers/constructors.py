"""NumPy's and pandas' constructors ask no argument for its consent, so a traced function is given others."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from types import FunctionType, ModuleType
from typing import Any

import numpy as np
import pandas as pd

from .stand_ins import StandIn, converted, moved
from .tracer import refuse

LIBRARIES = ("numpy", "pandas", "scipy", "sklearn")
HANDLERS: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(["DataFrame", "Series", "concat"], moved),
    **dict.fromkeys(["array", "asanyarray", "asarray", "check_array", "toarray", "todense"], converted),
}


@dataclass
class Constructor:
    real: Any

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return HANDLERS[self.real.__name__](self.real, *arguments, **options)

    def __instancecheck__(self, instance: Any) -> bool:
        return isinstance(instance, self.real)

    def __or__(self, other: Any) -> Any:
        return self.real | getattr(other, "real", other)

    def __ror__(self, other: Any) -> Any:
        return other | self.real


class Columns:
    """In place of `np.c_`."""

    def __getitem__(self, columns: Any) -> Any:
        return moved(np.c_.__getitem__, columns)


@dataclass
class Library:
    module: ModuleType

    def __getattr__(self, name: str) -> Any:
        return for_stand_ins(getattr(self.module, name))


class Globals(dict[str, Any]):
    def __getitem__(self, name: str) -> Any:
        return type_of if name == "type" and name not in self else for_stand_ins(super().__getitem__(name))


def type_of(given: Any) -> type:
    return refuse("asks for the type of its input") if isinstance(given, StandIn) else type(given)


def for_stand_ins(given: Any) -> Any:
    """A copy of a function that finds these constructors under its global names. The original is left as it is."""
    if given is np or given is pd:
        return Library(given)
    if given is np.c_:
        return Columns()
    if type(given) is partial:
        function = partial(converted, np.asarray, dtype=np.float64) if given.func is np.float64 else given.func
        return partial(for_stand_ins(function), *given.args, **given.keywords)
    if callable(given) and str(getattr(given, "__module__", "")).partition(".")[0] in LIBRARIES:
        return Constructor(given) if getattr(given, "__name__", "") in HANDLERS else given
    if type(given) is not FunctionType or given is converted:
        return given
    copy = FunctionType(given.__code__, Globals(given.__globals__), None, given.__defaults__, given.__closure__)
    copy.__kwdefaults__ = given.__kwdefaults__
    return copy
