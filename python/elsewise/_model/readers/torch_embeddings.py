"""A module with embeddings as ONNX in which their columns are categories.

The module is exported with its embeddings' vectors as further inputs. In front of each is then put what it stands for:
the column's one-hot code, times the table of vectors.
"""

import copy
import importlib.util
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch

from .torch_inputs import to_tensor
from .values import UnreadableError

CHECKED_ROWS = 1000
ML = "ai.onnx.ml"


@dataclass
class Lookup:
    """One index that an embedding is given for each row: the cell of `column` plus `offset`, or `offset` alone."""

    embedding: Any
    column: int | None
    offset: int


def embeddings_of(module: Any) -> list[Any]:
    return [each for each in module.modules() if type(each).forward is torch.nn.Embedding.forward]


def indices_given(module: Any, rows: pd.DataFrame) -> list[tuple[Any, Any]]:
    """Each call of an embedding in turn, with a row of indices for each of the rows."""
    calls: list[tuple[Any, Any]] = []
    hooks = [
        each.register_forward_hook(lambda embedding, given, _: calls.append((embedding, given[0].numpy().copy())))
        for each in embeddings_of(module)
    ]
    try:
        with torch.no_grad():
            module(to_tensor(module, rows))
    finally:
        for hook in hooks:
            hook.remove()
    if any(indices.shape[:1] != (len(rows),) for _, indices in calls):
        raise UnreadableError("Embedding", "it is not given indices for each row")
    return [(embedding, indices.reshape(len(rows), -1)) for embedding, indices in calls]


def lookups_of(module: Any, data: pd.DataFrame) -> list[Lookup]:
    """Found on rows whose cells are drawn apart, so that no two columns agree by more than chance."""
    if not embeddings_of(module):
        return []
    random = np.random.default_rng(0)
    drawn = [random.choice(column.dropna().astype(float).unique(), CHECKED_ROWS) for _, column in data.items()]
    cells, lookups = np.column_stack(drawn), []
    for embedding, indices in indices_given(module, pd.DataFrame(cells)):
        for index in indices.T:
            sources = np.flatnonzero(np.ptp(index[:, None] - cells, axis=0) == 0)
            if not np.ptp(index):
                lookups.append(Lookup(embedding, None, int(index[0])))
            elif len(sources) == 1:
                lookups.append(Lookup(embedding, int(sources[0]), int(index[0] - cells[0, sources[0]])))
            else:
                raise UnreadableError("Embedding", "its index is not a column's cell plus a constant")
    return lookups


class VectorsGiven(torch.nn.Module):  # type: ignore[misc]
    """The module, with what its embeddings give read from the columns after the first `width`."""

    def __init__(self, module: Any, width: int) -> None:
        super().__init__()
        self.module, self.width = copy.deepcopy(module), width

    def forward(self, rows: Any) -> Any:
        start = self.width

        def replace(_: Any, __: Any, vectors: Any) -> Any:
            nonlocal start
            first, start = start, start + vectors[0].numel()
            return rows[:, first:start].reshape(vectors.shape)

        hooks = [each.register_forward_hook(replace) for each in embeddings_of(self.module)]
        try:
            return self.module(rows[:, : self.width])
        finally:
            for hook in hooks:
                hook.remove()


def export_torch(model: Any, width: int) -> bytes:
    row = torch.zeros(1, width, dtype=next(model.parameters()).dtype)
    with tempfile.TemporaryDirectory() as folder:
        try:
            torch.onnx.export(model, (row,), Path(folder, "m.onnx"), dynamo=True, external_data=False, verbose=False)
        except torch.onnx.OnnxExporterError as error:
            raise UnreadableError(model, "PyTorch cannot export it: " + str(error).partition("\n")[0]) from error
        return Path(folder, "m.onnx").read_bytes()


def export_with_categories(module: Any, data: pd.DataFrame, lookups: list[Lookup]) -> bytes:
    import onnx
    from onnx import helper, numpy_helper

    width = data.shape[1] + sum(lookup.embedding.embedding_dim for lookup in lookups)
    exported = onnx.load_from_string(export_torch(VectorsGiven(module, data.shape[1]).eval(), width))
    graph, nodes, entries = exported.graph, [], ["elsewise_matrix"]
    levels: dict[int | None, Any] = {None: np.zeros(1, int)}
    for column in sorted({lookup.column for lookup in lookups if lookup.column is not None}):
        levels[column], name = np.unique(data.iloc[:, column].dropna().astype(int)), f"elsewise_column_{column}"
        graph.initializer.append(numpy_helper.from_array(np.array(column), f"{name}_place"))
        nodes.append(helper.make_node("Gather", [entries[0], f"{name}_place"], [f"{name}_cell"], axis=1))
        known = levels[column].tolist()
        nodes.append(helper.make_node("OneHotEncoder", [f"{name}_cell"], [name], domain=ML, cats_int64s=known))
    for number, lookup in enumerate(lookups):
        name = f"elsewise_lookup_{number}"
        with torch.no_grad():
            vectors = lookup.embedding(torch.tensor(levels[lookup.column] + lookup.offset)).numpy()
        graph.initializer.append(numpy_helper.from_array(vectors, f"{name}_table"))
        entries.append(f"{name}_table" if lookup.column is None else name)
        if lookup.column is not None:
            nodes.append(helper.make_node("MatMul", [f"elsewise_column_{lookup.column}", f"{name}_table"], [name]))
    wide = graph.input.pop()
    nodes += [helper.make_node("Concat", entries, [wide.name], axis=1), *graph.node]
    graph.ClearField("node")
    graph.node.extend(nodes)
    graph.input.append(helper.make_tensor_value_info(entries[0], wide.type.tensor_type.elem_type, [1, data.shape[1]]))
    exported.opset_import.append(helper.make_opsetid(ML, 3))
    return bytes(exported.SerializeToString())


def export_module(module: Any, data: pd.DataFrame) -> bytes:
    if importlib.util.find_spec("onnxscript") is None:
        raise UnreadableError(module, "its exporter is missing; install elsewise[torch]")
    lookups = lookups_of(module, data)
    return export_with_categories(module, data, lookups) if lookups else export_torch(module, data.shape[1])


def embedded_columns(module: Any, data: pd.DataFrame) -> list[Any]:
    try:
        places = {lookup.column for lookup in lookups_of(module, data)}
    except UnreadableError:
        return []
    return [name for place, name in enumerate(data) if place in places]
