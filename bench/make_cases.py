"""Builds a cases folder for the benchmarks: tables, networks trained as in Tsiourvas et al., and rejected rows."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from skl2onnx import to_onnx
from sklearn.compose import make_column_transformer
from sklearn.datasets import fetch_openml
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder

NETWORKS = ["2x10", "6x50", "6x100", "6x200"]
GERMAN = ["age", "personal_status", "job", "housing", "savings_status", "checking_status", "credit_amount", "duration"]
# OpenML's name and version, the wanted class, and the columns to keep or else to drop.
SOURCES: dict[str, tuple[str, int, str, list[str], list[str]]] = {
    "adult": ("adult", 2, ">50K", [], ["fnlwgt", "education"]),
    "fico": ("FICO-HELOC-cleaned", 1, "Good", [], []),
    "german": ("credit-g", 1, "good", [*GERMAN, "purpose"], []),
    "german-full": ("credit-g", 1, "good", [], []),
}


def from_openml(name: str) -> pd.DataFrame:
    title, version, wanted, kept, dropped = SOURCES[name]
    source = fetch_openml(title, version=version, as_frame=True)
    table: pd.DataFrame = source.data[kept] if kept else source.data.drop(columns=dropped)
    return table.assign(label=(source.target == wanted).astype(int))


def tidy(table: pd.DataFrame) -> pd.DataFrame:
    """Names that ONNX keeps, levels as text, and no missing number."""
    table = table.rename(columns=lambda name: "".join(c if c.isalnum() else "_" for c in name))
    levels = [c for c in table if c not in table.select_dtypes("number")]
    return (
        table.astype(dict.fromkeys(levels, object))
        .fillna(dict.fromkeys(levels, "unknown"))
        .astype(dict.fromkeys(levels, str))
        .dropna()
    )


def build(table: pd.DataFrame, networks: list[str], folder: Path) -> None:
    if "label" not in table or set(table.label) != {0, 1}:
        raise SystemExit(f"{folder.name}: the table needs a column `label` of 0 and 1, with 1 for the wanted class")
    train, test = train_test_split(tidy(table), test_size=0.3, random_state=0)
    folder.mkdir(parents=True, exist_ok=True)
    train.to_csv(folder / "train.csv", index=False)
    labels, test = train.pop("label"), test.drop(columns="label")
    numbers = list(train.select_dtypes("number"))
    levels = [c for c in train if c not in numbers]
    # A small table needs more epochs for as many steps.
    more = 10 if len(train) < 2000 else 1
    for network in networks:
        depth, width = map(int, network.split("x"))
        columns = make_column_transformer(
            (MinMaxScaler(), numbers), (OneHotEncoder(handle_unknown="ignore", sparse_output=False), levels)
        )
        layers = MLPClassifier(
            [width] * depth,
            batch_size=128,
            max_iter=20 * more,
            early_stopping=True,
            n_iter_no_change=3 * more,
            random_state=0,
        )
        model = make_pipeline(columns, layers).fit(train, labels)
        example = train.head(1).astype(dict.fromkeys(numbers, np.float32) | dict.fromkeys(levels, object))
        (folder / f"{network}.onnx").write_bytes(to_onnx(model, example).SerializeToString())
        is_known = np.all([test[c].isin(train[c]) for c in levels], axis=0)
        test[(model.predict(test) == 0) & is_known].head(100).to_csv(folder / f"{network}.rejected.csv", index=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--csv", nargs="+", type=Path, help="local tables such as adult.csv, instead of OpenML's")
    parser.add_argument("--networks", nargs="+", help="as LAYERSxWIDTH")
    arguments = parser.parse_args()
    paths = {path.stem: path for path in arguments.csv or []}
    for name in paths or SOURCES:
        table = pd.read_csv(paths[name], keep_default_na=False, na_values=[""]) if paths else from_openml(name)
        build(table, arguments.networks or (["2x32"] if name == "german-full" else NETWORKS), arguments.folder / name)


if __name__ == "__main__":
    main()
