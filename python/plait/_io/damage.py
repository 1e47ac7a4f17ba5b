"""Says what is wrong with a file that NumPy has refused.

Each error is a ValueError, and also what NumPy would have raised, so old handlers still catch it.
"""

import contextlib
import math
import os
import pickle
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO, Any

from numpy.lib import format as npy

from plait._io.paths import is_path, name_of

_ZIP_STARTS = (b"PK\x03\x04", b"PK\x05\x06")
_LENGTH_BYTES = {(1, 0): 2, (2, 0): 4, (3, 0): 4}  # Of the header's length, in each version.

# What is often found under the name of one of NumPy's files, by its first bytes.
_IMPOSTORS: dict[bytes | tuple[bytes, ...], str] = {
    b"version https://git-lfs": "a Git LFS pointer; `git lfs pull` fetches the file itself",
    (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"): (
        "pickled data, which can run any code; if you trust it, pass allow_pickle=True"
    ),
    b"\x89HDF": "an HDF5 file",
    b"MATLAB": "a MATLAB file",
    b"\x1f\x8b": "compressed with gzip; pass gzip.open(path)",
    b"<": "HTML or XML, such as the error page of a failed download",
}
_TEXT_BYTES = bytes(range(ord(" "), ord("~") + 1)) + b"\t\r\n"
_SAMPLE_BYTES = 64


class EmptyFileError(ValueError, EOFError):
    """A program may load from an open file until it gets EOFError."""


class BadArchiveError(ValueError, zipfile.BadZipFile, zlib.error):
    """A .npz file, or a member of one, can't be read."""


class BadPickleError(ValueError, pickle.UnpicklingError):
    """With `allow_pickle`, NumPy takes any foreign file for a pickle."""


def _describe_foreign(start: bytes) -> str:
    kinds = [kind for mark, kind in _IMPOSTORS.items() if start.startswith(mark)]
    if not kinds and not start.translate(None, _TEXT_BYTES):
        kinds = ["text, which loadtxt or genfromtxt may read"]
    guess = f"but seems to be {kinds[0]}" if kinds else f"since it begins with {start[:8]!r}"
    return f"it is not a .npy or .npz file, {guess}"


def _diagnose_array(stream: IO[bytes], size: int) -> str | None:
    origin = stream.tell()
    if size < npy.MAGIC_LEN:
        return f"it is cut short: it has only {size} bytes"
    version = npy.read_magic(stream)
    if version not in _LENGTH_BYTES:
        return f"its format version is {version[0]}.{version[1]}, but only 1.0 to 3.0 are known"
    width = _LENGTH_BYTES[version]
    header_size = npy.MAGIC_LEN + width + int.from_bytes(stream.read(width), "little")
    if size < header_size:
        return f"it is cut short in its header: it has only {size} bytes"

    # Version 3 differs only in how the names of fields are spelled.
    read_header = npy.read_array_header_1_0 if version == (1, 0) else npy.read_array_header_2_0
    stream.seek(origin + npy.MAGIC_LEN)
    try:
        shape, _, dtype = read_header(stream)
    except Exception as error:
        return f"its header can't be read: {error}"
    needed, present = math.prod(shape) * dtype.itemsize, size - header_size
    if present < needed and not dtype.hasobject:
        return (
            f"it is cut short: an array of {dtype} with shape {shape} takes {needed} bytes,"
            f" but only {present} follow the header"
        )
    return None


def diagnose(stream: IO[bytes], size: int) -> str | None:
    """What is plainly wrong with the `size` bytes that lie ahead, as one of NumPy's files."""
    origin = stream.tell()
    start = stream.read(_SAMPLE_BYTES)
    stream.seek(origin)
    if not start:
        return "it is empty" if origin == 0 else "no data is left in it"
    if start.startswith(_ZIP_STARTS):
        return "it begins as a zip archive, but is cut short or damaged"
    if npy.MAGIC_PREFIX.startswith(start[: len(npy.MAGIC_PREFIX)]):
        return _diagnose_array(stream, size)
    return _describe_foreign(start)


def check_length(path: Any) -> None:
    """Mapping a cut file for writing would silently fill it up with zeros."""
    with open(path, "rb") as stream:
        is_array = stream.peek().startswith(npy.MAGIC_PREFIX)
        cause = _diagnose_array(stream, os.fstat(stream.fileno()).st_size) if is_array else None
    if cause is not None and "cut short" in cause:
        raise ValueError(cause)


def _diagnose_file(file: Any, origin: int) -> str | None:
    # A pipe has no second look to give, and opening one again would wait for a writer.
    if is_path(file) and not os.path.isfile(file):
        return None
    with contextlib.suppress(Exception), contextlib.ExitStack() as stack:
        stream = stack.enter_context(open(file, "rb")) if is_path(file) else file
        size = stream.seek(0, os.SEEK_END) - origin
        stack.callback(stream.seek, 0, os.SEEK_END)
        stream.seek(origin)
        return diagnose(stream, size)
    return None


def _error_type(error: Exception) -> type[ValueError]:
    if isinstance(error, EOFError):
        return EmptyFileError
    if isinstance(error, zipfile.BadZipFile):
        return BadArchiveError
    return BadPickleError if isinstance(error, pickle.UnpicklingError) else ValueError


@contextlib.contextmanager
def explained(file: Any) -> Iterator[None]:
    """Gives an error of NumPy's, in loading a path or an open file, the name and the cause."""
    origin = 0
    with contextlib.suppress(AttributeError, OSError):
        origin = file.tell()
    try:
        yield
    except Exception as error:
        cause = _diagnose_file(file, origin)
        if isinstance(error, pickle.UnpicklingError):
            cause = f"it is no .npy or .npz file, nor a sound pickle ({error.__cause__ or error})"
        if cause is None and not isinstance(error, ValueError):
            raise
        raise _error_type(error)(f"cannot load {name_of(file)}: {cause or error}") from None
