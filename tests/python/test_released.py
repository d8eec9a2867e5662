"""What users of release 0.1.0 stored or wrote still works. That release made the files in tests/released/0.1.0."""

import json
import os
import pickle
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
from harness import ROOT, read, run
from pytest import approx

import elsewise

RELEASED = ROOT / "tests" / "released" / "0.1.0"
FILES = ["--model", "model.onnx", "--data", "data.csv", "--rules", "rules.toml", "--rows", "rows.csv"]


@pytest.mark.parametrize("model", ["path", "pipeline", "xgboost", "function"])
def test_a_pickled_explainer_loads_and_answers_as_it_did(model, monkeypatch):
    monkeypatch.syspath_prepend(RELEASED)
    stored = pickle.loads((RELEASED / f"{model}.pickle").read_bytes())
    rows, options, then = stored["rows"], stored["options"], stored["answers"]
    for explainer in [stored["explainer"], pickle.loads(pickle.dumps(stored["explainer"]))]:
        now = explainer.explain(rows, **options).to_frame()
        assert set(then) <= set(now)
        assert list(now.cf_status) == list(then.cf_status)
        assert list(now.cf_before) == approx(list(then.cf_before), abs=1e-5)
        assert list(now.cf_distance) == approx(list(then.cf_distance), rel=0.02, nan_ok=True)
        verdicts = explainer.check(rows, then, target=options.get("target"))
        assert list(verdicts.passed) == [True] * then.cf_distance.count()


def test_a_pickle_of_a_newer_format_is_refused_before_its_content_is_read(monkeypatch):
    explainer = elsewise.Explainer(RELEASED / "model.onnx", read(RELEASED / "data.csv"))
    with monkeypatch.context() as later:
        later.setattr(elsewise.explainer, "PICKLE_FORMAT", elsewise.explainer.PICKLE_FORMAT + 1)
        later.setattr(elsewise._core, "version", "99.0")
        pickled = pickle.dumps(explainer)
    assert b"Source" in pickled
    with pytest.raises(elsewise.InputError, match=r"pickled by Elsewise 99\.0.*upgrade"):
        pickle.loads(pickled.replace(b"Source", b"Future"))


def run_released(command, flags, *more):
    return run(command, *FILES, *flags.split(), *more, cwd=RELEASED)


def fields_of(value, path=""):
    """The path of every field in a JSON document."""
    if isinstance(value, list):
        return {field for item in value for field in fields_of(item, path)}
    parts = value.items() if isinstance(value, dict) else []
    return {path}.union(*(fields_of(part, f"{path}/{key}") for key, part in parts))


@pytest.mark.parametrize(("name", "flags"), [("answers.csv", "--target approved"), ("answers.json", "")])
def test_saved_answers_pass_the_check(name, flags, tmp_path):
    run_released("check", f"--answers {name} {flags}", "--out", tmp_path / "check.json")
    check = json.loads((tmp_path / "check.json").read_text())
    assert [answer["passed"] for answer in check["answers"]] == [True] * 9
    assert check["changed"] == []


def test_the_rules_give_the_same_answers_in_the_same_columns(tmp_path):
    run_released("explain", "--target approved --options 2 --prove --ranges --out", tmp_path / "answers.csv")
    now, then = read(tmp_path / "answers.csv"), read(RELEASED / "answers.csv")
    assert [name for name in now if name in then] == list(then)
    assert list(now.cf_status) == list(then.cf_status)
    assert list(now.cf_distance) == approx(list(then.cf_distance), rel=0.02)


def test_the_json_of_answers_keeps_its_fields_and_the_schema_takes_the_old(tmp_path):
    flags = "--target approved --options 2 --prove --ranges --threshold 0.6 --lof-max 2 --out"
    run_released("explain", flags, tmp_path / "answers.json")
    now, then = (json.loads((folder / "answers.json").read_text()) for folder in [tmp_path, RELEASED])
    assert fields_of(then) <= fields_of(now)
    jsonschema.validate(then, json.loads((ROOT / "docs" / "answers.schema.json").read_text()))


def test_an_audit_keeps_its_fields_and_figures(tmp_path):
    run_released("audit", "--target approved --by housing --prove --out", tmp_path / "audit.json")
    now, then = (json.loads((folder / "audit.json").read_text()) for folder in [tmp_path, RELEASED])
    assert fields_of(then) <= fields_of(now)
    new, old = (
        {(f["group"], f["section"], f["item"], f["detail"]): f["value"] for f in audit["figures"]}
        for audit in [now, then]
    )
    assert {key: new.get(key, "absent") for key in old} == approx(old, rel=0.02)


def test_a_python_program_runs_unedited(tmp_path):
    environment = os.environ | {"PYTHONPATH": str(Path(elsewise.__file__).parents[1])}
    subprocess.run([sys.executable, RELEASED / "program.py", tmp_path], env=environment, check=True)
