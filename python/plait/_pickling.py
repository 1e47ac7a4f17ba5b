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


def _direct_view(message: _NumPyArray, data: _NumPyArray) -> _NumPyArray:
    """With no memoryview between, the memory becomes private when the message is dropped."""
    offset = data.ctypes.data - message.ctypes.data
    view = numpy.ndarray(data.shape, data.dtype, message, offset, data.strides)
    view.flags.writeable = data.flags.writeable
    return view


def rebuild(data: _NumPyArray) -> _core.ndarray:
    """Shares memory that came out of band, but copies what could never become private."""
    owner = _owner_of(data)
    must_copy = type(owner) in (bytes, bytearray)
    if _is_message(owner):
        must_copy = 2 * data.nbytes < owner.nbytes or not owner.flags.writeable
        data = data if must_copy else _direct_view(owner, data)
    return _core.asarray(data, device="cpu", copy=must_copy or None)


def move(array: _core.ndarray, device: str) -> _core.ndarray:
    """An accelerator's array goes back to a device of the same name."""
    return array.to_device(device)
