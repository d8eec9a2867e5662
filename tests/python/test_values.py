"""Rows, data, options and results in the forms and dtypes that Python users have."""

import copy
import dataclasses
import math
import pickle
import re
from collections import namedtuple
from datetime import date
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import polars
import pyarrow
import pytest
import scipy.sparse
from harness import STATED
from pytest import approx
from sklearn.linear_model import LinearRegression
from values import DATA, MODEL, QUIET, ROW, explain, linear, sigmoid

import elsewise

FORMS = {
    "dict": {"b": 1.0, "a": 2.0},
    "dict with a list": ROW | {"tags": ["x", "y"]},
    "dicts": [ROW],
    "dict of lists": {"a": [2.0], "b": np.array([1.0])},
    "generator": (row for row in [ROW]),
    "series": pd.Series(ROW),
    "list of series": [pd.Series(ROW)],
    "named tuple": namedtuple("Row", "b a")(1.0, 2.0),
    "dataclasses": [dataclasses.make_dataclass("Row", ["b", "a"])(1.0, 2.0)],
    "list": [2, 1],
    "tuples": [(2, 1)],
    "records": pd.DataFrame([ROW]).to_records(index=False),
    "sparse": scipy.sparse.csr_matrix([[2.0, 1.0]]),
    "arrow": pyarrow.Table.from_pylist([ROW]),
    "lazy": polars.DataFrame([ROW]).lazy(),
    "repeated label": pd.DataFrame([["x", 2, 1, "y"]], columns=["id", "a", "b", "id"]),
}


@pytest.fixture(scope="module")
def explainer():
    return elsewise.Explainer(MODEL, DATA)


@pytest.mark.parametrize("form", FORMS)
def test_rows_come_in_any_form(explainer, form):
    answers = explainer.explain(FORMS[form], **QUIET).to_frame()
    assert answers[["a", "b"]].to_numpy(float).tolist() == [approx([2, 4], abs=0.01)]


@pytest.mark.parametrize(
    "data",
    [
        DATA.to_dict("list"),
        DATA.to_dict("records"),
        DATA.astype(object),
        DATA.map(lambda value: Decimal(str(value))),
        DATA.astype("Float64"),
        DATA.astype("float64[pyarrow]"),
        DATA.astype(pd.SparseDtype(float)),
        DATA[["a", "b", "a"]],
    ],
)
@pytest.mark.parametrize("model", [MODEL, lambda frame: sigmoid(frame.a + 2 * frame.b - 10)])
def test_data_comes_in_any_form(model, data):
    assert explain(model, data, {"a": 2.005, "b": 1.005}).b[0] == approx(3.9975, abs=0.005)


@pytest.mark.parametrize(
    ("dtype", "cut", "answer", "wider"),
    [
        ("int8", 150.5, 151, "int64"),
        ("uint8", -3.5, -4, "int64"),
        ("Int8", 150.5, 151, "Int64"),
        ("int8[pyarrow]", 150.5, 151, "int64[pyarrow]"),
        ("int8", 100.5, 101, "int8"),
    ],
)
@pytest.mark.parametrize("as_function", [False, True])
def test_a_small_integer_is_widened_where_the_answer_needs_it(dtype, cut, answer, wider, as_function):
    data, sign = pd.DataFrame({"hours": np.arange(120)}).astype(dtype), np.sign(cut)
    model = (lambda frame: sigmoid(sign * (frame.hours - cut) / 50)) if as_function else linear([sign], -abs(cut), data)
    hours = explain(model, data, data.head(1), {"features": {"hours": {"min": -9, "max": 300}}}).hours
    assert (hours[0], str(hours.dtype)) == (answer, wider)


@pytest.mark.parametrize(("kind", "back"), [(Decimal, Decimal), (Fraction, float), (int, float), (float, float)])
def test_a_changed_number_in_an_object_column_is_a_number(kind, back):
    answer = explain(MODEL, DATA, pd.DataFrame({"a": [2], "b": [kind(1)]}, dtype=object), STATED).b[0]
    assert isinstance(answer, back) and 4 < answer < 4.02


@pytest.mark.parametrize("dtype", ["float16", "float32", "Float32", pd.ArrowDtype(pyarrow.decimal128(5, 2))])
def test_a_narrow_dtype_never_rounds_an_answer_back_over_the_cut(dtype):
    rows = pd.DataFrame({"a": [Decimal(2)], "b": [Decimal(1)]}).astype(dtype)
    answers = explain(lambda frame: sigmoid(frame.b - 4), DATA, rows)
    assert 4 < float(answers.b[0]) < 4.02 and answers.a.dtype == rows.a.dtype


@pytest.mark.parametrize("labels", [[10, 20], pd.MultiIndex.from_tuples([("x", "a"), ("x", "b")]), [1.5, date.min]])
def test_labels_need_not_be_text(labels):
    data = DATA.set_axis(labels, axis=1).set_axis(pd.MultiIndex.from_product([range(40), ["p", "q"]]))
    rows = data[data[labels[0]] < 4].head(2)
    answers = explain(lambda frame: sigmoid(frame.sum(axis=1) - 9), data, rows, {"frozen": [labels[0]]})
    assert answers.index.equals(rows.index) and list(answers[labels[0]]) == list(rows[labels[0]])
    assert (answers[labels[0]] + answers[labels[1]] > 9).all()


@pytest.mark.parametrize(
    "levels",
    [
        pd.Series(pd.cut([1, 9], [0, 5, 10])),
        pd.Series([1, "many"]),
        pd.Series([False, True], dtype=object),
        pd.Series([False, True], dtype="bool[pyarrow]"),
        pd.Series(["p", "q"], dtype=pd.ArrowDtype(pyarrow.dictionary(pyarrow.int8(), pyarrow.string()))),
    ],
)
def test_a_level_reaches_the_model_and_the_answer_as_its_own_value(levels):
    data = levels.to_frame("level")
    answers = explain(lambda frame: [0.1 + 0.8 * (level == levels[1]) for level in frame.level], data, data.head(1))
    assert answers.level[0] == levels[1] and answers.level.dtype == levels.dtype


@pytest.mark.parametrize("target", [[12, 13], np.array([12, 13]), [12, None], (12, math.inf), pd.Interval(12, 13)])
def test_any_pair_is_an_interval(target):
    model = LinearRegression().fit(DATA, DATA.a + 2 * DATA.b)
    assert explain(model, DATA, ROW, target=target).b[0] == approx(5, abs=0.01)


@pytest.mark.parametrize(
    ("rule", "distance"),
    [({"direction": "down"}, 0.5), ({"max_decrease": 1}, 0.5), ({"cost": {"down": 3}}, 1.5), ({}, 2)],
)
def test_an_ordered_dtype_gives_the_order_where_a_rule_needs_one(rule, distance):
    data = pd.DataFrame({"rooms": pd.Categorical([8, 4, 6] * 9, [2, 4, 6, 8], ordered=True)})
    answers = explain(linear([-1], 7, data), data, data.head(1), {"features": {"rooms": rule}})
    assert answers.cf_distance[0] == distance and answers.rooms.dtype == data.rooms.dtype


def test_changes_as_text_can_be_saved_as_parquet(tmp_path):
    def model(frame):
        return sigmoid(np.minimum(frame.b - 5, np.where(frame.home == "own", 5, -1)))

    explainer = elsewise.Explainer(model, DATA.assign(home=["own", "rent"] * 40))
    result = explainer.explain([ROW | {"home": "rent"}, {"a": 1, "b": 9, "home": "own"}], **QUIET)
    assert 1.0 in list(result.changes()["from"])
    result.changes(as_text=True).to_parquet(tmp_path / "changes.parquet")
    assert list(pd.read_parquet(tmp_path / "changes.parquet")["from"].fillna("none")) == ["1", "rent", "none"]


@pytest.mark.parametrize("twin", [lambda result: pickle.loads(pickle.dumps(result)), copy.copy, copy.deepcopy])
def test_a_result_can_be_pickled_and_copied(explainer, twin, tmp_path):
    result = explainer.explain([ROW, {"a": "?", "b": 1}, {"a": 9, "b": 9}], options=2, ranges=True, **QUIET)
    other = twin(twin(result))
    pd.testing.assert_frame_equal(other.to_frame(), result.to_frame())
    pd.testing.assert_frame_equal(other.changes(), result.changes())
    assert (str(other), list(other.sentences())) == (str(result), list(result.sentences()))
    for suffix in ["csv", "json", "html"]:
        result.write(tmp_path / f"a.{suffix}")
        other.write(tmp_path / f"b.{suffix}")
        # Reasons need the model, so the copy's page lacks those, and nothing else.
        expected, reasons = re.subn(
            rb',"reasons":\[\{.*?\}\],"reasons_note":""', b"", (tmp_path / f"a.{suffix}").read_bytes()
        )
        assert (reasons, (tmp_path / f"b.{suffix}").read_bytes()) == (int(suffix == "html"), expected)


def test_a_dict_of_rules_takes_python_values_and_is_saved_with_the_answers(tmp_path):
    rules = {
        "actionable": {"a", "b"},
        "max_changes": None,
        "features": {"b": {"max": Decimal(2), "label": 'a "😀"\x7f'}},
    }
    explainer = elsewise.Explainer(MODEL, DATA, rules)
    rules["features"].clear()
    result = pickle.loads(pickle.dumps(explainer)).explain(ROW, **QUIET)
    assert result.to_frame()[["a", "b"]].to_numpy().tolist() == [approx([6, 2], abs=0.01)]
    result.write(tmp_path / "a.json")
    assert explainer.check(ROW, tmp_path / "a.json").attrs["changed"] == []
    assert "rules" in elsewise.Explainer(MODEL, DATA).check(ROW, tmp_path / "a.json").attrs["changed"]
