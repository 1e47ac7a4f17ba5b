"""Arrays as text. NumPy does the work, so its print options apply."""

from plait import _core
from plait._fallback import to_numpy


def _describe(array: _core.ndarray) -> str:
    """An array whose values vary under `vmap` or `jit` has only a type and a shape to show."""
    return f"traced(shape={array.shape}, dtype={array.dtype})"


def array_repr(array: _core.ndarray) -> str:
    if _core.is_abstract(array):
        return _describe(array)
    return repr(to_numpy(array, "repr()", is_decision=True))


def array_str(array: _core.ndarray) -> str:
    if _core.is_abstract(array):
        return _describe(array)
    return str(to_numpy(array, "str()", is_decision=True))


def array_format(array: _core.ndarray, spec: str) -> str:
    if not spec and _core.is_abstract(array):
        return _describe(array)
    return format(to_numpy(array, "format()", is_decision=True), spec)
