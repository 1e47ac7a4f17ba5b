"""Programs give the CPU's results on an accelerator, with no fallback.

The simulated device runs all that is here. PoCL takes up to half a second to compile a kernel,
and a random program needs dozens, so a real device runs only a sample of those. With
PLAIT_TEST_ALL=1, which `make test-gpu` sets, it runs them all.
"""

import re

import numpy
import pytest

import plait
from backend.gpu.costly import RUNS_ALL
from benchmarks import YARDSTICK, small_workload
from device.simulating import simulated
from harness import ramp
from laziness import machine
from laziness.programs import generate
from plait import nn, optim, sym
from transform import numerical
from transform.cases import CASES, LARGE, SELECTIONS

SEEDS = range(200)
DIFFERENTIABLE = [case for case in CASES if case.differentiable] + SELECTIONS

# The cases that sort, search or factorise, and the methods of ufuncs that only the CPU has.
VISIT_THE_HOST = re.compile(
    r"sort|partition|histogram|(nan)?median|quantile|unique|solve|p?inv\b|(slog)?det|cholesky|qr"
    r"|eig|svd|lstsq|cond|matrix_power|add:reduceat|divide:(reduce|acc|at)"
    r"|(maximum|logaddexp):(reduceat|acc|at)"
)


def each_case(cases):
    return pytest.mark.parametrize("case", cases, ids=lambda case: case.name)


def assert_close_on(device, got, want, tolerance):
    """Compares two trees, of which the first must be on the device."""
    plait.eval(got)
    for ours, theirs in zip(plait.tree.leaves(got), plait.tree.leaves(want), strict=True):
        assert ours.device == device or ours.ndim == 0
        numerical.assert_close(ours, theirs, tolerance)


def check_random_program(device, seed):
    lines, expected = generate(seed, shares_memory=False)
    with plait.device(device):
        if machine.first_fault(lines, expected):
            pytest.fail(machine.report(seed, lines), pytrace=False)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_program_prints_numpys_values_when_simulated(seed):
    check_random_program(simulated(), seed)


@pytest.mark.parametrize("seed", SEEDS if RUNS_ALL else SEEDS[::20])
def test_a_random_program_prints_numpys_values(accelerator, seed):
    check_random_program(accelerator, seed)


@pytest.fixture
def allowed_visits(case, monkeypatch):
    if VISIT_THE_HOST.match(case.name):
        monkeypatch.delenv("PLAIT_FALLBACK")


@each_case(DIFFERENTIABLE)
@pytest.mark.usefixtures("allowed_visits")
def test_transforms_match_differences_and_loops_when_simulated(case):
    rng, function = numpy.random.default_rng(314), numerical.in_plait(case.program)
    examples = [case.arguments(rng) for _ in range(3)]
    with plait.device(simulated()):
        numerical.check_first_order(case.program, examples[0], rng)
        if case not in SELECTIONS:  # Their shapes depend on their values.
            numerical.check_vmap(function, examples, [0] * len(examples[0]))
            numerical.check_jit(function, examples)


@each_case(DIFFERENTIABLE)
@pytest.mark.usefixtures("allowed_visits")
def test_a_gradient_is_the_cpus(accelerator, case):
    rng = numpy.random.default_rng(314)
    arguments = case.arguments(rng, LARGE)
    cotangent = numerical.noise_like(rng, numerical.in_numpy(case.program, arguments))

    def run_on(device):
        with plait.device(device):
            function = numerical.in_plait(case.program)
            output, pullback = plait.vjp(function, *numerical.to_plait(arguments))
            return output, pullback(plait.array(cotangent))

    assert_close_on(accelerator, run_on(accelerator), run_on("cpu"), 1e-11)


@pytest.mark.parametrize("name", YARDSTICK)
def test_a_workload_needs_only_its_inputs_moved(accelerator, name):
    function, inputs = small_workload(name)
    want = function(*map(plait.array, inputs))
    tolerance = 1e-5 if inputs[0].dtype == "float32" else 1e-12
    moved = [plait.array(x).to_device(accelerator) for x in inputs]
    assert_close_on(accelerator, function(*moved), want, tolerance)


def train(device):
    """Three jitted steps of a convolutional network with dropout."""
    rng = numpy.random.default_rng(5)
    shapes = {"filters": (4, 2, 3, 3), "weights": (3, 36)}
    params = {k: plait.array(rng.normal(size=s) / 4, device=device) for k, s in shapes.items()}
    images = plait.array(rng.normal(size=(5, 2, 8, 8)), device=device)
    labels = plait.array([0, 2, 1, 1, 0], device=device)
    optimiser = optim.Adam(lr=0.1)

    def loss(params, images, labels):
        features = nn.max_pool2d(nn.relu(nn.conv2d(images, params["filters"])), 2)
        logits = nn.linear(nn.dropout(features.reshape(5, -1), 0.25), params["weights"])
        return nn.cross_entropy(logits, labels)

    @plait.jit
    def step(params, images, labels):
        return optimiser.step(params, plait.grad(loss)(params, images, labels))

    nn.seed(7)
    for _ in range(3):
        params = step(params, images, labels)
    return params


def map_gradients(device):
    def loss(w, x):
        return plait.tanh(x[[2, 0, 2]].cumsum() @ w).sum()

    w, xs = (plait.array(ramp(numpy, *shape) / 999, device=device) for shape in [(3, 4), (6, 3)])
    return plait.vmap(plait.grad(loss, (0, 1)), (None, 0))(w, xs)


def run_symbol(device):
    x, w = (plait.array(ramp(numpy, *shape) / 999, device=device) for shape in [(5, 3), (3, 4)])
    net = nn.softmax(sym.var("x") @ sym.var("w") + numpy.arange(4))
    return net.bind({"w": w})(x=x)


each_model = pytest.mark.parametrize("model", [train, map_gradients, run_symbol])


@each_model
def test_a_model_gives_the_cpus_results_when_simulated(model):
    assert_close_on(simulated(), model(simulated()), model("cpu"), 1e-11)


@each_model
def test_a_model_gives_the_cpus_results(accelerator, model):
    assert_close_on(accelerator, model(accelerator), model("cpu"), 1e-11)
