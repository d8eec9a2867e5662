"""Scalers and power transforms. Each operation is the library's own, so that a tree's cut rounds the same way."""

from typing import Any

import numpy as np

from .columnwise import columnwise
from .registry import is_before, library_class, require_class, require_option
from .steps import AnyStep, Clip, Step
from .table import Table, holds_float32, is_sparse


def scaling(step: Any, place: int, *, is_sparse: bool = False, is_float32: bool = False) -> list[AnyStep]:
    kind = library_class(step)[1]
    clips = getattr(step, "clip", False)
    if kind == "MinMaxScaler":
        steps: list[AnyStep] = [Step("multiply", float(step.scale_[place])), Step("add", float(step.min_[place]))]
        return steps + [Clip(*map(float, step.feature_range))] * clips
    centres, scales = None, step.scale_
    if kind == "StandardScaler":
        centres, scales = step.mean_ if step.with_mean else None, scales if step.with_std else None
    elif kind == "RobustScaler":
        centres = step.center_
    # Since release 1.8, a StandardScaler rounds its constants to the type of the cells before it uses them.
    is_cast = kind == "StandardScaler" and not is_sparse and not is_before("sklearn", "1.8")
    stored = np.float32 if is_float32 and is_cast else np.float64
    steps = [] if centres is None else [Step("add", -float(stored(centres[place])))]
    if scales is not None:
        scale = scales[place]
        steps.append(Step("multiply", float(1 / scale)) if is_sparse else Step("divide", float(stored(scale))))
    return steps + [Clip(-1, 1)] * clips


def gives_float32(step: Any, table: Table) -> bool:
    return holds_float32(table.after(step.transform).rows, 0)


def scaler(step: Any, table: Table) -> Table:
    how = {"is_sparse": is_sparse(table.rows), "is_float32": gives_float32(step, table)}
    return columnwise(step, table, range(len(table)), lambda place: scaling(step, place, **how))


def power(step: Any, table: Table) -> Table:
    method, is_float32 = require_option(step, "method", "box-cox", "yeo-johnson"), gives_float32(step, table)
    if step.standardize:
        require_class(step._scaler, "sklearn", "StandardScaler")

    def form(place: int) -> list[AnyStep]:
        after = scaling(step._scaler, place, is_float32=is_float32) if step.standardize else []
        return [Step(method.replace("-", "_"), float(step.lambdas_[place])), *after]

    return columnwise(step, table, range(len(table)), form)
