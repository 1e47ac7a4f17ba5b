"""What the functions of `plait.linalg` share."""

from numpy.linalg import LinAlgError

from plait._core import ndarray
from plait._functions.arguments import Function, composition


def linalg_function(function: Function) -> Function:
    return composition(function, "linalg")


def check_square(name: str, a: ndarray) -> None:
    if a.ndim < 2 or a.shape[-1] != a.shape[-2]:
        raise LinAlgError(f"{name}: the last two axes must be square, but the shape is {a.shape}")
