"""Networks on which proofs are hard: how many rows `--prove` closes in a second, and how far its bounds reach."""

import argparse
import subprocess
import tempfile
from pathlib import Path

import pandas as pd
from papers import print_header, print_line
from timing import BUILD, Case

HARD = [
    ("fico/6x200", ""),
    ("fico/6x200", "--max-changes 3"),
    ("fico/6x200", "--rules {rules}"),
    ("fico/6x50", ""),
    ("adult/6x200", ""),
    ("adult/6x200", "--norm 2 --continuous --lof-max 1.5"),
    ("net-100", ""),
]


def prove(name: str, flags: str, arguments: argparse.Namespace, scratch: Path) -> pd.DataFrame:
    if "/" in name:
        case = Case(arguments.cases, *name.split("/"))
        model, data, rows, flags = case.model, case.data, case.rows, flags.format(rules=case.rules)
    else:
        model, data, rows = (arguments.models / name / file for file in ["model.onnx", "data.csv", "rows.csv"])
    header, *lines = rows.read_text().splitlines(keepends=True)
    chosen, out = scratch / "rows.csv", scratch / "answers.csv"
    chosen.write_text("".join([header, *lines[arguments.skip :][: arguments.rows]]))
    words: list[str | Path] = ["--model", model, "--data", data, "--rows", chosen, "--out", out, *flags.split()]
    limits = ["--target", "1", "--prove", "--time-limit", "1", "--threads", "1"]
    subprocess.run([arguments.build / "elsewise", "explain", *words, *limits], check=True)
    return pd.read_csv(out)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("models", type=Path, help="as for production.py")
    parser.add_argument("--rows", type=int, default=20)
    parser.add_argument("--skip", type=int, default=0, help="rows to pass over first")
    parser.add_argument("--lines", type=int, nargs="+", default=range(len(HARD)), help="of the table, from 0")
    parser.add_argument("--build", type=Path, default=BUILD, help="the folder of the command to measure")
    arguments = parser.parse_args()
    print_header("Case", "Flags", "Closed", "Mean bound over mean distance")
    for name, flags in (HARD[line] for line in arguments.lines):
        with tempfile.TemporaryDirectory() as scratch:
            answers = prove(name, flags, arguments, Path(scratch))
        closed = answers.cf_status.isin(["optimal", "impossible"])
        answered = answers.dropna(subset="cf_distance")
        share = answered.cf_lower_bound.sum() / answered.cf_distance.sum()
        print_line(name, flags.format(rules="RULES") or "defaults", f"{closed.sum()} of {len(closed)}", f"{share:.0%}")


if __name__ == "__main__":
    main()
