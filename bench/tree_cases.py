"""Tree ensembles on FICO's numbers, scaled to their range, as cases."""

import pickle
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xgboost
from onnxmltools import convert_xgboost
from onnxmltools.convert.common.data_types import FloatTensorType
from skl2onnx import to_onnx
from sklearn.ensemble import RandomForestClassifier
from timing import Case


def saved_case(cases: Path, case: Case, model: Any) -> Case:
    """Fits the model, and saves it as ONNX and as a pickle for the peers."""
    table = pd.read_csv(cases / "fico" / "train.csv")
    labels = table.pop("label")
    numbers = table.select_dtypes("number")
    data = (numbers - numbers.min()) / (numbers.max() - numbers.min())
    matrix = data.to_numpy(np.float32)
    model.fit(matrix, labels)
    if isinstance(model, xgboost.XGBClassifier):
        export = convert_xgboost(model, "", [("X", FloatTensorType([None, data.shape[1]]))])
    else:
        export = to_onnx(model, matrix[:1])
    case.data.parent.mkdir(exist_ok=True)
    data.assign(label=labels).to_csv(case.data, index=False)
    case.model.write_bytes(export.SerializeToString())
    case.model.with_suffix(".pickle").write_bytes(pickle.dumps(model))
    data[model.predict(matrix) == 0].head(100).to_csv(case.rows, index=False)
    return case


def boosted_case(cases: Path, folder: Path, trees: int, depth: int) -> Case:
    model = xgboost.XGBClassifier(n_estimators=trees, max_depth=depth, n_jobs=1, random_state=0)
    return saved_case(cases, Case(folder, "fico", "xgboost"), model)


def tree_cases(cases: Path, folder: Path) -> list[Case]:
    forest = RandomForestClassifier(100, max_depth=6, random_state=0)
    return [saved_case(cases, Case(folder, "fico", "forest"), forest), boosted_case(cases, folder, 100, 4)]
