"""Columns of dates that became categories."""

import re
from typing import Any

import pandas as pd

DATE_TYPES = ("date", "datetime", "datetime64", "period", "time", "timedelta", "timedelta64")
MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
DATE_TEXT = re.compile(
    rf"""( \d{{4}}-\d\d | \d{{4}}[-/.]\d\d?[-/.]\d\d?      # 2024-05, 2024-05-17
         | \d\d?[-/.]\d\d?[-/.]\d{{2,4}}                  # 17/05/2024
         | (\d\d?\W?)?{MONTH}\W?(\d\d?,?\s)?\d{{2,4}}     # 17 May 2024, May-24, May 17, 2024
         )([T\s]\d\d?:.*)?                                # and a time of day""",
    re.IGNORECASE | re.VERBOSE,
)
FEW_DATES = 12
"""So few texts that look like dates may well be meant as levels, such as the months of a year."""


def date_warning(column: "pd.Series[Any]", levels: list[str]) -> str:
    """For a column that became a category with these levels. Empty if they are no dates."""
    values = column.dtype.categories if isinstance(column.dtype, pd.CategoricalDtype) else column.dropna()
    is_written = len(levels) > FEW_DATES and all(DATE_TEXT.fullmatch(level) for level in levels)
    if not is_written and pd.api.types.infer_dtype(values) not in DATE_TYPES:
        return ""
    return (
        f'The column "{column.name}" holds dates or times, and is read as a category of {len(levels)} unrelated '
        "levels. Give the model a number in its place, such as the days since a fixed date, or leave it out with "
        "features=[...]. To keep the levels, say so: "
        f'rules={{"features": {{{column.name!r}: {{"type": "category"}}}}}}.'
    )
