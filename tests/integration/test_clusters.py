"""Real local clusters. scripts/test-package runs these against the installed wheel."""

import os
import signal
import sys
import time
from pathlib import Path

import dask.dataframe
import distributed
import pandas as pd
import pytest
from pyspark.sql import SparkSession
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

import elsewise
import elsewise.dask
import elsewise.spark

LOAN = Path(__file__).resolve().parents[2] / "examples" / "loan"
OPTIONS = {"target": "approved", "options": 2}


def other_models(data, decisions):
    encoder = make_column_transformer((OneHotEncoder(), ["savings", "housing"]), remainder=StandardScaler())
    fraud = DecisionTreeClassifier().fit(data[["amount"]], data.amount > data.amount.quantile(0.9))
    copies = elsewise.retrained(make_pipeline(encoder, LogisticRegression()), data, decisions, 3, threads=1)
    return {"also": [elsewise.Also(fraud, target=False)], "robust_to": copies}


@pytest.fixture(scope="module", params=["one model", "several models"])
def job(request):
    data = pd.read_csv(LOAN / "train.csv")
    decisions = data.pop("decision")
    others = other_models(data, decisions) if request.param == "several models" else {}
    rows = data.head(400).assign(id=range(400))
    rows.loc[3, "housing"] = "a boat"
    explainer = elsewise.Explainer(LOAN / "model.onnx", data, LOAN / "rules.toml", **others)
    expected = explainer.explain(rows, **OPTIONS).to_frame()
    assert expected.cf_note.str.contains("also[0]", regex=False).any() == bool(others)
    return explainer, rows, expected


def assert_same(answers, expected):
    def plain(frame):
        # A bad row's note names its place, which is within its partition.
        frame = frame.assign(cf_note=frame.cf_note.str.replace(r"row \d+", "", regex=True))
        frame = frame.sort_values(["id", "cf_option"]).astype(object)
        return frame.where(frame.notna(), None).to_dict("records")

    assert plain(answers) == plain(expected.drop(columns="cf_row"))


@pytest.mark.parametrize("is_connect", [False, True], ids=["classic", "connect"])
def test_spark(job, monkeypatch, is_connect):
    explainer, rows, expected = job
    monkeypatch.setenv("PYSPARK_PYTHON", sys.executable)
    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
    monkeypatch.setenv("SPARK_TESTING", "1")  # Connect's server then takes a free port.
    builder = SparkSession.Builder().config("spark.ui.enabled", "false")
    builder.config("spark.connect.grpc.binding.address", "127.0.0.1")
    with (builder.remote if is_connect else builder.master)("local[2]").getOrCreate() as spark:
        assert hasattr(spark, "sparkContext") != is_connect
        frame = spark.createDataFrame(rows).repartition(4)
        assert_same(elsewise.spark.explain(explainer, frame, **OPTIONS).toPandas(), expected)


@pytest.mark.parametrize("kill", [False, True])
def test_dask(job, kill):
    explainer, rows, expected = job
    cluster = distributed.LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None, host="127.0.0.1")
    with cluster, distributed.Client(cluster) as client:
        victim = next(iter(client.run(os.getpid).values()))
        slowly = dask.dataframe.from_pandas(rows, npartitions=20).map_partitions(lambda part: time.sleep(0.2) or part)
        parts = client.compute(elsewise.dask.explain(explainer, slowly, **OPTIONS).to_delayed())
        if kill:
            distributed.wait(parts, return_when="FIRST_COMPLETED")
            assert not all(part.done() for part in parts)
            os.kill(victim, signal.SIGKILL)
        assert_same(pd.concat(client.gather(parts)), expected)
