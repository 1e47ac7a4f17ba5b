"""Medians and quantiles. They partition the sample if the ranks are known, or else sort it."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy

from plait import _core, _numpy_changes
from plait._functions.arguments import as_array, composition, deliver, is_known_true
from plait._functions.moments import spread_weights
from plait._functions.quantile_methods import locate

if TYPE_CHECKING:
    from collections.abc import Callable

    from numpy.typing import ArrayLike

    from plait._core import ndarray

__all__ = ["median", "nanmedian", "nanpercentile", "nanquantile", "percentile", "quantile"]


class _Samples:
    """An array as lines along the last axis, each with the elements that one result depends on."""

    def __init__(self, array: ndarray, axis: Any, skips_nan: bool) -> None:
        given = range(array.ndim) if axis is None else axis
        self.axes = numpy.lib.array_utils.normalize_axis_tuple(given, array.ndim)
        self.shape = array.shape
        self.kept = tuple(n for index, n in enumerate(array.shape) if index not in self.axes)
        self.length = math.prod(array.shape[index] for index in self.axes)
        self.lines = self.as_lines(array)
        self.may_hold_nan = array.dtype.kind in "fc"
        self.skips_nan = skips_nan and self.may_hold_nan

        # How many elements of each line count. NaN sorts last, so they come first.
        self.count: Any = self.length
        if self.skips_nan:
            self.count = (~_core.isnan(self.lines)).sum(-1, keepdims=True)

    def as_lines(self, array: ndarray) -> ndarray:
        last = tuple(range(-len(self.axes), 0))
        return _core.moveaxis(array, self.axes, last).reshape(*self.kept, self.length)

    def clip(self, ranks: ndarray) -> ndarray:
        return _core.maximum(_core.minimum(ranks.astype("int64"), self.count - 1), 0)

    def pick(self, *ranks: ndarray) -> list[ndarray]:
        """For each list of ranks, the elements that a sort would put there."""
        wanted = [self.clip(each) for each in ranks]
        if wanted[0].size == wanted[0].shape[-1] and not _core.is_abstract(wanted[0]):
            ordered = _core.partition(self.lines, _core.concatenate(wanted, axis=None))
        else:
            ordered = _core.sort(self.lines)
        shape = (*self.kept, wanted[0].shape[-1])
        return [_core.take_along_axis(ordered, _core.broadcast_to(x, shape)) for x in wanted]

    def finish(self, results: ndarray, shape: tuple[int, ...], keepdims: bool, out: Any) -> Any:
        """Moves each line's results, which have the given shape, to the front."""
        if self.may_hold_nan and not self.skips_nan:
            results = _core.where(_core.isnan(self.lines).any(-1, keepdims=True), math.nan, results)
        ones = tuple(1 if index in self.axes else n for index, n in enumerate(self.shape))
        moved = _core.ascontiguousarray(_core.moveaxis(results, -1, 0))
        return deliver(moved.reshape(shape + (ones if keepdims else self.kept)), out)


def _median(a: ArrayLike, axis: Any, out: Any, keepdims: bool, skips_nan: bool) -> Any:
    array = as_array(a)
    if array.size == 0:
        return array.mean(axis, out=out, keepdims=keepdims)
    samples = _Samples(array, axis, skips_nan)
    (middle,) = samples.pick((samples.count - _core.arange(2)) // 2)
    lower = middle[..., 1:]

    # The sum of an element and itself might overflow.
    results = _core.where(samples.count % 2 == 1, lower, middle.mean(-1, keepdims=True))
    return samples.finish(results, (), keepdims, out)


@composition
def median(
    a: ArrayLike,
    axis: Any = None,
    out: Any = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> Any:
    """The middle element along some axes, or the mean of the middle two; NaN if there is one."""
    return _median(a, axis, out, keepdims, skips_nan=False)


@composition
def nanmedian(
    a: ArrayLike,
    axis: Any = None,
    out: Any = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> Any:
    """The median of the elements that are not NaN, or NaN if there are none."""
    return _median(a, axis, out, keepdims, skips_nan=True)


def _interpolated(samples: _Samples, q: ndarray, method: str, is_weak: bool) -> ndarray:
    is_widened = q.dtype == numpy.float16 and _numpy_changes.HALF_QUANTILES_ARE_WIDENED
    if is_widened:
        q = q.astype(float)
    count = samples.count.astype(q.dtype) if samples.skips_nan and q.dtype.kind == "f" else None
    rank, fraction = locate(method, samples.count if count is None else count, q)
    if fraction is None:
        return samples.pick(rank)[0]
    if is_widened:
        fraction = fraction.astype(numpy.float16)
    low, high = samples.pick(rank, rank + 1)
    rise = high - low
    shares = [fraction, 1 - fraction]
    if is_weak and rise.dtype.kind == "f":
        shares = [share.astype(rise.dtype) for share in shares]

    # Starting from the nearer end makes both ends exact.
    return _core.where(fraction < 0.5, low + rise * shares[0], high - rise * shares[1])


def _weighted(samples: _Samples, q: ndarray, weights: ndarray) -> ndarray:
    """The least element at which the running share of the weights reaches each quantile."""
    if is_known_true((weights < 0).any()):
        raise ValueError("the weights must not be negative")
    shares = samples.as_lines(_core.broadcast_to(weights, samples.shape))
    if samples.skips_nan:
        shares = _core.where(_core.isnan(samples.lines), 0, shares)
    order = _core.argsort(samples.lines)
    running = _core.cumsum(_core.take_along_axis(shares, order), -1, float)
    running /= running[..., -1:]
    if is_known_true((_core.isnan(running[..., -1:]) & (samples.count > 0)).any()):
        raise ValueError("the weights must be finite, and not all zero")
    running = running.astype(q.dtype if q.dtype.kind == "f" else float)[..., None, :]
    ranks = ((running < q[:, None]) | (running == 0)).sum(-1)
    return _core.take_along_axis(samples.lines, _core.take_along_axis(order, samples.clip(ranks)))


def _as_fractions(name: str, q: ArrayLike, whole: int) -> ndarray:
    fractions = as_array(q) if whole == 1 else as_array(q) / whole
    if is_known_true(~((fractions >= 0) & (fractions <= 1)).all()):
        raise ValueError(f"{name}: q must be in the range [0, {whole}], found {q!r}")
    if fractions.ndim > 2:
        raise ValueError(f"{name}: q has too many axes, with shape {fractions.shape}")
    return fractions


def _define(name: str, whole: int, skips_nan: bool, doc: str) -> Callable[..., Any]:
    """One of four functions, which differ in what `q` is out of, and in what NaN means."""

    def function(
        a: ArrayLike,
        q: ArrayLike,
        axis: Any = None,
        out: Any = None,
        overwrite_input: bool = False,
        method: str = "linear",
        keepdims: bool = False,
        *,
        weights: ArrayLike | None = None,
    ) -> Any:
        array, fractions = as_array(a), _as_fractions(name, q, whole)
        if array.dtype.kind == "c":
            raise TypeError(f"{name}: the array must be real, found {array.dtype}")
        if weights is not None and method != "inverted_cdf":
            raise ValueError(f"{name}: only 'inverted_cdf' takes weights, and not {method!r}")
        if skips_nan and array.size == 0:
            return array.mean(axis, out=out, keepdims=keepdims)
        samples = _Samples(array, axis, skips_nan)
        if weights is None:
            results = _interpolated(samples, fractions.ravel(), method, _is_weak(q))
        else:
            results = _weighted(samples, fractions.ravel(), spread_weights(weights, array, axis))
        return samples.finish(results, fractions.shape, keepdims, out)

    function.__name__ = function.__qualname__ = name
    function.__doc__ = doc
    return composition(function)


def _is_weak(q: Any) -> bool:
    """Whether `q` is a Python number, or stands for one under a transform."""
    if not isinstance(q, _core.ndarray):
        return type(q) in (int, float)
    return q.ndim == 0 and q.dtype == float and (q * numpy.float32(1)).dtype != float


quantile = _define(
    "quantile", 1, False, "The values below which the fractions `q` of a sample lie."
)
percentile = _define("percentile", 100, False, "As `quantile`, with `q` from 0 to 100.")
nanquantile = _define("nanquantile", 1, True, "The `quantile` of the elements that are not NaN.")
nanpercentile = _define("nanpercentile", 100, True, "As `nanquantile`, with `q` from 0 to 100.")
