"""`result.plot()`."""

import io
import pickle
import sys

import matplotlib
import numpy as np
import pandas as pd
import pytest
from harness import LOAN, read
from matplotlib import pyplot
from models import M, linear
from pytest import approx
from serving import ODD_LEVELS, odd

import elsewise

SQUARE = pd.DataFrame({"a": [0, 10, 0, 10], "b": [0, 10, 10, 0]})
matplotlib.use("agg")


@pytest.fixture(autouse=True)
def closed_figures():
    yield
    pyplot.close("all")


@pytest.fixture(scope="module")
def lender():
    explainer = elsewise.Explainer(LOAN / "model.onnx", read(LOAN / "lender/past.csv"), LOAN / "lender/rules.toml")
    return explainer.explain(read(LOAN / "lender/rejected.csv").head(2), target="approved", options=2, ranges=True)


def texts(ax):
    return [text.get_text().replace("\n", " ") for text in ax.texts]


def dots(ax, kind):
    return [line.get_xdata()[0] for line in ax.lines if line.get_gid() == kind]


def shades(ax, kind):
    return [shade for shade in ax.collections if shade.get_gid() == kind]


def assert_legible(ax):
    """No text leaves the Axes, or lies on another."""
    ax.figure.canvas.draw()
    boxes = [text.get_window_extent() for text in ax.texts]
    room = ax.bbox.padded(1)
    assert all(room.contains(*box.min) and room.contains(*box.max) for box in boxes)
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)


def test_the_dots_lie_at_the_row_and_at_the_answer():
    result = elsewise.Explainer(M, SQUARE).explain({"a": 2, "b": 1}, target=1, lof_max="off", max_changes=1)
    ax = result.plot()
    assert "b: 1 → 5" in texts(ax)
    # The bins of the whole numbers 0 to 10 reach from -0.5 to 10.5.
    assert (dots(ax, "now"), dots(ax, "then")) == ([round(1.5 / 11, 4)], [5.5 / 11])
    assert [place for place, bar in enumerate(ax.patches) if bar.get_height()] == [0, 10]


def test_every_option_and_consequence_is_drawn_also_from_a_pickle(lender):
    ax = lender.plot()
    assert set(lender.sentences()) <= set(texts(ax))
    assert {"Row A-1001", "As a result, age: 25 → 28"} <= set(texts(ax))
    assert len(shades(ax, "range")) == len(lender.changes())
    assert_legible(ax)
    copy = pickle.loads(pickle.dumps(lender)).plot()
    assert shades(ax, "shortfall") and not shades(copy, "shortfall")
    assert dots(copy, "then") == dots(ax, "then")
    assert set(lender.sentences()) <= set(texts(copy)) <= set(texts(ax))


def test_the_cut_off_the_reasons_and_a_long_tail_are_drawn():
    data = pd.DataFrame({"a": [*np.linspace(0, 1, 99), 9340], "b": 0.5})
    explainer = elsewise.Explainer(linear([-2, -1], 3.5), data, {"frozen": ["b"]})
    row = pd.DataFrame({"a": 1, "b": 0.6}, ["Ann"])
    ax = explainer.explain(row, target=1, threshold=0.9, lof_max="off").plot()
    verdict = "Rejected: the probability of class 1 is 71.1%, below the cut-off of 90%."
    assert {"Row Ann", verdict, "cut-off 90%", "1. a", "2. b", "1 row (1%) above 1"} <= set(texts(ax))
    assert dots(ax, "score-now") < dots(ax, "cut-off") <= dots(ax, "score-then")
    assert dots(ax, "now")[0] - dots(ax, "then")[0] > 0.5
    first, second = (np.ptp(bar.get_paths()[0].vertices[:, 0]) for bar in shades(ax, "shortfall"))
    shortfalls = list(explainer.reasons(row, target=1, threshold=0.9).shortfall)
    assert second / first == approx(shortfalls[1] / shortfalls[0], abs=1e-3)
    assert_legible(ax)


def test_a_plot_fits_the_axes_that_it_is_given(lender):
    figure, axes = pyplot.subplots(1, 2, figsize=(8, 12))
    assert lender.plot(ax=axes[1]) is axes[1]
    assert pyplot.get_fignums() == [figure.number]
    assert_legible(axes[1])
    with pytest.raises(elsewise.InputError, match="ax must be one matplotlib Axes"):
        lender.plot(ax=axes)


def test_rows_without_an_answer_say_why():
    explainer = elsewise.Explainer(linear([1, 1], -30), SQUARE)
    result = explainer.explain(pd.DataFrame({"a": [20, 1, "x"], "b": [20, 1, 1]}), target=1, lof_max="off", prove=True)
    assert list(result.to_frame().cf_status) == ["already", "impossible", "bad_row"]
    ax = result.plot()
    assert {*result.sentences(), result.to_frame().cf_note[2]} <= set(texts(ax))
    assert (dots(ax, "now"), dots(ax, "score-then"), len(dots(ax, "score-now"))) == ([], [], 2)
    assert texts(explainer.explain(SQUARE.head(0), target=1).plot())[0] == "No rows."


def test_what_is_not_drawn_is_counted():
    shown = texts(elsewise.Explainer(M, SQUARE).explain([{"a": 2, "b": 1}] * 1200, target=1, lof_max="off").plot())
    drawn = sum(text.startswith("Row ") for text in shown)
    assert 0 < drawn < 20
    assert shown[-1].startswith(f"{1200 - drawn:,} more not drawn")


def test_odd_text_stays_text():
    levels = [ODD_LEVELS[0], *ODD_LEVELS[-3:]]
    rows = pd.DataFrame({"id": levels, "<b>": 1, "$kind$": levels}, index=["$a^$", "b", "c", "d"])
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        ax = odd().explain(rows, target=1, lof_max="off").plot()
        ax.figure.savefig(picture := io.StringIO(), format="svg")
    assert_legible(ax)
    assert {r"Row b · id \x1b[2J\x9b\u202e", "$kind$: $x^$ → =1+1", "<b>: 1 → 2 <i>$_$"} <= set(texts(ax))
    assert "Row $a^$ · id &lt;script&gt;" in picture.getvalue()
    assert "<script" not in picture.getvalue()


def test_odd_and_endless_reasons_stay_text():
    rules = {"reasons": {"<b>": {"text": "$\\frac{$ <b>\x1b", "code": "$_$"}, "$kind$": {"text": "W" * 100_000}}}
    ax = odd().explain({"<b>": 1, "$kind$": ODD_LEVELS[0]}, rules=rules, target=1, lof_max="off").plot()
    assert_legible(ax)
    assert any(text.endswith(r". $\frac{$ <b>\x1b [$_$]") for text in texts(ax))
    assert any(text.endswith("W…") for text in texts(ax))


def test_a_missing_matplotlib_is_named(lender, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    monkeypatch.delitem(sys.modules, "elsewise.plot", raising=False)
    monkeypatch.delattr(elsewise, "plot", raising=False)
    with pytest.raises(ImportError, match=r"elsewise\[plot\]"):
        lender.plot()
