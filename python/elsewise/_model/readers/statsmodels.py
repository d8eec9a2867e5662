"""statsmodels' linear and generalised linear models, with a formula or without."""

import ast
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from .splines import taylor_series
from .steps import AnyStep, Floats, Pieces, Step
from .table import Table
from .tracing import traced
from .values import Kind, Map, Outputs, UnreadableError, Value, weighted

CELL = r"""(\w+|Q\(["'][^"']*["']\))"""
LINKS: dict[str, tuple[Kind, list[AnyStep]]] = {
    "identity": ("values", []),
    "log": ("logarithms", []),
    "logit": ("logits", []),
    "probit": ("probabilities", [Step("normal_cdf")]),
    "cloglog": (
        "probabilities",
        [Step("exp"), Step("multiply", -1), Step("exp"), Step("multiply", -1), Step("add", 1)],
    ),
    "loglog": ("probabilities", [Step("multiply", -1), Step("exp"), Step("multiply", -1), Step("exp")]),
}
MODEL_LINKS = {
    **dict.fromkeys(["GLS", "OLS", "QuantReg", "RLM", "WLS"], "identity"),
    **dict.fromkeys(["NegativeBinomial", "NegativeBinomialP", "Poisson"], "log"),
    **{"Logit": "logit", "MNLogit": "logit", "Probit": "probit"},
}


def gives_probabilities(model: Any) -> bool:
    kinds = {kind.__name__ for each in (model, getattr(model, "family", None)) for kind in type(each).__mro__}
    return bool(kinds & {"BinaryModel", "Binomial", "OrderedModel"})


def link_of(model: Any) -> str:
    name = type(model).__name__ if type(model).__module__.startswith("statsmodels.") else ""
    link = type(model.family.link).__name__.lower() if name == "GLM" else MODEL_LINKS.get(name)
    if link not in LINKS:
        raise UnreadableError(model, f'its link is "{link}"' if link else "there is no reader for it")
    return link


def columns_in(code: str, names: list[Any]) -> list[int]:
    """The places of the columns that a factor of a formula names, also within Q("...")."""
    found = set()
    for node in ast.walk(ast.parse(code.strip(), mode="eval")):
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "Q":
            found.add(ast.literal_eval(node.args[0]))
        found.add(getattr(node, "id", None))
    return [place for place, name in enumerate(names) if name in found]


def factor_values(about: Any, table: Table) -> list[Value]:
    """One for each of the factor's columns, or one for them all. `about` is patsy's FactorInfo."""
    code = about.factor.code
    label, places = f"the term {code}", columns_in(code, list(table.rows))
    if len(places) == 1 and (about.type == "categorical" or not isinstance(table.values[places[0]], Map)):
        is_cell = re.fullmatch(rf"{CELL}|C\({CELL}(,.*)?\)", code)
        if is_cell or not isinstance(table.values[places[0]], Map):
            return [table.as_category(places[0], label, about.categories if is_cell else None)]
    evaluate = partial(about.factor.eval, about.state)
    stateful = list(about.state["transforms"].values())
    if len(places) == 1 and len(stateful) == 1 and re.fullmatch(rf"\w+\({CELL}(,.*)?\)", code):
        number = table.values[places[0]]
        assert isinstance(number, Map)
        return learnt_values(label, stateful[0], number, lambda cells: table.ask(evaluate, {places[0]: cells}))
    return traced(label, table, evaluate)


def learnt_values(label: str, transform: Any, number: Map, ask: Callable[[Floats], Any]) -> list[Value]:
    """For one of patsy's transforms that learn from the data, applied to a column."""
    kind, length = type(transform).__name__, 2.0**24
    if kind in ("Center", "Standardize"):
        low, high = np.ravel(ask(np.array([0, length])))
        return [number.then([Step("multiply", (high - low) / length), Step("add", low)])]
    if kind != "BS" or not 1 <= transform._degree <= 3:
        raise UnreadableError(label, "there is no reader for it")
    from scipy.interpolate import BSpline

    # patsy refuses a value outside the knots. There the map is constant, so nothing is gained by going further.
    knots, degree = transform._all_knots, transform._degree
    basis, breaks = BSpline(knots, np.eye(len(knots) - degree - 1), degree), np.unique(knots)
    polynomials = taylor_series(basis, breaks, degree)
    polynomials[[0, -1], :, 1:] = 0
    kept = range(polynomials.shape[1])[-np.shape(ask(breaks))[1] :]
    return [replace(number.then([Pieces(breaks, polynomials[:, place])]), bent_by=label) for place in kept]


def design(fitted: Any, table: Table) -> tuple[Table, list[int]]:
    """The design matrix without its constant, and the places that its columns have in the whole."""
    data = fitted.model.data
    about = getattr(data, "model_spec", None) or data.design_info
    if not hasattr(about, "factor_infos"):
        raise UnreadableError(fitted.model, "its formula is not patsy's")
    from patsy import NAAction, build_design_matrices

    values: list[Value] = []
    places: list[int] = []
    for term, span in about.term_slices.items():
        factors = [factor_values(about.factor_infos[factor], table) for factor in term.factors]
        if len(factors) > 1:
            raise UnreadableError(f"the term {term.name()}", "it multiplies one column by another")
        values += [each for some in factors for each in some * ((span.stop - span.start) // len(some))]
        places += list(range(span.start, span.stop)) * len(factors)

    def transform(rows: pd.DataFrame) -> Any:
        return np.asarray(build_design_matrices([about], rows, NAAction(NA_types=[]))[0])[:, places]

    return table.after(transform).holding(values, fitted.model), places


def results(fitted: Any, table: Table, method: str) -> Outputs:
    kind, steps = LINKS[link_of(fitted.model)]
    # A negative binomial's dispersion comes after the weights.
    weights = np.asarray(fitted.params, float)[: fitted.model.exog.shape[1]]
    places = list(range(len(weights)))
    if hasattr(fitted.model, "formula"):
        table, places = design(fitted, table)
    sums = table.mixed(fitted.model, weights[places], np.delete(weights, places, axis=0).sum(axis=0))
    # Of several classes, the first has a logit of 0.
    if len(sums) > 1:
        sums = [weighted([sums[0]], [0]), *sums]
    outputs = Outputs(kind, [each.then(steps) for each in sums])
    if gives_probabilities(fitted.model) == (kind in ("logits", "probabilities")):
        return outputs
    return Outputs("probabilities" if gives_probabilities(fitted.model) else "values", outputs.plain())
