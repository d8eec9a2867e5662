import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from . import _core, _frames

FIGURES: dict[str, Any] = {
    "cf_row": "int64",
    "cf_option": "Int64",
    "cf_status": str,
    "cf_distance": float,
    "cf_lower_bound": float,
    "cf_before": float,
    "cf_after": float,
    "cf_lof": float,
    "cf_changes": "Int64",
    "cf_note": str,
}


class Result:
    """The answers for some rows. It prints, and shows in a notebook, as a table of changes."""

    def __init__(self, answers: _core.Answers, rows: pd.DataFrame, read: list[int], ranged: list[str]) -> None:
        self._answers, self._rows, self._read, self._ranged = answers, rows.copy(), set(read), ranged
        self._lines: list[tuple[int, int | None, _core.Explanation, _core.Answer | None]] = []
        for row, result in enumerate(answers.results):
            self._lines += [(row, n + 1, result, one) for n, one in enumerate(result.answers)] or [
                (row, None, result, None)
            ]

    def to_frame(self) -> pd.DataFrame:
        """The columns of the CSV: a line for each answer, or one for a row that has none.

        The input's index and dtypes are kept. A column that must hold a fraction or a missing value, and cannot, gets
        the nearest dtype that can.
        """
        figures: list[tuple[Any, ...]] = []
        for row, option, result, one in self._lines:
            if one is None:
                bound = result.lower_bound if result.status == "not_found" else None
                figures.append((row, None, result.status, None, bound, result.before, None, None, None, result.note))
            else:
                own = one.status, one.distance, one.lower_bound, result.before, one.after, one.lof, len(one.changes)
                figures.append((row, option, *own, result.note))
        frame = pd.DataFrame(figures, columns=list(FIGURES)).astype(FIGURES)
        inputs = self._rows.iloc[frame.cf_row.to_numpy()]
        cells = [one.cells if one else [] for *_, one in self._lines]
        columns = [frame]
        for place, (name, column) in enumerate(inputs.items()):
            if place in self._read:
                values = [
                    None if not new else (old if new[place] == text else _frames.from_cell(new[place], column.dtype))
                    for new, old, text in zip(cells, column.astype(object), _frames.to_cells(column), strict=True)
                ]
                column = _frames.to_column(values, column.dtype)
            columns.append(column.reset_index(drop=True).to_frame(name))
        ranges = [{change.feature: change.range for change in one.changes} if one else {} for *_, one in self._lines]
        for feature in self._ranged:
            ends = [line.get(feature) or (np.nan, np.nan) for line in ranges]
            columns.append(pd.DataFrame(ends, columns=[f"cf_min_{feature}", f"cf_max_{feature}"], dtype=float))
        for name in [*FIGURES, *(f"cf_{end}_{feature}" for feature in self._ranged for end in ("min", "max"))]:
            if name in inputs.columns:
                raise _core.InputError(
                    f'the answers have a column "{name}" of their own; rename or remove the rows\' one'
                )
        return pd.concat(columns, axis=1).set_axis(inputs.index)

    def changes(self) -> pd.DataFrame:
        """A line for each change of each answer, or one for a row that has none, under the row's label."""
        lines, rows = [], []
        for row, option, result, one in self._lines:
            start = {"option": option, "status": (one or result).status}
            end = {
                "before": result.before,
                "after": one and one.after,
                "distance": one and one.distance,
                "note": result.note,
            }
            moves = [{"feature": c.feature, "from": c.old, "to": c.new} for c in (one.changes if one else [])] or [{}]
            lines += [start | move | end for move in moves]
            rows += [row] * len(moves)
        names = ["option", "status", "feature", "from", "to", "before", "after", "distance", "note"]
        return pd.DataFrame(lines, columns=names).astype({"option": "Int64"}).set_axis(self._rows.index[rows])

    def sentences(self) -> "pd.Series[str]":
        """A plain sentence for each line of `to_frame`."""
        labels = self._rows.index[[row for row, *_ in self._lines]]
        return pd.Series(self._answers.sentences(), index=labels, dtype=str, name="sentence")

    def write(self, path: str | os.PathLike[str]) -> None:
        """Writes a .csv, .json or .html file, as `--out` does."""
        self._answers.write(Path(path))

    def __repr__(self) -> str:
        return self._answers.text()

    def _repr_html_(self) -> str:
        return self.changes().astype({"option": object}).fillna({"option": ""}).to_html(na_rep="", max_rows=60)
