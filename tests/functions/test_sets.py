"""Distinct elements, set operations, and the functions that find and count elements."""

import numpy
import pytest

import plait
from harness import DTYPES, assert_same, raised, ramp, same_as_numpy

NAN = numpy.nan


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
@same_as_numpy(sizes=(0, 1, 5000))
def test_unique_gives_values_positions_and_counts(xp, n, dtype):
    x = ramp(xp, n, 2, dtype=dtype, span=101)
    return xp.unique(x), xp.unique(x, True, True, True), xp.unique(x.T, return_counts=True)


@pytest.mark.parametrize("equal_nan", [True, False])
@same_as_numpy
def test_unique_merges_nans_on_request(xp, equal_nan):
    lists = [[NAN, 1, NAN, 0], [NAN, NAN], [complex(1, NAN), 2, complex(NAN, 1), 2]]
    return [xp.unique(x, True, True, True, equal_nan=equal_nan) for x in lists]


@pytest.mark.parametrize("shape", [(40, 2, 2), (0, 2, 2), (3, 0, 1), (9,)])
@same_as_numpy
def test_unique_compares_whole_slices_along_an_axis(xp, shape):
    x = ramp(xp, *shape) % 3 // 2
    along = [xp.unique(x, True, True, True, axis) for axis in range(-1, x.ndim)]
    return along, raised(xp.unique, x, axis=3)


@same_as_numpy
def test_the_standard_forms_of_unique_have_named_fields(xp):
    x = xp.array([[2, NAN], [NAN, 2]])
    results = [f(x)._asdict() for f in (xp.unique_all, xp.unique_counts, xp.unique_inverse)]
    return results, xp.unique_values(x), xp.unique_all(xp.array(3))


@pytest.mark.parametrize("count", [0, 3, 200])
@pytest.mark.parametrize(
    ("dtypes", "scale"), [("ll", 1), ("ll", 10**12), ("bh", 1), ("?B", 1), ("dl", 1), ("Df", 1)]
)
@same_as_numpy(sizes=(0, 5000))
def test_isin_agrees_whatever_the_method(xp, n, dtypes, scale, count):
    x = ramp(xp, n, 2, dtype=dtypes[0]) * (scale if scale > 1 else True)
    candidates = ramp(xp, count, dtype=dtypes[1], step=3) * scale
    return xp.isin(x, candidates), xp.isin(x, candidates, invert=True), xp.isin(2, candidates)


def test_isin_is_exact_between_signed_and_unsigned_integers():
    signed, unsigned = [*range(2**62, 2**62 + 90, 3), -1], [*range(2**62, 2**62 + 40), 2**64 - 1]
    pair = [(signed, "int64"), (unsigned, "uint64")]
    for elements, candidates in (pair, pair[::-1]):
        found = plait.isin(plait.array(*elements), plait.array(*candidates))
        assert found.tolist() == [element in candidates[0] for element in elements[0]]


@same_as_numpy
def test_isin_never_finds_nan_and_checks_its_kind(xp):
    x = xp.array([NAN, 1.0, -0.0])
    found = [xp.isin(x, xp.array([NAN, 0.0] * count)) for count in (1, 50)]
    return found, raised(xp.isin, x, x, kind="table"), raised(xp.isin, x, x, kind="hash")


@pytest.mark.parametrize("name", ["intersect1d", "union1d", "setdiff1d", "setxor1d"])
@same_as_numpy(sizes=(0, 1, 5000))
def test_set_operations(xp, n, name):
    a, b = ramp(xp, n, 2, dtype="int32", span=3001), ramp(xp, 70, step=5)
    function = getattr(xp, name)
    results = [function(a, b), function(b, a), function([3, NAN, 1], [NAN, 1])]
    return results if name == "union1d" else [*results, function([5, 1, 3], [3, 9], True)]


@same_as_numpy
def test_intersection_says_where_its_values_first_occur(xp):
    a, b = ramp(xp, 30, 4, span=53), ramp(xp, 50, span=31)
    return xp.intersect1d(a, b, return_indices=True), xp.intersect1d([5, 1], [1, 5], True, True)


@same_as_numpy
def test_elements_that_are_not_zero_are_listed_and_counted(xp, n):
    x = ramp(xp, n, 3) % 3
    listed = [xp.argwhere(value) for value in (x, x[:, 0], x[:0], 0, 2, [[NAN, 0]])]
    counted = [xp.count_nonzero(x, axis) for axis in (None, 0, (0, 1))]
    return listed, counted, xp.count_nonzero(x > 1, 1, keepdims=True), xp.count_nonzero([1j, 0])


@pytest.mark.parametrize("share", [0, 0.01, 0.5, 0.99, 1])
def test_nonzero_lists_masks_of_any_density(share):
    mask = numpy.random.default_rng(0).random((7, 101, 103)) < share
    for part in (mask, mask[0, 0], mask.ravel(), mask.reshape(-1, 1), mask.reshape(101, -1)):
        assert_same(plait.nonzero(plait.array(part)), numpy.nonzero(part))
