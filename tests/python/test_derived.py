"""Derived columns, policies and unread columns, with fitted pipelines and callbacks."""

import json
import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from harness import LOAN, read, run
from pytest import approx
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import elsewise
from elsewise import _workers

pytestmark = pytest.mark.filterwarnings("error")

GRID = pd.DataFrame([(a, b) for a in range(11) for b in range(1, 12)], columns=["a", "b"]).eval("r = a / b")
GRID = GRID.assign(
    kind=np.where(GRID.a % 2, "x", "y"), flag=GRID.b > 5, grade=pd.Categorical(GRID.a % 3), note="passes through"
)
READ = ["a", "b", "r"]
ROW = GRID.query("a == 2 and b == 3").set_axis(["Zoë"])
EXACT = {"lof_max": "off", "target": 1}
RULES = {
    "frozen": ["b"],
    "derived": {"r": "a / b"},
    "policy": [{"if": "kind == 'y' and not flag", "that": "a != 7 and a != 2", "label": "the rule"}],
}
TOML = """frozen = ["b"]
derived.r = "a / b"
policy = [{if = "kind == 'y' and not flag", that = "a != 7 and a != 2", label = "the rule"}]
"""


def above(frame):
    """It accepts r > 2.21."""
    assert list(frame) == READ
    return 1 / (1 + np.exp(2.21 - frame.r.to_numpy(float)))


def fitted(data):
    """The same verdicts, on every ratio of the grid."""
    tree = make_pipeline(StandardScaler(), DecisionTreeClassifier(max_depth=1))
    return tree.fit(data[READ], (data.r > 2.21).astype(int))


def explainer_of(kind, rules, data=GRID):
    return elsewise.Explainer(above if kind == "callback" else fitted(data), data, rules, features=READ)


kinds = pytest.mark.parametrize("kind", ["pipeline", "callback"])


@kinds
@pytest.mark.parametrize("form", ["dict", "file"])
def test_rules_hold_as_a_dict_or_a_file_and_after_a_pickle(tmp_path, kind, form):
    path = tmp_path / "rules.toml"
    path.write_text(TOML)
    explainer = explainer_of(kind, RULES if form == "dict" else path)
    path.unlink()
    for each in [explainer, pickle.loads(pickle.dumps(explainer))]:
        result = pickle.loads(pickle.dumps(each.explain(ROW, prove=kind == "pipeline", **EXACT)))
        answer = result.to_frame()
        assert answer[list(GRID)].equals(ROW.assign(a=8, r=8 / 3))
        assert answer.cf_status["Zoë"] == ("optimal" if kind == "pipeline" else "found")
        assert (answer.cf_changes["Zoë"], answer.cf_note["Zoë"]) == (1, "the row breaks the rule")
        assert list(result.changes().feature) == ["a"]
        assert result.sentences()["Zoë"] == (
            "Accepted if a is 8 or somewhat more (now 2). With a at 8, r is about 2.667 (now about 0.6667). "
            "This meets the rule, which the row now breaks."
        )


@kinds
@pytest.mark.parametrize("dtype", ["int64", "Int64", "float32", "Float32", "float32[pyarrow]"])
def test_a_derived_column_gets_the_exact_value_whatever_its_dtype(kind, dtype):
    data = GRID.assign(r=GRID.r.round() if "nt" in dtype else GRID.r).astype({"r": dtype})
    if dtype == "float32":
        data = data.astype({"a": dtype, "b": dtype})
    model, seen = fitted(data), []

    def watched(frame):
        seen.append(frame)
        return above(frame)

    explainer = elsewise.Explainer(watched if kind == "callback" else model, data, RULES, features=READ)
    rows = data.query("a == 2 and b == 3")
    answer = explainer.explain(rows, **EXACT).to_frame()
    assert (answer.a.item(), float(answer.r.item())) == (8, 8 / 3)
    assert model.predict(answer[READ]).item() == 1
    assert explainer.check(rows, answer, **EXACT).passed.all()
    assert kind != "callback" or 8 / 3 in [float(r) for frame in seen for r in frame.query("a == 8 and b == 3").r]
    assert data.r.dtype == rows.r.dtype == dtype


@kinds
@pytest.mark.parametrize(
    ("that", "column", "wanted"), [("kind == 'x'", "kind", "x"), ("flag", "flag", True), ("grade == 1", "grade", 1)]
)
def test_a_policy_names_an_unread_column_of_any_dtype(kind, that, column, wanted):
    rows = GRID.query("a == 8 and b == 1")
    rules = {"policy": [{"that": that}]}
    assert list(explainer_of(kind, rules).explain(rows, **EXACT).to_frame().cf_status) == ["impossible"]
    answer = explainer_of(kind, rules | {"actionable": [column]}).explain(rows, **EXACT).to_frame()
    assert answer[list(GRID)].equals(rows.assign(**{column: wanted}).astype(GRID.dtypes))
    assert answer.cf_distance.item() == 2


@kinds
def test_an_unread_column_takes_new_levels_and_missing_cells(kind):
    rows = pd.concat([GRID.query("a == 8 and b == 1")] * 4).assign(kind=["new", "Y", "y", None], grade=[7, 0, 0, 0])
    rules = {"policy": [{"that": "kind != 'y' and grade in [0, 7]"}]}
    with pytest.raises(elsewise.InputError, match='no column "grade", which the rules need'):
        explainer_of(kind, rules).explain(rows.drop(columns="grade"), **EXACT)
    answers = explainer_of(kind, rules).explain(rows, **EXACT).to_frame()
    assert list(answers.cf_status) == ["already", "already", "impossible", "bad_row"]
    freed = explainer_of(kind, {"actionable": ["kind"], "policy": [{"that": "kind == 'x'"}]})
    assert freed.explain(rows[:1], **EXACT).sentences().item().startswith('Accepted if kind is "x" (now "new").')


def test_a_policy_names_a_column_that_the_pipeline_drops_or_a_level_that_is_new():
    data = GRID[[*READ, "kind", "flag", "note"]].assign(town=np.where(GRID.b % 2, "p", "q"))
    encoder = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["town"]), ("passthrough", READ))
    model = make_pipeline(encoder, DecisionTreeClassifier(max_depth=1)).fit(data, (data.r > 2.21).astype(int))
    rules = RULES | {"require": [{"if": "town != 'p'", "that": "a >= 9"}]}
    rows = pd.concat([data.query("a == 2 and b == 3")] * 3).assign(town=["p", "new", "p"], kind=["y", "y", "new"])
    answers = elsewise.Explainer(model, data, rules).explain(rows, prove=True, **EXACT).to_frame()
    assert list(answers.a) == [8, 9, 7]
    assert set(answers.cf_status) == {"optimal"}
    assert answers[["town", "kind"]].equals(rows[["town", "kind"]])


@kinds
def test_check_and_audit_know_the_rules(tmp_path, kind):
    explainer = explainer_of(kind, RULES)
    result = explainer.explain(ROW, **EXACT)
    result.write(tmp_path / "a.json")
    verdicts = explainer.check(ROW, tmp_path / "a.json")
    assert (list(verdicts.passed), verdicts.attrs["changed"]) == ([True], [])
    edits = pd.concat([result.to_frame().assign(a=9), result.to_frame().assign(a=7, r=7 / 3)])
    assert list(explainer.check(ROW, edits, **EXACT).note) == [
        f"r is {8 / 3}, but follows from the other cells as 3",
        "the rule does not hold",
    ]
    figures = explainer.audit(GRID.query("b == 1 and a in [2, 3, 4]"), "kind", **EXACT)
    rejected = figures.query("section == 'rows' and item == 'rejected'").fillna({"group": "all"})
    assert dict(rejected[["group", "count"]].values) == {"all": 1, "x": 0, "y": 1}


def test_the_command_checks_what_python_saved_from_a_dict(tmp_path):
    rules = RULES | {
        "scale": "percentile",
        "together": [("grade", "kind")],
        "require": [{"that": "grade != 1 or a > 0", "if": None}],
        "features": {"a": {"values": range(0, 12, 3)}, "b": {"multiple_of": 2}, "grade": {"levels": {0: "low"}}},
    }
    explainer = explainer_of("pipeline", rules)
    explainer.explain(ROW, **EXACT).write(tmp_path / "a.json")
    explainer.save_model(tmp_path / "model.json")
    GRID.to_csv(tmp_path / "data.csv", index=False)
    ROW.to_csv(tmp_path / "rows.csv", index=False)
    said = run(
        *["check", "--model", "model.json", "--data", "data.csv", "--rows", "rows.csv", "--answers", "a.json"],
        cwd=tmp_path,
    )
    assert said.endswith("Answers: 1 passed, 0 failed\n")
    whole = json.loads((tmp_path / "a.json").read_text())
    assert whole["rows"][0]["answers"][0]["changes"] == [{"feature": "a", "from": 2, "to": 9, "further": 10}]
    (tmp_path / "rules.toml").write_text(whole["settings"]["rules"])
    assert explainer_of("pipeline", tmp_path / "rules.toml").inspect() == explainer.inspect()


@kinds
def test_a_formula_that_does_not_match_warns_once_at_the_users_line(kind):
    with pytest.warns(UserWarning, match="derived.r: the column differs from its formula on 100 of 121 rows") as caught:
        explainer = explainer_of(kind, {"derived": {"r": "a * b"}})
    assert [warning.filename for warning in caught] == [__file__]
    pickle.loads(pickle.dumps(explainer)).explain(ROW, **EXACT)


def test_an_error_in_a_dict_gives_the_column_within_the_expression():
    wanted = r'rules: policy\[1\].if: column 11 of the expression: "knd" is not a column; the nearest is "kind"'
    with pytest.raises(elsewise.InputError, match=wanted):
        explainer_of("callback", {"policy": [{"if": "a > 1 and knd == 'x'", "that": "a > 1"}]})


@pytest.mark.parametrize("rule", [{"values": [7.5]}, {"multiple_of": 2.5}])
def test_every_partition_gets_dtypes_that_hold_a_fraction(rule):
    data = GRID.assign(r=GRID.r.round().astype(int))
    explainer = explainer_of("callback", {"frozen": ["b"], "derived": {"r": "a / b"}, "features": {"a": rule}}, data)
    answers = _workers.answers_of(explainer, data.query("a == 2 and b == 3"), EXACT)
    assert (answers.a.item(), answers.r.item()) == (7.5, 2.5)
    assert answers.dtypes.equals(_workers.answers_of(explainer, data[:0], EXACT).dtypes)


def with_instalment(frame):
    return frame.assign(instalment=frame.amount / frame.months)


def lender(first, last):
    data = read(LOAN / "train.csv").head(300)
    encoder = make_column_transformer((OneHotEncoder(), ["savings", "housing"]), remainder=StandardScaler())
    decisions = data.pop("decision")
    return make_pipeline(FunctionTransformer(first), encoder, *last).fit(data, decisions), data


@pytest.mark.parametrize("last", [GradientBoostingClassifier(n_estimators=20, random_state=0), LogisticRegression()])
def test_the_advice_on_a_ratio_in_the_first_step_leads_to_proofs(last):
    pipeline, data = lender(with_instalment, [last])
    with pytest.warns(elsewise.CallbackWarning, match=r'pipeline\[1:\].*\[derived\].*\{"instalment": "..."\}'):
        elsewise.Explainer(pipeline, data)
    wider = pipeline[0].transform(data)
    explainer = elsewise.Explainer(pipeline[1:], wider, {"derived": {"instalment": "amount / months"}})
    rows = wider[pipeline.predict(data) == "declined"].head(3)
    answers = explainer.explain(rows, target="approved", prove=True, lof_max="off").to_frame()
    assert set(answers.cf_status) == {"optimal"}
    assert answers.instalment.equals(answers.amount / answers.months)
    assert list(answers.cf_after) == approx(list(pipeline.predict_proba(answers[list(data)])[:, 0]))
    assert set(pipeline.predict(answers[list(data)])) == {"approved"}


@pytest.mark.parametrize(
    ("first", "last"),
    [
        (with_instalment, [Normalizer(), SVC()]),
        (lambda frame: with_instalment(frame).assign(age=frame.age / frame.months), [LogisticRegression()]),
    ],
)
def test_no_such_advice_is_given_where_it_would_not_work(first, last):
    with warnings.catch_warnings(record=True, action="always") as caught:
        elsewise.Explainer(*lender(first, last))
    [message] = [str(warning.message) for warning in caught if warning.category is elsewise.CallbackWarning]
    assert "[derived]" not in message
