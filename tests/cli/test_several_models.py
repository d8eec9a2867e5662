"""--also-model and --robust-to, on linear models of a square, whose answers follow by hand."""

import json

import jsonschema
import pandas as pd
import pytest
from harness import ROOT, read, run
from models import SQUARE, M, ensemble, linear, network
from pytest import approx

pytestmark = pytest.mark.stated
# M wants a + 2 b > 10. The distance is a tenth of the sum of the moves.
A_ABOVE_4 = linear([1], -4)
RISK = linear([1, 0], -6)
PLAIN = "--lof-max off --prove "
ROWS = "a,b\n0,0\n0,8\n5,8\n"


@pytest.fixture
def saved(bench, monkeypatch):
    """Saves models in the working folder, under their keywords."""
    monkeypatch.chdir(bench.folder)

    def save(**models):
        for name, model in models.items():
            (bench.folder / f"{name}.onnx").write_bytes(model.SerializeToString())

    save(fraud=A_ABOVE_4, risk=RISK)
    return save


def points(answers):
    return answers[["a", "b"]].to_numpy().tolist()


def test_a_row_that_only_the_other_model_rejects_is_rejected_today_but_not_later(bench, saved):
    also = bench.explain(M, SQUARE, ROWS, PLAIN + "--also-model fraud.onnx")
    assert list(also.cf_status) == ["optimal", "optimal", "already"]
    assert points(also) == [[5, 3], [5, 8], [5, 8]]
    assert also.cf_note[1] == 'the row is rejected by the model "fraud.onnx"'
    later = bench.explain(M, SQUARE, ROWS, PLAIN + "--robust-to fraud.onnx")
    assert list(later.cf_status) == ["optimal", "already", "already"]
    assert points(later) == [[5, 3], [0, 8], [5, 8]]
    assert later.cf_note.isna().all()
    # Of the first model alone.
    assert [also.cf_before[0], also.cf_after[0]] == approx([4.54e-5, 0.7311], rel=1e-3)


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--also-model fraud.onnx --threshold 0.9", [7, 3]),
        ("--also-model fraud.onnx --its-threshold 0.5 --threshold 0.9", [5, 4]),
        ("--also-model fraud.onnx --its-threshold 0.9", [7, 2]),
        ("--also-model fraud.onnx --its-target 0 --its-threshold 0.97", [0, 6]),
        ("--robust-to fraud.onnx --its-threshold 0.9 --robust-to risk.onnx", [7, 2]),
        ("--robust-to risk.onnx --its-target 0 --also-model fraud.onnx", [5, 3]),
        ("--also-model fraud.onnx --its-target 0.97..0.99 --threshold 0.9", [8, 3]),
    ],
)
def test_a_model_shares_the_target_and_threshold_unless_it_has_its_own(bench, saved, flags, expected):
    assert points(bench.explain(M, SQUARE, "a,b\n0,0\n", PLAIN + flags)) == [expected]


def test_a_class_is_shared_by_name_and_not_by_place(bench, saved):
    columns = dict.fromkeys("ab")
    first = network(columns, [([[0, 1], [0, 2]], [0, -10])], classes=["no", "yes"])
    saved(turned=network(columns, [([[1, 0], [0, 0]], [-4, 0])], classes=["yes", "no"]))
    assert points(bench.explain(first, SQUARE, "a,b\n0,0\n", PLAIN + "--target yes --robust-to turned.onnx")) == [
        [5, 3]
    ]


def test_a_model_may_read_columns_of_its_own_and_a_matrix_is_told_its_columns(bench, saved):
    data = "a,b,c\n0,0,0\n10,10,5\n0,10,2\n"
    saved(named=linear([1], -2.5, {"c": None}), matrix=linear([1, -1], -0.5, 2))
    flags = PLAIN + "--also-model named.onnx --also-model matrix.onnx --its-features c,b"
    assert bench.explain(M, data, "a,b,c\n0,0,0\n", flags)[["a", "b", "c"]].to_numpy().tolist() == [[7, 2, 3]]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--also-model absent.onnx", "absent.onnx"),
        ("--also-model stranger.onnx", 'the model "stranger.onnx": .*"z"'),
        ("--robust-to text.onnx", 'the model "text.onnx": it reads the column "a" as text'),
        ("--robust-to words.onnx", 'the model "words.onnx": .*"1" is not a class'),
        ("--robust-to fraud.onnx --its-target maybe", 'the model "fraud.onnx": .*"maybe" is not a class'),
        ("--robust-to fraud.onnx --its-target opposite", 'the model "fraud.onnx": its own target must be a class'),
        ("--robust-to fraud.onnx --its-threshold 1.5", 'the model "fraud.onnx": its threshold must be above 0'),
        ("--robust-to fraud.onnx --also-model fraud.onnx", 'the model "fraud.onnx" is given twice'),
        ("--its-target 0 --robust-to fraud.onnx", "--its-target must follow --also-model or --robust-to"),
        ("--robust-to fraud.onnx --method mip", "--method mip serves only one model; search and observed"),
        ("--robust-to fraud.onnx --write-mip row.lp", "only one model"),
    ],
)
def test_what_does_not_fit_is_refused_by_name(bench, saved, flags, message):
    saved(
        stranger=linear([1, 1], 0, {"a": None, "z": None}),
        text=linear([1, 1], 0, {"a": ["x", "y"]}),
        words=network({"a": None}, [([[1, 0]], [0, 0])], classes=["no", "yes"]),
    )
    assert pd.Series([bench.refusal(M, SQUARE, ROWS, flags)]).str.contains(message).item()


def test_an_encoder_that_lacks_a_level_is_refused_by_name(bench, saved):
    saved(narrow=linear([1, 1], 0, {"p": ["x", "y"]}))
    first = linear([1, 2, 3], -2.5, {"p": ["x", "y", "z"]})
    message = bench.refusal(first, "p\nx\ny\nz\n", "p\nx\n", "--robust-to narrow.onnx")
    assert 'the model "narrow.onnx": its encoder does not know the level "z" of the column "p"' in message


def test_an_impossible_names_the_models_that_block(bench, saved):
    saved(easy=linear([1, 1], 1), low=linear([-1], 3))
    flags = PLAIN + "--robust-to easy.onnx --also-model fraud.onnx"
    alone = bench.explain(M, SQUARE, "a,b\n0,8\n", flags, "[features.a]\nmax = 3").iloc[0]
    assert alone.cf_status == "impossible"
    assert 'nothing within the rules is accepted by the model "fraud.onnx"; ' in alone.cf_note
    assert "easy" not in alone.cf_note and "probability" not in alone.cf_note

    both = bench.explain(M, SQUARE, "a,b\n0,8\n", flags + " --robust-to low.onnx").iloc[0]
    assert both.cf_status == "impossible"
    assert 'accepted by the model "fraud.onnx" and the model "low.onnx" together' in both.cf_note
    assert 'without the model "fraud.onnx" there is an answer at distance 0' in both.cf_note


def test_a_tie_of_trees_beside_a_network_is_proved_impossible(bench, saved):
    saved(tie=ensemble(dict.fromkeys("ab"), [(0, "LEQ", 5, -1, 0)]))
    answers = bench.explain(M, SQUARE, "a,b\n0,0\n", PLAIN + "--continuous --robust-to tie.onnx")
    assert answers.cf_status.item() == "impossible" and 'the model "tie.onnx"' in answers.cf_note.item()


def test_options_and_ranges_hold_for_every_model(bench, saved):
    answers = bench.explain(
        M, SQUARE, "a,b\n1,4\n", PLAIN + "--options 3 --ranges --robust-to risk.onnx --its-target 0"
    )
    assert points(answers) == [[1, 5], [3, 4]]
    assert answers[["cf_min_a", "cf_max_a"]].iloc[1].tolist() == [3, 5]
    assert "no other exists" in answers.cf_note[0]


def test_the_audit_counts_the_rows_of_todays_models_and_names_a_blocking_model(bench, saved):
    def figures(flag):
        files = bench.files(M, SQUARE, ROWS, "[features.a]\nmax_increase = 2")
        run("audit", "--target=1", *files, *PLAIN.split(), flag, "fraud.onnx", "--out", "audit.csv")
        return read("audit.csv").set_index(["section", "item"])["count"]

    for flag, rejected in {"--also-model": 2, "--robust-to": 1}.items():
        counts = figures(flag)
        assert counts["rows", "rejected"] == counts["outcome", "impossible"] == rejected
        assert counts["blocker", 'the model "fraud.onnx"'] == rejected


def test_check_gives_the_share_of_answers_that_each_model_accepts(bench, saved):
    files = bench.files(M, SQUARE, "a,b\n0,0\n5,0\n7,0\n9,0\n5,8\n")
    run("explain", "--target=1", *files, "--lof-max", "off", "--out", "answers.json")
    words = ["check", *files, "--answers", "answers.json", "--robust-to", "fraud.onnx", "--robust-to", "risk.onnx"]
    run(*words, "--out", "verdicts.json", status=3)
    verdicts = json.loads((bench.folder / "verdicts.json").read_text())
    shares = [(model["name"], model["accepted"], model["answers"]) for model in verdicts["models"]]
    assert shares == [(None, 4, 4), ("fraud.onnx", 3, 4), ("risk.onnx", 2, 4)]
    assert [answer["passed"] for answer in verdicts["answers"]] == [False, False, True, True, True]
    assert verdicts["answers"][1]["note"] == 'the model "risk.onnx" does not accept it'

    run("explain", "--target=1", *files, "--lof-max", "off", "--robust-to", "risk.onnx", "--out", "answers.json")
    assert '"fraud.onnx" accepts 4 of 4 answers (100.0%).' in run(*words)


def test_saved_answers_keep_the_other_models_and_check_misses_them(bench, saved):
    files, other = bench.files(M, SQUARE, ROWS), ["--also-model", "fraud.onnx", "--its-threshold", "0.9"]
    run("explain", "--target=1", *files, *other, "--lof-max", "off", "--out", "answers.json")
    answers = json.loads((bench.folder / "answers.json").read_text())
    jsonschema.validate(answers, json.loads((ROOT / "docs" / "answers.schema.json").read_text()))
    assert answers["rows"][1]["rejected_by"] == ["fraud.onnx"]
    assert answers["settings"]["other_models"][0]["threshold"] == 0.9
    for given, is_same in [(other, True), (other[:2], False), ([], False)]:
        assert ("made for other models" in run("check", *files, *given, "--answers", "answers.json")) != is_same


def test_inspect_lists_the_other_models_and_none_is_overwritten(bench, saved):
    text = run("inspect", *bench.files(M, SQUARE), "--also-model", "fraud.onnx", "--robust-to", "risk.onnx")
    lines = [" ".join(line.split()) for line in text.splitlines()]
    assert "fraud.onnx decides today" in lines and "risk.onnx may decide later" in lines
    model = (bench.folder / "fraud.onnx").rename(bench.folder / "fraud.json").read_bytes()
    bench.refusal(M, SQUARE, ROWS, "--also-model fraud.json --out fraud.json")
    assert (bench.folder / "fraud.json").read_bytes() == model
