"""Table 1 of Falbogowski et al.: CADEX and FIMAP under four sets of constraints, and what FIMAP costs."""

import tempfile
from pathlib import Path

import numpy as np
import onnx
import pandas as pd
from encoded import Encoded
from numpy_pass import numpy_pass
from papers import evaluate, parser_for, print_header, print_line
from timing import Case

FROZEN = {("adult", "6x50"): ["native_country", "sex", "race"], ("german-full", "2x32"): ["credit_amount"]}
FLAGS = "--methods fimap,cadex --lof-max off --continuous --threads 1"


def save_encoded(encoded: Encoded, rows: pd.DataFrame, folder: Path) -> tuple[Path, Path, Path]:
    """The network without its encoder, so that one-hot columns move as plain numbers; its data; and the rows."""
    nodes, weights, value = [], [], "x"
    for i, layer in enumerate(encoded.layers):
        weights += [
            onnx.numpy_helper.from_array(a.astype(np.float32), f"{n}{i}") for a, n in zip(layer, "wb", strict=True)
        ]
        last = "Sigmoid" if i == len(encoded.layers) - 1 else "Relu"
        nodes.append(onnx.helper.make_node("Gemm", [value, f"w{i}", f"b{i}"], [f"sum{i}"]))
        nodes.append(onnx.helper.make_node(last, [f"sum{i}"], [value := f"layer{i}"]))
    ends = [
        [onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [None, width])]
        for name, width in [("x", encoded.rows.shape[1]), (value, 1)]
    ]
    files = folder / "encoded.onnx", folder / "encoded.csv", folder / "encoded_rows.csv"
    onnx.save(onnx.helper.make_model(onnx.helper.make_graph(nodes, "encoded", ends[0], ends[1], weights)), files[0])
    for frame, path in zip([encoded.table, rows], files[1:], strict=True):
        pd.DataFrame(encoded.encode(frame)).add_prefix("x").to_csv(path, index=False)
    return files


def rerun(case: Case, frozen: list[str], folder: Path) -> None:
    encoded = Encoded(case)
    rows = encoded.table.sample(100, random_state=0)
    rows.to_csv(folder / "rows.csv", index=False)
    raw = case.model, case.data, folder / "rows.csv"
    settings = {
        "None": (save_encoded(encoded, rows, folder), ""),
        "One-hot": (raw, ""),
        "One-hot, age only rises": (raw, "features.age.direction = 'up'"),
        "One-hot, frozen": (raw, f"frozen = {frozen}"),
    }
    tables = {name: evaluate(*files, FLAGS, rules, target="opposite") for name, (files, rules) in settings.items()}
    for line in range(2):
        for name, table in tables.items():
            measures = (f"{table[measure][line]:.3f}" for measure in ["alpha", "beta", "gamma", "delta"])
            print_line(case, table.method[line], name, *measures)


def report_cost(case: Case) -> None:
    result = evaluate(case.model, case.data, case.rows, "--method fimap --lof-max off --threads 1").iloc[0]
    passes = result.seconds / numpy_pass(case.model)
    print_line(case, f"{result.setup_seconds:.1f} s", f"{result.seconds * 1e6:.0f} µs, {passes:.0f} NumPy passes")


def main() -> None:
    arguments = parser_for(__doc__).parse_args()
    print_header("Case", "Method", "Constraints", "alpha", "beta", "gamma", "delta")
    with tempfile.TemporaryDirectory() as scratch:
        for (table, network), frozen in list(FROZEN.items())[arguments.quick :]:
            rerun(Case(arguments.cases, table, network), frozen, Path(scratch))
    print()
    print_header("Case", "FIMAP's training", "A row")
    for network in ["6x50", "6x200"]:
        report_cost(Case(arguments.cases, "adult", network))


if __name__ == "__main__":
    main()
