"""What `elsewise rules` suggests, on tables in which each relation is planted, and on the real ones."""

import re
import tomllib

import numpy as np
import pandas as pd
import pytest
from harness import LOAN, ROOT, read, run
from models import linear

CASES = ROOT.parent / "shared" / "cases"
ROWS = 2000


def taken(starter):
    return re.sub(r"^#> ", "", starter, flags=re.MULTILINE)


def suggested(bench, model, data, *flags):
    """The suggestions, once they are shown to load all together."""
    starter = run("rules", *bench.files(model, data), *flags)
    assert not any(tomllib.loads(starter).get("features", {}).values())
    run("inspect", *bench.files(model, data, rules=taken(starter)))
    return tomllib.loads(taken(starter))


def for_table(bench, columns, weights=None):
    data = pd.DataFrame(columns)
    levels = {name: sorted(set(data[name])) if isinstance(data[name][0], str) else None for name in data}
    width = sum(len(each) if each else 1 for each in levels.values())
    return suggested(bench, linear(weights or [0] * width, 0, levels), data)


def of_features(rules, key):
    return {name: table[key] for name, table in rules["features"].items() if key in table}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_independent_columns_get_no_suggestion(bench, rng):
    columns = {f"amount{k}": rng.normal(size=ROWS) for k in range(20)}
    columns |= {f"count{k}": rng.poisson(3, ROWS) for k in range(20)}
    columns |= {f"flag{k}": rng.integers(0, 2, ROWS) for k in range(20)}
    assert for_table(bench, columns) == {"features": {name: {} for name in columns}}


def test_codes_are_found_at_either_end_and_a_signed_amount_has_none(bench, rng):
    is_coded = rng.random(ROWS) < 0.05
    columns = {
        "months": np.where(is_coded, -8, rng.integers(0, 80, ROWS)),
        "late": np.where(is_coded, 98, rng.poisson(1, ROWS)),
        "balance": rng.integers(-20, 80, ROWS),
    }
    assert of_features(for_table(bench, columns), "special") == {"months": [-8], "late": [98]}


@pytest.mark.parametrize("kept", [3, 4])
def test_dummies_form_a_group_with_or_without_a_dropped_level(bench, rng, kept):
    level = rng.integers(0, 4, ROWS)
    columns = {f"home_{k}": (level == k).astype(int) for k in range(kept)} | {"flag": rng.integers(0, 2, ROWS)}
    (group,) = for_table(bench, columns)["one_hot"]
    assert (group["name"], group["columns"], "dropped" in group) == ("home", list(columns)[:kept], kept == 3)


def test_a_name_and_its_number_change_together(bench, rng):
    grade = rng.integers(0, 5, ROWS)
    rules = for_table(bench, {"grade": [f"g{k}" for k in grade], "rank": grade, "x": rng.normal(size=ROWS)})
    assert [sorted(names) for names in rules["together"]] == [["grade", "rank"]]


def test_a_rounded_ratio_is_derived(bench, rng):
    amount, months = rng.integers(1000, 20000, ROWS), rng.integers(6, 60, ROWS)
    rules = for_table(bench, {"amount": amount, "months": months, "instalment": (amount / months).round(2)})
    assert rules["derived"] == {"instalment": "amount / months"}


def test_an_inequality_is_suggested_unless_one_row_breaks_it(bench, rng):
    trades = rng.poisson(8, ROWS)
    late = rng.binomial(trades, 0.6)
    assert for_table(bench, {"late": late, "trades": trades})["require"] == [{"that": "late <= trades"}]
    late[7] = trades[7] + 1
    assert "require" not in for_table(bench, {"late": late, "trades": trades})


def test_round_sums_decimals_and_short_lists(bench, rng):
    columns = {
        "amount": 100 * rng.integers(10, 300, ROWS),
        "rate": rng.uniform(1, 20, ROWS).round(2),
        "term": rng.choice([12, 24, 36, 60], ROWS),
    }
    rules = for_table(bench, columns)
    assert of_features(rules, "multiple_of") == {"amount": 100, "rate": 0.01}
    assert of_features(rules, "values") == {"term": [12, 24, 36, 60]}


def test_directions_follow_the_model_and_the_target(bench, rng):
    data = pd.DataFrame(rng.random((ROWS, 3)), columns=["a", "b", "c"])
    model = linear([2, -1, 0], 0, dict.fromkeys(data))
    assert of_features(suggested(bench, model, data), "direction") == {"a": "up", "b": "down"}
    assert of_features(suggested(bench, model, data, "--target", 0), "direction") == {"a": "down", "b": "up"}


def test_protected_attributes_are_known_by_name_or_by_levels(bench, rng):
    columns = {
        "ApplicantAge": rng.integers(18, 80, ROWS),
        "v7": list(map(str, rng.choice(["Female", "Male"], ROWS))),
        "average": rng.normal(size=ROWS),
    }
    assert for_table(bench, columns)["frozen"] == ["ApplicantAge", "v7"]


def test_outliers_are_named_in_the_answers_and_bring_percentiles(bench, rng):
    data = pd.DataFrame({"debt": np.r_[rng.random(ROWS - 3), 4e3, 9e3, 1.7e5], "pay": rng.random(ROWS)})
    assert for_table(bench, data)["scale"] == "percentile"
    printed = run("explain", *bench.files(linear([-1, 1], -0.2, dict.fromkeys(data)), data, data.head(2)))
    assert "almost free to change debt." in printed


def test_answers_without_rules_say_so_once_and_those_with_rules_do_not(bench):
    files = LOAN / "model.onnx", LOAN / "train.csv", LOAN / "rejected.csv"
    printed = run("explain", *bench.files(*files), "--target", "approved")
    assert printed.count("every feature was allowed to change, even age. `elsewise rules`") == 1
    assert "elsewise rules" not in run("explain", *bench.files(*files, LOAN / "rules.toml"), "--target", "approved")


@pytest.mark.cases
def test_ficos_codes_and_inequalities(bench, score):
    data = read(CASES / "fico" / "train.csv")
    rules = suggested(bench, CASES / "fico" / "2x10.onnx", data)
    codes = of_features(rules, "special")
    assert set().union(*codes.values()) >= {-7, -8}
    assert codes == {name: sorted(set(data[name]) & {-7, -8, -9}) for name in codes}
    assert {name for name in rules["features"] if data[name].isin([-7, -8]).any()} <= set(codes)
    assert "NumTrades90Ever2DerogPubRec <= NumTrades60Ever2DerogPubRec" in [each["that"] for each in rules["require"]]
    for each in rules["require"]:
        assert data.query(each.get("if", "label == label")).eval(each["that"]).all()


@pytest.mark.cases
def test_the_groups_of_a_one_hot_copy_of_adult(bench, score):
    plain = read(CASES / "adult" / "train.csv").drop(columns="label")
    data = pd.get_dummies(plain, dtype=int)
    groups = {each["name"]: len(each["columns"]) for each in for_table(bench, data)["one_hot"]}
    assert groups == plain.select_dtypes(exclude="number").nunique().to_dict()


@pytest.mark.cases
def test_the_code_and_the_long_tails_of_give_me_credit(bench, score):
    files = CASES / "give-me-credit" / "model.txt", CASES / "give-me-credit" / "train.csv"
    rules = suggested(bench, *files, "--target", 0)
    assert [98 in codes for codes in of_features(rules, "special").values()] == [True] * 3
    assert rules["scale"] == "percentile"
    assert '"DebtRatio" runs from 0 to 168835' in run("rules", *bench.files(*files))
