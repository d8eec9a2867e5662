"""Elsewise beside its peers, on the same rows, in one run, with one scorer. Prints tables, and draws a plot."""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
import tools
from papers import print_header, print_line
from scorer import Results, Scorer
from timing import FREE, Case
from tree_cases import tree_cases

Tools = dict[str, Callable[[], Results]]
Judged = dict[str, pd.DataFrame]
SEARCH, LIMITED, PROVE = "`search`", "`search`, LOF 1.5", "`--prove`"


def network_tools(case: Case, count: int) -> Tools:
    ours, peer = partial(tools.elsewise, case, count), partial(tools.peer, case, count, python=sys.executable)
    return {
        SEARCH: partial(ours, FREE),
        LIMITED: partial(ours, "--norm 2 --continuous --lof-max 1.5"),
        "`search`, defaults": partial(ours, ""),
        PROVE: partial(ours, f"{FREE} --prove --time-limit 1"),
        "DiCE random": partial(peer, "dice", "random:10"),
        "DiCE random, 1 answer": partial(peer, "dice", "random:1"),
        "DiCE genetic": partial(peer, "dice", "genetic:10"),
        "NICE": partial(peer, "nice", "proximity"),
        "Live on SCIP": partial(tools.scip, case, count),
    }


def tree_tools(case: Case, count: int, python: str) -> Tools:
    ours, peer = partial(tools.elsewise, case, count), partial(tools.peer, case, count, "trees", python=python)
    return {
        SEARCH: partial(ours, "--continuous --lof-max off"),
        LIMITED: partial(ours, "--continuous --lof-max 1.5"),
        PROVE: partial(ours, "--continuous --lof-max off --prove"),
        "treecf heuristic": partial(peer, "heuristic"),
        "treecf exact": partial(peer, "exact"),
        "oceanpy CP-SAT": partial(peer, "cp-sat"),
    }


def beside(theirs: "pd.Series[float]", ours: "pd.Series[float]") -> str:
    """A mean distance, and ours on the same rows."""
    return f"{theirs.mean():.3f} ({ours[theirs.notna()].mean():.3f})" if theirs.count() else ""


def compare(case: Case, norm: int, runs: Tools) -> Judged:
    scorer, judged = Scorer(case, norm), {}
    print(f"\n**{case}**\n")
    print_header(
        "Tool", "Answered", "Distance", "Changes", "Outliers", "Within LOF 1.5", "Proved", "CPU ms", "x `search`"
    )
    for name, run in runs.items():
        try:
            judged[name] = one = scorer.judge(run())
        except (OSError, subprocess.CalledProcessError) as error:
            why = (getattr(error, "stderr", None) or str(error).encode()).decode().strip().splitlines()[-1]
            print_line(name, f"did not install or run: {why[:200]}", *[""] * 7)
            continue
        is_peer, search = not name.startswith("`"), judged[SEARCH]
        distance = beside(one.distance, search.distance) if is_peer else f"{one.distance.mean():.3f}"
        # Our own LOF limit holds, whichever way scikit-learn breaks ties between neighbours.
        within = f"{one.plausible.count()}: {beside(one.plausible, judged[LIMITED].distance)}" if is_peer else ""
        shares = f"{one.distance.count()}", distance, f"{one.changes.mean():.1f}", f"{one.outlier.sum():.0f}"
        times = f"{one.seconds.mean() * 1e3:,.1f}", f"{one.seconds.mean() / search.seconds.mean():,.1f}"
        print_line(name, *shares, within.removesuffix(": "), f"{one.proved.sum():.0f}", *times)
    return judged


def draw(cases: dict[str, Judged], path: Path) -> None:
    figure, panels = plt.subplots(2, 3, figsize=(11, 6.2), layout="constrained")
    styles: dict[str, tuple[str, str]] = {}
    handles = {}
    for panel, (title, judged) in zip(panels.flat, cases.items(), strict=False):
        for name, one in judged.items():
            is_ours = name.startswith("`")
            taken = sum(other.startswith("`") == is_ours for other in styles)
            colour = "#0b6e5c" if is_ours else ["C1", "C3", "C4", "C5", "C0", "C6", "C7", "C8"][taken % 8]
            colour, marker = styles.setdefault(name, (colour, "oDs*"[taken % 4] if is_ours else "v^<>PXph"[taken % 8]))
            label = f"Elsewise {name}".replace("`", "") if is_ours else name
            farther = one.distance.mean() / judged[SEARCH].distance[one.distance.notna()].mean()
            handles[label] = panel.scatter(one.seconds.mean() * 1e3, farther, 55, colour, marker=marker)
        panel.set(title=title, xscale="log", xlabel="CPU ms for a row", ylabel="Distance, as a multiple of search's")
        panel.set_ylim(0, 1.08 * max(panel.get_ylim()))
        panel.grid(alpha=0.25)
    panels.flat[-1].axis("off")
    panels.flat[-1].legend(handles.values(), handles.keys(), loc="center", frameon=False)
    figure.savefig(path, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path, help="a folder as make_cases.py builds it")
    parser.add_argument("--rows", type=int, default=20)
    parser.add_argument("--plot", type=Path, default=Path("build/peers.png"))
    parser.add_argument("--tree-python", default="python3.12", help="the tree peers need Python 3.12 or later")
    arguments = parser.parse_args()
    judged = {}
    for table in ["adult", "fico", "german"]:
        case = Case(arguments.cases, table, "6x200")
        judged[str(case)] = compare(case, 2, network_tools(case, arguments.rows))
    with tempfile.TemporaryDirectory() as scratch:
        for case in tree_cases(arguments.cases, Path(scratch)):
            judged[str(case)] = compare(case, 1, tree_tools(case, arguments.rows, arguments.tree_python))
    draw(judged, arguments.plot)


if __name__ == "__main__":
    main()
