"""`load`, for NumPy's binary files and for safetensors."""

import os
from typing import Any

import numpy

from plait import _fallback
from plait._io.paths import is_path
from plait._io.safetensors import load_safetensors


def as_loaded(value: Any) -> Any:
    """An array that has just been read, as plait's and in the machine's byte order if it can be."""
    if not isinstance(value, numpy.ndarray):
        return value
    is_swapped = value.dtype.char in _fallback.TYPE_CODES and not value.dtype.isnative
    if is_swapped and type(value) is numpy.ndarray:
        value = value.astype(value.dtype.newbyteorder())
    return _fallback.from_numpy(value)


def load(
    file: Any,
    mmap_mode: Any = None,
    allow_pickle: bool = False,
    fix_imports: bool = True,
    encoding: Any = "ASCII",
    **options: Any,
) -> Any:
    """Reads a .npy file as an array, a .npz file as a lazy mapping, or a .safetensors as a dict.

    A damaged or foreign file raises ValueError, with its name and the cause. Nothing is unpickled
    without `allow_pickle`.
    """
    if unknown := options.keys() - {"max_header_size"}:
        raise TypeError(f"load() got an unexpected keyword argument {min(unknown)!r}")
    if is_path(file) and os.fsdecode(file).lower().endswith(".safetensors"):
        if mmap_mode is not None:
            raise ValueError(f"load: a safetensors file can't be mapped; found {mmap_mode=}")
        return load_safetensors(file)

    from plait._io import archive, damage  # They import zipfile, which is slow to load.

    with damage.explained(file):
        if mmap_mode and is_path(file):
            damage.check_length(file)
        result = numpy.load(file, mmap_mode, allow_pickle, fix_imports, encoding, **options)
    if isinstance(result, numpy.lib.npyio.NpzFile):
        return archive.Archive.adopt(result, file)
    return as_loaded(result)
