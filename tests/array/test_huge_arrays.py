"""Arrays of more than 2**31 elements work. These need 7 GB, so PLAIT_TEST_HUGE=1 turns them on.

The array is zero but for a few marks, on both sides of 2**31, so every answer is known.
"""

import os

import numpy
import pytest

import plait

pytestmark = pytest.mark.skipif(
    os.environ.get("PLAIT_TEST_HUGE") != "1", reason="needs 7 GB; set PLAIT_TEST_HUGE=1"
)

ROWS, COLUMNS = 2**16 + 1, 2**15 + 3
SIZE = ROWS * COLUMNS
MARKS = {5: 3, 2**31 - 1: 1, 2**31: 2, 2**31 + 77: 9, SIZE - 2: -4}
PLACES, VALUES = list(MARKS), list(MARKS.values())


@pytest.fixture
def x():
    array = plait.zeros(SIZE, "int8")
    for place, value in MARKS.items():
        array[place] = value
    return array


def marks_in(array):
    """As NumPy sees them."""
    values = numpy.asarray(array).reshape(-1)
    return {int(place): int(values[place]) for place in numpy.flatnonzero(values != 0)}


def test_elementwise_loops_reach_every_element(x):
    assert marks_in((x + 1) * 2 - 2) == {place: 2 * value for place, value in MARKS.items()}
    assert marks_in(x[::-1].copy()) == {SIZE - 1 - place: value for place, value in MARKS.items()}


def test_reductions_count_beyond_32_bits(x):
    assert (x.sum(), x.max(), x.min(), (x + 1).sum()) == (11, 9, -4, SIZE + 11)
    assert (plait.count_nonzero(x == 0), x.mean()) == (SIZE - len(MARKS), 11 / SIZE)
    assert (x.argmax(), x.argmin(), (x > 3).argmax()) == (2**31 + 77, SIZE - 2, 2**31 + 77)
    assert plait.arange(SIZE).sum() == SIZE * (SIZE - 1) // 2


def test_a_matrix_is_reduced_along_either_axis(x):
    for axis, (length, place_of) in enumerate([(COLUMNS, numpy.mod), (ROWS, numpy.floor_divide)]):
        want = numpy.bincount(place_of(PLACES, COLUMNS), VALUES, length)
        assert x.reshape(ROWS, COLUMNS).sum(axis=axis).tolist() == want.tolist()


def test_indices_and_masks_read_beyond_32_bits(x):
    assert x[plait.array(PLACES)].tolist() == x[x != 0].tolist() == VALUES
    assert plait.nonzero(x)[0].tolist() == PLACES
    assert x[2**31 :: 77][:2].tolist() == [2, 9] and x[:: 2**31].tolist() == [0, 2]
    assert x.reshape(ROWS, COLUMNS)[divmod(plait.array(PLACES), COLUMNS)].tolist() == VALUES


def test_writes_land_beyond_32_bits(x):
    x[x < 0] = 0
    x[plait.array([2**31 + 1])] = 7
    plait.add.at(x, [2**31, 2**31], 1)
    x[1:] = x[:-1]
    assert marks_in(x) == {6: 3, 2**31: 1, 2**31 + 1: 4, 2**31 + 2: 7, 2**31 + 78: 9}


def test_a_scan_carries_on_beyond_32_bits(x):
    totals = numpy.asarray(x.cumsum(dtype="int8"))
    assert totals[PLACES].tolist() == numpy.cumsum(VALUES).tolist()
    assert numpy.count_nonzero(totals) == SIZE - PLACES[0]


def test_sorting_and_searching_reach_every_element(x):
    x.sort()
    assert marks_in(x) == {0: -4, SIZE - 4: 1, SIZE - 3: 2, SIZE - 2: 3, SIZE - 1: 9}
    assert plait.searchsorted(x, plait.array([0, 2], "int8")).tolist() == [1, SIZE - 3]


def test_a_product_runs_along_the_whole_length(x):
    assert x @ x == sum(value * value for value in VALUES)
