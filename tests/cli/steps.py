"""ONNX graphs written as a list of steps."""

import json

import numpy as np
import pandas as pd
from models import ML, graph
from onnx import TensorProto, defs
from onnx.helper import make_node

DATA = pd.DataFrame(np.random.default_rng(0).normal(0, 2, (24, 2)).round(1), columns=["a", "b"])
QUICK = "--lof-max off --threads 1 --method observed"


def step(line, **attributes):
    """`y = Add a 1.0 [0,2]` is a node. Its inputs are names, numbers, lists, or `-` for none."""
    outputs, words = (part.split() for part in line.split("="))
    domain = ML if defs.has(words[0], ML) else ""
    return make_node(
        words[0], [word if word != "-" else "" for word in words[1:]], outputs, domain=domain, **attributes
    )


def built(*steps, inputs=None, outputs=("y",), opsets=(20, 4), batch=None, **constants):
    """By default the input is x, of two columns."""
    nodes = [step(one) if isinstance(one, str) else one for one in steps]
    for word in {word for node in nodes for word in node.input if word and word[0] in "+-[0123456789"}:
        value = np.array(json.loads(word.replace("+", "").replace("inf", "Infinity")))
        constants[word] = value.astype("f4") if value.dtype.kind == "f" else value
    model = graph(nodes, inputs or {"x": (TensorProto.FLOAT, 2)}, dict(sorted(constants.items())), outputs, opsets)
    if batch:
        model.graph.input[0].type.tensor_type.shape.dim[0].dim_value = batch
    return model


def stump(operator, prefix, ids, low, high, outputs="y", **attributes):
    """One tree, which gives the classes or targets `ids` the weights `low` if a <= 0, and otherwise `high`."""
    votes = {"treeids": [0] * 2 * len(ids), "nodeids": [1] * len(ids) + [2] * len(ids), "ids": ids * 2}
    attributes |= {f"{prefix}_{name}": values for name, values in (votes | {"weights": low + high}).items()}
    splits = {"treeids": [0] * 3, "nodeids": [0, 1, 2], "featureids": [0] * 3, "values": [0.0] * 3}
    splits |= {"modes": ["BRANCH_LEQ", "LEAF", "LEAF"], "truenodeids": [1, 0, 0], "falsenodeids": [2, 0, 0]}
    return step(f"{outputs} = {operator} x", **{f"nodes_{name}": v for name, v in splits.items()} | attributes)


def classifier(ids, low, high, **attributes):
    """Gives `label` and the scores `p`."""
    return stump("TreeEnsembleClassifier", "class", ids, low, high, "label p", classlabels_int64s=[0, 1], **attributes)
