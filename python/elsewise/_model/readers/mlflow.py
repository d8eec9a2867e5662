"""A loaded MLflow model is the model inside it. Nothing is read from its files."""

from typing import Any

FLAVOURS = ("catboost", "lightgbm", "pytorch", "sklearn", "statsmodels", "xgboost")
"""Their wrappers only call the model. Any other may have code of its own, and stays as it is."""


def is_loaded(model: Any) -> bool:
    return (type(model).__module__, type(model).__name__) == ("mlflow.pyfunc", "PyFuncModel")


def inner_model(model: Any) -> Any:
    loader = model.metadata.flavors["python_function"].get("loader_module", "")
    return model.get_raw_model() if loader.removeprefix("mlflow.") in FLAVOURS else model


def signature_columns(model: Any) -> list[Any]:
    schema = model.metadata.get_input_schema()
    return list(schema.input_names()) if schema and not schema.is_tensor_spec() and schema.has_input_names() else []
