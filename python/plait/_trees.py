"""Trees: any nesting of tuples, lists and dicts. Everything else is a leaf."""

from collections.abc import Callable, Iterator
from typing import Any


def leaves(tree: object) -> Iterator[object]:
    if isinstance(tree, tuple | list | dict):
        for branch in tree.values() if isinstance(tree, dict) else tree:
            yield from leaves(branch)
    else:
        yield tree


def map_leaves(function: Callable[[Any], Any], tree: Any) -> Any:
    """Subclasses other than named tuples count as leaves here, since they can't be rebuilt."""
    kind = type(tree)
    if kind is tuple or kind is list:
        return kind(map_leaves(function, branch) for branch in tree)
    if kind is dict:
        return {key: map_leaves(function, branch) for key, branch in tree.items()}
    if isinstance(tree, tuple) and hasattr(kind, "_make"):
        return kind._make(map_leaves(function, branch) for branch in tree)
    return function(tree)
