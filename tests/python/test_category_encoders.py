"""Pipelines with category_encoders are read, and their proofs agree with enumeration."""

import pandas as pd
import pytest
from recipes import (
    CATEGORIES,
    assert_described,
    assert_explained,
    bins,
    chain,
    columns,
    description,
    forest,
    labels,
    logistic,
    table,
)
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer

from elsewise._model.readers import UnreadableError, registry

ce = pytest.importorskip("category_encoders")
pytestmark = pytest.mark.filterwarnings("ignore", "error::elsewise.CallbackWarning")
DATA, SIGNAL = table()
HOLES, TWO = table(holes=True)[0], labels(SIGNAL)
NAMES = [name for library, name in registry.TRANSFORMER_READERS if library == "category_encoders" and hasattr(ce, name)]


@pytest.mark.parametrize("name", NAMES)
def test_each_encoder_with_missing_and_unknown_levels(name):
    settings = {"cols": ["home"], "max_process": 1} if name == "HashingEncoder" else {"cols": ["home", "plan"]}
    settings = {"cols": ["home"]} if name == "MultiHotEncoder" else settings
    model = chain(getattr(ce, name)(**settings), SimpleImputer(), logistic()).fit(HOLES, TWO)
    assert assert_described(model, HOLES)["columns"][1]["levels"] == ["boat", "kin", "own", "rent"]


FRONTS = {
    "evidence": lambda: ce.WOEEncoder(cols=CATEGORIES, randomized=True, random_state=0),
    "named dummies": lambda: ce.OneHotEncoder(cols=CATEGORIES, use_cat_names=True, handle_unknown="error"),
    "digits in an array": lambda: ce.BinaryEncoder(cols=CATEGORIES, drop_invariant=True, return_df=False),
    "lumped counts": lambda: ce.CountEncoder(cols=["home", "plan"], min_group_size=80, normalize=False),
    "a given order": lambda: ce.OrdinalEncoder(
        cols=["home"], mapping=[{"col": "home", "mapping": {"own": 3, "rent": 1, "kin": 2, "boat": 0}}]
    ),
    "side by side": lambda: columns(category=ce.TargetEncoder(cols=CATEGORIES)),
    "bins": lambda: columns(chain(bins(encode="ordinal"), ce.WOEEncoder(cols=[0, 1]))),
}


@pytest.mark.parametrize("front", FRONTS)
def test_proofs_agree_with_enumeration(front):
    last = logistic() if list(FRONTS).index(front) % 2 else forest()
    assert_explained(chain(FRONTS[front](), last).fit(DATA, TWO), DATA, 2)


def test_a_column_whose_name_starts_with_anothers_keeps_its_own_outputs():
    data = pd.DataFrame({"home": DATA.home, "home_plan": DATA.plan.astype(str), "debt": DATA.debt})
    assert_described(chain(ce.OneHotEncoder(use_cat_names=True), logistic()).fit(data, TWO), data)


def test_a_level_that_only_the_encoder_knows_is_a_level():
    model = chain(make_column_transformer((ce.CatBoostEncoder(), ["home", "debt"])), logistic()).fit(DATA, TWO)
    assert "boat" in assert_described(model, DATA[DATA.home != "boat"])["columns"][0]["levels"]


def test_outputs_of_several_columns_are_unreadable():
    steps = {"adds up the hashes": ce.HashingEncoder(cols=CATEGORIES, max_process=1)}
    if "composite_cols" in ce.TargetEncoder().get_params():
        steps["option composite_cols"] = ce.TargetEncoder(cols=["home"], composite_cols=[("plan", "flag")])
    for cause, step in steps.items():
        with pytest.raises(UnreadableError, match=cause):
            description(chain(step, logistic()).fit(DATA, TWO), DATA)
