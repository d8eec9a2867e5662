"""What a user's function gets in place of a frame or an array. The operations listed here pass, and no other.

Each is done twice: on real rows, which give the result's labels and dtypes, and on a container of tracers.
"""

import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from .steps import TO_FLOAT32, AnyStep, Clip, Step
from .tracer import CURVES, RECODE, TO_TEXT, refuse

MORE_THAN_ARITHMETIC = "does more than arithmetic on a cell"
UNARY = {"__abs__": np.absolute, "__neg__": np.negative, "__pos__": np.positive}
BINARY = {"add": "add", "subtract": "sub", "multiply": "mul", "divide": "truediv", "power": "pow", "matmul": "matmul"}
"""The names of ufuncs, and of their operators."""


@dataclass(frozen=True, eq=False)
class OfRows:
    """The count or the index of the rows. It can be handed back to a container, and not be looked at."""

    _real: Any

    def __eq__(self, _: object) -> NoReturn:
        refuse("depends on the other rows")

    def __bool__(self) -> NoReturn:
        refuse("depends on the other rows")


class StandIn:
    """Its own attributes are private, so that they hide no column."""

    __pandas_priority__ = 10_000

    def __init__(self, real: Any, tracers: Any) -> None:
        if real.shape != tracers.shape:
            refuse(MORE_THAN_ARITHMETIC)
        vars(self).update(_real=real, _tracers=tracers)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """A function that asks `isinstance` takes the branch that it takes on real rows."""
        return type(self._real)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        real = getattr(self._real, name)
        if name in ("columns", "dtype", "dtypes", "empty", "name", "ndim"):
            return real
        if name in ("index", "shape"):
            return OfRows(real) if name == "index" else (OfRows(real[0]), *real[1:])
        if name in ("loc", "iloc"):
            return Indexer(self, name)
        if name in ("T", "values") or (is_frame(self) and not hasattr(pd.DataFrame, name)):
            return moved(getattr, self, name)
        if name not in METHODS:
            refuse(f"uses {name}")
        return partial(call_method, self, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in ("columns", "name") and name not in getattr(self._real, "columns", ()):
            refuse(f"sets {name}")
        moved(setattr, self, name, value)

    def __getitem__(self, key: Any) -> Any:
        return moved(operator.getitem, self, constant(key))

    def __setitem__(self, key: Any, value: Any) -> None:
        if isinstance(value, StandIn) and isinstance(self._real, np.ndarray) and self._real.dtype == np.float32:
            value = value.astype(np.float32)
        moved(operator.setitem, self, constant(key), value)

    def __delitem__(self, key: Any) -> None:
        moved(operator.delitem, self, constant(key))

    def __iter__(self) -> Iterator[Any]:
        return iter(list(self._real)) if is_frame(self) else refuse("goes through the rows")

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        name = ufunc.__name__
        if method != "__call__" or options:
            refuse(f"uses {name} with options")
        if name in CURVES:
            return stepped(self, ufunc(self._real), lambda: CURVES[name])
        if name in BINARY:
            return computed(ufunc, *inputs, on_tracers=getattr(operator, BINARY[name]))
        if name not in ("maximum", "minimum"):
            refuse(f"uses {name}")
        return clipped(ufunc, self, inputs[1] if inputs[0] is self else inputs[0])

    def __array_function__(self, function: Any, _: Any, arguments: Any, options: Any) -> Any:
        if function.__name__ not in FUNCTIONS or "out" in options:
            refuse(f"uses {function.__name__}")
        return FUNCTIONS[function.__name__](function, *arguments, **options)


class Scalar(StandIn):
    """A column, as it stands for each of its cells in a function that is applied to them one by one."""

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self._real.tolist()[0])

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        refuse(f"uses {name}")


@dataclass
class Row:
    """A frame, as it stands for each of its rows."""

    _frame: StandIn

    def __getitem__(self, name: Any) -> Scalar:
        return Scalar(self._frame._real[name], self._frame._tracers[name])

    def __getattr__(self, name: str) -> Scalar:
        return refuse(f"uses {name} of a row") if hasattr(pd.Series, name) else self[name]


@dataclass
class Indexer:
    owner: StandIn
    name: str

    def __getitem__(self, key: Any) -> Any:
        return moved(lambda block: getattr(block, self.name)[constant(key)], self.owner)

    def __setitem__(self, key: Any, value: Any) -> None:
        moved(lambda block, new: operator.setitem(getattr(block, self.name), constant(key), new), self.owner, value)


def is_frame(block: StandIn) -> bool:
    return isinstance(block._real, pd.DataFrame)


def side(given: Any, name: str) -> Any:
    """The arguments, with this attribute in place of each stand-in."""
    if isinstance(given, StandIn | OfRows):
        return vars(given).get(name, given._real)
    if type(given) in (list, tuple):
        return type(given)(side(each, name) for each in given)
    return {key: side(each, name) for key, each in given.items()} if type(given) is dict else given


def stand_ins(given: Any) -> list[StandIn | OfRows]:
    if type(given) in (list, tuple, dict):
        return [found for each in (given.values() if type(given) is dict else given) for found in stand_ins(each)]
    return [given] if isinstance(given, StandIn | OfRows) else []


def constant(given: Any) -> Any:
    return refuse("lets one cell decide about another") if stand_ins(given) else given


def labelled(cells: Any, like: Any) -> Any:
    """An array in the container of `like`."""
    if isinstance(like, pd.DataFrame):
        return pd.DataFrame(cells, like.index, like.columns, dtype=cells.dtype)
    return pd.Series(cells, like.index, cells.dtype, like.name) if isinstance(like, pd.Series) else cells


def dtypes_of(real: Any) -> Any:
    """Of each cell, with NumPy's dtype in place of one that only adds missing cells to it."""
    dtypes = real.dtypes if isinstance(real, pd.DataFrame) else [real.dtype]
    return np.broadcast_to(np.array([getattr(each, "numpy_dtype", each) for each in dtypes], object), real.shape)


def rounded(real: Any, tracers: Any) -> Any:
    """After a computation that gave `real`."""
    narrow = dtypes_of(real) == np.dtype(np.float32)
    if not narrow.any():
        return tracers
    cells = tracers if isinstance(tracers, np.ndarray) else np.array(tracers, object)
    cells[narrow] = [tracer.in_float32() for tracer in cells[narrow]]
    return labelled(cells, real)


def stepped(block: StandIn, real: Any, steps: Callable[..., Any], *settings: Any) -> StandIn:
    """The result `real` of an operation on each cell. `steps` gives its steps, from the cell's own `settings`."""
    then = np.frompyfunc(lambda tracer, *some: tracer.then(*steps(*some)), 1 + len(settings), 1)
    cells = then(np.asarray(block._tracers, object), *(np.asarray(each, object) for each in settings))
    return type(block)(real, rounded(real, labelled(cells, real)))


def moved(function: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
    """For an operation that only chooses, arranges or labels cells."""
    real = function(*side(arguments, "_real"), **side(options, "_real"))
    if not stand_ins([arguments, options]):
        return real
    try:
        tracers = function(*side(arguments, "_tracers"), **side(options, "_tracers"))
    except (TypeError, ValueError, LookupError):
        refuse(MORE_THAN_ARITHMETIC)
    if real is None:
        return None
    if not getattr(real, "ndim", 0):
        refuse("takes a cell out of its row")
    is_locked = isinstance(tracers, np.ndarray) and not tracers.flags.writeable
    return StandIn(real, tracers.copy() if is_locked else tracers)


def computed(function: Callable[..., Any], /, *operands: Any, on_tracers: Any = None, **options: Any) -> StandIn:
    """For arithmetic, which the tracers do themselves once the container has paired them with their operands."""
    if options.keys() - {"axis"} or len(operands) != 2 or any(type(each) is OfRows for each in operands):
        refuse(MORE_THAN_ARITHMETIC)
    real = function(*side(operands, "_real"), **options)
    if any(dtype.kind not in "iufO" for dtype in dtypes_of(real).flat):
        refuse("computes with other things than numbers")
    tracers = (on_tracers or function)(*side(operands, "_tracers"), **options)
    kind = Scalar if Scalar in map(type, operands) else StandIn
    return kind(real, rounded(real, tracers))


def on_each(function: Callable[..., Any], block: StandIn, cell: float, arguments: Any, options: Any) -> Any:
    """What an operation makes of this number in each place."""
    return function(labelled(np.full(block._real.shape, cell), block._real), *arguments, **options)


def clipped(function: Callable[..., Any], block: StandIn, /, *arguments: Any, **options: Any) -> StandIn:
    constant([arguments, options])
    ends = [on_each(function, block, end, arguments, options) for end in (-np.inf, np.inf)]
    return stepped(block, function(block._real, *arguments, **options), lambda low, high: [Clip(low, high)], *ends)


def filled(function: Callable[..., Any], block: StandIn, /, *arguments: Any, **options: Any) -> StandIn:
    if len(constant([arguments, options])[0]) > 1 or options.keys() - {"value", "nan"}:
        refuse("fills a cell from other rows")
    gaps = labelled(np.full(block._real.shape, np.nan, float if function is np.nan_to_num else object), block._real)

    def steps(fill: Any) -> list[Step]:
        return [] if pd.isna(fill) else [Step("fill", float(fill) if isinstance(fill, Real) else np.nan)]

    return stepped(block, function(block._real, *arguments, **options), steps, function(gaps, *arguments, **options))


def flagged(function: Callable[..., Any], block: StandIn) -> StandIn:
    return stepped(block, function(block._real), lambda: [Step("multiply", 0), Step("fill", 1)])


def unflagged(function: Callable[..., Any], block: StandIn) -> StandIn:
    return stepped(block, function(block._real), lambda: [Step("multiply", 0), Step("add", 1), Step("fill", 0)])


def masked(test: str, _: Any, block: StandIn, cond: Any, other: Any) -> Any:
    """`where` and `mask` pass only as other words for `fillna`."""
    if not isinstance(cond, StandIn) or not np.array_equal(cond._tracers, getattr(block, test)()._tracers):
        refuse("lets one cell decide about another")
    return block.fillna(other)


def replaced(function: Callable[..., Any], block: StandIn, /, *arguments: Any, **options: Any) -> StandIn:
    """Only levels may be replaced, so a column of numbers must be out of its reach."""
    old = constant([arguments, options])[0][0] if arguments else options["to_replace"]
    if len(arguments) + len(options) < 2 and not isinstance(old, dict):
        refuse("fills a cell from other rows")
    if old is np.nan:
        return filled(lambda real, new: real.fillna(new), block, arguments[1] if arguments[1:] else options["value"])
    reached: Any = True
    if is_frame(block) and isinstance(old, dict) and all(isinstance(each, dict) for each in old.values()):
        reached = block._real.columns.isin(list(old))
    elif all(isinstance(each, str) for each in (old if isinstance(old, list) else [old])):
        reached = np.vectorize(lambda dtype: dtype.kind not in "iuf")(dtypes_of(block._real))
    return stepped(block, function(block._real, *arguments, **options), lambda is_so: [RECODE] * is_so, reached)


def cast_steps(before: Any, after: Any) -> list[AnyStep]:
    if before.kind in "mM" and after != before:
        refuse(f"casts a column of {before}")
    if after in (np.dtype(object), np.dtype(np.float64)) or isinstance(after, pd.CategoricalDtype):
        return [] if getattr(after, "categories", None) is None else [RECODE]
    if after.kind in "iu" or after == np.float32:
        return [TO_FLOAT32 if after == np.float32 else Step("round_to_zero")]
    return [TO_TEXT] if pd.api.types.is_string_dtype(after) else [RECODE]


def converted(function: Callable[..., Any], block: Any, /, dtype: Any = None, **options: Any) -> Any:
    """For an operation that changes the container, and the dtype if one is given."""
    if not isinstance(block, StandIn):
        block = moved(function, block, **options)
        return block if dtype is None else block.astype(dtype)
    if options.keys() - {"accept_sparse", "copy", "ensure_2d", "ensure_all_finite", "force_all_finite", "order"}:
        refuse("converts its input with options")
    real = function(block._real, **options) if dtype is None else function(block._real, dtype=dtype, **options)
    if real is block._real and dtype is None:
        return block
    if isinstance(dtype, list | tuple) or (isinstance(dtype, str) and dtype == "numeric"):
        # scikit-learn's check_array may choose the dtype.
        dtype = None if (dtypes_of(block._real) == real.dtype).all() else real.dtype
    before = dtypes_of(block._real)
    asked = [dtype.get(name) for name in getattr(real, "columns", dtype)] if isinstance(dtype, dict) else [dtype]

    def steps(old: Any, new: Any) -> list[AnyStep]:
        return [] if new is None else cast_steps(old, pd.api.types.pandas_dtype(new))

    return stepped(block, real, steps, before, np.fromiter(asked, object))


def added_up(
    function: Callable[..., Any], block: StandIn, /, axis: Any = None, *, keepdims: bool = False, is_mean: bool = False
) -> StandIn:
    if axis not in (1, -1, "columns") or block._real.ndim != 2:
        refuse("adds up several rows")
    real = function(block._real, axis=axis)
    # pandas passes over a missing cell. In a mean, that changes the other cells' weights, which no tracer shows.
    cells = np.asarray((block.fillna(0) if is_frame(block) and not is_mean else block)._tracers, object)
    sums = cells.sum(axis=1) / cells.shape[1] if is_mean else cells.sum(axis=1)
    result = StandIn(real, rounded(real, labelled(sums, real)))
    return moved(np.reshape, result, (-1, 1)) if keepdims else result


def subtracted(function: Callable[..., Any], block: StandIn, /, **options: Any) -> StandIn:
    result = moved(function, block, **options)
    return StandIn(result._real, rounded(result._real, result._tracers))


def selected(function: Callable[..., Any], block: StandIn, /, *arguments: Any, **options: Any) -> Any:
    return block[function(block._real, *arguments, **options).columns]


def assigned(_: Any, block: StandIn, /, **columns: Any) -> StandIn:
    result: StandIn = block.copy()
    for name, column in columns.items():
        result[name] = column(result) if callable(column) else column
    return result


def mapped(function: Callable[..., Any], block: StandIn, inner: Any) -> StandIn:
    """For an operation that hands each cell to the function `inner`, or looks it up there."""
    real = function(block._real, constant(inner))
    if not callable(inner):
        return stepped(block, real, lambda: [RECODE])
    columns = [column for _, column in block.items()] if is_frame(block) else [block]
    return gathered(real, [inner(Scalar(column._real, column._tracers)) for column in columns])


def applied(function: Callable[..., Any], block: StandIn, inner: Any, axis: Any = 0) -> StandIn:
    if not callable(inner):
        refuse(f"uses {inner}")
    if not is_frame(block):
        return mapped(function, block, inner)
    results = [inner(Row(block))] if axis in (1, "columns") else [inner(column) for _, column in block.items()]
    return gathered(function(block._real, inner, axis=axis), results)


def gathered(real: Any, columns: list[Any]) -> StandIn:
    if not all(isinstance(column, StandIn) for column in columns):
        refuse("gives a column that does not follow from a cell by arithmetic")
    cells = np.column_stack([np.asarray(column._tracers, object) for column in columns])
    return StandIn(real, labelled(cells.reshape(real.shape), real))


METHODS: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(["copy", "drop", "filter", "flatten", "get", "insert", "join", "pop", "ravel", "reindex"], moved),
    **dict.fromkeys(["add_prefix", "add_suffix", "rename", "reset_index", "reshape", "set_axis", "squeeze"], moved),
    **dict.fromkeys(["rename_axis", "sort_index", "to_frame", "transpose"], moved),
    **dict.fromkeys(["add", "div", "divide", "dot", "mul", "multiply", "pow", "sub", "subtract", "truediv"], computed),
    **dict.fromkeys(["radd", "rmul", "rsub"], computed),
    **dict.fromkeys(["astype", "to_numpy", "toarray", "todense", "tocsc", "tocsr"], converted),
    **dict.fromkeys(["convert_dtypes", "infer_objects"], converted),
    **dict.fromkeys(["isna", "isnull"], flagged),
    **dict.fromkeys(["notna", "notnull"], unflagged),
    **dict.fromkeys(["applymap", "map"], mapped),
    "abs": lambda _, block: abs(block),
    "apply": applied,
    "assign": assigned,
    "clip": clipped,
    "fillna": filled,
    "items": lambda _, block: [(name, block.iloc[:, place]) for place, name in enumerate(block)],
    "keys": lambda _, block: block.columns,
    "mask": partial(masked, "isna"),
    "mean": partial(added_up, is_mean=True),
    "pipe": lambda _, block, inner, *arguments, **options: inner(block, *arguments, **options),
    "replace": replaced,
    "select_dtypes": selected,
    "sum": added_up,
    "transform": lambda function, block, inner: applied(lambda real, f, **_: function(real, f), block, inner),
    "where": partial(masked, "notna"),
}
FUNCTIONS: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(["append", "atleast_2d", "column_stack", "concatenate", "copy", "delete", "empty_like"], moved),
    **dict.fromkeys(["expand_dims", "hstack", "ravel", "reshape", "squeeze", "stack", "take", "transpose"], moved),
    **dict.fromkeys(["vstack", "zeros_like"], moved),
    **{name: METHODS[name] for name in ["clip", "dot", "mean", "sum"]},
    "diff": subtracted,
    "nan_to_num": filled,
    "ndim": lambda _, block: block.ndim,
    "where": lambda _, cond, other, block: masked("isna", _, block, cond, other).to_numpy(),
}
"""NumPy's. Each handler, here and in METHODS, takes the real operation and then its arguments."""


def call_method(block: StandIn, name: str, /, *arguments: Any, **options: Any) -> Any:
    def function(container: Any, /, *some: Any, **more: Any) -> Any:
        return getattr(container, name)(*some, **more)

    is_in_place = name != "assign" and options.pop("inplace", False)
    result = METHODS[name](function, block, *arguments, **options)
    return vars(block).update(vars(result)) if is_in_place else result


def define_operators() -> None:
    """Python looks for these on the class, where `__getattr__` is not asked."""
    for name, ufunc in UNARY.items():
        setattr(StandIn, name, lambda self, ufunc=ufunc: ufunc(self))
    for name in BINARY.values():
        forward, in_place = getattr(operator, name), getattr(operator, f"i{name}")
        setattr(StandIn, f"__{name}__", lambda self, other, f=forward: computed(f, self, other))
        setattr(StandIn, f"__r{name}__", lambda self, other, f=forward: computed(f, other, self))
        setattr(StandIn, f"__i{name}__", lambda self, other, f=in_place: computed(f, self, other))
    refused = "and array bool eq float floordiv format ge gt hash int invert le len lt mod ne or repr round str xor"
    for name in refused.split():
        setattr(StandIn, f"__{name}__", lambda *_, **__: refuse(MORE_THAN_ARITHMETIC))


define_operators()
