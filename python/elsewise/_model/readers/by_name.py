"""What the steps share that take a frame, work on the columns that they name, and pass the others on."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from .columnwise import columnwise
from .steps import AnyStep
from .table import Table
from .values import UnreadableError, is_binned


def require_known_options(step: Any, known: str) -> None:
    """An option of a later release may change the output, unless it is left at its default."""
    for name, parameter in inspect.signature(type(step).__init__).parameters.items():
        value = getattr(step, name, parameter.default)
        if name not in known.split() and repr(value) != repr(parameter.default):
            raise UnreadableError(step, f"its option {name} is not known")


def names_in(step: Any, table: Table) -> list[Any]:
    return list(table.rows.columns if isinstance(table.rows, pd.DataFrame) else step.feature_names_in_)


def with_categories(step: Any, table: Table, known: Mapping[Any, Iterable[Any] | None]) -> Table:
    """`known` has the levels that the step lists for each column that it encodes. A number in bins stays a number.

    A step that lists none for a column need not treat all unknown levels alike.
    """
    values, names = list(table.values), names_in(step, table)
    for name, levels in known.items():
        if not is_binned(values[place := names.index(name)]):
            values[place] = coded = table.as_category(place, step, None if levels is None else list(levels))
            if levels is None:
                table.probe.columns[coded.column].takes_unknown = False
    return replace(table, values=values)


def by_name(
    step: Any,
    table: Table,
    made: Mapping[Any, Any] | None = None,
    form: Callable[[Any], Sequence[AnyStep]] = lambda _: [],
    transform: Callable[[Any], Any] | None = None,
    names: Sequence[Any] | None = None,
) -> Table:
    """Each output follows from the input of its own name, or of the name that `made` has for it.

    `form` gives the steps of an output, from its name. `names` has those of the outputs, if they are not in a frame.
    """
    transform = transform or step.transform
    inputs = names_in(step, table)
    outputs = list(table.after(transform).rows.columns if names is None else names)
    sources = [(made or {}).get(name, name) for name in outputs]
    if len(set(inputs)) < len(inputs) or len(set(outputs)) < len(outputs) or not set(sources) <= set(inputs):
        raise UnreadableError(step, "its outputs cannot be traced to its inputs by name")
    places = list(map(inputs.index, sources))
    return columnwise(step, table, places, lambda place: form(outputs[place]), keeps_cells=True, transform=transform)
