"""What the transforms have in common in taking a function and its arguments."""

import functools
import operator
import types
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, SupportsIndex

from plait import _core
from plait._transforms import pickling

Function = Callable[..., Any]
Argnums = SupportsIndex | Iterable[SupportsIndex]


def check_callable(name: str, function: object) -> None:
    if not callable(function):
        raise TypeError(f"{name} needs a function, not {type(function).__name__}")


class Transformed:
    """What a transform returns. It acts as a function does, but unlike a closure it pickles."""

    __qualname__: str

    def __init__(self, run: Function, transform: Function, f: Function, *options: object) -> None:
        check_callable(transform.__name__, f)
        functools.update_wrapper(self, f, updated=())  # A callable object keeps its state.
        self._run, self._made_by = run, (transform, (f, *options))

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._run(*args, **kwargs)

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)

    def __repr__(self) -> str:
        transform, (f, *_) = self._made_by
        return f"<{transform.__name__} of {f!r}>"

    def _recipe(self) -> tuple[Any, ...]:
        return self._made_by

    __reduce__ = pickling.reduce


def to_positions(argnums: Argnums) -> tuple[int, ...]:
    if isinstance(argnums, Iterable):
        return tuple(map(operator.index, argnums))
    return (operator.index(argnums),)


def choose_arguments(
    name: str, function: Function, argnums: Argnums, args: Sequence[Any], kwargs: Mapping[str, Any]
) -> tuple[Function, Any]:
    """A function of one tree alone, and that tree: the argument, or the tuple, that is chosen."""
    given = to_positions(argnums)
    if not all(-len(args) <= position < len(args) for position in given):
        raise TypeError(
            f"{name}: argnums={argnums} is out of range for {len(args)} positional arguments"
        )
    positions = [position % len(args) for position in given]
    if len(set(positions)) < len(positions):
        raise ValueError(f"{name}: argnums={argnums} names an argument twice")
    is_single = not isinstance(argnums, Iterable)

    def of_chosen(chosen: Any) -> Any:
        arguments = list(args)
        for position, value in zip(positions, [chosen] if is_single else chosen, strict=True):
            arguments[position] = value
        return function(*arguments, **kwargs)

    chosen = tuple(args[position] for position in positions)
    return of_chosen, chosen[0] if is_single else chosen


def flatten_arrays(tree: object, what: str) -> tuple[list[_core.ndarray], _core.Structure]:
    """The leaves as arrays. `what` names them in the error for one that can't be."""
    leaves, structure = _core.flatten_tree(tree)
    return _core.to_arrays(leaves, what), structure
