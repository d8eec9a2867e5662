"""Model files: small ones to edit, random ones, and their meaning as docs/internals/model-file.md words it."""

import base64
import json

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr

LEVELS = ["own", "rent", "free"]
COLUMNS = [
    {"name": "a", "type": "float64", "takes_missing": True},
    {"name": "b", "type": "float32"},
    {"name": "home", "type": "text", "levels": LEVELS, "takes_missing": True},
]
A, B, HOME = {"column": 0}, {"column": 1}, {"column": 2, "codes": [1, 0, 0, None]}
SIGMOID = [{"step": "sigmoid"}]
GRID = pd.DataFrame([(a, b, home) for a in range(8) for b in range(6) for home in LEVELS], columns=["a", "b", "home"])


def model_file(*parts, **more):
    start = {"format": "elsewise-model", "version": 1, "columns": COLUMNS, "classes": ["0", "1"], "outputs": "logits"}
    return json.loads(json.dumps(start | {"parts": parts} | more))


def packed(values, kind):
    return {kind: base64.b64encode(np.asarray(values).astype(kind).tobytes()).decode()}


def bins(breaks, values):
    return {"step": "pieces", "breaks": list(breaks), "polynomials": [[value] for value in values]}


def linear(inputs, weights, bias):
    return {"kind": "network", "inputs": inputs, "layers": [{"weights": [[w] for w in weights], "bias": [bias]}]}


def stump(source, threshold, low, high, **more):
    tree = {"input": [0, -1, -1], "threshold": [threshold, 0, 0], "left": [1, -1, -1], "right": [2, -1, -1]}
    return {
        "kind": "trees",
        "inputs": [source],
        "base": [0],
        "trees": [tree | {"values": [[0], [low], [high]]} | more],
    }


def total(*terms, constant=0):
    return {"terms": terms, "constant": constant}


def whole_model():
    """It has every kind of field."""
    network = linear(
        [A | {"missing": 1, "steps": [bins([1, 2], [0, 2, 1]), {"step": "divide", "by": 2}]}, HOME], [1, 2], 0
    )
    network["layers"] = [
        network["layers"][0] | {"activation": "relu"},
        {"first": 1, "weights": [[1], [2]], "bias": [0]},
    ]
    trees = stump({"column": 2, "level": 1}, 0.5, -1, 1, members={"0": [0]}, missing_left=[1, 0, 0], score=0)
    clipped = stump(
        B | {"steps": [{"step": "clip", "low": 1, "high": "inf"}]}, 2, 0, 1, left=packed([1, 0, 0], "int32")
    )
    head = {"units": [total([0, 1], [1, 1]) | {"steps": SIGMOID}], "outputs": [total([3, 4], [2, 1], constant=-4)]}
    return model_file(network, trees, clipped, head=head, cut_off={"class": 1, "probability": 0.4}, breaks_ties=True)


def with_condition():
    """The one tree gives 1 where `home` is "own" and `plan` is "long", and otherwise -1."""
    condition = {"input": [0, 1, -1, -1, -1], "threshold": [0] * 5, "members": {"0": [1], "1": [7]}}
    condition |= {"left": [1, 3, -1, -1, -1], "right": [2, 4, -1, -1, -1], "values": [[0], [0], [0], [1], [0]]}
    part = stump(HOME, 0, 1, -1, input=[-1, -1, -1], condition=[0, -1, -1]) | {"conditions": [condition]}
    part["inputs"] += [{"column": 3, "levels": ["long"], "codes": [7, None]}, A]
    return model_file(part, columns=[*COLUMNS, {"name": "plan", "type": "text"}])


def through(steps, x):
    for step in steps:
        if step["step"] == "pieces":
            piece = np.searchsorted(step["breaks"], x)
            origins = np.array([step["breaks"][0], *step["breaks"]])
            values = [
                np.polyval(np.array(step["polynomials"][k][::-1], float), t)
                for k, t in zip(piece, x - origins[piece], strict=True)
            ]
            x = np.where(np.isnan(x), np.nan, values)
        elif "by" in step:
            x = {"add": np.add, "multiply": np.multiply, "divide": np.divide}[step["step"]](x, step["by"])
        else:
            x = {"log1p": np.log1p, "sigmoid": expit, "normal_cdf": ndtr}[step["step"]](x)
    return x


def inputs_of(part, rows):
    for source in part["inputs"]:
        cells = rows[COLUMNS[source["column"]]["name"]]
        if source["column"] == 2:
            codes = source.get("codes") or np.arange(len(LEVELS)) == source["level"]
            cells = cells.map(dict(zip(LEVELS, map(float, codes), strict=False)))
        start = cells.fillna(source.get("missing", np.nan)).to_numpy(float)
        yield np.where(np.isnan(start), source.get("missing_output", np.nan), through(source.get("steps", []), start))


def scores_of(part, rows):
    values = np.column_stack(list(inputs_of(part, rows)))
    if part["kind"] == "network":
        before = 0
        for layer in part["layers"]:
            read = values[:, layer.get("first", before) :][:, : len(layer["weights"])]
            units = read @ np.array(layer["weights"]) + layer["bias"]
            before, values = values.shape[1], np.hstack([values, np.maximum(units, 0)])
        return units
    scores = np.tile(np.array(part["base"], float), (len(rows), 1))
    for tree in part["trees"]:
        for row, own in zip(values, scores, strict=True):
            at = 0
            while tree["input"][at] >= 0:
                x, members = row[tree["input"][at]], tree.get("members", {}).get(str(at))
                passes = x <= tree["threshold"][at] if members is None else x in members
                at = tree["left" if (tree["missing_left"][at] if np.isnan(x) else passes) else "right"][at]
            own[tree.get("score", 0) :][: len(tree["values"][at])] += tree["values"][at]
    return scores


def output_of(model, rows):
    values = list(np.hstack([scores_of(part, rows) for part in model["parts"]]).T)

    def value_of(one):
        return sum(factor * values[place] for place, factor in one["terms"]) + one["constant"]

    for unit in model["head"]["units"]:
        values.append(through(unit["steps"], value_of(unit)))
    return value_of(model["head"]["outputs"][0])


def random_map(random, kinds, may_give_nan):
    kind = random.choice(kinds)
    source = {"column": 2 if kind in ["level", "codes"] else int(random.integers(2))}
    if not may_give_nan or random.random() < 0.5:
        source[str(random.choice(["missing", "missing_output"]))] = float(random.integers(5))
    if kind == "level":
        return source | {"level": int(random.integers(3))}
    if kind == "codes":
        return source | {"codes": random.integers(4, size=4).tolist()}
    if kind == "mark":
        return source | {"steps": [{"step": "multiply", "by": 0}]}
    if kind == "zigzag":
        polynomials = [[[None], [2], [0.25, 1], [2.25, -1]][k] for k in random.integers(4, size=3)]
        return source | {"steps": [{"step": "pieces", "breaks": [1, 4], "polynomials": polynomials}]}
    if kind != "bins":
        return source | {"steps": [{"step": "log1p"}] if kind == "curve" else [{"step": "divide", "by": 2}]}
    sign = int(random.choice([1, -1]))
    breaks = np.unique(sign * random.integers(7, size=random.integers(1, 5))).tolist()
    flat = bins(breaks, random.integers(4, size=len(breaks) + 1).tolist())
    return source | {"steps": [{"step": "multiply", "by": sign}, flat]}


def random_trees(random, width):
    inputs = [
        random_map(random, ["bins", "bins", "zigzag", "mark", "plain", "curve", "level", "codes"], True)
        for _ in range(4)
    ]
    trees = []
    for _ in range(random.integers(1, 5)):
        tests = 2 ** int(random.integers(1, 5)) - 1
        size = 2 * tests + 1
        tree = {"score": int(random.integers(width))} if random.random() < 0.5 else {}
        tree["values"] = random.normal(size=(size, 1 if tree else width)).tolist()
        tree["input"] = random.integers(4, size=tests).tolist() + [-1] * (tests + 1)
        tree["threshold"] = (random.integers(6, size=size) / 2).tolist()
        tree["missing_left"] = random.integers(2, size=size).tolist()
        tree["left"], tree["right"] = ([2 * k + side for k in range(size)] for side in [1, 2])
        are_codes = [k for k in range(tests) if len(inputs[tree["input"][k]].get("steps", [])) != 1]
        tree["members"] = {str(k): random.integers(4, size=2).tolist() for k in are_codes if random.random() < 0.3}
        trees.append(tree)
    return {"kind": "trees", "inputs": inputs, "base": random.normal(size=width).tolist(), "trees": trees}


def random_network(random, width):
    kinds = [["bins", "mark", "level", "codes"], ["bins", "plain", "curve", "codes"], ["plain", "mark", "level"]][
        random.integers(3)
    ]
    inputs = [random_map(random, kinds, False) for _ in range(random.integers(1, 6))]
    layers, values, before = [], len(inputs), 0
    for units in [*random.integers(1, 4, size=random.choice([0, 0, 1, 2])).tolist(), width]:
        layer = {"first": int(random.integers(values))} if random.random() < 0.3 else {}
        weights = random.normal(size=(values - layer.get("first", before), units)) / 2
        layers.append(layer | {"weights": weights.tolist(), "bias": random.normal(size=units).tolist()})
        before, values = values, values + units
    for layer in layers[:-1]:
        layer["activation"] = "relu"
    return {"kind": "network", "inputs": inputs, "layers": layers}


def random_model(seed):
    """Some parts under a head, whose only output is a value."""
    random = np.random.default_rng(seed)
    widths = random.integers(1, 3, size=random.integers(1, 4)).tolist()
    makers = [[random_trees], [random_network], [random_trees, random_network]][seed % 3]
    parts = [random.choice(makers)(random, width) for width in widths]

    def random_sum(count):
        places = [*random.integers(count, size=random.integers(3)).tolist(), count - 1]
        return {"terms": [[place, random.normal()] for place in places], "constant": random.normal()}

    steps = [
        [],
        [{"step": "sigmoid"}],
        [{"step": "normal_cdf"}],
        [{"step": "multiply", "by": -2}, {"step": "add", "by": 1}],
    ]
    units = [random_sum(sum(widths) + u) | {"steps": steps[random.integers(4)]} for u in range(random.integers(4))]
    head = {"units": units, "outputs": [random_sum(sum(widths) + len(units))]}
    return model_file(*parts, head=head, outputs="values")
