"""A model that is saved and read again gives the same answers, whatever format it came in."""

import json
import lzma

import pandas as pd
import pytest
from catboost_models import as_json, table, trained
from harness import LOAN, ROOT, Bench, read
from model_files import GRID, random_model
from oracle import CASES, random_task
from pandas.testing import assert_frame_equal
from tree_tasks import random_tree_task

import elsewise

RELEASED = ROOT / "tests" / "released" / "0.2.0"


def saved(bench, model, data):
    """The path of the model as an Explainer saves it."""
    _, model_path, _, data_path = bench.files(model, data)
    path = bench.folder / "saved.json"
    elsewise.Explainer(model_path, read(data_path))._prepared.core.save_model(path)
    return path


def assert_same_answers(bench, model, data, rows, flags):
    before = bench.explain(model, data, rows, flags)
    assert_frame_equal(bench.explain(saved(bench, model, data), data, rows, flags), before, rtol=1e-6)


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)


def test_the_example(bench):
    assert_same_answers(bench, LOAN / "model.onnx", LOAN / "train.csv", LOAN / "rejected.csv", "--target approved")


@pytest.mark.parametrize("make", [random_task, random_tree_task])
def test_onnx_models(bench, make):
    for seed in range(CASES // 10):
        task = make(seed, whole=seed % 2 > 0)
        assert_same_answers(bench, task.model, task.data, task.data.head(8), "--lof-max off")


def test_model_files(bench):
    for seed in range(CASES // 3):
        flags = "--lof-max off --method observed --target 0.."
        assert_same_answers(bench, json.dumps(random_model(seed)), GRID, GRID[::9], flags)


@pytest.mark.parametrize("version", ["xgboost-1.7.6", "xgboost-3.4.1", "lightgbm-4.7.0"])
def test_boosters(bench, version):
    cases = json.loads(lzma.decompress((ROOT / "tests" / "cli" / "boosters" / f"{version}.json.xz").read_bytes()))
    for name, case in cases.items():
        if name.startswith("refused: "):
            continue
        model, rows = case["model"].encode("latin-1"), case["rows"].replace("\n", ",id\n")
        is_value = json.loads(saved(bench, model, case["rows"]).read_text())["outputs"] not in [
            "logits",
            "probabilities",
        ]
        several = len(json.loads((bench.folder / "saved.json").read_text())["classes"]) > 2
        target = "1 --model-output logit" if is_value and several else "0.5.." if is_value else "1"
        assert_same_answers(bench, model, case["rows"], rows, f"--lof-max off --method observed --target {target}")


def test_catboost_with_combinations(bench):
    data, signal = table(missing=True)
    data = data[data.q != "NA"]
    text = as_json(trained(data, signal[data.index] > 0), data)
    assert_same_answers(bench, text, data, data.head(12), "--lof-max off --target True")
    assert json.loads((bench.folder / "saved.json").read_text())["parts"][0]["conditions"]


def test_a_level_that_only_catboost_knows_is_not_taken_for_an_unseen_one(bench):
    data, signal = table()
    model, path = trained(data, (signal > 0).astype(int)), bench.folder / "saved.json"
    known = data[data.q.isin(["a", "é"])]
    elsewise.Explainer(model, known).save_model(path)
    takes_unknown = {own["name"]: own.get("takes_unknown", False) for own in json.loads(path.read_text())["columns"]}
    assert not takes_unknown["q"]
    assert bench.explain(path, known, data[data.q == "h"].head(1), "--lof-max off").cf_before.isna().all()


def test_a_function_is_refused_and_an_older_file_stays(tmp_path):
    path = tmp_path / "model.json"
    path.write_text("older")
    with pytest.raises(elsewise.InputError, match="a file holds no code"):
        elsewise.Explainer(lambda rows: rows.a / 10, GRID)._prepared.core.save_model(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["older"]


def test_a_file_of_format_1_scores_as_it_did(bench):
    rows = pd.read_csv(RELEASED / "rows.csv")
    answers = bench.explain(RELEASED / "model.json", rows, rows, "--lof-max off --target yes")
    assert list(answers.cf_before) == pytest.approx(list(rows.probability), abs=1e-6)
    assert list(answers.cf_status == "already") == list(rows.probability >= 0.4)
