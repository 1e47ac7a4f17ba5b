"""Checks and converts the arguments that layers have in common."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy

import plait
from plait._core import is_abstract, ndarray

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

Pair: TypeAlias = tuple[int, int]
Sizes: TypeAlias = int | Sequence[int]


def real(layer: str, value: ArrayLike) -> ndarray:
    array = plait.asarray(value)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{layer}: expected real numbers, found {array.dtype}")
    return array


def widened(layer: str, value: ArrayLike) -> tuple[ndarray, numpy.dtype[Any]]:
    """The array in the type to compute in, and the type of the result.

    Integers give float64. float16 is computed as float32, since its squares overflow past 256.
    """
    array = real(layer, value)
    dtype = array.dtype if array.dtype.kind == "f" else numpy.dtype(numpy.float64)
    return array.astype(numpy.promote_types(dtype, numpy.float32), copy=False), dtype


def parameter(
    layer: str, name: str, value: ArrayLike, shape: tuple[int, ...], like: ndarray
) -> ndarray:
    """An array that must have exactly this shape, in the type of `like`."""
    array = real(layer, value)
    if array.shape != shape:
        raise ValueError(f"{layer}: expected {name} of shape {shape}, found {array.shape}")
    return array.astype(like.dtype, copy=False)


def pair(layer: str, name: str, value: Sizes, least: int) -> Pair:
    """A size for the height and one for the width. A single size serves for both."""
    try:
        sizes = [operator.index(n) for n in (value if isinstance(value, Sequence) else [value])]
    except TypeError:
        raise TypeError(f"{layer}: {name} must be one or two integers, found {value!r}") from None
    if len(sizes) not in (1, 2) or min(sizes) < least:
        raise ValueError(
            f"{layer}: {name} must be one or two integers of at least {least}, found {value!r}"
        )
    return sizes[0], sizes[-1]


def _is_known(value: float | ndarray) -> bool:
    """Under `jit`, a float argument is an input like any other, and can't be looked at."""
    return not (isinstance(value, ndarray) and is_abstract(value))


def is_always_zero(value: float) -> bool:
    return _is_known(value) and value == 0


def check_probability(layer: str, name: str, value: float) -> None:
    if _is_known(value) and not 0 <= value <= 1:
        raise ValueError(f"{layer}: {name} must be between 0 and 1, found {value}")
