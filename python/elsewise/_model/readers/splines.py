"""SplineTransformer: each basis function is a polynomial between two knots."""

import math
from functools import cache
from typing import Any

import numpy as np

from .columnwise import columnwise
from .registry import require_option
from .steps import AnyStep, Floats, Pieces, floats, origins
from .table import Table
from .values import UnreadableError

HIGHEST_DEGREE = 3


def taylor_series(basis: Any, breaks: Floats, degree: int) -> Floats:
    """The coefficients of one of SciPy's B-splines, by piece, basis function and power."""
    return np.stack([basis(origins(breaks), nu=n) / math.factorial(n) for n in range(degree + 1)], axis=-1)


def splines(step: Any, table: Table) -> Table:
    if not 1 <= step.degree <= HIGHEST_DEGREE:
        raise UnreadableError(step, f"its degree is {step.degree}")
    require_option(step, "extrapolation", "constant", "continue", "linear")
    # Beyond the knots, scikit-learn then counts one degree more for each further column.
    if (step.extrapolation, step.degree) == ("linear", 1) and len(table) > 1:
        raise UnreadableError(step, 'its extrapolation is "linear" with a degree of 1, where "continue" would be read')
    count = step.n_features_out_ // len(table)

    @cache
    def taylor(source: int) -> tuple[Floats, Floats]:
        spline = step.bsplines_[source]
        knots = floats(spline.t[step.degree : -step.degree])
        if (np.diff(knots) <= 0).any():
            raise UnreadableError(step, "it has a knot twice")
        polynomials = taylor_series(spline, knots, step.degree)
        if step.extrapolation != "continue":
            polynomials[[0, -1], :, 1 if step.extrapolation == "constant" else 2 :] = 0
        return knots, polynomials

    def form(place: int) -> list[AnyStep]:
        knots, polynomials = taylor(place // count)
        return [Pieces(knots, polynomials[:, place % count])]

    return columnwise(step, table, np.repeat(range(len(table)), count).tolist(), form, is_monotone=False)
