"""Calls the registered operation behind a layer."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, cast

import numpy

import plait
from plait import _core
from plait._core import ndarray
from plait._fallback import Recorder, offer_to_trace
from plait._placing import device_of_call
from plait.ffi import get_function

# The parameters that take anything that can be made an array.
_ARRAYS = frozenset(
    {"input", "weight", "bias", "target", "running_mean", "running_var"}
    | {"query", "key", "value", "attn_mask"}
)
_SIZES = frozenset({"kernel_size", "stride", "padding", "dilation"})


@functools.cache
def _operation(layer: str) -> Callable[..., ndarray]:
    return get_function(f"op.{layer}")


def _as_sizes(layer: str, name: str, value: Any) -> Any:
    if value is None or isinstance(value, int | str):
        return value
    sizes = tuple(value) if isinstance(value, Sequence) else (value,)
    if not all(isinstance(size, Recorder) or hasattr(size, "__index__") for size in sizes):
        raise TypeError(f"{layer}: {name} must be one or two integers, found {value!r}")
    return sizes


def _run(layer: str, arguments: dict[str, Any]) -> ndarray:
    for name in _ARRAYS.intersection(arguments):
        if arguments[name] is not None:
            # A write to a copy of NumPy's array would be lost.
            stays = name.startswith("running_") and isinstance(arguments[name], numpy.ndarray)
            arguments[name] = plait.asarray(arguments[name], device="cpu" if stays else None)
    return _operation(layer)(**arguments)


def call(layer: str, **arguments: Any) -> ndarray:
    if (traced := offer_to_trace(f"nn.{layer}", (), arguments)) is not NotImplemented:
        return cast("ndarray", traced)
    for name in _SIZES.intersection(arguments):
        arguments[name] = _as_sizes(layer, name, arguments[name])
    for name in _ARRAYS.intersection(arguments):
        if isinstance(arguments[name], Recorder):
            return cast("ndarray", plait.sym.op(layer, **arguments))
    if not _core.accelerators_in_use():
        return _run(layer, arguments)
    with device_of_call(layer, (), arguments):
        return _run(layer, arguments)
