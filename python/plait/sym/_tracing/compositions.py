"""Compositions for symbolic sizes. plait's own versions of these choose their steps by size."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy

from plait import _core
from plait._functions import einsum_plans, einsum_subscripts
from plait._functions.arguments import along, deliver, listed
from plait.sym._tracing.values import Size, Traced

if TYPE_CHECKING:
    from plait.sym._tracing.tracer import Tracer


def _contract(a: Traced, a_labels: str, b: Traced, b_labels: str, kept: str) -> tuple[Any, str]:
    """As `einsum_pairs.contract`, but always by a matrix product, which suits any sizes."""
    sizes = dict(zip(a_labels + b_labels, a.shape + b.shape, strict=True))
    batch = [label for label in kept if label in a_labels and label in b_labels]
    rows = [label for label in a_labels if label not in b_labels]
    summed = [label for label in a_labels if label not in kept]
    columns = [label for label in b_labels if label not in a_labels]

    def matrices(x: Traced, labels: str, *groups: list[str]) -> Any:
        axes = [labels.index(label) for group in groups for label in group]
        return x.transpose(axes).reshape([math.prod(map(sizes.__getitem__, g)) for g in groups])

    product = matrices(a, a_labels, batch, rows, summed) @ matrices(
        b, b_labels, batch, summed, columns
    )
    labels = "".join(batch + rows + columns)
    return product.reshape([sizes[label] for label in labels]), labels


def einsum(tracer: Tracer, *operands: Any, optimize: Any = False, dtype: Any = None) -> Any:
    subscripts, given = einsum_subscripts.split_arguments(operands)
    arrays: list[Any] = [tracer.as_array(operand) for operand in given]
    # The plan drops axes of length 1, which a free one must not be taken for.
    shapes = [
        tuple(max(n.samples[0], 2) if type(n) is Size else n for n in array.shape)
        for array in arrays
    ]
    plan = einsum_plans.plan_for(subscripts, None if optimize is False else (), *shapes)
    if plan.view is not None:
        return deliver(_core._relabel(arrays[0], plan.view, len(plan.shape)))
    common = numpy.dtype(dtype or numpy.result_type(*(array.dtype for array in arrays)))
    return deliver(einsum_plans.multiply_out(plan, arrays, common, _contract))


def tile(tracer: Tracer, A: Any, reps: Any) -> Any:
    array, counts = tracer.as_array(A), listed(reps)
    lengths = (1,) * (len(counts) - array.ndim) + array.shape
    pairs = list(zip([1] * (array.ndim - len(counts)) + counts, lengths, strict=True))
    once = array.reshape([n for length in lengths for n in (1, length)])
    spread = _core.broadcast_to(once, [n for pair in pairs for n in pair])
    return spread.copy().reshape([count * length for count, length in pairs])


def roll(tracer: Tracer, a: Any, shift: Any, axis: Any = None) -> Any:
    array: Any = tracer.as_array(a)
    if axis is None:
        return roll(tracer, array.ravel(), sum(listed(shift)), 0).reshape(array.shape)
    shifts, axes = listed(shift), listed(axis)
    for i in range(max(len(shifts), len(axes))):
        one = axes[i % len(axes)] % array.ndim
        cut = -shifts[i % len(shifts)] % array.shape[one]
        parts = array[along(one, slice(cut, None))], array[along(one, slice(cut))]
        array = _core.concatenate(parts, one)
    return array
