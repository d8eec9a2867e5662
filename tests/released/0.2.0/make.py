"""Made the files in this folder, with release 0.2.0 on PYTHONPATH. They stand for what users stored: never remake them.

Usage, in this folder: python make.py COMMAND, where COMMAND is that release's `elsewise`.
"""

import pickle
import subprocess
import sys
import warnings
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
import stored_function
import xgboost
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC

import elsewise

HERE = Path(__file__).parent
LOAN = HERE.parents[2] / "examples" / "loan"
assert elsewise.__version__ == "0.2.0"
warnings.simplefilter("ignore", elsewise.CallbackWarning)

data = pd.read_csv(LOAN / "train.csv").head(150)
decisions = data.pop("decision")
texts = ["savings", "housing"]


def linear(encoder, last):
    return make_pipeline(make_column_transformer((encoder, texts), remainder=StandardScaler()), last)


pipeline = linear(OneHotEncoder(), LogisticRegression()).fit(data, decisions)
rows = data[pipeline.predict(data) == "declined"].head(5)
rows.insert(0, "id", [f"A-{label}" for label in rows.index])
lender, lent = (frame.assign(instalment=frame.amount / frame.months) for frame in (data, rows))
lender.to_csv(HERE / "lender.csv", index=False)
lent.to_csv(HERE / "rejected.csv", index=False)
elsewise.Explainer(pipeline, data).save_model(HERE / "pipeline.json")
second = linear(OneHotEncoder(), LogisticRegression(C=0.1)).fit(data, decisions)
elsewise.Explainer(second, data).save_model(HERE / "second.json")

files = "--model pipeline.json --data lender.csv --rules rules.toml --rows rejected.csv --target approved"
for words in [
    f"explain {files} --options 2 --prove --ranges --out answers.csv",
    f"explain {files} --also-model second.json --options 2 --prove --ranges --out answers.json",
    f"explain {files} --prove --template letter.txt --letters letters",
    f"audit {files} --by housing --reference own --prove --out audit.json",
]:
    subprocess.run([sys.argv[1], *words.split()], cwd=HERE, check=True)

typed = data.astype(dict.fromkeys(texts, "category"))
is_approved = decisions == "approved"
boosted = xgboost.XGBClassifier(n_estimators=5, max_depth=2, n_jobs=1, enable_categorical=True).fit(typed, is_approved)
leafy = lightgbm.LGBMClassifier(n_estimators=5, num_leaves=4, n_jobs=1, verbose=-1).fit(typed, is_approved)
gapped = data.astype(dict.fromkeys(texts, object))
gapped.loc[::7, "housing"] = None
filled = make_pipeline(SimpleImputer(missing_values=None, strategy="constant"), OneHotEncoder())
cut = FixedThresholdClassifier(linear(filled, LogisticRegression()), threshold=0.4).fit(gapped, decisions)
matrix = data.drop(columns=texts).to_numpy(float)
bare = make_pipeline(StandardScaler(), LogisticRegression()).fit(matrix, is_approved)
kernel = linear(OneHotEncoder(), SVC()).fit(data, decisions)
rules = {"frozen": ["age"], "max_changes": 2, "features": {"amount": {"direction": "down", "multiple_of": 100}}}
others = {"also": [elsewise.Also(boosted, target=1, name="fraud")], "robust_to": ["second.json"]}
searched = {"target": "approved"}
proved = searched | {"prove": True}

for name, (arguments, keywords, explained, options) in {
    "file": ((HERE / "pipeline.json", lender, Path("rules.toml")), {}, lent, proved | {"options": 2, "ranges": True}),
    "several": ((pipeline, typed, rules), others, typed.loc[rows.index], proved),
    "lightgbm": ((leafy, typed, rules), {}, typed.head(6), {"target": True, "prove": True}),
    "cut_off": ((cut, gapped, rules), {}, gapped.head(8), proved),
    "matrix": ((bare, matrix), {}, matrix[:6], {"target": True, "prove": True}),
    "kernel": ((kernel, data, rules), {}, rows, searched),
    "function": ((stored_function.points, data, rules), {"model_output": "value"}, rows, {"target": (60, np.inf)}),
}.items():
    explainer = elsewise.Explainer(*arguments, **keywords)
    result = explainer.explain(explained, **options)
    stored = {"explainer": explainer, "rows": explained, "options": options, "result": result}
    stored |= {"answers": result.to_frame(), "changes": result.changes(), "work": result.work()}
    stored |= {"sentences": result.sentences(), "text": repr(result), "json": result.to_json()}
    (HERE / f"{name}.pickle").write_bytes(pickle.dumps(stored))
