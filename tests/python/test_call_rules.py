"""Rules for one call: against a new Explainer with both sets, and against enumeration under each."""

import dataclasses
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from harness import LOAN, STATED, read
from models import M, linear
from oracle import CASES, random_rules, random_task
from pytest import approx

import elsewise

SQUARE = pd.DataFrame({"a": [0, 10, 0, 10], "b": [0, 10, 10, 0]})
TRAIN, REJECTED = read(LOAN / "train.csv"), read(LOAN / "rejected.csv")
PLAIN = {"target": 1, "lof_max": "off", "prove": True}


def settings(task):
    return {"target": 1, "norm": task.norm, "lof_max": task.lof_max or "off", "lof_neighbors": task.k, "gap": 1e-6}


def joined_with(task, call):
    """The call's rules as the oracle reads them, and the task with the call's costs. Both must allow a point."""
    features = {column: dict(task.rule(column)) for column in task.columns}
    for column, rule in call["features"].items():
        features[column] |= {key: rule[key] for key in ["cost", "order"] if key in rule}
        if "special" in features[column]:
            rule = rule | {"special": features[column]["special"]}
        # The data's range is the task's to set.
        call = call | {"features": call["features"] | {column: {"min": -99, "max": 99} | rule}}
    return dataclasses.replace(task, rules=call), dataclasses.replace(task, rules=task.rules | {"features": features})


def test_a_call_gets_the_closest_point_that_both_sets_allow():
    statuses = []
    for seed in range(CASES):
        print("seed", seed)
        task = random_task(seed, rows=3)
        call = random_rules(np.random.default_rng(1000 + seed), task.columns)
        call.pop("scale", None)
        for column, rule in call["features"].items():
            rule.pop("special", None)
            if rule.get("step") == 0.5:
                rule["step"] = 4
            if "order" in rule and "order" in task.rule(column):
                rule["order"] = task.rule(column)["order"]
        try:
            explainer = elsewise.Explainer(task.model, task.data, task.rules | STATED)
            result = explainer.explain(task.rows, rules=call, prove=True, **settings(task))
        except elsewise.InputError as error:
            assert "no row can satisfy this link" in str(error)
            continue
        theirs, costed = joined_with(task, call)
        for (_, row), (_, answer) in zip(task.rows.iterrows(), result.to_frame().iterrows(), strict=True):
            best = costed.optimum(row, among=lambda points, row=row, theirs=theirs: theirs.obeys(row, points))
            statuses.append(answer.cf_status)
            assert (np.inf if answer.cf_status == "impossible" else answer.cf_distance) == approx(best, rel=1e-5)
            if best < np.inf:
                point = pd.DataFrame([answer[list(task.columns)]]).infer_objects()
                assert task.valid(row, point)[0] and theirs.obeys(row, point)[0]
    assert min(statuses.count("optimal"), statuses.count("impossible")) > CASES / 3


ORDER = ["none", "small", "medium", "large"]
LINK = {"terms": {"amount": 1, "income": -0.4}, "max": 0}
POLICY = {"that": "months <= 48", "label": "the term"}


def features(**rules):
    return {"features": rules}


@pytest.mark.parametrize("models", [{}, {"robust_to": [elsewise.Also(LOAN / "model.onnx", threshold=0.7)]}])
@pytest.mark.parametrize(
    ("own", "call", "both"),
    [
        ({"frozen": ["age"]}, {"frozen": ["Amount"]}, {"frozen": ["age", "amount"]}),
        ({"frozen": ["months"]}, {"actionable": ["months", "amount"]}, {"actionable": ["amount"]}),
        ({"max_changes": 1}, {"max_changes": 3, "link": [LINK]}, {"max_changes": 1, "link": [LINK]}),
        ({}, {"policy": [POLICY]}, {"policy": [POLICY]}),
        (features(amount={"min": 9000}), features(amount={"min": 100}), features(amount={"min": 9000})),
        (
            features(amount={"multiple_of": 400, "cost": 9}),
            features(amount={"multiple_of": 1000, "cost": 1, "label": "the sum"}),
            features(amount={"multiple_of": 2000, "label": "the sum"}),
        ),
        (
            features(months={"values": [12, 24, 36, 48]}),
            features(months={"multiple_of": 24, "cost": 0.1}),
            features(months={"values": [24, 48], "cost": 0.1}),
        ),
        (features(months={"values": [13]}), features(months={"values": [25]}), {"frozen": ["months"]}),
        (
            features(savings={"order": ORDER, "allowed": ["none", "large"], "levels": {"none": "0", "large": "1"}}),
            features(savings={"direction": "up", "levels": {"LARGE": "much"}}),
            features(
                savings={
                    "order": ORDER,
                    "direction": "up",
                    "allowed": ["large"],
                    "levels": {"none": "0", "large": "much"},
                }
            ),
        ),
    ],
)
def test_the_answers_are_those_of_an_explainer_with_both_sets(own, call, both, models):
    explainer, other = (elsewise.Explainer(LOAN / "model.onnx", TRAIN, rules, **models) for rules in [own, both])
    before = explainer.explain(REJECTED, target="approved").to_frame()
    ours = explainer.explain(REJECTED, rules=call, target="approved", options=2)
    theirs = other.explain(REJECTED, target="approved", options=2)
    pd.testing.assert_frame_equal(ours.to_frame(), theirs.to_frame())
    assert ours.sentences().equals(theirs.sentences())
    assert explainer.explain(REJECTED, target="approved").to_frame().equals(before)


def test_limits_and_values_never_widen_the_range_of_the_data():
    explainer = elsewise.Explainer(linear([1, 0], -12.5), SQUARE)

    def answer(a, rule):
        line = explainer.explain({"a": a, "b": 1}, rules=features(a=rule), **PLAIN).to_frame().iloc[0]
        return line.a if line.cf_status == "optimal" else line.cf_status

    assert (
        elsewise.Explainer(linear([1, 0], -12.5), SQUARE, features(a={"max": 20}))
        .explain([2, 1], **PLAIN)
        .to_frame()
        .a[0]
        == 13
    )
    assert answer(2, {"max": 20}) == answer(2, {"values": [5, 15]}) == "impossible"
    # A row beyond the data has its own value as its end.
    explainer = elsewise.Explainer(linear([-1, 0], 30), SQUARE)
    assert [answer(40, {"max": 20}), answer(40, {"max": 50}), answer(40, {"values": [5, 25, 45]})] == [20, 29, 25]
    assert answer(40.5, {"step": 2}) == "impossible"


def test_a_table_for_a_column_that_the_model_does_not_read_leaves_it_frozen():
    explainer = elsewise.Explainer(M, SQUARE.assign(c=[0, 1, 2, 3]), {"policy": [{"that": "c >= 1"}]})
    for rules in [features(c={"max": 3}), {"actionable": ["c"]}]:
        assert list(explainer.explain([9, 9, 0], rules=rules, **PLAIN).to_frame().cf_status) == ["impossible"]


def test_an_ordered_dtype_gives_its_order_to_a_call():
    data = TRAIN.astype({"savings": pd.CategoricalDtype(ORDER, ordered=True)})
    rules = {"actionable": ["savings", "amount"]} | features(savings={"max_increase": 1, "cost": 0.01})
    ours = elsewise.Explainer(LOAN / "model.onnx", data).explain(REJECTED, rules=rules, target="approved")
    theirs = elsewise.Explainer(LOAN / "model.onnx", data, rules).explain(REJECTED, target="approved")
    assert ours.to_frame().equals(theirs.to_frame())


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"scale": "range"}, "rules: scale: this needs new preparation"),
        ({"derived": {"age": "months"}}, "derived: this needs"),
        ({"one_hot": [{"name": "g", "columns": ["age", "months"]}]}, "one_hot: this needs"),
        ({"together": [["savings", "housing"]]}, "together: this needs"),
        (features(age={"type": "number"}), "features.age.type: this needs"),
        (features(age={"special": [0]}), "features.age.special: this needs"),
        ({"require": [{"that": "extra > 1"}]}, 'require: neither the model nor .* read "extra"'),
        ({"require": [{"that": "agee > 1"}]}, r'require\[1\].that.*the nearest is "age"'),
        ({"frozen": ["agee"]}, r'frozen\[1\]: "agee" is not a feature'),
        (features(age={"step": 0.5}), "features.age.step: must be whole"),
        (features(amount={"step": 100}), "features.amount.step: the Explainer's rules have `multiple_of`"),
        (features(amount={"max": 10}), "with the Explainer's: features.amount.min: 500 is above max"),
        (features(savings={"order": ORDER[::-1]}), "features.savings.order: the Explainer's rules give another"),
    ],
)
def test_what_cannot_work_for_one_call_is_refused_by_name(rules, message):
    own = features(amount={"multiple_of": 100, "min": 500}, savings={"order": ORDER}) | {"require": [POLICY]}
    explainer = elsewise.Explainer(LOAN / "model.onnx", TRAIN.assign(extra=1), own)
    with pytest.raises(elsewise.InputError, match=message):
        explainer.explain(REJECTED, rules=rules, target="approved")


def test_saved_answers_keep_both_sets_and_a_trained_method_takes_none(tmp_path):
    explainer = elsewise.Explainer(M, SQUARE, features(b={"max": 7}))
    (tmp_path / "call.toml").write_text('frozen = ["a"]')
    saved = json.loads(explainer.explain([2, 1], rules=tmp_path / "call.toml", **PLAIN).to_json())
    (tmp_path / "both.toml").write_text(saved["settings"]["rules"])
    described = elsewise.Explainer(M, SQUARE, tmp_path / "both.toml").describe()["features"]
    assert [(one["name"], one["frozen"], one["max"]) for one in described] == [("a", True, None), ("b", False, 7)]
    with pytest.raises(elsewise.InputError, match="fimap"):
        explainer.explain([2, 1], target=1, rules={"frozen": ["a"]}, method="fimap")


def test_threads_with_different_rules_do_not_disturb_each_other():
    explainer = elsewise.Explainer(LOAN / "model.onnx", TRAIN)
    row = REJECTED.iloc[2].to_dict()

    def ask(name):
        keywords = {"rules": {"frozen": [name]}, "target": "approved"}
        return explainer.explain(row, **keywords).to_json(), explainer.levers_json(row, **keywords)

    names = ["amount", "months", "income", "savings"] * 4
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(ask, names))
    assert together == [ask(name) for name in names[:4]] * 4


@pytest.mark.parametrize("call", ["explain", "levers"])
def test_stop_ends_a_call(call):
    stop, calls = threading.Event(), None

    def model(rows):
        if calls is not None:
            calls.append(len(rows))
            stop.set()
            time.sleep(0.02)
        return (rows.a + rows.b) / 40

    explainer = elsewise.Explainer(model, SQUARE)
    calls = []
    with pytest.raises(elsewise.Interrupted):
        getattr(explainer, call)([[2, 1]] * 3000, target=1, stop=stop, lof_max="off")
    # To the end, each row would take a call or more.
    assert 0 < len(calls) < 3000
