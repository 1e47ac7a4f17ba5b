"""The views of `lib.stride_tricks`, whose elements may overlap as windows do."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any

from plait import _core
from plait._functions.arguments import NotNative, as_array, composition

if TYPE_CHECKING:
    from collections.abc import Sequence

    from numpy.typing import ArrayLike

    from plait._core import ndarray

_stride_trick = functools.partial(composition, module="lib.stride_tricks")


def _source(x: Any, subok: bool) -> ndarray:
    array: object = as_array(x) if subok else _core.asarray(x)
    return as_array(array)


def _packed_strides(shape: Sequence[int], itemsize: int) -> list[int]:
    strides = [itemsize] * len(shape)
    for axis in reversed(range(len(shape) - 1)):
        strides[axis] = strides[axis + 1] * shape[axis + 1]
    return strides


@_stride_trick
def as_strided(
    x: ArrayLike,
    shape: Sequence[int] | None = None,
    strides: Sequence[int] | None = None,
    subok: bool = False,
    writeable: bool = True,
    *,
    check_bounds: bool | None = None,
) -> ndarray:
    """A view with any shape, and strides in bytes. Its bounds are checked whether asked or not."""
    array = _source(x, subok)
    shape = array.shape if shape is None else tuple(shape)
    if strides is None:
        is_packed = array.flags.c_contiguous
        strides = _packed_strides(shape, array.itemsize) if is_packed else array.strides
    view = _core._as_strided(array, shape, tuple(strides))
    if view is None:
        raise NotNative
    if not writeable:
        view.flags.writeable = False
    return view


@_stride_trick
def sliding_window_view(
    x: ArrayLike,
    window_shape: int | Sequence[int],
    axis: int | Sequence[int] | None = None,
    *,
    subok: bool = False,
    writeable: bool = False,
) -> ndarray:
    """A view of every window of a shape. The axes within a window come last."""
    array = _source(x, subok)
    windows = _core._sliding_window_view(array, window_shape, axis)
    return as_strided(array, windows.shape, windows.strides) if writeable else windows
