"""The transformers of feature-engine in which each output follows from one column."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .by_name import by_name, names_in, require_known_options, with_categories
from .registry import library_class, read_transformer
from .steps import TO_FLOAT32, AnyStep, Clip, Step, below, flat, floats, samples
from .table import Table
from .values import Coded, Map, UnreadableError, is_binned

OPTIONS = """C add_indicators arbitrary_number base bin_output binning_dict bins capping_method cv drop_last
    drop_last_binary encoding_method errors exp fill_value fold ignore_format imputation_method imputer_dict keywords
    max_capping_dict max_n_categories min_capping_dict missing_only missing_values n_categories param_grid precision q
    random_state regression replace_with return_boundaries return_object scoring seed seeding_method smoothing tail tol
    top_categories transformer unseen variables"""


def encoder(step: Any, table: Table) -> Table:
    require_known_options(step, OPTIONS)
    kind = library_class(step)[1]
    # In older releases, the tree's encoder is a pipeline whose first step lists the levels.
    lists = step.encoder_[0] if hasattr(step, "encoder_") else step
    known = step.category_dict_ if kind == "MatchCategories" else lists.encoder_dict_
    made = {}
    if kind in ("OneHotEncoder", "StringSimilarityEncoder"):
        made = {f"{name}_{level or 'nan'}": name for name, levels in known.items() for level in levels}
        made |= {f"{name}_{level}": name for name, levels in known.items() for level in levels}
    if kind in ("OneHotEncoder", "RareLabelEncoder"):
        # These leave the rare levels, or the last, off their lists. The data has them.
        for place in map(names_in(step, table).index, known):
            if not is_binned(table.values[place]):
                table.as_category(place, step)
    known = dict.fromkeys(known) if kind == "StringSimilarityEncoder" else known
    return by_name(step, with_categories(step, table, known), made)


def imputer(step: Any, table: Table) -> Table:
    require_known_options(step, OPTIONS)
    names = names_in(step, table)
    for name in step.variables_:
        value = table.values[names.index(name)]
        if not isinstance(value, Map | Coded):
            raise UnreadableError(step, f"it fills in a mix of columns from {value.made_by}")
        if library_class(step)[1] == "RandomSampleImputer":
            table.probe.columns[value.column].takes_missing = False
        elif value.is_cell and getattr(step, "imputation_method", "") != "frequent":
            table.probe.survey.fills[value.column].append(step.imputer_dict_[name])
    return by_name(step, table)


def indicator(step: Any, table: Table) -> Table:
    require_known_options(step, OPTIONS)
    made = {f"{name}_na": name for name in step.variables_}
    return by_name(step, table, made, lambda name: [Step("multiply", 0)] * (name in made))


def capper(step: Any, table: Table) -> Table:
    require_known_options(step, OPTIONS)
    lows, highs = step.left_tail_caps_, step.right_tail_caps_
    forms: dict[Any, list[AnyStep]] = {}
    for name in [*lows, *highs]:
        low, high = float(lows.get(name, -np.inf)), float(highs.get(name, np.inf))
        forms[name] = [Clip(low, max(low, high))]
    made = {}
    if getattr(step, "add_indicators", False):
        forms |= {f"{name}_left": [flat([below(low)], [1, 0])] for name, low in lows.items()}
        forms |= {f"{name}_right": [flat([high], [0, 1])] for name, high in highs.items()}
        made = {f"{name}_{end}": name for end, caps in [("left", lows), ("right", highs)] for name in caps}
    return by_name(step, table, made, lambda name: forms.get(name, []))


def bins_of(step: Any, name: Any) -> tuple[list[AnyStep], Any, Any]:
    """The steps in front of a column's bins, their breaks, and a number in each."""
    if getattr(step, "bin_output", "prediction" if hasattr(step, "param_grid") else "") == "prediction":
        tree = step.binner_dict_[name].best_estimator_.tree_
        breaks = np.unique(tree.threshold[tree.feature >= 0]) if tree.node_count > 1 else np.zeros(1)
        near = samples(breaks).astype(np.float32)
        return [TO_FLOAT32], breaks, floats(np.where(near > samples(breaks), np.nextafter(near, -np.inf), near))
    edges = floats(step.binner_dict_[name])
    # A bin includes its upper edge, and the first its lower one too.
    breaks = np.append(below(edges[0]), edges[1:])[np.isfinite(edges)] if np.isfinite(edges).any() else np.zeros(1)
    is_strict = getattr(step, "errors", "") == "raise"
    return [], breaks, np.clip(samples(breaks), edges[0], edges[-1]) if is_strict else samples(breaks)


def discretiser(step: Any, table: Table) -> Table:
    require_known_options(step, OPTIONS)
    names, values = names_in(step, table), list(table.values)
    for name in step.variables_:
        value = values[place := names.index(name)]
        if isinstance(value, Coded):
            values[place] = table.as_category(place, step)
        elif not isinstance(value, Map) or (value.bent_by and not value.bins):
            raise UnreadableError(step, "it bins a mix of columns, or a curve that is not monotone")
        elif not value.bins:
            # As bins that hold one of their own numbers each, of which the step is then asked.
            first, breaks, numbers = bins_of(step, name)
            values[place] = value.then([*first, flat(breaks, numbers)])
    return by_name(step, replace(table, values=values))


def curve(step: Any, name: Any) -> list[AnyStep]:
    kind = library_class(step)[1]
    if kind == "MeanNormalizationScaler":
        return [Step("add", -float(step.mean_[name])), Step("divide", float(step.range_[name]))]
    if kind in ("BoxCoxTransformer", "YeoJohnsonTransformer"):
        return [Step("box_cox" if kind == "BoxCoxTransformer" else "yeo_johnson", float(step.lambda_dict_[name]))]
    if kind == "PowerTransformer":
        if step.exp <= 0 or float(step.exp).is_integer():
            raise UnreadableError(step, f"it raises a column to the power {step.exp}")
        return [Step("power", float(step.exp))]
    shift = getattr(step, "C_", 0)
    steps: list[AnyStep] = [Step("add", float(shift[name] if isinstance(shift, dict) else shift)), Step("log")]
    return steps + [Step("divide", math.log(10))] * (step.base == "10")


def transformer(step: Any, table: Table) -> Table:
    require_known_options(step, OPTIONS)
    return by_name(step, table, form=lambda name: curve(step, name) if name in step.variables_ else [])


def selector(step: Any, table: Table) -> Table:
    """Its options only decide what it drops."""
    return by_name(step, table)


def wrapper(step: Any, table: Table) -> Table:
    require_known_options(step, OPTIONS)
    if hasattr(step, "features_to_drop_"):
        return by_name(step, table)
    names, output = names_in(step, table), table.after(step.transform)
    places = list(map(names.index, step.variables_))
    given = table.select(places, lambda rows: pd.DataFrame(rows, columns=names).iloc[:, places])
    made = read_transformer(step.transformer_, given).values
    if library_class(step.transformer_)[1] in ("OneHotEncoder", "PolynomialFeatures"):
        return output.holding([value for place, value in enumerate(table.values) if place not in places] + made, step)
    values = dict(zip(names, table.values, strict=True)) | dict(zip(step.variables_, made, strict=True))
    return output.holding([values[name] for name in output.rows], step)
