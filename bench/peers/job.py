"""What a peer is given, and how it answers. Each peer runs in a Python of its own, so only plain files pass."""

import json
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

# From one row to its candidates, and whether they are proved.
Solve = Callable[[pd.DataFrame], tuple[pd.DataFrame | None, bool]]


class Job:
    """The command's arguments: the method, the model, the data, the rows, and a folder for what is passed beside."""

    def __init__(self) -> None:
        warnings.simplefilter("ignore")
        self.method, self.model, self.folder = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[5])
        self.table, self.rows = (
            pd.read_csv(path, keep_default_na=False, float_precision="round_trip") for path in sys.argv[3:5]
        )
        self.data = self.table.drop(columns="label")
        self.numbers = list(self.data.select_dtypes("number"))

    def run(self, solve: Solve) -> None:
        results = []
        for index in range(len(self.rows)):
            row, start = self.rows.iloc[[index]][self.data.columns], time.process_time()
            found, proved = solve(row)
            seconds = time.process_time() - start
            # Every digit is kept, since an answer may lie a hair from a split.
            candidates = [] if found is None else found.to_dict("records")
            results.append({"candidates": candidates, "proved": bool(proved), "seconds": seconds})
        (self.folder / "results.json").write_text(json.dumps(results, default=lambda value: value.item()))


class Network:
    """The case's network in NumPy, in float32 and without denormals: far faster than its pipeline."""

    def __init__(self, job: Job) -> None:
        arrays = list(np.load(job.folder / "layers.npz").values())
        self.layers = list(zip(arrays[::2], arrays[1::2], strict=True))
        self.numbers = job.numbers
        self.low, self.high = (job.data[job.numbers].agg(end).to_numpy(float) for end in ("min", "max"))
        self.levels = {name: pd.Index(sorted(set(job.data[name]))) for name in job.data if name not in job.numbers}

    def of_codes(self, numbers: Any, codes: Any) -> Any:
        """`codes` has a list of places among the levels for each category."""
        blocks = [np.eye(len(levels))[code] for levels, code in zip(self.levels.values(), codes, strict=True)]
        values = np.hstack([(numbers - self.low) / (self.high - self.low), *blocks], dtype=np.float32)
        for weights, bias in self.layers[:-1]:
            values = np.maximum(values @ weights + bias, 0)
        accepted = 1 / (1 + np.exp(-(values @ self.layers[-1][0] + self.layers[-1][1]).astype(float)))
        return np.hstack([1 - accepted, accepted])

    def predict_proba(self, frame: pd.DataFrame) -> Any:
        codes = [levels.get_indexer(frame[name].to_numpy(object)) for name, levels in self.levels.items()]
        return self.of_codes(np.column_stack([frame[name].to_numpy(float) for name in self.numbers]), codes)

    def predict(self, frame: pd.DataFrame) -> Any:
        return self.predict_proba(frame).argmax(axis=1)
