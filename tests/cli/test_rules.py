"""Rules that the property tests do not draw, refusals, and the commands `rules` and `inspect`."""

import re
import tomllib

import pandas as pd
import pytest
from harness import LOAN, run
from models import SQUARE, M, linear
from pytest import approx

FILES = LOAN / "model.onnx", LOAN / "train.csv", LOAN / "rejected.csv"
ORDER = "order = ['none', 'small', 'medium', 'large']"


@pytest.mark.parametrize(
    ("rules", "line", "words"),
    [
        ("\nfrozn = []", 2, 'the nearest is "frozen"'),
        ("frozen = [\n'age',\n'incme']", 3, 'the nearest is "income"'),
        ("[features.agee]\nmin = 1", 1, 'the nearest is "age"'),
        ("[features.age]\ndirecton = 'up'", 2, 'the nearest is "direction"'),
        ("[features.age]\ndirection = 'upp'", 2, 'the nearest is "up"'),
        ("[features.age]\ncost = {upp = 2}", 2, 'the nearest is "up"'),
        ("[features.housing]\nallowed = ['rnt']", 2, 'the nearest is "rent"'),
        ("[features.housing.moves]\nrent = ['own']\nfamly = ['own']", 3, 'the nearest is "family"'),
        ("[[link]]\nmax = 0\nterms = {mnths = 1}", 3, 'the nearest is "months"'),
        ("[[one_hot]]\nname = 'g'\ncolumns = ['age', 'amont']", 3, 'the nearest is "amount"'),
        ("[features.age]\nmin = 1\nfrozen = ['age']", 3, "top of the file"),
        ("[features.age]\nmin = 'three'", 2, "expected a number"),
        ("[features.age]\nmin = nan", 2, "finite"),
        ("[features.age]\nmin = 30\nmax = 20", 2, "30 is above max, 20"),
        ("[features.age]\ntype = 'whole'\nmin = 30.2\nmax = 30.8", 3, "no whole number"),
        ("[features.age]\ntype = 'whole'\nstep = 0.5", 3, "must be whole"),
        ("[features.age]\nstep = 0", 2, "above 0"),
        ("[features.age]\ncost = 0", 2, "between"),
        ("[features.age]\nmax_decrease = -3", 2, "0 or more"),
        ("[features.age]\nmax_decrease = '3 years'", 2, "percentage"),
        ("[features.age]\nallowed = [30]", 2, 'type = "category"'),
        ("[features.housing]\nmin = 1", 2, "this is a category"),
        ("[features.housing]\ntype = 'number'", 2, "as a category"),
        ("[features.housing]\ndirection = 'up'", 2, "needs `order`"),
        ("[features.housing]\norder = ['rent', 'own']", 2, '"family" is not listed'),
        ("[features.housing]\nmoves = {}\nallowed = []", 3, "not both"),
        (f"[features.savings]\n{ORDER}\ndirection = 'up'\nmoves = {{small = ['none']}}", 4, "against `direction`"),
        ("frozen = ['age']\nactionable = ['income']", 2, "not both"),
        ("max_changes = 0", 1, "at least 1"),
        ("max_changes = 1.5", 1, "whole number"),
        ("[[link]]\nterms = {age = 1}", 1, "`min` or `max`"),
        ("[[link]]\nterms = {housing = 1}\nmax = 0", 2, "links join numbers"),
        ("[[link]]\nterms = {age = 1}\nmax = 30\n[[link]]\nterms = {age = 2}\nmin = 70", 4, "no row can satisfy"),
        ("frozen = ['age']\n[[link]]\non = 'changes'\nterms = {age = 1}\nmin = 1", 2, "no row can satisfy"),
        ("[link]\nmax = 0", 1, "[[link]]"),
        ("\n\nfrozen = [age]", 3, "not valid TOML"),
    ],
)
def test_faulty_rules_are_refused_with_their_line(bench, rules, line, words):
    message = bench.refusal(*FILES, "--target approved", rules)
    assert re.search(rf"rules\.toml, line {line}\b", message), message
    assert words in message


@pytest.mark.parametrize(
    ("rules", "names"),
    [
        ("frozen = ['a']\nfeatures.a.min = 3", ["a is 2", "(min)", "(frozen)"]),
        ("features.a = {min = 3, direction = 'down'}", ["(min)", "(direction)"]),
        ("features.a = {min = 5, max_increase = 2}", ["(min)", "(max_increase)"]),
        ("features.a = {min = 3, max = 4, step = 5}", ["step"]),
        ("frozen = ['a', 'b']", ["frozen"]),
        ("features.a.min = 11", ["the range of the data"]),
        ("max_changes = 1\nfeatures = {a.min = 3, b.min = 3}", ["max_changes", '"a", "b"']),
        ("actionable = ['b']\n[[link]]\nterms = {a = 1, b = 1}\nmin = 13", ["link[1]"]),
    ],
)
def test_a_row_with_no_room_is_told_the_rule(bench, rules, names):
    answer = bench.explain(M, SQUARE, "a,b\n2,1\n", rules=rules).iloc[0]
    assert answer.cf_status == "impossible"
    assert all(name in answer.cf_note for name in names), answer.cf_note


@pytest.mark.parametrize(("no", "yes"), [("0", "1"), ("0.0", "1.0"), ("False", "True")])
def test_a_one_hot_group_moves_as_one(bench, no, yes):
    def spelt(text):
        return text.replace("N", no).replace("Y", yes)

    model = linear([1, -3, 3], -12, {"a": None, "north": None, "south": None})
    data, rows = spelt("a,north,south\n0,Y,N\n10,N,Y\n5,N,N\n"), spelt("a,north,south\n10,Y,N\n10,N,N\n10,Y,Y\n")
    group = "[[one_hot]]\nname = 'region'\ncolumns = ['north', 'south']\n"
    answers = bench.explain(model, data, rows, "--lof-max off", group + "dropped = 'west'")
    assert bench.text()[["north", "south"]].to_numpy().tolist() == [[no, yes], [no, yes], ["", ""]]
    assert answers[["cf_changes", "cf_distance"]].head(2).to_numpy().tolist() == [[1, 2], [1, 2]]
    assert answers.cf_status[2] == "bad_row"
    answers = bench.explain(
        model, data, rows, "--lof-max off", f"features.region.moves.west = ['south']\n{group}dropped = 'west'"
    )
    assert list(answers.cf_distance.notna()) == [False, True, False]
    assert "`dropped`" in bench.refusal(model, data, rows, rules=group)
    assert "name the group" in bench.refusal(model, data, rows, rules=f"frozen = ['north']\n{group}dropped = 'west'")


@pytest.mark.stated
def test_types_override_the_guess(bench):
    row, flags = "a,b\n2,1\n", "--lof-max off"
    assert bench.explain(M, SQUARE, row, flags, "features.b.type = 'number'").b[0] == approx(4, abs=1e-4)
    rules = "frozen = ['a']\nfeatures.b.type = 'whole'"
    assert bench.explain(M, SQUARE + "0.5,0.5\n", row, flags, rules).b[0] == 5


def test_limits_on_ordered_levels_count_places(bench):
    model = linear([0, 1, 2, 10], -8, {"a": None, "c": ["x", "y", "z"]})
    files = model, "a,c\n0,x\n10,z\n", "a,c\n0,x\n0,y\n", "--lof-max off"
    answers = bench.explain(*files, "features.c = {order = ['x', 'y', 'z'], max_increase = 1}")
    assert list(answers.cf_distance.fillna(-1)) == [-1, 0.5]


def test_the_starter_file_states_the_defaults_and_replaces_no_file(bench):
    starter = run("rules", *bench.files(*FILES[:2]), "--target=approved")
    assert bench.explain(*FILES, "--target approved", starter).equals(bench.explain(*FILES, "--target approved"))
    assert "only up" in run("inspect", *bench.files(*FILES[:2], rules=starter))
    assert "exists" in run("rules", *bench.files(*FILES[:2]), "--out", bench.folder / "rules.toml", status=2)


def test_the_starter_file_quotes_awkward_names(bench):
    name = 'a "b"\\ Zoë\nx'
    model = linear([1, 0, 1], 0, {"net pay.eur": None, name: ["x", "y"]})
    starter = run("rules", *bench.files(model, pd.DataFrame({"net pay.eur": [1, 2], name: ["x", "y"]})))
    rules = tomllib.loads(starter)
    assert rules["actionable"] == ["net pay.eur", name]
    assert rules["features"] == {"net pay.eur": {"label": "", "digits": 3}, name: {"label": ""}}


def test_inspect_shows_what_was_understood(bench):
    shown = " ".join(run("inspect", *bench.files(*FILES[:2], rules=LOAN / "rules.toml")).split())
    for part in [
        "1500 rows",
        "months whole 12 to 60",
        'housing category "family", "own", "rent"',
        '"approved", "declined"',
        "dense, 32 ReLU units dense, 32 ReLU units dense, 1 output",
        "max_changes 3",
        "income in EUR; only up; up by at most 20%; in steps of 500; cost 3",
        "housing frozen",
        "0 <= +1 x change in age -1 x change in years_employed",
    ]:
        assert part in shown


@pytest.mark.parametrize("on", ["values", "changes"])
@pytest.mark.parametrize(("size", "factor"), [(10_000, 0.19), (1e9, 12), (3, 1.19)])
def test_equalities_are_satisfiable_at_any_scale(bench, on, size, factor):
    data, rules = (
        f"a,b\n{-size},{-size}\n{size},{size}\n",
        f"[[link]]\non='{on}'\nterms={{b=1,a={-factor}}}\nmin=0\nmax=0",
    )
    answer = bench.explain(linear([100 / size, 0], -5), data, "a,b\n0,0\n", "--lof-max off --continuous", rules).iloc[0]
    assert (answer.a, answer.b) == approx((size / 20, factor * size / 20), rel=1e-4)


@pytest.mark.parametrize("norm", [1, 2])
def test_whole_numbers_on_an_equality_are_found(bench, norm):
    rules = "[[link]]\nterms = {b = 1, a = -1.19}\nmin = 0\nmax = 0"
    files = linear([0.01, 0], -30.1), "a,b\n0,0\n9000,9000\n", "a,b\n1000,1190\n"
    assert bench.explain(*files, f"--lof-max off --norm {norm}", rules).b[0] == 3689


@pytest.mark.stated
def test_a_generous_limit_costs_no_precision(bench):
    answers = bench.explain(linear([100], -31), "a\n0\n0.95\n", "a\n0.25\n", "--lof-max off", "features.a.max = 1e6")
    assert answers.a[0] == approx(0.31, abs=1e-5)


@pytest.mark.parametrize("code", [9999999, -9999999])
def test_one_extreme_row_in_the_data_widens_no_margin(bench, code):
    rules = f"features.a = {{special = [{code}], direction = 'down'}}"
    answers = bench.explain(M, SQUARE + f"{code},1\n", "a,b\n6,3\n2,1\n", "--lof-max off --continuous", rules)
    assert list(answers.cf_status) == ["already", "optimal"]
    assert answers.b[1] == approx(4, abs=1e-4)
