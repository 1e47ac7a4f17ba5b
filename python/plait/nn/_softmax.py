"""Sums of exponentials, shifted so that they can't overflow."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, TypeAlias

import plait
from plait._core import ndarray
from plait.nn._arguments import widened

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

Axes: TypeAlias = int | tuple[int, ...] | None


def _either(layer: str, dim: Axes, axis: Axes, default: Axes) -> Axes:
    if dim is None:
        return default if axis is None else axis
    if axis is not None:
        raise TypeError(f"{layer}: give dim or axis, not both; found {dim} and {axis}")
    return dim


def _peak(x: ndarray, axes: Axes) -> ndarray:
    """The maximum, as a constant: any shift gives the same result, so its derivative cancels."""
    constant: ndarray = plait.stop_gradient(x)
    if x.size == 0:
        return constant.sum(axes, keepdims=True)
    return constant.max(axes, keepdims=True)


def finite_peak(x: ndarray, axes: Axes) -> ndarray:
    """A shift that leaves infinities as they are, where their own would make them NaN."""
    peak = _peak(x, axes)
    return plait.where(abs(peak) < math.inf, peak, 0)


def softmax(input: ArrayLike, dim: Axes = None, *, axis: Axes = None) -> ndarray:
    """`exp(input)`, scaled to sum to 1 along `dim` (or `axis`), which by default is the last."""
    x, dtype = widened("softmax", input)
    axes = _either("softmax", dim, axis, default=-1)
    powers = plait.exp(x - _peak(x, axes))
    return (powers / powers.sum(axes, keepdims=True)).astype(dtype, copy=False)


def log_softmax(input: ArrayLike, dim: Axes = None, *, axis: Axes = None) -> ndarray:
    """`log(softmax(input, dim))`, accurate even where `softmax` underflows."""
    x, dtype = widened("log_softmax", input)
    axes = _either("log_softmax", dim, axis, default=-1)
    shifted = x - _peak(x, axes)
    total = plait.exp(shifted).sum(axes, keepdims=True)
    return (shifted - plait.log(total)).astype(dtype, copy=False)


def logsumexp(
    input: ArrayLike,
    dim: Axes = None,
    keepdim: bool = False,
    *,
    axis: Axes = None,
    keepdims: bool = False,
) -> ndarray:
    """`log(sum(exp(input)))` along `dim` (or `axis`), or by default over all elements."""
    x, dtype = widened("logsumexp", input)
    axes = _either("logsumexp", dim, axis, default=None)
    peak = finite_peak(x, axes)
    total = plait.exp(x - peak).sum(axes, keepdims=keepdim or keepdims)
    return (plait.log(total) + peak.reshape(total.shape)).astype(dtype, copy=False)
