"""Finishing pending work, and looking at it."""

from plait import _core
from plait.tree import leaves


def eval(*trees: object) -> None:
    """Computes now every array in the given tuples, lists and dicts. Only timing needs this."""
    _core.evaluate(trees)


def explain(*arrays: object) -> str:
    """Describes the loops that `eval` would run, with their inputs and the bytes that they move."""
    return _core.explain(leaves(arrays))
