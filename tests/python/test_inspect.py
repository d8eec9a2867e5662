"""`inspect` says how a fitted pipeline was read, and names the step that stands in the way of proofs."""

import re

import pytest
from catboost_models import table
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures, PowerTransformer

import elsewise

DATA, SIGNAL = table(missing=True, levels={"p": list("wxyz"), "q": list("efgh"), "r": ["no", "yes"], "s": list("klm")})


def shown(step):
    numbers = make_pipeline(SimpleImputer(strategy="constant", fill_value=2), step)
    columns = make_column_transformer((numbers, ["a", "b"]), (OneHotEncoder(), ["p"]))
    model = make_pipeline(columns, LogisticRegression(max_iter=2000)).fit(DATA, SIGNAL > 0)
    return " ".join(elsewise.Explainer(model, DATA).inspect().split())


def test_each_columns_steps_are_shown():
    text = shown(PowerTransformer())
    assert re.search(r" a Yeo-Johnson at \S+, minus \S+, over \S+, or \S+ if missing", text)
    assert "p one-hot (4 inputs)" in text
    assert "Proofs on offer" in text


def test_the_step_to_blame_is_named():
    with pytest.warns(elsewise.CallbackWarning):
        text = shown(PolynomialFeatures())
    assert "PolynomialFeatures" in text.partition("Proofs not on offer: the model can only be asked, as")[2]
