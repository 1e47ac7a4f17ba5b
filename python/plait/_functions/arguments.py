"""What the compositions share: taking arrays in, handing results out, and giving way to NumPy."""

from __future__ import annotations

import functools
import operator
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy

from plait import _core, _fallback, _placing
from plait._core import ndarray

if TYPE_CHECKING:
    from collections.abc import Callable

    from numpy.typing import DTypeLike

Function = TypeVar("Function", bound="Callable[..., Any]")

# `sym.trace` has its own versions of these, for sizes that are symbolic.
_TRACED_WHOLE = ("roll", "tile")


class NotNative(Exception):
    """Raised by a `composition`, before it has written anything, to have NumPy take the call."""


def composition(function: Function, module: str = "") -> Function:
    """Makes `function` plait's version of NumPy's function of the same name, in `module`."""
    name = f"{module}.{function.__name__}".lstrip(".")

    @functools.wraps(function)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        try:
            if not _core.accelerators_in_use():
                return function(*args, **kwargs)
            with _placing.device_of_call(name, args, kwargs):
                return function(*args, **kwargs)
        except NotNative:
            pass
        except _core.SymbolicError:
            if name not in _TRACED_WHOLE:
                raise
        return _fallback.call(name, operator.attrgetter(name)(numpy), args, kwargs)

    wrapper.__module__ = f"plait.{module}".rstrip(".")
    return cast("Function", wrapper)


def as_array(value: Any, dtype: DTypeLike | None = None) -> ndarray:
    """`asarray`, but raises NotNative for data that plait can't hold, and for masked arrays."""
    if type(value) is ndarray and dtype is None:
        return value
    if isinstance(value, numpy.ndarray):
        is_plain = type(value) in (numpy.ndarray, numpy.memmap)
        if not is_plain or (dtype is None and value.dtype.char not in _fallback.TYPE_CODES):
            raise NotNative
    elif hasattr(value, "__array_function__") and not isinstance(value, ndarray):
        raise NotNative  # Another library's array, to which NumPy defers.
    array: object = _core.asarray(value, dtype)
    if not isinstance(array, ndarray):
        raise NotNative
    return array


def as_operand(value: Any) -> Any:
    """As `as_array`, but a Python number stays one, and so stays weakly typed."""
    return value if type(value) in (float, int, bool, complex) else as_array(value)


def as_target(name: str, value: Any) -> ndarray:
    """An argument that the function `name` writes to, which must not be a copy."""
    if type(value) is ndarray and value.ndim > 0:
        return value
    if isinstance(value, numpy.ndarray):
        if not (value.dtype.isnative and value.flags.aligned):
            raise NotNative
        if _core.current_device() != "cpu":
            raise NotNative  # `as_array` would make a copy there.
    elif not isinstance(value, ndarray) or _core.is_scalar(value):
        kind = "a scalar" if isinstance(value, ndarray) else type(value).__name__
        raise TypeError(f"{name}: can only write to an array, not to {kind}")
    return as_array(value)


def listed(items: Any) -> list[Any]:
    """The items of a sequence, or else the one item."""
    if type(items) is int or getattr(items, "ndim", None) == 0:
        return [items]
    return list(items) if hasattr(items, "__iter__") else [items]


def along(axis: int, item: Any) -> tuple[Any, ...]:
    """The index that applies `item` to one axis, counted from the first."""
    return (slice(None),) * axis + (item,)


def is_known_true(condition: ndarray) -> bool:
    """Whether a condition holds. Where `vmap` or `jit` lets it vary, that can't be known."""
    return not _core.is_abstract(condition) and bool(condition)


def deliver(result: ndarray, out: Any = None) -> Any:
    """Writes `result` to `out` if there is one. Otherwise a result with no axes is a scalar."""
    if out is None:
        return result[()] if result.ndim == 0 else result
    if out.shape != result.shape:
        raise ValueError(f"'out' has shape {out.shape}, but the result has shape {result.shape}")
    out[...] = result
    return out
