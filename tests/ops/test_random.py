"""The counter-based generator behind dropout."""

import numpy
import pytest

import plait
from harness import assert_same

COUNT = 1 << 16
SIGMAS = 4.5  # A fair generator stays within this many standard deviations in all of these checks.


def draw(keys, counters):
    keys, counters = (plait.array(numbers, "uint64") for numbers in (keys, counters))
    return numpy.array(plait._core.random_uniform(keys, counters))


def assert_evenly_spread(cells, cell_count):
    """Pearson's statistic is neither too large nor too small."""
    counts = numpy.bincount(cells.astype(int), minlength=cell_count)
    assert len(counts) == cell_count
    statistic = ((counts - counts.mean()) ** 2).sum() / counts.mean()
    assert abs(statistic - (cell_count - 1)) < SIGMAS * (2 * cell_count) ** 0.5


@pytest.mark.parametrize("fixed", [0, 1, 2**63, 2**64 - 1])
def test_values_are_uniform_along_counters_and_along_keys(fixed):
    for values in (draw(fixed, range(COUNT)), draw(range(COUNT), fixed)):
        assert values.dtype == numpy.float32
        assert 0 <= values.min() <= values.max() < 1
        assert_evenly_spread(values * 256, 256)
        assert_evenly_spread(values * 2**24 % 256, 256)


@pytest.mark.parametrize("bit", range(64))
def test_one_changed_bit_of_key_or_counter_gives_an_independent_value(bit):
    counters = numpy.arange(COUNT, dtype="uint64")
    counters = counters[counters >> bit & 1 == 0]
    cells = numpy.floor(draw(7, counters) * 16) * 16
    for others in (draw(7 ^ 1 << bit, counters), draw(7, counters ^ 1 << bit)):
        assert_evenly_spread(cells + numpy.floor(others * 16), 256)


@pytest.mark.parametrize("instruction_set", plait._core.available_instruction_sets())
def test_value_depends_on_key_and_counter_alone(instruction_set):
    expected = draw(5, range(COUNT))
    previous = plait._core.instruction_set()
    plait._core.use_instruction_set(instruction_set)
    try:
        for count in (*range(1, 20), COUNT // 2):
            assert_same(draw(5, range(count, 2 * count)), expected[count : 2 * count])
    finally:
        plait._core.use_instruction_set(previous)
