"""Runs benchmarks, each in a fresh process, and writes their results and plots.

A benchmark is a module whose `main` prints Markdown tables. Its docstring gives the result's title and method.
One that fails keeps its last result, and leaves what it had printed in build/bench.
"""

import argparse
import multiprocessing
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
import time
import warnings
from contextlib import redirect_stdout
from datetime import date
from importlib import import_module
from pathlib import Path

from benchmark import CACHE, ROOT, Run

USUAL = [
    *["compare", "tree_proofs", "inferred", "reasons", "certificates", "hard_proofs", "scale", "production"],
    *["python_overhead", "service", "retraining", "pipelines", "callbacks"],
    *["speed", "rules", "kernel", "falbogowski"],
]
"""The most important come first."""
ONLY_BY_NAME = ["features", "live_speed", "miss_rate", "tsiourvas"]
DRAFTS, RESULTS, IMAGES = ROOT / "build" / "bench", ROOT / "bench" / "results", ROOT / "docs" / "images"
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"], "1")


def processor() -> str:
    fields = dict(re.findall(r"^(.+?)\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
    details = [f"{key.removeprefix('cpu ')} {fields[key]}" for key in ("cpu family", "model") if key in fields]
    vectors = {"avx512f": "AVX-512", "avx2": "AVX2"}
    details += [name for flag, name in vectors.items() if flag in fields.get("flags", "").split()][:1]
    name = fields.get("model name", platform.machine())
    return f"{len(os.sched_getaffinity(0))} cores of {name}" + (f" ({', '.join(details)})" if details else "")


def commit() -> str:
    def git(*words: str) -> str:
        return subprocess.run(["git", *words], cwd=ROOT, capture_output=True, text=True).stdout.strip()

    is_edited = git("status", "--porcelain", "--", ".", ":!docs", ":!*.md")
    return (git("rev-parse", "--short", "HEAD") or "unknown") + (", with uncommitted changes" if is_edited else "")


def write_draft(name: str, run: Run, origin: str) -> None:
    warnings.simplefilter("ignore")
    benchmark = import_module(name)
    title, method = str(benchmark.__doc__).strip().split("\n\n", 1)
    with (run.draft / f"{name}.md").open("w") as draft, redirect_stdout(draft):
        print(f"# {title.removesuffix('.')}\n\n{method}\n")
        print(f"Written by `scripts/bench CASES {name}` {origin}.")
        print("[The benchmarks' README](../README.md) has the cases and the terms.")
        benchmark.main(run)


def has_measured(name: str, arguments: argparse.Namespace, origin: str) -> bool:
    draft = DRAFTS / name
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as scratch:
        cases, models = arguments.cases.resolve(), arguments.models.resolve()
        run = Run(cases, models, Path(scratch), draft, arguments.rows, arguments.tree_python)
        process = multiprocessing.get_context("spawn").Process(target=write_draft, args=(name, run, origin))
        process.start()
        process.join()
    return process.exitcode == 0


def publish(name: str) -> None:
    RESULTS.mkdir(exist_ok=True)
    for path in (DRAFTS / name).iterdir():
        shutil.move(path, (RESULTS if path.suffix == ".md" else IMAGES) / path.name)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("scripts/bench", description=__doc__)
    parser.add_argument("cases", type=Path, metavar="CASES", help="the folder of tables and networks")
    names = f"by default {', '.join(USUAL)}; only by name {', '.join(ONLY_BY_NAME)}"
    parser.add_argument("names", nargs="*", metavar="NAME", default=USUAL, help=names)
    parser.add_argument("--rows", type=int, help="a trial on so many rows and small inputs; it stays in build/bench")
    parser.add_argument("--models", type=Path, default=CACHE / "models", help="for production (default: %(default)s)")
    parser.add_argument("--tree-python", default="python3.12", help="3.12 or later, to install treecf and oceanpy")
    arguments = parser.parse_intermixed_args()
    if not arguments.cases.is_dir():
        parser.error(f"CASES is {arguments.cases}, which is no folder")
    if unknown := [name for name in arguments.names if name not in USUAL + ONLY_BY_NAME]:
        parser.error(f"no benchmark is named {unknown[0]}; they are {', '.join(USUAL + ONLY_BY_NAME)}")
    if arguments.rows is not None and arguments.rows < 1:
        parser.error(f"--rows is {arguments.rows}, but must be at least 1")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    # Each benchmark's process inherits both.
    os.environ.update(ONE_THREAD)
    sys.path.insert(1, str(ROOT / "python"))
    origin, failed = f"on {date.today()}, at commit {commit()}, on {processor()}", []
    for name in arguments.names:
        start = time.monotonic()
        if not has_measured(name, arguments, origin):
            failed.append(name)
        elif arguments.rows is None:
            publish(name)
        print(f"{name}: {'failed' if name in failed else 'done'} in {time.monotonic() - start:.0f} s", flush=True)
    if failed:
        sys.exit(f"failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
