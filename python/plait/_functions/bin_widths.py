"""Rules of thumb for the width of a histogram's bins. Each takes a sample that is not empty."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from plait._functions.quantiles import percentile

if TYPE_CHECKING:
    from collections.abc import Callable

    from plait._core import ndarray


def _extent(x: ndarray) -> float:
    return float(x.max().item() - x.min().item())


def _square_root(x: ndarray) -> float:
    return _extent(x) / math.sqrt(x.size)


def _sturges(x: ndarray) -> float:
    return _extent(x) / (math.log2(x.size) + 1)


def _rice(x: ndarray) -> float:
    return _extent(x) / (2 * math.pow(x.size, 1 / 3))


def _scott(x: ndarray) -> float:
    return math.pow(24 * math.sqrt(math.pi) / x.size, 1 / 3) * float(x.std())


def _freedman_diaconis(x: ndarray) -> float:
    lower, upper = percentile(x, [25, 75])
    return 2 * float(upper - lower) * math.pow(x.size, -1 / 3)


def _doane(x: ndarray) -> float:
    n, deviation = x.size, x.std()
    if n <= 2 or not deviation > 0:
        return 0
    skewness = float((((x - x.mean()) / deviation) ** 3).mean())
    standard_error = math.sqrt(6 * (n - 2) / ((n + 1) * (n + 3)))
    return _extent(x) / (1 + math.log2(n) + math.log2(1 + abs(skewness) / standard_error))


def _automatic(x: ndarray) -> float:
    return min(max(_freedman_diaconis(x), _square_root(x) / 2), _sturges(x))


RULES: dict[str, Callable[[ndarray], float]] = {
    "auto": _automatic,
    "doane": _doane,
    "fd": _freedman_diaconis,
    "rice": _rice,
    "scott": _scott,
    "sqrt": _square_root,
    "sturges": _sturges,
}
