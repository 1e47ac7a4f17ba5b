"""`reduce`, `accumulate`, `reduceat`, `outer` and `at`, for every binary ufunc."""

import itertools

import numpy
import pytest

import plait
from harness import DTYPES, LARGE, assert_same, outcome, quietly, raised, ramp, same_as_numpy

UFUNCS = {f.__name__: f for f in vars(plait).values() if isinstance(f, plait.ufunc)}
# With AVX-512, NumPy's loops for the last two skip steps of a reduction along rows.
APART = ("ldexp", "power", "arctan2")
BINARY = sorted(
    name for name, f in UFUNCS.items() if (f.nin, f.nout) == (2, 1) and name not in APART
)
COMMON = ["add", "multiply", "maximum", "minimum", "fmax", "subtract"]
COMMON += [f"{kind}_{name}" for kind in ("logical", "bitwise") for name in ("and", "or", "xor")]


def sample(xp, dtype, *shape):
    """Small positive numbers, on which every operation is tame, or a mix of bools."""
    values = numpy.random.default_rng(7).integers(1, 4, shape)
    return xp.array((values > 1) if dtype == "bool" else values, dtype)


def updated(ufunc, array, *arguments):
    array = array.copy()
    ufunc.at(array, *arguments)
    return array


def uses(xp, f, dtype):
    x = sample(xp, dtype, 3, 3)
    mask = xp.array([True, False, True])
    return {
        "reduce": outcome(f.reduce, x),
        "last axis": outcome(f.reduce, x.T, -1, keepdims=True),
        "all axes": outcome(f.reduce, x[:2], None),
        "no axes": outcome(f.reduce, x, ()),
        "one element": outcome(f.reduce, x[0, :1]),
        "no elements": outcome(f.reduce, x[:0]),
        "initial": outcome(f.reduce, x[:, :2], 1, initial=2),
        "where": outcome(f.reduce, x, 1, where=mask),
        "where and initial": outcome(f.reduce, x, 1, where=mask, initial=2),
        "accumulate": outcome(f.accumulate, x),
        "along rows": outcome(f.accumulate, x[::-1], 1),
        "nothing": outcome(f.accumulate, x[:0]),
        "reduceat": outcome(f.reduceat, x, [0, 2, 1]),
        "reduceat rows": outcome(f.reduceat, x, [1, 1, 0], 1),
        "outer": outcome(f.outer, x[:2], x[2]),
        "at": outcome(updated, f, x, ([0, 2, 0], [1, 1, 1]), x[0]),
        "at rows": outcome(updated, f, x, [2, 2], x[:2]),
    }


@pytest.mark.parametrize("name", BINARY)
def test_every_method_gives_numpys_types_values_and_errors(name):
    for dtype in DTYPES:
        with quietly():
            got, want = (uses(xp, getattr(xp, name), dtype) for xp in (plait, numpy))
        assert_same(got, want, ulps=16, signed_zero=False, path=str(dtype))


@pytest.mark.parametrize("name", ["power", "arctan2"])
def test_a_fold_goes_from_left_to_right(name):
    values = [2.0, 3.0, 0.5, 1.5]
    want = numpy.array(list(itertools.accumulate(values, getattr(numpy, name))))
    f = getattr(plait, name)
    got = f.accumulate(values), f.reduce(values[1:], initial=2), f.reduceat(values, [0])
    assert_same(got, (want, want[-1], want[-1:]), ulps=16)


@pytest.mark.parametrize("name", COMMON)
@same_as_numpy(sizes=(1, 37, LARGE))
def test_long_axes_in_any_layout(xp, n, name):
    f = getattr(xp, name)
    x = ramp(xp, n, 3, dtype="int32")
    few, many = xp.array([0, n // 2]), xp.arange(int(n**0.5)) ** 2
    places = ramp(xp, n, dtype="int64") % 5
    return [
        (f.reduce(y, axis), f.accumulate(y, axis), [f.reduceat(y, i, axis) for i in (few, many)])
        for y, axis in ((x, 0), (x.T.copy(), 1), (x[::-1, 0], 0))
    ], updated(f, ramp(xp, 5, 3, dtype="bool" if "logical" in name else "int32"), places, x)


@pytest.mark.parametrize("name", ["maximum", "minimum", "fmax", "fmin"])
@same_as_numpy
def test_nan_wins_or_is_ignored(xp, name):
    f, x = getattr(xp, name), xp.array([1, 3, numpy.nan, 2, 5.0])
    target = xp.array([numpy.nan, 2, 2])
    return (
        f.reduce(x),
        f.accumulate(x),
        f.reduceat(x, [0, 2]),
        updated(f, target, [0, 1, 2, 2, 1], x),
    )


@same_as_numpy
def test_dtype_and_out_choose_the_loop(xp):
    x = xp.array([100, 100, 3], "int8")
    out = xp.zeros(3, "float32")
    assert xp.subtract.accumulate(x, out=out) is out
    return (
        out,
        xp.add.reduce(x, dtype="int8"),
        xp.add.reduce(x, dtype=bool),
        xp.maximum.reduce(x, dtype="float32"),
        xp.logical_and.reduce(x, initial=False),
        xp.bitwise_and.reduce(x.astype("uint8"), where=x < 0),
        xp.add.reduceat(x, [0, 2], dtype="int8", out=xp.zeros(2, "int8")),
        xp.hypot.reduce([-3.0]),
        xp.add.outer(x, 100),
        outcome(xp.add.outer, x, 1000),
        xp.multiply.outer(1.5, out),
        xp.add.outer(1, 2j),
        xp.multiply.outer([1, 2], x, dtype=float, where=x > 3, out=xp.ones((2, 3))),
        xp.divmod.outer(x, [7, 9]),
        xp.add.reduceat(x, []),
    )


@same_as_numpy
def test_at_takes_any_key_operand_and_type(xp):
    x, key = ramp(xp, 4, 3), [0, 3, 0, -1]
    whole = x.astype("int16")
    return (
        updated(xp.negative, x, key),
        updated(xp.multiply, x, (slice(None), [1, 1]), 0.5),
        updated(xp.maximum, x, x < 0, -5),
        updated(xp.minimum, x, 1, [-1000, 0, 1000]),
        updated(xp.multiply, whole, key, 1.5),
        updated(xp.add, whole, key, 0.75),
        outcome(updated, xp.bitwise_or, whole.astype("uint8"), key, 257),
        updated(xp.true_divide, whole.astype("int8"), key, 300),
        updated(xp.multiply, x.astype("float32"), key, 0.1),
        updated(xp.maximum, x, [], 1),
    )


@same_as_numpy
def test_at_writes_through_a_view_and_not_into_pending_reads(xp, n):
    x = ramp(xp, n)
    before = x + 1
    xp.maximum.at(x[::-2], [0, 3, 3], [600.0, 900, 700])
    return before, x


@same_as_numpy
def test_bad_calls_raise_and_change_nothing(xp):
    x = xp.array([[2, 3], [4, 5]])
    return x, [
        raised(xp.sin.reduce, x),
        raised(xp.sin.outer, x, x),
        raised(xp.add.outer, x),
        raised(xp.maximum.accumulate, x, None),
        raised(xp.maximum.accumulate, x, 2),
        raised(xp.maximum.accumulate, 1),
        raised(xp.maximum.accumulate, x, out=xp.zeros(3)),
        raised(xp.add.reduceat, x, [0, 2]),
        raised(xp.add.reduceat, x, [-1]),
        raised(xp.add.reduceat, x, [[0]]),
        raised(xp.add.reduceat, x, xp.array([0.5])),
        raised(xp.power.accumulate, -x[0]),
        raised(xp.maximum.at, x, [0, 2], 9),
        raised(xp.maximum.at, x, [0, 1], [9, 9, 9]),
        raised(xp.maximum.at, x, [0]),
        raised(xp.negative.at, x, [0], 1),
        raised(xp.maximum.at, [1, 2], [0], 1),
    ]


def test_numpys_own_methods_run_in_plait():
    x = plait.array([3.0, 1.0, 4.0])
    results = [numpy.maximum.accumulate(x), numpy.add.outer(x, x), numpy.add.reduceat(x, [0, 1])]
    assert all(type(result) is plait.ndarray for result in [*results, numpy.hypot.reduce(x)])
    target = numpy.zeros(2)
    numpy.maximum.at(target, [0, 0, 1], x)
    assert target.tolist() == [3, 4]


@pytest.mark.parametrize("name", ["add", "maximum", "bitwise_xor", "logical_or", "fmin"])
@same_as_numpy
def test_runs_of_every_length_are_shared_between_threads(xp, name):
    starts = numpy.cumsum(numpy.arange(600))
    values = ramp(xp, 2, 180_000, dtype="int32")
    fold = getattr(xp, name)
    return fold.reduceat(values, starts, axis=1), fold.reduce(values.reshape(-1, 100), axis=1)


@pytest.mark.parametrize("name", ["bitwise_xor", "gcd", "fmax", "subtract", "floor_divide"])
@same_as_numpy
def test_whole_rows_are_folded_in_order(xp, name):
    values = ramp(xp, 2, 603, 131, dtype="int64")
    fold = getattr(xp, name)
    return (
        fold.reduceat(values, [0, 1, 3, 3, 400, 90], axis=1),
        fold.reduce(values[:, ::-1], axis=1),
        outcome(fold.reduce, values, axis=(0, 1)),
    )


@pytest.mark.parametrize("dtype", ["float16", "float32", "complex64"])
@same_as_numpy
def test_every_row_of_a_long_run_counts(xp, dtype):
    values = ramp(xp, 130, 70, dtype=dtype)
    along_rows = xp.fmax.reduce(values.reshape(10, -1), axis=1)
    return along_rows, xp.fmin.reduce(values), xp.maximum.reduceat(values, [0, 9, 50])


def test_a_long_run_among_short_ones_is_summed_accurately():
    tenths = plait.full(200_000, 0.1, "float32")
    assert abs(plait.add.reduceat(tenths, plait.arange(1000))[-1] - 19_900.1) < 0.01


@same_as_numpy(rtol=1e-6)
def test_a_spread_may_be_given_its_mean(xp, n):
    x = ramp(xp, n, 3)
    centre = x.mean(axis=0, keepdims=True)
    return (
        xp.var(x, axis=0, mean=centre),
        x.std(axis=0, mean=centre + 1, ddof=1, where=x != 11),
        xp.std(x[:9].astype("float32"), mean=2.0, correction=1),
        xp.var(x.astype(int), mean=3),
    )


def test_tied_extremes_share_the_gradient_of_at():
    def total(target, values):
        return updated(plait.maximum, target, [0, 0, 1], values).sum()

    got = plait.grad(total, (0, 1))(plait.array([0.0, 5, 1]), plait.array([2.0, 2, 5]))
    assert_same(got, (numpy.array([0, 0.5, 1]), numpy.array([0.5, 0.5, 0.5])))
