"""The vectorised maths functions against NumPy in long double, on every instruction set."""

import numpy
import pytest

import plait

ULP_BOUNDS = {
    "exp": 1.5,
    "exp2": 1.5,
    "expm1": 2.5,
    "log": 2,
    "log2": 3,
    "log10": 3,
    "log1p": 2,
    "sin": 2,
    "cos": 2,
    "tan": 3.5,
    "arcsin": 3,
    "arccos": 2,
    "arctan": 2.5,
    "arctan2": 2.5,
    "sinh": 2.5,
    "cosh": 2,
    "tanh": 3,
    "arcsinh": 2.5,
    "arccosh": 2.5,
    "arctanh": 2.5,
    "power": 2,
    "hypot": 1.5,
    "cbrt": 1,
}
COUNT = 2000  # samples per region

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
each_function = pytest.mark.parametrize("name", ULP_BOUNDS)


@pytest.fixture(autouse=True, params=plait._core.available_instruction_sets())
def instruction_set(request):
    previous = plait._core.instruction_set()
    plait._core.use_instruction_set(request.param)
    yield
    plait._core.use_instruction_set(previous)


@pytest.fixture(params=[numpy.float32, numpy.float64])
def dtype(request):
    return request.param


def compute(name, *arguments):
    return numpy.asarray(getattr(plait, name)(*map(plait.array, arguments)))


def with_random_signs(rng, values):
    return values * rng.choice([-1, 1], len(values)).astype(values.dtype)


def any_magnitude(rng, dtype, count):
    """Positive numbers spread evenly over all exponents, the subnormal ones included."""
    info = numpy.finfo(dtype)
    exponents = rng.integers(info.minexp - info.nmant, info.maxexp, count)
    return numpy.ldexp(rng.uniform(1, 2, count), exponents).astype(dtype)


def near(rng, dtype, centres, count):
    """Numbers at every scale of distance from the centres, down to a single step."""
    distances = 2.0 ** -rng.uniform(0, numpy.finfo(dtype).nmant + 2, count)
    return (rng.choice(centres, count) * (1 + with_random_signs(rng, distances))).astype(dtype)


def exp_thresholds(dtype):
    """The arguments at which `exp` overflows, becomes subnormal and becomes zero."""
    info = numpy.finfo(dtype)
    return numpy.log(numpy.array([info.max, info.tiny, info.smallest_subnormal], numpy.float64))


def unary_samples(rng, dtype, count):
    thresholds = exp_thresholds(dtype)
    quarter_turns = numpy.rint(2 ** rng.uniform(0, 42, count))
    regions = [
        any_magnitude(rng, dtype, count),
        2 ** rng.uniform(-60, 60, count),
        *(rng.uniform(0, limit, count) for limit in (1, 4, 25, -1.5 * thresholds[2])),
        near(rng, dtype, [0.25, 0.5, 0.75, 1, 1.5, 2], count),
        near(rng, dtype, numpy.arange(1, 8) * numpy.log(2) / 4, count),
        near(rng, dtype, [*thresholds, *thresholds / numpy.log(2)], count),
        near(rng, dtype, [thresholds[0] + numpy.log(2)], count),
        near(rng, dtype, numpy.arange(1, 40) * numpy.pi / 4, count),
        numpy.arange(count) * numpy.pi / 2,
        quarter_turns * numpy.pi / 2,
    ]
    return with_random_signs(rng, numpy.concatenate(regions).astype(dtype))


def power_samples(rng, dtype, count):
    """Exponents chosen so that the powers cover the whole range, and small whole exponents."""
    highest, _, lowest = exp_thresholds(dtype)
    regions = [
        any_magnitude(rng, dtype, count),
        near(rng, dtype, [1], count),
        rng.uniform(0.9, 1.1, count),
        rng.uniform(0, 4, count),
    ]
    bases = numpy.concatenate(regions).astype(dtype)
    exponents = rng.uniform(lowest - 2, highest + 2, len(bases)) / numpy.log(bases)
    return (
        numpy.concatenate([bases, with_random_signs(rng, bases)]),
        numpy.concatenate([exponents, rng.integers(-12, 13, len(bases))]).astype(dtype),
    )


def samples(name, dtype, count=COUNT):
    rng = numpy.random.default_rng(2718)
    if name == "power":
        return power_samples(rng, dtype, count)
    x = unary_samples(rng, dtype, count)
    if getattr(numpy, name).nin == 1:
        return (x,)
    similar = (x * rng.uniform(-4, 4, len(x))).astype(dtype)
    return numpy.tile(x, 2), numpy.concatenate([similar, rng.permutation(x)])


def special_arguments(name, dtype):
    info = numpy.finfo(dtype)
    last_odd = 2 / info.eps - 1
    sizes = [0, info.smallest_subnormal, info.tiny, 0.5, 1, 2, 2.5, 3, last_odd, info.max]
    values = numpy.array([*sizes, numpy.inf, numpy.nan], dtype)
    grids = numpy.meshgrid(*[numpy.concatenate([values, -values])] * getattr(numpy, name).nin)
    return [grid.ravel() for grid in grids]


def reference(name, arguments):
    if numpy.finfo(numpy.longdouble).eps >= numpy.finfo(arguments[0].dtype).eps:
        pytest.skip("long double is no wider than double")
    return getattr(numpy, name)(*(argument.astype(numpy.longdouble) for argument in arguments))


def ulp_errors(actual, expected):
    """Infinite where only one is NaN. An infinity counts as the step after the largest number."""
    info = numpy.finfo(actual.dtype)
    beyond = numpy.ldexp(numpy.longdouble(1), info.maxexp)
    actual, expected = (
        x.astype(numpy.longdouble).clip(-beyond, beyond) for x in (actual, expected)
    )
    _, exponents = numpy.frexp(abs(expected).clip(info.tiny, info.max))
    errors = numpy.ldexp(abs(actual - expected), info.nmant + 1 - exponents)
    errors[numpy.isnan(errors)] = numpy.inf
    errors[numpy.isnan(actual) & numpy.isnan(expected)] = 0
    return errors


def assert_within_bound(name, arguments, actual, expected):
    assert actual.dtype == arguments[0].dtype
    errors = ulp_errors(actual, expected)
    worst = errors.argmax()
    where = [argument[worst] for argument in arguments]
    assert errors[worst] <= ULP_BOUNDS[name], f"{name}{where} gave {actual[worst]!r}"


def assert_identical(actual, expected):
    numpy.testing.assert_array_equal(actual, expected, strict=True)
    numbers = ~numpy.isnan(expected)
    numpy.testing.assert_array_equal(
        numpy.signbit(actual[numbers]), numpy.signbit(expected[numbers])
    )


@each_function
def test_error_is_within_its_bound_over_the_whole_range(name, dtype):
    arguments = samples(name, dtype)
    assert_within_bound(name, arguments, compute(name, *arguments), reference(name, arguments))


@each_function
def test_special_values_and_signed_zeros_are_numpys(name, dtype):
    arguments = special_arguments(name, dtype)
    actual, expected = compute(name, *arguments), reference(name, arguments)
    assert_within_bound(name, arguments, actual, expected)

    rounded = expected.astype(dtype)
    special = ~numpy.isfinite(rounded) | numpy.isin(expected, [-1, 0, 1])
    assert_identical(actual[special], rounded[special])
    numbers = ~numpy.isnan(rounded)
    assert (numpy.signbit(actual) == numpy.signbit(rounded))[numbers].all()


@each_function
def test_result_depends_on_neither_position_nor_neighbours(name, dtype):
    pairs = zip(samples(name, dtype, count=64), special_arguments(name, dtype), strict=True)
    arguments = [numpy.concatenate(pair) for pair in pairs]
    results = compute(name, *arguments)
    order = numpy.random.default_rng(1).permutation(len(results))
    for picks in [order, *(order[length : 2 * length] for length in range(1, 20))]:
        assert_identical(compute(name, *(x[picks] for x in arguments)), results[picks])


@pytest.mark.parametrize("name", ["sin", "cos", "tanh"])
def test_bounded_functions_never_exceed_one(name, dtype):
    (x,) = samples(name, dtype)
    assert abs(compute(name, x[numpy.isfinite(x)])).max() == 1


def test_powers_of_two_are_exact_both_ways(dtype):
    info = numpy.finfo(dtype)
    exponents = numpy.arange(info.minexp - info.nmant, info.maxexp)
    powers = numpy.ldexp(dtype(1), exponents)
    exponents = exponents.astype(dtype)
    assert_identical(compute("exp2", exponents), powers)
    assert_identical(compute("power", numpy.full_like(powers, 2), exponents), powers)
    assert_identical(compute("log2", powers), exponents)


def test_log10_of_a_power_of_ten_is_whole(dtype):
    largest = int(-numpy.log10(numpy.finfo(dtype).tiny))
    exponents = range(-largest, largest + 1)
    powers = numpy.array([float(f"1e{exponent}") for exponent in exponents], dtype)
    assert_identical(compute("log10", powers), numpy.array(exponents, dtype))


def test_whole_powers_that_fit_are_exact(dtype):
    limit = 2 / float(numpy.finfo(dtype).eps)
    cases = [(x, y, x**y) for x in range(-300, 301) for y in range(54) if abs(x**y) <= limit]
    bases, exponents, powers = numpy.array(cases, dtype).T
    assert_identical(compute("power", bases, exponents), powers)


def test_cube_root_of_a_cube_is_exact(dtype):
    roots = numpy.arange(-256, 257, dtype=dtype)
    assert_identical(compute("cbrt", roots * roots * roots), roots)


def test_hypot_of_a_pythagorean_triple_is_exact(dtype):
    m, n = numpy.indices((40, 40), dtype).reshape(2, -1)
    assert_identical(compute("hypot", m * m - n * n, 2 * m * n), m * m + n * n)


def test_angles_of_axes_and_diagonals_are_correctly_rounded(dtype):
    y, x = numpy.indices((3, 3), dtype).reshape(2, -1) - 1
    for name, *arguments in [("arctan2", y, x), ("arctan", x), ("arcsin", x), ("arccos", x)]:
        assert_identical(compute(name, *arguments), reference(name, arguments).astype(dtype))
