"""CatBoost's JSON scores as its `predict` does, and proofs on it agree with enumeration."""

import json
import subprocess

import numpy as np
import pandas as pd
import pytest
from catboost_models import CATEGORIES, LEVELS, as_json, random_catboost_task, table, trained
from harness import COMMAND, run
from oracle import CASES, check_proofs
from pytest import approx
from test_model_file import edited, paths_in
from test_prove import check_ranges

QUICK = "--lof-max off --method observed --threads 1"
ALL_CTRS = ["Borders:TargetBorderCount=3", "Buckets", "BinarizedTargetMeanValue", "Counter"]
KINDS = {
    "two classes": (2, {}),
    "missing is high": (2, {"nan_mode": "Max", "one_hot_max_size": 4}),
    "three classes": (3, {}),
    "nested trees": (3, {"grow_policy": "Lossguide", "max_leaves": 9}),
    "a value": (0, {"simple_ctr": ALL_CTRS, "combinations_ctr": ALL_CTRS}),
    "a count": (0, {"loss_function": "Poisson", "grow_policy": "Depthwise"}),
}


def probes(file):
    """Each combination of levels, with one that no row had; and the float32 values on either side of each border."""
    random = np.random.default_rng(0)
    rows = pd.MultiIndex.from_product([[*own, "new"] for own in LEVELS.values()], names=CATEGORIES).to_frame(
        index=False
    )
    for feature in file["features_info"]["float_features"]:
        borders = np.float32([border for border in feature["borders"] if abs(border) < 1e30])
        values = np.r_[borders, np.nextafter(borders, np.float32(np.inf)), np.nan].astype(float)
        rows[feature["feature_id"]] = random.permutation(np.resize(values, len(rows)))
    return rows


@pytest.mark.parametrize("kind", KINDS)
def test_scores_are_those_of_predict(bench, kind):
    classes, settings = KINDS[kind]
    data, signal = table(missing=True)
    labels = np.array(["c", "a", "b"])[pd.qcut(signal, classes, labels=False)] if classes else np.exp(signal / 3)
    model = trained(data, labels, **settings)
    text = as_json(model, data)
    rows = probes(json.loads(text))[data.columns]
    before = bench.explain(text, rows, rows, f"{QUICK} --target {'a' if classes else '1..'}").cf_before
    expected = model.predict_proba(rows)[:, 0] if classes else model.predict(rows)
    assert before.to_numpy() == approx(expected, rel=1e-6, abs=1e-6)


def test_the_first_models_have_every_kind_of_test():
    data, signal = table(missing=True)
    ctrs = json.loads(as_json(trained(data, signal > 0), data))["features_info"]["ctrs"]
    kinds = [[element["combination_element"] for element in ctr["elements"]] for ctr in ctrs]
    assert {"cat_feature_value", "float_feature", "cat_feature_exact_value"} == {kind for own in kinds for kind in own}
    assert max(own.count("cat_feature_value") for own in kinds) > 1


def test_a_matrix_with_a_scale_a_bias_and_a_threshold(bench):
    data, signal = table()
    data = data[["a", "b"]]
    model = trained(data.to_numpy(), signal > 0)
    model.set_scale_and_bias(0.5, 0.25)
    model.set_probability_threshold(0.6)
    answers = bench.explain(as_json(model), data, data, f"{QUICK} --target True")
    assert answers.cf_before.to_numpy() == approx(model.predict_proba(data.to_numpy())[:, 1], abs=1e-6)
    assert list(answers.cf_status == "already") == list(model.predict(data.to_numpy()).astype(str) == "True")


@pytest.mark.parametrize("method", ["search", "observed"])
def test_proofs_agree_with_enumeration(bench, method):
    statuses = []
    for seed in range(CASES // 4):
        task = random_catboost_task(seed)
        print("seed", seed)
        answers = task.explain(bench, f"--prove --ranges --method {method} --options {1 + seed % 2} --threads 1")
        for index, options in answers.dropna(subset="cf_distance").groupby("cf_row"):
            assert task.valid(task.rows.iloc[index], options).all()
        check_proofs(task, answers)
        check_ranges(task, answers)
        statuses += list(answers.groupby("cf_row").cf_status.first())
    assert np.isin(statuses, ["optimal", "impossible"]).mean() > 0.9


def test_only_the_best_of_thousands_of_combinations_is_accepted(bench):
    """The trees are too large to unfold, so the bound is loose at first."""
    random, names = np.random.default_rng(0), list("pqrst")
    grid = pd.MultiIndex.from_product([list("abcdefgh")] * 5, names=names).to_frame(index=False)
    data = grid.sample(4000, random_state=0)
    model = trained(data, random.normal(size=len(data)), iterations=8, depth=8, max_ctr_complexity=5)
    values, text = model.predict(grid), as_json(model, data)
    second, best = np.unique(values)[-2:]
    start = grid.iloc[[values.argmin()]]
    for end, status in [((second + best) / 2, "optimal"), (best + 1e-4, "impossible")]:
        answer = bench.explain(text, data, start, f"{QUICK} --prove --target={end}..").iloc[0]
        assert answer.cf_status == status
        if status == "optimal":
            assert answer.cf_changes == (grid[values == best] != start.iloc[0]).sum(axis=1).min()


def test_mip_serves_single_categories_and_refuses_combinations(bench):
    data, signal = table()
    single, combined = (as_json(trained(data, signal > 0, max_ctr_complexity=most), data) for most in [1, 3])
    rows, flags = data.head(4), "--lof-max off --target True"
    ours, theirs = (bench.explain(single, data, rows, f"{flags} {more}") for more in ["--prove", "--method mip"])
    assert list(ours.cf_status) == list(theirs.cf_status)
    assert list(ours.cf_distance) == approx(list(theirs.cf_distance), rel=0.02)
    assert "which search, observed, fimap, lore and relax serve" in bench.refusal(
        combined, data, rows, f"{flags} --method mip"
    )
    assert "with tests of combinations of categories" in run("inspect", *bench.files(combined, data))


def test_a_fault_is_refused_with_its_cause(bench):
    data, signal = table()
    model = trained(data, signal > 0)
    text = as_json(model, data)
    model.save_model(str(bench.folder / "model.cbm"))
    faults = [
        (bench.folder / "model.cbm", 'format="json"'),
        (as_json(model), 'does not name all the levels of "p"; save it with the training rows'),
        (as_json(model, data[data.q != "h"]), "does not name all the levels"),
        (text[:-50], "CatBoost's save_model, or a damaged one"),
    ]
    for path, value, message in [
        ("model_info.params.loss_function.type", "YetiRank", 'loss "YetiRank" with 1 output is not supported'),
        ("features_info.text_features", [], 'the field "text_features" in features_info is not known'),
        ("features_info.ctrs.0.ctr_type", "Median", 'ctr_type "Median" is not supported'),
        ("features_info.ctrs.0.elements", [{}] * 17, "past the limit of 16 features in a combination"),
        ("features_info.float_features", [{}] * 10_001, "past the limit of 10000 columns"),
        ("oblivious_trees.1.leaf_values", [0], "tree 1: has 1 leaf_values, but needs"),
        ("oblivious_trees.1.splits.0.split_index", 10**6, "tree 1: split_index is 1000000"),
        ("oblivious_trees.1.splits.0.split_type", "EstimatedFeature", "differs from that in features_info"),
    ]:
        faults.append((edited(json.loads(text), path, value), message))
    large = json.loads(text)
    for ctr in large["features_info"]["ctrs"]:
        ctr["elements"] = [{"combination_element": "cat_feature_value", "cat_feature_index": 1}] * 12
    faults.append((json.dumps(large), "past the limit of 268435456 combinations of levels"))
    for file, message in faults:
        assert message in bench.refusal(file, data, data.head(1), "--target True")


def test_any_edit_ends_in_answers_or_a_refusal(bench):
    random, (data, signal) = np.random.default_rng(0), table()
    file = json.loads(as_json(trained(data, signal > 0, iterations=3), data))
    del file["model_info"]["params"]
    # A path cannot hold the points of a table's own name.
    names = {name: f"table {k}" for k, name in enumerate(file["ctr_data"])}
    file["ctr_data"] = {names[name]: own for name, own in file["ctr_data"].items()}
    for ctr in file["features_info"]["ctrs"]:
        ctr["identifier"] = names[ctr["identifier"]]
    paths = list(paths_in(file))
    values = [..., None, True, -1, 0, 1, 2, 0.5, 2**32, 1e38, -1e308, "1", "Counter", [], {}, [[]], [0]]
    statuses = set()
    for _ in range(2 * CASES):
        path, value = random.choice(paths), values[random.integers(len(values))]
        words = bench.files(edited(json.loads(json.dumps(file)), path, value), data, data.head(1))
        flags = ["--model-output", "logit", "--prove", "--time-limit", "1"]
        done = subprocess.run([COMMAND, "explain", "--target=1", *words, *flags], capture_output=True)
        assert done.returncode in [0, 2], (path, value, done.stderr)
        statuses.add(done.returncode)
    assert statuses == {0, 2}
