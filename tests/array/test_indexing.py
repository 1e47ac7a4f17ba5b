"""Basic indexing, and writing one value through a mask."""

import itertools
import random

import pytest

import plait
from harness import DTYPES, outcome, raised, ramp, same_as_numpy


def random_index(rng):
    def bound():
        return rng.choice([None, rng.randint(-6, 6)])

    def item():
        steps = [None, None, 1, 2, 3, -1, -2]
        kinds = [rng.randint(-4, 3), slice(bound(), bound(), rng.choice(steps)), None, ...]
        return rng.choices(kinds, weights=[4, 5, 1, 1])[0]

    return tuple(item() for _ in range(rng.randint(0, 4)))


@pytest.mark.parametrize("seed", range(10))
@same_as_numpy
def test_random_indices_select_what_numpy_selects(xp, seed):
    rng, seen = random.Random(seed), []
    for _ in range(200):
        a = ramp(xp, *(rng.randint(0, 5) for _ in range(rng.randint(0, 3))))
        index = random_index(rng)
        result = outcome(a.__getitem__, index)
        if not isinstance(result, type):
            result = result.copy(), xp.isscalar(result), result.size and result.strides
        seen.append((result, outcome(a.__setitem__, index, -7), a))
    return seen


@same_as_numpy
def test_extreme_slices_are_clipped(xp):
    a = ramp(xp, 5)
    bounds = [None, 0, 4, 5, -5, -6, 2**63 - 1, -(2**63), 10**30, -(10**30)]
    steps = [1, -1, 7, -7, 2**63 - 1, -(2**63), 10**30]
    return [
        a[start:stop:step] + 0 for start, stop, step in itertools.product(bounds, bounds, steps)
    ]


@same_as_numpy
def test_bad_indices_raise_and_change_nothing(xp):
    a = ramp(xp, 2, 3)
    bad = [2, (0, -4), (0, 0, 0), (..., ...), slice(None, None, 0), -(2**63), (None,) * 63]
    return [(raised(a.__getitem__, i), raised(a.__setitem__, i, 1)) for i in bad], a


def test_an_index_error_names_the_index_axis_and_size():
    with pytest.raises(IndexError, match="index -4 is out of bounds for axis 1 with size 3"):
        plait.ones((2, 3))[0, -4]


@same_as_numpy
def test_an_element_does_not_see_later_writes(xp, n):
    a = ramp(xp, n) + 1
    element, view = a[3], a[3, ...]
    a[3] = 99
    a[0], a[1] = a[1], a[0]
    a[2] = a[3, ...]
    return element, view, a


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
@same_as_numpy
def test_a_number_is_stored_or_refused_as_in_numpy(xp, dtype):
    def stored(number):
        a = xp.zeros(2, dtype)
        return outcome(a.__setitem__, 1, number), a

    return [stored(x) for x in (True, 7, -1, 300, 2.75, 2**63, 1j, float("nan"), float("inf"))]


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
@same_as_numpy
def test_a_scalar_of_another_type_is_cast(xp, dtype):
    a = xp.zeros(3, dtype)
    a[0], a[1], a[2] = xp.array([2.75])[0], xp.array([5], "int8")[0], xp.array(True)
    return a


@same_as_numpy
def test_a_scalar_that_a_signed_integer_cannot_hold_is_refused(xp):
    a = xp.zeros(1, "int8")
    values = [xp.array([x])[0] for x in (300, float("nan"), float("inf"))]
    return [raised(a.__setitem__, 0, value) for value in values], a


@same_as_numpy
def test_an_element_refuses_a_sequence(xp):
    a = xp.zeros(3)
    return raised(a.__setitem__, 0, xp.ones(2)), a


@same_as_numpy
def test_a_mask_selects_along_the_leading_axes(xp, n):
    a = ramp(xp, n, 2, 3)
    before = a + 1
    a[a > 400] = 0.5
    a[a[:, 0, 0] < 0] = a[0, 0, 0]
    a[a[:, :, 1] % 3 == 0] = xp.array(2)
    a[::-1][a[:, 1, 2] > 100] = -1
    return a, before


@same_as_numpy
def test_a_mask_is_read_before_it_is_written(xp, n):
    a = ramp(xp, n) > 0
    a[a[::-1] if xp is plait else a[::-1].copy()] = False  # NumPy itself misses this overlap.
    return a


@same_as_numpy
def test_a_mask_does_not_broadcast(xp):
    a = ramp(xp, 2, 3)
    shapes = [(3,), (1,), (2, 1), (1, 3), (2, 3, 1), (0,)]
    return [outcome(a.__setitem__, xp.ones(shape, bool), 0) for shape in shapes], a
