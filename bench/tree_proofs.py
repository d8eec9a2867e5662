"""Proofs on boosted trees, beside Veritas and treecf.

XGBoost on FICO's 21 numbers, scaled to their range, with `--prove --continuous --lof-max off`. Every tool has one
thread, 10 s a row and a gap of 1%. Times leave out set-up.

- Veritas gets the first 20 rejected rows. It bisects in the infinity norm from twice the proved distance, for at most
  20 steps.
- treecf gets the first 2, and searches in the 1-norm.
- We run on the same rows and in the same norm as the peer. *Ratio* is its CPU time over ours. The last column is that
  ratio without the rows that the peer leaves open, and so without its time limit.
"""

import json

import numpy as np
from benchmark import Run, milliseconds, print_header, print_line
from scorer import Results
from tools import elsewise, peer
from tree_cases import boosted_case

SIZES = [(100, 4), (500, 6), (1000, 8)]
TREECF_ROWS = 2
PROVE = "--continuous --lof-max off --prove --time-limit 10"
HEAD_START = 2
"""Veritas starts from this many times the proved distance."""


def cells(ours: Results, theirs: Results) -> list[str]:
    times = np.array([[result["seconds"] for result in each] for each in (ours, theirs)])
    seconds, theirs_closed = times.mean(axis=1), times[:, [result["proved"] for result in theirs]].sum(axis=1)
    closed = [sum(result["proved"] for result in each) for each in (ours, theirs)]
    shown = [f"{count} of {len(ours)}, {milliseconds(time)}" for count, time in zip(closed, seconds, strict=True)]
    return [
        *shown,
        f"{seconds[1] / seconds[0]:,.1f} x",
        f"{theirs_closed[1] / theirs_closed[0]:,.1f} x" if closed[1] else "",
    ]


def main(run: Run) -> None:
    print_header(
        "Trees x depth", "Peer", "Ours: closed, CPU for a row", "The peer's", "Ratio", "On the rows that it closes"
    )
    for trees, depth in SIZES:
        case = boosted_case(run, trees, depth)
        ours = elsewise(case, f"{PROVE} --norm inf")
        radii = [HEAD_START * result["candidates"][0]["cf_distance"] for result in ours]
        print_line(f"{trees} x {depth}", "Veritas", *cells(ours, peer(case, "veritas", json.dumps(radii))))
        fewer = case.first(TREECF_ROWS)
        theirs = peer(fewer, "trees", "exact", run.tree_python)
        print_line(f"{trees} x {depth}", "treecf", *cells(elsewise(fewer, PROVE), theirs))
