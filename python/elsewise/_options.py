"""Keywords and rules, as the library takes them."""

import json
import math
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, TypedDict

from . import _core

Method = Literal["search", "live", "mip", "cadex", "fimap", "observed", "pgd", "grace"]
Output = Literal["probability", "logit", "value"]
Rules = Mapping[str, Any] | str | os.PathLike[str] | None
NORMS = {1: _core.Norm.one, 2: _core.Norm.two, math.inf: _core.Norm.infinity, "inf": _core.Norm.infinity}


class Options(TypedDict, total=False):
    """The keywords of `Explainer.explain`. Each mirrors the flag of its name, and has the same default.

    Attributes:
        target: The wanted class; "opposite"; or for a value an interval, as "12..13", (12, 13) or (12, None).
        threshold: The wanted class's probability must exceed this.
        method: How to look.
        norm: How changes add up to a distance: 1, 2 or "inf".
        continuous: Lets whole-number columns take fractions.
        max_changes: The most features that an answer may change.
        options: Different answers for each row.
        lof_max: The largest local outlier factor of an answer: a number, "auto" or "off".
        lof_neighbors: The LOF's k.
        lof_norm: The LOF's metric.
        polytopes: How many `live` searches, or "all".
        prove: Goes on until the answer is proved closest, or proved not to exist.
        ranges: Adds a proved interval for each changed number.
        gap: The share of its distance within which an answer is optimal.
        time_limit: Seconds for each row.
        threads: At most this many; 0 for all cores.
        seed: Seeds the random probes and training.
    """

    target: str | int | float | tuple[float | None, float | None] | None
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
    prove: bool
    ranges: bool
    gap: float
    time_limit: float | None
    threads: int
    seed: int


def choose(keyword: str, value: Any, choices: Mapping[Any, Any]) -> Any:
    if value not in choices:
        raise _core.InputError(f"{keyword} is {value!r}, but must be one of {list(choices)}")
    return choices[value]


def to_output(output: str) -> _core.ModelOutput:
    chosen: _core.ModelOutput = choose("model_output", output, _core.ModelOutput.__members__)
    return chosen


def to_options(keywords: Mapping[str, Any], output: Output | None, saved: _core.Options | None = None) -> _core.Options:
    options = saved or _core.Options()
    if output is not None:
        options.model_output = to_output(output)
    for keyword, value in keywords.items():
        if keyword not in Options.__annotations__:
            raise TypeError(f"{keyword!r} is not an option; they are {', '.join(Options.__annotations__)}")
        if keyword == "target":
            ends = value if isinstance(value, tuple) else [value]
            options.target = "..".join("" if end is None else str(end) for end in ends)
        elif keyword == "lof_max" and isinstance(value, str):
            options.lof.enabled, options.lof.max = choose(keyword, value, {"auto": True, "off": False}), None
        elif keyword == "polytopes" and value == "all":
            options.polytopes = None
        else:
            options.lof.enabled |= keyword == "lof_max"
            owner = options.lof if keyword.startswith("lof_") else options
            try:
                setattr(
                    owner, keyword.removeprefix("lof_"), choose(keyword, value, NORMS) if "norm" in keyword else value
                )
            except TypeError:
                raise TypeError(f"{keyword} cannot be {value!r}") from None
    return options


def to_toml(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{to_toml(str(key))} = {to_toml(part)}" for key, part in value.items()) + "}"
    if isinstance(value, Iterable) and not isinstance(value, str):
        return "[" + ", ".join(map(to_toml, value)) + "]"
    return json.dumps(value.item() if hasattr(value, "item") else value, ensure_ascii=False)


def rules_text(rules: Rules) -> tuple[str, str]:
    """The rules as TOML, and their name for messages."""
    if rules is None or isinstance(rules, Mapping):
        return "".join(f"{to_toml(key)} = {to_toml(value)}\n" for key, value in (rules or {}).items()), "rules"
    return _core.rules_text(Path(rules)), os.fspath(rules)
