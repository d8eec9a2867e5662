"""The model file means what docs/internals/model-file.md says, or is refused with the field to blame."""

import base64
import functools
import json
import operator
import re
import subprocess

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from harness import COMMAND, ROOT, run
from model_files import (
    GRID,
    HOME,
    SIGMOID,
    A,
    B,
    bins,
    linear,
    model_file,
    output_of,
    packed,
    random_model,
    stump,
    total,
    whole_model,
    with_condition,
)
from oracle import CASES
from pytest import approx
from skl2onnx import to_onnx
from sklearn.impute import SimpleImputer
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline

QUICK = "--lof-max off --method observed --threads 1"
ORIGIN = "a,b,home\n0,0,rent\n"
WITH_GAPS = pd.concat([GRID, GRID[::5].assign(a=np.nan), GRID[::7].assign(home=None)], ignore_index=True)

pytestmark = pytest.mark.filterwarnings("ignore")


def explain(bench, model, rows=ORIGIN, flags="--prove", data=GRID):
    return bench.explain(json.dumps(model), data, rows, f"--lof-max off --threads 1 {flags}")


def values_of(bench, model, rows):
    return explain(bench, model, rows, "--method observed --target=-1000..").cf_before.to_numpy()


def layers_of(bench, model):
    text = run("inspect", *bench.files(json.dumps(model), GRID))
    return re.search(r"\nLayers\n(.*?)\n\n", text, re.S)[1].split("\n")


@pytest.mark.stated
def test_the_example_in_the_docs(bench):
    """0.9 log(1 + income) + 0.4 > 9.5 from an income of 24,616.2, and without a home from 38,392.2."""
    model = json.loads(re.search(r"```json\n(.*?)```", (ROOT / "docs/internals/model-file.md").read_text(), re.S)[1])
    data = "income,home\n0,own\n100000,rent\n"
    answers = explain(bench, model, "income,home\n1000,own\n1000,rent\n,own\n", "--target approved", data)
    assert list(answers.cf_status) == ["found", "found", "already"]
    assert list(answers.income[:2]) == approx([np.expm1(9.1 / 0.9), np.expm1(9.5 / 0.9)], abs=2)
    assert answers.cf_before[2] == approx(1 / (1 + np.exp(9.1 - 0.9 * np.log(30001))))


@pytest.mark.parametrize("shard", range(3))
def test_random_models_score_as_the_docs_say(bench, shard):
    for seed in range(shard, CASES, 3):
        model = random_model(seed)
        assert values_of(bench, model, WITH_GAPS) == approx(output_of(model, WITH_GAPS), abs=1e-5), seed


def test_a_scorecard_becomes_trees(bench):
    """Only an `a` of 3 or 4 earns points, and then `b` must reach its last bin."""
    inputs = [A | {"steps": [bins([2, 4], [0, 1, 0])]}, B | {"steps": [bins([1, 3], [0, 1, 2])]}, HOME]
    model = model_file(linear(inputs, [3, 1, 0.1], -4.5))
    assert layers_of(bench, model) == ["  3 trees, 11 leaves in all"]
    answer = explain(bench, model).iloc[0]
    assert (answer.cf_status, answer.a, answer.b, answer.home) == ("optimal", 3, 4, "rent")


def test_a_linear_head_folds_into_its_parts(bench):
    head = {"units": [total([0, 2]) | {"steps": [{"step": "add", "by": -1}]}], "outputs": [total([2, 1], [1, 0.5])]}
    trees = model_file(stump(A, 2, -1, 0.25), stump(B, 3, 0, 2), head=head)
    networks = model_file(linear([A], [0.05], 0), linear([B], [0.4], -0.1), head=head)
    for model, layers, best in [(trees, "2 trees, 4 leaves in all", (3, 4)), (networks, "dense, 1 output", (1, 5))]:
        assert layers_of(bench, model) == [f"  {layers}"]
        answer = explain(bench, model, flags="--method mip").iloc[0]
        assert (answer.cf_status, (answer.a, answer.b)) == ("optimal", best)


@pytest.mark.stated
def test_a_condition_tests_a_combination_of_categories(bench):
    data, rows = (
        GRID.assign(plan=np.resize(["short", "long"], len(GRID))),
        "a,b,home,plan\n0,0,rent,short\n0,0,,short\n",
    )
    answers = explain(bench, with_condition(), rows, data=data)
    assert list(answers.cf_status) == ["optimal", "impossible"]
    assert list(answers.loc[0, ["home", "plan", "cf_changes"]]) == ["own", "long", 2]
    for path, value, message in [
        ("parts.0.conditions.0.input.1", 2, 'a condition tests only categories, and "a" is a number'),
        ("parts.0.conditions.0.values.3.0", 2, "conditions[0].values: a condition's leaf must have 0 or 1"),
        ("parts.0.conditions.0.condition", [0] * 5, 'the field "condition" is not known here'),
        ("parts.0.conditions.0.left.1", 0, "a tree has a cycle"),
        ("parts.0.trees.0.condition.0", 1, "trees[0].condition: node 0 has 1"),
        ("parts.0.trees.0.input.0", 0, "node 0 asks a condition, so it needs -1"),
        ("parts.0.inputs.0.levels", ["own"], "needs a column of text that lists no levels itself"),
    ]:
        assert message in bench.refusal(edited(with_condition(), path, value), data, rows), path


def test_inspect_shows_the_maps_the_head_and_whether_proofs_are_on_offer(bench):
    model = whole_model()
    shown = " ".join(run("inspect", *bench.files(json.dumps(model), GRID)).split())
    for phrase in [
        "part 1: 2 trees, 4 leaves in all part 2: dense, 1 ReLU units",
        "head: unit 1 is score 1 + score 3, then sigmoid head: output 1 is score 2 + 4 x unit 1 + -4",
        "class 1 is predicted from a probability of 0.4",
        "Inputs a 1 if missing, 3 bins, over 2 b clipped from 1 to inf home one-hot; a code for each level",
        "Proofs on offer",
    ]:
        assert phrase in shown
    smooth = edited(model, "parts.0.layers.0.activation", "tanh")
    assert "Proofs\n  on offer" in run("inspect", *bench.files(smooth, GRID))


def test_pieces_that_meet_but_for_rounding_are_monotone(bench):
    """However small the values are, a real fall is not taken for rounding."""

    def calibrated(size, second):
        pieces = {"step": "pieces", "breaks": [0, 3], "polynomials": [[0], [0, 0.1 * size], [second * size, size]]}
        head = {"units": [total([0, 1]) | {"steps": [pieces]}], "outputs": [total([1, 1 / size], constant=-2)]}
        return model_file(linear([A], [1], 0), head=head)

    for size in [1, 2**-40]:
        assert explain(bench, calibrated(size, 0.3)).a[0] == 5
        assert "must be monotone" in bench.refusal(json.dumps(calibrated(size, 0.2)), GRID, ORIGIN)


def test_a_calibration_moves_the_threshold(bench):
    """sigmoid(2a - 6) passes 0.9 from a = 4.1."""
    head = {"units": [total([0, 2], constant=-6) | {"steps": SIGMOID}], "outputs": [total([1, 1])]}
    more = {"head": head, "outputs": "probabilities", "cut_off": {"class": 1, "probability": 0.9}}
    answer = explain(bench, model_file(linear([A], [1], 0), **more), flags="--method mip").iloc[0]
    assert (answer.cf_status, answer.a, answer.cf_after) == ("optimal", 5, approx(1 / (1 + np.exp(-4))))


def test_a_mark_of_missing_cells_leaves_a_model_linear(bench):
    mark = A | {"missing_output": 1, "steps": [{"step": "multiply", "by": 0}]}
    model = model_file(linear([A | {"missing": 0}, mark, B], [1, 2, 0.9], -4.2))
    answers = explain(bench, model, f"{ORIGIN},0,rent\n", "--method mip")
    assert list(answers.cf_status) == ["optimal"] * 2
    assert list(answers.cf_before) == approx(1 / (1 + np.exp([4.2, 2.2])))


@pytest.mark.parametrize(
    ("breaks_ties", "probability", "status"),
    [(True, 0.25, "optimal"), (False, 0.25, "impossible"), (True, 0.25 - 1e-7, "impossible")],
)
def test_only_an_exact_tie_is_won_where_no_predict_confirms_it(bench, breaks_ties, probability, status):
    more = {"outputs": "probabilities", "cut_off": {"class": 1, "probability": 0.25}, "breaks_ties": breaks_ties}
    assert explain(bench, model_file(stump(A, 2, 0, probability), **more)).cf_status[0] == status


def test_a_network_takes_no_cell_that_would_be_nan(bench):
    answers = explain(bench, model_file(linear([A, HOME], [1, 1], -3)), "a,b,home\n,0,own\n0,0,\n")
    assert list(answers.cf_status) == ["bad_row"] * 2


@pytest.mark.parametrize("kind", ["float64", "float32", "int32"])
@pytest.mark.parametrize("count", [1, 2, 3, 200])
def test_numbers_in_base_64(bench, kind, count):
    weights = np.arange(count) - 1000 * (np.arange(count) % 2)
    model = model_file(linear([A] * count, weights.tolist(), 0), outputs="values")
    model["parts"][0]["layers"][0]["weights"] = packed(weights, kind)
    text = json.dumps(model)
    for spelling in [text, text.replace("/", "\\/")]:
        assert (
            bench.explain(spelling, GRID, "a,b,home\n1,0,own\n", f"{QUICK} --target 0..").cf_before[0] == weights.sum()
        )


@pytest.mark.parametrize("kind", ["xgboost", "lightgbm", "onnx"])
def test_a_part_in_its_librarys_form(bench, kind):
    inputs = [
        A | {"steps": [] if kind == "onnx" else [{"step": "divide", "by": 3}]},
        B | {"steps": [{"step": "log1p"}]},
    ]
    inputs.append({"column": 2, "codes": [2, 0, 1, None]})
    codes = WITH_GAPS.home.map({"own": 2, "rent": 0, "free": 1})
    matrix = np.column_stack([WITH_GAPS.a / (1 if kind == "onnx" else 3), np.log1p(WITH_GAPS.b), codes])
    labels = np.sin(np.nan_to_num(matrix, nan=5) @ [3, 1, 2])
    if kind == "xgboost":
        library = xgboost.XGBRegressor(n_estimators=4, feature_types=["q", "q", "c"], enable_categorical=True, n_jobs=1)
        text = library.fit(matrix, labels).get_booster().save_raw("json").decode()
    elif kind == "lightgbm":
        library = lightgbm.LGBMRegressor(
            n_estimators=4, min_child_samples=3, min_data_per_group=3, verbose=-1, n_jobs=1
        )
        text = library.fit(matrix, labels, categorical_feature=[2]).booster_.model_to_string()
    else:
        library = make_pipeline(SimpleImputer(), MLPRegressor(hidden_layer_sizes=[3], max_iter=3)).fit(matrix, labels)
        text = base64.b64encode(to_onnx(library, matrix.astype(np.float32)).SerializeToString()).decode()
    model = model_file({"kind": kind, "inputs": inputs, "text": text}, outputs="values")
    assert values_of(bench, model, WITH_GAPS) == approx(library.predict(matrix), abs=1e-5)
    model["parts"][0]["inputs"].pop()
    assert "parts[0].inputs: has 2 maps, but the model has 3" in bench.refusal(json.dumps(model), GRID, ORIGIN)


def edited(model, path, value):
    *within, last = [int(key) if key.isdigit() else key for key in path.split(".")]
    holder = functools.reduce(operator.getitem, within, model)
    if value is ...:
        del holder[last]
    else:
        holder[last] = value
    return json.dumps(model)


SPLINE = {"step": "pieces", "breaks": [1], "polynomials": [[0], [0, 1, -1]]}
FAULTS = [
    ("version", 2, "version: the file has format 2, and this release reads up to format 1"),
    ("format", "other", 'format: must be "elsewise-model"'),
    ("format", ..., 'the field "format" is missing'),
    ("weights", [], 'the field "weights" is not known'),
    ("columns", [], "columns: must have a column"),
    ("columns", [0] * 10_001, "columns: past the limit of 10000"),
    ("columns.1.name", "a", "columns[1].name: repeats"),
    ("columns.1.type", "float16", 'columns[1].type: "float16" is not one of'),
    ("columns.1.levels", ["1", "one"], "columns[1].levels[1]: must be a finite number"),
    ("columns.2.levels.2", "own", "columns[2].levels[2]: repeats"),
    ("columns.0.takes_missing", 1, "columns[0].takes_missing: must be true or false"),
    ("classes", ["a", "b", "c"], "classes: has 3 names"),
    ("cut_off.probability", 1, "cut_off.probability: must be above 0 and below 1"),
    ("cut_off.class", 2, "cut_off.class: is 2"),
    ("parts", [], "parts: must have a part"),
    ("head", ..., 'several parts need a "head"'),
    ("parts.0.kind", "pickle", 'parts[0].kind: "pickle" is not one of'),
    ("parts.0.inputs.0.column", 3, "parts[0].inputs[0].column: is 3"),
    ("parts.0.inputs.0.codes", [1], "parts[0].inputs[0].codes: its column is a number"),
    ("parts.0.inputs.1.codes", [1, 2], "parts[0].inputs[1].codes: has 2 numbers, but needs 4"),
    ("parts.0.inputs.1.codes", ..., "parts[0].inputs[1]: its column is text"),
    ("parts.0.inputs.1.codes.0", None, 'parts[0].inputs: a level of "home"'),
    ("parts.0.inputs.0.steps.0.breaks", [2, 2], "steps[0].breaks: must be one or more finite numbers that rise"),
    ("parts.0.inputs.0.steps.0.polynomials.1", [1] * 5, "steps[0].polynomials[1]: must be one to four"),
    ("parts.0.inputs.0.steps.1.by", 0, "steps[1].by: must not be 0"),
    ("parts.0.inputs.0.steps", SIGMOID * 101, "steps: past the limit of 100"),
    ("parts.0.layers.0.weights", [[1]], "layers[0].weights: has 1 rows, but there are 2 values"),
    ("parts.0.layers.0.weights.1.0", None, "layers[0].weights: has nan"),
    ("parts.0.layers.0.weights.1.0", "2", "layers[0].weights[1][0]: must be a number"),
    ("parts.0.layers.0.activation", ..., 'layers[0]: the field "activation" is missing'),
    ("parts.0.layers.1.activation", "relu", "layers[1]: the last layer gives the scores"),
    ("parts.0.layers.1.first", 2, "layers[1].weights: has 2 rows, but there are 1 values"),
    ("parts.1.inputs.0.level", 3, "parts[1].inputs[0].level: is 3"),
    ("parts.1.trees.0.input.0", 1, "parts[1].trees[0].input: node 0 has 1"),
    ("parts.1.trees.0.right.0", 2.5, "parts[1].trees[0].right: node 0 has 2.5"),
    ("parts.1.trees.0.right.0", 0, "parts[1].trees: a tree has a cycle"),
    ("parts.1.trees.0.values.1.0", 1e39, "parts[1].trees[0].values: has 1e+39"),
    ("parts.1.trees.0.members", {"1": []}, "members.1: must be the place of a node that tests"),
    ("parts.1.trees.0.score", 1, "parts[1].trees[0].score: is 1"),
    ("parts.2.trees.0.threshold.0", None, "parts[2].trees[0].threshold: node 0 has NaN"),
    ("parts.2.trees.0.left.int32", "AAAA", "left.int32: its bytes are no multiple of 4"),
    ("parts.2.trees.0.left.int32", "A?AA" * 100, "left.int32: is not base 64"),
    ("parts.2.inputs.0.steps.0.high", 0, 'steps[0]: there must be a number from "low" to "high"'),
    ("parts.2.inputs.0.steps.0", SPLINE, 'parts[2]: inputs[0]: its steps on "b" both rise and fall'),
    ("head.units.0.terms.0.0", 3, "head.units[0].terms[0][0]: is 3"),
    ("head.units.0.steps.0", bins([0, 1], [0, 1, 0]), "head.units[0].steps: must be monotone"),
    ("head.outputs.0.terms", [], "head: its outputs depend on no part"),
]


def test_a_fault_is_refused_with_its_field(bench):
    assert explain(bench, whole_model(), flags="").cf_status[0] == "optimal"
    for path, value, message in FAULTS:
        assert message in bench.refusal(edited(whole_model(), path, value), GRID, ORIGIN), path
    text = json.dumps(whole_model())
    assert "damaged or cut short" in bench.refusal(text[:-9], GRID, ORIGIN)
    assert "64 levels of nesting" in bench.refusal(text[:-1] + ', "x": ' + "[" * 100_000, GRID, ORIGIN)


def paths_in(value, path=""):
    entries = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else []
    for key, inner in entries:
        yield f"{path}{key}"
        yield from paths_in(inner, f"{path}{key}.")


def test_any_edit_ends_in_answers_or_a_refusal(bench):
    random = np.random.default_rng(0)
    values = [..., None, True, -1, 0, 1, 2, 0.5, 2**32, 1e38, -1e308, "inf", "-inf", "exp", "log", [], {}, [[]], [0]]
    paths = [path for path in paths_in(whole_model()) if not path.endswith("members.0") and "members.0." not in path]
    for _ in range(3 * CASES):
        path, value = random.choice(paths), values[random.integers(len(values))]
        words = bench.files(edited(whole_model(), path, value), GRID, ORIGIN)
        done = subprocess.run([COMMAND, "explain", "--target=1", *words, "--time-limit", "1"], capture_output=True)
        assert done.returncode in [0, 2], (path, value, done.stderr)
