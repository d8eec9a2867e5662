"""How many claims are certified, and what that costs, on models that are fitted here and on the cases' networks."""

import argparse
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from inferred import TABLES, least_seconds, read_table
from lightgbm import LGBMClassifier
from papers import print_header, print_line
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from timing import BUILD

PACKAGE = BUILD.parent.parent / "python"
sys.path.insert(0, str(PACKAGE))
import elsewise  # noqa: E402

Case = tuple[str, Any, pd.DataFrame, pd.DataFrame, int]
ONLY_A_BOUND = 4
"""The checker's exit status if all proofs hold, but one is short of its claim."""


def encoded(model: Any) -> Any:
    levels = (OneHotEncoder(sparse_output=False), make_column_selector(dtype_include="category"))
    return make_pipeline(make_column_transformer(levels, remainder=SimpleImputer()), StandardScaler(), model)


def cases_in(folder: Path) -> Iterator[Case]:
    for name, (label, target) in TABLES.items():
        data = read_table(folder / name)
        labels = data.pop(label)
        models = {"200 trees": LGBMClassifier(n_estimators=200, learning_rate=0.05, num_leaves=15, verbose=-1)}
        if name == "adult":
            models["a default forest"] = encoded(RandomForestClassifier(random_state=0))
        if name == "fico":
            models["32x16"] = encoded(MLPClassifier((32, 16), early_stopping=True, random_state=0))
        for kind, model in models.items():
            rows = data.loc[np.asarray(model.fit(data, labels).predict(data)) != target, :].head(100)
            yield f"{name}, {kind}", model, data, rows, target
    for name in ("adult", "german"):
        data = pd.read_csv(folder / name / "train.csv").drop(columns="label")
        yield f"{name}/6x50", folder / name / "6x50.onnx", data, pd.read_csv(folder / name / "6x50.rejected.csv"), 1


def measure(case: Case, scratch: Path) -> list[str]:
    name, model, data, rows, target = case
    explain = partial(elsewise.Explainer(model, data).explain, rows, target=target, prove=True, threads=1, time_limit=2)

    def certify(**options: Any) -> tuple[list[Path], str]:
        folder = Path(tempfile.mkdtemp(dir=scratch))
        claims = explain(certificates=folder, progress=False, **options).to_frame().cf_status
        files = sorted(folder.glob("row-*.json"), key=lambda path: path.stat().st_size)
        whole = sum('"status":"bound"' not in path.read_text() for path in files)
        return files, f"{whole} of {claims.isin(['optimal', 'impossible']).sum()}"

    def seconds_to_check(path: Path) -> float:
        start = time.perf_counter()
        done = subprocess.run([sys.executable, "-I", PACKAGE / "elsewise" / "verify.py", path], capture_output=True)
        if done.returncode != ONLY_A_BOUND:
            done.check_returncode()
        return time.perf_counter() - start

    (files, share), (limited, share_with_limit) = certify(lof_max="off"), certify()
    for folder in (files[0].parent, limited[0].parent):
        seconds_to_check(folder)
    alone = least_seconds(lambda: explain(lof_max="off", progress=False))
    ratio, median = least_seconds(lambda: certify(lof_max="off")) / alone, files[len(files) // 2]
    sizes = [f"{path.stat().st_size / 1000:,.0f} kB" for path in (median, files[-1])]
    return [name, share, share_with_limit, f"{ratio:.1f} x", *sizes, f"{seconds_to_check(median):.2f} s"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    warnings.simplefilter("ignore")
    print_header("Case", "Confirmed", "With the LOF limit", "Time", "Median", "Largest", "To check the median")
    for case in cases_in(parser.parse_args().cases):
        with tempfile.TemporaryDirectory() as scratch:
            print_line(*measure(case, Path(scratch)))


if __name__ == "__main__":
    main()
