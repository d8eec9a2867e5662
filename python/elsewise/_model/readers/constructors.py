"""Constructors for a traced function. NumPy's and pandas' own have no hook by which a stand-in could take over."""

import builtins
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from inspect import getattr_static
from types import CellType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np
import pandas as pd

from .stand_ins import StandIn, converted, moved
from .tracer import refuse

LIBRARIES = ("numpy", "pandas", "patsy", "scipy", "sklearn")
HANDLERS: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(["DataFrame", "Series", "concat"], moved),
    **dict.fromkeys(
        ["array", "asanyarray", "asarray", "ascontiguousarray", "check_array", "toarray", "todense"], converted
    ),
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


@dataclass
class Line:
    """In place of patsy's `center` or `standardize`, which convert their input."""

    learnt: Any

    def transform(self, cells: Any, *arguments: Any, **options: Any) -> Any:
        length = 2.0**24
        low, high = map(float, np.ravel(self.learnt.transform(np.array([0, length]), *arguments, **options)))
        return cells * ((high - low) / length) + low


class Globals(dict[str, Any]):
    def __getitem__(self, name: str) -> Any:
        return for_stand_ins(super().__getitem__(name))


def type_of(given: Any) -> type:
    return refuse("asks for the type of its input") if isinstance(given, StandIn) else type(given)


def importing(*arguments: Any) -> Any:
    return for_stand_ins(builtins.__import__(*arguments))


def copied(function: Any) -> Any:
    names = Globals(function.__globals__, __builtins__=vars(builtins) | {"type": type_of, "__import__": importing})
    cells = tuple(
        CellType(for_stand_ins(cell.cell_contents)) if is_library(cell.cell_contents) else cell
        for cell in function.__closure__ or ()
    )
    copy = FunctionType(function.__code__, names, None, function.__defaults__, cells)
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy


def is_library(given: Any) -> bool:
    return given is np or given is pd


def bound(given: partial[Any]) -> Any:
    """A function with some of its arguments, which is only ever called."""
    function: Any = given.func
    arguments = given.args
    if function is np.float64:
        return partial(converted, np.asarray, dtype=np.float64)
    if getattr(function, "__qualname__", "") == "EvalFactor.eval":
        (state,) = arguments
        lines = {n: Line(t) for n, t in state["transforms"].items() if type(t).__name__ in ("Center", "Standardize")}
        libraries = {name: Library(np) for name in ("np", "numpy") if state["eval_env"].namespace.get(name) is np}
        arguments = (state | {"transforms": libraries | state["transforms"] | lines},)
    elif type(getattr_static(function, "__call__", None)) is FunctionType and not isinstance(function, type):
        function = function.__call__
    return partial(for_stand_ins(function), *arguments, **given.keywords)


def for_stand_ins(given: Any) -> Any:
    """A copy of a function that finds these constructors under their names. The original is left as it is."""
    if is_library(given):
        return Library(given)
    if given is np.c_:
        return Columns()
    if type(given) is partial:
        return bound(given)
    if callable(given) and str(getattr(given, "__module__", "")).partition(".")[0] in LIBRARIES:
        return Constructor(given) if getattr(given, "__name__", "") in HANDLERS else given
    if type(given) is MethodType:
        return MethodType(for_stand_ins(given.__func__), given.__self__)
    return copied(given) if type(given) is FunctionType else given
