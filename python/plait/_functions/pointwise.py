"""Element-wise functions that NumPy doesn't make ufuncs."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy

from plait import _core
from plait._functions.arguments import as_array, as_target, composition, deliver

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from plait._core import ndarray

__all__ = [
    "angle",
    "fix",
    "i0",
    "iscomplex",
    "isneginf",
    "isposinf",
    "isreal",
    "nan_to_num",
    "real_if_close",
    "sinc",
]

# Where I0 changes from its power series to its asymptotic one, and how many terms of each give
# double precision there.
_BESSEL_CROSSOVER = 20
_BESSEL_POWER_TERMS = 36
_BESSEL_ASYMPTOTIC_TERMS = 24


def _finite(part: ndarray, nan: Any, posinf: Any, neginf: Any) -> ndarray:
    largest = float(numpy.finfo(part.dtype).max)
    above = as_array(largest if posinf is None else posinf, part.dtype)
    below = as_array(-largest if neginf is None else neginf, part.dtype)
    result = _core.where(part != part, as_array(nan, part.dtype), part)
    return _core.where(part == math.inf, above, _core.where(part == -math.inf, below, result))


@composition
def nan_to_num(
    x: ArrayLike,
    copy: bool | None = True,
    nan: ArrayLike = 0.0,
    posinf: ArrayLike | None = None,
    neginf: ArrayLike | None = None,
) -> Any:
    """Replaces NaNs and infinities, by default with zero and the largest finite numbers."""
    in_place = not copy and isinstance(x, numpy.ndarray)
    array = as_target("nan_to_num", x) if in_place else as_array(x)
    if copy and array.dtype.kind == "f":
        return deliver(_finite(array, nan, posinf, neginf))
    result = _core.copy(array) if copy or _core.is_scalar(array) else array
    parts = {"f": ["real"], "c": ["real", "imag"]}.get(result.dtype.kind, [])
    for part in (getattr(result, name) for name in parts):
        part[...] = _finite(part, nan, posinf, neginf)
    return deliver(result)


def _equals_infinity(name: str, x: ArrayLike, infinity: float, out: Any) -> ndarray:
    array = as_array(x)
    if array.dtype.kind == "c":
        raise TypeError(f"{name}: a number of type {array.dtype} has no sign")
    return _core.equal(array, infinity, out=out)


@composition
def isposinf(x: ArrayLike, out: ndarray | None = None) -> ndarray:
    """Where the elements are positive infinity."""
    return _equals_infinity("isposinf", x, math.inf, out)


@composition
def isneginf(x: ArrayLike, out: ndarray | None = None) -> ndarray:
    """Where the elements are negative infinity."""
    return _equals_infinity("isneginf", x, -math.inf, out)


@composition
def iscomplex(x: ArrayLike) -> Any:
    """Where the imaginary part is not zero."""
    array = as_array(x)
    return array.imag != 0 if array.dtype.kind == "c" else deliver(_core.zeros(array.shape, bool))


@composition
def isreal(x: ArrayLike) -> Any:
    """Where the imaginary part is zero."""
    return (x if isinstance(x, int | float | complex) else as_array(x)).imag == 0


@composition
def real_if_close(a: ArrayLike, tol: float = 100) -> ndarray:
    """The real part, if every imaginary part is below `tol`. Above 1, that counts epsilons."""
    array = _core.asarray(as_array(a))
    if array.dtype.kind != "c":
        return array
    limit = tol * numpy.finfo(array.dtype).eps if tol > 1 else tol
    return array.real if (abs(array.imag) < limit).all() else array


@composition
def angle(z: ArrayLike, deg: bool = False) -> ndarray:
    """The angle from the positive real axis, in radians or degrees."""
    array = as_array(z)
    radians = _core.arctan2(array.imag if array.dtype.kind == "c" else 0, array.real)
    return radians * (180 / math.pi) if deg else radians


@composition
def fix(x: ArrayLike, out: ndarray | None = None) -> ndarray:
    """Rounds towards zero."""
    return _core.trunc(as_array(x), out=out)


@composition
def sinc(x: ArrayLike) -> Any:
    """`sin(pi * x) / (pi * x)`, which is 1 at 0."""
    turned = as_array(x) * math.pi
    is_zero = turned == 0
    divisor = _core.where(is_zero, 1, turned)
    # The parabola gives the first and second derivatives at 0.
    return deliver(_core.where(is_zero, 1 - turned * turned / 6, _core.sin(divisor) / divisor))


def _nested_series(x: ndarray, ratios: list[float]) -> Any:
    """The sum of terms that start at 1, of which each is `x` and a ratio times the last."""
    total: Any = 1.0
    for ratio in reversed(ratios):
        total = 1 + total * (x * ratio)
    return total


@composition
def i0(x: ArrayLike) -> ndarray:
    """The modified Bessel function of the first kind, of order 0."""
    array = as_array(x)
    if array.dtype.kind == "c":
        raise TypeError(f"i0: the argument must be real, not {array.dtype}")
    wide = as_array(array, float)
    is_near = abs(wide) < _BESSEL_CROSSOVER
    near, far = _core.where(is_near, wide, 0), _core.where(is_near, _BESSEL_CROSSOVER, abs(wide))
    power = [1 / (2 * k) ** 2 for k in range(1, _BESSEL_POWER_TERMS)]
    asymptotic = [(2 * k - 1) ** 2 / (8 * k) for k in range(1, _BESSEL_ASYMPTOTIC_TERMS)]
    root = _core.exp(far / 2)  # Its square overflows a little before the result does.
    large = root / _core.sqrt(math.tau * far) * _nested_series(1 / far, asymptotic) * root
    large = _core.where(_core.isinf(far), math.inf, large)
    result = _core.where(is_near, _nested_series(near * near, power), large)
    return as_array(result, array.dtype if array.dtype.kind == "f" else float)
