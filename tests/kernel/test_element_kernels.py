"""Users' element-wise and reduction kernels give NumPy's results, fuse, and can be transformed."""

import math
import pickle

import numpy
import pytest

import plait
from harness import DEFERRED, assert_same, eager, native, ramp, threads
from plait import ElementwiseKernel, ReductionKernel

smooth = ElementwiseKernel(
    "T x, T k",
    "T y",
    "y = k * x * x * (3 - 2 * x);",
    name="smooth",
    partials=["6 * k * x * (1 - x)", "x * x * (3 - 2 * x)"],
)
l2 = ReductionKernel("T x", "T y", "x * x", "b + a", "y = sqrt(a)", "0", "l2", partials=["x / y"])
polar = ElementwiseKernel(
    "T r, T angle",
    "T x, T y",
    "x = r * cos(angle); y = r * sin(angle);",
    partials=[["cos(angle)", "-y"], ["sin(angle)", "x"]],
)

each_size = pytest.mark.parametrize("n", [7, DEFERRED])


def smooth_formula(x, k):
    return k * x * x * (3 - 2 * x)


def values(*shape, dtype="float64", seed=0):
    return numpy.random.default_rng(seed).uniform(-2, 2, shape).astype(dtype)


def both(*arrays):
    return [plait.array(array) for array in arrays]


def differences(f, x, step=1e-6):
    steps = numpy.eye(x.size).reshape(-1, *x.shape) * step
    return numpy.array([(f(x + h) - f(x - h)) / (2 * step) for h in steps]).reshape(x.shape)


@each_size
@pytest.mark.parametrize("dtype", ["float32", "float64", "int16"])
def test_a_letter_stands_for_the_type_of_its_arguments(n, dtype):
    x = (values(n) * 9).astype(dtype)
    assert_same(smooth(plait.array(x), 2), smooth_formula(x, 2))


@each_size
def test_operands_broadcast_and_may_have_any_strides(n):
    x, k = values(n, 6)[::-1, ::2].T, values(3, 1, seed=1)
    own = plait.array(values(n, 6))[::-1, ::2].T
    assert_same(smooth(own, plait.array(k)), smooth_formula(x, k))
    assert_same(smooth(x, k.tolist()), smooth_formula(x, k))


def test_numbers_alone_give_a_scalar_and_nothing_gives_nothing():
    assert_same(smooth(0.5, 2), numpy.float64(1))
    assert_same(smooth(plait.zeros((0, 3)), 2), numpy.zeros((0, 3)))


def test_half_precision_is_computed_in_single():
    x = values(50, dtype="float16")
    assert_same(smooth(plait.array(x), 2), smooth_formula(x.astype("f4"), 2).astype("f2"))


@each_size
def test_a_kernel_may_have_many_inputs_of_different_types(n):
    mix = ElementwiseKernel(
        "bool m, uint8 a, int64 b, float32 c, complex128 z, T d",
        "complex128 y, bool flag",
        "if (!m) continue; y = z * double(a + b) + c * d; flag = a > 3;",
    )
    m, a, b = values(n) > 0, (ramp(numpy, n) % 9).astype("uint8"), numpy.arange(n)
    c, z, d = values(n, dtype="f4"), values(n) + 1j * values(n, seed=2), values(n, seed=3)
    expected = numpy.where(m, z * (a + b) + c * d, 0), m & (a > 3)
    assert_same(mix(*both(m, a, b, c, z, d)), expected)


@each_size
def test_maths_functions_are_accurate_and_the_same_at_any_position(n):
    r, angle = values(n), numpy.full(n, 0.7)
    x, y = polar(*both(r, angle))
    assert_same((x, y), (r * numpy.cos(angle), r * numpy.sin(angle)), rtol=1e-15)
    assert len(set(polar(1.0, plait.array(angle))[1].tolist())) == 1


@pytest.mark.parametrize(
    "operation",
    [
        "y = x > 0 ? tanh(log1p(exp(x))) + std::sin (n) :cosf(x) * 0 + atan(/* ) */ x);",
        "T tan(x); if (tan <= 0) { y = atan(tan); continue; }"
        "y = log1p(exp(x)); y = tanh(y) + sin(n)",
        "auto f = [](T v) { return exp(v); };"
        "y = x > 0 ? tanh(log1p(f(x))) + sin(log(f(n))) : atan(x)",
        "y = x; for (int k = 0; k < 2; ++k) y = k ? log1p(y) : exp(y);"
        "y = x > 0 ? tanh(y) + sin(n) : atan(x)",
    ],
)
def test_maths_functions_may_be_nested_conditional_or_repeated(operation):
    x, n = values(DEFERRED), numpy.arange(DEFERRED, dtype="int32") % 5
    expected = numpy.where(
        x > 0, numpy.tanh(numpy.log1p(numpy.exp(x))) + numpy.sin(n), numpy.arctan(x)
    )
    result = ElementwiseKernel("T x, int32 n", "T y", operation)(*both(x, n))
    assert_same(result, expected, atol=1e-14)


@each_size
def test_given_outputs_are_written_returned_and_readable(n):
    accumulate = ElementwiseKernel("T x", "T y", "if (x > 0) y += x")
    x, start = values(n), values(2 * n, seed=1)
    expected = start.copy()
    expected[::2] += numpy.maximum(x, 0)
    for target in (plait.array(start), start.copy()):
        before, view = target + 0, target[::2]
        assert accumulate(plait.array(x), view) is view
        assert_same(plait.asarray(target), expected)
        assert_same(plait.asarray(before), start)


@each_size
def test_outputs_may_be_the_inputs(n):
    swap = ElementwiseKernel("T a, T b", "T c, T d", "c = b; d = a")
    a, b = both(values(n), values(n, seed=1))
    swap(a, b, a, b)
    assert_same((a, b), (values(n, seed=1), values(n)))


def test_a_kernel_knows_its_position_and_its_preamble():
    fill = ElementwiseKernel(
        "", "int64 y", "y = twice(_ind.size() - i)", preamble="long twice(long v) { return 2 * v; }"
    )
    assert_same(fill(size=5), numpy.array([10, 8, 6, 4, 2]))
    assert_same(fill(plait.empty((2, 2), int, order="F"))[0].copy(), numpy.array([8, 6]))


def test_a_preamble_sees_the_letters_and_its_macros_reach_nothing_else():
    preamble = (
        "#define row 2\n#define count 3\n__device__ T scaled(T v) { return row * count * v; }"
    )
    scale = ElementwiseKernel("T x", "T y", "y = scaled(x)", preamble=preamble)
    assert_same(scale(plait.array(values(9))), 6 * values(9))


@pytest.mark.parametrize("preamble", ["#define K {}", "constexpr int K = {};"])
def test_kernels_in_one_compiled_loop_keep_their_own_preambles(preamble):
    double, triple = (
        ElementwiseKernel("T x", "T y", "y = K * x", preamble=preamble.format(k)) for k in (2, 3)
    )
    x = values(300, 500)
    with eager(False), native("sync"):
        assert_same(triple(double(plait.array(x) + 1)) - 1, 3 * (2 * (x + 1)) - 1)


def test_complex_numbers_mix_with_any_real_ones():
    z = (values(9) + 1j * values(9, seed=1)).astype("complex64")
    assert_same(smooth(plait.array(z), 2), smooth_formula(z, 2), rtol=1e-5)


def test_a_wider_integer_scalar_is_taken_if_it_fits():
    x = numpy.arange(5, dtype="int16")
    assert_same(smooth(plait.array(x), numpy.int64(2)), smooth_formula(x, 2))
    with pytest.raises(OverflowError, match="70000"):
        smooth(plait.array(x), numpy.int64(70000))


def test_a_call_takes_a_stream_and_a_block_size():
    assert smooth(0.5, 2, stream=plait.Stream(), block_size=256) == 1
    assert l2([3.0, 4.0], stream=plait.Stream()) == 5
    with pytest.raises(TypeError, match="Stream"):
        smooth(0.5, 2, stream=1)


look_up = ElementwiseKernel(
    "raw T table, T k, int64 where",
    "T y",
    "y = k * table[(where + i) % table.size()]",
    partials=["0", "table[(where + i) % table.size()]", "0"],
)


def look_up_formula(table, k, where):
    return k * table.ravel()[(where + numpy.arange(where.size).reshape(where.shape)) % table.size]


@pytest.mark.parametrize("n", [0, 7, 100_000])
def test_a_raw_input_is_indexed_in_c_order_and_keeps_its_old_values(n):
    table, where = values(5, 3), numpy.arange(2 * n).reshape(2, n) * 7
    own = plait.array(table)
    result = look_up(own.T, 2, plait.array(where))
    own[:] = 0
    assert_same(result, look_up_formula(table.T, 2, where))


def test_a_kernel_with_a_raw_input_can_be_transformed():
    tables, k, where = values(3, 5), values(4, seed=1), numpy.array([3, 0, 9, 2])
    expected = numpy.array([look_up_formula(table, k, where) for table in tables])
    batched = plait.vmap(look_up, (0, None, None))
    jitted = plait.jit(batched)
    for f in (batched, jitted, jitted):
        assert_same(f(*both(tables, k, where)), expected)
    by_k = plait.grad(lambda k: look_up(tables[0], k, where).sum())(plait.array(k))
    assert_same(by_k, look_up_formula(tables[0], 1, where))
    with pytest.raises(TypeError, match="raw input table"):
        plait.grad(lambda table: look_up(table, k, where).sum())(plait.array(tables))


@pytest.mark.parametrize("n", [0, 7, 100_000])
def test_raw_outputs_are_written_in_order(n):
    tally = ElementwiseKernel(
        "raw int64 bins",
        "raw int32 counts, raw int64 rank",
        "rank[i] = atomicAdd(&counts[bins[i]], 1)",
    )
    bins = numpy.arange(n) % 3
    counts, rank = plait.ones(8, "int32"), plait.zeros(n, int)
    tally(plait.array(bins), counts[::2], rank, size=n)
    assert counts[::2].tolist() == (1 + numpy.bincount(bins, minlength=4)).tolist()
    assert_same(rank, 1 + numpy.arange(n) // 3)
    with pytest.raises(ValueError, match="size="):
        tally(bins, counts, rank)


def test_a_reduction_may_index_a_raw_input():
    total = ReductionKernel("int64 k, raw T w", "T y", "w[k]", "a + b", "y = a", numpy.float64(0))
    k, w = numpy.arange(12).reshape(3, 4) % 5, values(5)
    assert_same(total(k, w, axis=1), w[k].sum(axis=1), rtol=1e-14)


@pytest.mark.parametrize("mode", ["0", "sync"])
def test_a_kernel_between_built_in_operations_is_one_loop(mode):
    x = values(300, 500, dtype="float32")
    [own] = both(x)
    with eager(False), native(mode), plait.profile() as profile:
        before = plait._core.compilers_started()
        result = smooth(own * 0.5, 3) + 1
        plait.eval(result)
    assert [loop.name for loop in profile.kernels] == ["multiply, smooth, add"]
    assert_same(result, smooth_formula(x * 0.5, 3) + 1)
    assert mode == "0" or plait._core.compilers_started() > before


def test_a_reduction_kernel_between_built_in_operations_is_one_loop():
    x = values(300, 500)
    [own] = both(x)
    with eager(False), plait.profile() as profile:
        result = own / l2(own + 1, axis=1, keepdims=True)
        plait.eval(result)
    assert len(profile.kernels) == 1, str(profile)
    assert_same(result, x / numpy.linalg.norm(x + 1, axis=1, keepdims=True), rtol=1e-14)


@pytest.mark.parametrize("shape", [(3, 4, 5), (2, 3, 2000), (1500, 3, 3), (0, 2, 3)], ids=str)
@pytest.mark.parametrize("axis", [None, 0, 1, -1, (0, 2), ()], ids=str)
def test_a_reduction_folds_any_axes(shape, axis):
    x = values(*shape)
    assert_same(l2(plait.array(x), axis=axis), numpy.sqrt((x * x).sum(axis)), rtol=1e-14)


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("join", ["a + b", "b + a"])  # The first is the built-in sum.
def test_a_long_reduction_is_accurate_whatever_the_threads(axis, join):
    total = ReductionKernel("T x", "T y", "x", join, "y = a", 0)
    x = plait.full((1_000_000, 2)[:: 1 - 2 * axis], 0.1, "float32")
    results = []
    for count in (1, 3):
        with threads(count):
            results.append(total(x, axis=axis).tolist())
    assert results[0] == results[1] == pytest.approx([100_000] * 2, rel=2e-6)


def test_a_reduction_may_have_several_inputs_and_outputs_and_its_own_type():
    gap = ReductionKernel(
        "T p, T q",
        "float64 worst, float64 share",
        "abs(p - q)",
        "max(a, b)",
        "worst = a; share = double(a) / (_in_ind.size() / _out_ind.size())",
        "0",
        reduce_type="int",
    )
    p, q = (values(4, 900) * 50).astype("int8"), (values(900, seed=1) * 50).astype("int8")
    worst = abs(p.astype(float) - q).max(axis=1)
    assert_same(gap(*both(p, q), axis=1), (worst, worst / 900))
    out = plait.zeros(4), plait.zeros(4)
    assert gap(*both(p, q), axis=1, out=out)[0] is out[0]
    assert_same(out, (worst, worst / 900))


def loss(x, k, xp=plait, f=smooth):
    return xp.sum(xp.sin(f(x, k)))


def test_partials_give_both_modes_of_differentiation():
    x, k = values(3, 4), values(4, seed=1)
    by_x = differences(lambda v: loss(v, k, numpy, smooth_formula), x)
    by_k = differences(lambda v: loss(x, v, numpy, smooth_formula), k)
    gradients = plait.grad(loss, (0, 1))(*both(x, k))
    assert_same(gradients, (by_x, by_k), rtol=1e-5)
    _, slope = plait.jvp(loss, tuple(both(x, k)), tuple(both(x * 0 + 1, k)))
    assert float(slope) == pytest.approx(by_x.sum() + by_k @ k, rel=1e-5)


def test_partials_of_several_outputs_and_of_a_reduction():
    def f(angle, xp, polar, l2):
        x, y = polar(angle * angle, angle)
        return xp.sum(l2(x + 3 * y, axis=0))

    def plain(angle):
        return f(angle, numpy, lambda r, t: (r * numpy.cos(t), r * numpy.sin(t)), numpy.linalg.norm)

    angle = values(5, 2)
    gradient = plait.grad(f)(plait.array(angle), plait, polar, l2)
    assert_same(gradient, differences(plain, angle), rtol=1e-6)


@each_size
def test_kernels_work_under_jit_and_vmap(n):
    def f(x, k):
        return l2(smooth(x, k))

    x, k = values(3, n), values(3, seed=1)
    expected = numpy.linalg.norm(smooth_formula(x, k[:, None]), axis=1)
    assert_same(plait.vmap(f)(*both(x, k)), expected, rtol=1e-13)
    jitted = plait.jit(f)
    for row in range(3):
        assert_same(jitted(plait.array(x[row]), float(k[row])), expected[row], rtol=1e-13)
    slopes = plait.jit(plait.vmap(plait.grad(f, 1)))
    for _ in range(2):
        assert_same(slopes(*both(x, k)), expected / k, rtol=1e-12)


def test_a_derivative_that_was_not_given_is_an_error():
    bare = ElementwiseKernel("T x", "T y", "y = x * x", name="bare")
    with pytest.raises(TypeError, match=r"bare .* no partials"):
        plait.grad(bare)(1.0)
    with pytest.raises(TypeError, match="a partial of smooth"):
        plait.grad(plait.grad(smooth))(1.0, 2.0)
    with pytest.raises(TypeError, match="held before"):
        plait.grad(lambda x: smooth(x, 2, x * 1).sum())(plait.ones(3))


def test_a_kernel_can_be_pickled():
    assert pickle.loads(pickle.dumps(l2))([3.0, 4.0]) == math.hypot(3, 4)


def test_a_compile_error_gives_the_line_in_the_users_source():
    broken = ElementwiseKernel("T x", "T y", "y = x;\ny += missing;")
    with pytest.raises(plait.CompileError, match=r"operation:2:\d+.*missing"):
        broken(plait.ones(3))


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ((1.0,), TypeError, "takes 2 inputs.* given 1"),
        ((numpy.ones(3), numpy.ones(3, "f4")), TypeError, "'T k' needs float64.* float32"),
        ((numpy.ones(3, int), 0.5), TypeError, "needs int64.* float64"),
        ((numpy.ones(3, "int8"), 300), OverflowError, "300"),
        ((numpy.ones(3), numpy.ones(4)), ValueError, "broadcast"),
        ((numpy.ones(3), 1, 2.0), TypeError, "must be an array"),
        ((numpy.ones(3), 1, numpy.broadcast_to(1.0, 3)), ValueError, "read-only"),
        ((numpy.ones(3), 1, numpy.ones(1)), ValueError, r"has shape \(1,\)"),
        ((["a"], 1), TypeError, "U1"),
    ],
)
def test_wrong_arguments_are_refused(arguments, error, message):
    with pytest.raises(error, match=message):
        smooth(*arguments)


@pytest.mark.parametrize(
    ("inputs", "outputs", "partials", "message"),
    [
        ("T", "T y", None, "a type and a name"),
        ("real x", "T y", None, "'real'"),
        ("T x", "T x", None, "two parameters"),
        ("T x", "raw T y", ["1"], "raw output"),
        ("T x", "", None, "one output"),
        ("T x, T k", "T y", ["1"], "2 inputs, but 1 partials"),
    ],
)
def test_wrong_declarations_are_refused(inputs, outputs, partials, message):
    with pytest.raises(ValueError, match=message):
        ElementwiseKernel(inputs, outputs, "", partials=partials)
