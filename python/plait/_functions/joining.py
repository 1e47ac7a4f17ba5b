"""The joins and splits that are built on `concatenate` and `split`."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING, Any

import numpy

from plait import _core
from plait._fallback import Recorder
from plait._functions.arguments import as_array, composition
from plait._functions.basics import atleast_3d, ndim

if TYPE_CHECKING:
    from collections.abc import Sequence

    from numpy.typing import ArrayLike

    from plait._core import ndarray

__all__ = ["append", "block", "column_stack", "dsplit", "dstack", "hsplit", "row_stack", "vsplit"]


def _pieces(name: str, arrays: Any) -> list[ndarray]:
    if not hasattr(arrays, "__getitem__"):
        raise TypeError(f"{name}: expected a sequence, such as a list, not {type(arrays).__name__}")
    return [as_array(array) for array in arrays]


@composition
def append(arr: ArrayLike, values: ArrayLike, axis: int | None = None) -> ndarray:
    """A copy with `values` at the end of an axis, or of the flattened array."""
    return _core.concatenate((as_array(arr), as_array(values)), axis)


@composition
def dstack(tup: Sequence[ArrayLike]) -> ndarray:
    """The arrays, joined along their third axis. A matrix is one layer."""
    return _core.concatenate([atleast_3d(piece) for piece in _pieces("dstack", tup)], 2)


@composition
def column_stack(tup: Sequence[ArrayLike]) -> ndarray:
    """The arrays, joined along their second axis. A vector is a column."""
    pieces = _pieces("column_stack", tup)
    return _core.concatenate([a if a.ndim > 1 else a.reshape(a.size, 1) for a in pieces], 1)


def row_stack(tup: Sequence[ArrayLike], **options: Any) -> ndarray:
    """A deprecated name for `vstack`."""
    warnings.warn("row_stack is deprecated; use vstack", DeprecationWarning, stacklevel=2)
    return _core.vstack(tup, **options)


def _split(name: str, array: ArrayLike, cuts: Any, axis: int) -> list[ndarray]:
    if not isinstance(array, Recorder) and ndim(array) <= axis:
        raise ValueError(f"{name}: the array must be at least {axis + 1}-d, found {ndim(array)}-d")
    return _core.split(array, cuts, axis)


def hsplit(ary: ArrayLike, indices_or_sections: int | Sequence[int]) -> list[ndarray]:
    """`split` along the second axis, or along the first of a vector."""
    is_vector = not isinstance(ary, Recorder) and ndim(ary) <= 1
    return _split("hsplit", ary, indices_or_sections, 0 if is_vector else 1)


def vsplit(ary: ArrayLike, indices_or_sections: int | Sequence[int]) -> list[ndarray]:
    """`split` along the first of at least two axes."""
    if not isinstance(ary, Recorder) and ndim(ary) < 2:
        raise ValueError(f"vsplit: the array must be at least 2-d, found {ndim(ary)}-d")
    return _core.split(ary, indices_or_sections, 0)


def dsplit(ary: ArrayLike, indices_or_sections: int | Sequence[int]) -> list[ndarray]:
    """`split` along the third axis."""
    return _split("dsplit", ary, indices_or_sections, 2)


def _nested_arrays(blocks: Any, found: list[ndarray]) -> tuple[Any, int]:
    """The same lists with arrays in them, and their depth. The arrays are also added to `found`."""
    if isinstance(blocks, tuple):
        raise TypeError("block: only lists can arrange blocks, found a tuple")
    if not isinstance(blocks, list):
        found.append(as_array(blocks))
        return found[-1], 0
    if not blocks:
        raise ValueError("block: a list of blocks can't be empty")
    items, depths = zip(*[_nested_arrays(item, found) for item in blocks], strict=True)
    if len(set(depths)) > 1:
        raise ValueError(f"block: the lists must be equally deep, found depths {depths} in one")
    return list(items), depths[0] + 1


def _lay_out(
    blocks: Any, axis: int, corner: list[int], places: list[tuple[slice, ...]]
) -> list[int]:
    """The shape of blocks in a row along `axis`. Adds the place of each array to `places`."""
    if not isinstance(blocks, list):
        shape = [1] * (len(corner) - blocks.ndim) + list(blocks.shape)
        places.append(tuple(slice(c, c + n) for c, n in zip(corner, shape, strict=True)))
        return shape
    start, shapes = corner[axis], []
    for item in blocks:
        shapes.append(_lay_out(item, axis + 1, corner, places))
        corner[axis] += shapes[-1][axis]
    length, corner[axis] = corner[axis] - start, start
    if len({(*shape[:axis], *shape[axis + 1 :]) for shape in shapes}) > 1:
        raise ValueError(f"block: the shapes must match except along axis {axis}, found {shapes}")
    return [*shapes[0][:axis], length, *shapes[0][axis + 1 :]]


@composition
def block(arrays: Any) -> ndarray:
    """One array from nested lists of blocks. The innermost lists run along the last axis."""
    pieces: list[ndarray] = []
    blocks, depth = _nested_arrays(arrays, pieces)
    axes = max(depth, *(piece.ndim for piece in pieces))
    places: list[tuple[slice, ...]] = []
    shape = _lay_out(blocks, axes - depth, [0] * axes, places)

    flags = [piece.flags for piece in pieces]
    is_fortran = all(f.f_contiguous for f in flags) and not all(f.c_contiguous for f in flags)
    dtype = numpy.result_type(*{piece.dtype for piece in pieces})
    result = _core.empty(shape, dtype, "F" if is_fortran else "C")
    for place, piece in zip(places, pieces, strict=True):
        result[place] = piece
    return result
