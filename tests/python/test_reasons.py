"""Reasons, against Shapley values that are enumerated from each library's own scores."""

import json
import math
import pickle
import tomllib
from itertools import product

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier
from harness import LOAN, read, run
from lightgbm import LGBMClassifier, LGBMRegressor
from optbinning import BinningProcess, Scorecard
from pytest import approx
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import (
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
    VotingClassifier,
)
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, SplineTransformer, StandardScaler
from sklearn.tree import DecisionTreeClassifier
from versions import FrozenEstimator
from xgboost import XGBClassifier

import elsewise

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
NUMBERS = ["income", "debt", "age", "late"]


def applicants(count=400, has_gaps=True):
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "income": random.integers(15, 120, count).astype(float),
            "debt": random.gamma(2, 10, count).round(2),
            "age": random.integers(18, 70, count),
            "late": random.poisson(1, count),
            "home": pd.Categorical(random.choice(["own", "rent", "family"], count)),
            "job": pd.Categorical(random.choice(list("abcd"), count)),
        }
    )
    merit = table.income / 20 - table.debt * (1 + table.late) / 25 + table.age / 40
    merit += 2 * ((table.home == "own") ^ table.job.isin(["a", "b"]))
    if has_gaps:
        table.loc[::7, "debt"] = np.nan
        table.loc[::11, "home"] = np.nan
        merit[::7] -= 1.5
    return table, merit + random.normal(0, 0.5, count)


def enumerated(score, row, reference, groups=None, follow=lambda rows: rows):
    """By player, from the mean score of every coalition."""
    groups = groups or {name: [name] for name in reference}
    coalitions = list(product([False, True], repeat=len(groups)))
    both = pd.concat([reference, row], ignore_index=True)
    sources = {
        column: np.concatenate(
            [range(len(reference)) if c[p] else [len(reference)] * len(reference) for c in coalitions]
        )
        for p, columns in enumerate(groups.values())
        for column in columns
    }
    mixes = pd.DataFrame({column: both[column].array.take(at) for column, at in sources.items()})
    scores = np.asarray(score(follow(mixes)[list(reference)]), float)
    worth = dict(zip(coalitions, scores.reshape(len(coalitions), -1).mean(axis=1), strict=True))
    return {
        name: sum(
            (worth[(*c[:p], True, *c[p + 1 :])] - worth[c]) / (len(groups) * math.comb(len(groups) - 1, sum(c)))
            for c in coalitions
            if not c[p]
        )
        for p, name in enumerate(groups)
    }


def shortfalls(reasons, label):
    own = reasons.loc[[label]]
    return dict(zip(own.reason, own.shortfall, strict=True))


def behind_encoder(model, numbers=None):
    encoder = OneHotEncoder(sparse_output=False)
    numbers = numbers or make_pipeline(SimpleImputer(add_indicator=True), StandardScaler())
    return make_pipeline(make_column_transformer((numbers, NUMBERS), (encoder, ["home", "job"])), model)


def logit_of(model):
    return lambda rows: np.diff(np.log(model.predict_proba(rows)))[:, 0]


def logit_of_network(pipeline):
    """Its probabilities round to 1."""

    def score(rows):
        values = pipeline[:-1].transform(rows)
        for weights, biases in zip(pipeline[-1].coefs_, pipeline[-1].intercepts_, strict=True):
            sums = values @ weights + biases
            values = np.maximum(sums, 0)
        return sums[:, 0]

    return score


def fitted(kind, table, good):
    """The model, and its score for class 1."""
    if kind == "xgboost":
        model = XGBClassifier(n_estimators=12, max_depth=4, enable_categorical=True, n_jobs=1).fit(table, good)
        return model, lambda rows: model.predict(rows, output_margin=True)
    if kind == "lightgbm":
        model = LGBMClassifier(n_estimators=20, min_data_per_group=5, n_jobs=1, verbose=-1).fit(table, good)
        return model, lambda rows: model.predict(rows, raw_score=True)
    if kind == "catboost":
        model = CatBoostClassifier(40, 0.3, 4, one_hot_max_size=1, thread_count=1, allow_writing_files=False, verbose=0)
        model.fit(table, good, cat_features=["home", "job"])
        return model, lambda rows: model.predict(rows, prediction_type="RawFormulaVal")
    if kind == "forest":
        model = behind_encoder(RandomForestClassifier(10, random_state=0), "passthrough").fit(table, good)
        return model, lambda rows: model.predict_proba(rows)[:, 1]
    if kind == "splines":
        model = behind_encoder(LogisticRegression(), make_pipeline(SimpleImputer(), SplineTransformer()))
        return model.fit(table, good), model.decision_function
    inner = behind_encoder(GradientBoostingClassifier(n_estimators=15, random_state=0)).fit(table, good)
    return CalibratedClassifierCV(FrozenEstimator(inner)).fit(table, good), inner.decision_function


@pytest.mark.parametrize("kind", ["xgboost", "lightgbm", "catboost", "forest", "splines", "calibrated"])
@pytest.mark.parametrize("target", [0, 1])
def test_trees_and_sums_are_exact_with_groups_categories_and_missing_cells(kind, target):
    table, merit = applicants()
    if kind == "catboost":
        table["home"] = table.home.fillna("rent")
    model, score = fitted(kind, table, (merit > 3).astype(int))
    groups = {name: [name] for name in table}
    rules = {"frozen": ["age"]}
    if target == 0:
        groups = {"money": ["income", "debt"], "roots": ["home", "age"], "late": ["late"], "job": ["job"]}
        rules["reasons"] = {name: {"features": groups[name]} for name in ["money", "roots"]}
    rejected = table[np.ravel(model.predict(table)) != target]
    rows = pd.concat([rejected[rejected.debt.isna()].head(1), rejected.dropna().head(2)])
    # More than one block of the reference.
    reference = table.tail(140)
    reasons = elsewise.Explainer(model, table, rules).reasons(rows, target=target, reference=reference, count=None)
    assert (reasons.error == 0).all()
    for label in rows.index:
        expected = enumerated(lambda rows: (2 * target - 1) * score(rows), rows.loc[[label]], reference, groups)
        assert shortfalls(reasons, label) == approx(expected, abs=1e-6)
        assert reasons.shortfall[label].is_monotonic_decreasing
        mixed, recovered = rows.loc[[label] * len(reference)].set_axis(reference.index), []
        for name in reasons.reason[label]:
            mixed[groups[name]] = reference[groups[name]]
            recovered.append(np.mean(np.ravel(model.predict(mixed)) == target))
        assert list(reasons.recovers[label]) == approx(recovered)
    assert list(reasons.reason[reasons.missing]) == ["debt"] * target


@pytest.mark.parametrize("reference", ["marginal", "all"])
def test_a_scorecards_reasons_are_the_points_below_the_mean(reference):
    table, merit = applicants()
    # Repeated rows count as often as they occur.
    table, merit = pd.concat([table, table.head(50)], ignore_index=True), np.r_[merit, merit[:50]]
    table = table.astype({"home": object, "job": object})
    scale = {"scaling_method": "min_max", "scaling_method_params": {"min": 300, "max": 850}}
    card = Scorecard(BinningProcess(list(table)), LogisticRegression(), **scale)
    card.fit(table, (merit < 3).astype(int), metric_missing="empirical")
    bins, by_bin = card.binning_process_.transform(table, metric="indices", metric_missing="empirical"), card.table()
    points = pd.DataFrame({name: by_bin.Points[by_bin.Variable == name].to_numpy()[bins[name]] for name in table})
    total = points.sum(axis=1)
    assert total.to_numpy() == approx(card.score(table))
    cut = total.sort_values().unique()[120] + 1e-3
    mean = (points if reference == "all" else points.loc[total[total >= cut].nsmallest(100).index]).mean()
    explainer = elsewise.Explainer(card, table, model_output="value")
    reasons = explainer.reasons(table[total < cut], target=(cut, None), reference=reference)
    for label, own in points[total < cut].iterrows():
        below = (mean - own).nlargest(4)
        assert shortfalls(reasons, label) == approx(below[below > 0].to_dict())


@pytest.mark.parametrize("kind", ["network", "function", "vote"])
def test_sampled_values_add_up_and_lie_within_their_errors(kind):
    table, merit = applicants(700)
    model = network = behind_encoder(MLPClassifier((16, 8), max_iter=60, learning_rate_init=0.02, random_state=0))
    network.fit(table, merit > 3)
    score = logit_of_network(network)
    if kind == "vote":
        members = [("trees", GradientBoostingClassifier(n_estimators=10)), ("line", LogisticRegression())]
        network = model = behind_encoder(VotingClassifier(members, voting="soft")).fit(table, merit > 3)
    if kind != "network":
        score = lambda rows: network.predict_proba(rows)[:, 1]  # noqa: E731
    explainer = elsewise.Explainer(score if kind == "function" else model, table)
    rows = table[~network.predict(table)].head(6)
    misses = []
    # The larger one is sampled too.
    for reference in [table.tail(20), table][: 1 + (kind == "network")]:
        reasons = explainer.reasons(rows, target=1, reference=reference, count=None)
        assert 0 < reasons.error.max() < 0.05 * reasons.shortfall.max()
        for label, own in reasons.groupby(level=0):
            expected = enumerated(score, rows.loc[[label]], reference)
            assert own.shortfall.sum() == approx(sum(expected.values()), abs=1e-6)
            misses += list(abs(own.shortfall - own.reason.map(expected)) / (own.error + 1e-12))
        alone = explainer.reasons(rows.tail(1), target=1, reference=reference[::-1], count=None, threads=1)
        pd.testing.assert_frame_equal(alone, reasons.tail(len(alone)))
    assert max(misses) < 4
    assert np.mean(misses) > 0.3


@pytest.mark.parametrize(
    "model", [LogisticRegression(max_iter=500), LGBMClassifier(n_estimators=20, n_jobs=1, verbose=-1)]
)
def test_a_derived_column_follows_its_parents_unless_a_reason_names_it(model):
    table, merit = applicants(has_gaps=False)
    formulas = {"ratio": "debt / income", "strain": "ratio * late", "half": "age / 2"}

    def follow(rows):
        return rows.eval("\n".join(f"{name} = {formula}" for name, formula in formulas.items()))

    table = follow(table[NUMBERS])
    read = ["ratio", "strain", "half", "income"]
    model.fit(table[read], merit > 3)
    row, reference = table[~model.predict(table[read])].head(1), table.tail(30)
    score = lambda rows: logit_of(model)(rows[read])  # noqa: E731
    explainer = elsewise.Explainer(model, table, {"derived": formulas})
    reasons = explainer.reasons(row, target=True, reference=reference, count=None)
    expected = enumerated(score, row, reference, {name: [name] for name in NUMBERS}, follow)
    assert (shortfalls(reasons, row.index[0]), reasons.error.max()) == (approx(expected, abs=1e-6), 0)

    named = explainer.reasons(row, target=True, reference=reference, count=None, rules={"reasons": {"ratio": {}}})
    groups = {"ratio": ["ratio"], "late": ["late"], "age": ["age", "half"], "income": ["income", "debt"]}
    expected = enumerated(score, row, reference, groups, lambda rows: rows.eval("strain = ratio * late"))
    assert shortfalls(named, row.index[0]) == approx(expected, abs=1e-6)


def test_several_classes_compare_the_target_with_the_rows_own_and_an_interval_its_missed_end():
    table, merit = applicants()
    grades = LGBMClassifier(n_estimators=8, n_jobs=1, verbose=-1).fit(table, pd.qcut(merit, 3, list("CBA")))
    row, reference = table[grades.predict(table) == "C"].head(1), table.tail(10)
    reasons = elsewise.Explainer(grades, table).reasons(row, target="A", reference=reference, count=None)
    expected = enumerated(lambda rows: grades.predict(rows, raw_score=True) @ [1, 0, -1], row, reference)
    assert shortfalls(reasons, row.index[0]) == approx(expected, abs=1e-6)

    value = LGBMRegressor(n_estimators=20, n_jobs=1, verbose=-1).fit(table, merit)
    values = pd.Series(value.predict(table))
    ends = values.idxmin(), values.idxmax()
    reasons = elsewise.Explainer(value, table).reasons(table.loc[[*ends]], target=(2, 5), count=None)
    within = values[values.between(2, 5)]
    assert reasons.shortfall[ends[0]].sum() == approx(within.nsmallest(100).mean() - values.min())
    assert reasons.shortfall[ends[1]].sum() == approx(values.max() - within.nlargest(100).mean())


def test_a_set_of_classes_blames_nothing_that_only_chooses_among_them():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(600, 2)), columns=["merit", "taste"])
    model = LogisticRegression().fit(table, np.where(table.merit < 0, "deny", np.where(table.taste > -1, "a", "b")))
    rows, reference = table[model.predict(table) == "deny"].head(20), table.tail(20)
    explainer = elsewise.Explainer(model, table)
    assert set(explainer.reasons(rows, target={"a", "b"}, count=1).reason) == {"merit"}

    def log_odds(rows):
        logits = model.decision_function(rows)
        return np.logaddexp(logits[:, 0], logits[:, 1]) - logits[:, 2]

    reasons = explainer.reasons(rows.head(1), target={"a", "b"}, reference=reference, count=None)
    assert shortfalls(reasons, rows.index[0]) == approx(enumerated(log_odds, rows.head(1), reference), abs=1e-6)


@pytest.mark.parametrize("columns", [["a", "b"], ["b", "a"]])
def test_rows_that_tie_at_the_cut_off_are_sampled_fairly(columns):
    table = pd.DataFrame(np.random.default_rng(0).uniform(0, 100, (1500, 2)), columns=["a", "b"])[columns]
    explainer = elsewise.Explainer(DecisionTreeClassifier(random_state=0).fit(table, table.sum(axis=1) > 100), table)
    assert shortfalls(explainer.reasons({"a": 25, "b": 25}, target=True), 0) == approx({"a": 0.5, "b": 0.5}, abs=0.1)


def test_an_inferred_group_is_named_for_the_rows_own_column():
    random = np.random.default_rng(0)
    table = pd.get_dummies(random.choice(["fine", "late", "bankrupt", "fraud"], 600), dtype=float).drop(columns="fine")
    table["income"] = random.normal(size=600)
    model = HistGradientBoostingClassifier(max_iter=20).fit(table, table.income > 3 * table.bankrupt - 1)
    explainer, row = elsewise.Explainer(model, table), table[(table.bankrupt == 1) & (table.income > 0)].head(1)
    assert "one_hot" in explainer.inspect()
    for reference in ["marginal", table[table.bankrupt == 0].assign(late=np.nan)]:
        assert explainer.reasons(row, target=True, reference=reference).text.iloc[0] == "bankrupt"


def test_a_formula_that_is_not_defined_takes_the_cell_of_the_row_to_blame():
    table, _ = applicants(has_gaps=False)
    table = table[["income", "debt"]].assign(ratio=table.debt / table.income)
    model = LGBMClassifier(n_estimators=20, n_jobs=1, verbose=-1).fit(table[["ratio"]], table.ratio < 0.6)
    rows = pd.DataFrame({"income": [0.01, 0], "debt": 43.2, "ratio": 4320})
    reasons = elsewise.Explainer(model, table, {"derived": {"ratio": "debt / income"}}).reasons(rows, target=True)
    assert shortfalls(reasons, 1) == approx(shortfalls(reasons, 0))
    assert reasons.reason[1].iloc[0] == "income"


GRID = pd.DataFrame(product(range(10), range(10), range(3)), columns=["a", "b", "flag"])


def line(*factors, cut):
    model = LogisticRegression().fit(GRID[["a", "b"]], GRID.a > 4)
    model.coef_, model.intercept_ = np.array([factors], float), np.array([-cut])
    return model


def test_policies_and_other_models_come_first_and_recovery_is_of_the_whole_decision():
    rules = {
        "policy": [{"that": "flag < 2", "label": "the fraud check"}],
        "features": {"b": {"label": "the balance"}},
        "reasons": {"a": {"code": 7, "text": "Too little"}, "the fraud check": {"code": "F1"}},
    }
    other = elsewise.Also(line(0, 1, cut=0.5), name="bureau")
    explainer = elsewise.Explainer(line(2, 1, cut=12.5), GRID, rules, also=[other], robust_to=[line(1, 0, cut=99)])
    rows = pd.DataFrame([[1, 0, 2], [9, 9, 2], [9, 9, 0], [9, "x", 0]], ["both", "policy", "fine", "odd"], GRID.columns)
    reference = pd.DataFrame([[7, 0, 0], [5, 3, 0], [2, 1, 1], [6, 8, 2]], columns=GRID.columns)
    reasons = explainer.reasons(rows, target=1, reference=reference)
    assert list(reasons) == ["rank", "reason", "code", "text", "shortfall", "error", "missing", "recovers"]
    assert reasons.loc["both"].astype(object).fillna("").to_numpy().tolist() == [
        [1, "the fraud check", "F1", "the fraud check", "", "", False, 0],
        [2, "bureau", "", "bureau", "", "", False, 0],
        [3, "a", "7", "Too little", 8, 0, False, 0],
        [4, "b", "", "the balance", 3, 0, False, 0.25],
    ]
    assert reasons.loc[["policy"], ["reason", "recovers"]].to_numpy().tolist() == [["the fraud check", 0.75]]
    assert reasons["rank"][["fine", "odd"]].isna().all()
    assert "accepted" in reasons.text["fine"]
    assert '"x"' in reasons.text["odd"]
    assert len(explainer.reasons(rows.head(1), target=1, count=1)) == 1
    pd.testing.assert_frame_equal(
        pickle.loads(pickle.dumps(explainer)).reasons(rows, target=1, reference=reference), reasons
    )


def test_without_accepted_rows_the_reference_is_all_and_nothing_in_a_rows_favour_is_listed():
    explainer = elsewise.Explainer(line(2, 1, cut=99), GRID)
    reasons = explainer.reasons(pd.DataFrame({"a": [1, 9], "b": 9}), target=1)
    assert shortfalls(reasons, 0) == {"a": 7}
    assert "all of them" in reasons.text[1]
    assert "in nothing" in reasons.text[1]


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"count": 0}, "at least 1"),
        ({"count": "4"}, "count cannot be"),
        ({"reference": "best"}, "marginal"),
        ({"reference": GRID.head(0)}, "no row"),
        ({"reference": GRID.drop(columns="b")}, '"b"'),
        ({"reference": {"a": "x", "b": 1}}, "reference"),
        ({"prove": True}, "does not bear on reasons"),
        ({"rules": {"reasons": {"c": {"text": "Less"}}}}, 'reasons.c: "c" is not a feature, a policy'),
        ({"rules": {"reasons": {"all": {"features": []}}}}, "at least one feature"),
        ({"rules": {"reasons": {"a": {}, "both": {"features": ["A", "b"]}}}}, "only once"),
        ({"rules": {"reasons": {"both": {"features": ["a", "b"], "text_below": "Low"}}}}, "a single number"),
    ],
)
def test_a_refusal_names_its_cause(asked, message):
    with pytest.raises(elsewise.InputError, match=message):
        elsewise.Explainer(line(2, 1, cut=12.5), GRID).reasons(GRID.head(1), target=1, **asked)


@pytest.mark.parametrize(
    ("own", "theirs", "text"),
    [
        (1, [0, 2, 3], "Low"),
        (4, [2, 3, 9], "High"),
        (2, [2, 2, 9], "Plain"),
        (4, [2, 3, 5, 9], "Plain"),
        (1, [7, 7, 0], "High"),
        (7, [2, 3, 4], "Plain"),
    ],
)
def test_a_text_says_on_which_side_of_most_of_the_reference_a_number_is(own, theirs, text):
    """7 is a code, and so on neither side."""
    texts = {"text": "Plain", "text_below": "Low", "text_above": "High"}
    rules = {"features": {"a": {"special": [7]}}, "reasons": {"a": texts}}
    explainer = elsewise.Explainer(line(1, 1, cut=12.5), GRID, rules)
    rows = pd.DataFrame({"a": [own, *theirs], "b": 0, "flag": 0})
    reasons = explainer.reasons(rows.head(1), target=1, reference=rows[1:], count=None)
    assert reasons.text[reasons.reason == "a"].item() == text
    assert tomllib.loads(explainer.starter_rules(target=1))["reasons"]["a"] == texts


def test_the_command_gives_the_same_in_each_format(tmp_path):
    files = {"model": LOAN / "model.onnx", "data": LOAN / "lender/past.csv", "rules": LOAN / "lender/rules.toml"}
    words = ["reasons", *(word for name, path in files.items() for word in [f"--{name}", path])]
    words += ["--rows", LOAN / "lender/rejected.csv", "--target", "approved"]
    explainer = elsewise.Explainer(files["model"], read(files["data"]), files["rules"])
    ours = explainer.reasons(read(LOAN / "lender/rejected.csv"), target="approved", reference="all", count=None)
    # Its formula only says how it moves.
    assert "age" in set(ours.reason)
    words_of_all = [*words, "--reference", files["data"], "--count", "all", "--out"]
    run(*words_of_all, tmp_path / "reasons.csv")
    table = read(tmp_path / "reasons.csv", index_col="row", dtype=ours.dtypes.to_dict()).rename_axis(None)
    pd.testing.assert_frame_equal(table, ours)
    run(*words_of_all, tmp_path / "reasons.json")
    for row in json.loads((tmp_path / "reasons.json").read_text())["rows"]:
        assert row["reference_score"] - row["score"] == approx(ours.shortfall[row["row"]].sum())
        assert [reason["reason"] for reason in row["reasons"]] == list(ours.reason[row["row"]])
    assert "has no page" in run(*words, "--out", tmp_path / "reasons.html", status=2)
    assert "--count must be at least 1" in run(*words, "--count", "0", status=2)
