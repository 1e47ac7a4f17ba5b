"""Differences between neighbours, and the derivatives and integrals that are made of them."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from plait import _core, _numpy_changes
from plait._functions.arguments import along, as_array, as_operand, composition
from plait._functions.basics import ndim, result_type

if TYPE_CHECKING:
    from collections.abc import Sequence

    from numpy.typing import ArrayLike

    from plait._core import ndarray

__all__ = ["diff", "ediff1d", "gradient", "trapezoid", "unwrap"]

_LATER = slice(1, None)
_EARLIER = slice(-1)


def _as_end(values: ArrayLike, array: ndarray, axis: int) -> ndarray:
    """What is to be joined to an end of an axis. A number fills one layer."""
    end = as_array(values)
    if end.ndim > 0:
        return end
    return _core.broadcast_to(end, (*array.shape[:axis], 1, *array.shape[axis + 1 :]))


@composition
def diff(
    a: ArrayLike,
    n: int = 1,
    axis: int = -1,
    prepend: ArrayLike | None = None,
    append: ArrayLike | None = None,
) -> Any:
    """Each element along an axis less the one before it, taken `n` times over."""
    if n == 0:
        return a
    if n < 0:
        raise ValueError(f"diff: the order can't be negative, found {n}")
    array = as_array(a)
    if array.ndim == 0:
        raise ValueError("diff: the array must have at least one axis")
    axis = normalize_axis_index(axis, array.ndim)
    if prepend is not None or append is not None:
        before = [] if prepend is None else [_as_end(prepend, array, axis)]
        after = [] if append is None else [_as_end(append, array, axis)]
        array = _core.concatenate([*before, array, *after], axis)
    subtract = _core.not_equal if array.dtype.kind == "b" else _core.subtract
    for _ in range(n):
        array = subtract(array[along(axis, _LATER)], array[along(axis, _EARLIER)])
    return array


@composition
def ediff1d(
    ary: ArrayLike, to_end: ArrayLike | None = None, to_begin: ArrayLike | None = None
) -> ndarray:
    """The differences of the flattened array, with other numbers put before and after them."""
    flat = as_array(ary).ravel()
    steps = flat[1:] - flat[:-1]
    if to_begin is None and to_end is None:
        return steps
    pieces = [as_array(piece) for piece in (to_begin, steps, to_end) if piece is not None]
    return _core.concatenate(pieces, None, dtype=flat.dtype)


def _integer_gaps(coordinates: ndarray) -> ndarray:
    """Subtracts before it rounds to float64, which can't tell nanoseconds apart in a timestamp."""
    bits, rises = coordinates.astype(numpy.uint64), coordinates[1:] >= coordinates[:-1]
    sizes = _core.where(rises, bits[1:] - bits[:-1], bits[:-1] - bits[1:]).astype(float)
    return _core.where(rises, sizes, -sizes)


def _spacing(given: ArrayLike, length: int) -> Any:
    """The distance between samples: one number, or else one for each gap."""
    spacing = as_operand(given)
    if ndim(spacing) == 0:
        return spacing
    if spacing.shape != (length,):
        raise ValueError(
            f"gradient: an axis of length {length} can't have coordinates of shape {spacing.shape}"
        )
    gaps = _integer_gaps(spacing) if spacing.dtype.kind in "iu" else diff(spacing)
    # Equal gaps need not read the middle sample, which may be NaN.
    is_even = not _core.is_transforming() and (gaps == gaps[0]).all()
    return gaps[0] if is_even else gaps


def _parabola_slope_at_end(samples: ndarray, near: Any, far: Any) -> Any:
    """At the first of three samples, from which the others are `near` and `near + far` away."""
    span = near + far
    return (
        -(near + span) / (near * span) * samples[0]
        + span / (near * far) * samples[1]
        - near / (far * span) * samples[2]
    )


def _write_slopes(slopes: ndarray, samples: ndarray, spacing: Any, edge_order: int) -> None:
    """Differentiates along the first axis."""
    if ndim(spacing) == 0:
        slopes[1:-1] = (samples[2:] - samples[:-2]) / (2.0 * spacing)
        gaps = [spacing] * 2
    else:
        gaps = spacing.reshape(-1, *[1] * (samples.ndim - 1))
        behind, ahead = gaps[:-1], gaps[1:]
        slopes[1:-1] = (
            -ahead / (behind * (behind + ahead)) * samples[:-2]
            + (ahead - behind) / (behind * ahead) * samples[1:-1]
            + behind / (ahead * (behind + ahead)) * samples[2:]
        )
    if edge_order == 1:
        slopes[0] = (samples[1] - samples[0]) / gaps[0]
        slopes[-1] = (samples[-1] - samples[-2]) / gaps[-1]
    else:
        slopes[0] = _parabola_slope_at_end(samples, 1.0 * gaps[0], 1.0 * gaps[1])
        slopes[-1] = _parabola_slope_at_end(samples[::-1], -1.0 * gaps[-1], -1.0 * gaps[-2])


def _slopes_along(array: ndarray, axis: int, given: ArrayLike, edge_order: int) -> ndarray:
    length = array.shape[axis]
    if length <= edge_order:
        raise ValueError(
            f"gradient: edge_order {edge_order} needs {edge_order + 1} samples,"
            f" but axis {axis} has {length}"
        )
    slopes = _core.empty_like(array, float if array.dtype.kind == "b" else None)
    spacing = _spacing(given, length)
    _write_slopes(slopes.swapaxes(0, axis), array.swapaxes(0, axis), spacing, edge_order)
    return slopes


@composition
def gradient(
    f: ArrayLike,
    *varargs: ArrayLike,
    axis: int | Sequence[int] | None = None,
    edge_order: int = 1,
) -> Any:
    """The slope along each axis, by central differences inside and one-sided ones at the ends.

    `varargs` has one spacing for all the axes, or a spacing or the coordinates for each.
    """
    array = as_array(f)
    axes = range(array.ndim) if axis is None else normalize_axis_tuple(axis, array.ndim)
    spacings = varargs or (1.0,)
    if len(spacings) == 1 and ndim(spacings[0]) == 0:
        spacings *= len(axes)
    if len(spacings) != len(axes):
        raise TypeError(f"gradient: {len(spacings)} spacings don't match {len(axes)} axes")
    if edge_order > 2:
        raise ValueError(f"gradient: edge_order must be 1 or 2, found {edge_order}")
    if array.dtype.kind in "iu":
        array = array.astype(float)
    slopes = [_slopes_along(array, *pair, edge_order) for pair in zip(axes, spacings, strict=True)]
    return slopes[0] if len(slopes) == 1 else tuple(slopes)


@composition
def trapezoid(y: ArrayLike, x: ArrayLike | None = None, dx: ArrayLike = 1.0, axis: int = -1) -> Any:
    """The integral along an axis of the straight lines that join the samples."""
    heights = as_array(y)
    index = normalize_axis_index(axis, heights.ndim)
    if x is None:
        widths = as_operand(dx)
    elif (places := as_array(x)).ndim == 1:
        widths = diff(places)[(..., *[None] * (heights.ndim - index - 1))]
    else:
        widths = diff(places, axis=axis)
    sums = heights[along(index, _LATER)] + heights[along(index, _EARLIER)]
    return (sums * widths / 2.0).sum(axis)


@composition
def unwrap(
    p: ArrayLike, discont: float | None = None, axis: int = -1, *, period: float = math.tau
) -> ndarray:
    """Adds multiples of `period` so that no jump between neighbours is more than half of it."""
    phases, cycle = as_array(p), as_operand(period)
    if _numpy_changes.UNWRAP_CASTS_FIRST:
        phases = as_array(phases, result_type(phases, cycle))
    jumps = diff(phases, axis=axis)
    dtype = result_type(jumps, cycle)
    is_whole = numpy.issubdtype(dtype, numpy.integer)
    if dtype.kind == "u":
        error = TypeError if _numpy_changes.UNWRAP_CASTS_FIRST else OverflowError
        raise error(f"unwrap: {dtype} can't hold a step downwards; give the period as a float")
    half = cycle // 2 if is_whole else cycle / 2
    least = (jumps + half) % cycle - half
    # A jump of just half a period keeps its direction.
    least = _core.where((least == -half) & (jumps > 0) & (2 * half == cycle), half, least)
    is_small = abs(jumps) < (cycle / 2 if discont is None else discont)
    later = along(normalize_axis_index(axis, phases.ndim), _LATER)
    result = _core.array(phases, dtype)
    result[later] = phases[later] + _core.where(is_small, 0, least - jumps).cumsum(axis)
    return result
