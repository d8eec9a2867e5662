"""Saved answers, passed through the gate again, and their claims, searched again."""

import json
import shlex
import subprocess

import pandas as pd
import pytest
from harness import COMMAND, LOAN, read, run, with_target
from models import SQUARE, M, linear

ROWS = "id,a,b\nx,2,1\ny,9,9\nz,oops,1\n"


def check(words, answers, *flags):
    if answers.suffix == ".csv":
        flags = with_target(shlex.join(flags))
    done = subprocess.run([COMMAND, "check", *words, "--answers", answers, *flags], capture_output=True, text=True)
    assert done.returncode == (3 if ": fails: " in done.stdout else 0), done.stderr
    return done.stdout


@pytest.mark.parametrize(
    ("problem", "search"),
    [
        ("", "--options 3 --ranges"),
        ("--norm 2 --continuous --lof-max off", "--prove --ranges"),
        ("--threshold 0.8 --max-changes 2 --lof-neighbors 5", "--method observed"),
        ("--norm inf --lof-max 1.3 --method cadex", ""),
        ("--lof-max off --gap 0.3", "--prove --options 3"),
    ],
)
@pytest.mark.parametrize("rules", [None, LOAN / "rules.toml"])
def test_every_fresh_file_passes(bench, problem, search, rules):
    words = bench.files(LOAN / "model.onnx", LOAN / "train.csv", read(LOAN / "train.csv").head(20), rules)
    flags = ["--target", "approved", *shlex.split(problem)]
    for name in ["a.csv", "a.json"]:
        run("explain", *words, *flags, *shlex.split(search), "--out", bench.folder / name)
    summary = f"Answers: {read(bench.folder / 'a.csv').cf_option.count()} passed, 0 failed"
    for said in [check(words, bench.folder / "a.csv", *flags), check(words[:6], bench.folder / "a.json")]:
        assert said.splitlines()[-1].startswith(summary)
        assert "Row " not in said and "Not searched" not in said


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        ({"b": "4"}, "fails: the model does not accept it: the probability of class 1 is 0.5"),
        ({"b": "1"}, "fails: the model does not accept it"),
        ({"b": "5.5"}, "fails: b is 5.5, which is not a whole number"),
        ({"b": "9"}, "fails: b is 9, but must be at most 8 (max)"),
        ({"a": "3"}, "fails: a is 3, but must be at most 2 (frozen)"),
        ({"b": "five"}, 'column "b": "five" is not a number'),
        ({"b": ""}, "the value is missing"),
        ({"id": "y"}, 'fails: its "id" is "y", but the row\'s is "x"'),
        ({"cf_min_b": "4"}, "fails: its ranges cannot be proved"),
        ({"cf_max_b": "9"}, "fails: its ranges cannot be proved"),
        ({"b": "6"}, "passes, but note: its distance is 0.5, not 0.4 as saved"),
    ],
)
def test_an_edit_is_caught_and_named(bench, edit, words):
    rules = 'frozen = ["a"]\n[features.b]\nmax = 8\n'
    bench.explain(M, SQUARE, ROWS, "--ranges", rules)
    answers = bench.text()
    answers.loc[0, list(edit)] = list(edit.values())
    answers.to_csv(bench.out, index=False)
    said = check(bench.files(M, SQUARE, ROWS, rules), bench.out).splitlines()
    assert said[0].startswith("Row 0, option 1: ")
    assert words in said[0]
    assert said[-1].endswith("Rows without one: 1")


@pytest.mark.parametrize(
    ("rules", "flags", "words"),
    [
        ("", ["--max-changes", "1"], "2 features change, but max_changes is 1"),
        ("", ["--lof-max", "0.1"], "above the limit of 0.1"),
        ("[[link]]\nterms = { a = 1 }\nmax = 5", [], "link[1] does not hold"),
        ("[features.a]\nstep = 3", [], "steps of 3 from 1"),
        ("[features.a]\nspecial = [6]", [], "special code"),
        ('[features.c]\nallowed = ["rent"]', [], 'c may not go from "rent" to "own" (allowed)'),
        ('[features.c]\norder = ["rent", "own"]\ndirection = "down"', [], "(direction)"),
    ],
)
def test_a_broken_rule_is_named(bench, rules, flags, words):
    model = linear([1, 2, 0], -5, {"a": None, "c": ["own", "rent"]})
    bench.out.write_text("a,c\n6,own\n")
    files = bench.files(model, "a,c\n0,own\n10,rent\n", "a,c\n1,rent\n", rules)
    assert words in check(files, bench.out, *flags)


def test_json_brings_its_rules_and_settings_and_shows_a_changed_model(bench):
    path = bench.folder / "a.json"
    run(
        "explain",
        *bench.files(M, SQUARE, ROWS, 'frozen = ["a"]'),
        "--continuous",
        "--target",
        "opposite",
        "--out",
        path,
    )
    assert check(bench.files(M, SQUARE, ROWS), path).splitlines()[-1].startswith("Answers: 2 passed, 0 failed")
    assert "above the limit" in check(bench.files(M, SQUARE, ROWS), path, "--lof-max", "0.1")
    said = check(bench.files(linear([1, 2], -11), SQUARE, ROWS), path)
    assert said.startswith("The SHA-256 of the model is not")
    assert "Row 0, option 1: fails: the model does not accept it" in said
    # This model accepts row 0 as it is, and the answer is still judged by the class that it was made for.
    assert "Row 0, option 1: passes, but note: its score is" in check(
        bench.files(linear([1, 2], -3), SQUARE, ROWS), path
    )

    saved = json.loads(path.read_text())
    saved["rows"][0]["answers"][0]["changes"][0]["to"] = 2
    saved["rows"][1]["answers"][0]["cells"][1] = "8"
    path.write_text(json.dumps(saved))
    out = bench.folder / "check.csv"
    run("check", *bench.files(M, SQUARE, ROWS), "--answers", path, "--out", out, status=3)
    assert list(read(out).note) == [
        "the changes that it lists are not those between the row and its cells",
        "a is 8, but must be at least 9 (frozen)",
    ]


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("a.csv", "cf_row,a,b\n3,5,5\n", "it answers row 3"),
        ("a.csv", "cf_row,a,b\n-1,5,5\n", "a whole number from 0"),
        ("a.csv", "a,b\n5,5\n", "without a column cf_row"),
        ("a.csv", "cf_row,a\n0,5\n", 'no column "b"'),
        ("a.json", "[1, 2", "not a file of answers"),
        ("a.json", '{"format_version": 1}', "not a file of answers"),
        ("a.json", '{"format_version": 2}', "use a newer one"),
        ("a.html", "", "save the answers as .json"),
    ],
)
def test_a_bad_file_is_refused(bench, name, text, words):
    (bench.folder / name).write_text(text)
    assert words in run(
        "check", "--target=1", *bench.files(M, SQUARE, ROWS), "--answers", bench.folder / name, status=2
    )


def test_csv_cannot_pass_for_an_opposite_class_that_it_does_not_keep(bench):
    bench.explain(M, SQUARE, ROWS, "--target opposite")
    assert "2 passed" in check(bench.files(M, SQUARE, ROWS), bench.out, "--target", "opposite")
    flipped = bench.files(linear([-2, -4], 20), SQUARE, ROWS)
    assert "0 passed" in check(flipped, bench.out, "--target", "opposite")


def warnings_of_check(*words):
    return subprocess.run([COMMAND, "check", *words], capture_output=True, text=True).stderr


def test_verdicts_in_csv_do_not_hide_that_an_input_has_changed(bench):
    saved = bench.folder / "a.json"
    run("explain", "--target=1", *bench.files(M, SQUARE, ROWS), "--out", saved)
    flags = ["--answers", saved, "--out", bench.out]
    assert warnings_of_check(*bench.files(M, SQUARE, ROWS), *flags) == ""
    assert "were saved: model\n" in warnings_of_check(*bench.files(linear([2, 4], -20), SQUARE, ROWS), *flags)


def test_a_table_that_fails_inferred_rules_is_told_what_it_does_not_keep(bench):
    words = [*bench.files(LOAN / "model.onnx", LOAN / "train.csv", LOAN / "rejected.csv"), "--target=approved"]
    run("explain", *words, "--method=cadex", "--out", bench.out)
    assert "give --method or --no-infer" in warnings_of_check(*words, "--answers", bench.out)
    for flag in ["--method=cadex", "--no-infer"]:
        assert "4 passed, 0 failed" in run("check", *words, "--answers", bench.out, flag)
        assert warnings_of_check(*words, "--answers", bench.out, flag) == ""


def test_rows_that_the_file_leaves_out_are_counted_and_its_own_rules_are_no_change(bench):
    bench.out.write_text("cf_row,a,b\n0,2,5\n")
    assert check(bench.files(M, SQUARE, ROWS), bench.out).endswith("Rows without one: 2\n")
    for rules in ["", "\ufeffmax_changes = 1\r\n"]:
        run("explain", "--target=1", *bench.files(M, SQUARE, ROWS, rules), "--out", bench.folder / "a.json")
        assert "SHA-256" not in check(bench.files(M, SQUARE, ROWS), bench.folder / "a.json")


# M accepts a + 2b > 10, and a unit of either costs 0.1. So the row's nearest answer is b = 5, and its next a = 9.
ROW = "a,b\n1,1\n"
OFF = ["--lof-max", "off"]
NEAREST = "a valid point has distance 0.4"


def saved_and_edited(bench, suffix, edit, *flags, rules=None, line=0):
    """The row's answers, with new values for fields of one line. None removes its answer."""
    path = bench.folder / f"a{suffix}"
    run("explain", "--target=1", *bench.files(M, SQUARE, ROW, rules), *OFF, *flags, "--out", path)
    edit = dict(edit)
    is_removed = edit.pop("answer", True) is None
    if suffix == ".json":
        saved = json.loads(path.read_text())
        row = saved["rows"][0]
        if is_removed:
            row["answers"] = []
        (row["answers"][line] if line else row).update(edit)
        path.write_text(json.dumps(saved))
    else:
        saved = pd.read_csv(path, dtype=str)
        if is_removed:
            saved[["cf_option", "cf_distance", "cf_lower_bound", "cf_after", "a", "b"]] = ""
        saved.loc[line, [f"cf_{name}" for name in edit]] = [str(value) for value in edit.values()]
        saved.to_csv(path, index=False)
    return path


@pytest.mark.stated
@pytest.mark.parametrize("suffix", [".csv", ".json"])
class TestClaims:
    @pytest.mark.parametrize(("edit", "where"), [({}, "Row 0, option 1"), ({"answer": None}, "Row 0")])
    def test_a_row_that_is_edited_to_impossible_fails(self, bench, suffix, edit, where):
        path = saved_and_edited(bench, suffix, {"status": "impossible", **edit})
        said = check(bench.files(M, SQUARE, ROW), path, *OFF).splitlines()
        assert said[0].startswith(f"{where}: fails: it is not impossible under these rules and options, as {NEAREST}: ")
        assert said[0].endswith("b from 1 to 5")
        assert said[1] == "Claims of optimal or impossible: 1 searched again, 1 refuted"

    def test_a_true_claim_stands_but_is_not_confirmed(self, bench, suffix):
        rules = 'frozen = ["a"]\nfeatures.b.max = 4'
        path = saved_and_edited(bench, suffix, {}, rules=rules)
        said = check(bench.files(M, SQUARE, ROW, rules), path, *OFF)
        assert "impossible" in path.read_text() and "1 searched again, 0 refuted" in said
        assert "A search can only refute a claim. Only a certificate confirms one: give --certificates" in said

    def test_a_far_answer_that_is_edited_to_optimal_fails_unless_the_gap_allows_it(self, bench, suffix):
        for gap, words in [("0.01", f"{NEAREST} against the answer's 1: b from 1 to 5"), ("0.7", "0 refuted")]:
            path = saved_and_edited(bench, suffix, {"status": "optimal"}, "--method", "observed", "--gap", gap)
            flags = [*OFF, "--gap", gap] if suffix == ".csv" else []
            assert words in check(bench.files(M, SQUARE, ROW), path, *flags)

    def test_a_raised_lower_bound_fails(self, bench, suffix):
        path = saved_and_edited(bench, suffix, {"lower_bound": 0.41})
        said = check(bench.files(M, SQUARE, ROW), path, *OFF)
        assert f"fails: it is not optimal under these rules and options, as {NEAREST} against the lower bound" in said

    def test_a_later_option_is_judged_among_the_points_that_differ_from_the_earlier(self, bench, suffix):
        path = saved_and_edited(bench, suffix, {"lower_bound": 0.8}, "--options", "2", line=1)
        assert "2 searched again, 0 refuted" in check(bench.files(M, SQUARE, ROW), path, *OFF)
        path = saved_and_edited(bench, suffix, {"lower_bound": 0.9}, "--options", "2", line=1)
        said = check(bench.files(M, SQUARE, ROW), path, *OFF).splitlines()
        assert said[0].startswith("Row 0, option 2: fails") and said[0].endswith("bound of 0.9: a from 1 to 9")

    @pytest.mark.parametrize(
        ("rules", "words"),
        [
            ('frozen = ["a"]', "Row 0, option 1: outdated: it is no longer optimal, as a valid point has distance 0.2"),
            ('frozen = ["a"]\nfeatures.b.max = 4', "Row 0: outdated: it is no longer impossible, as a valid point"),
        ],
    )
    def test_a_retrained_model_outdates_a_claim_and_does_not_fail_it(self, bench, suffix, rules, words):
        path = saved_and_edited(bench, suffix, {}, rules=rules)
        files = bench.files(linear([1, 2], -6), SQUARE, ROW, rules)
        said = check(files, path, *OFF)
        assert words in said and "b from 1 to 3" in said and "0 refuted, 1 outdated" in said and "0 failed" in said
        run("check", *files, "--target=1", *OFF, "--answers", path, "--out", bench.folder / "check.json")
        claims = json.loads((bench.folder / "check.json").read_text())["claims"]
        assert (claims["count"], claims["searched"], claims["refuted"], len(claims["outdated"])) == (1, 1, 0, 1)


@pytest.mark.stated
@pytest.mark.parametrize(
    ("made_with", "rules", "flags"),
    [
        ([], "features.b.max = 5", []),
        (["--max-changes", "1"], None, ["--max-changes", "2"]),
        ([], None, ["--threshold", "0.1"]),
    ],
)
def test_json_knows_that_other_rules_or_settings_only_outdate_a_claim(bench, made_with, rules, flags):
    limits = "features.a.max = 4\nfeatures.b.max = " + ("4" if made_with else "3")
    path = saved_and_edited(bench, ".json", {}, *made_with, rules=limits)
    assert "Row 0: outdated: it is no longer impossible" in check(bench.files(M, SQUARE, ROW, rules), path, *flags)


@pytest.mark.stated
def test_an_option_is_not_searched_without_the_earlier_ones_or_its_number(bench):
    path = saved_and_edited(bench, ".csv", {}, "--options", "2")
    both = read(path)
    for part, count in [(both.tail(1), 1), (both.drop(columns="cf_option"), 2)]:
        part.to_csv(path, index=False)
        assert f"0 searched again, 0 refuted. Not searched: {count}" in check(bench.files(M, SQUARE, ROW), path, *OFF)


@pytest.mark.stated
def test_a_row_that_is_accepted_is_not_impossible(bench):
    bench.out.write_text("cf_row,cf_status,a,b\n0,impossible,,\n")
    assert "distance 0: the row as it is" in check(bench.files(M, SQUARE, "a,b\n9,9\n"), bench.out)
