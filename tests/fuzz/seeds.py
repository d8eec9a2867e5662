"""Writes each fuzz target's first corpus, and a dictionary of its words, into a folder."""

import json
import re
import sys
from pathlib import Path

import lightgbm
import numpy as np
import xgboost
from catboost_models import as_json, table, trained
from harness import LOAN, ROOT, read, run
from model_files import random_model, whole_model, with_condition
from models import M, graph, linear
from onnx import TensorProto
from onnx.helper import make_node
from skl2onnx import to_onnx
from sklearn import ensemble, impute, linear_model, neural_network, preprocessing
from sklearn.pipeline import make_pipeline

TABLE = read(LOAN / "train.csv").head(200)
ACCEPTED = (TABLE.decision == "approved").astype(int)


def operator_graphs():
    """A graph around each operator that moves values, and around some that compute."""
    constants = {"w": np.float32([[1], [2]]), "v": np.float32([1, 2]), "i": [1], "z": [0], "s": [-1, 2], "e": [2]}
    chains = [
        [("Unsqueeze", "i"), ("Squeeze", "i"), ("Flatten", ""), ("Reshape", "s")],
        [("Transpose", ""), ("Transpose", ""), ("Slice", "z e i"), ("Gather", "z")],
        [("BatchNormalization", "v v v v"), ("PRelu", "v"), ("Clip", "v v"), ("Abs", "")],
        [("Sigmoid", ""), ("Mul", "x"), ("Sum", "x v"), ("Div", "v"), ("Gelu", "")],
        [("Relu", ""), ("Softplus", ""), ("Neg", ""), ("Tanh", ""), ("Sub", "x")],
    ]
    for chain in chains:
        nodes = [make_node("Identity", ["x"], ["h0"]), make_node("Shape", ["x"], ["shape"])]
        nodes += [make_node(name, [f"h{k}", *more.split()], [f"h{k + 1}"]) for k, (name, more) in enumerate(chain)]
        nodes += [make_node("Gemm", [f"h{len(chain)}", "w"], ["g"]), make_node("ReduceSum", ["g", "i"], ["y"])]
        yield graph(nodes, {"x": (TensorProto.FLOAT, 2)}, constants)


def onnx_models():
    numbers = TABLE[["age", "amount"]].to_numpy(np.float32)
    made = [M, linear([1, 0, 2], -5, {"a": None, "c": ["own", "rent"]}), *operator_graphs()]
    for last, labels in [
        (linear_model.LogisticRegression(), TABLE.housing),
        (neural_network.MLPClassifier([3], max_iter=5), TABLE.decision),
        (ensemble.RandomForestClassifier(2, max_depth=2), TABLE.housing),
        (ensemble.GradientBoostingClassifier(n_estimators=2, max_depth=2), ACCEPTED),
        (ensemble.GradientBoostingRegressor(n_estimators=2, max_depth=2), TABLE.income),
    ]:
        pipeline = make_pipeline(impute.SimpleImputer(), preprocessing.StandardScaler(), last)
        made.append(to_onnx(pipeline.fit(numbers, labels), numbers))
    return [model.SerializeToString() for model in made]


def tree_files():
    frame = TABLE[["age", "amount", "savings"]].astype({"savings": "category"})
    for labels in [ACCEPTED, TABLE.housing.astype("category").cat.codes]:
        booster = xgboost.XGBClassifier(n_estimators=1, max_depth=2, enable_categorical=True).fit(frame, labels)
        yield from (booster.get_booster().save_raw(kind) for kind in ["json", "ubj"])
        light = lightgbm.LGBMClassifier(n_estimators=2, num_leaves=3, min_data_per_group=5, verbose=-1)
        text = light.fit(frame, labels).booster_.model_to_string()
        yield re.sub(r"\[(?!categorical_feature).*\]\n", "", text.replace("]\n", "] \n", 1)).encode()


def catboost_files():
    """Without their spaces and their record of training, which would fill the fuzzer's longest input."""
    data, signal = table(size=60, levels={"p": ["x", "y", "z"], "q": ["e", "f", "g"], "r": ["no", "yes"], "s": ["k"]})
    for labels, more in [(signal > 0, {}), (signal, {"grow_policy": "Depthwise"}), (data.p, {})]:
        file = json.loads(as_json(trained(data, labels, iterations=2, depth=2, **more), data))
        about = file["model_info"]
        file["model_info"] = {"params": {"loss_function": about["params"]["loss_function"]}}
        file["model_info"] |= {name: about[name] for name in about if name == "class_params"}
        yield json.dumps(file, separators=(",", ":")).encode()


def tables():
    rows = read(LOAN / "rejected.csv").astype({"income": float})
    yield rows.to_csv().encode()
    yield b"Loans;;\r\n\r\n" + rows.to_csv(sep=";", decimal=",", quoting=1, lineterminator="\r\n").encode()
    yield rows.assign(income=rows.income.map("€ {:,.2f}".format)).to_csv(sep="\t", index=False).encode()
    yield rows.to_csv(index=False).encode("utf-16")


def answers(folder):
    files = ["--model", LOAN / "model.onnx", "--data", LOAN / "train.csv", "--rows", LOAN / "rejected.csv"]
    for name in ["seed.csv", "seed.json"]:
        run("explain", *files, "--target", "approved", "--ranges", "--out", folder / name)
        yield (folder / name).read_bytes()


EXPRESSIONS = [
    "months <= 48",
    "amount / months <= 0.3 * income / 12\nhousing == 'rent' and not age < 30",
    "18 <= age < 6.5e1 | ~(savings in ['none', \"small\"]) & `open_debts` not in (0, 1_0)",
    "housing == old(housing) or id != 'A-1001'\n\nold(open_debts) + (amount > old(amount))",
    "burden <= .4\n\nmin(7, max(0, abs(age - 40) / 10))\n12 * amount / (months * income)",
    "log(income) - log1p(amount) > -sqrt(years_employed - 3)\nTrue\nburden * 2\n1 / (months - 12)",
]
"""Lines are a policy, its `if`, and the formulas of `open_debts` and `burden`."""
EXPRESSION_WORDS = ["and", "or", "not in", "<=", ">=", "==", "!=", "'rent'", "burden", *TABLE.columns]


def main(folder):
    rules = re.findall(rb"```toml\n(.*?)```", (ROOT / "docs/guide/rules.md").read_bytes(), re.S)
    rules += [path.read_bytes() for path in sorted((ROOT / "examples/reachml").iterdir())]
    files = [whole_model(), with_condition(), *map(random_model, range(12))]
    seeds = {
        "onnx": onnx_models(),
        "trees": tree_files(),
        "catboost": catboost_files(),
        "file": [json.dumps(model).encode() for model in files],
        "table": tables(),
        "rules": [(LOAN / "rules.toml").read_bytes(), *rules],
        "expression": [text.encode() for text in EXPRESSIONS],
        "answers": answers(folder),
    }
    sources = {"onnx": "model/formats/onnx/*.cpp", "trees": "model/formats/boosters/*.cpp", "table": "table/*.cpp"}
    sources |= {"file": "model/formats/file/*", "rules": "space/rules/rule_tree.cpp", "answers": "report/*.cpp"}
    sources |= {"catboost": "model/formats/boosters/catboost*.cpp", "expression": "space/rules/resolver.cpp"}
    for target, inputs in seeds.items():
        corpus = folder / target / "corpus"
        corpus.mkdir(parents=True, exist_ok=True)
        for number, seed in enumerate(inputs):
            (corpus / f"seed-{number}").write_bytes(seed)
        code = "".join(path.read_text() for path in (ROOT / "src").glob(sources[target]))
        words = {*re.findall(r'"[\w.:]{2,40}"', code), '"1e308"', '"-1"', '"nan"', '"inf"', '"4294967295"'}
        if target == "expression":
            words |= {f'"{word}"' for word in EXPRESSION_WORDS}
        (folder / target / "words").write_text("\n".join(sorted(words)) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
