"""A cell that an answer fills comes back as the user's own model takes it."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

import elsewise

RULES = {"infer": False, "actionable": ["ratio"], "features": {"ratio": {"fill": True}}}
ASKED = {"target": True, "prove": True, "lof_max": "off", "progress": False}


def with_gaps(values, dtype):
    """Every fourth cell is empty, and rejected."""
    ratio = pd.Series([None if row % 4 == 0 else values[row % len(values)] for row in range(420)], dtype=dtype)
    return pd.DataFrame({"income": np.arange(420) % 11, "ratio": ratio}), ratio.isin(values[:2]).to_numpy(bool)


@pytest.mark.parametrize("dtype", ["float64", "float32", "Int64", "Float64"])
def test_a_filled_number_has_the_columns_dtype_and_is_nearest_to_the_median(dtype):
    data, labels = with_gaps([10, 20, 30, 40, 50, 60, 70], dtype)
    model = LGBMClassifier(n_estimators=10, learning_rate=0.5, verbose=-1, n_jobs=1).fit(data, labels)
    explainer = elsewise.Explainer(model, data, RULES)
    answers = explainer.explain(data.iloc[[0, 4]], **ASKED).to_frame()
    assert answers.ratio.dtype == dtype and model.predict(answers[list(data)]).all()
    assert answers[["cf_status", "cf_distance", "ratio"]].to_numpy().tolist() == [["optimal", 1, 25]] * 2

    alone = explainer.explain({"income": 3, "ratio": None}, **ASKED).to_frame()
    assert model.predict(alone[list(data)]).all()
    assert explainer.levers(data.iloc[[0]], target=True, lof_max="off").iloc[0].to == 25


def test_a_filled_decimal_is_a_decimal():
    data, labels = with_gaps([Decimal("0.1"), Decimal("0.2"), Decimal("0.7")], object)
    model = make_pipeline(SimpleImputer(strategy="constant", fill_value=9), DecisionTreeClassifier())
    model.fit(data.astype(float), labels)
    answer = elsewise.Explainer(model, data, RULES).explain(data.iloc[[0]], **ASKED).to_frame().iloc[0]
    assert answer.ratio == Decimal("0.2") and isinstance(answer.ratio, Decimal)


@pytest.mark.parametrize("levels", [["a", "b", "c"], [7, 8, 9]])
@pytest.mark.parametrize("dtype", [object, "category"])
def test_a_filled_level_is_the_users_own_object(levels, dtype):
    data, labels = with_gaps(levels, dtype)
    encoder = make_column_transformer((OneHotEncoder(), ["ratio"]), remainder="passthrough")
    model = make_pipeline(encoder, DecisionTreeClassifier()).fit(data, labels)
    answers = elsewise.Explainer(model, data, RULES).explain(data.iloc[[0]], **ASKED).to_frame()
    assert answers.ratio.iloc[0] in levels[:2] and model.predict(answers[list(data)]).all()
    assert answers.cf_distance.iloc[0] == 1


def gapped_case():
    data, labels = with_gaps([10, 20, 30, 40, 50, 60, 70], "float64")
    return data, labels, DecisionTreeClassifier().fit(data, labels)


def test_a_filled_answer_passes_the_check_of_a_model_that_now_accepts_the_row():
    data, labels, model = gapped_case()
    answers = elsewise.Explainer(model, data, RULES).explain(data.iloc[[0]], **ASKED).to_frame()
    lenient = DecisionTreeClassifier().fit(data, labels | data.ratio.isna())
    assert (
        elsewise.Explainer(lenient, data, RULES).check(data.iloc[[0]], answers, target=True, lof_max="off").passed.all()
    )


@pytest.mark.parametrize(
    ("features", "words"),
    [
        ({"ratio": {"fill": True, "min": 30}}, "without features.ratio.min there is an answer"),
        ({"ratio": {"fill": True}, "income": {"min": 5}}, "the rules leave no room: income is 0"),
    ],
)
def test_a_row_that_no_fill_helps_is_told_why(features, words):
    data, _, model = gapped_case()
    explainer = elsewise.Explainer(model, data, RULES | {"features": features})
    answer = explainer.explain(data.iloc[[0]], **ASKED).to_frame().iloc[0]
    assert answer.cf_status == "impossible" and words in answer.cf_note
