"""Every sample of the README and the manual runs, and prints what the page shows.

A page's samples run in order, in a copy of examples/loan; the README's run in a copy of the checkout's root.

| A block of | Is |
| python, sh | Run. A page has one interpreter and one shell |
| text | The output of the sample before it, in which ... stands for anything |
| anything with a title | Saved under that name |
| toml | Read as rules |
| cpp, cmake | The file in tests/package that ctest builds and runs |

Commands that install or build are marked, and not run here: scripts/test-package runs the installs, and
tests/cli/test_rule_reports.py the demo's job.
"""

import doctest
import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import pytest
from harness import LOAN, ROOT, read

import elsewise

PAGES = [ROOT / "README.md", *sorted(p for p in (ROOT / "docs").rglob("*.md") if p.parent.name != "internals")]
BUILT = {"cpp": ROOT / "tests/package/outside.cpp", "cmake": ROOT / "tests/package/CMakeLists.txt"}
BLOCK = re.compile(r'^(<!-- installs or builds -->\n)?```(\w*)(?: title="(.*?)")?\n(.*?)^```$', re.M | re.S)
END = "the sample has ended"


class Block(NamedTuple):
    is_install: str
    language: str
    title: str
    text: str


class Session:
    """An interpreter that takes samples on its standard input."""

    def __init__(self, words, folder, wrap):
        paths = {"PATH": f"{folder / 'bin'}:{Path(sys.executable).parent}:{os.environ['PATH']}"}
        env = os.environ | paths | {"PYTHONPATH": str(Path(elsewise.__file__).parents[1])}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen(words, cwd=folder, env=env, text=True, start_new_session=True, **pipes)
        self.wrap = wrap

    def run(self, sample):
        print(self.wrap(sample), file=self.process.stdin, flush=True)
        output = ""
        while (line := self.process.stdout.readline()) != END + "\n":
            assert line, f"this sample failed:\n{sample}"
            output += line
        return output

    def close(self):
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.communicate()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return str(server.getsockname()[1])


def sessions(folder):
    (folder / "bin").mkdir()
    (folder / "bin/elsewise").write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m elsewise "$@"\n')
    (folder / "bin/elsewise").chmod(0o755)
    python = [sys.executable, "-u", "-c", "import sys\nnames = {}\nfor line in sys.stdin: exec(eval(line), names)"]
    port = free_port()

    def for_shell(sample):
        """A server that outlived a failed shell would keep its output open."""
        return f"trap 'kill 0' EXIT\n{sample.replace('8000', port)}\necho {END}"

    return {
        "python": Session(python, folder, lambda sample: repr(f"{sample}\nprint({END!r})")),
        "sh": Session(["bash", "-eo", "pipefail"], folder, for_shell),
    }


def inspected(rules=None):
    """The examples of rules also name some columns that the loan example lacks."""
    data = read(LOAN / "lender/past.csv")
    regions = pd.get_dummies(data.index % 3, dtype=int)
    data = data.assign(debt_ratio=data.amount / data.income, region_north=regions[0], region_south=regions[1])
    return elsewise.Explainer(lambda rows: (rows.income > 40_000).astype(float), data, rules).inspect()


def outputs(page, folder):
    """Runs the page. Gives each output that it shows, and the real one."""
    shutil.copytree(LOAN, folder / "examples/loan" if page.name == "README.md" else folder, dirs_exist_ok=True)
    interpreters, output = sessions(folder), None
    try:
        for block in (Block(*found) for found in BLOCK.findall(page.read_text())):
            if block.is_install:
                assert all((ROOT / script).exists() for script in re.findall(r"scripts/[\w-]+", block.text))
            elif block.title:
                (folder / block.title).write_text(block.text)
            elif block.language == "toml":
                (folder / "sample.toml").write_text(block.text)
                assert inspected(folder / "sample.toml") != inspected()
            elif block.language in BUILT:
                assert block.text == BUILT[block.language].read_text()
            elif block.language == "text":
                yield block.text, output
            else:
                output = interpreters[block.language].run(block.text)
    finally:
        for interpreter in interpreters.values():
            interpreter.close()


@pytest.mark.parametrize("page", [page for page in PAGES if "```" in page.read_text()], ids=lambda page: page.stem)
def test_the_samples_print_what_the_page_shows(page, tmp_path):
    assert 2 * len(BLOCK.findall(page.read_text())) == page.read_text().count("```")
    for shown, output in outputs(page, tmp_path):
        assert doctest.OutputChecker().check_output(shown, output, doctest.ELLIPSIS), f"it prints:\n{output}"


def test_the_manual_is_short():
    assert sum(len(page.read_text().split()) for page in PAGES) < 18_000
