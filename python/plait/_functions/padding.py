"""`pad`. Each mode is a function that continues lines, which lie along the first axis, past their
end. The border before them is that of the reversed lines."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any

import numpy

from plait import _core, _fallback
from plait._functions.arguments import along, as_array, composition
from plait._functions.editing import order_of
from plait._functions.quantiles import median

if TYPE_CHECKING:
    from collections.abc import Callable

    from numpy.typing import ArrayLike

    from plait._core import ndarray

__all__ = ["pad"]


def _constant(lines: ndarray, width: int, value: Any) -> Any:
    return value


def _edge(lines: ndarray, width: int, _: None) -> ndarray:
    return lines[-1:]


def _wrap(lines: ndarray, width: int, _: None) -> ndarray:
    if width <= len(lines):
        return lines[:width]
    return lines.take(_core.arange(width), 0, mode="wrap")


def _mirror(skipped: int, lines: ndarray, width: int, kind: str) -> ndarray:
    """Reflects about the end, leaving out `skipped` elements, as often as it takes."""
    if len(lines) == 1:
        return lines
    image = lines[::-1][skipped : skipped + width]
    if kind == "odd":
        image = (2 * lines[-1] - image).astype(lines.dtype, copy=False)
    if len(image) == width:
        return image
    rest = _mirror(skipped, _core.concatenate((lines, image)), width - len(image), kind)
    return _core.concatenate((image, rest))


def _ramp(lines: ndarray, width: int, end: Any) -> ndarray:
    return _core.linspace(as_array(end), lines[-1], width, endpoint=False, dtype=lines.dtype)[::-1]


def _statistic(measure: Callable[..., ndarray], lines: ndarray, width: int, length: Any) -> ndarray:
    count = len(lines) if length is None else min(round(length), len(lines))
    if count < 0:
        raise ValueError(f"pad: stat_length can't be negative, found {length}")
    value = measure(lines[len(lines) - count :], 0)
    return value.round() if lines.dtype.kind in "iu" else value


# For each mode: its function, the name of its option, and that option's default.
_MODES: dict[str, tuple[Callable[[ndarray, int, Any], Any] | None, str | None, Any]] = {
    "constant": (_constant, "constant_values", 0),
    "edge": (_edge, None, None),
    "empty": (None, None, None),
    "linear_ramp": (_ramp, "end_values", 0),
    "maximum": (functools.partial(_statistic, _core.max), "stat_length", None),
    "mean": (functools.partial(_statistic, _core.mean), "stat_length", None),
    "median": (functools.partial(_statistic, median), "stat_length", None),
    "minimum": (functools.partial(_statistic, _core.min), "stat_length", None),
    "reflect": (functools.partial(_mirror, 1), "reflect_type", "even"),
    "symmetric": (functools.partial(_mirror, 0), "reflect_type", "even"),
    "wrap": (_wrap, None, None),
}


def _pairs(value: Any, ndim: int) -> Any:
    """What applies before and after each axis."""
    if value is None or type(value) in (int, float, str):
        return [(value, value)] * ndim
    return _core.broadcast_to(as_array(value), (ndim, 2))


def _widths(pad_width: Any, ndim: int) -> Any:
    if type(pad_width) is int and pad_width >= 0:
        return _pairs(pad_width, ndim)
    if isinstance(pad_width, dict):
        widths: list[Any] = [(0, 0)] * ndim
        for axis, width in pad_width.items():
            widths[axis] = numpy.broadcast_to(width, 2)
        pad_width = widths
    given = numpy.asarray(_fallback.to_numpy(pad_width, "pad", is_decision=True))
    if given.dtype.kind != "i":
        raise TypeError(f"pad: the widths must be signed integers, found {given.dtype}")
    if given.min(initial=0) < 0:
        raise ValueError(f"pad: the widths can't be negative, found {given.tolist()}")
    return _pairs(given, ndim).tolist()


def _fill_by_mode(result: ndarray, inside: tuple[slice, ...], mode: str, options: Any) -> None:
    if mode not in _MODES:
        raise ValueError(f"pad: the mode must be one of {', '.join(_MODES)}; found {mode!r}")
    extend, option, default = _MODES[mode]
    if unknown := options.keys() - {option}:
        raise ValueError(f"pad: mode {mode!r} has no use for {', '.join(sorted(unknown))}")
    if extend is None:
        return
    settings = _pairs(options.get(option, default), result.ndim)
    # Each axis extends what the earlier ones have made, so the last one decides the corners.
    for axis, span in enumerate(inside):
        region = result[along(axis, slice(None)) + inside[axis + 1 :]].swapaxes(0, axis)
        lines = region[span]
        sides = (lines[::-1], region[: span.start][::-1]), (lines, region[span.stop :])
        for (source, border), setting in zip(sides, settings[axis], strict=True):
            if mode != "constant" and source.shape[0] == 0 and len(border) > 0:
                raise ValueError(f"pad: can't extend axis {axis}, which is empty, by {mode!r}")
            if border.size > 0:
                border[...] = extend(source, len(border), setting)


def _fill_by_function(result: ndarray, widths: Any, function: Any, options: Any) -> None:
    for axis, pair in enumerate(widths):
        lines = _core.moveaxis(result, axis, -1)
        for index in numpy.ndindex(lines.shape[:-1]):
            function(lines[index], tuple(pair), axis, options)


@composition
def pad(array: ArrayLike, pad_width: Any, mode: Any = "constant", **kwargs: Any) -> ndarray:
    """A copy with more elements before and after each axis. The modes are `numpy.pad`'s."""
    source = as_array(array)
    widths = _widths(pad_width, source.ndim)
    spans = list(zip(widths, source.shape, strict=True))
    create = _core.zeros if callable(mode) else _core.empty
    result = create([sum(pair) + length for pair, length in spans], source.dtype, order_of(source))
    inside = tuple(slice(before, before + length) for (before, _), length in spans)
    result[inside] = source
    if callable(mode):
        _fill_by_function(result, widths, mode, kwargs)
    else:
        _fill_by_mode(result, inside, mode, kwargs)
    return result
