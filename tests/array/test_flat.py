"""`array.flat` reads, writes and iterates in C order, whatever the layout."""

import numpy
import pytest

import plait
from harness import DEFERRED, assert_same, outcome, raised, ramp, same_as_numpy

VIEWS = ["m", "m.T", "m[::-1, 1::2]", "m[:, 2]", "m[None].transpose(2, 0, 1)"]
KEYS = """
0; -1; xp.array([2])[0]; numpy.int8(3); (1,); ...; s_[:]; s_[1::5]; s_[::-1]; s_[-2:0:-3]; s_[3:3]
[3, 0, -1]; []; xp.array([[1, 2], [3, 0]], "uint8"); xp.arange(a.size) % 3 == 1
""".strip().replace("\n", ";")


def each_key(xp, a):
    return [
        eval(key, {"xp": xp, "a": a, "numpy": numpy, "s_": numpy.s_}) for key in KEYS.split(";")
    ]


@pytest.mark.parametrize("view", VIEWS)
@same_as_numpy(sizes=(4, DEFERRED))
def test_reading_gives_copies(xp, n, view):
    a = eval(view, {"m": ramp(xp, n, 5) + 1})
    results = [a.flat[key] for key in each_key(xp, a)]
    a += 1
    return results, [xp.isscalar(result) for result in results]


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("value", ["7", "[1.5, 2, 3]", "m[:2]", "m.T.flat", "[]"])
@same_as_numpy(sizes=(4, DEFERRED))
def test_written_values_repeat_or_are_cut_to_fit(xp, n, view, value):
    results = []
    for key in each_key(xp, eval(view, {"m": ramp(xp, n, 5)})):
        m, source = ramp(xp, n, 5, dtype="int32"), eval(value, {"m": ramp(xp, n, 5, step=5)})
        before = m * 2
        results += [outcome(eval(view).flat.__setitem__, key, source), m, before]
    return results


@same_as_numpy
def test_assigning_to_flat_fills_the_array(xp, n):
    a, b, point = xp.zeros((n, 3)).T, xp.zeros((n, 2), "int8"), xp.array(1.0)
    a.flat, b.flat, point.flat = range(5), 2.5, [4, 5]
    square = xp.ones((9, 9)).T
    square.flat[::10] += 1
    return a, b, point, square


@same_as_numpy
def test_the_iterator_knows_its_place_and_sees_writes(xp):
    a = ramp(xp, 2, 3).T
    flat = a.flat
    steps = [(flat.index, flat.coords, next(flat)) for _ in range(3)]
    a[2] = 0
    facts = flat.base is a, len(flat), isinstance(flat, xp.flatiter), iter(flat) is flat
    return steps, list(flat), flat.coords, facts, list(xp.array(3).flat), list(a[:0].flat)


@same_as_numpy
def test_the_iterator_stands_for_a_line_of_elements(xp):
    a = ramp(xp, 2, 3).T
    flat = a.flat
    return flat.copy(), flat == 0, flat < a.flat[1], xp.array(flat), xp.sum(flat), a.ravel() + flat


@same_as_numpy
def test_bad_keys_raise(xp):
    a = ramp(xp, 2, 3).T
    keys = 6, -7, [0, 6], (0, 1), None, "x", xp.ones(5, bool), xp.ones((3, 2), bool)
    errors = [(raised(a.flat.__getitem__, k), raised(a.flat.__setitem__, k, 1)) for k in keys]
    locked = xp.broadcast_to(a, (2, 3, 2))
    return errors, raised(locked.flat.__setitem__, 0, 1), raised(a.flat.__delitem__, 0)


def test_a_write_that_raises_changes_nothing():
    a = plait.zeros((2, 3)).T
    with pytest.raises(IndexError, match="index 6"):
        a.flat[[0, 6]] = 1
    assert not a.any()


def test_flat_reads_and_writes_are_differentiated_and_batched():
    def f(x):
        y = (x * x).T
        y.flat[::4] = x.flat[1] * 5
        return y.flat[1:].sum()

    x = numpy.arange(6.0).reshape(2, 3)
    assert_same(plait.grad(f)(plait.array(x)), numpy.array([[0.0, 7, 0], [6, 8, 10]]))
    assert_same(plait.vmap(f)(plait.array([x, -x])), numpy.array([f(x), f(-x)]))
