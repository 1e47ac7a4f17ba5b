"""Functions that write to some of an array's elements."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy
from numpy.lib.array_utils import normalize_axis_index

from plait import _core
from plait._core import ndarray
from plait._functions.arguments import as_array, as_operand, as_target, composition
from plait._functions.basics import isscalar, result_type
from plait._functions.grids import indices as grid_indices
from plait._functions.positions import unravelled, within
from plait._functions.rearranging import resize

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike

__all__ = ["copyto", "place", "put", "put_along_axis", "putmask"]


def _check_cast(name: str, source: numpy.dtype[Any], target: DTypeLike, casting: Any) -> None:
    if source != target and not numpy.can_cast(source, target, casting):
        raise TypeError(f"{name}: cannot cast from {source} to {target} by the rule {casting!r}")


def safely_as(name: str, value: Any, dtype: DTypeLike) -> ndarray:
    """Numbers and lists take the type whatever they hold, but an array must cast to it safely."""
    if type(value) is ndarray and value.dtype == dtype:
        return value
    if hasattr(value, "dtype") and not isscalar(value):
        _check_cast(name, as_array(value).dtype, dtype, "safe")
    return as_array(value, dtype)


@composition
def copyto(
    dst: ndarray, src: ArrayLike, casting: str = "same_kind", where: ArrayLike = True
) -> None:
    """`dst[...] = src`, where `where` is true, if the casting rule allows it."""
    target, source = as_target("copyto", dst), as_operand(src)
    if not isinstance(source, ndarray):
        dtype = numpy.result_type(target.dtype, source)
    else:
        dtype = result_type(target, source) if _core.is_weak(source) else source.dtype
    _check_cast("copyto", dtype, target.dtype, casting)
    if where is not True:
        mask = _core.broadcast_to(safely_as("copyto", where, bool), target.shape)
        source = _core.where(mask, as_array(source, target.dtype), target)
    target[...] = source


def _put_flat(target: ndarray, positions: ndarray, values: ArrayLike) -> None:
    if target.flags.c_contiguous:
        target.reshape(-1)[positions] = values
    else:
        target[unravelled(positions, target.shape)] = values


@composition
def put(a: ndarray, ind: ArrayLike, v: ArrayLike, mode: str = "raise") -> None:
    """Writes values, over and over, to some positions in the flattened array."""
    target = as_target("put", a)
    positions, values = safely_as("put", ind, numpy.intp).ravel(), as_array(v, target.dtype).ravel()
    if target.size == 0 and positions.size > 0:
        raise IndexError(f"put: an array of shape {target.shape} has no elements to replace")
    if mode != "raise":
        positions = within("put", positions, target.size, mode)
    if values.size > 0:
        fits = values.size in (1, positions.size)
        _put_flat(target, positions, values if fits else resize(values, positions.size))


@composition
def put_along_axis(arr: ndarray, indices: ArrayLike, values: ArrayLike, axis: int | None) -> None:
    """Writes to each line along an axis, at that line's own positions."""
    target, positions = as_target("put_along_axis", arr), as_array(indices)
    if positions.dtype.kind not in "iu":
        raise IndexError(f"put_along_axis: the indices must be integers, not {positions.dtype}")
    if positions.ndim != (1 if axis is None else target.ndim):
        raise ValueError(
            f"put_along_axis: indices of shape {positions.shape} have the wrong number of axes"
            f" for shape {target.shape} and axis {axis}"
        )
    if axis is None:
        _put_flat(target, positions, values)
    else:
        index = list(grid_indices(target.shape, sparse=True))
        index[normalize_axis_index(axis, target.ndim)] = positions
        target[tuple(index)] = values


def _masked_write(name: str, a: ndarray, mask: ArrayLike, values: ArrayLike) -> tuple[ndarray, ...]:
    """The target, the mask in its shape, and the flattened values in its type."""
    target, chosen = as_target(name, a), as_array(mask, bool)
    if chosen.size != target.size:
        raise ValueError(
            f"{name}: the mask has {chosen.size} elements, and the array {target.size}"
        )
    return target, chosen.reshape(target.shape), safely_as(name, values, target.dtype).ravel()


@composition
def putmask(a: ndarray, /, mask: ArrayLike, values: ArrayLike) -> None:
    """Where `mask` is true, writes the value at the same flat position. The values repeat."""
    target, chosen, source = _masked_write("putmask", a, mask, values)
    if source.size > 0:
        if source.size not in (1, target.size):
            source = resize(source, target.size)
        spread = source[0] if source.size == 1 else source.reshape(target.shape)
        target[...] = _core.where(chosen, spread, target)


@composition
def place(arr: ndarray, mask: ArrayLike, vals: ArrayLike) -> None:
    """Writes the values in turn, over and over, to the elements where `mask` is true."""
    target, chosen, source = _masked_write("place", arr, mask, vals)
    if source.size == 0:
        if chosen.any():
            raise ValueError("place: there are no values to write")
    elif source.size == 1:
        target[chosen] = source[0]
    elif _core.is_abstract(chosen):
        turns = chosen.cumsum().reshape(target.shape) - 1
        target[...] = _core.where(chosen, source.take(turns, mode="wrap"), target)
    else:
        target[chosen] = resize(source, int(chosen.sum()))
