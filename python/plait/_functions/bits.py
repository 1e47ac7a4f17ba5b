"""Packing bits into bytes, and back."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy
from numpy.lib.array_utils import normalize_axis_index

from plait import _core
from plait._functions.arguments import as_array, composition

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from plait._core import ndarray

__all__ = ["packbits", "unpackbits"]

# A byte times this has a copy of itself at every ninth bit of a word. That puts its bits, highest
# first, at the top of the word's bytes. With the bytes' lowest bits it does the opposite.
_SPREADER = 0x8040201008040201
_LOWEST_BITS = 0x0101010101010101


def _lines(array: ndarray, axis: int | None) -> tuple[ndarray, int]:
    """A view with the axis last, and where that was."""
    if axis is None or array.ndim == 0:
        array = array.ravel()
    place = normalize_axis_index(axis or 0, array.ndim)
    return array.swapaxes(place, -1), place


def _restored(lines: ndarray, axis: int, source: ndarray) -> ndarray:
    return _core.asarray(lines.swapaxes(axis, -1), order="F" if source.flags.fnc else "C")


def _is_little(name: str, bitorder: str) -> bool:
    if not str(bitorder).startswith(("b", "l")):
        raise ValueError(f"{name}: bitorder must be 'big' or 'little', found {bitorder!r}")
    return bitorder.startswith("l")


def _with_length(bits: ndarray, length: int) -> ndarray:
    if length <= bits.shape[-1]:
        return bits[..., :length]
    zeros = _core.zeros((*bits.shape[:-1], length - bits.shape[-1]), bits.dtype)
    return _core.concatenate((bits, zeros), -1)


@composition
def packbits(a: ArrayLike, /, axis: int | None = None, bitorder: str = "big") -> ndarray:
    """A byte for each eight elements along an axis, with a bit set for each that is not zero."""
    array = as_array(a)
    if array.dtype.kind not in "biu":
        raise TypeError(f"packbits: expected integers or bools, not {array.dtype}")
    lines, axis = _lines(array, axis)
    count = -(-lines.shape[-1] // 8)
    groups = _with_length(lines != 0, 8 * count).reshape(*lines.shape[:-1], count, 8)
    if _is_little("packbits", bitorder):
        groups = groups[..., ::-1]
    words = _core.ascontiguousarray(groups).view(numpy.uint64)[..., 0]
    return _restored((words * _SPREADER >> 56).astype(numpy.uint8), axis, array)


@composition
def unpackbits(
    a: ArrayLike, /, axis: int | None = None, count: int | None = None, bitorder: str = "big"
) -> ndarray:
    """The bits of each byte, as 0 or 1. `count` says how many to keep, or if negative, to drop."""
    array = as_array(a)
    if array.dtype != numpy.uint8:
        raise TypeError(f"unpackbits: expected uint8, not {array.dtype}")
    lines, axis = _lines(array, axis)
    words = lines.astype(numpy.uint64, order="C") * _SPREADER >> 7 & _LOWEST_BITS
    groups = words[..., None].view(numpy.uint8)
    if _is_little("unpackbits", bitorder):
        groups = groups[..., ::-1]
    bits = groups.reshape(*lines.shape[:-1], 8 * lines.shape[-1])
    if count is not None:
        if count < -bits.shape[-1]:
            raise ValueError(f"unpackbits: can't drop {-count} of {bits.shape[-1]} bits")
        bits = _with_length(bits, count)
    return _restored(bits, axis, array)
