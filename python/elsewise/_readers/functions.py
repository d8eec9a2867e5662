"""Steps that apply a formula: FunctionTransformer and PolynomialFeatures."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .columnwise import columnwise
from .steps import Clip, Step
from .table import Table, is_sparse
from .tracer import UntraceableError, monomial, traced, tracers
from .values import UnreadableError, Value

KEEPERS = ("check_array", "asarray", "array", "float64", "toarray", "todense")
"""Functions of NumPy, SciPy and scikit-learn that change only the container."""


def traced_values(step: Any, table: Table, function: Callable[[Any], Any]) -> list[Value]:
    try:
        return traced(function(tracers(table, step)))
    except UntraceableError as error:
        raise UnreadableError(step, f"it {error}") from error
    except Exception as error:
        raise UnreadableError(step, "it does more than arithmetic on a cell") from error


class DenseAlready(np.ndarray[Any, Any]):
    """Stands for a sparse matrix in a function that makes one dense."""

    def toarray(self) -> Any:
        return np.asarray(self)

    todense = toarray


def function(step: Any, table: Table) -> Table:
    inner, keywords = getattr(step.func, "func", step.func), step.kw_args or {}
    is_own = str(getattr(inner, "__module__", "")).startswith(("numpy", "scipy", "sklearn"))
    if inner is None or (is_own and inner.__name__ in KEEPERS and "dtype" not in keywords):
        return table.after(step.transform).holding(table.values, step)
    if step.func is np.clip:
        ends = [keywords.get(f"a_{end}", keywords.get(end)) for end in ("min", "max")]
        lows = np.broadcast_to(-np.inf if ends[0] is None else ends[0], len(table))
        highs = np.broadcast_to(np.inf if ends[1] is None else ends[1], len(table))
        return columnwise(step, table, range(len(table)), lambda p: [Clip(float(lows[p]), float(highs[p]))])

    def on_tracers(cells: Any) -> Any:
        if step.validate:
            return step.func(np.asarray(cells), **keywords)
        return step.func(cells.view(DenseAlready) if is_sparse(table.rows) else cells, **keywords)

    return table.after(step.transform).holding(traced_values(step, table, on_tracers), step)


def polynomial(step: Any, table: Table) -> Table:
    """Only powers of a single column are maps."""
    powers = step.powers_
    if (np.count_nonzero(powers, axis=1) > 1).any():
        raise UnreadableError(step, "it multiplies one column by another")
    if powers.max() > 3:
        raise UnreadableError(step, f"its degree is {powers.max()}")
    forms = [[Step("multiply", 0), Step("add", 1)], [], [monomial(2)], [monomial(3)]]
    return columnwise(step, table, powers.argmax(axis=1), lambda p: forms[powers[p].max()], is_monotone=False)
