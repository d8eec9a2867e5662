"""A program written against release 0.1.0. It must pass with no edit but the changelog's upgrade steps.

It uses the whole public API but for Spark and Dask, which have their own tests. Its argument is a folder to write in.
"""

import pickle
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import released_function
from sklearn.linear_model import LogisticRegression

import elsewise
from elsewise import CallbackWarning, Explainer, InputError, Options, Result

HERE, OUT = Path(__file__).parent, Path(sys.argv[1])
data, rows = pd.read_csv(HERE / "data.csv"), pd.read_csv(HERE / "rows.csv").set_index("id")
assert isinstance(elsewise.__version__, str)

explainer = Explainer(model=HERE / "model.onnx", data=data, rules=HERE / "rules.toml", features=None, model_output=None)
every: Options = {
    "target": "approved",
    "threshold": None,
    "method": "search",
    "norm": 1,
    "continuous": False,
    "max_changes": 4,
    "options": 2,
    "lof_max": "auto",
    "lof_neighbors": 20,
    "lof_norm": 2,
    "polytopes": "all",
    "prove": True,
    "ranges": True,
    "gap": 0.01,
    "time_limit": 60,
    "threads": 1,
    "seed": 0,
}
result = explainer.explain(rows=rows, progress=False, **every)
assert isinstance(result, Result)
frame, stored = result.to_frame(), pd.read_csv(HERE / "answers.csv").set_index("id")
assert [name for name in frame if name in stored] == list(stored)
assert list(frame.index) == list(stored.index) and list(frame.cf_status) == list(stored.cf_status)
assert np.allclose(frame.cf_distance, stored.cf_distance, rtol=0.02)
changes = result.changes()
assert {"option", "status", "feature", "from", "to", "before", "after", "distance", "note"} <= set(changes)
assert list(changes.iloc[0][["feature", "from", "to"]]) == ["savings", "none", "small"]
assert "savings" in result.sentences().iloc[0] and "savings" in repr(result) and "<table" in result._repr_html_()
for name in ["answers.csv", "answers.json", "answers.html"]:
    result.write(path=OUT / name)
    assert "optimal" in (OUT / name).read_text()

for answers in [frame, OUT / "answers.csv", str(OUT / "answers.json")]:
    verdicts = explainer.check(rows=rows, answers=answers, progress=False, target="approved")
    assert {"row", "option", "passed", "note"} <= set(verdicts) and verdicts.attrs["changed"] == []
    assert list(verdicts.passed) == [True] * 9
figures = explainer.evaluate(rows=rows, methods=["search", "observed"], progress=False, target="approved")
assert list(figures.method) == ["search", "observed"] and figures.answered[0] == 1
assert {"rows", "distance", "changes", "outliers", "seconds", "setup_seconds", "gap", "alpha", "delta"} <= set(figures)
audit = explainer.audit(rows=rows, by="housing", out=OUT / "audit.html", progress=False, target="approved")
assert {"group", "section", "item", "detail", "count", "total", "value", "low", "high"} <= set(audit)
assert set(audit.group.dropna()) == {"family", "rent", "own"} and (OUT / "audit.html").exists()
explainer.write_mip(path=OUT / "first.lp", rows=rows, target="approved", lof_max="off")
assert "amount" in (OUT / "first.lp").read_text()
assert "savings" in explainer.starter_rules()
assert pickle.loads(pickle.dumps(explainer)).inspect() == explainer.inspect()

# An estimator on an array, with rules as a dict; a single row; every method.
array = np.random.default_rng(0).uniform(0, 10, (80, 2))
model = LogisticRegression().fit(array, array.sum(axis=1) > 10)
linear = Explainer(model, array, {"infer": False, "max_changes": 2})
for method in ["search", "observed", "live", "mip", "cadex", "pgd", "grace"]:
    answer = linear.explain(np.array([4.0, 4.0]), target=1, method=method, lof_max="off").to_frame()
    assert model.predict(answer[[0, 1]].to_numpy()).all()
assert linear.explain(array[:3], target="opposite", norm="inf").to_frame().cf_distance.gt(0).all()

# Functions: of a probability, and of a value.
regions = pd.DataFrame(array, columns=["a", "b"]).assign(north=np.arange(80) % 3 == 0, south=np.arange(80) % 3 == 1)
regions = regions.astype({"north": int, "south": int})
found = Explainer(released_function.probability, regions, str(HERE / "actionable.toml")).explain(
    regions.head(9), target=1
)
assert (released_function.probability(found.to_frame().dropna(subset="cf_distance")) > 0.5).all()
value = Explainer(lambda frame: frame.a + frame.b, regions, features=["a", "b"], model_output="value")
for target in [(12, 13), (12, None), "12..13"]:
    answer = value.explain(regions.iloc[1], target=target, lof_max="off").to_frame()
    assert (answer.a + answer.b >= 12).all()


class Unconvertible(LogisticRegression):
    pass


with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    Explainer(Unconvertible().fit(array, array.sum(axis=1) > 10), array)
assert CallbackWarning in [warning.category for warning in caught] and issubclass(CallbackWarning, UserWarning)

assert issubclass(InputError, ValueError)
for kind, mistake in [
    (InputError, lambda: Explainer(HERE / "model.onnx", data, {"frozen": ["agee"]})),
    (InputError, lambda: explainer.explain(rows, target="maybe")),
    (TypeError, lambda: explainer.explain(rows, target="approved", proove=True)),
    (TypeError, lambda: explainer.explain(rows, target="approved", options="two")),
    (TypeError, lambda: Explainer(42, data)),
]:
    try:
        mistake()
    except kind:
        continue
    raise AssertionError(f"no {kind.__name__}")
