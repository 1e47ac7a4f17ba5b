"""Devices, their streams, and events in those streams."""

import threading
from typing import NamedTuple, Self

from plait import _core
from plait._devices.courier import courier


class _Entered(threading.local):
    """The `with` blocks that this thread is inside."""

    def __init__(self) -> None:
        self.outer_devices: list[str] = []
        self.streams: list[_core.StreamHandle | None] = [None]


_entered = _Entered()


class Memory(NamedTuple):
    """A device's memory in bytes: all of it, what arrays use, and what is kept for reuse."""

    total: int
    used: int
    cached: int


class Device(str):
    """A processor with its memory and its streams. In a `with` block it is this thread's device.

    It is a string, its own name, so it can stand wherever "cpu" does.
    """

    __slots__ = ()

    def __enter__(self) -> Self:
        _entered.outer_devices.append(_core.current_device())
        _core.select_device(self)
        return self

    def __exit__(self, *_: object) -> None:
        _core.select_device(_entered.outer_devices.pop())

    def memory(self) -> Memory:
        """How much memory it has, and how much of that plait holds."""
        return Memory(*handle_of(self).memory())

    def empty_cache(self) -> None:
        """Gives back the memory that is kept for reuse, so that other libraries can have it."""
        handle_of(self).empty_cache()

    def queued(self) -> int:
        """How many calls and waits, on all of its streams, have not finished."""
        return handle_of(self).queued()

    def synchronize(self) -> None:
        """Waits for all of its streams, and for their callbacks."""
        courier.finish(handle_of(self))


_known: dict[str, Device] = {}


def devices() -> list[Device]:
    """The devices that this process can use. The first call loads the drivers."""
    return [device(handle.name()) for handle in _core.all_devices()]


def device(name: str | None = None) -> Device:
    """The device with a given name, such as "cuda:0", or else this thread's current one."""
    if name is None:
        name = _core.current_device()
    if not isinstance(name, str):
        raise ValueError(f"unknown device {name!r}; the devices here are {devices()}")
    if name not in _known:
        full_name = _core.device_named(name).name()
        _known[name] = _known.setdefault(full_name, Device(full_name))
    return _known[name]


def handle_of(name: str | None) -> _core.DeviceHandle:
    return _core.device_named(device(name))


_device_named = device  # For where a parameter hides the function.


def synchronize(device: str | None = None) -> None:
    """Waits for the calls queued on a device, and their callbacks. Pending arrays stay pending."""
    _device_named(device).synchronize()


class Event:
    """The point after all that has been queued so far on a stream, by default the current one."""

    def __init__(self, stream: "Stream | None" = None) -> None:
        if stream is not None and not isinstance(stream, Stream):
            raise TypeError(f"expected a plait.Stream, not {stream!r}")
        handle = handle_of(None).current_stream() if stream is None else stream._handle
        self._handle = handle.record()

    def done(self) -> bool:
        """Whether the calls before it have finished."""
        return self._handle.is_over()

    def synchronize(self) -> None:
        """Waits for the calls before it, and for their callbacks."""
        self._handle.synchronize()
        courier.flush()


class Stream:
    """A queue of calls that run in order. In a `with` block, this thread's calls go to it."""

    def __init__(self, device: str | None = None) -> None:
        self._device = _device_named(device)
        self._handle = handle_of(device).new_stream()

    def __repr__(self) -> str:
        return f"<plait.Stream on {self._device}, {self.queued()} queued>"

    def __enter__(self) -> Self:
        _entered.streams.append(self._handle)
        _core.select_stream(self._handle)
        return self

    def __exit__(self, *_: object) -> None:
        _entered.streams.pop()
        _core.select_stream(_entered.streams[-1])

    @property
    def device(self) -> Device:
        return self._device

    def queued(self) -> int:
        """How many of its calls and waits have not finished."""
        return self._handle.queued()

    def record(self) -> Event:
        """The point after all that has been queued so far."""
        return Event(self)

    def wait(self, event: Event) -> None:
        """Holds its later calls back until an event is done. The caller doesn't wait."""
        if not isinstance(event, Event):
            raise TypeError(f"expected a plait.Event, such as record() gives, not {event!r}")
        self._handle.wait(event._handle)

    def synchronize(self) -> None:
        """Waits for its calls, and for their callbacks."""
        self.record().synchronize()


def move_on(stream: object, array: _core.ndarray, name: str) -> _core.ndarray:
    """`array.to_device(name, stream=stream)`."""
    if not isinstance(stream, Stream):
        raise ValueError(f"{name} has no stream {stream!r}")
    with stream:
        return array.to_device(name)
