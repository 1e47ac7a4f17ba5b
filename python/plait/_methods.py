"""Completes `ndarray` with what NumPy's class has and the core doesn't define.

Such a method is the function of the same name, unless it is written out here. Failing both, NumPy
runs it.
"""

import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any

import numpy

import plait
from plait import _core, _dispatch, _fallback
from plait._core import ndarray
from plait._functions.arguments import deliver
from plait._io.saving import write_by_method


class _Methods:
    """Those that differ from their function in their arguments, or by working in place."""

    def byteswap(self: Any, inplace: bool = False) -> Any:
        """The elements with their bytes reversed, in a copy unless `inplace`."""
        result = self if inplace else _core.asarray(self).copy("A")
        for part in (result.real, result.imag) if self.dtype.kind == "c" else (result,):
            octets = part[..., None].view(numpy.uint8)
            octets[...] = octets[..., ::-1]
        return deliver(result) if _core.is_scalar(self) else result

    def choose(self: Any, *choices: Any, **options: Any) -> Any:
        """For each element, the element in its place of the choice that it numbers."""
        return plait.choose(self, choices[0] if len(choices) == 1 else choices, **options)

    def compress(self: Any, condition: Any, axis: Any = None, out: Any = None) -> Any:
        """What lies at the positions along an axis where `condition` is true."""
        return plait.compress(condition, self, axis, out)

    def dump(self: Any, file: Any) -> None:
        """Pickles the elements to a file, as an array of NumPy's."""
        write_by_method("dump", self, file)

    def getfield(self: Any, dtype: Any, offset: int = 0) -> Any:
        """A view of the bytes at `offset` in each element, as numbers of another type."""
        width = numpy.dtype(dtype).itemsize
        if not 0 <= offset <= self.itemsize - width:
            raise ValueError(f"{self.dtype} has no {width} bytes at offset {offset}")
        return self[..., None].view(numpy.uint8)[..., offset : offset + width].view(dtype)[..., 0]

    def partition(
        self: Any, kth: Any, axis: Any = -1, kind: Any = "introselect", order: Any = None
    ) -> None:
        """As `plait.partition`, in place."""
        _rearrange(self, plait.partition, kth, axis=axis, kind=kind, order=order)

    def put(self: Any, indices: Any, values: Any, mode: Any = "raise") -> None:
        """Writes `values` at positions in the flattened array."""
        plait.put(self, indices, values, mode)

    def setfield(self: Any, val: Any, dtype: Any, offset: int = 0) -> None:
        """Writes to what `getfield` views."""
        self.getfield(dtype, offset)[...] = val

    def sort(
        self: Any, axis: Any = -1, kind: Any = None, order: Any = None, *, stable: Any = None
    ) -> None:
        """As `plait.sort`, in place."""
        _rearrange(self, plait.sort, axis=axis, kind=kind, order=order, stable=stable)

    def tofile(self: Any, /, file: Any, sep: str = "", format: str = "%s") -> None:
        """Writes the bytes of the elements in C order, or their text with `sep` between them."""
        write_by_method("tofile", self, file, sep, format)


def to_numpy(self: ndarray) -> numpy.ndarray[Any, Any]:
    """As `numpy.asarray`. Matplotlib knows an array by this, and takes all else for a list."""
    return numpy.asarray(self)


_PROTOCOLS = {
    "__array_function__": _dispatch.array_function,
    "__array_priority__": 0.0,
    "__array_namespace__": _dispatch.array_namespace,
    "to_numpy": to_numpy,
}


def _rearrange(array: ndarray, function: Callable[..., Any], *args: Any, **options: Any) -> None:
    if options["axis"] is None:
        raise TypeError(f"{function.__name__} in place needs an integer axis, not None")
    array[...] = function(array, *args, **options)


def _as_method(function: Callable[..., Any]) -> Callable[..., Any]:
    """A built-in function would not bind its first argument."""
    if inspect.isfunction(function):
        return function

    @functools.wraps(function)
    def method(*args: Any, **kwargs: Any) -> Any:
        return function(*args, **kwargs)

    return method


def _run_by_numpy(name: str) -> property:
    """A property for each name, where `__getattr__` would do, keeps method calls quick."""
    getter = functools.partial(_fallback.attribute, name=name)
    return property(getter, doc="As for numpy.ndarray, and run by NumPy.")


def complete_ndarray(functions: Mapping[str, Any]) -> None:
    for name in vars(numpy.ndarray).keys() - vars(ndarray).keys():
        if name.startswith("_"):
            continue
        if name in vars(_Methods):
            setattr(ndarray, name, vars(_Methods)[name])
        elif name in functions:
            setattr(ndarray, name, _as_method(functions[name]))
        else:
            setattr(ndarray, name, _run_by_numpy(name))
    for name, method in _PROTOCOLS.items():
        setattr(ndarray, name, method)
