"""The kinds of work in the soak. Each takes a random generator, and checks itself against NumPy.

Some objects last for the whole soak and are used by every thread, as a server's would be. Others
are made and dropped on each call.
"""

import functools
import pickle
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy
import pytest

import plait
from harness import assert_same
from laziness import machine, programs

JOBS = []

assert_close = functools.partial(assert_same, rtol=1e-8, atol=1e-8, signed_zero=False)


def job(function):
    JOBS.append(function)
    return function


def length(random, most=300_000):
    """As often small enough to run at once as large enough to wait in the graph."""
    return int(most ** random.uniform(0.3, 1))


def dense_problem(random):
    rows, features, units = length(random, 2000), length(random, 60), length(random, 60)
    return random.normal(size=(features, units)) / 8, random.normal(size=(rows, features))


def loss(xp, weights, x):
    hidden = xp.tanh(x @ weights)
    hidden[::2] *= 3
    return (hidden**2).sum()


def loss_gradient(weights, x):
    hidden = numpy.tanh(x @ weights)
    slope = 2 * hidden * (1 - hidden**2)
    slope[::2] *= 9
    return x.T @ slope


plait_loss = functools.partial(loss, plait)
lasting_gradient = plait.jit(plait.grad(plait_loss))


@job
def random_program(random):
    seed = int(random.integers(2**40))
    lines, expected = programs.generate(seed)
    assert not machine.first_fault(lines, expected), machine.report(seed, lines)


@job
def derivatives(random):
    weights, x = dense_problem(random)
    want, direction = loss_gradient(weights, x), random.normal(size=weights.shape)
    weights, x = plait.array(weights), plait.array(x)
    assert_close(plait.grad(plait_loss)(weights, x), want)
    _, slope = plait.jvp(lambda w: plait_loss(w, x), (weights,), (plait.array(direction),))
    assert_close(slope, (want * direction).sum())


@job
def batched_gradients(random):
    weights, x = dense_problem(random)
    batch = numpy.stack([x, -x / 2, x[::-1]])
    got = plait.vmap(plait.grad(plait_loss), (None, 0))(plait.array(weights), plait.array(batch))
    assert_close(got, numpy.stack([loss_gradient(weights, example) for example in batch]))


@job
def jitted_training(random):
    want, x = dense_problem(random)
    weights, inputs, optimiser = plait.array(want), plait.array(x), plait.optim.SGD(1e-5, 0.5)
    step = plait.jit(lambda w: optimiser.step(w, lasting_gradient(w, inputs)))
    assert_close(lasting_gradient(weights, inputs), loss_gradient(want, x))
    velocity = 0
    for _ in range(5):
        weights = step(weights)
        velocity = 0.5 * velocity + loss_gradient(want, x)
        want = want - 1e-5 * velocity
    assert_close(weights, want)


@job
def unread_simulation(random):
    start, turns = random.normal(size=length(random, 40_000) + 2), length(random, 400)

    def simulate(xp):
        state, total = xp.array(start), xp.zeros(start.size)
        for turn in range(turns):
            state[1:-1] += 0.25 * (state[2:] - 2 * state[1:-1] + state[:-2])
            total = 0.5 * total + state * turn
        return state, total

    assert_same(simulate(plait), simulate(numpy))


@job
def routines(random):
    values, order = random.normal(size=length(random)), length(random, 200)
    matrix = random.normal(size=(order, order)) + order * numpy.eye(order)

    def compute(xp):
        x, a = xp.array(values), xp.array(matrix)
        ordered = xp.sort(x), xp.argsort(x, stable=True), x[x > 1], xp.unique(xp.floor(x * 9))
        return ordered, xp.cumsum(x), xp.fft.rfft(x[:2048]), xp.linalg.solve(a, a.T), xp.median(x)

    assert_close(compute(plait), compute(numpy))


@job
def threads_on_one_array(random):
    values = random.normal(size=(3, length(random, 100_000)))
    pending, target = plait.array(values) * 2 + 1, plait.zeros(values.shape)

    def write_row(row):
        target[row] = pending[row] - pending.max(axis=0)

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(write_row, range(3)))
    assert_same(target, (values * 2 + 1) - (values * 2 + 1).max(axis=0))


AXPY = """
double axpy(double* y, const double* x, double a, int64_t n) {
  for (int64_t i = 0; i < n; ++i) y[i] += a * x[i] + %d;
  return a;
}
"""


@job
def queued_kernels(random):
    offset, values, called = int(random.integers(4)), random.normal(size=length(random)), []
    library = plait.Library(code=AXPY % offset)
    axpy = library.get_function("axpy")
    x, y, want = plait.array(values) * 2, plait.zeros(values.size), numpy.zeros(values.size)
    futures = []
    for a in range(4):
        with plait.Stream():
            futures.append(axpy(y, x, a, x.size, callback=called.append))
        want += a * (values * 2) + offset
    assert_same(y, want)
    assert [future.result() for future in futures] == sorted(called) == [0, 1, 2, 3]
    library.unload()


@job
def element_kernels(random):
    cube = plait.ElementwiseKernel("T x", "T y", "y = x * x * x;", partials=["3 * x * x"])
    l2 = plait.ReductionKernel("T x", "T y", "x * x", "a + b", "y = sqrt(a)", "0")
    values = random.normal(size=(length(random, 500), length(random, 500)))
    x = plait.array(values)
    assert_close(l2(cube(x) + 1, axis=1), numpy.linalg.norm(values**3 + 1, axis=1))
    assert_close(plait.grad(lambda x: cube(x).sum())(x), 3 * values**2)


@job
def packed_functions(random):
    values, add = random.normal(size=length(random)), plait.ffi.get_function("op.add")
    plait.ffi.register_function("soak.double", lambda x: add(x, x), override=True)
    assert_same(plait.ffi.get_function("soak.double")(plait.array(values)), values * 2)


@job
def saved_models(random):
    weights, x = dense_problem(random)
    symbol = plait.tanh(plait.sym.var("x") @ plait.sym.var("w"))
    with tempfile.TemporaryDirectory() as folder:
        model, inputs = Path(folder, "model.safetensors"), Path(folder, "x.npy")
        plait.sym.save(model, symbol, {"w": plait.array(weights)})
        plait.save(inputs, plait.array(x) * 1)
        symbol, params = pickle.loads(pickle.dumps(plait.sym.load(model)))
        got = symbol.bind(params)(x=plait.load(inputs))
    assert_close(got, [numpy.tanh(x @ weights)])


@job
def mistakes(random):
    values = random.normal(size=length(random) + 256)
    x = plait.array(values) + 1
    with pytest.raises(IndexError):
        x[plait.arange(x.size) + 1] = 0
    with pytest.raises(ValueError):
        plait.jit(plait.grad(lambda x: (x * x + plait.ones(x.size + 1)).sum()))(x)
    with pytest.raises(MemoryError):
        plait.eval(plait.broadcast_to(x, (2**40, x.size)) * 2)
    assert_same(x, values + 1)


@job
def trips_to_devices(random):
    values = random.normal(size=length(random)).astype("float32")
    for device in plait.devices():
        x = plait.array(values).to_device(device)
        assert_same((x * 2 - x.max()).to_device("cpu"), values * 2 - values.max())
