"""Calls the registered operation behind a layer."""

import functools
from collections.abc import Callable
from typing import Any, cast

import plait
from plait._core import ndarray
from plait._fallback import Recorder
from plait.ffi import get_function

# The parameters that take anything that can be made an array.
_ARRAYS = frozenset(
    {"input", "weight", "bias", "target", "running_mean", "running_var"}
    | {"query", "key", "value", "attn_mask"}
)


@functools.cache
def _operation(layer: str) -> Callable[..., ndarray]:
    return get_function(f"op.{layer}")


def call(layer: str, **arguments: Any) -> ndarray:
    for name in _ARRAYS.intersection(arguments):
        if isinstance(arguments[name], Recorder):
            return cast("ndarray", plait.sym.op(layer, **arguments))
        if arguments[name] is not None:
            arguments[name] = plait.asarray(arguments[name])
    return _operation(layer)(**arguments)
