"""Asks the model itself which cells it takes: which levels, and in which columns a missing one."""

from collections.abc import Sequence
from typing import Any

from .predictor import Predictor


def levels_taken(predictor: Predictor, label: Any, cells: list[Any]) -> list[Any]:
    """Those of the cells, which are numbers or names of levels, for which the model has an output."""
    if not cells or predictor.takes({label: cells}):
        return cells
    half = len(cells) // 2
    return levels_taken(predictor, label, cells[:half]) + levels_taken(predictor, label, cells[half:]) if half else []


def columns_taking(predictor: Predictor, groups: Sequence[dict[Any, Any]]) -> list[Any]:
    """Each group has a cell for some columns that the model treats alike. Gives those in which it takes that cell."""

    def takes(cells: dict[Any, Any]) -> bool:
        return predictor.takes({label: [cell] for label, cell in cells.items()})

    together = {label: cell for group in groups for label, cell in group.items()}
    if len(groups) > 1 and takes(together):
        return list(together)
    return [label for group in groups if takes(group) for label in group]


def optional_columns(predictor: Predictor, groups: Sequence[Sequence[Any]]) -> tuple[Any, ...]:
    """Those in which the model takes a missing cell."""
    gaps = [dict.fromkeys(group) for group in groups]
    return tuple(columns_taking(predictor, gaps))
