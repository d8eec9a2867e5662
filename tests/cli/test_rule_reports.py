"""Derived columns and policies in sentences, tables, saved answers, checks, audits and `inspect`."""

import json
import re
import shlex

import jsonschema
import pytest
from harness import LOAN, ROOT, read, run
from models import SQUARE, M, linear
from ratio import DERIVED, RATIO, RATIO_ROW, RATIOS, WIDE, condition, moves, saved
from test_check import check

pytestmark = pytest.mark.stated
WORDED = DERIVED + "frozen = ['b']\nfeatures.r = {label = 'the ratio', unit = '%'}\n"
CAP = condition("policy", "b <= 3", label="the cap")
LEVELS = linear([1, 0, 20], -15, {"a": None, "c": ["x", "y"]}), "a,c\n0,x\n10,y\n", "a,c\n0,x\n"


def printed(bench, *files):
    return [
        " ".join(line.split())
        for line in run("explain", "--target=1", *bench.files(*files), "--lof-max", "off").splitlines()
    ]


def test_a_consequence_is_rounded_for_people_and_exact_in_cells(bench):
    [row] = saved(bench, RATIO, RATIOS, RATIO_ROW, WORDED)
    assert row["sentence"] == "Accepted if a is 7 (now 2). As a result, the ratio is about 2.333% (now 0.67)."
    assert row["answers"][0]["consequences"] == [{"feature": "r", "from": 0.67, "to": 7 / 3}]
    assert float(row["answers"][0]["cells"][2]) == 7 / 3
    lines = printed(bench, RATIO, RATIOS, RATIO_ROW, WORDED)
    assert lines[2].startswith("1 (optimal) a 2 7 ")
    assert lines[3] == "so r 0.67 about 2.333"


@pytest.mark.parametrize(
    ("formula", "own", "said"),
    [
        ("b / 2", 0.5, "2.5 (now 0.5)"),
        ("b * 100000 / 3", 33333.33, "about 166667 (now 33333.33)"),
        ("-b / 3e5", 0, "about -1.667e-05 (now 0)"),
        ("1 + b / 3e5", 1, "about 1.00002 (now 1)"),
    ],
)
def test_rounding_keeps_a_consequence_readable_and_visible(bench, formula, own, said):
    [row] = saved(bench, M, WIDE, f"a,b,n\n2,1,{own}\n", f"frozen = ['a']\nderived.n = '{formula}'")
    assert row["sentence"] == f"Accepted if b is 5 (now 1). As a result, n is {said}."


def test_beside_a_range_a_consequence_names_its_point(bench):
    [row] = saved(bench, RATIO, RATIOS, RATIO_ROW, WORDED, "--ranges")
    assert row["sentence"] == (
        "Accepted if a is 7 or more, up to 10 (now 2). With a at 7, the ratio is about 2.333% (now 0.67)."
    )


def test_words_for_levels_leave_the_cells_alone(bench):
    rules = "features.c.levels = {y = 'the other'}"
    [row] = saved(bench, *LEVELS, rules)
    assert row["sentence"] == 'Accepted if c is "the other" (now "x").'
    assert (moves(row), row["answers"][0]["cells"]) == ({"c": "y"}, ["0", "y"])
    assert printed(bench, *LEVELS, rules)[2].startswith("1 (optimal) c x the other ")


def test_a_broken_policy_is_named_with_or_without_an_answer(bench):
    rules = CAP + condition("policy", "a <= 8") + condition("policy", "b <= 4", label="the cap")
    [row] = saved(bench, M, SQUARE, "a,b\n9,9\n", rules)
    assert row["broken_policies"] == ["the cap", "policy[2]"]
    assert row["sentence"].endswith("(now 9). This meets the cap and policy[2], which the row now breaks.")
    assert "the row breaks the cap and policy[2]" in printed(bench, M, SQUARE, "a,b\n9,9\n", rules)
    [row] = saved(bench, M, SQUARE, "a,b\n9,9\n", "frozen = ['b']\n" + CAP)
    assert row["sentence"] == "This row breaks the cap. No change within the rules gives the wanted outcome."
    assert row["note"].startswith("the row breaks the cap; the rules leave no room: the cap cannot hold")


def test_the_files_keep_their_format_and_their_columns(bench):
    rules = DERIVED + condition("policy", "b <= 2", label="the cap")
    [row] = saved(bench, RATIO, RATIOS, RATIO_ROW, rules)
    whole = json.loads((bench.folder / "a.json").read_text())
    schema = json.loads((ROOT / "docs" / "answers.schema.json").read_text())
    jsonschema.validate(whole, schema)
    assert whole["format_version"] == 1
    assert set(row) == set(schema["$defs"]["row"]["properties"])
    assert set(row["answers"][0]) == set(schema["$defs"]["answer"]["properties"])
    assert list(bench.explain(RATIO, RATIOS, RATIO_ROW, "", rules)) == list(bench.explain(RATIO, RATIOS, RATIO_ROW))


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        ({}, "Answers: 1 passed"),
        ({"r": "2.33333333333333"}, "Answers: 1 passed"),
        ({"a": "8"}, "fails: r is 2.3333333333333335, but follows from the other cells as 2.6666666666666665"),
        ({"r": "2.33"}, "fails: r is 2.33, but follows from the other cells as 2.3333333333333335"),
        ({"a": "2", "r": "3"}, "fails: r is 3, but follows from the other cells as 0.67"),
        ({"a": "9", "r": "3"}, "fails: require[1] does not hold"),
        ({"a": "10", "b": "4", "r": "2.5"}, "fails: the cap does not hold"),
        ({"a": "6", "b": "2", "r": "3"}, "fails: b is 2, which is not one of its `values`"),
        ({"a": "7.25", "r": str(7.25 / 3)}, "fails: a is 7.25, which is not a multiple of 1"),
        ({"b": "0"}, "the formula of a derived column is undefined there"),
    ],
)
def test_check_names_what_an_edit_breaks(bench, edit, words):
    rules = DERIVED + "features = {a.multiple_of = 1, b.values = [0, 4]}\n" + condition("require", "a != 9") + CAP
    bench.explain(RATIO, RATIOS, RATIO_ROW, "--lof-max off", rules)
    bench.text().assign(**edit).to_csv(bench.out, index=False)
    assert words in check(bench.files(RATIO, RATIOS, RATIO_ROW, rules), bench.out, "--lof-max", "off")


def test_check_fails_an_unchanged_row_under_a_later_policy(bench):
    bench.explain(M, SQUARE, "a,b\n9,9\n")
    assert "fails: it breaks the cap" in check(bench.files(M, SQUARE, "a,b\n9,9\n", CAP), bench.out)


@pytest.mark.parametrize(
    ("listed", "passes"),
    [
        (None, True),
        ([{"feature": "r", "from": 0.67, "to": 3}], True),
        ([{"feature": "r", "from": 0.67, "to": 4}], False),
        ([{"feature": "r", "from": 0.67, "to": "3"}], False),
        ([], False),
    ],
)
def test_check_compares_listed_consequences_with_the_cells(bench, listed, passes):
    saved(bench, RATIO, RATIOS, RATIO_ROW, DERIVED)
    path = bench.folder / "a.json"
    whole = json.loads(path.read_text())
    answer = whole["rows"][0]["answers"][0]
    del answer["consequences"]
    answer |= {} if listed is None else {"consequences": listed}
    path.write_text(json.dumps(whole))
    said = check(bench.files(RATIO, RATIOS, RATIO_ROW), path)
    assert ("1 passed" if passes else "fails: the consequences that it lists are not those of its changes") in said


def test_saved_json_of_a_matrix_model_is_checked_under_its_own_rules(bench):
    files = linear([2, 1], -10, 2), WIDE, "a,b,n,kind,flag\n2,1,3,x,False\n"
    rules = "derived.n = 'a + b'\n" + condition("policy", "b <= 3 or kind == 'y'")
    assert moves(saved(bench, *files, rules, "--features b,a")[0]) == {"a": 5, "b": 3}
    path = bench.folder / "a.json"
    assert json.loads(path.read_text())["settings"]["features"] == ["b", "a"]
    said = check(bench.files(*files), path).splitlines()
    assert said[0] == "Claims of optimal or impossible: 1 searched again, 0 refuted"
    assert said[3:] == ["Answers: 1 passed, 0 failed"]
    path.write_text(path.read_text().replace("b <= 3", "b <= 2"))
    assert "fails: policy[1] does not hold" in check(bench.files(*files), path)


@pytest.mark.parametrize(
    ("rules", "row", "blocker", "distance"),
    [
        ("frozen = ['a']\nfeatures.a.max = 2\n" + CAP, "2,1", "the cap", 0.4),
        (condition("require", "a + 2 * b < 9"), "2,1", "require[1]", 0.4),
        ("frozen = ['a']\nfeatures.b.values = [2]", "2,1", "features.b.values", 0.4),
        ("frozen = ['a']\nfeatures.b.multiple_of = 20", "2,1", "features.b.multiple_of", 0.4),
        ("frozen = ['a']\ntogether = [['a', 'b']]", "2,1", "together[1]", 0.4),
        ("derived.n = 'a + b'\nfeatures.n.max = 4", "2,1", "features.n.max", 0.4),
        (condition("policy", "n > 9", label="the floor"), "9,9", "the floor", 0),
        ("frozen = ['a', 'b']\n" + condition("policy", "n > 9", label="the floor"), "9,9", "the floor", 0),
    ],
)
def test_a_blocking_rule_is_named_in_the_note_and_in_the_audit(bench, rules, row, blocker, distance):
    files = M, WIDE, f"a,b,n\n{row},3\n", rules
    [found] = saved(bench, *files)
    assert found["status"] == "impossible"
    assert found["note"].endswith(f"without {blocker} there is an answer at distance {distance}")
    run("audit", "--target=1", *bench.files(*files), "--prove", "--lof-max", "off", "--out", bench.out)
    assert [blocker, 1, 1] in read(bench.out).query("section == 'blocker'")[["item", "count", "total"]].values.tolist()


def test_the_audit_counts_a_broken_policy_as_a_rejection_and_a_consequence_as_no_change(bench):
    files = bench.files(M, WIDE, "a,b,n\n9,9,18\n9,3,12\n9,2,11\n", "derived.n = 'a + b'\n" + CAP)
    run("audit", "--target=1", *files, "--lof-max", "off", "--out", bench.out)
    figures = read(bench.out)
    assert dict(figures.query("section == 'rows'")[["item", "count"]].values) == {
        "rejected": 1,
        "already": 2,
        "bad_row": 0,
    }
    assert figures.query("section == 'change'")[["item", "detail"]].values.tolist() == [["b", "down"]]


def test_inspect_lists_every_rule_and_marks_the_columns(bench):
    rules = """scale = 'percentile'
        together = [['a', 'kind']]
        derived = {b = 'old(b) + rise', rise = 'a - old(a)', n = 'a + b'}
        features = {a.values = [4, 2], c.multiple_of = 5, kind.levels = {x = 'the first'}}
        [[require]]
        if = 'flag'
        that = '''
            a > 1 and
            a < 9'''
        """
    data = "a,b,c,n,kind,flag\n0,0,0,0,x,False\n10,10,1,20,y,True\n"
    shown = run("inspect", *bench.files(linear([1, 1, 1], 0), data, rules=rules + CAP))
    lines = [" ".join(line.split()) for line in shown.splitlines()]
    assert set(lines) >= {
        "a whole 0 to 10",
        "b number, derived 0 to 10",
        "n number, derived, not read by the model 0 to 20",
        'kind category, not read by the model "x", "y"',
    }
    assert lines[lines.index("Rules") + 1 :] == [
        "scale percentiles",
        "a one of 4, 2",
        "c a multiple of 5",
        'kind "x" reads "the first"',
        "flag frozen",
        'together "a", "kind"',
        "derived b = old(b) + rise",
        "derived n = a + b",
        "derived rise = a - old(a)",
        "require[1] if flag, then a > 1 and a < 9",
        'policy[1] b <= 3; called "the cap"',
    ]


def test_the_demo_is_consistent(bench):
    command = re.search(r"elsewise (explain.*)", (ROOT / "scripts" / "demo").read_text(), re.DOTALL)[1]
    words = shlex.split(command.replace("\\\n", ""))
    run(*words, "--out", bench.out, cwd=LOAN)
    answers = read(bench.out)
    assert len(answers) == 12
    assert answers.eval("abs(instalment - amount / months) < 0.005 and instalment <= 0.3 * income / 12").all()
