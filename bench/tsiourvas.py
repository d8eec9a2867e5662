"""The rerun of Tsiourvas et al.'s Table 1.

Table 1 of Tsiourvas, Sun and Perakis, *Manifold-Aligned Counterfactual Explanations for Neural Networks* (2024), and
their appendix's table for the number of polytopes.

Each cell is the mean distance (p = 2) and the share of outliers on 20 rows, beside the paper's. Where a method does not
answer every row, the share that it does is in brackets, and its distance is that of those rows alone.

- The paper does not give its columns, and its networks and rows are others, so only the order within a table compares.
- The MIP has 10 s for a row, and no answer to start from.
- DiCE is its gradient method on the same weights, asked for ten answers, of which the closest counts. It takes 200
  steps, as its default of up to 5,000 takes minutes for a row, and skips its pass for sparsity.
- Our s counts features, not encoded columns. Where `live` has no answer with it, it has searched its polytopes to the
  end.

*By the number of polytopes* is the mean distance of `live`, with the appendix's in brackets. Its last three columns go
from m = 2 to m = 20. *Means over the three tables* has the CPU seconds for a row on one thread. The MIP
and DiCE run side by side, after the others.
"""

import hashlib
import json
import sys
from collections.abc import Container
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import product
from pathlib import Path
from tempfile import mkdtemp

import matplotlib.pyplot as plt
import pandas as pd
from benchmark import BUILD, Run, print_header, print_line
from scorer import Scorer
from timing import Case
from tools import peer
from tsiourvas_published import BY_POLYTOPES, TABLE_1

SAVED = BUILD.parent / "tsiourvas"
NETWORKS = ["6x50", "6x100", "6x200"]
POLYTOPES = [2, 5, 10, 20]
FIGURES = ["answered", "distance", "outliers", "changes", "seconds"]
SLOW = {"MIP", "DiCE"}
FREE = "--lof-max off"
ON_MANIFOLD = "--lof-max 1 --lof-neighbors 1"
# The paper's s = 2 counts encoded columns. Our cap counts features, so it allows a little more.
LIVE = {
    "Live": f"--method live {FREE}",
    "Live, s = 2": f"--method live {FREE} --max-changes 2",
    "Live-DM": f"--method live {ON_MANIFOLD}",
    "Live-DM, s = 2": f"--method live {ON_MANIFOLD} --max-changes 2",
}

Cells = dict[tuple[str, str, str], dict[str, float]]
"""By table, network and method."""


def with_polytopes(name: str, count: int) -> str:
    return name if count == 5 else f"{name}, m = {count}"


def settings_by_method() -> dict[str, str]:
    """Our flags, or DiCE's method."""
    methods = {name: f"--method {name.lower()} {FREE}" for name in ["Observed", "PGD", "ReLAX", "GRACE", "LORE"]}
    methods["DiCE"] = "gradient:10:200"
    methods["MIP"] = f"--method mip --cold-start {FREE} --time-limit 10"
    methods |= {"Search": FREE, "Search, LOF 1.5": "--lof-max 1.5"}
    for (name, flags), count in product(LIVE.items(), POLYTOPES):
        methods[with_polytopes(name, count)] = f"{flags} --polytopes {count}"
    return methods


def run_cell(case: Case, settings: str) -> "pd.Series[float]":
    if settings.startswith("gradient"):
        judged = Scorer(case, 2).judge(peer(case, "dice_gradient", settings))
        shares = {"answered": judged.distance.notna().mean(), "outliers": judged.outlier.mean()}
        return pd.Series(dict(judged.mean()) | shares).reindex(FIGURES)
    return case.table("evaluate", f"--norm 2 --continuous --threads 1 {settings}")[FIGURES].iloc[0]


def cells_of(run: Run, methods: Container[str]) -> Cells:
    """Each is saved as it finishes, so a run of the same build resumes from those."""
    build, cells = hashlib.sha256((BUILD / "libelsewise.so").read_bytes()).digest(), {}
    for table, network in product(TABLE_1, NETWORKS):
        case = Case.named(run, f"{table}/{network}", 20)
        inputs = build + case.model.read_bytes() + case.rows.read_bytes()
        for method, settings in settings_by_method().items():
            if method not in methods:
                continue
            path = SAVED / f"{table}-{network}-{hashlib.sha256(inputs + settings.encode()).hexdigest()[:12]}.json"
            if not path.exists():
                print(case, method, file=sys.stderr)
                run_cell(case, settings).to_json(path.with_suffix(".part"))
                path.with_suffix(".part").replace(path)
            cells[table, network, method] = json.loads(path.read_text())
    return cells


def all_cells(run: Run) -> pd.DataFrame:
    SAVED.mkdir(exist_ok=True)
    cells = cells_of(run, settings_by_method().keys() - SLOW)
    with ThreadPoolExecutor() as pool:
        lanes = [pool.submit(cells_of, replace(run, scratch=Path(mkdtemp(dir=run.scratch))), {name}) for name in SLOW]
    for lane in lanes:
        cells |= lane.result()
    ordered = {key: cells[key] for key in product(TABLE_1, NETWORKS, settings_by_method())}
    return pd.DataFrame.from_dict(ordered, orient="index", columns=FIGURES).astype(float)


def cell_text(cells: pd.DataFrame, key: tuple[str, str, str], form: str) -> str:
    cell = cells.loc[[key]].iloc[0]
    if cell.answered == 0:
        return "none"
    return form.format(**cell) + (f" ({cell.answered:.0%} of rows)" if cell.answered < 1 else "")


def print_tables(cells: pd.DataFrame) -> None:
    for table, published in TABLE_1.items():
        print_header("Method", *(word for network in NETWORKS for word in (network, "Published")), title=table)
        for method in [*published, "Search", "Search, LOF 1.5"]:
            ours = [cell_text(cells, (table, size, method), "{distance:.2f}, {outliers:.0%}") for size in NETWORKS]
            pairs = zip(ours, published.get(method, [""] * 3), strict=True)
            print_line(method, *(text for pair in pairs for text in pair))
    print_header("Case", *(f"m = {count}" for count in POLYTOPES), *list(LIVE)[1:], title="By the number of polytopes")
    for table, (place, network) in product(TABLE_1, enumerate(NETWORKS)):
        keys = [[(table, network, with_polytopes(name, count)) for count in POLYTOPES] for name in LIVE]
        ours = [cell_text(cells, key, "{distance:.2f}") for key in keys[0]]
        beside = [f"{own} ({theirs:.2f})" for own, theirs in zip(ours, BY_POLYTOPES[table][place], strict=True)]
        ends = [" to ".join(cell_text(cells, key, "{distance:.2f}") for key in (own[0], own[-1])) for own in keys[1:]]
        print_line(f"{table}/{network}", *beside, *ends)
    print_header(
        "Method",
        "Answered",
        "Changes",
        *(f"Seconds, {network}" for network in NETWORKS),
        title="Means over the three tables",
    )
    for name, own in cells[~cells.index.get_level_values(2).str.contains("m =")].groupby(level=2, sort=False):
        seconds = [f"{each:.2g}" for each in own.seconds.groupby(level=1).mean().reindex(NETWORKS)]
        changes = f"{own.changes.mean():.1f}" if own.answered.any() else ""
        print_line(name, f"{own.answered.mean():.0%}", changes, *seconds)


def plot(cells: pd.DataFrame, path: Path) -> None:
    figure, panels = plt.subplots(1, 3, figsize=(11, 3.8), sharey=True, layout="constrained")
    means = cells.distance.groupby(level=[0, 2]).mean()
    methods = [*TABLE_1["adult"], "Search", "Search, LOF 1.5"]
    for panel, (table, published) in zip(panels, TABLE_1.items(), strict=True):
        theirs = pd.DataFrame(published).map(lambda text: text.split(",")[0]).apply(pd.to_numeric, errors="coerce")
        panel.plot(means[table].reindex(methods), methods, "o", label="Here")
        panel.plot(theirs.mean().reindex(methods), methods, "x", label="Published")
        panel.set(title=table, xlabel="Distance, mean over the three widths", xlim=(0, None))
        panel.grid(axis="y", alpha=0.3)
    panels[0].invert_yaxis()
    panels[0].legend()
    figure.savefig(path, dpi=100)


def main(run: Run) -> None:
    cells = all_cells(run)
    plot(cells, run.show_plot("table-1.png", "Each method's mean distance on the three tables, here and as published"))
    print_tables(cells)
