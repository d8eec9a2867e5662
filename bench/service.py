"""The service.

`python -m elsewise.serve` on the loan example with its rules, over loopback and with the default limits. The clients
run on the server's machine. Every reply is compared with that of the Python call, and a wrong one fails the run.

For one row, the request and the Python call take turns on 100 rejected rows, ten times over, with warm caches. *Added*
is the difference within each pair.

Under load, 32 clients ask for answers and levers, each request with rules of its own. A client asks again 50 ms after
a 503. The server's resident memory is read before, and then at six even steps.
"""

import itertools
import json
import os
import re
import statistics
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import pandas as pd
from benchmark import ROOT, Run, milliseconds, print_header, print_line

import elsewise

LOAN = ROOT / "examples" / "loan"
TARGET = "approved"
ROWS, ROUNDS = 100, 10
CLIENTS, STAGES = 32, 6
PAUSE_SECONDS = 0.05
"""After a 503. It is far below Retry-After, so that the service stays overloaded."""

Row = dict[Any, Any]


@dataclass
class Server:
    port: int
    pid: int

    def connect(self) -> closing[HTTPConnection]:
        return closing(HTTPConnection("127.0.0.1", self.port))

    def megabytes(self) -> float:
        """Resident."""
        pages = int(Path(f"/proc/{self.pid}/statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGE_SIZE") / 1e6


@dataclass
class Question:
    path: str
    body: bytes
    right_rows: list[Any]

    @classmethod
    def of(cls, path: str, row: Row, rules: dict[str, Any] | None, right_reply: str) -> "Question":
        return cls(path, json.dumps({"rows": [row], "rules": rules}).encode(), json.loads(right_reply)["rows"])

    def ask(self, connection: HTTPConnection) -> tuple[str, float]:
        """Whether the reply is right, wrong or busy, and the seconds until its last byte."""
        start = time.perf_counter()
        connection.request("POST", f"/v1/{self.path}", self.body, {"Content-Type": "application/json"})
        reply = connection.getresponse()
        content = reply.read()
        seconds = time.perf_counter() - start
        if reply.status == 503 and reply.getheader("Retry-After"):
            return "busy", seconds
        is_right = reply.status == 200 and json.loads(content)["rows"] == self.right_rows
        return "right" if is_right else "wrong", seconds


@contextmanager
def started(*flags: str) -> Iterator[Server]:
    command = [sys.executable, "-m", "elsewise.serve", f"--target={TARGET}", "--port=0", *flags]
    with subprocess.Popen(command, cwd=ROOT / "python", stderr=subprocess.PIPE, text=True) as process:
        try:
            port = next(found[1] for line in process.stderr or [] if (found := re.search(r"http://\S+:(\d+)", line)))
            yield Server(int(port), process.pid)
        finally:
            process.terminate()


def spread(seconds: list[float]) -> tuple[str, str]:
    hundredths = statistics.quantiles(seconds, n=100)
    return milliseconds(hundredths[49]), milliseconds(hundredths[94])


def report_one_row(server: Server, explainer: elsewise.Explainer, rows: list[Row]) -> Counter[str]:
    """The call and the request take turns, so that both meet the same noise. The first round only fills caches."""
    replies: Counter[str] = Counter()
    pairs = []
    with server.connect() as connection:
        for row in rows * (1 + ROUNDS):
            start = time.perf_counter()
            result = explainer.explain(row, target=TARGET, threads=1, progress=False)
            called = time.perf_counter() - start
            outcome, served = Question.of("explain", row, None, result.to_json()).ask(connection)
            replies[outcome] += 1
            pairs.append((called, served))
    pairs = pairs[len(rows) :]
    print_header("Time", "Median", "95th percentile", title=f"One row, {len(pairs):,} times")
    print_line("The Python call", *spread([called for called, _ in pairs]))
    print_line("The request", *spread([served for _, served in pairs]))
    print_line("Added", *spread([served - called for called, served in pairs]))
    return replies


def mixed_questions(explainer: elsewise.Explainer, rows: list[Row]) -> Iterator[Question]:
    for row, name in zip(rows, itertools.cycle(rows[0])):
        rules = {"frozen": [name]}
        yield Question.of("explain", row, rules, explainer.explain(row, rules=rules, target=TARGET).to_json())
        yield Question.of("levers", row, rules, explainer.levers_json(row, rules=rules, target=TARGET))


def report_load(server: Server, questions: list[Question], seconds: float) -> Counter[str]:
    end = time.monotonic() + seconds

    def client(number: int) -> list[tuple[str, float]]:
        replies = []
        own = itertools.islice(itertools.cycle(questions), number * len(questions) // CLIENTS, None)
        with server.connect() as connection:
            while time.monotonic() < end:
                replies.append(next(own).ask(connection))
                if replies[-1][0] == "busy":
                    time.sleep(PAUSE_SECONDS)
        return replies

    memory = [server.megabytes()]
    with ThreadPoolExecutor(CLIENTS) as pool:
        running = pool.map(client, range(CLIENTS))
        for _ in range(STAGES):
            time.sleep(seconds / STAGES)
            memory.append(server.megabytes())
        replies = list(itertools.chain.from_iterable(running))
    counts = Counter(outcome for outcome, _ in replies)
    columns = "Right", "503", "Wrong", "A right reply: median", "95th percentile", "Memory, MB"
    print_header(*columns, title=f"{CLIENTS} clients for {seconds:g} s")
    times = spread([taken for outcome, taken in replies if outcome == "right"])
    outcomes = (f"{counts[outcome]:,}" for outcome in ("right", "busy", "wrong"))
    print_line(*outcomes, *times, ", ".join(f"{size:.0f}" for size in memory))
    return counts


def main(run: Run) -> None:
    data = pd.read_csv(LOAN / "train.csv", keep_default_na=False)
    explainer = elsewise.Explainer(LOAN / "model.onnx", data, LOAN / "rules.toml")
    declined = data[data.pop("decision") != TARGET].head(3 * ROWS)
    is_rejected = explainer.explain(declined, target=TARGET).to_frame().cf_status != "already"
    rows = declined[is_rejected].head(run.rows(ROWS)).to_dict("records")
    files = {"model": "model.onnx", "data": "train.csv", "rules": "rules.toml"}
    with started(*(f"--{flag}={LOAN / name}" for flag, name in files.items())) as server:
        replies = report_one_row(server, explainer, rows)
        replies += report_load(server, list(mixed_questions(explainer, rows)), run.size(30, trial=1))
    if replies["wrong"]:
        sys.exit(f"{replies['wrong']} replies were wrong")
