"""One row takes a shorter way into the library than many do."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from elsewise._data.frames import cells_of, texts_of, values_of

COLUMNS = {
    "text": pd.Series(["a", None], dtype="string"),
    "whole": [2**60 + 1, -3],
    "narrow": np.array([0.1, np.nan], np.float32),
    "wide": [1e16, 1e-5],
    "truth": [True, False],
    "day": pd.to_datetime(["2024-05-17", None]),
    "wait": pd.to_timedelta([1, None], "D"),
    "anything": pd.Series([np.float32(0.1), Decimal("1.10")], dtype=object),
    "listed": [[1, 2], []],
}


@pytest.mark.parametrize("names", [list(COLUMNS), ["whole", "wide"], ["truth", "narrow"], ["text"], ["listed"]])
def test_a_row_alone_has_the_cells_that_it_has_in_its_columns(names):
    frame = pd.DataFrame(COLUMNS)[names]
    for row in range(len(frame)):
        alone = list(map(texts_of, values_of(frame.iloc[[row]])))
        assert alone == [[texts_of(cells_of(frame[name]))[row]] for name in names]
