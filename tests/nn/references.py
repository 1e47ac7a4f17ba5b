"""The layers, written from their definitions in plain NumPy, one window or target at a time."""

import itertools
import math

import numpy


def relu(x):
    return numpy.maximum(x, 0)


def sigmoid(x):
    return 1 / (1 + numpy.exp(-x))


def silu(x):
    return x * sigmoid(x)


def gelu(x, approximate="none"):
    if approximate == "tanh":
        return x / 2 * (1 + numpy.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))
    return x / 2 * (1 + numpy.vectorize(math.erf)(x / math.sqrt(2)))


def softplus(x, beta=1, threshold=20):
    return numpy.where(beta * x > threshold, x, numpy.logaddexp(0, beta * x) / beta)


def linear(x, weight, bias=0):
    return numpy.inner(x, weight) + bias


def softmax(x, dim=-1):
    return numpy.exp(x) / numpy.exp(x).sum(dim, keepdims=True)


def log_softmax(x, dim=-1):
    return numpy.log(softmax(x, dim))


def logsumexp(x, dim=None, keepdim=False):
    return numpy.log(numpy.exp(x).sum(dim, keepdims=keepdim))


def cross_entropy(x, target, weight=None, ignore_index=-100, reduction="mean", label_smoothing=0):
    axis = min(1, x.ndim - 1)
    logs, classes = numpy.moveaxis(log_softmax(x, axis), axis, -1), x.shape[axis]
    weight = numpy.ones(classes) if weight is None else weight
    losses, total = numpy.zeros(logs.shape[:-1]), 0
    for place in numpy.ndindex(losses.shape):
        if target.dtype.kind == "f":
            wanted, share = numpy.moveaxis(target, axis, -1)[place], 1
        elif target[place] == ignore_index:
            continue
        else:
            wanted, share = numpy.eye(classes)[target[place]], weight[target[place]]
        wanted = (1 - label_smoothing) * wanted + label_smoothing / classes
        losses[place] = -(weight * wanted * logs[place]).sum()
        total += share
    return {"none": losses, "sum": losses.sum(), "mean": losses.sum() / total}[reduction]


def layer_norm(x, normalized_shape, weight=1, bias=0, eps=1e-5):
    axes = tuple(range(-numpy.size(normalized_shape), 0))
    spread = numpy.sqrt(x.var(axes, keepdims=True) + eps)
    return (x - x.mean(axes, keepdims=True)) / spread * weight + bias


def batch_norm(x, mean, variance, weight=1, bias=0, training=False, eps=1e-5):
    x = numpy.moveaxis(x, 1, -1)
    if training:
        mean, variance = (f(x.reshape(-1, x.shape[-1]), 0) for f in (numpy.mean, numpy.var))
    return numpy.moveaxis((x - mean) / numpy.sqrt(variance + eps) * weight + bias, -1, 1)


def attention(query, key, value, attn_mask=None, is_causal=False, scale=None):
    powers = numpy.exp(query @ key.mT * (scale or query.shape[-1] ** -0.5))
    if attn_mask is not None:
        powers = powers * (attn_mask if attn_mask.dtype == bool else numpy.exp(attn_mask))
    if is_causal:
        powers = numpy.tril(powers)
    return powers / powers.sum(-1, keepdims=True) @ value


def _taps(shape, size, stride, padding, dilation, ceil_mode=False):
    """For each of the two axes, the indices that each window reads. Some may be outside."""
    options = (numpy.broadcast_to(x, 2) for x in (size, stride, padding, dilation))
    for extent, length, step, pad, gap in zip(shape[-2:], *options, strict=True):
        room = extent + 2 * pad - gap * (length - 1) - 1
        count = (math.ceil if ceil_mode else math.floor)(room / step) + 1
        count -= ceil_mode and (count - 1) * step >= extent + pad
        yield [i * step - math.floor(pad) + gap * numpy.arange(length) for i in range(count)]


def _slide(x, taps, fill, reduce):
    rows, columns = taps
    results = []
    for down, across in itertools.product(rows, columns):
        window = numpy.full((*x.shape[:-2], len(down), len(across)), fill, x.dtype)
        for (i, row), (j, column) in itertools.product(enumerate(down), enumerate(across)):
            if 0 <= row < x.shape[-2] and 0 <= column < x.shape[-1]:
                window[..., i, j] = x[..., row, column]
        results.append(reduce(window))
    return numpy.stack(results, -1).reshape(*results[0].shape, len(rows), len(columns))


def conv2d(x, weight, bias=None, stride=1, padding=0, dilation=1, groups=1):
    size = numpy.array(weight.shape[2:])
    padding = {"valid": 0, "same": (size - 1) * dilation / 2}.get(padding, padding)

    def correlate(window):
        pairs = zip(numpy.split(window, groups, -3), numpy.split(weight, groups), strict=True)
        return numpy.concatenate([numpy.einsum("...chw,fchw->...f", *p) for p in pairs], -1)

    y = _slide(x, _taps(x.shape, size, stride, padding, dilation), 0, correlate)
    return y if bias is None else y + bias[:, None, None]


def max_pool2d(x, kernel_size, stride=None, padding=0, dilation=1, ceil_mode=False):
    taps = _taps(x.shape, kernel_size, stride or kernel_size, padding, dilation, ceil_mode)
    return _slide(x, taps, -numpy.inf, lambda window: window.max((-2, -1)))


def avg_pool2d(
    x,
    kernel_size,
    stride=None,
    padding=0,
    ceil_mode=False,
    count_include_pad=True,
    divisor_override=None,
):
    taps = list(_taps(x.shape, kernel_size, stride or kernel_size, padding, 1, ceil_mode))
    margins = numpy.broadcast_to(padding, 2) * count_include_pad
    counts = [
        [((-margin <= window) & (window < extent + margin)).sum() for window in axis]
        for axis, extent, margin in zip(taps, x.shape[-2:], margins, strict=True)
    ]
    sums = _slide(x, taps, 0, lambda window: window.sum((-2, -1)))
    return sums / (divisor_override or numpy.outer(*counts))
