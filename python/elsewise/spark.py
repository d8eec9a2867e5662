"""Explains the rows of a Spark DataFrame."""

from collections.abc import Iterator
from typing import Any, Unpack

import pandas as pd
import pyarrow
from pyspark import cloudpickle
from pyspark.sql import types
from pyspark.sql.pandas.types import to_arrow_type

from ._workers import answers_of, prepared
from .errors import InputTypeError
from .explainer import Explainer
from .options import Options

SPARK_TYPES = {"int64": types.LongType(), "float64": types.DoubleType(), "boolean": types.BooleanType()}


def explain(explainer: Explainer, rows: Any, **options: Unpack[Options]) -> Any:
    """Runs the `explainer` on a Spark DataFrame, classic or Connect, and returns one like `Result.to_frame()`.

    The answers are those of a single process, without `cf_row`, so give the rows an id. Each worker prepares once, and
    each task uses one thread. In columns that the model reads, whole numbers become 64 bits wide, and decimals become
    doubles.
    """
    if not hasattr(rows, "mapInArrow"):
        raise InputTypeError(f"rows must be a Spark DataFrame, not {type(rows).__name__}")
    given = rows.schema.fields
    read = explainer._prepared.core.places([field.name for field in given])

    # Only the columns that the model reads go through pandas. The others stay in Arrow, whatever their type.
    empty = pd.DataFrame(index=[], columns=range(len(given)))
    for place in read:
        empty[place] = to_pandas(pyarrow.array([], to_arrow_type(given[place].dataType)))
    dtypes = answers_of(explainer, empty.set_axis(rows.columns, axis=1), options).dtypes.drop("cf_row")
    start = next(place for place, name in enumerate(dtypes.index) if name == "cf_note") + 1
    fields = []
    for place, (name, dtype) in enumerate(dtypes.items(), -start):
        is_given = 0 <= place < len(given)
        own = given[place].dataType if is_given else types.StringType()
        kind = SPARK_TYPES.get(str(dtype).lower(), own)
        fields.append(given[place] if is_given and place not in read else types.StructField(str(name), kind))
    # It travels within the function, as Spark Connect has no broadcasts. Classic Spark broadcasts a large function.
    pickled = cloudpickle.dumps(explainer)

    def explain_batch(batch: Any) -> Any:
        frame = pd.DataFrame({given[place].name: to_pandas(batch.column(place)) for place in read})
        answers = answers_of(prepared(pickled), frame, options)
        columns = []
        for place, field in enumerate(fields, -start):
            if 0 <= place < len(given) and place not in read:
                columns.append(batch.column(place).take(answers.cf_row.to_numpy()))
            else:
                columns.append(
                    pyarrow.array(answers[field.name].astype(object), to_arrow_type(field.dataType), from_pandas=True)
                )
        return pyarrow.RecordBatch.from_arrays(columns, [field.name for field in fields])

    def explain_batches(batches: Iterator[Any]) -> Iterator[Any]:
        return map(explain_batch, batches)

    return rows.mapInArrow(explain_batches, types.StructType(fields))


def to_pandas(column: Any) -> "pd.Series[Any]":
    """Whole numbers and booleans keep their type beside a null. A decimal becomes a double, to hold any answer."""
    if pyarrow.types.is_decimal(column.type):
        column = column.cast(pyarrow.string()).cast(pyarrow.float64())
    if pyarrow.types.is_integer(column.type):
        column = column.cast(pyarrow.int64())
    nullable = {pyarrow.int64(): pd.Int64Dtype(), pyarrow.bool_(): pd.BooleanDtype()}
    return pd.Series(column.to_pandas(types_mapper=nullable.get))
