"""Proofs on XGBoost models of three sizes, beside Veritas in the infinity norm and treecf in the 1-norm."""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import numpy as np
from papers import print_header, print_line
from scorer import Results
from tools import elsewise, peer
from tree_cases import boosted_case

SIZES = [(100, 4), (500, 6), (1000, 8)]
PROVE = "--continuous --lof-max off --prove --time-limit 10"
HEAD_START = 2
"""Veritas starts from this many times the proved distance."""


def cells(ours: Results, theirs: Results) -> list[str]:
    """The ratio is given for all rows, and for those that the peer closes, which leaves out its time limit."""
    times = np.array([[result["seconds"] for result in each] for each in (ours, theirs)])
    seconds, theirs_closed = times.mean(axis=1), times[:, [result["proved"] for result in theirs]].sum(axis=1)
    closed = [sum(result["proved"] for result in each) for each in (ours, theirs)]
    shown = [f"{count} of {len(ours)}, {time * 1e3:,.1f} ms" for count, time in zip(closed, seconds, strict=True)]
    return [
        *shown,
        f"{seconds[1] / seconds[0]:,.1f} x",
        f"{theirs_closed[1] / theirs_closed[0]:,.1f} x" if closed[1] else "",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--rows", type=int, default=20)
    parser.add_argument("--treecf-rows", type=int, default=3, help="each may take 10 s")
    parser.add_argument("--tree-python", default=sys.executable, help="3.12 or later, for treecf")
    arguments = parser.parse_args()
    print_header(
        "Trees x depth", "Peer", "Ours: closed, CPU for a row", "The peer's", "Ratio", "On the rows that it closes"
    )
    for trees, depth in SIZES:
        with tempfile.TemporaryDirectory() as scratch:
            case = boosted_case(arguments.cases, Path(scratch), trees, depth)
            ours = elsewise(case, arguments.rows, f"{PROVE} --norm inf")
            radii = [HEAD_START * result["candidates"][0]["cf_distance"] for result in ours]
            theirs = peer(case, arguments.rows, "veritas", json.dumps(radii), sys.executable)
            print_line(f"{trees} x {depth}", "Veritas", *cells(ours, theirs))
            theirs = peer(case, arguments.treecf_rows, "trees", "exact", arguments.tree_python)
            print_line(f"{trees} x {depth}", "treecf", *cells(elsewise(case, arguments.treecf_rows, PROVE), theirs))


if __name__ == "__main__":
    main()
