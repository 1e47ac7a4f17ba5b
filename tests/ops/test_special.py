"""`plait.special` against mpmath, on every instruction set."""

import functools
import math

import mpmath
import numpy
import pytest

import plait
from harness import assert_same

ULP_BOUNDS = {"erf": 2, "erfc": 3.5, "expit": 3, "logit": 2.5}
DEFINITIONS = {
    "erf": mpmath.erf,
    "erfc": mpmath.erfc,
    "expit": lambda x: 1 / (1 + mpmath.exp(-x)),
    "logit": lambda p: mpmath.log(p / (1 - p)),
}
COUNT = 300  # samples per region

each_function = pytest.mark.parametrize("name", ULP_BOUNDS)
each_dtype = pytest.mark.parametrize("dtype", [numpy.float32, numpy.float64])


@pytest.fixture(autouse=True, params=plait._core.available_instruction_sets())
def instruction_set(request):
    previous = plait._core.instruction_set()
    plait._core.use_instruction_set(request.param)
    yield
    plait._core.use_instruction_set(previous)


def samples(name, dtype):
    """Arguments of every size, up to where the result underflows or the domain ends."""
    rng = numpy.random.default_rng(577)
    info = numpy.finfo(dtype)
    underflow = -math.log(info.smallest_subnormal)
    tiny = numpy.exp(-rng.uniform(0, underflow, COUNT))
    if name == "logit":
        steps = 2 ** -rng.uniform(2, info.nmant, COUNT)
        regions = [tiny, rng.uniform(0, 1, COUNT), 0.5 - steps, 0.5 + steps, 1 - steps]
        return numpy.concatenate(regions).astype(dtype)
    last = 1 + (underflow if name == "expit" else math.sqrt(underflow))
    sizes = numpy.concatenate([tiny, *(rng.uniform(0, end, COUNT) for end in (1, 3, 7, last))])
    return numpy.concatenate([sizes, -sizes]).astype(dtype)


@functools.cache
def exact_values(name, dtype):
    with mpmath.workprec(120):
        return [DEFINITIONS[name](mpmath.mpf(x)) for x in samples(name, dtype).tolist()]


@each_dtype
@each_function
def test_error_is_within_its_bound_over_the_whole_range(name, dtype):
    arguments = samples(name, dtype)
    results = getattr(plait.special, name)(arguments)
    assert results.dtype == dtype
    for x, result, exact in zip(
        arguments, results.tolist(), exact_values(name, dtype), strict=True
    ):
        ulp = float(numpy.spacing(dtype(abs(exact))))
        assert abs(result - exact) / ulp <= ULP_BOUNDS[name], f"{name}({x!r}) gave {result!r}"


@each_dtype
@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("erf", [-math.inf, -1e30, -0.0, 0, math.inf], [-1, -1, -0.0, 0, 1]),
        ("erfc", [-math.inf, -1e30, 0, 1e30, math.inf], [2, 2, 1, 0, 0]),
        ("expit", [-math.inf, -1e30, 0, 1e30, math.inf], [0, 0, 0.5, 1, 1]),
        ("logit", [-0.0, 0, 0.5, 1], [-math.inf, -math.inf, 0, math.inf]),
        ("logit", [-math.inf, -1e30, -1, -1e-40, 1.5, 1e30, math.inf], [math.nan] * 7),
    ],
)
def test_limits_and_nan_are_exact(name, arguments, expected, dtype):
    results = getattr(plait.special, name)(plait.array([*arguments, math.nan], dtype))
    assert_same(results, numpy.array([*expected, math.nan], dtype))


@each_function
def test_floats_keep_their_type_and_integers_become_float64(name):
    function = getattr(plait.special, name)
    assert [function(plait.ones(2, code)).dtype.char for code in "?bLefd"] == list("dddefd")
    with pytest.raises(TypeError, match=f"{name}.*complex128"):
        function(plait.ones(2, complex))


def test_numbers_lists_and_an_output_are_accepted():
    assert plait.isscalar(plait.special.expit(0))
    out = plait.empty(2)
    assert plait.special.expit([0, math.inf], out=out) is out
    assert out.tolist() == [0.5, 1]


@each_function
def test_names_stay_out_of_numpys_namespace(name):
    assert not hasattr(plait, name)
