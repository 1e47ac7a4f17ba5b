"""Introduces plait's arrays to libraries that take only the types they know.

A library may be imported before plait or after it, and plait never imports one itself.
"""

import contextlib
import functools
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

import plait
from plait import _core, _fallback


def _to_dask(chunk_types: Any) -> None:
    chunk_types.register_chunk_type(plait.ndarray)


def _to_einops(backends: Any) -> None:
    class PlaitBackend(backends.NumpyBackend):  # type: ignore[misc]
        framework_name = "plait"

        def __init__(self) -> None:
            self.np = plait

    # einops looks through the subclasses of its back ends, and those are held only weakly.
    backends.PlaitBackend = PlaitBackend


def _to_json(encoder: Any) -> None:
    """Of NumPy's scalars, `json` takes just float64. This changes only what would have raised."""
    refuse = encoder.JSONEncoder.default

    @functools.wraps(refuse)
    def default(self: Any, o: Any) -> Any:
        is_float = type(o) is plait.ndarray and _core.is_scalar(o) and o.dtype == float
        return o.item() if is_float else refuse(self, o)

    encoder.JSONEncoder.default = default


def _to_pandas(common: Any) -> None:
    """Every key passes through this function, before pandas looks for NumPy's classes in it."""
    resolve = common.apply_if_callable

    @functools.wraps(resolve)
    def apply_if_callable(*args: Any, **kwargs: Any) -> Any:
        key = resolve(*args, **kwargs)
        return _fallback.to_numpy(key, "pandas") if isinstance(key, plait.ndarray) else key

    common.apply_if_callable = apply_if_callable


_INTRODUCTIONS = {
    "dask.array.chunk_types": _to_dask,
    "einops._backends": _to_einops,
    "json.encoder": _to_json,
    "pandas.core.common": _to_pandas,
}


def _introduce(module: ModuleType) -> None:
    # A version that has changed these names must still be importable.
    with contextlib.suppress(AttributeError):
        _INTRODUCTIONS[module.__name__](module)


class _Loader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        _introduce(module)


class _Finder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name in _INTRODUCTIONS else None
        if spec is None or type(spec.loader) is not SourceFileLoader:
            return None
        spec.loader = _Loader(name, spec.loader.path)
        return spec


def arrange() -> None:
    for name in _INTRODUCTIONS.keys() & sys.modules.keys():
        _introduce(sys.modules[name])
    sys.meta_path.insert(0, _Finder())
