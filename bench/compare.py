"""Beside the peers.

Every tool gets the first 20 rejected rows, but the slow ones only the first 10: DiCE genetic, Live on SCIP, and the
peers' exact searches on trees. On the forest, where those mostly run to their limit, they get 5. ONNX Runtime and
scikit-learn judge the answers. Figures are means for a row, without set-up. Ours include filling the LOF's cache.
Ratios of times move by a tenth or more between runs. The peers' versions are in [`bench/peers`](../peers).

On networks, distances are in the 2-norm. `search` and `--prove` have the papers' settings, and `--prove` gets 1 s a
row. The defaults keep whole numbers whole and minimise the 1-norm, and their LOF limit is looser for a row that is
itself an outlier. DiCE is asked for 10 answers unless the line says one, and NICE aims at proximity; both call the
network through plain NumPy. *Live on SCIP* is the method of Tsiourvas et al. with m = 5, and its time is that inside
the solver.

The trees are a forest (100 trees of depth 6) and an XGBoost model (100 of depth 4) on FICO's 21 numbers, scaled to
their range. Distances are in the 1-norm, and we run with `--continuous --lof-max off`. Exact searches get 10 s a row
and a gap of 1%. CP-SAT has two threads, and all others one.

- *Distance* is that of the tool's closest accepted answer. In brackets is that of `search` on the same rows.
- *Outliers* are answers whose LOF is above 1.5 in the 2-norm.
- *Within LOF 1.5* counts the rows on which a peer has an answer that is no outlier, and gives the distance of the
  closest such. In brackets is that of `search` with this limit on the same rows.
- *x `search`* is the CPU time as a multiple of the first line's, on the same rows.
"""

import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
import tools
from benchmark import Run, print_header, print_line
from scorer import Results, Scorer
from timing import FREE, PAPERS_TABLES, Case
from tree_cases import ROWS, boosted_case, forest_case

Tools = dict[str, Callable[[], Results]]
Judged = dict[str, pd.DataFrame]
SEARCH, LIMITED, PROVE = "`search`", "`search`, LOF 1.5", "`--prove`"
SLOW_ROWS, SLOWEST_ROWS = 10, 5


def network_tools(case: Case) -> Tools:
    ours, peer, fewer = partial(tools.elsewise, case), partial(tools.peer, case), case.first(SLOW_ROWS)
    return {
        SEARCH: partial(ours, FREE),
        LIMITED: partial(ours, "--norm 2 --continuous --lof-max 1.5"),
        "`search`, defaults": partial(ours, ""),
        PROVE: partial(ours, f"{FREE} --prove --time-limit 1"),
        "DiCE random": partial(peer, "dice", "random:10"),
        "DiCE random, 1 answer": partial(peer, "dice", "random:1"),
        "DiCE genetic": partial(tools.peer, fewer, "dice", "genetic:10"),
        "NICE": partial(peer, "nice", "proximity"),
        "Live on SCIP": partial(tools.scip, fewer),
    }


def tree_tools(case: Case, exact_rows: int, python: str) -> Tools:
    ours, exact = partial(tools.elsewise, case), partial(tools.peer, case.first(exact_rows), "trees", python=python)
    return {
        SEARCH: partial(ours, "--continuous --lof-max off"),
        LIMITED: partial(ours, "--continuous --lof-max 1.5"),
        PROVE: partial(ours, "--continuous --lof-max off --prove"),
        "treecf heuristic": partial(tools.peer, case, "trees", "heuristic", python),
        "treecf exact": partial(exact, "exact"),
        "oceanpy CP-SAT": partial(exact, "cp-sat"),
    }


def on_answered(theirs: "pd.Series[float]", ours: "pd.Series[float]") -> float:
    """Our mean on the rows that they answer."""
    return ours.loc[theirs.dropna().index].mean()


def beside(theirs: "pd.Series[float]", ours: "pd.Series[float]") -> str:
    """A mean distance, and ours on the same rows."""
    return f"{theirs.mean():.3f} ({on_answered(theirs, ours):.3f})" if theirs.count() else ""


def cells(name: str, judged: Judged) -> list[str]:
    one, search, is_peer = judged[name], judged[SEARCH], not name.startswith("`")
    distance = beside(one.distance, search.distance) if is_peer else f"{one.distance.mean():.3f}"
    # Our own LOF limit holds, whichever way scikit-learn breaks ties between neighbours.
    within = f"{one.plausible.count()}: {beside(one.plausible, judged[LIMITED].distance)}" if is_peer else ""
    shares = f"{one.distance.count()} of {len(one)}", distance, f"{one.changes.mean():.1f}", f"{one.outlier.sum():.0f}"
    times = f"{one.seconds.mean() * 1e3:,.2f}", f"{one.seconds.mean() / on_answered(one.seconds, search.seconds):,.1f}"
    return [*shares, within.removesuffix(": "), f"{one.proved.sum():.0f}", *times]


def compare(case: Case, norm: int, runs: Tools) -> Judged:
    """A tool that fails is left out, so that the others' figures are still in the draft."""
    scorer, judged = Scorer(case, norm), {}
    columns = "Answered", "Distance", "Changes", "Outliers", "Within LOF 1.5", "Proved", "CPU ms", "x `search`"
    print_header("Tool", *columns, title=case.name)
    for name, run in runs.items():
        try:
            judged[name] = scorer.judge(run())
        except (OSError, subprocess.CalledProcessError) as error:
            print(error, file=sys.stderr)
            print_line(name, "did not run", *[""] * (len(columns) - 1))
        else:
            print_line(name, *cells(name, judged))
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
            farther = one.distance.mean() / on_answered(one.distance, judged[SEARCH].distance)
            handles[label] = panel.scatter(one.seconds.mean() * 1e3, farther, 55, colour, marker=marker)
        panel.set(title=title, xscale="log", xlabel="CPU ms for a row", ylabel="Distance, as a multiple of search's")
        panel.set_ylim(0, 1.08 * max(panel.get_ylim()))
        panel.grid(alpha=0.25)
    panels.flat[-1].axis("off")
    panels.flat[-1].legend(handles.values(), handles.keys(), loc="center", frameon=False)
    figure.savefig(path, dpi=100)


def main(run: Run) -> None:
    plot = run.show_plot("peers.png", "Distance against CPU time for each tool, on three networks and two ensembles")
    networks = [Case.named(run, f"{table}/6x200", ROWS) for table in PAPERS_TABLES]
    ensembles = {forest_case(run): SLOWEST_ROWS, boosted_case(run, 100, 4): SLOW_ROWS}
    contests = [(case, 2, network_tools(case)) for case in networks]
    contests += [(case, 1, tree_tools(case, count, run.tree_python)) for case, count in ensembles.items()]
    judged = {case.name: compare(case, norm, runs) for case, norm, runs in contests}
    draw(judged, plot)
    if missing := {name for case, _, runs in contests for name in runs if name not in judged[case.name]}:
        sys.exit(f"did not run: {', '.join(sorted(missing))}")
