"""CPU time for a row on each kind of fitted pipeline, beside another release; and a large forest's set-up.

Each package runs in a process of its own, on one thread. A recipe whose library is absent is left out.
"""

import argparse
import json
import os
import pickle
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

from pipeline_recipes import FOREST, RECIPES, Recipe, piped

PACKAGE = Path(__file__).resolve().parent.parent / "python"
SEARCH_LIMIT = 10
"""Seconds for a row. A callback can take minutes."""
Figures = dict[str, Any]


def stated(version: str) -> dict[str, bool]:
    """The rules for the stated problem. A package before 0.3 infers nothing, and has no such key."""
    return {} if version.startswith(("0.1.", "0.2.")) else {"infer": False}


def timed(explainer: Any, rows: Any, **options: Any) -> tuple[float, Any]:
    """The CPU seconds for a row, and the statuses."""
    start = time.process_time()
    result = explainer.explain(rows, target=1, threads=1, progress=False, **options)
    return (time.process_time() - start) / len(rows), result.to_frame().cf_status


def measure(cases: Path, name: str, counts: list[int], proves: bool) -> Figures:
    """Each count of rows gets a fresh Explainer, so its time includes filling the LOF's cache."""
    elsewise = import_module("elsewise")
    try:
        model, data, accepted = RECIPES[name](cases)
    except ImportError:
        return {}
    figures: Figures = {"name": name, "search": []}
    try:
        for count in counts:
            explainer, rows = elsewise.Explainer(model, data, stated(elsewise.__version__)), data[~accepted].head(count)
            figures["search"].append(timed(explainer, rows, time_limit=SEARCH_LIMIT)[0])
    except Exception as error:
        return {"name": name, "error": type(error).__name__}
    figures["is_callback"] = "a callback" in explainer.inspect()
    if proves:
        figures["prove"], statuses = timed(explainer, rows, prove=True, time_limit=2)
        figures["proved"] = f"{statuses.isin(['optimal', 'impossible']).sum()} of {len(rows)}"
    return figures


def memory(field: str) -> float:
    """In MiB."""
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) / 1024


def set_up(path: Path) -> Figures:
    elsewise = import_module("elsewise")
    with path.open("rb") as file:
        model, data = pickle.load(file)
    # This starts the peak anew.
    Path("/proc/self/clear_refs").write_text("5")
    before, start = memory("VmRSS"), time.process_time()
    explainer = elsewise.Explainer(model, data, stated(elsewise.__version__))
    seconds = time.process_time() - start
    assert "a callback" not in explainer.inspect()
    return {"seconds": seconds, "before": before, "peak": memory("VmHWM")}


def in_process(package: Path, calls: list[list[Any]]) -> Iterator[Figures]:
    """Each call is the name of `measure` or `set_up`, a path, and the other arguments."""
    environment = os.environ | {"PYTHONPATH": str(package), "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, __file__, "--worker", json.dumps(calls, default=str)]
    output = subprocess.check_output(command, env=environment, text=True)
    return (json.loads(line) for line in output.splitlines() if line.startswith('{"'))


def work(calls: list[list[Any]]) -> None:
    warnings.simplefilter("ignore")
    functions: dict[str, Any] = {"measure": measure, "set_up": set_up}
    for name, path, *arguments in calls:
        print(json.dumps(functions[name](Path(path), *arguments)), flush=True)


def report_rows(arguments: argparse.Namespace) -> None:
    names = [name for name in RECIPES if arguments.only in name]
    counts = [arguments.other_rows, arguments.rows]
    ours = list(in_process(PACKAGE, [["measure", arguments.cases, name, counts, True] for name in names]))
    calls = [["measure", arguments.cases, name, counts[:1], False] for name in names]
    theirs = {each["name"]: each for each in in_process(arguments.other, calls)} if arguments.other else {}
    ratios = []
    print("| Pipeline | `search`, ms | `prove`, ms | Proved | The other's time over ours |\n|---|---|---|---|---|")
    for each in ours:
        if "error" in each:
            print(f"| {each['name']} | {each['error']} | | | |")
            continue
        other = theirs.get(each["name"], {"error": ""})
        beside = other.get("error")
        if beside is None:
            ratio = other["search"][0] / each["search"][0]
            ratios += [ratio] * other["is_callback"]
            beside = f"{ratio:,.0f}" if other["is_callback"] else f"{ratio:.1f}, converted"
        times = f"{each['search'][1] * 1e3:.1f} | {each['prove'] * 1e3:.1f}"
        print(f"| {each['name']} | {times} | {each['proved']} | {beside} |")
    if ratios:
        print(f"\nMedian over the {len(ratios)} that the other takes as callbacks: {statistics.median(ratios):,.0f} x")


def report_forest(arguments: argparse.Namespace) -> None:
    model, data, _ = Recipe(lambda _: piped(type(FOREST)(random_state=0)), "adult")(arguments.cases)
    print(f"The default forest on Adult has {sum(tree.tree_.node_count for tree in model[-1]):,} nodes.")
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "forest.pickle")).write_bytes(pickle.dumps((model, data)))
        (figures,) = in_process(PACKAGE, [["set_up", path]])
    print("{seconds:.1f} s; memory rises from {before:.0f} to {peak:.0f} MiB".format(**figures))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--other", type=Path, help="the folder that holds another release's package")
    parser.add_argument("--rows", type=int, default=20)
    parser.add_argument("--other-rows", type=int, default=3, help="for the comparison, as a callback is slow")
    parser.add_argument("--only", default="", help="a part of the names of the pipelines to run")
    parser.add_argument("--forest", action="store_true", help="measure the forest's set-up in their place")
    arguments = parser.parse_args()
    report_forest(arguments) if arguments.forest else report_rows(arguments)


if __name__ == "__main__":
    work(json.loads(sys.argv[2])) if sys.argv[1:2] == ["--worker"] else main()
