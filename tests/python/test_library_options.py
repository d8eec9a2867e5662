"""What a library's options and objects mean, as its own `predict` has it; and that what is not known is not read."""

import contextlib
import warnings

import catboost
import lightgbm
import numpy as np
import optbinning
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
import xgboost
from harness import STATED
from interpret.glassbox import ExplainableBoostingClassifier
from recipes import SMALL, assert_described, boosted, chain, description, forest, logistic
from scipy import stats
from sklearn import impute
from sklearn import preprocessing as prep
from sklearn.calibration import CalibratedClassifierCV
from sklearn.dummy import DummyClassifier
from sklearn.tree import DecisionTreeClassifier
from statsmodels.miscmodels.ordinal_model import OrderedModel
from verdicts import GRID, LABELS, SIGNAL, WHOLE, assert_agrees, assert_nearest_on_grid
from versions import needs_sklearn

import elsewise
from elsewise._model.readers import UnreadableError, scalers

pytestmark = pytest.mark.filterwarnings("ignore", "error::elsewise.CallbackWarning")
THREE = np.digitize(SIGNAL, [11, 19])
ROWS = WHOLE.head(12)
QUIET = {"threads": 1, "progress": False, "lof_max": "off"}


def assert_proved(model, accepts, target=1, data=WHOLE, rows=ROWS, output=None, **options):
    """`accepts` judges a frame."""
    explainer = elsewise.Explainer(model, data, STATED, model_output=output)
    answers = explainer.explain(rows, target=target, prove=True, **QUIET, **options).to_frame()
    assert set(answers.cf_status) <= {"already", "optimal", "impossible"}
    assert_agrees(accepts, rows, answers)
    assert_nearest_on_grid(accepts, rows, answers)
    return explainer, answers


def xgb_booster(labels=LABELS, loss=None, **settings):
    return xgboost.train({"max_depth": 3, "nthread": 1} | settings, xgboost.DMatrix(WHOLE, labels), 6, obj=loss)


def lgb_booster(labels=LABELS, **settings):
    settings = {"num_leaves": 6, "learning_rate": 0.4, "verbose": -1, "num_threads": 1} | settings
    return lightgbm.train(settings, lightgbm.Dataset(WHOLE, labels), 6)


def light(kind=lightgbm.LGBMClassifier, **more):
    return kind(**SMALL, verbose=-1, **more)


def cat_train(labels, loss):
    settings = {"iterations": 8, "depth": 3, "learning_rate": 0.5, "thread_count": 1, "allow_writing_files": False}
    return catboost.train(catboost.Pool(WHOLE, labels), settings | {"loss_function": loss, "verbose": 0})


def predicted(model, frame):
    return model.inplace_predict(frame) if isinstance(model, xgboost.Booster) else np.asarray(model.predict(frame))


# Each has the model, the target, and what `predict` must exceed.
BARE = {
    "xgboost, dropout": (lambda: xgb_booster(objective="binary:logistic", booster="dart", rate_drop=0.3), 1, 0.5),
    "xgboost, classes": (lambda: xgb_booster(THREE, objective="multi:softprob", num_class=3), 2, None),
    "xgboost, a pair": (lambda: xgb_booster(objective="multi:softprob", num_class=2), 1, None),
    "xgboost, counts": (lambda: xgb_booster(THREE, objective="count:poisson"), (1.2, None), 1.2),
    "xgboost, raw": (lambda: xgb_booster(objective="binary:logitraw"), (0.3, None), 0.3),
    "xgboost, a raw classifier": (
        lambda: xgboost.XGBClassifier(**SMALL, objective="binary:logitraw").fit(WHOLE, LABELS),
        1,
        0.5,
    ),
    "xgboost, a logistic regressor": (
        lambda: xgboost.XGBRegressor(**SMALL, objective="reg:logistic").fit(WHOLE, LABELS),
        1,
        0.5,
    ),
    "lightgbm, steeper": (lambda: lgb_booster(objective="binary", sigmoid=2.0), 1, 0.5),
    "lightgbm, dropout": (lambda: lgb_booster(THREE, objective="multiclass", num_class=3, boosting="dart"), 2, None),
    "lightgbm, a forest": (
        lambda: lgb_booster(objective="binary", boosting="rf", bagging_fraction=0.6, bagging_freq=1),
        1,
        0.5,
    ),
    "lightgbm, entropy": (lambda: light(lightgbm.LGBMRegressor, objective="xentropy").fit(WHOLE, LABELS), 1, 0.5),
    "catboost.train": (lambda: cat_train(LABELS, "Logloss"), 1, 0),
    "catboost.train, classes": (lambda: cat_train(np.array(["a", "b", "c"])[THREE], "MultiClass"), "c", None),
    "catboost.train, counts": (lambda: cat_train(THREE, "Poisson"), (0.1, None), 0.1),
}


@pytest.mark.parametrize("kind", BARE)
def test_a_bare_booster_is_proved_and_serves_the_methods_of_trees(kind):
    """Without a least prediction, the last class must lead."""
    make, target, least = BARE[kind]
    model = make()

    def accepts(frame):
        found = predicted(model, frame)
        return found[:, -1] > found[:, :-1].max(axis=1) if least is None else found > least

    explainer, proved = assert_proved(model, accepts, target)
    for method in ["mip", "live"]:
        found = explainer.explain(ROWS, target=target, method=method, **QUIET).to_frame()
        assert_agrees(accepts, ROWS, found)
        assert method != "mip" or list(found.cf_distance) == pytest.approx(list(proved.cf_distance))


def test_a_booster_that_predicts_only_its_class_is_judged_by_that():
    model = xgb_booster(THREE, objective="multi:softmax", num_class=3)
    with pytest.warns(elsewise.CallbackWarning, match="only its class"):
        answers = elsewise.Explainer(model, WHOLE).explain(ROWS, target=2, **QUIET).to_frame()
    assert_agrees(lambda frame: predicted(model, frame) == 2, ROWS, answers)


def own_loss(labels, logits):
    chances = 1 / (1 + np.exp(-logits))
    return chances - labels, chances * (1 - chances)


def of_dataset(logits, rows):
    return own_loss(rows.get_label(), logits)


OWN_LOSSES = {
    "xgboost": (lambda: xgb_booster(loss=of_dataset), 1),
    "xgboost, raw": (lambda: xgb_booster(objective="binary:logitraw"), 1),
    "lightgbm": (lambda: lgb_booster(objective=of_dataset), 1),
    "a classifier": (lambda: light(objective=own_loss).fit(WHOLE, np.where(LABELS, "yes", "no")), "yes"),
    "in a pipeline": (lambda: chain(prep.StandardScaler(), light(objective=own_loss)).fit(WHOLE, LABELS), 1),
}


@pytest.mark.parametrize("kind", OWN_LOSSES)
def test_raw_scores_are_what_the_user_says(kind):
    model, target = OWN_LOSSES[kind][0](), OWN_LOSSES[kind][1]
    assert_proved(model, lambda frame: predicted(model, frame) > 0, target, output="logit")
    assert_proved(model, lambda frame: predicted(model, frame) >= 0.2, (0.2, None), output="value")


def test_a_classifier_with_its_own_loss_asks_what_its_scores_are():
    with pytest.raises(elsewise.InputError, match=r"raw scores.*model_output"):
        elsewise.Explainer(OWN_LOSSES["a classifier"][0](), WHOLE)


@pytest.mark.parametrize(("marker", "has_marker"), [(0, True), (4, True), (4, False), (10, True)])
def test_xgboosts_marker_is_missing_whether_the_data_has_it_or_not(marker, has_marker):
    model = xgboost.XGBClassifier(**SMALL, missing=marker).fit(WHOLE, LABELS.mask(WHOLE.a == marker, 1))
    data = WHOLE if has_marker else WHOLE[WHOLE.ne(marker).all(axis=1)]
    assert_proved(model, lambda frame: model.predict(frame) == 1, data=data, rows=GRID[::7])


def test_an_infinite_marker_changes_no_finite_cell():
    model = xgboost.XGBClassifier(**SMALL, missing=np.inf).fit(WHOLE, LABELS)
    assert_proved(model, lambda frame: model.predict(frame) == 1)


def test_a_calibrated_lightgbm_forest_is_calibrated_on_the_sum_of_its_trees():
    inner = light(boosting_type="rf", subsample=0.7, subsample_freq=1)
    model = CalibratedClassifierCV(inner, cv=2).fit(WHOLE, LABELS)
    assert_proved(model, lambda frame: model.predict(frame) == 1)


@pytest.mark.parametrize("labels", [LABELS, THREE], ids=["two", "three"])
@pytest.mark.parametrize("ensemble", [False, True])
def test_temperature_scaling_of_a_forest_with_unanimous_votes(labels, ensemble):
    needs_sklearn("1.8")
    model = CalibratedClassifierCV(forest().set_params(max_depth=None), method="temperature", cv=2, ensemble=ensemble)
    explainer = elsewise.Explainer(model.fit(WHOLE, labels), WHOLE, STATED)
    answers = explainer.explain(ROWS, target=1, threshold=0.52, prove=True, **QUIET).to_frame()
    assert list(answers.cf_before) == pytest.approx(list(model.predict_proba(ROWS)[:, 1]), abs=2e-5)
    assert_nearest_on_grid(lambda frame: model.predict_proba(frame)[:, 1] > 0.52, ROWS, answers)
    # With several logarithms, their slope near 0 widens the allowance for rounding.
    assert ensemble or labels is THREE or set(answers.cf_status) == {"already", "optimal"}


CODED = pd.DataFrame({"a": WHOLE.a, "code": WHOLE.b % 4})
CODE_READERS = {
    "lightgbm": lambda: light(categorical_column=[1], min_data_per_group=5, cat_smooth=0),
    "explainable": lambda: ExplainableBoostingClassifier(
        feature_types=["continuous", "nominal"], outer_bags=1, max_rounds=300, interactions=0, n_jobs=1
    ),
}


@pytest.mark.parametrize("kind", CODE_READERS)
def test_a_code_that_the_model_knows_and_the_data_lacks_is_a_level(kind):
    cells = CODED.to_numpy(float)
    model, others = CODE_READERS[kind]().fit(cells, CODED.code == 2), cells[CODED.code != 2]
    answers = elsewise.Explainer(model, others).explain(others[:2], target=model.classes_[1], prove=True, **QUIET)
    assert list(answers.to_frame()[1]) == [2, 2]


@pytest.mark.parametrize("codes", [[-9, -8], ["n/a", -9], {"none": [-9], "refused": ["n/a"]}])
def test_a_special_code_is_a_level_only_of_a_column_that_holds_it(codes):
    data = pd.DataFrame({"home": np.array(["own", "rent", "kin"], object)[THREE], "plan": WHOLE.a % 3}).astype(object)
    data = data.assign(plan=data.plan.astype(int).mask(data.index < 30, -9))
    process = optbinning.BinningProcess(list(data), categorical_variables=list(data), special_codes=codes)
    levels = [
        each["levels"] for each in assert_described(chain(process, logistic()).fit(data, LABELS), data)["columns"]
    ]
    assert levels == [["kin", "own", "rent"], ["-9", "0", "1", "2"]]


@pytest.mark.parametrize("degree", [1, 2, 3])
@pytest.mark.parametrize("extrapolation", ["constant", "continue", "linear"])
def test_splines_are_read_beyond_their_knots(degree, extrapolation):
    model = chain(prep.SplineTransformer(3, degree, extrapolation=extrapolation), logistic()).fit(WHOLE, LABELS)
    with pytest.raises(UnreadableError) if (degree, extrapolation) == (1, "linear") else contextlib.nullcontext():
        assert_described(model, WHOLE * 2 - 5)


def test_a_marker_that_float32_rounds_is_imputed():
    data = WHOLE.mask(WHOLE == 3, -9.9).astype("float32")
    model = chain(impute.SimpleImputer(missing_values=-9.9, add_indicator=True), logistic()).fit(data, LABELS)
    assert_described(model, data, 1e-5)


# The classes of statsmodels.

BINOMIAL = sm.families.Binomial()
GRADES = np.array([-1, 0, 1])[THREE]
WORDS = pd.Series(pd.Categorical.from_codes(THREE, ["low", "fair", "high"], ordered=True))


@pytest.mark.parametrize(
    ("term", "response", "first", "second"),
    [
        ("y", LABELS == 1, False, True),
        ("y", np.where(LABELS, "good [A]", "good [B]"), "good [A]", "good [B]"),
        ("y", pd.Categorical(np.where(LABELS, "yes", "no"), ["yes", "no"]), "yes", "no"),
        ("C(y)", LABELS, 0, 1),
        ("C(y, levels=[1, 0])", LABELS, 1, 0),
        ("I(y > 15)", SIGNAL, False, True),
        ("y + I(1 - y)", LABELS, 1, 0),
    ],
)
def test_a_binomial_formula_scores_the_first_level_of_its_response(term, response, first, second):
    model = smf.glm(f"{term} ~ a + b", WHOLE.assign(y=response), family=BINOMIAL).fit()
    assert_proved(model, lambda frame: model.predict(frame) > 0.5, first)
    assert_proved(model, lambda frame: model.predict(frame) < 0.5, second)


@pytest.mark.parametrize(
    ("fit", "label", "place"),
    [
        (lambda: smf.mnlogit("y ~ a + b", WHOLE.assign(y=GRADES)), 0, 1),
        (lambda: smf.mnlogit("y ~ a + b", WHOLE.assign(y=THREE + 1)), 1, 0),
        (lambda: smf.mnlogit("y ~ a + b", WHOLE.assign(y=LABELS + 1)), 1, 0),
        (lambda: sm.MNLogit(WORDS, WHOLE), "high", 2),
        (lambda: sm.MNLogit(WORDS.astype(object), WHOLE), "high", 1),
        (lambda: OrderedModel(WORDS, WHOLE), "low", 0),
        (lambda: OrderedModel.from_formula("y ~ a + b", WHOLE.assign(y=GRADES)), 1, 2),
    ],
)
def test_one_of_several_classes_is_named_by_its_label(fit, label, place):
    model = fit().fit(disp=0)
    warnings.filterwarnings("ignore", ".*OrderedResults")
    answers = elsewise.Explainer(model, WHOLE).explain(ROWS, target=label, **QUIET).to_frame()
    assert_agrees(lambda frame: predicted(model, frame).argmax(axis=1) == place, ROWS, answers)


@pytest.mark.parametrize(
    ("fit", "name"),
    [
        (lambda: sm.Logit(LABELS, WHOLE, offset=WHOLE.a.to_numpy() / 10), "offset"),
        (lambda: sm.GLM(THREE, WHOLE, sm.families.Poisson(), exposure=WHOLE.a + 1), "exposure"),
        (lambda: sm.GLM(LABELS, WHOLE, BINOMIAL, offset=-WHOLE.a), "offset"),
        (lambda: smf.poisson("y ~ b", WHOLE.assign(y=THREE), exposure=WHOLE.a + 1), "exposure"),
        (lambda: OrderedModel(WORDS, WHOLE, offset=WHOLE.a / 10), "offset"),
    ],
)
def test_offsets_and_exposures_are_refused_by_name(fit, name):
    with pytest.raises(elsewise.InputError, match=f"fitted with an {name}"):
        elsewise.Explainer(fit().fit(disp=0), WHOLE)


@pytest.mark.parametrize("kind", [sm.Poisson, sm.NegativeBinomial, lambda *rows: sm.GLM(*rows, sm.families.Poisson())])
def test_a_result_without_its_data_is_read(kind):
    model = kind(THREE * WHOLE.a, WHOLE).fit(disp=0)
    model.remove_data()
    assert_described(model, WHOLE)


# What is not known.


def with_part(model, alter, labels=LABELS):
    alter(model.fit(WHOLE, labels))
    return model


class Tree(DecisionTreeClassifier):
    pass


class DummyOfOurs(DummyClassifier):
    pass


class Logit(sm.families.links.Logit):
    pass


class Wider(xgboost.XGBClassifier):
    pass


class Lighter(lightgbm.LGBMClassifier):
    pass


def stopping_early():
    return light(pred_early_stop=True, pred_early_stop_freq=1, pred_early_stop_margin=0.5).fit(WHOLE, LABELS)


def sparse_ranks():
    ranks = prep.QuantileTransformer(n_quantiles=5, output_distribution="normal")
    return chain(prep.OneHotEncoder(), ranks, prep.MaxAbsScaler(), logistic()).fit(WHOLE, LABELS)


def glm_with(link):
    return sm.GLM(LABELS, WHOLE, sm.families.Binomial(link, check_link=False)).fit()


UNKNOWN = {
    "a subclass of XGBClassifier": lambda: Wider(**SMALL).fit(WHOLE, LABELS),
    "a subclass of LGBMClassifier": lambda: light(Lighter).fit(WHOLE, LABELS),
    "decision_function has been replaced": lambda: with_part(
        logistic(), lambda model: setattr(model, "decision_function", logistic().fit(WHOLE, LABELS).decision_function)
    ),
    "Pipeline, because its method predict has": lambda: with_part(
        chain(logistic()), lambda model: setattr(model, "predict", model[0].predict)
    ),
    "StandardScaler, because its method transform": lambda: with_part(
        chain(prep.StandardScaler(), logistic()), lambda model: setattr(model[0], "transform", np.asarray)
    ),
    "Tree, because there is no reader": lambda: with_part(
        forest(), lambda model: model.estimators_.append(Tree().fit(WHOLE.to_numpy(), LABELS))
    ),
    "starts from a DummyOfOurs": lambda: boosted(init=DummyOfOurs()).fit(WHOLE, LABELS),
    "pred_early_stop": stopping_early,
    "zero_as_missing": lambda: light(zero_as_missing=True).fit(WHOLE, LABELS),
    "linear models": lambda: light(linear_tree=True).fit(WHOLE, LABELS),
    "regression sqrt": lambda: lgb_booster(THREE, reg_sqrt=True),
    "zeros of a sparse matrix": sparse_ranks,
    "Logit, because there is no reader": lambda: glm_with(Logit()),
    "another distribution": lambda: glm_with(sm.families.links.Probit(stats.cauchy)),
}


@pytest.mark.parametrize("cause", UNKNOWN)
def test_what_a_reader_does_not_know_is_unreadable(cause):
    with pytest.raises(UnreadableError, match=cause):
        description(UNKNOWN[cause](), WHOLE)


def test_a_fault_of_a_reader_is_not_taken_for_an_unreadable_model(monkeypatch):
    monkeypatch.setattr(scalers, "scaling", None)
    with pytest.raises(TypeError):
        description(chain(prep.StandardScaler(), logistic()).fit(WHOLE, LABELS), WHOLE)


def test_a_proof_says_so_if_catboost_knows_a_level_that_the_data_lacks():
    data = pd.DataFrame({"a": WHOLE.a, "home": np.array(["own", "rent", "kin"])[THREE]})
    model = catboost.CatBoostClassifier(8, 0.5, cat_features=["home"], verbose=0, allow_writing_files=False)
    model.fit(data, (data.home == "kin").astype(int))
    for given, is_noted in [(data, False), (data[data.home != "kin"], True)]:
        answer = (
            elsewise.Explainer(model, given).explain({"a": 1, "home": "own"}, target=1, prove=True, **QUIET).to_frame()
        )
        assert ('levels of "home" that the data lacks' in str(answer.cf_note[0])) == is_noted
