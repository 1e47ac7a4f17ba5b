"""Indexing, scans and joins are composed from primitives, so the transforms pass through them."""

import numpy
import pytest

import plait
from harness import assert_same, ramp


def written(xp, x, key, values):
    y = x.copy()
    y[key] = values
    return y


def added(xp, x, key, values):
    y = xp.zeros(x.shape)
    xp.add.at(y, key, values)
    return y


# Programs of a 4 by 5 matrix `x` and three positions `i`.
PROGRAMS = [
    *("x[i]", "x[:, i]", "x[i, i]", "x.T[i, i[::-1]]", "x[1:, ::2][i % 3, i % 2]", "x[i[0]]"),
    *("x[i[0], i[1]] * x[1, 2]", "x[[0, 0], 1:]", "x[numpy.eye(4, 5, dtype=bool)]"),
    *("written(xp, x, i, x[:3] ** 2)", "written(xp, x, (i, i), x[0, :3] * 3)"),
    *("written(xp, x.T, (i, 1), 2.0)", "written(xp, x, (i[0], i[1]), x[0, 0])"),
    *("written(xp, x, (0, 1), x[2, 2])", "written(xp, x, x > 0, 0.5)"),
    *("added(xp, x, i, x[:3])", "added(xp, x, (i, i), x[i, 0])"),
    *("x.take(i, 1)", "x.take(i * 9, mode='wrap')", "xp.take_along_axis(x, i[None], 1)"),
    *("x.cumsum(0)", "x.T.cumprod(0)", "xp.cumulative_sum(x, axis=1, include_initial=True)"),
    *("xp.concatenate([xp.ones((1, 5)), x, xp.ones((2, 5)), x * x])", "xp.stack([x, -x], 1)"),
    *(
        "xp.hstack([x[0, 0], 1.0, x[1]])",
        "xp.split(x, [2], 1)[1]",
        "xp.tril(x)",
        "xp.flip(x[0, 0])",
    ),
    *("xp.pad(x, 1)", "xp.pad(x, (6, 2), 'reflect')", "xp.pad(x, 1, constant_values=x[0, 0])"),
    *("xp.lib.stride_tricks.sliding_window_view(x, (2, 3))", "xp.linspace(x[0, 0], x[1, 1], 4)"),
    *(
        "x @ x[0]",
        "xp.dot(x, xp.stack([x.T, x.T]))",
        "xp.linalg.norm(x)",
        "xp.linalg.norm(x, 3, 0)",
    ),
]

INPUTS = [
    (ramp(numpy, 4, 5, step=step) / 300 + 0.0005, numpy.array(positions))
    for step, positions in [(137, [3, -1, 0]), (211, [1, 1, 2])]
]


def compiled(program, xp):
    return lambda x, i: eval(program, {**globals(), "xp": xp, "x": x, "i": i})


@pytest.mark.parametrize("program", PROGRAMS)
def test_the_gradient_matches_differences_of_numpys_values(program):
    x, i = INPUTS[0]
    ours, theirs = compiled(program, plait), compiled(program, numpy)
    weights = ramp(numpy, *theirs(x, i).shape) / 500
    steps = 1e-6 * numpy.eye(x.size).reshape(-1, *x.shape)
    slopes = [((theirs(x + h, i) - theirs(x - h, i)) * weights).sum() / 2e-6 for h in steps]
    gradient = plait.grad(lambda x: (ours(x, plait.array(i)) * weights).sum())(plait.array(x))
    assert_same(gradient, numpy.reshape(slopes, x.shape), atol=1e-6, signed_zero=False)


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_batch_and_a_replay_give_numpys_values(program):
    want = [compiled(program, numpy)(x, i) for x, i in INPUTS]
    batch = [plait.stack(column) for column in zip(*INPUTS, strict=True)]
    assert_same(plait.vmap(compiled(program, plait))(*batch), numpy.stack(want), rtol=1e-12)
    jitted = plait.jit(compiled(program, plait))
    assert_same([jitted(plait.array(x), plait.array(i)) for x, i in INPUTS], want, rtol=1e-12)


def test_a_replay_checks_its_indices_again():
    pick = plait.jit(lambda x, i: x[i])
    pick(plait.arange(3.0), plait.array([0, 1]))
    with pytest.raises(IndexError, match="index 3 is out of bounds for axis 0 with size 3"):
        pick(plait.arange(3.0), plait.array([0, 3]))


def test_a_mask_of_traced_values_has_a_gradient_but_no_fixed_shape():
    def total(x):
        return x[x > 0].sum()

    x = plait.array([-1.0, 2.0])
    assert_same(plait.grad(total)(x), numpy.array([0.0, 1.0]))
    with pytest.raises(TypeError, match="indexing with a mask"):
        plait.jit(total)(x)


@pytest.mark.parametrize("order", [None, 1, 2, 3, numpy.inf])
def test_a_norms_gradient_at_zero_is_zero(order):
    gradient = plait.grad(lambda x: plait.linalg.norm(x, order))(plait.zeros(3))
    assert_same(gradient, numpy.zeros(3), signed_zero=False)
