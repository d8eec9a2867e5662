"""From a fitted model to its description, in the form of docs/internals/model-file.md.

The model is run on a `Table` of symbolic values (values.py), each step by the reader that catalogue.py lists for it.
Made-up rows (probe.py) go through the real steps beside them, and show what becomes of each level and missing cell.
That is done twice: first to learn which columns are read and which are categories, and then with every level.
"""

import json
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..._data import frames
from ..estimators import unwrapped
from ..predictor import Predictor, silenced
from .assembly import Assembly, maps_in, step_fields
from .packing import packed, spelt
from .probe import Column, Probe, ProbeMaker, first_probe
from .registry import read_model
from .table import Table
from .values import Coded, Map, Outputs, Part, UnreadableError, Value

__all__ = ["Description", "UnreadableError", "describe"]

MOST_CODES = 100
"""The model file takes no more special codes of a column."""
GRADIENT_METHODS = ("cadex", "pgd", "grace")


@dataclass
class Description:
    """A model as it was read.

    Attributes:
        text: The model file.
        predictor: The model itself, with what was learnt of its columns.
        as_network: The file of the same model as one network, without its head or its clips, if it can be that.
        network_methods: The methods that need that form.
    """

    text: bytes
    predictor: Predictor
    as_network: bytes | None
    network_methods: tuple[str, ...]


def read(predictor: Predictor, probe: Probe) -> Outputs:
    values: list[Value] = [
        Coded(place, is_cell=True) if frames.is_text(column.dtype) else Map(place)
        for place, column in enumerate(probe.columns)
    ]
    rows, gaps = predictor.form.of(probe.rows), predictor.form.of(probe.gaps)
    outputs = read_model(predictor.model, Table(values, rows, gaps, probe), predictor.method)
    if predictor.output == "logit" and outputs.kind != "logits":
        return Outputs("logits", outputs.plain())
    is_value = predictor.output == "value" and outputs.kind in ("logits", "probabilities")
    return Outputs("values", outputs.plain()) if is_value else outputs


def column_fields(column: Column) -> dict[str, Any]:
    is_text = frames.is_text(column.dtype)
    is_narrow = frames.is_narrow_float(column.dtype, reads_float64=True)
    fields: dict[str, Any] = {
        "name": frames.to_text(column.name),
        "type": "text" if is_text else "float32" if is_narrow else "float64",
        "takes_missing": column.takes_missing,
    }
    if column.levels:
        levels = column.levels if is_text else [repr(level).removesuffix(".0") for level in column.levels]
        fields |= {"levels": levels, "takes_unknown": column.takes_unknown}
    elif column.special:
        fields["special"] = sorted(column.special)[:MOST_CODES]
    return fields


def map_fields(given: Map, place: int) -> dict[str, Any]:
    fields: dict[str, Any] = {"column": place}
    if given.level is not None:
        fields["level"] = given.level
    if given.codes is not None:
        fields["codes"] = packed(given.codes)
    if given.steps:
        fields["steps"] = list(map(step_fields, given.steps))
    if not np.isnan(given.missing):
        fields["missing_output" if given.steps else "missing"] = spelt(given.missing)
    return fields


def to_text(parts: list[Part], outline: dict[str, Any], columns: dict[int, Column]) -> bytes:
    places = {column: place for place, column in enumerate(columns)}
    entries = [
        {"kind": part.kind, "inputs": [map_fields(each, places[each.column]) for each in part.inputs]} | part.fields()
        for part in parts
    ]
    fields = outline | {"columns": list(map(column_fields, columns.values())), "parts": entries}
    return json.dumps(fields, separators=(",", ":"), allow_nan=False).encode()


def outline_of(predictor: Predictor, outputs: Outputs) -> dict[str, Any]:
    fields: dict[str, Any] = {"format": "elsewise-model", "version": 1, "outputs": outputs.kind}
    if outputs.kind in ("logits", "probabilities"):
        fields["classes"] = predictor.classes or [str(place) for place in range(max(2, len(outputs.sums)))]
    if predictor.classifies():
        fields["breaks_ties"] = True
        if cut_off := unwrapped(predictor.model)[1]:
            fields["cut_off"] = {"class": cut_off[0], "probability": cut_off[1]}
    return fields


def describe(itself: Predictor) -> Description:
    """Raises UnreadableError."""
    predictor = replace(itself, form=itself.form.in_pandas(itself.example))
    with silenced(), np.errstate(all="ignore"):
        survey = first_probe(predictor)
        used_places = {each.column for each in maps_in(read(predictor, survey).sums)}
        if not used_places:
            raise UnreadableError(predictor.model, "it reads no column")
        dropped = tuple(name for place, name in enumerate(predictor.example) if place not in used_places)
        probe = ProbeMaker(replace(predictor, dropped=dropped), survey.survey).make()
        optional = tuple(column.name for column in probe.columns if column.takes_missing)
        outputs = read(predictor, probe)
    assembly, outline = Assembly.of(outputs.sums), outline_of(predictor, outputs)
    columns = {place: probe.columns[place] for place in sorted(used_places)}
    with_head = outline | {"head": assembly.head()}
    text, known = to_text(assembly.parts, with_head, columns), replace(itself, dropped=dropped, optional=optional)
    if smooth := assembly.as_one_network():
        return Description(text, known, to_text([smooth], outline, columns), GRADIENT_METHODS)
    if kinked := assembly.without_clips():
        return Description(text, known, to_text([kinked], with_head, columns), (*GRADIENT_METHODS, "live", "mip"))
    return Description(text, known, None, ())
