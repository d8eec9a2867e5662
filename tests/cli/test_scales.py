"""Small problems, shifted and scaled, against enumeration in exact fractions."""

import itertools
import os
from decimal import Decimal
from fractions import Fraction

import lightgbm
import numpy as np
import pytest
from harness import run
from models import graph
from onnx import TensorProto
from onnx.helper import make_node

pytestmark = pytest.mark.stated
CASES = int(os.environ.get("ELSEWISE_CASES", "2"))
NAMES = "abc"
TOP = 7  # A value is offset + unit * place, and the data's places run from 0 to this.
SCALES = {
    "plain": ("0", "1"),
    "tiny": ("0", "1e-10"),
    "tiny beside one": ("1", "1e-10"),
    "huge": ("0", "1e12"),
    "seconds": ("1700000000.000123", "0.001"),
    "milliseconds": ("1700000000000", "1"),
    "microseconds": ("1700000000000000", "1"),
    "microseconds in steps": ("1700000000000000", "1000"),
    "negative": ("-1000000000000000", "1"),
}


def spelt(value):
    """A fraction as a decimal, with every digit."""
    return f"{Decimal(value.numerator) / value.denominator:f}"


class Problem:
    """Three numbers with random rules. Everything but the files is kept in places, which no scale changes."""

    def __init__(self, seed, offset, unit, on_grid=True):
        self.random = random = np.random.default_rng(seed)
        self.offset, self.unit, self.on_grid = Fraction(offset), Fraction(unit), on_grid
        self.data = [(0, 0, 0), (TOP, TOP, TOP), *map(tuple, random.integers(0, TOP + 1, (150, 3)).tolist())]
        self.rows = list(map(tuple, random.integers(1, TOP, (8, 3)).tolist()))
        self.code = int(random.integers(2, 6))
        self.least, self.most = Fraction(random.choice(["0", "0.25"])), Fraction(random.choice(["5.75", "6"]))
        self.rise, self.fall = (Fraction(random.choice(["2", "2.75", "2.9"])) for _ in range(2))
        self.factor = Fraction(random.choice(["1", "3", "0.1"]))
        self.gap = int(random.integers(-1, 3))
        self.link = random.choice(["values", "values", "changes", "equal changes"])

    def value(self, place):
        return self.offset + self.unit * place

    def table(self, rows):
        return "a,b,c\n" + "".join(",".join(spelt(self.value(place)) for place in row) + "\n" for row in rows)

    def rules(self):
        grid = 'type = "number"' if not self.on_grid else f"step = {spelt(self.unit)}" if self.unit != 1 else ""
        limit = spelt(self.factor * self.unit * self.gap)
        ends = {
            "values": f"max = {limit}",
            "changes": f"max = {limit}\non = 'changes'",
            "equal changes": "min = 0\nmax = 0\non = 'changes'",
        }
        return (
            f"[features.a]\n{grid}\nmax_increase = {spelt(self.rise * self.unit)}\n"
            f"max_decrease = {spelt(self.fall * self.unit)}\n"
            f"[features.b]\n{grid}\nmin = {spelt(self.value(self.least))}\nmax = {spelt(self.value(self.most))}\n"
            f"[features.c]\n{grid}\nspecial = [{spelt(self.value(self.code))}]\n"
            f"[[link]]\nterms = {{ a = {spelt(self.factor)}, b = {spelt(-self.factor)} }}\n{ends[self.link]}\n"
        )

    def gap_of_doubles(self):
        """In places, where it is widest."""
        return Fraction(np.spacing(np.abs(self.doubles([(0, TOP)])).max())) / self.unit

    def allows(self, row, point, is_rounded=False):
        """With `is_rounded`, within what docs/internals/problem.md grants to fractions."""
        a, b, c = point
        rounding = self.gap_of_doubles() if is_rounded else 0
        link_slack = 2 * (Fraction("1e-12") * TOP + Fraction("1.5") * rounding) if is_rounded else 0
        excess = a - b - (0 if self.link == "values" else row[0] - row[1])
        # A limit is read as the nearest double, and is then exact.
        least, own, most = self.doubles([(self.least, b, self.most)])[0] if is_rounded else (self.least, b, self.most)
        return (
            (abs(excess) if self.link == "equal changes" else excess - self.gap) <= link_slack
            and -self.fall - rounding <= a - row[0] <= self.rise + rounding
            and least <= own <= most
            and all(0 <= place <= TOP for place in point)
            and (c == row[2] or self.code not in (c, row[2]))
            and (not self.on_grid or all(place == int(place) for place in point))
        )

    def doubles(self, points):
        return np.array([[float(self.value(place)) for place in point] for point in points])

    def trees(self, folder):
        """A model's file, and whether it accepts each of some points."""
        signal = np.array(self.data) @ self.random.choice([-2, -1, 1, 2], 3)
        model = lightgbm.train(
            {"objective": "binary", "num_leaves": 5, "learning_rate": 0.5, "num_threads": 1, "verbose": -1},
            lightgbm.Dataset(self.doubles(self.data), signal > np.quantile(signal, 0.6), feature_name=list(NAMES)),
            4,
        )
        model.save_model(folder / "model.txt")
        return folder / "model.txt", lambda points: model.predict(self.doubles(points), num_threads=1) > 0.5

    def network(self, _):
        first, bias = self.random.choice([-2.0, -1, 1, 2], (3, 3)), self.random.integers(-4, 5, 3).astype(float)
        last = np.array([[1.0], [1], [-1]])

        def score(points):
            centred = (self.doubles(points) - float(self.value(3))) / float(self.unit)
            return (np.maximum(centred @ first + bias, 0) @ last).ravel()

        cut = np.floor(np.quantile(score(self.data).round(), 0.6)) + 0.5
        steps = [("Sub", "middle"), ("Div", "unit"), ("MatMul", "first"), ("Add", "bias"), ("Relu",)]
        steps += [("MatMul", "last"), ("Sub", "cut"), ("Sigmoid",)]
        nodes = [make_node("Concat", list(NAMES), ["t0"], axis=1)]
        nodes += [make_node(step[0], [f"t{i}", *step[1:]], [f"t{i + 1}"]) for i, step in enumerate(steps)]
        nodes.append(make_node("Cast", [f"t{len(steps)}"], ["y"], to=TensorProto.FLOAT))
        constants = {"first": first, "bias": bias, "last": last, "cut": [cut]}
        constants |= {"middle": [float(self.value(3))], "unit": [float(self.unit)]}
        model = graph(nodes, dict.fromkeys(NAMES, (TensorProto.DOUBLE, 1)), constants)
        return model, lambda points: score(points) > cut


def compare(bench, problem, kind, flags):
    """Holds every claim against enumeration. Returns the rows that have an answer, and those that got the best one."""
    model, accepts = getattr(problem, kind)(bench.folder)
    grid = list(itertools.product(range(TOP + 1), repeat=3))
    accepted = list(itertools.compress(grid, accepts(grid)))
    rows = [row for row in problem.rows if row not in accepted]
    if not rows:
        return 0, 0
    files = bench.files(model, problem.table(problem.data), problem.table(rows), problem.rules())
    common = [*files, "--target", 1, "--lof-max", "off", "--threads", 1, "--norm", 1, "--decimal", "."]
    run("explain", *common, *flags.split(), "--out", bench.out)
    run("check", *common, "--answers", bench.out)
    solvable = solved = 0
    for row, (_, line) in zip(rows, bench.text().iterrows(), strict=True):

        def distance(point, row=row):
            return float(sum(abs(new - old) for new, old in zip(point, row, strict=True)) / TOP)

        def place(cell):
            return (Fraction(cell) - problem.offset) / problem.unit

        best = min((distance(point) for point in accepted if problem.allows(row, point)), default=None)
        context = f"{row} {best} {line.tolist()}\n{problem.rules()}"
        solvable += best is not None
        if best is not None:
            assert line.cf_status != "impossible", context
            assert float(line.cf_lower_bound or 0) <= best * 1.001, context
        if "--prove" in flags:
            assert line.cf_status in ("optimal", "impossible") or line.cf_note, context
        if not line.cf_distance:
            assert line.cf_status == "impossible" or not problem.on_grid or "--prove" not in flags, context
            continue
        point = [place(line[name]) for name in NAMES]
        ranges = [[place(line.get(f"cf_{end}_{name}") or line[name]) for end in ("min", "max")] for name in NAMES]
        corners = [point, *itertools.product(*ranges)]
        assert all(problem.allows(row, corner, not problem.on_grid) for corner in corners), context
        assert all(accepts(corners)), context
        is_best = best is not None and distance(point) <= best * 1.011
        assert is_best or line.cf_status != "optimal" or best is None, context
        solved += is_best
    return solvable, solved


@pytest.mark.parametrize("flags", ["", "--prove --ranges", "--prove --method observed", "--method mip"])
@pytest.mark.parametrize("kind", ["trees", "network"])
@pytest.mark.parametrize("scale", SCALES)
def test_rules_on_a_grid_are_exact(bench, scale, kind, flags):
    solvable, solved = np.sum([compare(bench, Problem(s, *SCALES[scale]), kind, flags) for s in range(CASES)], axis=0)
    assert solved >= (solvable if flags else 0.8 * solvable) > 0


@pytest.mark.parametrize("flags", ["--prove --ranges --time-limit 1", "--method mip"])
@pytest.mark.parametrize("kind", ["trees", "network"])
@pytest.mark.parametrize("scale", SCALES)
def test_rules_on_fractions_hold_to_their_rounding(bench, scale, kind, flags):
    counts = [compare(bench, Problem(s, *SCALES[scale], on_grid=False), kind, flags) for s in range(CASES)]
    solvable, solved = np.sum(counts, axis=0)
    assert solvable > 0
    # Where doubles are an eighth of a place apart or more, rounding may leave a proof open, which its row then says.
    is_coarse = Problem(0, *SCALES[scale]).gap_of_doubles() >= Fraction(1, 8)
    assert solved > 0 if is_coarse else solved >= 0.8 * solvable


@pytest.mark.parametrize("scale", SCALES)
def test_live_obeys_the_rules(bench, scale):
    counts = [compare(bench, Problem(s, *SCALES[scale]), "network", "--method live") for s in range(CASES)]
    assert np.sum(counts, axis=0)[1] > 0


@pytest.mark.parametrize(("seed", "method"), [(3, "mip"), (15, "live"), (21, "live")])
def test_a_fine_grid_far_from_zero_keeps_its_last_step_and_its_codes(bench, seed, method):
    assert compare(bench, Problem(seed, *SCALES["seconds"]), "network", f"--method {method}")[1] > 0


def rising(bench, scale, wanted, row, rules):
    """The status and the answer's places, for trees that accept a row from the place `wanted` of its first number."""
    problem = Problem(0, *SCALES[scale])
    labels = np.array(problem.data)[:, 0] >= wanted
    data = lightgbm.Dataset(problem.doubles(problem.data), labels, feature_name=list(NAMES))
    lightgbm.train({"objective": "binary", "num_threads": 1, "verbose": -1}, data, 20).save_model(bench.folder / "m")
    bench.explain(bench.folder / "m", problem.table(problem.data), problem.table([row]), "--prove --lof-max off", rules)
    line = bench.text().iloc[0]
    return line.cf_status, line.a and (Fraction(line.a) - problem.offset) / problem.unit


@pytest.mark.parametrize("scale", ["milliseconds", "microseconds", "tiny", "tiny beside one"])
def test_a_link_to_a_frozen_number_is_not_passed(bench, scale):
    rules = 'frozen = ["b"]\n[[link]]\nterms = { a = 1, b = -1 }\nmax = 0'
    assert rising(bench, scale, 5, (1, Fraction(4 if "seconds" in scale else "4.495"), 1), rules)[0] == "impossible"


@pytest.mark.parametrize("rule", ["max_increase = 2.75", "max_increase = 2.9", "max = 1700000000000003.75"])
def test_a_limit_just_short_of_a_whole_number_does_not_reach_it(bench, rule):
    assert rising(bench, "microseconds", 4, (1, 1, 1), f"[features.a]\n{rule}")[0] == "impossible"
    assert rising(bench, "microseconds", 3, (1, 1, 1), f"[features.a]\n{rule}") == ("optimal", 3)
