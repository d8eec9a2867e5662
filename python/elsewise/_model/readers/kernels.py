"""Kernel methods whose kernel is linear, and so are they."""

from typing import Any

from .projections import projection
from .registry import library_class
from .table import Table
from .values import Outputs, UnreadableError


def degree(kernel: Any) -> float:
    """Of a Gaussian process's kernel, as a polynomial in a new row."""
    library, kind = library_class(kernel)
    if library == "sklearn" and kind in ("Sum", "Product"):
        both = degree(kernel.k1), degree(kernel.k2)
        return max(both) if kind == "Sum" else sum(both)
    if library == "sklearn" and kind == "Exponentiation" and kernel.exponent == 1:
        return degree(kernel.kernel)
    known = {"ConstantKernel": 0, "WhiteKernel": 0, "DotProduct": 1}
    return known[kind] if library == "sklearn" and kind in known else float("inf")


def gaussian_process(model: Any, table: Table, method: str) -> Outputs:
    if degree(model.kernel_) > 1:
        raise UnreadableError(model, "its kernel is not linear")
    return Outputs("values", table.mixed_by(model, model.predict))


def components(step: Any, table: Table) -> Table:
    if step.kernel != "linear" and (step.kernel != "poly" or step.degree != 1):
        raise UnreadableError(step, "its kernel is not linear")
    return projection(step, table)
