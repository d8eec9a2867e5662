"""The search of a model that is only a function: its calls, its distances and its rules."""

import itertools

import numpy as np
import pandas as pd
import pytest
from harness import STATED
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import elsewise

NUMBERS = ["a", "b", "c", "d", "e"]
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


class Counted:
    def __init__(self, function):
        self.function, self.calls = function, 0

    def __call__(self, frame):
        self.calls += 1
        return self.function(frame)


@pytest.fixture(scope="module")
def data():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(400, 3)).round(3), columns=NUMBERS[:3])
    return frame.assign(
        d=random.integers(0, 30, 400), e=random.integers(0, 6, 400), home=random.choice(["own", "rent", "free"], 400)
    )


def signal(frame):
    return frame.a + frame.b * frame.c / 2 + frame.d / 15 - frame.e / 4 + (frame.home == "own") - 1.5


def chance(frame):
    return 1 / (1 + np.exp(-signal(frame)))


def fitted(data, last):
    columns = make_column_transformer((StandardScaler(), NUMBERS), (OneHotEncoder(sparse_output=False), ["home"]))
    return make_pipeline(columns, last).fit(data, (signal(data) > 0).astype(int))


def explain(model, data, rows, rules=None, target=1, **options):
    return elsewise.Explainer(model, data, rules).explain(rows, target=target, progress=False, **options).to_frame()


@pytest.mark.parametrize(
    ("last", "is_verdict", "most_calls", "slack"),
    [
        (MLPClassifier((16, 8), max_iter=150, random_state=0), False, 15, 1.02),
        (GradientBoostingClassifier(n_estimators=30, random_state=0), False, 15, 1.02),
        (MLPClassifier((16, 8), max_iter=150, random_state=0), True, 26, 1.05),
    ],
    ids=["network", "trees", "verdict"],
)
def test_few_calls_come_near_the_proved_distance(data, last, is_verdict, most_calls, slack):
    model = fitted(data, last)
    rows = data[model.predict(data) == 0].head(6)
    function = Counted(model.predict if is_verdict else model.predict_proba)
    explainer = elsewise.Explainer(function, data)
    distances = []
    for place in range(len(rows)):
        function.calls = 0
        answer = explainer.explain(rows.iloc[[place]], target=1, lof_max="off", progress=False).to_frame()
        assert function.calls <= most_calls
        assert model.predict(answer[list(data)]) == 1
        distances.append(answer.cf_distance.item())
    proved = explain(model, data, rows, prove=True, lof_max="off")
    assert (proved.cf_status == "optimal").all()
    assert np.mean(distances) <= slack * proved.cf_distance.mean()


def test_a_time_limit_that_is_up_at_once_leaves_answers(data):
    rows, function = data[signal(data) < 0].head(10), Counted(chance)
    explainer = elsewise.Explainer(function, data, STATED)
    function.calls = 0
    answers = explainer.explain(rows, target=1, time_limit=1e-9, progress=False).to_frame()
    assert (answers.cf_status == "found").all()
    assert (signal(answers) > 0).all()
    # The rows as given and as read, and the data; then each row's own score, the first round and the gate.
    assert function.calls == 3 + 3 * len(rows)


def test_answers_do_not_depend_on_threads_or_order(data):
    rows = data[signal(data) < 0].head(4)
    alone = explain(chance, data, rows, threads=1)
    together = explain(chance, data, rows[::-1], threads=2)[::-1]
    pd.testing.assert_frame_equal(together[list(data)], alone[list(data)], check_exact=True)


@pytest.mark.parametrize("norm", [1, 2, "inf"])
def test_options_under_rules_agree_with_enumeration(norm):
    grid = pd.DataFrame(itertools.product(range(12), repeat=4), columns=list("abcd"))

    def score(frame):
        return frame.a * frame.b / 6 + 3 * (frame.c > 6) + np.sqrt(frame.d) - 7.1

    rules = {
        "max_changes": 3,
        "features": {"d": {"step": 2}, "b": {"max": 8}},
        "link": [{"terms": {"a": 1, "c": -1}, "max": 1}],
    }
    row = pd.DataFrame({"a": [2], "b": [3], "c": [2], "d": [1]})
    explainer = elsewise.Explainer(score, grid, rules | STATED, model_output="logit")
    answers = explainer.explain(row, target=1, norm=norm, options=2, lof_max="off", progress=False).to_frame()
    assert len(answers) == 2

    moves = (grid - row.iloc[0]).abs() / 11
    is_open = (score(grid) > 0) & ((moves > 0).sum(axis=1) <= 3) & (grid.d % 2 == 1) & (grid.b <= 8)
    is_open &= grid.a - grid.c <= 1
    for _, answer in answers.iterrows():
        cells = answer[list(grid)].astype(int)
        assert is_open[(grid == cells).all(axis=1)].item()
        assert answer.cf_distance == pytest.approx(np.linalg.norm(moves[is_open], float(norm), axis=1).min(), rel=1e-5)
        is_open &= ~(moves.loc[:, cells != row.iloc[0]] > 0).all(axis=1)


@pytest.mark.parametrize("scale", ["range", "percentile"])
def test_formulas_conditions_and_listed_values_are_kept(data, scale):
    data = data.assign(total=data.d + data.e)
    model = make_pipeline(
        make_column_transformer((StandardScaler(), [*NUMBERS, "total"]), remainder=OneHotEncoder(sparse_output=False)),
        GradientBoostingClassifier(n_estimators=30, random_state=0),
    ).fit(data, (signal(data) + data.total / 10 > 1.5).astype(int))
    rows = data[(model.predict(data) == 0) & (data.a * data.b <= 0.5)].head(5)
    rules = {
        "scale": scale,
        "derived": {"total": "d + e"},
        "require": [{"that": "a * b <= 0.5"}],
        "features": {"d": {"values": [0, 7, 19, 28]}},
    }
    answers = explain(model.predict_proba, data, rows, rules, lof_max="off")
    assert (model.predict(answers[list(data)]) == 1).all()
    assert (answers.total == answers.d + answers.e).all()
    assert (answers.a * answers.b <= 0.5).all()
    assert (answers.d.isin([0, 7, 19, 28]) | (answers.d == rows.d)).all()
    assert answers.cf_distance.mean() <= 1.02 * explain(model, data, rows, rules, lof_max="off").cf_distance.mean()
