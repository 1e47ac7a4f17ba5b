"""Rebuilds a pickled array. Pickles name the functions here, so they can never move."""

from typing import Any

import numpy

from plait import _core

_NumPyArray = numpy.ndarray[Any, Any]


def _owner_of(data: object) -> Any:
    """What lies behind any views and memoryviews."""
    while True:
        if isinstance(data, memoryview):
            data = data.obj
        elif isinstance(data, numpy.ndarray) and data.base is not None:
            data = data.base
        else:
            return data


def _is_message(owner: object) -> bool:
    """Whether it is an array of bytes, such as Dask receives a message in."""
    return type(owner) is numpy.ndarray and owner.ndim == 1 and owner.dtype == numpy.uint8


def _take_from(message: _NumPyArray, data: _NumPyArray) -> _core.ndarray:
    """A direct view, with no memoryview between, becomes private when the message is dropped."""
    if 2 * data.nbytes < message.nbytes or not message.flags.writeable:
        return _core.array(data)
    offset = data.ctypes.data - message.ctypes.data
    view = numpy.ndarray(data.shape, data.dtype, message, offset, data.strides)
    view.flags.writeable = data.flags.writeable
    return _core.asarray(view)


def rebuild(data: _NumPyArray) -> _core.ndarray:
    """Shares memory that came out of band, but copies what could never become private."""
    owner = _owner_of(data)
    if _is_message(owner):
        return _take_from(owner, data)
    convert = _core.array if type(owner) in (bytes, bytearray) else _core.asarray
    return convert(data, device="cpu")


def move(array: _core.ndarray, device: str) -> _core.ndarray:
    """An accelerator's array goes back to a device of the same name."""
    return array.to_device(device)
