"""Generated loop kernels give NumPy's results, whichever schedule a loop gets.

Each new kernel takes a while to compile, so a test runs one program on many shapes.
"""

import numpy
import pytest

import plait
from backend.gpu.costly import costly, costly_cases
from harness import assert_same, ramp

FILLING = 600_000  # Elements enough for the schedules that fill a large card.


@pytest.fixture
def check(accelerator):
    """Runs `program(xp, *arrays)` with NumPy and on the device, and compares the results."""

    def run(program, *arrays, **tolerance):
        moved = [plait.array(array).to_device(accelerator) for array in arrays]
        got = program(plait, *moved)
        got = got if isinstance(got, tuple) else (got,)
        plait.eval(got)
        want = program(numpy, *(array.copy() for array in arrays))
        want = want if isinstance(want, tuple) else (want,)
        assert_same([x.to_device("cpu") for x in got], list(want), **tolerance)

    return run


def whole(*shape, dtype="float32", span=19):
    """Small whole numbers, whose sums are exact in any order."""
    return ramp(numpy, *shape, dtype=dtype, step=7919, span=1009) % span - span // 2


def noise(*shape, dtype="float32"):
    return numpy.random.default_rng(len(shape)).uniform(-3, 3, shape).astype(dtype)


@pytest.mark.parametrize("size", [1, 257, FILLING + 4, FILLING + 1])
def test_element_wise_loops_cover_every_length(check, size):
    check(lambda xp, a, b: a * b + 2.5, noise(size), whole(size))


def test_operands_of_different_widths_share_a_pack(check):
    def program(xp, a, b, c):
        total = a * b + c
        return total, total > 0

    check(program, *(whole(FILLING, dtype=name) for name in ("int8", "float16", "float32")))


def test_strides_may_be_negative_zero_or_short(check):
    def program(xp, a, b, c):
        return a[::-1, :, ::-1] * b[:, None, :] - c[None, ::2, None]

    for rows in (401, 503):
        check(program, noise(rows, 500, 3), noise(rows, 3), noise(1000))


@costly
def test_many_axes_that_cannot_be_merged(check):
    axes = 12
    check(lambda xp, a, b: a + b.transpose(), noise(*[2] * axes), whole(*[2] * axes))


def test_transposed_operands_are_read_in_strips(check):
    for rows, columns in [(700, 1024), (1001, 620)]:
        check(lambda xp, a, b: a + b.T, noise(rows, columns), noise(columns, rows))


def test_elements_need_no_alignment(check):
    def program(xp, memory):
        source = memory[1:4001].view("float32")
        target = memory[4002:8002].view("int32")
        target[...] = source > 0
        return memory

    memory = numpy.zeros(8003, "uint8")
    memory[1:4001] = noise(1000).view("uint8")
    check(program, memory)


def test_an_update_in_place_reads_each_element_before_it_is_written(check):
    def program(xp, a):
        a[:, 4:] += 1
        return a

    check(program, whole(601, 1004))


def test_gathers_and_positions_fuse(check, accelerator):
    def program(xp, table, rows):
        counts = xp.arange(8) if xp is numpy else xp.arange(8, device=accelerator)
        return table[rows] * counts

    check(program, whole(50, 8, dtype="int64"), whole(FILLING // 8, dtype="int64"))


def test_hundreds_of_operands_and_constants_fit_one_kernel(check):
    def program(xp, *arrays):
        total = arrays[0]
        for number, array in enumerate(arrays[1:]):
            total = total + array if number % 8 else total - number
        return total

    check(program, *(whole(5000, dtype="int32") * number for number in range(160)))


@pytest.mark.parametrize(
    "shape",
    [
        (300, 7),
        (2, 400_004),
        *costly_cases((20_000, 40), (700, 1001), (70, 10_000), (1, FILLING + 1)),
    ],
)
def test_folds_along_rows_of_any_length(check, shape):
    check(lambda xp, a: (xp.sum(a, axis=1) + 1, xp.max(a, axis=1)), whole(*shape))


@pytest.mark.parametrize(
    "shape", [(7, 300), (1001, 700), *costly_cases((20, 40_000), (200_001, 3))]
)
def test_folds_down_columns_of_any_length(check, shape):
    check(lambda xp, a: (xp.sum(a, axis=0) + 1, xp.min(a, axis=0)), whole(*shape))


@costly
@pytest.mark.parametrize("axes", [(0, 2), (1, 3)])
def test_folds_along_axes_that_lie_apart(check, axes):
    check(lambda xp, a: xp.sum(a, axis=axes), whole(33, 21, 35, 28, dtype="int16"))


@costly
def test_long_sums_keep_their_precision(check):
    tenths = numpy.full((1_000_000, 4), 0.1, "float32")
    for axis, count in [(0, 1_000_000), (None, 4_000_000)]:

        def program(xp, a, axis=axis, count=count):
            if xp is plait:
                return xp.sum(a, axis=axis)
            return xp.full_like(xp.sum(a, axis=axis), count * float(a[0, 0]))

        check(program, tenths, rtol=1e-6)


@pytest.mark.parametrize("axis", [1, *costly_cases(0)])
def test_the_first_extreme_or_nan_wins_across_lanes_and_parts(check, axis):
    lines = whole(4, 200_000)
    lines[1, [150_001, 70_003]] = numpy.nan
    lines[2] = -numpy.inf
    lines[3, -1] = 100
    check(lambda xp, a: xp.argmax(a, axis=axis), lines if axis else lines.T.copy())


@costly
def test_complex_numbers_fold_and_are_constants(check):
    numbers = (whole(3, 5000) + 1j * whole(3, 5000, span=7)).astype("complex64")
    check(lambda xp, a: xp.sum(a * (2 - 1j), axis=1), numbers)


@pytest.mark.parametrize("shape", [(600, 1000), *costly_cases((300, 10), (700, 1001), (80, 8192))])
def test_softmax_keeps_rows_of_any_length(check, shape):
    def softmax(xp, a):
        powers = xp.exp(a - xp.max(a, axis=-1, keepdims=True))
        return powers / xp.sum(powers, axis=-1, keepdims=True)

    check(softmax, noise(*shape), rtol=2e-6)


@costly
def test_the_lanes_of_a_row_agree_on_the_greater_of_two_zeros(accelerator):
    zeros = plait.array(numpy.resize(numpy.float32([0.0, -0.0]), (200, 32)), device=accelerator)
    signs = numpy.asarray(plait.copysign(zeros + 1, zeros.max(axis=1, keepdims=True)))
    assert (signs == signs[:, :1]).all()


def test_a_row_program_stores_values_for_each_row_and_in_place(check):
    def program(xp, a):
        first = xp.argmin(a, axis=-1, keepdims=True)
        a -= xp.max(a, axis=-1, keepdims=True) * first
        return a, first

    check(program, whole(3, 300, 768, dtype="float64"))


@pytest.mark.parametrize("shape", [(20, 300), *costly_cases((3000, 260), (70_000, 10))])
def test_whole_rows_and_columns_fold_together(check, shape):
    def program(xp, a):
        centred = a - xp.max(a, axis=1, keepdims=True)
        return xp.sum(centred, axis=0) * 2, xp.sum(centred, axis=1)

    check(program, whole(*shape))


def test_indices_take_64_bits_where_32_would_overflow(accelerator):
    counts = plait.arange(2**33, device=accelerator).reshape(2**11, 2**11, 2**11)
    corners = counts[::100, ::-70, ::30]  # Only these are ever computed.
    planes, rows, columns = numpy.ogrid[0:2048:100, 2047:-1:-70, 0:2048:30]
    want = (planes << 22) + (rows << 11) + columns
    assert_same((corners + 1).to_device("cpu"), want + 1)
    assert_same(corners.sum(axis=1).to_device("cpu"), want.sum(axis=1))
