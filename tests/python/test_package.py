"""The Python package: frames, models, callbacks and pickles."""

import io
import json
import os
import pickle
import signal
import subprocess
import sys
import threading
import typing

import lightgbm
import numpy as np
import pandas as pd
import polars
import pytest
import xgboost
from harness import LOAN, ROOT, read, run
from models import M, network
from pytest import approx
from sklearn import ensemble, linear_model, neighbors, preprocessing
from sklearn.compose import make_column_transformer
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from test_libraries import BOOSTERS, table

import elsewise

SQUARE = pd.DataFrame({"a": [0, 10, 0, 10], "b": [0, 10, 10, 0]})
ROW = pd.DataFrame({"a": [2], "b": [1]}, index=["Zoë"])
ENVIRONMENT = os.environ | {"PYTHONPATH": str(ROOT / "python")}


def loan():
    return elsewise.Explainer(LOAN / "model.onnx", read(LOAN / "train.csv"), LOAN / "rules.toml")


def test_every_command_has_its_python_form(tmp_path):
    explainer, rows = loan(), read(LOAN / "rejected.csv")
    files = ["--model", LOAN / "model.onnx", "--data", LOAN / "train.csv", "--rules", LOAN / "rules.toml"]
    words = [*files, "--rows", LOAN / "rejected.csv", "--target", "approved", "--options", 2, "--ranges"]
    result = explainer.explain(rows, target="approved", options=2, ranges=True)
    assert str(result) == run("explain", *words)
    run("explain", *words, "--out", tmp_path / "theirs.csv")
    result.write(tmp_path / "ours.csv")
    assert (tmp_path / "ours.csv").read_text() == (tmp_path / "theirs.csv").read_text()
    expected = read(tmp_path / "theirs.csv").drop(columns="cf_note")
    frame = result.to_frame().drop(columns="cf_note").reset_index(drop=True)
    pd.testing.assert_frame_equal(frame, expected, check_dtype=False)
    assert explainer.inspect() == run("inspect", *files)
    assert elsewise.Explainer(files[1], read(files[3])).starter_rules() == run("rules", *files[:4])
    compared = explainer.evaluate(rows, ["search", "observed"], target="approved")
    assert (list(compared.method), compared.answered[0]) == (["search", "observed"], 1)
    explainer.write_mip(tmp_path / "row.lp", rows, target="approved", lof_max="off")
    assert "Minimize" in (tmp_path / "row.lp").read_text()
    command = [sys.executable, "-m", "elsewise", "inspect", *files]
    assert subprocess.check_output(command, env=ENVIRONMENT, text=True) == explainer.inspect()


@pytest.mark.parametrize("dtype", [int, float, "category", "Int64", "float32"])
def test_numeric_categories_come_back_in_their_type(dtype):
    model = network({"a": None, "plan": [1, 2, 3]}, [([[0.1], [0], [0], [5]], [-4])])
    data = pd.DataFrame({"a": [0, 10, 5], "plan": [1, 2, 3]}).astype({"plan": dtype})
    answers = elsewise.Explainer(model, data).explain(data.head(1), target=1, lof_max="off").to_frame()
    assert (answers.plan[0], answers.cf_distance[0], answers.plan.dtype) == (3, 2, data.plan.dtype)


def test_dtypes_and_the_index_are_kept():
    model = network({"a": None, "flag": None, "home": ["own", "rent"]}, [([[0.1], [3], [3], [0]], [-5])])
    data = pd.DataFrame({"a": [0, 10], "flag": [False, True], "home": pd.Categorical(["rent", "own"], ["rent", "own"])})
    rows = data.iloc[[0, 0]].assign(when=pd.Timestamp("2026-01-01"), id=["<b>", "=1"]).set_axis(["x", "x"])
    explainer = elsewise.Explainer(model, data)
    result = explainer.explain(rows, target=1, lof_max="off")
    pd.testing.assert_frame_equal(result.to_frame()[rows.columns], rows.assign(flag=True, home=data.home.array[[1, 1]]))
    assert list(result.changes().to) == ["1", "own"] * 2
    assert "<table" in result._repr_html_()

    none = explainer.explain(rows, target=1, lof_max="off", max_changes=1, prove=True).to_frame()
    assert list(none.cf_status) == ["impossible"] * 2
    assert none[data.columns].isna().all(axis=None)
    assert [str(none[c].dtype) for c in data] == ["Int64", "boolean", "category"]
    assert list(explainer.explain(rows.head(0), target=1).to_frame()) == list(none)


def test_whole_columns_widen_only_where_a_fraction_is_needed():
    answers = elsewise.Explainer(M, SQUARE).explain(ROW, target=1, lof_max="off", continuous=True).to_frame()
    assert (answers.a.dtype, answers.b["Zoë"]) == (np.int64, approx(4, abs=1e-4))


def test_arrays_and_polars_frames_are_taken():
    model = linear_model.LogisticRegression().fit(SQUARE.to_numpy(), [0, 1, 1, 0])
    expected = elsewise.Explainer(model, SQUARE).explain(ROW, target=1).to_frame().b.iloc[0]
    assert elsewise.Explainer(model, SQUARE.to_numpy()).explain(np.array([2, 1]), target=1).to_frame()[1][0] == expected
    assert (
        elsewise.Explainer(model, polars.from_pandas(SQUARE)).explain(polars.from_pandas(ROW), target=1).to_frame().b[0]
        == expected
    )


@pytest.mark.parametrize(
    ("keywords", "error", "words"),
    [
        ({"norms": 2}, TypeError, "'norms' is not an option"),
        ({"norm": 3}, elsewise.InputError, "norm is 3"),
        ({"options": "two"}, TypeError, "options cannot be 'two'"),
        ({"method": "best"}, elsewise.InputError, "must be one of search"),
        ({"threshold": 2}, elsewise.InputError, "threshold is 2"),
    ],
)
def test_bad_keywords_are_named(keywords, error, words):
    with pytest.raises(error, match=words):
        elsewise.Explainer(M, SQUARE).explain(ROW, target=1, **keywords)


def test_a_missing_rules_file_and_a_clashing_column_are_bad_input(tmp_path):
    with pytest.raises(elsewise.InputError, match=r"absent\.toml"):
        elsewise.Explainer(M, SQUARE, tmp_path / "absent.toml")
    with pytest.raises(elsewise.InputError, match='"cf_status" of their own'):
        elsewise.Explainer(M, SQUARE).explain(ROW.assign(cf_status="old"), target=1).to_frame()


def test_a_dict_of_rules_is_checked_like_a_file():
    rules = {"features": {"b": {"max": np.int64(2)}}, "link": [{"terms": {"a": 1}, "max": 9.5}]}
    assert elsewise.Explainer(M, SQUARE, rules).explain(ROW, target=1, lof_max="off").to_frame().a.iloc[0] == 7
    with pytest.raises(elsewise.InputError, match='"c" is not'):
        elsewise.Explainer(M, SQUARE, {"frozen": ["c"]})


def with_encoder(last):
    columns = make_column_transformer(
        (preprocessing.OneHotEncoder(), ["home", "plan"]), remainder=preprocessing.StandardScaler()
    )
    return make_pipeline(columns, last)


MODELS = {
    "logistic pipeline": (lambda: with_encoder(linear_model.LogisticRegression()), {"categories": True}),
    "network pipeline": (
        lambda: with_encoder(MLPClassifier((8,), solver="lbfgs", random_state=0)),
        {"categories": True},
    ),
    "forest with missing values": (
        lambda: ensemble.RandomForestClassifier(10, max_depth=5, random_state=0),
        {"missing": True},
    ),
    "xgboost": (BOOSTERS["xgboost"], {"missing": True, "categories": True}),
    "lightgbm": (BOOSTERS["lightgbm"], {"missing": True, "categories": True}),
}


@pytest.mark.filterwarnings("error::elsewise.CallbackWarning", "ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("kind", MODELS)
def test_fitted_models_are_converted_and_proved(kind):
    data, signal = table(**MODELS[kind][1])
    labels = np.where(signal > 0, *([1, 0] if kind == "xgboost" else ["good", "bad"]))
    model, wanted = MODELS[kind][0]().fit(data, labels), labels[signal.argmax()]
    rows = data[model.predict(data) != wanted].head(10)
    answers = (
        elsewise.Explainer(model, data.assign(label=labels))
        .explain(rows, target=wanted, lof_max="off", prove=True)
        .to_frame()
    )
    assert set(answers.cf_status) <= {"optimal", "impossible"}
    answers = answers.dropna(subset="cf_distance")
    assert len(answers) >= 8
    assert (model.predict(answers[data.columns]) == wanted).all()
    assert list(answers[data.columns].dtypes) == list(data.dtypes)


@pytest.mark.filterwarnings("error::elsewise.CallbackWarning")
def test_bare_boosters_and_regressors():
    data, signal = table()
    booster = xgboost.train({"objective": "binary:logistic", "nthread": 1}, xgboost.DMatrix(data, signal > 0), 5)
    answers = elsewise.Explainer(booster, data).explain(data.head(9), target=1).to_frame()
    assert (booster.inplace_predict(answers[data.columns]) > 0.5).all()
    for model in [
        lightgbm.train({"verbose": -1, "num_threads": 1}, lightgbm.Dataset(data, signal), 20),
        linear_model.Ridge().fit(data, signal),
    ]:
        answers = elsewise.Explainer(model, data).explain(data.head(9), target=(0.5, None)).to_frame()
        assert (model.predict(answers[data.columns]) >= 0.5).all()


def test_a_model_that_cannot_be_converted_is_a_callback():
    data, signal = table()
    model = make_pipeline(preprocessing.StandardScaler(), neighbors.KNeighborsClassifier()).fit(data, signal > 0)
    with pytest.warns(elsewise.CallbackWarning, match="loses proofs"):
        explainer = elsewise.Explainer(model, data)
    rows = data[~model.predict(data)].head(2)
    assert model.predict(explainer.explain(rows, target=1, lof_max="off").to_frame()[data.columns]).all()
    with pytest.raises(elsewise.InputError, match="a callback"):
        explainer.explain(rows, target=1, prove=True)


def test_a_function_gets_frames_and_its_exception_comes_back_intact():
    fault = KeyError("mine")

    def function(frame):
        if (frame.a == 3.125).any():
            raise fault
        return frame.a + 2 * frame.b

    explainer = elsewise.Explainer(function, SQUARE, model_output="value")
    assert explainer.explain(ROW, target="12..", lof_max="off").to_frame().b.iloc[0] == 5
    with pytest.raises(KeyError) as raised:
        explainer.explain(pd.concat([ROW.assign(a=3.125)] * 4), target="12..")
    assert raised.value is fault


def test_a_long_run_releases_the_gil_shows_a_bar_and_stops_on_ctrl_c(monkeypatch, request):
    """Another thread sends the signal once it sees the bar. Uninterrupted, the run would take a quarter of an hour."""
    shown = threading.Event()
    # A shell starts a background job with this signal ignored.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))

    class Terminal(io.StringIO):
        def isatty(self):
            return True

        def write(self, text):
            if "row" in text:
                shown.set()
            return len(text)

    monkeypatch.setattr(sys, "stderr", Terminal())
    threading.Thread(target=lambda: shown.wait(60) and os.kill(os.getpid(), signal.SIGINT), daemon=True).start()
    rows = pd.concat([read(LOAN / "rejected.csv")] * 2000)
    with pytest.raises(KeyboardInterrupt):
        loan().explain(rows, target="approved", method="pgd")


def test_ctrl_c_returns_from_a_set_up_that_cannot_be_stopped(request):
    """The function holds the set-up until the signal has been seen."""
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    returned, waits = threading.Event(), []

    def model(frame):
        if threading.current_thread() is not threading.main_thread() and not waits:
            waits.append("held")
            os.kill(os.getpid(), signal.SIGINT)
            waits.append(returned.wait(60))
        return frame.a / 10

    with pytest.raises(KeyboardInterrupt):
        elsewise.Explainer(model, {"a": range(10)}).explain({"a": 1}, target=1)
    assert waits == ["held"]
    returned.set()


def test_stop_reasons_and_counts_are_those_of_the_json_and_stay_out_of_the_frame(tmp_path):
    rows = read(LOAN / "rejected.csv").set_axis(list("abcd"))
    result = loan().explain(rows, target="approved", prove=True, options=2)
    work = result.work()
    assert list(work.index) == list("abcd") and set(work.stop_reason) == {"proved"} and (work.passes > 0).all()
    result.write(tmp_path / "answers.json")
    saved = json.loads((tmp_path / "answers.json").read_text())["rows"]
    assert [{"stop_reason": row["stop_reason"], **row["work"]} for row in saved] == work.drop(
        columns="improvements"
    ).to_dict("records")
    for improvements in loan().explain(rows, target="approved").work().improvements:
        assert {"descent"} <= {source for source, _ in improvements} and all(far > 0 for _, far in improvements)
    assert not any(name in column for name in work for column in result.to_frame())
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(result)).work(), work)


def test_the_annotation_names_the_methods_of_the_table():
    assert sorted(typing.get_args(elsewise.options.Method)) == sorted(elsewise._core.methods)


def test_a_pickle_serves_its_own_version_and_later_ones(monkeypatch):
    data, signal = table(categories=True)
    explainer = elsewise.Explainer(BOOSTERS["lightgbm"]().fit(data, signal > 0), data, {"frozen": ["income"]})
    pickled = pickle.dumps(explainer)
    pd.testing.assert_frame_equal(
        pickle.loads(pickled).explain(data.head(), target=1).to_frame(),
        explainer.explain(data.head(), target=1).to_frame(),
    )
    monkeypatch.setattr(elsewise._core, "version", "99.0")
    assert pickle.loads(pickled).inspect() == explainer.inspect()


@pytest.mark.parametrize("order", ["elsewise, onnx, onnxruntime", "onnx, onnxruntime, elsewise"])
def test_it_imports_beside_onnx_in_either_order(order):
    code = f"""import {order}, pandas
onnxruntime.InferenceSession('model.onnx')
elsewise.Explainer(onnx.load('model.onnx'), pandas.read_csv('train.csv'))"""
    subprocess.run([sys.executable, "-c", code], cwd=LOAN, env=ENVIRONMENT, check=True)


def test_a_build_that_lacks_a_library_names_its_package(tmp_path):
    words = [
        "cmake",
        "-GNinja",
        "-S",
        ROOT,
        "-B",
        tmp_path,
        "-DCMAKE_DISABLE_FIND_PACKAGE_hwy=ON",
        "-DCMAKE_DISABLE_FIND_PACKAGE_TBB=ON",
    ]
    assert (
        "sudo apt-get install libhwy-dev libtbb-dev\n" in subprocess.run(words, capture_output=True, text=True).stderr
    )


@pytest.mark.parametrize("as_function", [False, True])
def test_a_missing_cell_that_the_model_itself_refuses_is_a_bad_row(as_function):
    model = ensemble.GradientBoostingClassifier(n_estimators=5).fit(SQUARE, [0, 1, 1, 0])
    explainer = elsewise.Explainer(model.predict_proba if as_function else model, SQUARE)
    answers = explainer.explain(pd.DataFrame({"a": [np.nan, 2], "b": 1}), target=1, lof_max="off").to_frame()
    assert list(answers.cf_status) == ["bad_row", "found" if as_function else "optimal"]


def test_reports_have_their_python_forms(tmp_path):
    explainer, rows = loan(), read(LOAN / "rejected.csv").set_index("id", drop=False)
    words = ["--model", LOAN / "model.onnx", "--data", LOAN / "train.csv", "--rows", LOAN / "rejected.csv"]
    result = explainer.explain(rows, target="approved", options=2)
    assert result.sentences().index.equals(result.to_frame().index)
    assert result.sentences().iloc[0].startswith("Accepted if age is 27 or somewhat more (now 25), the time in the job")
    result.write(tmp_path / "a.html")
    assert "A-1001" in (tmp_path / "a.html").read_text()

    result.write(tmp_path / "a.json")
    assert run("check", *words, "--answers", tmp_path / "a.json").endswith("8 passed, 0 failed\n")
    verdicts = explainer.check(rows, tmp_path / "a.json")
    assert (verdicts.passed.sum(), verdicts.attrs["changed"]) == (8, [])
    edited = result.to_frame()
    edited.loc["A-1004", "age"] = 20
    verdicts = explainer.check(rows, edited, target="approved")
    assert set(verdicts.index[~verdicts.passed]) == {"A-1004"}

    figures = explainer.audit(rows, "housing", target="approved", out=tmp_path / "audit.html")
    flags = ["--rules", LOAN / "rules.toml", "--target", "approved", "--by", "housing"]
    run("audit", *words, *flags, "--out", tmp_path / "audit.csv")
    expected = read(tmp_path / "audit.csv").drop(columns="by").fillna({"detail": ""})
    pd.testing.assert_frame_equal(figures, expected, check_dtype=False)
    assert '"by":"housing"' in (tmp_path / "audit.html").read_text()
