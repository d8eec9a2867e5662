"""Cells outside a step's domain, levels that look alike, and a column that the model spells its own way."""

import json

import numpy as np
import pandas as pd
import pytest
from catboost_models import as_json, trained
from harness import run
from model_files import linear, model_file, stump
from pytest import approx

EXACT = "--lof-max off --threads 1 --target 1 --prove"
# A step, and a value that it is not defined for.
UNDEFINED = {
    "log": ({"step": "log"}, -1),
    "log1p": ({"step": "log1p"}, -2),
    "root": ({"step": "power", "by": 0.5}, -1),
    "box_cox": ({"step": "box_cox", "by": 0.5}, 0),
}


def over(names, part):
    return json.dumps(model_file(part, columns=[{"name": name, "type": "float64"} for name in names]))


def accepts_small_values(kind, step):
    source = {"column": 0, "steps": [step]}
    return over("x", stump(source, 1, 1, -1) if kind == "trees" else linear([source], [-1], 1.25))


@pytest.mark.parametrize("kind", ["trees", "network"])
@pytest.mark.parametrize("step", UNDEFINED)
def test_a_row_outside_a_steps_domain_is_bad(bench, step, kind):
    fields, value = UNDEFINED[step]
    data, rows = pd.DataFrame({"x": range(1, 10)}), pd.DataFrame({"x": [value, 9]})
    model = accepts_small_values(kind, fields)
    lines = bench.explain(model, data, rows, EXACT)
    assert list(lines.cf_status) == ["bad_row", "optimal"]
    assert 'the model is not defined for this value of "x"' in lines.cf_note[0]
    assert np.isnan(lines.cf_before[0])
    assert "not defined for this value" in run("levers", *bench.files(model, data, rows), "--target", 1)


@pytest.mark.parametrize("rules", ["", "[features.x]\ntype = 'category'"])
def test_no_answer_moves_outside_it_though_most_of_the_data_is_there(bench, rules):
    model = accepts_small_values("trees", UNDEFINED["root"][0])
    data = pd.DataFrame({"x": [-5, -4, -3, -2, -1, 4, 9]})
    line = bench.explain(model, data, data.tail(1), EXACT, rules).iloc[0]
    assert line.cf_status == "impossible" if rules else (line.cf_status, line.x) == ("optimal", 1)


@pytest.mark.parametrize("levels", [("rent", "RENT", "own"), ("7", "007", "8"), ("a b", "a  b", "c")])
def test_catboost_keeps_levels_apart_that_look_alike(bench, levels):
    random = np.random.default_rng(0)
    data = pd.DataFrame({"years": random.integers(0, 6, 200), "home": random.choice(levels, 200)})
    model = trained(data, (data.home == levels[0]).to_numpy(int), one_hot_max_size=5, iterations=3, depth=1)
    # Without the level that the trees test, only the file shows that its twin is another.
    for rows in (data, data[data.home != levels[0]]):
        lines = bench.explain(as_json(model, data), rows, rows, "--lof-max off --method observed --target 1")
        assert lines.cf_before.to_numpy() == approx(model.predict_proba(rows)[:, 1], abs=1e-6)


HEADERS = {"net_pay": "Net Pay", "open_loans": "open/loans", "own_home": "own home", "rent_home": "rent home"}
GROUP = "[[one_hot]]\nname = 'home'\ncolumns = ['own_home', 'rent_home']\n"
NAMING_RULES = [
    "frozen = ['net_pay']",
    "actionable = ['open_loans']",
    "[features.net_pay]\nmax = 4",
    "[[link]]\nterms = { net_pay = 1, open_loans = -1 }\nmax = -1",
    "together = [['net_pay', 'open_loans']]",
    "[derived]\nopen_loans = '9 - `net_pay`'",
    "[derived]\nspare = 'net_pay - old(net_pay)'\n[[require]]\nthat = '0 <= spare <= 1'",
    "[[policy]]\nif = 'net_pay > 3'\nthat = '0 <= `open_loans` < 2'",
    GROUP + "[features.home]\norder = ['own_home', 'rent_home']\ndirection = 'up'",
    GROUP + "[features.home]\nmoves = { rent_home = ['own_home'] }",
    GROUP + "[[require]]\nthat = \"home == 'rent_home' and own_home == 0\"",
]


@pytest.mark.parametrize("rules", NAMING_RULES)
def test_a_rule_may_name_a_column_as_the_model_does(bench, rules):
    model = over(HEADERS, linear([{"column": place} for place in range(4)], [1, -0.7, 2.5, 0], -1.75))
    data = pd.DataFrame([(pay, 9 - pay, pay % 2, 1 - pay % 2) for pay in range(10)], columns=list(HEADERS))
    wanted = bench.explain(model, data, data[2:3], EXACT, rules)
    renamed = data.rename(columns=HEADERS)
    got = bench.explain(model, renamed, renamed[2:3], EXACT, rules)
    assert got.cf_status[0] == "optimal"
    assert got[list(HEADERS.values())].to_numpy().tolist() == wanted[list(HEADERS)].to_numpy().tolist()
