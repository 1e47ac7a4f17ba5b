"""`einsum`: a plan for each set of subscripts and shapes, and the steps that follow it."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy

from plait import _core
from plait._core import ndarray
from plait._functions import einsum_order, einsum_pairs, einsum_subscripts
from plait._functions.arguments import NotNative, as_array, composition, deliver

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from numpy.typing import DTypeLike

__all__ = ["einsum", "einsum_path"]

_Path = tuple[tuple[int, ...], ...]
_SEARCHES = ("greedy", "optimal")


class _Operand(NamedTuple):
    """How an operand loses its repeated labels, its axes of length 1, and labels of its own."""

    places: tuple[int, ...] | None  # For `_relabel`, or None if it would change nothing.
    labels: str
    summed: tuple[int, ...]  # The axes after those of `labels`.

    def prepare(self, array: ndarray, dtype: numpy.dtype[Any]) -> tuple[ndarray, str]:
        if self.places is not None:
            array = _core._relabel(array, self.places, len(self.labels) + len(self.summed))
        if self.summed:
            return array.sum(self.summed, dtype), self.labels
        return array if array.dtype is dtype else array.astype(dtype), self.labels


class _Plan(NamedTuple):
    operands: list[_Operand]
    steps: list[tuple[int, int, str]]  # The numbers of two factors, and the labels to keep.
    output: str
    shape: tuple[int, ...]
    is_empty: bool  # Whether there is no product to add up.
    view: tuple[int, ...] | None  # The places of the one operand's axes, if nothing is summed.


def _distinct(labels: str) -> str:
    return "".join(dict.fromkeys(labels))


def _plan_operand(term: str, long: str, needed: str) -> _Operand:
    kept = "".join(label for label in long if label in needed)
    arranged = _distinct(kept + long)
    places = None if arranged == term else tuple(map(arranged.find, term))
    return _Operand(places, kept, tuple(range(len(kept), len(arranged))))


def _plan_steps(
    terms: Sequence[str], output: str, order: einsum_order.Order
) -> list[tuple[int, int, str]]:
    waiting, steps = dict(enumerate(terms)), []
    for number, (a, b) in enumerate(order, len(terms)):
        present = waiting.pop(a) + waiting.pop(b)
        needed = _distinct(output + "".join(waiting.values()))
        waiting[number] = "".join(label for label in needed if label in present)
        steps.append((a, b, waiting[number]))
    return steps


@functools.lru_cache(maxsize=1024)
def plan_for(subscripts: str, path: _Path | None, *shapes: tuple[int, ...]) -> _Plan:
    """`path` is None without `optimize`, and empty if the order is for plait to choose."""
    equation = einsum_subscripts.parse(subscripts, shapes, sums_ellipsis=path is not None)
    terms, output, lengths = equation
    # An axis of length 1 is the same for every value of its label, so it needs none.
    long = [
        _distinct("".join(label for label, n in zip(term, shape, strict=True) if n != 1))
        for term, shape in zip(terms, shapes, strict=True)
    ]
    operands = [
        _plan_operand(term, long[i], "".join([output, *long[:i], *long[i + 1 :]]))
        for i, term in enumerate(terms)
    ]
    prepared = tuple(operand.labels for operand in operands)
    order = einsum_order.order_of_path(path, len(terms)) if path else None
    order = order or einsum_order.good_order(equation._replace(terms=prepared))
    is_view = len(terms) == 1 and set(terms[0]) == set(output)
    return _Plan(
        operands,
        _plan_steps(prepared, output, order),
        output,
        shape=tuple(lengths[label] for label in output),
        is_empty=0 in lengths.values(),
        view=tuple(map(output.index, terms[0])) if is_view else None,
    )


def multiply_out(
    plan: _Plan,
    arrays: list[ndarray],
    dtype: numpy.dtype[Any],
    contract: Callable[..., tuple[ndarray, str]] = einsum_pairs.contract,
) -> ndarray:
    if plan.is_empty:
        return _core.zeros(plan.shape, dtype)
    if dtype.char == "e":  # NumPy adds up halves in single precision.
        halves = [array.astype(dtype, copy=False) for array in arrays]
        return multiply_out(plan, halves, numpy.dtype(numpy.float32), contract).astype(dtype)

    factors = {i: operand.prepare(arrays[i], dtype) for i, operand in enumerate(plan.operands)}
    for number, (a, b, kept) in enumerate(plan.steps, len(arrays)):
        factors[number] = contract(*factors.pop(a), *factors.pop(b), kept)
    _, (result, labels) = factors.popitem()
    if not plan.steps and not plan.operands[0].summed:
        result = result.copy("K")
    if labels == plan.output:
        return result
    return _core._relabel(result, tuple(map(plan.output.index, labels)), len(plan.output))


def _path_of(optimize: Any) -> _Path:
    if optimize is True or optimize is None:
        return ()
    choice: list[Any] = [optimize] if isinstance(optimize, str) else list(optimize)
    if choice[:1] == ["einsum_path"]:
        return tuple(map(tuple, choice[1:]))
    if not choice or len(choice) > 2 or not isinstance(choice[0], str):
        raise TypeError(f"einsum: optimize={optimize!r} is neither a path nor a way to find one")
    if choice[0] not in _SEARCHES:
        raise KeyError(f"einsum: the searches are 'greedy' and 'optimal'; found {choice[0]!r}")
    return ()


def _working_dtype(
    arrays: list[ndarray], out: Any, dtype: DTypeLike | None, casting: Any
) -> numpy.dtype[Any]:
    given = {array.dtype for array in arrays}
    if len(given) == 1 and out is None and dtype is None and casting == "safe":
        return given.pop()
    outputs = [] if out is None else [as_array(out).dtype]
    # An empty array of it tells whether plait has the dtype.
    common = as_array((), numpy.result_type(*given, *outputs) if dtype is None else dtype).dtype
    for source, target in [*((x, common) for x in given), *((common, x) for x in outputs)]:
        if not numpy.can_cast(source, target, casting):
            raise TypeError(f"einsum: cannot cast {source} to {target} by the rule {casting!r}")
    return common


def _in_order(result: ndarray, order: str | None, arrays: list[ndarray]) -> ndarray:
    letter = "K" if order is None else order.upper()
    if letter == "A":
        letter = "F" if all(array.flags.f_contiguous for array in arrays) else "C"
    return _core.asarray(result, order=letter)  # type: ignore[arg-type]


@composition
def einsum(
    *operands: Any,
    out: Any = None,
    optimize: Any = False,
    dtype: DTypeLike | None = None,
    order: str | None = "K",
    casting: str = "safe",
) -> Any:
    """Sums products of elements as subscripts such as "ij,jk->ik" say.

    Whatever `optimize` is, the operands are contracted two at a time, in a cheap order or else
    along the path that it gives. One operand with nothing to sum gives a view.
    """
    subscripts, given = einsum_subscripts.split_arguments(operands)
    arrays = list(map(as_array, given))
    if _core.is_transforming() and any(map(_core.is_symbolic, arrays)):
        raise NotNative  # `sym.trace` takes the call, since its sizes may be symbolic.
    path = None if optimize is False else _path_of(optimize)
    plan = plan_for(subscripts, path, *[array.shape for array in arrays])
    if out is None and plan.view is not None:
        return deliver(_core._relabel(arrays[0], plan.view, len(plan.shape)))
    if out is not None and not isinstance(out, ndarray | numpy.ndarray):
        raise TypeError(f"einsum: 'out' must be an array, not {type(out).__name__}")
    result = multiply_out(plan, arrays, _working_dtype(arrays, out, dtype, casting))
    return deliver(result if order == "K" else _in_order(result, order, arrays), out)


def einsum_path(*operands: Any, optimize: Any = "greedy") -> tuple[list[Any], str]:
    """NumPy's order of contraction for arrays of these shapes, and its report on the cost."""
    subscripts, given = einsum_subscripts.split_arguments(operands)
    shapes = (x.shape if isinstance(x, ndarray) else numpy.shape(x) for x in given)
    stand_ins = [numpy.broadcast_to(0.0, shape) for shape in shapes]
    return numpy.einsum_path(subscripts, *stand_ins, optimize=optimize)
