"""Convolution and correlation of vectors."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy

from plait import _core
from plait._functions.arguments import NotNative, as_array, composition

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from plait._core import ndarray

__all__ = ["convolve", "correlate"]

_MODES = ("full", "same", "valid")

# Up to this length, a kernel is one fused loop of shifted views.
_LONGEST_UNROLLED = 16
# The side of the blocks of a kernel's banded matrix, at most and at least. Larger ones waste more
# work on zeros, and smaller ones more on adding up.
_LARGEST_BLOCK = 256
_SMALLEST_BLOCK = 32
# Building a block pays when it is applied to this many rows.
_FEWEST_ROWS = 16


def _padded(vector: ndarray, before: int, after: int) -> ndarray:
    if before == after == 0:
        return vector
    result = _core.empty(before + vector.size + after, vector.dtype)
    result[:before] = result[before + vector.size :] = 0
    result[before : before + vector.size] = vector
    return result


def _is_known_finite(vector: ndarray) -> bool:
    """Only then can it be multiplied by zeros that are no part of the sum."""
    if vector.dtype.kind not in "fc":
        return True
    return not _core.is_abstract(vector) and bool(_core.isfinite(vector).all())


def _by_shifts(signal: ndarray, kernel: ndarray) -> ndarray:
    count = signal.size - kernel.size + 1
    total = signal[:count] * kernel[0]
    for shift in range(1, kernel.size):
        total = total + signal[shift : shift + count] * kernel[shift]
    return total


def _by_windows(signal: ndarray, kernel: ndarray) -> ndarray:
    return (_core._sliding_window_view(signal, kernel.size) * kernel).sum(1, kernel.dtype)


def _by_matrices(signal: ndarray, kernel: ndarray, side: int) -> ndarray:
    """Cuts the signal into rows, and multiplies them by the blocks of a banded matrix."""
    count = signal.size - kernel.size + 1
    rows, blocks = -(-count // side), -(-(kernel.size + side - 1) // side)
    matrix = _padded(signal, 0, (rows + blocks - 1) * side - signal.size).reshape(-1, side)
    band = _padded(kernel, side - 1, blocks * side - kernel.size)
    band = _core._sliding_window_view(band, side)[:, ::-1]
    total = matrix[:rows] @ band[:side].copy()
    for block in range(1, blocks):
        total += matrix[block : block + rows] @ band[block * side : (block + 1) * side].copy()
        _core.evaluate([total])  # Or every product would be in memory at once.
    return total.ravel()[:count]


def _where_whole(signal: ndarray, kernel: ndarray) -> ndarray:
    """The sums of products at each place where all of the kernel lies on the signal."""
    count = signal.size - kernel.size + 1
    if kernel.size <= _LONGEST_UNROLLED and count > _core.small_size:
        return _by_shifts(signal, kernel)
    side = min(_LARGEST_BLOCK, kernel.size // 2, count // _FEWEST_ROWS) // 8 * 8
    suits_blas = side >= _SMALLEST_BLOCK and kernel.dtype.kind in "fc"
    if suits_blas and _is_known_finite(signal) and _is_known_finite(kernel):
        return _by_matrices(signal, kernel, side)
    return _by_windows(signal, kernel)


def _past_the_end(signal: ndarray, kernel: ndarray, count: int) -> ndarray:
    """The next `count` sums, in which more and more of the kernel has no signal under it."""
    tail = _padded(signal[signal.size - kernel.size + 1 :], 0, count)
    is_signal = _core.arange(tail.size) < kernel.size - 1
    windows = [_core._sliding_window_view(vector, kernel.size) for vector in (tail, is_signal)]
    return _core.where(windows[1], windows[0] * kernel, 0).sum(1, kernel.dtype)


def _slide(signal: ndarray, kernel: ndarray, before: int, after: int) -> ndarray:
    """The kernel, which is no longer than the signal, may overhang its ends by so much."""
    if kernel.dtype == numpy.float16:
        wide = _slide(signal.astype("float32"), kernel.astype("float32"), before, after)
        return wide.astype(kernel.dtype)
    if before == after == 0 or _is_known_finite(kernel):
        return _where_whole(_padded(signal, before, after), kernel)
    pieces = [_where_whole(signal, kernel)]
    if before:
        pieces.insert(0, _past_the_end(signal[::-1], kernel[::-1], before)[::-1])
    if after:
        pieces.append(_past_the_end(signal, kernel, after))
    return _core.concatenate(pieces, dtype=kernel.dtype, casting="unsafe")


def _overhangs(name: str, mode: Any, length: int) -> tuple[int, int]:
    if not isinstance(mode, str):
        raise NotNative
    if mode not in _MODES:
        raise ValueError(f"{name}: the mode must be one of {', '.join(_MODES)}; found {mode!r}")
    if mode == "same":
        return length // 2, (length - 1) // 2
    return (length - 1, length - 1) if mode == "full" else (0, 0)


def _vectors(name: str, first: ndarray, second: ndarray) -> tuple[ndarray, ndarray]:
    if first.ndim != 1 or second.ndim != 1 or first.size == 0 or second.size == 0:
        raise ValueError(
            f"{name}: expected two vectors that are not empty,"
            f" found shapes {first.shape} and {second.shape}"
        )
    if first.dtype == second.dtype:
        return first, second
    dtype = numpy.promote_types(first.dtype, second.dtype)
    return as_array(first, dtype), as_array(second, dtype)


@composition
def convolve(a: ArrayLike, v: ArrayLike, mode: str = "full") -> ndarray:
    """The convolution of two vectors: all of it, as much as the longer, or its "valid" middle."""
    first, second = (x if x.ndim else x.reshape(1) for x in (as_array(a), as_array(v)))
    signal, kernel = _vectors("convolve", first, second)
    if kernel.size > signal.size:
        signal, kernel = kernel, signal
    return _slide(signal, kernel[::-1].copy(), *_overhangs("convolve", mode, kernel.size))


@composition
def correlate(a: ArrayLike, v: ArrayLike, mode: str = "valid") -> ndarray:
    """The sum of `a[n + k] * conj(v[n])` for each lag `k`. The modes are those of `convolve`."""
    signal, kernel = _vectors("correlate", as_array(a), as_array(v))
    if kernel.dtype.kind == "c":
        kernel = kernel.conj()
    before, after = _overhangs("correlate", mode, min(signal.size, kernel.size))
    if kernel.size > signal.size:
        return _slide(kernel[::-1].copy(), signal[::-1].copy(), after, before)
    return _slide(signal, kernel, before, after)
