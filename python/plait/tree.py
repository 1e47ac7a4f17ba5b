"""Trees: any nesting of tuples, named tuples, lists and dicts.

None is a tree with no leaves, and everything else is a leaf. A dict's leaves come in the order of
its sorted keys.
"""

import typing as _typing
from collections.abc import Callable as _Callable

from plait import _core

__all__ = ["leaves", "map"]


def leaves(
    tree: object, is_leaf: _Callable[[_typing.Any], bool] | None = None
) -> list[_typing.Any]:
    """The leaves, in a list. `is_leaf` picks out branches to leave whole."""
    return _core.flatten_tree(tree, is_leaf)[0]


def map(
    f: _Callable[..., _typing.Any],
    tree: object,
    *rest: object,
    is_leaf: _Callable[[_typing.Any], bool] | None = None,
) -> _typing.Any:
    """A tree like the first, of `f` of each leaf and of what the other trees have in its place."""
    first, structure = _core.flatten_tree(tree, is_leaf)
    others = [structure.branches_of(other, "tree.map: the trees differ") for other in rest]
    return structure.build([f(*row) for row in zip(first, *others, strict=True)])
