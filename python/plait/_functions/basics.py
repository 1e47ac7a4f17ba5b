"""NumPy's functions that are a few calls to the core."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, Literal

import numpy

from plait import _core, _fallback, _placing
from plait._core import asarray, ndarray

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike

__all__ = [
    "asanyarray",
    "atleast_1d",
    "atleast_2d",
    "atleast_3d",
    "broadcast_arrays",
    "can_cast",
    "fliplr",
    "flipud",
    "identity",
    "iscomplexobj",
    "isrealobj",
    "isscalar",
    "matrix_transpose",
    "meshgrid",
    "ndim",
    "outer",
    "result_type",
    "shape",
    "shares_memory",
    "size",
]


def _type_of(value: Any) -> Any:
    return value.dtype if isinstance(value, ndarray) else value


def _promotes_as(value: Any) -> Any:
    """A Python float that a transform was given is an array, but still counts as that float."""
    if not isinstance(value, ndarray):
        return value
    return value.dtype.type().item() if _core.is_weak(value) else value.dtype


def _one_or_all(arrays: list[ndarray]) -> Any:
    return arrays[0] if len(arrays) == 1 else tuple(arrays)


def asanyarray(a: ArrayLike, *args: Any, **kwargs: Any) -> Any:
    """As `asarray`, but a subclass of NumPy's array, such as a masked one, stays what it is."""
    is_subclass = isinstance(a, numpy.ndarray) and type(a) is not numpy.ndarray
    return numpy.asanyarray(a, *args, **kwargs) if is_subclass else asarray(a, *args, **kwargs)


def isscalar(element: object) -> bool:
    """Whether `element` is a number, such as `a[i, j]` or `a.sum()`, and not an array."""
    return _core.is_scalar(element) if isinstance(element, ndarray) else numpy.isscalar(element)


def iscomplexobj(x: ArrayLike) -> bool:
    """Whether `x` has a complex type."""
    return x.dtype.kind == "c" if isinstance(x, ndarray) else numpy.iscomplexobj(x)


def isrealobj(x: ArrayLike) -> bool:
    """Whether `x` doesn't have a complex type."""
    return not iscomplexobj(x)


def shape(a: ArrayLike) -> tuple[int, ...]:
    """The length of each axis."""
    return a.shape if isinstance(a, ndarray) else numpy.shape(a)


def ndim(a: ArrayLike) -> int:
    """The number of axes."""
    return len(shape(a))


def size(a: ArrayLike, axis: int | tuple[int, ...] | None = None) -> int:
    """The number of elements, in all or along the given axes."""
    if isinstance(a, _fallback.Recorder):
        return a._plait_record("size", (a, axis), {})
    extents = shape(a)
    if axis is None:
        return math.prod(extents)
    axes = numpy.lib.array_utils.normalize_axis_tuple(axis, len(extents))
    return math.prod(extents[index] for index in axes)


def result_type(*arrays_and_dtypes: ArrayLike | DTypeLike) -> numpy.dtype[Any]:
    """The type to which the arguments promote."""
    return numpy.result_type(*map(_promotes_as, arrays_and_dtypes))


def can_cast(
    from_: ArrayLike | DTypeLike,
    to: DTypeLike,
    casting: Literal["no", "equiv", "safe", "same_kind", "unsafe"] = "safe",
) -> bool:
    """Whether the casting rule allows a cast between two types."""
    return numpy.can_cast(_type_of(from_), to, casting)


def shares_memory(a: ArrayLike, b: ArrayLike, /, max_work: int = -1) -> bool:
    """Whether two arrays have a byte in common. Unlike `may_share_memory`, it is exact."""
    exact: Any = numpy.shares_memory
    if isinstance(a, ndarray) and isinstance(b, ndarray):
        if not _core.may_share_memory(a, b):
            return False
        if a.device != "cpu":
            return bool(exact(_placing.outline(a), _placing.outline(b), max_work))
    return bool(exact(_fallback.to_numpy(a), _fallback.to_numpy(b), max_work))


def outer(a: ArrayLike, b: ArrayLike, out: ndarray | None = None) -> ndarray:
    """The product of each element of `a` with each of `b`, as a matrix."""
    return _core.multiply(_core.ravel(a)[:, None], _core.ravel(b)[None, :], out=out)


def identity(n: int, dtype: DTypeLike | None = None) -> ndarray:
    """The identity matrix with `n` rows."""
    return _core.eye(n, dtype=dtype)


def matrix_transpose(x: ArrayLike, /) -> ndarray:
    """A view with the last two axes swapped."""
    return asanyarray(x).mT  # type: ignore[no-any-return]


def _flip_axis(m: ArrayLike, axis: int) -> ndarray:
    array = asanyarray(m)
    if not isinstance(array, _fallback.Recorder) and array.ndim <= axis:
        raise ValueError(f"input must be at least {axis + 1}-d, found shape {array.shape}")
    return _core.flip(array, axis)


def flipud(m: ArrayLike) -> ndarray:
    """A view with the rows in reverse order."""
    return _flip_axis(m, 0)


def fliplr(m: ArrayLike) -> ndarray:
    """A view with the columns in reverse order."""
    return _flip_axis(m, 1)


def _padded(array: Any, indices: list[Any]) -> Any:
    """Adds axes to an array that has too few, by the index listed for its number of axes."""
    if isinstance(array, _fallback.Recorder):
        return array._plait_record(f"atleast_{len(indices)}d", (array,), {})
    if array.ndim == 0:
        return array.reshape((1,) * len(indices))
    return array[indices[array.ndim]] if array.ndim < len(indices) else array


def atleast_1d(*arrays: ArrayLike) -> Any:
    """Views with at least one axis."""
    return _one_or_all([_padded(asanyarray(array), [()]) for array in arrays])


def atleast_2d(*arrays: ArrayLike) -> Any:
    """Views with at least two axes. A vector becomes a row."""
    return _one_or_all([_padded(asanyarray(array), [(), (None, ...)]) for array in arrays])


def atleast_3d(*arrays: ArrayLike) -> Any:
    """Views with at least three axes. A vector becomes a row, and a matrix gains a last axis."""
    indices = [(), (None, ..., None), (..., None)]
    return _one_or_all([_padded(asanyarray(array), indices) for array in arrays])


def broadcast_arrays(*args: ArrayLike, subok: bool = False) -> tuple[ndarray, ...]:
    """Views of the arguments in their common shape. Those that had to grow are read-only."""
    arrays = [asarray(array) for array in args]
    common = numpy.broadcast_shapes(*(array.shape for array in arrays))
    return tuple(a if a.shape == common else _core.broadcast_to(a, common) for a in arrays)


def meshgrid(
    *xi: ArrayLike, copy: bool = True, sparse: bool = False, indexing: Literal["xy", "ij"] = "xy"
) -> tuple[ndarray, ...]:
    """The coordinates of each point of a grid, from the coordinates along each axis."""
    if indexing not in ("xy", "ij"):
        raise ValueError(f"indexing must be 'xy' or 'ij', found {indexing!r}")
    axes = list(range(len(xi)))
    if indexing == "xy":
        axes[:2] = reversed(axes[:2])
    grids = tuple(
        asarray(x).reshape([-1 if other == axis else 1 for other in range(len(xi))])
        for x, axis in zip(xi, axes, strict=True)
    )
    if not sparse:
        grids = broadcast_arrays(*grids)
    return tuple(grid.copy() for grid in grids) if copy else grids
