"""Functions of each element."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Literal

import plait
from plait import special
from plait._core import ndarray
from plait.nn._arguments import real, widened

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

# The approximation of GELU by Hendrycks and Gimpel.
_TANH_SLOPE = math.sqrt(2 / math.pi)
_TANH_CUBIC = 0.044715


def relu(input: ArrayLike) -> ndarray:
    """`max(input, 0)`, whose derivative at 0 is 0."""
    x = real("relu", input)
    return plait.where(x <= 0, 0, x)


def sigmoid(input: ArrayLike) -> ndarray:
    """`1 / (1 + exp(-input))`."""
    x, dtype = widened("sigmoid", input)
    return special.expit(x).astype(dtype, copy=False)


def silu(input: ArrayLike) -> ndarray:
    """`input * sigmoid(input)`."""
    x, dtype = widened("silu", input)
    return (x * special.expit(x)).astype(dtype, copy=False)


def gelu(input: ArrayLike, approximate: Literal["none", "tanh"] = "none") -> ndarray:
    """`input` times the standard normal distribution function of `input`."""
    x, dtype = widened("gelu", input)
    # The usual forms, 1 + erf and 1 + tanh, lose all their digits in the negative tail.
    if approximate == "none":
        probability = 0.5 * special.erfc(x * -math.sqrt(0.5))
    elif approximate == "tanh":
        probability = special.expit(2 * _TANH_SLOPE * x * (1 + _TANH_CUBIC * x * x))
    else:
        raise ValueError(f"gelu: approximate must be 'none' or 'tanh', found {approximate!r}")
    return (x * probability).astype(dtype, copy=False)


def softplus(input: ArrayLike, beta: float = 1.0, threshold: float = 20.0) -> ndarray:
    """`log(1 + exp(beta * input)) / beta`, or `input` where `beta * input > threshold`."""
    x, dtype = widened("softplus", input)
    scaled = beta * x
    curve = plait.log1p(plait.exp(scaled)) / beta
    return plait.where(scaled > threshold, x, curve).astype(dtype, copy=False)
