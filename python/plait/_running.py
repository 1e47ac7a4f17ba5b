"""Finishing pending work, looking at it, and the threads that do it."""

from plait import _core
from plait.tree import leaves


def eval(*trees: object) -> None:
    """Computes now every array in the given tuples, lists and dicts. Only timing needs this."""
    _core.evaluate(trees)


def explain(*arrays: object) -> str:
    """Describes the loops that `eval` would run, with their inputs and the bytes that they move."""
    return _core.explain(leaves(arrays))


# Unlike the extension's functions these pickle, and so can be run in a pool of processes.
def get_num_threads() -> int:
    """The most threads that work on one loop."""
    return _core.get_num_threads()


def set_num_threads(n: int) -> None:
    """Sets the most threads that work on one loop."""
    _core.set_num_threads(n)
