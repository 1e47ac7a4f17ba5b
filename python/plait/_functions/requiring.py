"""Making arrays that must have some property, and asking whether they have one."""

from __future__ import annotations

import itertools
from typing import TYPE_CHECKING, Any

import numpy

from plait import _core, _fallback
from plait._functions.arguments import as_array, composition

if TYPE_CHECKING:
    from collections.abc import Iterable

    from numpy.typing import ArrayLike, DTypeLike

    from plait._core import ndarray

__all__ = [
    "asarray_chkfinite",
    "common_type",
    "fromiter",
    "isfortran",
    "min_scalar_type",
    "require",
]

# The letter that stands for each spelling of a requirement.
_REQUIREMENTS = {
    **{name: name[0] for name in ("ALIGNED", "CONTIGUOUS", "C_CONTIGUOUS", "ENSUREARRAY")},
    **{name: name[0] for name in ("FORTRAN", "F_CONTIGUOUS", "OWNDATA", "WRITEABLE", *"ACEFOW")},
}


@composition
def require(
    a: ArrayLike,
    dtype: DTypeLike | None = None,
    requirements: Iterable[str] | None = None,
    *,
    like: object = None,
) -> ndarray:
    """The array, or a copy if it takes one to have the type and the flags that are asked for."""
    wanted = {_REQUIREMENTS[name.upper()] for name in requirements or ()}
    if {"C", "F"} <= wanted:
        raise ValueError("require: an array can't be asked for in both C and Fortran order")
    order: Any = "C" if "C" in wanted else "F" if "F" in wanted else "A"
    array = _core.asarray(as_array(a, dtype), order=None if order == "A" else order)
    return array if all(array.flags[flag] for flag in wanted - {"E"}) else array.copy(order)


@composition
def asarray_chkfinite(a: ArrayLike, dtype: DTypeLike | None = None, order: Any = None) -> ndarray:
    """As `asarray`, but raises ValueError if there is a NaN or an infinity."""
    array = _core.asarray(as_array(a, dtype), order=order)
    if not _core.isfinite(array).all():
        raise ValueError("array must not contain infs or NaNs")
    return array


def fromiter(iter: Iterable[Any], dtype: DTypeLike, count: int = -1, *, like: object = None) -> Any:
    """A vector of the first `count` items, or of all."""
    if not _core.is_transforming():  # Then the items are plain numbers, and need not be kept.
        return _fallback.from_numpy(numpy.fromiter(iter, dtype, count))
    items = list(itertools.islice(iter, None if count < 0 else count))
    if len(items) < count:
        raise ValueError(f"fromiter: expected {count} items, but there were only {len(items)}")
    return _core.array(items, numpy.dtype(dtype).base)


def isfortran(a: ndarray) -> bool:
    """Whether an array is contiguous in Fortran order, and not also in C order."""
    return a.flags.fnc


def common_type(*arrays: ndarray) -> type:
    """The narrowest floating or complex scalar type for all the arrays. Integers need float64."""
    return numpy.common_type(*arrays)


def min_scalar_type(a: ArrayLike, /) -> numpy.dtype[Any]:
    """The narrowest type that holds a number. An array with axes gives its own."""
    if isinstance(a, _core.ndarray) and a.ndim > 0:
        return a.dtype
    return numpy.min_scalar_type(_fallback.to_numpy(a, "min_scalar_type", is_decision=True))
