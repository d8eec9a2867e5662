"""What Spark's and Dask's workers share."""

import functools
import pickle
import threading
from typing import Any

import pandas as pd

from ._explainer import Explainer
from ._options import Options

_lock = threading.Lock()


@functools.lru_cache(maxsize=2)
def _prepared(pickled: bytes) -> Explainer:
    explainer: Explainer = pickle.loads(pickled)
    return explainer


def widened(frame: pd.DataFrame, explainer: Explainer, options: Options) -> pd.DataFrame:
    """The model's columns in dtypes that hold any answer, so that every partition has the same."""
    dtypes: dict[Any, Any] = {}
    fractions = explainer._core.numbers() if options.get("continuous") else explainer._core.fractions()
    places = explainer._core.places([str(name) for name in frame])
    for column, name in zip(explainer._core.columns(), frame.columns[places], strict=True):
        if pd.api.types.is_bool_dtype(frame[name].dtype):
            dtypes[name] = "boolean"
        elif pd.api.types.is_integer_dtype(frame[name].dtype):
            dtypes[name] = "Float64" if column in fractions else "Int64"
    return frame.astype(dtypes)


def explain_partition(rows: pd.DataFrame, pickled: bytes, options: Options) -> pd.DataFrame:
    """Prepares once in each process. `cf_row` is left out, since it would count within the partition."""
    with _lock:
        explainer = _prepared(pickled)
    return answers_of(explainer, rows, options)


def answers_of(explainer: Explainer, rows: pd.DataFrame, options: Options) -> pd.DataFrame:
    settings: Options = {"threads": 1, **options}
    return (
        explainer.explain(widened(rows, explainer, options), progress=False, **settings)
        .to_frame()
        .drop(columns="cf_row")
    )
