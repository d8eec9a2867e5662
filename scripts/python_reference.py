"""Writes the Python reference from the docstrings: `.venv/bin/python scripts/python_reference.py [PAGE]`.

It fails if a public name or argument is undocumented. An argument is documented by an entry under `Args:` or
`Attributes:`, by its name in backticks, or by being one of `Explainer.explain`, which the others share.
"""

import inspect
import os
import pkgutil
import re
import sys
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any, is_typeddict
from unittest.mock import MagicMock

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs" / "reference" / "python.md"
OPENING = [
    "# Python",
    "<!-- Written by scripts/python_reference.py. Edit the docstrings. -->",
    "These names are in the package `elsewise`, as is `__version__`.",
]
FIRST = ["Explainer", "Options", "Result", "Also", "retrained"]
CLUSTERS = ["cloudpickle", "dask", "pyspark", "pyspark.sql", "pyspark.sql.pandas.types"]
"""Their libraries are mocked, so that the page can be written without them."""
SHARED = {"rows", "rules", "certificates", "stop", "progress", "options"}
ENTRY = re.compile(r"^    (\**\w+): (.*(?:\n {8}.*)*)", re.MULTILINE)


def public_names() -> list[str]:
    top = sorted(set(import_module("elsewise").__all__) - {*FIRST, "__version__"})
    served = sorted(import_module("elsewise.serve").__all__, key=str.lower)
    return [*FIRST, *top, *(f"serve.{name}" for name in served), "spark.explain", "dask.explain"]


def is_called(member: Any) -> bool:
    """Whether a user calls it. Only `explain` makes a Result."""
    return not (is_typeddict(member) or member.__name__ == "Result" or Exception in getattr(member, "__mro__", ()))


def signature(member: Any) -> inspect.Signature:
    parameters = inspect.signature(member).parameters.values()
    return inspect.Signature([each.replace(annotation=each.empty) for each in parameters if each.name != "self"])


def one_line(text: str) -> str:
    """With a link for each page of the manual that it names."""

    def link(found: re.Match[str]) -> str:
        return f"[{Path(found[0]).stem}]({Path(os.path.relpath(ROOT / found[0], PAGE.parent)).as_posix()})"

    return re.sub(r"docs/[\w/-]+\.md", link, " ".join(text.split()))


def paragraphs(name: str, member: Any) -> Iterator[str]:
    text = inspect.cleandoc(member.__doc__ or "")
    if not text:
        sys.exit(f"{name} has no docstring")
    entries = dict(ENTRY.findall(text))
    arguments = signature(member).parameters if is_called(member) else getattr(member, "__annotations__", {})
    known = {entry.lstrip("*") for entry in entries} | set(re.findall(r"`(\w+)`", text))
    if inspect.isfunction(member) and member.__qualname__ != "Explainer.explain":
        known |= SHARED
    if lacking := [argument for argument in arguments if argument not in known]:
        sys.exit(f"{name} does not document {', '.join(lacking)}")
    if is_called(member):
        yield f"`{name}{signature(member)}`".replace("'", '"').replace("<factory>", "...")
    for block in text.split("\n\n"):
        if not block.startswith(("Args:", "Attributes:")):
            yield one_line(block)
        elif is_typeddict(member):
            yield ", ".join(f"`{entry}`" for entry in entries) + "."
        else:
            yield "\n".join(f"- `{entry}`: {one_line(meaning)}" for entry, meaning in entries.items())


def page() -> Iterator[str]:
    yield from OPENING
    for name in public_names():
        member = pkgutil.resolve_name(f"elsewise.{name}")
        yield f"## {name}"
        yield from paragraphs(name, member)
        for own, method in vars(member).items():
            if inspect.isfunction(method) and not own.startswith("_"):
                yield f"### {own}"
                yield from paragraphs(own, method)


if __name__ == "__main__":
    sys.path.insert(0, str(ROOT / "python"))
    sys.modules.update(dict.fromkeys(CLUSTERS, MagicMock()))
    content = "\n\n".join(page()) + "\n"
    Path(sys.argv[1] if sys.argv[1:] else PAGE).write_text(content, encoding="utf-8")
