"""`a[i]` stays a view of `a` when `vmap` or `jit` lets `i` vary."""

import numpy
import pytest

import plait
from harness import assert_same


def through_the_view(xp, data, i):
    a = data.copy()
    a[i][1] = -1.0
    row = a[i]
    row *= 2
    return a, row.copy()


def through_the_array(xp, data, i):
    a = data.copy()
    row = a[i]
    a[:, 0] = 7.0
    return a, row + 0


def two_views_of_one_row(xp, data, i):
    a = data.copy()
    first, second = a[i], a[i, ::-1]
    first[0] = 5.0
    second[0] += 1
    return a, first + second


def a_view_of_a_view(xp, data, i):
    a = xp.stack([data, data + 1, data + 2])
    a[i][i][2:] = 0
    return (a,)


def an_array_of_constants(xp, data, i):
    a = xp.zeros((3, 4))
    row = a[i]
    a[1, 1] = 3.0
    a += 1
    row += data[0]
    a[i] += 1
    return a, row.copy()


PROGRAMS = [
    through_the_view,
    through_the_array,
    two_views_of_one_row,
    a_view_of_a_view,
    an_array_of_constants,
]
DATA = numpy.arange(12.0).reshape(3, 4)
ROWS = numpy.array([2, 0, 1, -1])


@pytest.mark.parametrize("program", PROGRAMS)
def test_under_jit(program):
    jitted = plait.jit(lambda data, i: program(plait, data, i))
    for got, want in zip(plait.array(ROWS), ROWS, strict=True):
        assert_same(jitted(plait.array(DATA), got), program(numpy, DATA, want))


@pytest.mark.parametrize("program", PROGRAMS)
def test_under_vmap(program):
    got = plait.vmap(lambda i: program(plait, plait.array(DATA), i))(plait.array(ROWS))
    each = [program(numpy, DATA, i) for i in ROWS]
    assert_same(got, tuple(numpy.stack(outputs) for outputs in zip(*each, strict=True)))
