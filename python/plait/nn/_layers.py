"""Each layer's signature and meaning. The work is done by the registered operation of its name."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, TypeAlias

from plait._core import ndarray
from plait.ffi import get_function
from plait.nn._calling import call

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

Axes: TypeAlias = int | tuple[int, ...] | None
Sizes: TypeAlias = int | Sequence[int]


def relu(input: ArrayLike) -> ndarray:
    """`max(input, 0)`, whose derivative at 0 is 0."""
    return call("relu", input=input)


def sigmoid(input: ArrayLike) -> ndarray:
    """`1 / (1 + exp(-input))`."""
    return call("sigmoid", input=input)


def silu(input: ArrayLike) -> ndarray:
    """`input * sigmoid(input)`."""
    return call("silu", input=input)


def gelu(input: ArrayLike, approximate: Literal["none", "tanh"] = "none") -> ndarray:
    """`input` times the standard normal distribution function of `input`."""
    return call("gelu", input=input, approximate=approximate)


def softplus(input: ArrayLike, beta: float = 1.0, threshold: float = 20.0) -> ndarray:
    """`log(1 + exp(beta * input)) / beta`, or `input` where `beta * input > threshold`."""
    return call("softplus", input=input, beta=beta, threshold=threshold)


def _either(layer: str, dim: Axes, axis: Axes, default: Axes) -> Axes:
    if dim is None:
        return default if axis is None else axis
    if axis is not None:
        raise TypeError(f"{layer}: give dim or axis, not both; found {dim} and {axis}")
    return dim


def softmax(input: ArrayLike, dim: Axes = None, *, axis: Axes = None) -> ndarray:
    """`exp(input)`, scaled to sum to 1 along `dim` (or `axis`), which by default is the last."""
    return call("softmax", input=input, dim=_either("softmax", dim, axis, default=-1))


def log_softmax(input: ArrayLike, dim: Axes = None, *, axis: Axes = None) -> ndarray:
    """`log(softmax(input, dim))`, accurate even where `softmax` underflows."""
    return call("log_softmax", input=input, dim=_either("log_softmax", dim, axis, default=-1))


def logsumexp(
    input: ArrayLike,
    dim: Axes = None,
    keepdim: bool = False,
    *,
    axis: Axes = None,
    keepdims: bool = False,
) -> ndarray:
    """`log(sum(exp(input)))` along `dim` (or `axis`), or by default over all elements."""
    axes = _either("logsumexp", dim, axis, default=None)
    return call("logsumexp", input=input, dim=axes, keepdim=bool(keepdim or keepdims))


def cross_entropy(
    input: ArrayLike,
    target: ArrayLike,
    weight: ArrayLike | None = None,
    *,
    ignore_index: int = -100,
    reduction: Literal["none", "mean", "sum"] = "mean",
    label_smoothing: float = 0.0,
) -> ndarray:
    """The cross entropy between `softmax(input)` and `target`.

    `input` holds logits, of shape (classes,) or (batch, classes, ...). `target` holds either
    probabilities, in the same shape, or the integer index of a class, without the class axis.
    `weight` scales each class's share. With indices, the mean is over the targets' weights, and
    leaves out targets equal to `ignore_index`. `label_smoothing` moves that much of each target's
    probability to the uniform distribution.
    """
    return call(
        "cross_entropy",
        input=input,
        target=target,
        weight=weight,
        ignore_index=ignore_index,
        reduction=reduction,
        label_smoothing=label_smoothing,
    )


def linear(input: ArrayLike, weight: ArrayLike, bias: ArrayLike | None = None) -> ndarray:
    """`input @ weight.T + bias`, for shapes (..., features), (outputs, features) and (outputs,)."""
    return call("linear", input=input, weight=weight, bias=bias)


def layer_norm(
    input: ArrayLike,
    normalized_shape: Sizes,
    weight: ArrayLike | None = None,
    bias: ArrayLike | None = None,
    eps: float = 1e-5,
) -> ndarray:
    """Normalises over the last axes, which have `normalized_shape`, then scales and shifts."""
    return call(
        "layer_norm",
        input=input,
        normalized_shape=normalized_shape,
        weight=weight,
        bias=bias,
        eps=eps,
    )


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
    for running in (running_mean, running_var):
        if training and isinstance(running, Sequence):
            raise TypeError(
                "batch_norm: the running statistics are updated in place, so they must be floating"
                f" arrays, found {type(running).__name__}"
            )
    return call(
        "batch_norm",
        input=input,
        running_mean=running_mean,
        running_var=running_var,
        weight=weight,
        bias=bias,
        training=bool(training),
        momentum=momentum,
        eps=eps,
    )


def seed(seed: int) -> None:
    """Restarts the stream of `dropout` and `attention`. It starts with an unpredictable seed."""
    if not 0 <= operator.index(seed) < 2**64:
        raise ValueError(f"seed: expected an integer from 0 to 2**64 - 1, found {seed}")
    get_function("nn.seed")(operator.index(seed))


def dropout(input: ArrayLike, p: float = 0.5, training: bool = True) -> ndarray:
    """Zeroes each element with probability `p`, and divides the others by `1 - p`.

    Outside training it returns the input. Under `vmap`, all examples share one mask.
    """
    return call("dropout", input=input, p=p, training=bool(training))


def attention(
    query: ArrayLike,
    key: ArrayLike,
    value: ArrayLike,
    attn_mask: ArrayLike | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
) -> ndarray:
    """`softmax(scale * query @ key.mT) @ value`, where `scale` defaults to `1 / sqrt(features)`.

    The shapes are (..., queries, features), (..., keys, features) and (..., keys, outputs).
    `attn_mask` broadcasts to (..., queries, keys): if bool it says which keys a query may see, and
    if floating it is added to the scores. With `is_causal`, query `i` sees only keys 0 to `i`.
    A query that sees no key gives zeros.
    """
    return call(
        "attention",
        query=query,
        key=key,
        value=value,
        attn_mask=attn_mask,
        dropout_p=dropout_p,
        is_causal=bool(is_causal),
        scale=scale,
    )


def conv2d(
    input: ArrayLike,
    weight: ArrayLike,
    bias: ArrayLike | None = None,
    stride: Sizes = 1,
    padding: Sizes | Literal["same", "valid"] = 0,
    dilation: Sizes = 1,
    groups: int = 1,
) -> ndarray:
    """Cross-correlates images with filters.

    `input` is (batch, channels, height, width), or one image without the batch axis. `weight` is
    (filters, channels / groups, height, width), and `bias` is (filters,). Each of the `groups` runs
    of filters sees its own run of channels. The padding is zeros.
    """
    return call(
        "conv2d",
        input=input,
        weight=weight,
        bias=bias,
        stride=stride,
        padding=padding,
        dilation=dilation,
        groups=groups,
    )


def max_pool2d(
    input: ArrayLike,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    dilation: Sizes = 1,
    ceil_mode: bool = False,
) -> ndarray:
    """The maximum of each window of ([batch,] channels, height, width).

    `stride` defaults to `kernel_size`. With `ceil_mode`, the last window may hang over the edge.
    Equal maxima share the gradient.
    """
    return call(
        "max_pool2d",
        input=input,
        kernel_size=kernel_size,
        stride=stride,
        padding=padding,
        dilation=dilation,
        ceil_mode=bool(ceil_mode),
    )


def avg_pool2d(
    input: ArrayLike,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
) -> ndarray:
    """The mean of each window of ([batch,] channels, height, width).

    `stride` defaults to `kernel_size`. With `ceil_mode`, the last window may hang over the edge,
    and what hangs over is not counted. The padding is zeros, counted if `count_include_pad`.
    """
    return call(
        "avg_pool2d",
        input=input,
        kernel_size=kernel_size,
        stride=stride,
        padding=padding,
        ceil_mode=bool(ceil_mode),
        count_include_pad=bool(count_include_pad),
        divisor_override=divisor_override,
    )
