"""Steps that apply a formula: a user's own, powers, a cast or weights."""

from functools import partial
from typing import Any

import numpy as np
from sklearn.utils import check_array

from .columnwise import columnwise
from .steps import Step, monomial
from .table import Table
from .tracing import traced
from .values import UnreadableError


def function(step: Any, table: Table) -> Table:
    if step.func is None:
        return table.after(step.transform).holding(table.values, step)
    checks = [partial(check_array, accept_sparse=step.accept_sparse)] * bool(step.validate)
    values = traced(step, table, *checks, partial(step.func, **step.kw_args or {}))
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


def cast(step: Any, table: Table) -> Table:
    """skl2onnx's CastTransformer."""
    return table.after(step.transform).holding(traced(step, table, lambda cells: cells.astype(step.dtype)), step)


def term_weights(step: Any, table: Table) -> Table:
    if step.norm or step.sublinear_tf:
        raise UnreadableError(step, "it normalises each row" if step.norm else "it jumps at 0")
    return columnwise(step, table, range(len(table)), lambda p: [Step("multiply", step.idf_[p] if step.use_idf else 1)])
