"""Element-wise and reduction kernels run unchanged on a GPU, and give NumPy's results there."""

import math

import numpy
import pytest

import plait
from backend.gpu.costly import costly, costly_cases
from harness import DEFERRED, assert_same, eager
from kernel.test_element_kernels import (
    l2,
    look_up,
    look_up_formula,
    polar,
    smooth,
    smooth_formula,
    values,
)
from plait import ElementwiseKernel, ReductionKernel


@pytest.fixture
def put(accelerator):
    return lambda array: plait.array(array, device=accelerator)


@pytest.fixture
def check(accelerator):
    """Computes the results together, which makes fewer kernels to compile."""

    def compare(got, want, **tolerance):
        plait.eval(got)
        assert all(array.device == accelerator for array in plait.tree.leaves(got))
        assert_same(plait.tree.map(lambda array: array.to_device("cpu"), got), want, **tolerance)

    return compare


def test_kernels_fuse_with_built_in_operations_on_both_sides(put, check):
    x = values(30, 50, dtype="float32")
    own = put(x)
    with eager(False), plait.profile() as profile:
        result = own / l2(smooth(own * 0.5, 3) + 1, axis=1, keepdims=True)
        plait.eval(result)
    assert len(profile.kernels) == 1, str(profile)
    norms = numpy.linalg.norm(smooth_formula(x * 0.5, 3) + 1, axis=1, keepdims=True)
    check(result, x / norms, rtol=1e-6)


def test_one_kernel_serves_the_cpu_and_a_gpu_but_not_both_at_once(accelerator, put, check):
    x = values(7, dtype="float32")
    check(smooth(put(x), 2), smooth_formula(x, 2))
    assert_same(smooth(plait.array(x), 2), smooth_formula(x, 2))
    with pytest.raises(ValueError, match=f"{accelerator} and cpu"):
        smooth(put(x), plait.array(x))


@costly
def test_outputs_positions_and_unread_inputs(put, check):
    number = ElementwiseKernel(
        "T x, T k",
        "T y, int64 z, bool flag, float16 half",
        "half = 0.5f * k; flag = i % 2; z = _ind.size() - i; if (flag) continue; y += k",
    )
    x, start = values(2, 3, dtype="float32"), values(2, 3, dtype="float32", seed=1)
    outputs = [put(start), *(put(numpy.zeros((2, 3), kind)) for kind in "l?e")]
    assert number(put(x), 3, *outputs)[0] is outputs[0]
    i = numpy.arange(6).reshape(2, 3)
    expected = [
        numpy.where(i % 2, start, start + 3),
        6 - i,
        i % 2 == 1,
        numpy.full((2, 3), 1.5, "e"),
    ]
    check(outputs, expected)
    check(ElementwiseKernel("T x, T k", "T y", "y = k")(put(x), 3), x * 0 + 3)


PREAMBLE = """
#include <cmath>
#include <algorithm>
#define CUBE(v) std::pow(T(v), 3)
using namespace std;
using Wide = long long;
constexpr int TERMS = 3;
static const double weights[TERMS] = {1, 0.5, 0.25};
enum Mode { low, high = 4 };
struct Pair { T first, second; };

inline T step(T edge, T v) { return v < edge ? T(0) : T(1); }
__device__ int step(int v) { return v + 1; }
static Pair both(const T& v) { return Pair{v, -v}; }
void double_it(T* v) { *v *= 2; }

template <typename U>
__device__ inline U square(U v) { return v * v; }  // A comment.

template <class A, class B>
A fold_sign(const A& v, B k) {
  if (k % 2 == 0) return v;
  else return -square(v);
}

template <int n, class U> U power(U v) {
  U total(1);
#pragma unroll
  for (int k = 0; k < n; ++k) total *= v;
  return total;
}

template <class U> auto mean(U a, U b) { const auto sum = a + b; return sum / 2; }
template <class U> U first_of(const U* items) { return items[0]; }
"""

FORMULAS = {
    "std::exp(x) + expf(x) + ::sqrt(n) + std::abs(x) + abs(-n)": lambda x, n: (
        2 * numpy.exp(x) + numpy.sqrt(n) + abs(x) + n
    ),
    "max(x, 0) + min(n, 1.5) + std::max<T>(x, 1) + std::clamp(x, T(-1), T(1))": lambda x, n: (
        numpy.maximum(x, 0) + numpy.minimum(n, 1.5) + numpy.maximum(x, 1) + x.clip(-1, 1)
    ),
    "pow(x, 2) + fmod(x, 0.75) + atan2(x, n) + lround(x) + std::isnan(x) + fma(x, n, 1)": (
        lambda x, n: x**2 + numpy.fmod(x, 0.75) + numpy.arctan2(x, n) + x.round() + x * n + 1
    ),
    "static_cast<T>(n) / 2 + T(n) / 4 + int(x) + T{3} + T() + (n and not(x > 0))": lambda x, n: (
        0.75 * n + numpy.trunc(x) + 3 + ((n != 0) & (x <= 0))
    ),
    "M_PI + (x < INFINITY) + std::numeric_limits<int16_t>::max() / 32767"
    " + (std::numeric_limits<T>::lowest() < -1e38) + (Wide(n) << 40) / (1LL << 40)": (
        lambda x, n: math.pi + 3 + n
    ),
    "CUBE(x) + weights[n % TERMS] + high + step(T(0), x) + step(n) + both(x).second": (
        lambda x, n: x**3 + 0.5 ** (n % 3) + 4 + (x >= 0) + n + 1 - x
    ),
    "square(square(x)) + square(n) / 2 + square<T>(n) / 2 + fold_sign(x, n)": lambda x, n: (
        x**4 + n * n // 2 + n * n / 2 + numpy.where(n % 2, -x * x, x)
    ),
    "power<3, T>(x) + mean(n, 2) + first_of(weights) + local + pair[0] + SCALE": lambda x, n: (
        x**3 + (n + 2) // 2 + 1 + 2 * x + x / 2 + 5
    ),
}


@pytest.mark.parametrize("where", ["cpu", "gpu"])
def test_common_cpp_means_the_same_on_every_device(accelerator, where):
    operation = """
        auto half = x / 2;
        const auto& same = x;
        T local(same), pair[] = {0, half};
        double_it(&local);
        std::swap(pair[0], pair[1]);
    """
    operation += "".join(f"if (which == {k}) y = {text};\n" for k, text in enumerate(FORMULAS))
    kernel = ElementwiseKernel(
        "T x, int32 n, int64 which", "T y", operation, preamble=PREAMBLE, options=["-DSCALE=5"]
    )
    x, n = values(40, dtype="float32"), numpy.arange(40, dtype="int32") % 5
    which = numpy.arange(len(FORMULAS))[:, None]
    device = "cpu" if where == "cpu" else accelerator
    result = kernel(*(plait.array(array, device=device) for array in (x, n, which)))
    expected = numpy.array([formula(x, n) for formula in FORMULAS.values()], "float32")
    assert_same(result.to_device("cpu"), expected, rtol=1e-5, atol=1e-5)


def test_a_reference_that_c_cannot_express_is_refused_and_not_copied(accelerator, put):
    kernel = ElementwiseKernel("T x", "T y", "y = x; const T& same = y; y += 1; y = same")
    if accelerator.startswith("opencl"):
        with pytest.raises(plait.CompileError, match="operation"):
            kernel(put([1]))
    else:
        assert kernel(put([1])).tolist() == [2]


def test_kernels_in_one_loop_keep_their_own_preambles(put, check):
    x = values(DEFERRED, dtype="float32")
    result = put(x)
    for k, preamble in enumerate(["#define K {}", "const int K = {};", "#define K {}"], start=2):
        helper = "\nT scaled(T v) { return K * v; }"
        kernel = ElementwiseKernel(
            "T x", "T y", "y = scaled(x)", preamble=preamble.format(k) + helper
        )
        result = kernel(result)
    check(result, x * 2 * 3 * 4)


def test_complex_numbers_have_their_operators_and_functions(put, check):
    kernel = ElementwiseKernel(
        "T z, float32 r",
        "T w",
        "std::complex<float> unit(0, 1); w = 2 * z * z / (z + T(3, r)) + conj(z) * unit;"
        "w += exp(z).real() + abs(z) + norm(z) + z.imag() + polar(r, arg(z));",
    )
    r = values(9, dtype="float32", seed=2)
    z = values(9, dtype="float32") + 1j * values(9, dtype="float32", seed=1)
    expected = 2 * z * z / (z + 3 + 1j * r) + z.conj() * 1j + numpy.exp(z).real
    expected += abs(z) + abs(z) ** 2 + z.imag + r * z / abs(z)
    check(kernel(put(z), put(r)), expected, rtol=1e-5)


def test_a_reduction_has_its_own_steps_type_and_outputs(put, check):
    gap = ReductionKernel(
        "T p, T q",
        "int32 least",
        "abs(p - q)",
        "min(a, b)",
        "least = a + _in_ind.size() / _out_ind.size()",
        "INT32_MAX",
    )
    p, q = (values(3, 900) * 20 + 80).astype("int8"), (values(900, seed=1) * 20).astype("int8")
    gaps = abs(p.astype("int32") - q)
    for axis, count in [(None, 2700), *costly_cases((0, 3))]:
        check(gap(put(p), put(q), axis=axis), gaps.min(axis) + count)
    check(gap(put(p[:0]), put(q), axis=0), numpy.full(900, 2**31 - 1, "int32"))


@costly
def test_partials_work_under_grad_vmap_and_jit(put, check):
    def f(angle):
        x, y = polar(2.0, angle)
        return l2(x + y)

    angle = values(3, 20, dtype="float32")
    sums = 2 * (numpy.cos(angle) + numpy.sin(angle))
    slopes = 2 * (numpy.cos(angle) - numpy.sin(angle)) * sums
    jitted = plait.jit(plait.vmap(plait.grad(f)))
    for _ in range(2):
        check(jitted(put(angle)), slopes / numpy.linalg.norm(sums, axis=1)[:, None], atol=1e-5)


def test_raw_inputs_are_indexed_and_batched(put, check):
    tables, where = values(2, 3, 5, dtype="float32"), numpy.arange(300) * 7
    expected = numpy.array([[look_up_formula(table, 2, where) for table in row] for row in tables])
    check(look_up(put(tables)[1, 2], 2, put(where)), expected[1, 2])
    each = plait.vmap(plait.vmap(lambda table: look_up(table, 2, put(where))))
    check(plait.jit(each)(put(tables)), expected)


@pytest.mark.parametrize("dtype", ["float32", *costly_cases("int64")])
def test_additions_to_a_raw_output_all_count(put, check, dtype):
    tally = ElementwiseKernel(
        "int64 bin",
        "raw T counts",
        "if (bin == 0) atomicAdd(&counts[0], 1); else counts[bin] -= 2; ++counts[3]; counts[4]--",
    )
    counts = put(numpy.ones(5, dtype))
    tally(put(numpy.arange(3000) % 3), counts)
    check(counts, numpy.array([1001, -1999, -1999, 3001, -2999], dtype))


def test_the_last_store_to_a_place_wins(put, check):
    scatter = ElementwiseKernel("int64 place", "raw int16 y", "y[place] = i; y[7] = -i")
    places = numpy.random.default_rng(0).integers(0, 6, 3000)
    expected = numpy.full(8, 9, "int16")
    y = put(expected)
    expected[places], expected[7] = numpy.arange(3000), -2999
    check(scatter(put(places), y), expected)


def test_elements_that_read_each_others_results_run_in_order(put, check):
    running = ElementwiseKernel(
        "T x", "raw T y, T before", "before = atomicAdd(&y[0], x); y[i + 1] = y[i] / 2"
    )
    x, expected = numpy.arange(300, dtype="int32"), numpy.zeros(301, "int32")
    y, before = put(expected), put(x)
    for i in range(300):
        expected[0] += x[i]
        expected[i + 1] = expected[i] // 2
    check(running(put(x), y, before), (expected, x.cumsum(dtype="int32") - x))


@pytest.mark.parametrize(
    ("inputs", "operation", "preamble", "message"),
    [
        ("T x", "y = x;\ny += missing;", "", r"operation[:(]2\D.*missing"),
        ("raw T x", "y = x[0];\n\ny += missing;", "", r"operation[:(]3\D.*missing"),
        ("T x", "y = f(x)", "\nT f(T v) { return std::riemann_zeta(v); }", r"preamble[:(]2\D"),
    ],
)
def test_a_mistake_raises_in_the_call_with_the_users_line(
    put, inputs, operation, preamble, message
):
    broken = ElementwiseKernel(inputs, "T y", operation, "broken", preamble=preamble)
    with pytest.raises(plait.CompileError, match=message):
        broken(put(values(3, dtype="float32")), size=3)
