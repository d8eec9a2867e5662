"""Imputers and indicators. What a missing cell becomes is read off the probe, so only the other cells matter here."""

from typing import Any

import numpy as np
import pandas as pd

from .columnwise import columnwise
from .steps import AnyStep, Pieces, Step, below, flat, floats
from .table import Table, holds_float32
from .values import Coded, Map, UnreadableError


def marker_of(step: Any, table: Table) -> Any:
    """What stands for a missing cell. A number is compared in the type of the cells."""
    marker = step.missing_values
    if isinstance(marker, float) and all(holds_float32(table.rows, place) for place in range(len(table))):
        return float(np.result_type(np.zeros(1, np.float32), marker).type(marker))
    return marker


def indication(marker: Any) -> list[AnyStep]:
    if pd.isna(marker) or isinstance(marker, str):
        return [Step("multiply", 0)]
    return [flat([float(below(marker)), marker], [0, 1, 0])]


def replacement(marker: float, fill: float) -> Pieces:
    breaks = floats([float(below(marker)), marker])
    return Pieces(breaks, floats([[breaks[0], 1], [fill, 0], [marker, 1]]))


def imputed(step: Any, table: Table, kept: list[int], fills: Any) -> Table:
    marker = marker_of(step, table)
    for place in kept:
        table.note_codes(table.values[place], [step.missing_values])
    flagged = step.indicator_.features_.tolist() if step.add_indicator else []

    def form(place: int) -> list[AnyStep]:
        if place >= len(kept):
            return indication(marker)
        if pd.isna(marker):
            return []
        is_number = isinstance(table.values[kept[place]], Map) and not isinstance(marker, str)
        return [replacement(marker, fills[kept[place]])] if is_number else [Step("add", 0)]

    return columnwise(step, table, kept + flagged, form, is_monotone=bool(pd.isna(marker)), keeps_cells=True)


def simple(step: Any, table: Table) -> Table:
    fills = step.statistics_
    for value, fill in zip(table.values, fills, strict=True):
        if isinstance(value, Map | Coded) and value.is_cell and step.strategy != "most_frequent":
            table.probe.survey.fills[value.column].append(fill)
    kept = [place for place, fill in enumerate(fills) if step.keep_empty_features or not pd.isna(fill)]
    return imputed(step, table, kept, fills)


def from_other_cells(step: Any, table: Table) -> Table:
    """A complete row passes unchanged. One with a missing cell is left to the model itself."""
    if not pd.isna(step.missing_values):
        raise UnreadableError(step, f"it fills in {step.missing_values} from the other cells")
    is_empty = step._is_empty_feature if hasattr(step, "_is_empty_feature") else ~step._valid_mask
    if step.keep_empty_features and np.any(is_empty):
        raise UnreadableError(step, "it keeps an empty column")
    for value in table.values:
        if isinstance(value, Map | Coded):
            table.probe.columns[value.column].takes_missing = False
    return imputed(step, table, np.flatnonzero(~is_empty).tolist(), None)


def indicator(step: Any, table: Table) -> Table:
    steps = indication(marker_of(step, table))
    return columnwise(step, table, step.features_.tolist(), lambda _: steps)
