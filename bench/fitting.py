"""The tables as a user reads them, and the models that several benchmarks fit to them."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from benchmark import Run
from lightgbm import LGBMClassifier
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from timing import Case

# Each table's label, and the class that is wanted.
TABLES = {"adult": ("label", 1), "fico": ("label", 1), "give-me-credit": ("SeriousDlqin2yrs", 0), "hmeq": ("BAD", 0)}
MOST_ROWS = 8000


@dataclass(frozen=True)
class Task:
    name: str
    model: Any
    data: pd.DataFrame
    rows: pd.DataFrame
    target: int


def read(cases: Path, table: str, label: str = "label") -> tuple[pd.DataFrame, "pd.Series[Any]"]:
    data = pd.read_csv(cases / table / "train.csv").drop(columns="Unnamed: 0", errors="ignore")
    return data, data.pop(label)


def read_credit(cases: Path, table: str) -> tuple[pd.DataFrame, "pd.Series[Any]"]:
    """The first rows of one of `TABLES`, with text as categories."""
    data, labels = read(cases, table, TABLES[table][0])
    return data.head(MOST_ROWS).astype(dict.fromkeys(text_columns(data), "category")), labels.head(MOST_ROWS)


def text_columns(data: pd.DataFrame) -> list[str]:
    return list(data.select_dtypes(exclude="number").columns)


def encoder(**settings: Any) -> Any:
    return OneHotEncoder(handle_unknown="ignore", sparse_output=False, **settings)


def piped(*steps: Any, numbers: Any = None, text: Any = None) -> Any:
    """Numbers are standardised and text is one-hot, unless other steps are given."""
    front = make_column_transformer(
        (numbers or StandardScaler(), make_column_selector(dtype_include="number")),
        (text or encoder(), make_column_selector(dtype_exclude="number")),
    )
    return make_pipeline(front, *steps)


def credit_tasks(run: Run) -> Iterator[Task]:
    """Boosted trees on each table, a forest and three networks, each with up to 100 rows that it rejects."""
    others = {
        "adult": {"a default forest": RandomForestClassifier(random_state=0)},
        "fico": {"32x16": MLPClassifier((32, 16), early_stopping=True, random_state=0)},
    }
    for table, (_, target) in TABLES.items():
        data, labels = read_credit(run.cases, table)
        boosted = LGBMClassifier(n_estimators=200, learning_rate=0.05, num_leaves=15, n_jobs=1, verbose=-1)
        models = {"200 trees": boosted}
        for kind, last in others.get(table, {}).items():
            columns = make_column_transformer((encoder(), text_columns(data)), remainder=SimpleImputer())
            models[kind] = make_pipeline(columns, StandardScaler(), last)
        for kind, model in models.items():
            is_rejected = np.asarray(model.fit(data, labels).predict(data)) != target
            yield Task(f"{table}, {kind}", model, data, data.loc[is_rejected, :].head(run.rows(100)), target)
    for table in ("adult", "german"):
        case = Case.named(run, f"{table}/6x50")
        yield Task(case.name, case.model, read(run.cases, table)[0], pd.read_csv(case.rows), 1)
