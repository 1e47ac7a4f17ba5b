"""Going through an array's lines or elements in Python."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy
from numpy.lib.array_utils import normalize_axis_index

from plait import _core
from plait._functions.arguments import as_array, composition, listed
from plait._functions.basics import shape

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence

    from numpy.typing import ArrayLike

    from plait._core import ndarray

__all__ = ["apply_along_axis", "apply_over_axes", "broadcast", "ndenumerate"]


@composition
def apply_along_axis(
    func1d: Callable[..., Any], axis: int, arr: ArrayLike, *args: Any, **kwargs: Any
) -> ndarray:
    """Calls a function on each line along an axis. The axes of its results replace that axis."""
    array = as_array(arr)
    axis = normalize_axis_index(axis, array.ndim)
    lines = _core.moveaxis(array, axis, -1)
    outer = lines.shape[:-1]
    if 0 in outer:
        raise ValueError(f"apply_along_axis: shape {array.shape} has no lines along axis {axis}")
    places = numpy.ndindex(outer)
    start = next(places)
    first = as_array(func1d(lines[start], *args, **kwargs))
    results = _core.empty(outer + first.shape, first.dtype)
    results[start] = first
    for place in places:
        results[place] = func1d(lines[place], *args, **kwargs)
    return results.transpose(
        *range(axis), *range(len(outer), results.ndim), *range(axis, len(outer))
    )


@composition
def apply_over_axes(func: Callable[..., Any], a: ArrayLike, axes: int | Sequence[int]) -> ndarray:
    """Calls `func(array, axis)` for each axis in turn, and puts back any axis that it removes."""
    array = as_array(a)
    for axis in listed(axes):
        result = func(array, axis + array.ndim if axis < 0 else axis)
        if result.ndim not in (array.ndim, array.ndim - 1):
            raise ValueError(f"apply_over_axes: shape {array.shape} became {result.shape}")
        array = result if result.ndim == array.ndim else _core.expand_dims(result, axis)
    return array


class ndenumerate:
    """Gives the index and the value of each element, in C order."""

    def __init__(self, arr: ArrayLike) -> None:
        self._array = _core.asarray(arr)
        self._places = numpy.ndindex(self._array.shape)

    def __iter__(self) -> ndenumerate:
        return self

    def __next__(self) -> tuple[tuple[int, ...], ndarray]:
        place = next(self._places)
        return place, self._array[place]


class broadcast:
    """The shape to which some arrays broadcast, and an iterator over their elements in step."""

    def __init__(self, *arrays: Any) -> None:
        groups = [item._arrays if isinstance(item, broadcast) else [item] for item in arrays]
        self._arrays: list[Any] = [_core.asarray(array) for group in groups for array in group]
        self.shape = numpy.broadcast_shapes(*map(shape, self._arrays))
        self.ndim = self.nd = len(self.shape)
        self.size = math.prod(self.shape)
        self.numiter = len(self._arrays)
        self._arrays = [_core.broadcast_to(array, self.shape) for array in self._arrays]
        self.reset()

    @property
    def iters(self) -> tuple[Iterator[Any], ...]:
        """A flat iterator for each array."""
        return tuple(array.flat for array in self._arrays)

    def reset(self) -> None:
        """Goes back to the first element."""
        self.index = 0
        self._places = numpy.ndindex(self.shape)

    def __iter__(self) -> broadcast:
        return self

    def __next__(self) -> tuple[Any, ...]:
        place = next(self._places)
        self.index += 1
        return tuple(array[place] for array in self._arrays)
