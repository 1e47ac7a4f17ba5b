"""New arrays, and rounding, have NumPy's bits, strides and errors."""

import itertools
import random

import pytest

import plait
from harness import DEFERRED, DTYPES, LARGE, outcome, raised, ramp, same_as_numpy

INF, NAN = float("inf"), float("nan")

every_dtype = pytest.mark.parametrize("dtype", DTYPES, ids=str)


def laid_out(array):
    return array, array.strides


@every_dtype
@same_as_numpy
def test_constant_arrays_in_either_order(xp, n, dtype):
    return [
        (
            laid_out(xp.zeros((n, 2), dtype, order)),
            laid_out(xp.ones((n, 2), dtype, order)),
            laid_out(xp.full((n, 2), 2.75, dtype, order)),
            xp.empty((n, 2), dtype, order).strides,
        )
        for order in "CF"
    ]


@same_as_numpy
def test_full_takes_its_type_and_pattern_from_the_fill(xp, n):
    fills = [True, 3, 2**63, -0.0, 1j, xp.ones(1, "int8")[0], ramp(xp, 3), ramp(xp, 1, n, 1)]
    return [laid_out(xp.full((n, 3), fill)) for fill in fills], xp.full(n, 1 + 2j, "float32")


@same_as_numpy
def test_full_does_not_see_a_later_write_to_its_fill(xp, n):
    fill = xp.array(2.0)
    a = xp.full(n, fill)
    fill[...] = 3
    return a


@same_as_numpy
def test_a_fill_that_does_not_fit_is_refused(xp, n):
    return raised(xp.full, n, 300, "uint8"), raised(xp.full, (n, 2), xp.ones(3))


@pytest.mark.parametrize("order", "CFAK")
@same_as_numpy
def test_imitations_follow_the_layout_of_their_model(xp, n, order):
    base = ramp(xp, n, 2, 3)
    models = [base, base.T, base.transpose(1, 2, 0), base[::-2].transpose(2, 0, 1)]
    return [
        (
            laid_out(xp.zeros_like(model, order=order, shape=shape)),
            laid_out(xp.full_like(model, 2.5, "int16", order, shape=shape)),
            xp.empty_like(model, order=order, shape=shape).strides,
        )
        for model in models
        for shape in (None, (2, 3, 4), (5, 2))
    ]


@pytest.mark.parametrize("name", ["empty", "zeros", "ones"])
@same_as_numpy
def test_impossible_shapes_raise(xp, name):
    shapes = [-1, (2, -3), (2**40, 2**40), 2**62, 2**55, (0, 2**40, 2**40), (1,) * 65]
    return [raised(getattr(xp, name), s) for s in shapes], raised(getattr(xp, name), 2, order="K")


def test_huge_zeros_are_zero_and_writable():
    a = plait.zeros(5_000_000)
    a[-1] = 3
    assert a.sum() == 3


@pytest.mark.parametrize(
    "make",
    [plait.zeros, plait.ones, plait.arange, lambda n: plait.linspace(0, 1, n)],
    ids=["zeros", "ones", "arange", "linspace"],
)
def test_large_new_arrays_wait_to_be_fused(make):
    assert not plait._core.is_computed(make(LARGE))
    assert plait._core.is_computed(make(16))


@pytest.mark.parametrize("dtype", DTYPES[1:], ids=str)
@same_as_numpy
def test_arange_in_every_type(xp, n, dtype):
    bounds = [(n,), (3, n), (100, 100 - 2 * n, -2), (0.5, n, 1.5), (0, -n, -1), (-0.0, n)]
    return [outcome(xp.arange, *given, dtype=dtype) for given in bounds]


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@same_as_numpy
def test_arange_rounds_as_numpy_does(xp, n, dtype):
    rng, seen = random.Random(n), []
    for _ in range(20):
        start, step = (rng.uniform(-1, 1) * 10 ** rng.randint(-3, 3) for _ in range(2))
        seen.append(xp.arange(start, start + n * step, step, dtype=dtype))
    return seen


@same_as_numpy
def test_arange_at_its_edges(xp):
    bounds = [
        *[(0,), (-3,), (5, 2), (1, 1.3, 0.1), (True, 4), (0, 1, INF), (0, -1, INF)],
        *[(0, 1e-300, 1e300), (2**63 - 3, 2**63 - 1), (2**53, 2**53 + 3), (0, 4 + 4j, 1 + 0j)],
        *[(0, 1, 0), (0, 1, 0.0), (NAN,), (INF,), (-INF,), (2**62,), (2**55,), (1e30,)],
    ]
    bools = [outcome(xp.arange, stop, dtype=bool) for stop in range(4)]
    return {str(given): outcome(xp.arange, *given) for given in bounds}, bools


@same_as_numpy
def test_arange_works_in_the_types_of_its_bounds(xp):
    def scalar(value, dtype):
        return xp.array([value], dtype)[0]

    return [
        xp.arange(scalar(5, "int8")),
        xp.arange(scalar(5, "uint64")),
        xp.arange(0, 1, scalar(0.1, "float32")),
        xp.arange(scalar(0.1, "float32"), 2, 0.3),
        xp.arange(xp.array(2), xp.array(9.5)),
        raised(xp.arange, 0, 1, scalar(0, "int64")),
    ]


@pytest.mark.parametrize("endpoint", [True, False])
@same_as_numpy
def test_linspace_rounds_as_numpy_does(xp, n, endpoint):
    single = xp.array([0.1], "float32")[0]
    bounds = [(0, 1), (0.1, -7.3), (2, 2), (0, 5e-324), (single, 9), (1j, 2), (0, INF), (-0.0, -1)]
    return [xp.linspace(*given, n, endpoint, retstep=True) for given in bounds]


@every_dtype
@same_as_numpy
def test_linspace_in_every_type(xp, n, dtype):
    return xp.linspace(0 if dtype.kind == "u" else -50, 99.5, n, dtype=dtype)


@same_as_numpy
def test_linspace_of_few_samples(xp):
    cases = itertools.product(range(3), [True, False])
    results = [xp.linspace(2, 5, count, endpoint, retstep=True) for count, endpoint in cases]
    return [(samples, float(step)) for samples, step in results], raised(xp.linspace, 0, 1, -1)


@same_as_numpy
def test_eye_on_every_diagonal(xp):
    cases = itertools.product([0, 1, 3], [0, 2, 5], [*range(-4, 7), 2**63 - 1, 2**63], "CF")
    eyes = [xp.eye(rows, columns, k, "int8", order) for rows, columns, k, order in cases]
    return eyes, laid_out(xp.eye(100, order="F")), xp.eye(2, dtype=bool), raised(xp.eye, -1)


@every_dtype
@same_as_numpy(sizes=(37, DEFERRED))
def test_round_to_any_place(xp, n, dtype):
    a = ramp(xp, n) * (0.125 + 0.0371j if dtype.kind == "c" else 0.125)
    a = (abs(a) if dtype.kind == "u" else a).astype(dtype)
    places = (0, 1, 2, 15, 25, -1, -2)
    return {d: (outcome(xp.round, a, d), outcome(xp.round, a[3], d)) for d in places}


@same_as_numpy
def test_round_gives_a_new_array_unless_there_is_an_out(xp, n):
    whole, a, out = ramp(xp, n, dtype="int32"), ramp(xp, n) / 7, xp.zeros(n, "float32")
    errors = raised(xp.round, a, 1, whole), raised(xp.round, a, 1, xp.zeros(n + 1))
    return xp.round(a, 2, out) is out, out, xp.round(a, 1, a), whole, errors
