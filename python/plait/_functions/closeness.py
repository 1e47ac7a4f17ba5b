"""Whether arrays are equal, or nearly so."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy

from plait import _core
from plait._core import ndarray
from plait._functions.arguments import as_array, as_operand, composition

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

__all__ = ["allclose", "array_equal", "array_equiv", "isclose"]


def _all_true(flags: ndarray) -> Any:
    """A bool, unless a transform lets the answer vary."""
    answer = flags.all()
    return answer if _core.is_abstract(answer) else bool(answer)


def _close(a: ArrayLike, b: ArrayLike, rtol: ArrayLike, atol: ArrayLike, equal_nan: bool) -> Any:
    value, reference = as_operand(a), as_operand(b)
    # Integers could wrap around when they are subtracted.
    if isinstance(reference, int):
        reference = float(reference)
    elif isinstance(reference, ndarray) and reference.dtype.kind not in "fc":
        reference = reference.astype(float)
    allowed = as_operand(atol) + as_operand(rtol) * abs(reference)
    is_near = _core.less_equal(abs(value - reference), allowed) & _core.isfinite(reference)
    result = is_near | (value == reference)
    return result | ((value != value) & (reference != reference)) if equal_nan else result


@composition
def isclose(
    a: ArrayLike,
    b: ArrayLike,
    rtol: ArrayLike = 1e-5,
    atol: ArrayLike = 1e-8,
    equal_nan: bool = False,
) -> Any:
    """Where `abs(a - b) <= atol + rtol * abs(b)`. An infinity is close only to itself."""
    return _close(a, b, rtol, atol, equal_nan)


@composition
def allclose(
    a: ArrayLike,
    b: ArrayLike,
    rtol: ArrayLike = 1e-5,
    atol: ArrayLike = 1e-8,
    equal_nan: bool = False,
) -> Any:
    """Whether `isclose` holds everywhere."""
    return _all_true(_close(a, b, rtol, atol, equal_nan))


@composition
def array_equal(a1: ArrayLike, a2: ArrayLike, equal_nan: bool = False) -> Any:
    """Whether two arrays have the same shape and equal elements."""
    try:
        first, second = as_array(a1), as_array(a2)
    except ValueError:  # A ragged list is no array, and so equals none.
        return False
    if first.shape != second.shape:
        return False
    same = first == second
    return _all_true(same | (_core.isnan(first) & _core.isnan(second)) if equal_nan else same)


@composition
def array_equiv(a1: ArrayLike, a2: ArrayLike) -> Any:
    """Whether two arrays broadcast together, and then have equal elements."""
    try:
        first, second = as_array(a1), as_array(a2)
        numpy.broadcast_shapes(first.shape, second.shape)
    except ValueError:
        return False
    return _all_true(first == second)
