"""Padding and sliding windows, the two halves of a stencil."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy

from plait import _core, _fallback
from plait._core import ndarray

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from numpy.typing import ArrayLike


def _reflect(places: ndarray, length: int) -> ndarray:
    period = max(2 * length - 2, 1)
    return _core.minimum(places % period, -places % period)


def _symmetric(places: ndarray, length: int) -> ndarray:
    return _core.minimum(places % (2 * length), (-1 - places) % (2 * length))


# For each mode that repeats elements: the position to copy to each place outside an axis.
_SOURCES: dict[str, Callable[[ndarray, int], ndarray]] = {
    "edge": lambda places, length: places.clip(0, length - 1),
    "wrap": lambda places, length: places % length,
    "reflect": _reflect,
    "symmetric": _symmetric,
}


def _is_native(mode: object, options: dict[str, Any]) -> bool:
    if mode == "constant":
        return options.keys() <= {"constant_values"}
    if mode in ("reflect", "symmetric") and options == {"reflect_type": "even"}:
        return True
    return mode in tuple(_SOURCES) and not options


def _widths(pad_width: Any, ndim: int) -> list[list[int]]:
    """How much to add before and after each axis."""
    if isinstance(pad_width, dict):
        widths: list[Any] = [(0, 0)] * ndim
        for axis, width in pad_width.items():
            widths[axis] = numpy.broadcast_to(width, 2)
        pad_width = widths
    given = numpy.asarray(pad_width)
    if given.dtype.kind != "i":
        raise TypeError(f"pad: the widths must be signed integers, found {given.dtype}")
    if (given < 0).any():
        raise ValueError(f"pad: the widths can't be negative, found {given.tolist()}")
    pairs: list[list[int]] = numpy.broadcast_to(given, (ndim, 2)).tolist()
    return pairs


def _constants(values: Any, ndim: int) -> Any:
    """What to put before and after each axis."""
    if type(values) in (int, float):
        return [(values, values)] * ndim
    return _core.broadcast_to(values, (ndim, 2))


def pad(array: ArrayLike, pad_width: Any, mode: Any = "constant", **kwargs: Any) -> Any:
    """A copy with more elements before and after each axis. The modes are `numpy.pad`'s."""
    source = _core.asarray(array)
    if not isinstance(source, ndarray) or source.ndim == 0 or not _is_native(mode, kwargs):
        return _fallback.call("pad", numpy.pad, (array, pad_width, mode), kwargs)

    widths = _widths(pad_width, source.ndim)
    spans = [(before, n, after) for n, (before, after) in zip(source.shape, widths, strict=True)]
    is_fortran = source.flags.f_contiguous and not source.flags.c_contiguous
    result = _core.empty([sum(span) for span in spans], source.dtype, "F" if is_fortran else "C")
    inside = tuple(slice(before, before + length) for before, length, _ in spans)
    result[inside] = source
    constants = _constants(kwargs.get("constant_values", 0), source.ndim)

    # Each axis extends what the earlier ones have made, so the last one decides the corners.
    for axis, (before, length, after) in enumerate(spans):
        earlier, later = (slice(None),) * axis, inside[axis + 1 :]
        for side, (start, stop) in enumerate([(-before, 0), (length, length + after)]):
            if start == stop:
                continue
            if mode == "constant":
                border = constants[axis][side]
            elif length == 0:
                raise ValueError(f"pad: can't extend axis {axis}, which is empty, by {mode!r}")
            else:
                positions = _SOURCES[mode](_core.arange(start, stop), length)
                border = result[earlier + inside[axis:]].take(positions, axis)
            result[(*earlier, slice(before + start, before + stop), *later)] = border
    return result


def sliding_window_view(
    x: ArrayLike,
    window_shape: int | Sequence[int],
    axis: int | Sequence[int] | None = None,
    *,
    subok: bool = False,
    writeable: bool = False,
) -> Any:
    """A read-only view of every window of a shape. The axes within a window come last."""
    array = _core.asarray(x)
    if isinstance(array, ndarray) and not subok and not writeable:
        return _core._sliding_window_view(array, window_shape, axis)
    return _fallback.call(
        "lib.stride_tricks.sliding_window_view",
        numpy.lib.stride_tricks.sliding_window_view,
        (x, window_shape, axis),
        {"subok": subok, "writeable": writeable},
    )
