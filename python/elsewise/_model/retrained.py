"""Copies of an estimator, as retraining might leave it."""

import numbers
from typing import Any

import numpy as np
import pandas as pd
from tqdm.auto import tqdm

from .._core import InputError
from ..errors import InputTypeError
from .estimators import framework_of

SEEDS = 2**31 - 1
SECONDS_BEFORE_BAR = 1
# A column with more levels, or with fewer than ten rows to a level, is taken for ids or free text.
MOST_LEVELS = 100


def resampled(y: Any, by_class: bool, random: np.random.Generator) -> Any:
    """The places of rows drawn with replacement. With `by_class`, each class keeps its count."""
    labels = np.unique(np.ravel(y), return_inverse=True)[1] if by_class else np.zeros(len(y), int)
    groups = (np.flatnonzero(labels == label) for label in range(labels.max() + 1))
    return random.permutation(np.concatenate([random.choice(rows, len(rows)) for rows in groups]))


def with_every_level(X: Any, rows: Any, random: np.random.Generator) -> Any:
    """Adds a row for each level of a column of text that the sample lacks, which an encoder would refuse later."""
    if not isinstance(X, pd.DataFrame):
        return rows
    for _, column in X.select_dtypes(exclude=["number", "datetime", "datetimetz", "timedelta"]).items():
        codes, levels = pd.factorize(column.astype(str))
        if len(levels) <= min(MOST_LEVELS, len(X) // 10):
            lacking = np.setdiff1d(codes, codes[rows])
            rows = np.append(rows, np.array([random.choice(np.flatnonzero(codes == code)) for code in lacking], int))
    return rows


def reseed(model: Any, random: np.random.Generator) -> None:
    """Gives a seed of its own to the model, to each step within it, and to each splitter that shuffles."""
    for part in [model, *model.get_params(deep=True).values()]:
        if framework_of(part) == "catboost":
            key = "random_state" if "random_state" in part.get_params() else "random_seed"
            part.set_params(**{key: int(random.integers(SEEDS))})
        elif hasattr(part, "get_params") and not isinstance(part, type):
            if "random_state" in part.get_params(deep=False):
                part.set_params(random_state=int(random.integers(SEEDS)))
        elif hasattr(part, "get_n_splits") and hasattr(part, "random_state") and getattr(part, "shuffle", True):
            part.random_state = int(random.integers(SEEDS))


def refitted(model: Any, X: Any, y: Any, seed: np.random.SeedSequence) -> Any:
    from sklearn.base import clone, is_regressor
    from sklearn.utils import _safe_indexing

    random, copy = np.random.default_rng(seed), clone(model)
    reseed(copy, random)
    rows = with_every_level(X, resampled(y, not is_regressor(copy), random), random)
    return copy.fit(_safe_indexing(X, rows), _safe_indexing(y, rows))


def retrained(
    model: Any, X: Any, y: Any, copies: int = 40, seed: int = 0, *, threads: int = 0, progress: bool = True
) -> list[Any]:
    """A list for `robust_to=`: clones of an estimator, each fitted with other seeds on rows drawn with replacement.

    Args:
        model: Anything that `sklearn.base.clone` takes. It is left unchanged.
        X: The training rows. Each sample of a DataFrame has every level of its text columns.
        y: Their labels. Each class is resampled by itself.
        copies: How many. The first ones do not depend on this.
        seed: The same seed gives the same copies.
        threads: The most processes at once; 0 for all cores.
    """
    from sklearn.base import clone
    from sklearn.utils.parallel import Parallel, delayed

    for keyword, value, least in [("copies", copies, 1), ("seed", seed, 0), ("threads", threads, 0)]:
        if not isinstance(value, numbers.Integral) or value < least:
            raise InputError(f"{keyword} is {value!r}, but must be a whole number of at least {least}")
    try:
        blank = clone(model)
    except (TypeError, RuntimeError) as error:
        raise InputTypeError(f"the model cannot be cloned, so retrain it yourself: {error}") from error
    if np.shape(X)[0] != len(y) or not len(y):
        raise InputError(f"X has {np.shape(X)[0]} rows, and y has {len(y)}; they need the same number, above 0")
    jobs = (delayed(refitted)(blank, X, y, own) for own in np.random.SeedSequence(seed).spawn(copies))
    fitted = Parallel(n_jobs=threads or -1, return_as="generator")(jobs)
    hidden = None if progress else True  # None shows it only on a terminal or in a notebook.
    return list(tqdm(fitted, total=copies, unit="copy", delay=SECONDS_BEFORE_BAR, leave=False, disable=hidden))
