"""The rerun of Falbogowski et al.'s Table 1.

CADEX and FIMAP under four sets of constraints, as in Falbogowski, Stefanowski, Trafas and Wojciechowski, *The Impact of
Using Constraints on Counterfactual Explanations* (2022). They flip 100 random rows with `--target opposite --continuous
--lof-max off`. The measures are those of `elsewise evaluate`, followed by the published ones in brackets.

- *None* is the network without its encoder, so one-hot columns move as numbers from 0 to 1, and count one by one.
- *Frozen* is `native_country`, `sex` and `race`, or `credit_amount`.

The published alpha and beta are far smaller because the authors' notebook divides the distance by the number of encoded
columns (37 and 61). It also takes 0.05 for gamma's threshold, explains models with a linear boundary, and keeps seven
columns of Adult. Their library passes no gradient to FIMAP's categories, and drops CADEX's failures before it counts.

The second table is what FIMAP costs on one thread, for the rejected rows.
"""

from dataclasses import replace

import numpy as np
import onnx
import pandas as pd
from benchmark import Run, print_header, print_line
from encoded import Encoded
from numpy_pass import numpy_pass
from timing import Case

FROZEN = {"adult/6x50": ["native_country", "sex", "race"], "german-full/2x32": ["credit_amount"]}
METHODS, MEASURES = ["fimap", "cadex"], ["alpha", "beta", "gamma", "delta"]
FLAGS = f"--methods {','.join(METHODS)} --lof-max off --continuous --threads 1"
# The measures under each set of constraints, in the order of `rerun`.
PUBLISHED = {
    ("adult/6x50", "fimap"): [
        [0.020, 0.003, 0.689, 0.960],
        [0.093, 0.075, 0.263, 0.800],
        [0.165, 0.074, 0.259, 0.875],
        [0.172, 0.072, 0.253, 0.960],
    ],
    ("adult/6x50", "cadex"): [
        [0.018, 0.004, 0.128, 1.000],
        [0.050, 0.004, 0.130, 1.000],
        [0.052, 0.002, 0.131, 1.000],
        [0.050, 0.002, 0.131, 1.000],
    ],
    ("german-full/2x32", "fimap"): [
        [0.020, 0.039, 0.709, 0.930],
        [0.108, 0.071, 0.414, 0.940],
        [0.083, 0.071, 0.392, 0.405],
        [0.088, 0.071, 0.420, 0.675],
    ],
    ("german-full/2x32", "cadex"): [
        [0.021, 0.039, 0.080, 1.000],
        [0.040, 0.036, 0.098, 1.000],
        [0.043, 0.029, 0.119, 1.000],
        [0.037, 0.030, 0.103, 1.000],
    ],
}


def without_encoder(case: Case, encoded: Encoded, rows: pd.DataFrame) -> Case:
    """The network alone, so that one-hot columns move as plain numbers, with its data and the rows encoded."""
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
    files = [case.scratch / name for name in ("encoded.onnx", "encoded.csv", "encoded_rows.csv")]
    onnx.save(onnx.helper.make_model(onnx.helper.make_graph(nodes, "encoded", ends[0], ends[1], weights)), files[0])
    for frame, path in zip([encoded.table, rows], files[1:], strict=True):
        pd.DataFrame(encoded.encode(frame)).add_prefix("x").to_csv(path, index=False)
    return replace(case, model=files[0], data=files[1], rows=files[2])


def rerun(case: Case, count: int) -> None:
    encoded = Encoded(case)
    rows = encoded.table.sample(count, random_state=0)
    rules = case.scratch / "rules.toml"
    raw = replace(case, rows=case.scratch / "sample.csv", rules=rules, target="opposite")
    rows.to_csv(raw.rows, index=False)
    settings = {
        "None": (without_encoder(raw, encoded, rows), ""),
        "One-hot": (raw, ""),
        "One-hot, age only rises": (raw, "features.age.direction = 'up'"),
        "One-hot, frozen": (raw, f"frozen = {FROZEN[case.name]}"),
    }
    tables = {}
    for name, (posed, text) in settings.items():
        rules.write_text(text)
        tables[name] = posed.table("evaluate", FLAGS).set_index("method")
    for method in METHODS:
        for (name, table), published in zip(tables.items(), PUBLISHED[case.name, method], strict=True):
            pairs = zip(MEASURES, published, strict=True)
            print_line(
                case, method, name, *(f"{table[measure][method]:.3f} ({theirs:.3f})" for measure, theirs in pairs)
            )


def report_cost(case: Case) -> None:
    result = case.table("evaluate", "--method fimap --lof-max off --threads 1").iloc[0]
    passes = result.seconds / numpy_pass(case.model)
    print_line(case, f"{result.setup_seconds:.1f} s", f"{result.seconds * 1e6:.0f} µs, {passes:.0f} NumPy passes")


def main(run: Run) -> None:
    print_header("Case", "Method", "Constraints", *MEASURES)
    for name in FROZEN:
        rerun(Case.named(run, name), run.rows(100))
    print_header("Case", "FIMAP's training", "A row")
    for network in ["6x50", "6x200"]:
        report_cost(Case.named(run, f"adult/{network}"))
