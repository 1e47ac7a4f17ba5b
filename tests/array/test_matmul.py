"""`matmul` and `dot` against NumPy. Operands are small whole numbers, so sums are exact."""

import importlib.util
import itertools
import os
import subprocess
import sys

import numpy
import pytest

import plait
from harness import ramp, same_as_numpy, threads

DTYPES = [numpy.dtype(code) for code in "?bBhHiIlLefdFD"]

VIEWS = {
    "plain": lambda x: x[:40, :40],
    "transposed": lambda x: x[:40, :40].T,
    "strided": lambda x: x[::2, ::2],
    "reversed": lambda x: x[:39:-1, :39:-1],
    "offset": lambda x: x[3:43, 5:45],
}

SHAPES = [
    ((5,), (5,)),
    ((4, 5), (5,)),
    ((5,), (5, 6)),
    ((4, 5), (5, 6)),
    ((4, 1), (1, 6)),
    ((3, 4, 5), (5,)),
    ((5,), (3, 5, 6)),
    ((2, 3, 4, 5), (5, 6)),
    ((4, 5), (2, 3, 5, 6)),
    ((2, 3, 4, 5), (2, 3, 5, 6)),
    ((2, 1, 4, 5), (3, 5, 6)),
    ((4, 0), (0, 6)),
    ((0, 5), (5, 6)),
    ((0, 4, 5), (5, 6)),
    ((300, 0), (0, 300)),
    ((100_000,), (100_000,)),
    ((400, 300), (300,)),
    ((300,), (300, 400)),
    ((130, 140), (140, 150)),
    ((3, 20_000), (20_000, 4)),
    ((2, 3, 40, 50), (3, 50, 60)),
    ((3000, 3, 3), (3,)),
]

both_products = pytest.mark.parametrize("name", ["matmul", "dot"])


def sample(shape, dtype="float64", seed=0):
    rng = numpy.random.default_rng(seed)
    values = rng.integers(-3, 4, shape)
    if numpy.dtype(dtype).kind == "c":
        values = values + 1j * rng.integers(-3, 4, shape)
    return numpy.asarray(values == 0 if dtype == numpy.bool_ else values).astype(dtype)


def assert_same(result, expected):
    numpy.testing.assert_array_equal(numpy.asarray(result), expected, strict=True)
    if expected.size > 0:
        long_axes = [axis for axis, extent in enumerate(expected.shape) if extent > 1]
        assert [result.strides[i] for i in long_axes] == [expected.strides[i] for i in long_axes]


def check(name, a, b):
    result = getattr(plait, name)(plait.array(a), plait.array(b))
    assert_same(result, getattr(numpy, name)(a, b))


@both_products
@pytest.mark.parametrize(("a_shape", "b_shape"), SHAPES, ids=str)
@pytest.mark.parametrize("order", "CF")
def test_shapes_values_and_strides_are_numpys(name, a_shape, b_shape, order):
    check(name, sample(a_shape).copy(order), sample(b_shape, seed=1).copy(order))


@pytest.mark.parametrize(
    ("name", "a_core", "b_core"),
    [
        ("matmul", (5, 3), (3, 6)),
        ("matmul", (90, 70), (70, 80)),
        ("matvec", (5, 3), (3,)),
        ("vecmat", (3,), (3, 6)),
        ("vecdot", (3,), (3,)),
        ("cross", (3,), (3,)),
    ],
    ids=str,
)
@pytest.mark.parametrize("b_type", ["float32", "int64"])
def test_a_broadcast_operand_of_any_type_leaves_a_stack_in_numpys_order(
    name, a_core, b_core, b_type
):
    def product(xp):
        a = xp.array(sample((2, 4, *a_core), "float32")).swapaxes(0, 1)
        b = xp.broadcast_to(xp.array(sample((4, 1, *b_core), b_type, seed=1)), (4, 2, *b_core))
        return getattr(xp, name)(a, b)

    assert_same(product(plait), product(numpy))


@both_products
@pytest.mark.parametrize("n", [3, 50])
def test_every_pair_of_types_promotes_as_in_numpy(name, n):
    for a_type, b_type in itertools.product(DTYPES, DTYPES):
        a, b = sample((n, n + 1), a_type), sample((n + 1, n), b_type, seed=1)
        if numpy.result_type(a, b).kind in "fc":
            # A negative number would wrap to an unsigned one too large to sum exactly.
            a, b = (x % 4 if x.dtype.kind == "u" else x for x in (a, b))
        check(name, a, b)


@pytest.mark.parametrize("dtype", ["int32", "float16", "float32", "complex128"])
def test_views_multiply_as_their_copies_would(dtype):
    x = sample((80, 80), dtype)
    ours = plait.array(x)
    for left, right in itertools.product(VIEWS.values(), repeat=2):
        assert_same(left(ours) @ right(ours), left(x) @ right(x))


def in_every_order(x):
    """The same matrix by rows, by columns, backwards, and with gaps."""
    ours = plait.array(x)
    backwards = ours[::-1, ::-1].copy()[::-1, ::-1]
    return ours, ours.copy("F"), backwards, plait.repeat(ours, 2, axis=1)[:, ::2]


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_thin_products_cover_every_remainder_of_a_tile(dtype, instruction_set):
    a, b = sample((13, 211), dtype), sample((211, 81), dtype, seed=1)
    left, rights = plait.array(a), in_every_order(b)[:2]
    for rows, columns, right in itertools.product(range(1, 14), range(1, 82, 3), rights):
        depth = 211 - columns % 17
        expected = a[:rows, :depth] @ b[:depth, :columns]
        assert_same(left[:rows, :depth] @ right[:depth, :columns], expected)


THIN = [(3, 301, 1030), (29, 600, 300), (1030, 301, 3), (700, 600, 20), (5, 4200, 7), (999, 9, 70)]


@pytest.mark.parametrize(("rows", "depth", "columns"), [*THIN, (1100, 300, 130), (43, 9001, 1)])
def test_large_operands_may_lie_in_any_order(rows, depth, columns, instruction_set):
    a, b = sample((rows, depth)), sample((depth, columns), seed=1)
    expected = a @ b
    for left, right in itertools.product(in_every_order(a), in_every_order(b)):
        assert_same(left @ right, expected)


@pytest.mark.parametrize(("rows", "depth", "columns"), THIN)
def test_threads_do_not_change_a_thin_product(rows, depth, columns):
    rng = numpy.random.default_rng(0)
    a, b = (plait.array(rng.normal(size=shape)) for shape in [(rows, depth), (depth, columns)])
    results = set()
    for count in (1, 2, 5):
        with threads(count):
            results.add((a @ b).tobytes())
    assert len(results) == 1


@pytest.mark.parametrize("count", [1, 2, 5])
@pytest.mark.parametrize("shape", [(5, 40), (300, 200), (8, 50_000), (3, 90_000), (501, 30)])
def test_a_matrix_times_its_transpose_is_exactly_symmetric(shape, count):
    x = numpy.random.default_rng(0).normal(size=shape)
    ours = plait.array(x)
    with threads(count):
        gram = numpy.asarray(ours @ ours.T)
    numpy.testing.assert_array_equal(gram, gram.T)
    numpy.testing.assert_allclose(gram, x @ x.T, rtol=1e-12, atol=1e-9)


def test_float16_is_summed_in_float32():
    ones = numpy.ones(5000, "float16")
    check("matmul", ones, ones)


@pytest.mark.parametrize("n", [2, 60])
def test_nan_and_infinity_spread_even_through_zeros(n):
    a = numpy.ones((n, n))
    a[0, 0], a[1, 1] = numpy.nan, numpy.inf
    with numpy.errstate(invalid="ignore"):
        check("matmul", a, numpy.eye(n))


@both_products
@pytest.mark.parametrize("n", [4, 100_000])
def test_two_vectors_give_a_scalar(name, n):
    result = getattr(plait, name)(plait.ones(n), plait.ones(n))
    assert plait.isscalar(result)
    assert float(result) == n


@pytest.mark.parametrize("shape", [(), (3,), (3, 4), (2, 3, 4)])
@pytest.mark.parametrize("dtype", ["int8", "float32"])
def test_dot_with_a_0d_operand_multiplies(shape, dtype):
    x, factor = sample(shape, dtype).copy("F"), numpy.array(3, "int16")
    check("dot", x, factor)
    check("dot", factor, x)


@pytest.mark.parametrize("n", [4, 100])
def test_a_product_does_not_see_later_writes(n):
    x = sample((n, n))
    private, foreign = plait.array(x), x.copy()
    product = (private + 1) @ private @ plait.asarray(foreign)
    private[0] = 9
    foreign[0] = 9
    assert_same(product, (x + 1) @ x @ x)


@both_products
@pytest.mark.parametrize("n", [4, 100])
def test_out_may_be_an_operand(name, n):
    x = sample((n, n))
    ours = plait.array(x)
    assert getattr(plait, name)(ours, ours, out=ours) is ours
    assert_same(ours, x @ x)


@pytest.mark.parametrize(("batch", "out_shape"), [((), (4, 2, 2)), ((1,), (2, 2))])
def test_matmul_casts_to_out_and_broadcasts_its_batch(batch, out_shape):
    a, b = sample((*batch, 2, 3)), sample((3, 2), seed=1)
    out = plait.zeros(out_shape, "float32")
    plait.matmul(plait.array(a), plait.array(b), out=out)
    assert_same(out, numpy.matmul(a, b, out=numpy.zeros(out_shape, "float32")))


@pytest.mark.parametrize(
    ("error", "call"),
    [
        (ValueError, lambda xp: xp.matmul(xp.ones(3), xp.ones(()))),
        (ValueError, lambda xp: xp.matmul(xp.ones((2, 3)), xp.ones((4, 2)))),
        (ValueError, lambda xp: xp.matmul(xp.ones((2, 2, 3)), xp.ones((3, 3, 2)))),
        (ValueError, lambda xp: xp.matmul(xp.ones((2, 3)), xp.ones((3, 1)), out=xp.ones((2, 4)))),
        (TypeError, lambda xp: xp.matmul(xp.ones((2, 3)), xp.ones(3), out=xp.ones(2, int))),
        (ValueError, lambda xp: xp.dot(xp.ones((1, 1)), xp.ones((3, 2)))),
        (ValueError, lambda xp: xp.dot(xp.ones((2, 3)), xp.ones(3), out=xp.ones(2, "float32"))),
        (ValueError, lambda xp: xp.dot(xp.ones((2, 3)), xp.ones(3), out=xp.ones(4)[::2])),
        (ValueError, lambda xp: xp.dot(xp.ones((2, 3)), xp.ones(3), out=xp.ones((1, 2)))),
    ],
)
@pytest.mark.parametrize("xp", [numpy, plait], ids=lambda module: module.__name__)
def test_bad_arguments_raise_what_numpy_does(xp, error, call):
    with pytest.raises(error):
        call(xp)


def test_a_mismatch_names_both_shapes():
    with pytest.raises(ValueError, match=r"\(2, 3\) and \(4, 2\)"):
        plait.ones((2, 3)) @ plait.ones((4, 2))


def test_blas_loads_at_first_use_and_starts_no_threads():
    program = """
import os, pathlib, plait
def state():
    loaded = "libplait_openblas" in pathlib.Path("/proc/self/maps").read_text()
    return loaded, len(os.listdir("/proc/self/task"))
plait.set_num_threads(1)
loaded, threads = state()
assert not loaded
plait.eval(plait.ones((300, 300)) @ plait.ones((300, 300)))
assert state() == (True, threads)
"""
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize("dtype", ["float32", "float64", "int64", "complex64"])
@same_as_numpy(signed_zero=False)
def test_a_temporary_matrix_times_a_vector_is_numpys(xp, dtype):
    a, x, y = (ramp(xp, *shape, dtype=dtype, span=7) for shape in [(1500, 1501), (1501,), (1500,)])
    products = [(2 * a) @ x, y @ (a + 1), (a - x).T @ y, x[::-1] @ (y[:, None] * x).T]
    products += [(2 * a) @ numpy.asarray(x + 1), (2 * a) @ x.astype("complex128")]
    x += 1
    a[0] = 0
    with pytest.raises(ValueError, match="matmul"):
        _ = (2 * a) @ x[:1]
    return products


def test_a_temporary_matrix_times_a_vector_is_never_stored():
    x = plait.array(numpy.linspace(0, 1, 2000))
    with plait.profile() as profile:
        plait.eval(plait.exp(x[:, None] - x) @ x, x @ abs(x[:, None] - x))
    assert 0 < sum(kernel.bytes_written for kernel in profile.kernels) < 10 * x.nbytes


def test_a_named_matrix_gives_the_same_bits_before_and_after_it_is_computed():
    x = plait.array(numpy.linspace(0, 1, 2000))
    for product in (lambda m: m @ x, lambda m: m.T @ x, lambda m: x @ m[::-1]):
        matrix = plait.exp(x[:, None] - x)
        before = product(matrix).tolist()
        plait.eval(matrix)
        assert product(matrix).tolist() == before


@pytest.mark.skipif(not importlib.util.find_spec("scipy_openblas32"), reason="not installed")
@pytest.mark.parametrize("first", ["import scipy_openblas32", ""], ids=["before", "after"])
def test_another_copy_of_openblas_keeps_its_threads(first):
    program = f"""
import ctypes, os, plait
{first}
plait.eval(plait.ones((300, 300)) @ plait.ones((300, 300)))
import scipy_openblas32
threads = ctypes.CDLL("libscipy_openblas.so").scipy_openblas_get_num_threads()
assert threads == min(2, len(os.sched_getaffinity(0)))
"""
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "2"}
    subprocess.run([sys.executable, "-c", program], check=True, env=environment)
