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

import elsewise
import elsewise.dask
import elsewise.spark

LOAN = Path(__file__).resolve().parents[2] / "examples" / "loan"
OPTIONS = {"target": "approved", "options": 2}


@pytest.fixture(scope="module")
def job():
    data = pd.read_csv(LOAN / "train.csv").drop(columns="decision")
    rows = data.head(400).assign(id=range(400))
    rows.loc[3, "housing"] = "a boat"
    explainer = elsewise.Explainer(LOAN / "model.onnx", data, LOAN / "rules.toml")
    return explainer, rows, explainer.explain(rows, **OPTIONS).to_frame()


def assert_same(answers, expected):
    def plain(frame):
        # A bad row's note names its place, which is within its partition.
        frame = frame.assign(cf_note=frame.cf_note.str.replace(r"row \d+", "", regex=True))
        frame = frame.sort_values(["id", "cf_option"]).astype(object)
        return frame.where(frame.notna(), None).to_dict("records")

    assert plain(answers) == plain(expected.drop(columns="cf_row"))


def test_spark(job, monkeypatch):
    explainer, rows, expected = job
    monkeypatch.setenv("PYSPARK_PYTHON", sys.executable)
    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
    with SparkSession.builder.master("local[2]").config("spark.ui.enabled", "false").getOrCreate() as spark:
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
