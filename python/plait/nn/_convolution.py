"""Convolution, as a matrix product of the filters with the image's windows."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Literal

from plait._core import ndarray
from plait.nn._arguments import Pair, Sizes, pair, parameter, real, widened
from plait.nn._windows import Slide, batch_first, batch_last, check_fit, windows

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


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
    x, dtype = widened("conv2d", input)
    images = batch_last("conv2d", x)
    filters = real("conv2d", weight).astype(x.dtype, copy=False)
    _check_filters(filters.shape, len(images), operator.index(groups))
    count, channels, height, width = filters.shape

    rows, columns = _slides((height, width), stride, padding, dilation)
    check_fit("conv2d", images, rows, columns)
    patches = windows(images, rows, columns, fill=0)
    down, across, batch = patches.shape[3:]
    depth = channels * height * width
    matrix = patches.reshape(groups, depth, down * across * batch)
    product = filters.reshape(groups, count // groups, depth) @ matrix
    result = product.reshape(count, down, across, batch)
    if bias is not None:
        result = result + parameter("conv2d", "a bias", bias, (count,), x)[:, None, None, None]
    return batch_first(result, x.ndim).astype(dtype, copy=False)


def _check_filters(shape: tuple[int, ...], channels: int, groups: int) -> None:
    if len(shape) != 4 or 0 in shape[2:]:
        raise ValueError(
            "conv2d: expected a weight of shape (filters, channels / groups, height, width),"
            f" found {shape}"
        )
    if groups < 1 or shape[0] % groups:
        raise ValueError(f"conv2d: cannot split {shape[0]} filters into {groups} groups")
    if shape[1] * groups != channels:
        raise ValueError(
            f"conv2d: a weight of shape {shape} with groups={groups} needs {shape[1] * groups}"
            f" input channels, found {channels}"
        )


def _slides(sizes: Pair, stride: Sizes, padding: Sizes | str, dilation: Sizes) -> list[Slide]:
    strides = pair("conv2d", "stride", stride, least=1)
    dilations = pair("conv2d", "dilation", dilation, least=1)
    if not isinstance(padding, str):
        totals = [2 * side for side in pair("conv2d", "padding", padding, least=0)]
    elif padding == "valid":
        totals = [0, 0]
    elif padding != "same":
        raise ValueError(f"conv2d: padding must be sizes, 'same' or 'valid', found {padding!r}")
    elif strides != (1, 1):
        raise ValueError(f"conv2d: padding='same' needs a stride of 1, found {stride}")
    else:
        totals = [gap * (size - 1) for size, gap in zip(sizes, dilations, strict=True)]
    return [
        Slide(size, step, gap, before=total // 2, after=total - total // 2)
        for size, step, gap, total in zip(sizes, strides, dilations, totals, strict=True)
    ]
