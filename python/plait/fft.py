"""Discrete Fourier transforms, with the names and the arithmetic of `numpy.fft`.

They keep single precision, run on plait's threads, and work under `grad`, `vmap` and `jit`.
"""

import operator as _operator
import typing as _typing
import warnings as _warnings

import numpy as _numpy

from plait import _core, _functions
from plait._functions import arguments as _arguments

if _typing.TYPE_CHECKING:
    from collections.abc import Sequence

    from numpy.typing import ArrayLike, DTypeLike

__all__ = list(_numpy.fft.__all__)

_Array: _typing.TypeAlias = _core.ndarray
_Norm: _typing.TypeAlias = _typing.Literal["backward", "ortho", "forward"] | None
_Integers: _typing.TypeAlias = "Sequence[int] | None"
_Steps: _typing.TypeAlias = list[tuple[int | None, int]]  # A length and an axis for each transform.

_OPPOSITE_NORMS: dict[_Norm, _Norm] = {None: "forward", "backward": "forward", "forward": None}


def _composition(function: _arguments.Function) -> _arguments.Function:
    return _arguments.composition(function, "fft")


@_numpy.errstate(all="ignore")
def _run_in_numpy(name: str, *arguments: _typing.Any) -> None:
    """The kernel of every transform, which the core calls on any thread."""
    getattr(_numpy.fft, name)(*arguments)


def _deliver(result: _Array, out: _typing.Any) -> _typing.Any:
    return result if out is None else _core.positive(result, out=out)


def _along_one_axis(name: str, doc: str, *, is_inverse: bool, is_real: bool) -> _typing.Any:
    def transform(
        a: "ArrayLike",
        n: int | None = None,
        axis: int = -1,
        norm: _Norm = None,
        out: _Array | None = None,
    ) -> _typing.Any:
        result = _core._fourier(_arguments.as_array(a), n, axis, norm, is_inverse, is_real)
        return _deliver(result, out)

    transform.__name__ = transform.__qualname__ = name
    transform.__doc__ = f"{doc} The input is cut, or padded with zeros, to suit `n` points."
    return _composition(transform)


fft = _along_one_axis("fft", "The spectrum along an axis.", is_inverse=False, is_real=False)
ifft = _along_one_axis("ifft", "The inverse of `fft`.", is_inverse=True, is_real=False)
rfft = _along_one_axis("rfft", "Half a real signal's spectrum.", is_inverse=False, is_real=True)
irfft = _along_one_axis("irfft", "The inverse of `rfft`.", is_inverse=True, is_real=True)


@_composition
def hfft(
    a: "ArrayLike",
    n: int | None = None,
    axis: int = -1,
    norm: _Norm = None,
    out: _Array | None = None,
) -> _typing.Any:
    """The spectrum, which is real, of a Hermitian signal whose first half is `a`."""
    return irfft(_arguments.as_array(a).conj(), n, axis, _OPPOSITE_NORMS.get(norm, norm), out)


@_composition
def ihfft(
    a: "ArrayLike",
    n: int | None = None,
    axis: int = -1,
    norm: _Norm = None,
    out: _Array | None = None,
) -> _typing.Any:
    """The inverse of `hfft`."""
    half = rfft(_arguments.as_array(a), n, axis, _OPPOSITE_NORMS.get(norm, norm))
    return _core.conjugate(half, out=out)


def _steps(array: _Array, lengths: _Integers, axes: _Integers) -> _Steps:
    if lengths is None:
        return [(None, axis) for axis in (range(array.ndim) if axes is None else axes)]
    if axes is None or any(length is None for length in lengths):
        message = "Since NumPy 2.0 it is deprecated to give `s` without `axes`, or with None in it"
        _warnings.warn(message, DeprecationWarning, stacklevel=4)
    if axes is None:
        axes = range(-len(lengths), 0)
    if len(lengths) != len(axes):
        raise ValueError(f"the shape {lengths} and the axes {axes} have different lengths")
    pairs = zip(lengths, axes, strict=True)
    return [(array.shape[axis] if length == -1 else length, axis) for length, axis in pairs]


def _run_steps(
    array: _Array, steps: _Steps, norm: _Norm, is_inverse: bool, is_real: bool
) -> _Array:
    """Only the last axis has a real signal. The order is NumPy's, and so is the rounding."""
    if is_real and not steps:
        raise IndexError(f"a real transform needs an axis, but has none of shape {array.shape}")
    numbered = list(enumerate(steps, 1))
    for number, (length, axis) in numbered if is_real and is_inverse else reversed(numbered):
        array = _core._fourier(
            array, length, axis, norm, is_inverse, is_real and number == len(steps)
        )
    return array


def _along_axes(name: str, default_axes: _Integers) -> _typing.Any:
    is_inverse, is_real = name.startswith("i"), "r" in name

    def transform(
        a: "ArrayLike",
        s: _Integers = None,
        axes: _Integers = default_axes,
        norm: _Norm = None,
        out: _Array | None = None,
    ) -> _typing.Any:
        array = _arguments.as_array(a)
        return _deliver(_run_steps(array, _steps(array, s, axes), norm, is_inverse, is_real), out)

    transform.__name__ = transform.__qualname__ = name
    transform.__doc__ = f"As `{name[:-1]}`, along several axes, for a signal of shape `s`."
    return _composition(transform)


fft2 = _along_axes("fft2", (-2, -1))
ifft2 = _along_axes("ifft2", (-2, -1))
rfft2 = _along_axes("rfft2", (-2, -1))
irfft2 = _along_axes("irfft2", (-2, -1))
fftn = _along_axes("fftn", None)
ifftn = _along_axes("ifftn", None)
rfftn = _along_axes("rfftn", None)
irfftn = _along_axes("irfftn", None)


def _shift(x: "ArrayLike", axes: _typing.Any, direction: int) -> _Array:
    array = _arguments.as_array(x)
    if axes is None:
        axes = range(array.ndim)
    axes = tuple(axes) if _numpy.iterable(axes) else (axes,)
    if not axes:
        return array.copy()
    return _functions.roll(array, [direction * (array.shape[axis] // 2) for axis in axes], axes)


@_composition
def fftshift(x: "ArrayLike", axes: "int | _Integers" = None) -> _Array:
    """Moves the term of frequency zero to the middle."""
    return _shift(x, axes, 1)


@_composition
def ifftshift(x: "ArrayLike", axes: "int | _Integers" = None) -> _Array:
    """The inverse of `fftshift`."""
    return _shift(x, axes, -1)


def _point_count(n: _typing.Any) -> int:
    try:
        count = _operator.index(n)
    except TypeError:
        count = -1
    if count < 0:
        raise ValueError(f"n should be an integer that isn't negative; found {n!r}")
    return count


def _frequencies(cycles: _Array, duration: _typing.Any, dtype: "DTypeLike | None") -> _Array:
    frequencies: _Array = cycles * (1.0 / duration)
    if dtype is not None and _numpy.dtype(dtype).kind != "f":
        raise ValueError(f"frequencies need a real floating type; found {_numpy.dtype(dtype)}")
    return frequencies if dtype is None else frequencies.astype(dtype)


def fftfreq(
    n: int, d: "ArrayLike" = 1.0, device: _typing.Any = None, *, dtype: "DTypeLike | None" = None
) -> _Array:
    """The frequency of each term of `fft`, for `n` samples that are `d` apart."""
    count = _point_count(n)
    cycles = _core.arange(count, device=device)
    signed = _core.where(2 * cycles < count, cycles, cycles - count)
    return _frequencies(signed, count * _arguments.as_operand(d), dtype)


def rfftfreq(
    n: int, d: "ArrayLike" = 1.0, device: _typing.Any = None, *, dtype: "DTypeLike | None" = None
) -> _Array:
    """The frequency of each term of `rfft`, for `n` samples that are `d` apart."""
    count = _point_count(n)
    cycles = _core.arange(count // 2 + 1, device=device)
    return _frequencies(cycles, count * _arguments.as_operand(d), dtype)
