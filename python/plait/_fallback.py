"""Hands a call to NumPy. Arrays cross by sharing their memory, so writes and views are kept."""

import functools
import os
import sys
import time
import warnings
from _thread import get_ident  # Importing `threading` would slow down `import plait`.
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy

from plait import _core, _profile, tree

_POLICIES = ("allow", "warn", "error")
_PLAIN_TYPES = frozenset({bool, int, float, complex, str, type(None)})
TYPE_CODES = "?bBhHiIlLqQefdFD"

# What NumPy does by design, and so doesn't count: random streams, FFT, files, text and assertions.
_EXEMPT_PREFIXES = ("random.", "fft.", "lib.format.", "lib.npyio.", "testing.")
_TEXT_NAMES = {
    *("array2string", "array_repr", "array_str", "base_repr", "binary_repr"),
    *("format_float_positional", "format_float_scientific"),
}
_EXEMPT_NAMES = {
    *("load", "loadtxt", "genfromtxt", "fromfile", "fromregex", "ndarray.tofile"),
    *("save", "savetxt", "savez", "savez_compressed", "ndarray.dump", "ndarray.dumps"),
    *_TEXT_NAMES,
}

# Objects that make arrays, by the names of their classes, which may not have been imported.
_ARRAY_SOURCES = {
    "Generator": "random.Generator",
    "RandomState": "random.RandomState",
    "vectorize": "vectorize",
}


def to_numpy(value: Any, call: str = "numpy.asarray()", is_decision: bool = False) -> Any:
    """Under a transform, `call` is refused values that it could bring back into the computation."""
    if isinstance(value, _core.ndarray):
        shared = numpy.asarray(_core.concrete(value, call, is_decision))
        return shared[()] if _core.is_scalar(value) else shared
    return value.__wrapped__ if isinstance(value, Delegate) else value


def from_numpy(value: Any) -> Any:
    """Data that plait can't represent stays NumPy's: other dtypes, masked arrays and the like."""
    if type(value) is numpy.ndarray or isinstance(value, numpy.generic):
        if value.dtype.char in TYPE_CODES and value.dtype.isnative and value.flags.aligned:
            array = _core.asarray(value)
            return array[()] if isinstance(value, numpy.generic) else array
    elif is_array_source(type(value)):
        return _delegate_instance(value)
    elif type(value).__name__ == "NpzFile":
        return _Archive("lib.npyio.NpzFile", value)
    return value


def _warn(message: str) -> None:
    """Blames the first caller outside this package."""
    level, frame = 1, sys._getframe()
    while frame.f_back is not None and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(message, RuntimeWarning, stacklevel=level)


def _check_policy(name: str) -> None:
    policy = os.environ.get("PLAIT_FALLBACK") or "allow"
    if policy not in _POLICIES:
        raise ValueError(f"PLAIT_FALLBACK must be one of {', '.join(_POLICIES)}; found {policy!r}")
    if policy == "error":
        raise NotImplementedError(f"plait has no native {name}, and PLAIT_FALLBACK is 'error'")
    if policy == "warn":
        _warn(f"plait has no native {name}, so NumPy runs it")


def _run(
    name: str, function: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any]
) -> Any:
    # A loop of single random draws would otherwise spend its time looking for arrays.
    if not kwargs and _PLAIN_TYPES.issuperset(map(type, args)):
        result = function(*args)
        return result if type(result) in _PLAIN_TYPES else tree.map(from_numpy, result)

    originals: dict[int, Any] = {}

    def convert(value: Any) -> Any:
        converted = to_numpy(value, f"numpy.{name}()", is_decision=name in _TEXT_NAMES)
        if converted is not value or isinstance(value, numpy.ndarray):
            originals[id(converted)] = value
        return converted

    def restore(value: Any) -> Any:
        # NumPy's two bools are singletons, so their identity says nothing.
        came_back = id(value) in originals and not isinstance(value, numpy.bool)
        return originals[id(value)] if came_back else from_numpy(value)

    # These keep the converted arguments alive, and so their ids distinct, until the end.
    args, kwargs = tree.map(convert, (tuple(args), dict(kwargs)))
    return tree.map(restore, function(*args, **kwargs))


def call(
    name: str,
    function: Callable[..., Any],
    args: Sequence[Any],
    kwargs: Mapping[str, Any] | None = None,
) -> Any:
    """Runs NumPy's `function`, which users know as `name`, and returns plait arrays."""
    if name.startswith("random.") and _core.is_tracing_for_jit():
        raise RuntimeError(
            f"{_core.source_line()}: {name} can't run under jit, which would freeze its draws."
            " Draw outside the jitted function, and pass the values as an argument"
        )
    if name in _EXEMPT_NAMES or name.startswith(_EXEMPT_PREFIXES):
        if name.endswith(".shuffle") and args and isinstance(args[0], list):
            return function(*args, **kwargs or {})  # It must reorder the list, and not a copy.
        return _run(name, function, args, kwargs or {})

    _check_policy(name)
    start = time.monotonic()
    result = _run(name, function, args, kwargs or {})
    if _profile.is_active():
        seconds, thread = time.monotonic() - start, get_ident()
        _profile.record(_profile.Fallback(name, _core.source_line(), start, seconds, thread))
    return result


def wrap(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function, updated=())
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        return call(name, function, args, kwargs)

    return wrapper


def attribute(array: _core.ndarray, name: str) -> Any:
    """An attribute or method that NumPy's array, or its scalar, has and plait's lacks."""
    owner = array.dtype.type if _core.is_scalar(array) else numpy.ndarray
    if name.startswith("_") or not hasattr(owner, name):
        raise AttributeError(f"'plait.ndarray' object has no attribute {name!r}", name=name)
    member = getattr(owner, name)
    if callable(member):
        return functools.partial(wrap(f"ndarray.{name}", member), array)
    return call(f"ndarray.{name}", getattr, (array, name))


class Delegate:
    """Stands for one of NumPy's objects, and sends its calls, methods and indexing to `call`."""

    def __init__(self, name: str, target: Any) -> None:
        self._name = name
        self.__wrapped__ = target
        self.__doc__ = target.__doc__

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        """Lets it pass the `isinstance` checks of libraries that take a generator or a ufunc."""
        return type(self.__wrapped__)

    def __getattr__(self, name: str) -> Any:
        member = getattr(self.__wrapped__, name)
        if callable(member) and not name.startswith("_"):
            member = vars(self)[name] = wrap(f"{self._name}.{name}", member)
        return member

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return call(self._name, self.__wrapped__, args, kwargs)

    def __getitem__(self, key: Any) -> Any:
        return call(f"{self._name}.__getitem__", self.__wrapped__.__getitem__, (key,))

    def __dir__(self) -> list[str]:
        return dir(self.__wrapped__)

    def __repr__(self) -> str:
        return repr(self.__wrapped__)

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        if is_array_source(type(self.__wrapped__)):
            return _delegate_instance, (self.__wrapped__,)
        return Delegate, (self._name, self.__wrapped__)


class _Archive(Delegate, Mapping[str, Any]):
    """An open .npz file."""

    def __iter__(self) -> Iterator[str]:
        yield from self.__wrapped__

    def __len__(self) -> int:
        return len(self.__wrapped__)

    def __contains__(self, key: object) -> bool:
        return key in self.__wrapped__

    def __enter__(self) -> "_Archive":
        return self

    def __exit__(self, *exception: object) -> None:
        self.__wrapped__.close()


def is_array_source(kind: type) -> bool:
    return kind.__name__ in _ARRAY_SOURCES and kind.__module__.startswith("numpy")


@functools.cache
def delegate_class(kind: type) -> type[Delegate]:
    """A class that is used as `kind` is, and whose instances return plait arrays."""

    def initialise(self: Delegate, *args: Any, **kwargs: Any) -> None:
        Delegate.__init__(self, _ARRAY_SOURCES[kind.__name__], kind(*args, **kwargs))

    return type(kind.__name__, (Delegate,), {"__init__": initialise, "__doc__": kind.__doc__})


def _delegate_instance(target: object) -> Delegate:
    kind: type = type(target)
    instance = object.__new__(delegate_class(kind))
    Delegate.__init__(instance, _ARRAY_SOURCES[kind.__name__], target)
    return instance
