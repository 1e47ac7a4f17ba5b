"""Polynomials as vectors of coefficients, with the highest power first."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING, Any

import numpy
from numpy.exceptions import RankWarning

from plait import _core
from plait._functions.arguments import NotNative, as_array, composition
from plait._functions.basics import result_type
from plait._functions.editing import trim_zeros

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from plait._core import ndarray

__all__ = [
    "polyadd",
    "polyder",
    "polyfit",
    "polyint",
    "polymul",
    "polysub",
    "polyval",
    "roots",
    "vander",
]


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
    first, second = (_without_leading_zeros(_coefficients(p)) for p in (a1, a2))
    return _core.convolve(first, second)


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


@composition
def polyint(p: ArrayLike, m: int = 1, k: ArrayLike | None = None) -> ndarray:
    """The `m`th integral of a polynomial. `k` has one constant of integration, or one for each."""
    coefficients, constants = _as_plain(p), _coefficients(0.0 if k is None else k)
    if m < 0 or (len(constants) < m and len(constants) != 1):
        raise ValueError(f"polyint: can't integrate {m} times with {len(constants)} constants")
    for turn in range(int(m)):
        raised = coefficients / _core.arange(len(coefficients), 0, -1)
        coefficients = _core.concatenate((raised, constants[turn % len(constants), None]))
    return coefficients


@composition
def roots(p: ArrayLike) -> ndarray:
    """The roots of a polynomial, as the eigenvalues of its companion matrix."""
    coefficients = _core.array(as_array(p), copy=None, ndmin=1)
    if coefficients.ndim != 1:
        raise ValueError(f"roots: expected a vector, found shape {coefficients.shape}")
    significant = trim_zeros(coefficients, "f")
    factor = trim_zeros(significant, "b")  # What is left when the roots at zero are divided out.
    found = _core.zeros(0)
    if factor.size > 1:
        first_row = -1.0 * factor[1:] / factor[0]
        companion = _core.eye(first_row.size, k=-1, dtype=first_row.dtype)
        companion[0] = first_row
        found = _core.linalg_eigvals(companion)  # Real if they all are, whatever NumPy's version.
    return _core.concatenate((found, _core.zeros(significant.size - factor.size, found.dtype)))


def _weighted_system(x: ArrayLike, y: ArrayLike, terms: int, w: Any) -> tuple[ndarray, ndarray]:
    points, heights = as_array(x) + 0.0, as_array(y) + 0.0
    weights = _core.ones(points.shape, bool) if w is None else as_array(w) + 0.0
    is_vector = points.ndim == 1 and points.size > 0 and weights.shape == points.shape
    if not is_vector or heights.ndim > 2 or heights.shape[:1] != points.shape:
        raise TypeError(
            "polyfit: x, y and w must have one length, and only y a second axis;"
            f" found shapes {points.shape}, {heights.shape} and {weights.shape}"
        )
    return vander(points, terms) * weights[:, None], (heights.T * weights).T


def _covariance(matrix: ndarray, scales: ndarray, residuals: ndarray, kind: Any, axes: int) -> Any:
    from plait import linalg

    unscaled = linalg.inv(matrix.T @ matrix) / (scales[:, None] * scales)
    spare = matrix.shape[0] - matrix.shape[1]
    if kind != "unscaled" and spare <= 0:
        raise ValueError(f"polyfit: {len(matrix)} points are too few to scale the covariance")
    variance = 1 if kind == "unscaled" else residuals / spare
    return (unscaled if axes == 1 else unscaled[..., None]) * variance


@composition
def polyfit(
    x: ArrayLike,
    y: ArrayLike,
    deg: int,
    rcond: float | None = None,
    full: bool = False,
    w: ArrayLike | None = None,
    cov: bool | str = False,
) -> Any:
    """The polynomial of a degree that fits some points, with weights `w`, by least squares."""
    from plait import linalg

    if deg < 0:
        raise ValueError(f"polyfit: the degree can't be negative, found {deg}")
    matrix, heights = _weighted_system(x, y, int(deg) + 1, w)
    if rcond is None:
        rcond = len(matrix) * numpy.finfo(result_type(as_array(x), 0.0)).eps
    # Columns of equal length make the problem far better conditioned.
    scales = _core.sqrt((matrix * matrix).sum(0))
    matrix = matrix / scales
    solution, residuals, rank, singular_values = linalg.lstsq(matrix, heights, rcond)
    coefficients = (solution.T / scales).T
    if full:
        return coefficients, residuals, rank, singular_values, rcond
    if not _core.is_abstract(as_array(rank)) and rank < len(scales):
        warnings.warn("polyfit: the fit is poorly conditioned", RankWarning, stacklevel=3)
    if cov:
        return coefficients, _covariance(matrix, scales, residuals, cov, heights.ndim)
    return coefficients
