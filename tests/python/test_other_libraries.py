"""The readers of libraries other than scikit-learn, from their descriptions to their answers."""

import subprocess
import sys

import catboost
import lightgbm
import numpy as np
import optbinning
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
import xgboost
from imblearn import ensemble as balanced
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline as with_samplers
from interpret import glassbox
from model_file import predictions
from recipes import (
    CATEGORIES,
    NUMBERS,
    SMALL,
    assert_described,
    assert_explained,
    chain,
    columns,
    description,
    forest,
    labels,
    logistic,
    one_hot,
    table,
)
from sklearn import preprocessing as prep
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.linear_model import Ridge
from test_package import ENVIRONMENT
from versions import needs_sklearn

from elsewise._model.readers import UnreadableError

pytestmark = pytest.mark.filterwarnings("ignore", "error::elsewise.CallbackWarning")
DATA, SIGNAL = table()
HOLES = table(holes=True)[0]
TYPED = HOLES.astype({"home": "category", "plan": "category"})
OBJECTS = HOLES.astype({"home": object}).drop(columns="flag")
TWO = labels(SIGNAL)


def light(kind=lightgbm.LGBMClassifier, **more):
    return kind(**SMALL, verbose=-1, min_data_per_group=5, **more)


def sparse(number="passthrough"):
    return columns(number, one_hot(sparse_output=True), sparse_threshold=1)


def binning(**more):
    return optbinning.BinningProcess(list(OBJECTS), categorical_variables=["home", "plan"], max_n_prebins=6, **more)


def explainable(kind=glassbox.ExplainableBoostingClassifier, **more):
    smoothing = {name: 5 for name in kind().get_params() if name.endswith("smoothing_rounds")}
    return kind(outer_bags=1, max_rounds=15, n_jobs=1, **smoothing, **more)


def in_frames():
    steps = (prep.StandardScaler(), NUMBERS)
    return make_column_transformer(steps, remainder="passthrough").set_output(transform="pandas")


MODELS = {
    "a sampler": (DATA, 2, lambda: with_samplers(columns(), SMOTE(random_state=0), logistic())),
    "a balanced forest": (DATA, 2, lambda: chain(columns(), balanced.BalancedRandomForestClassifier(3, max_depth=3))),
    "a balanced bag": (DATA, 2, lambda: chain(columns(), balanced.BalancedBaggingClassifier(forest(), 2))),
    "xgboost with categories": (
        TYPED,
        3,
        lambda: chain(in_frames(), xgboost.XGBClassifier(**SMALL, enable_categorical=True)),
    ),
    "xgboost, calibrated": (
        TYPED,
        2,
        lambda: CalibratedClassifierCV(xgboost.XGBClassifier(**SMALL, enable_categorical=True), cv=2),
    ),
    "xgboost, sparse": (HOLES, 2, lambda: chain(sparse(prep.MinMaxScaler()), xgboost.XGBClassifier(**SMALL))),
    "xgboost with a marker": (DATA, 2, lambda: chain(columns(), xgboost.XGBClassifier(**SMALL, missing=5))),
    "lightgbm with categories": (TYPED, 3, lambda: chain(in_frames(), light())),
    "lightgbm with codes": (
        HOLES,
        2,
        lambda: chain(columns(category=prep.OrdinalEncoder()), light(categorical_column=[2, 3], sigmoid=0.5)),
    ),
    "lightgbm, sparse": (HOLES, 0, lambda: chain(sparse(), light(lightgbm.LGBMRegressor, objective="poisson"))),
    "weights of evidence": (OBJECTS, 2, lambda: chain(binning(special_codes=[1]), logistic())),
    "some weights, for trees": (
        OBJECTS,
        2,
        lambda: chain(binning(selection_criteria={"iv": {"strategy": "highest", "top": 3}}), forest()),
    ),
    "bins' indices": (
        OBJECTS,
        2,
        lambda: chain(
            binning(binning_transform_params={name: {"metric": "indices"} for name in OBJECTS}), one_hot(), logistic()
        ),
    ),
    "a scorecard": (OBJECTS, 2, lambda: optbinning.Scorecard(binning(), logistic())),
    "a scorecard of values": (OBJECTS, 0, lambda: optbinning.Scorecard(binning(), Ridge())),
    "explainable pairs": (HOLES, 2, lambda: explainable(interactions=[(0, 1), (0, 2)])),
    "explainable classes": (
        HOLES.astype({"plan": float}),
        3,
        lambda: explainable(interactions=0, feature_types=["continuous", "nominal", "continuous", "nominal", None]),
    ),
    "explainable counts": (
        DATA,
        0,
        lambda: chain(
            columns(prep.StandardScaler()),
            explainable(glassbox.ExplainableBoostingRegressor, interactions=1, objective="poisson_deviance"),
        ),
    ),
}


@pytest.mark.parametrize("kind", MODELS)
def test_each_is_described_and_proved(kind):
    if kind == "xgboost, calibrated":
        needs_sklearn("1.4.1")
    data, classes, make = MODELS[kind]
    model = make().fit(data, labels(SIGNAL, classes))
    assert_described(model, data)
    assert_explained(model, data, classes)


def test_a_single_binning_is_read_as_a_step():
    def as_matrix(cells):
        return cells.reshape(-1, 1)

    step = chain(optbinning.OptimalBinning(max_n_prebins=5).fit(DATA.years, TWO), prep.FunctionTransformer(as_matrix))
    assert_described(chain(make_column_transformer((step, "years")), logistic()).fit(DATA, TWO), DATA)


def cat(kind=catboost.CatBoostClassifier, **more):
    return kind(iterations=8, depth=3, learning_rate=0.5, verbose=0, thread_count=1, allow_writing_files=False, **more)


CATBOOST = {
    "numbers": (HOLES[NUMBERS], 3, cat),
    "categories": (DATA.drop(columns="flag"), 2, lambda: cat(cat_features=CATEGORIES[:2], max_ctr_complexity=2)),
    "a step": (HOLES, 0, lambda: chain(columns(prep.StandardScaler()), cat(catboost.CatBoostRegressor))),
}


@pytest.mark.parametrize("kind", CATBOOST)
def test_catboost_is_proved(kind):
    data, classes, make = CATBOOST[kind]
    assert_explained(make().fit(data, labels(SIGNAL, classes)), data, classes)


TERMS = "center(years) + np.log(debt + 1) + I(years ** 2) + C(plan, Treatment(5)) + home + flag"
FORMULAS = {
    "logit": (2, lambda rows: smf.logit(f"y ~ {TERMS}", rows).fit(disp=0)),
    "probit": (2, lambda rows: smf.probit('y ~ years + Q("debt") + C(home) - 1', rows).fit(disp=0)),
    "several classes": (3, lambda rows: smf.mnlogit("y ~ years + debt + C(plan)", rows).fit(disp=0)),
    "least squares": (0, lambda rows: smf.ols(f"y ~ {TERMS} + I(years / 2 - np.pi * debt)", rows).fit()),
    "counts": (0, lambda rows: smf.glm(f"y ~ {TERMS}", rows, family=sm.families.Poisson()).fit()),
    "cloglog": (
        2,
        lambda rows: smf.glm("y ~ years + debt", rows, family=sm.families.Binomial(sm.families.links.CLogLog())).fit(),
    ),
    "no formula": (2, lambda rows: sm.Logit(rows.y, rows[NUMBERS]).fit(disp=0)),
}


@pytest.mark.parametrize("kind", FORMULAS)
def test_statsmodels_is_described_and_proved(kind):
    classes, fit = FORMULAS[kind]
    model, data = fit(DATA.assign(y=labels(SIGNAL, classes))), DATA[NUMBERS] if kind == "no formula" else DATA
    assert_described(model, data)

    def predict(rows):
        found = np.asarray(model.predict(rows))
        return found if not classes else found > 0.5 if classes == 2 else found.argmax(axis=1)

    assert_explained(model, data, classes, predict)


def test_a_spline_in_a_formula_is_read_between_its_knots():
    model = smf.ols("y ~ bs(debt, df=5) + home", DATA.assign(y=SIGNAL)).fit()
    rows = DATA.assign(debt=np.linspace(1, 11, len(DATA)))
    np.testing.assert_allclose(predictions(description(model, DATA).text, rows)[:, 0], model.predict(rows), 1e-9)


def test_a_term_of_several_columns_is_named():
    with pytest.raises(UnreadableError, match="the term years:debt, because it multiplies"):
        description(smf.ols("y ~ years * debt", DATA.assign(y=SIGNAL)).fit(), DATA)


def test_a_loaded_mlflow_model_is_the_model_inside(tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    monkeypatch.chdir(tmp_path)
    import mlflow.sklearn

    model = chain(columns(), logistic()).fit(DATA, TWO)
    mlflow.sklearn.save_model(model, tmp_path / "m", pip_requirements=[], serialization_format="cloudpickle")
    loaded = mlflow.pyfunc.load_model(str(tmp_path / "m"))
    assert_explained(loaded, DATA, 2, scorer=model)


def test_no_library_is_imported_but_the_models_own():
    code = """import sys, elsewise
assert "sklearn" not in sys.modules
from sklearn.linear_model import Ridge
elsewise.Explainer(Ridge().fit([[0], [1]], [0, 1]), [[0], [1]])
others = "catboost imblearn interpret lightgbm mlflow onnx optbinning skl2onnx statsmodels torch xgboost".split()
assert not set(others) & set(sys.modules)"""
    subprocess.run([sys.executable, "-c", code], check=True, env=ENVIRONMENT)
