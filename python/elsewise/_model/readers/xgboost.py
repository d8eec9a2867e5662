"""XGBoost, whose trees the engine reads from their own JSON."""

import json
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from .boosters import listed_input, numbered_input, outputs_of, pandas_categories
from .forests import rounded
from .steps import below, flat, samples
from .table import Table, is_sparse
from .values import Kind, Map, Outputs, Part, UnreadableError

KINDS: dict[str, Kind] = {
    **dict.fromkeys(["binary:logistic", "reg:logistic", "multi:softprob", "multi:softmax"], "logits"),
    **dict.fromkeys(["count:poisson", "reg:gamma", "reg:tweedie"], "logarithms"),
    **dict.fromkeys(["reg:squarederror", "reg:squaredlogerror", "reg:absoluteerror"], "values"),
    **dict.fromkeys(["reg:pseudohubererror", "reg:quantileerror"], "values"),
}


def stored_levels(stored: dict[str, Any]) -> list[Any] | None:
    """A feature's levels, kept since version 3.1: numbers, or the bytes of texts. Some versions cut those short."""
    if "offsets" not in stored:
        return list(stored["values"]) or None
    text = bytes(byte % 256 for byte in stored["values"])
    return [text[a:b].decode() for a, b in pairwise(stored["offsets"])] or None if text.isascii() else None


def with_marker(given: Map, marker: float, cuts: list[float]) -> Map:
    """The value `marker` counts as missing. A number is put in the bins that the trees' cuts make, and one for that."""
    missing = np.nan if given.missing == marker else given.missing
    if given.codes is not None:
        return replace(given, codes=np.where(given.codes == marker, np.nan, given.codes), missing=missing)
    breaks = np.unique(np.append(below(np.array([*cuts, marker], np.float32)), marker))
    # The lowest value of each bin, which is a float32 if any value in it is.
    values = np.append(-np.finfo(np.float32).max, np.nextafter(breaks, np.inf))
    values[np.searchsorted(breaks, marker) + 1] = np.nextafter(np.float32(marker), np.float32(np.inf))
    return replace(given.then([flat(breaks, np.where(samples(breaks) == marker, np.nan, values))]), missing=missing)


def trees(model: Any, table: Table, method: str) -> Outputs:
    booster = model.get_booster() if hasattr(model, "get_booster") else model.copy()
    if not hasattr(model, "get_booster"):
        booster.set_attr(best_iteration=None, best_ntree_limit=None)
    text = booster.save_raw("json").decode()
    learner = json.loads(text)["learner"]
    objective, ensemble = learner["objective"]["name"], learner["gradient_booster"]
    if objective not in KINDS or ensemble["name"] == "gblinear":
        raise UnreadableError(model, f'it has the objective "{objective}" and the booster "{ensemble["name"]}"')
    ensemble = ensemble.get("gbtree", ensemble)["model"]
    stored, types = ensemble.get("cats", {}).get("enc", []), learner.get("feature_types") or ["q"] * len(table)

    inputs, categories = [], pandas_categories(table)
    for place in range(len(table)):
        if place in categories:
            levels = stored_levels(stored[place]) if stored else None
            inputs.append(listed_input(model, table, place, levels or list(table.rows.iloc[:, place].cat.categories)))
        elif types[place] == "c":
            inputs.append(numbered_input(model, table, place))
        else:
            inputs.append(table.to_tree_input(place, model))

    # A sparse matrix does not store its zeros, and XGBoost takes what is not stored for missing.
    markers = [0.0] * is_sparse(table.rows) + [float(np.float32(getattr(model, "missing", np.nan)))]
    inputs = [rounded(each) for each in inputs]
    for marker in {marker for marker in markers if not np.isnan(marker)}:
        cuts: list[list[float]] = [[] for _ in inputs]
        for tree in ensemble["trees"]:
            for place, cut, left in zip(
                tree["split_indices"], tree["split_conditions"], tree["left_children"], strict=True
            ):
                cuts[place] += [cut] * (left >= 0)
        inputs = [with_marker(as_codes(each, table), marker, cuts[place]) for place, each in enumerate(inputs)]
    width = max(1, int(learner["learner_model_param"]["num_class"]))
    return outputs_of(model, Part("xgboost", inputs, width, lambda: {"text": text}), KINDS[objective], method)


def as_codes(given: Map, table: Table) -> Map:
    if given.level is None:
        return given
    codes = np.zeros(len(table.probe.columns[given.column].levels) + 1)
    codes[given.level] = 1
    return replace(given, level=None, codes=codes)
