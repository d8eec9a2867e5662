"""Freshly trained models, judged by their own library's `predict`."""

import lightgbm
import numpy as np
import onnxmltools
import pandas as pd
import pytest
import xgboost
from harness import read, runtime_outputs
from onnxmltools.convert.common.data_types import FloatTensorType
from pytest import approx
from skl2onnx import to_onnx
from sklearn import ensemble, linear_model, preprocessing
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

pytestmark = pytest.mark.filterwarnings("ignore")


def table(missing=False, categories=False):
    random = np.random.default_rng(0)
    data = pd.DataFrame(
        {
            "income": random.normal(40_000, 9_000, 400).round(2),
            "years at work": 2.0 * random.integers(0, 9, 400),
            "ratio": random.uniform(-1, 1, 400),
        }
    )
    signal = data.income / 9_000 + data["years at work"] / 5 - 2 * data.ratio**2 + random.normal(0, 0.3, 400)
    if categories:
        # Neither list is in sorted order, so that a level's code must come from the file.
        data["home"] = pd.Categorical(random.choice(["rent", "own", "NA", "a b"], 400), ["rent", "own", "NA", "a b"])
        data["plan"] = pd.Categorical(random.choice([30, 10, 20], 400), [30, 10, 20])
        signal += 1.5 * data.home.isin(["own", "a b"]) - (data.plan == 20)
    if missing:
        data = data.mask(random.random(data.shape) < 0.12)
    return data, signal - signal.median()


def check(bench, file, data, predict, wanted, flags="", outcome=None):
    """Every rejected row is answered by every method, `predict` agrees, and missing cells stay so."""
    rows = data[~wanted(predict(data))].head(8).reset_index(drop=True)
    assert len(rows) == 8
    for more in ["", "--continuous --lof-max off --prove --time-limit 1", "--lof-max off --method live"]:
        bench.explain(file, data, rows, f"{flags} {more}")
        answers = read(bench.out, float_precision="round_trip")
        assert answers.cf_distance.notna().all() or ("live" in more and data.isna().any(axis=None))
        answers = answers.dropna(subset="cf_distance")
        points = answers[data.columns].astype(data.dtypes)
        assert wanted(predict(points)).all()
        assert (points.isna() == rows.isna().loc[points.index]).all(axis=None)
        if outcome:
            assert answers.cf_after.to_numpy() == approx(outcome(points), rel=2e-5, abs=2e-5)


def check_classifier(bench, file, data, model, classes, flags="", convert=lambda frame: frame):
    wanted = classes - 1
    probability = None
    if hasattr(model, "predict_proba"):
        probability = lambda frame: model.predict_proba(convert(frame))[:, wanted]  # noqa: E731
    predict = lambda frame: model.predict(convert(frame))  # noqa: E731
    check(bench, file, data, predict, lambda labels: labels == wanted, f"--target {wanted} {flags}", probability)


def labels_of(signal, classes):
    return np.digitize(signal, [0] if classes == 2 else [-0.7, 0.7])


def saved(bench, model, suffix=".json"):
    path = bench.folder / f"model{suffix}"
    getattr(model, "booster_", model).save_model(str(path))
    return path


SCALED = preprocessing.StandardScaler
SKLEARN = {
    "tree": lambda: DecisionTreeClassifier(max_depth=6, random_state=0),
    "forest": lambda: ensemble.RandomForestClassifier(20, max_depth=5, random_state=0),
    "extra trees": lambda: ensemble.ExtraTreesClassifier(10, max_depth=5, random_state=0),
    "boosting": lambda: ensemble.GradientBoostingClassifier(n_estimators=20, random_state=0),
    "scaled boosting": lambda: make_pipeline(
        preprocessing.MinMaxScaler(), ensemble.GradientBoostingClassifier(n_estimators=9, random_state=0)
    ),
    "histograms": lambda: ensemble.HistGradientBoostingClassifier(max_iter=15),
    "logistic": lambda: make_pipeline(SCALED(), linear_model.LogisticRegression()),
    "svm": lambda: LinearSVC(),
}


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("kind", SKLEARN)
def test_scikit_learn_classifiers(bench, kind, classes):
    data, signal = table()
    data["years at work"] += 0 if "scaled" not in kind else np.arange(400) % 7 / 10
    data["income"] /= 10_000 if kind == "svm" else 1
    model = SKLEARN[kind]().fit(data.to_numpy(), labels_of(signal, classes))
    file = to_onnx(model, data.to_numpy(np.float32)[:1])
    check_classifier(bench, file, data, model, classes, convert=np.asarray)


@pytest.mark.parametrize("classes", [2, 3])
def test_logistic_regression_in_double(bench, classes):
    data, signal = table()
    model = SKLEARN["logistic"]().fit(data.to_numpy(), labels_of(signal, classes))
    check_classifier(bench, to_onnx(model, data.to_numpy()[:1]), data, model, classes, convert=np.asarray)


@pytest.mark.parametrize(
    "last",
    [
        linear_model.LogisticRegression(),
        MLPClassifier((8,), random_state=0, max_iter=300),
        ensemble.GradientBoostingClassifier(n_estimators=10, random_state=0),
    ],
    ids=type,
)
def test_pipelines_with_imputers_and_encoders(bench, last):
    data, signal = table(categories=True)
    data = data.astype({"home": object, "plan": int}).assign(ratio=data.ratio.mask(data.index % 3 == 0))
    data = data.rename(columns={"years at work": "years"})
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(), SCALED()), ["income", "ratio"]),
        (preprocessing.OneHotEncoder(drop="first"), ["plan"]),
        (preprocessing.OrdinalEncoder(), ["home"]),
        ("passthrough", ["years"]),
    )
    model = make_pipeline(columns, last).fit(data, signal > 0)
    file = to_onnx(model, data.astype(dict.fromkeys(["income", "ratio", "years"], np.float32))[:1])
    check_classifier(bench, file, data, model, 2)


def test_an_export_that_lost_its_missing_branches_is_followed_with_a_note(bench):
    data, signal = table(missing=True)
    file = to_onnx(SKLEARN["forest"]().fit(data.to_numpy(), signal > 0), data.to_numpy(np.float32)[:1])
    answers = bench.explain(file, data, data.head(20))
    assert runtime_outputs(file, answers[data.columns])[0].all()
    assert list(answers.cf_note.fillna("").str.contains("every missing value")) == list(
        data.head(20).isna().any(axis=1)
    )


def test_histogram_boosting_follows_its_missing_branches(bench):
    data, signal = table(missing=True)
    model = SKLEARN["histograms"]().fit(data.to_numpy(), labels_of(signal, 2))
    check_classifier(bench, to_onnx(model, data.to_numpy(np.float32)[:1]), data, model, 2, convert=np.asarray)


@pytest.mark.parametrize(
    "model",
    [
        linear_model.Ridge(),
        make_pipeline(SCALED(), linear_model.PoissonRegressor(alpha=0.01)),
        make_pipeline(SCALED(), MLPRegressor(hidden_layer_sizes=(8,), solver="lbfgs", random_state=0)),
        ensemble.RandomForestRegressor(10, max_depth=5, random_state=0),
    ],
    ids=["ridge", "poisson", "network", "forest"],
)
def test_scikit_learn_regressors(bench, model):
    data, signal = table()
    model.fit(data.to_numpy(), 100 + 10 * signal)
    file = to_onnx(model, data.to_numpy(np.float32)[:1])
    predict = lambda frame: model.predict(frame.to_numpy())  # noqa: E731
    check(bench, file, data, predict, lambda y: (y >= 105) & (y <= 110), "--target 105..110", predict)


@pytest.mark.parametrize("activation", ["tanh", "logistic"])
@pytest.mark.stated
def test_smooth_networks_are_searched_and_proved_and_refuse_the_programs(bench, activation):
    data, signal = table()
    model = make_pipeline(SCALED(), MLPClassifier((8, 8), activation, solver="lbfgs", random_state=0))
    model.fit(data.to_numpy(), labels_of(signal, 2))
    files = to_onnx(model, data.to_numpy(np.float32)[:1]), data, data[model.predict(data.to_numpy()) == 0].head(8)
    for flags in ["", "--method observed"]:
        assert model.predict(bench.explain(*files, flags)[data.columns].to_numpy()).all()
    assert (bench.explain(*files, "--prove --ranges --lof-max off").cf_status == "optimal").all()
    for flags in ["--method live", "--method mip"]:
        message = bench.refusal(*files, flags)
        assert flags in message and "smooth activations" in message and "search, observed, cadex" in message


BOOSTERS = {
    "xgboost": lambda **more: xgboost.XGBClassifier(
        n_estimators=15, max_depth=3, n_jobs=1, enable_categorical=True, max_cat_to_onehot=1, **more
    ),
    "lightgbm": lambda **more: lightgbm.LGBMClassifier(
        n_estimators=15, num_leaves=8, n_jobs=1, verbose=-1, min_data_per_group=5, cat_smooth=1, **more
    ),
}


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("missing", [False, True])
@pytest.mark.parametrize("library", BOOSTERS)
def test_boosters_with_categories_and_missing_values(bench, library, missing, classes):
    data, signal = table(missing, categories=True)
    model = BOOSTERS[library]().fit(data, labels_of(signal + 0.4, classes))
    check_classifier(bench, saved(bench, model), data, model, classes)


@pytest.mark.parametrize(
    ("library", "settings"),
    [
        ("xgboost", {"booster": "dart", "rate_drop": 0.3}),
        ("xgboost", {"num_parallel_tree": 3, "base_score": 0.2}),
        ("lightgbm", {"boosting_type": "rf", "subsample": 0.7, "subsample_freq": 1}),
        ("lightgbm", {"sigmoid": 0.5}),
    ],
    ids=str,
)
def test_boosters_settings_on_a_matrix(bench, library, settings):
    data, signal = table()
    model = BOOSTERS[library](**settings).fit(data.to_numpy(), labels_of(signal, 2))
    # LightGBM saw no missing value, and reads one as 0.
    data.loc[::5, "ratio"] = np.nan
    check_classifier(bench, saved(bench, model, ".ubj"), data, model, 2, convert=np.asarray)


@pytest.mark.parametrize("classes", [2, 3])
def test_xgboost_stops_at_its_best_iteration(bench, classes):
    data, signal = table()
    labels = labels_of(signal, classes)
    model = BOOSTERS["xgboost"](early_stopping_rounds=5, learning_rate=1)
    noisy = np.where(np.arange(400) % 4 == 0, 0, labels)
    model.fit(data, labels, eval_set=[(data, noisy)], verbose=False)
    assert model.best_iteration + 1 < model.get_booster().num_boosted_rounds()
    check_classifier(bench, saved(bench, model), data, model, classes)


@pytest.mark.parametrize(
    "model",
    [
        *(
            xgboost.XGBRegressor(n_estimators=15, n_jobs=1, objective=o)
            for o in ["reg:squarederror", "count:poisson", "reg:gamma"]
        ),
        *(
            lightgbm.LGBMRegressor(n_estimators=30, n_jobs=1, verbose=-1, objective=o)
            for o in ["regression", "tweedie"]
        ),
    ],
    ids=lambda model: model.objective,
)
def test_boosted_regressors(bench, model):
    data, signal = table()
    model.fit(data, 10 + signal)
    check(bench, saved(bench, model), data, model.predict, lambda y: y <= 9.5, "--target ..9.5", model.predict)
    assert "must be an interval" in bench.refusal(saved(bench, model), data, data)


def test_lightgbm_through_onnx_with_integer_categories(bench):
    data, signal = table()
    data["plan"] = np.arange(400) % 7
    labels = labels_of(signal + 2 * data.plan.isin([1, 4, 5]) - 1, 2)
    model = BOOSTERS["lightgbm"]().fit(data.to_numpy(), labels, categorical_feature=[3])
    file = onnxmltools.convert_lightgbm(model, initial_types=[("x", FloatTensorType([None, 4]))])
    for each in [file, saved(bench, model)]:
        check_classifier(bench, each, data, model, 2, convert=np.asarray)


def test_what_the_boosters_files_cannot_say_is_refused(bench):
    data, signal = table(categories=True)
    refused = {
        "zero_as_missing": (BOOSTERS["lightgbm"](zero_as_missing=True), data),
        "linear trees": (BOOSTERS["lightgbm"](linear_tree=True), data),
        "ordered ones too": (BOOSTERS["lightgbm"](), data.assign(home=data.home.cat.as_ordered())),
        "not all ASCII": (BOOSTERS["xgboost"](), data.assign(home=data.home.cat.rename_categories({"own": "Zoë"}))),
        "binary:hinge": (BOOSTERS["xgboost"](objective="binary:hinge"), data),
    }
    for words, (model, frame) in refused.items():
        assert words in bench.refusal(saved(bench, model.fit(frame, signal > 0)), frame, frame)


@pytest.mark.parametrize("library", BOOSTERS)
def test_a_boosters_file_may_be_saved_again_by_an_editor_but_not_cut(bench, library):
    data, signal = table(categories=True)
    path = saved(bench, BOOSTERS[library]().fit(data, signal > 0))
    text, expected = path.read_bytes(), bench.explain(path, data, data.head(5))
    path.write_bytes(b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"))
    pd.testing.assert_frame_equal(bench.explain(path, data, data.head(5)), expected)
    path.write_bytes(text[: len(text) // 2])
    assert "save_model" in bench.refusal(path, data, data.head(5))


def test_levels_that_a_file_lost_or_mixed_up_are_not_read_as_codes(bench):
    data, signal = table(categories=True)
    data = data.drop(columns="home").assign(zone=np.arange(400) % 3)
    stop = xgboost.callback.EarlyStopping(2, save_best=True)
    model = BOOSTERS["xgboost"](callbacks=[stop]).fit(data, signal > 0, eval_set=[(data, signal > 0)], verbose=False)
    assert "must hold pandas' codes" in bench.refusal(saved(bench, model), data, data)
    codes = data.assign(plan=data.plan.cat.codes)
    before = bench.explain(saved(bench, model), codes, codes.head(20), "--lof-max off").cf_before
    assert before.to_numpy() == approx(model.predict_proba(data.head(20))[:, 1], abs=1e-5)
    model = BOOSTERS["lightgbm"]().fit(data, signal > 0, categorical_feature=["zone"])
    assert "not a known level" in bench.refusal(saved(bench, model), data, data)


@pytest.mark.parametrize("method", ["search --prove", "mip"])
def test_rounded_leaves_prove_nothing_of_the_highest_output(bench, method):
    data = pd.DataFrame({"a": np.arange(40.0)})
    forests = [(ensemble.RandomForestClassifier(10), 1, "0.9..1"), (ensemble.RandomForestRegressor(100), 3, "3..")]
    for forest, top, target in forests:
        file = to_onnx(forest.set_params(random_state=0).fit(data, top * (data.a > 20)), data.to_numpy(np.float32)[:1])
        statuses = bench.explain(
            file, data, "a\n0\n39\n", f"--lof-max off --target {target} --method {method}"
        ).cf_status
        assert "impossible" not in set(statuses)
        assert top == 3 or list(statuses) == ["found", "already"]
