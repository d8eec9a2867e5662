"""What an ONNX graph's output means: it is read rightly, or asked for."""

import numpy as np
import pytest
from harness import runtime_outputs
from pytest import approx
from steps import DATA, QUICK, built, classifier, step, stump

Z = "z = MatMul x [[1.0],[0.5]]"
SIGMOID = [Z, "p = Sigmoid z"]
THREE = ["z = MatMul x [[1.0,-1.0,0.2],[0.5,0.1,-1.0]]"]
TREE = stump("TreeEnsembleRegressor", "target", [0], [-1.5], [0.5], "z", n_targets=1)
FOREST = classifier([0], [0.2], [0.7])


def column(number, of="p", to="y"):
    return step(f"{to} = Gather {of} [{number}]", axis=1)


def output(model, rows=DATA):
    return runtime_outputs(model, rows[["a", "b"]])[0][:, -1]


PROBABILITIES = {
    "second of a softmax": ["p = Softmax x", column(1)],
    "first of a softmax": ["p = Softmax x", "y = Slice p [0] [1] [1]"],
    "one of three": [*THREE, "p = Softmax z", column(1)],
    "all but one of three": [*THREE, "p = Softmax z", column(0, to="q"), "y = Sub 1.0 q"],
    "picked by a matrix": ["p = Softmax x", "y = MatMul p [[0.0],[1.0]]"],
    "complement": [*SIGMOID, "y = Sub 1.0 p"],
    "complement after trees": [TREE, "p = Sigmoid z", "y = Sub 1.0 p"],
    "idle clip after trees": [TREE, "p = Sigmoid z", "y = Clip p 0.0 1.0"],
    "average": ["p = Sigmoid x", step("y = ReduceMean p [1]")],
    "exponential of a log softmax": ["l = LogSoftmax x", "p = Exp l", column(1)],
}


@pytest.mark.parametrize("kind", PROBABILITIES)
@pytest.mark.stated
def test_a_probability_is_read_as_one(bench, kind):
    model = built(*PROBABILITIES[kind])
    answers = bench.explain(model, DATA, DATA, QUICK)
    assert answers.cf_before.to_numpy() == approx(output(model), abs=1e-6)
    assert (output(model, answers) > 0.5).all()


@pytest.mark.parametrize("steps", [[*SIGMOID, "y = Log p"], ["p = LogSoftmax x", column(0)]])
def test_a_logarithm_stands_for_its_probability(bench, steps):
    model = built(*steps)
    assert bench.explain(model, DATA, DATA, QUICK).cf_before.to_numpy() == approx(np.exp(output(model)), abs=1e-6)


OPEN = {
    "clipped": [*SIGMOID, "y = Clip p 1e-6 0.999999"],
    "clipped below": [*SIGMOID, "y = Max p 0.1"],
    "smoothed": [*SIGMOID, "q = Mul p 0.9", "y = Add q 0.05"],
    "scaled by a matrix": [*SIGMOID, "y = Gemm p [[0.9]] [0.05]"],
    "clipped column": ["p = Softmax x", column(1, to="q"), "y = Clip q 0.01 0.99"],
    "two of three": [*THREE, "p = Softmax z", "y = MatMul p [[0.0],[1.0],[1.0]]"],
    "by tanh": [Z, "t = Tanh z", "u = Add t 1.0", "y = Div u 2.0"],
    "hard": [Z, "y = Clip z 0.0 1.0"],
    "scaled forest": [FOREST, column(1, to="q"), "y = Mul q 0.9"],
}


@pytest.mark.parametrize("kind", OPEN)
def test_an_altered_probability_is_asked_for(bench, kind):
    model = built(*OPEN[kind])
    assert "--model-output" in bench.refusal(model, DATA, DATA)
    for flags in ["--model-output probability", "--target 0.5.."]:
        answers = bench.explain(model, DATA, DATA, f"{QUICK} {flags}")
        assert answers.cf_before.to_numpy() == approx(output(model), abs=1e-6)


@pytest.mark.parametrize(
    "steps",
    [["p = Softmax x", "y = Add p p"], [Z, "n = Neg z", "s = Softplus n", "y = Neg s"], [Z, "e = Exp z", "y = Neg e"]],
)
def test_other_steps_after_a_curve_are_no_logit(bench, steps):
    assert "--model-output" in bench.refusal(built(*steps), DATA, DATA)


@pytest.mark.parametrize("steps", [["h = Sigmoid x", "y = MatMul h [[2.0],[-1.5]]"], [Z, "y = Clip z -3.0 3.0"]])
def test_a_last_layer_is_still_a_logit(bench, steps):
    model = built(*steps)
    expected = 1 / (1 + np.exp(-output(model)))
    assert bench.explain(model, DATA, DATA, QUICK).cf_before.to_numpy() == approx(expected, abs=1e-6)


@pytest.mark.parametrize("last", ["y = Mul e [4.5]", "y = Div e 3.0", "y = Mul 0.5 e"])
def test_a_scaled_exponential_of_trees_is_a_value(bench, last):
    model = built(TREE, "e = Exp z", last)
    assert bench.explain(model, DATA, DATA, f"{QUICK} --target 0.5..").cf_before.to_numpy() == approx(output(model))


def test_a_poisson_booster_from_onnxmltools(bench):
    import onnxmltools
    import xgboost
    from onnxmltools.convert.common.data_types import FloatTensorType

    booster = xgboost.XGBRegressor(objective="count:poisson", n_estimators=3, n_jobs=1).fit(DATA.values, DATA.a.abs())
    model = onnxmltools.convert_xgboost(booster, initial_types=[("x", FloatTensorType([None, 2]))])
    before = bench.explain(model, DATA, DATA, f"{QUICK} --target 1.5..").cf_before
    assert before.to_numpy() == approx(booster.predict(DATA.values), rel=1e-5)


@pytest.mark.parametrize(("transform", "bias"), [("LOGISTIC", 0.0), ("LOGISTIC", 0.75), ("SOFTMAX", 0.75)])
def test_opposite_scores_as_catboost_writes_them(bench, transform, bias):
    """Judged by the specification, as CatBoost is: ONNX Runtime adds a base value to the other class's score."""
    node = classifier([0, 1], [2.0, -2.0], [-0.5, 0.5], post_transform=transform, base_values=[-bias, bias])
    logits = (np.where(DATA.a <= 0, -2, 0.5) + bias) * (2 if transform == "SOFTMAX" else 1)
    answers = bench.explain(built(node, outputs=["label", "p"]), DATA, DATA, QUICK)
    assert answers.cf_before.to_numpy() == approx(1 / (1 + np.exp(-logits)))


@pytest.mark.parametrize("node", [FOREST, classifier([0], [-1.0], [2.0], post_transform="LOGISTIC")])
def test_the_first_classs_probability_keeps_its_class(bench, node):
    model = built(node, column(0))
    for target, expected in enumerate([output(model), 1 - output(model)]):
        before = bench.explain(model, DATA, DATA, f"{QUICK} --target {target}").cf_before
        assert before.to_numpy() == approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("steps", "words"),
    [
        ([FOREST, column("1,0")], "another order"),
        ([TREE, "p = Sigmoid z", "y = Clip p 0.1 0.9"], "may follow trees"),
        ([*SIGMOID, "l = Log p", "y = Neg l"], "only at the end"),
        ([Z, "y = Log z"], "final probability"),
    ],
)
def test_outputs_that_cannot_be_read_are_refused(bench, steps, words):
    assert words in bench.refusal(built(*steps), DATA, DATA)
