"""optbinning's bins and scorecards. Their codes, such as weights of evidence, are asked for."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np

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


def scorecard(model: Any, table: Table, method: str) -> Outputs:
    """Its predictions are its estimator's. The points only put them on another scale."""
    require_class(model.binning_process_, "optbinning", "BinningProcess")
    codes = {"metric_special": model._metric_special, "metric_missing": model._metric_missing}
    table = process(model.binning_process_, table, partial(model.binning_process_.transform, **codes))
    return read_model(model.estimator_, table, method)
