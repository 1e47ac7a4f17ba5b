"""The conventions of grad, vjp, jvp, jacobian and hessian, and how values leave a derivative."""

import collections
import copy
import gc
import math
import pickle
import threading

import numpy
import pytest

import plait
from harness import LARGE, SIZES, assert_same
from plait import grad, hessian, jacobian, jvp, stop_gradient, value_and_grad, vjp

Layer = collections.namedtuple("Layer", "weight bias")
X = numpy.array([0.5, -1.5, 2.0])
f32, f64 = numpy.float32, numpy.float64


def squares(x):
    return (x * x).sum()


@pytest.mark.parametrize("convert", [plait.array, numpy.array])
def test_a_gradient_is_a_plait_array_like_its_input(convert):
    x = convert(X, dtype="float32")
    gradient = grad(squares)(x)
    assert type(gradient) is plait.ndarray
    assert_same(gradient, (2 * X).astype("float32"))


@pytest.mark.parametrize("number", [3.0, f64(3), f32(3), plait.array([3.0])[0]], ids=repr)
def test_the_gradient_by_a_number_is_a_scalar(number):
    gradient = grad(lambda x: x * x)(number)
    assert plait.isscalar(gradient)
    assert_same(gradient, numpy.asarray(number).dtype.type(6))


def test_a_python_float_stays_weak_inside_and_not_outside():
    single = plait.ones(2, "float32")

    def f(x):
        assert (x * single).dtype == (-((2 * x + 1) ** 2) / x * single).dtype == f32
        assert (plait.sin(x) * single).dtype == (plait.asarray(x) * single).dtype == f64
        return x, x

    (value, aux), gradient = value_and_grad(f, has_aux=True)(1.0)
    assert [(a * single).dtype for a in (value, aux, gradient)] == [f64] * 3


def test_argnums_choose_the_arguments_and_the_rest_pass_untouched():
    def f(a, count, b, *, scale):
        assert type(count) is int and scale == 10
        return a**count * b * scale

    assert_same(grad(f)(2.0, 3, 5.0, scale=10), f64(600))
    assert_same(grad(f, -1)(2.0, 3, 5.0, scale=10), f64(80))
    assert_same(grad(f, (2, 0))(2.0, 3, 5.0, scale=10), (f64(80), f64(600)))
    assert_same(grad(f, [2])(2.0, 3, 5.0, scale=10), (f64(80),))


def test_a_gradient_has_the_tree_of_its_input():
    params = {"z": Layer(plait.array(X), None), "a": [2.0, (X,)]}
    gradient = grad(lambda p: (p["z"].weight * p["a"][0]).sum())(params)
    assert list(gradient) == ["z", "a"] and type(gradient["z"]) is Layer
    assert_same(gradient, {"z": (numpy.full(3, 2.0), None), "a": [X.sum(), (numpy.zeros(3),)]})


def test_aux_comes_back_as_ordinary_values():
    def f(x):
        return squares(x), {"twice": 2 * x, "name": "loss", "sign": x > 0}

    wanted = {"twice": 2 * X, "name": "loss", "sign": X > 0}
    assert_same(grad(f, has_aux=True)(X), (2 * X, wanted))
    assert_same(value_and_grad(f, has_aux=True)(X), ((squares(X), wanted), 2 * X))
    assert_same(vjp(f, X, has_aux=True)[2], wanted)
    assert_same(jvp(f, [X], [X], has_aux=True), (squares(X), 2 * squares(X), wanted))
    assert_same(hessian(f, has_aux=True)(X), (2 * numpy.eye(3), wanted))


def test_transforms_serve_as_decorators_and_on_methods():
    class Model:
        scale = 3.0

        def loss(self, x):
            """The loss."""
            return self.scale * x * x

        slope = grad(loss, argnums=1)

    assert (Model.slope.__name__, Model.slope.__doc__) == ("loss", "The loss.")
    assert Model().slope(2.0) == grad(Model().loss)(2.0) == 12


def test_one_array_given_twice_is_two_inputs():
    x = plait.array(X)
    assert_same(grad(lambda a, b: (a * b * b * x).sum(), (0, 1))(x, x), (X**3, 2 * X**3))


def test_a_view_is_an_input_of_its_own():
    x = plait.arange(12.0).reshape(3, 4)
    assert_same(grad(squares)(x.T[::-2]), 2 * numpy.arange(12.0).reshape(3, 4).T[::-2])


def test_writes_to_an_input_count_and_do_not_reach_the_caller():
    def f(x):
        x[0] = 0
        x[1:] *= x[1:]
        return x.sum()

    x = plait.array(X)
    assert_same((grad(f)(x), x), (2 * X * [0, 1, 1], X))


def test_a_pullback_can_be_used_again_after_its_primal_has_changed():
    x = plait.array(X)
    out, pullback = vjp(lambda a, b: {"p": a * a * b, "n": a > 0}, x, 3.0)
    x[...] = out["p"][...] = 0
    for scale in (1, 2):
        got = pullback({"n": numpy.zeros(3), "p": numpy.full(3, scale)})
        assert_same(got, (6 * X * scale, squares(X) * scale))


def test_jvp_takes_and_gives_trees():
    got = jvp(lambda p, s: [p["x"] * s, s * s], ({"x": X}, 2.0), ({"x": 2 * X}, 1.0))
    assert_same(got, ([2 * X, f64(4)], [5 * X, f64(4)]))


@pytest.mark.parametrize("rows", [2, 7], ids=["reverse", "forward"])
def test_a_jacobian_has_the_outputs_axes_and_then_the_inputs(rows):
    weights = numpy.arange(rows * 6.0).reshape(rows, 1, 2, 3)
    x = numpy.arange(6, dtype="float32").reshape(2, 3)
    got = jacobian(lambda x: (weights * x * x).sum(axis=(2, 3)))(x)
    assert_same(got, (2 * weights * x).astype("float32"))


@pytest.mark.parametrize("count", [1, 3], ids=["reverse", "forward"])
def test_the_jacobian_of_trees_is_the_outputs_tree_of_the_inputs(count):
    got = jacobian(lambda x, s: {"a": [x * s] * count, "b": x.sum()}, (0, 1))(X, 2.0)
    assert_same(got, {"a": [(2 * numpy.eye(3), X)] * count, "b": (numpy.ones(3), f64(0))})


def test_jacobians_of_empty_things_are_empty():
    assert jacobian(lambda x: x[:0])(X).shape == (0, 3)
    assert jacobian(lambda x: x.sum() + X)(X[:0]).shape == (3, 0)
    assert jacobian(lambda x: 1.0)({}) == {} and jacobian(lambda x: None)(X) is None


def test_a_jacobian_may_have_one_complex_side():
    assert_same(jacobian(lambda x: x.sum() * (2 + 3j))(X), numpy.full(3, 2 + 3j))
    assert_same(jacobian(lambda z: z.real * X + z.imag)(1j), X + 1j)
    with pytest.raises(TypeError, match="both complex"):
        jacobian(lambda z: z)(1j)


def test_a_hessian_has_a_block_for_each_pair_of_inputs():
    got = hessian(lambda x, s: (x**3).sum() * s, (0, 1))(X, 2.0)
    assert_same(got, ((numpy.diag(12 * X), 3 * X**2), (3 * X**2, f64(0))), signed_zero=False)


def test_stop_gradient_makes_a_tree_constant():
    assert_same(grad(lambda x: (x * stop_gradient({"x": x, "n": "a"})["x"]).sum())(X), X)
    assert grad(lambda x: x * float(stop_gradient(x)))(3.0) == 3
    assert_same(stop_gradient([plait.array(X), 2]), [X, 2])


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: grad(squares)(3), TypeError, "floating or complex inputs, but found int64"),
        (lambda: grad(squares)(X > 0), TypeError, "found bool"),
        (lambda: grad(squares)(["a"]), TypeError, "must be arrays or numbers.*found str"),
        (lambda: grad(plait.sin)(X), TypeError, r"scalar output.*shape \(3,\)"),
        (lambda: grad(plait.sin)(X[:1]), TypeError, r"scalar output.*shape \(1,\)"),
        (lambda: grad(lambda x: (x, x))(1.0), TypeError, "a tuple of 2. See has_aux"),
        (lambda: grad(lambda x: None)(1.0), TypeError, "found None"),
        (lambda: grad(lambda x: x * 1j)(1.0), TypeError, "real floating output.*complex128"),
        (lambda: grad(lambda x: x > 0)(1.0), TypeError, "real floating output.*bool"),
        (lambda: grad(squares, has_aux=True)(X), TypeError, "must return a pair"),
        (lambda: grad(squares, 1)(X), TypeError, "argnums=1 is out of range for 1"),
        (lambda: grad(squares)(x=X), TypeError, "out of range for 0"),
        (lambda: grad(squares, (0, -1))(X), ValueError, "twice"),
        (lambda: grad(X), TypeError, "needs a function"),
        (lambda: jacobian(plait.argmax)(X), TypeError, "outputs, but found int64"),
        (lambda: jvp(squares, X, X), TypeError, "tuples or lists"),
        (lambda: jvp(squares, (X,), (X, X)), ValueError, "tuple of 1, found a tuple of 2"),
        (lambda: jvp(squares, (X,), (X[:2],)), ValueError, r"\(2,\)"),
        (lambda: vjp(lambda x: [x], X)[1](X), ValueError, "expected a list of 1"),
        (lambda: vjp(plait.sin, X)[1](1.0), ValueError, r"\(3,\)"),
    ],
)
def test_misuse_gets_an_error_that_explains(call, error, message):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.parametrize("transform", [grad, jacobian, plait.vmap, plait.jit])
def test_an_exception_passes_through_and_leaves_no_transform_running(transform):
    error, kept = KeyboardInterrupt("stop"), plait.zeros(3)

    def f(x):
        plait.sin(x)
        raise error

    with pytest.raises(KeyboardInterrupt) as caught:
        transform(f)(X)
    assert caught.value is error and not plait._core.is_tracing_for_jit()
    kept += grad(squares)(X)
    assert kept.tolist() == (2 * X).tolist()


@pytest.mark.parametrize(
    ("leak", "name"),
    [
        (lambda x: float(x[0]), "float"),
        (lambda x: math.exp(x[0]), "float"),
        (lambda x: complex(x[0]), "complex"),
        (lambda x: x[0].item(), "item"),
        (lambda x: x.item(1), "item"),
        (lambda x: x.tolist(), "tolist"),
        (lambda x: x.tobytes(), "tobytes"),
        (lambda x: x[0].as_integer_ratio(), "as_integer_ratio"),
        (lambda x: x.sum(initial=x[0]), "float"),
        (pickle.dumps, "pickle"),
        (memoryview, "memoryview"),
        (numpy.asarray, "numpy.asarray"),
        (lambda x: numpy.array([x, x]), "numpy.asarray"),
        (plait.poly, "numpy.poly"),
        (plait.emath.sqrt, "numpy.emath.sqrt"),
        (lambda x: numpy.zeros(3).__setitem__(..., x), "numpy.asarray"),
    ],
)
def test_a_differentiated_value_cannot_leave_as_a_number(leak, name, monkeypatch):
    monkeypatch.setenv("PLAIT_FALLBACK", "allow")
    with pytest.raises(TypeError, match=rf"{name}.*test_api.py:\d+.*stop_gradient"):
        grad(lambda x: leak(2 * x))(X)


def test_a_differentiated_scalar_cannot_be_stored_in_a_numpy_array():
    target = numpy.zeros(3)
    with pytest.raises((TypeError, ValueError)):
        grad(lambda x: target.__setitem__(0, x))(1.0)
    assert not target.any()


def test_decisions_and_printing_leave_the_gradient_unchanged():
    def f(x):
        y = x * x
        assert (str(y), repr(y), plait.array2string(y)) == (str(X * X), repr(X * X), str(X * X))
        assert (f"{y[0]:.3f}", int(y[2]), round(y[1]), math.ceil(y[0])) == ("0.250", 4, 2, 1)
        assert y[0] and y[2].is_integer() and hash(y[0]) == hash(0.25) and y.flags.aligned
        assert range(5)[y.argmax()] == 2 and (y > 1).tolist() == [False, True, True]
        return y.sum() if y[0] > 0 else -y.sum()

    assert_same(grad(f)(X), 2 * X)


@pytest.mark.parametrize("lend", [numpy.asarray, plait.ndarray.__array__])
def test_a_traced_integer_array_is_lent_read_only_since_a_write_would_be_lost(lend):
    def f(x):
        lent = lend(x.view("int64"))
        assert lent.tolist() == X.view("int64").tolist()
        assert not lent.flags.writeable
        return x.sum()

    assert_same(grad(f)(X), numpy.ones(3))


def test_arithmetic_on_single_elements_is_differentiated():
    def f(x):
        y = plait.zeros(3)
        for i in range(3):
            y[i] = -abs(x[i]) * x[i - 1] / 2 + 1
        y[0] = 7.0
        return sum(y) + round(x[0], 1) + copy.deepcopy(x)[1]

    assert_same(grad(f)(X), numpy.array([-0.75, 0.25, 0.75]))


def test_numpys_ufuncs_operators_and_reductions_stay_differentiable():
    got = grad(lambda x: numpy.sum(X * numpy.sin(x)) + X @ x + f64(2) * x[0])(X)
    assert_same(got, X * numpy.cos(X) + X + [2, 0, 0], rtol=1e-14)


@pytest.mark.parametrize("make", [plait.array, plait.asarray, plait.positive])
def test_a_nested_list_of_differentiated_values_is_differentiated(make):
    def f(x):
        return make([[x[0] * x[1], 1], x[1:], Layer(numpy.int8(3), x[2])])

    wanted = [[[-1.5, 0.5, 0], [0, 0, 0]], [[0, 1, 0], [0, 0, 1]], [[0, 0, 0], [0, 0, 1]]]
    assert_same(vjp(f, X)[0], numpy.array([[-0.75, 1], [-1.5, 2], [3, 2]]))
    assert_same(jacobian(f)(X), numpy.array(wanted), signed_zero=False)


def test_a_ragged_list_of_differentiated_values_is_numpys_error():
    with pytest.raises(ValueError, match="inhomogeneous"):
        grad(lambda x: plait.array([x, x[1:]]))(X)


@pytest.mark.parametrize(
    "write",
    [
        lambda target, x: target.__setitem__(..., x),
        lambda target, x: target.__setitem__(0, x[0]),
        lambda target, x: target[:2].__iadd__(x[:2]),
        lambda target, x: plait.sin(x, out=target),
    ],
)
def test_a_differentiated_value_cannot_be_written_to_a_captured_or_shared_array(write):
    captured = plait.zeros(3)
    with pytest.raises((TypeError, ValueError), match="captured"):
        grad(lambda x: write(captured, x))(X)
    foreign = numpy.zeros(3)
    with pytest.raises((TypeError, ValueError), match=r"shared|captured"):
        grad(lambda x: write(plait.asarray(foreign), x))(X)
    assert not captured.any() and not foreign.any()


def test_constants_may_be_written_to_a_captured_array():
    scale, seen = plait.array([2.0]), plait.zeros(3)

    def f(x):
        y = x * scale
        scale[0] = 5
        seen[...] = stop_gradient(y)
        return (y + x * scale).sum()

    assert_same((grad(f)(X), seen), (numpy.full(3, 7.0), 2 * X))


def test_a_million_chained_operations_are_differentiated_without_recursion():
    def f(x):
        for _ in range(500_000):
            x = -x + 0.5
        return x

    assert_same(value_and_grad(f)(3.0), (f64(3), f64(1)))


def test_threads_differentiate_at_once_and_do_not_see_each_others_transforms():
    barrier, results = threading.Barrier(3, timeout=60), {}
    shared = plait.ones(LARGE)

    def work(k):
        def f(x):
            y = x * shared * k
            barrier.wait()
            return (y * x).sum()

        results[k] = grad(f)(shared)

    workers = [threading.Thread(target=work, args=(k,)) for k in (1, 2)]
    for worker in workers:
        worker.start()
    barrier.wait()
    assert float(shared.sum()) == LARGE
    for worker in workers:
        worker.join()
    assert_same(results, {k: numpy.full(LARGE, 2.0 * k) for k in (1, 2)})


@pytest.mark.parametrize("n", SIZES[-2:])
def test_a_derivative_keeps_no_memory_even_if_it_fails(n):
    def f(x, fail):
        y = plait.eval(plait.exp(x)) or plait.sin(x) * x
        return y.sum() if not fail else float(y[0])

    x = plait.array(numpy.ones(n))
    gc.collect()
    before = plait._core.memory_use()[0]
    plait.eval(grad(f)(x, False), jvp(lambda x: f(x, False), [x], [x]))
    with pytest.raises(TypeError):
        grad(f)(x, True)
    assert plait._core.memory_use()[0] == before


@pytest.mark.parametrize("size", [3, 5000])
@pytest.mark.parametrize("dtype", ["int8", "int64"])
def test_a_negative_integer_exponent_raises_wherever_it_turns_up(size, dtype):
    def raise_in_place(k):
        result = plait.full(k.shape, 3, dtype)
        result **= k
        return result

    good = (numpy.arange(2 * size).reshape(2, size) % 4).astype(dtype)
    bad = good.copy()
    bad[1, -1] = -2
    for power in (lambda k: 3**k, raise_in_place):
        for transformed in (plait.jit(power), plait.vmap(power), plait.jit(plait.vmap(power))):
            for _ in range(2):
                assert_same(transformed(plait.array(good)), 3**good)
                with pytest.raises(ValueError, match=r"negative integer powers.* -2"):
                    transformed(plait.array(bad))
