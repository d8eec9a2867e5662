"""Functions of one variable, as docs/internals/model-file.md defines them."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
AFFINE = ("add", "multiply", "divide")


@dataclass(frozen=True)
class Step:
    kind: str
    by: float | None = None


@dataclass(frozen=True)
class Clip:
    low: float
    high: float
    kind = "clip"


@dataclass(frozen=True, eq=False)
class Pieces:
    """Piece k holds the x in (breaks[k - 1], breaks[k]]. Row k of `polynomials` is in x - origins(breaks)[k]."""

    breaks: Floats
    polynomials: Floats
    kind = "pieces"

    @property
    def is_flat(self) -> bool:
        return bool(self.polynomials.shape[1] == 1)

    def after(self, step: Step) -> "Pieces":
        """These pieces, and then an affine step."""
        assert step.by is not None
        if step.kind == "add":
            return Pieces(self.breaks, self.polynomials + step.by * np.eye(1, self.polynomials.shape[1]))
        return Pieces(self.breaks, self.polynomials * (step.by if step.kind == "multiply" else 1 / step.by))


AnyStep = Step | Clip | Pieces
TO_FLOAT32 = Step("to_float32")
SIGMOID = Step("sigmoid")


def floats(values: ArrayLike) -> Floats:
    return np.asarray(values, dtype=np.float64)


def below(values: ArrayLike) -> Floats:
    """The double just below each: the break of a bin that includes its lower edge."""
    return np.nextafter(floats(values), -np.inf)


def origins(breaks: Floats) -> Floats:
    return np.concatenate([breaks[:1], breaks])


def samples(breaks: Floats) -> Floats:
    """A value in each piece."""
    return np.append(breaks, breaks[-1] + max(1, abs(breaks[-1])))


def flat(breaks: ArrayLike, values: ArrayLike) -> Pieces:
    """Bins, with a value for each. There may be just one."""
    if not np.size(breaks):
        return Pieces(np.zeros(1), np.repeat(floats(values), 2)[:, None])
    return Pieces(floats(breaks), floats(values)[:, None])


def monomial(power: int) -> Pieces:
    return Pieces(np.zeros(1), np.eye(power + 1)[[power, power]])


def interpolation(knots: Floats, values: Floats) -> Pieces:
    """Lines between the knots, which rise strictly, and constant outside them."""
    slopes = np.concatenate([[0], np.diff(values) / np.diff(knots), [0]])
    return Pieces(knots, np.column_stack([origins(values), slopes]))


def in_float32(steps: Iterable[AnyStep]) -> list[AnyStep]:
    """The steps as an array of float32 takes them: each result is rounded."""
    return [TO_FLOAT32, *(each for step in steps for each in (step, TO_FLOAT32))]
