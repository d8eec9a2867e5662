"""Runs Elsewise, or a peer, on the first rows of a case."""

import json
import os
import subprocess
import tempfile
import time
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from encoded import Array, Encoded
from numpy_pass import dense_layers
from pyscipopt import Model, quicksum
from scorer import Results
from timing import BUILD, Case

PEERS = Path(__file__).with_name("peers")
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"], "1")
# SCIP's points lie on the boundary within its tolerance, and another runtime must accept them.
SCIP_MARGIN = 1e-4


def elsewise(case: Case, count: int, flags: str) -> Results:
    """A time is the mean over fresh processes, enough to fill a second. It includes filling the LOF's cache."""
    with tempfile.TemporaryDirectory() as scratch:
        rows = case.first_rows(count, Path(scratch))
        answers = case.answers(flags, rows)
        command = [str(BUILD / "elsewise_timer"), *case.arguments(f"{flags} --threads 1", rows)]
        runs: list[list[float]] = []
        while np.sum(runs) < 1:
            runs.append(json.loads(subprocess.check_output(command))["each"])
    return [
        {
            "candidates": [] if pd.isna(answer["cf_distance"]) else [answer],
            "proved": answer["cf_status"] in ("optimal", "impossible"),
            "seconds": seconds,
        }
        for answer, seconds in zip(answers.to_dict("records"), np.mean(runs, axis=0), strict=True)
    ]


def installed(name: str, python: str) -> Path:
    """A Python of its own for a peer, whose packages would clash with ours. It is made on first use."""
    folder, requirements = BUILD.parent / "peers" / name, PEERS / f"{name}.txt"
    done = folder / requirements.name
    if not done.exists() or done.read_text() != requirements.read_text():
        # PyTorch is a download of gigabytes, so a copy that `python` has is used.
        shared = ["--system-site-packages"] * ("torch" in requirements.read_text())
        subprocess.run([python, "-m", "venv", "--clear", *shared, folder], check=True, capture_output=True)
        subprocess.run([folder / "bin" / "pip", "install", "-r", requirements], check=True, capture_output=True)
        done.write_text(requirements.read_text())
    return folder / "bin" / "python"


def peer(case: Case, count: int, name: str, method: str, python: str) -> Results:
    """Raises CalledProcessError or OSError if the peer does not install or run."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        np.savez(folder / "layers.npz", *(array for layer in dense_layers(case.model) for array in layer))
        files = [case.model, case.data, case.first_rows(count, folder), folder]
        command = [installed(name, python), PEERS / f"run_{name}.py", method, *files]
        subprocess.run(list(map(str, command)), check=True, capture_output=True, env=os.environ | ONE_THREAD)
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


def scip(case: Case, count: int) -> Results:
    encoded = Encoded(case)
    solved = [solve_with_scip(encoded, row, SCIP_MARGIN) for row in encoded.rows[:count]]
    return [{"candidates": [encoded.decode(point)], "proved": False, "seconds": seconds} for point, seconds in solved]
