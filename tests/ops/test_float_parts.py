"""The ufuncs with two results, and `ldexp`, whose operands have different types."""

import itertools

import numpy
import pytest

import plait
from harness import DTYPES, assert_same, outcome, quietly, raised, ramp, same_as_numpy

FLOATS = ["float16", "float32", "float64"]


def any_floats(dtype, count):
    """Of every magnitude, subnormal ones too, and the special values."""
    info = numpy.finfo(dtype)
    bits = numpy.random.default_rng(0).integers(0, 2**info.bits, count, f"uint{info.bits}")
    special = numpy.array([0, 0.5, 1, info.tiny, info.max, numpy.inf, numpy.nan], dtype)
    return numpy.concatenate([bits.view(dtype), (bits >> 12).view(dtype), special, -special])


@pytest.mark.usefixtures("instruction_set")
@pytest.mark.parametrize("dtype", FLOATS)
@same_as_numpy
def test_floats_of_every_magnitude_are_split_and_scaled_exactly(xp, dtype):
    values = any_floats(dtype, 5000)
    reach = 2 * numpy.finfo(dtype).maxexp + 70
    powers = numpy.random.default_rng(1).integers(-reach, reach, values.size)
    x = xp.array(values)
    scaled = [xp.ldexp(x, n) for n in (xp.array(powers), -3, 2**31 - 1, -(2**31), True)]
    return xp.frexp(x), xp.modf(x), scaled, xp.spacing(x)


@pytest.mark.parametrize("name", ["divmod", "frexp", "modf"])
def test_types_of_pairs_are_numpys(name):
    samples = [numpy.full(2, 3, dtype) for dtype in DTYPES] + [True, 3, 2.5, 1j]
    for operands in itertools.product(samples, repeat=getattr(numpy, name).nin):
        ours = [plait.array(x) if numpy.ndim(x) else x for x in operands]
        for options in ({}, {"dtype": "float32"}):
            want = outcome(getattr(numpy, name), *operands, **options)
            assert_same(outcome(getattr(plait, name), *ours, **options), want)


@same_as_numpy
def test_outputs_may_be_operands_and_be_masked(xp, n):
    a, b = ramp(xp, n) / 8, ramp(xp, n, step=5) / 4 + 0.125
    returned = xp.divmod(a, b, a, b)
    assert returned[0] is a and returned[1] is b
    whole, powers = xp.zeros(n), xp.full(n, 7)
    fraction, _ = xp.modf(b, out=(None, whole))
    xp.frexp(b, out=(b, powers), where=a > 0)
    xp.ldexp(a, powers, out=a, where=powers < 7)
    return a, b, fraction, whole, powers


@same_as_numpy
def test_bad_outputs_are_refused_before_either_is_written(xp):
    x, first = xp.array([1.5, 2.5]), xp.zeros(2)
    return first, [
        raised(xp.modf, x, first, xp.zeros(2, int)),
        raised(xp.modf, x, first, xp.zeros(3)),
        raised(xp.modf, x, out=first),
        raised(xp.modf, x, out=(first,)),
        raised(xp.modf, x, first, out=(first, first)),
        raised(xp.ldexp, x, x),
        raised(xp.modf.at, x, [0]),
    ]


def test_a_ufunc_with_two_results_cannot_reduce():
    # As in NumPy 2.4. From 2.6 it raises TypeError.
    assert raised(plait.divmod.reduce, plait.array([1.5, 2.5])) is ValueError


def test_every_elementwise_ufunc_of_numpys_is_native_and_has_its_attributes():
    for name in dir(numpy):
        theirs = getattr(numpy, name)
        if not isinstance(theirs, numpy.ufunc) or theirs.signature or name == "isnat":
            continue
        ours = getattr(plait, name)
        assert type(ours) is plait.ufunc, name
        for attribute in ("nin", "nout", "nargs", "identity", "signature", "types", "ntypes"):
            assert getattr(ours, attribute) == getattr(theirs, attribute)


def test_numpys_own_ufuncs_give_pairs_of_plait_arrays():
    with quietly():
        pair = numpy.divmod(plait.array([7, -7]), 2)
    assert all(type(part) is plait.ndarray for part in pair)
    assert_same(pair, (numpy.array([3, -4]), numpy.array([1, 1])))
