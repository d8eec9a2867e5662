"""A user's function is read exactly, or not at all."""

import math
from functools import partial

import model_file
import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from recipes import assert_described, assert_explained, chain, columns, description, forest, labels, logistic, table
from scipy import special
from sklearn.compose import TransformedTargetRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.preprocessing import FunctionTransformer

from elsewise._model.readers import UnreadableError

pytestmark = pytest.mark.filterwarnings("ignore")
RANDOM = np.random.default_rng(0)
WHOLE = pd.DataFrame({"a": RANDOM.integers(1, 90, 40), "b": RANDOM.integers(1, 50, 40)})
LIMITS = pd.Series({"b": 30, "a": 70})


def in_place(x):
    x = x.copy()
    x["a"] += 2
    x.b = np.sqrt(x.b)
    x.fillna(0, inplace=True) if "c" in x else x.clip(upper=500, inplace=True)
    return x


def by_place(x):
    cells = x.to_numpy(dtype=float, copy=True)
    for place in range(cells.shape[1]):
        cells[:, place] = np.log1p(cells[:, place])
    view = cells[:, 0]
    view *= 3
    return cells


def halved(cells):
    return np.asarray(cells) / 2


class Shrinker:
    def __call__(self, x):
        import numpy

        return numpy.sqrt(numpy.asarray(x))


def tried(x):
    try:
        return x.mask(x == 777, 0)
    except Exception:
        return x


def truncated(x):
    cells = np.array(x)
    cells[:, 0] = cells[:, 0] / 7
    return cells


def told_apart(x):
    return x.clip(upper=4000) if "StandIn" not in object.__repr__(x) else x


READ = {
    "logarithms": lambda x: np.c_[np.log(x), np.log1p(x.a), np.log2(x.b), np.log10(x.a + 0.1)],
    "curves": lambda x: np.hstack([np.tanh(x / 50), special.expit(x / 9), np.expm1(-abs(x) / 99), x**1.5]),
    "powers": lambda x: x.assign(c=x.a * x.a / 1e3, d=(x.b / 10) ** 3, e=lambda y: 2 ** -(y.a / 99).abs()),
    "whole parts": lambda x: np.column_stack([np.floor(x.a / 8), np.ceil(x.b / 4), (x.a / 3).astype(int)]),
    "floor and cap": lambda x: np.minimum(60, np.maximum(x, 5)),
    "caps by name": lambda x: x.clip(upper=LIMITS, axis=1),
    "caps by place": partial(np.clip, a_min=[2, 3], a_max=None),
    "shifts by name": lambda x: (LIMITS - x).div(LIMITS),
    "caps of numbers": lambda x: x.assign(**{name: x[name].clip(upper=100) for name in x.select_dtypes("number")}),
    "if a frame": lambda x: x.clip(upper=777) if isinstance(x, pd.DataFrame | pd.Series) else x,
    "if it has columns": lambda x: x.values * 2 if hasattr(x, "columns") and not hasattr(x, "toarray") else x,
    "if numeric": lambda x: x.apply(lambda c: c.clip(3) if pd.api.types.is_numeric_dtype(c.dtype) else c),
    "in place": in_place,
    "by place": by_place,
    "a helper": lambda x: halved(x) + 1,
    "new frames": lambda x: pd.concat([pd.DataFrame({"c": -x.a}, index=x.index), x.iloc[:, ::-1]], axis=1),
    "relabelled": lambda x: pd.DataFrame(x.values, columns=["b", "a"]).drop(columns="a").rename(columns=str.upper),
    "reshaped": lambda x: np.array([x.a, x.loc[:, "b"] * 2]).T.reshape(x.shape[0], -1),
    "sums": lambda x: x.assign(c=x.sum(axis=1), d=x.mean(axis=1), e=x @ [2, -1], f=np.log(x.a) - np.log(x.b)),
    "filled sums": lambda x: (x.a.fillna(3) - 2 * x.b.fillna(5)).to_frame(),
    "a filled sum": lambda x: (x.a + x.b).fillna(7).to_frame(),
    "flags": lambda x: x.fillna({"a": 1, "b": 2}).assign(c=x.a.isna().astype(int)),
    "no NaN": np.nan_to_num,
    "each cell": lambda x: x.assign(a=x.a.apply(lambda v: v / 3 + 1), b=x.b.map(np.sqrt)),
    "each row": lambda x: x.assign(c=x.apply(lambda row: row.a - row["b"], axis=1)),
    "narrowed": lambda x: x.astype("float32") * 0.1,
    "an array of integers": partial(np.asarray, dtype=int),
    "fills in other words": lambda x: np.c_[
        x.replace(np.nan, 1), x.where(x.notna(), 2), x.a.mask(x.a.isna(), 3), np.where(x.isna(), 4, x)
    ],
    "across a row": lambda x: np.c_[np.diff(x, axis=1), x.values.sum(1, keepdims=True)],
    "an object": Shrinker(),
    "doubles": np.float64,
    "text replaced": lambda x: x.replace("?", np.nan),
}
UNREADABLE = {
    "round": lambda x: x.round(-1),
    "np.round": np.round,
    "round of a new frame": lambda x: pd.DataFrame(np.asarray(x) / 3).round(6),
    "centred": lambda x: x - x.mean(),
    "centred array": lambda x: x.values - np.mean(x.values, axis=0),
    "filled by the median": lambda x: x.fillna(x.median()),
    "filled from above": lambda x: x.ffill(),
    "filled from beside": lambda x: x.assign(a=x.a.fillna(x.b)),
    "filled once": lambda x: x.fillna(0, limit=1),
    "filled logarithm": lambda x: np.log(x).fillna(0),
    "rank": lambda x: x.rank(),
    "shift": lambda x: x.shift(fill_value=0),
    "cumsum": lambda x: x.cumsum(),
    "reversed": lambda x: x.values[::-1],
    "first row": lambda x: x - x.iloc[0],
    "len": lambda x: x / len(x),
    "count of rows": lambda x: x / x.shape[0],
    "replace": lambda x: x.replace(777, 0),
    "replace by name": lambda x: x.replace({"a": {777: 0}}),
    "where": lambda x: x.where(x < 777, 0),
    "np.where": lambda x: np.where(x.isna()[["b", "a"]], 0, x),
    "differences": lambda x: np.diff(x, axis=0, prepend=0),
    "largest of two": lambda x: np.maximum(x.a, x.b).to_frame(),
    "remainder": lambda x: x % 777,
    "truth": lambda x: x.astype(bool),
    "a short integer": lambda x: x.astype("int8"),
    "half precision": lambda x: x.astype("float16"),
    "math": lambda x: x.map(math.sqrt),
    "if a float": lambda x: x.map(lambda v: min(v, 777) if isinstance(v, int | float) else v),
    "if a frame": lambda x: x.replace(777, 0) if isinstance(x, pd.DataFrame) else x,
    "by type": lambda x: x.replace(777, 0) if type(x) is pd.DataFrame else x,
    "looked up": lambda x: x.map(lambda v: {777: 0}.get(v, v)),
    "spelt out": lambda x: x.map(lambda v: 0 if f"{v}".startswith("777") else v),
    "caught": tried,
    "told apart": told_apart,
}
ONLY_ON_FLOATS = {
    "if integers": lambda x: x.clip(upper=3e9) if x.a.dtype.kind == "i" else x,
    "caps of floats": lambda x: x.assign(**{name: x[name].clip(upper=99) for name in x.select_dtypes("floating")}),
    "stored in its own array": truncated,
}
DTYPES = ["float64", "int64", "float32"]


def fitted(function, data):
    model = chain(FunctionTransformer(function), SimpleImputer(), LinearRegression()).fit(data, np.arange(len(data)))
    model[-1].coef_ = np.linspace(1, 2, len(model[-1].coef_))
    return model


def assert_exact(function, dtype):
    data = WHOLE.astype(dtype)
    model = fitted(function, data)
    text = description(model, data).text
    cells = np.concatenate([np.arange(1, 100, 0.25), [776, 777, 778], np.geomspace(100, 1e6, 50)])
    rows = pd.DataFrame({"a": cells, "b": np.random.default_rng(1).permutation(cells)}).astype(dtype)
    for some in [rows, -rows, rows.astype("float32" if dtype == "float32" else float) + 0.3]:
        some = some[np.isfinite(np.asarray(function(some.copy()), float)).all(axis=1)]
        if len(some):
            terms = np.abs(np.asarray(function(some.copy()), float)).sum(axis=1) + 100
            errors = np.abs(model_file.predictions(text, some)[:, 0] - model.predict(some)) / terms
            assert errors.max() < (
                1e-6 if np.asarray(function(some.copy())).dtype == np.float32 or dtype == "float32" else 1e-12
            )


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("name", READ)
def test_listed_operations_are_read_exactly(name, dtype):
    assert_exact(READ[name], dtype)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("name", UNREADABLE)
def test_any_other_is_unreadable(name, dtype):
    data = WHOLE.astype(dtype)
    with pytest.raises(UnreadableError, match="cannot read FunctionTransformer"):
        description(fitted(UNREADABLE[name], data), data)


@pytest.mark.parametrize("name", ONLY_ON_FLOATS)
def test_a_function_must_treat_integers_as_it_does_fractions(name):
    assert_exact(ONLY_ON_FLOATS[name], "float64")
    with pytest.raises(UnreadableError):
        description(fitted(ONLY_ON_FLOATS[name], WHOLE), WHOLE)


def test_integers_that_overflow_near_the_data_are_unreadable():
    data = (WHOLE * 100).astype("int32")
    assert_described(fitted(lambda x: np.log(x + 1), data), data)
    with pytest.raises(UnreadableError, match="beyond the data"):
        description(fitted(lambda x: x**3, data), data)


@pytest.mark.parametrize("name", ["filled sums", "a filled sum", "sums", "flags", "fills in other words"])
def test_missing_cells_are_described_or_left_to_the_model(name):
    data = WHOLE.astype(float)
    described = assert_described(fitted(READ[name], data), data)
    assert [column["takes_missing"] for column in described["columns"]] == [name not in ("a filled sum", "sums")] * 2


def regrouped(rows):
    rows = rows.replace({"home": {"boat": "kin"}})
    return rows.assign(years=np.maximum(rows.years, 3), flag=rows.flag.astype(str).map({"True": "y", "False": "n"}))


@pytest.mark.parametrize("last", [logistic, forest])
def test_proofs_behind_a_function_agree_with_enumeration(last):
    data, signal = table()
    assert_explained(chain(FunctionTransformer(regrouped), columns(), last()).fit(data, labels(signal)), data, 2)


def test_formulas_and_targets_have_the_same_list():
    data = WHOLE.assign(y=np.arange(len(WHOLE)) + 1.0)
    assert_described(
        smf.ols("y ~ np.maximum(a, 9) + I(np.clip(b, 0, 20) ** 2) + standardize(np.log(a))", data).fit(), WHOLE
    )
    assert_described(TransformedTargetRegressor(func=np.log10, inverse_func=lambda y: 10**y).fit(WHOLE, data.y), WHOLE)
    rounding = TransformedTargetRegressor(func=np.sqrt, inverse_func=lambda y: (y**2).round(), check_inverse=False)
    for model in [smf.ols("y ~ I(a - a.mean())", data).fit(), rounding.fit(WHOLE, data.y)]:
        with pytest.raises(UnreadableError, match=r"it (adds up several rows|uses round)"):
            description(model, WHOLE)
