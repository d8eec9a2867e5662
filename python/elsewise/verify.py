"""Checks Elsewise's certificates: `python -m elsewise.verify FOLDER`, or, copied out alone, `python verify.py FOLDER`.

It follows docs/internals/certificate-format.md and docs/internals/model-file.md, needs only NumPy, and shares no code
with the engine. It exits with 0 if all claims hold, 4 if one has only a bound, 3 if a proof fails, and 2 for bad input.

A certificate claims that no valid point is nearer than `bound`. Say that a point *matters* if it is valid and nearer.
The first box holds every allowed point, and each node of the proof hands the points of its box that matter on to its
children. So if no box is left open, no point matters. A node gives points up only if they are far, or if a function
that is at least 0 wherever a point matters has an upper bound below 0 on them. The same procedure shows that no point
of the answer's overshoot box misses a margin.

There is no tolerance. Lengths, links and the answer's distance are exact fractions. Bounds are added up in whole
*units* of 2^-1074, of which every double is a multiple; what is no multiple is rounded so as to weaken the bound.
Only a network is enclosed in doubles, and `rounding` derives what that can cost.
"""

import argparse
import csv
import json
import re
import signal
import sys
from base64 import b64decode
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from decimal import Context, Decimal
from fractions import Fraction
from functools import cache, cached_property, reduce
from hashlib import sha256
from itertools import accumulate, pairwise
from math import ceil, gcd, inf, nan, nextafter, ulp
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

Array = Any
Json = dict[str, Any]
ONE = 1 << 1074  # The number 1, in units.
EMPTY = -inf  # The value of an empty number. It comes before all others, and no range in a file holds it.
MODEL_FILE = re.compile(r"model(-[0-9]+)?\.json")
PLAIN = re.compile(r"[\w.+-]+")  # Any other name is printed in quotes, so that it cannot pass for further rules.
BAD_INPUT = ValueError, LookupError, ArithmeticError, RecursionError, MemoryError, OSError, csv.Error
CAUSES: dict[type, str] = {KeyError: "this is missing or unknown: ", RecursionError: "it is nested too deeply: "}
CAUSES |= {IndexError: "a place is too high, or a list too short: "}
STEPS: Json = {"add": np.add, "multiply": np.multiply, "divide": np.divide, "clip": np.clip, "pieces": None}
STEPS |= {"to_float32": np.float32, "round_down": np.floor, "round_to_zero": np.trunc}
# The fields of each kind of object; `?` marks an optional one. `*A` is a list of A, and `A,B` is a list of one A and
# one B. `A|B` is either: an object is of the first kind whose first field it has. A `size` is a real of at least 0.
SCHEMA = """
certificate format:text version:whole row:text models:*target features:*category|number norm:text ?links:*link
certificate ?max_changes:place ?left_out:*text bound:size|null ?answer:answer status:text ?gap:size ?cuts:*place,real
certificate proof:*subset|split|fill|class|relu|bound; subset levels:*place split:place; split split:place at:real
fill fill:place; class class:place; relu relu:place,place; overshoot share:size low:real high:real whole:flag
target file:text sha256:text outputs:text ?classes:*place ?threshold:real ?interval:real|null,real|null
number name:text value:real|null ?low:real ?high:real ?step:size ?origin:real ?values:*real ?digits:place,whole,whole
number ?codes:*real ?up:size ?down:size ?percentiles:**real ?overshoot:overshoot ?fill:size ?derived:flag
category levels:*level name:text columns:*text; level name:text cells:*text|real|null length:size
answer values:*real|null ?derived:*place,real,real accepted:*accepted
accepted class:place proofs:**subset|split|fill|class|relu|bound; link factors:*place,real low:real|null high:real|null
bound ?terms:*link_term|phase_term|margin_term ?price:size ?change_price:size ?drop:*place,real,real
link_term link:place weight:real; phase_term relu:place,place weight:size slopes:text
margin_term model:place margin:place weight:size ?shift:*place,real ?unit:real ?charges:*wholes ?slopes:text
model format:text version:whole columns:*column ?is_matrix:flag ?classes:*text outputs:text ?cut_off:cut_off
model ?breaks_ties:flag ?missing_caveat:text parts:*network|trees ?head:head; cut_off class:place probability:real
column name:text type:text ?levels:*text ?special:array ?takes_unknown:flag ?takes_missing:flag ?is_category:flag
column ?lost_levels:flag ?casts_cells:flag ?lacks_levels:flag; trees trees:*tree kind:text inputs:*map base:finite
map column:place ?codes:array ?level:place ?levels:*text ?missing:array ?missing_output:array ?steps:*step
step step:text ?by:real ?low:array ?high:array ?breaks:finite ?polynomials:*finite
network layers:*layer kind:text inputs:*map; layer weights:finite bias:finite ?activation:text ?first:place
tree input:finite threshold:array ?missing_left:finite left:finite right:finite values:finite ?members:any ?score:place
head outputs:*sum ?units:*any; sum terms:*place,real ?constant:real"""
FIELDS = defaultdict[str, dict[str, tuple[str, bool]]](dict)  # Each field's kind, and whether it is optional.
for owner, *entries in map(str.split, re.split("[;\n]", SCHEMA.strip())):
    FIELDS[owner] |= {entry.strip("?").split(":")[0]: (entry.split(":")[1], entry[0] == "?") for entry in entries}
WORDS = {"low": " from {}", "high": " to {}", "step": " in steps of {}", "origin": " from {}", "values": " among {}"}
WORDS |= {"digits": " with {0[0]} digits, in steps of 1e{0[1]} to 1e{0[2]}", "codes": ", but not {}"}
WORDS |= {"fill": "; to fill it has the length {}", "derived": "; it is derived, and so moves for free"}
WORDS |= {"up": "; a unit has the length {:.6g} up", "down": " and {:.6g} down"}
WORDS |= {"percentiles": ", in the percentiles {}"}
WORDS |= {"overshoot": "; it may overshoot by {0[share]} of its move within {0[low]} to {0[high]} (whole: {0[whole]})"}


class Unproved(Exception):
    """A well-formed certificate does not hold."""


def need(holds: object, otherwise: str, error: type[Exception] = ValueError) -> None:
    if not holds:
        raise error(otherwise)


def times(factor: float | Fraction, units: int = ONE) -> int:
    """The product in units, rounded up. So `times(x)` is the double x in units, exactly."""
    numerator, denominator = factor.as_integer_ratio()
    return -(-numerator * units // denominator)


# ---- Files
def checked(value: Any, kind: str, path: str) -> Any:
    """The value, if it is of that kind. The schema limits the depth. Too high a place fails where it is used."""
    if kind[0] == "*" or "," in kind:
        need(type(value) is list and (kind[0] == "*" or len(value) == kind.count(",") + 1), f"{path} is no fit list")
        kinds = [kind[1:]] * len(value) if kind[0] == "*" else kind.split(",")
        return [checked(entry, kinds[place], f"{path}[{place}]") for place, entry in enumerate(value)]
    if (kinds := kind.split("|"))[0] in FIELDS and type(value) is dict:
        fields = FIELDS[next((kind for kind in kinds if next(iter(FIELDS[kind])) in value), kinds[-1])]
        for name in [*value, *fields]:
            need(name in fields, f"{path} has a field that the checker lacks: {name}")
            need(name in value or fields[name][1], f"{path} lacks the field {name}")
        return {name: checked(entry, fields[name][0], f"{path}.{name}") for name, entry in value.items()}
    if kind in ("array", "finite"):  # A model file's number, list or matrix, as one list of doubles.
        if type(value) is dict and [*value] in (["float64"], ["float32"], ["int32"]):
            ((name, text),) = value.items()
            flat: Array = np.frombuffer(b64decode(str(text), validate=True), np.dtype(name).newbyteorder("<"))
        else:
            flat = value if type(value) is list else [value]
            flat = [x for row in flat for x in row] if set(map(type, flat)) == {list} else flat
            need(all(type(x) in (int, float) or x in (None, "inf", "-inf") for x in flat), f"{path} must hold numbers")
            flat = np.array([nan if x is None else float(x) for x in flat])
        need(kind == "array" or np.isfinite(flat).all(), f"{path} must hold finite numbers")
        return flat.astype(float)
    is_real = type(value) in (int, float) and abs(value) <= sys.float_info.max
    is_whole = type(value) is int and abs(value) <= 2**53
    fits = {"real": is_real, "size": is_real and value >= 0, "whole": is_whole, "place": is_whole and value >= 0}
    fits |= {"text": type(value) is str, "flag": type(value) is bool, "null": value is None, "any": True}
    fits["wholes"] = type(value) is list and all(type(x) is int and abs(x) <= 2**53 for x in value)
    need(any(map(fits.get, kinds)), f"{path} must be of the kind {' or '.join(kinds)}")
    return float(value) if is_real and kind not in ("whole", "place") else value


def read(path: Path, kind: str, most: int = 64) -> tuple[Json, str]:
    """A model file or a certificate, and the hash of its bytes."""

    def unique(pairs: list[tuple[str, Any]]) -> Json:
        need(len(fields := dict(pairs)) == len(pairs), f"the {kind} has a field twice")
        return fields

    need(path.is_file() and path.stat().st_size <= most << 20, f"{path} must exist, with at most {most} MiB")
    source = json.loads((data := path.read_bytes()).decode(), object_pairs_hook=unique)
    header = (source.get("format"), source.get("version")) if type(source) is dict else None
    need(header == (f"elsewise-{kind}", 1), f"{path.name} is not an Elsewise {kind} of format 1")
    return checked(source, kind, kind), sha256(data).hexdigest()


# ---- Models
class Step:
    """Between neighbours among its `kinks`, a step is monotone, even as computed, since rounding keeps order."""

    def __init__(self, source: Json) -> None:
        need((kind := source["step"]) in STEPS, f"the checker lacks the step {kind}")
        self.kinks = np.array([source["low"].item(), source["high"].item()] if kind == "clip" else [])
        self.kind, self.arguments = kind, [source["by"]] if kind in ("add", "multiply", "divide") else [*self.kinks]
        self.breaks, pieces = source.get("breaks", []), source["polynomials"] if kind == "pieces" else [[0.0, 1.0]]
        need(all(len(piece) in (1, 2) for piece in pieces), "the checker lacks the step pieces where they are curved")
        self.constants, self.slopes = np.array([[*piece, 0.0][:2] for piece in pieces]).reshape(-1, 2).T
        is_ordered = (np.diff(self.breaks) > 0).all() and (np.diff(self.kinks) >= 0).all()
        need(is_ordered and len(pieces) == len(self.breaks) + 1 and (kind != "divide" or source["by"]), f"bad {kind}")
        self.kinks = np.union1d(self.kinks, [*self.breaks, *np.nextafter(self.breaks, inf)])

    def __call__(self, x: Any) -> Any:
        if self.kind != "pieces":
            return STEPS[self.kind](x, *self.arguments).astype(float)
        piece = np.searchsorted(self.breaks, x)
        return self.constants[piece] + self.slopes[piece] * (x - self.breaks[np.maximum(piece - 1, 0)])


def follow(steps: list[Step], x: Any) -> Any:
    return reduce(lambda value, step: step(value), steps, x)


class Map:
    """Turns a column's cell into an input."""

    def __init__(self, source: Json, column: Json) -> None:
        self.column, self.type, self.casts = column["name"], column["type"], column.get("casts_cells")
        need(self.type in ("float64", "float32", "integer", "text"), f"the checker lacks the type {self.type}")
        levels, self.level, self.codes = (column | source).get("levels", []), source.get("level"), source.get("codes")
        need(self.codes is None or len(self.codes) == len(levels) + 1, f"{self.column} needs a code for each level")
        need(self.level is None or self.level < len(levels), f"{self.column} has no level {self.level}")
        self.places = {level: place for place, level in reversed([*enumerate(levels)])}  # By text, and by value.
        self.places |= {float(x): p for x, p in self.places.items() if re.fullmatch(r"-?\d+(\.\d*)?([eE][-+]?\d+)?", x)}
        self.takes_numbers, self.thresholds = self.codes is None and self.level is None, set[float]()
        self.cast = [Step({"step": "to_float32"})] * (self.type == "float32")
        self.steps = [Step(step) for step in source.get("steps", [])]
        self.missing = source.get("missing_output", follow(self.steps, source.get("missing", np.array([nan])))).item()

    def __call__(self, cell: Any) -> Any:
        if cell is None and (self.takes_numbers or "\x1fmissing" not in self.places):
            return self.missing
        takes_text = not self.takes_numbers and (self.type == "text" or cell in self.places)
        need(takes_text or not isinstance(cell, str), f"{self.column} needs a number, not {cell}")
        if self.takes_numbers:
            return follow(self.cast + self.steps, cell)
        if isinstance(cell, float) and cell not in self.places and self.casts:
            cell = np.trunc(cell) if self.type == "integer" else follow(self.cast, cell)
        place = self.places.get("\x1fmissing" if cell is None else cell, -1)
        return follow(self.steps, float(place == self.level) if self.codes is None else self.codes[place])

    def image(self, low: Array, high: Array) -> Array:
        """The least and the greatest input for each range of numbers. A step has them at the ends or at kinks."""
        is_empty = low == EMPTY
        for step in self.cast + self.steps:
            first, last = np.array([step.kinks.searchsorted(low), step.kinks.searchsorted(high, "right")])
            low, high = np.minimum(step(low), step(high)), np.maximum(step(low), step(high))
            for place in np.flatnonzero(first < last):
                values = np.append(step(step.kinks[first[place] : last[place]]), [low[place], high[place]])
                low[place], high[place] = values.min(), values.max()
        need((is_empty | (low <= high)).all(), f"the steps of {self.column} overflow")
        return np.where(is_empty, self.missing, [low, high])

    @cached_property
    def edges(self) -> Any:
        """For each of the trees' thresholds, the last number before its test turns. No soundness rests on these."""
        thresholds, steps = np.array(list(self.thresholds)), self.cast + self.steps
        high = np.full(len(thresholds), sys.float_info.max).view(np.int64)  # A double's signed bits are its rank.
        low, at_first = -high, follow(steps, -high.view(float)) <= thresholds
        for _ in range(64):
            middle = (low >> 1) + (high >> 1) + (low & high & 1)
            is_same = (follow(steps, np.copysign(abs(middle).view(float), middle)) <= thresholds) == at_first
            low, high = np.where(is_same, middle, low), np.where(is_same, high, middle)
        return np.copysign(abs(low).view(float), low).tolist()


class Tree:
    def __init__(self, source: Json, inputs: list[Map], scores: range) -> None:
        tested, self.thresholds, count = source["input"], source["threshold"], len(source["input"])
        self.scores = [scores[source["score"]]] if "score" in source else scores
        self.values, self.missing_left = source["values"].reshape(count, len(self.scores)), source.get("missing_left")
        need(type(members := source.get("members", {})) is dict, "a tree's members must be an object")
        self.members = members = {int(node): np.sort(checked(x, "finite", "members")) for node, x in members.items()}
        nodes = np.array([range(count), tested, source["left"], source["right"]])[:, tested != -1]
        # No node has two parents, and the root has none. So a walk from the root meets no node twice.
        is_tree = len(set(nodes[2:].flat).intersection(range(1, count))) == nodes[2:].size
        need(is_tree and set(nodes[1]) <= set(range(len(inputs))), "a tree has a bad input or child, or a cycle")
        self.tests = {node: (inputs[input], left, right) for node, input, left, right in nodes.T.astype(int).tolist()}
        for node, (input, _, _) in self.tests.items():
            input.thresholds |= {self.thresholds[node], *(listed := members.get(node, ())), *np.nextafter(listed, -inf)}

    def ways(self, node: int, low: Array, high: Array) -> Array:
        """Which of these ranges of inputs may go left, and which may go right."""
        left, right = low <= self.thresholds[node], ~(high <= self.thresholds[node])
        if node in self.members:
            left = np.searchsorted(self.members[node], low) < np.searchsorted(self.members[node], high, "right")
            right = ~left | (low < high)
        missing_left = self.missing_left is not None and bool(self.missing_left[node])
        return np.where(np.isnan(low), [[missing_left], [not missing_left]], [left, right])


class Model:
    def __init__(self, path: Path) -> None:
        source, self.sha256 = self.source, _ = read(path, "model", most=256)
        self.inputs, self.trees, self.relus, self.network_scores = dict[str, list[Map]](), list[Tree](), 0, range(0)
        self.base, self.layers = list[float](), list[tuple[slice, Array, Array]]()  # What it reads, weights and bias.
        for part in source["parts"]:
            kind, start = "trees" if "trees" in part else "network", len(self.base)
            need(part["kind"] == kind and kind not in self.inputs, "the checker takes one network and one sum of trees")
            inputs = self.inputs[kind] = [Map(entry, source["columns"][entry["column"]]) for entry in part["inputs"]]
            self.base += part["base"].tolist() if kind == "trees" else [0.0] * len(part["layers"][-1]["bias"])
            self.trees += [Tree(tree, inputs, range(start, len(self.base))) for tree in part.get("trees", [])]
            first, count = 0, len(inputs)
            for layer in part.get("layers", []):
                name, is_last = layer.get("activation"), layer is part["layers"][-1]
                need(name == (None if is_last else "relu"), f"the checker lacks the activation {name}")
                weights = layer["weights"].reshape(-1 if "first" in layer else count - first, len(layer["bias"]))
                reads = slice(first := layer.get("first", first), first + len(weights))
                need(reads.stop <= count <= 10_000 - len(layer["bias"]) < 10_000, "a layer is misshapen or too large")
                self.layers.append((reads, weights.T.copy(), layer["bias"]))
                self.relus, first, count = count - len(inputs), count, count + len(layer["bias"])
                self.network_scores = range(start, len(self.base))
        need(len(self.base) <= 5000 and ("head" in source or len(self.inputs) == 1), "too many scores, or no head")
        head = source.get("head", {"outputs": [{"terms": [[score, 1]]} for score in range(len(self.base))]})
        need(not head.get("units") and 0 < len(head["outputs"]) <= 1000, "the checker lacks a head with units")
        self.outputs = head["outputs"]


class Margin:
    """A signed sum of outputs, less a `level` that is known to within `doubt`. A strict one must be above 0."""

    def __init__(self, model: Model, signs: dict[int, int], level: Fraction, doubt: Fraction, strict: bool = False):
        self.model, self.strict, self.factors = model, strict, [Fraction(0)] * len(model.base)
        self.negation = lambda: Margin(model, {place: -sign for place, sign in signs.items()}, -level, doubt, True)
        constant = doubt - level  # The doubt raises a margin, and its negation too. So it never excludes a box.
        for place, sign in signs.items():
            constant += sign * Fraction(model.outputs[place].get("constant", 0))
            for score, factor in model.outputs[place]["terms"]:
                self.factors[score] += sign * Fraction(factor)
                constant += sign * Fraction(factor) * Fraction(model.base[score])
        self.constant, self.leaf = times(constant), cache(self.added_by)

    def added_by(self, tree: Tree, leaf: int) -> int:
        return sum(times(self.factors[s], times(x)) for s, x in zip(tree.scores, tree.values[leaf], strict=True))


def as_output(value: Fraction, outputs: str) -> tuple[Fraction, Fraction]:
    """A probability or a value on the scale of the outputs, and a bound on the error of that."""
    if outputs not in ("logits", "logarithms"):
        return value, Fraction(0)
    need(0 < value < (1 if outputs == "logits" else inf), f"{float(value)} is no threshold for {outputs}")
    ratio = value / (1 - value) if outputs == "logits" else value
    # Each logarithm is below 1,000, and `decimal` rounds it correctly to 60 digits. So it errs by less than 1e-57.
    top, bottom = (Fraction(Context(prec=60).ln(whole)) for whole in ratio.as_integer_ratio())
    return top - bottom, Fraction(ratio != 1, 10**56)


def read_target(source: Json, model: Model) -> list[list[Margin]]:
    """The margins of each wanted class."""
    outputs, count, wanted = source["outputs"], len(model.outputs), source.get("classes", [])
    need(model.source["outputs"] in (outputs, "raw", "unknown", "values"), f"the model does not give {outputs}")
    if "interval" in source:
        need(count == 1 and not wanted and "threshold" not in source, "an interval needs one output, and no classes")
        limits = {"values": (-inf, inf), "logarithms": (0, inf), "logits": (0, 1), "probabilities": (0, 1)}[outputs]
        ends = zip((1, -1), source["interval"], limits, strict=True)
        levels = [(s, *as_output(Fraction(x), outputs)) for s, x, limit in ends if x is not None and s * x > s * limit]
        return [[Margin(model, {0: sign}, sign * level, doubt) for sign, level, doubt in levels]]
    need(outputs in ("logits", "probabilities") and len(wanted) * count <= 10_000, "the outputs do not fit the classes")
    need(wanted and wanted == sorted(set(wanted)) and wanted[-1] < max(count, 2), "the classes must exist, and rise")
    cut_off = None if "threshold" in source else model.source.get("cut_off")
    has_threshold = "threshold" in source or cut_off or count == 1
    need(count <= 2 or not (cut_off or (has_threshold and outputs == "logits")), "that threshold needs two classes")

    def margin(own: int, rival: int, signs: dict[int, int], constant: int = 0) -> Margin:
        is_first = own == (0, 1)[cut_off["class"]] if cut_off else own < rival
        threshold = Fraction(cut_off["probability"] if cut_off else source.get("threshold", 0.5))
        level, doubt = as_output(1 - threshold if cut_off and not is_first else threshold, outputs)
        tie = Fraction(1e-12 if is_first and model.source.get("breaks_ties") and "threshold" not in source else -1e-12)
        return Margin(model, signs, (level if has_threshold else 0) - constant - tie, doubt)

    if count == 1:
        return [[margin(c, 1 - c, {0: 2 * c - 1}, int(c == 0 and outputs == "probabilities"))] for c in wanted]
    if has_threshold and outputs == "probabilities":
        return [[margin(wanted[0], 0, dict.fromkeys(wanted, 1))]] * len(wanted)
    return [[margin(c, rival, {c: 1, rival: -1}) for rival in sorted({*range(count)} - {*wanted})] for c in wanted]


# ---- Features
class Feature:
    """A number; or a category, whose values are the places of its `levels`."""

    def __init__(self, source: Json) -> None:
        self.name = source["name"] if PLAIN.fullmatch(source["name"]) else repr(source["name"])
        self.levels, self.is_derived = source.get("levels"), source.get("derived")
        self.source, self.columns, self.length = source, source.get("columns", [source["name"]]), cache(self.length_to)
        rules = {"step", "values", "digits", "codes", "fill"} & {*source}
        need(not (self.is_derived and rules), f"{self.name} is derived, so it can have no grid, codes or fill")
        if self.levels is not None:
            need(self.levels[0]["length"] == 0, f"the first level of {self.name} must have the length 0")
            source = {"value": 0.0, "low": 0.0, "high": len(self.levels) - 1.0, "step": 1} | source
        self.value = EMPTY if source["value"] is None else source["value"]
        need(self.value == EMPTY or "fill" not in source, f"{self.name} has a fill, but is not empty")
        stays_empty = self.value == EMPTY and "fill" not in source
        self.low, self.high = (EMPTY if stays_empty else source[end] for end in ("low", "high"))
        self.always = [self.low, self.high, self.value]  # Allowed between the ends, whatever the grid and the codes.
        self.values, self.digits, self.codes = source.get("values"), source.get("digits"), {*source.get("codes", [])}
        self.step, self.origin = (Fraction(repr(source.get(name, 0))) for name in ("step", "origin"))
        self.knots, self.shares = source.get("percentiles", [[], []])
        self.overshoot = {} if self.value == EMPTY else source.get("overshoot", {})
        count, finest, coarsest = self.digits or (1, 0, 0)
        rises = all(a < b for each in (self.values or [], self.knots, self.shares) for a, b in pairwise(each))
        need(rises and len(self.knots) == len(self.shares) != 1, f"{self.name} has bad values or percentiles")
        need(len(rules & {"step", "values", "digits"}) <= 1 and (self.step or not self.origin), "bad grid")
        need(count and -400 < finest <= coarsest < 400 and source.get("step") != 0, f"{self.name} has a bad step")

    def on_grid(self, x: float, way: int) -> Any:
        """The grid's first double from x on: upward for the way 1, and downward for -1."""
        if self.values is not None:
            place = bisect_left(self.values, x) if way > 0 else bisect_right(self.values, x) - 1
            return self.values[place] if 0 <= place < len(self.values) else way * inf
        step = self.step
        if self.digits:  # Each power of ten at which the step changes is a multiple of both steps.
            step = Fraction(10) ** min(max(Decimal(x).adjusted() - self.digits[0] + 1, self.digits[1]), self.digits[2])
        behind = Fraction(x) - (Fraction(x) - self.origin) % (way * step) if step else x
        return x if float(behind) == x else float(behind + way * step)  # Rounding keeps order, so none is skipped.

    def snap(self, x: float, way: int) -> Any:
        """The first allowed value from x on."""
        found = x if x in self.always else self.on_grid(x, way)
        while found in self.codes and found not in self.always:
            found = self.on_grid(nextafter(found, way * inf), way)
        return way * min(way * y for y in [found, *self.always] if way * y >= way * x)

    def share(self, x: float) -> Fraction:
        last = min(max(bisect_left(self.knots, x), 1), len(self.knots) - 1)
        x0, x1, y0, y1 = map(Fraction, self.knots[last - 1 : last + 1] + self.shares[last - 1 : last + 1])
        return y0 + (y1 - y0) * (Fraction(x) - x0) / (x1 - x0)

    def length_to(self, x: float) -> Fraction:
        if x == self.value or self.is_derived:
            return Fraction(0)
        if self.levels or self.value == EMPTY:
            return Fraction(self.levels[int(x)]["length"] if self.levels else self.source["fill"])
        size = self.share(x) - self.share(self.value) if self.knots else Fraction(x) - Fraction(self.value)
        return abs(size) * Fraction(self.source["up" if x > self.value else "down"])

    def overshot(self, x: float) -> tuple[float, float]:
        """x and its far end, in order. Neither falls as x rises, since each operation keeps order."""
        if not (rule := self.overshoot):
            return x, x
        need((extra := rule["share"] * abs(x - self.value)) < inf, f"the overshoot of {self.name} overflows")
        extra = float(ceil(extra * (1 - 1e-13))) if rule["whole"] else extra
        return (x, max(x, min(x + extra, rule["high"]))) if x > self.value else (min(x, max(x - extra, rule["low"])), x)

    def shown(self, x: float) -> Any:
        if not self.levels:
            return "empty" if x == EMPTY else x
        name, cells = self.levels[int(x)]["name"], dict(zip(self.columns, self.levels[int(x)]["cells"], strict=True))
        return name if PLAIN.fullmatch(name) and cells == {self.source["name"]: name} else f"{name!r} {cells}"


# The values of a side within one cell. Along it the length is linear, and all or none of them are changes.
class Piece(NamedTuple):
    cell: int
    low: float
    high: float
    cost: int  # The least, which is at an end.
    is_change: bool


class Side:
    def __init__(self, problem: "Problem", feature: Feature, pieces: list[Piece]) -> None:
        self.problem, self.feature, self.pieces = problem, feature, pieces
        self.cost = min((piece.cost for piece in pieces), default=problem.budget)  # So an empty side is far.
        self.is_change = all(piece.is_change for piece in pieces)

    def within(self, *ranges: tuple[float, float]) -> "Side":
        pieces = []
        for low, high in ranges:
            for piece in (piece for piece in self.pieces if low <= piece.high and piece.low <= high):
                ends = max(low, piece.low), min(high, piece.high)
                pieces += [piece] if ends == piece[1:3] else self.problem.piece(self.feature, piece.cell, *ends)
        return Side(self.problem, self.feature, pieces)

    @cached_property
    def apex(self) -> Any:
        nearest = min(max(self.feature.value, self.pieces[0].low), self.pieces[-1].high)
        return min((piece.low for piece in self.pieces), key=self.feature.length) if self.feature.levels else nearest

    @cached_property
    def rays(self) -> dict[float, float]:
        """The end of each ray, and its rate. A length is linear between knots, so one of those or the end sets it."""
        feature, apex, rays = self.feature, self.apex, {}
        ends = [piece.low for piece in self.pieces] if feature.levels else [self.pieces[0].low, self.pieces[-1].high]
        for end in (end for end in ends if end != apex):
            need(apex != EMPTY, f"a network is bounded before the fill node of {feature.name}", Unproved)
            stops = [end] + [knot for knot in feature.knots if min(apex, end) < knot < max(apex, end)]
            rise = min((feature.length(x) - feature.length(apex)) / abs(Fraction(x) - Fraction(apex)) for x in stops)
            rays[end] = float(rise * abs(Fraction(end) - Fraction(apex)))
        return rays


class Problem:
    """What a proof is about: the certificate's own problem, or the answer's overshoot box."""

    def __init__(self, source: Json, models: list[Model], features: list[Feature]) -> None:
        self.models, self.features, self.links = models, features, source.get("links", [])
        self.targets = [read_target(entry, model) for entry, model in zip(source["models"], models, strict=True)]
        self.bound, self.max_changes = source["bound"], source.get("max_changes", len(features))
        self.power = {"1": 1, "2": 2, "inf": 0}[source["norm"]] * (self.bound is not None)  # Of a length, in its cost.
        self.budget = times(Fraction(self.bound) ** self.power) if self.power else int(self.bound != 0)
        linked = [features[f] for link in self.links for f, _ in link["factors"]]
        need(all(f.value != EMPTY and not f.levels for f in linked), "a link needs numbers that are not empty")
        self.owners = {column: f for f, feature in enumerate(features) for column in feature.columns}
        need(len(self.owners) == sum(len(feature.columns) for feature in features), "two features have one column")
        edges = [{at for owner, at in source.get("cuts", []) if owner == f} for f in range(len(features))]
        for input in (input for model in models for inputs in model.inputs.values() for input in inputs):
            need(input.column in self.owners, f"no feature has the column {input.column}")
            need(features[f := self.owners[input.column]].levels or input.takes_numbers, f"{input.column} needs levels")
            edges[f].update(input.edges if input.thresholds and not features[f].levels else ())
        self.image, self.ways, self.cost = cache(self.image_of), cache(self.ways_of), cache(self.cost_of)
        self.sides, self.line = list(map(self.first_side, features, edges)), cache(input_line)
        lows, self.cuts = [[piece.low for piece in side.pieces] for side in self.sides], []
        for f, at in source.get("cuts", []):  # Each becomes a feature, and the run of its cells at which the cut holds.
            start, stop = bisect_left(lows[f], at), bisect_right(lows[f], at)
            self.cuts.append((f, start, stop) if features[f].levels else (f, stop, len(lows[f])))

    def cost_of(self, feature: Feature, x: float) -> int:
        """Rounded down, while the budget is rounded up. Without a power, a length of `bound` uses up the budget, 1."""
        if self.power:
            return -times(feature.length(x) ** self.power, -ONE)
        return int(self.bound is not None and feature.length(x) >= self.bound)

    def piece(self, feature: Feature, cell: int, low: float, high: float) -> list[Piece]:
        if low > high or (low := feature.snap(low, 1)) > high:
            return []
        high, is_change = feature.snap(high, -1), low != feature.value and not feature.is_derived
        return [Piece(cell, low, high, self.cost(feature, low if low >= feature.value else high), is_change)]

    def first_side(self, feature: Feature, wanted: set[float]) -> Side:
        """Every allowed value, in cells. The row's value, each level and each stretch between knots stand apart."""
        edges = sorted(edge for edge in wanted if feature.low <= edge < feature.high and not feature.levels)
        own = bisect_left(edges, feature.value)  # To save time, values that are far on their own are not told apart.
        first = bisect_left(edges, True, hi=own, key=lambda x: self.cost(feature, x) < self.budget)
        last = bisect_left(edges, True, lo=own, key=lambda x: self.cost(feature, x) >= self.budget)
        edges = edges[max(first - 1, 0) : last + 1] + feature.knots + [nextafter(feature.value, -inf), feature.value]
        edges = sorted({x for x in [*edges, *range(len(feature.levels or ()))] if feature.low <= x < feature.high})
        pieces = self.piece(feature, 0, EMPTY, EMPTY) if feature.value == EMPTY != feature.low else []
        for low, high in zip([feature.low, *(nextafter(x, inf) for x in edges)], [*edges, feature.high], strict=True):
            pieces += self.piece(feature, len(pieces), low, float(high))
        return Side(self, feature, pieces)

    def given(self, input: Map, x: float) -> Any:
        if (feature := self.features[self.owners[input.column]]).levels:
            return input(feature.levels[int(x)]["cells"][feature.columns.index(input.column)])
        return input(None if x == EMPTY else x)

    def image_of(self, input: Map) -> Array:
        if (side := self.sides[self.owners[input.column]]).feature.levels:
            return np.array([[self.given(input, piece.low) for piece in side.pieces]] * 2)
        return input.image(*np.array([piece[1:3] for piece in side.pieces]).T)

    def ways_of(self, tree: Tree, node: int, shifted: float | None) -> list[int]:
        """The cells that may go left, and right. A set of cells is an int with a bit for each, so -1 has them all."""
        if shifted is not None:
            return [-int(way[0]) for way in tree.ways(node, *np.full((2, 1), self.given(tree.tests[node][0], shifted)))]
        ways = np.packbits(tree.ways(node, *self.image(tree.tests[node][0])), axis=1, bitorder="little")
        return [int.from_bytes(way.tobytes(), "little") for way in ways]


# ---- A proof
class Box:
    """`fixed` has the class of a model, and the phase of a (model, unit): 1 for a sum of at least 0, or else -1."""

    def __init__(self, problem: Problem, sides: list[Side], fixed: dict[Any, int]) -> None:
        self.problem, self.sides, self.fixed = problem, sides, fixed
        self.slack = problem.budget - sum(side.cost for side in sides)
        self.spare_changes = problem.max_changes - sum(side.is_change for side in sides)
        self.is_far = self.slack <= 0 or self.spare_changes < 0

    def open(self, f: int, part: Side) -> list[Piece]:
        """The pieces of a part of a side to which the feature can be kept without making the box far."""
        limit, may_change = self.sides[f].cost + self.slack, self.sides[f].is_change or self.spare_changes > 0
        return [piece for piece in part.pieces if piece.cost < limit and (may_change or not piece.is_change)]

    def children(self, node: Json, path: str) -> list["Box"]:
        """Boxes that between them hold every point of this one that matters."""
        problem, sides = self.problem, list(self.sides)
        if "split" in node or "fill" in node:
            side, at = sides[f := node["fill" if "fill" in node else "split"]], node.get("at", EMPTY)
            parts = [side.within((EMPTY, at)), side.within((nextafter(at, inf), inf))]
            if "levels" in node:
                pieces = [[p for p in side.pieces if (p.low in node["levels"]) == is_in] for is_in in (True, False)]
                parts = [Side(problem, side.feature, part) for part in pieces]
            return [Box(problem, [*sides[:f], part, *sides[f + 1 :]], self.fixed) for part in parts]
        if (model := node.get("class")) is not None:
            return [Box(problem, sides, self.fixed | {model: c}) for c in range(len(problem.targets[model]))]
        if "relu" in node:
            need(node["relu"][1] < problem.models[node["relu"][0]].relus, f"{path} names no ReLU")
            return [Box(problem, sides, self.fixed | {tuple(node["relu"]): phase}) for phase in (1, -1)]
        bound = Bound(self, node) if "terms" in node and not self.is_far else None
        need("drop" in node or self.is_far or (bound and bound.value < 0), f"{path} does not exclude its box", Unproved)
        for f, low, high in node.get("drop", []):
            need(low <= high, f"{path} drops a range whose ends are in the wrong order")
            kept = [] if self.is_far else self.open(f, self.sides[f].within((low, high)))
            need(not kept or (bound and bound.along(f, kept) < 0), f"{path} cannot drop {[f, low, high]}", Unproved)
            sides[f] = sides[f].within((EMPTY, nextafter(low, -inf)), (nextafter(high, inf), inf))
        return [Box(problem, sides, self.fixed)] if "drop" in node else []


def check_proof(problem: Problem, proof: list[Json], name: str) -> None:
    # Where all the wanted classes have the same margins, any of them will do.
    classes = {model: 0 for model, target in enumerate(problem.targets) if len(set(map(tuple, target))) == 1}
    boxes = [Box(problem, problem.sides, classes)]
    for place, node in enumerate(proof):
        need(boxes, f"{name} goes on after its end", Unproved)
        boxes += reversed(boxes.pop().children(node, f"node {place} of {name}"))
    need(not boxes, f"{name} leaves a box open", Unproved)


# ---- A bound
class Bound:
    """An upper bound, in units, on a weighted sum of functions that are at least 0 at each point that matters."""

    def __init__(self, box: Box, node: Json) -> None:
        self.box, self.problem, self.open = box, box.problem, [box.open(f, side) for f, side in enumerate(box.sides)]
        self.price = node.get("price", 0) if self.problem.power else 0  # Otherwise there is no budget to put it on.
        self.change_price = times(node.get("change_price", 0))
        self.value: int = times(self.price, self.problem.budget) + self.change_price * self.problem.max_changes
        # What links and networks gain from the apex to the end of each ray. It may be rounded up, as u is at least 0.
        self.gains, self.trees = [defaultdict[float, int](int) for _ in box.sides], list[TreeBound]()
        self.enclose = cache(lambda model, slopes, *shift: Enclosure(box, model, slopes, dict(shift)))
        for term in node["terms"]:
            (self.add_link if "link" in term else self.add_phase if "relu" in term else self.add_margin)(term)
        self.maxima = [self.maximum(f, part, [t.paid[f] for t in self.trees]) for f, part in enumerate(self.open)]
        self.value += sum(self.maxima)

    def add_link(self, term: Json) -> None:
        link, weight = self.problem.links[term["link"]], Fraction(term["weight"])
        need((end := link["low" if weight > 0 else "high"] if weight else 0) is not None, "an end is open", Unproved)
        self.value += times(-weight, times(end))
        for f, side, slope in ((f, self.box.sides[f], weight * Fraction(factor)) for f, factor in link["factors"]):
            self.value += times(slope, times(side.apex) - times(side.feature.value))
            for end in side.rays:
                self.gains[f][end] += times(slope, times(end) - times(side.apex))

    def add_phase(self, term: Json) -> None:
        model, unit = term["relu"]
        need((model, unit) in self.box.fixed, "a term is for a unit without a phase", Unproved)
        form, doubt = (enclosure := self.enclose(model, term["slopes"])).sums[unit]
        self.add_line(term["weight"], enclosure.upper(self.box.fixed[model, unit] * form, doubt))

    def add_margin(self, term: Json) -> None:
        need((model := term["model"]) in self.box.fixed, "a term comes before its class is chosen", Unproved)
        margin, shift = self.problem.targets[model][self.box.fixed[model]][term["margin"]], dict(term.get("shift", []))
        for side, x in ((self.box.sides[f], x) for f, x in shift.items()):
            # With several wanted classes, the one that accepts a point need not accept its whole overshoot box.
            need(len(set(map(tuple, self.problem.targets[model]))) == 1, "a shift needs one wanted class", Unproved)
            ends = {side.pieces[0].low, side.pieces[-1].high}  # What holds at both holds between: see `overshot`.
            counts = x % 1 == 0 or not side.feature.overshoot.get("whole") or ends == {x}
            need(counts and all(a <= x <= b for a, b in map(side.feature.overshot, ends)), "a wrong shift", Unproved)
            need(not any(f.is_derived and f.low < f.high for f in self.problem.features), "a wrong shift", Unproved)
        self.trees += [TreeBound(self, margin, term, shift)] if margin.model.trees else []
        best, divisor = (self.trees[-1].best, self.trees[-1].divisor) if margin.model.trees else (0, 0)
        # In whole units, to be above 0 is to be at least 1. The leaves add a multiple of the divisor, so without a
        # network the margin is at least 0 only if it is so with its constant rounded down to one.
        lowered = 0 if margin.model.layers else margin.strict + (margin.constant - margin.strict) % (divisor or 1)
        self.value += best + times(term["weight"], margin.constant - lowered)
        if scores := margin.model.network_scores:
            enclosure = self.enclose(model, term.get("slopes", ""), *shift.items())
            factors = np.array([float(margin.factors[score]) for score in scores])
            self.add_line(term["weight"], enclosure.upper(*enclosure.weighted(slice(-len(scores), None), factors, 0)))

    def add_line(self, weight: float, line: Array) -> None:
        gains = (times(weight, times(x)) for x in line.tolist())
        self.value += next(gains)
        for f, end in ((f, end) for f, side in enumerate(self.box.sides) for end in side.rays):
            self.gains[f][end] += next(gains)

    def at(self, f: int, x: float) -> int:
        """What a value gains on its ray, less the price of its cost."""
        side, gains = self.box.sides[f], self.gains[f]
        value = times(self.price, -self.problem.cost(side.feature, x))
        if not gains or x == side.apex or x in gains:
            return value + gains.get(x, 0)
        end, apex = side.pieces[0].low if x < side.apex else side.pieces[-1].high, times(side.apex)
        return value - (-gains[end] * (times(x) - apex) // (times(end) - apex))

    def maximum(self, f: int, pieces: list[Piece], rises: list[list[int]]) -> int:
        """The maximum of a feature's function. Each term with trees gives its rise from each cell to the next."""
        by_cell, values = list(accumulate(map(sum, zip(*rises, strict=True)))), list[int]()
        length, is_curved = self.problem.features[f].length, self.problem.power == 2 and self.gains[f]
        for cell, low, high, cost, is_change in pieces:
            first, last = (self.at(f, low), self.at(f, high)) if self.gains[f] else [times(self.price, -cost)] * 2
            # Under the 2-norm this is the parabola (1 - t) first + t last + t (1 - t) bend, whose peak may lie inside.
            bend = times(self.price, times((length(high) - length(low)) ** 2)) if is_curved else 0
            peak = -(-(excess**2) // (4 * bend)) if (excess := bend - abs(last - first)) > 0 else 0
            values.append(max(first, last) + peak + (by_cell[cell] if rises else 0) - self.change_price * is_change)
        return max(values)

    def along(self, f: int, pieces: list[Piece]) -> int:
        return self.value - self.maxima[f] + self.maximum(f, pieces, [term.along(f) for term in self.trees])


# ---- Trees
def runs(cells: int) -> Iterator[tuple[int, int]]:
    """The start and the stop of each run in a set of cells."""
    while stop := cells.bit_length():
        yield (start := (cells ^ ((1 << stop) - 1)).bit_length()), stop
        cells &= (1 << start) - 1


class TreeBound:
    """The trees' part of a weighted margin is at most `best`, plus what each feature is `paid` for its cell."""

    def __init__(self, bound: Bound, margin: Margin, term: Json, shift: dict[int, float]) -> None:
        self.box, self.shift, problem, weight = bound.box, shift, bound.problem, term["weight"]
        self.open, self.unchanged, self.least = [0] * len(bound.open), [0] * len(bound.open), cache(self.least_of)
        self.costs, self.paid = ([[x] * (len(side.pieces) + 1) for side in problem.sides] for x in (problem.budget, 0))
        for f, piece in ((f, piece) for f, pieces in enumerate(bound.open) for piece in pieces):
            self.open[f] |= 1 << piece.cell
            self.unchanged[f] |= (not piece.is_change) << piece.cell
            self.costs[f][piece.cell] = min(self.costs[f][piece.cell], piece.cost)
        # For each tree and feature: each charge, with the open cells that have it.
        self.charges: list[dict[int, list[tuple[int, int]]]] = [{} for _ in margin.model.trees]
        unit, self.divisor = times(weight, times(term.get("unit", 0))), 0
        for place, *pairs in term.get("charges", []):
            need(len(pairs) % 2 == 0 and min([place, *pairs[::2]]) >= 0, "a list of charges is malformed")
            for cut, amount in zip(pairs[::2], pairs[1::2], strict=True):
                (f, start, stop), charges, amount = problem.cuts[cut], self.charges[place], amount * unit
                if f not in shift:  # The tree is charged what the feature is paid, in the same cells.
                    self.paid[f][start] += amount
                    self.paid[f][stop] -= amount
                    holds, parts = (1 << stop) - (1 << start), charges.get(f, [(0, self.open[f])])
                    charged = [(charge + amount, cells & holds) for charge, cells in parts if cells & holds]
                    charges[f] = charged + [(charge, cells & ~holds) for charge, cells in parts if cells & ~holds]
        self.leaves: list[list[tuple[int, dict[int, int]]]] = []  # For each tree, rising: a value less its charges.
        for tree, charges in zip(margin.model.trees, self.charges, strict=True):
            least = {f: self.charge(charges, f, self.open[f]) for f in charges}
            leaves, total = [], sum(least.values())
            for leaf, path in self.in_reach(tree):
                self.divisor = gcd(self.divisor, added := margin.leaf(tree, leaf))
                extra = sum(self.charge(charges, f, cells) - least[f] for f, cells in path.items() if f in least)
                leaves.append((times(weight, added) - total - extra, path))
            self.leaves.append(sorted(leaves, key=lambda leaf: leaf[0]))
        self.best = sum(leaves[-1][0] for leaves in self.leaves)  # The box's cheapest point has its leaves in reach.

    def charge(self, charges: dict[int, list[tuple[int, int]]], f: int, allowed: int) -> int:
        return min([charge for charge, cells in charges[f] if cells & allowed]) if f in charges else 0

    def least_of(self, f: int, cells: int) -> tuple[int, bool]:
        """The least cost among these cells, and whether each is a change."""
        return min([min(self.costs[f][start:stop]) for start, stop in runs(cells)]), not cells & self.unchanged[f]

    def in_reach(self, tree: Tree) -> Iterator[tuple[int, dict[int, int]]]:
        """Each leaf in reach, with the open cells that its path allows of the features that it restricts."""
        problem, stack = self.box.problem, [(0, dict[int, int](), self.box.slack, self.box.spare_changes)]
        while stack:
            node, path, slack, spare = stack.pop()
            if node not in tree.tests:
                yield node, path
                continue
            input, left, right = tree.tests[node]
            cells = path.get(f := problem.owners[input.column]) or self.open[f]
            go_left, go_right = problem.ways(tree, node, self.shift.get(f))
            for child, kept in (left, cells & go_left), (right, cells & go_right):
                if kept == cells:
                    stack.append((child, path, slack, spare))
                elif kept:
                    (old_cost, old_change), (cost, change) = self.least(f, cells), self.least(f, kept)
                    if cost - old_cost < slack and change - old_change <= spare:
                        stack.append((child, path | {f: kept}, slack - cost + old_cost, spare - change + old_change))

    def along(self, f: int) -> list[int]:
        """In place of `paid[f]`: the sum of each tree's best leaf for a cell, without f's charges, less `best`."""
        rises = [-self.best] + [0] * (len(self.paid[f]) - 1)
        for leaves, charges in zip(self.leaves, self.charges, strict=True):
            remaining = self.open[f]
            best = {path.get(f, remaining): value for value, path in leaves}  # The last one stays, and is the best.
            for value, cells in sorted([(v + self.charge(charges, f, c), c) for c, v in best.items()], reverse=True):
                for start, stop in runs(cells & remaining):
                    rises[start], rises[stop] = rises[start] + value, rises[stop] - value
                remaining &= ~cells
        return rises


# ---- Networks
def rounding(count: int, size: Array) -> Array:
    """A bound on the rounding of a sum of `count` products and of a few more operations, with terms of a total `size`.

    In any order, n operations in a row err by at most n e / (1 - n e) times the size, where e is 2^-53 (Higham,
    Accuracy and Stability of Numerical Algorithms, section 3.1). This is about twice that, for count + 8 operations.
    The second half covers the rounding of the size, of this bound, and of adding it. An underflow errs by less than
    1e-307, and is then multiplied by at most 1e100, so 1e-150 covers all of those. Overflow and NaN are refused.
    """
    need(size.max(initial=0) <= 1e100, "a network's values are too large to bound, or are NaN", Unproved)
    return (count + 8) * 2.0**-52 * size + 1e-150


def input_line(input: Map, low: float, high: float) -> tuple[Fraction, Fraction, Fraction]:
    """A slope and two constants, between whose lines the input lies for every number from low to high."""
    slope, least, most = Fraction(1), Fraction(0), Fraction(0)
    for step in input.cast + input.steps:
        xs = np.array([low, *step.kinks[(low < step.kinks) & (step.kinks < high)], high])
        size = Fraction(abs(ys := step(xs)).max())  # This refuses an overflow.
        if step.kind == "to_float32":  # It errs by half of the gap between float32s, which have 29 bits fewer.
            chord, error, offsets = Fraction(1), Fraction(max(ulp(size) * 2**28, 2.0**-150)), [Fraction(0)]
        elif step.kind.startswith("round") or not step.slopes.any() or low == high:  # Its extremes are among the `ys`.
            chord, error, offsets = Fraction(0), Fraction(0), [Fraction(y) for y in ys]
        else:  # Any chord is sound. Between kinks the step is linear, but for three roundings of numbers that are below
            # the size plus a constant. They count twice: at the kinks, and at the point itself.
            error = (size + Fraction(abs(step.constants).max())) / 2**50 + Fraction(1e-300)
            chord = Fraction((ys[-1] - ys[0]) / (high - low))
            offsets = [Fraction(y) - chord * Fraction(x) for x, y in zip(xs, ys, strict=True)]
        (least, most), low, high = sorted([chord * least, chord * most]), ys.min(), ys.max()
        slope, least, most = chord * slope, least + min(offsets) - error, most + max(offsets) + error
    return slope, least, most


class Enclosure:
    """A *form* is a row of factors for 1, each ray's u, and each value's error. A *line* has only the first two.

    At each point that matters there are errors, each between 0 and its line in `limits`, with which every input and
    unit equals its form exactly. Rounding goes into a value's own error, so later layers can cancel it like the rest.
    """

    def __init__(self, box: Box, place: int, text: str, shift: dict[int, float]) -> None:
        problem, model, slopes = box.problem, box.problem.models[place], b64decode(text, validate=True)
        need(len(slopes) == model.relus and max(slopes, default=0) <= 129, "each ReLU needs a slope of at most 1")
        inputs, starts = model.inputs["network"], list(accumulate((len(side.rays) for side in box.sides), initial=1))
        self.groups = [start - 1 for start, stop in pairwise(starts) if start < stop]  # Each feature's first ray.
        self.width, self.count, total = starts[-1], 0, len(inputs) + len(slopes) + len(model.network_scores)
        self.forms, self.limits = np.zeros((total, self.width + total)), np.zeros((total, self.width))
        self.most, self.sizes = np.ones(self.width + total), np.zeros(total)  # Of each variable; of a form's terms.
        rates, self.corners = np.array([rate for side in box.sides for rate in side.rays.values()]), None
        if problem.power == 1 and (rates > 1e-100).all():  # The u of each corner. To move it outward is sound.
            slack = (problem.budget - sum(problem.cost(side.feature, side.apex) for side in box.sides)) / ONE
            self.corners = np.maximum(slack / rates * (1 + 2.0**-50), 1e-50)
        forms, limits = np.zeros((2, len(inputs), self.width))
        for row, input in enumerate(inputs):
            side = box.sides[f := problem.owners[input.column]]
            if f in shift or not side.rays:
                forms[row, 0] = problem.given(input, shift.get(f, side.apex))
            elif side.feature.levels:
                forms[row, 0] = at_apex = (values := problem.image(input)[0])[int(side.apex)]
                forms[row, starts[f] : starts[f + 1]] = values[[int(end) for end in side.rays]] - at_apex
            else:
                slope, least, most = problem.line(input, side.pieces[0].low, side.pieces[-1].high)
                forms[row, 0], limits[row, 0] = slope * Fraction(side.apex) + least, most - least
                forms[row, starts[f] : starts[f + 1]] = [slope * (Fraction(x) - Fraction(side.apex)) for x in side.rays]
        self.add(forms, limits, rounding(0, abs(forms).sum(1) + limits[:, 0]))
        # A shifted point has phases of its own. The last layer passes its sums on, as if in the first phase.
        fixed, last, self.sums = {} if shift else box.fixed, [1] * len(model.network_scores), list[Any]()
        phases, codes = np.array([[fixed.get((place, u), 0) for u in range(len(slopes))] + last, [*slopes, *last]])
        is_odd, slope_of = (codes % 2 == 1) & (phases == 0), np.where(phases == 0, codes // 2 / 64, phases > 0)
        need(self.corners is not None or not is_odd.any(), "an odd slope is used without a simplex", Unproved)
        for forms, doubt in (self.weighted(*layer) for layer in model.layers):
            s = slope_of[units := slice(len(self.sums), len(self.sums) + len(forms))]
            self.sums += zip(forms, doubt, strict=True)
            scales = np.array([1 - s, s]) * (phases[units] == 0)  # The error is the greater of (1 - s) z and -s z.
            lines = self.upper(np.array([forms, -forms]), doubt) * scales[..., None]
            self.add(forms * s[:, None], self.limit(lines, is_odd[units]), doubt * s)

    def add(self, forms: Array, limits: Array, doubt: Array) -> None:
        """Adds values that are within `doubt` of a form plus an error. The error grows to take that in."""
        new, width, self.count = np.arange(self.count, self.count + len(forms)), self.width, self.count + len(forms)
        forms[:, 0], limits[:, 0] = forms[:, 0] - doubt, limits[:, 0] + 2 * doubt
        self.most[width + new] = most = abs(limits).sum(1)
        self.sizes[new] = abs(forms) @ self.most[: forms.shape[1]] + most
        self.forms[new, : forms.shape[1]], self.forms[new, width + new], self.limits[new] = forms, 1, limits

    def weighted(self, values: slice, weights: Array, bias: Array) -> tuple[Array, Array]:
        """The forms of some weighted sums, and how far each sum may be from its form."""
        forms = weights @ self.forms[values, : self.width + self.count]
        forms[..., 0] += bias
        return forms, rounding(weights.shape[-1], abs(weights) @ self.sizes[values] + abs(bias))

    def upper(self, forms: Array, doubt: Array) -> Array:
        count = forms.shape[-1] - self.width
        lines = forms[..., : self.width] + np.maximum(forms[..., self.width :], 0) @ self.limits[:count]
        lines[..., 0] += doubt + rounding(count, abs(forms) @ self.most[: forms.shape[-1]])
        return lines

    def limit(self, lines: Array, is_odd: Array) -> Array:
        """For each unit, a line that is above 0 and both of its `lines`."""
        constants, gains, limits = lines[:, :, 0], lines[:, :, 1:], np.zeros(lines.shape[1:])
        rise = np.maximum(np.maximum.reduceat(gains, self.groups, axis=2), 0).sum(2) if self.groups else 0
        rise = rise if self.corners is None else np.minimum(rise, (gains * self.corners).max(2, initial=0))
        limits[:, 0] = (constants + np.where(is_odd, 0, rise)).max(0, initial=0)
        if is_odd.any():  # A corner has the weight u / corner in a point, which also scales its rounding down.
            at_corners = (constants[:, :, None] + gains * self.corners).max(0, initial=0)
            limits[is_odd, 1:] = ((at_corners - limits[:, :1]) / self.corners)[is_odd]
        limits[:, 0] += rounding(len(self.groups), abs(lines).sum((0, 2)) + abs(limits).sum(1))
        return limits


# ---- The claim
def check_answer(source: Json, problem: Problem) -> Iterator[str]:
    answer, features, power = source["answer"], problem.features, 2 if source["norm"] == "2" else 1
    need(len(answer["values"]) == len(features), "the answer needs a value for each feature")
    point, box = [EMPTY if x is None else x for x in answer["values"]], [Feature(f.source) for f in features]
    for side, feature, x in zip(problem.sides, box, point, strict=True):
        need(side.within((x, x)).pieces, f"the answer's value of {feature.name} is not allowed", Unproved)
        (feature.low, feature.high), feature.step = feature.overshot(x), Fraction(feature.overshoot.get("whole", 0))
        feature.value, feature.always, feature.values, feature.digits, feature.codes = x, [x], None, None, set()
        feature.origin, feature.overshoot, feature.length = Fraction(0), {}, cache(lambda _: Fraction(0))
    for f, low, high in answer.get("derived", []):
        need(box[f].is_derived and point[f] != EMPTY, f"{box[f].name} is not derived")
        box[f].low, box[f].high = min(box[f].low, low), max(box[f].high, high)
    moves = {f: x for f, x in zip(features, point, strict=True) if x != f.value and not f.is_derived}
    need(len(moves) <= problem.max_changes, "the answer has too many changes", Unproved)
    for link in problem.links:
        total = sum(Fraction(x) * (Fraction(point[f]) - Fraction(features[f].value)) for f, x in link["factors"])
        low, high = (total if link[end] is None else link[end] for end in ("low", "high"))
        need(low <= total <= high, "the answer breaks a link", Unproved)
    overshoot = Problem(source | {"bound": None, "links": [], "max_changes": len(box)}, problem.models, box)
    for model, target in enumerate(problem.targets):
        for place, margin in enumerate(margins := target[answer["accepted"][model]["class"]]):
            overshoot.targets = [[[]]] * model + [[[margin.negation()] * len(margins)]]  # Each has one class.
            check_proof(overshoot, answer["accepted"][model]["proofs"][place], "the answer's proof")
    costs = [Fraction(0), *(f.length(x) ** power for f, x in moves.items())]
    cost = max(costs) if source["norm"] == "inf" else sum(costs)
    changes = ", ".join(f"{f.name} to {f.shown(x)}" for f, x in moves.items())
    yield f"  Proved valid, at a distance of {cost ** (1 / power):.9g}: {changes or 'no change'}."
    for f, x in ((f, x) for f, x in zip(box, point, strict=True) if f.is_derived):
        yield f"  On trust: that {f.name} is {x} at this answer, and from {f.low} to {f.high} in its overshoot box."
    if source["status"] == "optimal":
        is_near = Fraction(problem.bound) ** power >= (1 - Fraction(source["gap"])) ** power * cost
        need(is_near and source["gap"] < 1, "the answer is not within the gap of the bound", Unproved)
        yield f"  So this answer is optimal to within {100 * source['gap']:.6g}% of its distance."


def check(path: Path, load: Any) -> tuple[str, float, list[str]]:
    """Checks a certificate. Returns its status, its gap, and lines that say what it proves."""
    source, models = read(path, "certificate")[0], []
    need(source["models"], "it names no model")
    for entry in source["models"]:
        need(MODEL_FILE.fullmatch(entry["file"]), "a model's file must be model.json, model-2.json or the like")
        models.append(load(path.with_name(entry["file"])))
        need(entry["sha256"] == models[-1].sha256, f"it is for another model than {entry['file']}", Unproved)
    problem, status = Problem(source, models, [Feature(entry) for entry in source["features"]]), source["status"]
    need(status in (["impossible"] if problem.bound is None else ["optimal", "bound"]), "a wrong status", Unproved)
    check_proof(problem, source["proof"], "the proof")
    claim = "exists" if problem.bound is None else f"has a distance below {problem.bound}"
    lines = [f"holds ({status})", f"  Row: {source['row']}", f"  Proved: no valid point {claim}."]
    lines += check_answer(source, problem) if status == "optimal" or "answer" in source else []
    return status, source["gap"] if status == "optimal" else 0, [*lines, *describe(source, problem)]


# ---- The command
def describe(source: Json, problem: Problem) -> Iterator[str]:
    yield f"  Under these rules, with the {source['norm']}-norm and at most {problem.max_changes} changes:"
    for entry, model in zip(source["models"], problem.models, strict=True):
        names = dict(enumerate(model.source.get("classes", [])))
        target = " or ".join(f"the class {names.get(c, c)}" for c in entry.get("classes", []))
        if "interval" in entry:
            target = "a value" if entry["outputs"] in ("values", "logarithms") else "a probability"
            target += " from {} to {}".format(*entry["interval"]).replace("None", "any")
        elif "threshold" in entry:
            target += f" with a {'total ' * (len(entry['classes']) > 1)}probability above {entry['threshold']}"
        elif cut_off := model.source.get("cut_off"):
            target += f", by a cut-off of {cut_off['probability']} for {names.get(cut_off['class'], cut_off['class'])}"
        breaks_ties = model.source.get("breaks_ties") and not {"interval", "threshold"} & {*entry}
        target += "; a tie goes to the class of a cut-off, or else to the first" if breaks_ties else ""
        yield f"    {entry['file']} (sha256 {model.sha256[:12]}), with its {entry['outputs']}, must give {target}"
    frozen = {f: f"{f.name} = {f.shown(f.value)}" for f in problem.features if f.low == f.high == f.value}
    for f in (f for f in problem.features if f not in frozen):
        rules = f.source | {"overshoot": f.overshoot or False}  # An empty number has none.
        words = [WORDS[name].format(rules[name]) for name in WORDS if rules.get(name, False) is not False]
        words += [f" {f.shown(x)} (length {float(f.length(x)):.6g})," for x in range(1, len(f.levels or ()))]
        yield f"    {f.name} is {f.shown(f.value)}, and may be{''.join(words).rstrip(',')}"
    yield f"    Frozen: {', '.join(frozen.values()) or 'none'}"
    for link in problem.links:
        moves = " + ".join(f"{factor} x the move of {problem.features[f].name}" for f, factor in link["factors"])
        yield f"    Link: {moves} is " + f"from {link['low']} to {link['high']}".replace("None", "any")
    if left_out := "; ".join(source.get("left_out", [])):
        yield f"  On trust: that an answer also meets these rules, which the bound does without: {left_out}."
    if derived := ", ".join(feature.name for feature in problem.features if feature.is_derived):
        yield f"  On trust: the ranges and values that the unstated formulas give for {derived}."


def scores(model: Model, rows: list[dict[str, str]]) -> list[Array]:
    """Each output for each row, in doubles, from the same maps and tests as the proofs use."""
    given, totals = {}, np.outer(model.base, np.ones(len(rows)))
    for input in (input for inputs in model.inputs.values() for input in inputs):
        cells, is_text = (row[input.column] or None for row in rows), input.type == "text"
        given[input] = np.array([input(c if not c or is_text or c in input.places else float(c)) for c in cells])
    stack = [(tree, 0, np.arange(len(rows))) for tree in model.trees]
    while stack:
        tree, node, here = stack.pop()
        if node not in tree.tests:
            totals[np.array(tree.scores)[:, None], here] += tree.values[node][:, None]
        elif len(here):
            ways = tree.ways(node, *[given[tree.tests[node][0]][here]] * 2)
            stack += [(tree, child, here[way]) for child, way in zip(tree.tests[node][1:], ways, strict=True)]
    values, sums = [given[input] for input in model.inputs.get("network", [])], np.zeros(len(rows))
    for reads, weights, bias in model.layers:
        values += [*np.maximum(sums := weights @ np.array(values[reads]) + bias[:, None], 0)]
    totals[list(model.network_scores)], outputs = sums, model.outputs
    return [sum((x * totals[s] for s, x in o["terms"]), np.zeros(len(rows))) + o.get("constant", 0) for o in outputs]


def say(*lines: str) -> None:
    """Prints lines in which no text from a file can act on a terminal."""
    for line in lines:
        text, encoding = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in line), sys.stdout.encoding or "ascii"
        print(text.encode(encoding, "backslashreplace").decode(encoding))


def run(path: Path, table: Path | None) -> int:
    files = sorted((path if path.is_dir() else path.parent).glob("*.json"), key=lambda file: file.stem)
    models, gaps, load = [f for f in files if MODEL_FILE.fullmatch(f.name)], dict[str, list[float]](), cache(Model)
    if table is not None:
        rows = list(csv.DictReader(line.decode("utf-8-sig") for line in table.read_bytes().splitlines(keepends=True)))
        outputs = {f"{file.stem}:{k}": x for file in models for k, x in enumerate(scores(Model(file), rows))}
        need(outputs, f"{path} has no model file")
        say(",".join(outputs), *(",".join(map(repr, row)) for row in np.array([*outputs.values()]).T.tolist()))
        return 0
    for file in [file for file in files if file not in models] if path.is_dir() else [path]:
        try:
            status, gap, lines = check(file, load)
        except (Unproved, *BAD_INPUT) as error:
            status, gap = "not proved" if type(error) is Unproved else "refused", 0
            lines = [f"{status.upper()}: {CAUSES.get(type(error), '')}{error!s:.500}"]
        gaps.setdefault(status, []).append(gap)
        say(f"{file.name}: {lines[0]}", *lines[1:])
    need(gaps, f"{path} has no certificates")
    say("On trust: that each model file is the real model, whose own library rounds as it adds (compare --scores);")
    say("and that the rows and the rules, as stated above, are the intended ones.")
    say(*[f"The widest gap of an optimal answer is {100 * max(gaps['optimal']):.6g}%."] if "optimal" in gaps else [])
    say("Certificates: " + ", ".join(f"{len(gaps[status])} {status}" for status in sorted(gaps)) + ".")
    return 2 if "refused" in gaps else 3 if "not proved" in gaps else 4 if "bound" in gaps else 0


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description="Checks Elsewise's certificates, without trusting Elsewise.")
    parser.add_argument("folder", type=Path, help="a folder of certificates, or one certificate in it")
    parser.add_argument("--scores", type=Path, metavar="TABLE", help="print the models' outputs for each row of a CSV")
    try:
        with np.errstate(all="ignore"):  # Overflow is refused where it matters.
            return run(*vars(parser.parse_args(arguments)).values())
    except BAD_INPUT as error:
        say(f"REFUSED: {CAUSES.get(type(error), '')}{error!s:.500}")
        return 2


if __name__ == "__main__":
    if hasattr(signal, "SIGPIPE"):  # End quietly when a reader such as `head` has left.
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    sys.exit(main())
