"""Arrays whose elements are in a file."""

from typing import Any

import numpy

from plait import _core


class _StandIn(type):
    def __instancecheck__(cls, instance: object) -> bool:
        is_numpys = cls is memmap and isinstance(instance, numpy.memmap)
        return is_numpys or super().__instancecheck__(instance)


class memmap(_core.ndarray, metaclass=_StandIn):
    """An array that is mapped from a file. The arguments are those of `numpy.memmap`.

    Its slices share the file too, but are plain arrays.
    """

    __module__ = "plait"

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        return from_mapping(numpy.memmap(*args, **kwargs), cls)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        """`__new__` has done it all."""

    def _of_mapping(self, name: str) -> Any:
        """An attribute of NumPy's array. A copy has none, as it has no file."""
        return getattr(getattr(self.base, "base", None), name, None)

    filename = property(lambda self: self._of_mapping("filename"), doc="The path of the file.")
    offset = property(lambda self: self._of_mapping("offset"), doc="Where the elements start.")
    mode = property(lambda self: self._of_mapping("mode"), doc="How the file was opened.")
    _mmap = property(lambda self: self._of_mapping("_mmap"))

    def flush(self) -> None:
        """Waits until what has been written to the array is on disk."""
        if self._mmap is not None:
            self._mmap.flush()


def from_mapping(mapping: numpy.memmap[Any, Any], kind: type = memmap) -> Any:
    """The same memory as plait's array, unless plait can't compute with it as it lies."""
    from plait._fallback import is_representable

    return _core.asarray(mapping, device="cpu").view(kind) if is_representable(mapping) else mapping
