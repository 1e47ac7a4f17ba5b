"""Compiled loops give the same bits as tiled ones, which other tests compare with NumPy."""

import math

import numpy
import pytest

import plait
from benchmarks import OTHERS, YARDSTICK, small_workload
from harness import DEFERRED, DTYPES, assert_same, eager, native, quietly, ramp, threads

# The ufuncs and types that have a C expression.
EXACT = [
    *("add", "subtract", "multiply", "divide", "negative", "positive", "square", "reciprocal"),
    *("sqrt", "absolute", "fabs", "copysign", "maximum", "minimum", "isnan", "invert"),
    *("bitwise_and", "bitwise_or", "bitwise_xor", "fmax", "fmin"),
    *("bitwise_and", "bitwise_or", "bitwise_xor", "left_shift", "right_shift"),
    *("floor", "ceil", "trunc"),
    *("logical_and", "logical_or", "logical_xor", "logical_not"),
    *("equal", "not_equal", "less", "less_equal", "greater", "greater_equal"),
]
PLAIN = [dtype for dtype in DTYPES if dtype.char not in "eFD"]

each_dtype = pytest.mark.parametrize("dtype", PLAIN, ids=str)


@pytest.fixture(autouse=True)
def lazy():
    with eager(False), quietly():
        yield


def computed(mode, program, *arguments):
    with native(mode):
        results = program(*arguments)
        plait.eval(results)
    return results


def assert_compiles_to_the_same(program, *arguments):
    """The program must have a loop that is new to this process, to show that one was compiled."""
    tiled = computed("0", program, *arguments)
    before = plait._core.compilers_started()
    assert_same(computed("sync", program, *arguments), tiled)
    assert plait._core.compilers_started() > before


def edge_values(dtype):
    if dtype.kind == "b":
        return numpy.array([False, True])
    # Just past the whole numbers that each float holds, and halfway between two float32 values.
    rounded = [2**24 + 1, 2**53 + 1, 2**60 + 2**36 + 1, 2**63 + 2**39 + 1]
    if dtype.kind in "iu":
        info = numpy.iinfo(dtype)
        sizes = [0, 1, 2, 7, 127, 128, 256, 2**15, 2**31, 2**32, *rounded]
        sizes += [info.max // 2, info.max // 2 + 1, info.max - 1, info.max, info.max + 1]
        values = {*sizes, *(-size for size in sizes)}
        return numpy.array(sorted(v for v in values if info.min <= v <= info.max), dtype)
    info, single = numpy.finfo(dtype), numpy.finfo("float32")
    sizes = [0, info.smallest_subnormal, info.tiny, single.tiny / 3, 0.1, 0.5, 1, 1 + info.eps, 3]
    sizes += [255.5, 2**31, *rounded, single.max, info.max, math.inf, math.nan]
    return numpy.array([*sizes, *(-float(size) for size in sizes)], dtype)


def edge_pairs(dtype):
    """Every pair of edge values, over and over, for a length that leaves a tail."""
    grids = numpy.meshgrid(edge_values(dtype), edge_values(dtype))
    return [plait.array(numpy.resize(grid, DEFERRED)) for grid in grids]


def takes(ufunc, dtype):
    """Whether NumPy has a loop for the type, and so casts nothing."""
    return any(types.startswith(dtype.char * ufunc.nin + "->") for types in ufunc.types)


def every_operation(a, b):
    names = [name for name in EXACT if takes(getattr(numpy, name), a.dtype)]
    ufuncs = {name: getattr(plait, name) for name in names}
    results = {name: f(*(a, b)[: f.nin]) for name, f in ufuncs.items()}
    return results | {"where": plait.where(a < b, b, a)}


@each_dtype
def test_every_operation_gives_the_same_bits(dtype, instruction_set):
    assert_compiles_to_the_same(every_operation, *edge_pairs(dtype))


@each_dtype
def test_every_cast_gives_the_same_bits(dtype, instruction_set):
    def casts(a):
        # Grouped so that each cast with an expression has another beside it.
        return {to: a.astype(to) for to in sorted(PLAIN, key=lambda to: to.kind in "iu")}

    assert_compiles_to_the_same(casts, edge_pairs(dtype)[0])


@each_dtype
def test_an_operand_may_be_given_twice(dtype):
    a, _ = edge_pairs(dtype)
    assert_compiles_to_the_same(every_operation, a, a)


@each_dtype
def test_an_operand_may_stand_still_along_a_row(dtype):
    values = edge_values(dtype)
    row, column = plait.array(numpy.resize(values, DEFERRED)), plait.array(values[:, None])
    assert_compiles_to_the_same(
        every_operation, plait.broadcast_to(row, (len(values), DEFERRED)), column
    )


def twice(ufunc, a, b):
    """A step is compiled only beside another."""
    return ufunc(*(a, b)[: ufunc.nin]), ufunc(*(a, a)[: ufunc.nin])


@each_dtype
def test_no_other_ufunc_is_compiled(dtype):
    """Fails when an operation gets a C expression, until it is added to EXACT."""
    a, b = (plait.array(numpy.ones(DEFERRED, dtype)) for _ in range(2))
    names = {f.__name__ for f in vars(plait).values() if isinstance(f, plait.ufunc)}
    for name in sorted(names - {*EXACT, "divmod", "frexp", "modf"}):
        if takes(getattr(numpy, name), dtype):
            before = plait._core.compilers_started()
            computed("sync", twice, getattr(plait, name), a, b)
            assert plait._core.compilers_started() == before, name


@pytest.mark.parametrize("dtype", [numpy.dtype(code) for code in "bHifd"], ids=str)
def test_values_in_registers_are_rounded_and_wrapped_at_every_step(dtype, instruction_set):
    def steps(a, b):
        return a * b + a, a * a - b * b, (a + b) - b, a + 1 > a, abs(a) < 0, -(a - b), a * 0 + b

    a, b = edge_pairs(dtype)
    assert_compiles_to_the_same(steps, a, b)
    assert_same(computed("sync", steps, a, b), steps(numpy.array(a), numpy.array(b)))


@pytest.mark.parametrize("dtype", [numpy.dtype(code) for code in "fd"], ids=str)
def test_the_chain_rule_gives_the_same_bits(dtype, instruction_set):
    def pulled_back(a, b):
        return plait.vjp(lambda x: plait.sqrt(x * x), a)[1](b)

    assert_compiles_to_the_same(pulled_back, *edge_pairs(dtype))


def test_any_byte_but_zero_is_true():
    def logic(a, b):
        return a & b, a ^ b, a == b, a < b, ~a, a.astype("int32"), plait.where(a, 1.0, 2.0)

    masks = [x.view(bool) for x in edge_pairs(numpy.dtype("uint8"))]
    assert_compiles_to_the_same(logic, *masks)


def mixture(xp, a, b):
    return xp.where(a > b, a * b - 3, xp.sqrt(abs(a)) + b.astype("float64"))


def assert_compiled_like_numpy(program):
    assert_same(computed("sync", program, plait), program(numpy))


@pytest.mark.parametrize("columns", [1, 2, 3, 7, 16, 17, 63, 65, 1023, 2049])
def test_rows_may_be_short_or_ragged(columns, instruction_set):
    def program(xp):
        rows = 3 * DEFERRED // columns + 2
        a, b = ramp(xp, rows, columns + 3), ramp(xp, rows, columns, dtype="float32", step=5)
        a = a[:, 2:-1]
        return [numpy.array(mixture(xp, a, other)) for other in (b, b[0], b[:, :1], b[::-1, ::-1])]

    assert_compiled_like_numpy(program)


@pytest.mark.parametrize("offset", [1, 2, 4, 12])
def test_memory_may_be_unaligned(offset, instruction_set):
    def program(xp):
        memory = xp.zeros((3, 8 * DEFERRED + offset), "uint8")
        a, b, out = (row[offset:].view("float64") for row in memory)
        a[:], b[:] = ramp(xp, DEFERRED), ramp(xp, DEFERRED, step=5)
        out[:] = a * b - a
        return memory, a * b - a

    assert_compiled_like_numpy(program)


def test_a_loop_may_write_over_what_it_reads(instruction_set):
    def program(xp):
        a, b = ramp(xp, 211, 307), ramp(xp, 211, 307, step=5)
        a[1:] = a[1:] * b[1:] - a[1:]
        held = a * 2 + b
        a[:, 3:] += held[:, 3:] * b[:, 3:]
        a[:, 1:] = a[:, :-1] * 2 - a[:, 1:]
        a[:, ::2] = a[:, ::2] * 2 + b[:, ::2]
        a[1:] = a[:-1] * 2 - a[1:]
        for _ in range(3):
            a, b = a + b * 2, a - b
            a.sum(), b.sum()
        return a, b, held

    assert_compiled_like_numpy(program)


def test_a_loop_may_have_more_inputs_than_a_kernel():
    def program(xp):
        return sum(ramp(xp, DEFERRED, step=step) * step for step in range(40))

    assert_compiled_like_numpy(program)


def test_ten_thousand_scalars_and_lengths_share_one_kernel():
    values = ramp(numpy, DEFERRED + 10_000, dtype="int32")
    x, before = plait.array(values), plait._core.compilers_started()
    with native("sync"):
        for k in range(10_000):
            got = ~(x[k:] * (k + 2)) ^ k
            plait.eval(got)
            assert got[-1] == ~(values[-1] * (k + 2)) ^ k
    assert plait._core.compilers_started() == before + 1


USES_BLAS = {"mlp_grad", "batched_32x32", "matrix_vector", "dense_relu"}


@pytest.mark.parametrize("name", YARDSTICK | OTHERS)
def test_a_workload_gives_the_same_bits_in_each_tier_and_on_any_threads(name):
    function, inputs = small_workload(name)

    def run(mode, count):
        with threads(count):
            return computed(mode, function, *map(plait.array, inputs))

    first = run("0", 1)
    for count in (1,) if name in USES_BLAS else (1, 2, 5):
        for mode in ("0", "sync"):
            assert_same(run(mode, count), first, path=f"{mode} on {count}")


@pytest.mark.parametrize("dtype", [numpy.dtype(code) for code in "fdq"], ids=str)
def test_folds_inside_a_compiled_loop_keep_their_order(dtype, instruction_set):
    def folds(a, b):
        centred = a - plait.max(a * b, axis=1, keepdims=True)
        return (
            *(fold(a * b - a, axis=1) for fold in (plait.sum, plait.prod, plait.min, plait.max)),
            plait.sum(a * a + b),
            centred * plait.sum(centred * centred, axis=1, keepdims=True),
        )

    rng = numpy.random.default_rng(0)
    for length in (16, 33, 128, 191, 512, 513, 575, 640, 1100, 9000, 20_001):
        a, b = (rng.normal(1, 2, (2, DEFERRED // length + 3, length))).astype(dtype)
        if dtype.kind == "f":
            a[0], a[1, length // 2], b[2, -1] = -0.0, math.nan, math.inf
        a, b = plait.array(a), plait.array(b)
        assert_same(computed("sync", folds, a, b), computed("0", folds, a, b))


@pytest.mark.parametrize("mode", ["0", "sync"])
def test_results_too_large_for_the_cache_are_written_whole(mode):
    def program(a, xp=plait):
        inner = xp.zeros_like(a)
        inner[:, 1:-2] = a[:, 3:] * 3 - 1
        return inner, a * 2 + 1, a + a > 7, a * 5 - xp.max(a, axis=1, keepdims=True)

    for length in (5, 131, 4999):
        a = (numpy.arange(3_000_000 // length * length, dtype="float32") % 977).reshape(-1, length)
        assert_same(computed(mode, program, plait.array(a)), program(a, numpy))
