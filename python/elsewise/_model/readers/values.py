"""What flows through a pipeline in place of cells: each value says how it follows from the row."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from .steps import AFFINE, SIGMOID, TO_FLOAT32, AnyStep, Clip, Floats, Pieces, Step

LEAST_SHARE = 1e-30
"""A share of 0 counts as this, so that it has a logarithm. Shares that are all 0 become equal, as in scikit-learn."""


class UnreadableError(Exception):
    """Names the step that keeps a model from being described."""

    def __init__(self, step: Any, why: str) -> None:
        super().__init__(f"cannot read {name_of(step)}, because {why}")


def name_of(step: Any) -> str:
    if isinstance(step, str):
        return step
    function = getattr(getattr(step, "func", None), "__name__", None)
    return type(step).__name__ + (f"({function})" if function else "")


@dataclass(frozen=True, eq=False)
class Map:
    """A function of one column: its number after some steps, whether it has a level, or its level's code.

    Attributes:
        missing: What it gives for a missing cell.
        bent_by: The step that made it other than monotone, if one did.
        labels: The cell that each of its bins gives, in its own type. Bins of text hold their places as numbers.
    """

    column: int
    steps: tuple[AnyStep, ...] = ()
    level: int | None = None
    codes: Floats | None = None
    missing: float = np.nan
    bent_by: str = ""
    labels: Any = None

    @property
    def bins(self) -> Pieces | None:
        """Its last step, if that leaves it only a few values."""
        last = self.steps[-1] if self.steps else None
        return last if isinstance(last, Pieces) and last.is_flat else None

    @property
    def is_cell(self) -> bool:
        return all(step == TO_FLOAT32 for step in self.steps)

    def then(self, steps: Iterable[AnyStep]) -> "Map":
        chain = list(self.steps)
        for step in steps:
            last = chain[-1] if chain else None
            if isinstance(last, Pieces) and isinstance(step, Step) and step.kind in AFFINE:
                chain[-1] = last.after(step)
            elif step != TO_FLOAT32 or last != TO_FLOAT32:
                chain.append(step)
        return replace(self, steps=tuple(chain), labels=self.labels if tuple(chain) == self.steps else None)


@dataclass(frozen=True)
class Coded:
    """Any function of one category. Its codes are read off the probe. With `is_cell`, it is still the level itself."""

    column: int
    is_cell: bool = False


@dataclass(frozen=True, eq=False)
class Part:
    """A network or trees. `fields` gives the rest of its entry in the file, and is called once, at the end."""

    kind: str
    inputs: list[Map]
    width: int
    fields: Callable[[], dict[str, Any]]

    def scores(self) -> list["Sum"]:
        return [Sum({Score(self, place): 1}) for place in range(self.width)]


@dataclass(frozen=True)
class Score:
    part: Part
    place: int


@dataclass(frozen=True, eq=False)
class Unit:
    """A monotone function of a sum, in the head."""

    argument: "Sum"
    steps: tuple[AnyStep, ...]


Term = Map | Score | Unit


@dataclass(frozen=True, eq=False)
class Sum:
    """A weighted sum. `made_by` names the step that mixed its terms."""

    terms: dict[Term, float] = field(default_factory=dict)
    constant: float = 0
    made_by: str = ""

    def times(self, factor: float, plus: float = 0) -> "Sum":
        return weighted([self], [factor], plus, self.made_by)

    def then(self, steps: Sequence[AnyStep]) -> "Sum":
        """The steps must be monotone. Roundings are left out."""
        result, rest = self, [step for step in steps if step != TO_FLOAT32]
        while rest and isinstance(step := rest[0], Step) and step.kind in AFFINE and step.by is not None:
            factor = step.by if step.kind == "multiply" else 1 if step.kind == "add" else 1 / step.by
            result, rest = result.times(factor, step.by if step.kind == "add" else 0), rest[1:]
        return Sum({Unit(result, tuple(rest)): 1}, 0, self.made_by) if rest else result


Value = Map | Coded | Sum


def is_binned(value: Value) -> bool:
    return isinstance(value, Map) and value.bins is not None


def weighted(sums: Sequence[Sum], weights: Iterable[float], constant: float = 0, made_by: str = "") -> Sum:
    terms: dict[Term, float] = {}
    constant = float(constant)
    for each, weight in zip(sums, map(float, weights), strict=True):
        constant += weight * each.constant
        for term, factor in each.terms.items():
            terms[term] = terms.get(term, 0) + weight * factor
    return Sum(terms, constant, made_by)


Kind = Literal["logits", "probabilities", "values", "logarithms"]


@dataclass(frozen=True)
class Outputs:
    """What a model gives. Of two classes, there is only the second's logit or probability."""

    kind: Kind
    sums: list[Sum]

    def plain(self) -> list[Sum]:
        """The probabilities or the value, whatever scale they are on here."""
        if self.kind == "logarithms":
            return [each.then([Step("exp")]) for each in self.sums]
        if self.kind != "logits":
            return self.sums
        if len(self.sums) == 1:
            return [self.sums[0].then([SIGMOID])]
        # The softmax of z is exp(d_k - log(sum of exp(d_j))), where d = z - z_0 keeps the exponents small.
        leads = [weighted([each, self.sums[0]], [1, -1]) for each in self.sums[1:]]
        total = weighted([lead.then([Step("exp")]) for lead in leads], np.ones(len(leads)), 1).then([Step("log")])
        return [weighted([lead, total], [1, -1]).then([Step("exp")]) for lead in [Sum(), *leads]]


def normalised(shares: list[Sum]) -> Outputs:
    """Probabilities in proportion to the shares, which is the softmax of their logarithms."""
    if len(shares) == 1:
        return Outputs("probabilities", shares)
    return Outputs("logits", [share.then([Clip(LEAST_SHARE, np.inf), Step("log")]) for share in shares])


def averaged(members: list[Outputs], weights: Sequence[float] | None = None) -> Outputs:
    """The mean of probabilities, or of values."""
    if len(members) == 1:
        return members[0]
    shares = np.ones(len(members)) if weights is None else np.asarray(weights, float)
    columns = zip(*(member.plain() for member in members), strict=True)
    kind: Kind = "values" if members[0].kind in ("values", "logarithms") else "probabilities"
    return Outputs(kind, [weighted(column, shares / shares.sum()) for column in columns])
