"""Gives plait the public names and submodules of NumPy that it lacks, as they are asked for."""

import contextlib
import importlib
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

import numpy

from plait import _fallback
from plait._functions import windows

# What plait implements in submodules that are otherwise NumPy's.
_NATIVE = {
    "lib.stride_tricks.as_strided": windows.as_strided,
    "lib.stride_tricks.sliding_window_view": windows.sliding_window_view,
}

# These hold types and no array functions, so NumPy's own serve.
_SHARED_MODULES = ("plait.dtypes", "plait.exceptions", "plait.typing")


def adopt(namespace: dict[str, Any], source: ModuleType, name: str) -> Any:
    """Adds plait's counterpart of `source.name` to the namespace of a module, and returns it."""
    module = namespace["__name__"]
    if name.startswith("_") or not hasattr(source, name):
        raise AttributeError(f"module {module!r} has no attribute {name!r}", name=name)
    value = getattr(source, name)
    label = f"{module}.{name}".removeprefix("plait.")

    if label in _NATIVE:
        value = _NATIVE[label]
    elif isinstance(value, ModuleType):
        value = importlib.import_module(f"{module}.{name}")
    # An `nditer` writes only to NumPy's own arrays, so it is called as a function is.
    elif isinstance(value, type) and value is not numpy.nditer:
        value = _fallback.Vectorize if value is numpy.vectorize else value
    elif isinstance(value, numpy.ufunc):
        value = _fallback.Delegate(label, value)
    elif callable(value):
        value = _fallback.wrap(label, value)
        # Pickle finds a function by these.
        value.__module__, value.__qualname__ = module, name
    namespace[name] = value
    return value


def _numpy_module(name: str) -> ModuleType | None:
    """NumPy's counterpart of a plait module. Some, like `emath`, are only attributes."""
    module = numpy
    for part in name.split(".")[1:]:
        if part.startswith("_"):
            return None
        if not hasattr(module, part):
            with contextlib.suppress(ModuleNotFoundError):
                importlib.import_module(f"{module.__name__}.{part}")
        child = getattr(module, part, None)
        if not isinstance(child, ModuleType):
            return None
        module = child
    return module


class _Importer:
    """Finds and loads `plait.random` and its kin."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if not name.startswith("plait.") or (source := _numpy_module(name)) is None:
            return None
        # A module of plait's own comes first, but a folder of shared libraries is no module.
        own = PathFinder.find_spec(name, path)
        if own is not None and own.has_location:
            return None
        return ModuleSpec(name, self, loader_state=source, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        """Asks for an ordinary module."""

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__ is not None
        source: ModuleType = module.__spec__.loader_state
        if module.__name__ in _SHARED_MODULES:
            sys.modules[module.__name__] = source
            return
        public = [name for name in dir(source) if not name.startswith("_")]
        vars(module).update(
            __doc__=source.__doc__,
            __all__=list(getattr(source, "__all__", public)),
            __getattr__=lambda name: adopt(vars(module), source, name),
            __dir__=lambda: public,
        )


def serve_submodules() -> None:
    sys.meta_path.insert(0, _Importer())
