"""Dropout, and the random stream that it draws from.

A draw is a function of the seed and of its position in the stream, so it is computed in the loop
that uses it. Both are arrays that change in place, which `jit` reads afresh on each call.
"""

from __future__ import annotations

import operator
import os
from typing import TYPE_CHECKING

import numpy

import plait
from plait import _core
from plait._core import ndarray
from plait.nn._arguments import check_probability, is_always_zero, widened

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

_key = _core.array(int.from_bytes(os.urandom(8)), numpy.uint64)
_position = _core.zeros((), numpy.uint64)


def seed(seed: int) -> None:
    """Restarts the stream of `dropout` and `attention`. It starts with an unpredictable seed."""
    if not 0 <= operator.index(seed) < 2**64:
        raise ValueError(f"seed: expected an integer from 0 to 2**64 - 1, found {seed}")
    _key[...] = seed
    _position[...] = 0


def _survivors(x: ndarray, p: float) -> ndarray:
    positions = plait.arange(x.size, dtype=numpy.uint64).reshape(x.shape) + _position
    _position[...] = plait.where(p > 0, _position + x.size, _position)
    return _core.random_uniform(_key, positions) >= p


def dropout(input: ArrayLike, p: float = 0.5, training: bool = True) -> ndarray:
    """Zeroes each element with probability `p`, and divides the others by `1 - p`.

    Outside training it returns the input. Under `vmap`, all examples share one mask.
    """
    check_probability("dropout", "p", p)
    x, dtype = widened("dropout", input)
    if training and not is_always_zero(p):
        x = plait.where(_survivors(x, p), x / (1 - p), 0)
    return x.astype(dtype, copy=False)
