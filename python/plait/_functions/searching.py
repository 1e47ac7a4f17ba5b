"""Functions that find, count or order elements, in a few calls to the core."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from plait import _core
from plait._functions.arguments import as_array, composition, deliver, is_known_true

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from plait._core import ndarray

__all__ = ["argwhere", "count_nonzero", "digitize", "sort_complex"]


@composition
def argwhere(a: ArrayLike) -> ndarray:
    """The position of each element that is not 0, as a row."""
    array = as_array(a)
    if array.ndim == 0:
        return _core.flatnonzero(array)[:, None][:, :0]
    return _core.stack(_core.nonzero(array)).T


@composition
def count_nonzero(a: ArrayLike, axis: Any = None, *, keepdims: bool = False) -> ndarray:
    """How many elements are not 0, along some axes or all."""
    return _core.sum(as_array(a, bool), axis, keepdims=keepdims)


@composition
def digitize(x: ArrayLike, bins: ArrayLike, right: bool = False) -> Any:
    """For each value, how many of the edges lie before it. They may ascend or descend.

    A value on an edge belongs to the bin that has that as its left edge, or with `right` its right.
    """
    values, edges = as_array(x), as_array(bins)
    if "c" in (values.dtype.kind, edges.dtype.kind):
        raise TypeError("digitize: complex numbers have no bins")
    if edges.ndim != 1:
        raise ValueError(f"digitize: the bins must be 1-d, found shape {edges.shape}")
    falls = (edges[1:] < edges[:-1]).any()
    if is_known_true(falls & (edges[1:] > edges[:-1]).any()):
        raise ValueError("digitize: the bins must be monotonically increasing or decreasing")
    ascending = _core.where(falls, edges[::-1], edges)
    places = _core.searchsorted(ascending, values, "left" if right else "right")
    if is_known_true(~falls):
        return places
    return deliver(_core.where(falls, len(edges) - places, places))


@composition
def sort_complex(a: ArrayLike) -> ndarray:
    """A complex copy, sorted along the last axis by real part and then imaginary part."""
    ordered = _core.sort(as_array(a))
    if ordered.dtype.kind == "c":
        return ordered
    is_narrow = ordered.dtype.kind in "iu" and ordered.itemsize <= 2
    return ordered.astype("complex64" if is_narrow else "complex128")
