"""Derived columns, conditions, grids and percentiles, on problems that are solved by hand."""

import subprocess

import numpy as np
import pandas as pd
import pytest
from harness import COMMAND, run
from models import SQUARE, M, ensemble, linear
from pytest import approx
from ratio import DERIVED, RATIO, RATIO_ROW, RATIOS, WIDE, condition, moves, saved
from sklearn.neighbors import LocalOutlierFactor

pytestmark = pytest.mark.stated
ROW = "a,b\n2,1\n"
WIDE_ROW = "a,b,n,kind,flag\n2,1,4,x,False\n"
NO_LOF = "--lof-max off --prove"


@pytest.mark.parametrize("model", [RATIO, ensemble(dict.fromkeys("abr"), [(2, "LEQ", 2.2, -1, 1)])])
def test_a_derived_column_follows_and_costs_nothing(bench, model):
    # With b at 1, 2 or 3, a must be 3, 5 or 7.
    [row] = saved(bench, model, RATIOS, RATIO_ROW, DERIVED)
    assert (row["status"], moves(row), moves(row, "consequences")) == ("optimal", {"a": 3, "b": 1}, {"r": 3})
    assert row["answers"][0]["distance"] == approx(0.3)
    answer = bench.explain(model, RATIOS, RATIO_ROW, NO_LOF + " --max-changes 1", DERIVED).iloc[0]
    assert (answer.a, answer.b, answer.cf_changes, float(bench.text().r[0])) == (7, 3, 1, 7 / 3)


@pytest.mark.parametrize(
    ("limit", "wanted"),
    [
        ("max = 2.6", {"a": 5, "b": 2}),
        ("max_increase = 1.7", {"a": 7}),
        ("min = 3.5", {"a": 4, "b": 1}),
        ("direction = 'down'", None),
    ],
)
def test_limits_bind_a_derived_column(bench, limit, wanted):
    [row] = saved(bench, RATIO, RATIOS, RATIO_ROW, f"{DERIVED}features.r.{limit}")
    assert (moves(row), row["status"]) == (wanted, "optimal" if wanted else "impossible")


def test_a_derived_column_may_leave_the_range_of_the_data(bench):
    [row] = saved(bench, RATIO, "a,b,r\n0,1,0\n10,11,0.91\n", RATIO_ROW, DERIVED)
    assert moves(row, "consequences") == {"r": 3}


def test_a_rounded_cell_stays_while_its_parents_do(bench):
    model = linear([0, 0, 1, 1], -2.2, dict.fromkeys("abrc"))
    data = "a,b,r,c\n0,1,0,0\n10,11,0.91,100\n"
    [row] = saved(bench, model, data, "a,b,r,c\n2,3,0.67,0\n", DERIVED)
    assert (row["answers"][0]["cells"], moves(row, "consequences")) == (["2", "3", "0.67", "2"], {})


def test_a_formula_reads_old_values_and_other_formulas(bench):
    # Each unit of a adds 2 to b, so a + 2 b rises by 5 from 4.
    rules = "[derived]\nb = 'old(b) + 2 * rise'\nrise = 'a - old(a)'\nn = 'a + b'\n"
    [row] = saved(bench, M, "a,b,n\n0,0,0\n10,10,20\n", "a,b,n\n2,1,3\n", rules)
    assert (moves(row), moves(row, "consequences")) == ({"a": 4}, {"b": 5, "n": 9})
    assert row["answers"][0]["distance"] == approx(0.2)


def test_no_answer_lies_where_an_expression_is_undefined(bench):
    # Without rules b goes to 5. Next comes a = 3 and b = 4.
    tie_break = "features.a.cost = 1.1\n"
    for rules, wanted in [
        ("", {"b": 5}),
        (condition("require", "1 / (b - 5) < 9"), {"a": 3, "b": 4}),
        (condition("require", "not 1 / (b - 5) > 9"), {"a": 3, "b": 4}),
        (condition("require", "1 / (b - 5) < 9", when="b != 5"), {"b": 5}),
        (condition("require", "b == 5 or 1 / (b - 5) < 9"), {"b": 5}),
        (condition("require", "sqrt(3 - b) >= 0"), {"a": 5, "b": 3}),
        (condition("require", "log(3 - b) < 9"), {"a": 7, "b": 2}),
        ("derived.n = '1 / (b - 5)'", {"a": 3, "b": 4}),
    ]:
        assert moves(saved(bench, M, WIDE, WIDE_ROW, tie_break + rules)[0]) == wanted, rules
    [row] = saved(bench, M, SQUARE, "a,b\n9,5\n", condition("policy", "1 / (b - 5) < 9"))
    assert row["broken_policies"] == ["policy[1]"]


@pytest.mark.parametrize(
    "that",
    [
        "b <= 3",
        "0 <= b < 4",
        "b in [1, 2, 3,]",
        "b not in (4, 5, 6, 7, 8, 9, 1_0)",
        "~(b > 3) & True | False",
        "-b >= -.3e1",
        "`b` * `b` <= 9",
        "abs(b - 1) <= 2",
        "max(b, 3) == min(3, 20)",
        "log1p(b) < 1.5",
        "b - old(b) <= 2",
        "B <= n - 1",
        "b <= 3 or flag",
        "b <= 3 or kind != 'x'",
        "b <= 3 or kind in ['y', \"z\"]",
        "b <= 3 or kind != old(kind)",
        "b <= 3 or kind > 'x'",
        "b + (kind == 'x') <= 4",
        "b <= 1 + 4 / 2 * 3 - 4",
    ],
)
def test_each_part_of_the_language_can_say_that_b_is_at_most_3(bench, that):
    rules = "frozen = ['kind']\nfeatures.kind.order = ['x', 'y', 'z']\n" * (">" in that and "kind" in that)
    [row] = saved(bench, M, WIDE, WIDE_ROW, rules + condition("require", that))
    assert (row["status"], moves(row)) == ("optimal", {"a": 5, "b": 3})


def test_an_if_limits_a_requirement_to_some_answers(bench):
    rules = "features.a.cost = 1.1\n" + condition("require", "b <= 3", when="kind == 'x'")
    rows = saved(bench, M, WIDE, WIDE_ROW + "2,1,4,y,False\n", rules)
    assert list(map(moves, rows)) == [{"a": 5, "b": 3}, {"b": 5}]


def test_only_a_policy_rejects_a_row_that_the_model_accepts(bench):
    rows = "a,b\n9,9\n9,3\n2,1\n"
    found = saved(bench, M, SQUARE, rows, condition("policy", "b <= 3", label="the cap"))
    assert [row["status"] for row in found] == ["optimal", "already", "optimal"]
    assert list(map(moves, found)) == [{"b": 3}, {}, {"a": 5, "b": 3}]
    assert [row["broken_policies"] for row in found] == [["the cap"], [], []]
    found = saved(bench, M, SQUARE, rows, condition("require", "b <= 3"))
    assert [(row["status"], row["broken_policies"]) for row in found[:2]] == [("already", [])] * 2


@pytest.mark.parametrize(
    ("rules", "wanted"),
    [
        ("", None),
        ("actionable = ['b', 'n']\n", {"b": 5, "n": 5}),
        ("actionable = ['b']\n", None),
        ("features.n.cost = 1\n", {"b": 5, "n": 5}),
        ("frozen = ['n']\nfeatures.n.label = 'the limit'\n", None),
    ],
)
def test_an_unread_column_is_frozen_until_a_rule_frees_it(bench, rules, wanted):
    [row] = saved(bench, M, WIDE, WIDE_ROW, rules + condition("require", "b <= n and a == old(a)"))
    assert (moves(row), row["status"]) == (wanted, "optimal" if wanted else "impossible")
    assert not wanted or row["answers"][0]["distance"] == approx(4 / 10 + 1 / 20)


def test_together_takes_the_combinations_of_the_data_or_the_rows_own(bench):
    data = "a,b,name\n0,0,none\n10,2,low\n0,7,mid\n10,10,top\n"
    rules = "together = [['b', 'name']]\nfeatures.a.cost = 2"
    rows = saved(bench, M, data, "a,b,name\n2,0,none\n2,1,low\n", rules)
    assert list(map(moves, rows)) == [{"b": 7, "name": "mid"}, {"a": 7, "b": 2}]
    # A change of name costs 2.
    assert rows[0]["answers"][0]["distance"] == approx(2.7)
    assert moves(saved(bench, M, data, "a,b,name\n2,1,none\n", rules)[0]) == {"a": 9}


@pytest.mark.parametrize("flags", ["--prove", "--prove --continuous", "--method mip", "--method live"])
@pytest.mark.parametrize(
    ("rule", "wanted"),
    [
        ("values = [7.5, 0, 4, 9]", 7.5),
        ("values = [3, 14]", 14),
        ("multiple_of = 3", 6),
        ("step = 3", 7),
        ("multiple_of = 0.75", 4.5),
    ],
)
def test_a_changed_number_lies_on_its_grid(bench, rule, wanted, flags):
    [row] = saved(bench, M, SQUARE, ROW, f"frozen = ['a']\nfeatures.b.{rule}", flags)
    assert moves(row) == {"b": wanted}


@pytest.mark.parametrize("rule", ["values = [0, 10]", "multiple_of = 10"])
def test_a_number_may_keep_its_value_off_the_grid(bench, rule):
    assert moves(saved(bench, M, SQUARE, ROW, f"features.b.{rule}")[0]) == {"a": 9}


def test_max_still_binds_listed_values(bench):
    [row] = saved(bench, M, SQUARE, ROW, "frozen = ['a']\nfeatures.b = {values = [3, 14], max = 12}")
    assert row["status"] == "impossible"


def test_percentiles_take_the_advantage_from_a_stretched_range(bench):
    data = pd.DataFrame({"a": [*range(9), 1000], "b": range(10)})
    assert moves(saved(bench, M, data, "a,b\n1,1\n", "")[0]) == {"a": 9}
    [row] = saved(bench, M, data, "a,b\n1,1\n", "scale = 'percentile'")
    # From 1 to 5, b passes 4 of the 10 rows.
    assert (row["status"], moves(row), row["answers"][0]["distance"]) == ("optimal", {"b": 5}, approx(0.4))
    # Beyond the data, a range of 9 costs 1.
    [row] = saved(bench, M, data, "a,b\n1,1\n", "scale = 'percentile'\nfrozen = ['a']\nfeatures.b.values = [18]")
    assert row["answers"][0]["distance"] == approx(0.8 + 1)


@pytest.mark.parametrize("scale", ["range", "percentile"])
def test_the_lof_leaves_out_derived_and_unread_columns(bench, scale):
    data = pd.DataFrame(np.random.default_rng(0).lognormal(1, 0.7, (60, 3)), columns=["a", "b", "n"])
    data["r"] = data.a / data.b
    rules = f"scale = '{scale}'\n{DERIVED}" + condition("require", "n > 0")
    model = linear([1, 2, 0], -10, dict.fromkeys("abr"))
    answers = bench.explain(model, data, data[data.a + 2 * data.b < 9].head(4), "--lof-max 9", rules)

    def encoded(rows):
        if scale == "range":
            return (rows[["a", "b"]] / (data.max() - data.min())[["a", "b"]]).to_numpy()
        return np.column_stack([np.interp(rows[c], np.sort(data[c]), np.arange(60) / 60) for c in "ab"])

    wanted = -LocalOutlierFactor(novelty=True).fit(encoded(data)).score_samples(encoded(answers))
    assert list(answers.cf_lof) == approx(list(wanted), rel=1e-6)


@pytest.mark.parametrize(
    ("rules", "row", "status", "note"),
    [
        (
            condition("policy", "n > 3", label="it"),
            "9,9,,x",
            "bad_row",
            'column "n": the value is missing, and it needs',
        ),
        (condition("policy", "kind == 'x'"), "2,1,4,", "bad_row", '"kind": the value is missing, and policy[1] needs'),
        (condition("policy", "n > 3", when="kind == 'y'"), "9,9,,x", "already", ""),
        (condition("require", "n > 3"), "9,9,,x", "already", ""),
        (condition("require", "n > 3"), "2,1,,x", "bad_row", "the value is missing, and require[1] needs one"),
        ("derived.n = 'a + b'", "2,1,,x", "bad_row", "though its formula has all that it needs"),
        ("derived.n = 'a + b'", "9,9,,x", "already", ""),
    ],
)
def test_a_missing_cell_that_a_rule_needs(bench, rules, row, status, note):
    [found] = saved(bench, M, WIDE, f"a,b,n,kind\n{row}\n", rules)
    assert (found["status"], found["broken_policies"]) == (status, [])
    assert note in found["note"]


@pytest.mark.parametrize(
    "rules", [condition("require", "b == 1 or n > 0"), "derived.m = 'b + n'", "together = [['b', 'n']]"]
)
def test_a_missing_cell_holds_the_columns_that_are_tied_to_it(bench, rules):
    [row] = saved(bench, M, "a,b,n,m\n0,0,1,1\n10,10,1,11\n", "a,b,n,m\n2,1,,\n", rules)
    assert (row["status"], row["answers"][0]["cells"]) == ("optimal", ["9", "1", "", ""])


def test_a_level_that_the_data_lacks_fails_its_row_alone(bench):
    rows = saved(bench, M, WIDE, "a,b,kind\n9,9,xx\n9,9,X\n", condition("policy", "kind != 'y'"))
    assert [row["status"] for row in rows] == ["bad_row", "already"]
    assert '"xx" is not a known level; the nearest is "x"' in rows[0]["note"]


@pytest.mark.parametrize("command", ["explain", "audit", "evaluate", "inspect", "check"])
def test_a_formula_that_does_not_match_its_column_warns_once(bench, command):
    def warned(data):
        words = bench.files(RATIO, data, None if command == "inspect" else RATIO_ROW, DERIVED)
        more = {"evaluate": words[6:8], "check": ["--answers", bench.folder / "a.json"]}.get(command, [])
        more += ["--target=1"] * (command != "inspect")
        done = subprocess.run([COMMAND, command, *words, *more], capture_output=True, text=True, check=True)
        assert "warning" not in done.stdout
        return done.stderr

    saved(bench, RATIO, RATIOS, RATIO_ROW, DERIVED)
    assert warned(RATIOS) == ""
    assert warned(RATIOS + "3,2,1.6\n1,0,5\n") == (
        "elsewise: warning: derived.r: the column differs from its formula on 2 of 6 rows; "
        f"at {bench.folder / 'data.csv'}, line 6 it is 1.6, but the formula gives 1.5\n"
    )


METHODS = ["search", "observed", "lore", "relax", "cadex", "fimap", "pgd", "grace", "live", "mip"]
GRID = pd.DataFrame([(a, b) for a in range(11) for b in range(1, 12)], columns=["a", "b"]).eval("r = a / b\nn = a + b")
SERVED = {
    "derived.r": (DERIVED, 4, "abs(r - a / b) < 1e-12"),
    "derived.n": ("derived.n = 'a + b'", 8, "n == a + b"),
    "require[1]": (condition("require", "b != 5 and b != 4"), 8, "b != 5 and b != 4"),
    "the cap": (condition("policy", "b <= 7", label="the cap"), 8, "b <= 7"),
    "together[1]": ("together = [['a', 'b']]", 8, "a % 1 == 0 and b % 1 == 0"),
    'scale = "percentile"': ("scale = 'percentile'", 8, "a + 2 * b > 10"),
    "values": (
        "features.b.values = [2, 7, 9]\nfeatures.a.multiple_of = 5",
        10,
        "b in [1, 2, 7, 9] and a in [0, 2, 5, 10]",
    ),
}
"""By the name in a refusal: the rules, how many of the methods serve them, and what is true of an answer."""


@pytest.mark.parametrize(
    ("name", "method"), [(name, m) for name in SERVED for m in METHODS if m != "fimap" or name == "derived.r"]
)
def test_every_method_obeys_a_rule_or_refuses_it_by_name(bench, name, method):
    rules, count, truth = SERVED[name]
    files = linear([1, 2, 0], -10, dict.fromkeys("abr")), GRID, "a,b,r,n\n2,1,2,3\n", f"--method {method} --lof-max off"
    if method in METHODS[:count]:
        answers = bench.explain(*files, rules)
        assert answers.cf_status[0] in ("found", "optimal")
        assert answers.eval(truth)[0]
    else:
        assert f"--method {method} cannot serve {name}; search" in bench.refusal(*files, rules)


def test_fimap_obeys_the_rules_that_it_serves(bench):
    """All at once, since training is slow."""
    served = [
        SERVED[name] for name in ["derived.n", "together[1]", 'scale = "percentile"', "values", "require[1]", "the cap"]
    ]
    rows = GRID.query("a == 2 and b in [1, 2, 9] or a == 10 and b == 9")
    answers = bench.explain(M, GRID, rows, "--method fimap --lof-max off", "\n".join(rules for rules, *_ in served))
    found = answers.query("cf_status == 'found'")
    assert len(found) > 0
    assert all(found.eval(truth).all() for *_, truth in served)


def test_a_program_is_written_only_for_linear_rules(bench):
    words = ["--write-mip", bench.folder / "a.lp"]
    message = run(
        "explain", "--target=1", *bench.files(M, SQUARE, ROW, condition("require", "b < a")), *words, status=2
    )
    assert "--write-mip cannot write require[1] as linear rows" in message
