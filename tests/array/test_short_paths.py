"""The paths that skip the engine's general machinery give NumPy's results, up to their edges."""

import itertools
import operator

import numpy
import pytest

from harness import DTYPES, outcome, raised, ramp, same_as_numpy

INTEGER_OPERATORS = [
    "add",
    "sub",
    "mul",
    "truediv",
    "floordiv",
    "mod",
    "lshift",
    "rshift",
    "and_",
    "or_",
    "xor",
    "lt",
    "ge",
    "eq",
    "iadd",
    "ifloordiv",
    "imod",
    "ilshift",
    "irshift",
    "iand",
    "ior",
    "ixor",
]


@pytest.mark.parametrize("code", "bBhHiIlL")
@same_as_numpy
def test_integer_scalars_wrap_shift_and_divide_as_numpys_do(xp, code):
    limits = numpy.iinfo(code)
    edges = (limits.min, -7, -1, 0, 1, 5, limits.bits - 1, limits.bits, limits.max)
    numbers = [number for number in edges if number >= limits.min]
    scalars = list(xp.array(numbers, dtype=code))
    pairs = [
        *itertools.product(scalars, [*scalars, *numbers, limits.max + 1, -2]),
        *itertools.product(numbers, scalars),
    ]
    return {
        name: [outcome(getattr(operator, name), *pair) for pair in pairs]
        for name in INTEGER_OPERATORS
    }


@same_as_numpy
def test_a_byte_is_true_if_any_bit_is_set(xp):
    bytes_ = xp.array([0, 1, 2, 128], dtype="uint8")
    return [[bool(x) for x in bytes_.view(dtype)] for dtype in ("uint8", "int8", "bool")]


@pytest.mark.parametrize("dtype", ["int8", "float32", "float64", "complex128"])
@same_as_numpy(sizes=(1, 2, 37, 256, 257, 512, 513, 1024, 1025))
def test_columns_and_reversed_lines_are_operands_and_outputs(xp, n, dtype):
    m = ramp(xp, n, 4, dtype=dtype)
    sums = m[:, 0] + m[::-1, 1], xp.where(m[:, 2] != 3, m[:, 0], xp.broadcast_to(m[0, 3], n))
    m[:, 1] += m[:, 2]
    m[:, 0] -= m[::-1, 0]
    xp.multiply(sums[0], 2, out=m[::-1, 3])
    return sums, m


@same_as_numpy(sizes=(2, 37, 513, 514))
def test_a_line_may_be_updated_from_a_shifted_view_of_itself(xp, n):
    a, b = ramp(xp, n), ramp(xp, n)
    a[1:] += a[:-1]
    b[:-1] *= b[1:]
    return a, b


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int64", "float16", "float32", "complex64"])
@same_as_numpy(sizes=(1, 37, 256, 257, 512, 513))
def test_small_operands_of_different_types_are_promoted(xp, n, dtype):
    a, b = ramp(xp, n, dtype=dtype), ramp(xp, n, step=5)
    results = a + b, a[::-1] * b, a < b, xp.logical_and(a, b), a[:, None] - b[:, None]
    return results, outcome(operator.iadd, b, a), outcome(operator.iadd, a, b)


def mask_of(xp, pattern, n):
    positions, chances = numpy.arange(n), numpy.random.default_rng(n).random(n)
    masks = {
        "none": chances < 0,
        "all": chances >= 0,
        "sparse": chances < 0.01,
        "half": chances < 0.5,
        "runs": positions // 150 % 2 == 0,
        "odd bytes": (positions % 3 * 64 + positions % 2).astype("uint8"),
    }
    return xp.array(masks[pattern]).view(bool)


@pytest.mark.parametrize("pattern", ["none", "all", "sparse", "half", "runs", "odd bytes"])
@same_as_numpy(sizes=(129, 192, 32_769, 300_007))
def test_a_mask_selects_and_replaces_whatever_its_density(xp, n, pattern):
    a, mask = ramp(xp, n), mask_of(xp, pattern, n)
    selected = a[mask]
    a[mask] = selected[::-1] + 0.5
    return selected, a, xp.flatnonzero(mask)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
@same_as_numpy
def test_a_mask_moves_elements_of_every_type(xp, dtype):
    a, mask = ramp(xp, 6, 100, dtype=dtype)[1:], mask_of(xp, "runs", 500).reshape(5, 100)
    selected = a[mask]
    a[mask] = selected[::-1].copy()
    return selected, a


@same_as_numpy
def test_a_masked_write_leaves_earlier_reads_and_may_read_its_own_target(xp, n):
    a, flags = ramp(xp, n), ramp(xp, n) > 0
    before, count = a + 1, int(flags.sum())
    a[flags] = xp.arange(float(count))
    after = a * 2
    a[flags] = a[:count].copy()
    flags[flags] = xp.arange(count) % 2 == 0
    return before, after, a, flags


@same_as_numpy
def test_a_masked_write_of_the_wrong_length_changes_nothing(xp, n):
    a = ramp(xp, n)
    return raised(operator.setitem, a, a > 0, xp.zeros(n)), a
