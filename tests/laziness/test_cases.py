"""Small programs on which other array libraries have gone wrong."""

import math

import numpy
import pytest

from harness import LARGE, raised, same_as_numpy

N = LARGE
S = 317  # A square with this side has about N elements.
INF, NAN = math.inf, math.nan


class Inputs:
    """Makes inputs that are pending or stored. One that is never stored hides aliasing faults."""

    def __init__(self, stored):
        self.stored = stored

    def prepare(self, array):
        if self.stored:
            memoryview(array).release()
        return array

    def ramp(self, xp, *shape, dtype="float64", step=37):
        """Scrambled whole numbers from -504 to 504, on which + - * are exact."""
        values = (xp.arange(math.prod(shape)) * step + 11) % 1009 - 504
        return self.prepare(values.astype(dtype).reshape(shape))

    def cycle(self, xp, values, dtype, n=N):
        """The values over and over, so that each lands in vector bodies and in tails."""
        repeated = numpy.array(values, dtype)[numpy.arange(n) % len(values)]
        return self.prepare(xp.array(repeated).copy())


@pytest.fixture(params=["pending", "stored"])
def inputs(request):
    return Inputs(stored=request.param == "stored")


# Mutation after deferral


@same_as_numpy
def test_a_pending_result_does_not_see_a_later_slice_write(xp, inputs):
    x = inputs.ramp(xp, N)
    y = x * 3 + 1
    x[5 : N // 2] = -7
    return x, y


@same_as_numpy
def test_an_operation_repeated_in_place_applies_once_to_each_result(xp, inputs):
    x = inputs.ramp(xp, N)
    y = xp.square(x)
    xp.square(x, out=x)
    z = xp.square(x)
    return z, y, x


@same_as_numpy
def test_masks_and_0d_operands_are_read_at_their_statement(xp, inputs):
    x, k = inputs.ramp(xp, N), inputs.prepare(xp.asarray(2.0))
    mask = inputs.prepare(x > 0)
    out = xp.where(mask, x, 1.0), x * k
    mask[:] = False
    k[...] = 9.0
    return out


@same_as_numpy
def test_views_of_a_pending_result_share_memory_with_it(xp, inputs):
    y = inputs.ramp(xp, S, S) + 1
    col, flat = y.T[4], y.reshape(-1)
    before = y.sum(axis=0)
    col *= 2
    flat[::5] = 0
    y[7] += 3
    return before, col, flat, y


@same_as_numpy
def test_an_outside_write_reaches_the_array_but_not_earlier_results(xp):
    raw = bytearray(b"\x02" * N)
    x = xp.frombuffer(raw, dtype="uint8")
    y, snapshot = x * 3, xp.array(x)
    raw[: N // 2] = b"\x05" * (N // 2)
    return y, snapshot, x + 0


@same_as_numpy
def test_operations_that_change_nothing_still_give_new_arrays(xp, inputs):
    x = inputs.ramp(xp, N)
    results = [x + 0, x * 1, x / 1.0, x**1, +x, x.astype("float64"), x.copy()]
    for i in range(len(results)):
        results[i] += i + 1
    return (x, *results)


@same_as_numpy
def test_equal_expressions_do_not_share_storage(xp, inputs):
    x = inputs.ramp(xp, N)
    a, b, p, q = x + 1, x + 1, xp.zeros(N), xp.zeros(N)
    a[::2] = 0
    p += 4
    return a, b, x + 1, p, q


@same_as_numpy
def test_results_pending_on_one_scratch_array_keep_their_own_values(xp, inputs):
    x, scratch, kept = inputs.ramp(xp, N), xp.empty(N), []
    for i in range(6):
        xp.multiply(x, i, out=scratch)
        kept.append(scratch - 1)
    return kept


# Overlapping writes


@same_as_numpy
def test_shifting_in_place_works_both_ways(xp, inputs):
    a, b, c = inputs.ramp(xp, S, S), inputs.ramp(xp, N), inputs.ramp(xp, N)
    a[2:] = a[:-2].copy()
    b[1:] = b[:-1]
    c[:-3] = c[3:] * 2
    return a, b, c


@same_as_numpy
def test_an_update_reads_its_shifted_target_as_it_was(xp, inputs):
    a, b = inputs.ramp(xp, N), inputs.ramp(xp, N, dtype="int32")
    a[3:] -= a[:-3]
    xp.add(b[2:], b[:-2], out=b[1:-1])
    return a, b


@same_as_numpy
def test_an_update_reads_its_mirrored_target_as_it_was(xp, inputs):
    x = inputs.ramp(xp, N)
    x[::3] = 8
    x -= x[::-1] * 2
    return x


@same_as_numpy
def test_an_update_broadcasts_its_own_row_as_it_was(xp, inputs):
    a, b, c = inputs.ramp(xp, S, S), inputs.ramp(xp, S, S), inputs.ramp(xp, N)
    a -= a[1]
    b *= b[:, 2:3]
    c += c[4:5]
    return a, b, c


@same_as_numpy
def test_elimination_reads_its_pivots_from_the_block_that_it_overwrites(xp, inputs):
    m = inputs.ramp(xp, S, S, dtype="int64")
    for k in range(4):
        m[k:, k:] = (m[k:, k:] * m[k, k] - m[k:, k, None] * m[k, k:] + 1) % 1013
    return m


@same_as_numpy
def test_the_output_may_be_an_operand_that_is_read_twice(xp, inputs):
    x, y = inputs.ramp(xp, N), inputs.ramp(xp, N, step=5)
    xp.subtract(y * 4 + x, x * x, out=x)
    y[:] = y - y * 0.25
    return x, y


@same_as_numpy
def test_each_stencil_sweep_reads_only_the_one_before(xp, inputs):
    u = inputs.ramp(xp, S, S)
    for _ in range(8):
        u[1:-1, 1:-1] = (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2]) * 0.25
    return u


# Fusion boundaries, layouts, shapes


@same_as_numpy
def test_a_reduction_finishes_before_it_feeds_back_into_its_input(xp, inputs):
    x, m = inputs.ramp(xp, N), inputs.ramp(xp, S, S)
    y = x / x.max()
    x -= x.min()
    m -= m.sum(axis=0)
    return y, x, m


@same_as_numpy
def test_every_partial_write_lands_before_a_reduction(xp, inputs):
    src, box = inputs.ramp(xp, 160, 160), xp.empty((158, 158, 2, 2))
    for i in range(2):
        for j in range(2):
            box[:, :, i, j] = src[2 * i : 158 + 2 * i, 2 * j : 158 + 2 * j]
    return (box * inputs.ramp(xp, 2, 2)).sum(axis=(2, 3))


@same_as_numpy
def test_reversed_views_work_as_inputs_and_as_targets(xp, inputs):
    x, m = inputs.ramp(xp, N), inputs.ramp(xp, 3, 2048, 17)
    out = xp.zeros(N)
    out[::-1] += x[::-1] * 3
    return out, x[::-1] * 2 + 1, m[::-1, :, ::-2] - 0.5, m[::-1].sum(axis=1), m[:, ::-1].max(axis=1)


@same_as_numpy
def test_results_evaluated_together_keep_their_own_shapes(xp, inputs):
    row, m = inputs.ramp(xp, S), inputs.ramp(xp, S, S)
    small = row * 2
    return small + m, small, small[:, None] + 1


@same_as_numpy
def test_empty_axes_broadcast_reduce_and_multiply(xp):
    e = xp.zeros((0, 7))
    return (
        e + xp.ones((1, 7)),
        (e * 2).sum(axis=1),
        (e + 1).sum(axis=0),
        e.prod(),
        (e > 0).all(),
        xp.ones((S, 0)) @ xp.ones((0, S)),
        raised(e.max),
    )


@same_as_numpy
def test_axes_of_length_one_reduce_to_themselves_and_only_0d_views_alias(xp, inputs):
    r, x = inputs.ramp(xp, 1, N), inputs.ramp(xp, N)
    item, cell = x[3], x[3, ...]
    x += 1
    return (r * 2).sum(axis=0), r.T.prod(axis=1), item, cell, xp.sqrt(xp.asarray(9.0)), xp.sqrt(4)


@same_as_numpy
def test_ties_go_to_the_first_position_whatever_the_memory_order(xp, inputs):
    t = inputs.ramp(xp, 211, 499).T + 0.5
    return t.argmax(), t.argmin(), t.argmax(axis=0), t[::-1].argmin(axis=1), (t > 400).argmax()


@same_as_numpy
def test_masks_select_targets_and_integer_scalars_bound_slices(xp, inputs):
    x = inputs.ramp(xp, N)
    before = x + 0
    x[x < 0] = -2
    return before, x, x[xp.int64(5) : x.argmax() + 9]


# Rewrites that change values


@same_as_numpy
def test_products_are_rounded_before_they_are_subtracted(xp, inputs):
    a, b = inputs.ramp(xp, N, dtype="float32") / 7, inputs.ramp(xp, N, dtype="float32") / 7
    c, d = inputs.ramp(xp, N) / 7, inputs.ramp(xp, N) / 7
    return a * a - b * b, c * c - d * d, xp.sqrt(a * b - b * a)


@same_as_numpy
def test_identities_of_real_numbers_are_not_applied_to_floats(xp, inputs):
    x = inputs.cycle(xp, [3e38, -2.5, 0.0, INF, NAN, 1e-30, 7.0], "float32")
    return xp.sqrt(x * x), x - x, x * 0, x / x, (x + 1e9) - 1e9, x * 4 / 4, x == x


@same_as_numpy
def test_constants_that_compare_equal_stay_distinct(xp, inputs):
    x, i = inputs.ramp(xp, N), inputs.ramp(xp, N, dtype="int16")
    return (
        xp.where(x > 0, NAN, -INF),
        xp.minimum(x, INF),
        x * 0.0,
        x * -0.0,
        i + 1,
        i + 1.0,
        (i > 0) + True,
    )


@same_as_numpy
def test_the_sign_of_zero_survives_fusion(xp, inputs):
    z = inputs.cycle(xp, [-0.0, 0.0, -0.25, 0.25, -0.0], "float32")
    return (
        -z,
        z + 0.0,
        0.0 - z,
        1 / (xp.ceil(z) + 0),
        xp.abs(z),
        xp.rint(z),
        xp.signbit(z),
        xp.sqrt(z * 0),
    )


@same_as_numpy
def test_a_cast_down_and_back_up_keeps_its_rounding(xp, inputs):
    x = inputs.ramp(xp, N) / 7
    return (
        x.astype("float32").astype("float64"),
        x.astype("int32").astype("float64"),
        x.astype("bool").astype("float64"),
    )


@same_as_numpy
def test_python_scalars_are_weak_and_typed_ones_are_not(xp, inputs):
    f, i = inputs.ramp(xp, N, dtype="float32"), inputs.ramp(xp, N, dtype="int32")
    return (
        f * (0.5 * 3),
        f * xp.float64(0.1),
        f + xp.asarray(0.1),
        f + i,
        i / 2,
        i + i.astype("uint32"),
    )


# SIMD math and reductions


@same_as_numpy(ulps=8)
def test_sin_and_cos_are_accurate_for_huge_arguments_among_small_ones(xp, inputs):
    f = inputs.cycle(xp, [0.5, 3e4, 2e7, -7e9, 5e15, 3e38, 2.0], "float32")
    d = inputs.cycle(xp, [0.5, 3e9, -2e15, 1e22, 1e300, 3.141592653589793, 2.0], "float64")
    return xp.sin(f), xp.cos(f), xp.sin(d), xp.cos(d)


@same_as_numpy(ulps=8)
def test_float64_functions_have_double_precision(xp, inputs):
    x = inputs.ramp(xp, N) / 97
    return xp.exp(x), xp.sin(x), xp.cos(x), xp.tanh(x), xp.log(xp.abs(x) + 2)


@same_as_numpy
def test_subnormals_are_not_flushed_on_any_thread(xp, inputs):
    f, d = (
        inputs.cycle(xp, [1e-45, 3e-41, -1e-39], "float32"),
        inputs.cycle(xp, [5e-324, 1e-310, -2e-308], "float64"),
    )
    return f == 0, f + f, f * INF, xp.sqrt(f), d + 0.0, d / 2, xp.sqrt(d)


@same_as_numpy(ulps=8)
def test_logarithms_of_subnormals_are_finite(xp, inputs):
    f, d = (
        inputs.cycle(xp, [1e-45, 3e-41, 1e-39], "float32"),
        inputs.cycle(xp, [5e-324, 1e-310, 2e-308], "float64"),
    )
    return xp.log(f), xp.log2(f), xp.log(d), xp.log10(d)


@same_as_numpy(ulps=8)
def test_tanh_is_accurate_near_zero_and_never_exceeds_one(xp, inputs):
    x = inputs.cycle(xp, [1e-20, -1e-7, 3e-4, 0.3, 9.0, -50.0, 1e30], "float32")
    sweep = xp.tanh(xp.arange(N, dtype="float32") / 4096)
    return xp.tanh(x), xp.expm1(x), xp.log1p(xp.abs(x)), (sweep <= 1).all()


@same_as_numpy(ulps=8)
def test_powers_follow_c99_for_special_operands(xp, inputs):
    base = inputs.cycle(xp, [0.0, -0.0, 1.0, -1.0, -2.0, INF, NAN], "float64")
    return base ** inputs.cycle(
        xp, [0.0, 3.0, -1.0, 2.0, 0.25, INF, -INF, NAN, -3.0], "float64"
    ), base**0


@same_as_numpy
def test_one_nan_anywhere_wins_every_extreme(xp, inputs):
    results = []
    for at in (0, 13, N // 2, N - 1):
        x = inputs.ramp(xp, N, dtype="float32") + 0.5
        x[at] = NAN
        results += [x.max(), x.min(), x.argmax(), x.argmin()]
    m = inputs.ramp(xp, S, S) + 0.5
    m[5, ::3] = NAN
    return (
        *results,
        m.max(axis=0),
        xp.maximum(m, 1),
        xp.maximum(1, m),
        xp.clip(m, -2, 2),
        xp.full(N, -INF).max(),
    )


@same_as_numpy
def test_vector_bodies_tails_and_strided_loops_agree(xp, inputs):
    x = inputs.prepare(xp.full(N, 0.7310586, dtype="float32"))
    return [
        ((f(x) == f(x)[0]).all(), (f(x[::3]) == f(x)[0]).all())
        for f in (xp.exp, xp.sin, xp.tanh, xp.log)
    ]


@same_as_numpy
def test_a_float32_sum_of_ones_grows_past_2_to_the_24(xp):
    return xp.broadcast_to(xp.asarray(1, dtype="float32"), (2**24 + 2**20,)).sum()


@same_as_numpy(ulps=256)
def test_variance_far_from_zero_does_not_cancel_away(xp, inputs):
    x = inputs.cycle(xp, [4095.0, 4096.0, 4097.0, 4096.0], "float32", 2**17)
    return x.var(), x.std(), x.reshape(8, -1).var(axis=1)


@same_as_numpy
def test_float_floor_division_follows_python(xp, inputs):
    a = inputs.cycle(xp, [-5.5, 1.0, 6.0, -6.0, 0.0, 1e18, -1e-20], "float64")
    b = inputs.cycle(xp, [0.1, -2.0, 3.0, 0.0, INF], "float64")
    return a // b, a % b, xp.fmod(a, b)


# Integers


@same_as_numpy
def test_the_lowest_integer_over_minus_one_wraps(xp, inputs):
    results = []
    for bits in (8, 16, 32, 64):
        a = inputs.cycle(xp, [-(2 ** (bits - 1)), 5], f"int{bits}")
        b = inputs.cycle(xp, [-1], f"int{bits}")
        results += [a // b, a % b, a // -1, xp.fmod(a, b), xp.abs(a), -a]
    return results


@same_as_numpy
def test_integer_division_floors_for_every_sign(xp, inputs):
    v = xp.arange(-128, 128).astype("int8")
    big = inputs.ramp(xp, N, dtype="int64") * (2**53 + 1)
    return (v[:, None] // v, v[:, None] % v, big // 7, big % -7, big // 8, big % 8)


@same_as_numpy
def test_shifts_past_the_width_give_zero_or_minus_one(xp, inputs):
    results = []
    for t in ("uint8", "int16", "int32", "uint64", "int64"):
        a, n = (
            inputs.ramp(xp, N, dtype="int64").astype(t),
            inputs.cycle(xp, [0, 1, 7, 8, 16, 31, 32, 33, 63, 64, 100], t),
        )
        results += [a << n, a >> n, a << 64]
    return results


@same_as_numpy
def test_shapes_and_offsets_past_32_bits_are_exact(xp):
    big = xp.broadcast_to(xp.arange(70_001, dtype="int32"), (70_001, 70_001))
    line = xp.broadcast_to(xp.asarray(3, dtype="int8"), (2**32 + 5,))
    return (
        [big.size, line.shape[0], line[2**31 :].size],
        big[-1, -9:] + 1,
        line[2**32 :] * 2,
        xp.arange(2**32 - 3, 2**32 + 3),
    )


# Deep and wide graphs


@same_as_numpy
def test_a_very_long_chain_is_computed_or_dropped(xp):
    x, unread = xp.arange(8.0), xp.arange(8.0)
    for _ in range(50_000):
        x = 1 - x
        unread = unread + 1
    del unread
    return x


@same_as_numpy
def test_a_loop_may_carry_state_that_it_never_reads(xp, inputs):
    x, y = inputs.ramp(xp, N), inputs.ramp(xp, N, step=5)
    for i in range(400):
        x = x * 0.5 + y * (i / 400)
    return x


@same_as_numpy
def test_one_expression_may_have_hundreds_of_inputs(xp, inputs):
    base = inputs.ramp(xp, 20_000)
    parts = [inputs.prepare(base + i) for i in range(300)]
    return sum(parts), [base[i : i + 4] * 2 for i in range(500)]


@same_as_numpy
def test_every_step_may_have_a_new_shape(xp, inputs):
    x = inputs.ramp(xp, N)
    return [(x[k : N - 131 * k] * 2 + k).sum() for k in range(300)]


@same_as_numpy
def test_an_accumulator_that_starts_as_a_view_aliases_nothing(xp, inputs):
    x = inputs.ramp(xp, N + 8)
    acc = x[:N]
    for i in range(8):
        acc = acc + x[i : N + i]
    return acc, x
