"""Trees of arrays: their leaves, and mapping over them."""

import collections
import operator

import pytest

from plait import tree

Point = collections.namedtuple("Point", "x y")


def test_leaves_skip_none_and_follow_sorted_keys():
    assert tree.leaves({"b": [1, None, (2, "text")], "a": Point(3, {})}) == [3, 1, 2, "text"]
    assert tree.leaves(None) == [] and tree.leaves(5) == [5]


def test_keys_that_cannot_be_sorted_stay_in_order():
    assert tree.leaves({"a": 1, 0: 2, None: 3}) == [1, 2, 3]


def test_map_keeps_each_type_of_branch_and_the_order_of_keys():
    given = {"z": Point(1, [2, None]), "a": collections.OrderedDict(q=(3,), p=4)}
    wanted = {"z": Point(-1, [-2, None]), "a": collections.OrderedDict(q=(-3,), p=-4)}
    assert repr(tree.map(operator.neg, given)) == repr(wanted)


def test_map_pairs_dicts_by_key_and_passes_deeper_branches_whole():
    paired = tree.map(lambda a, b: (a, b), {"x": 1, "y": 2}, {"y": [3, 4], "x": None})
    assert paired == {"x": (1, None), "y": (2, [3, 4])}


def test_is_leaf_stops_the_descent():
    assert tree.leaves([None, (1, 2)], is_leaf=lambda x: not isinstance(x, list)) == [None, (1, 2)]
    assert tree.map(sum, [(1, 2), (3,)], is_leaf=lambda x: isinstance(x, tuple)) == [3, 3]


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ({"w": [1]}, r"a list of 2 at \['w'\], found a list of 1"),
        ({"w": (1, Point(2, 3))}, r"a list of 2 at \['w'\], found a tuple of 2"),
        ({"w": [1, (2, 3)]}, r"a Point at \['w'\]\[1\], found a tuple of 2"),
        ({"v": [1, 2]}, r"keys \['w'\], found a dict with keys \['v'\]"),
        (7, "found a leaf"),
    ],
)
def test_a_mismatch_says_where_it_is(other, message):
    with pytest.raises(ValueError, match=message):
        tree.map(operator.add, {"w": [1, Point(2, 3)]}, other)


def test_a_tree_that_holds_itself_is_a_recursion_error():
    loop = []
    loop.append(loop)
    with pytest.raises(RecursionError):
        tree.leaves(loop)


def test_a_tree_that_shrinks_while_it_is_read_is_an_error():
    items = [1, 2, 3]
    with pytest.raises(IndexError):
        tree.leaves(items, is_leaf=lambda x: x == 1 and items.clear())
