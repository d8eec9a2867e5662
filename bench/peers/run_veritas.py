"""Veritas's bisection in the infinity norm. Its method is the starting radius of each row, as a list in JSON."""

import json
import pickle

import pandas as pd
import veritas
from job import Job

GAP = 0.01
SECONDS = 10


def main() -> None:
    job = Job()
    trees = veritas.get_addtree(pickle.loads(job.model.with_suffix(".pickle").read_bytes()))
    radii = iter(json.loads(job.method))

    def is_closed(low: float, high: float) -> bool:
        return low >= high * (1 - GAP)

    def solve(row: pd.DataFrame) -> tuple[None, bool]:
        settings = {"num_steps": 20, "max_time": SECONDS, "stop_condition": is_closed, "silent": True}
        _, low, high = veritas.VeritasRobustnessSearch(row.to_numpy()[0], next(radii), None, trees, **settings).search()
        return None, is_closed(low, high)

    job.run(solve)


if __name__ == "__main__":
    main()
