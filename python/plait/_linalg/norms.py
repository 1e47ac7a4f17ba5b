"""Norms of vectors and matrices, and condition numbers."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from numpy.lib.array_utils import normalize_axis_tuple
from numpy.linalg import LinAlgError

from plait import _core, _numpy_changes
from plait._functions.arguments import as_array, deliver
from plait._linalg.arguments import linalg_function

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from plait._core import ndarray

    Order = float | str | None
    Axes = int | tuple[int, ...] | None

__all__ = ["cond", "matrix_norm", "norm", "vector_norm"]


def _vector_norm(x: ndarray, order: Order, axis: Axes, keepdims: bool) -> ndarray:
    if isinstance(order, str):
        raise ValueError(f"norm: {order!r} is not an order for vectors")
    return _core.linalg_vector_norm(x, 2 if order is None else order, axis, keepdims)


def _matrix_norm(x: ndarray, order: Order, axis: tuple[int, ...], keepdims: bool) -> Any:
    axes = normalize_axis_tuple(axis, x.ndim)
    if order in (None, "fro", "f"):
        return _core.linalg_vector_norm(x, 2, axes, keepdims)

    matrices = _core.moveaxis(x, axes, (-2, -1))
    if order in (2, -2, "nuc"):
        # They are never negative, but `absolute` gives one that is 0 a derivative of 0.
        parts = _core.absolute(_core.linalg_svdvals(matrices))
    elif order in (1, -1, math.inf, -math.inf):
        parts = _core.linalg_vector_norm(matrices, 1, -2 if order in (1, -1) else -1, False)
    else:
        raise ValueError(f"norm: {order!r} is not an order for matrices")

    if order == "nuc":
        result = parts.sum(-1)
    else:
        result = parts.max(-1, initial=0) if order in (1, 2, math.inf) else parts.min(-1)
    return _core.expand_dims(result, axes) if keepdims else deliver(result)


@linalg_function
def norm(x: ArrayLike, ord: Order = None, axis: Axes = None, keepdims: bool = False) -> Any:
    """The norm of the vectors along one axis, or of the matrices along two.

    With neither `ord` nor `axis` it is the 2-norm of all the elements. Its gradient at 0 is 0.
    """
    array = as_array(x)
    if axis is None and ord is None:
        return _core.linalg_vector_norm(array, 2, None, keepdims)
    if axis is None:
        axis = tuple(range(array.ndim))
    elif not isinstance(axis, tuple):
        axis = (int(axis),)
    if len(axis) == 1:
        return _vector_norm(array, ord, axis, keepdims)
    if len(axis) == 2:
        return _matrix_norm(array, ord, axis, keepdims)
    raise ValueError(f"norm: an order needs one axis or two, found {len(axis)}")


@linalg_function
def vector_norm(
    x: ArrayLike, /, *, axis: Axes = None, keepdims: bool = False, ord: float = 2
) -> ndarray:
    """The norm of the elements along any axes, or of all, taken as one vector."""
    return _vector_norm(as_array(x), ord, axis, keepdims)


@linalg_function
def matrix_norm(x: ArrayLike, /, *, keepdims: bool = False, ord: Order = "fro") -> Any:
    """The norm of a matrix, or of each in a stack."""
    return _matrix_norm(as_array(x), ord, (-2, -1), keepdims)


@linalg_function
def cond(x: ArrayLike, p: Order = None) -> Any:
    """A matrix's norm times its inverse's, by default for order 2. A singular one's is infinite."""
    array = as_array(x)
    if array.ndim < 2 or 0 in array.shape[-2:]:
        raise LinAlgError(f"cond: an array of shape {array.shape} has no condition number")
    has_nan = _core.isnan(array).any((-2, -1))
    if _numpy_changes.COND_TAKES_NAN and array.dtype.kind in "fc":
        array = _core.where(has_nan[..., None, None], 0, array)  # The ratio is then NaN, by 0 / 0.
    if p in (None, 2, -2):
        values = _core.linalg_svdvals(array)
        largest, least = values[..., 0], values[..., -1]
        ratio = least / largest if p == -2 else largest / least
    else:
        inverse = _core.linalg_inv(array, nan_if_singular=True)
        is_singular = _core.isnan(inverse).any((-2, -1))
        # A singular value decomposition would refuse NaN.
        inverse = _core.where(is_singular[..., None, None], 0, inverse)
        ratio = _core.where(
            is_singular, math.nan, matrix_norm(array, ord=p) * matrix_norm(inverse, ord=p)
        )
    is_infinite = _core.isnan(ratio) & ~has_nan
    return deliver(_core.where(is_infinite, math.inf, ratio))
