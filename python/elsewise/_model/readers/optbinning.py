"""optbinning's bins and scorecards. Their codes, such as weights of evidence, are asked for."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from .columnwise import asked_bins, columnwise
from .registry import TRANSFORMER_READERS, library_class, read_model, require_class
from .steps import Floats, below, floats
from .table import Table
from .values import Map, Outputs, UnreadableError


def special_codes(binning: Any) -> list[Any]:
    codes = binning.special_codes
    groups = codes.values() if isinstance(codes, dict) else [] if codes is None else [codes]
    return [code for group in groups for code in np.ravel(np.array(group, dtype=object))]


def breaks_of(binning: Any) -> Floats:
    """A bin includes its lower edge, and a special code has one to itself."""
    special = floats([code for code in special_codes(binning) if not isinstance(code, str)])
    breaks = np.unique(np.concatenate([below(binning.splits), below(special), special]))
    return breaks[np.isfinite(breaks)] if np.isfinite(breaks).any() else np.zeros(1)


def binned(step: Any, transform: Callable[[Any], Any], table: Table, binnings: dict[int, Any]) -> Table:
    """`binnings` has the binning of each output, under the place of its input."""
    values, breaks, sources = list(table.values), {}, list(binnings)
    for place, binning in binnings.items():
        if TRANSFORMER_READERS.get(library_class(binning)) != "optbinning.single":
            raise UnreadableError(binning, "there is no reader for it")
        require_class(binning, "optbinning")
        if getattr(binning, "dtype", "numerical") == "categorical":
            known, special = [level for group in binning.splits for level in group], special_codes(binning)
            if not any(isinstance(level, str) for level in known):
                special = [code for code in special if not isinstance(code, str)]
            values[place] = coded = table.as_category(place, step, known + special)
            # All the columns share one list of codes, so a code is a level only of a column that holds it.
            table.probe.survey.fills[coded.column].extend(special)
        elif isinstance(values[place], Map):
            breaks[place] = breaks_of(binning)
            table.note_codes(values[place], special_codes(binning))
    bins = asked_bins(transform, table, breaks)

    def form(place: int) -> list[Any]:
        if sources[place] not in breaks:
            raise UnreadableError(step, "it bins a mix of columns")
        return [bins(sources[place], place)]

    return columnwise(SimpleNamespace(transform=transform), replace(table, values=values), sources, form)


def single(step: Any, table: Table) -> Table:
    return binned(step, step.transform, table, {0: step})


def process(step: Any, table: Table, transform: Callable[[Any], Any] | None = None) -> Table:
    names = list(getattr(table.rows, "columns", step.variable_names))
    binnings = {names.index(name): step.get_binned_variable(name) for name in step.get_support(names=True)}
    return binned(step, transform or step.transform, table, binnings)


def points(model: Any, table: Table) -> Outputs:
    """They are looked up bin by bin, since a card that rounds them no longer follows its estimator."""
    card = model.table()
    by_bin = {name: own.to_numpy(float) for name, own in card.groupby("Variable").Points}

    def transform(rows: Any) -> pd.DataFrame:
        bins = model.binning_process_.transform(
            rows, metric="indices", metric_special="empirical", metric_missing="empirical"
        )
        return pd.DataFrame({name: by_bin[name][bins[name]] for name in bins})

    table = process(model.binning_process_, table, transform)
    return Outputs("values", table.mixed(model, np.ones(len(table)), model.intercept_))


def scorecard(model: Any, table: Table, method: str) -> Outputs:
    """Its predictions are its estimator's, and its `score` is a sum of points."""
    require_class(model.binning_process_, "optbinning", "BinningProcess")
    if method == "score":
        return points(model, table)
    codes = {"metric_special": model._metric_special, "metric_missing": model._metric_missing}
    table = process(model.binning_process_, table, partial(model.binning_process_.transform, **codes))
    return read_model(model.estimator_, table, method)
