"""Runs Python's compositions, and NumPy's functions, for arrays that are on an accelerator."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy

from plait import _core, tree
from plait._core import ndarray


@contextlib.contextmanager
def device_of_call(name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Iterator[None]:
    """Makes the device of a call's arrays the default. Raises ValueError if they have several."""
    outer = _core.current_device()
    _core.select_device(
        kwargs.get("device") or _core.device_of_call(name, (*args, *kwargs.values()))
    )
    try:
        yield
    finally:
        _core.select_device(outer)


def to_default_device(arrays: Mapping[str, ndarray]) -> dict[str, ndarray]:
    """For arrays that the core has read from a file."""
    return {name: array.to_device(_core.current_device()) for name, array in arrays.items()}


def outline(array: ndarray) -> numpy.ndarray:
    """An array of NumPy's that lies in its memory as this one does. It must never be read."""
    start = 1 + _core.place_of(array)[1]  # NumPy would take address 0 for no address.
    layout = {"shape": array.shape, "strides": array.strides, "typestr": array.dtype.str}
    interface = {**layout, "data": (start, True), "version": 3}
    return numpy.asarray(SimpleNamespace(__array_interface__=interface))


class _Loan(NamedTuple):
    original: ndarray
    copy: ndarray
    contents: bytes


class HostCopies:
    """Stands copies in main memory for accelerators' arrays, and carries back what is written."""

    def __init__(self, call: str, is_decision: bool) -> None:
        self._call = call
        self._is_decision = is_decision
        self._loans: dict[int, _Loan] = {}

    def lend(self, value: Any) -> Any:
        if not isinstance(value, ndarray) or value.device == "cpu":
            return value
        if id(value) not in self._loans:
            readable = _core.concrete(value, self._call, self._is_decision)
            copy = readable.to_device("cpu")
            if not readable.flags.writeable and not _core.is_scalar(copy):
                copy.flags.writeable = False
            self._loans[id(value)] = _Loan(value, copy, copy.tobytes())
        return self._loans[id(value)].copy

    def settle(self, result: Any) -> Any:
        """Returns the result, with the originals in place of any copies that it holds."""
        for original, copy, contents in self._loans.values():
            if copy.tobytes() != contents:
                original[...] = copy.to_device(original.device)
        originals = {id(loan.copy): loan.original for loan in self._loans.values()}
        return tree.map(lambda leaf: originals.get(id(leaf), leaf), result) if originals else result
