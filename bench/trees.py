"""`search` and `--prove` on tree ensembles, beside treecf and oceanpy. The peers run in a Python of their own."""

import argparse
import json
import pickle
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xgboost
from skl2onnx import to_onnx
from sklearn.ensemble import RandomForestClassifier
from timing import BUILD

FLAGS = ["--continuous", "--lof-max", "off", "--threads", "1"]
SECONDS = 10


def train(cases: Path, folder: Path, count: int) -> dict[str, Path]:
    """Saves the data, and for each model its file, a pickle for the peers, and the first rows that it rejects."""
    table = pd.read_csv(cases / "fico" / "train.csv")
    labels = table.pop("label")
    numbers = table.select_dtypes("number")
    data = (numbers - numbers.min()) / (numbers.max() - numbers.min())
    data.to_csv(folder / "data.csv", index=False)
    forest = RandomForestClassifier(100, max_depth=6, random_state=0).fit(data, labels)
    boosted = xgboost.XGBClassifier(n_estimators=100, max_depth=4, n_jobs=1, random_state=0).fit(data, labels)
    files = {"forest": folder / "forest.onnx", "XGBoost": folder / "boosted.json"}
    files["forest"].write_bytes(to_onnx(forest, data.to_numpy(np.float32)[:1]).SerializeToString())
    boosted.save_model(files["XGBoost"])
    for model, path in zip([forest, boosted], files.values(), strict=True):
        rows = data[model.predict(data) == 0].head(count)
        rows.to_csv(path.with_suffix(".csv"), index=False)
        path.with_suffix(".pickle").write_bytes(pickle.dumps((model, data.to_dict("list"), rows.to_numpy().tolist())))
    return files


def ours(model: Path, *flags: str) -> pd.DataFrame:
    words = ["explain", "--model", str(model), "--data", str(model.with_name("data.csv"))]
    words += ["--rows", str(model.with_suffix(".csv")), *FLAGS, *flags]
    run = json.loads(subprocess.check_output([str(BUILD / "elsewise_timer"), *words]))
    return pd.DataFrame({"seconds": run["each"], "distance": run["distances"], "closed": run["closed"]}, dtype=float)


def peer(python: Path, name: str, model: Path) -> pd.DataFrame:
    script = Path(__file__).with_name("tree_peers.py")
    output = subprocess.check_output([python, script, name, model.with_suffix(".pickle"), str(SECONDS)])
    return pd.DataFrame(json.loads(output.splitlines()[-1]), dtype=float)


def report(label: str, theirs: Any, mine: Any, is_exact: bool) -> None:
    answered = theirs.distance.notna() & mine.distance.notna()
    timed = (theirs.closed * mine.closed > 0) if is_exact else answered
    cells = [label, f"{theirs.distance.count()}", f"{theirs.closed.sum():.0f}" if is_exact else ""]
    cells.append(f"{theirs.distance[answered].mean():.4f}; ours {mine.distance[answered].mean():.4f}")
    cells.append(f"{(mine.distance > theirs.distance * 1.01 + 1e-5).sum()}")
    seconds, own = theirs.seconds[timed].mean(), mine.seconds[timed].mean()
    cells.append(f"{seconds * 1e3:,.0f} ms; ours {own * 1e3:,.1f} ms: {seconds / own:,.0f} x" if timed.any() else "")
    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("peers", type=Path, help="a Python 3.12 with bench/tree_peers.txt installed")
    parser.add_argument("--rows", type=int, default=20)
    arguments = parser.parse_args()
    print("| Model, tool | Answered | Closed | Mean distance | Rows where ours is farther | Mean time |")
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for kind, model in train(arguments.cases, Path(scratch), arguments.rows).items():
            searched, proved = ours(model), ours(model, "--prove", "--time-limit", str(SECONDS))
            closed = f"{proved.distance.count()} | {proved.closed.sum():.0f} | {proved.distance.mean():.4f}"
            print(f"| {kind}, our `--prove` | {closed} | | {proved.seconds.mean() * 1e3:,.0f} ms |", flush=True)
            report(f"{kind}, treecf's heuristic", peer(arguments.peers, "heuristic", model), searched, False)
            report(f"{kind}, treecf's exact search", peer(arguments.peers, "exact", model), proved, True)
            report(f"{kind}, oceanpy's CP-SAT", peer(arguments.peers, "cp-sat", model), proved, True)


if __name__ == "__main__":
    main()
