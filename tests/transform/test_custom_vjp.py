"""Derivatives that the user supplies. Most are wrong on purpose, to show that they are used."""

import gc
import weakref

import numpy
import pytest

import plait
from harness import assert_same
from plait import custom_vjp, grad, hessian, jacobian, jit, jvp, vjp, vmap

X = numpy.array([0.5, -1.5, 2.0])
f64 = numpy.float64


@custom_vjp
def square(x):
    """Claims that its slope is x ** 3."""
    return x * x


square.defvjp(lambda x: (square(x), x), lambda x, g: (g * x**3,))


def total(x):
    return square(x).sum()


def test_outside_a_derivative_only_the_function_runs():
    f = custom_vjp(lambda x: x + 1).defvjp(pytest.fail, pytest.fail)
    assert_same([f(X), jit(f)(X), vmap(f)(X)], [X + 1] * 3)
    assert_same(grad(lambda s: (s * f(X)).sum())(1.0), (X + 1).sum())
    assert square.__name__ == "square" and "slope" in square.__doc__


@pytest.mark.parametrize(
    "slope",
    [
        grad(total),
        jit(grad(total)),
        grad(jit(total)),
        vmap(grad(square)),
        jit(vmap(grad(square))),
        grad(lambda x: vmap(square)(x).sum()),
        lambda x: jacobian(square)(x).sum(axis=0),
        lambda x: jacobian(lambda x: square(x) * plait.ones((2, 1)))(x)[0].sum(axis=0),
        lambda x: jvp(square, [x], [numpy.ones(3)])[1],
    ],
)
def test_the_rule_holds_under_every_transform(slope):
    assert_same([slope(X), slope(2 * X)], [X**3, 8 * X**3])


def test_higher_derivatives_differentiate_the_rule():
    assert_same(grad(grad(square))(2.0), f64(12))
    assert_same(hessian(total)(X), numpy.diag(3 * X**2), signed_zero=False)


def test_arguments_outputs_and_residuals_are_trees_and_none_is_zero():
    def f(p, mode, count, scale=2.0):
        return {"y": p["a"] * scale, "z": [p["b"][0]]}

    def forward(p, mode, count, scale):
        return f(p, mode, count, scale), (mode, {"count": count, "scale": scale})

    def backward(residuals, g):
        mode, saved = residuals
        assert mode == "fast" and saved["scale"] == 2
        return {"b": None, "a": g["y"] * saved["count"] + g["z"][0]}, None, None, None

    custom = custom_vjp(f).defvjp(forward, backward)
    count = plait.array(5)
    _, pullback = vjp(lambda p: custom(p, count=count, mode="fast"), {"a": X, "b": (1.0, X)})
    assert_same(pullback({"y": X, "z": [1.0]}), ({"a": 5 * X + 1, "b": (f64(0), numpy.zeros(3))},))


def test_the_rule_may_run_in_numpy():
    f = custom_vjp(numpy.i0).defvjp(
        lambda x: (numpy.i0(numpy.asarray(x)), numpy.array(x)),
        lambda x, g: (numpy.asarray(g) * numpy.asarray(x),),
    )
    assert_same(plait.value_and_grad(lambda x: f(x)[1] * 2)(X), (2 * numpy.i0(X)[1], X * [0, 2, 0]))


def test_a_residual_is_saved_as_it_was():
    def f(x):
        y = square(x)
        x[...] = 0
        return y.sum()

    assert_same(grad(f)(X), X**3)


def test_a_method_may_have_a_rule():
    class Gate:
        @custom_vjp
        def apply(self, x):
            return x

        apply.defvjp(lambda self, x: (x, None), lambda _, g: (None, -g))

    assert grad(Gate().apply)(1.0) == -1


@pytest.mark.parametrize(
    ("forward", "backward", "error", "message"),
    [
        (lambda x: x, None, TypeError, r"pair \(output, residuals\)"),
        (None, lambda _, g: g, TypeError, "tuple of 1 cotangents"),
        (None, lambda _, g: (g, g), TypeError, "tuple of 1 cotangents"),
        (None, lambda _, g: ([g],), ValueError, "expected a list of 1"),
        (None, lambda _, g: (g[:2],), ValueError, r"\(2,\)"),
        (None, lambda _, g: 1 / 0, ZeroDivisionError, "division"),
    ],
)
def test_a_bad_rule_gets_an_error_that_explains(forward, backward, error, message):
    f = custom_vjp(lambda x: x)
    f.defvjp(forward or (lambda x: (x, None)), backward or (lambda _, g: (g,)))
    with pytest.raises(error, match=message):
        grad(lambda x: f(x).sum())(X)
    assert_same(grad(total)(X), X**3)


def test_a_missing_rule_is_an_error():
    with pytest.raises(TypeError, match="defvjp"):
        grad(custom_vjp(lambda x: x))(1.0)


def test_a_rule_is_released_with_its_pullback():
    def backward(_, g):
        return (g,)

    f = custom_vjp(lambda x: x).defvjp(lambda x: (x, None), backward)
    out, pullback = vjp(f, X)
    watched = weakref.ref(backward)
    del f, backward
    assert_same(pullback(X), (X,))
    del pullback
    gc.collect()
    assert_same(out + 0, X)  # What the engine lets go of is dropped at the next operation.
    assert watched() is None
