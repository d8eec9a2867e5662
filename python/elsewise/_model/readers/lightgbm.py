"""LightGBM, whose trees the engine reads from their own text."""

import re
from typing import Any

from .boosters import listed_input, numbered_input, outputs_of, pandas_categories
from .table import Table
from .values import Kind, Outputs, Part, UnreadableError

KINDS: dict[str, Kind] = {
    **dict.fromkeys(["binary", "multiclass", "multiclassova", "cross_entropy"], "logits"),
    **dict.fromkeys(["poisson", "gamma", "tweedie"], "logarithms"),
    **dict.fromkeys(["regression", "regression_l1", "huber", "fair", "quantile", "mape"], "values"),
}


def line_of(text: str, key: str) -> str:
    found = re.search(rf"^{key}=(.*)$", text, re.MULTILINE)
    return found[1] if found else "custom"


def trees(model: Any, table: Table, method: str) -> Outputs:
    booster = getattr(model, "booster_", model)
    text = booster.model_to_string()
    objective, *settings = line_of(text, "objective").split()
    if objective not in KINDS or "sqrt" in settings:
        raise UnreadableError(model, f'its objective is "{line_of(text, "objective")}"')
    if re.search("^is_linear=1", text, re.MULTILINE):
        raise UnreadableError(model, "its leaves are linear models")
    lists = dict(zip(pandas_categories(table), booster.pandas_categorical or [], strict=False))

    inputs = []
    for place, seen in enumerate(line_of(text, "feature_infos").split()):
        if place in lists:
            inputs.append(listed_input(model, table, place, lists[place]))
        elif seen != "none" and not seen.startswith("["):
            inputs.append(numbered_input(model, table, place))
        else:
            inputs.append(table.to_tree_input(place, model))

    # The maps give the codes, and the head the link, so the engine is to read plain sums.
    plain = re.sub(r"^objective=.*\n", "", text[: text.rindex("pandas_categorical:")], count=1, flags=re.MULTILINE)
    part = Part("lightgbm", inputs, int(line_of(text, "num_tree_per_iteration")), lambda: {"text": plain})
    outputs = outputs_of(model, part, KINDS[objective], method)
    factor = float(dict(each.split(":") for each in settings).get("sigmoid", 1))
    sums = [each.times(1 if method == "decision_function" else factor) for each in outputs.sums]
    if objective == "multiclassova" and method != "decision_function":
        raise UnreadableError(model, "its probabilities do not add up to 1")
    return Outputs(outputs.kind, sums)
