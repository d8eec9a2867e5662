"""DiCE's random method on a case: the closest of ten answers for each row, in our distance, as a line of JSON."""

import json
import sys
import time
import warnings
from typing import Any

import dice_ml
import numpy as np
import onnxruntime
import pandas as pd
from raiutils.exceptions import UserConfigValidationException
from sklearn.neighbors import LocalOutlierFactor

TYPES = {"tensor(float)": np.float32, "tensor(double)": float, "tensor(int64)": np.int64, "tensor(string)": object}


class Runtime:
    def __init__(self, path: str) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.add_session_config_entry("session.set_denormal_as_zero", "1")
        self.session = onnxruntime.InferenceSession(path, options)

    def predict_proba(self, frame: pd.DataFrame) -> Any:
        feed = {i.name: frame[[i.name]].to_numpy(TYPES[i.type]) for i in self.session.get_inputs()}
        return pd.DataFrame(self.session.run(None, feed)[1]).to_numpy()

    def predict(self, frame: pd.DataFrame) -> Any:
        return self.predict_proba(frame).argmax(axis=1)


def main() -> None:
    warnings.simplefilter("ignore")
    model = Runtime(sys.argv[1])
    table, rows = (pd.read_csv(path, keep_default_na=False) for path in sys.argv[2:4])
    data = table.drop(columns="label")
    numbers = list(data.select_dtypes("number"))
    levels = {c: np.array(sorted(set(data[c])), object) for c in data if c not in numbers}

    def encode(frame: pd.DataFrame) -> Any:
        scaled = (frame[numbers].astype(float) - data[numbers].min()) / (data[numbers].max() - data[numbers].min())
        return np.hstack([scaled.to_numpy(), *(frame[c].to_numpy(object)[:, None] == v for c, v in levels.items())])

    detector = LocalOutlierFactor(novelty=True).fit(np.unique(encode(data), axis=0))
    described = dice_ml.Data(dataframe=table, continuous_features=numbers, outcome_name="label")
    dice = dice_ml.Dice(described, dice_ml.Model(model=model, backend="sklearn"), method="random")
    results, seconds = [], 0.0
    for index in range(len(rows)):
        row, start = rows.iloc[[index]][data.columns], time.perf_counter()
        try:
            found = (
                dice.generate_counterfactuals(row, 10, desired_class=1, random_seed=0).cf_examples_list[0].final_cfs_df
            )
        except UserConfigValidationException:
            found = None
        seconds += time.perf_counter() - start
        if found is None or not model.predict(found).any():
            continue
        found = found[model.predict(found) == 1]
        distances = np.linalg.norm(encode(found) - encode(row), axis=1)
        best = found.iloc[[distances.argmin()]][data.columns].astype(row.dtypes)
        changes = (best.to_numpy() != row.to_numpy()).sum()
        results.append([distances.min(), changes, detector.predict(encode(best))[0] < 0])
    means = dict(zip(["distance", "changes", "outliers"], np.mean(results, axis=0).tolist(), strict=True))
    print(json.dumps(means | {"answered": len(results) / len(rows), "seconds": seconds / len(rows)}))


if __name__ == "__main__":
    main()
