"""Finds names for the arrays that a function can reach, so that parameters are recognisable."""

import collections
import contextlib
import functools
import itertools
from collections.abc import Iterable, Iterator
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy

from plait._core import ndarray

# A function's globals can lead to all of a program, and to a data set's million items.
_MOST_OBJECTS = 100_000
_MOST_ITEMS = 4096


def _global_names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _global_names(constant)


def _variables_of(function: FunctionType) -> Iterator[tuple[str, Any]]:
    code, defaults = function.__code__, function.__defaults__ or ()
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):  # It is not yet bound.
            yield name, cell.cell_contents
    yield from zip(code.co_varnames[: code.co_argcount][::-1], defaults[::-1], strict=False)
    yield from (function.__kwdefaults__ or {}).items()
    known = function.__globals__
    yield from ((name, known[name]) for name in _global_names(code) if name in known)


def _parts_of(name: str, value: Any) -> Iterable[tuple[str, Any]]:
    """A key of a dict is a whole name, so that parameters match the dict that they came from."""
    if isinstance(value, FunctionType):
        return _variables_of(value)
    if isinstance(value, MethodType):
        return [("", value.__self__), ("", value.__func__)]
    if isinstance(value, functools.partial):
        return [("", value.func), ("", value.keywords), ("argument", value.args)]
    if isinstance(value, dict):
        return ((k if isinstance(k, str) else f"{name}.{k}", v) for k, v in value.items())
    if isinstance(value, list | tuple):
        keys = getattr(value, "_fields", None) or itertools.count()
        return ((f"{name}.{key}", item) for key, item in zip(keys, value, strict=False))
    if isinstance(value, ModuleType | type) or not type(value).__dictoffset__:
        return ()
    return ((f"{name}.{key}", item) for key, item in vars(value).items())


def names_reachable_from(function: object) -> dict[int, tuple[str, Any]]:
    """By the `id` of each array: its nearest name, and the array, which keeps that id its own."""
    names, seen = {}, {id(function): function}
    waiting = collections.deque([("", function)])
    while waiting and len(seen) < _MOST_OBJECTS:
        name, value = waiting.popleft()
        if issubclass(type(value), ndarray | numpy.ndarray):
            names[id(value)] = name.lstrip("."), value
            continue
        for part_name, part in itertools.islice(_parts_of(name, value), _MOST_ITEMS):
            if id(part) not in seen:
                seen[id(part)] = part
                waiting.append((part_name, part))
    return names
