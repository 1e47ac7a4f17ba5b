"""Histograms: a search among the edges, and a tally. A bin has its left edge, and the last bin has
its right edge too."""

from __future__ import annotations

import math
import operator
from typing import TYPE_CHECKING, Any

import numpy

from plait import _core
from plait._functions.arguments import NotNative, as_array, as_operand, composition, is_known_true
from plait._functions.bin_widths import RULES

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike

    from plait._core import ndarray

__all__ = ["histogram", "histogram2d", "histogram_bin_edges", "histogramdd"]


def _ends(values: ndarray, given: Any) -> tuple[Any, Any]:
    """The first edge and the last. Python numbers stay such, and so leave the type to the data."""
    if given is None:
        given = (values.min(), values.max()) if values.size else (0, 1)
    low, high = map(as_operand, given)
    if is_known_true(~(_core.isfinite(low) & _core.isfinite(high) & _core.less_equal(low, high))):
        raise ValueError(f"the range must be finite and ascending, found [{low}, {high}]")
    is_point = _core.equal(low, high)
    if _core.is_abstract(is_point):
        return _core.where(is_point, low - 0.5, low), _core.where(is_point, high + 0.5, high)
    return (low - 0.5, high + 0.5) if is_point else (low, high)


def _even_edges(low: Any, high: Any, bins: Any, dtype: DTypeLike | None = None) -> ndarray:
    count = operator.index(bins)
    if count < 1:
        raise ValueError(f"the number of bins must be positive, found {count}")
    return as_array(_core.linspace(low, high, count + 1, dtype=dtype))


def _given_edges(edges: ndarray) -> ndarray:
    if edges.ndim != 1:
        raise ValueError(f"bins must be a number or a 1-d array, found shape {edges.shape}")
    if is_known_true((edges[1:] < edges[:-1]).any()):
        raise ValueError("the edges of the bins must increase monotonically")
    return edges


def _count_by_rule(rule: str, values: ndarray, low: Any, high: Any) -> int:
    if rule == "stone":
        raise NotNative
    if rule not in RULES:
        raise ValueError(f"{rule!r} is not a rule for bins; use stone or one of {', '.join(RULES)}")
    inside = values[(values >= low) & (values <= high)]
    width = RULES[rule](inside) if inside.size else 0
    if width == 0:
        return 1
    extent: float = as_array(high).item() - as_array(low).item()
    return math.ceil(extent / (width if values.dtype.kind == "f" else max(width, 1)))


def _edges_for(values: ndarray, bins: Any, ends: Any, is_weighted: bool) -> ndarray:
    if not isinstance(bins, str) and (given := as_array(bins)).ndim > 0:
        return _given_edges(given)
    low, high = _ends(values, ends)
    if isinstance(bins, str):
        if is_weighted:
            raise TypeError(f"the rule {bins!r} can't choose bins for weighted data")
        bins = _count_by_rule(bins, values, low, high)
    dtype = numpy.result_type(values.dtype, *(getattr(end, "dtype", end) for end in (low, high)))
    edges = _even_edges(low, high, bins, dtype if dtype.kind == "f" else float)
    if is_known_true((edges[1:] <= edges[:-1]).any()):
        raise ValueError(f"too many bins: {edges.dtype} can't cut [{low}, {high}] into {bins}")
    return edges


def _flat_sample(a: ArrayLike, weights: ArrayLike | None) -> tuple[ndarray, ndarray | None]:
    values = as_array(a)
    if values.dtype.kind == "c":
        raise NotNative
    shares = None if weights is None else as_array(weights)
    if shares is not None and shares.shape != values.shape:
        raise ValueError(f"the weights have shape {shares.shape}, and the array {values.shape}")
    flat = as_array(values.ravel(), "uint8" if values.dtype == bool else None)
    return flat, None if shares is None else shares.ravel()


def _slots(edges: ndarray, values: ndarray) -> ndarray:
    """The bin of each value, counted from 1. Those outside get 0 or `len(edges)`."""
    return _core.searchsorted(edges, values, "right") - (values == edges[-1])


def _widths(edges: ndarray) -> ndarray:
    return edges[1:] - edges[:-1]


@composition
def histogram_bin_edges(
    a: ArrayLike, bins: Any = 10, range: Any = None, weights: ArrayLike | None = None
) -> ndarray:
    """The edges that `histogram` would use."""
    values, shares = _flat_sample(a, weights)
    return _edges_for(values, bins, range, shares is not None)


@composition
def histogram(
    a: ArrayLike,
    bins: Any = 10,
    range: Any = None,
    density: bool | None = None,
    weights: ArrayLike | None = None,
) -> tuple[ndarray, ndarray]:
    """How many elements, or how much weight, each bin holds, and the edges of the bins.

    `bins` is the number of equal bins within `range`, the name of a rule for that, or the edges.
    """
    values, shares = _flat_sample(a, weights)
    edges = _edges_for(values, bins, range, shares is not None)
    if edges.size == 0:
        raise NotNative
    wide = None if shares is None else as_array(shares, numpy.result_type(shares.dtype, "int64"))
    totals = _core.tally(_slots(edges, values), wide, edges.size + 1)[1:-1]
    totals = totals.astype(totals.dtype if shares is None else shares.dtype)
    return totals / _widths(edges).astype(float) / totals.sum() if density else totals, edges


def _coordinates(sample: Any) -> ndarray:
    """One row for each dimension. An array has one for each point, and a list one for each axis."""
    points = as_array(sample)
    if points.ndim > 2:
        raise ValueError(f"the sample must be at most 2-d, found shape {points.shape}")
    if points.ndim < 2:
        return points.reshape(1, points.size)
    return points.T if hasattr(sample, "shape") else points


def _for_each_axis(name: str, given: Any, count: int) -> list[Any]:
    is_list = hasattr(given, "__len__") and getattr(given, "ndim", 1) > 0
    if is_list and len(given) != count:
        raise ValueError(f"{name} has {len(given)} entries, for a sample of {count} dimensions")
    return list(given) if is_list else [given] * count


def _axis_edges(values: ndarray, bins: Any, ends: Any) -> ndarray:
    given = as_array(bins)
    return _given_edges(given) if given.ndim > 0 else _even_edges(*_ends(values, ends), bins)


@composition
def histogramdd(
    sample: ArrayLike,
    bins: Any = 10,
    range: Any = None,
    density: bool | None = None,
    weights: ArrayLike | None = None,
) -> tuple[ndarray, list[ndarray]]:
    """The histogram of points in any number of dimensions, and the edges along each."""
    axes = list(_coordinates(sample))
    shares = None if weights is None else as_array(weights).astype(float, casting="safe")
    choices = _for_each_axis("bins", bins, len(axes)), _for_each_axis("range", range, len(axes))
    edges = [_axis_edges(*each) for each in zip(axes, *choices, strict=True)]
    shape = [each.size + 1 for each in edges]
    cells: Any = 0
    for values, axis_edges, extent in zip(axes, edges, shape, strict=True):
        cells = cells * extent + _slots(axis_edges, values)
    padded = _core.tally(cells, shares, math.prod(shape)).reshape(shape)
    totals = padded[(slice(1, -1),) * len(shape)].astype(float)
    if density:
        total = totals.sum()
        for axis, axis_edges in enumerate(edges):
            totals /= _widths(axis_edges).reshape(-1, *[1] * (len(shape) - 1 - axis))
        totals /= total
    return totals, edges


@composition
def histogram2d(
    x: ArrayLike,
    y: ArrayLike,
    bins: Any = 10,
    range: Any = None,
    density: bool | None = None,
    weights: ArrayLike | None = None,
) -> tuple[ndarray, ndarray, ndarray]:
    """The histogram of points in a plane, and the edges along `x` and along `y`."""
    across, down = as_array(x), as_array(y)
    if across.shape != down.shape:
        raise ValueError(f"x has shape {across.shape}, and y has shape {down.shape}")
    if getattr(bins, "ndim", 1) > 0 and hasattr(bins, "__len__") and len(bins) > 2:
        bins = [bins, bins]
    totals, edges = histogramdd(_core.stack([across, down]).T, bins, range, density, weights)
    return totals, edges[0], edges[1]
