"""NumPy's functions that plait composes from an array's shape, composed here without one.

Their parameters have NumPy's names. `sym.trace` knows shapes, and so needs none of this.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy

import plait
from plait._fallback import Recorder
from plait._functions import joining
from plait._functions.arguments import listed
from plait.sym import _recording
from plait.sym._building import call
from plait.sym._einsum import einsum

if TYPE_CHECKING:
    from plait.sym._symbol import Symbol


def _array(object: Any, dtype: Any = None) -> Any:
    if isinstance(object, list | tuple):
        object = call("stack", [_array(item) for item in object])
    return call("copy", object) if dtype is None else call("astype", object, dtype)


def _asarray(a: Any, dtype: Any = None) -> Any:
    return a if isinstance(a, Recorder) and dtype is None else _array(a, dtype)


def _atleast_3d(x: Any) -> Any:
    return call("atleast_nd", call("atleast_nd", x, 2).T, 3).T


def _column_stack(tup: Sequence[Any]) -> Any:
    return call("concatenate", [call("atleast_nd", call("transpose", x), 2).T for x in tup], 1)


def _pad(array: Any, pad_width: Any, mode: str = "constant", *, constant_values: Any = 0) -> Any:
    if mode not in ("constant", "edge", "reflect", "symmetric", "wrap"):
        raise TypeError(f"pad of a symbol doesn't take mode {mode!r}")
    if not isinstance(constant_values, Recorder) and numpy.ndim(constant_values) > 0:
        raise TypeError("pad of a symbol takes only one constant value")
    rows = listed(pad_width)
    pairs = [listed(row) for row in (rows if numpy.iterable(rows[0]) else [rows])]
    return call("pad", array, [p * 2 if len(p) == 1 else p for p in pairs], mode, constant_values)


def _tile(A: Any, reps: Any) -> Any:
    counts = listed(reps)
    tiled = call("atleast_nd", A, len(counts))
    for axis, count in enumerate(counts, -len(counts)):
        length = call("size", tiled, axis)
        tiled = call("take", tiled, call("arange", 0, length * count, 1) % length, axis)
    return tiled


def _roll(a: Any, shift: Any, axis: Any = None) -> Any:
    shifts, axes = listed(shift), listed(axis)
    for step, along in zip(
        shifts * (len(axes) if len(shifts) == 1 else 1),
        axes * (len(shifts) if len(axes) == 1 else 1),
        strict=True,
    ):
        a = call("roll", a, step, along)
    return a


def _rot90(m: Any, k: int = 1, axes: Sequence[int] = (0, 1)) -> Any:
    first, second = axes
    turned = call("flip", m, [(), (second,), (first, second), (first,)][k % 4])
    return call("swapaxes", turned, first, second) if k % 2 else turned


def _tensordot(a: Any, b: Any, axes: Any = 2) -> Any:
    first, second = axes if numpy.iterable(axes) else (range(-axes, 0), range(axes))
    return call("tensordot", a, b, first, second)


def _median(a: Any, axis: int | None = None, *, keepdims: bool = False) -> Any:
    if numpy.iterable(axis) or (axis is None and keepdims):
        raise TypeError("median of a symbol takes one axis, or none and no keepdims")
    lines = call("ravel", a) if axis is None else call("moveaxis", a, axis, -1)
    ordered, count = call("sort", lines), call("size", lines, -1)
    middle = ordered[..., (count - 1) // 2 : count // 2 + 1].mean(-1)
    median = call("where", call("isnan", lines).any(-1), numpy.nan, middle)
    return call("expand_dims", median, axis) if keepdims else median


def _average(a: Any, axis: Any = None, weights: Any = None, *, keepdims: bool = False) -> Any:
    if weights is not None:
        raise TypeError("average of a symbol takes no weights; multiply by them")
    return call("mean", a, axis, keepdims)


def _nansum(a: Any, axis: Any = None, dtype: Any = None, *, keepdims: bool = False) -> Any:
    return call("sum", call("where", call("isnan", a), False, a), axis, keepdims, dtype)


def _nanmean(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    mean = _nansum(a, axis, keepdims=keepdims) / call("sum", ~call("isnan", a), axis, keepdims)
    return call("astype_like", mean, call("mean", a))


def _count_nonzero(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    return call("sum", call("not_equal", a, 0), axis, keepdims)


def _ptp(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    return call("max", a, axis, keepdims) - call("min", a, axis, keepdims)


def _fold(operation: str) -> Callable[..., Any]:
    return lambda array, axis=0, *, keepdims=False: call(operation, array, axis, keepdims)


_COMPOSITIONS: dict[str, Callable[..., Any]] = {
    "add.reduce": _fold("sum"),
    "append": lambda arr, values, axis=None: plait.concatenate([arr, values], axis),
    "array": _array,
    "asarray": _asarray,
    "atleast_1d": lambda x: call("atleast_nd", x, 1),
    "atleast_2d": lambda x: call("atleast_nd", x, 2),
    "atleast_3d": _atleast_3d,
    "average": _average,
    "column_stack": _column_stack,
    "count_nonzero": _count_nonzero,
    "divmod": lambda x1, x2: (call("floor_divide", x1, x2), call("remainder", x1, x2)),
    "dsplit": joining.dsplit,
    "dstack": lambda tup: call("concatenate", list(map(_atleast_3d, tup)), 2),
    "einsum": einsum,
    "fix": lambda x: call("trunc", x),
    "fliplr": lambda m: call("flip", m, 1),
    "flipud": lambda m: call("flip", m, 0),
    "hsplit": joining.hsplit,
    "inner": lambda a, b: _tensordot(a, b, (-1, -1)),
    "maximum.reduce": _fold("max"),
    "median": _median,
    "minimum.reduce": _fold("min"),
    "multiply.reduce": _fold("prod"),
    "nanmean": _nanmean,
    "nansum": _nansum,
    "ndarray.__getitem__": _recording.index,
    "pad": _pad,
    "ptp": _ptp,
    "roll": _roll,
    "rot90": _rot90,
    "tensordot": _tensordot,
    "tile": _tile,
    "vdot": lambda a, b: call("dot", call("ravel", call("conjugate", a)), call("ravel", b)),
    "vsplit": joining.vsplit,
}


def record(name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Symbol:
    """Adds the nodes for a call of NumPy's function `name`."""
    if (composition := _COMPOSITIONS.get(name)) is None:
        return _recording.record(name, args, kwargs)
    try:
        bound = inspect.signature(composition).bind(*args, **kwargs)
    except TypeError as error:
        raise TypeError(f"{name} of a symbol doesn't take these arguments: {error}") from None
    made: Symbol = composition(*bound.args, **bound.kwargs)
    return made
