"""The boundary at which bad input becomes an InputError, and the library's messages get Python's words."""

import functools
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, ParamSpec, TypeVar

import numpy as np
import pandas as pd

from ._core import InputError, methods

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")


class InputTypeError(InputError, TypeError):
    """An argument of the wrong type, or an unknown keyword."""


class InputFileError(OSError, InputError):
    """A file that cannot be opened."""


class InputFileNotFoundError(InputFileError, FileNotFoundError):
    """A file that does not exist."""


@contextmanager
def opening_files() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        kind = InputFileNotFoundError if isinstance(error, FileNotFoundError) else InputFileError
        raise kind(error.errno, error.strerror, error.filename) from None


NUMBER = r"\d+(?:\.\d+)?"
VALUES = {
    "method": "|".join(methods),
    "model_output": "probability|logit|value",
    "target": "opposite",
    "norm": f"inf|{NUMBER}",
    "lof_norm": f"inf|{NUMBER}",
    "lof_max": f"off|auto|{NUMBER}",
    "polytopes": f"all|{NUMBER}",
}
"""The values that a message may give after a flag, by keyword."""
SWITCHES = ["prove", "ranges", "continuous", "cold_start", "cross"]
KEYWORDS = [*VALUES, *SWITCHES, "threshold", "max_changes", "options", "lof_neighbors", "gap", "time_limit", "threads"]
KEYWORDS += ["seed", "features", "by", "reference", "id", "out", "write_mip"]
KEYWORDS += ["its_target", "its_features"]
FILE_ADVICE = {
    "separator": "",
    "columns": "",
    "encoding": "; save the file as UTF-8",
    "decimal": "; convert the column to numbers",
    "percent": "; convert the column to numbers",
    "missing": "; make it None or NaN if it stands for a missing cell",
}
"""Flags for reading files have no keyword. This replaces the clause that names one."""

FLAG = "--(?:{})(?![\\w-])".format("|".join(word.replace("_", "-") for word in [*KEYWORDS, *FILE_ADVICE]))
VALUE_LISTS = "|".join(
    rf"--{keyword.replace('_', '-')} (?:{value})\b(?:(?:, | or |, or )(?:{value})\b)*"
    for keyword, value in VALUES.items()
)
FILE_CLAUSE = '; [^;"]*?--(?P<file_flag>{})\\b[^;"]*'.format("|".join(FILE_ADVICE))


def texts_in(given: Any, depth: int = 8) -> Iterator[str]:
    """The user's own texts among some arguments: labels, cells, rules and paths."""
    if isinstance(given, str | os.PathLike):
        yield str(given)
    elif depth > 0:
        parts: Iterable[Any] = ()
        if isinstance(given, pd.DataFrame):
            parts = [*map(str, given.columns), *(cells.to_numpy() for _, cells in given.items())]
        elif isinstance(given, Mapping | pd.Series):
            parts = given.items()
        elif isinstance(given, np.ndarray):
            parts = given.flat if given.dtype.kind in "OUT" else ()
        elif isinstance(given, list | tuple | set):
            parts = given
        for part in parts:
            yield from texts_in(part, depth - 1)


def as_keyword(found: re.Match[str]) -> str:
    if found["file_flag"]:
        return FILE_ADVICE[found["file_flag"]]
    if not found["flag"]:
        return found[0]
    flag, _, values = found["flag"].partition(" ")
    keyword = flag.removeprefix("--").replace("-", "_")
    if keyword.startswith("its_"):
        return f"Also({keyword.removeprefix('its_')}=...)"
    if values:
        return f"{keyword}=" + re.sub(r"\b(?!or\b)[a-z]+", r'"\g<0>"', values)
    if keyword in SWITCHES:
        return f"{keyword}=True"
    is_subject = found.start() == 0 or keyword == "write_mip"
    return keyword if is_subject else f"{keyword}=..."


def in_python(messages: list[str], *given: Any) -> list[str]:
    """The messages with keywords in place of flags. What is quoted stays, and so does any text among `given`."""
    if not any("--" in message for message in messages):
        return messages
    own = sorted({text for text in texts_in(given) if '"' in text or re.search(FLAG, text)}, key=len, reverse=True)
    kept = [f'"{re.escape(text)}"' for text in own]
    # No message starts with a name of the user's, except with a path.
    kept += [("(?!^)" if re.fullmatch(FLAG, text) else "") + re.escape(text) for text in own if re.search(FLAG, text)]
    pattern = re.compile("|".join([*kept, '"[^"]*"', FILE_CLAUSE, rf"(?<![\w/.-])(?P<flag>{VALUE_LISTS}|{FLAG})"]))
    return [pattern.sub(as_keyword, message) for message in messages]


def speaks_python(method: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """For a public method. Its arguments and its object's fields are the user's texts."""

    @functools.wraps(method)
    def reworded(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Returned:
        try:
            return method(*arguments, **keywords)
        except InputError as error:
            if not isinstance(error, OSError):
                error.args = tuple(in_python([str(error)], vars(arguments[0]), arguments, keywords))
            raise

    return reworded
