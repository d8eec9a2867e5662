"""Table 1 of Tsiourvas et al., and their appendix's table for the number of polytopes.

Each cell is saved as it finishes, and a saved one is not run again. Runs with different --only may share a folder.
"""

import argparse
import hashlib
import json
import re
import sys
import tempfile
from itertools import product
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
from papers import evaluate, parser_for, print_header, print_line
from scorer import Scorer
from timing import BUILD, Case
from tools import peer
from tsiourvas_published import BY_POLYTOPES, TABLE_1

NETWORKS = ["6x50", "6x100", "6x200"]
POLYTOPES = [2, 5, 10, 20]
FIGURES = ["answered", "distance", "outliers", "changes", "seconds", "gap"]
FREE = "--lof-max off"
ON_MANIFOLD = "--lof-max 1 --lof-neighbors 1"
# The paper's s = 2 counts encoded columns. Our cap counts features, so it allows a little more.
LIVE = {
    "Live": f"--method live {FREE}",
    "Live, s = 2": f"--method live {FREE} --max-changes 2",
    "Live-DM": f"--method live {ON_MANIFOLD}",
    "Live-DM, s = 2": f"--method live {ON_MANIFOLD} --max-changes 2",
}


def with_polytopes(name: str, count: int) -> str:
    return name if count == 5 else f"{name}, m = {count}"


def settings_by_method(arguments: argparse.Namespace) -> dict[str, str]:
    """Our flags, or DiCE's method."""
    methods = {name: f"--method {name.lower()} {FREE}" for name in ["Observed", "PGD", "ReLAX", "GRACE", "LORE"]}
    methods["DiCE"] = f"gradient:10:{arguments.dice_steps}"
    methods["MIP"] = f"--method mip --cold-start {FREE} --time-limit {0.3 if arguments.quick else arguments.seconds}"
    methods |= {"Search": FREE, "Search, LOF 1.5": "--lof-max 1.5"}
    for (name, flags), count in product(LIVE.items(), POLYTOPES):
        methods[with_polytopes(name, count)] = f"{flags} --polytopes {count}"
    return methods


def run_cell(case: Case, count: int, settings: str, torch_python: str) -> "pd.Series[float]":
    if settings.startswith("gradient"):
        judged = Scorer(case, 2).judge(peer(case, count, "dice_gradient", settings, torch_python))
        shares = {"answered": judged.distance.notna().mean(), "outliers": judged.outlier.mean()}
        return pd.Series(dict(judged.mean()) | shares).reindex(FIGURES)
    with tempfile.TemporaryDirectory() as scratch:
        rows = case.first_rows(count, Path(scratch))
        return evaluate(case.model, case.data, rows, f"--norm 2 --continuous --threads 1 {settings}")[FIGURES].iloc[0]


def all_cells(arguments: argparse.Namespace) -> pd.DataFrame:
    """Those that were saved, and those that --only asks for, by table, network and method."""
    arguments.saved.mkdir(parents=True, exist_ok=True)
    networks, count = (NETWORKS[:1], 5) if arguments.quick else (NETWORKS, 20)
    cells = {}
    for table, network, (method, settings) in product(TABLE_1, networks, settings_by_method(arguments).items()):
        case = Case(arguments.cases, table, network)
        if not case.model.exists():
            continue
        key = hashlib.sha256(case.model.read_bytes() + f"{count} {settings}".encode()).hexdigest()[:12]
        path = arguments.saved / f"{table}-{network}-{key}.json"
        if not path.exists() and re.search(arguments.only, f"{case} {method}"):
            print(case, method, file=sys.stderr)
            run_cell(case, count, settings, arguments.torch_python).to_json(path.with_suffix(".part"))
            path.with_suffix(".part").replace(path)
        if path.exists():
            cells[table, network, method] = json.loads(path.read_text())
    return pd.DataFrame.from_dict(cells, orient="index", columns=FIGURES).astype(float)


def cell_text(cells: pd.DataFrame, key: tuple[str, str, str], form: str) -> str:
    if key not in cells.index:
        return ""
    cell = cells.loc[[key]].iloc[0]
    if cell.answered == 0:
        return "none"
    return form.format(**cell) + (f" ({cell.answered:.0%} answered)" if cell.answered < 1 else "")


def print_tables(cells: pd.DataFrame) -> None:
    for table, published in TABLE_1.items():
        print(f"\n**{table}**\n")
        print_header("Method", *(word for network in NETWORKS for word in (network, "Published")))
        for method in [*published, "Search", "Search, LOF 1.5"]:
            ours = [cell_text(cells, (table, size, method), "{distance:.2f}, {outliers:.0%}") for size in NETWORKS]
            pairs = zip(ours, published.get(method, [""] * 3), strict=True)
            print_line(method, *(text for pair in pairs for text in pair))
    print()
    print_header("Case", *(f"m = {count}" for count in POLYTOPES), *list(LIVE)[1:])
    for table, (place, network) in product(TABLE_1, enumerate(NETWORKS)):
        keys = [[(table, network, with_polytopes(name, count)) for count in POLYTOPES] for name in LIVE]
        ours = [cell_text(cells, key, "{distance:.2f}") for key in keys[0]]
        beside = [f"{own} ({theirs:.2f})" for own, theirs in zip(ours, BY_POLYTOPES[table][place], strict=True)]
        ends = [" to ".join(cell_text(cells, key, "{distance:.2f}") for key in (own[0], own[-1])) for own in keys[1:]]
        print_line(f"{table}/{network}", *beside, *ends)
    print()
    print_header("Method", "Answered", "Changes", *(f"Seconds, {network}" for network in NETWORKS), "Gap")
    for name, own in cells[~cells.index.get_level_values(2).str.contains("m =")].groupby(level=2, sort=False):
        seconds = [f"{each:.2g}" for each in own.seconds.groupby(level=1).mean().reindex(NETWORKS)]
        gap = f"{own.gap.mean():.0%}" if own.gap.notna().any() else ""
        print_line(name, f"{own.answered.mean():.0%}", f"{own.changes.mean():.1f}", *seconds, gap)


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


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--saved", type=Path, default=BUILD.parent / "tsiourvas", help="the folder of finished cells")
    parser.add_argument("--only", default="", help='a pattern for the cells to run, such as "fico/6x50 (MIP|LORE)"')
    parser.add_argument("--seconds", type=float, default=10.0, help="the MIP's limit for a row")
    parser.add_argument("--dice-steps", type=int, default=200)
    parser.add_argument(
        "--torch-python", default=sys.executable, help="for DiCE; one that has PyTorch saves a download"
    )
    parser.add_argument("--plot", type=Path)
    arguments = parser.parse_args()
    cells = all_cells(arguments)
    print_tables(cells)
    if arguments.plot:
        plot(cells, arguments.plot)


if __name__ == "__main__":
    main()
