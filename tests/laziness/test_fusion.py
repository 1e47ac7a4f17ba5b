"""What should be one loop is one loop, and what need not reach memory never does."""

import numpy
import pytest

import plait
from harness import assert_same, eager, ramp

ROWS, COLUMNS = 300, 500
MATRIX_BYTES = ROWS * COLUMNS * 8


@pytest.fixture(autouse=True)
def lazy():
    with eager(False):
        yield


def operands(xp):
    matrices = [ramp(xp, ROWS, COLUMNS, step=step, span=19) for step in (3, 5)]
    return *matrices, ramp(xp, COLUMNS, span=11), ramp(xp, ROWS, 1, span=13)


def measured(program, *arguments):
    """The program's computed results, the loops that it ran, and the most memory that it added."""
    plait.eval(arguments)
    plait._core.reset_peak_memory()
    live = plait._core.memory_use()[0]
    with plait.profile() as profile:
        results = program(plait, *arguments)
        plait.eval(results)
    return results, profile, plait._core.memory_use()[2] - live


def chain(xp, a, b, row, column):
    return xp.where(a > b, xp.sqrt(a * a + b * b), a - 2 * b) / 3


def casts(xp, a, b, row, column):
    return (a.astype("int16") * 3 + (b > 0)).astype("float32") - a


def broadcasts(xp, a, b, row, column):
    return a * row + column


def strided_views(xp, a, b, row, column):
    return a[::-1, ::2] * b[:, 1::2] + a[:250, :300].T


def view_of_a_temporary(xp, a, b, row, column):
    return (a * b).T[::-1] + 1


def stencil(xp, a, b, row, column):
    return a[:-2, 1:-1] + a[2:, 1:-1] + a[1:-1, :-2] + a[1:-1, 2:] - 4 * a[1:-1, 1:-1]


def whole_reduction(xp, a, b, row, column):
    return ((a - b) ** 2).sum()


def inner_reduction(xp, a, b, row, column):
    return xp.abs(a * row - b).max(axis=1)


def outer_reduction(xp, a, b, row, column):
    return (a * column + b).sum(axis=0)


def softmax(xp, a, b, row, column):
    weights = xp.exp(a - a.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


def layer_norm(xp, a, b, row, column):
    centred = a - a.mean(axis=-1, keepdims=True)
    return centred / xp.sqrt((centred * centred).mean(axis=-1, keepdims=True)) * row


def several_outputs(xp, a, b, row, column):
    common = a * b + 1
    return common + a, common - b, common > 0


def several_reductions(xp, a, b, row, column):
    common = a * b + 1
    return (common * a).sum(axis=1), (common * b).sum(axis=1)


def row_and_column_reductions(xp, a, b, row, column):
    error = (a - b) ** 2
    return error.sum(axis=1), error.max(axis=0)


def write_into_a_slice(xp, a, b, row, column):
    a[1:-1, ::2] = 2 * b[2:, 1::2] + b[:-2, ::2] * row[::2]
    return a


def update_of_a_slice(xp, a, b, row, column):
    a[1:-1] += 2 * b[2:] - b[:-2]
    return a


ONE_LOOP = [
    *(chain, casts, broadcasts, strided_views, view_of_a_temporary, stencil),
    *(whole_reduction, inner_reduction, outer_reduction, softmax, layer_norm),
    *(several_outputs, several_reductions, row_and_column_reductions),
    *(write_into_a_slice, update_of_a_slice),
]


@pytest.mark.parametrize("program", ONE_LOOP)
def test_is_one_loop_with_no_temporary_array(program):
    arguments = operands(plait)
    results, profile, peak = measured(program, *arguments)
    assert len(profile.kernels) == 1, str(profile)

    outputs = results if isinstance(results, tuple) else (results,)
    needed = sum(output.nbytes for output in outputs if output is not arguments[0])
    assert peak < 1.25 * needed + MATRIX_BYTES / 4  # The allocator rounds sizes up.
    assert_same(results, program(numpy, *operands(numpy)), rtol=1e-13, signed_zero=False)


def picked_elements(xp, a, positions):
    return (a.reshape(-1)[positions] * 2 + 1).sum()


def picked_rows(xp, a, positions):
    return xp.abs(a[positions[:900] % ROWS] - a[0]).max(axis=1)


def picked_by_two_indices(xp, a, positions):
    return (a[positions % ROWS, positions % COLUMNS] > 3).sum()


@pytest.mark.parametrize("program", [picked_elements, picked_rows, picked_by_two_indices])
def test_a_gather_runs_in_the_loop_that_reads_it(program):
    def arguments(xp):
        return operands(xp)[0], xp.arange(20_000) * 7919 % (ROWS * COLUMNS)

    result, profile, _ = measured(program, *arguments(plait))
    [loop] = [kernel.name for kernel in profile.kernels if "gather" in kernel.name]
    assert loop.endswith(("sum", "max"))
    assert_same(result, program(numpy, *arguments(numpy)))


@pytest.mark.parametrize("target", [slice(None), slice(1, None)])
def test_a_gather_is_not_disturbed_by_a_write_to_its_source(target):
    def program(xp):
        a = xp.arange(100_000.0)
        plait.eval(a)
        positions = (xp.arange(100_000) * 7919 % 100_000)[target]
        a[target] = a[positions] + 1
        return a

    assert_same(program(plait), program(numpy))


def test_a_masked_write_runs_in_the_loop_that_makes_its_mask():
    def program(xp, a, b, row, column):
        a[a * b > row] = 0
        return a + 1

    result, profile, _ = measured(program, *operands(plait))
    assert len(profile.kernels) == 1, str(profile)
    assert_same(result, program(numpy, *operands(numpy)))


def test_large_work_waits_until_it_is_read_and_small_work_does_not():
    size = plait._core.small_size
    small, large = ramp(plait, size) + 1, ramp(plait, size + 1) + 1
    assert plait._core.is_computed(small)
    assert not plait._core.is_computed(large)
    assert large.sum() == (ramp(numpy, size + 1) + 1).sum()


def test_explain_computes_nothing():
    result = chain(plait, *operands(plait))
    with plait.profile() as profile:
        assert "sqrt" in plait.explain(result)
    assert not profile.kernels
    assert not plait._core.is_computed(result)


def test_a_result_that_nobody_reads_is_never_computed():
    def drop(xp, *arguments):
        chain(xp, *arguments)
        return ()

    assert not measured(drop, *operands(plait))[1].kernels


def test_an_export_stops_laziness_only_while_it_lives():
    x = ramp(plait, ROWS, COLUMNS)
    export = numpy.asarray(x)
    assert plait._core.is_computed(x + 1)
    del export
    assert not plait._core.is_computed(x + 1)


@pytest.mark.parametrize("hold_names", [False, True])
def test_all_pairs_gravity_allocates_nothing_of_size_n_by_n(hold_names):
    def gravity(xp, x, y, z, mass):
        dx, dy, dz = x[None, :] - x[:, None], y[None, :] - y[:, None], z[None, :] - z[:, None]
        r2 = dx * dx + dy * dy + dz * dz + 0.01
        pull = mass[None, :] / (r2 * xp.sqrt(r2))
        forces = xp.sum(dx * pull, axis=1), xp.sum(dy * pull, axis=1), xp.sum(dz * pull, axis=1)
        if hold_names and xp is plait:
            plait.eval(forces)
        return forces

    n = 1000
    bodies = numpy.random.default_rng(0).random((4, n))
    forces, profile, peak = measured(gravity, *map(plait.array, bodies))
    assert peak < n * n, str(profile)
    assert_same(forces, gravity(numpy, *bodies), rtol=1e-12, atol=1e-10)


def test_updating_in_place_in_a_loop_does_not_grow_memory():
    def accumulate(xp, x, y, *_):
        for _ in range(1000):
            x += y
        return x

    result, _, peak = measured(accumulate, *operands(plait))
    assert peak < 2.5 * MATRIX_BYTES
    x, y, *_ = operands(numpy)
    assert_same(result, x + 1000 * y)


def test_writing_rows_in_a_loop_never_copies_the_matrix():
    def eliminate(xp, a, *_):
        for i in range(1, ROWS):
            a[i] -= a[i - 1]
        return a

    result, _, peak = measured(eliminate, *operands(plait))
    assert peak < MATRIX_BYTES / 4
    assert_same(result, eliminate(numpy, *operands(numpy)))


def test_gradients_of_broadcast_operands_allocate_nothing_of_the_full_size():
    def gradients(xp, a, b, row, column):
        def loss(row, column):
            return xp.sum(xp.tanh((a * row + column) / 64) ** 2)

        return xp.grad(loss, argnums=(0, 1))(row, column)

    results, profile, peak = measured(gradients, *operands(plait))
    assert peak < MATRIX_BYTES / 4, str(profile)

    a, _, row, column = operands(numpy)
    y = numpy.tanh((a * row + column) / 64)
    slope = 2 * y * (1 - y * y) / 64
    want = (slope * a).sum(axis=0), slope.sum(axis=1, keepdims=True)
    assert_same(results, want, rtol=1e-12, atol=1e-12)


def test_a_stencil_written_over_its_input_is_not_copied_back():
    steps = 6

    def diffuse(xp, u, *_):
        for _ in range(steps):
            u[1:-1, 1:-1] = 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])
        return u

    result, profile, peak = measured(diffuse, *operands(plait))
    written = sum(kernel.bytes_written for kernel in profile.kernels)
    assert written < 1.1 * steps * MATRIX_BYTES, str(profile)
    assert peak < 1.5 * MATRIX_BYTES
    assert_same(result, diffuse(numpy, *operands(numpy)))


def test_a_result_takes_the_buffer_of_an_input_that_dies_with_it():
    def advance(xp, a, b, *_):
        x = a + b
        for _ in range(5):
            if xp is plait:
                plait.eval(x)
            x = x * 2 - b
        return x

    result, profile, peak = measured(advance, *operands(plait))
    assert len(profile.kernels) == 6
    assert peak < 1.5 * MATRIX_BYTES
    assert_same(result, advance(numpy, *operands(numpy)))


def test_scalar_steps_on_a_pending_mean_do_not_each_plan_a_loop():
    x = plait.array(numpy.arange(10_000.0))
    mean = x.mean()
    deviations = [x[i] - mean for i in range(100)]
    assert plait._core.is_computed(deviations[-1])
    assert [float(d) for d in deviations] == [i - 4999.5 for i in range(100)]


def test_results_larger_than_the_cache_are_whole_at_any_alignment():
    n = 6_000_001
    a, b = numpy.arange(n, dtype="float64"), numpy.ones(n)
    x, y, out = plait.array(a), plait.array(b), plait.zeros(n + 1)
    out[1:] = x * 2 + y
    assert numpy.array_equal(numpy.array(out[1:]), a * 2 + b)
    assert numpy.array_equal(numpy.array(x - y), a - b)
