"""Saved answers, passed through the gate again."""

import json
import shlex
import subprocess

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
        ("--norm inf --lof-max 1.3", "--method cadex"),
    ],
)
@pytest.mark.parametrize("rules", [None, LOAN / "rules.toml"])
def test_every_fresh_file_passes(bench, problem, search, rules):
    words = bench.files(LOAN / "model.onnx", LOAN / "train.csv", read(LOAN / "train.csv").head(20), rules)
    flags = ["--target", "approved", *shlex.split(problem)]
    for name in ["a.csv", "a.json"]:
        run("explain", *words, *flags, *shlex.split(search), "--out", bench.folder / name)
    summary = f"Answers: {read(bench.folder / 'a.csv').cf_option.count()} passed, 0 failed"
    # A paper's method goes without some inferred rules, which a CSV file does not record.
    flags += ["--no-infer"] * ("cadex" in search)
    assert check(words, bench.folder / "a.csv", *flags).splitlines()[1].startswith(summary)
    assert check(words[:6], bench.folder / "a.json").splitlines()[1].startswith(summary)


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
    assert said[2].endswith("Rows without one, not checked: 1")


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
    assert check(bench.files(M, SQUARE, ROWS), path).splitlines()[1].startswith("Answers: 2 passed, 0 failed")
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


def test_rows_that_the_file_leaves_out_are_counted_and_its_own_rules_are_no_change(bench):
    bench.out.write_text("cf_row,a,b\n0,2,5\n")
    assert check(bench.files(M, SQUARE, ROWS), bench.out).endswith("not checked: 2\n")
    for rules in ["", "\ufeffmax_changes = 1\r\n"]:
        run("explain", "--target=1", *bench.files(M, SQUARE, ROWS, rules), "--out", bench.folder / "a.json")
        assert "SHA-256" not in check(bench.files(M, SQUARE, ROWS), bench.folder / "a.json")
