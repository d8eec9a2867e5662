"""A cell that records the arithmetic that a user's function does on it, and refuses anything else."""

import math
from collections.abc import Callable
from dataclasses import replace
from numbers import Real
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from .steps import AFFINE, SIGMOID, TO_FLOAT32, AnyStep, Clip, Pieces, Step, floats
from .table import Table
from .values import Coded, Map, Sum, Value, name_of, weighted


class UntraceableError(Exception):
    """What the function did, as the end of a sentence that starts with "it"."""


def monomial(power: int) -> Pieces:
    return Pieces(np.zeros(1), np.eye(power + 1)[[power, power]])


def applying(*steps: AnyStep) -> Callable[["Tracer"], "Tracer"]:
    return lambda self: self.then(*steps)


class Tracer:
    """NumPy applies a function such as `np.log` to an array of objects by calling their method of that name.

    `start` is the place in `table` of the cell that this still is, and `step` is named if it has to be blamed.
    """

    def __init__(self, value: Value, table: Table, step: Any, start: int | None = None) -> None:
        self.value, self.table, self.step, self.start = value, table, step, start
        self.affine: Sum | None = None

    def then(self, *steps: AnyStep, bends: bool = False) -> "Tracer":
        value = self.value
        if isinstance(value, Coded):
            value = Coded(value.column) if self.start is None else self.table.as_category(self.start, self.step)
        elif isinstance(value, Map):
            value = replace(value.then(steps), bent_by=name_of(self.step) if bends else value.bent_by)
        elif all(step.kind in AFFINE for step in steps):
            value = value.then(steps)
        else:
            raise UntraceableError("applies a curve to a mix of columns")
        result = Tracer(value, self.table, self.step)
        # A sum needs what its terms give for each level and for a missing cell, which only the input's probe shows.
        if (self.start is not None or self.affine is not None) and all(step.kind in AFFINE for step in steps):
            result.affine = self.to_sum().then(steps)
        return result

    def to_sum(self) -> Sum:
        if isinstance(self.value, Sum):
            return self.value
        if self.start is not None:
            return Sum({self.table.to_map(self.start, self.step): 1})
        if self.affine is None:
            raise UntraceableError("adds up curves of several columns")
        return self.affine

    def __add__(self, other: Any) -> "Tracer":
        if isinstance(other, Tracer):
            both = weighted([self.to_sum(), other.to_sum()], [1, 1], 0, name_of(self.step))
            return Tracer(both, self.table, self.step)
        return self.then(Step("add", number(other)))

    def __mul__(self, other: Any) -> "Tracer":
        return self**2 if other is self else self.then(Step("multiply", number(other)))

    def __truediv__(self, other: Any) -> "Tracer":
        return self.then(Step("divide", number(other)))

    def __sub__(self, other: Any) -> "Tracer":
        return self.__add__(-other)

    def __rsub__(self, other: Any) -> "Tracer":
        return self.__neg__().__add__(other)

    def __pow__(self, other: Any) -> "Tracer":
        power = number(other)
        if power in (1, 2, 3):
            return self.then(monomial(int(power)), bends=power == 2)
        if power <= 0 or power.is_integer():
            raise UntraceableError(f"raises a column to the power {power:g}")
        return self.then(Step("power", power))

    def __abs__(self) -> "Tracer":
        return self.then(Pieces(np.zeros(1), floats([[0, -1], [0, 1]])), bends=True)

    def clipped(self, low: Any, high: Any) -> "Tracer":
        return self.then(Clip(-np.inf if low is None else number(low), np.inf if high is None else number(high)))

    def cast(self, dtype: Any) -> "Tracer":
        dtype = pd.api.types.pandas_dtype(dtype)
        if isinstance(dtype, pd.CategoricalDtype) or dtype == np.dtype(object) or dtype == np.float64:
            return self
        if dtype.kind in "iu" or dtype == np.float32:
            return self.then(TO_FLOAT32 if dtype == np.float32 else Step("round_to_zero"))
        if self.start is None or not pd.api.types.is_string_dtype(dtype):
            raise UntraceableError(f"casts a column to {dtype}")
        return Tracer(self.table.as_category(self.start, self.step), self.table, self.step)

    def refuse(self, *_: Any) -> NoReturn:
        raise UntraceableError("does more than arithmetic on a cell")

    __radd__, __rmul__ = __add__, __mul__
    __bool__ = __float__ = __str__ = __hash__ = __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = refuse
    __neg__ = applying(Step("multiply", -1))
    __floor__ = applying(Step("round_down"))
    __trunc__ = applying(Step("round_to_zero"))
    log = applying(Step("log"))
    log1p = applying(Step("log1p"))
    log2 = applying(Step("log"), Step("divide", math.log(2)))
    log10 = applying(Step("log"), Step("divide", math.log(10)))
    exp = applying(Step("exp"))
    expm1 = applying(Step("exp"), Step("add", -1))
    sqrt = applying(Step("power", 0.5))
    tanh = applying(Step("multiply", 2), SIGMOID, Step("multiply", 2), Step("add", -1))


def number(operand: Any) -> float:
    if not isinstance(operand, Real):
        raise UntraceableError("multiplies or divides one column by another")
    return float(operand)
