"""Compares this build with another on the same rows, side by side: distances, closed proofs and CPU time."""

import argparse
import json
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from timing import BUILD, FREE

ZOO_TREES = {"xgboost": "fico", "lightgbm": "fico", "sk_forest": "german-full", "sk_boosting": "fico"}


@dataclass(frozen=True)
class Task:
    name: str
    model: Path
    data: Path
    rows: Path
    flags: str
    target: str = "1"


def tasks(cases: Path) -> list[Task]:
    def network(table: str, name: str, label: str, flags: str) -> Task:
        model = cases / table / f"{name}.onnx"
        rows = model.with_suffix(".rejected.csv")
        return Task(f"{table}/{name}, {label}", model, cases / table / "train.csv", rows, flags)

    all_tasks = [network(table, "6x200", "papers' settings", FREE) for table in ["adult", "german"]]
    all_tasks += [network(table, "6x50", "defaults", "") for table in ["adult", "german"]]
    all_tasks.append(network("fico", "2x10", "papers' settings", FREE))
    for table, name in [("german-full", "2x32"), ("adult", "6x50"), ("fico", "6x50")]:
        all_tasks.append(network(table, name, "its rules", f"--rules {cases / 'rules' / table}.toml"))
    for name, table in ZOO_TREES.items():
        model = cases / "zoo" / f"{name}.onnx"
        data = cases / table / "train.csv"
        all_tasks.append(Task(f"zoo/{name}", model, data, model.with_suffix(".rejected.csv"), ""))
    credit = cases / "give-me-credit"
    return [
        *all_tasks,
        Task(credit.name, credit / "model.txt", credit / "train.csv", credit / "rows.csv", "", target="0"),
    ]


def measure(builds: list[Path], arguments: list[str], repeats: int, out: Path) -> list[tuple[pd.DataFrame, np.ndarray]]:
    """For each build, its answers and each row's least CPU time. The builds take turns."""
    times = [
        [json.loads(subprocess.check_output([build / "elsewise_timer", *arguments]))["each"] for build in builds]
        for _ in range(repeats)
    ]
    answers = []
    for build in builds:
        subprocess.run([build / "elsewise", *arguments, "--out", out], check=True)
        answers.append(pd.read_csv(out))
    return list(zip(answers, np.min(times, axis=0), strict=True))


def report(task: Task, prove: bool, arguments: argparse.Namespace, scratch: Path) -> float:
    rows = scratch / "rows.csv"
    rows.write_text("".join(task.rows.read_text().splitlines(keepends=True)[: arguments.rows + 1]))
    words = ["explain", "--model", str(task.model), "--data", str(task.data), "--rows", str(rows), "--threads", "1"]
    words += ["--target", task.target, *arguments.flags.split()]
    words += [*task.flags.split(), *(["--prove", "--time-limit", str(arguments.time_limit)] if prove else [])]
    (ours, our_times), (theirs, their_times) = measure(
        [BUILD, arguments.other], words, arguments.repeats, scratch / "answers.csv"
    )
    both = ours.cf_distance.notna() & theirs.cf_distance.notna()
    closed = [answers.cf_status.isin(["optimal", "impossible"]) for answers in (ours, theirs)]
    # A proof that runs into the time limit says nothing about speed.
    timed = (closed[0] & closed[1]).to_numpy() if prove else np.full(len(ours), True)
    ratio = float(our_times[timed].sum() / their_times[timed].sum())
    print(
        f"| {task.name} | {'--prove' if prove else 'search'}",
        f"| {ours.cf_distance.count()} / {theirs.cf_distance.count()}",
        f"| {ours.cf_distance[both].mean() / theirs.cf_distance[both].mean():.4f}",
        f"| {closed[0].sum()} / {closed[1].sum()} | {ratio:.2f} |",
        flush=True,
    )
    return ratio


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("other", type=Path, help="the folder of the other build's elsewise and elsewise_timer")
    parser.add_argument("--rows", type=int, default=20)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--time-limit", type=float, default=2)
    parser.add_argument("--only", default="", help="a part of the names of the cases to run")
    parser.add_argument("--flags", default="", help="more flags for both builds, such as --flags=--no-infer")
    arguments = parser.parse_args()
    print("| Case | Run | Answers, this / other | Mean distance, ratio | Closed, this / other | CPU time, ratio |")
    print("|---|---|---|---|---|---|")
    chosen = [task for task in tasks(arguments.cases) if arguments.only in task.name]
    with tempfile.TemporaryDirectory() as scratch:
        for prove in [False, True]:
            ratios = [report(task, prove, arguments, Path(scratch)) for task in chosen]
            print(f"| Geometric mean | | | | | {np.exp(np.nanmean(np.log(ratios))):.2f} |", flush=True)


if __name__ == "__main__":
    main()
