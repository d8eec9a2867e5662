"""Levers, against enumeration and against the model's own predict."""

import json

import numpy as np
import pandas as pd
import pytest
from harness import LOAN, STATED, read, run
from models import M, linear
from oracle import CASES, random_task
from pytest import approx
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

import elsewise

SQUARE = pd.DataFrame({"a": [0, 10, 0, 10], "b": [0, 10, 10, 0]})


def test_levers_agree_with_enumeration():
    statuses = []
    for seed in range(CASES):
        print("seed", seed)
        task = random_task(seed, rows=3)
        settings = {"target": 1, "norm": task.norm, "lof_max": task.lof_max or "off", "lof_neighbors": task.k}
        levers = elsewise.Explainer(task.model, task.data, task.rules | STATED).levers(task.rows, **settings)
        for label, row in task.rows.iterrows():
            own = levers.loc[[label]]
            assert sorted(own.feature) == sorted(task.columns)
            assert own.distance.fillna(np.inf).is_monotonic_increasing
            for feature, status, old, new, distance, _ in own.to_numpy():
                values = task.columns[feature] or np.arange(-4, 24, 0.5)
                points = pd.DataFrame({**row, feature: values})
                valid = points[task.valid(row, points)]
                statuses.append(status)
                assert (old, status) == (row[feature], "optimal" if len(valid) else "impossible")
                if len(valid):
                    assert new in list(valid[feature])
                    assert distance == approx(task.distance(row, valid).min())
    assert min(statuses.count("optimal"), statuses.count("impossible")) > CASES


def test_every_model_accepts_a_lever_by_its_own_predict_and_none_accepts_less():
    random = np.random.default_rng(0)
    data = pd.DataFrame(random.integers(0, 13, (400, 3)), columns=list("abc"))
    trees = GradientBoostingClassifier(n_estimators=15, random_state=0).fit(data, data.a + data.b * data.c / 6 > 11)
    line = LogisticRegression().fit(data, data.a + data.b - data.c / 2 > 6)
    rows = data[~trees.predict(data)].head(8)
    levers = elsewise.Explainer(trees, data, also=[line]).levers(rows, target=1, lof_max="off")
    assert set(levers.status) == {"optimal", "impossible"}
    for label, lever in levers.iterrows():
        points = pd.DataFrame({**rows.loc[label], lever.feature: range(13)})
        moves = abs(points[lever.feature][trees.predict(points) & line.predict(points)] - lever["from"])
        assert lever.status == "impossible" if moves.empty else moves[lever.to] == moves.min()


def test_rules_for_one_call_and_rows_without_levers():
    explainer = elsewise.Explainer(M, SQUARE)
    rows = pd.DataFrame({"a": [2, 9, "x"], "b": [1, 9, 1]}, index=["low", "high", "odd"])
    levers = explainer.levers(rows, target=1, rules={"frozen": ["a"]}, lof_max="off")
    assert list(levers) == ["feature", "status", "from", "to", "distance", "note"]
    assert list(zip(levers.index, levers.feature.fillna(""), levers.status, levers.to, strict=True)) == [
        ("low", "b", "optimal", 5),
        ("low", "a", "impossible", None),
        ("high", "", "already", None),
        ("odd", "", "bad_row", None),
    ]
    assert '"x"' in levers.note["odd"]
    assert explainer.levers(rows.head(0), target=1).empty
    with pytest.raises(elsewise.InputError, match="'ranges' is not an option of levers"):
        explainer.levers(rows, target=1, ranges=True)


def test_a_feature_that_must_change_leaves_the_others_no_lever():
    explainer = elsewise.Explainer(linear([1, 1], -5.5), SQUARE, {"features": {"a": {"min": 3}}})
    levers = explainer.levers({"a": 2, "b": 1}, target=1, lof_max="off").set_index("feature")
    assert (levers.to["a"], levers.status["b"]) == (5, "impossible")
    assert "at least 3 (min)" in levers.note["b"]


def test_nothing_is_proved_of_a_function():
    explainer = elsewise.Explainer(lambda rows: (rows.a + rows.b / 100) / 13, SQUARE)
    levers = explainer.levers({"a": 2, "b": 1}, target=1, lof_max="off")
    assert levers[["feature", "status", "to"]].to_numpy().tolist() == [["a", "found", 7], ["b", "not_found", None]]


def test_the_command_gives_the_same_in_each_format(tmp_path):
    files = {"model": LOAN / "model.onnx", "data": LOAN / "lender/past.csv", "rules": LOAN / "lender/rules.toml"}
    words = [word for name, path in files.items() for word in [f"--{name}", path]]
    words += ["--rows", LOAN / "lender/rejected.csv", "--target", "approved"]
    explainer = elsewise.Explainer(files["model"], read(files["data"]), files["rules"])
    ours = explainer.levers(read(LOAN / "lender/rejected.csv"), target="approved")
    assert not {"age", "instalment"} & set(ours.feature)
    run("levers", *words, "--out", tmp_path / "levers.csv")
    table = read(tmp_path / "levers.csv", index_col="row", dtype={"to": str}).fillna({"to": "None"})
    assert [list(table[name]) for name in ["feature", "status"]] == [list(ours.feature), list(ours.status)]
    assert list(table.to) == list(map(str, ours.to))
    run("levers", *words, "--out", tmp_path / "levers.json")
    levers = [lever for row in json.loads((tmp_path / "levers.json").read_text())["rows"] for lever in row["levers"]]
    assert [lever["to"] for lever in levers] == list(ours.to)
    assert any("at 36 months, the instalment is" in lever["sentence"] for lever in levers if lever["to"])
    text = run("levers", *words)
    assert ["housing", "impossible", "family", "(frozen)"] in map(str.split, text.splitlines())
    assert ["no change alone is enough" in row for row in text.split("Row ")[1:]] == [False, False, False, True]
    assert "has no page" in run("levers", *words, "--out", tmp_path / "levers.html", status=2)
