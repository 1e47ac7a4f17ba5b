"""Functions on which a replay could differ from the plain call."""

import dataclasses

import numpy
import pytest

import plait
from harness import assert_same


@pytest.mark.parametrize(
    "function", [lambda x: x * 2, lambda x: x.copy(), lambda x: x.cumsum(0), lambda x: x.max(1)]
)
def test_an_empty_result_is_replayed(function):
    jitted = plait.jit(function)
    for _ in range(2):
        assert_same(jitted(plait.zeros((0, 3))), function(numpy.zeros((0, 3))))


def test_a_constant_is_returned_beside_a_varying_view_of_it():
    def pick(xp, i):
        a = xp.arange(6.0).reshape(3, 2)
        return a, a[i]

    jitted = plait.jit(lambda i: pick(plait, i))
    for i in numpy.arange(3):
        assert_same(jitted(i), pick(numpy, i))


def test_state_made_on_the_first_call_carries_on():
    state = {}

    @plait.jit
    def accumulate(x):
        if not state:
            state["total"] = plait.zeros(2)
        state["total"] += x
        return state["total"] * 1

    assert [accumulate(plait.ones(2)).tolist() for _ in range(4)] == [[n, n] for n in (1, 2, 3, 4)]


def test_an_object_that_hides_arrays_is_refused_as_a_result():
    @dataclasses.dataclass
    class State:
        x: object

    with pytest.raises(TypeError, match="can't return a State"):
        plait.jit(lambda x: State(x + 1))(plait.zeros(2))


def test_a_bad_index_in_a_replay_leaves_the_arguments_as_they_were():
    @plait.jit
    def look_up(x, table, i):
        y = plait.exp(x) + 7
        x[...] = table[i + (y @ y < 0)]
        return y

    table = plait.arange(3.0)
    look_up(plait.zeros(100_000), table, plait.array(0))
    x = plait.zeros(100_000)
    with pytest.raises(IndexError):
        look_up(x, table, plait.array(9))
    assert not x.any()


def test_two_views_that_move_together_share_a_trace():
    traces = []

    @plait.jit
    def change(before, after):
        traces.append(None)
        return after - before

    rows = numpy.arange(20.0).reshape(4, 5) ** 2
    data = plait.array(rows)
    for i in range(4):
        assert_same(change(data[i, :-1], data[i, 1:]), numpy.diff(rows[i]))
    assert len(traces) == 1
    assert_same(change(data[0, :-1], data[2, 1:]), rows[2, 1:] - rows[0, :-1])


def test_a_batched_array_cannot_be_used_after_its_vmap():
    kept = []
    plait.vmap(lambda x: kept.append(x * x) or x)(plait.ones((3, 2)))
    for use in (lambda a: a + 1, plait.sum, numpy.asarray, lambda a: float(a[0])):
        with pytest.raises(TypeError, match="after its vmap ended"):
            use(kept[0])


def test_a_backward_rule_that_captures_a_batched_array_is_refused():
    def scale(x, factor):
        same = plait.custom_vjp(lambda x: x)
        same.defvjp(lambda x: (x, None), lambda _, cotangent: (cotangent * factor,))
        return same(x)

    with pytest.raises(TypeError, match="as a residual"):
        plait.grad(lambda x: plait.vmap(scale)(x, plait.arange(3.0)).sum())(plait.ones(3))
