"""Columns of every type pass through Spark and Dask."""

import sys
from datetime import date, datetime, timedelta
from decimal import Decimal

import dask.dataframe
import numpy as np
import pandas as pd
from pyspark.sql import SparkSession

import elsewise
import elsewise.dask
import elsewise.spark

DATA = pd.DataFrame({"a": [0.5, 10, 3], "b": [0, 200, 7], "flag": [False, True, True]})
OPTIONS = {"target": 1, "lof_max": "off"}


def explainer():
    def model(frame):
        return 1 / (1 + np.exp((150.5 - frame.b.to_numpy(float)) / 50))

    return elsewise.Explainer(model, DATA)


def test_spark(monkeypatch):
    monkeypatch.setenv("PYSPARK_PYTHON", sys.executable)
    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
    schema = "a decimal(4,2), b tinyint, flag boolean, at timestamp, local timestamp_ntz, day date, id long, "
    schema += "wait interval day to second, price decimal(20,4), tags array<string>, more map<string,int>, raw binary"
    when = datetime(2024, 5, 17, 12, 30)
    others = [when, when, date(2024, 5, 17), 2**60 + 1, timedelta(3), Decimal("1.2345"), ["x"], {"k": 1}, b"\xff"]
    with SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false").getOrCreate() as spark:
        rows = spark.createDataFrame([(Decimal(2), 1, True, *others), (Decimal(2), None, None, *[None] * 9)], schema)
        answers = elsewise.spark.explain(explainer(), rows, **OPTIONS)
        passed = rows.columns[3:]
        assert answers.select(passed).schema == rows.select(passed).schema
        lines = answers.collect()
        assert [[line[name] for name in passed] for line in lines] == [list(row)[3:] for row in rows.collect()]
    assert [(line.cf_status, line.a, line.b) for line in lines] == [("found", 2, 151), ("bad_row", None, None)]


def test_dask():
    rows = DATA.astype({"a": "float32", "b": "uint8"}).assign(
        at=pd.date_range("2024-05-17", periods=3, tz="UTC"), wait=pd.Timedelta(days=3), kind=pd.Categorical(list("xyx"))
    )
    answers = elsewise.dask.explain(explainer(), dask.dataframe.from_pandas(rows, npartitions=3), **OPTIONS)
    computed = answers.compute(scheduler="synchronous")
    pd.testing.assert_frame_equal(computed[["at", "wait", "kind"]], rows[["at", "wait", "kind"]])
    assert list(computed.b) == [151, 200, 151] and list(computed.dtypes) == list(answers.dtypes)
