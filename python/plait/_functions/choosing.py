"""Picking elements, or picking among arrays, by conditions and indices."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy

from plait import _core
from plait._core import ndarray
from plait._functions.arguments import as_array, as_operand, composition, deliver
from plait._functions.basics import isscalar, result_type
from plait._functions.placing import safely_as
from plait._functions.positions import within

if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from numpy.typing import ArrayLike

__all__ = ["choose", "compress", "extract", "piecewise", "select"]


def _in_common_type(choices: Iterable[ArrayLike]) -> list[ndarray]:
    operands = [as_operand(choice) for choice in choices]
    dtypes = {operand.dtype if type(operand) is ndarray else None for operand in operands}
    if len(dtypes) == 1 and None not in dtypes:
        return operands
    dtype = result_type(*operands)
    return [as_array(operand, dtype) for operand in operands]


def _first_true(conditions: list[ndarray], choices: list[ndarray], otherwise: ndarray) -> ndarray:
    result = otherwise
    for condition, choice in zip(reversed(conditions), reversed(choices), strict=True):
        result = _core.where(condition, choice, result)
    return _core.asarray(result, order="C")


@composition
def select(
    condlist: Sequence[ArrayLike], choicelist: Sequence[ArrayLike], default: ArrayLike = 0
) -> ndarray:
    """For each element, the choice whose condition is the first to be true, or else `default`."""
    if len(condlist) != len(choicelist) or len(condlist) == 0:
        raise ValueError(
            "select: expected one or more conditions, and as many choices;"
            f" found {len(condlist)} and {len(choicelist)}"
        )
    *choices, otherwise = _in_common_type([*choicelist, default])
    conditions = [as_array(condition) for condition in condlist]
    for number, condition in enumerate(conditions):
        if condition.dtype.kind != "b":
            raise TypeError(f"select: condition {number} must be boolean, not {condition.dtype}")
    return _first_true(conditions, choices, otherwise)


@composition
def choose(
    a: ArrayLike, choices: Sequence[ArrayLike], out: ndarray | None = None, mode: str = "raise"
) -> Any:
    """For each element, that of the choice whose number is in `a`."""
    if len(choices) == 0:
        raise ValueError("choose: there must be at least one choice")
    options = _in_common_type(choices)
    numbers = within("choose", safely_as("choose", a, numpy.intp), len(options), mode)
    tested = options[:-1] or options
    result = _first_true([numbers == n for n in range(len(tested))], tested, options[-1])
    if out is not None and out.shape != result.shape:
        raise TypeError(f"choose: 'out' has shape {out.shape}, but the result has {result.shape}")
    return deliver(result, out)


@composition
def compress(
    condition: ArrayLike, a: ArrayLike, axis: int | None = None, out: ndarray | None = None
) -> ndarray:
    """What lies at the positions along an axis where `condition` is true."""
    array, chosen = as_array(a), as_array(condition)
    if chosen.ndim != 1:
        raise ValueError(f"compress: the condition must have one axis, found shape {chosen.shape}")
    return array.take(_core.flatnonzero(chosen), axis, out)


@composition
def extract(condition: ArrayLike, arr: ArrayLike) -> ndarray:
    """The elements of the flattened array where the flattened condition is true."""
    return as_array(arr).take(_core.flatnonzero(as_array(condition)))


def _conditions(condlist: Any, points: ndarray) -> list[ndarray]:
    """One condition may be given by itself, unless the points are one number."""
    if isscalar(condlist):
        return [as_array(condlist, bool)]
    is_nested = isinstance(condlist[0], list | numpy.ndarray | ndarray) and not isscalar(
        condlist[0]
    )
    several = condlist if is_nested or points.ndim == 0 else [condlist]
    return [as_array(condition, bool) for condition in several]


@composition
def piecewise(
    x: ArrayLike, condlist: Any, funclist: Sequence[Any], *args: Any, **kw: Any
) -> ndarray:
    """Applies each function, or constant, to the elements where its condition is true.

    One more function takes the other elements. If `vmap` or `jit` lets a condition vary, then its
    function is given all the elements, and so must work element by element.
    """
    points = as_array(x)
    conditions = _conditions(condlist, points)
    if len(funclist) == len(conditions) + 1:
        conditions.append(~_core.stack(conditions).any(0))
    elif len(funclist) != len(conditions):
        raise ValueError(f"piecewise: {len(funclist)} functions for {len(conditions)} conditions")
    result = _core.zeros_like(points)
    for condition, piece in zip(conditions, funclist, strict=True):
        if not callable(piece):
            result[condition] = piece
        elif _core.is_abstract(condition):
            result[...] = _core.where(condition, piece(points, *args, **kw), result)
        elif (inside := points[condition]).size > 0:
            result[condition] = piece(inside, *args, **kw)
    return result
