"""Random tables that are easy to misread. The only judge is the model's own `predict`, on the untouched input.

ELSEWISE_CASES draws more.
"""

import itertools
import os
import warnings
from dataclasses import dataclass, field
from datetime import date

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from harness import STATED
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder

import elsewise

CASES = int(os.environ.get("ELSEWISE_CASES", 100))
ROWS, EXPLAINED, GAP, LEVEL_DISTANCE = 120, 8, 0.01, 2
LEVELS = {
    "empty": (["", "own", "rent"], object),
    "spaces": (["", " ", "a ", "a"], object),
    "cases": (["b", "B", "ss", "ß"], "string"),
    "digits": (["1", "01", "1.0", "1.10", "1.1"], object),
    "absences": (["NA", "null", "nan", "None"], object),
    "empty or None": (["", None, "x"], object),
    "empty or NaN": (["", np.nan, "x"], object),
    "categorical": (["", "01", "1"], "category"),
    "keys": ([2**62 + 1, 2**62 + 2, -(2**62) - 3], "int64"),
    "unsigned keys": ([2**63 + 1, 2**63 + 2, 5], "uint64"),
    "categorical keys": ([2**62 + 1, 2**62 + 2, 7], "category"),
    "numbers": ([0.1, 0.25, 3.0], "float32"),
    "numbers or None": ([1, 2, None], object),
    "truths": ([True, False], bool),
    "days": ([date(2024, 5, 17), date(2024, 5, 18), date(2023, 1, 1)], object),
    "intervals": (list(pd.interval_range(0, 3)), "category"),
    "mixed": ([1, "1", 2.5, (1, 2)], object),
}
LABELS = [[0, 1], [1, -1], [False, True], ["no", "yes"], ["1", "01"], ["b", "B"], [2.0, 5.0], [2**62 + 1, 2**62 + 2]]
TREES = {"n_estimators": 6, "max_depth": 3, "n_jobs": 1, "random_state": 0}


def pick(random, choices):
    return choices[random.integers(len(choices))]


def column_of(values, dtype):
    return pd.Series(values, dtype=object).astype(dtype)


class ByLookUp:
    """A model of the user's own, which tells any two objects apart."""

    def fit(self, frame, labels):
        self.classes_, is_second = np.unique(labels, return_inverse=True)
        self.shares = pd.Series(is_second).groupby(list(map(repr, frame.k.tolist()))).mean().to_dict()
        return self

    def predict_proba(self, frame):
        shares = np.array([self.shares.get(repr(cell), 0) for cell in frame.k.tolist()])
        chances = 0.02 + 0.6 * shares + 0.07 * frame.a.to_numpy(float)
        return np.column_stack([1 - chances, chances])

    def predict(self, frame):
        return self.classes_[self.predict_proba(frame).argmax(axis=1)]


@dataclass
class Case:
    """`held` puts a frame into the container in which the model takes it."""

    model: object
    data: pd.DataFrame
    target: object
    held: object = field(default=lambda frame: frame)
    levels: list = field(default_factory=list)


def fitted(random, model, data, signal, held=lambda frame: frame, levels=()):
    is_boosted = "xgboost" in repr(type(model[-1] if hasattr(model, "steps") else model))
    names = np.array(pick(random, LABELS[:1] if is_boosted else LABELS))
    model.fit(held(data), names[(signal > np.median(signal)).to_numpy().astype(int)])
    return Case(model, data, pick(random, names.tolist()), held, list(levels))


def with_levels(random, data, signal):
    kind = pick(random, list(LEVELS))
    levels, dtype = LEVELS[kind]
    places = random.integers(len(levels), size=ROWS)
    data = data.assign(k=column_of([levels[place] for place in places], dtype))
    last = pick(
        random, [LogisticRegression(), RandomForestClassifier(**TREES), GaussianNB(), xgboost.XGBClassifier(**TREES)]
    )
    encoder = pick(
        random, [OneHotEncoder(), OneHotEncoder(handle_unknown="ignore"), OrdinalEncoder(encoded_missing_value=-1)]
    )
    model = make_pipeline(make_column_transformer((encoder, ["k"]), remainder="passthrough", sparse_threshold=0), last)
    if kind == "mixed" or random.random() < 0.1:
        model = ByLookUp()
    elif dtype == "category" and kind != "intervals" and random.random() < 0.5:
        model = lightgbm.LGBMClassifier(verbose=-1, min_data_per_group=1, cat_smooth=0, **TREES)
    signal = signal + 3 * random.permutation(len(levels))[places]
    return fitted(random, model, data, signal, levels=[level for level in levels if pd.isna(level) is not True])


def with_odd_numbers(random, data, signal):
    odd = pick(random, [-9, 0, np.inf, -np.inf, np.nan])
    is_odd = random.random(ROWS) < 0.2
    data = data.assign(a=data.a.mask(is_odd, odd))
    models = [lightgbm.LGBMClassifier(verbose=-1, **TREES)]
    if not np.isinf(odd):
        models += [xgboost.XGBClassifier(missing=odd, **TREES)]
        models += [make_pipeline(SimpleImputer(missing_values=odd, add_indicator=True), LogisticRegression())]
    return fitted(random, pick(random, models), data, signal + random.normal(0, 4) * is_odd)


def in_a_matrix(random, data, signal):
    kind = pick(random, [sparse.csr_matrix, sparse.csc_matrix, sparse.csr_array, np.asarray])
    dtype = pick(random, [np.float64, np.float32])
    models = [xgboost.XGBClassifier(**TREES), lightgbm.LGBMClassifier(verbose=-1, **TREES), LogisticRegression()]
    signal = signal + 5 * (data.a == 0)
    return fitted(
        random, pick(random, models), data.set_axis([0, 1], axis=1), signal, lambda f: kind(f.to_numpy(dtype))
    )


def neighbours(case, row):
    """Every row that this one could become, and the distance to each."""
    options = []
    for name, column in case.data.items():
        own = row[name].tolist()[0]
        if pd.isna(own) is True:
            options.append([(own, 0)])
        elif name == "k":
            known = column_of(case.levels, column.dtype).tolist()
            options.append([(level, LEVEL_DISTANCE * (repr(level) != repr(own))) for level in known])
        else:
            low, high = map(int, column[np.isfinite(column)].agg(["min", "max"]))
            options.append([(value, abs(value - own) / (high - low)) for value in range(low, high + 1)])
    points = list(itertools.product(*options))
    columns = {
        name: column_of([point[place][0] for point in points], dtype)
        for place, (name, dtype) in enumerate(case.data.dtypes.items())
    }
    return pd.DataFrame(columns), np.array([sum(cost for _, cost in point) for point in points])


def check(seed):
    """Returns the statuses."""
    random = np.random.default_rng(seed)
    data = pd.DataFrame(random.integers(0, 6, (ROWS, 2)), columns=["a", "b"])
    signal = data.a - random.normal() * data.b + random.normal(size=ROWS)
    case = pick(random, [with_levels] * 3 + [with_odd_numbers, in_a_matrix])(random, data, signal)
    rows = case.data.sample(EXPLAINED, random_state=seed)

    def accepts(frame):
        return case.model.predict(case.held(frame[list(case.data)])) == case.target

    given = [case.held(case.data), case.held(rows)]
    if isinstance(given[0], pd.DataFrame):
        given = [frame[random.permutation(list(frame))] for frame in given]
        if random.random() < 0.1 and not isinstance(case.model, ByLookUp):
            with pytest.raises(elsewise.InputError, match='"b"'):
                elsewise.Explainer(case.model, given[0].rename(columns={"b": pick(random, ["B", "b ", "bb"])}))
            return []
    explainer = elsewise.Explainer(case.model, given[0], STATED)
    is_read = not isinstance(case.model, ByLookUp) and "GaussianNB" not in repr(case.model)
    answers = explainer.explain(given[1], target=case.target, prove=is_read, lof_max="off", threads=1).to_frame()

    is_infinite = np.isinf(rows.iloc[:, 0].to_numpy(float))
    assert list(answers.cf_status == "bad_row") == list(is_infinite), answers.cf_note.tolist()
    assert list(answers.cf_status == "already") == list(accepts(rows) & ~is_infinite)
    answered = answers[answers.cf_distance.notna()]
    assert not len(answered) or accepts(answered).all()
    for place in np.flatnonzero(~answers.cf_status.isin(["already", "bad_row"])):
        points, distances = neighbours(case, rows.iloc[[place]])
        nearest, line = distances[accepts(points)].min(initial=np.inf), answers.iloc[place]
        assert line.cf_status != "impossible" or nearest == np.inf
        assert not line.cf_lower_bound > nearest + 1e-9
        assert line.cf_status != "optimal" or line.cf_distance * (1 - GAP) <= nearest + 1e-9
    return list(answers.cf_status) if is_read else []


@pytest.mark.parametrize("first", range(0, CASES, 20))
def test_no_status_is_false(first):
    statuses = []
    for seed in range(first, first + 20):
        with warnings.catch_warnings(action="ignore"):
            try:
                statuses += check(seed)
            except Exception as error:
                error.add_note(f"seed {seed}")
                raise
    proved = statuses.count("optimal") + statuses.count("impossible")
    assert proved > 0.8 * (len(statuses) - statuses.count("already") - statuses.count("bad_row"))
