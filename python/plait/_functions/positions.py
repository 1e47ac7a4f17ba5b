"""Positions in a flattened array, and those along each axis."""

from __future__ import annotations

import math
import operator
from typing import TYPE_CHECKING, Any

import numpy

from plait import _core
from plait._functions.arguments import NotNative, as_array, composition, listed

if TYPE_CHECKING:
    from collections.abc import Sequence

    from numpy.typing import ArrayLike

    from plait._core import ndarray

__all__ = ["ravel_multi_index", "unravel_index"]

_POSITION = numpy.dtype(numpy.int64)
_UNSIGNED = numpy.dtype(numpy.uint64)
_LARGEST_POSITION = 2**63 - 1


def as_positions(name: str, value: ArrayLike) -> ndarray:
    positions = as_array(value)
    if positions.dtype.kind not in "biu":
        raise TypeError(f"{name}: the indices must be integers, not {positions.dtype}")
    return positions if positions.dtype is _POSITION else positions.astype(_POSITION)


def within(name: str, positions: ndarray, extent: int, mode: Any = "raise") -> ndarray:
    """The positions, brought into `range(extent)` by a mode, or checked to be in it."""
    if mode == "wrap":
        return positions % extent
    if mode == "clip":
        return positions.clip(0, extent - 1)
    if mode != "raise":
        if not isinstance(mode, str):
            raise NotNative
        raise ValueError(f"{name}: the mode must be 'raise', 'wrap' or 'clip', found {mode!r}")
    if _core.is_abstract(positions):
        # Only indexing checks its positions each time that a transform replays it.
        zeros = _core.broadcast_to(0, extent)
        return positions + zeros[_core.where(positions < 0, extent, positions)]
    # Read as unsigned, a negative position is a huge one.
    if positions.size > 0 and (largest := int(positions.view(_UNSIGNED).max())) >= extent:
        culprit = largest if largest <= _LARGEST_POSITION else largest - 2**64
        raise ValueError(f"{name}: index {culprit} is out of bounds for size {extent}")
    return positions


def unravelled(positions: ndarray, shape: Sequence[int]) -> tuple[ndarray, ...]:
    """In C order. A position that is out of range gives such a position along the first axis."""
    coordinates = []
    for extent in reversed(shape[1:]):
        quotients = positions // extent
        coordinates.append(positions - quotients * extent)
        positions = quotients
    return (+positions, *reversed(coordinates))


def _extents(name: str, shape: Any) -> list[int]:
    extents = [operator.index(extent) for extent in listed(shape)]
    if min(extents, default=0) < 0 or math.prod(extents) > _LARGEST_POSITION:
        raise ValueError(f"{name}: no array can have shape {tuple(extents)}")
    return extents


def _direction(name: str, order: str | None) -> slice:
    """Puts axes in order from slowest to fastest."""
    if order not in ("C", "c", "F", "f", None):
        raise ValueError(f"{name}: the order must be 'C' or 'F', found {order!r}")
    return slice(None, None, -1 if order in ("F", "f") else 1)


@composition
def unravel_index(
    indices: ArrayLike, shape: int | Sequence[int], order: str = "C"
) -> tuple[ndarray, ...]:
    """The position along each axis, from positions in the flattened array."""
    name = "unravel_index"
    extents, direction = _extents(name, shape), _direction(name, order)
    positions = within(name, as_positions(name, indices), math.prod(extents))
    if extents:
        return unravelled(positions, extents[direction])[direction]
    if positions.ndim > 0:
        raise ValueError(f"{name}: a 0-d array takes one index, found shape {positions.shape}")
    return ()


@composition
def ravel_multi_index(
    multi_index: Sequence[ArrayLike],
    dims: int | Sequence[int],
    mode: str | Sequence[str] = "raise",
    order: str = "C",
) -> ndarray:
    """Positions in the flattened array, from the position along each axis."""
    name = "ravel_multi_index"
    extents, direction = _extents(name, dims), _direction(name, order)
    modes = mode if isinstance(mode, tuple | list) else [mode] * len(extents)
    if not len(multi_index) == len(modes) == len(extents):
        raise ValueError(
            f"{name}: shape {tuple(extents)} needs an index and a mode for each axis,"
            f" found {len(multi_index)} and {len(modes)}"
        )
    flat = as_array(0)
    for index, extent, rule in list(zip(multi_index, extents, modes, strict=True))[direction]:
        flat = flat * extent + within(name, as_positions(name, index), extent, rule)
    if 0 in extents and flat.size > 0:
        raise ValueError(f"{name}: shape {tuple(extents)} has no elements")
    return flat
