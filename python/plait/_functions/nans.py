"""Reductions that skip NaN. Each fuses the test for NaN with the ordinary reduction."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy

from plait import _core
from plait._functions.arguments import as_array, composition, deliver, is_known_true

if TYPE_CHECKING:
    from collections.abc import Callable

    from numpy.typing import ArrayLike, DTypeLike

    from plait._core import ndarray

__all__ = [
    "nanargmax",
    "nanargmin",
    "nancumprod",
    "nancumsum",
    "nanmax",
    "nanmean",
    "nanmin",
    "nanprod",
    "nanstd",
    "nansum",
    "nanvar",
]


def _may_hold_nan(array: ndarray) -> bool:
    return array.dtype.kind in "fc"


def _filled(array: ndarray, fill: complex) -> ndarray:
    return _core.where(_core.isnan(array), fill, array) if _may_hold_nan(array) else array


@composition
def nansum(
    a: ArrayLike,
    axis: Any = None,
    dtype: DTypeLike | None = None,
    out: Any = None,
    keepdims: bool = False,
    initial: Any = None,
    where: ArrayLike = True,
) -> ndarray:
    """The sum, with NaN counted as 0."""
    return _core.sum(_filled(as_array(a), 0), axis, dtype, out, keepdims, initial, where)


@composition
def nanprod(
    a: ArrayLike,
    axis: Any = None,
    dtype: DTypeLike | None = None,
    out: Any = None,
    keepdims: bool = False,
    initial: Any = None,
    where: ArrayLike = True,
) -> ndarray:
    """The product, with NaN counted as 1."""
    return _core.prod(_filled(as_array(a), 1), axis, dtype, out, keepdims, initial, where)


@composition
def nancumsum(
    a: ArrayLike, axis: int | None = None, dtype: DTypeLike | None = None, out: Any = None
) -> ndarray:
    """The running sum, with NaN counted as 0."""
    return _core.cumsum(_filled(as_array(a), 0), axis, dtype, out)


@composition
def nancumprod(
    a: ArrayLike, axis: int | None = None, dtype: DTypeLike | None = None, out: Any = None
) -> ndarray:
    """The running product, with NaN counted as 1."""
    return _core.cumprod(_filled(as_array(a), 1), axis, dtype, out)


def _without_nan(array: ndarray, loser: float) -> ndarray:
    """Puts in place of NaN an infinity, which can't beat any element."""
    if array.dtype.kind == "f":
        return (_core.fmax if loser < 0 else _core.fmin)(array, loser)
    return _filled(array, complex(loser, loser))


def _extreme(
    reduce: Callable[..., ndarray], loser: float, array: ndarray, out: Any, **options: Any
) -> Any:
    if not _may_hold_nan(array) or options["initial"] is not None:
        return reduce(_without_nan(array, loser), out=out, **options)
    extreme = reduce(_without_nan(array, loser), **options)
    if is_known_true(_core.isfinite(extreme).all()):
        return deliver(extreme, out)
    is_void = _core.isnan(array).all(options["axis"], keepdims=options["keepdims"])
    return deliver(_core.where(is_void, math.nan, extreme), out)


@composition
def nanmin(
    a: ArrayLike,
    axis: Any = None,
    out: Any = None,
    keepdims: bool = False,
    initial: Any = None,
    where: ArrayLike = True,
) -> Any:
    """The least element that is not NaN, or NaN if there is none."""
    options = {"axis": axis, "keepdims": keepdims, "initial": initial, "where": where}
    return _extreme(_core.min, math.inf, as_array(a), out, **options)


@composition
def nanmax(
    a: ArrayLike,
    axis: Any = None,
    out: Any = None,
    keepdims: bool = False,
    initial: Any = None,
    where: ArrayLike = True,
) -> Any:
    """The greatest element that is not NaN, or NaN if there is none."""
    options = {"axis": axis, "keepdims": keepdims, "initial": initial, "where": where}
    return _extreme(_core.max, -math.inf, as_array(a), out, **options)


def _position(
    search: Callable[..., ndarray], loser: float, array: ndarray, out: Any, **options: Any
) -> Any:
    position = search(_without_nan(array, loser), **options)
    is_void = _core.isnan(array).all(**options)
    if is_known_true(is_void.any()):
        raise ValueError(f"nan{search.__name__}: All-NaN slice encountered")
    return deliver(_core.where(is_void, -1, position), out)


@composition
def nanargmin(
    a: ArrayLike, axis: int | None = None, out: Any = None, *, keepdims: bool = False
) -> Any:
    """The position of the first least element that is not NaN. There must be one."""
    return _position(_core.argmin, math.inf, as_array(a), out, axis=axis, keepdims=keepdims)


@composition
def nanargmax(
    a: ArrayLike, axis: int | None = None, out: Any = None, *, keepdims: bool = False
) -> Any:
    """The position of the first greatest element that is not NaN. There must be one."""
    return _position(_core.argmax, -math.inf, as_array(a), out, axis=axis, keepdims=keepdims)


def _numbers(array: ndarray, where: ArrayLike, dtype: DTypeLike | None, out: Any) -> ndarray:
    """Which elements count towards a mean, whose type must be able to hold NaN."""
    for name, given in (("dtype", dtype), ("out", getattr(out, "dtype", None))):
        if given is not None and numpy.dtype(given).kind not in "fc":
            raise TypeError(f"the array is inexact, so {name} must be too, and not {given}")
    is_number = ~_core.isnan(array)
    return is_number if where is True else is_number & as_array(where, bool)


@composition
def nanmean(
    a: ArrayLike,
    axis: Any = None,
    dtype: DTypeLike | None = None,
    out: Any = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> ndarray:
    """The mean of the elements that are not NaN, or NaN if there are none."""
    array = as_array(a)
    counted = _numbers(array, where, dtype, out) if _may_hold_nan(array) else where
    return _core.mean(array, axis, dtype, out, keepdims, where=counted)


def _spread(
    spread: Callable[..., ndarray],
    array: ndarray,
    out: Any,
    where: ArrayLike,
    **options: Any,
) -> Any:
    if not _may_hold_nan(array):
        return spread(array, out=out, where=where, **options)
    counted = _numbers(array, where, options["dtype"], out)
    result = spread(_filled(array, 0), where=counted, **options)
    count = counted.sum(options["axis"], keepdims=options["keepdims"])
    has_freedom = count > (options["correction"] or options["ddof"])
    return deliver(_core.where(has_freedom, result, math.nan), out)


@composition
def nanvar(
    a: ArrayLike,
    axis: Any = None,
    dtype: DTypeLike | None = None,
    out: Any = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
    mean: ArrayLike | None = None,
    correction: float | None = None,
) -> Any:
    """The variance of the elements that are not NaN, or NaN if there are no more than `ddof`."""
    options = {"axis": axis, "dtype": dtype, "ddof": ddof, "keepdims": keepdims, "mean": mean}
    return _spread(_core.var, as_array(a), out, where, correction=correction, **options)


@composition
def nanstd(
    a: ArrayLike,
    axis: Any = None,
    dtype: DTypeLike | None = None,
    out: Any = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
    mean: ArrayLike | None = None,
    correction: float | None = None,
) -> Any:
    """The square root of `nanvar`."""
    options = {"axis": axis, "dtype": dtype, "ddof": ddof, "keepdims": keepdims, "mean": mean}
    return _spread(_core.std, as_array(a), out, where, correction=correction, **options)
