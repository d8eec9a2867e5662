"""Tree ensembles on FICO's numbers, scaled to their range, as cases."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import xgboost
from onnxmltools import convert_xgboost
from onnxmltools.convert.common.data_types import FloatTensorType
from skl2onnx import to_onnx
from sklearn.ensemble import RandomForestClassifier
from timing import Case


def tree_cases(cases: Path, folder: Path) -> list[Case]:
    """Each model is saved as ONNX, and as a pickle for the peers."""
    table = pd.read_csv(cases / "fico" / "train.csv")
    labels = table.pop("label")
    numbers = table.select_dtypes("number")
    data = (numbers - numbers.min()) / (numbers.max() - numbers.min())
    matrix = data.to_numpy(np.float32)
    forest = RandomForestClassifier(100, max_depth=6, random_state=0).fit(matrix, labels)
    boosted = xgboost.XGBClassifier(n_estimators=100, max_depth=4, n_jobs=1, random_state=0).fit(matrix, labels)
    exports = [
        to_onnx(forest, matrix[:1]),
        convert_xgboost(boosted, "", [("X", FloatTensorType([None, data.shape[1]]))]),
    ]
    made = [Case(folder, "fico", "forest"), Case(folder, "fico", "xgboost")]
    made[0].data.parent.mkdir()
    data.assign(label=labels).to_csv(made[0].data, index=False)
    for case, model, export in zip(made, [forest, boosted], exports, strict=True):
        case.model.write_bytes(export.SerializeToString())
        case.model.with_suffix(".pickle").write_bytes(pickle.dumps(model))
        data[model.predict(matrix) == 0].head(100).to_csv(case.rows, index=False)
    return made
