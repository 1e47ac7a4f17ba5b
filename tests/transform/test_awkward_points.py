"""Derivatives where the mathematics leaves a choice, and requests that have no answer."""

import math

import numpy
import pytest

import plait
from harness import DEFERRED, assert_same


def by_reverse_mode(function, x):
    return plait.grad(function)(x)


def by_forward_mode(function, x):
    units = numpy.eye(x.size, dtype=x.dtype).reshape(x.size, *x.shape)
    slopes = [numpy.array(plait.jvp(function, (x,), (plait.array(u),))[1]) for u in units]
    return numpy.reshape(slopes, x.shape)


def by_jit(function, x):
    compiled = plait.jit(plait.grad(function))
    compiled(x + 1.25)
    return compiled(x)


def by_vmap(function, x):
    return plait.vmap(plait.grad(function))(plait.stack([x + 1.25, x]))[1]


@pytest.fixture(params=[by_reverse_mode, by_forward_mode, by_jit, by_vmap])
def gradient(request):
    """A function of a scalar function and a point, which gives nested lists."""
    return lambda function, point: request.param(function, plait.array(point, float)).tolist()


def test_branch_not_taken_contributes_nothing(gradient):
    def root(x):
        return plait.where(x > 0, plait.sqrt(x), 0 * x).sum()

    assert gradient(root, [0, -1, 4]) == [0, 0, 0.25]


def test_branch_not_taken_contributes_nothing_in_a_fused_loop():
    x = plait.zeros(DEFERRED)
    slopes = plait.grad(lambda x: plait.where(x > 0, plait.log(x), 2 * x).sum())(x)
    assert_same(slopes, numpy.full(DEFERRED, 2.0))


def test_branch_not_taken_contributes_nothing_to_second_derivatives(gradient):
    slope = plait.grad(lambda x: plait.where(x > 0, plait.sqrt(x), x * x))
    assert gradient(slope, 0) == 2
    assert gradient(slope, -1) == 2


def test_overwritten_element_contributes_nothing(gradient):
    def patched(x):
        y = plait.log(x)
        y[0] = 0
        return y.sum()

    assert gradient(patched, [0, 2]) == [0, 0.5]


def test_infinite_slope_that_matters_is_not_hidden(gradient):
    assert gradient(plait.sqrt, 0) == math.inf
    assert math.isnan(gradient(plait.sqrt, -1))


def test_tied_extremes_share_equally(gradient):
    assert gradient(plait.max, [2, 2, 1]) == [0.5, 0.5, 0]
    assert gradient(plait.min, [1, 1, 2, 1, 1]) == [0.25, 0.25, 0, 0.25, 0.25]
    assert gradient(lambda x: x.max(axis=1).sum(), [[2, 2], [1, 2]]) == [[0.5, 0.5], [0, 1]]


@pytest.mark.parametrize("name", ["maximum", "minimum", "fmax", "fmin"])
@pytest.mark.parametrize("value", [2, math.inf, -math.inf])
def test_tied_operands_get_half_each(gradient, name, value):
    assert gradient(lambda x: getattr(plait, name)(x[0], x[1]), [value, value]) == [0.5, 0.5]


@pytest.mark.parametrize("name", ["fmax", "fmin"])
def test_ignored_nan_gets_nothing(gradient, name):
    def extreme(x):
        return getattr(plait, name)(x[0], x[1])

    assert gradient(extreme, [math.nan, 1]) == [0, 1]
    assert gradient(extreme, [1, math.nan]) == [1, 0]


def test_sizes_are_flat_at_zero(gradient):
    assert gradient(abs, 0) == 0
    assert gradient(plait.fabs, 0) == 0
    assert gradient(plait.linalg.norm, [0, 0, 0]) == [0, 0, 0]
    assert gradient(lambda x: plait.hypot(x[0], x[1]), [0, 0]) == [0, 0]
    assert gradient(lambda x: abs(x[0] + 1j * x[1]), [0, 0]) == [0, 0]


@pytest.mark.parametrize("order", [1, 3, math.inf, -math.inf])
def test_every_norm_of_a_vector_is_flat_at_zero(gradient, order):
    assert gradient(lambda x: plait.linalg.norm(x, order), [0, 0, 0]) == [0, 0, 0]


@pytest.mark.parametrize("order", ["fro", "nuc", 1, 2, -2, math.inf])
def test_every_norm_of_a_matrix_is_flat_at_zero(gradient, order):
    assert gradient(lambda x: plait.linalg.norm(x, order), [[0, 0], [0, 0]]) == [[0, 0], [0, 0]]


@pytest.mark.parametrize("value", [0, 3, 0.1])  # The mean of three tenths is not a tenth.
def test_standard_deviation_of_constant_data_is_flat(gradient, value):
    assert gradient(plait.std, [value] * 3) == pytest.approx([0] * 3, abs=1e-16)


def test_clip_passes_everything_at_either_bound(gradient):
    assert gradient(lambda x: plait.clip(x, 1, 3).sum(), [0, 1, 2, 3, 4]) == [0, 1, 1, 1, 0]
    assert gradient(lambda x: plait.clip(*x), [1, 1, 3]) == [1, 0, 0]
    assert gradient(lambda x: plait.clip(*x), [3, 1, 3]) == [1, 0, 0]


def test_clip_with_one_bound_passes_everything_at_it(gradient):
    assert gradient(lambda x: plait.clip(x, 1, None).sum(), [0, 1, 2]) == [0, 1, 1]
    assert gradient(lambda x: plait.clip(x, None, 1).sum(), [0, 1, 2]) == [1, 1, 0]


def power(pair):
    return pair[0] ** pair[1]


@pytest.mark.parametrize("exponent", [2, 0])
def test_power_is_flat_at_a_base_of_zero(gradient, exponent):
    assert gradient(power, [0, exponent]) == [0, 0]
    assert gradient(lambda x: x**exponent, 0) == 0


def test_mixed_derivatives_of_power_at_an_exponent_of_zero_are_the_reciprocal(gradient):
    assert gradient(lambda pair: plait.grad(power)(pair)[0], [4, 0])[1] == 0.25
    assert gradient(lambda pair: plait.grad(power)(pair)[1], [4, 0])[0] == 0.25


def test_whole_powers_have_all_their_derivatives_at_zero():
    function, derivatives = lambda x: x**3, []
    for _ in range(5):
        function = plait.grad(function)
        derivatives.append(float(function(plait.array(0.0))))
    assert derivatives == [0, 0, 6, 0, 0]


def test_products_with_zeros_have_exact_derivatives(gradient):
    assert gradient(plait.prod, [0, 2, 3]) == [6, 0, 0]
    assert gradient(plait.prod, [0, 2, 0]) == [0, 0, 0]
    assert gradient(lambda x: plait.grad(plait.prod)(x)[0], [0, 2, 0]) == [0, 0, 2]
    assert gradient(lambda x: plait.cumprod(x).sum(), [2, 0, 3, 0]) == [1, 8, 0, 0]


def test_second_derivative_survives_a_zero_first_derivative(gradient):
    assert gradient(plait.grad(lambda x: (plait.exp(x) - 1) ** 2), 0) == 2


def test_slopes_do_not_overflow_before_the_function_does(gradient):
    assert gradient(plait.arcsinh, 1e200) == pytest.approx(1e-200, abs=0)
    assert gradient(plait.arccosh, 1e200) == pytest.approx(1e-200, abs=0)
    assert gradient(lambda x: plait.arctan2(x, 1e200), 1e200) == pytest.approx(5e-201, abs=0)
    assert gradient(lambda x: plait.logaddexp(x[0], x[1]), [1e200, 1e200]) == [0.5, 0.5]
    assert gradient(lambda x: plait.logaddexp(x[0], x[1]), [1, -math.inf]) == [1, 0]


@pytest.mark.parametrize("length", [4, DEFERRED])
def test_broadcast_operand_gets_its_own_shape_and_dtype(length):
    slope = plait.grad(lambda column, table: (column * table).sum())
    column = plait.ones((3, 1), "float32")
    assert_same(slope(column, plait.ones((2, 3, length))), numpy.full((3, 1), 2 * length, "f"))
    mapped = plait.vmap(slope, (None, 0))(column, plait.ones((5, 2, 3, length)))
    assert_same(mapped, numpy.full((5, 3, 1), 2 * length, "f"))


@pytest.mark.parametrize(
    ("source", "target"), [("d", "f"), ("f", "d"), ("e", "f"), ("f", "e"), ("f", "D"), ("D", "F")]
)
def test_cast_passes_derivatives_in_each_side_s_type(source, target):
    x = plait.ones(3, source)
    _, tangent = plait.jvp(lambda x: x.astype(target), (x,), (2 * x,))
    assert_same(tangent, numpy.full(3, 2, target))
    (cotangent,) = plait.vjp(lambda x: x.astype(target), x)[1](tangent)
    assert_same(cotangent, numpy.full(3, 2, source), signed_zero=False)


def test_complex_gradient_points_uphill():
    assert complex(plait.grad(lambda z: abs(z) ** 2)(plait.array(3 + 4j))) == pytest.approx(6 + 8j)


@pytest.mark.parametrize("look", [print, repr, bool, int, "{:.2f}".format])
def test_looking_at_a_value_leaves_the_gradient_unchanged(look):
    def cube(x):
        square = x * x
        look(square)
        return square * x

    assert float(plait.grad(cube)(plait.array(2.0))) == 12


def test_a_differentiated_value_gives_its_truth_its_whole_part_and_its_text():
    def look(x):
        square = x * x
        return square, (bool(square), bool(0 * square), int(square), f"{square:.3f}", str(square))

    assert plait.grad(look, has_aux=True)(1.5) == (3, (True, False, 2, "2.250", "2.25"))


def test_branching_on_a_value_differentiates_the_branch_taken():
    def halve_until_small(x):
        while x > 1:
            x = x / 2
        return x if x > 0 else -3 * x

    slopes = [float(plait.grad(halve_until_small)(plait.array(x))) for x in (7.0, 0.5, -1.0)]
    assert slopes == [0.125, 1, -3]


ESCAPES = {
    "numpy|NumPy": numpy.asarray,
    "float": float,
    "float|math": math.exp,
    "complex": complex,
    "item": lambda x: x.item(),
    "tolist": lambda x: x.tolist(),
}


@pytest.mark.parametrize("mode", [by_reverse_mode, by_forward_mode])
@pytest.mark.parametrize("call", ESCAPES)
def test_value_that_leaves_plait_raises_rather_than_dropping_a_term(mode, call):
    with pytest.raises(TypeError, match=f"(?s)({call}).*stop_gradient"):
        mode(lambda x: x + ESCAPES[call](x * x), plait.array(1.0))


@pytest.mark.parametrize("call", ESCAPES)
def test_stopped_value_may_leave_plait(call):
    def function(x):
        return (x + ESCAPES[call](plait.stop_gradient(x * x))).real

    assert float(plait.grad(function)(plait.array(1.0))) == 1


@pytest.mark.parametrize("mode", [by_reverse_mode, by_forward_mode])
@pytest.mark.parametrize("dtype", ["int64", "uint8", "bool"])
def test_integer_input_is_refused(mode, dtype):
    with pytest.raises(TypeError, match=dtype):
        mode(lambda x: (x * 2.0).sum(), plait.ones(3, dtype))


def test_gradient_of_an_array_is_refused():
    with pytest.raises((TypeError, ValueError), match=r"(?s)scalar.*\(3,\)"):
        plait.grad(plait.sin)(plait.ones(3))


@pytest.mark.parametrize("mode", [by_reverse_mode, by_forward_mode])
def test_operation_with_no_rule_is_refused_by_name(mode):
    with pytest.raises((TypeError, NotImplementedError), match="sign"):
        mode(lambda x: plait.sign(x + 1j).real, plait.array(1.0))


def test_reinterpreting_the_bits_is_refused():
    with pytest.raises(TypeError, match="view"):
        plait.grad(lambda x: x.view("float32").sum())(plait.ones(2))
