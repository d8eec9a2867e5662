"""Tree ensembles on FICO's numbers, scaled to their range, as cases."""

import pickle
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import xgboost
from benchmark import Run
from fitting import read
from onnxmltools import convert_xgboost
from onnxmltools.convert.common.data_types import FloatTensorType
from skl2onnx import to_onnx
from sklearn.ensemble import RandomForestClassifier
from timing import Case

ROWS = 20


def saved_case(run: Run, name: str, model: Any) -> Case:
    """Fits the model, and saves it as ONNX and as a pickle for the peers."""
    table, labels = read(run.cases, "fico")
    numbers = table.select_dtypes("number")
    data = (numbers - numbers.min()) / (numbers.max() - numbers.min())
    matrix = data.to_numpy(np.float32)
    model.fit(matrix, labels)
    if isinstance(model, xgboost.XGBClassifier):
        export = convert_xgboost(model, "", [("X", FloatTensorType([None, data.shape[1]]))])
    else:
        export = to_onnx(model, matrix[:1])
    folder = Path(tempfile.mkdtemp(dir=run.scratch))
    case = Case(f"fico/{name}", folder / "model.onnx", folder / "data.csv", folder / "rows.csv", run.scratch)
    data.assign(label=labels).to_csv(case.data, index=False)
    case.model.write_bytes(export.SerializeToString())
    case.model.with_suffix(".pickle").write_bytes(pickle.dumps(model))
    data[model.predict(matrix) == 0].head(run.rows(ROWS)).to_csv(case.rows, index=False)
    return case


def boosted_case(run: Run, trees: int, depth: int) -> Case:
    model = xgboost.XGBClassifier(n_estimators=trees, max_depth=depth, n_jobs=1, random_state=0)
    return saved_case(run, "xgboost", model)


def forest_case(run: Run) -> Case:
    return saved_case(run, "forest", RandomForestClassifier(100, max_depth=6, random_state=0))
