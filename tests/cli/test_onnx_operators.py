"""Operators as the ONNX specification defines them, and as exporters combine them. ONNX Runtime is the judge."""

import numpy as np
import pandas as pd
import pytest
from harness import runtime_outputs
from onnx import TensorProto
from onnx.numpy_helper import from_array
from pytest import approx
from steps import DATA, QUICK, built, classifier, step

VALUE = f"{QUICK} --target 0.5.."
FLOAT, INT64 = TensorProto.FLOAT, TensorProto.INT64


def around(*steps, width=5, **more):
    """A network whose hidden steps lead from h, of 5 units, to g."""
    random = np.random.default_rng(1)
    sizes = {"w": (2, 5), "c": 5, "v": (width, 1)}
    weights = {name: random.normal(size=size).astype("f4") for name, size in sizes.items()}
    return built("h = Gemm x w c", *steps, "y = MatMul g v", **weights, **more)


def assert_scored_alike(bench, model, data=DATA, judge=None):
    expected = runtime_outputs(judge or model, data)[0].ravel()
    assert bench.explain(model, data, data, VALUE).cf_before.to_numpy() == approx(expected, rel=1e-5, abs=1e-5)


def softplus(beta, threshold):
    return [f"s = Mul h {beta}", "t = Softplus s", f"u = Div t {beta}", f"k = Greater s {threshold}", "g = Where k h u"]


GELU_END = ["k = Mul cube 0.044715", "s = Add h k", "u = Mul 0.7978846 s", "t = Tanh u", "o = Add 1.0 t"]
GELU_END += ["half = Mul 0.5 h", "g = Mul half o"]
HALVES = ["n = Shape h", "m = Gather n [1]", "e = Div m [2]", "l = Slice h [0] e [1]", "r = Slice h [3] m [1]"]
SPELLINGS = {
    "softplus": around("t = Softplus h", "k = Greater h 20.0", "g = Where k h t"),
    "softplus with beta": around(*softplus(7.0, 20.0)),
    "softplus, sides swapped": around("t = Softplus h", "k = LessOrEqual h 20.0", "g = Where k t h"),
    "leaky by Where": around("k = Less h 0.0", "t = Mul h 0.1", "g = Where k t h"),
    "clamp below": around("g = Max h 0.5"),
    "clamp above": around("g = Min 0.5 h"),
    "clamp by Clip": around("g = Clip h - 0.5"),
    "clamp by tensors": around("t = Max h [0.0,-inf,1.0,-1.0,0.0]", "g = Min t [1.0,2.0,+inf,0.0,-1.0]"),
    "infinite upper end": around("g = Clip h 0.0 +inf"),
    "infinite lower end": around("g = Clip h -inf 2.0"),
    "infinite attribute": around(step("g = Clip h", min=-np.inf, max=2.0), opsets=(10, 1)),
    "ends cast": around(step("e = CastLike 2 h"), "g = Clip h e"),
    "largest of three": around("n = Neg h", "g = Max h n 1.0"),
    "capped ReLU": around("r = Relu h", "t = Min r 1.5", "g = Max t 0.0"),
    "GELU by Pow": around("cube = Pow h 3.0", *GELU_END),
    "GELU by Mul": around("square = Mul h h", "cube = Mul h square", *GELU_END),
    "GELU by Sqrt": around("r = Sqrt 2.0", "s = Div h r", "e = Erf s", "o = Add e 1.0", "g = Mul o h"),
    "layer norm": around("g = LayerNormalization h c c"),
    "layer norm, wide epsilon": around(step("g = LayerNormalization h c", epsilon=2.0)),
    "layer norm, tiny epsilon": around("t = Mul h 1000.0", step("g = LayerNormalization t c", epsilon=1e-12)),
    "layer norm of groups": around(
        step("t = Concat h x x", axis=1),
        "u = Reshape t [-1,3,3]",
        "n = LayerNormalization u [1.0,0.0,2.0]",
        "g = Flatten n",
        width=9,
    ),
    "root mean square": around("g = RMSNormalization h c", opsets=(23, 1)),
    "columns by Gather": around(step("g = Gather h [3,0,-1]", axis=1), width=3),
    "columns by GatherND": around("t = Transpose h", "u = GatherND t [[3],[0],[-1]]", "g = Transpose u", width=3),
    "every other column": around("g = Slice h [0] [9223372036854775807] [1] [2]", width=3),
    "columns backwards": around("g = Slice h [-2] [-9223372036854775807] [1] [-1]", width=4),
    "Slice by attributes": around(step("g = Slice h", starts=[1], ends=[-1], axes=[1]), width=3, opsets=(9, 1)),
    "chunk by Split": around(step("l m g = Split h", axis=1, num_outputs=3), width=1),
    "Split by sizes": around(step("l g = Split h [2,3]", axis=-1), width=3),
    "Split by attribute": around(step("g r = Split h", axis=1, split=[2, 3]), width=2, opsets=(11, 1)),
    "chunk by Slice": around(*HALVES, "g = Sub l r", width=2),
    "three axes": around(
        "t = Slice h [0] [4] [1]",
        "u = Reshape t [-1,2,2]",
        step("s = Transpose u", perm=[0, 2, 1]),
        "g = Flatten s",
        width=4,
    ),
    "idle sum": around(step("g = ReduceSum h", noop_with_empty_axes=1)),
    "ones like": around("n = Shape h", step("o = ConstantOfShape n", value=from_array(np.float32([1]))), "g = Add h o"),
}


@pytest.mark.parametrize("kind", SPELLINGS)
def test_spellings(bench, kind):
    assert_scored_alike(bench, SPELLINGS[kind])


def test_gelu_as_tf2onnx_leaves_it(bench):
    model = around("half = Mul 0.5 h", "n = Neg h", "s = Mul n 0.70710678", "e = Erfc s", "g = Mul half e")
    assert_scored_alike(bench, model, judge=around("g = Gelu h"))


@pytest.mark.parametrize(
    "steps",
    [
        ["g = Reshape h [5,5]"],
        ["t = Reshape h [5,-1,1]", "g = Reshape t [-1,5]"],
        ["t = Reshape h [25]", "g = Reshape t [5,-1]"],
        ["n = Shape h", "t = Reshape h [-1]", "g = Reshape t n"],
        ["o = Expand [1.0,2.0,3.0,4.0,5.0] [5,5]", "g = Mul h o"],
        ["o = ConstantOfShape [5,1]", "t = Slice h [1] [5] [1]", step("g = Concat o t", axis=1)],
    ],
)
def test_a_fixed_batch_size(bench, steps):
    assert_scored_alike(bench, around(*steps, batch=5), DATA.head(5))


@pytest.mark.parametrize("opset", range(7, 26))
def test_opsets(bench, opset):
    clip = step("r = Clip n", min=-1.0, max=2.0) if opset < 11 else "r = Clip n -1.0 2.0"
    raised = step("u = Unsqueeze d", axes=[1]) if opset < 13 else "u = Unsqueeze d [1]"
    steps = ["n = BatchNormalization x [1.0,2.0] [0.0,1.0] [0.5,0.0] [2.0,3.0]", clip, "d = Dropout r", raised]
    model = built(*steps, "y = Softmax u", opsets=(opset, 1))
    expected = runtime_outputs(model, DATA)[0][:, 0, 1]
    assert bench.explain(model, DATA, DATA, QUICK).cf_before.to_numpy() == approx(expected, abs=1e-6)


def encoded(*steps, kind=FLOAT):
    return built(*steps, inputs={"k": (kind, 1)})


def tensors(**lists):
    return {f"{name}_tensor": from_array(values) for name, values in lists.items()}


RATES = step("y = LabelEncoder k", keys_floats=[0.1, 0.2, 1e-7, 3.0], values_floats=[5.0, 6.0, 7.0, 8.0])
KEYS = np.int64([1, 2])
TO_FLOAT = step("y = Cast e", to=FLOAT)
WEIGHED = "y = MatMul e [5.0,6.0,7.0]"
ENCODERS = {
    "float keys": (encoded(RATES), [0.1, 0.2, 1e-7, 3, 0.4]),
    "float keys, widened cells": (encoded(RATES), np.float32([0.1, 0.2, 0.4]).astype(float)),
    "float keys, both spellings": (encoded(RATES), [0.1, float(np.float32(0.1)), 0.2]),
    "tensor of float keys": (
        encoded(step("y = LabelEncoder k", **tensors(keys=np.float32([0.1, 0.7])), values_floats=[5.0, 6.0])),
        [0.1, 0.7, 0.3],
    ),
    "default of floats": (
        encoded(step("y = LabelEncoder k", **tensors(keys=KEYS, values=np.float32([5, 6]))), kind=INT64),
        [1, 2, 7],
    ),
    "stated default of floats": (
        encoded(
            step("y = LabelEncoder k", **tensors(keys=KEYS, values=np.float32([5, 6])), default_float=3.0), kind=INT64
        ),
        [1, 2, 7],
    ),
    "default of integers": (
        encoded(step("e = LabelEncoder k", **tensors(keys=KEYS, values=np.int64([5, 6]))), TO_FLOAT, kind=INT64),
        [1, 2, 7],
    ),
    "imputed default": (
        encoded(
            step("e = LabelEncoder k", keys_floats=[1.0], values_floats=[5.0], default_float=np.nan),
            step("y = Imputer e", imputed_value_floats=[2.0], replaced_value_float=np.nan),
        ),
        [1, 7],
    ),
    "codes cast to integers": (
        encoded(
            step("c = LabelEncoder k", keys_floats=[1.0, 2.0], values_floats=[5.5, -6.5]),
            step("e = Cast c", to=INT64),
            TO_FLOAT,
        ),
        [1, 2, 7],
    ),
    "one-hot of a float": (encoded(step("e = OneHotEncoder k", cats_int64s=[0, 1, 2]), WEIGHED), [1, 2, 1.5, -0.5, 9]),
    "strict one-hot": (encoded(step("e = OneHotEncoder k", cats_int64s=[0, 1, 2], zeros=0), WEIGHED), [1, 2.9, 0.2]),
    "one-hot of a cast": (
        encoded(step("c = Cast k", to=INT64), step("e = OneHotEncoder c", cats_int64s=[0, 1, 2]), WEIGHED),
        [1, 2, 1.5],
    ),
    "one-hot of an imputed mean": (
        encoded(
            step("c = Imputer k", imputed_value_floats=[1.4], replaced_value_float=np.nan),
            step("e = OneHotEncoder c", cats_int64s=[0, 1, 2]),
            WEIGHED,
        ),
        [0, 2, np.nan],
    ),
    "quotient of constants": (encoded("q = Div -7 2", "e = Mul k q", TO_FLOAT, kind=INT64), [1, 2, -7]),
}


@pytest.mark.parametrize("kind", ENCODERS)
def test_encoders_and_integers(bench, kind):
    model, cells = ENCODERS[kind]
    assert_scored_alike(bench, model, pd.DataFrame({"k": list(cells) * 3, "other": 0}))


REFUSED = {
    "a division of integers": encoded("e = Div k 10", TO_FLOAT, kind=INT64),
    "Div node": encoded(step("c = Cast k", to=INT64), "s = Add 1 1", "e = Div c s", TO_FLOAT),
    "ReduceMean node": built("e = ReduceMean x [1]", TO_FLOAT, inputs={"x": (INT64, 2)}),
    '"leak" is not supported': around(step("g = Relu h", leak=0.1)),
    '"axis" is not supported': around(step("g = Add h c", broadcast=1, axis=0), opsets=(6, 1)),
    '"nodes_scales" is not supported': built(classifier([0], [0.2], [0.7], nodes_scales=[2.0]), outputs=["p"]),
    "BRANCH_MEMBER": built(classifier([0], [0.2], [0.7], nodes_modes=["BRANCH_MEMBER", "LEAF", "LEAF"]), outputs=["p"]),
    "SOFTMAX needs": built(classifier([0], [-0.2], [0.7], post_transform="SOFTMAX"), outputs=["p"]),
    '"targets"': built(step("y = LinearRegressor x", coefficients=[1.0, 2.0, 3.0, 4.0])),
    '"approximate" is "sigmoid"': around(step("g = Gelu h", approximate="sigmoid")),
    "scores are random": around("g = Dropout h 0.5 training", training=np.array(True)),
    "training mode": around("g m s t u = BatchNormalization h c c c c", opsets=(9, 1)),
    "normalisation over the rows": around(step("g = LayerNormalization h c", axis=0)),
    '"epsilon" must be positive': around(step("g = LayerNormalization h c", epsilon=0.0)),
    "threshold of 2;": around(*softplus(1.0, 2.0)),
    "where they meet": around("k = Greater h 1.0", "g = Where k h 0.0"),
    "condition of Where": around("k = Greater h 1.0", step("g = Cast k", to=FLOAT)),
    "only products with constants": around("g = Mul h h"),
    "SiLU and GELU": around("wrong = Pow h 3.0", "cube = Mul wrong 2.0", *GELU_END),
    "differs between the rows": around("g = Add h [[1.0],[2.0]]", batch=2),
    "cannot be split": around(step("l g = Split h [2,2]", axis=1)),
    "opset 30 of ai.onnx ": around("g = Relu h", opsets=(30, 1)),
    "opset 6 of ai.onnx.ml": around("g = Relu h", opsets=(20, 6)),
}


@pytest.mark.parametrize("words", REFUSED)
def test_what_cannot_be_read_is_refused_by_name(bench, words):
    assert words in bench.refusal(REFUSED[words], DATA, DATA, VALUE)
