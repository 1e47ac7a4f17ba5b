"""Makes plait a back end of `dask.array`, and has Dask's routines call plait's functions."""

from typing import Any

import dask
import numpy
from dask.array import backends, chunk_types, dispatch

import plait
import plait.random


class _Bits(numpy.random.PCG64):
    """Dask draws with the package that a bit generator's class belongs to."""


def _create(name: str, *args: Any, **options: Any) -> Any:
    with dask.config.set({"array.backend": "numpy"}):
        return getattr(dask.array, name)(*args, **options)


def _filled(name: str) -> Any:
    def create(*args: Any, meta: Any = None, **options: Any) -> Any:
        return _create(name, *args, meta=plait.empty(0) if meta is None else meta, **options)

    return staticmethod(create)


class _Backend(backends.ArrayBackendEntrypoint):
    RandomState = plait.random.RandomState
    default_bit_generator = _Bits
    empty, full, ones, zeros = map(_filled, ("empty", "full", "ones", "zeros"))

    @staticmethod
    def arange(*args: Any, **options: Any) -> Any:
        """With `like`, its tasks would have the names of NumPy's, and so could get their chunks."""
        return _Backend.to_backend(_create("arange", *args, **options))

    @classmethod
    def to_backend_dispatch(cls) -> Any:
        return plait.array

    @classmethod
    def to_backend(cls, data: Any, **options: Any) -> Any:
        """It copies, since work on memory that NumPy's chunks share would not fuse."""
        is_ours = isinstance(data._meta, plait.ndarray)
        return data if is_ours else data.map_blocks(plait.array, **options)


def register() -> None:
    chunk_types.register_chunk_type(plait.ndarray)
    backends.array_creation_dispatch.register_backend("plait", _Backend())
    dispatch.empty_lookup.register(plait.ndarray, plait.empty)
    dispatch.percentile_lookup.register(plait.ndarray, backends.percentile)
    dispatch.to_numpy_dispatch.register(plait.ndarray, numpy.array)
