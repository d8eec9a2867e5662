"""Explains the rows of a Spark DataFrame."""

from collections.abc import Iterator
from typing import Any, Unpack

import pandas as pd
import pyarrow
from pyspark import cloudpickle
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema

from ._explainer import Explainer
from ._options import Options
from ._workers import answers_of, explain_partition


def explain(explainer: Explainer, rows: Any, **options: Unpack[Options]) -> Any:
    """A Spark DataFrame like `Result.to_frame()`, without `cf_row`: give the rows an id."""
    given = to_arrow_schema(rows.schema)
    empty = given.empty_table().to_pandas()
    inferred = pyarrow.Schema.from_pandas(answers_of(explainer, empty, options), preserve_index=False)
    schema = pyarrow.schema([given.field(field.name) if field.type == pyarrow.null() else field for field in inferred])
    pickled = rows.sparkSession.sparkContext.broadcast(cloudpickle.dumps(explainer))

    def explain_batches(batches: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        return (explain_partition(batch, pickled.value, options) for batch in batches)

    return rows.mapInPandas(explain_batches, from_arrow_schema(schema))
