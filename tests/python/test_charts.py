"""What the page, the plot and the what-if page are drawn from: bins, places, the cut-off, names and reasons."""

import pickle

import numpy as np
import pandas as pd
import pytest
from models import M, linear
from pytest import approx
from test_pages import drawn

import elsewise

pytestmark = pytest.mark.stated
SQUARE = pd.DataFrame({"a": [0, 10, 0, 10], "b": [0, 10, 10, 0]})
ROW = {"a": 2, "b": 1}
SHARES = np.linspace(0, 1, 981)


@pytest.fixture
def page(tmp_path):
    def data_of(result):
        result.write(tmp_path / "a.html")
        return drawn(tmp_path / "a.html")

    return data_of


def lowering(values, row, rules=None):
    """The row must come below 0.35."""
    explainer = elsewise.Explainer(linear([-1], 0.35, {"a": None}), pd.DataFrame({"a": values}), rules)
    return explainer.explain({"a": row}, target=1, lof_max="off")


def test_a_long_tail_is_counted_and_not_drawn(page):
    data = page(lowering([*SHARES, *np.linspace(50, 9340, 17), -800, -900], 1.0))
    [feature], chart = data["features"], data["rows"][0]["answers"][0]["changes"][0]["chart"]
    low, high = map(float, feature["ends"])
    assert -3 <= low <= 0 and 1 <= high <= 3
    assert (feature["below"], sum(feature["counts"]), feature["above"]) == (2, 981, 17)
    assert feature["beyond"] == f"2 rows (0.2%) below {low:g}, 17 rows (1.7%) above {high:g}"
    assert np.interp(chart["dots"], chart["bins"], [low, high]) == approx([1, 0.35], abs=0.01)


@pytest.mark.parametrize(
    "values",
    [[0.0] * 3, [0, 1e-300], [-1e25, 0.5, 1e25], [0] * 9000 + [7, 10**9], np.arange(9000) ** 3, SHARES**40, SHARES],
    ids=["constant", "tiny", "huge", "mostly zero", "whole", "steep", "even"],
)
def test_every_row_is_counted_once_on_its_side_of_the_ends(page, values):
    [feature] = page(lowering(values, 1))["features"]
    low, high = map(float, feature["ends"])
    beyond = (np.array(values) < low).sum(), (np.array(values) > high).sum()
    assert (feature["below"], feature["above"]) == beyond
    assert sum(feature["counts"]) == len(values) - sum(beyond) > len(values) / 2


def test_special_codes_are_no_part_of_a_histogram(page):
    [feature] = page(lowering([0, 1, 1, 2, 98], 2, {"features": {"a": {"special": [98]}}}))["features"]
    assert (feature["counts"], feature["ends"], feature["beyond"]) == ([1, 2, 1], ["0", "2"], "")


@pytest.mark.parametrize("row", [0.350001, 7000, 1e6])
def test_the_change_shows_however_small_or_far_it_is(page, row):
    chart = page(lowering([*SHARES, 9340], row))["rows"][0]["answers"][0]["changes"][0]["chart"]
    now, then = chart["dots"]
    assert chart["bins"][0] < then < now - 0.03 and now <= 1
    assert (now > chart["bins"][1]) == (row > 1)


def classes(rows):
    scores = np.exp(np.column_stack([rows.a * 0 + 3, rows.a, rows.b]).astype(float))
    return scores / scores.sum(axis=1, keepdims=True)


VALUE = linear([100, 10], 0, last="Identity")
LOGISTIC = linear([1, 0], -np.log(1 / 0.858 - 1) - 2)


@pytest.mark.parametrize(
    ("model", "options", "verdict"),
    [
        (LOGISTIC, {"threshold": 0.9}, "Rejected: the probability of class 1 is 85.8%, below the cut-off of 90%."),
        (LOGISTIC, {}, "Accepted: the probability of class 1 is 85.8%, above the cut-off of 50%."),
        (LOGISTIC, {"target": 0}, "Rejected: the probability of class 0 is 14.2%, below the cut-off of 50%."),
        (LOGISTIC, {"threshold": 0.8581}, "is 85.80%, below the cut-off of 85.81%."),
        (VALUE, {"target": (560, None)}, "Not the wanted outcome: the value is 210, below the cut-off of 560."),
        (VALUE, {"target": (50, 150)}, "Not the wanted outcome: the value is 210, above the cut-off of 150."),
        (classes, {"target": {1, 2}, "threshold": 0.6}, "of class 1 or 2 is 33.5%, below the cut-off of 60%."),
    ],
)
def test_the_cut_off_is_said_and_only_accepted_scores_lie_in_its_zone(page, model, options, verdict):
    explainer = elsewise.Explainer(model, SQUARE, model_output="value" if model is VALUE else None)
    [row] = page(explainer.explain(ROW, lof_max="off", **{"target": 1} | options))["rows"]
    assert row["verdict"].endswith(verdict)
    chart = row["chart"]
    low, high = chart["zone"]
    assert (low <= chart["before"] <= high) == (row["status"] == "already")
    assert low <= chart["after"][0] <= high
    ends = [float(end.rstrip("%")) for end in chart["ends"]]
    assert np.interp(chart["cut"], [0, 1], ends) == approx(float(verdict.split()[-1].rstrip("%.")), rel=1e-3)


def test_no_cut_off_is_drawn_where_the_most_probable_class_wins(page):
    [row] = page(elsewise.Explainer(classes, SQUARE).explain(ROW, target=2, lof_max="off"))["rows"]
    assert row["verdict"].endswith("class 2 is 9.0%. There is no fixed cut-off: the predicted class decides.")
    assert "cut" not in row["chart"]


def test_a_policy_and_not_the_score_is_blamed(page):
    rules = {"policy": [{"that": "b >= 4", "label": "the floor"}]}
    [row] = page(elsewise.Explainer(LOGISTIC, SQUARE, rules).explain(ROW, target=1, lof_max="off"))["rows"]
    assert row["verdict"].startswith("Rejected, by a policy: ")
    assert row["reasons"] == [{"text": "the floor", "code": "", "words": "a policy that is not met"}]


def test_rows_are_named_by_their_labels_or_else_by_their_ids(page):
    def names(rows):
        result = explainer.explain(rows, target=1, lof_max="off")
        found = [[row["title"], *row["others"]] for row in page(result)["rows"]]
        assert [[row["title"], *row["others"]] for row in page(pickle.loads(pickle.dumps(result)))["rows"]] == found
        return found

    explainer, rows = elsewise.Explainer(M, SQUARE), pd.DataFrame([ROW] * 2)
    assert names(rows) == [["Row 0"], ["Row 1"]]
    assert names(rows.assign(ID=["x", None])) == [["Row x"], ["Row at position 1"]]
    assert names(rows.assign(id=["7", "y"]).set_axis([7, 7])) == [["Row 7", "id 7"], ["Row 7", "id y"]]
    assert names(rows.set_axis(pd.MultiIndex.from_tuples([("n", 1), ("s", 2)]))) == [["Row n, 1"], ["Row s, 2"]]
    assert names(rows.set_axis(pd.Index(["\ud800", "b"], dtype=object)))[0] == [r"Row \ud800"]
    assert repr(explainer.explain(rows.set_axis([41, 5]), target=1, lof_max="off")).startswith("Row 41: optimal")


def test_the_reasons_are_those_of_the_call_and_cost_nothing_until_a_page_is_written(page, tmp_path):
    asked = []

    def model(rows):
        asked.append(len(rows))
        return 1 / (1 + np.exp(9 - rows.a - 2 * rows.b))

    explainer = elsewise.Explainer(model, SQUARE)
    rows, rules = pd.DataFrame([ROW, {"a": 9, "b": 9}]), {"reasons": {"b": {"code": "7", "text": "Too little b"}}}
    result = explainer.explain(rows, rules=rules, target=1, lof_max="off")
    asked.clear()
    copy = pickle.loads(pickle.dumps(result))
    result.write(tmp_path / "a.json")
    assert repr(result) and not asked
    rejected, accepted = page(result)["rows"]
    expected = explainer.reasons(rows.head(1), rules=rules, target=1)
    assert [one["text"] for one in rejected["reasons"]] == list(expected.text) and "Too little b" in list(expected.text)
    shares = expected.shortfall / expected.shortfall.max()
    assert [one["share"] for one in rejected["reasons"]] == approx(list(shares), abs=1e-3)
    assert "reasons" not in accepted
    assert page(copy)["rows"][0] == {key: value for key, value in rejected.items() if "reasons" not in key}


def test_a_page_keeps_its_answers_if_the_model_fails_on_the_reasons(page):
    def model(rows):
        if is_broken:
            raise RuntimeError("private")
        return 1 / (1 + np.exp(9 - rows.a - 2 * rows.b))

    is_broken = False
    result = elsewise.Explainer(model, SQUARE).explain(ROW, target=1, lof_max="off")
    is_broken = True
    [row] = page(result)["rows"]
    assert row["answers"] and not row["reasons"]
    assert row["reasons_note"].startswith("the reasons could not be found") and "private" not in row["reasons_note"]
