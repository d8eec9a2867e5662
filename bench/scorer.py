"""Judges any tool's answers with ONNX Runtime and scikit-learn, without the product."""

from typing import Any

import numpy as np
import onnxruntime
import pandas as pd
from encoded import Encoded
from sklearn.neighbors import LocalOutlierFactor
from timing import Case

TYPES = {"tensor(float)": np.float32, "tensor(double)": float, "tensor(int64)": np.int64, "tensor(string)": object}
# An answer may lie on the limit of 1.5 itself.
OUTLIER = 1.5 * (1 + 1e-6)

# For each row: its `candidates` as records, whether the tool `proved` them, and its CPU `seconds`.
Results = list[dict[str, Any]]


class Scorer:
    def __init__(self, case: Case, norm: int) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        self.session = onnxruntime.InferenceSession(case.model, options)
        self.encoded, self.norm = Encoded(case), norm
        distinct = np.unique(self.encoded.encode(self.encoded.table), axis=0)
        self.detector = LocalOutlierFactor(novelty=True).fit(distinct)

    def accepted(self, frame: pd.DataFrame) -> Any:
        inputs = self.session.get_inputs()
        feed = {i.name: (frame[[i.name]] if i.name in frame else frame).to_numpy(TYPES[i.type]) for i in inputs}
        return self.session.run(None, feed)[0] == 1

    def judge_row(self, row: int, candidates: list[dict[str, Any]]) -> dict[str, float]:
        """Of the closest accepted candidate; and `plausible`, the distance of the closest that is no outlier."""
        frame = pd.DataFrame(candidates, columns=self.encoded.table.columns)
        frame = frame.astype(dict.fromkeys(self.encoded.numbers, float))
        if frame.empty or not self.accepted(frame).any():
            return {}
        points = self.encoded.encode(frame[self.accepted(frame)])
        moves = np.abs(points - self.encoded.rows[row])
        distances = np.linalg.norm(moves, self.norm, axis=1)
        are_outliers = -self.detector.score_samples(points) > OUTLIER
        best, numbers = distances.argmin(), len(self.encoded.numbers)
        changes = (moves[best, :numbers] > 1e-9).sum() + moves[best, numbers:].sum() / 2
        plausible = min(distances[~are_outliers], default=np.nan)
        return {"distance": distances[best], "changes": changes, "outlier": are_outliers[best], "plausible": plausible}

    def judge(self, results: Results) -> pd.DataFrame:
        lines = [self.judge_row(row, result["candidates"]) | result for row, result in enumerate(results)]
        names = ["distance", "changes", "outlier", "plausible", "proved", "seconds"]
        return pd.DataFrame(lines, columns=names).astype(float)
