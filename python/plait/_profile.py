"""Records the loops that run and the calls that go to NumPy, and reports where time went."""

import os
from typing import NamedTuple, Self

from plait import _core


class Kernel(NamedTuple):
    """One run of a fused loop."""

    name: str
    shape: tuple[int, ...]
    bytes_read: int
    bytes_written: int
    line: str  # "file:line" of the statement whose result it computed.
    note: str  # Why it couldn't wait for more work to fuse with, if that is worth saying.
    start: float  # Seconds, on the clock of `time.monotonic`.
    seconds: float
    thread: int


class Fallback(NamedTuple):
    """One call that was handed to NumPy."""

    name: str
    line: str
    start: float
    seconds: float
    thread: int


_active: list["profile"] = []


def record(fallback: Fallback) -> None:
    for recorder in tuple(_active):
        recorder.fallbacks.append(fallback)


def is_active() -> bool:
    return bool(_active)


class profile:
    """Records what every thread runs inside `with plait.profile() as p`.

    `print(p)` gives a table by time. `p.kernels` has an entry for each loop that ran, and
    `p.fallbacks` has one for each call that was handed to NumPy. Work that is still pending when
    the block ends has not run, and so is not listed.
    """

    def __init__(self) -> None:
        self.fallbacks: list[Fallback] = []
        self._recorder: _core.Profile | None = None

    def __enter__(self) -> Self:
        if self._recorder is not None:
            raise RuntimeError("a profile can be entered only once")
        self._recorder = _core.Profile()
        _active.append(self)
        return self

    def __exit__(self, *exception: object) -> None:
        assert self._recorder is not None
        _active.remove(self)
        self._recorder.stop()

    @property
    def kernels(self) -> list[Kernel]:
        records = self._recorder.kernels() if self._recorder is not None else []
        return [Kernel(**fields) for fields in records]

    def save_trace(self, path: str | os.PathLike[str]) -> None:
        """Writes a timeline in Chrome's trace format, which Perfetto also opens."""
        from plait._report import write_trace

        write_trace([*self.kernels, *self.fallbacks], path)

    def __str__(self) -> str:
        from plait._report import table

        return table([*self.kernels, *self.fallbacks])
