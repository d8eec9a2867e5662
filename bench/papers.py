"""What the reruns of the papers share."""

import argparse
import subprocess
import tempfile
from pathlib import Path

import pandas as pd
from timing import BUILD


def parser_for(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("cases", type=Path, help="a folder as make_cases.py builds it")
    parser.add_argument("--quick", action="store_true", help="a part that ends within 10 minutes on two cores")
    return parser


def evaluate(model: Path, data: Path, rows: Path, flags: str, rules: str = "", target: str = "1") -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as scratch:
        out, rules_file = Path(scratch) / "table.csv", Path(scratch) / "rules.toml"
        rules_file.write_text(rules)
        files = {"--model": model, "--data": data, "--rows": rows, "--rules": rules_file, "--out": out}
        words = [str(word) for pair in files.items() for word in pair]
        subprocess.check_call(
            [str(BUILD / "elsewise"), "evaluate", *words, "--target", target, "--no-infer", *flags.split()]
        )
        return pd.read_csv(out)


def print_line(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def print_header(*cells: str) -> None:
    print_line(*cells)
    print("|---" * len(cells) + "|")
