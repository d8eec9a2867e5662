"""A formula that records what a user's function does to one cell."""

import math
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, NoReturn

import numpy as np

from .steps import AFFINE, SIGMOID, TO_FLOAT32, AnyStep, Clip, Floats, Pieces, Step, floats, monomial, origins
from .table import numbers_of

REFUSALS: ContextVar[list[str]] = ContextVar("refusals")
"""Why the function that is being traced cannot be read. It may catch the exception, and go on another way."""

SQUARE, CUBE, MAGNITUDE = monomial(2), monomial(3), Pieces(np.zeros(1), floats([[0, -1], [0, 1]]))
TO_TEXT, RECODE = Step("to_text"), Step("recode")
"""These two, and a step "fill" for missing cells, are in no model file: the probe shows what they give."""

NEGATE = Step("multiply", -1)
CURVES: dict[str, tuple[AnyStep, ...]] = {
    "absolute": (MAGNITUDE,),
    "ceil": (NEGATE, Step("round_down"), NEGATE),
    "exp": (Step("exp"),),
    "expit": (SIGMOID,),
    "expm1": (Step("exp"), Step("add", -1)),
    "fabs": (MAGNITUDE,),
    "floor": (Step("round_down"),),
    "log": (Step("log"),),
    "log10": (Step("log"), Step("divide", math.log(10))),
    "log1p": (Step("log1p"),),
    "log2": (Step("log"), Step("divide", math.log(2))),
    "negative": (NEGATE,),
    "positive": (),
    "sqrt": (Step("power", 0.5),),
    "square": (SQUARE,),
    "tanh": (Step("multiply", 2), SIGMOID, Step("multiply", 2), Step("add", -1)),
    "trunc": (Step("round_to_zero"),),
}
"""The functions of one variable that are read, by the names of their ufuncs."""

MEANINGS: dict[str, Callable[[Floats, Any], Floats]] = {
    "add": np.add,
    "divide": np.divide,
    "exp": lambda x, _: np.exp(x),
    "fill": lambda x, by: np.where(np.isnan(x), by, x),
    "log": lambda x, _: np.log(x),
    "log1p": lambda x, _: np.log1p(x),
    "multiply": np.multiply,
    "power": np.power,
    "round_down": lambda x, _: np.floor(x),
    "round_to_zero": lambda x, _: np.trunc(x),
    "sigmoid": lambda x, _: 1 / (1 + np.exp(-x)),
    "to_float32": lambda x, _: floats(x.astype(np.float32)),
}


class UntraceableError(Exception):
    pass


def refuse(what: str) -> NoReturn:
    """`what` the function does is the end of a sentence that starts with "it"."""
    REFUSALS.get([]).append(what)
    raise UntraceableError(what)


def number(operand: Any) -> float:
    if isinstance(operand, Tracer):
        refuse("multiplies or divides one column by another")
    if not isinstance(operand, Real) or not math.isfinite(operand):
        refuse(f"computes with {operand!r}")
    return float(operand)


def applied(step: AnyStep, x: Floats) -> Floats:
    if isinstance(step, Clip):
        return np.clip(x, step.low, step.high)
    if isinstance(step, Pieces):
        piece = np.searchsorted(step.breaks, x)
        return floats(np.polyval(step.polynomials[piece].T[::-1], x - origins(step.breaks)[piece]))
    return MEANINGS[step.kind](x, step.by)


@dataclass(frozen=True)
class Tracer:
    """The cell of a `row` in the input column at the place `source`, or a sum of tracers; and then some steps."""

    row: int
    source: "int | tuple[Tracer, ...]"
    steps: tuple[AnyStep, ...] = ()

    def then(self, *steps: AnyStep) -> "Tracer":
        return replace(self, steps=self.steps + steps)

    def in_float32(self) -> "Tracer":
        """As the result of an operation in float32, which rounds its constant first."""
        last = self.steps[-1] if self.steps else None
        if isinstance(last, Step) and last.kind in AFFINE:
            rounded = Step(last.kind, float(np.float32(last.by)))
            return replace(self, steps=(*self.steps[:-1], rounded, TO_FLOAT32))
        return self if last == TO_FLOAT32 else self.then(TO_FLOAT32)

    def outline(self) -> Any:
        """What does not depend on the precision in which it is computed."""
        source = self.source if isinstance(self.source, int) else [term.outline() for term in self.source]
        steps = [step for step in self.steps if step != TO_FLOAT32]
        return source, [(s.kind, np.float32(s.by or 0).tobytes()) if isinstance(s, Step) else s for s in steps]

    def evaluate(self, block: Any, *, has_gaps: bool) -> Floats:
        """On rows of the input. A model file fills in only missing cells, and not a NaN that a step makes."""
        if isinstance(self.source, int):
            x = numbers_of(block, self.source)
        else:
            x = floats(sum(term.evaluate(block, has_gaps=has_gaps) for term in self.source))
        for step in self.steps:
            x = applied(step, x) if has_gaps or step.kind != "fill" else x
        return x

    def terms(self) -> "tuple[Tracer, ...]":
        return self.source if isinstance(self.source, tuple) and not self.steps else (self,)

    def __add__(self, other: Any) -> "Tracer":
        if not isinstance(other, Tracer):
            return self.then(Step("add", number(other)))
        if other.row != self.row:
            refuse("adds up several rows")
        return Tracer(self.row, self.terms() + other.terms())

    def __mul__(self, other: Any) -> "Tracer":
        return self.then(SQUARE if other == self else Step("multiply", number(other)))

    def __truediv__(self, other: Any) -> "Tracer":
        return self.then(Step("divide", number(other) or refuse("divides by 0")))

    def __rtruediv__(self, other: Any) -> NoReturn:
        refuse("divides by a column")

    def __neg__(self) -> "Tracer":
        return self.then(NEGATE)

    def __sub__(self, other: Any) -> "Tracer":
        return self.__add__(-other)

    def __rsub__(self, other: Any) -> "Tracer":
        return self.__neg__().__add__(other)

    def __pow__(self, other: Any) -> "Tracer":
        power = number(other)
        if power in (1, 2, 3):
            return self if power == 1 else self.then(SQUARE if power == 2 else CUBE)
        if power <= 0 or power.is_integer():
            refuse(f"raises a column to the power {power:g}")
        return self.then(Step("power", power))

    def __rpow__(self, other: Any) -> "Tracer":
        if number(other) <= 0:
            refuse(f"raises {other:g} to the power of a column")
        return self.then(Step("multiply", math.log(other)), Step("exp"))

    __radd__, __rmul__ = __add__, __mul__
