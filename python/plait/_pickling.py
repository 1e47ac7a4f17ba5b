"""Rebuilds a pickled array. Pickles name the function here, so it can never move."""

from typing import Any

import numpy

from plait import _core


def rebuild(data: numpy.ndarray[Any, Any]) -> _core.ndarray:
    """Shares memory that came out of band. What came in the stream is copied, to be private."""
    owner: Any = data
    while isinstance(owner, numpy.ndarray) and owner.base is not None:
        owner = owner.base
    if isinstance(owner, memoryview):
        owner = owner.obj
    return _core.array(data) if type(owner) in (bytes, bytearray) else _core.asarray(data)
