"""The windows that convolution and pooling slide over images.

Here images are (channels, height, width, batch). With the batch last, loops run along it, however
small the images are and whatever the stride, and one matrix product convolves them all. A layer's
result keeps that order in memory, so the next layer finds it in place.
"""

from __future__ import annotations

from typing import NamedTuple

import plait
from plait import _core
from plait._core import ndarray


class Slide(NamedTuple):
    """How a window moves along one axis, which is padded `before` and `after`."""

    size: int
    stride: int
    dilation: int
    before: int
    after: int

    @property
    def reach(self) -> int:
        return self.dilation * (self.size - 1) + 1

    def room(self, extent: int) -> int:
        """How far the window can move."""
        return self.before + extent + self.after - self.reach

    def positions(self, extent: int) -> int:
        return self.room(extent) // self.stride + 1


def batch_last(layer: str, x: ndarray) -> ndarray:
    if x.ndim not in (3, 4):
        raise ValueError(
            f"{layer}: expected (batch, channels, height, width) or (channels, height, width),"
            f" found shape {x.shape}"
        )
    return x.transpose(1, 2, 3, 0) if x.ndim == 4 else x[..., None]


def batch_first(images: ndarray, ndim: int) -> ndarray:
    return images.transpose(3, 0, 1, 2) if ndim == 4 else images[..., 0]


def check_fit(layer: str, images: ndarray, rows: Slide, columns: Slide) -> None:
    _, height, width, _ = images.shape
    if rows.room(height) < 0 or columns.room(width) < 0:
        raise ValueError(
            f"{layer}: a window that spans {(rows.reach, columns.reach)} does not fit in an image"
            f" of {(height, width)} with padding {(rows.before, columns.before)}"
        )


def windows(images: ndarray, rows: Slide, columns: Slide, fill: float) -> ndarray:
    """A view of shape (channels, rows.size, columns.size, height, width, batch)."""
    padded = _padded(images, rows, columns, fill)
    if all(slide.size == slide.stride == slide.reach for slide in (rows, columns)):
        return _tiles(padded, rows.size, columns.size)
    every = _core._sliding_window_view(padded, (rows.reach, columns.reach), (1, 2))
    chosen = every[:, :: rows.stride, :: columns.stride, :, :: rows.dilation, :: columns.dilation]
    return chosen.transpose(0, 4, 5, 1, 2, 3)


def _padded(images: ndarray, rows: Slide, columns: Slide, fill: float) -> ndarray:
    channels, height, width, batch = images.shape
    top, left = rows.before, columns.before
    shape = channels, top + height + rows.after, left + width + columns.after, batch
    if shape == images.shape:
        return plait.ascontiguousarray(images)
    padded = plait.full(shape, fill, images.dtype)
    padded[:, top : top + height, left : left + width] = images
    return padded


def _tiles(images: ndarray, tile_height: int, tile_width: int) -> ndarray:
    """Windows that neither overlap nor leave gaps are a reshape, whose gradient needs no sums."""
    channels, height, width, batch = images.shape
    down, across = height // tile_height, width // tile_width
    covered = images[:, : down * tile_height, : across * tile_width]
    tiles = covered.reshape(channels, down, tile_height, across, tile_width, batch)
    return tiles.transpose(0, 2, 4, 1, 3, 5)
