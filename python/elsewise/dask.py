"""Explains the rows of a Dask DataFrame."""

from typing import Any, Unpack

import cloudpickle
import dask

from ._workers import answers_of, explain_partition
from .errors import InputTypeError
from .explainer import Explainer
from .options import Options


def explain(explainer: Explainer, rows: Any, **options: Unpack[Options]) -> Any:
    """Runs the `explainer` on a Dask DataFrame, as `elsewise.spark.explain` does on Spark's. The index is kept."""
    if not hasattr(rows, "map_partitions") or rows.ndim != 2:
        raise InputTypeError(f"rows must be a Dask DataFrame, not {type(rows).__name__}")
    meta = answers_of(explainer, rows._meta, options).drop(columns="cf_row")
    return rows.map_partitions(explain_partition, dask.delayed(cloudpickle.dumps(explainer)), options, meta=meta)
