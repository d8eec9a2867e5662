"""A result in matplotlib, as the page of answers draws it: each change against the data.

Everything lies on one Axes, as a column of blocks. Its x runs from 0 to 1, and its y down from the top, in points.
"""

import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from .errors import InputTypeError
from .result import Result

try:
    from matplotlib import pyplot
    from matplotlib.axes import Axes
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import text_to_path
except ModuleNotFoundError as error:
    raise ModuleNotFoundError('a plot needs matplotlib: pip install "elsewise[plot]"', name=error.name) from error

Json = dict[str, Any]

INK, SOFT, GOOD, BAR = "#1c2430", "#566173", "#0b6e5c", "#c9d1dd"
POINTS_PER_INCH = 72
WIDTH, MARGIN = 340, 12
"""Of a new figure, in points. It stays legible when it is shrunk to a phone's width."""
TALLEST = 2000
"""No further answer is begun below this."""
LETTER_WIDTH, LINE_HEIGHT = 0.5, 1.3
"""As shares of the font's size. The width is a first guess, which is then measured."""
SMALL = 9
FILLED = 0.95
"""The share of its room that text may take, as hinting makes it a little wider on a screen."""
SMALLEST_SCALE = 0.1
LONGEST_ID = 200
KEY = "Bars are the data; a hollow dot is the row now, and a full dot the answer."
RANGES_KEY = " A shaded band is the proved range."


@dataclass
class Pen:
    """Draws with text and dots at `scale` times their size. The Axes is then `width` points wide."""

    ax: Axes
    width: float
    scale: float

    def write(self, x: float, y: float, text: str, size: float = SMALL, color: str = SOFT, **style: Any) -> None:
        # Without the last two, a pair of dollar signs would start a formula.
        self.ax.text(x, y, text, size=size * self.scale, color=color, va="top", parse_math=False, usetex=False, **style)

    def move(self, places: list[float], y: float, follows: bool) -> None:
        """From the first place to the last. A cell that was empty has only the last."""
        color = SOFT if follows else GOOD
        if len(places) > 1:
            self.ax.plot(places, [y, y], color=color, ls="--" if follows else "-", lw=1.5 * self.scale, clip_on=False)
            self.ax.plot(places[0], y, "o", ms=6.5 * self.scale, mfc="white", mec=INK, clip_on=False, gid="now")
        self.ax.plot(places[-1], y, "o", ms=6.5 * self.scale, color=color, clip_on=False, gid="then")


def printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def shortened(text: str, most: int) -> list[str]:
    """As one line."""
    return [text if len(text) <= most else text[: most - 1] + "…"]


def fitted(cut: Callable[[int], list[str]], room: float, font: FontProperties) -> list[str]:
    """The lines of `cut(letters)`, for about the most letters with which each is within `room` points."""
    letters = max(1, int(room / (LETTER_WIDTH * font.get_size())))
    while letters > 1 and any(
        text_to_path.get_text_width_height_descent(line, font, ismath=False)[0] > FILLED * room for line in cut(letters)
    ):
        letters -= 1 + letters // 12
    return cut(letters)


@dataclass
class Text:
    """A paragraph, with `gap` points above it."""

    words: str
    size: float = SMALL
    color: str = SOFT
    weight: str = "normal"
    gap: float = 3

    def lines(self, width: float) -> list[str]:
        return fitted(
            partial(textwrap.wrap, printable(self.words)), width, FontProperties(size=self.size, weight=self.weight)
        )

    def height(self, width: float) -> float:
        return self.gap + len(self.lines(width)) * LINE_HEIGHT * self.size

    def draw(self, pen: Pen, top: float) -> None:
        lines = "\n".join(self.lines(pen.width))
        pen.write(0, top + self.gap, lines, self.size, self.color, weight=self.weight)


@dataclass
class Chart:
    """A feature's histogram, and beneath it the change. A consequence `follows` other changes."""

    feature: Json
    change: Json
    follows: bool

    BASE, DOTS, LABELS, HEIGHT = 24, 30, 37, 50
    LEAST_ROOM = 25
    """For a level's label, in points."""

    def height(self, width: float) -> float:
        return self.HEIGHT

    def draw(self, pen: Pen, top: float) -> None:
        edges, ends = (self.draw_levels if self.feature["levels"] else self.draw_range)(pen, top)
        counts = np.array(self.feature["counts"])
        heights = np.where(counts > 0, np.maximum(0.7, (self.BASE - 2) * counts / counts.max(initial=1)), 0)
        widths = np.diff(edges)
        pen.ax.bar(edges[:-1] + widths / 2, -heights, 0.9 * widths, top + self.BASE, color=BAR, lw=0)
        pen.move(ends, top + self.DOTS, self.follows)

    def ends(self) -> list[Any]:
        is_filled = self.change.get("words", {}).get("is_filled")
        return [self.change[end] for end in (["to"] if is_filled else ["from", "to"])]

    def draw_levels(self, pen: Pen, top: float) -> tuple[Any, list[float]]:
        """Labels the axis. Returns where the bins' edges lie, and where the change's two ends do."""
        levels = self.feature["levels"]
        room = pen.width / len(levels)
        labels: list[str] = self.feature.get("level_labels") or levels
        for place, label in enumerate(labels if room >= self.LEAST_ROOM else []):
            [line] = fitted(partial(shortened, printable(label)), room, FontProperties(size=SMALL))
            pen.write((place + 0.5) / len(levels), top + self.LABELS, line, ha="center")
        ends = [(levels.index(end) + 0.5) / len(levels) for end in self.ends()]
        return np.linspace(0, 1, len(levels) + 1), ends

    def draw_range(self, pen: Pen, top: float) -> tuple[Any, list[float]]:
        """The same for a number. It also shades the proved range."""
        feature, ends = self.feature, self.ends()
        band = list(self.change.get("range", {}).values())
        low, high = min(feature["low"], *ends, *band), max(feature["high"], *ends, *band)

        def x(values: Any) -> Any:
            return (np.array(values, dtype=float) - low) / ((high - low) or 1)

        if band:
            pen.ax.fill_between(x(band), top, top + self.LABELS - 2, color=GOOD, alpha=0.15, lw=0, zorder=2)
        labels = (np.ceil(low), np.floor(high)) if feature["whole"] else (low, high)
        factor, sign = (100, "%") if feature.get("percent") else (1, "")
        for place, side in enumerate(["left", "right"]):
            label = f"{factor * labels[place] + 0:.{15 if feature['whole'] else 6}g}{sign}"
            pen.write(place, top + self.LABELS, label, ha=side)
        return x(np.linspace(feature["low"], feature["high"], len(feature["counts"]) + 1)), list(x(ends))


Block = Text | Chart


def scores(row: Json, *values: float) -> str:
    if row["is_interval"]:
        return "Value: " + " → ".join(f"{value:.6g}" for value in values)
    return f"Probability of {row['target']}: " + " → ".join(f"{value:.1%}" for value in values)


def option_blocks(row: Json, answer: Json, features: dict[str, Json]) -> Iterator[Block]:
    proved = ", proved closest" if answer["status"] == "optimal" else ""
    yield Text(f"Option {answer['option']}, at distance {answer['distance']:.3g}{proved}", gap=8)
    yield Text(answer["sentence"], 10, INK, "bold")
    yield Text(scores(row, row["before"], answer["after"]))
    for follows, changes in [(False, answer["changes"]), (True, answer.get("consequences", []))]:
        for change in changes:
            feature, words = features[change["feature"]], change.get("words", change)
            caption = f"{feature['label']}: {words['from']} → {words['to']} {feature['unit']}"
            yield Text(f"As a result, {caption}" if follows else caption, color=INK, gap=6)
            yield Chart(feature, change, follows)


def sections(data: Json, labels: list[Any]) -> Iterator[list[Block]]:
    """One for each answer, or for a row that has none. A row's first has its heading."""
    features = {feature["name"]: feature for feature in data["features"]}
    for label, row in zip(labels, data["rows"], strict=True):
        cells = [f"{name} {cell}" for name, cell in zip(data["columns"], row["other_cells"], strict=False) if cell]
        [heading] = shortened(" · ".join([f"Row {label}", *cells]), LONGEST_ID)
        start: list[Block] = [Text(heading, 12, INK, "bold", 14)]
        note = [Text(row["note"])] if row["note"] else []
        options = [list(option_blocks(row, answer, features)) for answer in row["answers"] if answer["changes"]]
        if options:
            yield [*start, *note, *options[0]]
            yield from options[1:]
        else:
            score = [] if row["before"] is None else [Text(scores(row, row["before"]))]
            yield [*start, Text(row["sentence"], 10, INK, "bold"), *score, *note]


def height_of(blocks: list[Block], width: float) -> float:
    return sum(block.height(width) for block in blocks)


def blocks_of(result: Result) -> list[Block]:
    data = result._page_data()
    key = KEY + (RANGES_KEY if data["settings"]["ranges"] else "")
    criterion = [f"Counts as accepted: {data['criterion']}."] if data.get("criterion") else []
    lines = [key if data["rows"] else "No rows.", *criterion, *data.get("cautions", [])]
    blocks: list[Block] = [Text(words) for words in lines]
    rest, height = sections(data, list(result._rows.index)), 0.0
    for section in rest:
        if height > TALLEST:
            left = 1 + sum(1 for _ in rest)
            return [*blocks, Text(f"{left:,} more not drawn. Explain fewer rows to see them.", 10, INK, gap=14)]
        blocks += section
        height += height_of(section, WIDTH)
    return blocks


def draw(result: Result, ax: Axes | None = None) -> Axes:
    """Draws on `ax`, as small as it must to fit, or else on a new figure that is as tall as it needs."""
    if ax is not None and not isinstance(ax, Axes):
        raise InputTypeError(f"ax must be one matplotlib Axes, not {type(ax).__name__}")
    blocks, scale = blocks_of(result), 1.0
    width: float
    if ax is None:
        width, height = WIDTH, height_of(blocks, WIDTH)
        size = np.array([width, height]) + 2 * MARGIN
        across, down = MARGIN / size
        figure = pyplot.figure(figsize=tuple(size / POINTS_PER_INCH), facecolor="white", layout="none")
        ax = figure.add_axes((across, down, 1 - 2 * across, 1 - 2 * down))
    else:
        width, height = (side * POINTS_PER_INCH / ax.figure.dpi for side in ax.bbox.size)
        while scale > SMALLEST_SCALE and scale * height_of(blocks, width / scale) > height:
            scale *= 0.85
    pen, top = Pen(ax, width / scale, scale), 0.0
    for block in blocks:
        block.draw(pen, top)
        top += block.height(pen.width)
    ax.set(xlim=(0, 1), ylim=(max(top, height / scale), 0))
    ax.set_axis_off()
    return ax
