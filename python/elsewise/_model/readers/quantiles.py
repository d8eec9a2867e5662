"""QuantileTransformer: lines between the quantiles, with a jump on both sides of one that is repeated."""

from typing import Any

import numpy as np

from .columnwise import columnwise
from .registry import require_option
from .steps import AnyStep, Clip, Floats, Pieces, Step, below, floats, origins, samples
from .table import Table, is_sparse
from .values import UnreadableError

EDGE = 1e-7
"""With a normal output, a value this near to an end counts as the end, and no rank is nearer than this to 0 or 1."""


def ranks(quantiles: Floats, references: Floats, edge: float) -> Pieces:
    knots, firsts, counts = np.unique(quantiles, return_index=True, return_counts=True)
    arriving, leaving = references[firsts], references[firsts + counts - 1]
    bottom = max(knots[0], float(below(knots[0] + edge)))
    top = min(float(below(knots[-1])), knots[-1] - edge)
    breaks = np.unique(np.concatenate([knots, below(knots[counts > 1]), [bottom, top]]))

    # Each piece lies on the line that leaves the last knot below its upper end, unless it is one repeated knot.
    ends = samples(breaks)
    before = np.clip(np.searchsorted(knots, ends) - 1, 0, None)
    slopes = np.append((arriving[1:] - leaving[:-1]) / np.diff(knots), 0)[before]
    polynomials = np.column_stack([leaving[before] + slopes * (origins(breaks) - knots[before]), slopes])
    repeated = np.searchsorted(breaks, knots[counts > 1])
    polynomials[repeated, 0], polynomials[repeated, 1] = ((arriving + leaving) / 2)[counts > 1], 0
    polynomials[ends > top] = 1, 0
    polynomials[ends <= bottom] = 0, 0
    return Pieces(breaks, polynomials)


def quantiles(step: Any, table: Table) -> Table:
    is_normal = require_option(step, "output_distribution", "normal", "uniform") == "normal"
    if is_sparse(table.rows) and (is_normal or step.ignore_implicit_zeros):
        raise UnreadableError(step, "it passes over the zeros of a sparse matrix")
    least = EDGE - float(np.spacing(1))

    def form(place: int) -> list[AnyStep]:
        uniform = ranks(floats(step.quantiles_[:, place]), floats(step.references_), EDGE if is_normal else 0)
        return [uniform, Clip(least, 1 - least), Step("normal_quantile")] if is_normal else [uniform]

    return columnwise(step, table, range(len(table)), form)
