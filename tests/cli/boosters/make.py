"""Saves small models with the installed XGBoost or LightGBM, on synthetic data, with the library's own predictions.

Usage: python make.py xgboost, or lightgbm. It writes LIBRARY-VERSION.json.xz here, which maps each case's name to its
`model` (the file's bytes as Latin-1 text), its `rows` as CSV, and the `expected` value or probability of the last
class. A case named "refused: WORDS, ..." must be refused with those words. The files of versions before XGBoost 3.2 and
LightGBM 4.7 were made with NumPy 1.23, pandas 1.5 and scikit-learn 1.2. XGBoost 3.3 and later need Python 3.12.
"""

import importlib
import json
import lzma
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

library = importlib.import_module(sys.argv[1])
VERSION = tuple(int(part) for part in library.__version__.split(".")[:3])
random = np.random.RandomState(0)
NUMBERS = pd.DataFrame(random.uniform(-2, 2, (300, 2)).round(2), columns=["a", "b"])
CODES = random.randint(0, 4, 300)
SIGNAL = (NUMBERS.a + NUMBERS.b / 2 + 2 * (CODES % 2) + random.normal(0, 0.5, 300)).to_numpy()
NUMBERS.loc[::7, "a"] = np.nan
TWO, THREE, AMOUNT = (SIGNAL > 0.5) * 1, np.digitize(SIGNAL, [0, 1.2]), np.exp(SIGNAL / 3)
NOISY = np.where(np.arange(300) % 3 == 0, 0, 1)
CASES = {}


def with_levels(levels):
    return NUMBERS.assign(c=pd.Categorical.from_codes(np.where(np.arange(300) % 11 == 0, -1, CODES), levels))


def keep(name, model, rows, predict, suffix=".json"):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model" + suffix)
        model.save_model(str(path))
        content = path.read_bytes().decode("latin-1")
    CASES[name] = {"model": content, "rows": rows.head(40).to_csv(index=False)}
    if not name.startswith("refused: "):
        CASES[name]["expected"] = np.reshape(predict(), (len(rows), -1))[:40, -1].astype(float).round(9).tolist()


def xgboost_cases():
    small = {"n_estimators": 4, "max_depth": 2, "n_jobs": 1}

    def classify(name, labels, data=NUMBERS, kind=library.XGBClassifier, stops=False, suffix=".json", **settings):
        fitting = {}
        if stops:
            settings.update(n_estimators=20, learning_rate=1)
            fitting = {"eval_set": [(data, labels * NOISY)], "verbose": False}
            (fitting if VERSION < (1, 6) else settings)["early_stopping_rounds"] = 2
        model = kind(**{**small, **settings}).fit(data, labels, **fitting)
        rows = data if VERSION >= (3, 1) or "c" not in data else data.assign(c=data.c.cat.codes.replace(-1, np.nan))
        keep(name, model, rows, lambda: model.predict_proba(data), suffix)

    def train(name, labels, **settings):
        matrix = library.DMatrix(NUMBERS, labels)
        model = library.train({"max_depth": 2, "nthread": 1, "objective": name, **settings}, matrix, 3)
        keep(name, model, NUMBERS, lambda: model.predict(library.DMatrix(NUMBERS)))

    for labels, classes in [(TWO, "two classes"), (THREE, "three classes")]:
        classify(classes, labels)
        classify(f"forest, {classes}", labels, kind=library.XGBRFClassifier)
        classify(f"stopped, {classes}", labels, stops=True)
        classify(f"stopped forests, {classes}", labels, stops=True, num_parallel_tree=3, subsample=0.7)
        classify(f"dart, {classes}", labels, booster="dart", rate_drop=0.5, one_drop=1)
    classify("pruned", TWO, tree_method="exact", gamma=8, max_depth=4)
    if VERSION >= (1, 1):  # Version 1.0 saves it as 0.
        classify("tiny base_score", TWO, base_score=1e-8, min_child_weight=0, max_delta_step=5, learning_rate=1)
    for objective in ["reg:squarederror", "reg:squaredlogerror", "count:poisson", "reg:gamma", "reg:tweedie"]:
        train(objective, AMOUNT)
    train("reg:logistic", TWO, base_score=0.3)
    train("binary:logitraw", TWO, base_score=0.3)
    train("multi:softprob", TWO, num_class=2)
    if VERSION >= (1, 1):
        train("reg:pseudohubererror", AMOUNT)
    if VERSION >= (1, 6):
        levels = {"enable_categorical": True, "tree_method": "hist"}
        classify("UBJSON", THREE, suffix=".ubj", booster="dart", rate_drop=0.5, one_drop=1)
        classify("levels", TWO, with_levels(["rent", "own", "a b", "other"]), max_cat_to_onehot=1, **levels)
        classify("number levels", TWO, with_levels([30, -10, 2**24 + 1, 2**24]), max_cat_to_onehot=9, **levels)
        classify("refused: several labels", np.c_[TWO, 1 - TWO], tree_method="hist")
    if VERSION >= (2, 0):
        train("reg:absoluteerror", AMOUNT)
        train("reg:quantileerror", AMOUNT, quantile_alpha=0.3)
        classify("vector leaves", THREE, multi_strategy="multi_output_tree")
        classify("stopped vector leaves", THREE, stops=True, multi_strategy="multi_output_tree")
    if VERSION >= (3, 1):
        for name, words in {"first": ["Zoë", "b", "c", "d"], "last": ["a", "b", "c", "Genève"]}.items():
            refused = "refused: " if VERSION < (3, 4) else ""
            classify(f"{refused}not all ASCII, {name}", TWO, with_levels(words), **levels)
    if VERSION >= (3, 3):
        classify("dropout without dart", TWO, rate_drop=0.5, one_drop=1)
        classify(
            "vector leaves and levels", THREE, with_levels(list("dcba")), multi_strategy="multi_output_tree", **levels
        )
    if VERSION >= (3, 4):
        unsigned = with_levels(pd.Index([40_000, 1, 65_535, 2], dtype="uint16"))
        classify("unsigned levels", TWO, unsigned, **levels)
        classify("unsigned levels in UBJSON", TWO, unsigned, suffix=".ubj", **levels)
    if VERSION >= (1, 2):
        classify("refused: linear booster", TWO, booster="gblinear", max_depth=None)


def lightgbm_cases():
    def train(name, labels, data=NUMBERS, rows=None, categories="auto", **settings):
        small = {"objective": name, "num_leaves": 4, "min_data_per_group": 5, "num_threads": 1, "verbose": -1}
        model = library.train({**small, **settings}, library.Dataset(data, labels, categorical_feature=categories), 4)
        rows = data if rows is None else rows
        keep(name, model, rows, lambda: model.predict(rows), ".txt")

    for objective in [
        "regression",
        "regression_l1",
        "huber",
        "fair",
        "quantile",
        "mape",
        "poisson",
        "gamma",
        "tweedie",
    ]:
        train(objective, AMOUNT)
    forest = {"boosting": "rf", "bagging_freq": 1, "bagging_fraction": 0.7, "feature_fraction": 0.9}
    train("binary", TWO, sigmoid=0.7, rows=NUMBERS.assign(b=NUMBERS.b.mask(NUMBERS.index % 3 == 0)))
    train("multiclass", THREE, num_class=3)
    train("xentropy", TWO)
    train("dart", TWO, objective="binary", boosting="dart", drop_rate=0.9, skip_drop=0)
    train("forest", TWO, objective="binary", **forest)
    train("regression forest", AMOUNT, objective="regression", **forest)
    train("monotone", TWO, objective="binary", monotone_constraints=[1, 0])
    train("missing as zero", TWO, objective="binary", use_missing=False)
    train("one leaf", TWO, objective="binary", min_gain_to_split=1e9)
    train("levels", TWO, with_levels(["rent", "Zoë", "a b", "other"]), objective="binary")
    train("number levels", TWO, with_levels([30, -10, 2**24 + 1, 2**24]), objective="binary")
    codes = NUMBERS.assign(c=CODES * 1.0)
    odd = codes.assign(c=np.resize([0, 1, 2, 3, 1.5, 2.9, -0.5, -1, 77, np.nan], 300))
    train("codes", TWO, codes, odd, ["c"], objective="binary")
    if VERSION >= (2, 2):
        train("forest, three classes", THREE, objective="multiclass", num_class=3, **forest)
    train("refused: multiclassova", THREE, objective="multiclassova", num_class=3)
    train("refused: sqrt", AMOUNT, objective="regression", reg_sqrt=True)
    train("refused: zero_as_missing", TWO, objective="binary", zero_as_missing=True)
    train("refused: lambda", TWO, objective="xentlambda")
    if VERSION >= (3, 2):
        train("refused: linear trees", TWO, objective="binary", linear_tree=True)


{"xgboost": xgboost_cases, "lightgbm": lightgbm_cases}[sys.argv[1]]()
NAME = f"{sys.argv[1]}-{'.'.join(map(str, VERSION))}.json.xz"
Path(__file__).with_name(NAME).write_bytes(lzma.compress(json.dumps(CASES).encode()))
