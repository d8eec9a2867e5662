"""NICE. The method names its reward; `proximity` is the one that aims at distance."""

from typing import Any

import numpy as np
import pandas as pd
from job import Job, Network
from nice import NICE


def main() -> None:
    job = Job()
    network, count = Network(job), len(job.numbers)

    def coded(frame: pd.DataFrame) -> Any:
        codes = [levels.get_indexer(frame[name].to_numpy(object)) for name, levels in network.levels.items()]
        return np.column_stack([frame[job.numbers].to_numpy(float), *codes])

    def predict(rows: Any) -> Any:
        return network.of_codes(rows[:, :count].astype(float), rows[:, count:].T.astype(int))

    categories = list(range(count, job.data.shape[1]))
    # Without `justified_cf` it may use every row that the model accepts, as the others do.
    nice = NICE(predict, coded(job.data), categories, optimization=job.method, justified_cf=False)

    def solve(row: pd.DataFrame) -> tuple[pd.DataFrame | None, bool]:
        found = nice.explain(coded(row))[0]
        levels = [levels[int(code)] for levels, code in zip(network.levels.values(), found[count:], strict=True)]
        return pd.DataFrame([[*found[:count], *levels]], columns=[*job.numbers, *network.levels]), False

    job.run(solve)


if __name__ == "__main__":
    main()
