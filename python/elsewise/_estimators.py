"""What a fitted model's object says of itself: its library, its columns and its cut-off."""

import copy
import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

CutOff = tuple[int, float]
"""The place of one of two classes, and the probability from which that class is predicted."""

SCALERS = {
    "Binarizer",
    "MaxAbsScaler",
    "MinMaxScaler",
    "PowerTransformer",
    "QuantileTransformer",
    "RobustScaler",
    "StandardScaler",
}
"""Transformers whose output in each place depends on the input in that place alone."""
ENCODERS = {"OneHotEncoder", "OrdinalEncoder", "TargetEncoder"}

FRAMEWORKS = ["xgboost", "lightgbm", "catboost", "statsmodels", "torch", "sklearn", "onnx"]
"""A model belongs to the first of these that it inherits from."""


def framework_of(model: Any) -> str:
    modules = {kind.__module__.split(".")[0] for kind in type(model).__mro__}
    return next((name for name in FRAMEWORKS if name in modules), "")


def sklearn_class(model: Any) -> str:
    """The name of one of scikit-learn's own classes. A subclass of the user's may do anything, and has none."""
    is_own = type(model).__module__.startswith("sklearn.") or type(model).__module__ == "imblearn.pipeline"
    return type(model).__name__ if is_own else ""


def offers(model: Any, method: str) -> bool:
    """A scorecard has every method, whether its estimator does or not."""
    return hasattr(model, method) and hasattr(scoring_estimator(model), method)


def scoring_estimator(model: Any) -> Any:
    return getattr(model, "estimator_", model) if type(model).__module__.startswith("optbinning.") else model


def is_booster(model: Any) -> bool:
    return framework_of(model) in ("xgboost", "lightgbm") and not hasattr(model, "get_params")


def fitted_names(model: Any) -> Any:
    """The names of the columns that a model was fitted on, or None. Each library has its own word for them."""
    for attribute in ("feature_names_in_", "feature_names_", "feature_name", "feature_names", "variable_names"):
        if (names := getattr(model, attribute, None)) is not None:
            return names() if callable(names) else names
    if hasattr(model, "binning_process_"):
        return model.binning_process_.variable_names
    inner = unwrapped(model)[0]
    if sklearn_class(inner) == "Pipeline":
        return fitted_names(next((step for _, step in inner.steps if step not in (None, "passthrough")), None))
    return None if inner is model else fitted_names(inner)


def formula_columns(model: Any, data: pd.DataFrame) -> list[Any]:
    """The data's columns that the right side of a formula of statsmodels names, also in quotes."""
    right = str(model.formula).partition("~")[2] or str(model.formula)
    return [name for name in data if re.search(rf"(?<![\w.]){re.escape(str(name))}(?![\w.(])", right)]


def columns_of(model: Any, data: pd.DataFrame) -> list[Any]:
    """The data's columns that a model was fitted on, in its order; nothing if it does not name them."""
    if framework_of(model) == "statsmodels" and hasattr(model, "model"):
        if hasattr(model.model, "formula"):
            return formula_columns(model.model, data)
        names = getattr(model.model.data.orig_exog, "columns", None)
    else:
        names = fitted_names(model)
    # LightGBM writes a space as an underscore.
    known = {str(name).replace(" ", "_"): name for name in data} | {str(name): name for name in data}
    return [known[name] for name in names] if names is not None and all(name in known for name in names) else []


def unwrapped(model: Any) -> tuple[Any, CutOff | None]:
    """The model without the searches, freezes and cut-offs around it or its last step, and the outermost cut-off."""
    kind = sklearn_class(model)
    if framework_of(model) == "catboost" and len(model.classes_) == 2 and model.get_probability_threshold() != 0.5:
        return model, (1, model.get_probability_threshold())
    if kind == "Pipeline":
        last, cut_off = unwrapped(model.steps[-1][1])
        if last is not model.steps[-1][1]:
            model = copy.copy(model)
            model.steps = [*model.steps[:-1], (model.steps[-1][0], last)]
        return model, cut_off
    if kind in ("TunedThresholdClassifierCV", "FixedThresholdClassifier"):
        return unwrapped(model.estimator_ if hasattr(model, "estimator_") else model.estimator)[0], cut_off_of(model)
    if kind == "FrozenEstimator":
        return unwrapped(model.estimator)
    return unwrapped(model.best_estimator_) if kind and hasattr(model, "best_estimator_") else (model, None)


def cut_off_of(model: Any) -> CutOff | None:
    """Of a classifier with a tuned or fixed threshold. Its `predict` is compared with this before it is trusted."""
    is_logit = model.response_method == "decision_function" or not hasattr(model, "predict_proba")
    if hasattr(model, "best_threshold_"):
        threshold, label = model.best_threshold_, model._curve_scorer._get_pos_label()
    else:
        threshold, label = model.threshold, model.pos_label
    if threshold == "auto":
        threshold = 0 if is_logit else 0.5
    probability = float(np.exp(-np.logaddexp(0, -threshold)) if is_logit else threshold)
    return (1 if label is None else list(model.classes_).index(label), probability) if 0 < probability < 1 else None


def places_where(step: Any, width: int, judge: Callable[[Any, int], set[int]]) -> set[int]:
    """The places among `width` columns that `judge` picks, asked of the first step that does more than scale each."""
    kind = sklearn_class(step)
    if kind == "Pipeline":
        parts = [part for _, part in step.steps if part not in (None, "passthrough")]
        first = next((part for part in parts if not is_columnwise(part, width)), "passthrough")
        return places_where(first, width, judge)
    if kind == "FeatureUnion":
        return {place for _, part in step.transformer_list for place in places_where(part, width, judge)}
    if kind == "ColumnTransformer":
        groups = [(part, step._transformer_to_input_indices[name]) for name, part, _ in step.transformers_]
        return {places[at] for part, places in groups if places for at in places_where(part, len(places), judge)}
    return judge(step, width)


def is_columnwise(step: Any, width: int) -> bool:
    if sklearn_class(step) == "SimpleImputer":
        return not step.add_indicator and len(step.get_feature_names_out()) == width
    return sklearn_class(step) in SCALERS


def dropped_columns(model: Any, columns: list[Any]) -> list[Any]:
    """Those of its columns that a pipeline takes, and then leaves out by name or by selection."""

    def read_by(step: Any, width: int) -> set[int]:
        if sklearn_class(step) and hasattr(step, "get_support"):
            return set(map(int, step.get_support(indices=True)))
        return set() if step == "drop" else set(range(width))

    read = places_where(unwrapped(model)[0], len(columns), read_by)
    return [name for place, name in enumerate(columns) if read and place not in read]


def encoded_columns(model: Any, columns: list[Any]) -> list[Any]:
    """Those of its columns that a pipeline takes for categories."""

    def encoded_by(step: Any, width: int) -> set[int]:
        return set(range(width)) if sklearn_class(step) in ENCODERS else set()

    return [columns[place] for place in sorted(places_where(unwrapped(model)[0], len(columns), encoded_by))]
