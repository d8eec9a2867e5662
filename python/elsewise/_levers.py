"""The library's levers as a DataFrame."""

import json
from typing import Any

import pandas as pd

COLUMNS: dict[str, Any] = {"feature": str, "status": str, "from": object, "to": object, "distance": float, "note": str}


def levers_frame(text: str, labels: "pd.Index[Any]") -> pd.DataFrame:
    """From their JSON. A row that has no levers gets one line, with its own status."""
    lines = [(row["row"], lever) for row in json.loads(text)["rows"] for lever in row["levers"] or [row]]
    columns = {name: pd.Series([line.get(name) for _, line in lines], dtype=dtype) for name, dtype in COLUMNS.items()}
    return pd.DataFrame(columns).set_axis(labels[[row for row, _ in lines]])
