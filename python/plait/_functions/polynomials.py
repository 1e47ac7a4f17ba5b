"""Polynomials as vectors of coefficients, with the highest power first."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy

from plait import _core
from plait._functions.arguments import NotNative, as_array, composition
from plait._functions.convolution import convolve
from plait._functions.editing import trim_zeros

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from plait._core import ndarray

__all__ = ["polyadd", "polyder", "polymul", "polysub", "polyval", "vander"]


def _as_plain(value: Any) -> ndarray:
    """A `poly1d` makes the result one too."""
    if isinstance(value, numpy.poly1d):
        raise NotNative
    return as_array(value)


def _coefficients(value: Any) -> ndarray:
    return _core.array(_as_plain(value), copy=None, ndmin=1)


@composition
def polyval(p: ArrayLike, x: ArrayLike) -> ndarray:
    """The value of a polynomial at each of `x`, by Horner's rule."""
    coefficients, points = as_array(p), _as_plain(x)
    result = _core.zeros_like(points)
    for coefficient in coefficients:
        result = result * points + coefficient
    return result


def _aligned(first: ArrayLike, second: ArrayLike) -> list[ndarray]:
    both = _coefficients(first), _coefficients(second)
    length = max(map(len, both))
    return [_core.concatenate((_core.zeros(length - len(p), p.dtype), p)) for p in both]


@composition
def polyadd(a1: ArrayLike, a2: ArrayLike) -> ndarray:
    """The sum of two polynomials."""
    return _core.add(*_aligned(a1, a2))


@composition
def polysub(a1: ArrayLike, a2: ArrayLike) -> ndarray:
    """The difference of two polynomials."""
    return _core.subtract(*_aligned(a1, a2))


def _without_leading_zeros(polynomial: ndarray) -> ndarray:
    trimmed: ndarray = trim_zeros(polynomial, "f")
    return trimmed if trimmed.size > 0 else _core.zeros(1, polynomial.dtype)


@composition
def polymul(a1: ArrayLike, a2: ArrayLike) -> ndarray:
    """The product of two polynomials, without leading zeros."""
    return convolve(*(_without_leading_zeros(_coefficients(p)) for p in (a1, a2)))


@composition
def polyder(p: ArrayLike, m: int = 1) -> ndarray:
    """The `m`th derivative of a polynomial."""
    if m < 0:
        raise ValueError(f"polyder: the order can't be negative, found {m}")
    coefficients = _as_plain(p)
    for _ in range(int(m)):
        coefficients = coefficients[:-1] * _core.arange(len(coefficients) - 1, 0, -1)
    return coefficients


@composition
def vander(x: ArrayLike, N: int | None = None, increasing: bool = False) -> ndarray:
    """A matrix whose `N` columns are the powers of a vector, from 0."""
    points = as_array(x)
    if points.ndim != 1:
        raise ValueError(f"vander: expected a vector, found shape {points.shape}")
    count = len(points) if N is None else N
    result = _core.empty((len(points), count), numpy.promote_types(points.dtype, int))
    factors = _core.where(_core.arange(count) > 0, as_array(points, result.dtype)[:, None], 1)
    (result if increasing else result[:, ::-1])[...] = factors.cumprod(1)
    return result
