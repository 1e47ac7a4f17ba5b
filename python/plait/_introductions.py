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
from plait import _core, _pandas
from plait._dask import chunks
from plait._transforms import pickling
from plait._transforms.arguments import Transformed


def _to_cloudpickle(cloudpickle: Any) -> None:
    reduce = functools.partial(pickling.reduce_for, cloudpickle)
    for kind in (_core.Jitted, Transformed, plait.custom_vjp):
        cloudpickle.CloudPickler.dispatch_table[kind] = reduce


def _to_dask_arrays(_: object) -> None:
    from plait._dask import arrays

    arrays.register()


def _to_dask_sizes(sizes: Any) -> None:
    sizes.sizeof.register(plait.ndarray, chunks.size_of)


def _to_dask_tokens(tokens: Any) -> None:
    tokens.normalize_token.register(plait.ndarray, chunks.token_of)


def _to_dask_workers(_: object) -> None:
    from plait._dask import transport

    transport.register()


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


def _to_sqlite(sqlite: Any) -> None:
    """It would store a scalar's bytes, as it does those of anything with a buffer."""
    sqlite.register_adapter(plait.ndarray, lambda a: a.item() if _core.is_scalar(a) else a)


def _to_threadpoolctl(threadpoolctl: Any) -> None:
    class PlaitController(threadpoolctl.LibController):  # type: ignore[misc]
        user_api = internal_api = "plait"
        # The dot leaves out plait's own OpenBLAS, whose threads follow the pool's.
        filename_prefixes = ("libplait.",)
        get_num_threads = staticmethod(plait.get_num_threads)
        set_num_threads = staticmethod(plait.set_num_threads)

        def get_version(self) -> str:
            return plait.__version__

    threadpoolctl.register(PlaitController)


# These libraries each have, or used to have, a copy of their own.
_CLOUDPICKLE_COPIES = ("joblib.externals.cloudpickle", "pyspark.cloudpickle", "ray.cloudpickle")

_INTRODUCTIONS = {
    **dict.fromkeys(("cloudpickle", *_CLOUDPICKLE_COPIES), _to_cloudpickle),
    "dask.array.backends": _to_dask_arrays,
    "dask.sizeof": _to_dask_sizes,
    "dask.tokenize": _to_dask_tokens,
    "distributed.protocol": _to_dask_workers,
    "einops._backends": _to_einops,
    "json.encoder": _to_json,
    "pandas": _pandas.exchange_arguments,
    "pandas.core.common": _pandas.exchange_keys,
    "pandas.core.dtypes.cast": _pandas.exchange_values,
    "sqlite3": _to_sqlite,
    "threadpoolctl": _to_threadpoolctl,
}


def _introduce(module: ModuleType) -> None:
    # A version that has changed these names must still be importable.
    with contextlib.suppress(AttributeError, ImportError):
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
