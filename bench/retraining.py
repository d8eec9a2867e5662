"""How many answers survive a retraining, when copies must accept them and when a threshold is raised.

The fitted models and each case's figures are kept in the cache folder, so a run can be resumed or split by --only.
"""

import argparse
import json
import pickle
import sys
import tempfile
import time
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from threadpoolctl import threadpool_limits
from timing import BUILD, STATED
from xgboost import XGBClassifier

sys.path.insert(0, str(BUILD.parent.parent / "python"))
import elsewise

TABLES = {"adult": "Adult", "fico": "FICO", "german": "German"}
MODELS = {
    "trees": XGBClassifier(n_estimators=100, max_depth=4, learning_rate=0.1, n_jobs=1, random_state=0),
    "network": MLPClassifier((32, 16), batch_size=128, max_iter=30, random_state=0),
    "logistic": LogisticRegression(max_iter=500),
}
MOST_TRAINING_ROWS = 4000
COPIES = [5, 10, 20, 40]
JUDGES = 20
THRESHOLDS = [0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 0.98]
REPEATS = 3

Figures = dict[str, Any]


@dataclass
class Fitted:
    data: pd.DataFrame
    rejected: pd.DataFrame
    """Rows that no model was trained on."""
    model: Any
    copies: list[Any]
    judges: list[Any]


def fit(table: Path, kind: str) -> Fitted:
    rows = pd.read_csv(table / "train.csv")
    labels = rows.pop("label")
    size = min(MOST_TRAINING_ROWS, len(rows) * 5 // 7)
    data, rest, known, _ = train_test_split(rows, labels, train_size=size, random_state=0)
    columns = make_column_transformer(
        (StandardScaler(), make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    model = make_pipeline(columns, MODELS[kind]).fit(data, known)
    copies = elsewise.retrained(model, data, known, COPIES[-1], seed=0, threads=1, progress=False)
    judges = elsewise.retrained(model, data, known, JUDGES, seed=1, threads=1, progress=False)
    return Fitted(data, rest[model.predict(rest) == 0], model, copies, judges)


def model_files(fitted: Fitted, folder: Path) -> list[Path]:
    """The model and its copies. From files, the time is that of the search, without the pipelines' own `predict`."""
    folder.mkdir(exist_ok=True)
    paths = [folder / f"m{place}.json" for place in range(1 + len(fitted.copies))]
    for model, path in zip([fitted.model, *fitted.copies], paths, strict=True):
        if not path.exists():
            elsewise.Explainer(model, fitted.data).save_model(path)
    return paths


def explained(explainer: elsewise.Explainer, rows: pd.DataFrame, **options: Any) -> pd.DataFrame:
    return explainer.explain(rows, target=1, threads=1, progress=False, **options).to_frame()


def judged(fitted: Fitted, answers: pd.DataFrame) -> Figures:
    """For each row, its distance and the share of the judges that accept its answer. Both are NaN without one."""
    found = answers.cf_distance.notna().to_numpy()
    survival = np.full(len(answers), np.nan)
    if found.any():
        points = answers.loc[found, fitted.data.columns].astype(fitted.data.dtypes)
        survival[found] = np.mean([judge.predict(points) for judge in fitted.judges], axis=0)
    return {"distance": list(answers.cf_distance.to_numpy(float, na_value=np.nan)), "survival": list(survival)}


def seconds_per_row(explainer: elsewise.Explainer, rows: pd.DataFrame) -> float:
    """CPU time of a whole call, in the best of a few, so with the caches full."""
    seconds = []
    for _ in range(REPEATS):
        start = time.process_time()
        explainer.explain(rows, target=1, threads=1, progress=False)
        seconds.append(time.process_time() - start)
    return min(seconds) / len(rows)


def measure(fitted: Fitted, files: list[Path], count: int, proofs: int) -> Figures:
    rows = fitted.rejected.head(count)
    figures: Figures = {"copies": {}, "thresholds": {}, "seconds": [], "proved": []}
    for copies in [0, *COPIES]:
        explainer = elsewise.Explainer(files[0], fitted.data, STATED, robust_to=files[1 : 1 + copies])
        answers = explained(explainer, rows)
        found = answers.dropna(subset="cf_distance")[fitted.data.columns]
        assert all(model.predict(found).all() for model in [fitted.model, *fitted.copies[:copies]])
        figures["copies"][copies] = judged(fitted, answers)
        for threshold in THRESHOLDS if copies == 0 else []:
            figures["thresholds"][threshold] = judged(fitted, explained(explainer, rows, threshold=threshold))
        if copies in (0, COPIES[-1]):
            figures["seconds"].append(seconds_per_row(explainer, rows))
            statuses = explained(explainer, rows.head(proofs), prove=True, time_limit=1).cf_status
            figures["proved"].append([int(statuses.isin(["optimal", "impossible"]).sum()), len(statuses)])
    return figures


def curves(figures: Figures) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Mean survival and distance by copies and by threshold, over the rows that all counts of copies answer.

    A threshold that leaves one of those rows without an answer is left out, since its means are of easier rows.
    """
    shared = np.all([np.isfinite(run["distance"]) for run in figures["copies"].values()], axis=0)

    def means(runs: Figures) -> pd.DataFrame:
        lines = {float(key): {name: np.array(run[name])[shared].mean() for name in run} for key, run in runs.items()}
        return pd.DataFrame(lines).T.dropna()

    return means(figures["copies"]), means({"0.5": figures["copies"]["0"], **figures["thresholds"]})


def equal_threshold(thresholds: pd.DataFrame, survival: float) -> str:
    """The lowest threshold whose answers survive as often, and their distance, both interpolated."""
    enough = np.flatnonzero(thresholds.survival >= survival)
    if not len(enough):
        last = thresholds.iloc[-1]
        return f"None: {last.name:g} gives {last.survival:.1%} | {last.distance:.3f} at {last.name:g}"
    pair = thresholds.iloc[max(0, enough[0] - 1) : enough[0] + 1]
    threshold, distance = (np.interp(survival, pair.survival, values) for values in (pair.index, pair.distance))
    return f"{threshold:.2f} | {distance:.3f}"


def print_tables(cases: dict[tuple[str, str], Figures]) -> None:
    print("| Table | Model | Answered | Nearest: survives | Distance | 40 copies: survives | Distance ", end="")
    print("| Threshold that survives as often | Distance |\n" + "|---" * 9 + "|")
    for (table, kind), figures in cases.items():
        copies, thresholds = curves(figures)
        distances = figures["copies"][str(COPIES[-1])]["distance"]
        ends = " | ".join(f"{line.survival:.1%} | {line.distance:.3f}" for line in copies.iloc[[0, -1]].itertuples())
        equal = equal_threshold(thresholds, copies.survival.iloc[-1])
        print(f"| {TABLES[table]} | {kind} | {np.isfinite(distances).sum()} of {len(distances)} | {ends} | {equal} |")
    print("\n| Table | Model | ms a row: one model | 40 copies | Ratio ", end="")
    print("| Proved in 1 s: one model | 40 copies |\n" + "|---" * 7 + "|")
    for (table, kind), figures in cases.items():
        one, all_copies = figures["seconds"]
        cells = [TABLES[table], kind, f"{one * 1e3:.2f}", f"{all_copies * 1e3:.2f}", f"{all_copies / one:.1f}"]
        cells += [f"{proved} of {rows}" for proved, rows in figures["proved"]]
        print(f"| {' | '.join(cells)} |")


def plot(cases: dict[tuple[str, str], Figures], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8.5, 6.5), layout="constrained")
    grid = figure.subplots(len(TABLES), len(MODELS), sharey=True)
    for (table, kind), figures in cases.items():
        axes = grid[list(TABLES).index(table), list(MODELS).index(kind)]
        copies, thresholds = curves(figures)
        axes.axhline(90, color="0.8", linewidth=1)
        axes.plot(thresholds.distance, 100 * thresholds.survival, "s--", color="#d55e00", markersize=3)
        axes.plot(copies.distance, 100 * copies.survival, "o-", color="#0072b2", markersize=4)
        axes.set_title(f"{TABLES[table]}, {kind}", fontsize=10)
        axes.spines[["top", "right"]].set_visible(False)
    labels = [f"Thresholds from 0.5 up to {THRESHOLDS[-1]}", f"0, {', '.join(map(str, COPIES))} copies"]
    figure.legend(axes.lines[1:], labels, loc="outside upper center", ncols=2, frameon=False)
    figure.supxlabel("Mean distance", fontsize=10)
    figure.supylabel("Answers that survive a retraining, %", fontsize=10)
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--cache", type=Path, default=Path(tempfile.gettempdir()) / "elsewise-retraining")
    parser.add_argument("--only", nargs="*", help="measure these anew, such as fico/trees, and no others")
    parser.add_argument("--rows", type=int, default=100)
    parser.add_argument("--proofs", type=int, default=20, help="rows to prove; each may take 1 s")
    parser.add_argument("--plot", type=Path)
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", "Stochastic Optimizer")
    arguments.cache.mkdir(parents=True, exist_ok=True)
    cases = {}
    for table in TABLES:
        for kind in MODELS:
            models, saved = (arguments.cache / f"{table}-{kind}{suffix}" for suffix in (".pickle", ".json"))
            if not saved.exists() if arguments.only is None else f"{table}/{kind}" in arguments.only:
                with threadpool_limits(1):
                    if not models.exists():
                        models.write_bytes(pickle.dumps(vars(fit(arguments.cases / table, kind))))
                    fitted = Fitted(**pickle.loads(models.read_bytes()))
                    files = model_files(fitted, models.with_suffix(""))
                    saved.write_text(json.dumps(measure(fitted, files, arguments.rows, arguments.proofs)))
            if saved.exists():
                cases[table, kind] = json.loads(saved.read_text())
    print_tables(cases)
    if arguments.plot:
        plot(cases, arguments.plot)


if __name__ == "__main__":
    main()
