"""What a table of small calls can't show: large inputs, memory safety, and giving way to NumPy."""

import pickle

import numpy
import pytest

import plait
from harness import LARGE, assert_same, ramp, same_as_numpy, threads
from transform.numerical import check_first_order, check_vmap

MODES = ("full", "same", "valid")


@same_as_numpy
def test_rearranged_copies_do_not_see_later_writes(xp, n):
    a = ramp(xp, n) + 1
    counts = xp.arange(n) % 11
    copies = [
        xp.roll(a, 5),
        xp.tile(a, 2),
        xp.repeat(a, 3),
        xp.repeat(a, counts),
        xp.resize(a, (2, n + 1)),
        xp.diff(a),
        xp.pad(a, 3, "reflect"),
        xp.insert(a, counts, a),
        xp.delete(a, counts),
        xp.choose(counts % 2, [a, 0]),
        xp.interp(a / 4, xp.arange(8), a[:8]),
        xp.convolve(a, a[:3]),
    ]
    a[::2] = 0
    return copies


@same_as_numpy
def test_placing_reads_values_that_overlap_the_target_as_they_were(xp, n):
    a, b = ramp(xp, n), ramp(xp, n)
    before = a * 2
    xp.copyto(a, a[::-1], where=a > 0)
    xp.putmask(b, b % 3 == 0, b[::-1])
    return a, b, before


@pytest.mark.parametrize("dtype", ["?", "b", "l", "f", "d", "D"])
@same_as_numpy(signed_zero=False)
def test_correlation_is_exact_on_whole_numbers_at_every_length(xp, dtype, instruction_set):
    lengths = (1, 2, 17, 64, 300, 1201)
    vectors = [ramp(xp, n, dtype=dtype, span=23) for n in lengths]
    if dtype == "D":
        vectors = [vector + 1j * vector[::-1] for vector in vectors]
    return [
        function(a, v[::-1], mode)
        for function in (xp.convolve, xp.correlate)
        for a in vectors
        for v in vectors
        for mode in MODES
    ]


@same_as_numpy(signed_zero=False)
def test_nan_reaches_only_the_sums_that_it_is_part_of(xp):
    signal, kernel = ramp(xp, 500), ramp(xp, 40, span=7)
    signal[200], kernel[0] = numpy.nan, 1
    return xp.convolve(signal, kernel), xp.convolve(ramp(xp, 500), xp.append(kernel, numpy.nan))


def test_long_convolution_is_accurate_and_the_same_on_any_number_of_threads():
    signal = numpy.random.default_rng(0).random(LARGE, "float32")
    results = []
    for count in (1, 3):
        with threads(count):
            results.append(numpy.array(plait.convolve(signal, signal[:2000])))
    assert_same(*results)
    exact = numpy.convolve(signal.astype(float), signal[:2000])
    assert_same(results[0], exact.astype("float32"), rtol=2e-6)


@pytest.mark.parametrize("mode", MODES)
def test_long_correlation_has_derivatives_and_a_batch_axis(mode):
    rng = numpy.random.default_rng(1)
    examples = [[rng.normal(size=length) for length in (150, 40)] for _ in range(3)]
    check_first_order(lambda xp, a, v: xp.correlate(a, v, mode), examples[0], rng)
    check_vmap(lambda a, v: plait.correlate(a, v, mode), examples, (1, 1))


@same_as_numpy
def test_interpolation_finds_each_interval_in_any_order(xp, n):
    knots = xp.cumsum(xp.arange(50) % 4)  # Some coincide.
    values = ramp(xp, 50)
    rising = xp.linspace(-2, 80, n)
    return [xp.interp(x, knots, values) for x in (rising, rising[::-1], ramp(xp, n) / 8)]


@same_as_numpy
def test_strided_view_reaches_the_rest_of_its_memory_and_writes_to_it(xp, n):
    a = ramp(xp, n + 2) * 2
    windows = xp.lib.stride_tricks.as_strided(a[:1], (n, 3), (8, 8))
    sums = windows.sum(1)
    windows[::3] += 1
    return sums, a, windows


@pytest.mark.parametrize(
    ("shape", "strides"),
    [((9,), (8,)), ((4,), (-8,)), ((2, 2), (32, 32)), ((5,), (2**62,)), ((2, 2), (2**62, 2**62))],
)
@pytest.mark.parametrize("xp", [plait, numpy])
@pytest.mark.parametrize("options", [{}, {"check_bounds": True}, {"check_bounds": False}])
def test_strided_view_cannot_leave_its_memory(xp, shape, strides, options):
    with pytest.raises(ValueError, match="reaches outside"):
        plait.lib.stride_tricks.as_strided(xp.arange(10.0)[2:], shape, strides, **options)


def test_jitted_strided_view_cannot_count_on_the_memory_around_its_argument():
    widen = plait.jit(lambda x: plait.lib.stride_tricks.as_strided(x, (6,), (8,)) * 2)
    with pytest.raises(ValueError, match="reaches outside"):
        widen(plait.arange(9.0)[:3])


def test_view_that_overlaps_itself_is_read_only_under_a_transform():
    def write_to_windows(x):
        plait.lib.stride_tricks.sliding_window_view(x, 2, writeable=True)[...] = 0
        return x.sum()

    with pytest.raises(ValueError, match="read-only"):
        plait.grad(write_to_windows)(plait.ones(4))


def test_sinc_has_its_curvature_at_zero():
    assert float(plait.grad(plait.grad(plait.sinc))(0.0)) == pytest.approx(-(numpy.pi**2) / 3)


def test_float_given_to_jit_promotes_as_a_python_float():
    def blend(x, level):
        plait.copyto(x, level, "safe", x > 1)
        return plait.r_[x, level], plait.zeros(1, plait.result_type(x, level))

    joined, zero = plait.jit(blend)(plait.arange(3, dtype="float32"), 0.5)
    assert_same([joined, zero], [numpy.float32([0, 1, 0.5, 0.5]), numpy.float32([0])])


@pytest.mark.parametrize("position", [-1, 6])
def test_position_out_of_range_raises_in_a_later_jitted_call(position):
    unravel = plait.jit(lambda flat: plait.unravel_index(flat, (2, 3)))
    assert_same(unravel(plait.array([5])), (numpy.array([1]), numpy.array([2])))
    with pytest.raises(IndexError):
        unravel(plait.array([position]))


def test_placing_writes_to_numpys_arrays():
    target = numpy.zeros((2, 2))
    plait.fill_diagonal(target, 1)
    plait.put(target, 1, 2)
    assert target.tolist() == [[1, 2], [0, 1]]


def test_subscripted_functions_pickle_as_themselves():
    assert pickle.loads(pickle.dumps(plait.mgrid)) is plait.mgrid


class Foreign:
    def __array_function__(self, function, types, args, kwargs):
        return function.__name__


@pytest.mark.parametrize(
    "call",
    [
        lambda xp: xp.roll(["a", "b", "c"], 1),
        lambda xp: xp.repeat("ab", 2),
        lambda xp: xp.r_[["a"], ["bc"]],
        lambda xp: xp.append(xp.arange(2), "x"),
        lambda xp: xp.select([xp.arange(2) > 0], ["yes"], "no"),
        lambda xp: xp.apply_along_axis(lambda row: str(int(row[0])), 1, xp.eye(2)),
        lambda xp: xp.diff(numpy.array(["2020-01-01", "2020-03-01"], "datetime64[D]")),
        lambda xp: xp.diff(numpy.ma.array([1, 2, 4, 8], mask=[0, 0, 0, 1])),
        lambda xp: xp.pad(numpy.array([None]), 1, "edge"),
        lambda xp: xp.array_equal(["a"], ["a"]),
        lambda xp: xp.polyder(numpy.poly1d([1, 2, 3])),
        lambda xp: xp.r_["r", [1, 2]],
        lambda xp: xp.tile(Foreign(), 2),
        lambda xp: list(xp.ndenumerate(["a"])),
        lambda xp: xp.broadcast(["a", "b"], 1).shape,
        lambda xp: xp.linspace([0, 1], 2, 2, dtype=object),
    ],
)
@pytest.mark.filterwarnings("ignore:the matrix subclass")
def test_data_that_plait_cannot_hold_goes_to_numpy(call, monkeypatch):
    monkeypatch.setenv("PLAIT_FALLBACK", "allow")
    assert repr(call(plait)) == repr(call(numpy))
