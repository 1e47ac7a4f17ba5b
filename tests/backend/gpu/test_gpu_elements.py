"""Every element-wise operation and cast on a device gives NumPy's values, for every dtype.

A dtype's results are evaluated together, so that they share a few kernels.
"""

import itertools
import math

import numpy
import pytest

import plait
from backend.gpu.costly import costly_cases
from harness import DEFERRED, DTYPES, assert_same, quietly
from ops.test_accuracy import samples
from ops.test_elementwise import APPROXIMATE, EITHER_ZERO, ELEMENTWISE, by_numpy, edge_values

# OpenCL lets a device's functions be further out, but CUDA's and PoCL's are within this.
ULPS = 8
RANDOM_COUNT = 1000
SAMPLE = [numpy.dtype(code) for code in "?bLfF"]

# NumPy's own results depend on the CPU here, or aren't the Array API's: see test_elementwise.py.
AS_ON_THE_CPU = {"f": {*EITHER_ZERO, "clip"}, "c": {*EITHER_ZERO, "clip", "multiply", "square"}}
AS_ON_THE_CPU["c"] |= {"expm1", "tanh"}
APPROXIMATE_BY_KIND = {"f": APPROXIMATE, "c": {*APPROXIMATE, "sqrt", "absolute", "sign"}}

# These take the logarithm of a rounded number, whose last bit is then worth more than an ULP.
CANCELLING = {"f": {"logaddexp", "logaddexp2"}, "c": {"log1p", "expm1"}}


def complex_edges(dtype):
    """Reaches the thresholds beyond which the functions scale their arguments."""
    info = numpy.finfo(dtype)
    sizes = [0, info.smallest_subnormal, 1e-20, 0.3, 1, 2, numpy.log(info.max) + 0.3, 1e20]
    sizes = [float(size) for size in (*sizes, info.max, numpy.inf)]
    parts = [*sizes, *(-size for size in sizes), numpy.nan]
    return numpy.array([complex(*pair) for pair in itertools.product(parts, parts)], dtype)


def fusable(values):
    """Repeats them if they are so few that each operation would run at once, as its own kernel."""
    return numpy.resize(values, max(len(values), DEFERRED))


def operands_of(dtype):
    """Three arrays: every pair of edge values, and then random ones."""
    rng = numpy.random.default_rng(9)
    edges = [grid.ravel() for grid in numpy.meshgrid(*[edge_values(dtype)] * 2)]
    if dtype.kind == "c":
        far = complex_edges(dtype)
        shape = (2, 2 * RANDOM_COUNT)
        parts = rng.normal(size=shape) * 10 ** rng.uniform(-3, 0.3, shape)
        more = [(far, numpy.full_like(far, 2)), parts.view(complex).astype(dtype)]
    elif dtype.kind == "f" and dtype != numpy.float16:
        more = [samples(name, dtype.type, RANDOM_COUNT // 10) for name in ("arctan2", "power")]
    else:  # Even a bool may be any byte.
        more = [rng.integers(0, 256, (2, RANDOM_COUNT * dtype.itemsize), "uint8").view(dtype)]
    first, second = (fusable(numpy.concatenate(parts)) for parts in zip(edges, *more, strict=True))
    return first, second, rng.permutation(first)


def has_loop(ufunc, dtype):
    inputs = numpy.dtype(dtype).char * ufunc.nin
    return any(types.startswith(f"{inputs}->") for types in ufunc.types)


def programs_for(dtype):
    """By name, functions of `xp` and three arrays."""
    programs = {
        name: lambda xp, *x, name=name: getattr(xp, name)(*x[: getattr(numpy, name).nin])
        for name in ELEMENTWISE
        if has_loop(getattr(numpy, name), dtype) and name != "ldexp"
    }
    programs["where"] = lambda xp, a, b, c: xp.where(a, b, c)
    programs["clip"] = lambda xp, a, b, c: xp.clip(a, b, c)
    if dtype.kind == "i":
        programs["power"] = lambda xp, a, b, c: a ** (b & int(numpy.iinfo(dtype).max))
    if dtype.kind == "f":
        programs["frexp"] = lambda xp, a, b, c: xp.frexp(a)
        programs["modf"] = lambda xp, a, b, c: xp.modf(a)
        programs["ldexp"] = lambda xp, a, b, c: xp.ldexp(a, xp.frexp(b)[1] * 2)
    return programs


def tolerance_of(name, dtype):
    if name not in APPROXIMATE_BY_KIND.get(dtype.kind, ()):
        return {}
    epsilon = float(numpy.finfo(dtype).eps)
    tolerance = {"ulps": 1 if dtype == numpy.float16 else ULPS}
    if name in CANCELLING[dtype.kind]:
        tolerance["atol"] = 2 * epsilon
    if dtype.kind == "c":
        # A power's error grows with its logarithm.
        tolerance["rtol"] = (64 if name.endswith("power") else ULPS) * epsilon
    return tolerance


def with_finite_sizes(numbers, want):
    """A complex number's size sets its tolerance. If that is infinite, each part has its own."""
    is_huge = numpy.isinf(abs(want))
    return numbers[~is_huge], numbers[is_huge].real, numbers[is_huge].imag


def on_device(device, *arrays):
    return [plait.array(array).to_device(device) for array in arrays]


def to_numpy(tree):
    if isinstance(tree, tuple):
        return tuple(map(to_numpy, tree))
    return numpy.asarray(tree.to_device("cpu"))


@pytest.fixture(autouse=True)
def without_warnings():
    with quietly():
        yield


@pytest.mark.parametrize(
    "dtype", [*SAMPLE, *costly_cases(*(d for d in DTYPES if d not in SAMPLE))], ids=str
)
def test_operations_give_numpys_values_and_casts_the_cpus(accelerator, dtype):
    host = operands_of(dtype)
    cpu, device = on_device("cpu", *host), on_device(accelerator, *host)
    programs = programs_for(dtype)
    results = {name: program(plait, *device) for name, program in programs.items()}
    casts = [device[0].astype(other) for other in DTYPES if other != dtype]
    plait.eval(results, casts)

    if dtype.kind == "b":
        host = [array.view("uint8") != 0 for array in host]
    for name, program in programs.items():
        if name in AS_ON_THE_CPU.get(dtype.kind, ()):
            want = to_numpy(program(plait, *cpu))
        elif name in ("nextafter", "reciprocal"):
            want = by_numpy(name, *host[: getattr(numpy, name).nin])
        else:
            want = program(numpy, *host)
        got = to_numpy(results[name])
        if dtype.kind == "c":
            got, want = with_finite_sizes(got, want), with_finite_sizes(want, want)
        assert_same(got, want, path=name, **tolerance_of(name, dtype))
    # What NumPy makes of a float beyond an integer's range depends on the CPU.
    for cast in casts:
        assert_same(to_numpy(cast), to_numpy(cpu[0].astype(cast.dtype)), path=str(cast.dtype))


def test_float16_is_rounded_once_from_float64_and_after_each_operation(accelerator):
    halves = numpy.arange(0x7C00, dtype="uint16").view("float16").astype(float)
    ties = ((halves + numpy.append(halves[1:], 65536)) / 2)[::-13]
    values = numpy.concatenate([ties, numpy.nextafter(ties, 0), -numpy.nextafter(ties, 1e6)])

    def program(x):
        half = x.astype("float16")
        return half, half * half - half

    results = program(*on_device(accelerator, values))
    plait.eval(results)
    assert_same(to_numpy(results), program(values))


@pytest.mark.parametrize("dtype", ["float32", *costly_cases("float64")])
def test_the_functions_of_statistics_are_accurate(accelerator, dtype):
    special = pytest.importorskip("scipy.special")
    references = {
        "erf": numpy.vectorize(math.erf),
        "erfc": numpy.vectorize(math.erfc),
        "expit": lambda x: 1 / (1 + numpy.exp(-x.astype(numpy.longdouble))),
        "logit": lambda x: special.logit(x.astype(numpy.longdouble)),
    }
    values = operands_of(numpy.dtype(dtype))[0]
    (x,) = on_device(accelerator, values)
    results = {name: getattr(plait.special, name)(x) for name in references}
    plait.eval(results)
    for name, reference in references.items():
        assert_same(to_numpy(results[name]), reference(values).astype(dtype), ulps=ULPS, path=name)


def test_random_numbers_have_the_cpus_bits(accelerator):
    keys, counters, _ = operands_of(numpy.dtype("uint64"))
    got, want = (
        plait._core.random_uniform(*on_device(device, keys, counters))
        for device in (accelerator, "cpu")
    )
    assert_same(to_numpy(got), to_numpy(want))


def test_derivatives_share_ties_and_ignore_branches_not_taken(accelerator):
    def loss(x):
        return (plait.maximum(x, 4.0) + plait.where(x > 0, plait.sqrt(x), 0.0)).sum()

    (x,) = on_device(accelerator, fusable([-1.0, 0.0, 1.0, 4.0, 16.0]))
    assert_same(to_numpy(plait.grad(loss)(x)), fusable([0, 0, 0.5, 0.75, 1.125]))
