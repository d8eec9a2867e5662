"""Numbers as the model file spells them."""

import base64
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

LONGEST_LIST = 64
"""More numbers than this go in base 64, which is many times faster to write and to read."""


def spelt(number: float) -> float | str | None:
    return None if math.isnan(number) else float(number) if math.isfinite(number) else str(float(number))


def listed(array: Any) -> list[Any]:
    if array.ndim > 1:
        return [listed(row) for row in array]
    return list(array.tolist()) if array.dtype.kind == "i" else [spelt(number) for number in array.tolist()]


def packed(numbers: ArrayLike) -> Any:
    """A list or a matrix."""
    array = np.asarray(numbers)
    name, dtype = ("float64", "<f8") if array.dtype.kind == "f" else ("int32", "<i4")
    array = array.astype(dtype, copy=False)
    return listed(array) if array.size <= LONGEST_LIST else {name: base64.b64encode(array.tobytes()).decode()}
