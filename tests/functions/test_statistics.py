"""Order statistics, weighted moments, and the reductions that skip NaN."""

import numpy
import pytest

import plait
from harness import assert_same, outcome, raised, ramp, same_as_numpy

NAN = numpy.nan
AXES = (None, 0, -1, (0, 2), ())
METHODS = """inverted_cdf averaged_inverted_cdf closest_observation interpolated_inverted_cdf hazen
weibull linear median_unbiased normal_unbiased lower higher midpoint nearest""".split()  # noqa: SIM905


def uniform(xp, *shape, dtype="float64", gaps=0.0):
    rng = numpy.random.default_rng(shape)
    values = rng.uniform(0.5, 1.5, shape)
    values = values + 1j * values[::-1] if numpy.dtype(dtype).kind == "c" else values
    return xp.array(numpy.where(rng.random(shape) < gaps, NAN, values).astype(dtype))


def with_void_line(xp, n, dtype="float64"):
    x = uniform(xp, 3, 2, n, dtype=dtype, gaps=0.2)
    x[1, 1] = NAN
    return x


@pytest.mark.parametrize("dtype", ["float64", "float32", "float16", "uint8", "bool", "complex128"])
@same_as_numpy(sizes=(1, 6, 1001))
def test_median_along_any_axes(xp, n, dtype):
    x = ramp(xp, 3, 2, n, dtype=dtype)
    return [xp.median(x, axis, keepdims=keep) for axis in AXES for keep in (False, True)]


@same_as_numpy(sizes=(5, 1000))
def test_nan_spoils_a_median_unless_it_is_skipped(xp, n):
    x = with_void_line(xp, n)
    return [f(x, axis) for f in (xp.median, xp.nanmedian) for axis in AXES[:-1]]


@same_as_numpy
def test_medians_of_extreme_empty_and_0d_samples(xp):
    samples = [[1e308], [1, numpy.inf, numpy.inf], [], 3, xp.zeros((0, 2))]
    out = xp.zeros(2, "float32")
    return (
        [f(x) for f in (xp.median, xp.nanmedian) for x in samples],
        [xp.median(samples[-1], 0), xp.median([[1, 2], [3, 5]], 0, out) is out, out],
        [xp.isscalar(xp.median([1])), raised(xp.median, [1], 1)],
    )


@pytest.mark.parametrize("method", METHODS)
@same_as_numpy(sizes=(1, 2, 8, 1001))
def test_every_method_of_quantile(xp, n, method):
    x, q = ramp(xp, 3, 2, n) / 7, xp.arange(17) / 16
    return (
        [xp.quantile(x, q, axis, method=method) for axis in AXES[:-1]],
        [xp.percentile(x, p, -1, method=method, keepdims=True) for p in (0, 33, [[10], [100]])],
        [xp.nanquantile(with_void_line(xp, n), q, axis, method=method) for axis in (None, -1)],
    )


@pytest.mark.parametrize("dtype", ["float32", "float16", "int16"])
@same_as_numpy
def test_the_type_of_a_quantile_follows_the_sample_and_q(xp, dtype):
    x = ramp(xp, 10, dtype=dtype)
    choices = (0.3, 1, [0.3], [0, 1], xp.float32(0.3), xp.array([0.3], "float32"), xp.array(0.3))
    return [f(x, q) for f in (xp.quantile, xp.percentile, xp.nanpercentile) for q in choices]


@same_as_numpy(sizes=(4, 1001))
def test_weighted_quantiles(xp, n):
    x, weights = uniform(xp, 3, n), ramp(xp, n) % 3
    options = {"q": [0, 0.25, 0.5, 1], "method": "inverted_cdf"}
    return (
        xp.quantile(x, axis=1, weights=weights, **options),
        xp.quantile(x, weights=x, **options),
        xp.quantile(uniform(xp, 3, n, gaps=0.1), axis=1, weights=weights, **options),
        xp.nanquantile(uniform(xp, 3, n, gaps=0.1), axis=1, weights=x, **options),
        [raised(xp.quantile, x, weights=w, **options) for w in (-x, 0 * x, weights)],
    )


@same_as_numpy
def test_bad_quantiles_raise(xp):
    x = xp.arange(4.0)
    return (
        [raised(xp.quantile, x, q) for q in (-0.1, [0.5, 2], NAN, [[[0.5]]])],
        [raised(xp.percentile, x, 101), raised(xp.quantile, x * 1j, 0.5)],
        [raised(xp.quantile, x, 0.5, method="best"), raised(xp.quantile, x, 0.5, weights=x)],
        [outcome(xp.quantile, x[:0], 0.5), xp.nanquantile(x[:0], 0.5), xp.quantile(x, [])],
    )


@same_as_numpy(sizes=(4, 1001), rtol=1e-5)
def test_weighted_averages_and_ranges(xp, n):
    x, counts = uniform(xp, 3, 2, n, dtype="float32"), ramp(xp, 3, 2, n, dtype="int16")
    choices = [(None, None), (1, None), (None, x), (-1, x[0, 0]), ((2, 0), x[:, 0].T), (1, [1, 3])]
    return (
        [xp.average(a, axis, w, True) for a in (x, abs(counts)) for axis, w in choices],
        [xp.average(x, 0, x, keepdims=True), xp.isscalar(xp.average([1, 2], weights=[1, 2]))],
        [raised(xp.average, x, *bad) for bad in ((None, [1, 2]), (0, [1, 2]), (1, [1, -1]))],
        [xp.ptp(counts, axis) for axis in AXES],
    )


@pytest.mark.parametrize("dtype", ["float64", "float32", "complex128"])
@same_as_numpy(sizes=(5, 2000), rtol=1e-10, atol=1e-13)
def test_covariance_and_correlation(xp, n, dtype):
    x, y = uniform(xp, 4, n, dtype=dtype), uniform(xp, n)
    repeats = ramp(xp, n, dtype="int64") % 3 + 1
    options = [{}, {"bias": True}, {"ddof": 2}, {"fweights": repeats}, {"aweights": y}]
    options += [{"fweights": repeats, "aweights": y, "ddof": 0}, {"y": y}]
    return (
        [xp.cov(x, **each) for each in options],
        [f(*a) for f in (xp.cov, xp.corrcoef) for a in ([y], [y, x], [x.T, y, False], [x[:0]])],
        [xp.cov(y, dtype="float32").dtype, xp.cov([1.0]), xp.corrcoef([[1, 1], [1, 2]])],
    )


@same_as_numpy
def test_bad_covariances_raise(xp):
    options = [{"ddof": 0.5}, {"fweights": [1, 1.5]}, {"fweights": [1]}, {"aweights": [1, -1]}]
    return [raised(xp.cov, [1, 2], **each) for each in options], raised(xp.cov, [[[1]]])


@pytest.mark.parametrize("name", ["sum", "prod", "min", "max", "mean", "var", "std"])
@pytest.mark.parametrize("dtype", ["float64", "float32", "complex128"])
@same_as_numpy(sizes=(5, 801), rtol=1e-4, atol=1e-30, signed_zero=False)
def test_reductions_skip_nan(xp, n, dtype, name):
    x, function = with_void_line(xp, n, dtype), getattr(xp, f"nan{name}")
    x = x / abs(x) if name == "prod" else x
    out, mask = xp.zeros((3, 2), function(x).dtype), xp.arange(n) % 3 > 0
    start = {"initial": 1} if name in ("sum", "prod", "min", "max") else {}
    return (
        [function(x, axis, keepdims=keep) for axis in AXES for keep in (False, True)],
        [function(x, -1, out=out) is out, out, function(x, -1, where=mask, **start)],
        [function([1, 2, 4]), function(NAN), xp.isscalar(function(x)), outcome(function, [])],
    )


@same_as_numpy(rtol=1e-12)
def test_spread_needs_more_numbers_than_ddof(xp):
    x = xp.array([[1, 2, NAN], [1, 2, 4], [NAN, NAN, 1]])
    return (
        [xp.nanvar(x, 1, ddof=2), xp.nanstd(x, 1, correction=1), raised(xp.nanmean, x, dtype=int)],
        [xp.nanvar(x, 1, mean=xp.ones((3, 1))), xp.nanstd([1, 2], mean=xp.ones(1))],
    )


@same_as_numpy(sizes=(5, 1001), rtol=1e-12)
def test_positions_and_running_totals_skip_nan(xp, n):
    x = with_void_line(xp, n)
    searches, scans = (xp.nanargmin, xp.nanargmax), (xp.nancumsum, xp.nancumprod)
    return (
        [[f(x), f(x[0], 1, keepdims=True), f([2, 1]), raised(f, x, -1)] for f in searches],
        [f(x, axis) for f in scans for axis in (None, 0, -1)],
    )


def test_skipped_nans_get_no_gradient():
    x = plait.array([1.0, NAN, 3.0, 8.0])
    for name, want in {
        "nansum": [1, 0, 1, 1],
        "nanmean": [1 / 3, 0, 1 / 3, 1 / 3],
        "nanvar": [-2, 0, -2 / 3, 8 / 3],
        "nanmax": [0, 0, 0, 1],
        "nanmedian": [0, 0, 1, 0],
    }.items():
        got = plait.grad(getattr(plait, name))(x)
        assert_same(got, numpy.array(want, float), rtol=1e-14, signed_zero=False, path=name)


def test_a_quantile_is_differentiable_in_q():
    assert plait.grad(lambda q: plait.quantile(plait.array([7.0, 1.0, 3.0]), q))(0.6) == 8


def test_a_python_float_q_stays_weak_under_jit():
    assert plait.jit(plait.quantile)(plait.ones(3, "float32"), 0.5).dtype == "float32"
