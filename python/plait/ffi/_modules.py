"""Shared libraries of packed functions, from a file or from C++ source."""

import os
from collections.abc import Iterable
from typing import Any

from plait import _core
from plait._devices.library import words_of
from plait.ffi._objects import bind_classes

_PACKAGE = os.path.dirname(_core.__file__)
_LIBRARY = os.path.join(_PACKAGE, "lib")

CFLAGS = (f"-I{os.path.join(_PACKAGE, 'include')}",)
LDFLAGS = (f"-L{_LIBRARY}", "-lplait", f"-Wl,-rpath,{_LIBRARY}")
CMAKE_DIR = os.path.join(_LIBRARY, "cmake", "plait")

# The source may define a module of its own beside the one that lists `functions`.
_LISTED = "plait_listed_functions"
_INLINE_FLAGS = ("-std=c++20", "-O2", "-fvisibility=hidden", "-include", "plait/plait.h")


class Module:
    """What a module exports, as attributes, and by name as `module["name"]`."""

    def __init__(self, origin: str, exports: dict[str, Any]) -> None:
        self.__origin = origin
        self.__exports = exports
        vars(self).update(exports)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            return object.__getattribute__(self, name)
        known = ", ".join(self.__exports) or "nothing"
        raise AttributeError(f"{self!r} has no {name!r}; it exports {known}")

    def __getitem__(self, name: str) -> Any:
        return self.__exports[name]

    def __contains__(self, name: object) -> bool:
        return name in self.__exports

    def __repr__(self) -> str:
        return f"<plait module from {self.__origin}>"


def load_module(path: str | os.PathLike[str]) -> Module:
    """Loads a shared library that was made with PLAIT_MODULE. It stays loaded for good.

    Raises ImportError if it can't be loaded, is no module, or is for another version of the ABI.
    """
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise ValueError(f"the path {path!r} has a null byte")
    exports = _core.load_module(encoded)
    bind_classes()
    return Module(os.fsdecode(path), exports)


def load_inline(
    cpp_source: str,
    functions: Iterable[str] = (),
    *,
    cflags: Iterable[str] = (),
    ldflags: Iterable[str] = (),
    compiler: str | None = None,
) -> Module:
    """Compiles C++ source, or finds it in the cache, and loads it.

    The module has the named `functions`, and whatever a PLAIT_MODULE in the source exports.
    Names and flags are a list, or a string that is split as a shell would.
    <plait/plait.h> is included already. A fault in the source raises plait.CompileError.
    """
    definitions = "".join(_definition(name) for name in words_of(functions))
    if definitions:
        cpp_source += f"\nPLAIT_MODULE_AT({_LISTED}, plait_exports) {{\n{definitions}}}\n"
    found = _core.compile_module(
        cpp_source,
        compiler or "",
        [*_INLINE_FLAGS, *CFLAGS, *words_of(cflags)],
        [*LDFLAGS, *words_of(ldflags)],
        ["plait_module", _LISTED],
    )
    if not found:
        raise ValueError("load_inline needs the names of `functions`, or a PLAIT_MODULE")
    bind_classes()
    return Module("source", {name: value for one in found for name, value in one.items()})


def _definition(name: str) -> str:
    parts = name.split("::")
    if not all(part.isidentifier() for part in parts):
        raise ValueError(f"{name!r} is not the name of a C++ function")
    return f'  plait_exports.def("{parts[-1]}", {name});\n'
