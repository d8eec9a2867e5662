"""Seeded random pipelines on tables with missing cells and rare levels. ELSEWISE_CASES draws more."""

import json
import os
import pickle

import model_file
import numpy as np
import pytest
from harness import read, run
from recipes import (
    NUMBERS,
    SMOOTH_CLASSIFIERS,
    assert_described,
    assert_explained,
    chain,
    columns,
    labels,
    own_predictions,
    random_pipeline,
    table,
)
from sklearn.preprocessing import Normalizer, StandardScaler

import elsewise

pytestmark = pytest.mark.filterwarnings("ignore", "error::elsewise.CallbackWarning")
SEEDS = range(int(os.environ.get("ELSEWISE_CASES", 24)))


def beside_cuts(text, data):
    """Rows on both sides of each jump in the file's output along a number, found by halving."""
    rows = []
    for name in NUMBERS:
        start = data.dropna().head(6).astype({name: data[name].dtype if data[name].dtype == "float32" else float})
        lows = np.tile(np.arange(1, 12, 0.25), len(start))
        base, highs = start.iloc[np.repeat(range(len(start)), len(lows) // len(start))], lows + 0.25

        def at(values, base=base, name=name):
            return base.assign(**{name: values.astype(base[name].dtype)})

        def scores(values, at=at):
            return model_file.predictions(text, at(values))[:, -1]

        below, above = scores(lows), scores(highs)
        for _ in range(16):
            middle = scores((lows + highs) / 2)
            is_lower = abs(middle - below) > abs(above - middle)
            lows, highs = np.where(is_lower, lows, (lows + highs) / 2), np.where(is_lower, (lows + highs) / 2, highs)
            below, above = np.where(is_lower, below, middle), np.where(is_lower, middle, above)
        rows += [at(lows), at(highs)]
    return rows


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_pipeline_is_scored_and_proved_as_it_predicts(seed, tmp_path):
    model, data, classes, names = random_pipeline(seed)
    print(names, classes, dict(data.dtypes))
    is_float32 = "xgboost" in names or (data.dtypes == "float32").any()
    tolerance = 2e-5 if is_float32 else 1e-6
    assert_described(model, data, tolerance)
    explainer, rows, target, answers = assert_explained(model, data, classes, tolerance=tolerance)

    # The saved file is the engine's own reading, with the libraries' trees spelt out.
    explainer.save_model(tmp_path / "model.json")
    text = (tmp_path / "model.json").read_text()
    for some in beside_cuts(text, data):
        np.testing.assert_allclose(model_file.predictions(text, some), own_predictions(model, some), *[tolerance] * 2)

    data.to_csv(tmp_path / "data.csv", index=False)
    rows.to_csv(tmp_path / "rows.csv", index=False)
    files = [word for name in ["data", "rows"] for word in (f"--{name}", tmp_path / f"{name}.csv")]
    wanted = target if classes else f"{float(target[0])!r}.."
    (tmp_path / "rules.toml").write_text('[features.plan]\ntype = "category"\n[features.flag]\ntype = "category"')
    read_columns = {column["name"] for column in json.loads(text)["columns"]}
    rules = ["--rules", tmp_path / "rules.toml"] * ({"plan", "flag"} <= read_columns)
    options = ["--target", wanted, "--prove", "--lof-max", "off", "--out", tmp_path / "out.csv"]
    run("explain", "--model", tmp_path / "model.json", *files, *rules, *options)
    theirs = read(tmp_path / "out.csv")
    assert list(theirs.cf_status) == list(answers.cf_status)
    figures = ["cf_before", "cf_after", "cf_distance"]
    np.testing.assert_allclose(theirs[figures].astype(float), answers[figures], 1e-5, 1e-6)


@pytest.mark.parametrize("method", ["cadex", "pgd", "grace"])
@pytest.mark.parametrize("last", ["calibrated", "vote of networks"])
def test_networks_under_a_head_are_served_by_the_methods_that_follow_a_gradient(method, last):
    data, signal = table(whole=False)
    model = chain(columns(StandardScaler()), SMOOTH_CLASSIFIERS[last]()).fit(data, labels(signal))
    explainer, rows = pickle.loads(pickle.dumps(elsewise.Explainer(model, data))), data[model.predict(data) == 0].head()
    found = explainer.explain(rows, method=method, lof_max="off").to_frame().dropna(subset="cf_distance")
    assert len(found) and model.predict(found[list(data)].astype(data.dtypes)).all()


def test_the_warning_names_the_step_to_blame_and_a_callback_cannot_be_saved(tmp_path):
    data, signal = table()
    model = chain(columns(Normalizer()), SMOOTH_CLASSIFIERS["logistic"]()).fit(data, labels(signal))
    with pytest.warns(elsewise.CallbackWarning, match="cannot read Normalizer, because") as caught:
        explainer = elsewise.Explainer(model, data)
    assert caught[-1].filename == __file__ and "cannot read Normalizer" in explainer.inspect()
    with pytest.raises(elsewise.InputError, match="callback"):
        explainer.save_model(tmp_path / "model.json")
