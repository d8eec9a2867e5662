"""Runs Elsewise, or a peer, on the rows of a case."""

import json
import subprocess
import sys
import tempfile
import time
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from benchmark import CACHE
from encoded import Array, Encoded
from numpy_pass import dense_layers
from pyscipopt import Model, quicksum
from scorer import Results
from timing import CLOSED, Case

PEERS = Path(__file__).with_name("peers")
# SCIP's points lie on the boundary within its tolerance, and another runtime must accept them.
SCIP_MARGIN = 1e-4


def elsewise(case: Case, flags: str) -> Results:
    """A time is the mean over ten fresh processes, or as many as fill a second. It includes filling the LOF's cache."""
    answers = case.table("explain", flags)
    runs: list[list[float]] = []
    while len(runs) < 10 and np.sum(runs) < 1:
        runs.append(case.timed(flags)["each"])
    return [
        {
            "candidates": [] if pd.isna(answer["cf_distance"]) else [answer],
            "proved": answer["cf_status"] in CLOSED,
            "seconds": seconds,
        }
        for answer, seconds in zip(answers.to_dict("records"), np.mean(runs, axis=0), strict=True)
    ]


def installed(name: str, python: str) -> Path:
    """A Python of its own for a peer, whose packages would clash with ours. It is made from `python` on first use."""
    folder, requirements = CACHE / "peers" / name, PEERS / f"{name}.txt"
    done = folder / requirements.name
    if not done.exists() or done.read_text() != requirements.read_text():
        subprocess.run([python, "-m", "venv", "--clear", folder], check=True)
        subprocess.run([folder / "bin" / "pip", "install", "--quiet", "-r", requirements], check=True)
        done.write_text(requirements.read_text())
    return folder / "bin" / "python"


def run_peer(name: str, *arguments: str | Path, python: str = sys.executable) -> None:
    """Raises CalledProcessError or OSError if the peer does not install or run. Only then is its chatter shown."""
    command = [installed(name, python), PEERS / f"run_{name}.py", *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        print(done.stderr, file=sys.stderr)
    done.check_returncode()


def peer(case: Case, name: str, method: str, python: str = sys.executable) -> Results:
    folder = Path(tempfile.mkdtemp(dir=case.scratch))
    np.savez(folder / "layers.npz", *(array for layer in dense_layers(case.model) for array in layer))
    run_peer(name, method, case.model, case.data, case.rows, folder, python=python)
    results: Results = json.loads((folder / "results.json").read_text())
    return results


def solve_with_scip(encoded: Encoded, row: Array, margin: float, cap: int | None = None) -> tuple[Array, float]:
    """Algorithm 1 with m = 5 and the inputs as the only variables: its point, and the seconds inside the solver.

    As in `live`, up to 100 polytopes that the cap on changes leaves empty do not count. With no point, it is the row.
    """
    points: list[Array] = []
    seconds, empty, numbers = 0.0, 0, len(encoded.numbers)
    for pattern in encoded.live_polytopes(row)[1]:
        if len(points) == 5 or empty == 100:
            break
        model = Model()
        model.hideOutput()
        x = [model.addVar(lb=min(0, own), ub=max(1, own)) for own in row[:numbers]]
        for levels in encoded.levels.values():
            x += [model.addVar(vtype="B") for _ in levels]
            model.addCons(quicksum(x[-len(levels) :]) == 1)
        if cap is not None:
            moves = [model.addVar(vtype="B") for _ in range(numbers)]
            for i, side in product(range(numbers), (1, -1)):
                model.addCons(side * (x[i] - row[i]) <= (1 + abs(row[i])) * moves[i])
            model.addCons(quicksum(moves) + quicksum(1 - x[i] for i in range(numbers, len(x)) if row[i]) <= cap)
        all_slopes, offsets = encoded.piece(pattern)
        offsets[-1] -= margin
        for slopes, offset in zip(all_slopes, offsets, strict=True):
            if np.abs(slopes).max() > 1e-9:
                model.addCons(quicksum(slope * v for slope, v in zip(slopes, x, strict=True)) >= -offset)
        square = model.addVar()
        model.addCons(square >= quicksum((x[i] - row[i]) ** 2 for i in range(numbers)))
        model.setObjective(square + quicksum(1 - x[i] if row[i] else x[i] for i in range(numbers, len(x))))
        start = time.process_time()
        model.optimize()
        seconds += time.process_time() - start
        if model.getNSols():
            points.append(np.array([model.getVal(v) for v in x]))
        empty += not model.getNSols()
    return min(points, key=lambda point: float(np.linalg.norm(point - row)), default=row), seconds


def scip(case: Case) -> Results:
    encoded = Encoded(case)
    solved = [solve_with_scip(encoded, row, SCIP_MARGIN) for row in encoded.rows]
    return [{"candidates": [encoded.decode(point)], "proved": False, "seconds": seconds} for point, seconds in solved]
