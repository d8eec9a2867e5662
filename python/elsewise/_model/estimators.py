"""What a fitted model's object says of itself: its library, its classes, its scores and its cut-off."""

import copy
from importlib import import_module
from typing import Any

import numpy as np

from .._core import InputError
from ..errors import InputTypeError
from ..options import Output

CutOff = tuple[int, float]
"""The place of one of two classes, and the probability from which that class is predicted."""

FRAMEWORKS = ["xgboost", "lightgbm", "catboost", "statsmodels", "torch", "sklearn", "flaml", "onnx"]
"""A model belongs to the first of these that it inherits from."""


def framework_of(model: Any) -> str:
    modules = {kind.__module__.split(".")[0] for kind in type(model).__mro__}
    return next((name for name in FRAMEWORKS if name in modules), "")


def sklearn_class(model: Any) -> str:
    """The name of one of scikit-learn's own classes. A subclass of the user's may do anything, and has none."""
    is_own = type(model).__module__.startswith("sklearn.") or type(model).__module__ == "imblearn.pipeline"
    return type(model).__name__ if is_own else ""


def offers(model: Any, method: str) -> bool:
    """A scorecard and FLAML's models have every method, whether their estimator does or not."""
    return hasattr(model, method) and hasattr(scoring_estimator(model), method)


def scoring_estimator(model: Any) -> Any:
    if type(model).__module__.startswith("flaml.") and getattr(model, "model", None) is not None:
        return scoring_estimator(model.model)
    return getattr(model, "estimator_", model) if type(model).__module__.startswith("optbinning.") else model


def has_points(model: Any) -> bool:
    """A scorecard of two classes. One of a continuous target predicts its value."""
    is_card = any(
        kind.__module__.startswith("optbinning.") and kind.__name__ == "Scorecard" for kind in type(model).__mro__
    )
    return is_card and getattr(model, "_target_dtype", None) == "binary"


def is_booster(model: Any) -> bool:
    return framework_of(model) in ("xgboost", "lightgbm") and not hasattr(model, "get_params")


def reader_module(model: Any) -> Any:
    """What is known of a library is in its reader's file, which is imported only for a model of that library."""
    return import_module(f"{__package__}.readers.{framework_of(model)}")


def is_statsmodels_result(model: Any) -> bool:
    return framework_of(model) == "statsmodels" and hasattr(model, "model")


def has_raw_logits(model: Any) -> bool:
    """XGBoost's classifier then gives the logit in place of the probability, and still cuts it at 0.5."""
    is_classifier = framework_of(model) == "xgboost" and hasattr(model, "predict_proba")
    return is_classifier and model.objective == "binary:logitraw"


def unwrapped(model: Any) -> tuple[Any, CutOff | None]:
    """The model without the searches, freezes and cut-offs around it or its last step, and the outermost cut-off."""
    kind = sklearn_class(model)
    if hasattr(model, "get_probability_threshold") and framework_of(model) == "catboost" and len(model.classes_) == 2:
        threshold = model.get_probability_threshold()
        return model, None if threshold == 0.5 else (1, threshold)
    if has_raw_logits(model):
        return model, (1, float(1 / (1 + np.exp(-0.5))))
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


def last_step(model: Any) -> Any:
    """The model whose predictions come out of all the wrappers and pipelines around it."""
    inner = unwrapped(model)[0]
    return last_step(inner.steps[-1][1]) if sklearn_class(inner) == "Pipeline" else inner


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


def predicts_raw_sums(model: Any) -> bool:
    """LightGBM's classifier does with a loss of the user's own, and CatBoost's general class always."""
    if framework_of(model) == "lightgbm":
        return hasattr(model, "classes_") and callable(model.objective_)
    return framework_of(model) == "catboost" and not hasattr(model, "score")


def own_classes(model: Any) -> list[Any]:
    """What a model's `predict` can say, if that is a class; otherwise nothing."""
    if not hasattr(model, "predict") or predicts_raw_sums(last := last_step(model)):
        return []
    if hasattr(model, "classes_"):
        return list(model.classes_)
    if scoring_estimator(model) is not model:
        return own_classes(scoring_estimator(model))
    if framework_of(model) == "xgboost" and is_booster(model):
        return list(reader_module(model).predicted_classes(model))
    return [-1, 1] if any(kind.__name__ == "OutlierMixin" for kind in type(last).__mro__) else []


def class_labels(model: Any) -> list[Any]:
    """In the order of the model's scores, of which a single one belongs to the second; none if it names no classes."""
    if is_statsmodels_result(model):
        return list(reader_module(model).class_labels(model.model))
    return own_classes(model) or list(getattr(model, "classes_", []))


def scoring_of(model: Any, output: Output | None) -> tuple[str, Output]:
    """The method that gives a model's scores, and what they are. `output` is the user's word on that."""
    if output == "value" and has_points(model):
        return "score", output
    last = last_step(model)
    if framework_of(last) == "lightgbm" and predicts_raw_sums(last):
        if output is None:
            raise InputError("with a loss of its own, LightGBM gives raw scores; say what they are with model_output")
        return "decision_function" if offers(model, "decision_function") else "predict", output
    # One-against-one scores belong to pairs of classes.
    is_pairwise = getattr(last, "decision_function_shape", "") == "ovo" and len(own_classes(model)) > 2
    if offers(model, "predict_proba"):
        return "predict_proba", "logit" if has_raw_logits(last) else "probability"
    if offers(model, "decision_function") and not is_pairwise:
        return "decision_function", "logit"
    if hasattr(model, "predict"):
        if is_statsmodels_result(model):
            reader_module(model).refuse_offsets(model.model)
        return "predict", output or ("probability" if own_classes(model) else predicted_output(last))
    if callable(model):
        return "__call__", output or ("logit" if framework_of(model) == "torch" else "probability")
    raise InputTypeError(f"a model is an estimator, a module, a file or a function, not {type(model).__name__}")


def predicted_output(model: Any) -> Output:
    """What `predict` gives where that is no class. The loss that the model was fitted with may say."""
    if predicts_raw_sums(model):
        return "logit" if reader_module(model).gives_logits(model) else "value"
    if is_statsmodels_result(model):
        return "probability" if reader_module(model).gives_probabilities(model.model) else "value"
    has_objective = framework_of(model) in ("xgboost", "lightgbm")
    return "probability" if has_objective and reader_module(model).gives_probabilities(model) else "value"


def refuse_several_outputs(model: Any, predicted: Any) -> None:
    """`predicted` is what `predict` gave."""
    if framework_of(model) == "xgboost" and is_booster(model):
        count = int(reader_module(model).settings_of(model)["learner_model_param"].get("num_target", 1))
    elif predicts_raw_sums(last_step(model)) and class_labels(model):
        count = 1
    else:
        shape = getattr(predicted, "shape", None) or np.shape(predicted)
        count = shape[1] if len(shape) > 1 and (hasattr(model, "get_params") or hasattr(model, "classes_")) else 1
    if count > 1:
        raise InputError(
            f"the model predicts several outputs or labels ({count}), and only one can be explained; "
            "pass a function that gives that one"
        )
