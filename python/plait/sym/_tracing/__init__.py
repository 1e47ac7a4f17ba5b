"""Captures a Python function as a symbol, by running it on stand-ins for its inputs.

`values` has the stand-ins, `calls` turns plait's functions on them into operations, `tracer` makes
the nodes, and `captures` keeps the real arrays that they meet.
"""

from __future__ import annotations

import inspect
import operator
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy

from plait import _core, _fallback, tree
from plait._core import ndarray
from plait.sym._building import group, node
from plait.sym._symbol import Symbol, as_arrays
from plait.sym._tracing import calls
from plait.sym._tracing.names import names_reachable_from
from plait.sym._tracing.tracer import Tracer
from plait.sym._tracing.values import Symbolic

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


def _free_axes(
    examples: Mapping[str, ndarray], dynamic: Mapping[str, Iterable[int] | int]
) -> list[tuple[str, int]]:
    free = set()
    for name, axes in dynamic.items():
        if name not in examples:
            raise ValueError(f"trace: dynamic names {name!r}, but the inputs are {list(examples)}")
        ndim = examples[name].ndim
        for axis in map(operator.index, axes if isinstance(axes, Iterable) else [axes]):
            free.add((name, numpy.lib.array_utils.normalize_axis_index(axis, ndim, name)))
    return sorted(free)


def _call(f: Callable[..., Any], inputs: Mapping[str, Any]) -> Any:
    """By name if `f` has parameters of those names, and otherwise in order."""
    try:
        is_named = inspect.signature(f).bind(**inputs) is not None
    except (TypeError, ValueError):
        is_named = False
    return f(**inputs) if is_named else f(*inputs.values())


def _outputs_of(tracer: Tracer, result: Any) -> list[tuple[str | None, Symbol]]:
    """A dict's keys name the nodes of its arrays."""
    outputs: list[tuple[str | None, Symbol]] = []
    for key, branch in result.items() if isinstance(result, dict) else [(None, result)]:
        for leaf in tree.leaves(branch):
            value = leaf if isinstance(leaf, Symbolic) else _core.asarray(leaf)
            if not isinstance(value, Symbolic | ndarray):
                raise TypeError(f"trace: the function must return arrays, but gave {leaf!r}")
            name = key if isinstance(key, str) and leaf is branch else None
            outputs.append((name, tracer.as_array(value).symbol))
    if not outputs:
        raise TypeError(f"trace: the function must return arrays, but gave {result!r}")
    return outputs


def _finish(tracer: Tracer, result: Any, inputs: Mapping[str, Symbol]) -> Symbol:
    outputs = _outputs_of(tracer, result)
    whole = group(symbol for _, symbol in outputs)
    used = {*whole.list_arguments(), *whole.list_auxiliary_states()}
    # An input that has no effect is still an argument, and its shape is still checked.
    conditions = tracer.conditions + [
        node("item", (node("size", (variable,), {}) >= 0,), {})
        for name, variable in inputs.items()
        if name not in used
    ]
    return group(
        node("checked", (symbol, conditions), {}, name=name) if conditions or name else symbol
        for name, symbol in outputs
    )


def trace(
    f: Callable[..., Any],
    inputs: Mapping[str, ArrayLike],
    /,
    dynamic: Mapping[str, Iterable[int] | int] | None = None,
) -> tuple[Symbol, dict[str, ndarray]]:
    """The symbol for what `f` does, and copies of the arrays that it captured.

    `inputs` has an example of each argument, of which only the shape and dtype count. The axes in
    `dynamic` may have any length: their sizes are symbolic, and raise TypeError if made an int.
    So does any use of an array's values, such as a branch.
    """
    if not isinstance(inputs, Mapping):
        raise TypeError(f"trace takes a dict of names and examples, not {type(inputs).__name__}")
    if _core.is_transforming():
        raise TypeError("trace can't run inside another trace, or inside a transform")
    examples = as_arrays(inputs)
    free = _free_axes(examples, dynamic or {})
    tracer = Tracer(examples, free, names_reachable_from(f), calls.call)
    token = _fallback.running_trace.set(tracer.offer)
    try:
        variables = {name: value.symbol for name, value in tracer.inputs.items()}
        symbol = _finish(tracer, _call(f, tracer.inputs), variables)
    finally:
        _fallback.running_trace.reset(token)
        tracer.stop()
    names = symbol.list_arguments() + symbol.list_auxiliary_states()
    return symbol, {name: tracer.captures.params[name] for name in names if name not in examples}
