"""statsmodels' linear and generalised linear models, with a formula or without."""

import ast
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ..._core import InputError
from .registry import library_class, require_class
from .splines import taylor_series
from .steps import AnyStep, Floats, Pieces, Step
from .table import Table
from .tracing import traced
from .values import Kind, Map, Outputs, UnreadableError, Value, weighted

CELL = r"""(\w+|Q\(["'][^"']*["']\))"""
LEVEL_COLUMN = re.compile(r"""(?P<term>[\w.]+(\[["'].*?["']\])?|.*?\))\[(?P<level>.*)\]""")
"""As in y[good], frame["y"][good] and C(y)[good]."""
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


def to_label(text: str) -> Any:
    """statsmodels keeps a label only as it prints it."""
    if re.fullmatch(r"True|False|0|-?[1-9]\d*", text):
        return ast.literal_eval(text)
    return text


def class_labels(model: Any) -> list[Any]:
    """Of the columns that `predict` gives, or of two classes whose second it scores. A response of 0 and 1 has none."""
    if not gives_probabilities(model):
        return []
    if hasattr(model, "_ynames_map"):
        return [to_label(str(label)) for label in model._ynames_map.values()]
    if hasattr(model, "labels"):
        labels = pd.Index(model.labels).tolist()
        return [int(label) if isinstance(label, float) and label.is_integer() else label for label in labels]
    # A binomial model takes the first of two columns for the successes. A formula gives each level a column.
    names = model.endog_names
    if not isinstance(names, list) or len(names) != 2:
        return []
    first, second = (LEVEL_COLUMN.fullmatch(str(name)) for name in names)
    if first and second and first["term"] == second["term"]:
        return [to_label(second["level"]), to_label(first["level"])]
    are_dummies = isinstance(given := model.data.orig_endog, pd.DataFrame) and all(
        dtype.kind == "b" for dtype in given.dtypes
    )
    return names[::-1] if are_dummies or all(isinstance(name, bool) for name in names) else []


def refuse_offsets(model: Any) -> None:
    """`predict` leaves them out for new rows, so it gives other scores than the fitted model does."""
    for name in ("exposure", "offset"):
        # An exposure is stored as its logarithm.
        if np.any(getattr(model, name, None)):
            raise InputError(
                f"the model was fitted with an {name}, which its predict leaves out for new rows; "
                f"pass a function of the rows that gives predict their {name}"
            )


def link_of(model: Any) -> str:
    name = require_class(model, "statsmodels", "GLM", *MODEL_LINKS)
    if name != "GLM":
        return MODEL_LINKS[name]
    require_class(model.family, "statsmodels")
    link = require_class(model.family.link, "statsmodels").lower()
    if link not in LINKS:
        raise UnreadableError(model, f'its link is "{link}"')
    if link == "probit" and library_class(model.family.link.dbn) != ("scipy", "norm_gen"):
        raise UnreadableError(model, "its link has another distribution than the normal one")
    return link


def columns_in(code: str, names: list[Any]) -> list[int]:
    """The places of the columns that a factor of a formula names, also within Q("...")."""
    found = set()
    for node in ast.walk(ast.parse(code.strip(), mode="eval")):
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "Q":
            if not isinstance(node.args[0], ast.Constant):
                raise UnreadableError(f"the term {code}", "it computes the name of a column")
            found.add(node.args[0].value)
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
    kind, length = require_class(transform, "patsy"), 2.0**24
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
    require_class(fitted._results, "statsmodels")
    kind, steps = LINKS[link_of(fitted.model)]
    # A negative binomial's dispersion comes after the weights.
    weights = np.asarray(fitted.params, float)[: len(fitted.params) - getattr(fitted.model, "k_extra", 0)]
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
