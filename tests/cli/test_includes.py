"""The includes of the C++ source keep to docs/internals/architecture.md. A folder and its subfolder count as two."""

import graphlib
import re
from collections import defaultdict
from pathlib import PurePosixPath

import pytest
from harness import ROOT

PUBLIC = "include/elsewise"


def includes():
    """Each of the project's files, with each of the project's files that it includes."""
    for top in ["include", "src", "cli", "python/bindings"]:
        for path in sorted(path for path in (ROOT / top).rglob("*") if path.suffix in {".h", ".cpp"}):
            for name in re.findall(r'^\s*#\s*include\s*"(.+?)"', path.read_text(), re.MULTILINE):
                places = [folder / name for folder in [path.parent, ROOT / "include", ROOT / "src", ROOT / "cli"]]
                if found := next((place for place in places if place.exists()), None):
                    yield tuple(PurePosixPath(file.resolve().relative_to(ROOT)) for file in [path, found])


def circle_among(pairs):
    """Some folders that include each other in a circle, or None. At each depth, a folder stands for all below it."""
    pairs = [(source.parent.parts, target.parent.parts) for source, target in pairs]
    for depth in range(1, 1 + max(len(folder) for pair in pairs for folder in pair)):
        graph = defaultdict(set)
        for source, target in pairs:
            if source[:depth] != target[:depth]:
                graph["/".join(source[:depth])].add("/".join(target[:depth]))
        try:
            graphlib.TopologicalSorter(graph).prepare()
        except graphlib.CycleError as error:
            return set(error.args[1])
    return None


@pytest.mark.parametrize(
    ("lines", "circle"),
    [
        (["a/x a/b/y", "a/b/y c/z"], None),
        (["a/x a/b/y", "a/b/y a/z"], {"a", "a/b"}),
        (["a/b/x c/y", "c/y a/d/z"], {"a", "c"}),
        (["a/b/x a/c/x", "a/c/x a/d/x", "a/d/x a/b/y"], {"a/b", "a/c", "a/d"}),
    ],
)
def test_a_circle_is_found_at_any_depth(lines, circle):
    assert circle_among([tuple(map(PurePosixPath, line.split())) for line in lines]) == circle


def test_no_folders_include_each_other():
    pairs = list(includes())
    assert len(pairs) > 500
    assert circle_among(pairs) is None


def test_includes_point_down_the_table_of_layers():
    page = (ROOT / "docs/internals/architecture.md").read_text()
    tables = [text for text in page.split("\n\n") if text.startswith("| Folder")]
    top, methods = (
        [name for line in text.splitlines() for name in re.findall(r"`([\w/]+)/`", line.split("|")[1])]
        for text in tables
    )
    place = top.index("src/methods")
    layers = [*top[:place], *(f"src/methods/{name}" for name in methods), *top[place:]]
    assert layers[-1] == PUBLIC

    def height(file):
        holding = [place for place, layer in enumerate(layers) if file.is_relative_to(layer)]
        assert holding, f"{file} is in no layer of the table"
        # The table of methods lies above their folders.
        return 0.5 - place if layers[holding[0]] == "src/methods" else -holding[0]

    assert [f"{source} includes {target}" for source, target in includes() if height(source) < height(target)] == []


def test_a_models_kind_is_asked_only_where_each_kind_has_its_own_algorithm():
    asks = re.compile(r"\blone<|\bStructure::|dynamic_cast<const (Attached\w+|\w*Part)")
    allowed = [
        "src/model",
        "src/methods/bounds",
        "src/methods/methods.cpp",
        "src/shapley/model_inputs.cpp",
        "src/certificate/models.cpp",
    ]
    files = {file for pair in includes() for file in pair if not any(map(file.is_relative_to, allowed))}
    assert [str(file) for file in sorted(files) if asks.search((ROOT / file).read_text())] == []
