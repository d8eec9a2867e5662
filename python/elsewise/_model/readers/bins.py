"""Bins at edges that were learnt or given."""

from typing import Any

import numpy as np

from .columnwise import columnwise
from .registry import require_option
from .steps import AnyStep, below, flat
from .table import Table, holds_float32


def discretizer(step: Any, table: Table) -> Table:
    is_ordinal = require_option(step, "encode", "onehot", "onehot-dense", "ordinal") == "ordinal"
    outputs = [(source, k) for source, count in enumerate(step.n_bins_) for k in range(1 if is_ordinal else count)]

    def form(place: int) -> list[AnyStep]:
        source, k = outputs[place]
        edges = step.bin_edges_[source][1:-1]
        distinct = np.unique(edges)
        bins = np.append(0, np.searchsorted(edges, distinct, side="right"))
        return [flat(below(distinct), bins if is_ordinal else bins == k)]

    return columnwise(step, table, [source for source, _ in outputs], form)


def binarizer(step: Any, table: Table) -> Table:
    cells = np.zeros(1, np.float32 if holds_float32(table.after(step.transform).rows, 0) else np.float64)
    threshold = np.result_type(cells, step.threshold).type(step.threshold)
    return columnwise(step, table, range(len(table)), lambda _: [flat([threshold], [0, 1])])
