"""Packed functions and objects: one calling convention for C, C++ and Python."""

from collections.abc import Callable as _Callable
from typing import Any as _Any, TypeVar as _TypeVar, overload as _overload

from plait import _core
from plait._core import Function
from plait.ffi._modules import Module, load_inline, load_module
from plait.ffi._objects import Object, register_object

__all__ = [
    "Function",
    "Module",
    "Object",
    "get_function",
    "list_functions",
    "load_inline",
    "load_module",
    "register_function",
    "register_object",
]

_F = _TypeVar("_F", bound=_Callable[..., _Any])


@_overload
def register_function(name: str, fn: _F, override: bool = False) -> _F: ...
@_overload
def register_function(
    name: str, fn: None = None, override: bool = False
) -> _Callable[[_F], _F]: ...
def register_function(name: str, fn: _Any = None, override: bool = False) -> _Any:
    """Lists `fn` under `name`, where C, C++ and Python can find it, and returns it.

    Without `fn` it is a decorator. A name that is taken raises ValueError, unless `override`.
    """
    if not isinstance(name, str):
        raise TypeError(f"register_function takes a name first, not {name!r}")
    if fn is None:
        return lambda function: register_function(name, function, override)
    _core.register_function(name, fn, bool(override))
    return fn


def get_function(name: str) -> _Callable[..., _Any]:
    """The function registered as `name`, such as "op.add". Raises ValueError if there is none."""
    function = _core.find_function(name)
    if function is None:
        raise ValueError(f"no function named {name!r} is registered")
    return function


def list_functions() -> list[str]:
    """The names of all registered functions, in alphabetical order."""
    return _core.list_functions()
