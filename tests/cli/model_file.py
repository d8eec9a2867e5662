"""docs/internals/model-file.md in NumPy, written from that page alone: a check of both the readers and the engine."""

import base64
import json

import numpy as np
import pandas as pd
from scipy import special, stats


def numbers(given):
    if isinstance(given, dict):
        ((name, text),) = given.items()
        return np.frombuffer(base64.b64decode(text), np.dtype(name).newbyteorder("<")).astype(float)
    return np.array(given, dtype=float).ravel()


def number(given):
    return np.nan if given is None else float(given)


def pieces(x, step):
    breaks = numbers(step["breaks"])
    assert (np.diff(breaks) > 0).all() and len(step["polynomials"]) == len(breaks) + 1
    table = np.array([np.pad(numbers(row), (0, 4 - len(row))) for row in step["polynomials"]])
    piece = np.searchsorted(breaks, x)
    distance = x - breaks[np.maximum(piece - 1, 0)]
    return np.where(np.isnan(x), np.nan, (table[piece] * distance[:, None] ** np.arange(4)).sum(axis=1))


STEPS = {
    "add": lambda x, step: x + step["by"],
    "multiply": lambda x, step: x * step["by"],
    "divide": lambda x, step: x / step["by"],
    "to_float32": lambda x, _: x.astype(np.float32).astype(float),
    "round_down": lambda x, _: np.floor(x),
    "round_to_zero": lambda x, _: np.trunc(x),
    "clip": lambda x, step: np.clip(x, number(step["low"]), number(step["high"])),
    "log": lambda x, _: np.log(x),
    "log1p": lambda x, _: np.log1p(x),
    "exp": lambda x, _: np.exp(x),
    "sigmoid": lambda x, _: special.expit(x),
    "power": lambda x, step: x ** step["by"],
    "box_cox": lambda x, step: special.boxcox(x, step["by"]),
    "yeo_johnson": lambda x, step: stats.yeojohnson(x, step["by"]),
    "normal_cdf": lambda x, _: special.ndtr(x),
    "normal_quantile": lambda x, _: special.ndtri(x),
    "pieces": pieces,
}
ACTIVATIONS = {"relu": lambda x: np.maximum(x, 0), "tanh": np.tanh, "sigmoid": special.expit, "exp": np.exp}


def through(x, steps):
    for step in steps:
        x = STEPS[step["step"]](x, step)
    return x


def mapped(given, column, cells):
    gone = cells.isna().to_numpy()
    if "codes" in given or "level" in given:
        kind = str if column["type"] == "text" else float
        places = pd.Index(map(kind, column["levels"])).get_indexer([kind(c) for c in cells.astype(object).fillna(0)])
        x = numbers(given["codes"])[places] if "codes" in given else (places == given["level"]) * 1.0
    else:
        x = cells.to_numpy(column["type"], na_value=np.nan).astype(float)
    x = through(np.where(gone, number(given.get("missing")), x), given.get("steps", []))
    return np.where(gone, number(given["missing_output"]), x) if "missing_output" in given else x


def network(part, inputs):
    values, first = inputs, 0
    for layer in part["layers"]:
        bias, read = numbers(layer["bias"]), values[:, layer.get("first", first) :]
        weights = numbers(layer["weights"]).reshape(-1, len(bias))
        units = (read[:, : len(weights)] if "first" in layer else read) @ weights + bias
        units = ACTIVATIONS[layer["activation"]](units) if "activation" in layer else units
        values, first = np.hstack([values, units]), values.shape[1]
    return units


def trees(part, inputs):
    scores = np.tile(numbers(part["base"]), (len(inputs), 1))
    for tree in part["trees"]:
        tested, left, right = (numbers(tree[name]).astype(int) for name in ("input", "left", "right"))
        threshold, missing_left = numbers(tree["threshold"]), numbers(tree.get("missing_left", [0] * len(tested)))
        at = np.zeros(len(inputs), int)
        while (tested[at] >= 0).any():
            x = inputs[np.arange(len(inputs)), tested[at]]
            goes_left = x <= threshold[at]
            for node, members in tree.get("members", {}).items():
                goes_left = np.where(at == int(node), np.isin(x, numbers(members)), goes_left)
            goes_left = np.where(np.isnan(x), missing_left[at] == 1, goes_left)
            at = np.where(tested[at] < 0, at, np.where(goes_left, left[at], right[at]))
        scores[:, [tree["score"]] if "score" in tree else slice(None)] += numbers(tree["values"]).reshape(
            len(tested), -1
        )[at]
    return scores


def xgboost_margins(part, inputs):
    import xgboost

    booster = xgboost.Booster(model_file=bytearray(part["text"].encode()))
    rounds = (0, int(booster.attr("best_iteration") or -1) + 1)
    return booster.inplace_predict(inputs, rounds, "margin", validate_features=False).astype(float)


def lightgbm_margins(part, inputs):
    import lightgbm

    return lightgbm.Booster(model_str=part["text"]).predict(inputs, num_threads=1)


PARTS = {"network": network, "trees": trees, "xgboost": xgboost_margins, "lightgbm": lightgbm_margins}


def outputs(text, rows):
    """The kind of the file's outputs, and a line of them for each row."""
    model, values = json.loads(text), []
    columns, rows = model["columns"], rows.rename(columns=str)
    with np.errstate(all="ignore"):
        for part in model["parts"]:
            inputs = [mapped(m, columns[m["column"]], rows[columns[m["column"]]["name"]]) for m in part["inputs"]]
            values += list(PARTS[part["kind"]](part, np.column_stack(inputs)).reshape(len(rows), -1).T)

        def total(given):
            return sum(
                (values[p] * weight for p, weight in given["terms"]), np.full(len(rows), given["constant"] * 1.0)
            )

        for unit in model.get("head", {}).get("units", []):
            values.append(through(total(unit), unit["steps"]))
        found = list(map(total, model["head"]["outputs"])) if "head" in model else values
    return model["outputs"], np.column_stack(found)


def predictions(text, rows):
    """Probabilities, of which two classes have only the second's, or values."""
    kind, found = outputs(text, rows)
    if kind == "logits":
        found = special.expit(found) if found.shape[1] == 1 else special.softmax(found, axis=1)
    return np.exp(found) if kind == "logarithms" else found[:, 1:] if found.shape[1] == 2 else found
