"""The diagonals and triangles of matrices."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Any

from plait import _core
from plait._functions.arguments import NotNative, as_array, as_target, composition
from plait._functions.basics import shape
from plait._functions.rearranging import resize

if TYPE_CHECKING:
    from collections.abc import Callable

    from numpy.typing import ArrayLike, DTypeLike

    from plait._core import ndarray

__all__ = [
    "diag",
    "diag_indices",
    "diag_indices_from",
    "diagflat",
    "fill_diagonal",
    "mask_indices",
    "tri",
    "tril_indices",
    "tril_indices_from",
    "triu_indices",
    "triu_indices_from",
]


def _on_diagonal(vector: ndarray, offset: int) -> ndarray:
    side = vector.size + abs(operator.index(offset))
    matrix = _core.zeros((side, side), vector.dtype)
    start = offset if offset >= 0 else -offset * side
    matrix.ravel()[start :: side + 1][: vector.size] = vector
    return matrix


@composition
def diag(v: ArrayLike, k: int = 0) -> ndarray:
    """The `k`th diagonal of a matrix, as a read-only view; or a matrix with a vector there."""
    array = as_array(v)
    if array.ndim not in (1, 2):
        raise ValueError(f"diag: the array must have one or two axes, found shape {array.shape}")
    return _on_diagonal(array, k) if array.ndim == 1 else array.diagonal(k)


@composition
def diagflat(v: ArrayLike, k: int = 0) -> ndarray:
    """A matrix with the flattened array on its `k`th diagonal."""
    return _on_diagonal(as_array(v).ravel(), k)


def _side_of_cube(name: str, extents: tuple[int, ...]) -> int:
    if len(extents) < 2 or len(set(extents)) > 1:
        raise ValueError(f"{name}: expected two or more axes of one length, found shape {extents}")
    return extents[0]


def diag_indices(n: int, ndim: int = 2) -> tuple[ndarray, ...]:
    """The index of the main diagonal of an array with `ndim` axes of length `n`."""
    return (_core.arange(n),) * ndim


def diag_indices_from(arr: ArrayLike) -> tuple[ndarray, ...]:
    """The index of the main diagonal of an array whose axes are equally long."""
    extents = shape(arr)
    return diag_indices(_side_of_cube("diag_indices_from", extents), len(extents))


@composition
def fill_diagonal(a: ndarray, val: ArrayLike, wrap: bool = False) -> None:
    """Writes values, over and over, to the main diagonal. It may `wrap` round in a tall matrix."""
    target = as_target("fill_diagonal", a)
    values = as_array(val, target.dtype)
    if target.ndim != 2:
        _side_of_cube("fill_diagonal", target.shape)
    if values.size == 0 or target.size == 0:
        return
    if wrap and target.ndim == 2:
        columns = target.shape[1]
        places = _core.arange(0, target.size, columns + 1)
        target[places // columns, places % columns] = resize(values, places.size)
        return
    length = min(target.shape)
    line = _core._as_strided(target, length, sum(target.strides))
    if line is None:
        raise NotNative
    line[...] = values.ravel() if values.size in (1, length) else resize(values, length)


@composition
def tri(
    N: int,
    M: int | None = None,
    k: int = 0,
    dtype: DTypeLike | None = float,
    *,
    like: object = None,
) -> ndarray:
    """A matrix with ones on and below its `k`th diagonal, and zeros above."""
    mask = _core.arange(N)[:, None] + k >= _core.arange(N if M is None else M)
    return as_array(mask, float if dtype is None else dtype)


def mask_indices(n: int, mask_func: Callable[..., Any], k: int = 0) -> tuple[ndarray, ...]:
    """The index of the elements of an `n` by `n` matrix that `mask_func(matrix, k)` keeps."""
    return _core.nonzero(mask_func(_core.ones((n, n), int), k))


def tril_indices(n: int, k: int = 0, m: int | None = None) -> tuple[ndarray, ...]:
    """The index of the elements of an `n` by `m` matrix on and below its `k`th diagonal."""
    return tri(n, m, k, bool).nonzero()


def triu_indices(n: int, k: int = 0, m: int | None = None) -> tuple[ndarray, ...]:
    """The index of the elements of an `n` by `m` matrix on and above its `k`th diagonal."""
    return (~tri(n, m, k - 1, bool)).nonzero()


def _rows_and_columns(name: str, matrix: ArrayLike) -> tuple[int, ...]:
    if len(extents := shape(matrix)) != 2:
        raise ValueError(f"{name}: the array must have two axes, found shape {extents}")
    return extents


def tril_indices_from(arr: ArrayLike, k: int = 0) -> tuple[ndarray, ...]:
    """`tril_indices` for the shape of a matrix."""
    rows, columns = _rows_and_columns("tril_indices_from", arr)
    return tril_indices(rows, k, columns)


def triu_indices_from(arr: ArrayLike, k: int = 0) -> tuple[ndarray, ...]:
    """`triu_indices` for the shape of a matrix."""
    rows, columns = _rows_and_columns("triu_indices_from", arr)
    return triu_indices(rows, k, columns)
