"""The functions that make symbols."""

from __future__ import annotations

import functools
import operator
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy

from plait import _core
from plait._fallback import Recorder
from plait.sym import _native, _scopes

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

    from plait.sym._symbol import Symbol

Shape = Sequence[int | None] | int

NUMBERS = (bool, int, float)


def sizes_of(shape: Shape | None) -> list[int | None] | None:
    if shape is None:
        return None
    sizes = shape if isinstance(shape, Iterable) else [shape]
    return [None if size is None else operator.index(size) for size in sizes]


def dtype_of(dtype: DTypeLike | None) -> numpy.dtype[Any] | None:
    return None if dtype is None else numpy.dtype(dtype)


def var(
    name: str,
    shape: Shape | None = None,
    dtype: DTypeLike | None = None,
    *,
    attr: Mapping[str, str] | None = None,
) -> Symbol:
    """An input. In `shape`, None is an axis of any length.

    What is declared is checked when the symbol runs, and an array is cast to `dtype`. Within one
    graph, all variables of one name are one input.
    """
    made: Symbol = _native.variable(
        name, sizes_of(shape), dtype_of(dtype), _scopes.attributes_with(attr)
    )
    return made


@functools.cache
def parameters_of(operation: str) -> dict[str, str]:
    """The type of each, as its signature spells it. It is empty for an unknown operation."""
    if not _native.is_operation(operation):
        raise LookupError(operation)  # So that it isn't cached: a module may yet register one.
    function: Any = _core.find_function(f"op.{operation}")
    return {name: each.annotation for name, each in function.__signature__.parameters.items()}


def _as_array(value: Any) -> Any:
    return value if value is None or isinstance(value, Recorder) else _core.asarray(value)


def _as_operand(value: Any) -> Any:
    """Python's numbers stay weakly typed, even those for which a graph has no constant."""
    if type(value) is complex:
        return call("complex", value.real, value.imag)
    if type(value) is int and not -(2**63) <= value < 2**64:
        return float(value)
    return value if type(value) in NUMBERS else _as_array(value)


def _as_argument(value: Any, kind: str) -> Any:
    """Does for an operation what plait's function of that name does with its arguments."""
    if isinstance(value, Recorder):
        return value
    if kind.startswith("Array"):
        return _as_operand(value) if "number" in kind else _as_array(value)
    if kind.startswith("list[Array"):
        return [_as_array(item) for item in value]
    if kind.startswith("dtype"):
        return dtype_of(value)
    if isinstance(value, _core.ndarray | numpy.ndarray):
        return value.tolist()
    return list(value) if isinstance(value, range) else value


def node(
    operation: str,
    positional: Sequence[Any],
    named: Mapping[str, Any],
    *,
    name: str | None = None,
    attr: Mapping[str, str] | None = None,
    num_outputs: int | None = None,
    opens_inputs: bool = False,
) -> Symbol:
    try:
        kinds = parameters_of(operation)
    except LookupError:
        kinds = {}  # The error is raised below.
    made: Symbol = _native.call(
        operation,
        [*map(_as_argument, positional, kinds.values()), *positional[len(kinds) :]],
        {key: _as_argument(value, kinds.get(key, "")) for key, value in named.items()},
        "" if name is None else name,
        _scopes.current.get().prefix,
        _scopes.attributes_with(attr),
        num_outputs,
        opens_inputs,
    )
    return made


def call(operation: str, /, *positional: Any, **named: Any) -> Symbol:
    return node(operation, positional, named)


def op(
    operation: str,
    /,
    *inputs: Any,
    name: str | None = None,
    attr: Mapping[str, str] | None = None,
    num_outputs: int | None = None,
    **arguments: Any,
) -> Symbol:
    """A call of the registered function `op.<operation>`, whose inputs may still be open.

    Each array that is left out becomes a variable named after the node, as "c1_weight". So do a
    layer's bias and running statistics, unless they are given as None. `out_features` for linear,
    and `out_channels` and `kernel_size` for conv2d, declare the sizes of such a weight.
    `num_outputs` is for operations such as unstack, whose arguments don't tell it.
    """
    return node(
        operation.removeprefix("op."),
        inputs,
        arguments,
        name=name,
        attr=attr,
        num_outputs=num_outputs,
        opens_inputs=True,
    )


def group(symbols: Iterable[Symbol]) -> Symbol:
    """A symbol with the outputs of all of these, in order."""
    made: Symbol = _native.group(list(symbols))
    return made


def parse(formula: str) -> Symbol:
    """The symbol for a formula such as "tanh(w * x + b)". No Python code is run.

    It has Python's operators and precedence, and calls of operations with their arguments. Other
    names become variables, and "a, b" is a group.
    """
    scope = _scopes.current.get()
    made: Symbol = _native.parse(formula, scope.prefix, scope.attributes)
    return made
