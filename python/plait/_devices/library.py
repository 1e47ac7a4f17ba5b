"""Libraries of users' own kernels."""

import ctypes
import functools
import os
import shlex
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Protocol

import numpy

from plait import _core
from plait._devices import streams
from plait._devices.courier import courier

_Word = str | os.PathLike[str]
_Flags = str | Iterable[_Word]
_Sizes = int | Sequence[int]

# Each kind of GPU has one language, of the same name, whose files end so.
_GPU_SUFFIXES = {"cuda": ".cu", "opencl": ".cl"}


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


def _checked_language(language: str, device: str) -> str:
    """On a GPU, "c" stands for its own dialect."""
    kind = device.partition(":")[0]
    own = kind if kind in _GPU_SUFFIXES else "c"
    chosen = own if (named := str(language).lower()) == "c" else named
    if kind in _GPU_SUFFIXES and chosen != own:
        raise ValueError(f"{device} takes language={own!r}, not {language!r}")
    if chosen in _GPU_SUFFIXES and chosen != own:
        raise ValueError(f"language={chosen!r} needs a device such as '{chosen}:0', not {device}")
    return chosen


def _read_for_gpu(path: _Word, is_source: bool, flags: list[str]) -> tuple[Any, ...]:
    """The name of the function that loads a file on a GPU, and its arguments."""
    with open(path, "rb") as file:
        contents = file.read()
    if not is_source:
        if flags:
            raise ValueError(f"cflags= goes with source, but {os.fsdecode(path)} is prebuilt")
        return "load_on_gpu", contents
    if b'#include "' in contents:
        flags = [*flags, "-I" + os.path.dirname(os.path.abspath(path))]
    return "compile_for_gpu", contents.decode(), flags


class Kernel:
    """A function of a `Library`."""

    def __init__(
        self, library: "Library", name: str, parameters: list[str] | None, result: str | None
    ) -> None:
        from plait._devices.future import submit

        self._library, self._prototype, self._submit = library, (name, parameters, result), submit

    @functools.cached_property
    def _function(self) -> _core.FunctionHandle | _core.GpuFunctionHandle:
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
        grid: _Sizes | None = None,
        block: _Sizes | None = None,
        shared_mem: int = 0,
    ) -> Any:
        """Queues a call on the current stream, and returns a `concurrent.futures.Future`.

        With `sync` it runs the function now, and returns what that does. `callback` is given the
        same value, on another thread. On a GPU it runs a `grid` of blocks, each with a `block` of
        threads and `shared_mem` bytes of dynamic shared memory.
        """
        function = self._function
        if isinstance(function, _core.FunctionHandle):
            if grid is not None or block is not None or shared_mem:
                raise TypeError(
                    f"{self._prototype[0]} runs on the cpu, where a call takes no grid=, block= "
                    "or shared_mem="
                )
            if sync and callback is None:
                return function.run(arguments)
            future = self._submit(lambda call: function.submit(arguments, call), callback)
        else:
            if grid is None or block is None:
                raise TypeError(
                    f"{self._prototype[0]} runs on {self._library.device}, so a call needs grid=, "
                    "the number of blocks, and block=, the number of threads in each"
                )
            threads = (grid, block, shared_mem)
            if sync and callback is None:
                return function.submit(arguments, None, *threads)
            future = self._submit(lambda call: function.submit(arguments, call, *threads), callback)
        return future.result() if sync else future


class Library:
    """Functions compiled from `code`, or from the file at `path`: in C, C++ or Fortran for the CPU,
    and in CUDA C++ or OpenCL C for a GPU.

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
        if code is not None and not isinstance(code, str):
            raise TypeError(f"code must be a str, not {type(code).__name__}")
        chosen, flags = _checked_language(language, self._device), words_of(cflags)
        self._source: tuple[Any, ...]
        if chosen in _GPU_SUFFIXES:
            if ldflags or compiler:
                raise ValueError(f"{self._device} has its own compiler, and takes only cflags=")
            if path is None:
                self._source = ("compile_for_gpu", code, flags)
            else:
                is_source = os.fsdecode(path).endswith(_GPU_SUFFIXES[chosen])
                self._source = _read_for_gpu(path, is_source, flags)
        elif path is None:
            program = os.fsdecode(compiler or "")
            self._source = ("compile_library", code, chosen, program, flags, words_of(ldflags))
        elif cflags or ldflags or compiler:
            raise ValueError("cflags=, ldflags= and compiler= go with code=, not with path=")
        else:
            # The loader looks for a bare name in the system's folders alone.
            found = os.path.abspath(path) if os.path.exists(path) else path
            self._source = ("open_library", os.fsencode(found))
        try:
            self._handle = self._load()
        except _core.CompileError as error:
            if log_stream is not None:
                log_stream.write(f"{error}\n")
            raise
        if log_stream is not None:
            log_stream.write(self._handle.log())

    def _load(self) -> Any:
        loader, *arguments = self._source
        return getattr(_core, loader)(streams.handle_of(self._device), *arguments)

    @functools.cached_property
    def _handle(self) -> _core.LibraryHandle | _core.GpuLibraryHandle:
        """One that was unpickled loads at first use, as a scheduler may only pass it on."""
        return self._load()  # type: ignore[no-any-return]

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
