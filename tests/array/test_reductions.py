"""Reductions give NumPy's shapes, types, values and errors, accurately and reproducibly."""

import itertools
import math

import numpy
import pytest

import plait
from harness import (
    DEFERRED,
    DTYPES,
    LARGE,
    assert_same,
    outcome,
    raised,
    ramp,
    same_as_numpy,
    threads,
)

FOLDS = ["sum", "prod", "min", "max", "any", "all"]
POSITIONS = ["argmin", "argmax"]
SPREADS = ["var", "std"]
REDUCTIONS = [*FOLDS, *POSITIONS, "mean", *SPREADS]

# On `exact` inputs only means and spreads round, and NumPy's own error there is the larger.
close_to_numpy = same_as_numpy(rtol=1e-11, signed_zero=False)


def exact(xp, name, shape, dtype="float64"):
    """Numbers whose sums, or products for `prod`, are exact in any order."""
    random, dtype = numpy.random.default_rng(0), numpy.dtype(dtype)
    if name == "prod":
        values = random.choice([1, 1j, -1] if dtype.kind == "c" else [1, -1], shape)
        values.flat[:: values.size // 3 + 1] *= 2
    elif name in ("any", "all"):
        values = (random.random(shape) < 0.02) ^ (name == "all")
    else:
        values = random.integers(-9, 10, shape)
        values = values + 1j * random.integers(-9, 10, shape) if dtype.kind == "c" else values
    return xp.array(values.astype(dtype))


def every_axis(name, ndim):
    counts = () if name in POSITIONS else range(ndim + 1)
    groups = [axes for count in counts for axes in itertools.combinations(range(ndim), count)]
    return [None, *range(-1, ndim), *groups]


@pytest.mark.parametrize("shape", [(5, 7, 3), (3, 23, 67)], ids=str)
@pytest.mark.parametrize("dtype", DTYPES, ids=str)
@pytest.mark.parametrize("name", [*FOLDS, *POSITIONS])
@same_as_numpy(signed_zero=False)
def test_every_type_reduces_exactly(xp, name, dtype, shape):
    a = exact(xp, name, shape, dtype)
    return [getattr(xp, name)(a, axis=axis) for axis in (None, 0, 1, 2)]


@pytest.mark.parametrize("shape", [(5, 7, 3), (3, 23, 67)], ids=str)
@pytest.mark.parametrize("dtype", DTYPES, ids=str)
@pytest.mark.parametrize("name", ["mean", *SPREADS])
def test_every_type_has_an_accurate_mean_and_spread(name, dtype, shape):
    a = (
        abs(exact(numpy, name, shape)) // 4
        if dtype.kind != "c"
        else exact(numpy, name, shape, dtype)
    )
    a, reduce = a.astype(dtype), getattr(numpy, name)
    for axis in (None, 0, 1, 2):
        precise = reduce(a.astype(numpy.result_type(dtype, "float64")), axis=axis)
        want = precise.astype(reduce(a, axis=axis).dtype)
        assert_same(
            getattr(plait, name)(plait.array(a), axis=axis), want, ulps=16, signed_zero=False
        )


@pytest.mark.parametrize("shape", [(), (9,), (2, 3, 4), (1, 4099, 1), (6, 5, 17, 9)], ids=str)
@pytest.mark.parametrize("name", REDUCTIONS)
@close_to_numpy
def test_any_axes_can_be_reduced_and_kept(xp, name, shape):
    a = exact(xp, name, (math.prod(shape),)).reshape(shape)
    return {
        (axis, keepdims): getattr(a, name)(axis=axis, keepdims=keepdims)
        for axis in (every_axis(name, a.ndim) if shape else [None])
        for keepdims in (False, True)
    }


@pytest.mark.parametrize("length", [2, 3, 4, 5, 15, 17, 63, 65, 511, 513, 8191, 8193, 40_001])
@pytest.mark.parametrize("name", REDUCTIONS)
@close_to_numpy
def test_short_and_long_axes_reduce_in_either_direction(xp, name, length):
    a, reduce = exact(xp, name, (40_000 // length + 2, length)), getattr(xp, name)
    return reduce(a, axis=1), reduce(a.T.copy(), axis=0), reduce(-a, axis=1), reduce(a.T)


@pytest.mark.parametrize("name", REDUCTIONS)
@close_to_numpy
def test_views_reduce_as_their_elements(xp, name):
    a = exact(xp, name, (18, 35, 40))
    views = [
        a.T,
        a.transpose(1, 0, 2),
        a[::-1, ::2, 1:],
        a[..., ::-3],
        xp.broadcast_to(a[0], (4, 35, 40)),
    ]
    return [[getattr(view, name)(axis=axis) for axis in (None, 0, 1, 2)] for view in views]


@same_as_numpy
def test_a_whole_reduction_is_a_scalar(xp, n):
    results = [getattr(xp, name)(ramp(xp, n)) for name in REDUCTIONS]
    return [(xp.isscalar(result), result.shape, result.dtype) for result in results]


@close_to_numpy
def test_lists_and_numbers_can_be_reduced(xp):
    return [(getattr(xp, name)([[1, 5], [4, 2]], 0), getattr(xp, name)(2.5)) for name in REDUCTIONS]


@same_as_numpy
def test_dtype_is_the_type_that_accumulates(xp, n):
    a = ramp(xp, n, 2, dtype="int16")
    return {
        "widened by default": (a * a).sum(axis=0),
        "wraps": (a.sum(axis=0, dtype="int8"), (a | 1).prod(axis=0, dtype="int16")),
        "casts first": (a / 4).sum(axis=0, dtype="int32"),
        "logical": (a > 500).sum(axis=1, dtype="bool"),
        "narrow mean": a.mean(axis=1, dtype="float32"),
        "wide variance": a.astype("float32").var(axis=1, dtype="float64"),
    }


@pytest.mark.parametrize("name", REDUCTIONS)
@close_to_numpy
def test_out_is_filled_and_returned(xp, n, name):
    a = exact(xp, name, (3, n))
    whole = xp.zeros((n, 2), getattr(a[:, :1], name)().dtype)
    out, cell = whole[::-1, 1], whole[0, 0, ...]
    returned = getattr(a, name)(axis=0, out=out) is out, getattr(a, name)(out=cell) is cell
    return returned, whole


@same_as_numpy
def test_out_may_have_another_type_or_be_part_of_the_input(xp, n):
    a, narrow = ramp(xp, 3, n), xp.zeros((1, n), "float32")
    a.sum(axis=0, keepdims=True, out=narrow)
    a.max(axis=0, out=a[1])
    return a, narrow


@pytest.mark.parametrize("name", ["sum", "prod", "min", "max"])
@same_as_numpy(signed_zero=False)
def test_initial_counts_once(xp, n, name):
    a, reduce = exact(xp, name, (n, 2)), getattr(xp, name)
    return [reduce(part, axis, initial=3) for part in (a, a[:0]) for axis in (None, 0, 1)]


@pytest.mark.parametrize("name", [*FOLDS, "mean", *SPREADS])
@close_to_numpy
def test_where_leaves_elements_out_even_if_they_are_nan(xp, n, name):
    a, mask = exact(xp, name, (3, n)), ramp(xp, n) > -100
    a[1][~mask] = math.nan
    initial = {"initial": 1} if name in ("min", "max") else {}
    return [getattr(xp, name)(a, axis, where=mask, **initial) for axis in (None, 0, 1)]


@pytest.mark.parametrize("name", SPREADS)
@close_to_numpy
def test_ddof_lowers_the_divisor_as_far_as_zero(xp, n, name):
    a, reduce = ramp(xp, 3, n), getattr(xp, name)
    return [reduce(a, axis=0, ddof=ddof) for ddof in (1, 1.5, 3, 4)], reduce(a, correction=1)


@pytest.mark.parametrize("shape", [(0,), (0, 3), (3, 0), (0, 5000), (2, 0, 0)], ids=str)
@pytest.mark.parametrize("name", REDUCTIONS)
@same_as_numpy
def test_no_elements_give_the_identity_or_an_error(xp, name, shape):
    a = xp.zeros(shape, "float32")
    return {axis: outcome(getattr(a, name), axis=axis) for axis in every_axis(name, len(shape))}


@pytest.mark.parametrize("special", [math.nan, math.inf, -math.inf])
@pytest.mark.parametrize("name", REDUCTIONS)
@close_to_numpy
def test_a_special_value_counts_wherever_it_lies(xp, n, name, special):
    a = exact(xp, name, (4, n))
    a[0, 0] = a[1, n // 2] = a[1, n // 2 + 1] = a[2, -1] = special
    return [getattr(a, name)(axis=axis) for axis in (None, 0, 1)]


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int64", "uint64", "float32"])
@same_as_numpy
def test_the_ends_of_a_range_can_be_extremes(xp, n, dtype):
    is_float = dtype == "float32"
    ends = (-math.inf, math.inf) if is_float else (numpy.iinfo(dtype).min, numpy.iinfo(dtype).max)
    arrays = [xp.full(n, end, dtype) for end in ends]
    return [(a.min(), a.max(), a.argmin(), a.argmax()) for a in arrays]


@pytest.mark.parametrize("name", REDUCTIONS)
@same_as_numpy
def test_bad_arguments_raise_at_once(xp, n, name):
    a, reduce = ramp(xp, 2, n) + 1, getattr(xp, name)
    dtype = reduce(a[:, :1]).dtype
    return {
        "high axis": raised(reduce, a, axis=2),
        "low axis": raised(reduce, a, axis=-3),
        "repeated axis": raised(reduce, a, axis=(0, -2)),
        "float axis": raised(reduce, a, axis=1.0),
        "wrong out": raised(reduce, a, axis=1, out=xp.zeros(3, dtype)),
        "wrong mask": raised(reduce, a, where=xp.ones(n + 1, bool)),
        "unknown keyword": raised(reduce, a, axes=0),
    }


@same_as_numpy
def test_a_masked_extreme_needs_an_initial_value(xp, n):
    a = ramp(xp, n)
    return raised(a.min, where=a > 0), raised(a.max, where=a > 0)


def test_a_bad_axis_is_named():
    with pytest.raises(numpy.exceptions.AxisError, match=r"axis 5 .* dimension 2"):
        plait.ones((3, 4)).sum(axis=5)


@pytest.mark.parametrize(
    ("shape", "axis"),
    [((10**6,), 0), ((10**6, 2), 0), ((10**5, 40), 0), ((3, 10**5, 9), 1), ((500, 3, 700), (0, 2))],
    ids=str,
)
def test_float32_sums_are_accurate_along_every_axis(shape, axis):
    tenths = numpy.full(shape, 0.1, "float32")
    a = plait.array(tenths)
    # NumPy's own float32 sum is off by 1% along an outer axis.
    for name in ("sum", "mean"):
        want = getattr(tenths, name)(axis, dtype="float64").astype("float32")
        assert_same(getattr(a, name)(axis), want, rtol=2e-6)


@pytest.mark.parametrize(
    "shape", [(4 * LARGE,), (LARGE, 3), (3, LARGE), (701, 503), (67, 71, 73)], ids=str
)
def test_the_thread_count_changes_no_bits(shape):
    a = plait.array(numpy.random.default_rng(0).normal(size=shape).astype("float32"))

    def results(count):
        with threads(count):
            return {
                (name, axis): numpy.array(getattr(1 + a / 512, name)(axis=axis))
                for name in ("sum", "prod", "var", "argmax")
                for axis in (None, *range(a.ndim))
            }

    alone = results(1)
    assert_same(results(2), alone)
    assert_same(results(5), alone)


@pytest.mark.parametrize("name", POSITIONS)
@same_as_numpy
def test_all_true_bytes_tie_for_a_position(xp, n, name):
    truths = (ramp(xp, 3, n, dtype="uint8") | 1).view(bool)
    return [getattr(xp, name)(truths, axis=axis) for axis in (None, 0, 1)]


@same_as_numpy(sizes=(5000, 8161, 600_011))
def test_a_stored_mask_is_read_up_to_its_one_witness(xp, n):
    results = []
    for place in (0, 31, n // 2, min(8160, n - 2), n - 1):
        mask = numpy.zeros((2, n), bool)
        mask[1, place] = True
        for stored in (xp.array(mask), xp.array(~mask)):
            for part in (stored, stored[0], stored[1, 1:]):
                results += [part.any(), part.all(), part.sum(), xp.count_nonzero(part, axis=-1)]
                results += [part.all(-1, keepdims=True), part.max(-1), part.sum(-1, "uint8")]
    return results


@same_as_numpy
def test_a_stored_mask_counts_any_byte_but_zero_once(xp):
    mask = xp.array(numpy.random.default_rng(0).integers(256, size=(700, 2, 400), dtype="uint8"))
    mask = mask.view(bool)
    return xp.count_nonzero(mask), xp.count_nonzero(mask, axis=(1, 2)), mask.all(axis=(1, 2))


def test_a_count_does_not_see_a_later_write_to_its_mask():
    mask = plait.array(numpy.ones(1_000_000, bool))
    count, is_full = mask.sum(), mask.all()
    mask[-1] = False
    assert (int(count), bool(is_full), bool(mask.all())) == (1_000_000, True, False)


@pytest.mark.parametrize("name", ["sum", "prod", "any", "all", "mean", "var"])
@pytest.mark.parametrize("axis", [0, 1, 2])
@same_as_numpy(sizes=(3, DEFERRED))
def test_a_reduction_of_no_elements_keeps_the_order_of_the_other_axes(xp, n, name, axis):
    whole = xp.ones((n, 2, 3), "int32", order="F")
    result = getattr(whole[(slice(None),) * axis + (slice(0),)], name)(axis)
    return result, result.strides
