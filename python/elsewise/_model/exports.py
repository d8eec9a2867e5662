"""From a framework's model to a file that the library reads."""

import contextlib
import copy
import itertools
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._data import frames
from .estimators import is_booster, unwrapped

MISSING_LEVEL = b"\x1fmissing"
"""The library's name for the level that an encoder gives a missing cell."""


def takes_columns(model: Any, example: pd.DataFrame) -> bool:
    first = unwrapped(model)[0]
    while hasattr(first, "steps"):
        first = first.steps[0][1]
    return hasattr(model, "feature_names_in_") and (
        hasattr(first, "transformers") or any(map(frames.is_text, example.dtypes))
    )


def trees_of(model: Any) -> list[Any]:
    """The decision trees that a last step consists of; none if it is anything else."""
    last = model.steps[-1][1] if hasattr(model, "steps") else model
    trees = [getattr(tree, "tree_", None) for tree in np.ravel(np.array(getattr(last, "estimators_", [last]), object))]
    return trees if all(trees) else []


def convert(model: Any, example: pd.DataFrame, by_columns: bool, in_double: bool) -> Any:
    """With `in_double`, all steps but the last compute in double precision, as scikit-learn's do."""
    from skl2onnx import convert_sklearn
    from skl2onnx.common.data_types import DoubleTensorType, FloatTensorType, StringTensorType
    from skl2onnx.sklapi import CastTransformer

    number = DoubleTensorType if in_double else FloatTensorType
    if in_double:
        model = copy.copy(model)
        model.steps = [*model.steps[:-1], ("to_float32", CastTransformer().fit(np.zeros((1, 1)))), model.steps[-1]]
    inputs = [("elsewise_matrix", number([None, example.shape[1]]))]
    if by_columns:
        kinds = {False: number, True: StringTensorType}
        inputs = [(str(name), kinds[frames.is_text(dtype)]([None, 1])) for name, dtype in example.dtypes.items()]
    return convert_sklearn(model, initial_types=inputs)


def restore_missing_branches(graph: Any, trees: list[Any]) -> None:
    """skl2onnx leaves out which way a tree sends a missing value."""
    for node in graph.node:
        lists = {attribute.name: attribute.ints for attribute in node.attribute}
        if "nodes_missing_value_tracks_true" in lists and len(set(lists["nodes_treeids"])) == len(trees):
            ways = [tree.missing_go_to_left for tree in trees]
            places = zip(lists["nodes_treeids"], lists["nodes_nodeids"], strict=True)
            lists["nodes_missing_value_tracks_true"][:] = [int(ways[tree][at]) for tree, at in places]


def remove_inputs(graph: Any, example: pd.DataFrame, dropped: list[Any], by_columns: bool) -> None:
    """Feeds a constant in place of each dropped column."""
    from onnx import TensorProto, helper

    if not by_columns:
        matrix = graph.input.pop()
        names = [str(name) for name in example]
        graph.input.extend(
            helper.make_tensor_value_info(n, matrix.type.tensor_type.elem_type, [None, 1]) for n in names
        )
        graph.node.insert(0, helper.make_node("Concat", names, [matrix.name], axis=1))
    if len(graph.input) != example.shape[1]:
        raise ValueError("the converter left out a column")
    used = {name for node in graph.node for name in node.input}
    for place in reversed(range(example.shape[1])):
        if example.columns[place] in dropped:
            gone = graph.input.pop(place)
            kind = gone.type.tensor_type.elem_type
            if gone.name in used:
                blank: list[Any] = [b"" if kind == TensorProto.STRING else 0]
                graph.initializer.append(helper.make_tensor(gone.name, kind, [1, 1], blank))


def name_missing_levels(graph: Any, data: pd.DataFrame) -> None:
    """skl2onnx spells the level of missing cells as Python prints it, which is a true level only if the data has it."""
    spellings = [
        text for text in ["nan", "None", "<NA>"] if not data.select_dtypes(exclude="number").isin([text]).any(axis=None)
    ]
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.name in ("cats_strings", "keys_strings"):
                attribute.strings[:] = [
                    MISSING_LEVEL if text.decode() in spellings else text for text in attribute.strings
                ]


def scales_for_trees(graph: Any) -> bool:
    before = itertools.takewhile(lambda kind: not kind.startswith("TreeEnsemble"), (n.op_type for n in graph.node))
    return bool({"Scaler", "Add", "Sub", "Mul", "Div"}.intersection(before))


def export_sklearn(model: Any, data: pd.DataFrame, dropped: list[Any]) -> bytes:
    """`data` has the columns that the model takes."""
    by_columns = takes_columns(model, data)
    model = unwrapped(model)[0]
    exported, trees = convert(model, data, by_columns, in_double=False), trees_of(model)
    # In float32, a scaled value can land on the other side of a tree's cut.
    if trees and scales_for_trees(exported.graph) and not (data.select_dtypes("number").dtypes == np.float32).all():
        with contextlib.suppress(RuntimeError, NotImplementedError):
            exported = convert(model, data, by_columns, in_double=True)
    restore_missing_branches(exported.graph, trees)
    name_missing_levels(exported.graph, data)
    if dropped:
        remove_inputs(exported.graph, data, dropped, by_columns)
    return bytes(exported.SerializeToString())


def export_torch(model: Any, width: int) -> bytes:
    import torch

    row = torch.zeros(1, width, dtype=next(model.parameters()).dtype)
    with tempfile.TemporaryDirectory() as folder:
        torch.onnx.export(model, (row,), Path(folder, "m.onnx"), dynamo=True, external_data=False, verbose=False)
        return Path(folder, "m.onnx").read_bytes()


def export_xgboost(model: Any) -> bytes:
    """An estimator's `predict` ends at the best iteration, as a file is read. A Booster's uses every tree."""
    if not is_booster(model):
        return bytes(model.get_booster().save_raw("ubj"))
    booster = model.copy()
    booster.set_attr(best_iteration=None, best_ntree_limit=None)
    return bytes(booster.save_raw("ubj"))
