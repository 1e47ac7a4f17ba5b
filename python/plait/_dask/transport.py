"""Sends arrays between workers, and to their disks, as frames that share the arrays' memory."""

import gc
from collections.abc import Mapping, Sequence
from typing import Any

import numpy
from distributed.protocol.serialize import dask_deserialize, dask_serialize
from distributed.protocol.utils import BIG_BYTES_SHARD_SIZE

from plait import _core
from plait._core import ndarray
from plait._dask.chunks import without_repeats
from plait._devices.streams import device
from plait._pickling import rebuild

_OLDEST_GENERATION = 2


def _serialize(chunk: ndarray, context: object = None) -> tuple[dict[str, Any], list[Any]]:
    if context is None:
        # It is being spilled, and those before it were freed into the cache.
        device("cpu").empty_cache()
    if type(chunk) is not ndarray or _core.is_scalar(chunk) or chunk.device != "cpu":
        raise NotImplementedError  # Dask then pickles it.
    elements = numpy.asarray(without_repeats(chunk))
    header, frames = dask_serialize(elements)
    # The first frame of a message is received straight after its header, so rarely aligned, and
    # the others each in a buffer of their own. But only the first is joined without a copy if it
    # is sent in shards.
    spacers = [bytearray(1)] if elements.nbytes <= BIG_BYTES_SHARD_SIZE else []
    return {"elements": header, "shape": chunk.shape}, [*spacers, *frames]


def _deserialize(header: Mapping[str, Any], frames: Sequence[Any]) -> ndarray:
    chunk = rebuild(dask_deserialize.dispatch(numpy.ndarray)(header["elements"], frames[-1:]))
    shape = tuple(header["shape"])
    return chunk if chunk.shape == shape else _core.broadcast_to(chunk, shape)


def _release_cached_memory(phase: str, details: Mapping[str, int]) -> None:
    """A worker that is short of memory spills and then collects, and pauses if that didn't help."""
    if phase == "stop" and details["generation"] == _OLDEST_GENERATION:
        device("cpu").empty_cache()


def register() -> None:
    dask_serialize.register(ndarray, _serialize)
    dask_deserialize.register(ndarray, _deserialize)
    gc.callbacks.append(_release_cached_memory)
