"""Inferred rules beside stated ones, those of a call, other methods and odd rows; and that they do no harm."""

import json
import pickle
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from optbinning import BinningProcess, Scorecard
from sklearn import datasets
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBClassifier

import elsewise

QUIET = {"target": 1, "progress": False, "threads": 1}
STATED = {"infer": False}


def logistic(data, labels, *steps):
    return make_pipeline(*steps, StandardScaler(), LogisticRegression()).fit(data, np.asarray(labels, int))


@pytest.fixture(scope="module")
def lender():
    """A model, its data and some rejected rows. The table has a relation of each kind."""
    rng, size = np.random.default_rng(0), 800
    job, cards = rng.integers(0, 3, size), rng.poisson(6, size)
    data = pd.DataFrame({"age": rng.integers(20, 70, size), "pay": rng.integers(1000, 6000, size)})
    data["debt"] = rng.integers(100, 3000, size)
    data["burden"] = data.debt / data.pay
    data["cards"], data["unpaid"] = cards, rng.binomial(cards, 0.6)
    data["gap"] = np.where(rng.random(size) < 0.05, 999, rng.integers(0, 30, size))
    for k in range(3):
        data[f"job_{k}"] = (job == k).astype(int)
    score = data.pay / 1000 - data.debt / 700 + data.age / 20 - data.unpaid / 3 + job / 2 + rng.normal(size=size)
    model = logistic(data, score > score.median(), SimpleImputer())
    return model, data, data[model.predict(data) == 0].head(6)


def in_force(explainer, target=1):
    return tomllib.loads(explainer.starter_rules(target=target))


def changed(result):
    return set(result.changes().feature.dropna())


def test_the_written_rules_give_the_same_answers(lender, tmp_path):
    model, data, rows = lender
    explainer = elsewise.Explainer(model, data)
    assert {"one_hot", "derived", "require", "scale", "overshoot"} <= set(in_force(explainer))
    (tmp_path / "rules.toml").write_text(explainer.starter_rules(target=1))
    rows = pd.concat([rows, rows.assign(unpaid=np.nan), rows.assign(unpaid=rows.cards + 1)], ignore_index=True)
    answers = explainer.explain(rows, **QUIET).to_frame()
    assert answers.cf_distance.notna().all()
    assert answers.equals(elsewise.Explainer(model, data, tmp_path / "rules.toml").explain(rows, **QUIET).to_frame())


def test_a_stated_default_wins_and_is_kept(lender):
    model, data, rows = lender
    features = {"pay": {"direction": "any"}, "age": {"direction": "any"}, "gap": {"special": []}}
    stated = {"scale": "range", "overshoot": 0, "require": [], "derived": {}, "one_hot": [], "features": features}
    explainer = pickle.loads(pickle.dumps(elsewise.Explainer(model, data, stated)))
    for result in [explainer.explain(rows, **QUIET), explainer.explain(rows, rules={"max_changes": 5}, **QUIET)]:
        settings = json.loads(result.to_json())["settings"]
        assert tomllib.loads(settings["rules"]) | {"max_changes": 5} == stated | {"max_changes": 5}
        inferred = tomllib.loads(settings["inferred"]["1"])
        assert not {"scale", "overshoot", "require", "derived", "one_hot"} & set(inferred)
        assert "age" not in inferred.get("frozen", [])
        assert [set(inferred["features"][name]) for name in ["pay", "age"]] == [{"digits", "fill"}] * 2


@pytest.mark.parametrize(
    "rules",
    [
        {"actionable": ["age", "pay"]},
        {"actionable": ["job_0", "job_1", "job_2", "burden", "pay"]},
        {"frozen": ["cards", "job_1"]},
        {"features": {"age": {"direction": "up"}, "pay": {"direction": "down"}}},
        {"features": {"pay": {"digits": 1}, "debt": {"step": 7}, "burden": {"cost": 2}}, "overshoot": 0},
        {"features": {"gap": {"max": 20}, "unpaid": {"min": 3}}},
        {"features": {"debt": {"min": 1501, "max": 1504}}, "overshoot": 0},
        {"link": [{"on": "changes", "terms": {"age": 1}, "min": 1}]},
        {"require": [{"that": "debt == old(debt) + 1"}]},
        STATED,
    ],
)
def test_stated_rules_mean_the_same_in_a_call_and_inference_takes_no_answer_away(lender, rules):
    model, data, rows = lender
    settings = QUIET | {"lof_max": "off"}
    own = elsewise.Explainer(model, data, rules).explain(rows, **settings).to_frame()
    of_call = elsewise.Explainer(model, data).explain(rows, rules=rules, **settings).to_frame()
    pd.testing.assert_series_equal(own.cf_distance, of_call.cf_distance)
    plain = elsewise.Explainer(model, data, rules | STATED).explain(rows, **settings).to_frame()
    assert own.cf_distance.notna().sum() >= plain.cf_distance.notna().sum() - 1 > 0


def test_a_call_narrows_by_the_new_keys_or_is_refused(lender):
    model, data, rows = lender
    features = {"pay": {"digits": 2, "fill": True}, "debt": {"step": 10}}
    explainer = elsewise.Explainer(model, data, STATED | {"overshoot": 0.5, "features": features})
    call = {"overshoot": 0.1, "outcome": "a loan", "features": {"pay": {"digits": 1, "fill": False}}} | STATED
    joined = tomllib.loads(json.loads(explainer.explain(rows, rules=call, **QUIET).to_json())["settings"]["rules"])
    assert (joined["overshoot"], joined["outcome"]) == (0.5, "a loan")
    assert joined["features"]["pay"] == {"digits": 1, "fill": False}
    for key, refused in {
        "infer": {"infer": True},
        "debt.fill": {"features": {"debt": {"fill": True}}},
        "debt.digits": {"features": {"debt": {"digits": 2}}},
        "pay.step": {"features": {"pay": {"step": 5}}},
    }.items():
        with pytest.raises(elsewise.InputError, match=key):
            explainer.explain(rows, rules=refused, **QUIET)


@pytest.mark.parametrize("method", ["observed", "live", "mip", "cadex", "pgd", "grace", "lore"])
def test_other_methods_go_without_what_they_cannot_serve(lender, method, tmp_path):
    model, data, rows = lender
    explainer = elsewise.Explainer(model, data)
    result = explainer.explain(rows.head(2), method=method, lof_max="off", **QUIET)
    assert "age" not in changed(result)
    result.write(tmp_path / "answers.json")
    verdicts = explainer.check(rows.head(2), tmp_path / "answers.json", progress=False)
    assert verdicts.passed.all() and not verdicts.note.any()


def test_a_program_is_written_and_continuous_lifts_digits(lender, tmp_path):
    model, data, rows = lender
    explainer = elsewise.Explainer(model, data)
    explainer.write_mip(tmp_path / "row.lp", rows, target=1, lof_max="off")
    assert (tmp_path / "row.lp").stat().st_size
    for continuous in [False, True]:
        settings = json.loads(explainer.explain(rows, continuous=continuous, **QUIET).to_json())["settings"]
        assert ("digits" in settings["inferred"]["1"]) != continuous


@pytest.mark.parametrize(
    "cells", [{"burden": np.nan}, {"debt": np.nan}, {"burden": 3.0}, {"job_0": 1, "job_1": 1}, {"job_0": np.nan}]
)
def test_a_row_that_breaks_an_inferred_relation_is_answered(lender, cells, tmp_path):
    model, data, rows = lender
    rows = pd.concat([rows, rows.assign(**cells)], ignore_index=True)
    explainer = elsewise.Explainer(model, data)
    result = explainer.explain(rows, lof_max="off", **QUIET)
    answers = result.to_frame()
    result.write(tmp_path / "answers.json")
    assert explainer.check(rows, tmp_path / "answers.json", progress=False).passed.all()
    assert "pay" in set(explainer.levers(rows.tail(1), lof_max="off", **QUIET).feature)
    assert answers.cf_distance.notna().all() and model.predict(answers[list(data)]).all()
    assert answers.cf_distance[:6].equals(explainer.explain(rows[:6], lof_max="off", **QUIET).to_frame().cf_distance)


@pytest.mark.parametrize("prove", [False, True])
def test_impossible_names_the_inferred_rule_that_it_rests_on(lender, prove):
    _, data, _ = lender
    data = data[["age", "pay"]]
    explainer = elsewise.Explainer(logistic(data, data.age > 50), data, {} if prove else {"frozen": ["pay"]})
    (answer,) = explainer.explain({"age": 25, "pay": 2000}, prove=prove, **QUIET).to_frame().itertuples()
    assert answer.cf_status == "impossible" and "without the freeze on age (inferred)" in answer.cf_note


def test_each_class_of_opposite_has_its_own_directions(lender):
    model, data, _ = lender
    result = elsewise.Explainer(model, data).explain(data.head(8), **QUIET | {"target": "opposite"})
    inferred = json.loads(result.to_json())["settings"]["inferred"]
    assert [tomllib.loads(inferred[name])["features"]["pay"]["direction"] for name in "01"] == ["down", "up"]
    assert result.to_frame().cf_distance.notna().all()


def test_models_that_disagree_give_no_direction(lender):
    _, data, _ = lender
    data = data[["pay", "debt"]]
    first, second = logistic(data, data.pay > 2 * data.debt), logistic(data, data.pay + data.debt > 4000)
    features = in_force(elsewise.Explainer(first, data, also=[second]))["features"]
    assert [features[name].get("direction") for name in data] == ["up", None]


def test_a_callback_is_asked_once_for_all_targets(lender):
    model, data, _ = lender
    calls = []

    def probability(rows):
        calls.append(len(rows))
        return model.predict_proba(rows)[:, 1]

    explainer = elsewise.Explainer(probability, data)
    calls.clear()
    assert [in_force(explainer, target)["features"]["pay"]["direction"] for target in [1, 0]] == ["up", "down"]
    assert len(calls) == 2 and sum(calls) < 3000


def test_a_callback_that_refuses_made_up_rows_has_no_directions(lender):
    model, data, rows = lender

    def probability(frame):
        if len(frame) > len(data) and (frame.unpaid > frame.cards).any():
            raise ValueError("more unpaid cards than cards")
        return model.predict_proba(frame)[:, 1]

    explainer = elsewise.Explainer(probability, data)
    assert "direction =" not in explainer.starter_rules(target=1)
    assert explainer.explain(rows, method="observed", **QUIET).to_frame().cf_status.ne("bad_row").all()


def test_truth_values_form_a_group_and_a_sum_of_whole_numbers_stays_whole(lender):
    _, data, _ = lender
    data = data[["pay", "debt"]].assign(left=data.pay - data.debt).join(data.filter(like="job_").astype(bool))
    model = logistic(data, data.left + 2000 * data.job_2 > 3000)
    explainer = elsewise.Explainer(model, data)
    result = explainer.explain(data[model.predict(data) == 0].head(10), options=2, **QUIET)
    answers = result.to_frame()[list(data)]
    assert "job" in changed(result) and answers.dtypes.equals(data.dtypes)
    assert (answers.left == answers.pay - answers.debt).all() and (answers.filter(like="job_").sum(axis=1) == 1).all()


@pytest.mark.parametrize("kind", ["scorecard", "xgboost", "imputer"])
def test_a_declared_code_is_special_also_in_a_saved_model(lender, kind, tmp_path):
    """The code 7 lies among the amounts, so the data does not show it."""
    _, data, _ = lender
    data, labels = data[["pay", "cards"]], (data.pay + 300 * data.cards > 5000).astype(int)
    model = {
        "scorecard": Scorecard(BinningProcess(list(data), special_codes=[7]), LogisticRegression()),
        "xgboost": XGBClassifier(missing=7, n_estimators=10, max_depth=2, n_jobs=1),
        "imputer": make_pipeline(SimpleImputer(missing_values=7), StandardScaler(), LogisticRegression()),
    }[kind].fit(data, labels)
    explainer = elsewise.Explainer(model, data)
    explainer.save_model(tmp_path / "model.json")
    for each in [explainer, elsewise.Explainer(tmp_path / "model.json", data)]:
        assert in_force(each)["features"]["cards"]["special"] == [7]


def test_wording_alone_frees_no_column(lender):
    _, data, _ = lender
    model = logistic(data[["pay"]], data.pay > 3000)
    for table, is_free in [({"label": "the cards"}, False), ({}, False), ({"direction": "any"}, True)]:
        rules = STATED | {"policy": [{"that": "cards < 5"}], "features": {"cards": table}}
        result = elsewise.Explainer(model, data, rules).explain({"pay": 4000, "cards": 8}, **QUIET)
        assert changed(result) == ({"cards"} if is_free else set())


def test_a_pickle_of_an_earlier_release_infers_nothing_even_when_pickled_anew():
    pytest.importorskip("pandas", "3.0", "an older pandas cannot read the frame in this pickle")
    explainer = pickle.loads((Path(__file__).parents[1] / "released" / "0.2.0" / "file.pickle").read_bytes())[
        "explainer"
    ]
    for each in [explainer, pickle.loads(pickle.dumps(explainer))]:
        assert "inferred" not in each.inspect(target="approved")


def test_a_tiny_table_and_a_wide_one():
    rng = np.random.default_rng(0)
    for rows, width in [(3, 1), (30, 520)]:
        data = pd.DataFrame(rng.random((rows, width))).add_prefix("x")
        model = logistic(data, data.x0 > data.x0.median())
        result = elsewise.Explainer(model, data).explain(data.nsmallest(1, "x0"), lof_max="off", **QUIET)
        assert result.to_frame().cf_distance.notna().all()


def other_fields(name):
    """A model, its data and some targets."""
    if name in ("middle", "off the middle"):
        data = pd.DataFrame(np.random.default_rng(0).uniform(0, 100, (1500, 2)).round(1), columns=["dose", "load"])
        labels = (data.dose - (50 if name == "middle" else 75)).abs() + data.load / 25 < 8
        return LGBMClassifier(n_estimators=30, n_jobs=1, verbose=-1).fit(data, labels.astype(int)), data, [1]
    data, labels = getattr(datasets, f"load_{name}")(return_X_y=True, as_frame=True)
    if name == "diabetes":
        return Ridge(0.01).fit(data, labels), data, [(None, 100), (200, None), (140, 160)]
    if name == "breast_cancer":
        return logistic(data, labels), data, [0, 1]
    return RandomForestClassifier(15, max_depth=4, random_state=0).fit(data, labels), data, [0, 1, 2]


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "diabetes", "middle", "off the middle"])
def test_inference_does_no_harm_outside_credit(name):
    model, data, targets = other_fields(name)
    rows = data.sample(60 // len(targets), random_state=0)
    answered = []
    for explainer in [elsewise.Explainer(model, data, STATED), elsewise.Explainer(model, data)]:
        statuses = pd.concat(
            explainer.explain(rows, **QUIET | {"target": each}).to_frame().cf_status for each in targets
        )
        answered.append(statuses.isin(["found", "optimal"]).to_numpy())
    assert (answered[0] & answered[1]).sum() >= 0.95 * answered[0].sum() > 20
