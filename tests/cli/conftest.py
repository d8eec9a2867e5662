import importlib
import os
import sys

import pytest
from harness import ROOT, Bench


@pytest.fixture
def bench(tmp_path, request):
    return Bench(tmp_path, infers=not request.node.get_closest_marker("stated"))


@pytest.fixture(scope="session")
def score():
    """The independent judge that comes with the benchmark cases."""
    tools = ROOT.parent / "shared" / "tools"
    if not tools.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("the benchmark cases are absent")
    sys.dont_write_bytecode = True
    sys.path.append(str(tools))
    return importlib.import_module("score")
