"""The optimisers against their published formulas, plainly and under `jit`."""

import numpy
import pytest

import plait
from harness import DEFERRED, assert_same
from plait import optim


def sgd(x, gradients, lr=1e-3, momentum=0, weight_decay=0, nesterov=False):
    velocity = 0
    for gradient in gradients:
        g = gradient + weight_decay * x
        velocity = momentum * velocity + g
        x = x - lr * (g + momentum * velocity if nesterov else velocity)
    return x


def adagrad(x, gradients, lr=1e-2, lr_decay=0, weight_decay=0, initial_accumulator_value=0):
    total = initial_accumulator_value
    for t, gradient in enumerate(gradients):
        g = gradient + weight_decay * x
        total = total + g**2
        x = x - lr / (1 + t * lr_decay) * g / (total**0.5 + 1e-10)
    return x


def rmsprop(x, gradients, lr=1e-2, alpha=0.99, eps=1e-8, weight_decay=0, momentum=0):
    v = velocity = 0
    for gradient in gradients:
        g = gradient + weight_decay * x
        v = alpha * v + (1 - alpha) * g**2
        velocity = momentum * velocity + g / (v**0.5 + eps)
        x = x - lr * velocity
    return x


def adam(x, gradients, lr=1e-3, betas=(0.9, 0.999), eps=1e-8, weight_decay=0, shrink=0):
    m = v = 0
    for t, gradient in enumerate(gradients, start=1):
        g = gradient + weight_decay * x
        m, v = betas[0] * m + (1 - betas[0]) * g, betas[1] * v + (1 - betas[1]) * g**2
        spread = (v / (1 - betas[1] ** t)) ** 0.5 + eps
        x = x * (1 - lr * shrink) - lr * m / (1 - betas[0] ** t) / spread
    return x


def adamw(x, gradients, weight_decay=1e-2, **options):
    return adam(x, gradients, shrink=weight_decay, **options)


CASES = [
    (optim.SGD, sgd, {}),
    (optim.SGD, sgd, {"lr": 0.1, "momentum": 0.9}),
    (optim.SGD, sgd, {"lr": 0.1, "momentum": 0.5, "weight_decay": 0.1, "nesterov": True}),
    (optim.AdaGrad, adagrad, {}),
    (optim.AdaGrad, adagrad, {"lr_decay": 1, "weight_decay": 0.1, "initial_accumulator_value": 2}),
    (optim.RMSProp, rmsprop, {}),
    (optim.RMSProp, rmsprop, {"alpha": 0.8, "eps": 0.1, "weight_decay": 0.1, "momentum": 0.5}),
    (optim.Adam, adam, {}),
    (optim.Adam, adam, {"lr": 0.1, "betas": (0.5, 0.8), "eps": 0.1, "weight_decay": 0.1}),
    (optim.AdamW, adamw, {}),
    (optim.AdamW, adamw, {"lr": 0.1, "weight_decay": 0.3}),
]
every_case = pytest.mark.parametrize(("kind", "formula", "options"), CASES)


def history(*shape, dtype="float64", seed=0):
    """A first value, and a gradient for each of five steps."""
    first, *gradients = numpy.random.default_rng(seed).normal(size=(6, *shape)).astype(dtype)
    return first, gradients


def descend(step, x, gradients):
    x = plait.array(x)
    for gradient in gradients:
        x = step(x, plait.array(gradient))
    return x


@every_case
@pytest.mark.parametrize(("dtype", "atol"), [("float64", 1e-13), ("float32", 1e-6)])
def test_steps_follow_the_formula(kind, formula, options, dtype, atol):
    x, gradients = history(3, 4, dtype=dtype)
    got = descend(kind(**options).step, x, gradients)
    assert_same(got, formula(x, gradients, **options), atol=atol)


@every_case
@pytest.mark.parametrize("size", [7, DEFERRED])
def test_jitted_steps_equal_plain_ones_from_the_first(kind, formula, options, size):
    x, gradients = history(size, dtype="float32")
    want = descend(kind(**options).step, x, gradients)
    assert_same(descend(plait.jit(kind(**options).step), x, gradients), want)


def test_plain_and_jitted_steps_share_their_state():
    optimiser = optim.Adam()
    x, gradients = history(7)
    middle = descend(plait.jit(optimiser.step), x, gradients[:2])
    middle = descend(optimiser.step, middle, gradients[2:3])
    got = descend(plait.jit(optimiser.step), middle, gradients[3:])
    assert_same(got, adam(x, gradients), atol=1e-13)


def test_an_optimiser_made_under_jit_starts_afresh_on_each_call():
    x, gradients = history(7)
    run = plait.jit(lambda x: descend(optim.Adam().step, x, gradients))
    for _ in range(3):
        assert_same(run(plait.array(x)), adam(x, gradients), atol=1e-13)


def test_steps_can_be_differentiated():
    x, gradients = history(7)
    got = plait.grad(lambda lr: descend(optim.AdamW(lr).step, x, gradients).sum())(0.1)
    above, below = (adamw(x, gradients, lr=0.1 + step).sum() for step in (1e-6, -1e-6))
    assert float(got) == pytest.approx((above - below) / 2e-6, rel=1e-6)


def test_a_new_learning_rate_reaches_a_jitted_step():
    optimiser = optim.SGD(1)
    step, one = plait.jit(optimiser.step), plait.ones(())
    assert step(one, one) == 0
    optimiser.lr *= 0.25
    assert (step(one, one), optimiser.lr) == (0.75, 0.25)


def test_a_schedule_can_run_inside_jit():
    optimiser = optim.SGD(1)

    @plait.jit
    def step(x):
        optimiser.lr /= 2
        return optimiser.step(x, x)

    assert [float(step(plait.ones(()))) for _ in range(3)] == [0.5, 0.75, 0.875]


def test_trees_keep_their_structure_and_the_arguments_are_unchanged():
    optimiser = optim.SGD(0.5, momentum=0.5)
    params = {"a": [plait.ones(2, "float16"), 3.0], "b": (numpy.zeros(1),)}
    grads = {"b": (numpy.ones(1),), "a": [plait.ones(2), 2.0]}
    got = optimiser.step(optimiser.step(params, grads), grads)
    first = [numpy.full(2, -0.25, "float16"), numpy.array(0.5)]
    assert_same(got, {"a": first, "b": (numpy.array([-1.25]),)})
    assert_same(params, {"a": [numpy.ones(2, "float16"), 3.0], "b": (numpy.zeros(1),)})


def test_a_complex_parameter_is_two_real_ones():
    (x, along_x), (y, along_y) = history(4), history(4, seed=1)
    got = descend(optim.Adam().step, x + 1j * y, numpy.array(along_x) + 1j * numpy.array(along_y))
    assert_same(got, adam(x, along_x) + 1j * adam(y, along_y), atol=1e-13)


@pytest.mark.parametrize(
    ("params", "grads", "error"),
    [
        ([[1.0], numpy.ones(2)], [[1.0], numpy.ones(3)], ValueError),
        ([[1.0], numpy.ones(3)], [[1.0], numpy.ones(3)], ValueError),
        ([[1.0], numpy.ones(2, int)], [[1.0], numpy.ones(2)], TypeError),
        ([[1.0], numpy.ones(2)], [[1j], numpy.ones(2)], TypeError),
        ([[1.0], numpy.ones(2)], [[1.0]], ValueError),
        ([[1.0]], [[1.0]], ValueError),
    ],
)
def test_a_refused_step_leaves_the_state_alone(params, grads, error):
    good, optimiser, twin = [[1.0], numpy.ones(2)], optim.Adam(), optim.Adam()
    optimiser.step(good, good), twin.step(good, good)
    with pytest.raises(error):
        optimiser.step(params, grads)
    later = [[5.0], numpy.zeros(2)]
    assert_same(optimiser.step(good, later), twin.step(good, later))


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        (optim.SGD, {"lr": -1}),
        (optim.SGD, {"momentum": -1}),
        (optim.SGD, {"nesterov": True}),
        (optim.AdaGrad, {"eps": numpy.nan}),
        (optim.RMSProp, {"alpha": 2}),
        (optim.Adam, {"betas": (0.9, 1)}),
        (optim.AdamW, {"weight_decay": -1}),
    ],
)
def test_a_bad_option_is_named(kind, options):
    with pytest.raises(ValueError, match=f"{kind.__name__}: {next(iter(options))}"):
        kind(**options)
