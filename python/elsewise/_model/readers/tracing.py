"""Reads a user's function: runs it on stand-ins, and then compares their formulas with it on made-up rows."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from .constructors import for_stand_ins
from .stand_ins import MORE_THAN_ARITHMETIC, StandIn, dtypes_of, labelled
from .steps import AFFINE, TO_FLOAT32, floats
from .table import Table, column_of, is_sparse, numbers_of, to_block, width_of
from .tracer import MAGNITUDE, RECODE, REFUSALS, SQUARE, TO_TEXT, Tracer, refuse
from .values import Coded, Map, Sum, UnreadableError, Value, name_of, weighted

Function = Callable[[Any], Any]

SIZES = np.concatenate([[0.5, 1, 1.5, 2, 2.5, 3], 10.0 ** np.arange(1, 10), np.geomspace(1.3e-3, 1.9e9, 48)])
TRIALS = np.concatenate([[0], SIZES, -SIZES])
"""The made-up cells: of every size that an int32 holds, whole and not."""

INTEGER_REACH = 30
"""A column of integers is tried as such up to this multiple of a real cell. Further out, a cube may overflow."""

TOLERANCE, FLOAT32_TOLERANCE = 1e-9, 1e-4
"""A formula's steps need not round as the function's own do, as in `tanh` or `log10`."""


def taken(block: Any, rows: Any) -> Any:
    return block.iloc[rows].reset_index(drop=True) if hasattr(block, "iloc") else block[rows]


def through(functions: Sequence[Function], block: Any) -> Any:
    return reduce(lambda given, function: function(given), functions, block)


def formulas_of(functions: Sequence[Function], block: Any) -> list[Tracer]:
    """For each column of the result. Two rows show whether each keeps to itself."""
    real = taken(block, [0, 0])
    cells = np.array([[Tracer(row, place) for place in range(width_of(real))] for row in (0, 1)], object)
    result = through(list(map(for_stand_ins, functions)), StandIn(real, labelled(cells.reshape(real.shape), real)))
    if not isinstance(result, StandIn) or not all(type(cell) is Tracer for cell in np.ravel(result._tracers)):
        refuse("gives a column that does not follow from a cell by arithmetic")
    found = np.asarray(result._tracers, object)
    if len(found) != 2 or any(cell.row != row for row in (0, 1) for cell in np.ravel(found[row])):
        refuse("moves cells between rows")
    return list(np.ravel(found[0]))


def with_numbers(block: Any, columns: dict[int, Any]) -> Any:
    """Each new column has the dtype of its own cells, where the container allows that."""
    if isinstance(block, pd.DataFrame):
        block = block.copy()
        for place, cells in columns.items():
            block.isetitem(place, cells)
        return block
    if not columns:
        return block
    cells = np.array(block.toarray() if is_sparse(block) else block).reshape(block.shape[0], -1)
    cells = cells.astype(np.result_type(cells, *columns.values()))
    cells[:, list(columns)] = np.column_stack(list(columns.values()))
    return type(block)(cells) if is_sparse(block) else labelled(cells.reshape(block.shape), block)


def made_up(block: Any, places: list[int], *, keeps_integers: bool) -> Any:
    """The rows with other numbers in these places, in another order in each."""
    random, dtypes, columns = np.random.default_rng(0), np.ravel(dtypes_of(taken(block, [0]))), {}
    for place in places:
        dtype, cells = dtypes[place], TRIALS
        if dtype.kind in "iu" and keeps_integers:
            reach, limits = INTEGER_REACH * (abs(numbers_of(block, place)).max() + 10), np.iinfo(dtype)
            cells = np.round(cells[(cells >= max(-reach, limits.min)) & (cells <= min(reach, limits.max))])
        elif dtype.kind != "f":
            dtype = np.float64
        columns[place] = random.permutation(np.resize(cells, block.shape[0])).astype(dtype)
    return with_numbers(block, columns)


def holds_numbers(block: Any, place: int) -> bool:
    kind = pd.api.types.infer_dtype(column_of(block, place))
    return kind in ("floating", "integer", "mixed-integer-float")


def compare(functions: Sequence[Function], formulas: list[Tracer], table: Table) -> None:
    """A function can still tell a stand-in from real rows, and what it does may depend on their dtypes."""
    as_text = {each.source for each in formulas if TO_TEXT in each.steps or RECODE in each.steps}
    numbers = [
        place
        for place, value in enumerate(table.values)
        if not isinstance(value, Coded) and place not in as_text and holds_numbers(table.rows, place)
    ]
    count = table.rows.shape[0]
    usual = taken(table.rows, np.arange(max(count, len(TRIALS))) % count)
    unchanged = to_block(through(functions, usual.copy()))
    trials = [made_up(usual, numbers, keeps_integers=keeps) for keeps in (True, False)]
    for trial in [*trials, table.gaps]:
        if [each.outline() for each in formulas_of(functions, trial)] != [each.outline() for each in formulas]:
            refuse("treats integers and fractions differently")
        output = to_block(through(functions, trial.copy()))
        if (output.shape[0], width_of(output)) != (trial.shape[0], len(formulas)):
            refuse("gives other rows or columns than it seems to")
        for place, formula in enumerate(formulas):
            if isinstance(formula.source, tuple) or formula.source in numbers:
                expected = formula.evaluate(trial, has_gaps=trial is table.gaps)
                # The probe shows what becomes of a missing cell.
                known = ~np.isnan(expected) if trial is table.gaps else slice(None)
                limit = FLOAT32_TOLERANCE if TO_FLOAT32 in formula.steps else TOLERANCE
                found = floats(np.asarray(column_of(output, place))[known])
                agrees = np.allclose(found, expected[known], limit, limit, equal_nan=True)
            else:
                before, after = (pd.Series(np.asarray(column_of(b, place), object)) for b in (unchanged, output))
                agrees = trial is table.gaps or before.equals(after) or bool((before == after).all())
            if not agrees:
                refuse("does more than its arithmetic shows, on values beyond the data or between them")


def to_sum(formula: Tracer, table: Table, step: Any) -> Sum:
    """A term needs what it gives for each level and for a missing cell, which the result's probe does not show."""
    value = to_value(formula, table, step)
    if isinstance(value, Sum):
        return value
    if TO_TEXT in formula.steps or RECODE in formula.steps:
        raise UnreadableError(step, "it adds up levels that it has replaced")
    rows, gaps = (formula.evaluate(block, has_gaps=True) for block in table.by_columns)
    term = Table([value], rows, gaps, table.probe).to_map(0, step)
    if np.isnan(term.missing):
        # A later step may fill in the whole sum. Such a row is left to the model itself.
        table.probe.columns[term.column].takes_missing = False
    return Sum({term: 1})


def to_value(formula: Tracer, table: Table, step: Any) -> Value:
    source, steps = formula.source, [each for each in formula.steps if each.kind != "fill"]
    if isinstance(source, tuple):
        value: Value = weighted([to_sum(term, table, step) for term in source], np.ones(len(source)), 0, name_of(step))
    else:
        value = table.values[source]
        if RECODE in steps:
            if not isinstance(value, Coded) and TO_TEXT not in steps[: steps.index(RECODE)]:
                raise UnreadableError(step, "it replaces some numbers, or casts them to something else")
            # It need not treat all unknown levels alike.
            table.probe.columns[table.as_category(source, step).column].takes_unknown = False
        if TO_TEXT in steps or (isinstance(value, Coded) and formula.steps):
            return table.as_category(source, step)
    if isinstance(value, Map):
        if len(steps) < len(formula.steps) and value.bins and np.isnan(value.bins.polynomials).any():
            raise UnreadableError(step, "it fills in the numbers that are in no bin")
        is_bent = SQUARE in steps or MAGNITUDE in steps
        return replace(value.then(steps), bent_by=name_of(step) if is_bent else value.bent_by)
    if any(each.kind not in AFFINE and each != TO_FLOAT32 for each in steps):
        raise UnreadableError(step, "it applies a curve to a mix of columns")
    return value.then(steps) if isinstance(value, Sum) else value


def traced(step: Any, table: Table, *functions: Function) -> list[Value]:
    """The columns that the functions give, one after the other. `step` is named if it has to be blamed."""
    refusals: list[str] = []
    token = REFUSALS.set(refusals)
    try:
        formulas = formulas_of(functions, table.rows)
        compare(functions, formulas, table)
    except Exception as error:
        # This is the user's own code, which can fail in any way on what it was not written for.
        raise UnreadableError(step, f"it {refusals[0] if refusals else MORE_THAN_ARITHMETIC}") from error
    finally:
        REFUSALS.reset(token)
    if refusals:
        raise UnreadableError(step, f"it {refusals[0]}")
    return [to_value(formula, table, step) for formula in formulas]
