"""Layers that give their input a mean of 0 and a variance of 1."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy

import plait
from plait._core import ndarray
from plait.nn._arguments import Sizes, parameter, widened

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


def _moments(x: ndarray, axes: tuple[int, ...]) -> tuple[ndarray, ndarray, ndarray]:
    """The mean, the deviations from it, and the variance."""
    mean = x.mean(axes, keepdims=True)
    deviations = x - mean
    return mean, deviations, plait.square(deviations).mean(axes, keepdims=True)


def layer_norm(
    input: ArrayLike,
    normalized_shape: Sizes,
    weight: ArrayLike | None = None,
    bias: ArrayLike | None = None,
    eps: float = 1e-5,
) -> ndarray:
    """Normalises over the last axes, which have `normalized_shape`, then scales and shifts."""
    x, dtype = widened("layer_norm", input)
    sizes = normalized_shape if isinstance(normalized_shape, Sequence) else [normalized_shape]
    shape = tuple(sizes)
    if not shape or x.shape[-len(shape) :] != shape:
        raise ValueError(
            f"layer_norm: normalized_shape {shape} must be one or more of the last axes of the"
            f" input, which has shape {x.shape}"
        )
    _, deviations, variance = _moments(x, tuple(range(-len(shape), 0)))
    y = deviations * (1 / plait.sqrt(variance + eps))
    if weight is not None:
        y = y * parameter("layer_norm", "a weight", weight, shape, x)
    if bias is not None:
        y = y + parameter("layer_norm", "a bias", bias, shape, x)
    return y.astype(dtype, copy=False)


def batch_norm(
    input: ArrayLike,
    running_mean: ArrayLike | None,
    running_var: ArrayLike | None,
    weight: ArrayLike | None = None,
    bias: ArrayLike | None = None,
    training: bool = False,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> ndarray:
    """Normalises each channel of a (batch, channels, ...) input, then scales and shifts.

    In training it uses the batch's own statistics, and moves the running ones, if given, towards
    them by `momentum`, in place. No derivative passes through that update.
    """
    x, dtype = widened("batch_norm", input)
    if x.ndim < 2:
        raise ValueError(f"batch_norm: expected (batch, channels, ...), found shape {x.shape}")
    if (running_mean is None) != (running_var is None) or (running_mean is None and not training):
        raise ValueError("batch_norm: give running_mean and running_var or, in training, neither")

    def per_channel(name: str, value: Any) -> ndarray:
        vector = parameter("batch_norm", name, value, x.shape[1:2], x)
        return vector.reshape(vector.shape + (1,) * (x.ndim - 2))

    scale = 1 if weight is None else per_channel("a weight", weight)
    shift = None if bias is None else per_channel("a bias", bias)
    if running_mean is not None:
        mean = per_channel("running_mean", running_mean)
        variance = per_channel("running_var", running_var)
    if training:
        count = x.shape[0] * math.prod(x.shape[2:])
        if count < 2:
            raise ValueError(
                f"batch_norm: training needs two or more values per channel, found shape {x.shape}"
            )
        mean, deviations, variance = _moments(x, (0, *range(2, x.ndim)))
        if running_mean is not None:
            unbiased = variance * (count / (count - 1))
            _follow([(running_mean, mean), (running_var, unbiased)], momentum)
    else:
        deviations = x - mean

    y = deviations * (scale / plait.sqrt(variance + eps))
    return (y if shift is None else y + shift).astype(dtype, copy=False)


def _follow(statistics: list[tuple[Any, ndarray]], momentum: float) -> None:
    """Moves each running statistic towards the batch's. If one can't be, none changes."""
    for running, _ in statistics:
        if not isinstance(running, ndarray | numpy.ndarray) or running.dtype.kind != "f":
            raise TypeError(
                "batch_norm: the running statistics are updated in place, so they must be floating"
                f" arrays, found {getattr(running, 'dtype', type(running).__name__)}"
            )
        if not running.flags.writeable:
            raise ValueError("batch_norm: the running statistics are read-only")
    for running, current in statistics:
        array = plait.asarray(running)
        array[...] = (1 - momentum) * array + momentum * plait.stop_gradient(current).ravel()
