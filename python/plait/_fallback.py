"""Hands a call to NumPy. Arrays cross by sharing their memory, so writes and views are kept."""

import functools
import os
import sys
import time
import warnings
from _thread import get_ident  # Importing `threading` would slow down `import plait`.
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from types import FrameType
from typing import Any

import numpy

from plait import _core, _mapped, _placing, _profile, tree

_POLICIES = ("allow", "warn", "error")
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

is_under_vmap = ContextVar("is_under_vmap", default=False)
running_trace: ContextVar[Callable[..., Any] | None] = ContextVar("running_trace", default=None)


class Recorder:
    """An operand that takes over any call that would go to NumPy, as a symbol does."""

    @staticmethod
    def _plait_record(name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        raise NotImplementedError


def offer_to_trace(name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    """What `sym.trace` makes of a call that involves its inputs. Otherwise NotImplemented."""
    record = running_trace.get()
    return NotImplemented if record is None else record(name, args, kwargs)


def offer(name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    """As `offer_to_trace`, and then to any `Recorder` among the arguments."""
    if (traced := offer_to_trace(name, args, kwargs)) is not NotImplemented:
        return traced
    for leaf in tree.leaves((tuple(args), dict(kwargs))):
        for part in (leaf.start, leaf.stop, leaf.step) if type(leaf) is slice else (leaf,):
            if isinstance(part, Recorder):
                return part._plait_record(name, args, kwargs)
    return NotImplemented


def to_numpy(value: Any, call: str = "numpy.asarray()", is_decision: bool = False) -> Any:
    """Under a transform, `call` is refused values that it could bring back into the computation.

    An accelerator's array gives a read-only copy.
    """
    if isinstance(value, _core.ndarray):
        shared = numpy.asarray(_core.concrete(value, call, is_decision))
        return shared[()] if _core.is_scalar(value) else shared
    return value.__wrapped__ if isinstance(value, Delegate) else value


def is_representable(value: Any) -> bool:
    """Whether plait can compute with the elements of NumPy's array or scalar where they lie."""
    return bool(value.dtype.char in TYPE_CODES and value.dtype.isnative and value.flags.aligned)


def from_numpy(value: Any) -> Any:
    """Data that plait can't represent stays NumPy's: other dtypes, masked arrays and the like."""
    if type(value) is numpy.ndarray:
        return _core.asarray(value) if is_representable(value) else value
    if issubclass(type(value), numpy.generic):
        return _core.asarray(value)[()] if is_representable(value) else value
    if type(value) is numpy.memmap:
        return _mapped.from_mapping(value)
    return Vectorize.around(value) if type(value) is numpy.vectorize else value


def frozen_draws(source: str) -> RuntimeError:
    return RuntimeError(
        f"{_core.source_line()}: {source} can't run under jit, which would freeze its draws."
        " Draw outside the jitted function, and pass the values as an argument"
    )


def check_can_draw(source: str) -> None:
    if _core.is_tracing_for_jit():
        raise frozen_draws(source)
    if running_trace.get() is not None:
        raise RuntimeError(
            f"{_core.source_line()}: {source} can't run under sym.trace, which would freeze its"
            " draws. Draw outside the function, and pass the values as an input"
        )
    if is_under_vmap.get():
        raise RuntimeError(
            f"{_core.source_line()}: {source} can't run under vmap, which would give every example"
            " the same draws. Draw for the whole batch outside, and map over the values"
        )


def _is_in_package(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).partition(".")[0] == __package__


def _warn(message: str) -> None:
    """Blames the first caller outside this package."""
    level, frame = 1, sys._getframe()
    while frame.f_back is not None and _is_in_package(frame):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, RuntimeWarning, stacklevel=level)


def _check_policy(name: str, runner: str = "NumPy") -> None:
    policy = os.environ.get("PLAIT_FALLBACK") or "allow"
    if policy not in _POLICIES:
        raise ValueError(f"PLAIT_FALLBACK must be one of {', '.join(_POLICIES)}; found {policy!r}")
    if policy == "error":
        raise NotImplementedError(f"plait has no native {name}, and PLAIT_FALLBACK is 'error'")
    if policy == "warn":
        _warn(f"plait has no native {name}, so {runner} runs it")


def _record(name: str, start: float) -> None:
    if _profile.is_active():
        seconds, thread = time.monotonic() - start, get_ident()
        _profile.record(_profile.Fallback(name, _core.source_line(), start, seconds, thread))


def note_round_trip(operation: str, device: str) -> None:
    """The engine is about to run an operation on the CPU, for a device that can't."""
    name = f"{operation} on {device}"
    _check_policy(name, "the CPU")
    _record(name, time.monotonic())


def _run(
    name: str, function: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any]
) -> Any:
    if not _core.accelerators_in_use():
        return _run_on_host(name, function, args, kwargs)
    with _placing.device_of_call(name, args, kwargs):
        copies = _placing.HostCopies(f"numpy.{name}()", is_decision=name in _TEXT_NAMES)
        args, kwargs = tree.map(copies.lend, (tuple(args), dict(kwargs)))
        return copies.settle(_run_on_host(name, function, args, kwargs))


def _run_on_host(
    name: str, function: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any]
) -> Any:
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
    result = function(*args, **kwargs)
    # The statistic of a table is likely to go into another, which would hold ours as an object.
    if isinstance(result, numpy.generic) and args and hasattr(args[0], "__pandas_priority__"):
        return result
    return tree.map(restore, result)


def is_by_design(name: str) -> bool:
    return name in _EXEMPT_NAMES or name.startswith(_EXEMPT_PREFIXES)


def _is_for_dask(args: Sequence[Any]) -> bool:
    """Whether NumPy will only pass the call on, to a collection that adds it to its graph."""
    kinds = map(type, tree.leaves(tuple(args))) if "dask" in sys.modules else ()
    return any(hasattr(kind, "__dask_graph__") for kind in kinds)


def call(
    name: str,
    function: Callable[..., Any],
    args: Sequence[Any],
    kwargs: Mapping[str, Any] | None = None,
) -> Any:
    """Runs NumPy's `function`, which users know as `name`, and returns plait arrays."""
    if name.startswith("random."):
        check_can_draw(name)
    if is_by_design(name):
        if name.endswith(".shuffle") and args and isinstance(args[0], list):
            return function(*args, **kwargs or {})  # It must reorder the list, and not a copy.
        return _run(name, function, args, kwargs or {})

    if (traced := offer(name, args, kwargs or {})) is not NotImplemented:
        return traced

    if _is_for_dask(args):
        return _run(name, function, args, kwargs or {})

    _check_policy(name)
    start = time.monotonic()
    result = _run(name, function, args, kwargs or {})
    _record(name, start)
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
        """Lets it pass the `isinstance` checks of libraries that take a ufunc."""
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
        return Delegate, (self._name, self.__wrapped__)


class Vectorize(Delegate):
    """Calls a function for each element. The arguments are those of `numpy.vectorize`."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__("vectorize", numpy.vectorize(*args, **kwargs))

    @classmethod
    def around(cls, target: numpy.vectorize) -> "Vectorize":
        instance = object.__new__(cls)
        Delegate.__init__(instance, "vectorize", target)
        return instance

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return Vectorize.around, (self.__wrapped__,)
