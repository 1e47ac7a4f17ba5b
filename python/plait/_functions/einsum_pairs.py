"""Contracts two labelled arrays, as a matrix product or as one fused loop."""

from __future__ import annotations

import functools
import itertools
import math
from typing import TYPE_CHECKING, NamedTuple

from plait import _core

if TYPE_CHECKING:
    from collections.abc import Callable

    from plait._core import ndarray

    _Recipe = tuple[Callable[[ndarray, ndarray], ndarray], str]

# A stack of smaller matrices spends its time in stepping from one product to the next.
_SMALLEST_MATRIX_FOR_A_VECTOR = 25

# A sum this short becomes element-wise steps, which beat `matmul` up to a larger size.
_LONGEST_UNROLLED_SUM = 4
_SMALLEST_MATRIX_FOR_A_SHORT_VECTOR = 256

# A fused loop vectorises across a batch that is innermost in memory, but does every multiplication
# at the speed of a load. With more rows and columns than this, packing matrices for BLAS wins.
_WIDEST_FUSED_PRODUCT = 8


class _Factor(NamedTuple):
    """An operand's axes, all longer than 1 and each with a label of its own."""

    labels: str
    shape: tuple[int, ...]
    strides: tuple[int, ...]

    def lengths(self, labels: str) -> list[int]:
        return [self.shape[self.labels.index(label)] for label in labels]

    def size(self, labels: str) -> int:
        return math.prod(self.lengths(labels))

    def stride(self, label: str) -> int:
        return self.strides[self.labels.index(label)]

    def in_memory_order(self, labels: set[str]) -> str:
        chosen = (label for label in self.labels if label in labels)
        return "".join(sorted(chosen, key=lambda label: -abs(self.stride(label))))

    def innermost(self) -> str:
        return self.in_memory_order(set(self.labels))[-1]

    def can_merge(self, labels: str) -> bool:
        return all(
            self.stride(outer) == self.stride(inner) * self.size(inner)
            for outer, inner in itertools.pairwise(labels)
        )

    def places(self, labels: str) -> tuple[int, ...]:
        return tuple(map(labels.index, self.labels))


class _Roles(NamedTuple):
    """The labels, by their part in a stack of matrix products."""

    batch: str
    rows: str
    summed: str
    columns: str


def _roles(a: _Factor, b: _Factor, kept: str) -> _Roles:
    shared = set(a.labels) & set(b.labels)
    larger = max(a, b, key=lambda factor: math.prod(factor.shape))
    return _Roles(
        batch="".join(label for label in kept if label in shared),
        rows=a.in_memory_order(set(a.labels) - shared),
        summed=larger.in_memory_order(shared.difference(kept)),
        columns=b.in_memory_order(set(b.labels) - shared),
    )


def _suits_matmul(a: _Factor, b: _Factor, roles: _Roles) -> bool:
    if not roles.summed:
        return False
    if not roles.rows and not roles.columns:
        return not roles.batch and a.can_merge(roles.summed) and b.can_merge(roles.summed)
    if roles.rows and roles.columns:
        is_across_batch = a.innermost() in roles.batch and b.innermost() in roles.batch
        width = min(a.size(roles.rows), b.size(roles.columns))
        return not is_across_batch or width > _WIDEST_FUSED_PRODUCT
    # Each element of the matrix is read once, so a copy would cost more than the product.
    matrix, free = (a, roles.rows) if roles.rows else (b, roles.columns)
    is_short = matrix.size(roles.summed) <= _LONGEST_UNROLLED_SUM
    smallest = _SMALLEST_MATRIX_FOR_A_SHORT_VECTOR if is_short else _SMALLEST_MATRIX_FOR_A_VECTOR
    return (
        matrix.innermost() not in roles.batch
        and matrix.can_merge(free)
        and matrix.can_merge(roles.summed)
        and (not roles.batch or matrix.size(free + roles.summed) >= smallest)
    )


def _fused(a: _Factor, b: _Factor, roles: _Roles, kept: str) -> _Recipe:
    labels = kept + roles.summed
    a_places, b_places, ndim = a.places(labels), b.places(labels), len(labels)
    axes = tuple(range(len(kept), ndim))

    def run(x: ndarray, y: ndarray) -> ndarray:
        product = _core._relabel(x, a_places, ndim) * _core._relabel(y, b_places, ndim)
        return product.sum(axes, product.dtype) if axes else product

    return run, kept


def _as_matrices(
    factor: _Factor, batch: str, rows: str, columns: str
) -> Callable[[ndarray], ndarray]:
    axes = tuple(map(factor.labels.index, batch + rows + columns))
    shape = (*factor.lengths(batch), factor.size(rows), factor.size(columns))
    if axes == tuple(range(len(axes))) and shape == factor.shape:
        return lambda array: array
    return lambda array: array.transpose(axes).reshape(shape)


def _by_matmul(a: _Factor, b: _Factor, roles: _Roles) -> _Recipe:
    left = _as_matrices(a, roles.batch, roles.rows, roles.summed)
    right = _as_matrices(b, roles.batch, roles.summed, roles.columns)
    shape = (*a.lengths(roles.batch + roles.rows), *b.lengths(roles.columns))
    return lambda x, y: (left(x) @ right(y)).reshape(
        shape
    ), roles.batch + roles.rows + roles.columns


@functools.lru_cache(maxsize=1024)
def _recipe(a_axes: tuple[object, ...], b_axes: tuple[object, ...], kept: str) -> _Recipe:
    a, b = _Factor._make(a_axes), _Factor._make(b_axes)
    roles = _roles(a, b, kept)
    if not _suits_matmul(a, b, roles):
        return _fused(a, b, roles, kept)
    if roles.rows and roles.columns and kept[-1] in roles.rows:
        # The other way round, the result's last axis is the contiguous one.
        run, labels = _by_matmul(b, a, _roles(b, a, kept))
        return lambda x, y: run(y, x), labels
    return _by_matmul(a, b, roles)


def contract(
    a: ndarray, a_labels: str, b: ndarray, b_labels: str, kept: str
) -> tuple[ndarray, str]:
    """Sums the product over the labels that aren't in `kept`, each of which both arrays must have.

    Returns the result and its labels, which are those of `kept` in the order that came cheapest.
    """
    run, labels = _recipe((a_labels, a.shape, a.strides), (b_labels, b.shape, b.strides), kept)
    return run(a, b), labels
