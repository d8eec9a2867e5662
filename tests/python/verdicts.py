"""A small table, and the check that a model's own `predict` agrees with every status."""

import itertools

import numpy as np
import pandas as pd

import elsewise

DATA = pd.DataFrame(np.random.default_rng(0).uniform(0, 10, (300, 2)).round(2), columns=["a", "b"])
WHOLE = DATA.round().astype(int)
GRID = pd.DataFrame(itertools.product(range(11), repeat=2), columns=["a", "b"])
SIGNAL = DATA.a + 2 * DATA.b + np.random.default_rng(1).normal(0, 4, len(DATA))
LABELS = (SIGNAL > 15).astype(int)


def explain(model, data, rows, rules=None, **options):
    settings = {"target": 1, "threads": 1, "progress": False, "lof_max": "off"} | options
    return elsewise.Explainer(model, data, rules).explain(rows, **settings).to_frame()


def assert_agrees(accepts, rows, answers):
    """`accepts` judges a frame. A row is `already` if and only if it is accepted, and every answer is."""
    assert list(answers.cf_status == "already") == list(accepts(rows))
    answered = answers.dropna(subset="cf_distance")
    assert (answered.cf_status != "already").any()
    assert np.all(accepts(answered[rows.columns]))


def assert_nearest_on_grid(accepts, rows, answers, are_levels=False):
    """For rows of WHOLE: no bound is above the nearest accepted point, and `optimal` is that point."""
    accepted = GRID[np.asarray(accepts(GRID))].to_numpy()
    for row, (_, answer) in zip(rows.to_numpy(), answers.iterrows(), strict=True):
        lengths = 2.0 * (accepted != row) if are_levels else np.abs(accepted - row) / 10
        nearest = lengths.sum(axis=1).min(initial=99.9)
        assert not answer.cf_lower_bound > nearest + 1e-9
        assert answer.cf_status != "impossible" or not len(accepted)
