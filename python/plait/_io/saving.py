"""NumPy's writers, made to leave the old file whole if they fail."""

import errno
import importlib
import io
import os
from collections.abc import Callable
from typing import IO, Any

import numpy

from plait import _core, _fallback
from plait._io.paths import is_path

_Writer = Callable[[IO[bytes]], object]

# These name a file that is open already, and must stay that same file.
_OPEN_FILES = ("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/")

_COMPRESSORS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma", ".lzma": "lzma"}


def _can_be_replaced(path: str) -> bool:
    if not os.path.exists(path):
        return True
    folder = os.path.dirname(os.path.realpath(path))
    is_plain = os.path.isfile(path) and not os.path.abspath(path).startswith(_OPEN_FILES)
    return is_plain and os.access(folder, os.W_OK)


def _write_all(stream: IO[bytes], write: _Writer, path: str) -> None:
    """NumPy writes elements through a buffer of C's, and doesn't notice if flushing that fails."""
    write(stream)
    stream.flush()
    written, wanted = os.fstat(stream.fileno()).st_size, stream.tell()
    if written < wanted:
        raise OSError(errno.ENOSPC, f"Only {written} of {wanted} bytes could be written", path)


def _write_in_place(path: str, write: _Writer) -> None:
    """The contents are complete before the file is touched."""
    import shutil
    import tempfile

    with tempfile.TemporaryFile() as contents:
        _write_all(contents, write, path)
        contents.seek(0)
        with open(path, "wb") as stream:
            shutil.copyfileobj(contents, stream)


def _write_to(file: Any, write: _Writer, suffix: str = "") -> None:
    """`file` is open, or else is a path, which gets `suffix` unless it has it."""
    if not is_path(file):
        write(file)
        return

    def write_to_descriptor(descriptor: int) -> None:
        with open(descriptor, "wb", closefd=False) as stream:
            _write_all(stream, write, path)

    path = os.fsdecode(file).removesuffix(suffix) + suffix
    if _can_be_replaced(path):
        _core.replace_file(path, write_to_descriptor)
    else:
        _write_in_place(path, write)


def _writer(name: str, /, *args: Any, **kwargs: Any) -> _Writer:
    return lambda stream: _fallback.call(name, getattr(numpy, name), (stream, *args), kwargs)


def save(file: Any, arr: Any, *args: Any, **kwargs: Any) -> None:
    """Writes an array as a .npy file. The arguments are those of `numpy.save`."""
    _write_to(file, _writer("save", arr, *args, **kwargs), ".npy")


def savez(file: Any, *args: Any, **kwds: Any) -> None:
    """Writes arrays as a .npz file, named by their keywords or else arr_0, arr_1 and so on."""
    _write_to(file, _writer("savez", *args, **kwds), ".npz")


def savez_compressed(file: Any, *args: Any, **kwds: Any) -> None:
    """As `savez`, with each array deflated."""
    _write_to(file, _writer("savez_compressed", *args, **kwds), ".npz")


def savetxt(
    fname: Any,
    X: Any,
    fmt: Any = "%.18e",
    delimiter: str = " ",
    newline: str = "\n",
    header: str = "",
    footer: str = "",
    comments: str = "# ",
    encoding: str | None = None,
) -> None:
    """Writes a table as text, compressed if the name ends in .gz, .bz2, .xz or .lzma."""
    write: Any = _writer("savetxt", X, fmt, delimiter, newline, header, footer, comments, encoding)

    def write_text(stream: Any) -> None:
        compressor = _COMPRESSORS.get(os.path.splitext(os.fsdecode(fname))[1])
        packed = importlib.import_module(compressor).open(stream, "wb") if compressor else stream
        text = io.TextIOWrapper(packed, encoding)
        try:
            write(text)
        finally:
            text.detach()  # Closing it would close the stream too.
            if compressor:
                packed.close()

    _write_to(fname, write_text if is_path(fname) else write)


def write_by_method(name: str, array: _core.ndarray, file: Any, *args: Any) -> None:
    """Runs NumPy's `tofile` or `dump`."""
    method = getattr(_fallback.to_numpy(array, f"{name}()"), name)
    _write_to(file, lambda stream: method(stream, *args))
