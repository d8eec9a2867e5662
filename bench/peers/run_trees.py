"""treecf, as `heuristic` or `exact`, and oceanpy, as `cp-sat`. The model's pickle lies beside its file."""

import pickle
from typing import Any

import numpy as np
import ocean
import pandas as pd
import treecf
import xgboost
from job import Job, Solve

GAP = 0.01
SECONDS = 10


def as_frame(point: Any, row: pd.DataFrame) -> pd.DataFrame | None:
    return None if point is None else pd.DataFrame([point], columns=row.columns)


def with_treecf(model: Any, data: pd.DataFrame, is_exact: bool) -> Solve:
    explainer = treecf.Explainer(model, background=data.to_numpy(), normalizers=np.ones(data.shape[1]))
    scale = treecf.Target.probability if isinstance(model, xgboost.XGBClassifier) else treecf.Target.raw
    target = scale(op=">=", value=0.500001)
    exact: dict[str, Any] = {"backend": "exact", "node_budget": 10**15, "gap": GAP} if is_exact else {}

    def solve(row: pd.DataFrame) -> tuple[pd.DataFrame | None, bool]:
        result = explainer.explain(row.to_numpy()[0], target, seed=0, time_budget_s=SECONDS, **exact)
        return as_frame(getattr(result, "x_cf", None), row), result.proof.startswith(("optimal", "certified"))

    return solve


def with_oceanpy(model: Any, data: pd.DataFrame) -> Solve:
    if isinstance(model, xgboost.XGBClassifier):
        model.get_booster().feature_names = list(data.columns)
    explainer = ocean.ConstraintProgrammingExplainer(model, mapper=ocean.feature.parse_features(data, scale=False)[1])
    explainer.solver.parameters.relative_gap_limit = GAP

    def solve(row: pd.DataFrame) -> tuple[pd.DataFrame | None, bool]:
        # Eight workers, its usual portfolio of strategies, would each get a fraction of two cores.
        result = explainer.explain(row.to_numpy()[0], y=1, norm=1, max_time=SECONDS, num_workers=2)
        proved = explainer.get_solving_status() in ("OPTIMAL", "INFEASIBLE")
        return as_frame(None if result is None else result.x, row), proved

    return solve


def main() -> None:
    job = Job()
    model = pickle.loads(job.model.with_suffix(".pickle").read_bytes())
    is_exact = job.method == "exact"
    job.run(with_oceanpy(model, job.data) if job.method == "cp-sat" else with_treecf(model, job.data, is_exact))


if __name__ == "__main__":
    main()
