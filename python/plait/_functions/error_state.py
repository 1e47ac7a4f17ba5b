"""Floating-point errors, which plait reports only to a program that asks for them.

NumPy keeps the modes, so they govern its code too. plait adds which errors were asked for, since
NumPy's default of "warn" is not a request.
"""

from __future__ import annotations

import contextlib
import contextvars
import sys
import warnings
from typing import Any

import numpy
from numpy import geterrcall as geterrcall, seterrcall as seterrcall

from plait import _core

__all__ = ["errstate", "geterr", "geterrcall", "seterr", "seterrcall"]

# Each error's bit, as the core and NumPy number them, and its name in messages.
_ERRORS = {
    "divide": (1, "divide by zero"),
    "over": (2, "overflow"),
    "under": (4, "underflow"),
    "invalid": (8, "invalid value"),
}

_asked = contextvars.ContextVar("plait.errstate", default=0)


class _Unasked(str):
    """A mode that no program asked plait for. Handing it back to `seterr` doesn't ask either."""

    __slots__ = ()


def _ask(modes: dict[str, Any]) -> contextvars.Token[int]:
    asked = _asked.get()
    for error, (bit, _) in _ERRORS.items():
        mode = modes.get(error) or modes.get("all")
        if mode is not None:
            asked = asked & ~bit if mode == "ignore" or type(mode) is _Unasked else asked | bit
    if asked:
        _core._watch_errors(_asked)
    return _asked.set(asked)


def geterr() -> dict[str, str]:
    """How each kind of floating-point error is handled. plait ignores those not asked for."""
    modes: dict[str, Any] = dict(numpy.geterr())
    asked = _asked.get()
    return {
        error: modes[error] if asked & bit else _Unasked(modes[error])
        for error, (bit, _) in _ERRORS.items()
    }


def seterr(
    all: str | None = None,
    divide: str | None = None,
    over: str | None = None,
    under: str | None = None,
    invalid: str | None = None,
) -> dict[str, str]:
    """Sets how floating-point errors are handled, in plait and NumPy. Returns the old settings.

    Each is "ignore", "warn", "raise", "call", "print" or "log".
    """
    modes: dict[str, Any] = {
        "all": all,
        "divide": divide,
        "over": over,
        "under": under,
        "invalid": invalid,
    }
    old = geterr()
    numpy.seterr(**modes)
    _ask(modes)
    return old


class errstate(contextlib.ContextDecorator):
    """Sets how floating-point errors are handled, for a block or a decorated function.

    It takes the keywords of `seterr`, and `call`, which is what `seterrcall` takes.
    """

    def __init__(self, **settings: Any) -> None:
        self._settings = settings
        self._numpy_state = numpy.errstate(**settings)

    def __enter__(self) -> None:
        self._numpy_state.__enter__()
        self._token = _ask(self._settings)

    def __exit__(self, *exception: Any) -> None:
        _asked.reset(self._token)
        self._numpy_state.__exit__(*exception)

    def _recreate_cm(self) -> errstate:
        """A decorated function may run on several threads at once, or call itself."""
        return errstate(**self._settings)


def report(errors: int, operation: str) -> None:
    """The core calls this from the statement that met the errors."""
    modes: dict[str, Any] = dict(numpy.geterr())
    handler: Any = numpy.geterrcall()
    for error, (bit, title) in _ERRORS.items():
        mode = modes[error] if errors & bit & _asked.get() else "ignore"
        message = f"{title} encountered in {operation}"
        if mode in ("call", "log") and handler is None:
            raise NameError(f"{message}, and the mode is {mode!r}, but seterrcall has set nothing")
        match mode:
            case "warn":
                warnings.warn(message, RuntimeWarning, stacklevel=2)
            case "raise":
                raise FloatingPointError(message)
            case "call":
                handler(title, errors)
            case "print":
                print(f"Warning: {message}", file=sys.stderr)
            case "log":
                handler.write(f"Warning: {message}\n")
