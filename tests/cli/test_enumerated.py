"""Proofs on smooth networks and on trees of many classes, against their own runtimes on every point of a grid."""

import itertools

import lightgbm
import numpy as np
import pandas as pd
import pytest
from harness import runtime_outputs
from models import network
from oracle import CASES

pytestmark = pytest.mark.stated
TOP = 6


def grid_of(names):
    return pd.DataFrame(itertools.product(range(TOP + 1), repeat=len(names)), columns=list(names))


def check_against(bench, model, grid, margins, random, more=""):
    """From `observed`, with few rows of data, so that the proof must find the optimum. Returns the statuses."""
    norm, cap = random.choice([1, 2, np.inf]), random.integers(1, grid.shape[1] + 1)
    data = pd.concat([grid.iloc[[0, -1]], grid.sample(10, random_state=0)])
    rows = grid[margins < -1e-3].sample(frac=1, random_state=0).head(4)
    if rows.empty:
        return []
    flags = f"--prove --method observed --lof-max off --norm {norm:g} --max-changes {cap} --time-limit 2 {more}"
    answers = bench.explain(model, data, rows, flags)
    for row, answer in zip(rows.to_numpy(), answers.itertuples(), strict=True):
        moves = (grid.to_numpy() - row) / TOP
        distances = np.where(np.count_nonzero(moves, axis=1) <= cap, np.linalg.norm(moves, norm, axis=1), np.inf)
        least, safe = (distances[margins > level].min(initial=np.inf) for level in (-1e-4, 1e-4))
        if answer.cf_status == "impossible":
            assert safe == np.inf
        else:
            assert answer.cf_lower_bound <= safe + 1e-9
            assert not answer.cf_distance < least - 1e-9
    return list(answers.cf_status)


def mostly_closed(statuses):
    return len(statuses) > 10 and np.isin(statuses, ["optimal", "impossible"]).mean() > 0.95


@pytest.mark.parametrize("activation", ["Tanh", "Sigmoid", "Elu", "Softplus", "Erf"])
def test_smooth_networks(bench, activation):
    grid, statuses = grid_of("abcd"), []
    for seed in range(CASES // 5):
        print("seed", seed)
        random = np.random.default_rng(seed)
        widths = [4, *random.integers(3, 13, random.integers(1, 4)), 1]
        layers = [
            (random.normal(size=s) * 2 / s[0] ** 0.5, random.normal(size=s[1])) for s in itertools.pairwise(widths)
        ]
        layers[0] = (layers[0][0] / 2, layers[0][1] - layers[0][0].sum(axis=0) * TOP / 4)
        logits = runtime_outputs(network(dict.fromkeys(grid), layers, last="Identity", activation=activation), grid)
        logits = np.ravel(logits[0])
        cut = np.quantile(logits, random.uniform(0.6, 0.99))
        layers[-1] = (layers[-1][0], layers[-1][1] - cut)
        model = network(dict.fromkeys(grid), layers, activation=activation)
        statuses += check_against(bench, model, grid, logits - cut, random)
    assert mostly_closed(statuses)


def test_trees_of_five_classes(bench, tmp_path):
    grid, statuses = grid_of("abcde"), []
    for seed in range(CASES // 3):
        print("seed", seed)
        random = np.random.default_rng(seed)
        train = grid.sample(400, random_state=seed)
        labels = np.argmax(np.sin(train.to_numpy() @ random.normal(size=(5, 5)) / 2), axis=1)
        model = lightgbm.LGBMClassifier(n_estimators=6, num_leaves=8, n_jobs=1, verbose=-1).fit(train, labels)
        model.booster_.save_model(tmp_path / "classes.txt")
        scores = model.predict(grid, raw_score=True)
        margins = scores[:, 1] - np.delete(scores, 1, axis=1).max(axis=1)
        statuses += check_against(bench, tmp_path / "classes.txt", grid, margins, random, "--target 1")
    assert mostly_closed(statuses)
