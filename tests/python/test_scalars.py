"""0-d results stand wherever NumPy's scalars do."""

import copy
import json
import math
import numbers
import operator
import pickle
from fractions import Fraction

import numpy
import pytest

import plait
from harness import DTYPES, assert_same, outcome, raised, same_as_numpy

DOUBLES = [0.0, -0.0, 1.5, -3.0, 1e308, 5e-324, math.inf, math.nan]
WHOLE = [0, -7, 2**31 - 1, -(2**31), 2**53 + 1, 2**60 + 2**36 + 1, -(2**63)]


@pytest.mark.parametrize(
    "name", ["add", "sub", "mul", "truediv", "lt", "le", "eq", "ne", "gt", "ge"]
)
@pytest.mark.parametrize("dtype", ["float64", "float32", "int64", "int32"])
@same_as_numpy
def test_scalars_combine_with_each_other_and_with_python_numbers(xp, name, dtype):
    function = getattr(operator, name)
    scalars = list(xp.array(DOUBLES if "float" in dtype else WHOLE).astype(dtype))
    others = [*scalars, *DOUBLES, *WHOLE, 2**64, True, xp.ones(1, "int16")[0]]
    pairs = [pair for a in scalars for b in others for pair in ((a, b), (b, a))]
    return [outcome(function, *pair) for pair in pairs], [(-a, abs(a)) for a in scalars]


@same_as_numpy
def test_augmented_assignment_rebinds_a_scalar_and_writes_a_0d_array(xp):
    a = xp.arange(3)
    scalar = kept = a[1]
    scalar += 0.5
    array = alias = xp.asarray(1.0)
    array += 1
    return scalar, kept, a, alias


@pytest.mark.parametrize("dtype", DTYPES)
@same_as_numpy
def test_scalars_convert_and_hash_as_python_numbers(xp, dtype):
    x = xp.array([3.5], "float64").astype(dtype)[0]
    conversions = [outcome(f, x) for f in (bool, int, float, complex, operator.index, hash)]
    return conversions, x.item(), x.tolist(), {x.item(): "found"}[x]


@same_as_numpy
def test_only_0d_arrays_convert(xp):
    arrays = xp.array(2), xp.array(2.5), xp.array([2]), xp.array([1, 2]), xp.array(1j)
    return [outcome(f, a) for f in (int, float, complex, operator.index, hash) for a in arrays]


def test_a_nan_scalar_keeps_its_hash():
    x = plait.array([math.nan])[0]
    members = {x}
    others = [float(i) for i in range(100)]
    assert x in members and others


@same_as_numpy
def test_rounding_functions_work_on_scalars(xp):
    return [
        (round(x), round(x, 1), math.floor(x), math.ceil(x), x.is_integer())
        for x in [*xp.array([2.5, -3.75, 4.0]), xp.array([7])[0]]
    ], raised(round, xp.ones(2))


@same_as_numpy
def test_integer_scalars_index_repeat_and_count(xp):
    n = xp.arange(4)[2]
    sequences = [0] * n, n * (1, 2), "ab" * n, list(range(n)), "xyz"[n], [1, 2, 3][:n]
    return sequences, xp.zeros((n, n)), numpy.zeros(n), raised(operator.mul, [0], n * 1.0)


@same_as_numpy
def test_scalars_have_the_attributes_of_their_number(xp):
    n, x = xp.array([6])[0], xp.array([0.75])[0]
    return int(n.numerator), n.bit_count(), x.as_integer_ratio(), hasattr(xp.ones(2), "numerator")


@same_as_numpy
def test_scalars_print_in_text(xp):
    x = xp.array([1.25, 3])[0]
    return f"{x:.1f} {x} {x!s}", "%d %g" % (x, x)  # noqa: UP031


@same_as_numpy
def test_nothing_aliases_a_scalar(xp):
    x = xp.arange(3.0).sum()
    for array in (xp.asarray(x), numpy.asarray(x), x.reshape(1), x[...], x[None]):
        array[...] = -1
    return x


def test_item_assignment_to_a_scalar_touches_no_other_array():
    a = plait.arange(3.0)
    x = a[1]
    x[...] = 7
    assert_same((x, a), (numpy.float64(7), numpy.arange(3.0)))


def test_what_is_a_scalar_stays_one_when_copied_or_pickled():
    for x, expected in ((plait.ones(2).sum(), True), (plait.asarray(2.0), False)):
        for twin in (x.copy(), copy.copy(x), copy.deepcopy(x), pickle.loads(pickle.dumps(x))):
            assert plait.isscalar(twin) is expected and twin == 2


def test_where_and_conversions_never_give_a_scalar():
    x = plait.ones(2).sum()
    results = plait.where(True, x, 0), plait.array(x), plait.copy(x), plait.asarray(numpy.int8(1))
    assert not any(map(plait.isscalar, results))


@pytest.mark.parametrize("dtype", DTYPES)
@same_as_numpy
def test_isinstance_takes_a_scalar_for_numpys_and_an_array_for_none(xp, dtype):
    kinds = [float, int, complex, bool, numbers.Number, numbers.Real, numbers.Integral]
    kinds += [xp.generic, xp.floating, xp.integer, xp.bool, dtype.type]
    a = xp.ones(2, dtype)
    return [[isinstance(x, kind) for kind in kinds] for x in (a[0], a.max(), a[0, ...], a)]


@same_as_numpy
def test_scalars_make_fractions(xp):
    a = xp.arange(4)
    return Fraction(a.mean()), Fraction(a.sum(), 4)


def test_a_traced_scalar_does_not_pass_for_a_number():
    def halve(x):
        total = x.sum()
        return math.ldexp(total, -1) if isinstance(total, float) else total / 2

    assert plait.grad(halve)(plait.ones(2)).tolist() == [0.5, 0.5]


@pytest.mark.parametrize("indent", [None, 1])
@same_as_numpy
def test_json_takes_float64_scalars_and_leaves_the_rest_to_default(xp, indent):
    a = xp.arange(4)
    others = [a, a.sum(), a.mean(dtype="float32"), xp.array(1.5)]
    return (
        json.dumps({"mean": a.mean(), "values": list(a / 4)}, indent=indent),
        json.dumps([a.mean(), *others], indent=indent, default=lambda x: x.tolist()),
        [raised(json.dumps, other, indent=indent) for other in others],
    )
