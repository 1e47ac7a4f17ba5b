"""The window functions of signal processing, which taper to each end."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from plait import _core
from plait._functions.pointwise import i0

if TYPE_CHECKING:
    from collections.abc import Callable

    from plait._core import ndarray

__all__ = ["bartlett", "blackman", "hamming", "hanning", "kaiser"]


def _taper(count: float, height: Callable[[ndarray], ndarray]) -> ndarray:
    """Samples a function at `count` points from -1 to 1."""
    count = float(count)
    if count <= 1:
        return _core.ones(int(count == 1))
    return height(_core.arange(1 - count, count, 2) / (count - 1))


def bartlett(M: int) -> ndarray:
    """A triangle of `M` points."""
    return _taper(M, lambda x: 1 - abs(x))


def hanning(M: int) -> ndarray:
    """A raised cosine of `M` points, with ends of zero."""
    return _taper(M, lambda x: 0.5 + 0.5 * _core.cos(math.pi * x))


def hamming(M: int) -> ndarray:
    """A raised cosine of `M` points, with ends of 0.08."""
    return _taper(M, lambda x: 0.54 + 0.46 * _core.cos(math.pi * x))


def blackman(M: int) -> ndarray:
    """A sum of three cosines, at `M` points."""
    return _taper(M, lambda x: 0.42 + 0.5 * _core.cos(math.pi * x) + 0.08 * _core.cos(math.tau * x))


def kaiser(M: int, beta: float) -> ndarray:
    """A window of `M` points made of a Bessel function. It narrows as `beta` grows."""
    return _taper(M, lambda x: i0(beta * _core.sqrt(1 - x * x)) / i0(_core.asarray(beta, float)))
