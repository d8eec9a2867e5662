"""Tables in the forms in which well-known credit data is published, with made-up cells."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
from harness import run, with_target
from models import SQUARE, M, linear
from pytest import approx

OFF = "--lof-max off "
ROW = "a,b\n2,1\n"
# Accepts a + 2b > 10, whatever the job.
WITH_JOB = linear([1, 2, 0, 0], -10, {"a": None, "b": None, "job": ["A171", "A172"]})
PEOPLE = [["2", "1", "A171", "1"], ["0", "0", "A172", "2"], ["10", "10", "A171", "1"], ["4.5", "7.5", "A172", "2"]]
NAMES = "--columns a,b,job,label"


def lines(separator, end="\n", rows=PEOPLE):
    return "".join(separator.join(row) + end for row in rows)


def passes_check(bench, model, data, rows, flags):
    files = [*bench.files(model, data, rows), *with_target(flags)]
    for answers in (bench.out, bench.out.with_suffix(".json")):
        run("explain", *files, "--out", answers)
        run("check", *files, "--answers", answers)
    return True


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        pytest.param(lines(","), NAMES, id="no header"),
        pytest.param(lines(";", ";\r\n"), NAMES, id="semicolons that also end each row"),
        pytest.param(lines(" ") + "3 3 A171 1 \n", NAMES + " --separator space", id="spaces, and one that ends a line"),
        pytest.param(
            "".join("".join(f"{c:>6}" for c in row) + " \n" for row in PEOPLE),
            NAMES + " --separator space",
            id="aligned",
        ),
        pytest.param("a  b    job label\n" + lines("   "), "--separator space", id="aligned under a header"),
        pytest.param(
            "|1x3 A title\n" + lines(", ", ".\n") + "3, 3, ?, 1.\n\n",
            NAMES + " --missing ?",
            id="a title and question marks",
        ),
        pytest.param(lines(",") + "?,-,A171,1\n", NAMES + " --missing ? --missing -", id="two spellings"),
        pytest.param(lines(",") + "3,-999.0,A171,1\n", NAMES + " --missing -999", id="a number that means missing"),
        pytest.param("b,a,job\n1,2,A171\n0,0,A172\n10,10.5,A171\n7.5,1,A171\n", NAMES, id="a header after all"),
        pytest.param(
            ",X1,X2,X3\nID,a,b,job\n" + lines(",", rows=[["7", *row[:3]] for row in PEOPLE]), "", id="two headers"
        ),
        pytest.param(
            "b,a,job,b\n" + lines(",", rows=[[b, a, job, b] for a, b, job, _ in PEOPLE]), "", id="a column twice"
        ),
    ],
)
@pytest.mark.stated
def test_a_published_form_is_read(bench, text, flags):
    first = bench.explain(WITH_JOB, text, text, OFF + flags).iloc[0]
    assert (first.cf_row, first.a, first.job) == (0, 2, "A171")
    assert [first.b, first.cf_distance] == approx([4, 0.3], rel=0.01)
    assert first.get("b.1", first.b) == first.b
    assert passes_check(bench, WITH_JOB, text, text, OFF + flags)


@pytest.mark.parametrize(
    ("data", "flags", "words"),
    [
        (lines(","), "", "--columns"),
        (lines(" "), "", "--separator; if the file has no header, name its columns with --columns"),
        (lines(" "), NAMES, "--separator space"),
        (lines(","), "--columns a,b,job", "--columns names 3 columns, but the rows have 4"),
        (lines(","), "--columns a,c,job,label", "the names that --columns gave"),
        (lines(","), "--columns ''", "--columns needs names"),
        (lines(",") + "?,1,A171,1\n", NAMES, 'line 5, column "a": "?" is not a number; if it stands for a missing'),
        (lines(",") + "1,1,?,1\n", NAMES, "--missing"),
        (lines(",") + "1.5%,1,A171,1\n", NAMES, "--percent number or --percent fraction"),
        (lines(",") + "1%%,1,A171,1\n", NAMES + " --percent number", '"1%%" is not a number'),
        (lines(","), NAMES + " --percent yes", "must be number or fraction"),
        (lines(",") + "Total amount: 12\n", NAMES, "if the line is a note or a total, remove it"),
    ],
)
def test_a_refusal_names_what_would_serve(bench, data, flags, words):
    assert words in bench.refusal(WITH_JOB, data, "a,b,job\n2,1,A171\n", flags)


@pytest.mark.parametrize(
    "table",
    [
        "id,a,b\nP,2,1\nQ,0,0\nR,10,10.5\nTotal,12,11.5\n",
        "id;a;b\nP;2;1\nQ;0;0\nR;1.000,5;10,5\nSUMME:;1.002,5;\n\n",
        "a,b,id\n2,1,P\n0,0,Q\n10.33,10.33,R\n12.34,11.34,Grand Total\n",
    ],
)
def test_a_line_of_totals_is_no_row(bench, table):
    assert "line 5: this is a line of totals" in bench.refusal(M, table, ROW)
    got = bench.explain(M, SQUARE, table, OFF)
    assert list(got.cf_status == "bad_row") == [False, False, False, True]
    assert "a line of totals" in got.cf_note[3]
    assert passes_check(bench, M, SQUARE, table, OFF)


@pytest.mark.parametrize("last", ["total,3,4", "consumer,12,11.5", "total,0,0"])
def test_a_last_row_that_only_resembles_totals_is_read(bench, last):
    table = f"loss,a,b\npartial,2,1\nnone,0,0\npartial,10,10.5\n{last}\n"
    assert "bad_row" not in set(bench.explain(M, table, table, OFF).cf_status)


def test_a_first_row_is_not_taken_for_the_header_of_a_matrix(bench):
    matrix, table = linear([1, 2], -10, 2), "2,1\n0,0\n10,10\n"
    assert "--columns" in bench.refusal(matrix, table, table)
    assert len(bench.explain(matrix, table, table, OFF + "--columns a,b")) == 3
    assert len(bench.explain(matrix, "0,1\n" + table, "0,1\n" + table, OFF)) == 3


@pytest.mark.stated
def test_each_file_may_have_its_own_flags(bench):
    flags = OFF + "--columns data=b,a --columns rows=a,b --missing data=? --percent rows=number"
    assert bench.explain(M, "0,0\n10,10.5\n7.5,?\n", "2%,1\n?,1\n", flags).cf_status[1] == "bad_row"
    assert bench.text().a[0] == "2"


@pytest.mark.parametrize(
    ("reading", "cell", "written"),
    [
        ("number", "1.49%", "1.49"),
        ("fraction", "14.9%", "0.149"),
        ("fraction", '" 14,9\u00a0%"', "0.149"),
        ("fraction", "%7", "0.07"),
        ("fraction", "-0.7%", "-0.007"),
        ("fraction", "0.5", "0.5"),
    ],
)
@pytest.mark.stated
def test_a_percentage_is_written_as_the_model_takes_it(bench, reading, cell, written):
    rows, flags = f"a,b,other\n{cell},1%,5%\n", OFF + f"--percent {reading}"
    answer = bench.explain(M, SQUARE + "0.5,0.5\n", rows, flags)
    assert bench.text().loc[0, ["a", "other"]].tolist() == [written, "5%"]
    assert answer.b[0] == approx((10 - float(written)) / 2, abs=0.01)
    assert passes_check(bench, M, SQUARE + "0.5,0.5\n", rows, flags)


def test_the_decimal_mark_of_a_percentage_is_not_guessed(bench):
    assert "--decimal" in bench.refusal(M, "a;b\n0;1,250%\n1;2\n", ROW, "--percent number")


@pytest.mark.parametrize("spelling", ["?", "-999", "0"])
def test_a_missing_cell_is_scored_as_missing_and_written_empty(bench, spelling):
    data = pd.DataFrame(np.random.default_rng(0).uniform(1, 10, (300, 2)).round(2), columns=["a", "b"])
    data.loc[::5, "a"] = np.nan
    model = lightgbm.LGBMClassifier(n_estimators=9, verbose=-1, n_jobs=1).fit(data, data.b > 5 + data.a.isna())
    model.booster_.save_model(path := bench.folder / "model.txt")
    given = (path, data.to_csv(index=False, na_rep=spelling), f"a,b\n{spelling},2\n", OFF + f"--missing {spelling}")
    answer = bench.explain(*given)
    assert bench.text().a[0] == ""
    assert answer.cf_after[0] == approx(model.predict_proba(answer[["a", "b"]])[0, 1])
    assert passes_check(bench, *given)


def test_a_level_that_the_model_knows_is_not_missing(bench):
    model = linear([1, 2, 0, 0], -10, {"a": None, "b": None, "job": ["?", "A171"]})
    table = "a,b,job\n2,1,?\n10,10,A171\n0,0,?\n"
    assert bench.explain(model, table, table, OFF + "--missing ?").job[0] == "?"


@pytest.mark.parametrize(("encoding", "word"), [("CP1258", "AA"), ("CP1255", "\u05d0\u05d1"), ("TCVN5712-1", "Ba")])
def test_the_last_letter_of_a_file_is_kept(bench, encoding, word):
    rows = f"a,b,grade\n2,1,{word}".encode("cp1255")
    assert bench.explain(M, SQUARE, rows, OFF + f"--encoding rows={encoding}").grade[0] == word
