"""What counts as evidence for an inferred rule: rows, values and names; and inferred formulas beside stated rules."""

import tomllib

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import elsewise

QUIET = {"target": 1, "progress": False, "threads": 1}
ROWS = 600


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def inferred(columns, rules=None):
    explainer = elsewise.Explainer(lambda rows: np.full(len(rows), 0.5), pd.DataFrame(columns), rules)
    return tomllib.loads(explainer.starter_rules())


def of_features(rules, key):
    return {name: table[key] for name, table in rules["features"].items() if key in table}


def frozen(columns):
    actionable = inferred(columns)["actionable"]
    return [name for name in columns if name not in actionable]


def people(rng, size):
    return pd.DataFrame({name: rng.integers(1000, 9000, size) for name in ["pay", "debt", "rent"]})


def logistic(data, labels):
    return make_pipeline(StandardScaler(), LogisticRegression()).fit(data, labels.astype(int))


@pytest.mark.parametrize("has_id", [False, True])
def test_copies_of_rows_are_no_evidence(has_id):
    few = pd.DataFrame({"a": [1, 2, 3, 4, 5, 999], "b": [2, 2, 4, 6, 7, 1000], "c": [1, 0, 0, 1, 0, 0]})
    few = few.assign(d=[0, 1, 0, 0, 1, 0], e=few.a + few.b)
    found = []
    for copies in [1, 200, [50, 70, 90, 110, 130, 151]]:
        data = few.loc[few.index.repeat(copies)]
        found.append(inferred(data.assign(id=range(len(data))) if has_id else data))
    assert found[0] == found[1] == found[2] and not {"together", "require", "derived", "one_hot"} & set(found[0])


def test_what_a_person_repeats_on_each_row_is_no_relation(rng):
    static = people(rng, 12).assign(customer_id=range(12), home=list("abc") * 4)
    static["savings"] = static.debt + rng.integers(1, 3000, 12)
    panel = pd.concat([static] * 50).assign(spent=rng.random(ROWS))
    assert not {"together", "require"} & set(inferred(panel))


def test_a_postcode_still_settles_its_region(rng):
    place = rng.integers(0, 40, ROWS)
    rules = inferred({"zip": 10007 + 913 * place, "region": [f"r{k % 4}" for k in place], "pay": rng.random(ROWS)})
    assert rules["together"] == [["zip", "region"]]


def test_codes_look_like_codes_or_stand_very_far_apart(rng):
    def mixed(values, code, share=0.1):
        return np.where(rng.random(ROWS) < share, code, values)

    amounts = {
        "volume": mixed(rng.integers(1, 31, ROWS), 100, 0.6),
        "excess": rng.choice([100, 200, 250, 300, 500, 5000], ROWS),
        "days": mixed(rng.integers(1, 61, ROWS), 365),
        "bonus": mixed(rng.integers(500, 9000, ROWS), 0),
        "fee": mixed(rng.integers(10, 21, ROWS), 0),
        "mood": rng.integers(-1, 3, ROWS),
    }
    coded = {
        "score": (rng.integers(500, 801, ROWS), 0),
        "heat": (rng.uniform(-10, 30, ROWS).round(1), -99.9),
        "use": (rng.uniform(0, 100, ROWS).round(2), 999.99),
        "cards": (rng.integers(0, 7, ROWS), -1),
        "employed": (-rng.integers(0, 15000, ROWS), 400123),
    }
    rare = {"share": np.r_[-1, -1, rng.random(ROWS - 2)]}
    rules = inferred(amounts | {name: mixed(*each) for name, each in coded.items()} | rare)
    assert of_features(rules, "special") == {name: [code] for name, (_, code) in coded.items()} | {"share": [-1]}


@pytest.mark.parametrize("in_a_call", [False, True])
@pytest.mark.parametrize(
    ("rules", "moving"),
    [
        ({"features": {"ratio": {"max": 0.9}}}, {"pay", "debt", "rent"}),
        ({"actionable": ["pay", "debt"]}, {"pay", "debt"}),
        ({"actionable": ["debt", "ratio"]}, {"debt"}),
        ({"frozen": ["ratio"]}, {"rent"}),
        ({"frozen": ["ratio"], "features": {"pay": {"direction": "up"}}}, {"rent"}),
    ],
)
def test_a_stated_rule_leaves_a_formula_true(rng, rules, moving, in_a_call):
    data = people(rng, ROWS).eval("ratio = debt / pay")
    model = logistic(data, data.pay - data.debt - data.rent > -5000)
    rows = data[(model.predict(data) == 0) & (data.pay - data.debt - data.rent > -6000) & (data.pay > data.debt / 2)]
    rows = rows[(rows.debt > 4000) & (rows.rent > 4000)].head(4)
    explainer = elsewise.Explainer(model, data, None if in_a_call else rules)
    answers = explainer.explain(rows, rules=rules if in_a_call else None, lof_max="off", **QUIET).to_frame()
    assert answers.cf_distance.notna().sum() == 4 and np.allclose(answers.ratio, answers.debt / answers.pay)
    assert {name for name in ["pay", "debt", "rent"] if list(answers[name]) != list(rows[name])} <= moving
    assert (answers.ratio <= rules.get("features", {}).get("ratio", {}).get("max", np.inf)).all()


@pytest.mark.parametrize("rules", [{"actionable": ["ratio", "rent"]}, {"features": {"ratio": {"step": 0.1}}}])
def test_a_column_that_is_to_move_by_itself_has_no_formula(rng, rules):
    data = people(rng, ROWS).eval("ratio = debt / pay")
    assert "derived" in inferred(data) and "derived" not in inferred(data, rules)


def test_names_of_what_cannot_change(rng):
    fixed = """loan_applicant_age account_holder_age home_owner_age age_at_loan Kundenalter klantleeftijd custage
        clientage agecat years_old woman homme mujer weiblich vrouw kobieta genere civilite personal_status divorced
        wife family_members persone_a_carico osoby_na_utrzymaniu people_liable African_American caste cudzoziemiec
        Migrationshintergrund geboorteland mother_tongue invalidita niepelnosprawnosc maternity muslim lgbt veteran
        priors_count delinq_2yrs late_payments_3_years default_on_file public_records incidents_passés times_past_due
        custid clientnum patient_nbr num_cliente codice_cliente nr_klienta pesel cpf CAP CEP kod_pocztowy document_id
        DELINQ num_delinquencies"""
    free = """VehAge housing_median_age wiek_pojazdu leeftijd_auto roof_age domain_age invoice_age vehicle_age_at_sale
        Fahrzeugalter amount_past_due days_past_due race_time id_verified id_documents spouse_income children_expenses
        disability_insurance market_cap liczba_dni num_customers senior_debt man_hours black_ink passes late_fee
        acc_now_delinq delinq_amnt days_delinquent months_since_delinquency"""
    assert frozen({name: rng.integers(18, 70, 200) for name in f"{fixed} {free}".split()}) == fixed.split()


def test_flags_levels_and_years_of_what_cannot_change(rng):
    def among(levels):
        return rng.choice(levels.split(), ROWS)

    fixed = {name: rng.integers(0, 2, ROWS) for name in ["is_senior", "is_black", "Mrs", "man"]}
    for k, levels in enumerate(["K M", "M V", "m w d", "M. Mme Mlle", "may jun jul", "MONDAY FRIDAY"]):
        fixed[f"v{k}"] = among(levels)
    fixed |= {"customer_since": rng.integers(1995, 2024, ROWS), "dni": rng.integers(10**7, 10**8, ROWS)}
    free = {"colour_black": rng.integers(0, 2, ROWS), "size": among("S M L"), "frequency": among("D W M")}
    assert frozen(fixed | free | {"months_since": rng.integers(0, 80, ROWS)}) == list(fixed)


def test_a_grid_takes_the_place_of_digits_unless_it_clashes(rng):
    columns = {
        "term": 12 * rng.integers(1, 6, ROWS),
        "points": 5 * rng.integers(130, 170, ROWS),
        "cards": rng.integers(0, 6, ROWS),
        "amount": 25 * rng.integers(40, 1600, ROWS),
    }
    digits = {"label": "", "digits": 3, "fill": True}
    assert inferred(columns)["features"] == {
        "term": {"label": "", "values": [12, 24, 36, 48, 60], "fill": True},
        "points": {"label": "", "multiple_of": 5, "fill": True},
        "cards": digits,
        "amount": digits,
    }
    for stated in [{"min": 25, "max": 30}, {"max": 84}, {"max_decrease": 6}]:
        assert inferred(columns, {"features": {"term": stated}})["features"]["term"] == stated | digits


def test_answers_lie_on_the_grid_and_other_methods_go_without_it(rng):
    data = people(rng, ROWS).assign(term=12 * rng.integers(1, 6, ROWS))
    explainer = elsewise.Explainer(logistic(data, data.term < 30), data, {"actionable": ["term"]})
    rows, settings = data[data.term == 60].head(2), QUIET | {"lof_max": "off"}
    assert set(explainer.explain(rows, **settings).to_frame().term) == {24}
    assert explainer.explain(rows, method="mip", **settings).to_frame().term.between(25, 35).all()


def test_not_found_says_that_rules_are_inferred(rng):
    data = pd.DataFrame({"cards": rng.integers(-1, 7, ROWS), "pay": rng.random(ROWS)})
    explainer = elsewise.Explainer(lambda rows: np.where(rows.cards > 3, 0.9, 0.1), data)
    (answer,) = explainer.explain({"cards": -1, "pay": 0.5}, **QUIET).to_frame().itertuples()
    assert (
        answer.cf_status == "not_found" and "inferred, such as that cards keeps its special code -1" in answer.cf_note
    )
