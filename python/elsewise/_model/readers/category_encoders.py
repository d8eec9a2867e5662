"""The encoders of category_encoders. The probe shows their codes, so only levels and sources are needed."""

from typing import Any

import pandas as pd

from .by_name import by_name, names_in, require_known_options, with_categories
from .registry import library_class
from .table import Table
from .values import UnreadableError

OPTIONS = """a base binomial_target cols combine_min_nan_groups delimiter drop_invariant handle_missing handle_unknown
    hash_method hierarchy index_start m mapping max_process max_sample min_group_name min_group_size min_samples_leaf
    model n_components normalize process_creation_method quantile quantiles random_state randomized regularization
    return_df sigma smoothing use_cat_names verbose"""
"""With any of these, each output follows from one cell. Noise is added only in `fit`."""


def tables_of(step: Any) -> dict[Any, Any]:
    """What an encoder keeps for each column, which it has in a list or in a dict."""
    mapping = getattr(step, "mapping", None) or {}
    return mapping if isinstance(mapping, dict) else {each["col"]: each.get("mapping") for each in mapping}


def levels_of(step: Any, name: Any) -> Any:
    """None, if a level that is not listed may have a code of its own."""
    step = getattr(step, "encoder_list", [step])[0]
    is_lumped = getattr(step, "min_group_size", None) or getattr(step, "min_group_lumping_", None)
    reads_text = library_class(step)[1] in ("HashingEncoder", "MultiHotEncoder")
    if is_lumped or reads_text or callable(step.handle_unknown):
        return None
    codes = tables_of(getattr(step, "ordinal_encoder", None) or step)[name]
    return codes if isinstance(codes, dict) else codes.index


def source_of(step: Any, output: Any) -> Any:
    """Of an output that has a new name."""
    tables = {name: codes for name, codes in tables_of(step).items() if isinstance(codes, pd.DataFrame)}
    for sources in (
        step.cols,
        [name for name, codes in tables.items() if output in codes.columns],
        [name for name in step.cols if str(output).startswith(f"{name}_")],
        # Up to release 2.6, a contrast coding adds a constant.
        step.cols[:1] * (output == "intercept"),
    ):
        if len(sources) == 1:
            return sources[0]
    raise UnreadableError(step, f'its output "{output}" may follow from several columns')


def encoder(step: Any, table: Table) -> Table:
    require_known_options(step, OPTIONS)
    if library_class(step)[1] == "HashingEncoder" and len(step.cols) > 1:
        raise UnreadableError(step, "it adds up the hashes of several columns")
    inputs = names_in(step, table)
    outputs = list(table.after(lambda rows: step.transform(rows, override_return_df=True)).rows.columns)
    made = {name: source_of(step, name) for name in outputs if name not in inputs}
    table = with_categories(step, table, {name: levels_of(step, name) for name in step.cols})
    return by_name(step, table, made, names=outputs)
