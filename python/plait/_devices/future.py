"""The future of a kernel's call. It is imported on first use, as `concurrent` is slow to load."""

import concurrent.futures
import functools
import os
import threading
from collections.abc import Callable
from typing import Any, Self

from plait import _core
from plait._devices.courier import courier, report_errors, wait_interruptibly

Callback = Callable[[Any], object]


class Future(concurrent.futures.Future[Any]):
    """It can't be cancelled, because later statements already count on the call."""

    def __init__(self, call: _core.CallHandle, callback: Callback | None) -> None:
        super().__init__()
        self.set_running_or_notify_cancel()
        self._call = call
        self._callback = callback
        self._called_back = None if callback is None else threading.Event()
        self._process = os.getpid()

    def done(self) -> bool:
        if self._call.is_over():
            self.exception()  # The courier is on its way.
        return super().done()

    def result(self, timeout: float | None = None) -> Any:
        """The C function's return value. Outside a callback, it also waits for the call's own."""
        self.wait(timeout)
        return super().result()

    def exception(self, timeout: float | None = None) -> BaseException | None:
        wait_interruptibly(self._is_complete_within, timeout)
        return super().exception()

    def add_done_callback(self, fn: Callable[[Self], object]) -> None:
        if self.done():
            super().add_done_callback(lambda _: fn(self))
        else:
            super().add_done_callback(lambda _: courier.call(functools.partial(fn, self)))

    def wait(self, timeout: float | None = None) -> None:
        """Waits for the call, and for its callback if that can run meanwhile."""
        if self._called_back is None or self._process != os.getpid() or courier.is_this_thread():
            wait_interruptibly(self._is_complete_within, timeout)
        else:
            wait_interruptibly(self._has_called_back_within, timeout)

    def arrive(self) -> None:
        self._complete()
        if self._callback is not None:
            courier.call(self._call_back)

    def abandon(self) -> None:
        # Its lock, waiters and callbacks are the parent's.
        concurrent.futures.Future.__init__(self)
        self._complete()

    def _is_complete_within(self, seconds: float) -> bool:
        try:
            super().exception(seconds)
        except TimeoutError:
            self._call.post_if_lost()  # After a fault, a GPU's stream posts nothing.
            return False
        return True

    def _has_called_back_within(self, seconds: float) -> bool:
        assert self._called_back is not None
        self._call.post_if_lost()
        return self._called_back.wait(seconds)

    def _complete(self) -> None:
        try:
            self.set_result(self._call.result())
        except RuntimeError as error:
            self.set_exception(error.with_traceback(None))

    def _call_back(self) -> None:
        callback, self._callback = self._callback, None
        assert callback is not None and self._called_back is not None
        try:
            report_errors(lambda: callback(self._call.result()))
        finally:
            self._called_back.set()


def submit(start: Callable[[_core.CallHandle], None], callback: Callback | None) -> Future:
    if callback is not None and not callable(callback):
        raise TypeError(f"callback must be callable, not {callback!r}")
    courier.prepare()
    number = next(courier.numbers)
    call = _core.CallHandle(number)
    future = Future(call, callback)
    is_delivered = courier.is_running()
    try:
        if is_delivered:
            courier.expected[number] = future
        start(call)
    except BaseException:
        if not call.is_queued():
            courier.expected.pop(number, None)
        raise
    courier.note_call()
    if call.is_queued() and is_delivered:
        return future
    if callback is not None and is_delivered:
        _core.post_number(number)  # That puts its callback behind those of earlier calls.
        future.wait()
    else:
        courier.expected.pop(number, None)
        future.arrive()
    return future
