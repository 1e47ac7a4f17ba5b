"""Sorting, partitioning and searching."""

import numpy
import pytest

import plait
from harness import DTYPES, LARGE, assert_same, outcome, raised, run_python, same_as_numpy, threads

SPECIAL = [numpy.nan, -numpy.nan, numpy.inf, -numpy.inf, 0.0, -0.0, 0.0, -0.0]


def sample(shape, dtype="float64", seed=0):
    """Numbers from the whole range of a type, with ties and every special value."""
    rng, dtype = numpy.random.default_rng(seed), numpy.dtype(dtype)
    if dtype.kind == "c":
        parts = [sample(shape, dtype.char.lower(), seed + part) for part in (1, 2)]
        return numpy.stack([parts[0].round(), parts[1]], -1).view(dtype)[..., 0]
    if dtype.kind == "f":
        common, rare = rng.standard_normal(shape), SPECIAL
    else:
        low, high = (
            (0, 1) if dtype.kind == "b" else (numpy.iinfo(dtype).min, numpy.iinfo(dtype).max)
        )
        common, rare = rng.integers(low, high, shape, dtype, endpoint=True), [low, high, 0, 1]
    is_rare = rng.random(shape) < 0.2
    return numpy.where(is_rare, rng.choice(numpy.array(rare, dtype), shape), common.astype(dtype))


def patterns(n):
    rng, ramp = numpy.random.default_rng(n), numpy.arange(n)
    return {
        "ascending": ramp / 7,
        "descending": -ramp / 7,
        "descending with ties": -(ramp // 3) / 7,
        "two ascending runs": ramp % 2**15 + (ramp >> 16 << 15),
        "constant": numpy.full(n, 0.1),
        "two values": rng.choice([-0.1, 0.3], n),
        "256 values": rng.choice(rng.standard_normal(256), n),
        "few values at first": numpy.where(ramp < 0.9 * n, 0.1, ramp),
        "many ties": rng.integers(n // 3, size=n) / 10,
        "organ pipe": numpy.minimum(ramp, n - ramp),
        "sawtooth": ramp % 31,
        "skewed": rng.lognormal(0, 30, n),
        "one outlier": numpy.append(rng.permutation(n - 1), 2**62),
        "last bits": numpy.append(1 + rng.integers(300, size=n - 1) * 2.0**-52, -1e300),
    }


def assert_sorts(values, axis=-1):
    x, order = plait.array(values), numpy.argsort(values, axis, kind="stable")
    assert_same(plait.argsort(x, axis), order)
    assert_same(plait.sort(x, axis), numpy.take_along_axis(values, order, axis))


def assert_partitions(values, kth, axis=-1):
    x, want = plait.array(values), numpy.sort(values, axis)
    order = numpy.asarray(plait.argpartition(x, kth, axis))
    assert (numpy.diff(numpy.sort(order, axis), axis=axis) == 1).all()
    cuts = sorted({k % values.shape[axis] + step for k in numpy.ravel(kth) for step in (0, 1)})
    for got in (plait.partition(x, kth, axis), numpy.take_along_axis(values, order, axis)):
        parts = [numpy.sort(part, axis) for part in numpy.split(numpy.asarray(got), cuts, axis)]
        assert_same(numpy.concatenate(parts, axis), want, signed_zero=False)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
@pytest.mark.parametrize("n", [1, 37, 5000])
def test_every_type_sorts_stably_with_nan_last(dtype, n):
    assert_sorts(sample(n, dtype))
    assert_partitions(sample(n, dtype), [0, n // 3, -1])


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_a_descending_partition_puts_the_greatest_first_and_nan_last(dtype):
    values, kth = sample(5000, dtype), 1234
    numbers = numpy.sort(values[~numpy.isnan(values)])
    x = plait.array(values)
    results = [plait.partition(x, kth, descending=True), x[x.argpartition(kth, descending=True)]]
    x.partition(kth, descending=True)
    for got in map(numpy.asarray, [*results, x]):
        assert got[kth] == numbers[-kth - 1]
        assert_same(numpy.sort(got[:kth]), numbers[-kth:], signed_zero=False)
        assert_same(numpy.sort(got), numpy.sort(values), signed_zero=False)


@pytest.mark.usefixtures("instruction_set")
@pytest.mark.parametrize("dtype", ["float32", "uint64"])
def test_every_length_sorts_on_every_instruction_set(dtype):
    values = sample((2, 700), dtype)
    for n in range(1, 700):
        got = plait.sort(values[:, :n])
        assert_same(got, numpy.sort(values[:, :n], kind="stable"), path=str(n))
    assert_sorts(sample(LARGE, dtype))
    assert_partitions(sample(LARGE, dtype), 1234)


@pytest.mark.parametrize("pattern", patterns(10))
@pytest.mark.parametrize("n", [1000, LARGE])
def test_patterned_data_sorts(pattern, n):
    values = patterns(n)[pattern]
    assert_sorts(values)
    assert_partitions(values, [n // 2, 7, n // 2 + 1, 7])


@pytest.mark.parametrize("shape", [(5, 6, 7), (9000, 3, 2), (2, 1, 40_000)])
@pytest.mark.parametrize("axis", [0, 1, -1])
def test_lines_along_any_axis_of_any_view_sort(shape, axis):
    values = sample(shape)
    assert_sorts(values, axis)
    assert_partitions(values, shape[axis] // 2, axis)
    view = numpy.s_[::-1, :, ::2]
    assert_same(
        plait.argsort(plait.array(values)[view], axis), values[view].argsort(axis, kind="stable")
    )


def test_results_do_not_depend_on_the_threads():
    x = plait.array(sample(3 * LARGE))
    results = []
    for count in (1, 2, 5):
        with threads(count):
            both = plait.partition(x, 999), plait.argpartition(x, 999), plait.argsort(x)
            results.append([numpy.array(result) for result in both])
    assert_same(results[1:], results[:1] * 2)


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint64", "float32", "complex128"])
def test_descending_order_keeps_ties_in_order_and_nan_last(dtype):
    values = sample(300, dtype)
    values = values[~numpy.isnan(values)] if dtype == "complex128" else values
    numbers = numpy.flatnonzero(~numpy.isnan(values))
    key = (lambda z: (z.real, z.imag)) if dtype == "complex128" else (lambda x: x)
    order = sorted(numbers, key=lambda i: key(values[i]), reverse=True)
    order = numpy.array([*order, *numpy.flatnonzero(numpy.isnan(values))])
    assert_same(plait.argsort(values, descending=True, stable=True), order)
    assert_same(plait.sort(values, descending=True), values[order])


@same_as_numpy
def test_results_are_laid_out_as_in_numpy(xp):
    x = xp.array(sample((3, 4, 5))).transpose(1, 2, 0)
    results = [f(x, axis=axis) for f in (xp.sort, xp.argsort) for axis in (0, 2, None)]
    return [result.strides for result in results]


@same_as_numpy
def test_methods_work_in_place_and_through_views(xp, n):
    a = xp.array(numpy.random.default_rng(1).random((n, 2)))
    before, b = a + 1, a.copy()
    returned = a[::-1, 0].sort(), b.partition(3, axis=0)
    return returned, before, a, b[3], a.argsort(0), a[::-1, 0].searchsorted(0.5)


@same_as_numpy
def test_empty_and_0d_arrays_and_lists_sort(xp):
    empty = xp.zeros((0, 3))
    return (
        [f(empty, axis=axis) for f in (xp.sort, xp.argsort) for axis in (0, 1, None)],
        [xp.partition(empty, 5), xp.argpartition([], 0), xp.sort([3, 1, 2]), xp.argsort(4)],
        [xp.sort(4, axis=None), xp.lexsort([[], []]), xp.lexsort([1, 2])],
        [xp.sort_complex(xp.array([3, 1], dtype)) for dtype in DTYPES],
    )


@same_as_numpy
def test_bad_arguments_raise(xp):
    x = xp.arange(5.0)
    return (
        [raised(xp.sort, x, 1), raised(xp.sort, 3), raised(xp.sort, x, kind="bubble")],
        [raised(xp.sort, x, kind="stable", stable=True), raised(xp.sort, x, order="a")],
        [raised(x.sort, None), raised(xp.broadcast_to(x, (2, 5)).sort)],
        [raised(xp.partition, x, kth) for kth in (5, -6, 1.0, True, [[1]])],
        [raised(xp.partition, x, 1, kind="quick"), raised(xp.argpartition, x, 9)],
        [raised(xp.lexsort, ()), raised(xp.lexsort, (x, x[1:])), raised(xp.lexsort, (x, x), 1)],
        [raised(xp.searchsorted, x[None], 1), raised(xp.searchsorted, x, 1, "middle")],
        [raised(xp.searchsorted, x, 1, sorter=s) for s in ([0, 1], x, [9, 9, 9, 9, 9])],
    )


@same_as_numpy
def test_lexsort_breaks_ties_by_the_earlier_keys(xp, n):
    keys = [xp.array(sample(n, dtype)) for dtype in ("float32", "int8", "bool")]
    return xp.lexsort(keys), xp.lexsort(xp.array(sample((3, n, 2), "uint8") % 3), axis=0)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
@same_as_numpy
def test_searchsorted_finds_either_side_of_ties(xp, dtype):
    table, values = sample(200, dtype), xp.array(sample((20, 21), dtype, seed=5))
    ordered, sorter = xp.array(numpy.sort(table)), table.argsort()
    return [
        [xp.searchsorted(ordered[:n], values.T, side) for n in (0, 1, 2, 200)]
        + [xp.searchsorted(xp.array(table), values, side, sorter)]
        for side in ("left", "right")
    ]


@same_as_numpy
def test_searchsorted_is_exact_on_an_even_grid(xp, n):
    grid = numpy.linspace(-1.1, 2.3, 12)
    near = [numpy.nextafter(grid, end) for end in (-9, grid, 9)]
    values = xp.array(numpy.concatenate([sample(n), *near]))
    return [xp.searchsorted(xp.array(grid), values, side) for side in ("left", "right")]


@same_as_numpy
def test_searchsorted_promotes_and_gives_scalars(xp):
    table = xp.array([1, 2, 3], "uint8")
    found = [xp.searchsorted(table, value) for value in (2, 2.5, -1, 300, [], [[2]])]
    return found, xp.isscalar(found[0])


def test_strings_and_records_sort_in_numpy(monkeypatch):
    monkeypatch.setenv("PLAIT_FALLBACK", "allow")
    words, records = numpy.array(["b", "a", "b"]), numpy.array([(2, 1), (1, 2)], "i4,i4")
    for name, arguments in [
        ("sort", (words,)),
        ("argsort", (records, -1, None, "f1")),
        ("lexsort", ((words, [3, 2, 1]),)),
        ("searchsorted", (["a", "c"], "b")),
        ("unique", (words, True)),
        ("isin", (words, ["a"])),
    ]:
        want = outcome(getattr(numpy, name), *arguments)
        assert_same(getattr(plait, name)(*arguments), want, path=name)


def test_a_long_sort_can_be_interrupted_and_then_finished():
    source = """
        import signal, numpy, plait
        x = plait.array(numpy.random.default_rng(0).random(8_000_000))
        result = plait.argsort(x)
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        try:
            signal.setitimer(signal.ITIMER_REAL, 0.02)
            plait.eval(result)
        except KeyboardInterrupt:
            print(plait._core.is_computed(result))
        print(bool((x[result][1:] >= x[result][:-1]).all()))
    """
    printed = run_python(source, PLAIT_ISA="baseline", PLAIT_NUM_THREADS="1", PLAIT_EAGER=None)
    assert printed.split() == ["False", "True"]


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint8"])
@same_as_numpy(sizes=(4095, 4096, 100_003))
def test_long_lines_of_single_bytes_are_sorted_in_any_layout(xp, dtype, n):
    a = xp.array(numpy.random.default_rng(0).integers(-128, 128, (3, n)).astype(dtype))
    middle = xp.partition(a, n // 2)[:, n // 2]
    return xp.sort(a), xp.sort(a[::2, ::-1]), xp.sort(a.T.copy(), axis=0), xp.unique(a), middle


def test_sorting_a_long_line_of_bools_makes_every_true_byte_one():
    a = plait.array(numpy.arange(5000) % 250, "uint8").view(bool)
    assert plait.sort(a).view("uint8").tolist() == [0] * 20 + [1] * 4980
