"""Functions of `scipy.special`, for real arguments. They fuse and have derivatives.

Floats keep their type, and integers become float64.
"""

import typing as _typing

from plait import _core, _fallback

if _typing.TYPE_CHECKING:
    from numpy.typing import ArrayLike

__all__ = ["erf", "erfc", "expit", "logit"]


def _apply(name: str, x: "ArrayLike", out: _core.ndarray | None) -> _core.ndarray:
    if isinstance(x, _fallback.Recorder):
        result = x._plait_record(name, (x,), {"out": out})
    elif _core.is_symbolic(x) or _core.is_symbolic(out):
        result = _fallback.offer_to_trace(f"_{name}", (x,), {"out": out})
    else:
        result = getattr(_core, f"_{name}")(x, out)
    return _typing.cast("_core.ndarray", result)


def erf(x: "ArrayLike", /, out: _core.ndarray | None = None) -> _core.ndarray:
    """The error function: `2 / sqrt(pi)` times the integral of `exp(-t**2)` from 0 to `x`."""
    return _apply("erf", x, out)


def erfc(x: "ArrayLike", /, out: _core.ndarray | None = None) -> _core.ndarray:
    """`1 - erf(x)`, accurate where that is small."""
    return _apply("erfc", x, out)


def expit(x: "ArrayLike", /, out: _core.ndarray | None = None) -> _core.ndarray:
    """The logistic function `1 / (1 + exp(-x))`, without overflow."""
    return _apply("expit", x, out)


def logit(p: "ArrayLike", /, out: _core.ndarray | None = None) -> _core.ndarray:
    """`log(p / (1 - p))`, the inverse of `expit`. It is NaN outside [0, 1]."""
    return _apply("logit", p, out)
