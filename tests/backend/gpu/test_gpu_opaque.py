"""Matrix products, scatters, scans and convolutions on an accelerator give NumPy's results.

Every type takes a kernel of its own, so each method is tried on a few, and together they use all.
Most inputs are small whole numbers, whose sums are exact in any order.
"""

import numpy
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import plait
from backend.gpu.costly import costly, costly_cases
from harness import assert_same


@pytest.fixture
def same_there(accelerator):
    """Checks that `function(xp, *arrays)` gives on the accelerator what it gives with NumPy."""

    def check(function, *arrays):
        got = function(plait, *(plait.array(array, device=accelerator) for array in arrays))
        assert str(got.device) == accelerator
        with numpy.errstate(all="ignore"):
            want = function(numpy, *(array.copy() for array in arrays))
        numpy.testing.assert_array_equal(numpy.asarray(got), want, strict=True)

    return check


def whole(*shape, dtype="float32", low=-3, high=4):
    values = numpy.random.default_rng(shape).integers(low, high, (2, *shape))
    if numpy.dtype(dtype).kind == "c":
        return (values[0] + 1j * values[1]).astype(dtype)
    return (values[0] > 2 if dtype == "bool" else values[0]).astype(dtype)


def places(extent, *shape):
    return whole(*shape, dtype="int64", low=0, high=extent)


def misaligned(xp, array):
    """A copy of a vector with a spare byte after each element, so only the first is aligned."""
    memory = xp.zeros_like(array, dtype="uint8", shape=(array.size, array.itemsize + 1))
    memory[:, :-1] = array.view("uint8").reshape(array.size, -1)
    return memory[:, :-1].view(array.dtype)[:, 0]


def product(xp, a, b):
    return a @ b


@pytest.mark.parametrize(
    "dtype", ["float32", *costly_cases("bool", "int8", "uint64", "float16", "complex128")]
)
def test_products_have_any_type(same_there, dtype):
    same_there(product, whole(70, 21, dtype=dtype), whole(21, 67, dtype=dtype))


@pytest.mark.parametrize("dtype", ["float32", *costly_cases("int8")])
@pytest.mark.parametrize(
    "expression",
    [
        "a[0, 0].T @ b[0, 0].T",
        "a[0, 0, ::-1, ::2] @ b[0, 0, ::2, ::-1]",
        "a @ b",
        "a @ b[0, 0]",
        "a[0, 0] @ b",
        "a[:, :1] @ b[:1]",
        "a.swapaxes(0, 1)[::-1] @ b.swapaxes(0, 1)",
        "xp.dot(a[0], b[0])",
        "xp.broadcast_to(a[0, 0, 0], (9, 18)) @ b[0, 0]",
        "a[..., :0] @ b[..., :0, :]",
        "a[..., :0, :] @ b",
    ],
)
def test_products_take_any_batches_and_strides(same_there, expression, dtype):
    a, b = whole(2, 3, 17, 18, dtype=dtype), whole(2, 3, 18, 17, dtype=dtype)
    same_there(lambda xp, a, b: eval(expression), a, b)


@pytest.mark.parametrize(
    ("left", "right", "dtype"),
    [
        ((300, 200), (200,), "float32"),
        *costly_cases(
            ((100, 3, 3), (100, 3, 3), "uint16"),
            ((5000,), (5000,), "float16"),
            ((200,), (200, 300), "bool"),
            ((40, 1), (1, 50), "complex64"),
            ((30, 20), (12, 20, 1), "float32"),
        ),
    ],
)
def test_thin_and_tiny_products(same_there, left, right, dtype):
    same_there(product, whole(*left, dtype=dtype), whole(*right, dtype=dtype))


@pytest.mark.parametrize(
    ("shape", "axis"),
    [((1,), 0), ((200_003,), 0), ((3, 1001), 1), ((1001, 3), 0), ((40_000, 3), 1), ((2, 0), 1)],
)
def test_running_sums_of_long_and_short_lines(same_there, shape, axis):
    same_there(lambda xp, a: xp.cumsum(a, axis), whole(*shape))
    same_there(lambda xp, a: xp.cumsum(a[::-1].T, -1 - axis), whole(*shape))


def test_a_scan_takes_many_axes_that_do_not_merge(same_there):
    corner = (slice(2),) * 8
    same_there(lambda xp, a: xp.cumsum(a[corner], 3), whole(*[3] * 8))


@costly
@pytest.mark.parametrize(
    ("name", "dtype"), [("cumsum", "bool"), ("cumprod", "int16"), ("cumsum", "complex128")]
)
def test_scans_have_any_type(same_there, name, dtype):
    terms = whole(3000, dtype=dtype)
    terms[terms == 0] = name == "cumprod"
    same_there(lambda xp, a: getattr(xp, name)(a, dtype=dtype), terms)


def test_a_short_line_is_rounded_as_numpy_does_it(same_there, accelerator):
    same_there(lambda xp, a: xp.cumsum(a, 1), whole(5, 200) / numpy.float32(7))
    zeros = plait.cumsum(plait.array(numpy.full(1000, -0.0, "float32"), device=accelerator))
    assert numpy.signbit(numpy.asarray(zeros)).all()


def test_a_running_product_that_has_met_a_zero_never_overflows(same_there):
    same_there(lambda xp, a: xp.cumprod(a), numpy.arange(1000, dtype="float32"))


def put(xp, target, where, values):
    target[where] = values
    return target


def add_at(xp, target, where, values):
    xp.add.at(target, where, values)
    return target


@pytest.mark.parametrize("dtype", ["float32", *costly_cases("uint8")])
@pytest.mark.parametrize(("count", "rest"), [(0, ()), (50, ()), (5000, ()), (300, (7,))])
def test_the_last_value_for_a_place_stays(same_there, count, rest, dtype):
    target, values = whole(40, *rest, dtype=dtype), whole(count, *rest, dtype=dtype, high=100)
    same_there(put, target, places(40, count), values)
    same_there(lambda xp, a, *rest: put(xp, a[::-2], *rest), target, places(20, count), values)


def test_one_value_goes_to_many_places(same_there):
    same_there(lambda xp, a, where: put(xp, a, where, 7), whole(9000), places(9000, 5000))


@pytest.mark.parametrize(
    ("extent", "count", "rest", "dtype"),
    [
        (40, 50, (), "float32"),
        (3, 5000, (), "float32"),
        (100_000, 5000, (), "float32"),
        (50, 700, (9,), "float32"),
        (10, 300_000, (), "float32"),
        (7, 3000, (2,), "int64"),
        *costly_cases(
            (5, 700, (500,), "float32"), (7, 3000, (), "complex64"), (7, 3000, (), "uint32")
        ),
    ],
)
def test_every_value_for_a_place_is_added(same_there, extent, count, rest, dtype):
    target, values = whole(extent, *rest, dtype=dtype), whole(count, *rest, dtype=dtype)
    same_there(add_at, target, places(extent, count), values)


@costly
def test_each_line_has_positions_of_its_own(same_there):
    def put_along(xp, target, where, values):
        xp.put_along_axis(target, where, values, 1)
        return target

    same_there(put_along, whole(3, 30, 2), places(30, 3, 100, 2), whole(3, 100, 2, high=100))


@costly
def test_counting_and_an_embeddings_gradient_stay_on_the_device(same_there, accelerator):
    same_there(lambda xp, a: xp.bincount(a), places(100, 200_000))
    tokens, weights = places(50, 700), whole(700, 9)
    with plait.device(accelerator):
        loss = lambda table: (table[plait.array(tokens)] * plait.array(weights)).sum()  # noqa: E731
        gradient = plait.grad(loss)(plait.ones((50, 9), "float32"))
    want = add_at(numpy, numpy.zeros((50, 9), "float32"), tokens, weights)
    assert_same(gradient.to_device("cpu"), want)


def test_sums_of_floats_have_the_same_bits_on_every_run(accelerator):
    where, terms = places(3, 5000), whole(5000, high=1000) / numpy.float32(7)
    with plait.device(accelerator):
        runs = [add_at(plait, plait.zeros(3, "f4"), where, terms).tolist() for _ in range(4)]
    assert runs == [runs[0]] * 4
    numpy.testing.assert_allclose(runs[0], numpy.bincount(where, terms), rtol=1e-5)


def test_a_scatter_needs_no_memory_in_proportion_to_its_target(accelerator):
    target = plait.zeros(1 << 22, "float32", device=accelerator)
    plait.eval(target)
    with plait.profile() as profile:
        plait.eval(add_at(plait, target, places(1 << 22, 100), whole(100)))
    assert sum(kernel.bytes_written for kernel in profile.kernels) < 1 << 16


def test_operands_need_no_alignment(same_there):
    same_there(lambda xp, a: xp.cumsum(misaligned(xp, a)), whole(500))
    same_there(
        lambda xp, a, *rest: put(xp, misaligned(xp, a), *rest), whole(9), places(9, 30), whole(30)
    )


def test_negative_positions_count_from_the_end(same_there):
    same_there(lambda xp, a, where: a[where], whole(40), places(80, 60) - 40)


@pytest.mark.parametrize("index", [40, -41, -(2**63)])
def test_the_first_position_out_of_range_is_reported(accelerator, index):
    with plait.device(accelerator):
        target, where = plait.zeros((3, 40)), plait.array([1, -40, index, 99] * 15)
    with pytest.raises(IndexError, match=f"index {index} is out of bounds for axis 1 with size 40"):
        target[:, where] = 1
    assert not numpy.asarray(target).any()


@costly
@pytest.mark.parametrize("mode", ["full", "same", "valid"])
def test_correlation_stays_on_the_device(same_there, mode):
    kernel = whole(6)
    kernel[0] = numpy.inf
    same_there(lambda xp, a, v: xp.convolve(a, v, mode), whole(50, low=1), kernel)


@costly
def test_a_large_convolution_and_its_gradients_stay_on_the_device(accelerator):
    images, filters, weights = whole(2, 3, 14, 14), whole(16, 3, 3, 3), whole(2, 16, 12, 12)
    x, w, g = (plait.array(array, device=accelerator) for array in (images, filters, weights))
    result, pullback = plait.vjp(plait.nn.conv2d, x, w)

    windows = sliding_window_view(images, (3, 3), (2, 3))
    padded = numpy.pad(weights, [(0, 0), (0, 0), (2, 2), (2, 2)])
    spread = sliding_window_view(padded, (3, 3), (2, 3))[..., ::-1, ::-1]
    wanted = [
        numpy.einsum("nchwij,fcij->nfhw", windows, filters),
        numpy.einsum("nfhwij,fcij->nchw", spread, filters),
        numpy.einsum("nchwij,nfhw->fcij", windows, weights),
    ]
    for got, want in zip([result, *pullback(g)], wanted, strict=True):
        assert str(got.device) == accelerator
        numpy.testing.assert_array_equal(numpy.asarray(got), want)
