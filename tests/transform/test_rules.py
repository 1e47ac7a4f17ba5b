"""Every operation under every transform."""

import itertools

import numpy
import pytest

import plait
from transform.cases import CASES, LARGE, SELECTIONS, SMALL
from transform.numerical import (
    assert_close,
    check_first_order,
    check_jit,
    check_second_order,
    check_vmap,
    flat_gradient,
    in_plait,
    noise_like,
    to_plait,
)

BATCH = 5  # No axis of a case has this length.

# These run only as part of others: every derivative, that of `maximum`, and indexing by arrays.
# So do the parts of `frexp`, `ldexp` and `modf`.
INTERNAL = {"binary_exponent", "binary_scale", "fraction", "chain", "share", "check_positions"}

# These have their cases in tests/nn, and in tests/symbol/test_mxnet_operators.py.
LAYERS = {*plait.nn.__all__, "conv_transpose2d", "elu", "leaky_relu", "prelu"}
LAYERS |= {name[3:] for name in plait.ffi.list_functions() if name.startswith("op.mxnet_")}

# These have theirs in tests/symbol/test_tracing.py and test_symbol_gradients.py.
GRAPH_STEPS = {"checked", "grad", "item", "relabel", "strided", "with_index", "with_view"}

# And these in tests/symbol/test_symbol_compositions.py.
GRAPH_STEPS |= {"astype_like", "atleast_nd", "complex", "pad", "roll", "tensordot"}

DIFFERENTIABLE = [case for case in CASES if case.differentiable]


def each_of(cases):
    return pytest.mark.parametrize("case", cases, ids=lambda case: case.name)


each_size = pytest.mark.parametrize("lengths", [SMALL, LARGE], ids=["small", "large"])


@pytest.fixture
def rng():
    return numpy.random.default_rng(314)


def test_every_registered_operation_has_a_case():
    registered = [name for name in plait._core.list_functions() if name.startswith("op.")]
    names = {name.removeprefix("op.") for name in registered}
    aliases = {name for name in names if getattr(vars(plait).get(name), "__name__", name) != name}
    covered = {case.name.partition(":")[0] for case in CASES + SELECTIONS}
    assert names - aliases - covered - LAYERS - GRAPH_STEPS == INTERNAL


@each_size
@each_of(DIFFERENTIABLE + SELECTIONS)
def test_first_derivatives_match_differences(case, lengths, rng):
    check_first_order(case.program, case.arguments(rng, lengths), rng)


@each_of(DIFFERENTIABLE + SELECTIONS)
def test_second_derivatives_match_differences(case, rng):
    check_second_order(case.program, case.arguments(rng), rng)


@each_of([case for case in DIFFERENTIABLE if case.takes_complex])
def test_complex_derivatives_match_differences(case, rng):
    arguments = case.arguments(rng, dtype=complex)
    check_first_order(case.program, arguments, rng)
    check_second_order(case.program, arguments, rng)


@each_of([case for case in DIFFERENTIABLE if case.takes_complex and " " in case.shapes])
def test_real_and_complex_arguments_mix(case, rng):
    first, *rest = case.arguments(rng, dtype=complex)
    check_first_order(case.program, [first, *(numpy.array(x.real) for x in rest)], rng)


@each_of(DIFFERENTIABLE)
def test_single_precision_derivatives_keep_their_type(case, rng):
    function = in_plait(case.program)
    narrow = case.arguments(rng, dtype="float32")
    directions = [noise_like(rng, x) for x in narrow]
    wide, wide_directions = ([x.astype(float) for x in xs] for xs in (narrow, directions))

    output, tangent = plait.jvp(function, to_plait(narrow), to_plait(directions))
    _, exact_tangent = plait.jvp(function, to_plait(wide), to_plait(wide_directions))
    assert output.dtype == function(*to_plait(narrow)).dtype
    assert_close(tangent, exact_tangent.astype(output.dtype), 1e-5)

    gradient = flat_gradient(function)
    assert_close(gradient(*to_plait(narrow)), gradient(*to_plait(wide)).astype("float32"), 1e-4)


def every_in_axes(arguments):
    choices = itertools.product(*([None, *range(x.ndim + 1)] for x in arguments))
    return [axes for axes in choices if any(axis is not None for axis in axes)]


@each_of(CASES)
def test_vmap_equals_a_loop_for_every_axis(case, rng):
    examples = [case.arguments(rng) for _ in range(BATCH)]
    for in_axes in every_in_axes(examples[0]):
        check_vmap(in_plait(case.program), examples, in_axes)


@each_of(CASES)
def test_vmap_equals_a_loop_over_large_examples(case, rng):
    examples = [case.arguments(rng, LARGE) for _ in range(BATCH)]
    check_vmap(in_plait(case.program), examples, [x.ndim // 2 for x in examples[0]])


@each_of(DIFFERENTIABLE)
def test_vmap_of_a_gradient_equals_a_loop(case, rng):
    examples = [case.arguments(rng) for _ in range(BATCH)]
    for in_axes in every_in_axes(examples[0]):
        if set(in_axes) <= {None, 0}:
            check_vmap(flat_gradient(in_plait(case.program)), examples, in_axes)


@each_of(DIFFERENTIABLE)
def test_derivatives_pass_through_vmap(case, rng):
    def mapped(xp, *batch):
        if xp is plait:
            return plait.vmap(in_plait(case.program))(*batch)
        return numpy.stack([case.program(xp, *xs) for xs in zip(*batch, strict=True)])

    examples = [case.arguments(rng) for _ in range(BATCH)]
    check_first_order(mapped, [numpy.stack(xs) for xs in zip(*examples, strict=True)], rng)


@each_size
@each_of(CASES)
def test_jit_equals_the_plain_call(case, lengths, rng):
    check_jit(in_plait(case.program), [case.arguments(rng, lengths) for _ in range(3)])


@each_of(DIFFERENTIABLE)
def test_jit_of_a_gradient_equals_the_plain_gradient(case, rng):
    check_jit(flat_gradient(in_plait(case.program)), [case.arguments(rng) for _ in range(3)])


@each_of(SELECTIONS)
@pytest.mark.parametrize("transform", [plait.vmap, plait.jit])
def test_shape_that_depends_on_values_is_refused(transform, case, rng):
    with pytest.raises(TypeError, match=transform.__name__):
        transform(in_plait(case.program))(*to_plait(case.arguments(rng)))


def test_index_out_of_range_raises_in_a_later_example_or_call():
    table, rows = plait.arange(3.0), plait.array([[0, 2], [1, 3]])
    with pytest.raises(IndexError, match="3"):
        plait.vmap(table.__getitem__)(rows)
    look_up = plait.jit(table.__getitem__)
    assert look_up(rows[0].copy()).tolist() == [0, 2]
    with pytest.raises(IndexError, match="3"):
        look_up(rows[1].copy())
