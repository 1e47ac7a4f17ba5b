"""Layers that reduce each window of an image to one value."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

import plait
from plait._core import ndarray
from plait.nn._arguments import Sizes, pair, widened
from plait.nn._windows import Slide, batch_first, batch_last, check_fit, windows

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

_WITHIN_WINDOW = (1, 2)
_UNPOOLED = Slide(size=1, stride=1, dilation=1, before=0, after=0)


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
    x, dtype = widened("max_pool2d", input)
    images = batch_last("max_pool2d", x)
    slides = _slides("max_pool2d", kernel_size, stride, padding, dilation)
    rows, columns = _overhanging(slides, images) if ceil_mode else slides
    check_fit("max_pool2d", images, rows, columns)
    maxima = _pool(plait.max, images, rows, columns, fill=-math.inf)
    return batch_first(maxima, x.ndim).astype(dtype, copy=False)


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
    x, dtype = widened("avg_pool2d", input)
    images = batch_last("avg_pool2d", x)
    if divisor_override == 0:
        raise ValueError("avg_pool2d: divisor_override must not be 0")
    slides = _slides("avg_pool2d", kernel_size, stride, padding, dilation=1)
    rows, columns = _overhanging(slides, images) if ceil_mode else slides
    check_fit("avg_pool2d", images, rows, columns)
    sums = _pool(plait.sum, images, rows, columns, fill=0)

    divisor: int | ndarray = divisor_override or rows.size * columns.size
    if divisor_override is None and (ceil_mode or not count_include_pad):
        heights = _counted(rows, images.shape[1], count_include_pad)
        widths = _counted(columns, images.shape[2], count_include_pad)
        divisor = plait.outer(heights, widths).astype(x.dtype)[..., None]
    return batch_first(sums / divisor, x.ndim).astype(dtype, copy=False)


def _pool(
    reduce: Callable[..., ndarray], images: ndarray, rows: Slide, columns: Slide, fill: float
) -> ndarray:
    """Pools whole rows first, which is contiguous work and leaves less for the strided pass."""
    lower = reduce(windows(images, rows, _UNPOOLED, fill), _WITHIN_WINDOW)
    return reduce(windows(lower, _UNPOOLED, columns, fill), _WITHIN_WINDOW)


def _slides(
    layer: str, kernel_size: Sizes, stride: Sizes | None, padding: Sizes, dilation: Sizes
) -> list[Slide]:
    sizes = pair(layer, "kernel_size", kernel_size, least=1)
    strides = sizes if stride is None else pair(layer, "stride", stride, least=1)
    dilations = pair(layer, "dilation", dilation, least=1)
    sides = pair(layer, "padding", padding, least=0)
    if any(2 * side > size for side, size in zip(sides, sizes, strict=True)):
        raise ValueError(f"{layer}: padding {sides} is more than half of kernel_size {sizes}")
    return list(map(Slide, sizes, strides, dilations, sides, sides))


def _overhanging(slides: list[Slide], images: ndarray) -> list[Slide]:
    """Pads the far edges for one more window, where that would start inside the image."""
    longer = []
    for slide, extent in zip(slides, images.shape[1:3], strict=True):
        extra = -slide.room(extent) % slide.stride
        starts_inside = slide.room(extent) + extra < slide.before + extent
        longer.append(slide._replace(after=slide.after + extra) if starts_inside else slide)
    return longer


def _counted(slide: Slide, extent: int, with_padding: bool) -> ndarray:
    """How many of its elements each window along one axis counts."""
    margin = slide.before if with_padding else 0
    starts = plait.arange(slide.positions(extent)) * slide.stride - slide.before
    return plait.minimum(starts + slide.size, extent + margin) - plait.maximum(starts, -margin)
