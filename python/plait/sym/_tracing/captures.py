"""The real arrays that a traced function mixes with its inputs.

Each becomes a parameter or a constant. None is changed: one that gets a symbolic write is withheld
from the engine instead, so that every later use of it, or of a view of it, comes to the trace.
"""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy

from plait import _core
from plait._core import ndarray
from plait.sym._building import node, var

if TYPE_CHECKING:
    from plait.sym._symbol import Symbol
    from plait.sym._tracing.tracer import Tracer
    from plait.sym._tracing.values import Traced

# An array that the function made is kept in the graph's text up to this size.
_LARGEST_CONSTANT = 4096


def _address(array: Any) -> tuple[int, int]:
    """Something that stands for its memory, and a position in that."""
    return _core.place_of(array) if isinstance(array, ndarray) else (0, array.ctypes.data)


def _key(array: Any) -> tuple[Any, ...]:
    return *_address(array), array.shape, array.strides, array.dtype


def _memory_order(array: Any) -> list[int]:
    return sorted(range(array.ndim), key=lambda axis: -array.strides[axis])


def _owner(array: Any) -> Any:
    """The array whose elements it views, if that is packed and of the same kind. Else itself."""
    base = array.base
    is_kin = type(base) is type(array) and base.dtype == array.dtype
    if not is_kin or array.size == 0 or not base.transpose(_memory_order(base)).flags.c_contiguous:
        return array
    (memory, offset), (base_memory, start) = _address(array), _address(base)
    is_aligned = all(n % array.itemsize == 0 for n in (offset - start, *array.strides))
    return base if memory == base_memory and is_aligned else array


@dataclasses.dataclass
class _Capture:
    array: Any
    stand_in: Traced
    contents: ndarray  # As they were when `stand_in` got its symbol.


class Captures:
    def __init__(
        self, tracer: Tracer, names: Mapping[int, tuple[str, Any]], taken: Iterable[str]
    ) -> None:
        self.params: dict[str, ndarray] = {}
        self._tracer, self._names, self._taken = tracer, names, set(taken)
        self._by_key: dict[tuple[Any, ...], _Capture] = {}
        self._unwritten: dict[int, _Capture] = {}  # By the id of the stand-in.

    def lift(self, array: Any) -> Traced:
        """A transpose shares its owner's parameter, but a slice doesn't bring the rest along."""
        if (known := self._by_key.get(_key(array))) is not None:
            return known.stand_in
        owner = _owner(array)
        is_withheld = _core.is_symbolic(array)
        if owner is not array and (is_withheld or array.size >= owner.size):
            return self._view(array, owner)
        if is_withheld:
            raise TypeError(
                f"trace can't follow a write into this {array.dtype} view, of shape {array.shape},"
                " of a captured array. Write to a copy"
            )
        contents = _core.array(array)
        if type(contents) is not ndarray or isinstance(array, numpy.ma.MaskedArray):
            raise TypeError(f"a symbol can't hold a {type(array).__name__} of {array.dtype}")
        stand_in = self._tracer.fixed(self._symbol_for(array, contents), contents)
        self._by_key[_key(array)] = self._unwritten[id(stand_in)] = _Capture(
            array, stand_in, contents
        )
        return stand_in

    def refresh(self, stand_in: Traced) -> None:
        """Follows any writes that involved no input, and so were simply carried out."""
        capture = self._unwritten.get(id(stand_in))
        if capture is not None and capture.array.tobytes() != capture.contents.tobytes():
            capture.contents = _core.array(capture.array)
            stand_in.rebind(self._symbol_for(capture.array, capture.contents))

    def prepare_to_write(self, stand_in: Traced) -> None:
        """If it is captured, it and all else in that memory become views of one owner."""
        if (capture := self._unwritten.get(id(stand_in))) is None:
            return
        if not isinstance(capture.array, ndarray):
            raise TypeError("trace can't record a write to an array of NumPy's; use one of plait's")
        if not capture.array.flags.writeable:
            raise ValueError("assignment destination is read-only")
        owner = _owner(capture.array)
        whole = self.lift(owner)
        self.refresh(whole)
        for other in list(self._unwritten.values()):
            if _address(other.array)[0] != _address(owner)[0]:
                continue
            if other.stand_in is not whole:
                if _key(_owner(other.array)) != _key(owner):
                    raise TypeError("trace can't follow a write to this array; write to a copy")
                other.stand_in.view_of = self._view(other.array, owner).view_of
            del self._unwritten[id(other.stand_in)]
        self._tracer.engine.withhold(owner)

    def _view(self, array: Any, owner: Any) -> Traced:
        whole, width = self.lift(owner), array.itemsize
        if _key(array) == _key(owner.T):
            return whole.transpose()
        if not owner.flags.c_contiguous:
            whole = whole.transpose(_memory_order(owner))
        strides = [stride // width for stride in array.strides]
        place = array.shape, strides, (_address(array)[1] - _address(owner)[1]) // width
        view: Traced = self._tracer.apply(lambda x: node("strided", (x, *place), {}), whole)
        view.samples[0].flags.writeable = array.flags.writeable
        return view

    def _symbol_for(self, array: Any, contents: ndarray) -> Symbol:
        name, _ = self._names.get(id(array), ("", None))
        is_from_outside = name or (
            isinstance(array, ndarray) and self._tracer.engine.is_older(array)
        )
        if not is_from_outside and not contents.tobytes().strip(b"\0"):
            return node("zeros", (contents.shape, contents.dtype), {})
        if not is_from_outside and contents.size <= _LARGEST_CONSTANT:
            return node("copy", (contents,), {})
        stem = name or ("param" if is_from_outside else "constant")
        candidates = itertools.chain([stem], (f"{stem}_{n}" for n in itertools.count(1)))
        name = next(name for name in candidates if name not in self._taken)
        self._taken.add(name)
        self.params[name] = contents
        return var(name, contents.shape, contents.dtype)
