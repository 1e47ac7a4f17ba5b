"""Libraries of users' own kernels."""

import ctypes
import functools
import os
import shlex
from collections.abc import Callable, Iterable
from typing import Any, Protocol

import numpy

from plait import _core
from plait._devices import streams
from plait._devices.courier import courier

_Word = str | os.PathLike[str]
_Flags = str | Iterable[_Word]


class _Log(Protocol):
    def write(self, text: str, /) -> object: ...


def words_of(flags: _Flags | None) -> list[str]:
    """A list as it is, and a string split as a shell would."""
    if isinstance(flags, str):
        return shlex.split(flags)
    return [os.fsdecode(flag) for flag in flags or ()]


def _spell(kind: Any) -> str:
    """A type in C, from its name, a dtype, or one of the types that ctypes would take."""
    if isinstance(kind, str):
        return kind
    if kind is None:
        return "void"
    if kind is ctypes.c_char_p:
        return "const char*"
    if isinstance(kind, type) and issubclass(kind, ctypes._Pointer):
        return _spell(kind._type_) + "*"
    if isinstance(kind, type) and issubclass(kind, ctypes.c_void_p):
        return _spell(getattr(kind, "_dtype_", None)) + "*"  # NumPy's `ndpointer` has a dtype.
    return str(numpy.dtype(kind))


class Kernel:
    """A function of a `Library`."""

    def __init__(
        self, library: "Library", name: str, parameters: list[str] | None, result: str | None
    ) -> None:
        from plait._devices.future import submit

        self._library, self._prototype, self._submit = library, (name, parameters, result), submit

    @functools.cached_property
    def _function(self) -> _core.FunctionHandle:
        return self._library._handle.get_function(*self._prototype)

    def __reduce__(self) -> tuple[Any, ...]:
        return Kernel, (self._library, *self._prototype)

    def __repr__(self) -> str:
        return f"<plait kernel {self._function.describe()}>"

    def __call__(
        self,
        *arguments: object,
        sync: bool = False,
        callback: Callable[[Any], object] | None = None,
    ) -> Any:
        """Queues a call on the current stream, and returns a `concurrent.futures.Future`.

        With `sync` it runs the function now, and returns what that does. `callback` is given the
        same value, on another thread.
        """
        if sync and callback is None:
            return self._function.run(arguments)
        future = self._submit(self._function, arguments, callback)
        return future.result() if sync else future


class Library:
    """Functions in C, C++ or Fortran: compiled from `code`, or prebuilt in the file at `path`.

    They are native code, with the process's rights and no bounds checks. Flags are a list, or a
    string that is split as a shell would. `log_stream` is given what the compiler prints.
    """

    def __init__(
        self,
        code: str | None = None,
        *,
        path: _Word | None = None,
        language: str = "c",
        device: str | None = None,
        cflags: _Flags | None = None,
        ldflags: _Flags | None = None,
        compiler: _Word | None = None,
        log_stream: _Log | None = None,
    ) -> None:
        self._device = streams.device(device)
        if (code is None) == (path is None):
            raise ValueError("a Library needs either code= or path=, and not both")
        if path is not None:
            if cflags or ldflags or compiler:
                raise ValueError("cflags=, ldflags= and compiler= go with code=, not with path=")
            # The loader looks for a bare name in the system's folders alone.
            found = os.path.abspath(path) if os.path.exists(path) else path
            self._source: tuple[Any, ...] = (os.fsencode(found),)
            self._handle = self._load()
            return
        if not isinstance(code, str):
            raise TypeError(f"code must be a str, not {type(code).__name__}")
        self._source = (
            code,
            str(language).lower(),
            os.fsdecode(compiler or ""),
            words_of(cflags),
            words_of(ldflags),
        )
        try:
            self._handle = self._load()
        except _core.CompileError as error:
            if log_stream is not None:
                log_stream.write(f"{error}\n")
            raise
        if log_stream is not None:
            log_stream.write(self._handle.log())

    def _load(self) -> _core.LibraryHandle:
        load: Any = _core.open_library if len(self._source) == 1 else _core.compile_library
        return load(streams.handle_of(self._device), *self._source)  # type: ignore[no-any-return]

    @functools.cached_property
    def _handle(self) -> _core.LibraryHandle:
        """One that was unpickled loads at first use, as a scheduler may only pass it on."""
        return self._load()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_handle"}

    @property
    def device(self) -> streams.Device:
        return self._device

    def get_function(
        self, name: str, args_type: Iterable[object] | None = None, ret_type: object = None
    ) -> Kernel:
        """A function of the library, with the prototype that the compiler finds in the source.

        Where there is no source, `args_type` lists the parameters' types, such as "const float*"
        and "int64_t", and `ret_type` is the result's if there is one.
        """
        if isinstance(args_type, str):
            raise TypeError(f"args_type must be a list of types, not the string {args_type!r}")
        parameters = None if args_type is None else [_spell(kind) for kind in args_type]
        result = None if ret_type is None else _spell(ret_type)
        kernel = Kernel(self, name, parameters, result)
        kernel._function = self._handle.get_function(name, parameters, result)
        return kernel

    def unload(self) -> None:
        """Waits for its queued calls and frees its code. Its kernels then raise RuntimeError."""
        self._handle.unload()
        courier.flush()
