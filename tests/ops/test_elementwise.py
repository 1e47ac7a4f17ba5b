"""Every ufunc and cast gives NumPy's types and values, on every instruction set."""

import itertools

import numpy
import pytest

import plait
from harness import NUMPY_VERSION

DTYPES = [numpy.dtype(code) for code in "?bBhHiIlLefdFD"]
PYTHON_SCALARS = [True, 3, 2.5, 1.5j]
UFUNCS = sorted({f.__name__ for f in vars(plait).values() if isinstance(f, plait.ufunc)})
ELEMENTWISE = [name for name in UFUNCS if getattr(plait, name).nout == 1]

# Neither library rounds these correctly, so each may be a few ULP from the truth.
APPROXIMATE = {
    *("exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "logaddexp", "logaddexp2"),
    *("sin", "cos", "tan", "arcsin", "arccos", "arctan", "arctan2"),
    *("sinh", "cosh", "tanh", "arcsinh", "arccosh", "arctanh"),
    *("power", "float_power", "hypot", "cbrt"),
}
# NumPy's results depend on whether the CPU has FMA.
APPROXIMATE_IF_COMPLEX = {"multiply", "square", "absolute", "sign"}
# NumPy's choice between 0.0 and -0.0 depends on the dtype and on the length of the array.
EITHER_ZERO = {"maximum", "minimum", "fmax", "fmin"}

pytestmark = pytest.mark.filterwarnings(
    "ignore::RuntimeWarning", "ignore::numpy.exceptions.ComplexWarning"
)


def edge_values(dtype):
    if dtype.kind == "b":
        return numpy.array([False, True])
    if dtype.kind in "iu":
        info = numpy.iinfo(dtype)
        sizes = [0, 1, 2, 3, 7, 10, 100, info.bits - 1, info.bits, info.max // 3, info.max // 2]
        values = [*sizes, info.max // 2 + 1, info.max // 2 + 2, info.max - 1, info.max]
        negatives = [-value for value in values] + [info.min] if dtype.kind == "i" else []
        return numpy.array(values + negatives, dtype)
    if dtype.kind == "f":
        info = numpy.finfo(dtype)
        sizes = [0, info.smallest_subnormal, info.tiny, 1e-3, 0.1, 0.5, 1, 1.5, 2, 2.5, 3, 6, 100.7]
        sizes += [0.5 / info.eps + 0.5, 1 / info.eps + 1, info.max, numpy.inf]
        return numpy.array([*sizes, *(-float(size) for size in sizes), numpy.nan], dtype)
    parts = [0.0, -0.0, 1.0, -2.0, 3.0, 0.3, numpy.inf, -numpy.inf, numpy.nan]
    return numpy.array([complex(*pair) for pair in itertools.product(parts, parts)], dtype)


def outcome(function, *operands, **keywords):
    """The dtype of the result, or TypeError."""
    try:
        return function(*operands, **keywords).dtype
    except TypeError:
        return TypeError


def in_plait(*operands):
    return [plait.array(x) if isinstance(x, numpy.ndarray) else x for x in operands]


def agreement(got, want, ulps, signed_zero):
    if want.dtype.kind not in "fc":
        return got == want
    size = numpy.abs(want)
    slack = ulps * numpy.spacing(numpy.where(numpy.isfinite(size), size, 1))
    agrees = True
    for ours, theirs in ((got.real, want.real), (got.imag, want.imag)):
        equal = ours == theirs
        if signed_zero:
            equal &= numpy.signbit(ours) == numpy.signbit(theirs)
        near = (numpy.abs(ours - theirs) <= slack) & (ours != theirs)
        agrees &= equal | near | (numpy.isnan(ours) & numpy.isnan(theirs))
    return agrees


def assert_same(got, want, operands, ulps=0, signed_zero=True):
    got = numpy.asarray(got)
    assert (got.dtype, got.shape) == (want.dtype, want.shape)
    wrong = ~agreement(got, want, ulps, signed_zero)
    columns = [x[wrong][:5] for x in numpy.broadcast_arrays(*operands, got, want)]
    assert not wrong.any(), f"operands, ours and NumPy's: {columns}"


def by_numpy(name, *operands):
    """NumPy's result, but that of version 2.4 at the zeros where later ones have changed it."""
    want = getattr(numpy, name)(*operands)
    if name == "nextafter" and want.dtype == numpy.float16 and NUMPY_VERSION >= (2, 5):
        return numpy.where(operands[0] == operands[1], operands[0], want)
    if name == "reciprocal" and want.dtype.kind == "c" and NUMPY_VERSION >= (2, 6):
        return numpy.where(operands[0] == 0, complex(numpy.nan, numpy.nan), want)
    return want


def check_values(name, *operands):
    is_complex = operands[0].dtype.kind == "c"
    approximate = name in APPROXIMATE or (is_complex and name in APPROXIMATE_IF_COMPLEX)
    got = getattr(plait, name)(*in_plait(*operands))
    want = by_numpy(name, *operands)
    assert_same(got, want, operands, 8 if approximate else 0, name not in EITHER_ZERO)


def test_the_array_api_names_are_aliases():
    for alias in ["abs", "pow", "conj", "asin", "atan2", "acosh", "bitwise_invert"]:
        assert getattr(plait, alias).__name__ == getattr(numpy, alias).__name__


@pytest.mark.parametrize("name", ELEMENTWISE)
def test_result_types_are_numpys(name):
    ours, theirs = getattr(plait, name), getattr(numpy, name)
    samples = [numpy.ones(2, dtype) for dtype in DTYPES] + PYTHON_SCALARS
    for operands in itertools.product(samples, repeat=theirs.nin):
        assert outcome(ours, *in_plait(*operands)) == outcome(theirs, *operands), operands


@pytest.mark.parametrize("name", [name for name in ELEMENTWISE if name != "ldexp"])
def test_a_requested_dtype_chooses_numpys_loop(name):
    ours, theirs = getattr(plait, name), getattr(numpy, name)
    for given, requested in itertools.product(DTYPES, DTYPES):
        operands = [numpy.ones(2, given)] * theirs.nin
        got = outcome(ours, *in_plait(*operands), dtype=requested)
        assert got == outcome(theirs, *operands, dtype=requested), (given, requested)


@pytest.mark.usefixtures("instruction_set")
@pytest.mark.parametrize("name", ELEMENTWISE)
def test_edge_values_are_numpys(name):
    ufunc = getattr(numpy, name)
    for dtype in DTYPES:
        first = second = edge_values(dtype)
        if outcome(ufunc, *[numpy.ones(1, dtype)] * ufunc.nin) is TypeError:
            continue
        if dtype.kind == "c" and name in ("expm1", "tanh"):
            # These follow the Array API, as test_standard_values.py checks.
            first = first[numpy.isfinite(first) & (first != 0)]
        if name == "ldexp":
            continue  # Its operands have different types: see test_float_parts.py.
        if ufunc.nin == 1:
            check_values(name, numpy.tile(first, 5))
            continue
        if name == "power" and dtype.kind == "i":
            second = second[second >= 0]
        check_values(name, *(grid.ravel() for grid in numpy.meshgrid(first, second)))


@pytest.mark.usefixtures("instruction_set")
@pytest.mark.parametrize("dtype", [dtype for dtype in DTYPES if dtype.kind in "iu"], ids=str)
def test_integer_division_by_a_repeated_divisor_is_exact(dtype):
    info = numpy.iinfo(dtype)
    random = numpy.random.default_rng(0).integers(info.min, info.max, 300, dtype, endpoint=True)
    values = numpy.concatenate([edge_values(dtype), random, random >> info.bits // 2])
    for name in ("floor_divide", "remainder"):
        check_values(name, values, values[:, None])


@pytest.mark.usefixtures("instruction_set")
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_float_remainders_are_exact_beside_multiples(dtype):
    random = numpy.random.default_rng(0)
    divisors = random.normal(size=3000).astype(dtype)
    multiples = divisors * numpy.rint(2 ** numpy.linspace(0, 60, divisors.size)).astype(dtype)
    for dividends in (multiples, numpy.nextafter(multiples, 0), -numpy.nextafter(multiples, 9)):
        for name in ("fmod", "remainder", "floor_divide"):
            check_values(name, dividends, divisors)


@pytest.mark.usefixtures("instruction_set")
@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_where_and_clip_choose_as_numpy_does(dtype):
    operands = numpy.random.default_rng(0).choice(edge_values(dtype), (3, 1001))
    assert_same(plait.where(*in_plait(*operands)), numpy.where(*operands), operands)
    if dtype.kind == "c":
        bounds = operands[1:]
        bounds[numpy.isnan(bounds)] = 0  # NumPy overlooks a NaN in the imaginary part of a bound.
    got = plait.clip(*in_plait(*operands))
    assert_same(got, numpy.clip(*operands), operands, signed_zero=False)


@pytest.mark.usefixtures("instruction_set")
@pytest.mark.parametrize("source", DTYPES, ids=str)
def test_casts_give_numpys_values(source):
    values = edge_values(source)
    if source.kind == "f":
        # The last of these rounds the wrong way if it goes to float16 through float32.
        extra = [300.7, -300.7, 7e4, 3e9, -3e9, 1e19, 65519.9, 65520, 2**-25, 1 + 2**-11 + 2**-40]
        values = numpy.concatenate([values, numpy.array(extra).astype(source)])
    for target in DTYPES:
        chosen = numpy.tile(values, 5)
        if source.kind in "fc" and target.kind in "iu":
            # Beyond this range NumPy's result depends on the machine and on the element's place.
            low = -(2.0 ** max(8 * target.itemsize - 1, 31))
            high = max(-low, numpy.iinfo(target).max + 1.0)
            real = chosen.real.astype(float)
            chosen = chosen[(low <= real) & (real < high)]
        assert_same(plait.array(chosen).astype(target), chosen.astype(target), [chosen])
