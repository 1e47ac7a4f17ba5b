"""The size of a chunk, and the token that names its contents."""

from typing import Any

import numpy

from plait import _core
from plait._core import ndarray


def without_repeats(chunk: ndarray) -> ndarray:
    """The part that was broadcast to make it. Dask's `ones` and `zeros` have one element."""
    if chunk.size == 0 or 0 not in chunk.strides:
        return chunk
    return chunk[tuple(slice(None if stride else 1) for stride in chunk.strides)]


def size_of(chunk: ndarray) -> int:
    """Computes the chunk, as only then is this the memory that it keeps alive.

    A worker asks on the task's own thread, before it reports the task as done. So no work is left
    to a later task, or to the event loop that sends and spills results.
    """
    _core.evaluate((chunk,))
    return without_repeats(chunk).nbytes


def token_of(chunk: ndarray) -> Any:
    """It depends on the elements, and not on how they lie in memory."""
    from dask.tokenize import normalize_object, normalize_token

    if type(chunk) is not ndarray:
        return normalize_object(chunk)
    elements = numpy.ascontiguousarray(without_repeats(chunk).to_device("cpu"))
    kind = "plait", str(chunk.device), _core.is_scalar(chunk)
    return kind, chunk.shape, normalize_token(elements)
