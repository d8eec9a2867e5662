"""The Python reference, which a script writes from the docstrings."""

import runpy
import subprocess
import sys

import pytest
from harness import ROOT

SCRIPT = ROOT / "scripts" / "python_reference.py"


def test_the_page_is_what_the_docstrings_say(tmp_path):
    subprocess.run([sys.executable, SCRIPT, tmp_path / "python.md"], check=True)
    committed = (ROOT / "docs" / "reference" / "python.md").read_text()
    assert committed == (tmp_path / "python.md").read_text(), "run scripts/python_reference.py"


def test_an_undocumented_name_or_argument_is_refused():
    def bare():
        pass

    def partly(rows, first, second, third):
        """Takes a `first`.

        Args:
            second: Another.
        """

    paragraphs = runpy.run_path(str(SCRIPT))["paragraphs"]
    for function, words in [(bare, "bare has no docstring"), (partly, "partly does not document third$")]:
        with pytest.raises(SystemExit, match=words):
            list(paragraphs(function.__name__, function))
