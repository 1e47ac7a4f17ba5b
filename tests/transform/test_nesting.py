"""Transforms inside each other, in every order."""

import itertools

import numpy
import pytest

import plait
from harness import DEFERRED, assert_same
from plait import grad, hessian, jit, jvp, stop_gradient, vjp, vmap

X = numpy.array([0.5, -1.5, 2.0])


def in_place_exponential(x):
    """exp(2 * x), by way of views and writes."""
    y = plait.zeros((2, *x.shape))
    first = y[0, ...]
    y[1] = x
    y[::-1][1:] += 2 * y[1:]
    plait.exp(first, out=first)
    return y[0]


def reverse(f):
    return grad(lambda x: f(x).sum())


def forward(f):
    return lambda x: jvp(f, [x], [plait.ones_like(x)])[1]


def batched(f):
    return lambda x: vmap(f, -1, -1)(x[..., None] * plait.array([0.0, 1.0]))[..., 1]


STACKS = [
    stack
    for depth in (1, 2, 3, 4)
    for stack in itertools.product([reverse, forward, batched, jit], repeat=depth)
]


@pytest.mark.parametrize("stack", STACKS, ids=lambda stack: "-".join(t.__name__ for t in stack))
def test_every_stack_of_transforms_gives_the_derivative_of_its_order(stack):
    f = in_place_exponential
    for transform in reversed(stack):
        f = transform(f)
    order = sum(transform in (reverse, forward) for transform in stack)
    for x in (X, X / 3, numpy.linspace(-1, 1, DEFERRED), numpy.linspace(0, 1, DEFERRED)):
        assert_same(f(plait.array(x)), 2**order * numpy.exp(2 * x), rtol=1e-14)


def test_the_eighth_derivative_of_sine_is_sine():
    f = plait.sin
    for _ in range(8):
        f = grad(f)
    assert_same(f(0.5), numpy.sin(0.5), ulps=4)


def test_an_inner_derivative_does_not_confuse_its_variable_with_an_outer_one():
    assert grad(lambda x: x * grad(lambda y: x + y)(x))(3.0) == 1
    assert grad(lambda x: x * grad(lambda y: x * y)(2.0))(3.0) == 6
    assert grad(lambda x: jvp(lambda y: x * y * y, [x], [x])[1])(3.0) == 54


def test_aux_and_the_value_of_an_inner_derivative_are_differentiated_by_the_outer():
    inner = plait.value_and_grad(lambda y: (y * y, y**3), has_aux=True)
    assert grad(lambda x: sum(inner(x)[0]))(2.0) == 4 + 12
    for transform in (vmap, lambda f: jit(vmap(f))):
        f = transform(inner)
        assert_same([f(X), f(-X)], [((X**2, X**3), 2 * X), ((X**2, -(X**3)), -2 * X)])


def test_stop_gradient_stops_every_derivative_and_not_the_values():
    f = grad(lambda x: x * x * stop_gradient(x))
    assert grad(f)(3.0) == 6
    assert_same(vmap(f)(X), 2 * X * X)
    jitted = jit(f)
    assert (jitted(1.0), jitted(3.0)) == (2, 18)


def test_a_pullback_made_outside_runs_under_each_transform():
    _, pullback = vjp(lambda x: x * x, X)
    assert_same(vmap(pullback)(numpy.eye(3)), (numpy.diag(2 * X),), signed_zero=False)
    assert_same(grad(lambda g: pullback(g)[0].sum())(X), 2 * X)
    jitted = jit(pullback)
    assert_same([jitted(X), jitted(-X)], [(2 * X * X,), (-2 * X * X,)])


def test_an_inner_vmap_sees_the_outer_batch_as_a_constant():
    def row(x):
        return vmap(lambda y: (x * y, x + 1), out_axes=(0, None))(X[:2])

    assert_same(vmap(row)(X), (numpy.outer(X, X[:2]), X + 1))


def test_per_example_gradients_have_the_shape_and_type_of_a_broadcast_weight():
    weight, batch = X.astype("float32"), numpy.arange(24.0).reshape(4, 2, 3)
    got = vmap(grad(lambda w, x: (w * w * x).sum()), (None, 0))(weight, batch)
    assert_same(got, (2 * X * batch.sum(axis=1)).astype("float32"))


def test_hessians_are_batched_and_jitted():
    f = jit(vmap(hessian(lambda x: x[0] * x[1] ** 2)))
    for a, b in ((1.0, 2.0), (3.0, 5.0)):
        wanted = numpy.array([[[0, 2 * b], [2 * b, 2 * a]], [[0, 2 * a], [2 * a, 2 * b]]])
        assert_same(f(numpy.array([[a, b], [b, a]])), wanted, signed_zero=False)


def test_an_inner_function_cannot_write_its_variable_to_an_outer_functions_array():
    def outer(x):
        scratch = x * 1
        return grad(lambda y: scratch.__iadd__(y).sum())(x).sum()

    for transform in (grad, jit):
        with pytest.raises((TypeError, ValueError), match="captured"):
            transform(outer)(X)


def test_a_jitted_training_step_updates_captured_weights_as_a_plain_one_does():
    data = numpy.arange(12.0).reshape(4, 3) / 8
    weight, wanted = plait.array(X), X.copy()

    @jit
    def step(batch, rate):
        weight[...] -= rate * grad(lambda w: ((batch @ w) ** 2).sum())(weight)

    for k in range(4):
        step(data + k, 0.01 / (k + 1))
        wanted -= 0.01 / (k + 1) * 2 * (data + k).T @ ((data + k) @ wanted)
    assert_same(weight, wanted, rtol=1e-12)
