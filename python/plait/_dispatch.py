"""How other libraries find plait's functions: NumPy's dispatch and the Array API's namespace."""

import functools
import operator
import sys
from _thread import get_ident
from collections.abc import Callable, Collection, Mapping, Sequence
from types import ModuleType
from typing import Any

import numpy

import plait
from plait import _core, _fallback, tree
from plait._devices.streams import handle_of

API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")

_STANDARD_DTYPES = (
    *("bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"),
    *("float32", "float64", "complex64", "complex128"),
)

# These call NumPy's functions in order to get NumPy's arrays, which their compiled parts demand.
_BUILT_ON_NUMPY = frozenset(
    {"matplotlib", "mpl_toolkits", "numpy", "pandas", "scipy", "skimage", "sklearn", "statsmodels"}
)

# Python's names for the arithmetic operators.
_OPERATORS = {"add": "add", "subtract": "sub", "multiply": "mul", "divide": "truediv"}

# The functions that each thread is in the middle of dispatching.
_in_progress: set[tuple[int, object]] = set()


def _name_of(function: Callable[..., Any]) -> str:
    return f"{function.__module__}.{function.__name__}".removeprefix("numpy.")


@functools.cache
def counterpart(function: Callable[..., Any]) -> Callable[..., Any]:
    """plait's function of the same name, which may itself be a fallback."""
    name = _name_of(function)
    find = operator.attrgetter(name)
    try:
        if find(numpy) is function and (ours := find(plait)) is not function:
            return ours  # type: ignore[no-any-return]
    except AttributeError:
        pass
    return _fallback.wrap(name, function)


def _has_rules_of_its_own(kind: Any) -> bool:
    return kind.__array_function__ not in (array_function, numpy.ndarray.__array_function__)


def _refuse_records(func: Callable[..., Any], kwargs: Mapping[str, Any]) -> None:
    """Dask asks so whether chunks can hold records. If not, `argmax` and `unique` do without."""
    if func is numpy.empty_like and numpy.dtype(kwargs.get("dtype")).names:
        raise TypeError(f"plait has no structured dtypes, such as {kwargs['dtype']}")


def array_function(
    self: _core.ndarray,
    func: Callable[..., Any],
    types: Collection[type],
    args: Sequence[Any],
    kwargs: Mapping[str, Any],
) -> Any:
    """Runs NumPy's functions in plait when they meet its arrays."""
    key = get_ident(), func
    if key in _in_progress:
        # The fallback has come back, with arrays in a container that it could not convert.
        return getattr(func, "_implementation", func)(*args, **kwargs)
    caller = sys._getframe().f_back
    package = caller.f_globals.get("__name__", "").partition(".")[0] if caller else ""
    if package == "dask":
        _refuse_records(func, kwargs)
    _in_progress.add(key)
    try:
        if package in _BUILT_ON_NUMPY and not _core.is_transforming():
            args, kwargs = tree.map(_fallback.to_numpy, (args, kwargs))
            return func(*args, **kwargs)
        if any(map(_has_rules_of_its_own, types)):
            # The other library is sure to know NumPy's arrays, and unlikely to know plait's.
            return _fallback.call(_name_of(func), func, args, kwargs)
        return counterpart(func)(*args, **kwargs)
    finally:
        _in_progress.remove(key)


def foreign_operator(name: str, left: Any, right: Any) -> Any:
    """Offers NumPy's array to an operand that declines plait's, as a sparse matrix does."""
    if (stem := _OPERATORS.get(name)) is None:
        return NotImplemented
    if isinstance(left, _core.ndarray):
        reflected = getattr(type(right), f"__r{stem}__", None)
        if reflected is None:
            return NotImplemented
        if (result := reflected(right, left)) is not NotImplemented:
            return result
    return _fallback.call(name, getattr(operator, stem), (left, right))


def array_namespace(self: _core.ndarray, /, *, api_version: str | None = None) -> ModuleType:
    """The module `plait`, which has the functions of the Array API standard."""
    if api_version is not None and api_version not in API_VERSIONS:
        raise ValueError(f"api_version must be one of {API_VERSIONS}, not {api_version!r}")
    return plait


def _fitted(dtype: str, narrower: str, device: str | None) -> numpy.dtype[Any]:
    return numpy.dtype(dtype if handle_of(device).has(dtype) else narrower)


class NamespaceInfo:
    """What the Array API standard lets a library ask about plait."""

    def capabilities(self) -> dict[str, Any]:
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": 64}

    def default_device(self) -> str:
        return plait.device()

    def devices(self) -> tuple[str, ...]:
        return tuple(plait.devices())

    def default_dtypes(self, *, device: str | None = None) -> dict[str, numpy.dtype[Any]]:
        return {
            "real floating": _fitted("float64", "float32", device),
            "complex floating": _fitted("complex128", "complex64", device),
            "integral": numpy.dtype("int64"),
            "indexing": numpy.dtype("int64"),
        }

    def dtypes(self, *, device: str | None = None, kind: Any = None) -> dict[str, numpy.dtype[Any]]:
        every = filter(handle_of(device).has, map(numpy.dtype, _STANDARD_DTYPES))
        return {each.name: each for each in every if kind is None or numpy.isdtype(each, kind)}
