"""Rolling, turning and tiling."""

from __future__ import annotations

import itertools
import math
import operator
from typing import TYPE_CHECKING, Any

from numpy.exceptions import AxisError
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from plait import _core
from plait._core import ndarray
from plait._functions.arguments import as_array, composition, listed

if TYPE_CHECKING:
    from collections.abc import Sequence

    from numpy.typing import ArrayLike

__all__ = ["resize", "roll", "rollaxis", "rot90", "tile"]

_WHOLE = slice(None)


def _shifts_by_axis(shift: Any, axis: Any, ndim: int) -> list[Any]:
    shifts, axes = listed(shift), normalize_axis_tuple(axis, ndim, allow_duplicate=True)
    if any(hasattr(step, "__len__") and getattr(step, "ndim", 1) > 0 for step in shifts):
        raise ValueError(f"roll: the shift must be a number or a flat sequence, found {shift!r}")
    if len(shifts) == 1:
        shifts *= len(axes)
    elif len(axes) == 1:
        axes *= len(shifts)
    elif len(shifts) != len(axes):
        raise ValueError(f"roll: {len(shifts)} shifts don't match {len(axes)} axes")
    totals: list[Any] = [0] * ndim
    for step, index in zip(shifts, axes, strict=True):
        varies = isinstance(step, ndarray) and _core.is_abstract(step)
        totals[index] = totals[index] + (step if varies else int(step))
    return totals


def _moves(shift: int, length: int) -> list[tuple[slice, slice]]:
    """Where the parts of an axis go to, and where they come from."""
    shift %= length or 1
    if shift == 0:
        return [(_WHOLE, _WHOLE)]
    return [(slice(shift, None), slice(-shift)), (slice(shift), slice(-shift, None))]


def _roll(array: ndarray, shifts: list[Any]) -> ndarray:
    result = _core.empty_like(array)
    for axis, shift in enumerate(shifts):
        if isinstance(shift, ndarray):  # Slices can't follow a shift that a transform lets vary.
            array = array.take(_core.arange(array.shape[axis]) - shift, axis, mode="wrap")
            shifts[axis] = 0
    for block in itertools.product(*map(_moves, shifts, array.shape)):
        target, source = zip(*block, strict=True)
        result[target] = array[source]
    return result


@composition
def roll(a: ArrayLike, shift: ArrayLike, axis: int | Sequence[int] | None = None) -> ndarray:
    """A copy with the elements moved along. Those that leave one end come in at the other."""
    array = as_array(a)
    if axis is None:
        return _roll(array.ravel(), _shifts_by_axis(shift, 0, 1)).reshape(array.shape)
    shifts = _shifts_by_axis(shift, axis, array.ndim)
    return _roll(array, shifts) if shifts else array.copy()


@composition
def rollaxis(a: ArrayLike, axis: int, start: int = 0) -> ndarray:
    """A view with `axis` moved to just before the axis that is now at `start`."""
    array = as_array(a)
    axis = normalize_axis_index(axis, array.ndim)
    if not -array.ndim <= start <= array.ndim:
        raise AxisError(f"rollaxis: start {start} is out of bounds for {array.ndim} axes")
    place = start + array.ndim if start < 0 else start
    return _core.moveaxis(array, axis, place - 1 if axis < place else place)


@composition
def rot90(m: ArrayLike, k: int = 1, axes: Sequence[int] = (0, 1)) -> ndarray:
    """A view, turned `k` quarter turns from the first of two axes towards the second."""
    array = as_array(m)
    if len(axes) != 2:
        raise ValueError(f"rot90: a plane has two axes, found {axes!r}")
    first, second = normalize_axis_tuple(axes, array.ndim, "axes")
    turns = int(k % 4)
    turned = _core.flip(array, [(), (second,), (first, second), (first,)][turns])
    return turned.swapaxes(first, second) if turns % 2 else turned


def _tile(array: ndarray, counts: list[int]) -> ndarray:
    lengths = (1,) * (len(counts) - array.ndim) + array.shape
    pairs = list(zip([1] * (array.ndim - len(counts)) + counts, lengths, strict=True))
    once, spread = [], []
    for count, length in pairs:  # Axes of length 1 are left out, as there is a limit to axes.
        if count != 1:
            once.append(1)
            spread.append(count)
        if length != 1:
            once.append(length)
            spread.append(length)
    tiled = _core.broadcast_to(array.reshape(once), spread).copy()
    return tiled.reshape([count * length for count, length in pairs])


@composition
def tile(A: ArrayLike, reps: ArrayLike) -> ndarray:
    """Whole copies of an array, `reps` of them along each of the last axes."""
    array, counts = as_array(A), [operator.index(count) for count in listed(reps)]
    if counts.count(1) == len(counts):
        return _core.array(array, ndmin=len(counts))
    return _tile(array, counts)


@composition
def resize(a: ArrayLike, new_shape: int | Sequence[int]) -> ndarray:
    """A new array of any shape, filled by going through the elements as often as it takes."""
    flat, shape = as_array(a).ravel(), [operator.index(extent) for extent in listed(new_shape)]
    if min(shape, default=0) < 0:
        raise ValueError(f"resize: an extent can't be negative, found shape {tuple(shape)}")
    size = math.prod(shape)
    if size == 0 or flat.size == 0:
        return _core.zeros(shape, flat.dtype)
    return _tile(flat[:size], [-(-size // flat.size)])[:size].reshape(shape)
