"""Notices when a function that `jit` is tracing draws from one of NumPy's own generators.

Nothing reports such a draw. So the generators that the function can reach by the names in its code
are found beforehand, and their states are compared afterwards.
"""

import collections
import functools
import sys
from collections.abc import Iterable, Iterator
from types import CodeType, FunctionType, MethodType
from typing import Any

import numpy

from plait import _fallback
from plait._transforms.arguments import Function

# The search goes outwards from the function, and this many steps take a few milliseconds.
_MOST_OBJECTS = 3000

# A longer container holds data, or else generators that are all used alike.
_MOST_ITEMS = 64

_Lead = tuple[Any, frozenset[str]]  # An object, and the attributes that may be asked of it.


def _names_in(code: CodeType) -> frozenset[str]:
    nested = (_names_in(item) for item in code.co_consts if isinstance(item, CodeType))
    return frozenset(code.co_names).union(*nested)


def _captured_by(function: FunctionType) -> Iterator[Any]:
    for cell in function.__closure__ or ():
        try:
            yield cell.cell_contents
        except ValueError:  # The variable has no value yet.
            continue


def _leads_of_function(function: FunctionType, arguments: Iterable[Any]) -> list[_Lead]:
    values = [*arguments, *_captured_by(function)]
    names = _names_in(function.__code__)
    # The libraries' own functions matter only for what they wrap.
    if str(function.__globals__.get("__name__")).partition(".")[0] not in ("numpy", "plait"):
        values += [function.__defaults__, function.__kwdefaults__]
        values += [function.__globals__[name] for name in names if name in function.__globals__]
    return [(value, names) for value in values]


def _attributes(value: Any, names: frozenset[str]) -> Iterator[Any]:
    """It looks in dictionaries alone, since a property could do anything."""
    for kind in type(value).__mro__[:-1]:
        for name in vars(kind).keys() & {*names, "__call__"}:
            member = vars(kind)[name]
            yield MethodType(member, value) if type(member) is FunctionType else member
    if type(value).__dictoffset__:
        own = object.__getattribute__(value, "__dict__")
        yield from (own[name] for name in (*names, "__wrapped__") if name in own)


def _leads_from(value: Any, names: frozenset[str]) -> list[_Lead]:
    kind = type(value)
    if kind is FunctionType:
        return _leads_of_function(value, ())
    if kind is MethodType and type(value.__func__) is FunctionType:
        return _leads_of_function(value.__func__, [value.__self__])
    if kind in (MethodType, type(len)):
        parts: Iterable[Any] = [value.__self__]
    elif issubclass(kind, functools.partial):
        parts = [value.func, value.args, value.keywords]
    elif issubclass(kind, tuple | list | dict):
        items = value.values() if issubclass(kind, dict) else value
        parts = [item for item, _ in zip(items, range(_MOST_ITEMS), strict=False)]
    else:
        parts = _attributes(value, names)
    return [(part, names) for part in parts]


def _reachable_generators(function: Function, arguments: Iterable[Any]) -> list[Any]:
    own_code = getattr(function, "__code__", None)
    names = _names_in(own_code) if isinstance(own_code, CodeType) else frozenset()
    waiting = collections.deque((value, names) for value in (function, *arguments))
    seen: dict[tuple[int, frozenset[str]], Any] = {}  # It keeps them alive, and so their ids apart.
    kinds = (numpy.random.Generator, numpy.random.RandomState)
    while waiting and len(seen) < _MOST_OBJECTS:
        value, names = waiting.popleft()
        if (id(value), names) not in seen:
            seen[id(value), names] = value
            waiting.extend(_leads_from(value, names))
    return [value for value in seen.values() if issubclass(type(value), kinds)]


def _state_of(generator: Any) -> object:
    is_legacy = isinstance(generator, numpy.random.RandomState)
    state = generator.get_state(legacy=False) if is_legacy else generator.bit_generator.state
    return _comparable(state)


def _comparable(state: Any) -> object:
    if isinstance(state, dict):
        return {key: _comparable(value) for key, value in state.items()}
    return state.tobytes() if isinstance(state, numpy.ndarray) else state


class RefusingDraws:
    """Calls a function, and raises if a generator of NumPy's has moved meanwhile."""

    def __init__(self, function: Function) -> None:
        self.__wrapped__ = function

    def __repr__(self) -> str:
        return repr(self.__wrapped__)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        generators = _reachable_generators(self.__wrapped__, [*args, *kwargs.values()])
        # Any library may draw from the global stream, but so may any other thread.
        if len(sys._current_frames()) == 1:
            generators.append(numpy.random.rand.__self__)  # type: ignore[attr-defined]
        before = list(map(_state_of, generators))
        result = self.__wrapped__(*args, **kwargs)
        if before != list(map(_state_of, generators)):
            raise _fallback.frozen_draws("a function that uses numpy.random")
        return result
