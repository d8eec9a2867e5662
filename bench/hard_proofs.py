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
    ("zoo/torch_tanh_legacy", "--max-changes 3"),
    ("zoo/torch_gelu_legacy", "--max-changes 3"),
]


def prove(name: str, flags: str, arguments: argparse.Namespace, scratch: Path) -> pd.DataFrame:
    if "/" in name:
        case = Case(arguments.cases, *name.split("/"))
        model, data, rows, flags = case.model, case.data, case.rows, flags.format(rules=case.rules)
        if case.table == "zoo":
            data = arguments.cases / "fico" / "train.csv"
    else:
        model, data, rows = (arguments.models / name / file for file in ["model.onnx", "data.csv", "rows.csv"])
    header, *lines = rows.read_text().splitlines(keepends=True)
    chosen, out = scratch / "rows.csv", scratch / "answers.csv"
    chosen.write_text("".join([header, *lines[arguments.skip :][: arguments.rows]]))
    words: list[str | Path] = ["--model", model, "--data", data, "--rows", chosen, "--out", out, *flags.split()]
    limits = ["--target", "1", "--no-infer", "--prove", "--time-limit", "1", "--threads", "1"]
    subprocess.run([arguments.build / "elsewise", "explain", *words, *limits], check=True)
    return pd.read_csv(out)


def report_threads(cases: Path) -> None:
    """Each of the first rows alone, with no limit that it would reach. Rows that take under 0.2 s are left out."""
    case, flags, pairs = Case(cases, "fico", "6x200"), "--max-changes 3 --prove --time-limit 60", []
    header, *lines = case.rows.read_text().splitlines(keepends=True)
    with tempfile.TemporaryDirectory() as scratch:
        for line in lines[:6]:
            (row := Path(scratch) / "row.csv").write_text(header + line)
            pairs.append([case.seconds_per_row(flags, threads, 1, row) for threads in (1, 2)])
    shown = [f"{one:.1f} s, {one / two:.2f} x" for one, two in pairs if one >= 0.2]
    print(f"One row of {case} on one thread, and the gain from a second: {'; '.join(shown)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("models", type=Path, help="as for production.py")
    parser.add_argument("--rows", type=int, default=20)
    parser.add_argument("--skip", type=int, default=0, help="rows to pass over first")
    parser.add_argument("--lines", type=int, nargs="+", default=range(len(HARD)), help="of the table, from 0")
    parser.add_argument("--build", type=Path, default=BUILD, help="the folder of the command to measure")
    parser.add_argument("--threads", action="store_true", help="measure the gain from a second thread in their place")
    arguments = parser.parse_args()
    if arguments.threads:
        report_threads(arguments.cases)
        return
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
