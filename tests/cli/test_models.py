"""Operators, outputs and targets, on graphs made by hand."""

import json

import jsonschema
import numpy as np
import onnx
import pandas as pd
import pytest
from harness import ROOT, run, runtime_outputs
from models import ML, SQUARE, M, ensemble, graph, linear, network
from onnx import TensorProto, numpy_helper
from onnx.helper import make_node
from pytest import approx

ROW = "a,b\n2,1\n"
PLAIN = "--lof-max off --continuous"
SUM = linear([1, 2], 0, last="Identity")
MATRIX = {"x": (TensorProto.FLOAT, 2)}
SCATTER = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 2)).round(1), columns=["a", "b"])


@pytest.mark.parametrize("method", ["search", "search --prove", "mip", "live --polytopes all"])
def test_an_interval_is_reached_from_either_side(bench, method):
    answers = bench.explain(
        SUM, SQUARE + "4,4.25\n", "a,b\n2,1\n8,9\n4,4.2\n", f"{PLAIN} --target 12..13 --method {method}"
    )
    assert list(answers.cf_before) == approx([4, 26, 12.4])
    assert list(answers.b) == approx([5, 2.5, 4.2], abs=1e-4)
    assert answers.cf_after.between(12, 13).all()
    assert answers.cf_status[2] == "already"


def test_an_interval_includes_its_ends(bench):
    answers = bench.explain(SUM, SQUARE, "a,b\n2,1\n2,5\n", "--lof-max off --target 12..12 --prove")
    assert list(answers.cf_status) == ["optimal", "already"]
    assert list(answers.b) == [5, 5]


def test_an_interval_out_of_reach_is_impossible(bench):
    answer = bench.explain(SUM, SQUARE, ROW, f"{PLAIN} --target 40..50 --prove").iloc[0]
    assert answer.cf_status == "impossible"
    assert "the best value reached within the rules is 30;" in answer.cf_note


def test_values_and_their_ranges_in_text_and_json(bench):
    words = ["explain", *bench.files(SUM, SQUARE, ROW), "--lof-max", "off", "--target", "13.5..20.5", "--ranges"]
    text = run(*words)
    assert "the value is 4, and 13.5..20.5 is wanted" in text
    assert "6 (any of 6 to 9)  4 -> 14" in text
    run(*words, "--out", bench.folder / "a.json")
    result = json.loads((bench.folder / "a.json").read_text())
    jsonschema.validate(result, json.loads((ROOT / "docs" / "answers.schema.json").read_text()))
    assert result["rows"][0]["target"] == "13.5..20.5"


@pytest.mark.parametrize(
    ("model", "flags", "before", "b"),
    [
        (linear([1, 2], -10, last="Identity"), "", 0.00247, 4),
        (linear([1, 2], -10, last="Identity"), "--target -2..", -6, 3),
        (linear([0.01, 0.1], 0, last="Identity"), "--model-output probability", 0.12, 4.8),
        (linear([0.01, 0.1], 0, last="Identity"), "--model-output probability --threshold 0.8", 0.12, 7.8),
        (M, "--target 0.8..0.9", 0.00247, 4.6931),
    ],
)
def test_what_a_single_output_means(bench, model, flags, before, b):
    answer = bench.explain(model, SQUARE, ROW, f"{PLAIN} {flags}").iloc[0]
    assert (answer.cf_before, answer.b) == approx((before, b), abs=1e-3)


@pytest.mark.parametrize(
    ("model", "flags", "words"),
    [
        (M, "--model-output logit", "contradicts"),
        (SUM, "--model-output value", "must be an interval"),
        (SUM, "--target 3..1", "is empty"),
        (SUM, "--target ..", "every output"),
        (SUM, "--target 1,5..2", "write decimals with a point"),
        (SUM, "--target 1..2 --threshold 0.6", "--threshold is for a class"),
        (M, "--target 2..3", "no output"),
        (ensemble({"a": None, "b": None}, [1], sigmoid=False), "", "must be an interval"),
    ],
)
def test_targets_that_do_not_fit_are_refused(bench, model, flags, words):
    assert words in bench.refusal(model, SQUARE, ROW, flags)


LAYERS = {
    "leaky": [("LeakyRelu", ["h"], {"alpha": 0.2})],
    "prelu": [("PRelu", ["h", "slopes"], {})],
    "clip": [("Clip", ["h", "minus", "half"], {})],
    "clip with far ends": [("Clip", ["h", "lowest", "half"], {}), ("Clip", ["t0", "minus", "highest"], {})],
    "abs": [("Neg", ["h"], {}), ("Abs", ["t0"], {}), ("Sum", ["t1", "h", "h"], {})],
    "elu": [("Elu", ["h"], {}), ("Dropout", ["t0"], {})],
    "softplus": [("Softplus", ["h"], {})],
    "silu": [("Sigmoid", ["h"], {}), ("Mul", ["h", "t0"], {})],
    "gelu by tanh": [("Gelu", ["h"], {"approximate": "tanh"})],
    "gelu by erf": [
        ("Div", ["h", "root"], {}),
        ("Erf", ["t0"], {}),
        ("Sub", ["t1", "minus"], {}),
        ("Mul", ["h", "t2"], {}),
        ("Mul", ["t3", "half"], {}),
    ],
    "view": [
        ("Shape", ["h"], {}),
        ("Slice", ["t0", "zero", "one"], {}),
        ("Concat", ["t1", "rest"], {"axis": 0}),
        ("Reshape", ["h", "t2"], {}),
        ("Relu", ["t3"], {}),
    ],
}


@pytest.mark.parametrize("kind", LAYERS)
def test_layers_are_scored_as_onnx_runtime_scores_them(bench, kind):
    random = np.random.default_rng(1)
    nodes = [make_node("MatMul", ["x", "w"], ["h"])]
    nodes += [make_node(op, sources, [f"t{i}"], **more) for i, (op, sources, more) in enumerate(LAYERS[kind])]
    last = nodes[-1].output[0]
    nodes += [make_node("Transpose", ["v"], ["u"]), make_node("MatMul", [last, "u"], ["z"])]
    nodes += [make_node("LogSoftmax", ["z"], ["y"])]
    constants = {"w": random.normal(size=(2, 5)), "v": random.normal(size=(3, 5)), "slopes": random.random(5)}
    constants |= {"minus": -1, "half": 0.5, "root": 2**0.5, "lowest": -3.4028234e38, "highest": 3.4028234e38}
    constants = {name: np.float32(value) for name, value in constants.items()} | {"zero": [0], "one": [1], "rest": [-1]}
    model = graph(nodes, MATRIX, constants, opsets=(20, 3))
    before = np.exp(runtime_outputs(model, SCATTER)[0])
    wanted = np.bincount(before.argmax(axis=1)).argmax()
    answers = bench.explain(model, SCATTER, SCATTER, f"{PLAIN} --target {wanted}")
    assert answers.cf_before.to_numpy() == approx(before[:, wanted], abs=1e-6)
    assert (runtime_outputs(model, answers[["a", "b"]])[0].argmax(axis=1) == wanted).all()


def opset_5_trees(mode, transform=0, **changes):
    """Two trees. The first tests a by `mode`, then whether b is 0 or 1; the second is a single leaf."""
    attributes = {
        "n_targets": 1,
        "aggregate_function": 0,
        "post_transform": transform,
        "tree_roots": [0, 2],
        "nodes_featureids": [0, 1, 0],
        "nodes_modes": numpy_helper.from_array(np.uint8([mode, 6, 0])),
        "nodes_splits": numpy_helper.from_array(np.float32([0.5, 0, 0])),
        "membership_values": numpy_helper.from_array(np.float32([0, 1, np.nan])),
        "nodes_missing_value_tracks_true": [mode % 2, 0, 0],
        "nodes_truenodeids": [1, 0, 2],
        "nodes_trueleafs": [0, 1, 1],
        "nodes_falsenodeids": [3, 1, 2],
        "nodes_falseleafs": [1, 1, 1],
        "leaf_targetids": [0, 0, 0, 0],
        "leaf_weights": numpy_helper.from_array(np.float32([3, -2, 0.25, -1])),
    }
    return graph(
        [make_node("TreeEnsemble", ["x"], ["y"], domain=ML, **attributes | changes)], MATRIX, {}, opsets=(20, 5)
    )


@pytest.mark.parametrize("mode", range(6))
@pytest.mark.stated
def test_opset_5_trees_in_every_mode(bench, mode):
    data = pd.DataFrame([(a, b) for a in [0, 0.5, 1, np.nan] for b in [0, 1, 2]], columns=["a", "b"])
    model = opset_5_trees(mode)
    answers = bench.explain(model, data, data, "--lof-max off --target 1.. --prove")
    assert answers.cf_before.to_numpy() == approx(runtime_outputs(model, data)[0][:, 0])
    answered = answers.dropna(subset="cf_distance")
    assert len(answered) >= 9
    assert (runtime_outputs(model, answered[["a", "b"]])[0] >= 1).all()
    assert list(answered.a.isna()) == list(data.a.isna()[answered.index])


def test_an_output_that_the_file_leaves_open_is_asked_for(bench):
    assert "--model-output" in bench.refusal(opset_5_trees(0), SQUARE, "a,b\n2,0\n")
    assert bench.explain(opset_5_trees(0), SQUARE, "a,b\n2,0\n", "--lof-max off --model-output logit").a[0] == 0
    assert bench.explain(opset_5_trees(0, transform=2), SQUARE, "a,b\n2,0\n", "--lof-max off").a[0] == 0


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"nodes_truenodeids": [0, 0, 2]}, "cycle"),
        ({"nodes_truenodeids": [1, 9, 2]}, "absent"),
        ({"nodes_featureids": [0, 7, 0]}, "a feature that the model does not have"),
        ({"leaf_targetids": [0, 0, 0, 4]}, "an output that the model does not have"),
        ({"aggregate_function": 3}, "only sums and averages"),
    ],
)
def test_damaged_trees_are_named(bench, changes, words):
    assert words in bench.refusal(opset_5_trees(0, **changes), SQUARE, ROW, "--target 1..")


def test_a_link_on_a_missing_value_cannot_be_judged(bench):
    stump, link = (
        ensemble({"a": None, "b": None}, [(1, "LEQ", 5, -1, 1)]),
        "link = [{terms = {a = 1, b = -1}, max = 0}]",
    )
    answers = bench.explain(stump, SQUARE, "a,b\n,1\n1,1\n", "--lof-max off", link)
    assert list(answers.cf_status) == ["bad_row", "optimal"]
    assert 'column "a": the value is missing, and link[1] needs one' in answers.cf_note[0]


@pytest.mark.parametrize("shift", [40, 50])
@pytest.mark.parametrize("flags", [PLAIN, f"{PLAIN} --prove"])
def test_a_tiny_weight_on_an_exponential_counts(bench, shift, flags):
    """The logit is e^(b / 5) - e, so b must pass 5."""
    layers = [([[0], [0.2]], [shift]), ([[np.exp(-shift)]], [-np.e])]
    model = network(dict.fromkeys("ab"), layers, activation="Exp")
    assert bench.explain(model, SQUARE, ROW, flags).b[0] == approx(5, abs=0.01)


@pytest.mark.parametrize("key", ["offset", "length"])
@pytest.mark.parametrize("value", ["x", "0.5"])
def test_a_damaged_place_in_the_weight_file_is_refused(bench, key, value):
    path = bench.folder / "m.onnx"
    onnx.save(linear([1, 2], -10), path, save_as_external_data=True, location="m.data", size_threshold=0)
    model = onnx.load(path, load_external_data=False)
    next(entry for entry in model.graph.initializer[-1].external_data if entry.key == key).value = value
    path.write_bytes(model.SerializeToString())
    assert f'the {key} of "b0" in its weight file is no whole number' in bench.refusal(path, SQUARE, ROW)


def test_weights_come_only_from_the_models_own_folder(bench):
    path = bench.folder / "models" / "m.onnx"
    path.parent.mkdir()
    onnx.save(linear([1, 2], -10), path, save_as_external_data=True, location="m.data", size_threshold=0)
    assert bench.explain(path, SQUARE, ROW, PLAIN).b[0] == approx(4, abs=1e-4)
    outside = (path.parent / "m.data").rename(bench.folder / "m.data")
    assert '"m.data" must be beside the model' in bench.refusal(path, SQUARE, ROW)
    (path.parent / "m.data").symlink_to(outside)
    for location in ["m.data", "../m.data", str(outside)]:
        model = onnx.load(path, load_external_data=False)
        for tensor in model.graph.initializer:
            tensor.external_data[0].value = location
        path.write_bytes(model.SerializeToString())
        assert "outside the model's own folder" in bench.refusal(path, SQUARE, ROW)
