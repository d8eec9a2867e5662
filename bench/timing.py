"""Runs and times the command on a case, and times calls in Python."""

import json
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd
from benchmark import BUILD, Run

FREE = "--norm 2 --continuous --lof-max off"
STATED = {"infer": False}
CLOSED = ["optimal", "impossible"]
QUIET: dict[str, Any] = {"threads": 1, "progress": False}
PAPERS_TABLES = ["adult", "fico", "german"]


@dataclass(frozen=True)
class Case:
    """Files for the command. It poses the stated problem alone, as the papers and the peers do."""

    name: str
    model: Path
    data: Path
    rows: Path
    scratch: Path
    rules: Path | None = None
    target: str = "1"

    @classmethod
    def named(cls, run: Run, name: str, count: int = 100) -> "Case":
        """For `TABLE/NETWORK`, the cases have `TABLE/train.csv`, and beside it `NETWORK.onnx` and its rejected rows."""
        model = run.cases / f"{name}.onnx"
        case = cls(name, model, model.with_name("train.csv"), model.with_suffix(".rejected.csv"), run.scratch)
        return case.first(run.rows(count))

    def __str__(self) -> str:
        return self.name

    def first(self, count: int) -> "Case":
        rows = Path(tempfile.mkdtemp(dir=self.scratch)) / "rows.csv"
        rows.write_text("".join(self.rows.read_text().splitlines(keepends=True)[: count + 1]))
        return replace(self, rows=rows)

    def with_its_rules(self) -> "Case":
        table = self.data.parent
        return replace(self, rules=table.parent / "rules" / f"{table.name}.toml")

    def arguments(self, flags: str) -> list[str]:
        files = {"model": self.model, "data": self.data, "rows": self.rows, "rules": self.rules}
        words = [f"--{flag}={path}" for flag, path in files.items() if path]
        return [*words, f"--target={self.target}", "--no-infer", *flags.split()]

    def table(self, command: str, flags: str) -> pd.DataFrame:
        out = self.scratch / "out.csv"
        subprocess.check_call([BUILD / "elsewise", command, *self.arguments(flags), f"--out={out}"])
        return pd.read_csv(out, keep_default_na=False, na_values=[""], float_precision="round_trip")

    def timed(self, flags: str, threads: int = 1) -> dict[str, Any]:
        """The figures of timer.cpp, from a fresh process."""
        command = [str(BUILD / "elsewise_timer"), "explain", *self.arguments(f"{flags} --threads {threads}")]
        figures: dict[str, Any] = json.loads(subprocess.check_output(command))
        return figures

    def seconds_per_row(self, flags: str, threads: int = 1, repeats: int = 5) -> float:
        """The mean over the rows, in the best of some fresh processes. Set-up is left out; filling caches is not."""
        runs = [self.timed(flags, threads) for _ in range(repeats)]
        return float(min(run["explain"] / len(run["each"]) for run in runs))


def seconds_of(work: Callable[[], object], clock: Callable[[], float] = time.process_time) -> float:
    start = clock()
    work()
    return clock() - start


def least_seconds(
    work: Callable[[], object], enough: float = 1, clock: Callable[[], float] = time.process_time
) -> float:
    """The best of three calls, or of fewer once they have taken `enough` seconds."""
    times: list[float] = []
    while len(times) < 3 and sum(times) < enough:
        times.append(seconds_of(work, clock))
    return min(times)


def closed(answers: pd.DataFrame) -> str:
    return f"{answers.cf_status.isin(CLOSED).sum()} of {len(answers)}"
