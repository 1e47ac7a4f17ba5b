"""Arrays as text. NumPy does the work, so its print options apply."""

from plait import _core
from plait._fallback import to_numpy


def array_repr(array: _core.ndarray) -> str:
    return repr(to_numpy(array))


def array_str(array: _core.ndarray) -> str:
    return str(to_numpy(array))


def array_format(array: _core.ndarray, spec: str) -> str:
    return format(to_numpy(array), spec)
