"""Each of the calls in shape_calls.py, against NumPy and under every transform."""

import functools
import operator
import re

import numpy
import pytest

import plait
from functions.shape_calls import EDGES, LEVEL, OTHERS, SHAPES, SMOOTH, SMOOTH_AND_REAL, WRONG
from harness import NUMPY_VERSION, assert_same, before_numpy, outcome, quietly, ramp
from transform.numerical import (
    check_first_order,
    check_jit,
    check_second_order,
    check_vmap,
    in_plait,
    noise_like,
)

BATCH = 5
TOLERANCES = {"e": 1e-2, "f": 1e-5, "F": 1e-5}
NAMES = set(numpy.__all__)


def sample_names(call):
    return sorted(set(re.findall(rf"(?<![\w'.])[{''.join(SHAPES)}](?![\w'])", call)))


def run(call, xp, *samples):
    library = {
        name: getattr(xp, name) for name in re.findall(r"(?<![.\w])\w+", call) if name in NAMES
    }
    given = dict(zip(sample_names(call), samples, strict=True))
    return eval(call, {**library, **given, "iadd": operator.iadd})


def describe(xp, result, samples, flag_names):
    """Its values, and for each array: whether it is a scalar, its layout, and what it views."""
    if isinstance(result, tuple | list):
        return [
            type(result) is tuple,
            *(describe(xp, item, samples, flag_names) for item in result),
        ]
    if not hasattr(result, "dtype") or isinstance(result, type):
        return result
    if xp.isscalar(result) or result.size == 0:
        return [result, xp.isscalar(result)]
    flags = [result.flags[flag] for flag in flag_names]
    return [result, flags, [bool(xp.may_share_memory(result, sample)) for sample in samples]]


def assert_as_numpy(call, dtype="d", order="C"):
    has_new_layout = NUMPY_VERSION >= (2, 6) and call.startswith(("linspace", "unwrap"))
    flag_names = "W" if has_new_layout else "CFW"

    def observe(xp):
        shapes = [SHAPES[name] for name in sample_names(call)]
        samples = [
            xp.array(ramp(xp, *s, dtype=dtype, step=5, span=13), order=order) for s in shapes
        ]
        with quietly():
            return describe(xp, outcome(run, call, xp, *samples), samples, flag_names), samples

    want = observe(numpy)
    # Small integers give results of half precision.
    tolerance = TOLERANCES.get("e" if "angle" in call and dtype in "?bB" else dtype, 1e-13)
    assert_same(observe(plait), want, rtol=tolerance, atol=tolerance, signed_zero=False, path=dtype)
    return want[0]


@pytest.mark.parametrize("call", SMOOTH + SMOOTH_AND_REAL + LEVEL + EDGES)
def test_values_types_layouts_and_views_are_numpys(call):
    assert not isinstance(assert_as_numpy(call), type), "the call is wrong for float64"
    assert_as_numpy(call, order="F")
    for dtype in "?BlefD":
        assert_as_numpy(call, dtype)


@pytest.mark.parametrize(
    "call", [*OTHERS, pytest.param("row_stack([v, v])", marks=before_numpy(2, 5))]
)
def test_lists_numbers_and_special_values_give_numpys_results(call):
    assert not isinstance(assert_as_numpy(call), type)


@pytest.mark.parametrize("call", WRONG)
def test_wrong_call_raises_as_in_numpy_and_changes_nothing(call):
    assert issubclass(assert_as_numpy(call), Exception)


def draw(call, rng, dtype=float):
    return [noise_like(rng, numpy.empty(SHAPES[name], dtype)) for name in sample_names(call)]


@pytest.mark.parametrize("call", SMOOTH + SMOOTH_AND_REAL)
def test_derivatives_match_differences(call):
    rng, program = numpy.random.default_rng(5), functools.partial(run, call)
    check_first_order(program, draw(call, rng), rng)
    check_second_order(program, draw(call, rng), rng)
    if call in SMOOTH:
        check_first_order(program, draw(call, rng, complex), rng)


@pytest.mark.parametrize("call", SMOOTH + SMOOTH_AND_REAL + LEVEL)
def test_vmap_equals_a_loop_and_jit_the_plain_call(call):
    rng, function = numpy.random.default_rng(6), in_plait(functools.partial(run, call))
    examples = [draw(call, rng) for _ in range(BATCH)]
    check_vmap(function, examples, [0] * len(examples[0]))
    check_vmap(function, examples, [None] * (len(examples[0]) - 1) + [examples[0][-1].ndim])
    check_jit(function, examples)


@pytest.mark.parametrize("call", SMOOTH_AND_REAL)
def test_derivatives_pass_through_vmap(call):
    def mapped(xp, *batch):
        if xp is plait:
            return plait.vmap(functools.partial(run, call, xp))(*batch)
        return numpy.stack([run(call, xp, *xs) for xs in zip(*batch, strict=True)])

    rng = numpy.random.default_rng(7)
    examples = [draw(call, rng) for _ in range(BATCH)]
    check_first_order(mapped, [numpy.stack(xs) for xs in zip(*examples, strict=True)], rng)
