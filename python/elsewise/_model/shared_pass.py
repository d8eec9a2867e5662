"""Asks a model for its scores and for its classes at about the cost of one of them. Its own methods give both."""

import copy
from collections.abc import Callable
from typing import Any

from .estimators import sklearn_class

SCORING_METHODS = ("decision_function", "predict_proba")
"""In most of scikit-learn's classifiers, `predict` calls one of these, and the second may call the first."""


def is_stock(model: Any) -> bool:
    """Whether it is one of scikit-learn's own estimators, with no method replaced."""
    return bool(sklearn_class(model)) and not vars(model).keys() & {"predict", *SCORING_METHODS}


def at_last_step(model: Any, given: Any) -> tuple[Any, Any]:
    """The last step within pipelines and searches, and its input. imbalanced-learn skips steps, so it stays whole."""
    if is_stock(model) and "best_estimator_" in vars(model):
        return at_last_step(model.best_estimator_, given)
    if not is_stock(model) or type(model).__module__ != "sklearn.pipeline":
        return model, given
    *transformers, last = (step for _, step in model.steps)
    for step in transformers:
        if step not in (None, "passthrough"):
            given = step.transform(given)
    return at_last_step(last, given)


def once(method: Callable[..., Any], inputs: list[Any]) -> Callable[..., Any]:
    """The method, which runs only once for all of these equal inputs."""
    results: list[Any] = []

    def remembered(given: Any, *arguments: Any, **keywords: Any) -> Any:
        if arguments or keywords or not any(given is known for known in inputs):
            return method(given, *arguments, **keywords)
        if not results:
            results.append(method(given))
        return copy.deepcopy(results[0])

    return remembered


def call_together(model: Any, methods: list[str], given: Any) -> list[Any]:
    """What each method gives. The model is left as it is."""
    model, given = at_last_step(model, given)
    # A model may write into what it is given.
    inputs = [*(copy.deepcopy(given) for _ in methods[1:]), given]
    if is_stock(model):
        model = copy.copy(model)
        vars(model).update(
            {name: once(getattr(model, name), inputs) for name in SCORING_METHODS if hasattr(model, name)}
        )
    return [getattr(model, method)(own) for method, own in zip(methods, inputs, strict=True)]
