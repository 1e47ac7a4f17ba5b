"""Linear algebra. The names are those of `numpy.linalg`, which runs all but the norms."""

import math as _math
import typing as _typing

import numpy as _numpy

from plait import _core, _fallback, _mirror

if _typing.TYPE_CHECKING:
    from numpy.typing import ArrayLike

__all__ = list(_numpy.linalg.__all__)

_SINGULAR_VALUE_ORDERS = (2, -2, "nuc")


def _root(total: _core.ndarray, order: float) -> _core.ndarray:
    """`total ** (1 / order)`. A root is infinitely steep at 0, where a norm's gradient is 0."""
    root = _core.sqrt(total) if order == 2 else total ** (1 / float(order))
    return _core.where(total == 0, 0, root) if order > 0 else root


def _euclidean(x: _core.ndarray, axes: tuple[int, ...]) -> _core.ndarray:
    squares = x.real * x.real + x.imag * x.imag if x.dtype.kind == "c" else x * x
    return _root(squares.sum(axes, keepdims=True), 2)


def _vector_norm(x: _core.ndarray, order: float | str | None, axis: int) -> _core.ndarray:
    if isinstance(order, str):
        raise ValueError(f"norm: {order!r} is not an order for vectors")
    if order is None or order == 2:
        return _euclidean(x, (axis,))
    if order == 0:
        return (x != 0).sum(axis, dtype=x.real.dtype, keepdims=True)
    if order == 1:
        return abs(x).sum(axis, keepdims=True)
    if order == _math.inf:
        return abs(x).max(axis, keepdims=True, initial=0)
    if order == -_math.inf:
        return abs(x).min(axis, keepdims=True)
    return _root((abs(x) ** float(order)).sum(axis, keepdims=True), order)


def _matrix_norm(
    x: _core.ndarray, order: float | str | None, rows: int, columns: int
) -> _core.ndarray:
    if order in (None, "fro", "f"):
        return _euclidean(x, (rows, columns))
    if isinstance(order, str) or abs(order or 0) not in (1, _math.inf):
        raise ValueError(f"norm: {order!r} is not an order for matrices")
    summed, compared = (rows, columns) if order in (1, -1) else (columns, rows)
    sums = abs(x).sum(summed, keepdims=True)
    if order in (1, _math.inf):
        return sums.max(compared, keepdims=True, initial=0)
    return sums.min(compared, keepdims=True)


def norm(
    x: "ArrayLike",
    ord: float | str | None = None,
    axis: int | tuple[int, ...] | None = None,
    keepdims: bool = False,
) -> _typing.Any:
    """The norm of the vectors along one axis, or of the matrices along two.

    With neither `ord` nor `axis` it is the 2-norm of all the elements. Its gradient at 0 is 0.
    """
    array = _core.asarray(x)
    count = array.ndim if axis is None else len(axis) if isinstance(axis, tuple) else 1
    if not isinstance(array, _core.ndarray) or (count == 2 and ord in _SINGULAR_VALUE_ORDERS):
        return _fallback.call("linalg.norm", _numpy.linalg.norm, (x, ord, axis, keepdims))
    if array.dtype.kind not in "fc":
        array = array.astype(float)

    given = range(array.ndim) if axis is None else axis
    axes = _numpy.lib.array_utils.normalize_axis_tuple(given, array.ndim)
    if axis is None and ord is None:
        result = _euclidean(array, axes)
    elif count == 1:
        result = _vector_norm(array, ord, *axes)
    elif count == 2:
        result = _matrix_norm(array, ord, *axes)
    else:
        raise ValueError(f"norm: an order needs one axis or two, found {count}")
    if not keepdims:
        result = result.squeeze(axes)
    return result[()] if result.ndim == 0 else result


def __getattr__(name: str) -> _typing.Any:
    return _mirror.adopt(globals(), _numpy.linalg, name)


def __dir__() -> list[str]:
    return __all__
