"""How many answers survive a retraining.

Each model is fitted on at most 4,000 rows: 100 boosted trees of depth 4, a network of 32 and 16 units, or a logistic
regression. With `infer = false`, it explains up to 100 unseen rows that it rejects. An answer's *survival* is the share
of 20 further retrainings that accept it, which the search never saw.

An answer is made safer either by *copies*, which `elsewise.retrained` fits and which must accept it too, or by a higher
threshold. Means are over the rows that every count of copies answers, and a threshold that leaves one of those without
an answer is left out. The *threshold that survives as often* as 40 copies, and its distance, are interpolated.

The times are CPU times of `search` on one thread, with the models read from files and the caches full. The proofs are
of the first 20 rows.
"""

from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from benchmark import Run, milliseconds, print_header, print_line
from fitting import piped, read
from matplotlib.figure import Figure
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from timing import QUIET, STATED, closed, least_seconds
from xgboost import XGBClassifier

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
ROWS, PROOFS = 100, 20

Figures = dict[str, Any]


@dataclass
class Fitted:
    data: pd.DataFrame
    rejected: pd.DataFrame
    """Rows that no model was trained on."""
    model: Any
    copies: list[Any]
    judges: list[Any]


def fit(run: Run, table: str, kind: str) -> Fitted:
    rows, labels = read(run.cases, table)
    size = min(MOST_TRAINING_ROWS, len(rows) * 5 // 7)
    data, rest, known, _ = train_test_split(rows, labels, train_size=size, random_state=0)
    model = piped(MODELS[kind]).fit(data, known)
    copies = elsewise.retrained(model, data, known, run.size(COPIES[-1], trial=2), seed=0, **QUIET)
    judges = elsewise.retrained(model, data, known, run.size(JUDGES, trial=2), seed=1, **QUIET)
    return Fitted(data, rest[model.predict(rest) == 0].head(run.rows(ROWS)), model, copies, judges)


def model_files(fitted: Fitted, folder: Path) -> list[Path]:
    """The model and its copies. From files, the time is that of the search, without the pipelines' own `predict`."""
    paths = [folder / f"m{place}.json" for place in range(1 + len(fitted.copies))]
    for model, path in zip([fitted.model, *fitted.copies], paths, strict=True):
        elsewise.Explainer(model, fitted.data).save_model(path)
    return paths


def explained(explainer: elsewise.Explainer, rows: pd.DataFrame, **options: Any) -> pd.DataFrame:
    return explainer.explain(rows, target=1, **QUIET, **options).to_frame()


def judged(fitted: Fitted, answers: pd.DataFrame) -> Figures:
    """For each row, its distance and the share of the judges that accept its answer. Both are NaN without one."""
    found = answers.cf_distance.notna().to_numpy()
    survival = np.full(len(answers), np.nan)
    if found.any():
        points = answers.loc[found, fitted.data.columns].astype(fitted.data.dtypes)
        survival[found] = np.mean([judge.predict(points) for judge in fitted.judges], axis=0)
    return {"distance": list(answers.cf_distance.to_numpy(float, na_value=np.nan)), "survival": list(survival)}


def measure(fitted: Fitted, files: list[Path]) -> Figures:
    rows = fitted.rejected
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
            seconds = least_seconds(partial(explainer.explain, rows, target=1, **QUIET))
            figures["seconds"].append(seconds / len(rows))
            figures["proved"].append(closed(explained(explainer, rows.head(PROOFS), prove=True, time_limit=1)))
    return figures


def curves(figures: Figures) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Mean survival and distance by copies and by threshold, over the rows that all counts of copies answer.

    A threshold that leaves one of those rows without an answer is left out, since its means are of easier rows.
    """
    shared = np.all([np.isfinite(run["distance"]) for run in figures["copies"].values()], axis=0)

    def means(runs: dict[float, Figures]) -> pd.DataFrame:
        lines = {float(key): {name: np.array(run[name])[shared].mean() for name in run} for key, run in runs.items()}
        return pd.DataFrame(lines).T.dropna()

    return means(figures["copies"]), means({0.5: figures["copies"][0], **figures["thresholds"]})


def equal_threshold(thresholds: pd.DataFrame, survival: float) -> tuple[str, str]:
    """The lowest threshold whose answers survive as often, and their distance, both interpolated."""
    enough = np.flatnonzero(thresholds.survival >= survival)
    if not len(enough):
        last = thresholds.iloc[-1]
        return f"None: {last.name:g} gives {last.survival:.1%}", f"{last.distance:.3f} at {last.name:g}"
    pair = thresholds.iloc[max(0, enough[0] - 1) : enough[0] + 1]
    threshold, distance = (np.interp(survival, pair.survival, values) for values in (pair.index, pair.distance))
    return f"{threshold:.2f}", f"{distance:.3f}"


def print_tables(cases: dict[tuple[str, str], Figures]) -> None:
    ways = "Nearest: survives", "40 copies: survives", "Threshold that survives as often"
    print_header("Table", "Model", "Answered", *(cell for way in ways for cell in (way, "Distance")), title="Survival")
    for (table, kind), figures in cases.items():
        copies, thresholds = curves(figures)
        distances = figures["copies"][COPIES[-1]]["distance"]
        cells = [TABLES[table], kind, f"{np.isfinite(distances).sum()} of {len(distances)}"]
        for line in copies.iloc[[0, -1]].itertuples():
            cells += [f"{line.survival:.1%}", f"{line.distance:.3f}"]
        print_line(*cells, *equal_threshold(thresholds, copies.survival.iloc[-1]))
    columns = "A row: one model", "40 copies", "Ratio", "Proved in 1 s: one model", "40 copies"
    print_header("Table", "Model", *columns, title="Time")
    for (table, kind), figures in cases.items():
        one, all_copies = figures["seconds"]
        times = milliseconds(one), milliseconds(all_copies), f"{all_copies / one:.1f}"
        print_line(TABLES[table], kind, *times, *figures["proved"])


def plot(cases: dict[tuple[str, str], Figures], path: Path) -> None:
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


def main(run: Run) -> None:
    cases = {}
    for table, kind in product(TABLES, MODELS):
        fitted = fit(run, table, kind)
        cases[table, kind] = measure(fitted, model_files(fitted, run.scratch))
    plot(
        cases, run.show_plot("retraining.png", "Survival against mean distance, for more copies and higher thresholds")
    )
    print_tables(cases)
