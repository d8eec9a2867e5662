"""Steps that apply a formula: FunctionTransformer and PolynomialFeatures."""

from dataclasses import replace
from typing import Any

import numpy as np

from .columnwise import columnwise
from .steps import Step
from .table import Table
from .tracer import monomial
from .tracing import Array, traced
from .values import Coded, UnreadableError

KEEPERS = ("check_array", "asarray", "array", "float64", "toarray", "todense")
"""Functions of NumPy, SciPy and scikit-learn that change only the container."""


def function(step: Any, table: Table) -> Table:
    inner, keywords = getattr(step.func, "func", step.func), step.kw_args or {}
    is_own = str(getattr(inner, "__module__", "")).startswith(("numpy", "scipy", "sklearn"))
    if inner is None or (is_own and inner.__name__ in KEEPERS and "dtype" not in keywords):
        return table.after(step.transform).holding(table.values, step)

    def on_tracers(cells: Any) -> Any:
        return step.func(np.asarray(cells).view(Array) if step.validate else cells, **keywords)

    # The function may fill in missing text, which a later encoder would list as a level.
    result = replace(table, values=traced(step, table, on_tracers))
    values = [result.as_category(p, step) if isinstance(v, Coded) else v for p, v in enumerate(result.values)]
    return table.after(step.transform).holding(values, step)


def polynomial(step: Any, table: Table) -> Table:
    """Only powers of a single column are maps."""
    powers = step.powers_
    if (np.count_nonzero(powers, axis=1) > 1).any():
        raise UnreadableError(step, "it multiplies one column by another")
    if powers.max() > 3:
        raise UnreadableError(step, f"its degree is {powers.max()}")
    forms = [[Step("multiply", 0), Step("add", 1)], [], [monomial(2)], [monomial(3)]]
    return columnwise(step, table, powers.argmax(axis=1), lambda p: forms[powers[p].max()], is_monotone=False)
