"""Chooses the order in which `einsum` contracts its operands, two at a time.

An order is a list of pairs of numbers. Operands are numbered from 0, and each product takes the
next number.
"""

from __future__ import annotations

import functools
import itertools
import math
import operator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence

    from plait._functions.einsum_subscripts import Equation

Order = list[tuple[int, int]]
_Group = frozenset[int]  # The operands that have gone into one product.

# Trying every order takes 3 ** count steps, which for this many is about a millisecond.
_MOST_OPERANDS_TO_SEARCH = 6

# The time to write an element and read it back, in multiplications by BLAS.
_STORING_COST = 16


def _size(labels: Iterable[str], lengths: Mapping[str, int]) -> int:
    return math.prod(lengths[label] for label in labels)


class _Search:
    def __init__(self, equation: Equation) -> None:
        self._equation = equation
        self._everything = frozenset(range(len(equation.terms)))
        self._labels = functools.cache(self._find_labels)
        self._best = functools.cache(self._find_best)

    def _find_labels(self, group: _Group) -> set[str]:
        """The labels of a group's product: those that the output or another operand needs."""
        terms = self._equation.terms
        needed = set(self._equation.output).union(*(terms[i] for i in self._everything - group))
        return needed & set().union(*(terms[i] for i in group))

    def _size(self, group: _Group) -> int:
        return _size(self._labels(group), self._equation.lengths)

    def _cost(self, a: _Group, b: _Group) -> int:
        multiplications = _size(self._labels(a) | self._labels(b), self._equation.lengths)
        return multiplications + _STORING_COST * self._size(a | b)

    def _find_best(self, group: _Group) -> tuple[int, list[tuple[_Group, _Group]]]:
        """The least cost of a group's product, and the merges that achieve it."""
        first, *others = sorted(group)
        choices = []
        for count in reversed(range(len(others))):
            for companions in itertools.combinations(others, count):
                a = frozenset((first, *companions))
                b = group - a
                (a_cost, a_merges), (b_cost, b_merges) = self._best(a), self._best(b)
                choices.append((a_cost + b_cost + self._cost(a, b), [*a_merges, *b_merges, (a, b)]))
        return min(choices, key=operator.itemgetter(0), default=(0, []))

    def _rank(self, pair: tuple[_Group, _Group]) -> tuple[bool, int, int]:
        """Outer products come last, and products that shrink the data most come first."""
        a, b = pair
        growth = self._size(a | b) - self._size(a) - self._size(b)
        return self._labels(a).isdisjoint(self._labels(b)), growth, self._cost(a, b)

    def merges(self) -> list[tuple[_Group, _Group]]:
        if len(self._everything) <= _MOST_OPERANDS_TO_SEARCH:
            return self._best(self._everything)[1]
        groups = [frozenset({operand}) for operand in sorted(self._everything)]
        rank, merges = functools.cache(self._rank), []
        while len(groups) > 1:
            a, b = min(itertools.combinations(groups, 2), key=rank)
            groups = [*(group for group in groups if group not in (a, b)), a | b]
            merges.append((a, b))
        return merges


def good_order(equation: Equation) -> Order:
    """The cheapest order for a few operands, and a greedy one for many."""
    count = len(equation.terms)
    if count <= 2:
        return [(0, 1)] if count == 2 else []
    numbers = {frozenset({operand}): operand for operand in range(count)}
    order = []
    for a, b in _Search(equation).merges():
        order.append((numbers[a], numbers[b]))
        numbers[a | b] = len(numbers)
    return order


def order_of_path(path: Sequence[tuple[int, ...]], count: int) -> Order | None:
    """The order that a path of `einsum_path` describes, or None if it isn't made of pairs."""
    waiting, order = list(range(count)), []
    for step in path:
        if not step or len(set(step) & set(range(len(waiting)))) != len(step):
            raise ValueError(f"einsum: the step {step} doesn't fit {len(waiting)} operands")
        taken = [waiting[position] for position in step]
        waiting = [number for number in waiting if number not in taken]
        for other in taken[1:]:
            order.append((taken[0], other))
            taken[0] = count + len(order) - 1
        waiting.append(taken[0])
    if len(waiting) != 1:
        raise RuntimeError(f"einsum: the path {list(path)} leaves {len(waiting)} operands, not 1")
    return order if all(len(step) <= 2 for step in path) else None
