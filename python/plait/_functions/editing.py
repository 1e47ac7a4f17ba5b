"""Copies with elements added or left out."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from plait import _core
from plait._functions.arguments import along, as_array, composition

if TYPE_CHECKING:
    from collections.abc import Sequence

    from numpy.typing import ArrayLike

    from plait._core import ndarray

__all__ = ["delete", "insert", "trim_zeros"]


def order_of(array: ndarray) -> Literal["C", "F"]:
    return "F" if array.flags.fnc else "C"


def _with_axis(arr: ArrayLike, axis: int | None) -> tuple[ndarray, int]:
    array = as_array(arr)
    return (array.ravel(), 0) if axis is None else (array, normalize_axis_index(axis, array.ndim))


def _empty_with_length(array: ndarray, axis: int, length: int) -> ndarray:
    shape = (*array.shape[:axis], length, *array.shape[axis + 1 :])
    return _core.empty(shape, array.dtype, order_of(array))


def _spliced(array: ndarray, axis: int, start: int, stop: int, gap: int) -> ndarray:
    """A copy in which `gap` unwritten positions replace those from `start` to `stop`."""
    result = _empty_with_length(array, axis, array.shape[axis] - (stop - start) + gap)
    result[along(axis, slice(start))] = array[along(axis, slice(start))]
    result[along(axis, slice(start + gap, None))] = array[along(axis, slice(stop, None))]
    return result


def _as_index(obj: Any) -> ndarray:
    index = as_array(obj)
    return index.astype(int) if index.size == 0 and not hasattr(obj, "dtype") else index


def _from_start(position: int, axis: int, length: int, *, may_be_end: bool) -> int:
    if not -length <= position < length + may_be_end:
        raise IndexError(f"index {position} is out of bounds for axis {axis} with size {length}")
    return position + length if position < 0 else position


def _kept(index: ndarray | slice, length: int) -> ndarray:
    if not isinstance(index, slice) and index.dtype.kind == "b":
        if index.shape != (length,):
            raise ValueError(f"delete: a mask of shape {index.shape} for an axis of size {length}")
        return ~index
    keep = _core.ones(length, bool)
    keep[index] = False
    return keep


@composition
def delete(arr: ArrayLike, obj: ArrayLike | slice, axis: int | None = None) -> ndarray:
    """A copy without some positions along an axis, or of the flattened array."""
    array, axis = _with_axis(arr, axis)
    length = array.shape[axis]
    if isinstance(obj, slice):
        start, stop, step = obj.indices(length)
        if step == 1:
            return _spliced(array, axis, start, max(start, stop), 0)
        return _core.asarray(array[along(axis, _kept(obj, length))], order=order_of(array))
    index = _as_index(obj)
    if index.size == 1 and index.dtype.kind in "iu":
        start = _from_start(int(index.reshape(())), axis, length, may_be_end=False)
        return _spliced(array, axis, start, start + 1, 0)
    return array[along(axis, _kept(index, length))]


def _insertion_points(obj: ArrayLike | slice, length: int) -> ndarray:
    if isinstance(obj, slice):
        return _core.arange(*obj.indices(length))
    index = _as_index(obj)
    if index.ndim > 1 or (index.ndim == 0 and index.dtype.kind == "b"):
        raise ValueError(f"insert: the index must be a number or a vector, found {index!r}")
    if index.dtype.kind in "fc":
        kind = TypeError if index.size == 1 else IndexError
        raise kind(f"insert: the index must be of integers, not {index.dtype}")
    return index.nonzero()[0] if index.dtype.kind == "b" else index


def _insert_together(array: ndarray, axis: int, point: ndarray, values: ndarray) -> ndarray:
    start = _from_start(int(point.reshape(())), axis, array.shape[axis], may_be_end=True)
    values = _core.array(values, copy=None, ndmin=array.ndim)
    if point.ndim == 0:  # Then the first axis of the values runs through the new positions.
        values = _core.moveaxis(values, 0, axis)
    count = values.shape[axis]
    result = _spliced(array, axis, start, start, count)
    result[along(axis, slice(start, start + count))] = values
    return result


def _insert_apart(array: ndarray, axis: int, points: ndarray, values: ndarray) -> ndarray:
    length = array.shape[axis]
    for extreme in (points.min(initial=0), points.max(initial=0)):
        _from_start(int(extreme), axis, length, may_be_end=True)
    places = points.astype(int)
    places = _core.where(places < 0, places + length, places)
    places[_core.argsort(places, stable=True)] += _core.arange(places.size)
    result = _empty_with_length(array, axis, length + places.size)
    result[along(axis, places)] = values
    result[along(axis, _kept(places, length + places.size))] = array
    return result


@composition
def insert(
    arr: ArrayLike, obj: ArrayLike | slice, values: ArrayLike, axis: int | None = None
) -> ndarray:
    """A copy with values put before some positions along an axis, or of the flattened array."""
    array, axis = _with_axis(arr, axis)
    points = _insertion_points(obj, array.shape[axis])
    insert_at = _insert_together if points.size == 1 else _insert_apart
    return insert_at(array, axis, points, as_array(values, array.dtype))


def _occupied(array: ndarray, axis: int, trim: str) -> slice:
    others = tuple(other for other in range(array.ndim) if other != axis)
    used = array.any(others)
    if not used.any():
        return slice(0)
    start = int(used.argmax()) if "f" in trim else None
    return slice(start, len(used) - int(used[::-1].argmax()) if "b" in trim else None)


@composition
def trim_zeros(filt: Any, trim: str = "fb", axis: int | Sequence[int] | None = None) -> Any:
    """A slice without the zeros at the front, "f", and the back, "b", of some axes or all."""
    array, ends = as_array(filt), trim.lower()
    if ends not in ("fb", "bf", "f", "b"):
        raise ValueError(f"trim_zeros: trim must be 'f', 'b' or both, found {trim!r}")
    axes = range(array.ndim) if axis is None else normalize_axis_tuple(axis, array.ndim)
    if not axes:
        return filt
    spans = [_occupied(array, i, ends) if i in axes else slice(None) for i in range(array.ndim)]
    # A flat list gives a list.
    return filt[spans[0]] if array.ndim == 1 else array[tuple(spans)]
