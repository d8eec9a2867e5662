"""Certificates through Python and the command: their folder, what is refused, and what is said of a shortfall."""

import re

import numpy as np
import pandas as pd
import pytest
from certificates import claims_of, claims_of_levers, count_claims, verified
from harness import LOAN, ROOT, STATED, read, run
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    KBinsDiscretizer,
    MinMaxScaler,
    OneHotEncoder,
    QuantileTransformer,
)
from xgboost import XGBClassifier

import elsewise

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
PROVE = {"prove": True, "lof_max": "off", "progress": False}
FILES = ["--model", LOAN / "model.onnx", "--data", LOAN / "train.csv", "--rows", LOAN / "rejected.csv"]
FILES += ["--target", "approved", "--lof-max", "off"]


def table(rows=400):
    random = np.random.default_rng(0)
    data = pd.DataFrame({"a": random.integers(0, 50, rows), "b": random.uniform(1, 9, rows).round(2)})
    data["c"] = random.normal(size=rows)
    return data, (data.a / 15 + data.b / 2 + data.c + random.normal(size=rows) / 2).to_numpy()


DATA, SCORE = table()
GOOD = (SCORE > 4.5).astype(int)
GRADE = np.digitize(SCORE, [3, 4, 5])
BINS = KBinsDiscretizer(4, encode="onehot-dense", strategy="uniform")
MODELS = {
    "a forest whose votes tie": (RandomForestClassifier(10, random_state=0), GOOD, {"target": 1}),
    "a forest that wins ties": (RandomForestClassifier(10, random_state=0), 1 - GOOD, {"target": 0}),
    "float32 trees with a threshold": (XGBClassifier(n_estimators=20, n_jobs=1), GOOD, {"target": 1, "threshold": 0.8}),
    "opposite": (LGBMClassifier(n_estimators=20, n_jobs=1, verbose=-1), GOOD, {"target": "opposite"}),
    "one of four classes": (LGBMClassifier(n_estimators=10, n_jobs=1, verbose=-1), GRADE, {"target": 2}),
    "a set of classes": (LogisticRegression(), GRADE, {"target": {2, 3}}),
    "a set with a threshold": (RandomForestClassifier(10, random_state=0), GRADE, {"target": {2, 3}, "threshold": 0.6}),
    "an interval of trees": (LGBMRegressor(n_estimators=20, n_jobs=1, verbose=-1), SCORE, {"target": (4.5, 5)}),
    "an interval of a line": (LinearRegression(), SCORE, {"target": (4.5, 5), "norm": 2}),
    "a logarithm": (LGBMRegressor(objective="poisson", n_jobs=1, verbose=-1), abs(SCORE), {"target": (5, None)}),
    "bins beside a line": (
        make_pipeline(make_column_transformer((BINS, ["a"]), remainder="passthrough"), LogisticRegression()),
        GOOD,
        {"target": 1},
    ),
    "a network behind a clip": (
        make_pipeline(MinMaxScaler(clip=True), MLPClassifier((8, 4), learning_rate_init=0.02, random_state=0)),
        GOOD,
        {"target": 1, "norm": "inf"},
    ),
    "a line behind quantiles": (
        make_pipeline(QuantileTransformer(n_quantiles=9), LogisticRegression()),
        GOOD,
        {"target": 1},
    ),
}


@pytest.mark.parametrize("rules", [None, STATED], ids=["inferred", "stated"])
@pytest.mark.parametrize("name", MODELS)
def test_each_claim_of_each_kind_of_model_and_target_is_confirmed(name, rules, tmp_path):
    model, labels, options = MODELS[name]
    explainer = elsewise.Explainer(model.fit(DATA, labels), DATA, rules)
    answers = explainer.explain(DATA.head(12), certificates=tmp_path, **options, **PROVE).to_frame()
    counts = count_claims(tmp_path, claims_of(answers))
    assert counts["whole"] == answers.cf_status.isin(["optimal", "impossible"]).sum() >= 4


@pytest.mark.parametrize(
    ("model", "options", "words"),
    [
        (make_pipeline(FunctionTransformer(np.log1p), LogisticRegression()), {}, 'the step "log1p", on "a"'),
        (MLPClassifier((4,), "tanh", max_iter=5), {}, 'the activation "tanh"'),
        (CalibratedClassifierCV(LogisticRegression(), cv=2), {}, "after the scores"),
        (LogisticRegression(), {"threshold": 0.6}, "a threshold on the softmax"),
        (None, {}, "a function that can only be asked"),
    ],
)
def test_what_the_checker_lacks_is_refused_by_name_before_any_work(model, options, words, tmp_path):
    data = DATA[["a", "b"]]
    model = (lambda rows: rows.a / 50) if model is None else model.fit(data, GRADE if options else GOOD)
    with pytest.raises(elsewise.InputError, match=f"certificates.*{re.escape(words)}.*which the checker lacks"):
        elsewise.Explainer(model, data).explain(data.head(2), target=1, certificates=tmp_path / "new", **options)
    assert list(tmp_path.iterdir()) == []


def line(rules):
    """It accepts a + b above 20."""
    data = pd.DataFrame({"a": np.arange(21), "b": np.arange(21)[::-1]})
    model = LogisticRegression().fit(data, data.a > 10)
    model.coef_, model.intercept_ = np.ones((1, 2)), np.array([-20.5])
    return elsewise.Explainer(model, data, STATED | rules)


def test_a_linear_requirement_is_a_link_and_any_other_lowers_the_bound_with_a_warning(tmp_path):
    row, cheap = {"a": 2, "b": 2}, {"features": {"b": {"cost": 2}}}
    # Alone, a would rise by 17. With a below 10, it rises by 7 and b by 10.
    line(cheap | {"require": [{"that": "a < 10"}]}).explain(row, target=True, certificates=tmp_path / "one", **PROVE)
    made = verified(tmp_path / "one")["row-0"]
    assert (made["status"], made["left_out"], made["answer"]["values"]) == ("optimal", [], [9, 12])
    assert made["bound"] == pytest.approx(0.99 * 27 / 20)
    with pytest.warns(UserWarning, match=r"prove 0 of 1 claims in full; for 1 \(row 0\), it rests on a rule") as seen:
        explainer = line(cheap | {"require": [{"that": "a * a < 100"}]})
        explainer.explain(row, target=True, certificates=tmp_path / "other", **PROVE)
    assert seen[0].filename == __file__
    made = verified(tmp_path / "other")["row-0"]
    assert (made["status"], made["left_out"]) == ("bound", ["require[1]"])
    assert 0.98 * 17 / 20 <= made["bound"] <= 17 / 20


def test_a_folder_that_holds_anything_is_refused_and_kept(tmp_path):
    (tmp_path / "row-0.json").write_text("mine")
    with pytest.raises(elsewise.InputError, match="new or empty folder"):
        line({}).explain({"a": 2, "b": 2}, target=True, certificates=tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
    with pytest.raises(elsewise.InputError, match="new or empty folder"):
        line({}).explain({"a": 2, "b": 2}, target=True, certificates="")


def test_an_audit_and_any_number_of_threads_give_the_same_files(tmp_path):
    explainer = elsewise.Explainer(LGBMClassifier(n_estimators=20, n_jobs=1, verbose=-1).fit(DATA, GOOD), DATA)
    explainer.explain(DATA.head(30), target=1, threads=1, certificates=tmp_path / "one", **PROVE)
    explainer.audit(DATA.head(30), target=1, threads=2, certificates=tmp_path / "other", **PROVE)
    assert verified(tmp_path / "one") == verified(tmp_path / "other") != {}
    explainer.save_model(tmp_path / "model.json")
    assert (tmp_path / "model.json").read_bytes() == (tmp_path / "one" / "model.json").read_bytes()


def test_names_and_levels_stay_text(tmp_path):
    levels = ['say "no"', "back\\slash\n", "ü\x1b[2J"]
    data = DATA.rename(columns={"a": 'a"}{'}).assign(kind=pd.Categorical.from_codes(GRADE % 3, levels))
    model = RandomForestClassifier(5, random_state=0)
    model = make_pipeline(make_column_transformer((OneHotEncoder(), ["kind"]), remainder="passthrough"), model)
    elsewise.Explainer(model.fit(data, GOOD), data, STATED).explain(
        data.head(), target=1, certificates=tmp_path, **PROVE
    )
    features = next(iter(verified(tmp_path).values()))["features"]
    assert features[0]["name"] == 'a"}{' and sorted(level["name"] for level in features[-1]["levels"]) == sorted(levels)


def test_the_command_certifies_levers_and_audits(tmp_path):
    run("levers", *FILES, "--out", tmp_path / "levers.csv", "--certificates", tmp_path / "levers")
    levers = read(tmp_path / "levers.csv", index_col="row")
    counts = count_claims(tmp_path / "levers", claims_of_levers(levers))
    assert counts["whole"] == len(levers) and counts["optimal"] and counts["impossible"]
    run("audit", *FILES, "--prove", "--certificates", tmp_path / "audit")
    assert len(verified(tmp_path / "audit")) == len(read(LOAN / "rejected.csv"))


def test_rows_are_counted_on_from_batch_to_batch(tmp_path):
    rejected = read(LOAN / "rejected.csv").head(1)
    bad = rejected.assign(income="none")
    pd.concat([rejected, *[bad] * 5000, rejected]).to_csv(tmp_path / "rows.csv", index=False)
    files = [tmp_path / "rows.csv" if word == LOAN / "rejected.csv" else word for word in FILES]
    run("explain", *files, "--prove", "--out", tmp_path / "answers.csv", "--certificates", tmp_path / "proofs")
    assert {name: made["row"] for name, made in verified(tmp_path / "proofs").items()} == {
        "row-0": "row 0",
        "row-5001": "row 5001",
    }


@pytest.mark.parametrize("other", [["--out", "proofs/answers.csv"], ["--letters", "proofs"], ["--letters", "."]])
def test_the_folder_holds_no_other_output(other, tmp_path):
    (tmp_path / "proofs").mkdir()
    assert re.search(
        "holds only|new or empty", run("explain", *FILES, "--certificates", "proofs", *other, status=2, cwd=tmp_path)
    )
    assert [path.name for path in tmp_path.rglob("*")] == ["proofs"]


@pytest.mark.parametrize("folder", sorted((ROOT / "tests" / "verify" / "format-1").iterdir()), ids=lambda p: p.name)
def test_stored_certificates_of_format_1_still_hold(folder):
    made = verified(folder)
    assert len(made) == 2 and {each["version"] for each in made.values()} == {1}


@pytest.mark.filterwarnings("ignore:certificates prove")
def test_no_shift_is_written_for_a_set_of_classes_since_another_may_accept(tmp_path):
    model = LGBMClassifier(n_estimators=30, min_child_samples=5, n_jobs=1, verbose=-1).fit(DATA, GRADE)
    explainer = elsewise.Explainer(model, DATA, STATED | {"overshoot": 0.5})
    answers = explainer.explain(DATA.head(30), target={2, 3}, certificates=tmp_path, **PROVE).to_frame()
    counts = count_claims(tmp_path, claims_of(answers))
    assert counts["whole"] and counts["weaker"]


def test_a_tiny_distance_in_percentiles_is_certified_in_spite_of_its_rounding(tmp_path):
    """Beyond the 99th percentile lies one far value, so that a move there passes next to none of the data."""
    data = pd.DataFrame({"a": [*np.linspace(0, 1, 999), 1e5]})
    model = LogisticRegression().fit(data, data.a > 0.5)
    model.coef_, model.intercept_ = -np.ones((1, 1)), np.array([1.165])
    explainer = elsewise.Explainer(model, data, STATED | {"scale": "percentile", "features": {"a": {"digits": 3}}})
    rows = pd.DataFrame({"a": np.linspace(1.17, 1.3, 20)})
    answers = explainer.explain(rows, target=True, certificates=tmp_path, **PROVE).to_frame()
    assert answers.cf_distance.max() < 1e-7
    assert count_claims(tmp_path, claims_of(answers))["optimal"] == 20
