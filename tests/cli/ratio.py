"""A model of a ratio, with answers that can be derived by hand. A unit of `a` or of `b` costs 0.1."""

import json
import shlex

from harness import run
from models import linear

RATIO = linear([0, 0, 1], -2.2, dict.fromkeys("abr"))
"""It accepts r > 2.2."""
RATIOS = "a,b,r\n0,1,0\n10,1,10\n0,11,0\n10,11,0.91\n"
RATIO_ROW = "a,b,r\n2,3,0.67\n"
DERIVED = "derived.r = 'a / b'\n"

WIDE = "a,b,n,kind,flag\n0,0,0,x,False\n10,10,20,y,True\n0,10,5,z,False\n10,0,5,x,False\n"
"""Data for the model M, which accepts a + 2 b > 10, with three columns that it does not read."""


def condition(kind, that, when=None, label=None):
    keys = {"that": that, "if": when, "label": label}
    return f"[[{kind}]]\n" + "".join(f"{key} = {json.dumps(text)}\n" for key, text in keys.items() if text)


def saved(bench, model, data, rows, rules, flags="--prove"):
    """The rows of the answers' JSON, which stays in the folder as a.json."""
    words = [*bench.files(model, data, rows, rules), "--target", 1, "--lof-max", "off", *shlex.split(flags)]
    run("explain", *words, "--out", bench.folder / "a.json")
    return json.loads((bench.folder / "a.json").read_text())["rows"]


def moves(row, key="changes"):
    """Of a row's first answer; None if it has none."""
    return {change["feature"]: change["to"] for change in row["answers"][0][key]} if row["answers"] else None
