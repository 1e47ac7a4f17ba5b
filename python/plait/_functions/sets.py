"""Distinct elements, and arrays as sets. All rest on sorting."""

from __future__ import annotations

import functools
import math
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy

from plait import _core, _numpy_changes
from plait._core import ndarray
from plait._functions.arguments import as_array, composition

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

__all__ = [
    "intersect1d",
    "isin",
    "setdiff1d",
    "setxor1d",
    "union1d",
    "unique",
    "unique_all",
    "unique_counts",
    "unique_inverse",
    "unique_values",
]

# Comparing with this many candidates, in one fused loop, is quicker than any look-up.
_FEW_CANDIDATES = 24

# A table of flags may have this many for each element, and so take no more memory than a sort.
_FLAGS_PER_ELEMENT = 8


class UniqueAllResult(NamedTuple):
    values: ndarray
    indices: ndarray
    inverse_indices: ndarray
    counts: ndarray


class UniqueCountsResult(NamedTuple):
    values: ndarray
    counts: ndarray


class UniqueInverseResult(NamedTuple):
    values: ndarray
    inverse_indices: ndarray


def _run_starts(ordered: ndarray, equal_nan: bool) -> ndarray:
    """Whether each element or slice along the first axis differs from the one before."""
    differs = ordered[1:] != ordered[:-1]
    if ordered.ndim > 1:
        differs = differs.any(tuple(range(1, ordered.ndim)))
    elif equal_nan and ordered.dtype.kind in "fc":
        differs &= ~_core.isnan(ordered[:-1])
    starts = _core.empty(len(ordered), bool)
    starts[:1] = True
    starts[1:] = differs
    return starts


def _order_of(items: ndarray) -> ndarray:
    """The positions that sort the elements or slices along the first axis."""
    if items.size == 0:
        return _core.arange(len(items))
    return _core.lexsort(items.reshape(len(items), math.prod(items.shape[1:])).T[::-1])


def _inverse_of(order: ndarray, starts: ndarray) -> ndarray:
    inverse = _core.empty_like(order)
    inverse[order] = _core.cumsum(starts) - 1
    return inverse


def _run_lengths(firsts: ndarray, total: int) -> ndarray:
    return _core.concatenate([firsts[1:], _core.full(min(total, 1), total)]) - firsts


@composition
def unique(
    ar: ArrayLike,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> Any:
    """The distinct elements, or the distinct slices along `axis`, always in order.

    On request, also where each first occurs, which of them each element is, and how often each
    occurs.
    """
    array = as_array(ar)
    items = array.ravel() if axis is None else _core.moveaxis(array, axis, 0)
    needs_order = return_index or return_inverse or items.ndim > 1
    order = _order_of(items) if needs_order else None
    ordered = _core.sort(items) if order is None else _core.take(items, order, 0)
    starts = _run_starts(ordered, equal_nan)
    firsts = _core.flatnonzero(starts)
    values = _core.take(ordered, firsts, 0)
    results = [values if axis is None else _core.moveaxis(values, 0, axis)]
    if order is not None and return_index:
        results.append(order[firsts])
    if order is not None and return_inverse:
        inverse = _inverse_of(order, starts)
        results.append(inverse.reshape(array.shape) if axis is None else inverse)
    if return_counts:
        results.append(_run_lengths(firsts, len(items)))
    return results[0] if len(results) == 1 else tuple(results)


def unique_all(x: ArrayLike, /) -> UniqueAllResult:
    """All that `unique` can return. Every NaN is distinct."""
    return UniqueAllResult(*unique(x, True, True, True, equal_nan=False))


def unique_counts(x: ArrayLike, /) -> UniqueCountsResult:
    """The distinct elements, and how often each occurs. Every NaN is distinct."""
    return UniqueCountsResult(*unique(x, return_counts=True, equal_nan=False))


def unique_inverse(x: ArrayLike, /) -> UniqueInverseResult:
    """The distinct elements, and which of them each element is. Every NaN is distinct."""
    return UniqueInverseResult(*unique(x, return_inverse=True, equal_nan=False))


def unique_values(x: ArrayLike, /) -> Any:
    """The distinct elements. Every NaN is distinct."""
    return unique(x, equal_nan=False)


def _are_integers(*arrays: ndarray) -> bool:
    return all(array.dtype.kind in "biu" for array in arrays)


def _is_in_table(elements: ndarray, candidates: ndarray) -> ndarray | None:
    """Looks integers up in a table of flags, unless the candidates lie too far apart for one."""
    fits = all(numpy.can_cast(array.dtype, "int64") for array in (elements, candidates))
    if not fits or _core.is_abstract(candidates):
        return None
    low, high = int(candidates.min()), int(candidates.max())
    span = high - low + 1
    if span > _FLAGS_PER_ELEMENT * (elements.size + candidates.size):
        return None
    flags = _core.zeros(span + 1, bool)
    flags[candidates.astype("int64") - low] = True
    wide = elements.astype("int64")
    return _core.take(flags, _core.where((wide >= low) & (wide <= high), wide - low, span))


def _is_in(elements: ndarray, candidates: ndarray) -> ndarray:
    if candidates.size <= _FEW_CANDIDATES:
        matches = (elements == candidate for candidate in candidates)
        return functools.reduce(_core.logical_or, matches, _core.zeros(elements.shape, bool))
    if (found := _is_in_table(elements, candidates)) is not None:
        return found
    common = numpy.result_type(elements.dtype, candidates.dtype)
    if _are_integers(elements, candidates) and common.kind == "f":
        # No type holds both exactly, but only those that are not negative can match.
        table = _core.sort(_core.where(candidates >= 0, candidates, candidates.max()))
        places = _core.searchsorted(table.astype("uint64"), elements.astype("uint64"))
    else:
        table = _core.sort(candidates)
        places = _core.searchsorted(table, elements)
    return _core.equal(_core.take(table, places, mode="clip"), elements)


@composition
def isin(
    element: ArrayLike,
    test_elements: ArrayLike,
    assume_unique: bool = False,
    invert: bool = False,
    *,
    kind: str | None = None,
) -> ndarray:
    """Whether each element equals any of `test_elements`. The data choose the method."""
    elements, candidates = as_array(element), as_array(test_elements)
    if kind not in (None, "sort", "table"):
        raise ValueError(f"isin: kind must be None, 'sort' or 'table', found {kind!r}")
    if kind == "table" and not _are_integers(elements, candidates):
        raise ValueError("isin: kind 'table' is only for integers and bools")
    found = _is_in(elements.ravel(), candidates.ravel())
    return (~found if invert else found).reshape(elements.shape)


def _members(values: ArrayLike, assume_unique: bool) -> ndarray:
    array = as_array(values)
    return array.ravel() if assume_unique else as_array(unique(array))


@composition
def intersect1d(
    ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False, return_indices: bool = False
) -> Any:
    """The values that are in both arrays, in order, and on request where each has them first."""
    arrays = as_array(ar1), as_array(ar2)
    # No integer type holds both uint64 and a signed type, but int64 holds what they have in common.
    wraps = (
        _numpy_changes.INTERSECTION_STAYS_INTEGER
        and _are_integers(*arrays)
        and numpy.promote_types(arrays[0].dtype, arrays[1].dtype).kind == "f"
    )
    if wraps:
        arrays = arrays[0].astype(numpy.int64), arrays[1].astype(numpy.int64)

    def starts_pair(merged: ndarray) -> ndarray:
        equal = merged[1:] == merged[:-1]
        return equal & (merged[1:] >= 0) if wraps else equal

    if not return_indices:
        merged = _core.sort(_core.concatenate([_members(x, assume_unique) for x in arrays]))
        return merged[:-1][starts_pair(merged)]
    (left, left_places), (right, right_places) = (unique(x, return_index=True) for x in arrays)
    both = _core.concatenate([left, right])
    order = _core.argsort(both)
    merged = both[order]
    pairs = _core.flatnonzero(starts_pair(merged))
    return merged[pairs], left_places[order[pairs]], right_places[order[pairs + 1] - left.size]


@composition
def union1d(ar1: ArrayLike, ar2: ArrayLike) -> Any:
    """The values that are in either array, in order."""
    return unique(_core.concatenate([as_array(ar1), as_array(ar2)], axis=None))


@composition
def setdiff1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False) -> ndarray:
    """The values of the first array that are not in the second, in order unless `assume_unique`."""
    unwanted = as_array(ar2)
    members = _members(ar1, assume_unique)
    return members[isin(members, unwanted, invert=True)]


@composition
def setxor1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False) -> ndarray:
    """The values that are in just one of the arrays, in order."""
    merged = _core.sort(_core.concatenate([_members(x, assume_unique) for x in (ar1, ar2)]))
    is_alone = _run_starts(merged, equal_nan=False)
    is_alone[:-1] &= is_alone[1:]
    return merged[is_alone]
