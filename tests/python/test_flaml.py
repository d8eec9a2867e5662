"""FLAML's fitted models are read, and their proofs agree with enumeration."""

import pytest
from recipes import NUMBERS, assert_explained, description, labels, table

from elsewise._model.readers import UnreadableError

flaml = pytest.importorskip("flaml")
pytestmark = pytest.mark.filterwarnings("ignore", "error::elsewise.CallbackWarning")
DATA, SIGNAL = table()
HOLES = table(holes=True)[0]


def fitted(learners, data, classes=2, **more):
    task = "classification" if classes else "regression"
    settings = {"max_iter": 2, "eval_method": "holdout", "n_jobs": 1, "verbose": 0, "seed": 0}
    model = flaml.AutoML()
    model.fit(data, labels(SIGNAL, classes), task=task, estimator_list=learners.split(), **settings, **more)
    return model


def keeps_levels(model):
    return hasattr(model._transformer, "_ordinal_encoder") or hasattr(model._transformer, "_cat_categories")


@pytest.mark.parametrize(
    ("learner", "classes"), [("lgbm", 2), ("lgbm", 0), ("xgboost", 2), ("rf", 3), ("extra_tree", 0), ("lrl2", 2)]
)
def test_proofs_agree_with_enumeration(learner, classes):
    model = fitted(learner, HOLES, classes)
    if learner == "lgbm" or keeps_levels(model):
        assert_explained(model, HOLES, classes)
    else:
        with pytest.raises(UnreadableError, match="anew in each batch"):
            description(model, HOLES)


@pytest.mark.parametrize("learner", ["lgbm", "xgb_limitdepth", "catboost"])
def test_categories_of_pandas_and_a_column_that_it_drops(learner, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data = HOLES.astype({"home": "category"}).assign(branch=1)
    model = fitted(learner, data)
    assert_explained(model, data.drop(columns="branch"), 2)


@pytest.mark.parametrize(("learner", "classes"), [("lgbm", 2), ("rf", 2), ("xgboost", 0)])
def test_the_learner_alone(learner, classes):
    data = DATA.astype({"home": "category"})[["home", *NUMBERS]]
    assert_explained(fitted(learner, data, classes).model, data, classes)


def test_an_ensemble_of_learners():
    data = DATA[NUMBERS]
    assert_explained(fitted("lgbm rf", data, ensemble={"n_jobs": 1}), data, 2)
