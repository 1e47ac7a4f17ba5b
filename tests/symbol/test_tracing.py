"""`sym.trace`. Each program is traced at one size, saved, and compared with NumPy at others."""

import math

import numpy
import pytest

import plait
from harness import assert_same
from plait import nn, sym

RANDOM = numpy.random.default_rng(8)
W, B = RANDOM.normal(size=(6, 3)), RANDOM.normal(size=3)
TABLE = RANDOM.normal(size=(20, 6))
FREE = {"x": (0,)}


def batch(rows, dtype="float64"):
    return numpy.random.default_rng(rows).normal(size=(rows, 6)).astype(dtype)


def dense(xp, x):
    w, b = xp.array(W), xp.array(B)
    return xp.tanh(x @ w + b) @ w.T, x @ W


def sizes(xp, x):
    n, width = x.shape
    halves = x.reshape(2 * n, width // 2)
    return halves[n // 2 : n + 1] / n, x.sum() / x.size, x * n**-0.5, xp.sqrt(n), xp.array([n, 2])


def made_from_sizes(xp, x):
    n = x.shape[0]
    past = xp.arange(n)[:, None] >= xp.arange(n)
    scores = xp.where(past, x @ x.T, -math.inf).max(1)
    return scores, xp.eye(n) @ x, xp.full((n, 2), 7), xp.linspace(0, 1, n), xp.ones(n - 1)


def writes(xp, x):
    y = x * 2
    before = y + 1
    y[1:] += y[:-1]
    y[:, ::2] = 0.5
    y[y < -1] = 0
    xp.multiply(y, 3, out=y, where=x > 0)
    return before, y


def writes_through_views(xp, x):
    y = x.copy()
    flat, column, turned = y.reshape(-1), y[:, 2], y.T
    turned[1] *= 10
    flat[::5] = -1
    column += 1
    xp.flip(y, 0)[0].reshape(2, 3).T[0] = 9
    xp.split(y, 2, axis=1)[1][...] -= 3
    return y, flat, column, turned


def copies_are_not_views(xp, x):
    y = x + 0
    picked, element = y[:, [0, 2]], y[0, 0]
    picked += 1
    element += 1
    y.flatten()[:] = 7
    y[0, 0] = 5
    return y, picked, element


def writes_to_the_input(xp, x):
    x -= x.mean(axis=0)
    x[0].sort()
    return x


def writes_to_a_new_array(xp, x):
    out = xp.zeros((3, 6))
    last = out[2]
    out[0] = x.sum(0)
    out[1:] += x.max(0)
    out[1, 1] = 4
    last **= 2
    return -out, xp.tanh(out).sum(), last.mean(), out.T @ out, out[0, 3] * 2, sum(last)


def writes_between_uses(xp, x):
    scale = xp.ones(6)
    first = x * scale
    scale[2] = 5
    return first, x * scale


def writes_to_a_cache(xp, x):
    cache, n = xp.array(TABLE), x.shape[0]
    rows = cache[2:][:n]
    before = rows * 1
    cache[3 : 3 + n] = x
    return before, rows, cache.sum(0)


def traced_positions(xp, x):
    y, best = x.copy(), x[:, 0].argmax()
    y[best][1:3] = 0
    order = x[:, 1].argsort()
    y[order[:1]] = 8
    return y, xp.array(TABLE)[order], xp.take_along_axis(x, x.argsort(1), 1)


def joins(xp, x):
    left, right = xp.split(x, [2], axis=1)
    a, b, _ = x.reshape(-1, 3, 2).transpose(1, 0, 2)
    return xp.concatenate([right, left], axis=1), xp.stack([a, b]), xp.array([x[0, 0], 1.0])


def contractions(xp, x):
    stack = x.reshape(-1, 2, 3)
    pairs = xp.einsum("nij,mij->nm", stack, stack)
    return pairs, xp.einsum("nij,nkj->nki", stack, stack), xp.einsum("ni,ij->", x, W)


def compositions(xp, x):
    norms = xp.linalg.norm(x, axis=1)
    solved = xp.linalg.solve(x.T @ x + xp.eye(6), x.T)
    return norms, solved, xp.outer(norms, norms), xp.diff(x), xp.nan_to_num(x), xp.atleast_3d(x)


def options(xp, x):
    y, mask = x * 1, xp.arange(6) % 2 == 0
    y[:, mask] = [1, 2, 3]
    xp.einsum("ij->ji", y)[1] = 7
    medians, padded = xp.median(x, 1), xp.pad(x, 1)
    return y, x[:, mask], x.sum(0, where=x > 0), xp.mean([x, y], 0), (x > 0) ** 2, medians, padded


def repeats(xp, x):
    rolled = xp.roll(x, (1, -2), (0, 1)), xp.roll(x, 8)
    return rolled, xp.tile(x, (2, 1, 3)), xp.tile(xp.array(B), (x.shape[0], 1))


def through_numpy(xp, x):
    return numpy.exp(x).sum(), numpy.mean(x, axis=0), numpy.add.reduce(x), W[:, 0] * x, x * 1j


PROGRAMS = [
    *(dense, sizes, made_from_sizes, writes, writes_through_views, copies_are_not_views),
    *(writes_to_the_input, writes_to_a_new_array, writes_between_uses, writes_to_a_cache),
    *(traced_positions, joins, contractions, compositions, options, repeats, through_numpy),
]


@pytest.mark.parametrize("is_free", [False, True], ids=["fixed", "free"])
@pytest.mark.parametrize("program", PROGRAMS, ids=lambda program: program.__name__)
def test_a_saved_trace_computes_what_numpy_does(program, is_free, tmp_path):
    traced = sym.trace(lambda x: program(plait, x), {"x": batch(4)}, FREE if is_free else None)
    sym.save(tmp_path / "model", *traced)
    symbol, params = sym.load(tmp_path / "model")
    for rows in (1, 4, 7) if is_free else (4,):
        x = plait.array(batch(rows) + 1)
        expected = plait.tree.leaves(program(numpy, batch(rows) + 1))
        for got, wanted in zip(symbol.bind(params)(x=x), expected, strict=True):
            assert (got.shape, got.dtype) == (numpy.shape(wanted), wanted.dtype)
            numpy.testing.assert_allclose(numpy.asarray(got), wanted, rtol=1e-10, atol=1e-12)
        assert_same(x, batch(rows) + 1)


@pytest.mark.parametrize("program", [writes, writes_through_views, writes_to_a_cache, contractions])
def test_the_gradient_of_a_trace_matches_differences_of_numpys_function(program):
    symbol, params = sym.trace(lambda x: program(plait, x), {"x": batch(4)}, FREE)
    x, direction, step = batch(3), batch(5)[:3], 1e-6
    (slope,) = symbol.grad(["x"]).eval(x=x, **params)
    ahead, behind = (sum(map(numpy.sum, program(numpy, x + h * direction))) for h in (step, -step))
    assert float((slope * direction).sum()) == pytest.approx((ahead - behind) / (2 * step), 1e-6)


def test_sizes_promote_as_python_numbers_do():
    def f(x):
        return x / x.shape[0] * (x.shape[0] + 0.5) * 1j

    symbol, _ = sym.trace(f, {"x": batch(4, "float32")}, FREE)
    assert_same(symbol.eval(x=batch(2, "float32"))[0], f(batch(2, "float32")), rtol=1e-6)


def test_special_functions_stop_gradient_and_jitted_functions_are_captured():
    f = plait.jit(lambda x: plait.special.expit(x) * plait.stop_gradient(x))
    symbol, _ = sym.trace(f, {"x": batch(4)}, FREE)
    x = batch(2)
    logistic = 1 / (1 + numpy.exp(-x))
    assert_same(symbol.grad(["x"]).eval(x=x), [logistic * (1 - logistic) * x], rtol=1e-12)


def test_parameters_are_copies_with_the_names_that_they_had():
    class Layer:
        def __init__(self):
            self.bias = plait.array(B)

    weights, layers, data = {"w": plait.array(W)}, [Layer()], plait.array(TABLE)

    def f(x):
        return (x @ weights["w"] + layers[0].bias) @ weights["w"].T + data[0] + plait.arange(6)

    _, params = sym.trace(f, {"x": batch(4)})
    weights["w"][...] = 0
    assert list(params) == ["w", "layers.0.bias", "param"]
    assert_same(list(params.values()), [W, B, TABLE[0]])


def test_a_captured_array_is_unchanged_and_usable_afterwards_even_if_tracing_fails():
    state = plait.ones(6)

    def f(x, fails):
        state[...] += x[0]
        return float(state[0]) if fails else state * 2

    symbol, params = sym.trace(lambda x: f(x, False), {"x": batch(4)})
    with pytest.raises(TypeError, match="needs the values"):
        sym.trace(lambda x: f(x, True), {"x": batch(4)})
    for _ in range(2):
        assert_same(symbol.eval(x=batch(4), **params)[0], (1 + batch(4)[0]) * 2)
    assert (state + 1).tolist() == [2] * 6


def test_layers_are_single_nodes_and_their_statistics_are_states():
    mean, variance = plait.zeros(6), plait.ones(6) * 4
    symbol, params = sym.trace(
        lambda x: {"y": nn.relu(nn.batch_norm(x, mean, variance, eps=0))}, {"x": batch(4)}, FREE
    )
    assert symbol.list_outputs() == ["y_output"]
    assert symbol.list_auxiliary_states() == ["mean", "variance"]
    assert symbol.infer_shape(x=(9, 6))[1] == [(9, 6)]
    assert_same(symbol.eval(x=batch(2), **params)[0], numpy.maximum(batch(2) / 2, 0))


def test_other_axes_and_unused_inputs_are_checked_when_it_runs():
    symbol, _ = sym.trace(lambda x, y: x * 2, {"x": batch(4), "y": B}, FREE)
    assert symbol.list_arguments() == ["x", "y"]
    with pytest.raises(ValueError, match=r'"x" has shape \(None, 6\), but was given \(4, 5\)'):
        symbol.eval(x=batch(4)[:, :5], y=B)
    with pytest.raises(ValueError, match='"y" has shape'):
        symbol.eval(x=batch(4), y=B[:2])


@pytest.mark.parametrize(
    "use",
    [
        *(len, list, lambda x: int(x.shape[0]), lambda x: range(x.size)),
        *(lambda x: math.sqrt(x.shape[0]), lambda x: [0] * x.shape[0]),
        *(lambda x: numpy.zeros(x.shape), lambda x: x if x.shape[0] > 2 else -x),
        *(lambda x: len(x[:3]), lambda x: len(x[50:]), lambda x: len(x @ x.T)),
    ],
)
def test_a_free_size_is_never_taken_for_the_examples(use):
    with pytest.raises(TypeError, match=r"test_tracing.py:\d+ needs a size that is symbolic"):
        sym.trace(use, {"x": batch(4)}, FREE)


def test_a_branch_that_no_trial_size_flips_is_checked_when_it_runs():
    symbol, _ = sym.trace(lambda x: x if x.shape[0] != 11 else -x, {"x": batch(4)}, FREE)
    assert_same(symbol.eval(x=batch(10))[0], batch(10))
    with pytest.raises(ValueError, match="would take another branch"):
        symbol.eval(x=batch(11))


@pytest.mark.parametrize(
    "use",
    [
        *(lambda x: x if x.sum() > 0 else -x, lambda x: float(x[0, 0]), numpy.asarray),
        *(lambda x: x.tolist(), lambda x: x[x > 0], lambda x: x.nonzero(), plait.unique),
    ],
)
def test_using_values_is_refused(use):
    with pytest.raises(TypeError, match="needs the values"):
        sym.trace(use, {"x": batch(4)})


@pytest.mark.parametrize(
    ("f", "dynamic", "error", "message"),
    [
        (lambda x: x @ W, {"x": (1,)}, ValueError, "axis 1 of 'x' is dynamic, but .* length, 6"),
        (lambda x: x, {"y": (0,)}, ValueError, "dynamic names 'y'"),
        (lambda x: x, {"x": (2,)}, numpy.exceptions.AxisError, "out of bounds"),
        (lambda x: x @ B, None, ValueError, r"matmul.*\(4, 6\)"),
        (lambda x: None, None, TypeError, "must return arrays"),
        (plait.fft.fft, None, TypeError, "can't record fourier"),
        (lambda x: x + plait.random.rand(6), None, RuntimeError, "freeze its draws"),
        (lambda x: numpy.add(B, x[0, :3], out=B), None, TypeError, "array of NumPy's"),
        (lambda x: plait.broadcast_to(x, (2, 4, 6)).fill(0), None, ValueError, "read-only"),
    ],
)
def test_what_cannot_be_traced_says_why(f, dynamic, error, message):
    with pytest.raises(error, match=message):
        sym.trace(f, {"x": batch(4)}, dynamic)


def test_a_stand_in_that_escapes_is_refused():
    kept = []
    sym.trace(lambda x: kept.append(x) or x, {"x": batch(4)})
    with pytest.raises(TypeError, match=r"after its sym\.trace ended"):
        kept[0] + 1


def test_a_size_that_only_seemed_fixed_is_checked():
    symbol, _ = sym.trace(lambda x: x + len(x[5000:]), {"x": numpy.ones(3)}, dynamic=FREE)
    assert symbol.eval(x=numpy.ones(4))[0].tolist() == [1] * 4
    with pytest.raises(ValueError, match="with these sizes"):
        symbol.eval(x=numpy.ones(5001))
