"""Well-formed certificates that state something false, or whose meaning rests on a field that is easy to miss."""

import json

import pytest
from by_hand import answer, bound, category, model, number, run, term, trees, write

X, Y = number("x"), number("y")
STEP = model(trees((0, 3, -1, 1)))  # Accepts x above 3.
DERIVED = {"name": "x", "value": 0, "low": 0, "high": 10, "derived": True}


def renting(levels=("own", "rent"), kind="text"):
    """Accepts the second level of `home`."""
    columns = [{"name": "home", "type": kind, "levels": levels}]
    return model(trees((0, 0.5, -1, 1), maps=[{"column": 0, "level": 1}]), columns=columns)


@pytest.fixture
def check(tmp_path):
    def written_and_run(*arguments, **claim):
        write(tmp_path, *arguments, **claim)
        return run(tmp_path)

    return written_and_run


def test_another_wanted_class_may_accept_a_shifted_point(check):
    # Class 0 wins up to 4, and class 1 above. Both are wanted, so every point is valid.
    three = model(trees((0, 4, [1, -1, 0], [-1, 1, 0]), base=[0, 0, 0]), outputs="logits")
    features = [number("x", 0, 4, 4, overshoot={"share": 0.5, "low": 0, "high": 10, "whole": False}), Y]
    proof = [{"class": 0}, bound(term(shift=[[0, 6]])), bound()]
    code, printed = check(three, proof, {"classes": [0, 1]}, features=features)
    assert code == 3
    assert "a shift needs one wanted class" in printed


@pytest.mark.parametrize("rule", [{"step": 10}, {"values": []}, {"digits": [1, 1, 1]}, {"codes": [5]}, {"fill": 1}])
def test_a_derived_number_takes_every_value_between_its_ends(check, rule):
    window = model(trees((0, 3, -1, (0, 7, 1, -1))))
    features = [DERIVED | rule | {"value": None if "fill" in rule else 0}, Y]
    code, printed = check(window, [bound()], features=features)
    assert code == 2
    assert "x is derived" in printed


def test_text_cannot_hide_a_level_that_is_a_number(check):
    code, printed = check(renting(["0", "1"], "integer"), [bound()], features=[category("home", **{"0": 0, "1.0": 1})])
    assert code == 2
    assert "home needs a number, not 1.0" in printed


def test_a_claim_needs_a_model(check):
    code, printed = check([], [{}], bound=0, status="optimal", gap=0, answer={"values": [0, 0], "accepted": []})
    assert code == 2
    assert "names no model" in printed


def test_cells_that_differ_from_their_levels_name_are_printed(check):
    home = category("home", own=0, rent=1)
    home["levels"][1]["cells"] = ["own"]
    assert "may be 'rent' {'home': 'own'} (length 1)" in check(renting(), [bound()], features=[home])[1]


def test_a_column_that_differs_from_its_categorys_name_is_printed(check):
    features = [category("car", own=0) | {"columns": ["home"]}, category("home", own=0, rent=1) | {"columns": ["car"]}]
    assert "Frozen: car = 'own' {'home': 'own'}" in check(renting(), [bound()], features=features)[1]


def test_one_name_cannot_pass_for_two(check):
    features = [category("home", **{"own": 0, "rent (length 1), other": 1}), number("a = 1, b", 0, 0, 0)]
    printed = check(renting(), [bound()], features=features)[1]
    assert "may be 'rent (length 1), other' {" in printed
    assert "Frozen: 'a = 1, b' = 0.0\n" in printed


def test_percentiles_are_printed(check):
    features = [number("x", percentiles=[[0, 10], [0, 1000]]), Y]
    printed = check(STEP, [{"split": 0, "at": 3}, bound(), {}], bound=300, features=features)[1]
    assert "in the percentiles [[0.0, 10.0], [0.0, 1000.0]]" in printed


def test_an_overshoot_that_does_not_apply_is_not_printed(check):
    filled = {"name": "x", "value": None, "low": 0, "high": 10, "fill": 1}
    filled["overshoot"] = {"share": 1, "low": 0, "high": 10, "whole": False}
    code, printed = check(STEP, [{}], bound=0, features=[filled, Y])
    assert code == 4
    assert "overshoot" not in printed


def test_the_answers_derived_values_are_printed(check):
    printed = check(STEP, [{}], bound=0, features=[DERIVED, Y], answer=answer(5, 0, derived=[[0, 4, 6]]))[1]
    assert "  On trust: that x is 5.0 at this answer, and from 4.0 to 6.0 in its overshoot box.\n" in printed


def test_the_summary_has_the_widest_gap(tmp_path):
    # The distance 10 passes as optimal, though 3.1 is valid.
    claim = {"bound": 1, "status": "optimal", "gap": 0.9, "answer": answer(10, 0)}
    certificate = write(tmp_path, STEP, [bound()], **claim)
    (tmp_path / "z.json").write_text(json.dumps(certificate | {"gap": 0.8, "answer": answer(4, 0)}))
    assert run(tmp_path)[1].endswith("The widest gap of an optimal answer is 90%.\nCertificates: 2 optimal.\n")


@pytest.mark.parametrize(
    ("source", "target", "words"),
    [
        (STEP | {"outputs": "logits"}, {"interval": [0.9, None]}, "must give a probability from 0.9 to any"),
        (STEP | {"outputs": "logarithms"}, {"interval": [5, None]}, "must give a value from 5.0 to any"),
        (STEP | {"outputs": "logits", "breaks_ties": True}, {"classes": [1]}, "1; a tie goes to the class of a"),
        (
            model(trees([0.3, 0.3, 0.4], base=[0, 0, 0]), outputs="probabilities"),
            {"classes": [0, 1], "threshold": 0.5},
            "the class 0 or the class 1 with a total probability above 0.5",
        ),
    ],
)
def test_the_target_is_printed_as_it_is_checked(check, source, target, words):
    assert words in check(source, [{}], target, bound=0)[1]
