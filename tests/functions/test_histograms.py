"""Counting into bins."""

import numpy
import pytest

import plait
from harness import LARGE, assert_same, raised, ramp, same_as_numpy, threads


def normal(xp, *shape, dtype="float64"):
    return xp.array((numpy.random.default_rng(3).standard_normal(shape) * 9).astype(dtype))


@same_as_numpy(sizes=(0, 37, 3 * LARGE))
def test_bincount_counts_and_adds_weights(xp, n):
    x = ramp(xp, n, dtype="int32") % 300
    return (
        [xp.bincount(x), xp.bincount(x % 3, minlength=5), xp.bincount(x > 9), xp.bincount(x[::-2])],
        [
            xp.bincount(x, ramp(xp, n, dtype="float32")),
            xp.bincount([1, 1], [2, 3]),
            xp.bincount([]),
        ],
    )


@same_as_numpy
def test_bincount_refuses_what_has_no_bin(xp):
    calls = [
        ([1, -1],),
        (xp.ones(2),),
        ([[1]],),
        ([1], [1, 2]),
        ([1], None, -1),
        ([1], xp.array([1j])),
    ]
    return [raised(xp.bincount, *arguments) for arguments in calls]


def test_sums_of_weights_do_not_depend_on_the_threads():
    x, weights = ramp(plait, 5 * LARGE, dtype="int64") % 7, normal(plait, 5 * LARGE)
    with threads(1):
        alone = numpy.array(plait.bincount(x, weights))
    with threads(3):
        assert_same(plait.bincount(x, weights), alone)


@pytest.mark.parametrize("dtype", ["float64", "float32", "float16", "int16", "bool"])
@same_as_numpy(sizes=(0, 1, 37, 5000))
def test_equal_bins_have_numpys_edges_and_counts(xp, n, dtype):
    x = normal(xp, n, 2, dtype=dtype)
    return xp.histogram(x), xp.histogram(x, 7, (-3.3, 8)), xp.histogram_bin_edges(x, 3, (2, 2))


@same_as_numpy
def test_a_value_on_an_edge_goes_right_unless_the_edge_is_the_last(xp):
    x = xp.array([*numpy.linspace(0, 0.7, 71), numpy.nan, numpy.inf, -numpy.inf])
    choices = [(7, (0, 0.7)), ([0, 0.1, 0.1, 0.5],), ([0, 0.5, 0.5],), ([-numpy.inf, 0, 1],)]
    return [xp.histogram(x, *choice) for choice in choices], xp.histogram([1, 2, 3], [1, 2, 3])


@same_as_numpy(sizes=(37, 2 * LARGE), rtol=1e-6)
def test_weights_and_densities(xp, n):
    x = normal(xp, n)
    weights = [ramp(xp, n, dtype=dtype) % 5 for dtype in ("float64", "float32", "int64")]
    return (
        [xp.histogram(x, 5, weights=w) for w in (*weights, weights[0] * 1j)],
        [xp.histogram(x, [-9, 0, 1, 9], density=True, weights=w) for w in (None, weights[0])],
    )


@pytest.mark.parametrize("rule", ["auto", "doane", "fd", "rice", "scott", "sqrt", "sturges"])
@same_as_numpy(sizes=(0, 1, 37, 5000))
def test_rules_choose_the_number_of_bins(xp, n, rule):
    x = normal(xp, n)
    return [xp.histogram(v, rule, ends) for v in (x, x.astype("int8")) for ends in (None, (-2, 9))]


@same_as_numpy
def test_bad_bins_raise(xp):
    x = xp.arange(4.0)
    calls = [(x, 0), (x, 2.5), (x, [2, 1]), (x, [[1, 2]]), (x, "best"), (x, 3, (2, 1))]
    calls += [(x, 3, (0, numpy.inf)), (x / 0,), (x, 3, None, None, x[1:]), (x, 9, (1, 1 + 4e-16))]
    return (
        [raised(xp.histogram, *arguments) for arguments in calls],
        [raised(xp.histogram, x, "auto", weights=x), raised(xp.histogram2d, x, x[1:])],
        [raised(xp.histogramdd, [x, x], bins) for bins in ([1, 2, 3], 0, 2.5, [[2, 1], 3])],
    )


@same_as_numpy(sizes=(0, 37, 5000), rtol=1e-12)
def test_histograms_of_several_dimensions(xp, n):
    points, weights = normal(xp, n, 3), ramp(xp, n) % 4
    x, y, _ = points.T
    return (
        [xp.histogramdd(points, (2, 3, 4)), xp.histogramdd(x), xp.histogramdd([x, y], 3)],
        xp.histogramdd(points, [2, [-5, 0, 9], 3], [(0, 4), None, None], True, weights),
        [xp.histogram2d(x, y, bins) for bins in (4, (2, 3), [-9, 0, 1, 9], ([0, 1, 5], 2))],
        xp.histogram2d(x.astype("float32"), y.astype("int8"), 3, [[-1, 1], [0, 5]], False, weights),
    )


@pytest.mark.parametrize("right", [False, True])
@same_as_numpy
def test_digitize_takes_edges_in_either_order(xp, n, right):
    x = ramp(xp, n) % 9
    x[0] = numpy.nan
    choices = ([1, 3, 3, 7], [7, 3, 3, 1], [3, 3], [], [2.5])
    return (
        [xp.digitize(value, bins, right) for bins in choices for value in (x, 3)],
        [raised(xp.digitize, x, [1, 3, 2]), raised(xp.digitize, x * 1j, [1])],
    )
