"""Turns a call of one of NumPy's functions on symbols into nodes.

Most functions have an operation of their own name, and need only their arguments matched to it.
"""

from __future__ import annotations

import functools
import inspect
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy

import plait
from plait import _core
from plait._fallback import Recorder
from plait.sym import _native
from plait.sym._building import call, node, parameters_of

if TYPE_CHECKING:
    from plait.sym._symbol import Symbol

_SYNONYMS = {
    "amax": "max",
    "amin": "min",
    "around": "round",
    "concat": "concatenate",
    "cumulative_prod": "cumprod",
    "cumulative_sum": "cumsum",
    "lib.stride_tricks.sliding_window_view": "sliding_window_view",
    "ndarray.clip": "clip",
    "ndarray.dot": "dot",
    "ndarray.take": "take",
    "permute_dims": "transpose",
}

# The first parameters always correspond, and so do those of one name.
_RENAMED = {
    "clip": {"a_min": "min", "a_max": "max"},
    "eye": {"M": "columns"},
    "matmul": {"x2": "b"},
    "searchsorted": {"v": "values"},
    "split": {"indices_or_sections": "sections"},
    "array_split": {"indices_or_sections": "sections"},
    "std": {"correction": "ddof"},
    "var": {"correction": "ddof"},
    "where": {"x": "x1", "y": "x2"},
}

# For these an axis of None means the flattened array, where their operations take it for unset.
_FLATTENING = frozenset({"argpartition", "argsort", "concatenate", "partition", "sort"})


def _diff(a: Any, n: int = 1, axis: int = -1) -> Symbol:
    along = call("moveaxis", a, axis, 0)
    for _ in range(n):
        along = index(along, slice(1, None)) - index(along, slice(-1))
    return call("moveaxis", along, 0, axis)


def _norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Symbol:
    if ord is not None and not isinstance(axis, int):
        raise TypeError("linalg.norm of a symbol takes `ord` only with one axis")
    return call("vector_norm", x, ord, axis, keepdims)


def _trace(a: Any, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: Any = None) -> Symbol:
    return call("sum", call("diagonal", a, offset, axis1, axis2), -1, dtype=dtype)


_COMPOSED: dict[str, Callable[..., Symbol]] = {
    "diff": _diff,
    "linalg.diagonal": lambda x, offset=0: call("diagonal", x, offset, -2, -1),
    "linalg.norm": _norm,
    "linalg.pinv": lambda a, rcond=1e-15: call("pinv", a, rcond),
    "trace": _trace,
}


@functools.cache
def _signature(name: str) -> inspect.Signature | None:
    """None for a ufunc, whose operands go by position."""
    function = operator.attrgetter(name)(plait)
    return None if isinstance(function, _core.ufunc) else inspect.signature(function)


def _is_default(value: Any, parameter: inspect.Parameter) -> bool:
    default = parameter.default
    return value is default or (type(value) is type(default) and bool(value == default))


def _match(name: str, operation: str, bound: inspect.BoundArguments) -> dict[str, Any]:
    known = parameters_of(operation)
    renamed = {next(iter(bound.signature.parameters)): next(iter(known))}
    renamed |= _RENAMED.get(operation, {})
    bound.apply_defaults()
    arguments: dict[str, Any] = {}
    for key, value in bound.arguments.items():
        target = renamed.get(key, key)
        if _is_default(value, bound.signature.parameters[key]):
            if target in known and value is not Ellipsis:
                arguments.setdefault(target, value)
        elif target in known:
            arguments[target] = value
        elif (operation, key) == ("searchsorted", "side") and value == "right":
            arguments["right"] = True
        else:
            raise TypeError(f"{name} of a symbol doesn't take this {key}")
    return arguments


def _adapted(operation: str, arguments: dict[str, Any]) -> Symbol:
    """Covers what one function of NumPy's does by several operations."""
    if operation in _FLATTENING and arguments["axis"] is None:
        if operation == "concatenate":
            arguments["arrays"] = [call("ravel", array) for array in arguments["arrays"]]
        else:
            arguments["x"] = call("ravel", arguments["x"])
    elif operation == "arange":
        if arguments["stop"] is None:
            arguments["start"], arguments["stop"] = None, arguments["start"]
        for key, default in (("start", 0), ("step", 1)):
            arguments[key] = default if arguments[key] is None else arguments[key]
    elif operation == "clip" and (arguments["min"] is None or arguments["max"] is None):
        x, low, high = arguments["x"], arguments["min"], arguments["max"]
        if low is not None:
            return call("maximum", x, low)
        return call("copy", x) if high is None else call("minimum", x, high)
    elif operation in ("split", "array_split") and numpy.iterable(arguments["sections"]):
        return call("split_at", arguments["x"], arguments["sections"], arguments["axis"])
    return node(operation, (), arguments)


def _operation_for(name: str) -> str:
    return _SYNONYMS.get(name, name.removeprefix("linalg."))


def is_recordable(name: str) -> bool:
    return name in _COMPOSED or _native.is_operation(_operation_for(name))


def record(name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Symbol:
    """`name` is the function's, as "sum" or "linalg.solve"."""
    if name in _COMPOSED:
        return _COMPOSED[name](*args, **kwargs)
    operation = _operation_for(name)
    if not _native.is_operation(operation):
        raise TypeError(
            f"plait.{name} doesn't take symbols. Call it on arrays, in a function that"
            " plait.sym.trace captures"
        )
    signature = _signature(name) if "." in name or name in vars(plait) else None
    if signature is not None:
        return _adapted(operation, _match(name, operation, signature.bind(*args, **kwargs)))
    if (
        kwargs.keys() - {"out"}
        or kwargs.get("out") is not None
        or len(args) > len(parameters_of(operation))
    ):
        raise TypeError(f"{name} of a symbol takes only its operands, and can't write to an array")
    return node(operation, args, {})


def _index_item(item: Any) -> Any:
    if item is Ellipsis:
        return "..."
    if isinstance(item, slice):
        bounds = (item.start, item.stop, item.step)
        return [n if n is None or isinstance(n, Recorder) else operator.index(n) for n in bounds]
    if item is None or type(item) is int or isinstance(item, Recorder):
        return item
    array = _core.asarray(item, numpy.int64 if isinstance(item, list) and not item else None)
    if not isinstance(array, _core.ndarray) or array.dtype.kind not in "biu":
        raise IndexError(f"only integers, slices, None, ... and arrays are indices, not {item!r}")
    return int(array) if array.ndim == 0 and array.dtype.kind != "b" else array


def index_items(key: Any) -> list[Any]:
    return [_index_item(item) for item in (key if isinstance(key, tuple) else (key,))]


def index(symbol: Symbol, key: Any) -> Symbol:
    return call("index", symbol, index_items(key))
