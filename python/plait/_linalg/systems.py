"""Solving linear systems, and inverting matrices."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy
from numpy.linalg import LinAlgError

from plait import _core, _numpy_changes
from plait._functions.arguments import as_array
from plait._linalg.arguments import linalg_function
from plait._linalg.factors import svd

if TYPE_CHECKING:
    from collections.abc import Iterable

    from numpy.typing import ArrayLike

    from plait._core import ndarray

__all__ = ["inv", "lstsq", "matrix_rank", "pinv", "solve", "tensorinv", "tensorsolve"]

_DEFAULT_RCOND = 1e-15  # NumPy's, whatever the dtype.
_NOT_GIVEN: Any = vars(numpy)["_NoValue"]


@linalg_function
def solve(a: ArrayLike, b: ArrayLike) -> ndarray:
    """`x`, for which `a @ x` is `b`. Only a 1-d `b` is a vector; others are matrices."""
    return _core.linalg_solve(as_array(a), as_array(b))


@linalg_function
def inv(a: ArrayLike) -> ndarray:
    """The inverse of a matrix, or of each in a stack."""
    return _core.linalg_inv(as_array(a))


@linalg_function
def lstsq(
    a: ArrayLike, b: ArrayLike, rcond: float | None = None
) -> tuple[ndarray, ndarray, ndarray, ndarray]:
    """The shortest `x` that brings `a @ x` nearest to `b`, the squared residuals, and the rank and
    singular values of `a`. Those up to `rcond` times the largest count as zero.
    """
    return _core.linalg_lstsq(as_array(a), as_array(b), rcond)


def _rounding_level(a: ndarray) -> Any:
    """The singular values that rounding alone could make, as a part of the largest."""
    return (
        max(a.shape[-2:], default=0) * numpy.finfo(a.dtype if a.dtype.kind in "fc" else float).eps
    )


@linalg_function
def pinv(
    a: ArrayLike,
    rcond: ArrayLike | None = None,
    hermitian: bool = False,
    *,
    rtol: ArrayLike | None = _NOT_GIVEN,
) -> ndarray:
    """The pseudo-inverse. Singular values up to `rcond` times the largest count as zero.

    `rtol` is the Array API's name for `rcond`. If it is None, the bound suits the dtype and size.
    """
    array = as_array(a)
    if rtol is _NOT_GIVEN:
        rtol = _DEFAULT_RCOND if rcond is None else rcond
    elif rcond is not None:
        raise ValueError("pinv: give either rcond or rtol, not both")
    bound = _rounding_level(array) if rtol is None else rtol
    if array.size == 0 and array.dtype.kind in "biu" and _numpy_changes.EMPTY_PINV_IS_INEXACT:
        array = array.astype(float)
    return _core.linalg_pinv(array, as_array(bound), hermitian)


@linalg_function
def matrix_rank(
    A: ArrayLike,
    tol: ArrayLike | None = None,
    hermitian: bool = False,
    *,
    rtol: ArrayLike | None = None,
) -> Any:
    """The number of singular values above `tol`, or above `rtol` times the largest."""
    if tol is not None and rtol is not None:
        raise ValueError("matrix_rank: give either tol or rtol, not both")
    array = as_array(A)
    if array.ndim < 2:
        return int(array.any())
    values = svd(array, compute_uv=False, hermitian=hermitian)
    if tol is None:
        tol = values.max(-1, initial=0) * as_array(_rounding_level(array) if rtol is None else rtol)
    return (values > as_array(tol)[..., None]).sum(-1)


@linalg_function
def tensorsolve(a: ArrayLike, b: ArrayLike, axes: Iterable[int] | None = None) -> ndarray:
    """`x`, for which `tensordot(a, x, x.ndim)` is `b`, once `axes` have moved to the end of `a`."""
    tensor, side = as_array(a), as_array(b)
    if axes is not None:
        last = tuple(axes)
        tensor = _core.moveaxis(tensor, last, tuple(range(-len(last), 0)))
    shape = tensor.shape[side.ndim :]
    order = math.prod(shape)
    if tensor.size != order * order:
        raise LinAlgError(
            f"tensorsolve: the first {side.ndim} axes of shape {tensor.shape} must span as many"
            " elements as the rest"
        )
    return _core.linalg_solve(tensor.reshape(order, order), side.ravel()).reshape(shape)


@linalg_function
def tensorinv(a: ArrayLike, ind: int = 2) -> ndarray:
    """The inverse of `a` as a matrix whose rows are its first `ind` axes."""
    tensor = as_array(a)
    if ind <= 0:
        raise ValueError(f"tensorinv: ind must be positive; found {ind}")
    rows, columns = tensor.shape[:ind], tensor.shape[ind:]
    return _core.linalg_inv(tensor.reshape(math.prod(columns), -1)).reshape(columns + rows)
