"""The rules in examples/reachml allow the moves that each of reachml's constraints allows, and no others."""

import itertools

import numpy as np
import pandas as pd
import pytest
from harness import ROOT, read, run
from models import linear

pytestmark = pytest.mark.stated
EXAMPLES = {path.stem: path.read_text() for path in (ROOT / "examples" / "reachml").iterdir()}
BITS = [0, 1]
REACHABLE = {(0, 0): [(0, 0), (1, 1)], (0, 1): [(0, 0), (0, 1), (1, 1)], (1, 1): [(1, 1)]}

CONSTRAINTS = {
    "ThermometerEncoding": (
        dict.fromkeys(["saved_100", "saved_500", "saved_1000"], BITS),
        lambda x: list(x) == sorted(x, reverse=True),
        lambda old, new: sum(new) >= sum(old),
    ),
    "OneHotEncoding": (
        dict.fromkeys(["north", "south", "card", "loan", "lease"], BITS),
        lambda x: sum(x[:2]) <= 1 and sum(x[2:]) <= 2,
        lambda old, new: True,
    ),
    "OrdinalEncoding": (
        dict.fromkeys(["school", "bachelor", "master"], BITS),
        lambda x: sum(x) == 1,
        lambda old, new: new.index(1) >= old.index(1),
    ),
    "IfThenConstraint": (
        {"degrees": range(3), "age": range(4)},
        lambda x: True,
        lambda old, new: new[0] <= old[0] or new[1] == old[1] + 2,
    ),
    "DirectionalLinkage": (
        {"degrees": range(2), "history": range(3), "age": range(-2, 5)},
        lambda x: True,
        lambda old, new: new[2] - old[2] == 2 * (new[0] - old[0]) and new[1] - old[1] >= new[0] - old[0],
    ),
    "ReachabilityConstraint": (
        dict.fromkeys(["traded_1y", "traded_2y"], BITS),
        lambda x: x in REACHABLE,
        lambda old, new: new in REACHABLE[old],
    ),
    "MutabilitySwitch": (
        {"retired": BITS, "hours": range(3)},
        lambda x: True,
        lambda old, new: (new[1] == old[1]) == (new[0] == 1),
    ),
}
"""Each column's values, whether a point is a valid one, and whether one valid point may go to another."""


def test_every_example_has_its_constraint():
    assert set(EXAMPLES) == set(CONSTRAINTS)


def points(name):
    """All of them, the valid ones, and the rows. From these, `age` cannot leave its listed values."""
    columns, is_valid, _ = CONSTRAINTS[name]
    every = list(itertools.product(*columns.values()))
    valid = list(filter(is_valid, every))
    return every, valid, [x for x in valid if name != "DirectionalLinkage" or 0 <= x[2] <= 2]


@pytest.mark.parametrize("name", CONSTRAINTS)
def test_check_passes_exactly_the_allowed_moves(bench, name):
    columns, is_valid, may_go = CONSTRAINTS[name]
    every, valid, rows = points(name)
    pairs = [(old, new) for old in rows for new in every if new != old]
    data, olds, news = (pd.DataFrame(part, columns=list(columns)) for part in [valid, *zip(*pairs, strict=True)])
    news.to_csv(bench.out, index=False)
    files = bench.files(linear([0.1] * len(columns), 5, dict.fromkeys(columns)), data, olds, EXAMPLES[name])
    run(
        "check",
        "--target=1",
        *files,
        "--lof-max=off",
        "--answers",
        bench.out,
        "--out",
        bench.folder / "verdicts.csv",
        status=3,
    )
    assert list(read(bench.folder / "verdicts.csv").passed) == [
        is_valid(new) and may_go(old, new) for old, new in pairs
    ]


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("name", CONSTRAINTS)
def test_proofs_find_a_way_out_exactly_where_one_is_allowed(bench, name, sign):
    columns, _, may_go = CONSTRAINTS[name]
    _, valid, rows = points(name)
    weights = sign * np.arange(1, len(columns) + 1)
    cut = np.mean([min(valid @ weights), max(valid @ weights)]) + 0.25
    rows = [x for x in rows if x @ weights < cut]
    data, olds = (pd.DataFrame(part, columns=list(columns)) for part in [valid, rows])
    model = linear(weights, -cut, dict.fromkeys(columns))
    answers = bench.explain(model, data, olds, "--lof-max off --prove", EXAMPLES[name])
    for old, status, new in zip(rows, answers.cf_status, answers[list(columns)].values, strict=True):
        ways = [x for x in valid if may_go(old, x) and x @ weights > cut]
        assert status == ("optimal" if ways else "impossible")
        assert not ways or tuple(new) in ways
