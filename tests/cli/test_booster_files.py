"""XGBoost's and LightGBM's own files mean what their library says, or are refused with the cause.

The files in boosters/ come from many versions, with each one's own predictions; boosters/make.py made them.
"""

import functools
import json
import lzma
import operator
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from pytest import approx

FOLDER = Path(__file__).parent / "boosters"
VERSIONS = sorted(path.name.removesuffix(".json.xz") for path in FOLDER.glob("*.json.xz"))
QUICK = "--lof-max off --method observed --threads 1"
LIGHTGBM_REGRESSIONS = ["huber", "fair", "quantile", "mape", "poisson", "gamma", "tweedie"]
SMALL = {"objective": "binary", "verbose": -1, "num_threads": 1, "min_data_per_group": 5}

pytestmark = pytest.mark.filterwarnings("ignore")


@functools.cache
def cases_of(version):
    return json.loads(lzma.decompress((FOLDER / f"{version}.json.xz").read_bytes()))


def files_of(case):
    """The rows get a column that is never empty, so that none is a blank line."""
    return case["model"].encode("latin-1"), case["rows"], case["rows"].replace("\n", ",id\n")


def outputs(bench, name, case):
    """The value, or the last class's probability, of each row."""
    classes = 3 if name == "UBJSON" or any(word in name for word in ["three", "multiclass", "vector"]) else 2
    is_value = name.startswith(("reg", "count:", "binary:logitraw")) or name in LIGHTGBM_REGRESSIONS
    return list(bench.explain(*files_of(case), f"{QUICK} --target {'0.5..' if is_value else classes - 1}").cf_before)


@pytest.mark.parametrize("version", VERSIONS)
def test_each_versions_files_score_as_it_does_or_are_refused(bench, version):
    faults = {}
    for name, case in cases_of(version).items():
        try:
            if name.startswith("refused: "):
                assert name.removeprefix("refused: ").partition(", ")[0] in bench.refusal(*files_of(case))
            else:
                assert outputs(bench, name, case) == approx(case["expected"], rel=2e-5, abs=2e-6)
        except AssertionError as fault:
            faults[name] = str(fault)[:300]
    assert not faults, json.dumps(faults, indent=1)


def test_the_oldest_and_newest_versions_are_among_the_files():
    assert {"xgboost-1.0.2", "xgboost-3.4.1", "lightgbm-2.2.3", "lightgbm-4.7.0"} <= set(VERSIONS)


def edited(case, path, key, value):
    """An XGBoost case with one field set. `path` leads to the object that holds it."""
    file = json.loads(case["model"])
    steps = [int(step) if step.isdigit() else step for step in path.split()]
    functools.reduce(operator.getitem, steps, file)[key] = value
    return case | {"model": json.dumps(file)}


MODEL = "learner gradient_booster model"


@pytest.mark.parametrize(
    "path",
    [
        "",
        "learner",
        "learner learner_model_param",
        "learner objective",
        "learner objective reg_loss_param",
        "learner gradient_booster",
        MODEL,
        f"{MODEL} gbtree_model_param",
        f"{MODEL} cats",
        f"{MODEL} cats enc 2",
        f"{MODEL} trees 3",
        f"{MODEL} trees 3 tree_param",
    ],
)
def test_an_unknown_field_of_xgboost_is_refused_by_name(bench, path):
    case = edited(cases_of("xgboost-3.4.1")["levels"], path, "leaf_scale", "2")
    assert '"leaf_scale"' in bench.refusal(*files_of(case))


def test_nan_is_null_only_outside_a_name(bench):
    """Before version 3, XGBoost writes a NaN for each split by levels."""
    case = cases_of("xgboost-2.1.4")["levels"]
    spaced = json.dumps(json.loads(case["model"]))
    assert ", NaN" in spaced
    assert outputs(bench, "levels", case | {"model": spaced}) == approx(case["expected"], abs=2e-6)
    rows = pd.DataFrame({'a",NaN': [0.0, 1] * 10})
    xgboost.XGBClassifier(n_estimators=2).fit(rows, [0, 1] * 10).save_model(bench.folder / "m.json")
    assert bench.explain(bench.folder / "m.json", rows, rows[:1], QUICK)['a",NaN'][0] == 1


def test_a_users_own_attribute_is_no_unknown_field(bench):
    case = edited(cases_of("xgboost-3.4.1")["levels"], "learner attributes", "owner", "risk")
    assert outputs(bench, "levels", case) == approx(case["expected"], abs=2e-6)


@pytest.mark.parametrize(
    ("path", "key", "value", "words"),
    [
        ("learner gradient_booster", "name", "gbforest", "gbforest"),
        ("learner feature_types", 0, "date", "date"),
        ("learner learner_model_param", "num_class", "3", "several outputs"),
        (MODEL, "weight_drop", [0.5], "weight_drop"),
        (f"{MODEL} trees 0 split_type", 0, 2, "split_type"),
        (f"{MODEL} trees 0 tree_param", "size_leaf_vector", "2", "size_leaf_vector"),
    ],
)
def test_an_unknown_value_of_xgboost_is_refused_by_name(bench, path, key, value, words):
    assert words in bench.refusal(*files_of(edited(cases_of("xgboost-3.4.1")["levels"], path, key, value)))


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("label_index=0", "label_index=0\nbase_score=2", "base_score"),
        ("label_index=0", "label_index=0\nnegate_output", "negate_output"),
        ("Tree=2", "Tree=2\nleaf_scale=2", "leaf_scale"),
        ("version=v4", "version=v5", "v5"),
        ("sigmoid:0.7", "sigmoid:0.7 offset:1", "offset:1"),
        ("decision_type=", "decision_type=18 ", "decision_type of 18"),
        ("num_tree_per_iteration=1", "num_tree_per_iteration=2", "several outputs"),
    ],
)
def test_an_unknown_field_of_lightgbm_is_refused_by_name(bench, old, new, words):
    case = cases_of("lightgbm-4.7.0")["binary"]
    assert words in bench.refusal(*files_of(case | {"model": case["model"].replace(old, new, 1)}))


def test_xgboost_reads_a_fraction_as_the_code_below_it(bench):
    codes = np.arange(200.0).reshape(-1, 1) % 4
    matrix = functools.partial(xgboost.DMatrix, feature_types=["c"], enable_categorical=True)
    model = xgboost.train({"objective": "binary:logistic", "nthread": 1}, matrix(codes, codes % 3 == 0), 3)
    rows = pd.DataFrame({"c": [0, 0.5, 1.5, 2.9, 3.5, -0.5, -1, 77]})
    before = bench.explain(bytes(model.save_raw("json")), rows, rows, QUICK).cf_before
    assert list(before) == approx(list(model.predict(matrix(rows.to_numpy()))), abs=1e-6)


def test_lightgbm_reads_a_tiny_value_as_zero(bench):
    data = pd.DataFrame({"a": np.arange(300.0) % 3 - 1})
    model = lightgbm.train(SMALL, lightgbm.Dataset(data, data.a == 0), 3)
    tiny = float(np.float32(1e-35))
    rows = pd.DataFrame({"a": [-2 * tiny, -tiny, 0, tiny, 2 * tiny]})
    assert list(bench.explain(model.model_to_string(), data, rows, QUICK).cf_before) == approx(model.predict(rows))


def column(levels, kind="category"):
    """A pandas category, an ordered one, or plain numbers."""
    return lambda random: (
        random.choice(levels, 400)
        if kind == "plain"
        else pd.Categorical(random.choice(levels, 400), levels, ordered=kind == "ordered")
    )


def trained(columns, categories):
    random = np.random.default_rng(0)
    data = pd.DataFrame({name: make(random) for name, make in columns.items()})
    signal = sum(pd.factorize(data[name])[0] % 2 for name in data)
    model = lightgbm.train(SMALL, lightgbm.Dataset(data, signal > 1, categorical_feature=categories), 5)
    return model, data


@pytest.mark.parametrize(
    "columns",
    [
        {"rating": column([1, 2, 3, 4], "ordered"), "region": column([1, 2, 3, 4], "plain")},
        {"rating": column([1, 2, 3, 4], "ordered"), "region": column([1, 2, 3], "plain")},
        {"region": column([0, 1, 2], "plain"), "rating": column([2, 0, 1], "ordered")},
        {"rating": column([3, 2, 1, 0]), "region": column([0, 1, 2, 3], "plain")},
        {"rating": column(["1", "2", "3"], "ordered"), "region": column([1, 2], "plain")},
        {"rating": column([1, 0, 2], "ordered"), "plan": column([0, 1, 2]), "region": column([0, 1, 2], "plain")},
    ],
    ids=["too few", "shifted", "later", "left out", "digits", "passed along"],
)
def test_lightgbms_levels_do_not_go_to_another_column(bench, columns):
    model, data = trained(columns, [name for name in columns if name != "rating"])
    assert "which columns its pandas categories" in bench.refusal(model.model_to_string(), data, data)


@pytest.mark.parametrize(
    "columns",
    [
        {"flag": column([0, 1], "plain"), "home": column(["rent", "own"]), "plan": column([0, 1, 2])},
        {"count": column([0, 1, 2], "plain"), "plan": column([1, 2, 3, 4])},
        {"plan": column([2, 0, 1]), "age": column([20, 30, 40], "plain")},
        {"flag": column([0, 1], "plain"), "owner": column([False, True]), "same": column(["x"])},
    ],
    ids=["codes", "from one", "shuffled", "booleans"],
)
def test_lightgbms_levels_are_read_where_no_other_column_could_own_them(bench, columns):
    model, data = trained(columns, "auto")
    rows = data.drop_duplicates()
    assert list(bench.explain(model.model_to_string(), data, rows, QUICK).cf_before) == approx(model.predict(rows))
