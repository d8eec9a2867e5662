"""Proofs on small forests that tie in many cells, against enumeration with each model's own `predict`."""

import itertools
from functools import cache

import numpy as np
import pandas as pd
import pytest
from harness import STATED, runtime_outputs
from oracle import CASES
from skl2onnx import to_onnx
from sklearn import ensemble
from versions import FixedThresholdClassifier

import elsewise

TOP = 5
GRID = pd.DataFrame(itertools.product(range(TOP + 1), repeat=3), columns=list("abc"))
EXACT = {"lof_max": "off", "norm": 1, "gap": 1e-3, "threads": 1, "progress": False}
SEEDS = range(max(2, CASES // 20))


def table(seed, classes=2, size=400):
    """Noisy labels. Rows that repeat leave leaves of a third or a fifth, whose sums round; a size of 0 has none."""
    random = np.random.default_rng(seed)
    data = pd.concat([GRID.iloc[[0, -1]], GRID.iloc[1:-1].sample(size or 90, replace=size > 0, random_state=seed)])
    signal = data @ random.normal(size=3) + random.normal(size=len(data)) * 4
    return data.reset_index(drop=True), pd.qcut(signal, classes, labels=False).to_numpy()


def forest(seed, trees=4, **more):
    return ensemble.RandomForestClassifier(trees, random_state=seed, **more)


def three_forests(seed):
    return ensemble.VotingClassifier([(f"f{k}", forest(seed + k, 10)) for k in range(3)], voting="soft")


# A model, the classes and the size of its table, and the options.
KINDS = {
    "fractions": (forest, 2, 400, {"target": 1}),
    "six trees": (lambda seed: forest(seed, 6), 2, 900, {"target": 1}),
    "the first class": (forest, 2, 400, {"target": 0}),
    "weighted": (lambda seed: forest(seed, class_weight="balanced_subsample"), 2, 400, {"target": 1}),
    "whole votes": (lambda seed: forest(seed, 10), 2, 0, {"target": 1}),
    "three classes": (forest, 3, 400, {"target": 2}),
    "whole votes for three classes": (lambda seed: forest(seed, 10), 3, 0, {"target": 1}),
    "a threshold": (lambda seed: forest(seed, 5), 2, 400, {"target": 1, "threshold": 0.6}),
    "a threshold on the first class": (lambda seed: forest(seed, 6), 2, 900, {"target": 0, "threshold": 0.5}),
    "a threshold on whole votes": (lambda seed: forest(seed, 10), 2, 0, {"target": 0, "threshold": 0.7}),
    "a threshold just below a count": (lambda seed: forest(seed, 10), 2, 0, {"target": 0, "threshold": 1 - 0.9}),
    "a cut-off": (lambda seed: FixedThresholdClassifier(forest(seed, 10), threshold=0.1 + 0.2), 2, 0, {"target": 0}),
    "a mean of forests": (three_forests, 2, 0, {"target": 1}),
    "an interval": (lambda seed: ensemble.RandomForestRegressor(5, random_state=seed), 3, 400, {"target": (1.2, None)}),
}
ROUNDED = ["fractions", "six trees", "three classes", "a threshold on the first class", "a mean of forests"]


def accepted_by(model, target, threshold=None):
    if isinstance(target, tuple):
        return model.predict(GRID) >= target[0]
    return model.predict(GRID) == target if threshold is None else model.predict_proba(GRID)[:, target] > threshold


def rounding_matters(model, target, threshold=None):
    """Whether some rejected point is nearest to one that the model accepts by rounding alone."""
    shares = model.predict_proba(GRID)
    lead = shares[:, target] - (threshold or np.delete(shares, target, axis=1).max(axis=1))
    return any(
        distances(row)[lead > 0].min() < distances(row)[lead > 1e-12].min(initial=np.inf)
        for tie in GRID[(lead > 0) & (lead < 1e-12)].to_numpy()
        for row in GRID[(distances(tie) < 1.5 / TOP) & (lead < -1e-12)].to_numpy()
    )


@cache
def fitted(kind, seed):
    """Where sums round, the first model from this seed on for which that matters."""
    make, classes, size, options = KINDS[kind]
    for draw in range(1000 * seed, 1000 * (seed + 1)):
        data, labels = table(draw, classes, size)
        model = make(draw).fit(data, labels)
        if kind not in ROUNDED or rounding_matters(model, **options):
            return model, data, options, accepted_by(model, **options)
    pytest.fail("no such model was drawn")


def distances(row):
    return np.abs(GRID.to_numpy() - row).sum(axis=1) / TOP


def judge(explainer, accepted, **options):
    """Holds the claims on every rejected point against all accepted ones. Returns the share that was proved."""
    rows = GRID[~accepted]
    lines = explainer.explain(rows, **EXACT, **options).to_frame()
    for row, line in zip(rows.to_numpy(), lines.itertuples(), strict=True):
        nearest = distances(row)[accepted].min(initial=np.inf)
        assert not line.cf_lower_bound > nearest + 1e-6, (row, line)
    return lines.cf_status.isin(["optimal", "impossible"]).mean()


@pytest.mark.parametrize("how", [{"prove": True}, {"prove": True, "method": "observed"}], ids=["search", "observed"])
@pytest.mark.parametrize("kind", KINDS)
def test_no_bound_passes_a_point_that_the_model_accepts(kind, how):
    for seed in SEEDS:
        model, data, options, accepted = fitted(kind, seed)
        share = judge(elsewise.Explainer(model, data, STATED), accepted, **options, **how)
        assert share == 1 if "whole votes" in kind else share > 0.3


@pytest.mark.parametrize("kind", ["six trees", "whole votes", "a threshold"])
def test_nor_does_one_of_mip(kind):
    model, data, options, accepted = fitted(kind, 1)
    share = judge(elsewise.Explainer(model, data, STATED), accepted, **options, method="mip")
    assert share == 1 if "whole votes" in kind else share > 0.3


@pytest.mark.parametrize("kind", ["fractions", "six trees", "whole votes", "a threshold on whole votes"])
def test_a_saved_forest_claims_nothing_that_its_predict_denies(kind, tmp_path):
    for seed in SEEDS:
        model, data, options, accepted = fitted(kind, seed)
        elsewise.Explainer(model, data).save_model(tmp_path / "model.json")
        share = judge(elsewise.Explainer(tmp_path / "model.json", data, STATED), accepted, **options, prove=True)
        assert share == 1 if "whole votes" in kind else share > 0.3


@pytest.mark.parametrize(("trees", "size"), [(6, 900), (4, 0), (50, 0), (100, 0)])
def test_an_exported_forest_claims_nothing_that_its_runtime_denies(trees, size, tmp_path):
    data, labels = table(0, size=size)
    exported = to_onnx(forest(0, trees).fit(data, labels), data.to_numpy("float32")[:1], options={"zipmap": False})
    (tmp_path / "model.onnx").write_bytes(exported.SerializeToString())
    accepted = runtime_outputs(exported, GRID)[0] == 1
    share = judge(elsewise.Explainer(tmp_path / "model.onnx", data, STATED), accepted, target=1, prove=True)
    assert share == 1 if trees in (4, 100) else share > 0.3


def test_several_forests_are_each_asked():
    for seed in SEEDS:
        first, data, _, by_first = fitted("fractions", seed)
        second, _, _, by_second = fitted("six trees", seed)
        explainer = elsewise.Explainer(first, data, STATED, also=[second])
        assert judge(explainer, by_first & by_second, target=1, prove=True) > 0.3


@pytest.mark.parametrize("kind", ["six trees", "a mean of forests"])
def test_no_lever_is_said_to_be_farther_than_it_is(kind):
    for seed in SEEDS:
        model, data, options, accepted = fitted(kind, seed)
        settings = {key: value for key, value in EXACT.items() if key != "gap"}
        levers = elsewise.Explainer(model, data, STATED).levers(GRID[~accepted], **settings, **options)
        assert {"optimal", "impossible"} <= set(levers.status)
        for lever in levers[levers.status.isin(["optimal", "impossible"])].itertuples():
            row, others = GRID.loc[lever.Index], [name for name in GRID if name != lever.feature]
            in_line = (GRID[others].to_numpy() == row[others].to_numpy()).all(axis=1)
            nearest = distances(row.to_numpy())[accepted & in_line].min(initial=np.inf)
            assert nearest == (pytest.approx(lever.distance) if lever.status == "optimal" else np.inf), lever
