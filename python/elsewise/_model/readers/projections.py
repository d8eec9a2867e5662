"""Steps that choose some columns, or mix them linearly."""

from typing import Any

from .table import Table


def selector(step: Any, table: Table) -> Table:
    return table.after(step.transform).holding([table.values[p] for p in step.get_support(indices=True)], step)


def projection(step: Any, table: Table) -> Table:
    return table.after(step.transform).holding(table.mixed_by(step, step.transform), step)
