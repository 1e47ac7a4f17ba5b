"""Coordinates of the points of a grid, and arrays written as subscripts: `mgrid`, `r_` and kin."""

from __future__ import annotations

import math
import operator
from typing import TYPE_CHECKING, Any

import numpy

from plait import _core, _fallback, _placing
from plait._functions.arguments import NotNative, as_array, as_operand, composition
from plait._functions.basics import result_type

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from numpy.typing import ArrayLike, DTypeLike

    from plait._core import ndarray

__all__ = ["c_", "fromfunction", "indices", "ix_", "mgrid", "ogrid", "r_"]


def _crossed(lines: Sequence[ndarray]) -> tuple[ndarray, ...]:
    """Views of some vectors, each along an axis of its own."""
    count = len(lines)
    return tuple(
        line.reshape([1] * axis + [line.size] + [1] * (count - axis - 1))
        for axis, line in enumerate(lines)
    )


def _dense(lines: Sequence[ndarray], dtype: DTypeLike | None) -> ndarray:
    grid = _core.empty([len(lines), *(line.size for line in lines)], dtype)
    for axis, line in enumerate(_crossed(lines)):
        grid[axis] = line
    return grid


def _ranges(extents: Sequence[int], dtype: DTypeLike | None) -> list[ndarray]:
    if any(operator.index(extent) < 0 for extent in extents):
        raise ValueError(f"an extent can't be negative, found shape {tuple(extents)}")
    return [as_array(_core.arange(extent, dtype=dtype)) for extent in extents]


@composition
def indices(dimensions: Sequence[int], dtype: DTypeLike | None = int, sparse: bool = False) -> Any:
    """For each axis of a shape, every element's position along it."""
    lines = _ranges(tuple(dimensions), dtype)
    return _crossed(lines) if sparse else _dense(lines, dtype)


def fromfunction(
    function: Callable[..., Any],
    shape: Sequence[int],
    *,
    dtype: DTypeLike | None = float,
    like: object = None,
    **kwargs: Any,
) -> Any:
    """Calls `function` once, with an array of positions for each axis of `shape`."""
    try:
        lines = _ranges(tuple(shape), dtype)
    except NotNative:
        return function(*indices(shape, dtype), **kwargs)
    # Separate copies stay pending, and so fuse with the function.
    extents = [line.size for line in lines]
    coordinates = [_core.broadcast_to(line, extents).copy() for line in _crossed(lines)]
    return function(*coordinates, **kwargs)


def _as_positions(sequence: ArrayLike) -> ndarray:
    line = as_array(sequence)
    if line.ndim != 1:
        raise ValueError(f"ix_: each index must have one axis, found shape {line.shape}")
    if line.size == 0 and not hasattr(sequence, "dtype"):
        return line.astype(int)
    return line.nonzero()[0] if line.dtype.kind == "b" else line


@composition
def ix_(*args: ArrayLike) -> tuple[ndarray, ...]:
    """Indices that select every combination of the given positions along successive axes."""
    return _crossed([_as_positions(sequence) for sequence in args])


def _bounds(span: slice) -> tuple[Any, Any, Any, bool]:
    """The start, the stop, and the step or else the count, which an imaginary step stands for."""
    start, stop, step = span.start, span.stop, span.step
    is_count = isinstance(step, complex) or getattr(step, "dtype", numpy.dtype(int)).kind == "c"
    step = 1 if step is None else abs(step) if is_count else step
    return 0 if start is None else start, stop, step, is_count


def _progression(span: slice) -> tuple[Any, Any, int]:
    """The start, the step and the number of points."""
    start, stop, step, is_count = _bounds(span)
    if not is_count:
        return start, step, math.ceil((stop - start) / step)
    count = int(step)
    return start, 1 if count == 1 else (stop - start) / float(count - 1), count


def _grid_lines(spans: Sequence[slice], allow_backwards: bool) -> list[ndarray]:
    dtype = result_type(0, *(number for span in spans for number in _bounds(span)[:3]))
    starts, steps, counts = zip(*map(_progression, spans), strict=True)
    lines = _ranges([max(count, 0) for count in counts] if allow_backwards else counts, dtype)
    return [line * step + start for line, step, start in zip(lines, steps, starts, strict=True)]


def _grid(key: Any, is_sparse: bool) -> Any:
    if isinstance(key, slice):
        start, stop, step, is_count = _bounds(key)
        return _grid_lines([key], True)[0] if is_count else _core.arange(start, stop, step)
    lines = _grid_lines(key, allow_backwards=is_sparse)
    return _crossed(lines) if is_sparse else _dense(lines, lines[0].dtype)


def _piece(item: Any) -> Any:
    if not isinstance(item, slice):
        return as_operand(item)
    start, stop, step, is_count = _bounds(item)
    return _core.linspace(start, stop, int(step)) if is_count else _core.arange(start, stop, step)


def _with_axes(piece: ndarray, count: int, place: int) -> ndarray:
    """Adds axes of length 1 up to `count`. Its own start at `place`, or end at a negative one."""
    missing = count - piece.ndim
    if missing <= 0:
        return piece
    before = place + missing + 1 if place < 0 else place
    if not 0 <= before <= missing:
        raise ValueError(f"shape {piece.shape} doesn't fit at axis {place} of {count}")
    return piece[(*[None] * before, ..., *[None] * (missing - before))]


def _joined(key: Any, settings: tuple[int, int, int]) -> ndarray:
    items = list(key) if isinstance(key, tuple) else [key]
    if items and isinstance(items[0], str):
        if items[0] in ("r", "c") or len(items) == 1:
            raise NotNative  # These make matrices.
        given = [int(number) for number in items.pop(0).split(",")][:3]
        settings = (*given, *settings[len(given) :])  # type: ignore[assignment]
    if any(isinstance(item, str) for item in items):
        raise ValueError("a directive must come before all the arrays")
    axis, count, place = settings
    pieces = [_piece(item) for item in items]
    dtype = result_type(*pieces) if pieces else None
    return _core.concatenate([_with_axes(as_array(p, dtype), count, place) for p in pieces], axis)


class _Subscripted:
    """A function that takes its arguments in square brackets, where slices can be written."""

    def __init__(self, name: str, function: Callable[[Any], Any], doc: str) -> None:
        self._name = name
        self._function = function
        self.__doc__ = doc

    def __getitem__(self, key: Any) -> Any:
        try:
            with _placing.device_of_call(self._name, (key,), {}):
                return self._function(key)
        except NotNative:
            pass
        in_numpy = getattr(numpy, self._name).__getitem__
        return _fallback.call(f"{self._name}.__getitem__", in_numpy, (key,))

    def __repr__(self) -> str:
        return f"plait.{self._name}"

    def __reduce__(self) -> str:
        return self._name


mgrid = _Subscripted(
    "mgrid",
    lambda key: _grid(key, is_sparse=False),
    "`mgrid[0:4, 0:1:5j]` has the coordinates of a grid. An imaginary step is a number of points.",
)
ogrid = _Subscripted(
    "ogrid",
    lambda key: _grid(key, is_sparse=True),
    "As `mgrid`, but each coordinate is an array that extends along its own axis only.",
)
r_ = _Subscripted(
    "r_",
    lambda key: _joined(key, (0, 1, -1)),
    "`r_[a, 0, 1:5]` joins arrays, numbers and ranges along the first axis.",
)
c_ = _Subscripted(
    "c_",
    lambda key: _joined(key, (-1, 2, 0)),
    "`c_[a, b]` joins arrays along the last axis. A vector is a column.",
)
