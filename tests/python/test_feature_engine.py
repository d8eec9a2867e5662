"""Pipelines with feature-engine are read, and their proofs agree with enumeration."""

from importlib import import_module

import model_file
import numpy as np
import pytest
from recipes import (
    NUMBERS,
    assert_described,
    assert_explained,
    chain,
    description,
    forest,
    labels,
    logistic,
    one_hot,
    table,
)
from sklearn.preprocessing import StandardScaler

from elsewise._model.readers import UnreadableError

pytest.importorskip("feature_engine")
pytestmark = pytest.mark.filterwarnings("ignore", "error::elsewise.CallbackWarning")
DATA, SIGNAL = table()
HOLES, TWO = table(holes=True)[0], labels(SIGNAL)
TEXT = {"variables": ["home", "plan"], "ignore_format": True}
TREE = {"regression": False, "scoring": "accuracy", "cv": 2, "param_grid": {"max_depth": [2]}}


def make(name, *arguments, **options):
    module, kind = name.split(".")
    try:
        return getattr(import_module(f"feature_engine.{module}"), kind)(*arguments, **options)
    except (ImportError, AttributeError, TypeError):
        pytest.skip(f"this release has no such {kind}")


def ordinal():
    return make("encoding.OrdinalEncoder", variables=["home"])


ENCODERS = {
    "counts": lambda: [make("encoding.CountFrequencyEncoder", unseen="encode", **TEXT)],
    "means": lambda: [make("encoding.MeanEncoder", **TEXT)],
    "evidence": lambda: [make("encoding.WoEEncoder", **TEXT)],
    "dummies": lambda: [make("encoding.OneHotEncoder", drop_last=True, **TEXT)],
    "top dummies": lambda: [make("encoding.OneHotEncoder", top_categories=2, **TEXT)],
    "tree": lambda: [make("encoding.DecisionTreeEncoder", **TEXT, **TREE)],
    "rare": lambda: [make("encoding.RareLabelEncoder", n_categories=2), ordinal()],
    "similar": lambda: [make("encoding.StringSimilarityEncoder")],
    "matched": lambda: [make("preprocessing.MatchCategories"), ordinal()],
    "wrapped": lambda: [make("wrappers.SklearnTransformerWrapper", one_hot(), ["home"])],
}


@pytest.mark.parametrize("name", ENCODERS)
def test_each_encoder(name):
    model = chain(*ENCODERS[name](), logistic()).fit(DATA, TWO)
    assert assert_described(model, DATA)["columns"][1]["levels"] == ["boat", "kin", "own", "rent"]


IMPUTERS = {
    "median": lambda: [make("imputation.MeanMedianImputer"), make("imputation.CategoricalImputer")],
    "flagged": lambda: [
        make("imputation.AddMissingIndicator"),
        make("imputation.EndTailImputer"),
        make("imputation.CategoricalImputer", imputation_method="frequent"),
    ],
    "arbitrary": lambda: [make("imputation.ArbitraryNumberImputer", -1), make("imputation.CategoricalImputer")],
}


@pytest.mark.parametrize("name", IMPUTERS)
def test_each_imputer(name):
    home, debt = assert_described(chain(*IMPUTERS[name](), ordinal(), logistic()).fit(HOLES, TWO), HOLES)["columns"][
        1:3
    ]
    assert home["levels"] == ["boat", "kin", "own", "rent"] and home["takes_missing"] and debt["takes_missing"]


def test_a_cell_that_is_filled_at_random_is_left_to_the_model():
    model = chain(make("imputation.RandomSampleImputer", random_state=0), ordinal(), logistic()).fit(HOLES, TWO)
    assert not any(column["takes_missing"] for column in assert_described(model, HOLES.dropna())["columns"][1:3])


def evidence():
    return make("encoding.MeanEncoder", variables=NUMBERS)


EDGES = {"years": [0, 3, 7.1, np.inf], "debt": [1, 2, 5, 40]}
STEPS = {
    "winsorised": lambda: [make("outliers.Winsorizer", "quantiles", "both", 0.15, add_indicators=True)],
    "capped": lambda: [make("outliers.ArbitraryOutlierCapper", {"years": 9.3}, {"years": 2, "debt": 3})],
    "frequencies": lambda: [make("discretisation.EqualFrequencyDiscretiser", q=4, return_object=True), evidence()],
    "widths": lambda: [make("discretisation.EqualWidthDiscretiser", bins=5)],
    "geometric": lambda: [make("discretisation.GeometricWidthDiscretiser", bins=3)],
    "named bins": lambda: [
        make("discretisation.EqualWidthDiscretiser", bins=4, return_boundaries=True),
        make("encoding.RareLabelEncoder", 0.15, 2),
        make("encoding.OneHotEncoder"),
    ],
    "rare bins": lambda: [
        make("discretisation.EqualWidthDiscretiser", bins=5, return_object=True),
        make("encoding.RareLabelEncoder", 0.15, 2),
        evidence(),
    ],
    "given edges": lambda: [make("discretisation.ArbitraryDiscretiser", EDGES, return_object=True), evidence()],
    "strict edges": lambda: [make("discretisation.ArbitraryDiscretiser", EDGES, errors="raise")],
    "loose edges": lambda: [make("discretisation.ArbitraryDiscretiser", EDGES)],
    "tree": lambda: [make("discretisation.DecisionTreeDiscretiser", **TREE)],
    "tree's bins": lambda: [
        make("discretisation.DecisionTreeDiscretiser", bin_output="bin_number", precision=3, **TREE)
    ],
    "logarithm": lambda: [make("transformation.LogTransformer", base="10")],
    "shifted logarithm": lambda: [make("transformation.LogCpTransformer", C={"debt": 2})],
    "root": lambda: [make("transformation.PowerTransformer")],
    "box-cox": lambda: [make("transformation.BoxCoxTransformer")],
    "yeo-johnson": lambda: [make("transformation.YeoJohnsonTransformer")],
    "normalised": lambda: [make("scaling.MeanNormalizationScaler")],
    "wrapped": lambda: [make("wrappers.SklearnTransformerWrapper", StandardScaler(), ["debt"])],
    "dropped": lambda: [make("selection.DropConstantFeatures"), make("selection.DropFeatures", ["years"])],
}


@pytest.mark.parametrize("name", STEPS)
@pytest.mark.parametrize(("last", "dtype"), [(logistic, "float64"), (forest, "float32")])
def test_each_step_of_numbers_on_its_edges_and_beside_them(name, last, dtype):
    data = DATA[NUMBERS].astype(dtype)
    model = chain(*STEPS[name](), last()).fit(data, TWO)
    cells = np.append(np.arange(1, 40, 0.25), [7.1, 9.3]).astype(dtype)
    cells = np.concatenate([cells, np.nextafter(cells, np.inf), np.nextafter(cells[1:], -np.inf)])
    rows = type(data)({"years": cells, "debt": cells[::-1]})
    found = model_file.predictions(description(model, data).text, rows)[:, 0]
    np.testing.assert_allclose(found, model.predict_proba(rows)[:, 1], 1e-6, 1e-9)


@pytest.mark.parametrize("name", ["winsorised", "frequencies", "named bins", "given edges", "tree"])
@pytest.mark.parametrize("last", [logistic, forest])
def test_proofs_agree_with_enumeration(name, last):
    steps = [*IMPUTERS["median"](), make("encoding.MeanEncoder", **TEXT), *STEPS[name](), last()]
    assert_explained(chain(*steps).fit(HOLES, TWO), HOLES, 2)


def test_a_number_outside_the_edges_is_a_missing_cell_where_the_model_takes_one():
    edges = {"years": [0, 3, 7, 20], "debt": [2, 5, 8]}
    steps = [
        make("discretisation.ArbitraryDiscretiser", edges),
        make("encoding.MeanEncoder", **TEXT | {"variables": ["home", "plan", "years"]}),
    ]
    assert_explained(chain(*steps, forest()).fit(DATA, TWO), DATA, 2)


def test_its_own_pipeline_is_read():
    model = make("pipeline.Pipeline", [("codes", ordinal()), ("model", logistic())])
    assert_explained(model.fit(DATA, TWO), DATA, 2)


def test_an_option_that_is_not_known_is_unreadable(monkeypatch):
    monkeypatch.setattr("elsewise._model.readers.feature_engine.OPTIONS", "variables")
    assert_described(chain(ordinal(), logistic()).fit(DATA, TWO), DATA)
    with pytest.raises(UnreadableError, match="its option unseen is not known"):
        description(chain(ordinal().set_params(unseen="raise"), logistic()).fit(DATA, TWO), DATA)
