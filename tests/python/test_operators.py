"""Python's operators on arrays, with every kind of object on the other side."""

import operator
import warnings

import numpy
import pytest

import plait
from harness import assert_same, outcome, raised, same_as_numpy

ARITHMETIC = ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow"]
BITWISE = ["and_", "or_", "xor", "lshift", "rshift"]
COMPARISONS = ["lt", "le", "eq", "ne", "gt", "ge"]
OTHERS = [2, 2.0, True, [1, 2, 2], (2, 1, 1), range(1, 4), numpy.int8(2), numpy.float64(2)]


@pytest.mark.parametrize("name", ARITHMETIC + BITWISE + COMPARISONS)
@pytest.mark.parametrize("dtype", ["int16", "float32"])
@same_as_numpy(ulps=4)
def test_operator_takes_numbers_and_sequences_on_either_side(xp, name, dtype):
    function, a = getattr(operator, name), xp.array([1, 2, 4], dtype)
    others = [*OTHERS, numpy.array([4, 2, 1]), a]
    return [(outcome(function, a, b), outcome(function, b, a)) for b in others]


@pytest.mark.parametrize("name", ARITHMETIC + BITWISE)
@same_as_numpy
def test_operator_in_place_writes_through_and_keeps_the_object(xp, name):
    function = getattr(operator, "i" + name.rstrip("_"))
    whole = xp.arange(1, 7)
    part = whole[::2]
    return outcome(lambda: function(part, 2) is part), whole


@same_as_numpy
def test_unary_operators_and_divmod(xp):
    a = xp.array([-7, 0, 5])
    return -a, +a, abs(a), ~a, divmod(a, 3), divmod(9, a[::2]), raised(pow, a, 2, 3)


@same_as_numpy
def test_matmul_operator_is_reflected_and_in_place(xp):
    m = alias = xp.arange(4.0).reshape(2, 2)
    products = m @ [1, 2], [1, 2] @ m, numpy.eye(2) @ m
    m @= m
    return products, alias, raised(operator.imatmul, m, m[0]), raised(operator.matmul, m, 2)


@same_as_numpy
def test_numpy_float64_is_strongly_typed_and_a_python_float_is_not(xp):
    a = xp.ones(2, "float32")
    return a * 2.0, a * numpy.float64(2), numpy.float64(2) * a, xp.multiply(a, numpy.float64(2))


@same_as_numpy
def test_no_element_equals_none_or_text(xp):
    a = xp.zeros((2, 3))
    return a == None, a != None, bool(a.sum() == None), a == "text", a != "text"  # noqa: E711


@same_as_numpy
def test_huge_python_integers_compare_exactly_and_overflow_in_arithmetic(xp):
    a = xp.array([1, 2**63], "uint64")
    return a < 2**64, a == 2**63, a > -(10**400), raised(operator.add, a, 2**64), a * 1.0 + 2**70


@same_as_numpy
def test_len_iteration_and_membership(xp):
    m = xp.arange(6).reshape(3, 2)
    rows = list(m)
    rows[1][0] = 9
    errors = raised(len, m[0, 0]), raised(iter, xp.array(1)), raised(operator.delitem, m, 0)
    return len(m), m, list(reversed(m)), 9 in m, 2 in m, None in m, [0, 7] in m, errors


@same_as_numpy
def test_truth_needs_exactly_one_element(xp):
    values = [0.0, -0.0, float("nan"), 1j, [[2]], [False], [], [1, 2]]
    return [outcome(bool, xp.array(value)) for value in values]


class Reflects:
    def __radd__(self, other):
        return "reflected"

    __gt__ = __rmatmul__ = __radd__


class RefusesUfuncs(Reflects, list):
    __array_ufunc__ = None


@pytest.mark.parametrize("other", [Reflects(), RefusesUfuncs([1, 2])])
def test_other_types_get_to_handle_the_operation(other):
    a = plait.ones(2)
    assert (a + other, a < other, a @ other) == ("reflected",) * 3
    with pytest.raises(TypeError, match="unsupported operand"):
        a - other


def test_a_masked_array_keeps_its_mask(monkeypatch):
    monkeypatch.setenv("PLAIT_FALLBACK", "allow")
    masked = numpy.ma.array([1.0, 2.0], mask=[True, False])
    assert (plait.ones(2) + masked).mask.tolist() == [True, False]
    assert plait.sum(masked) == 2


def test_numpy_operands_on_the_left_run_in_plait():
    a = plait.arange(3.0)
    for result in (numpy.float64(2) * a, numpy.full(3, 2.0) * a, numpy.add(a, a)):
        assert type(result) is plait.ndarray
        assert_same(result, numpy.array([0.0, 2.0, 4.0]))


def test_a_numpy_array_is_written_in_place_and_stays_numpy():
    target = alias = numpy.ones(5000)
    target += plait.arange(5000.0) * 2
    assert target is alias
    assert_same(target, numpy.arange(5000.0) * 2 + 1)


def test_losing_an_imaginary_part_warns():
    z, x = plait.array([1 + 2j]), plait.zeros(1)
    for action in (lambda: z.astype(float), lambda: x.__setitem__(..., z), lambda: float(z[0])):
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            assert raised(action) is numpy.exceptions.ComplexWarning
    assert x[0] == 0


@same_as_numpy
def test_the_power_operator_squares_arrays_as_square_does(xp):
    flags, numbers = xp.array([True, False]), xp.arange(4, dtype="int8")
    numbers **= 2
    in_place = raised(operator.ipow, flags, 2)
    return flags**2, flags[0] ** 2, flags[0, ...] ** 2, xp.power(flags, 2), numbers, in_place


@pytest.mark.parametrize("name", ["less", "equal", "greater_equal"])
@same_as_numpy
def test_python_ints_beyond_int64_compare_with_each_other(xp, name):
    values = [-1, 2**63, 2**63 + 1, 2**64 - 1]
    pairs = [(a, b) for a in [*values, 2**70] for b in [*values, -(2**70), 2**71]]
    return [bool(getattr(xp, name)(a, b)) for a, b in pairs]
