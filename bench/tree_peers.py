"""Runs one peer of trees.py on one thread, and prints each row's time, distance and whether it was proved."""

import json
import pickle
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import ocean
import pandas as pd
import treecf
import xgboost

Solve = Callable[[Any], tuple[Any, bool]]
GAP = 0.01


def with_treecf(model: Any, data: pd.DataFrame, is_exact: bool, seconds: float) -> Solve:
    explainer = treecf.Explainer(model, background=data.to_numpy(), normalizers=np.ones(data.shape[1]))
    scale = treecf.Target.probability if isinstance(model, xgboost.XGBClassifier) else treecf.Target.raw
    target = scale(op=">=", value=0.500001)
    exact: dict[str, Any] = {"backend": "exact", "node_budget": 10**15, "gap": GAP} if is_exact else {}

    def solve(row: Any) -> tuple[Any, bool]:
        result = explainer.explain(row, target, seed=0, time_budget_s=seconds, **exact)
        return getattr(result, "x_cf", None), result.proof.startswith(("optimal", "certified"))

    return solve


def with_oceanpy(model: Any, data: pd.DataFrame, seconds: float) -> Solve:
    explainer = ocean.ConstraintProgrammingExplainer(model, mapper=ocean.feature.parse_features(data, scale=False)[1])
    explainer.solver.parameters.relative_gap_limit = GAP

    def solve(row: Any) -> tuple[Any, bool]:
        # Eight workers, its usual portfolio of strategies, would each get a fraction of this machine.
        result = explainer.explain(row, y=1, norm=1, max_time=seconds, num_workers=2)
        return None if result is None else result.x, explainer.get_solving_status() in ("OPTIMAL", "INFEASIBLE")

    return solve


def main() -> None:
    name, path, seconds = sys.argv[1], Path(sys.argv[2]), float(sys.argv[3])
    warnings.simplefilter("ignore")
    model, columns, rows = pickle.loads(path.read_bytes())
    data = pd.DataFrame(columns)
    solve = (
        with_oceanpy(model, data, seconds) if name == "cp-sat" else with_treecf(model, data, name == "exact", seconds)
    )
    results = []
    for row in np.array(rows):
        start = time.perf_counter()
        point, closed = solve(row)
        elapsed = time.perf_counter() - start
        distance = None if point is None else float(np.abs(point - row).sum())
        results.append({"seconds": elapsed, "distance": distance, "closed": closed})
    print(json.dumps(results))


if __name__ == "__main__":
    main()
