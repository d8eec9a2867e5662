"""Made the files in this folder, with release 0.1.0 on PYTHONPATH. They stand for what users stored: never remake them.

Usage, in this folder: python make.py COMMAND, where COMMAND is that release's `elsewise`.
"""

import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import released_function
import xgboost
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import elsewise

HERE = Path(__file__).parent
LOAN = HERE.parents[2] / "examples" / "loan"
assert elsewise.__version__ == "0.1.0"

# The folder has its own copy of the example, which may be made anew.
(HERE / "model.onnx").write_bytes((LOAN / "model.onnx").read_bytes())
(HERE / "rows.csv").write_text((LOAN / "rejected.csv").read_text() + "A-2000,40,90000,20,4000,24,0,large,own\n")
data = pd.read_csv(LOAN / "train.csv").head(120)
decisions = data.pop("decision")
data.to_csv(HERE / "data.csv", index=False)
rows = pd.read_csv(HERE / "rows.csv")

files = "--model model.onnx --data data.csv --rules rules.toml --target approved"
for words in [
    f"explain {files} --rows rows.csv --options 2 --prove --ranges --out answers.csv",
    f"explain {files} --rows rows.csv --options 2 --prove --ranges --threshold 0.6 --lof-max 2 --out answers.json",
    f"audit {files} --rows rows.csv --by housing --prove --out audit.json",
]:
    subprocess.run([sys.argv[1], *words.split()], cwd=HERE, check=True)

texts = ["savings", "housing"]
encoder = make_column_transformer((OneHotEncoder(), texts), remainder=StandardScaler())
pipeline = make_pipeline(encoder, LogisticRegression()).fit(data, decisions)
typed = data.astype(dict.fromkeys(texts, "category"))
boosted = xgboost.XGBClassifier(n_estimators=5, max_depth=2, n_jobs=1, enable_categorical=True)
boosted.fit(typed, decisions == "approved")
random = np.random.default_rng(0)
regions = pd.DataFrame(random.uniform(0, 10, (60, 2)).round(1), columns=["a", "b"])
regions = regions.assign(north=(regions.index % 3 == 0) * 1, south=(regions.index % 3 == 1) * 1)
rules = {"frozen": ["age"], "max_changes": 2, "features": {"amount": {"direction": "down", "step": 100}}}
proved = {"target": "approved", "prove": True}

for name, (arguments, explained, options) in {
    "path": ((HERE / "model.onnx", data, Path("rules.toml")), rows, proved),
    "pipeline": ((pipeline, data, rules), rows, proved),
    "xgboost": ((boosted, typed, rules), typed.head(6), {"target": 1, "prove": True}),
    "function": ((released_function.probability, regions, Path("actionable.toml")), regions.head(6), {}),
}.items():
    explainer = elsewise.Explainer(*arguments)
    answers = explainer.explain(explained, **options).to_frame()
    stored = {"explainer": explainer, "rows": explained, "options": options, "answers": answers}
    (HERE / f"{name}.pickle").write_bytes(pickle.dumps(stored))
