"""The oracle's random tasks, with random trees for a model."""

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
from models import ensemble
from oracle import Task, random_task


@dataclass
class TreeTask(Task):
    """Each of `layers` is a tree: a leaf's value, or (encoded column, mode, threshold, if true, if false)."""

    base: float = 0

    @cached_property
    def model(self):
        return ensemble(self.columns, self.layers, self.base)

    def logit(self, frame):
        values = self.encode(frame).astype(np.float32)

        def follow(tree):
            if not isinstance(tree, tuple):
                return np.full(len(values), float(np.float32(tree)))
            column, mode, threshold, if_true, if_false = tree
            compare = {"LEQ": np.less_equal, "LT": np.less, "GTE": np.greater_equal, "GT": np.greater}[mode]
            return np.where(compare(values[:, column], threshold), follow(if_true), follow(if_false))

        return sum(map(follow, self.layers)) + float(np.float32(self.base))


def random_trees(random, columns):
    """Also says whether the leaves are coarse."""
    is_number = np.concatenate([[False] * len(levels) if levels else [True] for levels in columns.values()])
    # Coarse leaves make ties, and whole thresholds put the data on the splits.
    coarse = random.random() < 0.4

    def grow(depth):
        if depth == 0 or random.random() < 0.1:
            return random.integers(-2, 3) / 2 if coarse else random.normal()
        column = int(random.integers(len(is_number)))
        threshold = random.integers(1, 18) / 2 if is_number[column] else 0.5
        return column, str(random.choice(["LEQ", "LT", "GTE", "GT"])), threshold, grow(depth - 1), grow(depth - 1)

    return [grow(int(random.integers(1, 6))) for _ in range(random.integers(1, 13))], coarse


def random_tree_task(seed, whole=True, rows=5):
    plain = random_task(seed, whole)
    task = TreeTask(*(getattr(plain, field.name) for field in fields(plain)))
    task.layers, coarse = random_trees(np.random.default_rng([seed, 1]), task.columns)
    task.base = -np.quantile(task.logit(task.data), 0.7, method="lower") - (0 if coarse else 0.01)
    task.rows = task.data[task.logit(task.data) <= 0].head(rows).reset_index(drop=True)
    return task
