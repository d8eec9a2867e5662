"""What all the steps share in which each output follows from one input."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .steps import AFFINE, TO_FLOAT32, AnyStep, Pieces, flat, in_float32, samples
from .table import Table, column_of, holds_float32, numbers_of
from .values import Coded, Map, Sum, UnreadableError, Value, name_of

Form = Callable[[int], Sequence[AnyStep]]
"""The steps that give the output at a place from the number at its source."""


def columnwise(
    step: Any,
    table: Table,
    sources: Sequence[int],
    form: Form,
    *,
    is_monotone: bool = True,
    keeps_cells: bool = False,
    transform: Callable[[Any], Any] | None = None,
) -> Table:
    """`sources` has the place of each output's input. `form` is needed only for a number that is not in bins.

    With `keeps_cells`, an output without steps is the input itself, even where that is text.
    `transform` is the step's own, unless it is given.
    """
    transform = transform or step.transform
    output = table.after(transform)
    bins = {
        place: value.bins.polynomials[:, 0] if value.labels is None else value.labels
        for place, value in enumerate(table.values)
        if isinstance(value, Map) and value.bins
    }
    answers = answers_for(transform, table, bins) if bins else None
    values: list[Value] = []
    for place, source in enumerate(sources):
        value = table.values[source]
        if isinstance(value, Coded):
            values.append(value if keeps_cells and not form(place) else table.as_category(source, step))
        elif isinstance(value, Sum):
            values.append(after_mix(step, value, form(place)))
        elif value.bins:
            values.append(rebinned(value, value.bins, answers, place))
        else:
            steps = form(place)
            is_flat = bool(steps) and isinstance(steps[-1], Pieces) and steps[-1].is_flat
            if holds_float32(output.rows, place):
                steps = [TO_FLOAT32, *steps] if is_flat else in_float32(steps)
            if is_flat and value.bent_by:
                raise UnreadableError(step, f"it bins what {value.bent_by} has bent")
            is_bent = not is_monotone and not is_flat and bool(form(place))
            values.append(replace(value.then(steps), bent_by=name_of(step) if is_bent else value.bent_by))
    return output.holding(values, step)


def answers_for(transform: Callable[[Any], Any], table: Table, bins: dict[int, Any]) -> Any:
    """What a step makes of each bin.

    A number outside a discretiser's edges becomes a missing cell. Where the step refuses that, the model has no output,
    and the nearest bin stands in, so nothing is gained by going there.
    """

    def taken(place: int, cells: Any) -> Any:
        try:
            if pd.isna(cells).any():
                table.ask(transform, {place: cells})
        except UnreadableError:
            return pd.Series(cells).ffill().bfill().to_numpy()
        return cells

    return table.ask(transform, {place: taken(place, cells) for place, cells in bins.items()})


def rebinned(value: Map, bins: Pieces, answers: Any, place: int) -> Map:
    count = len(bins.polynomials)
    cells = np.asarray(column_of(answers, place))[:count]
    is_text = any(isinstance(cell, str) for cell in cells)
    pieces = flat(bins.breaks, np.arange(count) if is_text else numbers_of(answers, place)[:count])
    return replace(value, steps=(*value.steps[:-1], pieces), labels=cells)


def after_mix(step: Any, mix: Sum, steps: Sequence[AnyStep]) -> Sum:
    if any(each.kind not in (*AFFINE, "clip") and each != TO_FLOAT32 for each in steps):
        raise UnreadableError(step, f"it is not affine, and follows a mix of columns from {mix.made_by}")
    return mix.then(steps)


def asked_bins(transform: Callable[[Any], Any], table: Table, breaks: dict[int, Any]) -> Callable[[int, int], Pieces]:
    """For a step that is constant between the `breaks` of each input: the bins of a source's output at a place."""
    answers = table.ask(transform, {place: samples(some) for place, some in breaks.items()}) if breaks else None
    return lambda source, place: flat(breaks[source], numbers_of(answers, place)[: len(breaks[source]) + 1])
