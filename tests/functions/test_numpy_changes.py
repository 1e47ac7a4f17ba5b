"""Calls whose results NumPy has changed. plait follows the installed version, or is exact."""

import math

import mpmath
import numpy
import pytest

import plait
from harness import assert_same, outcome, raised, same_as_numpy


@same_as_numpy
def test_at_compares_with_any_integer_and_takes_bools_as_a_call_does(xp):
    small, tenths, bools = xp.array([1, 2], "int8"), xp.full(2, 0.1, "float32"), xp.ones(2, bool)
    xp.less.at(small, [1], 300)
    xp.equal.at(tenths, [0], 0.1)
    return small, tenths, outcome(xp.positive.at, bools, [0]), outcome(lambda: +bools)


@same_as_numpy
def test_signed_and_unsigned_integers_intersect(xp):
    signed, unsigned = xp.array([-1, 5, 2**53 + 1]), xp.array([2**64 - 1, 2**53, 5], "uint64")
    return xp.intersect1d(signed, unsigned), xp.intersect1d(unsigned, signed, return_indices=True)


@pytest.mark.parametrize("length", [10, 5000])
@same_as_numpy(rtol=1e-12)
def test_a_quantile_may_be_float16(xp, length):
    x = xp.arange(float(length))
    return xp.quantile(x, numpy.float16(0.3)), xp.nanpercentile(x, xp.array([30, 90], "float16"))


@same_as_numpy
def test_unsigned_phases_need_a_floating_period(xp):
    return raised(xp.unwrap, xp.array([0, 7, 1], "uint8"), period=4)


@pytest.mark.parametrize("dtype", ["int64", "uint64"])
@pytest.mark.parametrize("offsets", [[0, 1000, 2000, 3000], [7, 3, 2, 0]])
def test_a_gradient_does_not_depend_on_where_integer_coordinates_start(dtype, offsets):
    heights = [0.0, 1, 4, 9]
    got = plait.gradient(heights, plait.array(offsets, dtype) + 2**62)
    assert_same(got, numpy.gradient(heights, offsets), rtol=1e-14)


def test_i0_is_finite_as_far_as_its_value_is():
    want = [float(mpmath.besseli(0, 710)), float(mpmath.besseli(0, 713)), math.inf, math.inf]
    assert_same(plait.i0([710, -713, 1500, math.inf]), numpy.array(want), rtol=1e-14)
