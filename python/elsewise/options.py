"""Keywords, as the library takes them."""

import math
from collections.abc import Hashable, Mapping, Sequence, Set
from typing import Any, Literal, TypedDict

import pandas as pd

from . import _core
from ._data.frames import to_text
from .errors import InputTypeError

Method = Literal["search", "live", "mip", "cadex", "fimap", "observed", "pgd", "grace", "lore", "relax"]
Output = Literal["probability", "logit", "value"]
NORMS = {1: _core.Norm.one, 2: _core.Norm.two, math.inf: _core.Norm.infinity, "inf": _core.Norm.infinity}
FOR_REASONS = ("target", "threshold", "threads", "seed")
NOT_FOR_LEVERS = ("method", "options", "prove", "ranges", "polytopes", "cold_start")


class Options(TypedDict, total=False):
    """The keywords of a call. Each is the flag of its name, with the same default; see docs/reference/command.md.

    `target` has no default. It is a class; a set of classes, such as `{"A", "B"}`; "opposite"; or an interval, as
    `"12..13"`, `(12, 13)` or `[12, None]`. An open end is `None` or infinite.

    Attributes:
        target: What is wanted.
        threshold: The wanted class's probability, or the sum of a set's, must exceed this.
        method: How to look.
        norm: How changes add up to a distance: 1, 2 or "inf".
        continuous: Lets whole-number columns take fractions.
        max_changes: The most features that an answer may change.
        options: Different answers for each row.
        lof_max: The largest local outlier factor of an answer: a number, "auto" or "off".
        lof_neighbors: The LOF's k.
        lof_norm: The LOF's metric.
        polytopes: How many `live` searches, or "all".
        cold_start: Starts `mip` with no answer, in place of that of `search`.
        prove: Goes on until the answer is proved closest, or proved not to exist.
        ranges: Adds a proved interval for each changed number.
        gap: The share of its distance within which an answer is optimal.
        time_limit: Seconds for each row.
        threads: At most this many; 0 for all cores.
        seed: Seeds the random probes and training.
    """

    target: str | int | float | Set[Any] | Sequence[float | None] | None
    threshold: float | None
    method: Method
    norm: float | Literal["inf"]
    continuous: bool
    max_changes: int | None
    options: int
    lof_max: float | Literal["auto", "off"]
    lof_neighbors: int
    lof_norm: float | Literal["inf"]
    polytopes: int | Literal["all"]
    cold_start: bool
    prove: bool
    ranges: bool
    gap: float
    time_limit: float | None
    threads: int
    seed: int


def choose(keyword: str, value: Any, choices: Mapping[Any, Any]) -> Any:
    if not isinstance(value, Hashable):
        raise InputTypeError(f"{keyword} cannot be {value!r}")
    if value not in choices:
        raise _core.InputError(f"{keyword} is {value!r}, but must be one of {list(choices)}")
    return choices[value]


def to_output(output: str) -> _core.ModelOutput:
    chosen: _core.ModelOutput = choose("model_output", output, _core.ModelOutput.__members__)
    return chosen


def to_target(target: Any) -> str:
    if isinstance(target, pd.Interval):
        target = target.left, target.right
    if not pd.api.types.is_list_like(target):
        return "" if target is None else to_text(target)
    ends = list(target)
    if isinstance(target, tuple) and len(ends) == 1:
        return to_target(ends[0])
    if isinstance(target, Set | Mapping) or len(ends) != 2 or any(map(pd.api.types.is_list_like, ends)):
        raise _core.InputError(
            f"target is {target!r}, but must be a class, or an interval's two ends, low and high; "
            "only the target of a call may be a set of classes, in braces"
        )
    return "..".join(
        "" if end is None or str(end) == far else str(end) for end, far in zip(ends, ["-inf", "inf"], strict=True)
    )


def to_classes(target: Set[Any]) -> list[str]:
    if not target:
        raise _core.InputError("target is an empty set, but must hold a class")
    return sorted(map(to_text, target))


def to_options(keywords: Mapping[str, Any], output: Output | None, saved: _core.Options | None = None) -> _core.Options:
    options = saved or _core.Options()
    if output is not None:
        options.model_output = to_output(output)
    for keyword, value in keywords.items():
        if keyword not in Options.__annotations__:
            raise InputTypeError(f"{keyword!r} is not an option; they are {', '.join(Options.__annotations__)}")
        if keyword == "target":
            if isinstance(value, Set):
                options.target, options.targets = "", to_classes(value)
            elif value is not None:
                options.target, options.targets = to_target(value), []
        elif keyword == "lof_max" and isinstance(value, str):
            options.lof.enabled, options.lof.max = choose(keyword, value, {"auto": True, "off": False}), None
        elif keyword == "polytopes" and isinstance(value, str) and value == "all":
            options.polytopes = None
        else:
            options.lof.enabled |= keyword == "lof_max"
            owner = options.lof if keyword.startswith("lof_") else options
            try:
                setattr(
                    owner, keyword.removeprefix("lof_"), choose(keyword, value, NORMS) if "norm" in keyword else value
                )
            except TypeError:
                raise InputTypeError(f"{keyword} cannot be {value!r}") from None
    return options
