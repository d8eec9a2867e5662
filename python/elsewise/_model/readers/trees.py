"""Sums of trees as parts."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from .packing import packed
from .steps import Floats, floats
from .values import Map, Part


@dataclass(frozen=True)
class Tree:
    """The fields are those of the file. `values` may be on any scale: `weights` turns a row into scores."""

    input: Any
    threshold: Any
    left: Any
    right: Any
    values: Any
    weights: Floats
    missing_left: Any = None
    members: dict[int, Any] = field(default_factory=dict)

    def fields(self) -> dict[str, Any]:
        is_leaf = self.input < 0
        scores = np.flatnonzero(self.weights.any(axis=0))
        is_single = len(scores) == 1 and self.weights.shape[1] > 1
        values = self.values @ (self.weights[:, scores] if is_single else self.weights)
        fields = {
            "input": packed(np.where(is_leaf, -1, self.input)),
            "threshold": packed(np.where(is_leaf, 0.0, self.threshold)),
            "left": packed(np.where(is_leaf, -1, self.left)),
            "right": packed(np.where(is_leaf, -1, self.right)),
            "values": packed(np.where(is_leaf[:, None], values, 0.0)),
        }
        if self.missing_left is not None:
            fields["missing_left"] = packed(self.missing_left)
        if self.members:
            fields["members"] = {str(node): packed(floats(some)) for node, some in self.members.items()}
        return fields | ({"score": int(scores[0])} if is_single else {})


@dataclass(frozen=True, eq=False)
class Trees(Part):
    trees: Sequence[Tree] = ()
    base: Floats = field(default_factory=lambda: np.zeros(1))


def sum_of_trees(inputs: list[Map], trees: Sequence[Tree], base: Any) -> Trees:
    constants = floats(base).ravel()

    def fields() -> dict[str, Any]:
        return {"base": packed(constants), "trees": [tree.fields() for tree in trees]}

    return Trees("trees", inputs, len(constants), fields, trees, constants)


def combined(parts: dict[Trees, Floats], base: Floats) -> Trees:
    """One sum of trees for a linear mix of several. Each part's matrix turns its scores into the new ones."""
    inputs: list[Map] = []
    known: dict[Any, int] = {}
    trees = []
    for part, matrix in parts.items():
        places = []
        for each in part.inputs:
            codes = None if each.codes is None else each.codes.tobytes()
            places.append(
                known.setdefault((each.column, each.steps, each.level, codes, str(each.missing)), len(inputs))
            )
            inputs += [each] * (places[-1] == len(inputs))
        renamed = np.array([*places, -1])
        trees += [
            replace(tree, input=renamed[np.maximum(tree.input, -1)], weights=tree.weights @ matrix)
            for tree in part.trees
        ]
        base = base + part.base @ matrix
    return sum_of_trees(inputs, trees, base)
