"""Weighted means, ranges, covariances and correlations."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy

from plait import _core
from plait._functions.arguments import as_array, composition, is_known_true

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike

    from plait._core import ndarray

__all__ = ["average", "corrcoef", "cov", "ptp"]


def spread_weights(weights: ArrayLike, array: ndarray, axis: Any) -> ndarray:
    """Weights for every element, or for the given axes alone, as a view that broadcasts."""
    given = as_array(weights)
    if given.shape == array.shape:
        return given
    problem = f"weights of shape {given.shape} don't fit an array of shape {array.shape}"
    if axis is None:
        raise TypeError(f"{problem}, unless an axis is given")
    axes = numpy.lib.array_utils.normalize_axis_tuple(axis, array.ndim)
    if given.shape != tuple(array.shape[index] for index in axes):
        raise ValueError(f"{problem} along axis {axis}")
    padded = given.reshape(given.shape + (1,) * (array.ndim - given.ndim))
    return _core.moveaxis(padded, tuple(range(given.ndim)), axes)


@composition
def average(
    a: ArrayLike,
    axis: Any = None,
    weights: ArrayLike | None = None,
    returned: bool = False,
    *,
    keepdims: bool = False,
) -> Any:
    """The weighted mean along some axes, or all, and if `returned` also the sum of the weights."""
    array = as_array(a)
    if weights is None:
        mean = array.mean(axis, keepdims=keepdims)
        total: ArrayLike = array.size / max(mean.size, 1)
    else:
        shares = spread_weights(weights, array, axis)
        least = () if array.dtype.kind in "fc" else ("float64",)
        dtype = numpy.result_type(array.dtype, shares.dtype, *least)
        total = shares.sum(axis, dtype, keepdims=keepdims)
        if is_known_true(_core.any(total == 0)):
            raise ZeroDivisionError("average: the weights sum to zero")
        mean = _core.multiply(array, shares, dtype=dtype).sum(axis, keepdims=keepdims) / total
    return (mean, _core.full_like(mean, total)[()]) if returned else mean


@composition
def ptp(a: ArrayLike, axis: Any = None, out: Any = None, keepdims: bool = False) -> ndarray:
    """The greatest element less the least, along some axes or all."""
    array = as_array(a)
    ends = array.max(axis, keepdims=keepdims), array.min(axis, keepdims=keepdims)
    return _core.subtract(*ends, out=out)


def _variables(name: str, array: ndarray, in_rows: bool) -> ndarray:
    """A matrix with one variable in each row."""
    if array.ndim > 2:
        raise ValueError(f"cov: {name} has shape {array.shape}, with more than 2 dimensions")
    if array.ndim < 2:
        return array.reshape(1, array.size)
    return array if in_rows else array.T


def _observation_weights(name: str, weights: ArrayLike | None, count: int) -> ndarray | None:
    if weights is None:
        return None
    array = as_array(weights, float)
    if name == "fweights" and is_known_true((array != _core.rint(array)).any()):
        raise TypeError("cov: fweights must be whole numbers")
    if array.shape != (count,):
        raise RuntimeError(f"cov: {name} has shape {array.shape}, for {count} observations")
    if is_known_true((array < 0).any()):
        raise ValueError(f"cov: {name} must not be negative")
    return array


def _covariance(
    data: ndarray, ddof: float, repeats: ndarray | None, importances: ndarray | None
) -> ndarray:
    given = [weights for weights in (repeats, importances) if weights is not None]
    weights = _core.multiply(*given) if len(given) == 2 else next(iter(given), None)
    centred = (data - average(data, 1, weights, keepdims=True)).astype(data.dtype)
    freedom: Any = data.shape[1] - ddof
    weighted = centred
    if weights is not None:
        total = weights.sum()
        lost = 1 if importances is None else (weights * importances).sum() / total
        freedom, weighted = total - ddof * lost, centred * weights
    products = centred @ (weighted.conj() if data.dtype.kind == "c" else weighted).T
    scale = _core.divide(1, _core.maximum(freedom, 0))
    return _core.multiply(products, scale).astype(products.dtype)


@composition
def cov(
    m: ArrayLike,
    y: ArrayLike | None = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: int | None = None,
    fweights: ArrayLike | None = None,
    aweights: ArrayLike | None = None,
    *,
    dtype: DTypeLike | None = None,
) -> ndarray:
    """The covariance of each variable with each. They are the rows of `m` and `y`, or the columns.

    `fweights` says how many times each observation was made, and `aweights` how much it counts.
    """
    if ddof is not None and ddof != int(ddof):
        raise ValueError(f"cov: ddof must be a whole number, found {ddof}")
    parts = [_variables("m", as_array(m), rowvar)]
    if y is not None:
        more = as_array(y)
        parts.append(_variables("y", more, rowvar or more.shape[:1] == (1,)))
    if dtype is None:
        dtype = numpy.result_type(float, *(part.dtype for part in parts))
    if len(parts[0]) == 0:
        return _core.empty((0, 0))
    data = as_array(parts[0] if y is None else _core.concatenate(parts), dtype)
    repeats = _observation_weights("fweights", fweights, data.shape[1])
    importances = _observation_weights("aweights", aweights, data.shape[1])
    lost = (0 if bias else 1) if ddof is None else ddof
    return _covariance(data, lost, repeats, importances).squeeze()


@composition
def corrcoef(
    x: ArrayLike, y: ArrayLike | None = None, rowvar: bool = True, *, dtype: DTypeLike | None = None
) -> ndarray:
    """Pearson's correlation of each variable with each. The arguments are as for `cov`."""
    covariance = cov(as_array(x), y if y is None else as_array(y), rowvar, dtype=dtype)
    if covariance.ndim == 0:
        return covariance / covariance
    deviations = _core.sqrt(covariance.diagonal().real)
    correlation = covariance / deviations[:, None] / deviations

    # Rounding may have taken it just out of range.
    if correlation.dtype.kind != "c":
        return correlation.clip(-1, 1)
    for part in (correlation.real, correlation.imag):
        part[...] = part.clip(-1, 1)
    return correlation
