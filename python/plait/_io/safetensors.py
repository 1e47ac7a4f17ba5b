"""Safetensors files."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, overload

import numpy

from plait import _core, _placing

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike

_Path = str | bytes | os.PathLike[str] | os.PathLike[bytes]
_Arrays = dict[str, _core.ndarray]

_FLOAT_TYPES = ("bfloat16", "float16", "float32", "float64")
_NUMBER_CODES = "?" + numpy.typecodes["AllInteger"] + "efdFD"


@overload
def load_safetensors(path: _Path, *, return_metadata: Literal[False] = False) -> _Arrays: ...
@overload
def load_safetensors(
    path: _Path, *, return_metadata: Literal[True]
) -> tuple[_Arrays, dict[str, str]]: ...
def load_safetensors(
    path: _Path, *, return_metadata: bool = False
) -> _Arrays | tuple[_Arrays, dict[str, str]]:
    """Reads a safetensors file, whatever its name, as a dict of arrays in the header's order.

    With `return_metadata`, the result is that dict and one of the file's metadata. The arrays are
    writable and have no tie to the file. BF16 becomes float32, exactly. A damaged or foreign file
    raises ValueError.
    """
    arrays, metadata = _core.read_safetensors(os.fspath(path))
    arrays = _placing.to_default_device(arrays)
    return (arrays, metadata) if return_metadata else arrays


def save_safetensors(
    path: _Path,
    arrays: "Mapping[str, ArrayLike]",
    metadata: Mapping[str, str] | None = None,
    *,
    float_dtype: "DTypeLike | None" = None,
) -> None:
    """Writes named arrays, and metadata from strings to strings, as a safetensors file.

    The file is replaced atomically: a save that fails leaves the old one whole. With `float_dtype`
    ("bfloat16", float16, float32 or float64), all real floats are stored as that type, rounded to
    the nearest and then to even. Without it, each array keeps its own type.
    """
    float_type = None if float_dtype is None else _float_type_name(float_dtype)
    items = [_item(name, value, float_type) for name, value in _named("arrays", arrays)]
    texts = {
        key: _text(f"metadata {key!r}", value)
        for key, value in _named("metadata", {} if metadata is None else metadata)
    }
    _core.write_safetensors(os.fspath(path), items, texts)


def _float_type_name(dtype: Any) -> str:
    # NumPy knows the name only once ml_dtypes has been imported.
    name = dtype if isinstance(dtype, str) and dtype == "bfloat16" else numpy.dtype(dtype).name
    if name not in _FLOAT_TYPES:
        choices = ", ".join(_FLOAT_TYPES)
        raise ValueError(f"save_safetensors: float_dtype must be one of {choices}; found {name}")
    return name


def _text(role: str, value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(f"save_safetensors: {role} must be a str, not {type(value).__name__}")
    value.encode()  # Raises for a lone surrogate.
    return value


def _named(role: str, mapping: object) -> list[tuple[str, Any]]:
    if not isinstance(mapping, Mapping):
        raise TypeError(f"save_safetensors: {role} must be a dict, not {type(mapping).__name__}")
    return [(_text(f"the key {key!r} of {role}", key), value) for key, value in mapping.items()]


def _item(name: str, value: Any, float_type: str | None) -> tuple[str, _core.ndarray, str | None]:
    """The name, the array, and the float type to store it as if that is not its own."""
    if isinstance(value, Mapping):
        raise TypeError(
            f"save_safetensors: {name!r} is a dict, but the format has one level of names;"
            f" give its arrays names like '{name}.weight'"
        )
    if not isinstance(value, _core.ndarray):
        value = numpy.asanyarray(value)
        if value.dtype.name == "bfloat16":
            value, float_type = value.astype(numpy.float32), float_type or "bfloat16"
        if hasattr(value, "mask") or value.dtype.char not in _NUMBER_CODES:
            kind = "masked" if hasattr(value, "mask") else value.dtype
            raise TypeError(f"save_safetensors: array {name!r} is {kind}, which the format lacks")
    return name, value, float_type if value.dtype.kind == "f" else None
