"""What a fitted model's object says of itself: its library, its classes, its scores and its cut-off."""

import copy
import json
from typing import Any

import numpy as np

from .._core import InputError
from ..errors import InputTypeError
from ..options import Output

CutOff = tuple[int, float]
"""The place of one of two classes, and the probability from which that class is predicted."""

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


def own_classes(model: Any) -> list[Any]:
    """What a model's `predict` can say, if that is a class; otherwise nothing."""
    if not hasattr(model, "predict"):
        return []
    if hasattr(model, "classes_"):
        return list(model.classes_)
    if scoring_estimator(model) is not model:
        return own_classes(scoring_estimator(model))
    is_detector = hasattr(model, "__sklearn_tags__") and model.__sklearn_tags__().estimator_type == "outlier_detector"
    return [-1, 1] if is_detector else []


def class_labels(model: Any) -> list[Any]:
    """In the order of the model's scores, of which a single one belongs to the second; none if it names no classes."""
    return own_classes(model) or list(getattr(model, "classes_", []))


def scoring_of(model: Any, output: Output | None) -> tuple[str, Output]:
    """The method that gives a model's scores, and what they are."""
    inner = unwrapped(model)[0]
    last = inner.steps[-1][1] if hasattr(inner, "steps") else inner
    # One-against-one scores belong to pairs of classes.
    is_pairwise = getattr(last, "decision_function_shape", "") == "ovo" and len(own_classes(model)) > 2
    if offers(model, "predict_proba"):
        return "predict_proba", "probability"
    if offers(model, "decision_function") and not is_pairwise:
        return "decision_function", "logit"
    if framework_of(model) == "statsmodels" and hasattr(model, "model"):
        from .readers.statsmodels import gives_probabilities

        return "predict", output or ("probability" if gives_probabilities(model.model) else "value")
    if hasattr(model, "predict"):
        return "predict", output or ("probability" if own_classes(model) else "value")
    if callable(model):
        return "__call__", output or ("logit" if framework_of(model) == "torch" else "probability")
    raise InputTypeError(f"a model is an estimator, a module, a file or a function, not {type(model).__name__}")


def refuse_several_outputs(model: Any, predicted: Any) -> None:
    """`predicted` is what `predict` gave."""
    if framework_of(model) == "xgboost" and is_booster(model):
        count = int(json.loads(model.save_config())["learner"]["learner_model_param"].get("num_target", 1))
    else:
        shape = getattr(predicted, "shape", None) or np.shape(predicted)
        count = shape[1] if len(shape) > 1 and (hasattr(model, "get_params") or hasattr(model, "classes_")) else 1
    if count > 1:
        raise InputError(
            f"the model predicts several outputs or labels ({count}), and only one can be explained; "
            "pass a function that gives that one"
        )
