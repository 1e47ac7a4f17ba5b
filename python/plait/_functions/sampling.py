"""Samples at logarithmic spacing, and values between samples."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy

from plait import _core
from plait._functions.arguments import as_array, as_operand, composition, deliver
from plait._functions.basics import broadcast_arrays, ndim, result_type

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike

    from plait._core import ndarray

__all__ = ["geomspace", "interp", "logspace"]


@composition
def logspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    base: ArrayLike = 10.0,
    dtype: DTypeLike | None = None,
    axis: int = 0,
) -> ndarray:
    """`base` to the power of each of `linspace(start, stop, num)`."""
    first, last, radix = as_operand(start), as_operand(stop), as_operand(base)
    if ndim(radix) > 0:
        first, last, radix = broadcast_arrays(first, last, radix)
    powers = _core.power(radix, _core.linspace(first, last, num, endpoint))
    return as_array(_core.moveaxis(powers, 0, axis), dtype)


@composition
def geomspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    dtype: DTypeLike | None = None,
    axis: int = 0,
) -> ndarray:
    """`num` values from `start` to `stop`, each the same multiple of the one before."""
    first, last = as_array(start), as_array(stop)
    has_zero = (first == 0).any() | (last == 0).any()
    if not _core.is_abstract(has_zero) and has_zero:
        raise ValueError("geomspace: a geometric sequence can't start or stop at zero")
    working = result_type(first, last, 1.0, numpy.dtype(dtype))
    first, last = as_array(first, working), as_array(last, working)
    # Turning the start to the positive real axis keeps the path off the logarithm's branch cut.
    direction = first / abs(first) if working.kind == "c" else _core.sign(first)
    exponents = _core.log10(first / direction), _core.log10(last / direction)
    result = logspace(*exponents, num, endpoint) * direction
    result[:1] = first
    if endpoint and num > 1:
        result[-1] = last
    return as_array(_core.moveaxis(result, 0, axis), dtype)


def _one_period(knots: ndarray, values: ndarray, period: Any) -> tuple[ndarray, ndarray]:
    """The samples in order within one period, and the next one beyond each end."""
    if not _core.is_abstract(as_array(period)) and period == 0:
        raise ValueError("interp: the period can't be zero")
    if knots.ndim != 1 or knots.shape != values.shape or knots.size == 0:
        raise ValueError(f"interp: xp of shape {knots.shape} can't go with fp of {values.shape}")
    knots = as_array(knots, float) % period
    order = _core.argsort(knots)
    order = _core.concatenate((order[-1:], order, order[:1]))
    knots = knots[order]
    knots[0] -= period
    knots[-1] += period
    return knots, values[order]


def _interpolate(points: ndarray, knots: ndarray, values: ndarray) -> ndarray:
    if values.dtype.kind != "c":
        return _core._interpolate(points, knots, values)
    result = _core.empty(points.shape, complex)
    result.real = _core._interpolate(points, knots, values.real)
    result.imag = _core._interpolate(points, knots, values.imag)
    return result


@composition
def interp(
    x: ArrayLike,
    xp: ArrayLike,
    fp: ArrayLike,
    left: ArrayLike | None = None,
    right: ArrayLike | None = None,
    period: float | None = None,
) -> Any:
    """The values at `x` of the straight lines that join the points `(xp, fp)`, with `xp` rising."""
    points, knots, values = as_array(x), as_array(xp), as_array(fp)
    if period is not None:
        knots, values = _one_period(knots, values, abs(period))
        return deliver(_interpolate(as_array(points, float) % abs(period), knots, values))
    result = _interpolate(points, knots, values)
    if left is not None and points.size > 0:
        result = _core.where(points < knots[0], as_array(left, result.dtype), result)
    if right is not None and points.size > 0:
        result = _core.where(points > knots[-1], as_array(right, result.dtype), result)
    return deliver(result)
