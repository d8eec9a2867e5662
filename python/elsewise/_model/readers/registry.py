"""Finds and runs the reader that catalogue.py lists for a step.

A reader's file is imported when a model needs it, and so is its library.

A transformer's reader is `(step, Table) -> Table`. A model's is `(model, Table, method) -> Outputs`, where `method` is
`predict_proba`, `decision_function` or `predict`.
"""

from collections.abc import Callable
from importlib import import_module
from typing import Any

from .catalogue import MODELS, TRANSFORMERS
from .table import Table, width_of
from .values import Coded, Outputs, UnreadableError


def by_class(table: dict[str, str]) -> dict[tuple[str, str], str]:
    groups = [(reader, *group.split(":")) for reader, groups in table.items() for group in groups.split(";")]
    return {(library.strip(), name): reader for reader, library, names in groups for name in names.split()}


TRANSFORMER_READERS, MODEL_READERS = by_class(TRANSFORMERS), by_class(MODELS)


def library_class(step: Any) -> tuple[str, str]:
    return class_key(type(step))


def class_key(kind: type) -> tuple[str, str]:
    """Its library and name."""
    return kind.__module__.partition(".")[0], kind.__name__


def reader_of(step: Any, readers: dict[tuple[str, str], str]) -> Callable[..., Any]:
    if (key := library_class(step)) not in readers:
        for library, name in map(class_key, type(step).__mro__):
            if (library, name) in readers and library != key[0]:
                raise UnreadableError(step, f"a subclass of {name} may compute something else")
        raise UnreadableError(step, "there is no reader for it")
    module, function = readers[key].split(".")
    reader: Callable[..., Any] = getattr(import_module(f"{__package__}.{module}"), function)
    return reader


def run(step: Any, readers: dict[tuple[str, str], str], *arguments: Any) -> Any:
    """A reader relies on a library's attributes, which another version of it may lack."""
    try:
        return reader_of(step, readers)(step, *arguments)
    except (UnreadableError, MemoryError):
        raise
    except Exception as error:
        raise UnreadableError(step, f"of {type(error).__name__}: {error}".partition("\n")[0]) from error


def read_transformer(step: Any, table: Table) -> Table:
    if step is None or (isinstance(step, str) and step == "passthrough"):
        return table
    try:
        result: Table = run(step, TRANSFORMER_READERS, table)
    except UnreadableError:
        # Whatever a step does to a single category, the probe shows it.
        if not all(isinstance(value, Coded) for value in table.values):
            raise
        if len({value.column for value in table.values if isinstance(value, Coded)}) != 1:
            raise
        return of_one_category(step, table)
    return result


def of_one_category(step: Any, table: Table) -> Table:
    coded = [table.as_category(place, step) for place in range(len(table))]
    # Such a step need not treat all unknown levels alike.
    table.probe.columns[coded[0].column].takes_unknown = False
    try:
        output = table.after(step.transform)
    except Exception as error:
        raise UnreadableError(step, "it cannot transform every level") from error
    return output.holding(coded[:1] * width_of(output.rows), step)


def read_model(model: Any, table: Table, method: str) -> Outputs:
    outputs: Outputs = run(model, MODEL_READERS, table, method)
    return outputs
