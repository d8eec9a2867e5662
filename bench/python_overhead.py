"""The time for 1,000 rows through the Python package, beside the same rows in C++."""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
from timing import BUILD, Case

sys.path.insert(0, str(BUILD.parent.parent / "python"))
import elsewise


def python_seconds(case: Case, rows: pd.DataFrame) -> float:
    """Like the C++ timer, it leaves out set-up."""
    explainer = elsewise.Explainer(case.model, pd.read_csv(case.data, keep_default_na=False))
    explainer.explain(rows.head(0))
    start = time.perf_counter()
    explainer.explain(rows, threads=1, progress=False).to_frame()
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    case = Case(parser.parse_args().cases, "fico", "6x200")
    rows = pd.concat([pd.read_csv(case.rows, keep_default_na=False)] * 10)
    with tempfile.TemporaryDirectory() as scratch:
        rows.to_csv(path := Path(scratch) / "rows.csv", index=False)
        pairs = [
            (case.seconds_per_row("", repeats=1, rows=path) * len(rows), python_seconds(case, rows)) for _ in range(3)
        ]
    native, python = map(min, zip(*pairs, strict=True))
    print(f"{case}, {len(rows)} rows: C++ {native:.2f} s, Python {python:.2f} s, {python / native:.2f} x")


if __name__ == "__main__":
    main()
