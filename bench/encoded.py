"""A case in the encoded space, without the product. Its network takes that space: min-max scaling, then one-hot."""

from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from numpy_pass import dense_layers
from timing import Case

Array = NDArray[np.float64]


class Encoded:
    def __init__(self, case: Case) -> None:
        self.table = pd.read_csv(case.data, keep_default_na=False).drop(columns="label")
        self.numbers = list(self.table.select_dtypes("number"))
        self.levels = {c: sorted(set(self.table[c])) for c in self.table if c not in self.numbers}
        self.layers = [(w.astype(float), b.astype(float).ravel()) for w, b in dense_layers(case.model)]
        self.rows = self.encode(pd.read_csv(case.rows, keep_default_na=False))

    def encode(self, frame: pd.DataFrame) -> Array:
        seen = self.table[self.numbers]
        blocks = [((frame[self.numbers] - seen.min()) / (seen.max() - seen.min())).to_numpy(float)]
        blocks += [frame[c].to_numpy(object)[:, None] == np.array(v, object) for c, v in self.levels.items()]
        return np.hstack(blocks)

    def decode(self, point: Array) -> dict[str, object]:
        seen, start = self.table[self.numbers], len(self.numbers)
        raw = seen.min() + point[:start] * (seen.max() - seen.min())
        values: dict[str, object] = dict(zip(map(str, self.numbers), raw, strict=True))
        for name, levels in self.levels.items():
            values[str(name)], start = levels[point[start : start + len(levels)].argmax()], start + len(levels)
        return values

    @cached_property
    def accepted(self) -> tuple[Array, NDArray[np.bool_]]:
        """The accepted rows of the data, and which units each makes active."""
        data = np.unique(self.encode(self.table), axis=0)
        values, signs = data, []
        for weights, bias in self.layers:
            values = np.maximum(values @ weights + bias, 0)
            signs.append(values > 0)
        accepted = signs.pop()[:, 0]
        return data[accepted], np.hstack(signs)[accepted]

    def live_polytopes(self, row: Array) -> tuple[Array, NDArray[np.bool_]]:
        """Each live polytope's pattern, and the Euclidean distance to its nearest row of the data; nearest first."""
        data, patterns = self.accepted
        distances = np.linalg.norm(data - row, axis=1)
        first: dict[bytes, int] = {}
        for i in np.argsort(distances, kind="stable"):
            first.setdefault(patterns[i].tobytes(), int(i))
        kept = list(first.values())
        return distances[kept], patterns[kept]

    def piece(self, pattern: NDArray[np.bool_]) -> tuple[Array, Array]:
        """Slopes and offsets that are all at least 0 where the network has this pattern and accepts."""
        slopes, offsets = np.eye(self.rows.shape[1]), np.zeros(self.rows.shape[1])
        faces, start = [], 0
        for weights, bias in self.layers:
            slopes, offsets = slopes @ weights, offsets @ weights + bias
            active = np.append(pattern, True)[start : start + len(bias)]
            faces.append(np.vstack([slopes, offsets]) * np.where(active, 1, -1))
            slopes, offsets, start = slopes * active, offsets * active, start + len(bias)
        table = np.hstack(faces).T
        return table[:, :-1], table[:, -1]
