"""Small CatBoost models that combine categories, and the oracle's random tasks with one for a model."""

import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import catboost
import numpy as np
import pandas as pd
from oracle import Task, random_rules

LEVELS = {"p": list("wxyz"), "q": ["a", "A", "NA", "é", "1", "h"], "r": ["no", "yes"], "s": list("klm")}
CATEGORIES = list(LEVELS)


def table(seed=0, missing=False, levels=LEVELS, size=400):
    """Only combinations of the columns explain the signal."""
    random = np.random.default_rng(seed)
    data = pd.DataFrame({name: random.choice(own, size) for name, own in levels.items()})
    data.insert(1, "a", random.binomial(8, 0.45, size))
    data["b"] = random.binomial(11, 0.45, size)
    signal = random.normal(0, 0.3, size) + (data.b - 5) / 4
    for keys in [[data.p, data.q], [data.q, data.r], [data.s, data.a > 3]]:
        signal += random.normal(size=size)[data.groupby(keys).ngroup()]
    if missing:
        data["a"] = (data.a + random.random(size)).mask(random.random(size) < 0.1)
    return data, signal - signal.median()


def categories_of(data):
    return list(data.select_dtypes(exclude="number")) if isinstance(data, pd.DataFrame) else None


def trained(data, labels, **more):
    kind = catboost.CatBoostRegressor if labels.dtype == float else catboost.CatBoostClassifier
    settings = {"iterations": 40, "depth": 4, "learning_rate": 0.3, "max_ctr_complexity": 3, "model_size_reg": 0}
    settings |= {"verbose": 0, "thread_count": 1, "allow_writing_files": False}
    return kind(cat_features=categories_of(data), **settings | more).fit(data, labels)


def as_json(model, data=None):
    pool = None if data is None else catboost.Pool(data, cat_features=categories_of(data))
    with tempfile.TemporaryDirectory() as folder:
        model.save_model(f"{folder}/model.json", format="json", pool=pool)
        return Path(folder, "model.json").read_text()


@dataclass
class CatBoostTask(Task):
    """`layers` is the fitted model."""

    @cached_property
    def model(self):
        return as_json(self.layers, self.data)

    def logit(self, frame):
        return (
            self.layers.predict(frame[list(self.columns)], "RawFormulaVal", thread_count=1)
            if len(frame)
            else np.zeros(0)
        )


def random_catboost_task(seed):
    random, levels = np.random.default_rng(seed), LEVELS | {"q": list("efgh")}
    data, signal = table(seed, levels=levels, size=200)
    columns = {name: levels.get(name) for name in data}
    model = trained(data, (signal > signal.quantile(0.85)).astype(int), iterations=int(random.integers(5, 25)))
    norm, lof_max = [1, 2, np.inf][seed % 3], 1.3 if seed % 5 == 4 else None
    task = CatBoostTask(columns, model, data, data, random_rules(random, columns), norm, True, lof_max, 20)
    task.rows = data[task.logit(data) < -1e-3].head(3).reset_index(drop=True)
    return task
