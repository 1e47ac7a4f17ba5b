"""Symbols as text, and models as files."""

import os
from collections.abc import Mapping
from typing import Any

from plait._core import ndarray
from plait._placing import to_default_device
from plait.sym import _native
from plait.sym._symbol import Symbol, as_arrays

_Path = str | bytes | os.PathLike[str] | os.PathLike[bytes]


def fromjson(text: str | bytes) -> Symbol:
    """The symbol whose `tojson` this is. Anything wrong with it is a ValueError."""
    made: Symbol = _native.from_json(text.decode() if isinstance(text, bytes) else text)
    return made


def save(path: _Path, symbol: Symbol, params: Mapping[str, Any] | None = None) -> None:
    """Writes a safetensors file of `params`, with the graph in its metadata.

    The file is replaced atomically: a save that fails leaves the old one whole.
    """
    _native.save(os.fsencode(path), symbol, as_arrays(params or {}))


def load(path: _Path) -> tuple[Symbol, dict[str, ndarray]]:
    """The symbol and the parameters that `save` wrote. Nothing in the file is run.

    A damaged or foreign file raises ValueError.
    """
    symbol, params = _native.load(os.fsencode(path))
    return symbol, to_default_device(params)


def load_mxnet(
    symbol_file: _Path, params_file: _Path | None = None
) -> tuple[Symbol, dict[str, ndarray]]:
    """A model that MXNet saved, as "net-symbol.json" and "net-0000.params", for inference.

    The parameters include the auxiliary states. Nothing in the files is run. A damaged or foreign
    file raises ValueError, as does a graph with unsupported operators, all of which it lists.
    """
    params_path = None if params_file is None else os.fsencode(params_file)
    symbol, params = _native.load_mxnet(os.fsencode(symbol_file), params_path)
    return symbol, to_default_device(params)
