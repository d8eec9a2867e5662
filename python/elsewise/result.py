"""The answers of one call."""

import datetime
import html
import json
import os
import warnings
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from . import _core, _tables
from ._data import frames
from ._data.answers import ReadColumn
from ._data.inputs import to_path
from ._lines import FIGURES
from ._pickles import RESULT_FORMAT, page_data, result_fields, start_unpickling
from ._progress import Report, Stop, progress_bar
from .errors import InputTypeError

WORK: dict[str, Any] = {
    "stop_reason": str,
    "passes": "int64",
    "nodes": "int64",
    "lof_queries": "int64",
    "improvements": object,
}


def plain(value: Any) -> Any:
    """The library's results as dicts."""
    if isinstance(value, list):
        return [plain(item) for item in value]
    if not isinstance(value, _core.Explanation | _core.Answer | _core.Change):
        return value
    names = [name for name, member in vars(type(value)).items() if isinstance(member, property)]
    return {name: plain(getattr(value, name)) for name in names}


def with_attributes(value: Any) -> Any:
    if isinstance(value, list):
        return [with_attributes(item) for item in value]
    if not isinstance(value, dict):
        return value
    return SimpleNamespace(**{name: with_attributes(part) for name, part in value.items()})


def written(answers: _core.Answers, labels: list[str]) -> dict[str, Any]:
    """All that the answers can write without the model. A file that they refuse to be has the message in its place."""
    files: dict[str, bytes | str] = {}
    for name, kind in _core.Format.__members__.items():
        try:
            files[name] = answers.content(kind, labels)
        except _core.InputError as refusal:
            files[name] = str(refusal)
    texts = {"text": answers.text(labels), "sentences": answers.sentences(), "cautions": answers.cautions()}
    return texts | {"results": plain(answers.results), "files": files}


class WrittenAnswers:
    """Stands for the library's Answers in a copy of a Result, since only the gate can make those."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self.fields = fields
        self.results: list[_core.Explanation] = with_attributes(fields["results"])

    def text(self, labels: list[str], /) -> str:
        return str(self.fields["text"])

    def cautions(self) -> list[str]:
        return list(self.fields["cautions"])

    def sentences(self) -> list[str]:
        return list(self.fields["sentences"])

    def content(self, kind: _core.Format, labels: list[str], /) -> bytes:
        content: bytes | str = self.fields["files"][kind.name]
        if isinstance(content, str):
            raise _core.InputError(content)
        return content

    def reasons(self, row: int, report: Report | None, /) -> str:
        """They need the model."""
        return "{}"

    def write(self, path: Path, labels: list[str], report: Report, /) -> None:
        _core.write_file(path, self.content(_core.format_of(path), labels))


def as_cell(value: float | str | None) -> str | None:
    return value if value is None or isinstance(value, str) else repr(value).removesuffix(".0")


def own_value(change: _core.Change) -> float | str | None:
    """None for an empty cell. The changes of a pickle may not say whether they fill one, and then do not."""
    return None if getattr(change, "is_filled", False) else change.old


class Result:
    """The answers of `explain`. It prints, and shows in a notebook, as a table of changes.

    Frames and Series come in pandas, under the rows' own labels, which need not be unique.

    A pickle or copy has no model, so ask for `letters` first.
    """

    def __init__(self, answers: _core.Answers, rows: pd.DataFrame, read: list[ReadColumn], ranged: list[str]) -> None:
        self._rows, self._ranged = rows.copy(), ranged
        names = frames.names_of(rows.columns.tolist())
        self._read = {names[column.place]: column for column in read}
        self._take(answers)

    def __reduce__(self) -> tuple[Any, ...]:
        own = self._answers
        answers = own.fields if isinstance(own, WrittenAnswers) else written(own, self._labels())
        read = {name: dict(vars(column)) for name, column in self._read.items()}
        fields = {"answers": answers, "rows": self._rows, "read": read, "ranged": self._ranged}
        return start_unpickling, (type(self), RESULT_FORMAT, _core.version), (RESULT_FORMAT, fields)

    def __setstate__(self, state: Any) -> None:
        fields = result_fields(state)
        self._rows, self._ranged = fields["rows"], fields["ranged"]
        self._read = {name: ReadColumn(**column) for name, column in fields["read"].items()}
        self._take(WrittenAnswers(fields["answers"]))

    def _take(self, answers: _core.Answers | WrittenAnswers) -> None:
        self._answers = answers
        self._lines: list[tuple[int, int | None, _core.Explanation, _core.Answer | None]] = []
        for row, result in enumerate(answers.results):
            self._lines += [(row, n + 1, result, one) for n, one in enumerate(result.answers)] or [
                (row, None, result, None)
            ]

    def _labels(self) -> list[str]:
        """The rows' names, or none if the index only counts the rows."""
        index = self._rows.index
        if index.name is None and index.equals(pd.RangeIndex(len(index))):
            return []
        return frames.names_of(", ".join(map(str, label)) if isinstance(label, tuple) else label for label in index)

    def to_frame(self) -> pd.DataFrame:
        """The CSV's columns: a line for each answer, or one for a row that has none.

        A column keeps its dtype unless that cannot hold an answer, or the lack of one: `int8` may become `int64`, and
        `int64` may become `float64` or `Int64`. `float32` becomes `float64` in a derived column, and where it would
        round an answer that the model reads in double precision.
        """
        figures: list[tuple[Any, ...]] = []
        for row, option, result, one in self._lines:
            if one is None:
                bound = result.lower_bound if result.status == "not_found" else None
                figures.append((row, None, result.status, None, bound, result.before, None, None, None, result.note))
            else:
                own = one.status, one.distance, one.lower_bound, result.before, one.after, one.lof, len(one.changes)
                figures.append((row, option, *own, result.note))
        columns = [frames.to_array([line[at] for line in figures], dtype) for at, dtype in enumerate(FIGURES.values())]
        inputs = self._rows.take(columns[0])
        names, cells = frames.names_of(inputs.columns.tolist()), [one.cells if one else [] for *_, one in self._lines]
        for place, (name, old, dtype) in enumerate(zip(names, frames.values_of(inputs), inputs.dtypes, strict=True)):
            if read := self._read.get(name):
                columns.append(read.answered(old, dtype, [line[read.place] if line else None for line in cells]))
            else:
                columns.append(inputs.iloc[:, place].reset_index(drop=True))
        ranges = [{change.feature: change.range for change in one.changes} if one else {} for *_, one in self._lines]
        for feature in self._ranged:
            columns += list(np.reshape([line.get(feature) or (np.nan, np.nan) for line in ranges], (-1, 2)).T)
        ends_names = [f"cf_{end}_{feature}" for feature in self._ranged for end in ("min", "max")]
        for name in [*FIGURES, *ends_names]:
            if name in names:
                raise _core.InputError(
                    f'the answers have a column "{name}" of their own; rename or remove the rows\' one'
                )
        frame = pd.DataFrame(dict(enumerate(columns)))
        frame.columns = pd.Index([*FIGURES, *inputs.columns.tolist(), *ends_names], tupleize_cols=False)
        frame.index = inputs.index
        return frame

    def changes(self, as_text: bool = False) -> pd.DataFrame:
        """A line for each change, except in derived columns, or one for a row that has none.

        `from` is missing where an empty cell is filled. With `as_text`, `from` and `to` are all text, as Parquet needs.
        """
        shown = as_cell if as_text else lambda value: value
        lines, rows = [], []
        for row, option, result, one in self._lines:
            start = {"option": option, "status": (one or result).status}
            end = {
                "before": result.before,
                "after": one and one.after,
                "distance": one and one.distance,
                "note": result.note,
            }
            moves = [
                {"feature": c.feature, "from": shown(own_value(c)), "to": shown(c.new)}
                for c in (one.changes if one else [])
            ] or [{}]
            lines += [start | move | end for move in moves]
            rows += [row] * len(moves)
        names = ["option", "status", "feature", "from", "to", "before", "after", "distance", "note"]
        dtypes = {"option": "Int64"} | (dict.fromkeys(["feature", "from", "to"], "string") if as_text else {})
        return pd.DataFrame(lines, columns=names).astype(dtypes).set_axis(self._rows.index[rows])

    def sentences(self) -> "pd.Series[str]":
        """A plain sentence for each line of `to_frame`."""
        labels = self._rows.index[[row for row, *_ in self._lines]]
        return pd.Series(self._answers.sentences(), index=labels, dtype=str, name="sentence")

    def letters(
        self,
        template: str | os.PathLike[str] | None = None,
        *,
        html: bool = False,
        id: Any = None,
        language: str = "en",
        sender: str | None = None,
        date: datetime.date | str | None = None,
        stop: Stop | None = None,
        progress: bool = True,
    ) -> "pd.Series[str]":
        """A notice for each row: the decision, its principal reasons, and what would change it.

        The stated rules need `actionable`, and a `direction` for each number in it; see docs/guide/notices.md.

        Args:
            template: The path of your own Mustache template, .txt or .html.
            html: Whether a notice is a printable page.
            id: The column that gives a letter's reference. By default "id", if there is one. The index is no column.
            language: "en", "es" or "de".
            sender: Your name and address.
            date: A date, or a text such as "2027-01-31". By default today.
        """
        if isinstance(self._answers, WrittenAnswers):
            raise _core.InputError("letters need the model, which a pickled Result lacks; ask for them before pickling")
        path = None if template is None else to_path(template, "template")
        day = date.isoformat().partition("T")[0] if isinstance(date, datetime.date) else date
        for name, given in {"language": language, "sender": sender, "date": day}.items():
            if not isinstance(given, str) and (given is not None or name == "language"):
                raise InputTypeError(f"{name} cannot be {given!r}")
        with progress_bar(len(self._rows), progress, stop) as report:
            texts = self._answers.letters(
                path,
                bool(html),
                "" if id is None else frames.to_text(id),
                frames.to_text(language),
                frames.to_text(sender or ""),
                None if day is None else frames.to_text(day),
                report,
            )
        for caution in self._answers.cautions():
            warnings.warn(caution, stacklevel=2)
        return pd.Series(texts, index=self._rows.index, dtype=str, name="letter")

    def work(self) -> pd.DataFrame:
        """Each row's stop reason, counts of work, and the heuristics that improved its answer."""
        results = self._answers.results
        # A pickle of release 0.2.0 has no improvements.
        types = {name: kind for name, kind in WORK.items() if all(hasattr(result, name) for result in results[:1])}
        lines = [[getattr(result, name) for name in types] for result in results]
        return pd.DataFrame(lines, columns=list(types)).astype(types).set_axis(self._rows.index)

    def plot(self, ax: Any = None) -> Any:
        """Draws the first answers with their reasons, on `ax` or a new figure, and returns the Axes.

        It needs the extra `plot`.
        """
        from . import plot

        return plot.draw(self, ax=ax)

    def to_json(self) -> str:
        """What `write` puts in a .json file."""
        return self._answers.content(_core.Format.json, []).decode()

    def _page_data(self) -> dict[str, Any]:
        """What the page is drawn from, but for the reasons. A pickle has it only within the page."""
        page = self._answers.content(_core.Format.html, self._labels()).decode()
        data: dict[str, Any] = json.loads(page.partition('id="data">')[2].partition("</script>")[0])
        return page_data(data, self._rows.index)

    def _reasons(self, row: int, report: Report | None = None) -> dict[str, Any]:
        """What the page has of a row's reasons, which this call finds."""
        found: dict[str, Any] = json.loads(self._answers.reasons(row, report))
        return found

    def write(self, path: str | os.PathLike[str], *, progress: bool = True) -> None:
        """Writes a .csv, .json, .html, .parquet or .xlsx file to `path`, as `--out` does.

        The last two need the extra `tables`. They hold `to_frame()`, after the rows' labels unless those only count
        rows.
        """
        file = to_path(path, "path")
        if _tables.is_converted(file):
            frame = self.to_frame()
            # An index that is also a column is there already.
            has_labels = bool(self._labels()) and not set(frame.index.names) <= set(frame.columns)
            return _tables.write_frame(frame.reset_index(drop=not has_labels, allow_duplicates=True), file)
        with progress_bar(len(self._rows), progress) as report:
            self._answers.write(file, self._labels(), report)

    def __repr__(self) -> str:
        return self._answers.text(self._labels())

    def _repr_html_(self) -> str:
        table = self.changes().astype({"option": object}).fillna({"option": ""}).to_html(na_rep="", max_rows=60)
        criteria = {getattr(result, "criterion", "") for _, _, result, _ in self._lines} - {""}
        lines = [*(f"Counts as accepted: {criterion}." for criterion in criteria), *self._answers.cautions()]
        return table + "".join(f"<p>{html.escape(line)}</p>" for line in lines)
