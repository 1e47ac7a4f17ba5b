"""Brings the news of finished calls from streams' workers, which never take the GIL, to Python.

It has two threads. One completes futures and runs no user's code, so it can't be held up. The other
runs callbacks one at a time, and they may wait for any array or future.
"""

import atexit
import itertools
import math
import os
import queue
import sys
import threading
import time
from collections.abc import Callable
from typing import Protocol

from plait import _core

# A program that makes calls faster than their callbacks run waits when this many are due.
_MOST_CALLBACKS_DUE = 1024

# A callback may make a call that has a callback, and so on for ever. Exit follows only this many.
_LONGEST_CHAIN_AT_EXIT = 1000

# A thread that is blocked on one of Python's locks can miss a signal until it next wakes.
_POLL_SECONDS = 0.1


def wait_interruptibly(is_ready_within: Callable[[float], bool], timeout: float | None) -> None:
    """Raises TimeoutError if it is not ready in time."""
    deadline = math.inf if timeout is None else time.monotonic() + timeout
    while not is_ready_within(min(_POLL_SECONDS, deadline - time.monotonic())):
        if time.monotonic() >= deadline:
            raise TimeoutError


class Addressee(Protocol):
    def arrive(self) -> None:
        """Its number has been posted."""

    def abandon(self) -> None:
        """This is a forked child, where its number never will be."""


class _Marker:
    """Passes through both threads, behind all that was there before it."""

    def __init__(self) -> None:
        self.passed = threading.Event()

    def arrive(self) -> None:
        courier.call(self.passed.set)

    def abandon(self) -> None:
        pass


def report_errors(function: Callable[[], object]) -> None:
    try:
        function()
    except BaseException as error:
        print("Exception ignored in a kernel's callback:", file=sys.stderr)
        sys.excepthook(type(error), error, error.__traceback__)


class _Courier:
    def __init__(self) -> None:
        self.numbers = itertools.count()
        self.expected: dict[int, Addressee] = {}
        self._has_ended = False
        self._nested_calls = 0
        self._forget_threads()

    def _forget_threads(self) -> None:
        self._callbacks: queue.SimpleQueue[Callable[[], object]] = queue.SimpleQueue()
        self._threads: list[threading.Thread] = []
        self._starting = threading.Lock()

    def is_running(self) -> bool:
        return len(self._threads) == 2 and not self._has_ended

    def is_this_thread(self) -> bool:
        """If so, waiting for a callback would never end."""
        return threading.current_thread() in self._threads

    def prepare(self) -> None:
        """Comes before each call. At exit there are no threads, and callers must do their work."""
        if self._callbacks.qsize() >= _MOST_CALLBACKS_DUE:
            self.flush()
        if len(self._threads) == 2 or self._has_ended:
            return
        with self._starting:
            jobs = [("plait-callbacks", self._run_callbacks), ("plait-futures", self._deliver)]
            for name, job in jobs[len(self._threads) :]:
                self._threads.append(threading.Thread(target=job, name=name, daemon=True))
                try:
                    self._threads[-1].start()
                except RuntimeError:
                    self._threads.pop()
                    return

    def note_call(self) -> None:
        """Comes after each call."""
        self._nested_calls += self.is_this_thread()

    def call(self, callback: Callable[[], object]) -> None:
        """Runs it after all earlier callbacks, and reports what it raises."""
        if self.is_running() or self.is_this_thread():  # At exit, a chain of them would recurse.
            self._callbacks.put(callback)
        else:
            report_errors(callback)

    def flush(self) -> None:
        """Waits for the futures and callbacks of all the calls that have finished."""
        if not self.is_running() or self.is_this_thread():
            return
        number, marker = next(self.numbers), _Marker()
        self.expected[number] = marker
        _core.post_number(number)
        wait_interruptibly(marker.passed.wait, None)

    def finish(self, device: _core.DeviceHandle, longest_chain: int = sys.maxsize) -> None:
        """Waits for a device's calls, their callbacks, and the calls that those make."""
        for _ in range(longest_chain):
            before = self._nested_calls
            device.synchronize()
            self.flush()
            if self._nested_calls == before:
                return

    def end(self) -> None:
        try:
            for device in _core.found_devices():
                self.finish(device, _LONGEST_CHAIN_AT_EXIT)
        finally:
            self._has_ended = True

    def restart_in_child(self) -> None:
        self._forget_threads()
        while self.expected:
            self.expected.popitem()[1].abandon()

    def _deliver(self) -> None:
        while True:
            for number in _core.collect_numbers():
                # It stays expected until it has arrived, in case another thread forks meanwhile.
                if number in self.expected:
                    report_errors(self.expected[number].arrive)
                    del self.expected[number]
            _core.settle_bookings()

    def _run_callbacks(self) -> None:
        callbacks = self._callbacks
        while True:
            report_errors(callbacks.get())


courier = _Courier()
atexit.register(courier.end)
os.register_at_fork(after_in_child=courier.restart_in_child)
