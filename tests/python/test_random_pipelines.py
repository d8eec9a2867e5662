"""Seeded random pipelines on tables with missing cells and rare levels. ELSEWISE_CASES draws more."""

import json
import os
import pickle
import re

import model_file
import numpy as np
import pandas as pd
import pytest
from harness import LOAN, ROOT, read, run
from recipes import (
    NUMBERS,
    SMOOTH_CLASSIFIERS,
    assert_described,
    assert_explained,
    chain,
    columns,
    labels,
    made_up_rows,
    own_predictions,
    random_pipeline,
    table,
)
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, Normalizer, StandardScaler
from sklearn.utils import all_estimators

import elsewise
from elsewise._model.readers import registry

pytestmark = pytest.mark.filterwarnings("ignore", "error::elsewise.CallbackWarning")
COUNT = int(os.environ.get("ELSEWISE_CASES", 0))
SEEDS = range(COUNT) or [*range(12), *(pytest.param(seed, marks=pytest.mark.long) for seed in range(12, 60))]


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
        jumps = abs(above - below) > 1e-4
        rows += [pd.concat([at(lows)[jumps], at(highs)[jumps]])] if jumps.any() else []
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
    # No model stands behind a file to take its place, so these scores are the engine's.
    made_up = made_up_rows(data, text)
    from_file = elsewise.Explainer(tmp_path / "model.json", pd.concat(made_up))
    for some in [*beside_cuts(text, data), made_up[-1].head(80)]:
        expected = own_predictions(model, some)
        np.testing.assert_allclose(model_file.predictions(text, some), expected, tolerance, tolerance)
        scored = from_file.explain(some, target=target, method="observed", lof_max="off", threads=1).to_frame()
        np.testing.assert_allclose(scored.cf_before, expected[:, -1], tolerance, tolerance)

    data.to_csv(tmp_path / "data.csv", index=False)
    rows.to_csv(tmp_path / "rows.csv", index=False)
    files = [word for name in ["data", "rows"] for word in (f"--{name}", tmp_path / f"{name}.csv")]
    wanted = target if classes else f"{float(target[0])!r}.."
    (tmp_path / "rules.toml").write_text('[features.plan]\ntype = "category"\n[features.flag]\ntype = "category"')
    read_columns = {column["name"] for column in json.loads(text)["columns"]}
    rules = ["--rules", tmp_path / "rules.toml"] * ({"plan", "flag"} <= read_columns)
    options = ["--target", wanted, "--no-infer", "--prove", "--lof-max", "off", "--out", tmp_path / "out.csv"]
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
    found = explainer.explain(rows, target=1, method=method, lof_max="off").to_frame().dropna(subset="cf_distance")
    assert len(found) and model.predict(found[list(data)].astype(data.dtypes)).all()


def test_the_warning_names_the_step_to_blame_and_a_callback_cannot_be_saved(tmp_path):
    data, signal = table()
    model = chain(columns(Normalizer()), SMOOTH_CLASSIFIERS["logistic"]()).fit(data, labels(signal))
    with pytest.warns(elsewise.CallbackWarning, match="cannot read Normalizer, because") as caught:
        explainer = elsewise.Explainer(model, data)
    assert caught[-1].filename == __file__ and "cannot read Normalizer" in explainer.inspect()
    with pytest.raises(elsewise.InputError, match="callback"):
        explainer.save_model(tmp_path / "model.json")


def test_the_readmes_answers_are_proved_and_accepted(monkeypatch):
    monkeypatch.chdir(ROOT)
    exec(re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.S)[1], names := {})
    answers = names["result"].to_frame()
    assert set(answers.cf_status) == {"optimal"}
    assert (names["model"].predict_proba(answers[list(names["loans"])])[:, 0] > 0.9).all()


def test_a_pipeline_of_many_steps_is_proved_also_after_a_pickle():
    train = read(LOAN / "train.csv")
    decisions = train.pop("decision")
    step = dict(all_estimators())
    numbers = make_pipeline(step["SimpleImputer"](add_indicator=True), step["PowerTransformer"]())
    levels = make_pipeline(step["SimpleImputer"](strategy="most_frequent"), step["OneHotEncoder"](min_frequency=0.02))
    calibrated = step["CalibratedClassifierCV"](step["GradientBoostingClassifier"](), ensemble=False)
    model = make_pipeline(make_column_transformer((levels, ["savings", "housing"]), remainder=numbers), calibrated)
    rows = train[model.fit(train, decisions).predict(train) == "declined"].head(3)
    first = elsewise.Explainer(model, train)
    ours, copied = (
        explainer.explain(rows, target="approved", prove=True).to_frame()
        for explainer in [first, pickle.loads(pickle.dumps(first))]
    )
    assert set(ours.cf_status) == {"optimal"} and ours.equals(copied)


@pytest.mark.parametrize("last", ["logistic", "network", "calibrated once"])
def test_a_network_behind_clips_is_served_by_every_method(last):
    data, signal = table(holes=True, whole=False)
    numbers = chain(SimpleImputer(), MinMaxScaler((-1, 2), clip=True), StandardScaler())
    model = chain(columns(numbers), SMOOTH_CLASSIFIERS[last]()).fit(data, labels(signal))
    assert_described(model, data, 1e-9)
    explainer, rows = elsewise.Explainer(model, data), data[model.predict(data) == 0].head(4)
    nearest = explainer.explain(rows, target=1, prove=True, lof_max="off").to_frame().cf_distance
    for method in ["live", "mip", "cadex", "pgd", "grace"]:
        found = explainer.explain(rows, target=1, method=method, lof_max="off").to_frame().dropna(subset="cf_distance")
        assert len(found) and model.predict(found[list(data)]).all()
        assert method != "mip" or list(found.cf_distance) == pytest.approx(list(nearest), rel=0.02)


def test_a_step_without_a_reader_makes_a_callback(monkeypatch):
    data, signal = table()
    data = data[NUMBERS]
    model = chain(StandardScaler(), SMOOTH_CLASSIFIERS["logistic"]()).fit(data, labels(signal))
    monkeypatch.delitem(registry.TRANSFORMER_READERS, ("sklearn", "StandardScaler"))
    with pytest.warns(elsewise.CallbackWarning, match="cannot read StandardScaler"):
        elsewise.Explainer(model, data)
