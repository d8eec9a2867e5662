"""Small ONNX networks with chosen weights."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper

ML = "ai.onnx.ml"


def graph(nodes, inputs, constants, outputs=("y",), opsets=(17, 3)):
    """`inputs` maps each name to its type and number of columns."""
    made = helper.make_graph(
        nodes,
        "test",
        [helper.make_tensor_value_info(name, kind, [None, width]) for name, (kind, width) in inputs.items()],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
        [numpy_helper.from_array(np.asarray(value), name) for name, value in constants.items()],
    )
    return helper.make_model(
        made, ir_version=9, opset_imports=[helper.make_opsetid("", opsets[0]), helper.make_opsetid(ML, opsets[1])]
    )


def encoder(columns, drop_first=False):
    """`columns` maps each name to its levels, or to None for a number; an int stands for a matrix that wide.

    Returns the parts of a graph whose last node gives the encoded row, and a function that adds a node.
    """
    nodes, inputs, constants, parts = [], {}, {"flat": np.array([0, -1])}, []

    def add(operator, sources, **attributes):
        nodes.append(helper.make_node(operator, sources, [f"t{len(nodes)}"], **attributes))
        return nodes[-1].output[0]

    if isinstance(columns, int):
        inputs, parts, columns = {"matrix": (TensorProto.FLOAT, columns)}, ["matrix"], {}
    for name, levels in columns.items():
        text = levels is not None and isinstance(levels[0], str)
        inputs[name] = (TensorProto.STRING if text else TensorProto.FLOAT, 1)
        if levels is None:
            parts.append(name)
            continue
        block = add("OneHotEncoder", [name], domain=ML, zeros=0, **{"cats_strings" if text else "cats_int64s": levels})
        if drop_first:
            constants[f"keep_{name}"] = np.arange(1, len(levels))
            block = add("Gather", [block, f"keep_{name}"], axis=-1)
        parts.append(add("Reshape", [block, "flat"]))
    add("Concat", parts, axis=1)
    return nodes, inputs, constants, add


def ensemble(columns, trees, base=0, sigmoid=True):
    """A tree is a leaf's value, or (encoded column, mode, threshold, if true, if false)."""
    nodes, inputs, constants, add = encoder(columns)
    splits, votes = [], []

    def flatten(tree, number):
        place = len(splits)
        splits.append([number, place, 0, "LEAF", 0.0, 0, 0])
        if isinstance(tree, tuple):
            children = [flatten(child, number) for child in tree[3:]]
            splits[place][2:] = [tree[0], f"BRANCH_{tree[1]}", float(tree[2]), *children]
        else:
            votes.append([number, place, 0, float(tree)])
        return place

    for number, tree in enumerate(trees):
        flatten(tree, number)
    names = ["treeids", "nodeids", "featureids", "modes", "values", "truenodeids", "falsenodeids"]
    lists = {f"nodes_{name}": [split[i] for split in splits] for i, name in enumerate(names)}
    lists |= {f"target_{name}": [v[i] for v in votes] for i, name in enumerate([*names[:2], "ids", "weights"])}
    total = add(
        "TreeEnsembleRegressor", [nodes[-1].output[0]], domain=ML, n_targets=1, base_values=[float(base)], **lists
    )
    nodes.append(helper.make_node("Sigmoid" if sigmoid else "Identity", [total], ["y"]))
    return graph(nodes, inputs, constants)


def network(columns, layers, classes=None, drop_first=False, last=None, activation="Relu"):
    """`layers` are (weights[input][output], bias) pairs with ReLUs between them. `last` replaces the final sigmoid."""
    nodes, inputs, constants, add = encoder(columns, drop_first)
    value = nodes[-1].output[0]
    for i, (weights, bias) in enumerate(layers):
        constants |= {f"w{i}": np.float32(weights), f"b{i}": np.float32(bias)}
        value = add("Gemm", [add(activation, [value]) if i else value, f"w{i}", f"b{i}"])
    nodes.append(helper.make_node(last or ("Sigmoid" if len(layers[-1][1]) == 1 else "Softmax"), [value], ["y"]))
    if classes:
        add("ZipMap", ["y"], domain=ML, classlabels_strings=classes)
    return graph(nodes, inputs, constants)


def linear(weights, intercept, columns=None, **more):
    columns = columns or dict.fromkeys("abcdef"[: len(weights)])
    return network(columns, [(np.array(weights)[:, None], [intercept])], **more)


M = linear([1, 2], -10)
SQUARE = "a,b\n0,0\n10,10\n0,10\n10,0\n"
