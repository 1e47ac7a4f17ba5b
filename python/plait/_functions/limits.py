"""The limits of floating types, in a form that both NumPy's and the Array API's programs take."""

from __future__ import annotations

import functools
from typing import Any

import numpy

__all__ = ["finfo"]

# The Array API wants Python floats for these, and NumPy gives scalars of the type itself.
_STANDARD_FLOATS = ("eps", "max", "min", "smallest_normal")


class _Float32(numpy.float32):
    """Computes as NumPy's float32, as `1 + eps / 2 == 1` needs, and passes for a Python float."""

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return float

    def __repr__(self) -> str:
        return repr(numpy.float32(self))


class finfo:
    """The precision and range of a floating type, or of an array's. It has NumPy's attributes."""

    _limits: Any

    def __new__(cls, dtype: Any) -> finfo:
        return _describe(numpy.finfo(dtype).dtype)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._limits, name)

    def __dir__(self) -> list[str]:
        return dir(self._limits)

    def __repr__(self) -> str:
        return repr(self._limits)

    def __str__(self) -> str:
        return str(self._limits)

    def __reduce__(self) -> tuple[Any, ...]:
        return finfo, (self._limits.dtype,)


@functools.cache
def _describe(dtype: numpy.dtype[Any]) -> finfo:
    info = object.__new__(finfo)
    info._limits = numpy.finfo(dtype)
    for name in _STANDARD_FLOATS:
        value = getattr(info._limits, name)
        setattr(info, name, _Float32(value) if dtype == numpy.float32 else value)
    return info
