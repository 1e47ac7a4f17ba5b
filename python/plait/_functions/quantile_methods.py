"""Where a quantile lies in a sorted sample, by the nine methods of Hyndman and Fan ("Sample
quantiles in statistical packages", 1996), and NumPy's four roundings of the linear one."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from plait import _core

if TYPE_CHECKING:
    from plait._core import ndarray

# With these two constants, element k of n, counted from 1, is the quantile
# (k - alpha) / (n + 1 - alpha - beta).
_PLOTTING_POSITIONS = {
    "interpolated_inverted_cdf": (0, 1),
    "hazen": (1 / 2, 1 / 2),
    "weibull": (0, 0),
    "median_unbiased": (1 / 3, 1 / 3),
    "normal_unbiased": (3 / 8, 3 / 8),
}
_ROUNDINGS = {"lower": _core.floor, "higher": _core.ceil, "nearest": _core.rint}
_OTHERS = ("linear", "midpoint", "inverted_cdf", "averaged_inverted_cdf", "closest_observation")


class Place(NamedTuple):
    """A whole number, which may be out of range, and how far to go from there to the next."""

    rank: ndarray
    fraction: ndarray | None = None


def _between(place: ndarray) -> Place:
    rank = _core.floor(place)
    return Place(rank, place - rank)


def _halfway(condition: ndarray, otherwise: int, like: ndarray) -> ndarray:
    return _core.where(condition, 0.5, otherwise).astype(like.dtype)


def locate(method: str, count: Any, q: ndarray) -> Place:
    """The place of each quantile among `count` elements, counted from 0."""
    if method in _PLOTTING_POSITIONS:
        alpha, beta = _PLOTTING_POSITIONS[method]
        return _between(count * q + (alpha + q * (1 - alpha - beta)) - 1)
    if q.dtype.kind != "f":
        # The least element and the greatest are the only ones that a whole number can ask for.
        if method == "linear":
            return Place((count - 1) * q.astype("int64"))
        q = q.astype(float)
    linear = (count - 1) * q
    if method == "linear":
        return _between(linear)
    if method in _ROUNDINGS:
        return Place(_ROUNDINGS[method](linear))
    if method == "midpoint":
        rank = _core.floor(linear)
        return Place(rank, _halfway(linear > rank, 0, q))

    step = count * q - 1
    if method == "inverted_cdf":
        return Place(_core.ceil(step))
    if method == "averaged_inverted_cdf":
        rank = _core.floor(step)
        return Place(rank, _halfway(step == rank, 1, q))
    if method == "closest_observation":
        return Place(_core.rint(count * q) - 1)
    known = ", ".join([*_OTHERS, *_ROUNDINGS, *_PLOTTING_POSITIONS])
    raise ValueError(f"{method!r} is not a valid method; use one of {known}")
