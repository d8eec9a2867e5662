"""Networks as parts: from weighted sums of maps to a first layer."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .packing import packed
from .steps import AFFINE, TO_FLOAT32, Clip, Floats, Pieces, floats
from .values import Map, Part, Sum


@dataclass(frozen=True)
class Layer:
    weights: Floats
    bias: Floats
    activation: str | None = None
    first: int | None = None

    def fields(self) -> dict[str, Any]:
        optional = {"activation": self.activation, "first": self.first}
        given = {name: value for name, value in optional.items() if value is not None}
        return {"weights": packed(self.weights), "bias": packed(self.bias)} | given


@dataclass(frozen=True, eq=False)
class Network(Part):
    layers: Sequence[Layer] = ()


def network(inputs: list[Map], layers: Sequence[Layer]) -> Network:
    width = len(layers[-1].bias)
    return Network("network", inputs, width, lambda: {"layers": [layer.fields() for layer in layers]}, layers)


def unrounded(given: Map) -> Map:
    """A rounding to float32 matters to a network only where a jump may follow."""
    jumps = [place for place, step in enumerate(given.steps) if step.kind in ("pieces", "round_down", "round_to_zero")]
    last = jumps[-1] if jumps else 0
    return replace(given, steps=given.steps[:last]).then(step for step in given.steps[last:] if step != TO_FLOAT32)


def first_layer(sums: Sequence[Sum]) -> tuple[list[Map], Floats, Floats]:
    """The maps in the sums, a matrix of their weights with a column for each sum, and the constants."""
    terms = dict.fromkeys(term for each in sums for term in each.terms if isinstance(term, Map))
    weights = floats([[each.terms.get(term, 0) for each in sums] for term in terms]).reshape(len(terms), len(sums))
    return [unrounded(term) for term in terms], weights, floats([each.constant for each in sums])


def merged_pieces(inputs: list[Map], weights: Floats) -> tuple[list[Map], Floats]:
    """For a single score, a column's bins or splines add up to one map, which can be bounded more tightly."""
    groups: dict[Any, list[int]] = {}
    for place, each in enumerate(inputs):
        last = each.steps[-1] if each.steps else None
        key: Any = place
        if isinstance(last, Pieces):
            key = (each.column, each.steps[:-1], last.breaks.tobytes(), last.polynomials.shape)
        groups.setdefault(key, []).append(place)
    maps, factors = [], []
    for places in groups.values():
        first, pieces = inputs[places[0]], [s for p in places for s in inputs[p].steps[-1:] if isinstance(s, Pieces)]
        if len(places) > 1:
            total = Pieces(pieces[0].breaks, np.tensordot(weights[places, 0], [s.polynomials for s in pieces], 1))
            missing = float(weights[places, 0] @ [inputs[place].missing for place in places])
            first = replace(first, steps=(*first.steps[:-1], total), missing=missing)
        maps.append(first)
        factors.append([1 if len(places) > 1 else weights[places[0], 0]])
    return maps, floats(factors)


def linear_part(sums: Sequence[Sum]) -> Network:
    """With a score for each sum: its maps and its constant."""
    inputs, weights, bias = first_layer(sums)
    if len(sums) == 1:
        inputs, weights = merged_pieces(inputs, weights)
    return network(inputs, [Layer(weights, bias)])


def with_clips_as_units(part: Network) -> Network | None:
    """The same network behind affine maps alone, if its maps have clips and are otherwise affine.

    A first layer gives relu(x - low) and relu(x - high), whose difference is the clipped x less `low`.
    """
    inputs, (first, *rest) = list(part.inputs), part.layers
    weights, bias = first.weights.copy(), first.bias.copy()
    sources, ends, kinks = [], [], []
    for place, given in enumerate(part.inputs):
        bends = [at for at, step in enumerate(given.steps) if step.kind not in AFFINE]
        if not bends:
            continue
        clip = given.steps[bends[0]]
        if len(bends) > 1 or not isinstance(clip, Clip) or not np.isfinite([clip.low, clip.high]).all():
            return None
        line = Sum({given: 1}).then(given.steps[bends[0] + 1 :])
        factor, shift = line.terms[given], line.constant
        missing = (given.missing - shift) / factor if factor else np.inf
        if missing < clip.low or missing > clip.high:
            return None
        inputs[place] = replace(given, steps=given.steps[: bends[0]], missing=missing)
        sources += [place, place]
        ends += [clip.low, clip.high]
        kinks += [factor * weights[place], -factor * weights[place]]
        bias += (factor * clip.low + shift) * weights[place]
        weights[place] = 0
    if not sources:
        return None
    clips = Layer(np.equal.outer(range(len(inputs)), sources).astype(float), -floats(ends), "relu")
    return network(inputs, [clips, Layer(np.vstack([weights, *kinks]), bias, first.activation, 0), *rest])
