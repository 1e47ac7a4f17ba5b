"""Products of vectors, matrices and tensors, made of `matmul` and of fused sums."""

from __future__ import annotations

import math
import operator
import warnings
from typing import TYPE_CHECKING, Any

import numpy
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from plait import _core
from plait._core import ndarray
from plait._functions.arguments import NotNative, as_array, composition, deliver

if TYPE_CHECKING:
    from collections.abc import Sequence

    from numpy.typing import ArrayLike

__all__ = ["cross", "inner", "kron", "matvec", "tensordot", "vdot", "vecdot", "vecmat"]


def _summed_axes(axes: Any, a: ndarray, b: ndarray) -> tuple[Sequence[int], Sequence[int]]:
    first, second = axes if numpy.iterable(axes) else (range(-axes, 0), range(axes))
    return (
        normalize_axis_tuple(first, a.ndim, "axes"),
        normalize_axis_tuple(second, b.ndim, "axes"),
    )


def _tensordot(a: ndarray, b: ndarray, a_axes: Sequence[int], b_axes: Sequence[int]) -> ndarray:
    summed = [a.shape[axis] for axis in a_axes]
    if summed != [b.shape[axis] for axis in b_axes]:
        raise ValueError(
            f"shape-mismatch for sum: axes {tuple(a_axes)} of {a.shape}"
            f" and axes {tuple(b_axes)} of {b.shape} are not aligned"
        )
    a_free = [axis for axis in range(a.ndim) if axis not in a_axes]
    b_free = [axis for axis in range(b.ndim) if axis not in b_axes]
    rows, columns = [a.shape[axis] for axis in a_free], [b.shape[axis] for axis in b_free]
    left = a.transpose([*a_free, *a_axes]).reshape(math.prod(rows), math.prod(summed))
    right = b.transpose([*b_axes, *b_free]).reshape(math.prod(summed), math.prod(columns))
    product = left @ right if summed else left * right
    return product.reshape(rows + columns)


@composition
def tensordot(a: ArrayLike, b: ArrayLike, axes: Any = 2) -> ndarray:
    """The sum of products over two lists of axes, or over `a`'s last and `b`'s first few."""
    a, b = as_array(a), as_array(b)
    return _tensordot(a, b, *_summed_axes(axes, a, b))


@composition
def inner(a: ArrayLike, b: ArrayLike, /) -> Any:
    """The sum of products over the last axis of each array."""
    a, b = as_array(a), as_array(b)
    if a.ndim == 0 or b.ndim <= 1:
        return a.dot(b)
    return _tensordot(a, b, [a.ndim - 1], [b.ndim - 1])


@composition
def vdot(a: ArrayLike, b: ArrayLike, /) -> Any:
    """The dot product of the flattened arrays, with the first one conjugated."""
    a, b = as_array(a), as_array(b)
    if a.size != b.size:
        raise ValueError(f"vdot: arrays of shapes {a.shape} and {b.shape} differ in size")
    if a.dtype.kind == "c":
        return _sum_of_products(a.conj().ravel(), b.ravel())
    return a.ravel().dot(b.ravel())


def _sum_of_products(a: ndarray, b: ndarray) -> ndarray:
    """Along the last axis. It is one loop, with whatever the operands are waiting for."""
    dtype = numpy.promote_types(a.dtype, b.dtype)
    if dtype.char == "e":  # NumPy adds up halves in single precision.
        return _core.multiply(a, b, dtype=numpy.float32).sum(-1).astype(dtype)
    return (a * b).sum(-1, dtype)


def _core_operands(
    name: str, operands: tuple[ArrayLike, ArrayLike], ndims: tuple[int, int], **options: Any
) -> list[ndarray]:
    """The operands of one of NumPy's generalised ufuncs, cast if it is given a `dtype`."""
    chosen, casting = options.pop("dtype", None), options.pop("casting", "same_kind")
    if options.pop("order", "K") != "K" or options.keys() - {"subok"}:
        raise NotNative
    arrays = list(map(as_array, operands))
    dtype = numpy.promote_types(arrays[0].dtype, arrays[1].dtype) if chosen is None else chosen
    for array, ndim in zip(arrays, ndims, strict=True):
        if array.ndim < ndim:
            raise ValueError(f"{name}: an operand of shape {array.shape} needs {ndim} or more axes")
        if array.dtype is not dtype and not numpy.can_cast(array.dtype, dtype, casting):
            raise TypeError(f"{name}: cannot cast {array.dtype} to {dtype} by the rule {casting!r}")
    return arrays if chosen is None else [as_array(array, chosen) for array in arrays]


def _deliver_as_ufunc(result: ndarray, out: Any, casting: Any = "same_kind", **_: Any) -> Any:
    if out is None:
        return deliver(result)
    (target,) = out if isinstance(out, tuple) else (out,)
    if not numpy.can_cast(result.dtype, target.dtype, casting):
        raise TypeError(f"cannot cast {result.dtype} to {target.dtype} by the rule {casting!r}")
    return deliver(_core.broadcast_to(result, target.shape), target)


@composition
def vecdot(
    x1: ArrayLike,
    x2: ArrayLike,
    /,
    out: Any = None,
    *,
    axis: int = -1,
    keepdims: bool = False,
    **options: Any,
) -> Any:
    """The dot products of the vectors along an axis, with those of `x1` conjugated."""
    a, b = _core_operands("vecdot", (x1, x2), (1, 1), **options)
    if axis != -1:
        a, b = _core.moveaxis(a, axis, -1), _core.moveaxis(b, axis, -1)
    if a.shape[-1] != b.shape[-1]:
        raise ValueError(f"vecdot: vectors of lengths {a.shape[-1]} and {b.shape[-1]} don't match")
    result = _sum_of_products(a.conj(), b)
    return _deliver_as_ufunc(
        _core.expand_dims(result, axis) if keepdims else result, out, **options
    )


@composition
def matvec(x1: ArrayLike, x2: ArrayLike, /, out: Any = None, **options: Any) -> Any:
    """Each matrix of `x1` times the vector of `x2` that it broadcasts with."""
    matrices, vectors = _core_operands("matvec", (x1, x2), (2, 1), **options)
    if matrices.ndim == 2:
        return _deliver_as_ufunc(vectors @ matrices.T, out, **options)
    return _deliver_as_ufunc((matrices @ vectors[..., None])[..., 0], out, **options)


@composition
def vecmat(x1: ArrayLike, x2: ArrayLike, /, out: Any = None, **options: Any) -> Any:
    """Each vector of `x1`, conjugated, times the matrix of `x2` that it broadcasts with."""
    vectors, matrices = _core_operands("vecmat", (x1, x2), (1, 2), **options)
    return _deliver_as_ufunc((vectors.conj()[..., None, :] @ matrices)[..., 0, :], out, **options)


@composition
def kron(a: ArrayLike, b: ArrayLike) -> Any:
    """The Kronecker product: a copy of `b` for each element of `a`, scaled by that element."""
    a, b = as_array(a), as_array(b)
    if a.ndim == 0 or b.ndim == 0:
        return a * b
    # Each axis of the result is a pair of axes here, the outer from `a` and the inner from `b`.
    ndim = 2 * max(a.ndim, b.ndim)
    outer = _core._relabel(a, range(ndim - 2 * a.ndim, ndim, 2), ndim)
    blocks = _core._relabel(b, range(ndim - 2 * b.ndim + 1, ndim, 2), ndim)
    product = _core.multiply(outer, blocks, order="C")
    return product.reshape(list(map(operator.mul, product.shape[::2], product.shape[1::2])))


def _components(vectors: ndarray, axis: int, role: str) -> Sequence[ndarray]:
    if vectors.ndim == 0:
        raise ValueError("cross: the arrays must have at least one axis")
    axis = normalize_axis_index(axis, vectors.ndim, role)
    if vectors.shape[axis] not in (2, 3):
        raise ValueError(
            f"cross: a vector's dimension must be 2 or 3; found axis {axis} of {vectors.shape}"
        )
    return _core.unstack(vectors, axis=axis)


@composition
def cross(
    a: ArrayLike,
    b: ArrayLike,
    axisa: int = -1,
    axisb: int = -1,
    axisc: int = -1,
    axis: int | None = None,
) -> Any:
    """The cross products of vectors. Those of two components lie in the plane z = 0."""
    if axis is not None:
        axisa = axisb = axisc = axis
    u, v = _components(as_array(a), axisa, "axisa"), _components(as_array(b), axisb, "axisb")
    if len(u) == 2 or len(v) == 2:
        message = "Arrays of 2-dimensional vectors are deprecated since NumPy 2.0; use 3 dimensions"
        warnings.warn(message, DeprecationWarning, stacklevel=3)

    z = u[0] * v[1] - u[1] * v[0]
    if len(u) == 3 and len(v) == 3:
        x, y = u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2]
    elif len(u) == 3:
        x, y = -(u[2] * v[1]), u[2] * v[0]
    elif len(v) == 3:
        x, y = u[1] * v[2], -(u[0] * v[2])
    else:
        return z[...]
    axisc = normalize_axis_index(axisc, z.ndim + 1, "axisc")
    return _core.moveaxis(_core.asarray(_core.stack([x, y, z], axis=-1), order="C"), -1, axisc)
