"""Repeated matrix products, and the Array API's forms of some of the top level's functions."""

from __future__ import annotations

import functools
import math
import operator
from typing import TYPE_CHECKING, Any

from numpy.linalg import LinAlgError

from plait import _core, _functions
from plait._functions.arguments import as_array
from plait._linalg.arguments import check_square, linalg_function

if TYPE_CHECKING:
    from collections.abc import Sequence

    from numpy.typing import ArrayLike, DTypeLike

    from plait._core import ndarray

    Cuts = dict[tuple[int, int], int]

__all__ = [
    "cross",
    "diagonal",
    "matmul",
    "matrix_power",
    "matrix_transpose",
    "multi_dot",
    "outer",
    "tensordot",
    "trace",
    "vecdot",
]


@linalg_function
def matrix_power(a: ArrayLike, n: int) -> ndarray:
    """A square matrix to a whole power, which may be negative."""
    square, exponent = as_array(a), operator.index(n)
    check_square("matrix_power", square)
    if exponent == 0:
        return _core.full_like(square, _core.eye(square.shape[-1], dtype=square.dtype))
    if exponent < 0:
        square = _core.linalg_inv(square)
    power = square
    for digit in f"{abs(exponent):b}"[1:]:
        power = power @ power @ square if digit == "1" else power @ power
    return power


@functools.lru_cache
def _cheapest_cuts(*shapes: tuple[int, ...]) -> Cuts:
    """Where to cut each half-open run of factors, to make the fewest multiplications."""
    first, *inner, last = shapes
    if not {len(first), len(last)} <= {1, 2} or any(len(shape) != 2 for shape in inner):
        raise LinAlgError(f"multi_dot: expected matrices, or vectors at the ends; found {shapes}")
    extents = [math.prod(first[:-1]), *(shape[0] for shape in shapes[1:]), math.prod(last[1:])]
    count = len(shapes)
    costs = {(start, start + 1): 0 for start in range(count)}
    cuts = {}
    for length in range(2, count + 1):
        for start, stop in enumerate(range(length, count + 1)):
            size = extents[start] * extents[stop]
            costs[start, stop], cuts[start, stop] = min(
                (costs[start, cut] + costs[cut, stop] + size * extents[cut], cut)
                for cut in range(start + 1, stop)
            )
    return cuts


def _multiply_run(
    factors: list[ndarray], cuts: Cuts, start: int, stop: int, out: ndarray | None = None
) -> ndarray:
    if stop == start + 1:
        return factors[start]
    cut = cuts[start, stop]
    left, right = _multiply_run(factors, cuts, start, cut), _multiply_run(factors, cuts, cut, stop)
    return _core.dot(left, right, out)


@linalg_function
def multi_dot(arrays: Sequence[ArrayLike], *, out: ndarray | None = None) -> Any:
    """The product of matrices, in the cheapest order. The first and the last may be vectors."""
    factors = [as_array(array) for array in arrays]
    if len(factors) < 2:
        raise ValueError(f"multi_dot: expected two arrays or more; found {len(factors)}")
    if len(factors) == 2:
        return _core.dot(factors[0], factors[1], out)
    cuts = _cheapest_cuts(*[factor.shape for factor in factors])
    return _multiply_run(factors, cuts, 0, len(factors), out)


@linalg_function
def cross(x1: ArrayLike, x2: ArrayLike, /, *, axis: int = -1) -> Any:
    """The cross product of the 3-vectors along an axis."""
    a, b = as_array(x1), as_array(x2)
    if (a.shape[axis], b.shape[axis]) != (3, 3):
        raise ValueError(f"cross: axis {axis} must have length 3 in {a.shape} and in {b.shape}")
    return _functions.cross(a, b, axis=axis)


@linalg_function
def diagonal(x: ArrayLike, /, *, offset: int = 0) -> Any:
    """A read-only view of a diagonal of each matrix."""
    return _core.diagonal(as_array(x), offset, -2, -1)


@linalg_function
def trace(x: ArrayLike, /, *, offset: int = 0, dtype: DTypeLike | None = None) -> Any:
    """The sum along a diagonal of each matrix."""
    return _core.trace(as_array(x), offset, -2, -1, dtype)


@linalg_function
def outer(x1: ArrayLike, x2: ArrayLike, /) -> ndarray:
    """Each element of one vector times each of another."""
    a, b = as_array(x1), as_array(x2)
    if (a.ndim, b.ndim) != (1, 1):
        raise ValueError(f"outer: expected two vectors; found shapes {a.shape} and {b.shape}")
    return a[:, None] * b


@linalg_function
def matmul(x1: ArrayLike, x2: ArrayLike, /) -> ndarray:
    """The matrix product, over the last two axes."""
    return _core.matmul(as_array(x1), as_array(x2))


@linalg_function
def matrix_transpose(x: ArrayLike, /) -> ndarray:
    """A view with the last two axes swapped."""
    return _functions.matrix_transpose(as_array(x))


@linalg_function
def tensordot(x1: ArrayLike, x2: ArrayLike, /, *, axes: Any = 2) -> Any:
    """The sum of products over pairs of axes."""
    return _functions.tensordot(as_array(x1), as_array(x2), axes)


@linalg_function
def vecdot(x1: ArrayLike, x2: ArrayLike, /, *, axis: int = -1) -> Any:
    """The dot product of the vectors along an axis, of which the first is conjugated."""
    return _functions.vecdot(as_array(x1), as_array(x2), axis=axis)
