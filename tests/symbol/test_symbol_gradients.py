"""`Symbol.grad`, against derivatives worked out by hand."""

import numpy
import pytest

import plait
from harness import assert_same
from plait import sym

RANDOM = numpy.random.default_rng(3)
X, W = RANDOM.normal(size=(5, 4)), RANDOM.normal(size=(4, 3))
SLOPE = 1 - numpy.tanh(X @ W) ** 2
CLOSE = {"rtol": 1e-10}


@pytest.fixture
def y():
    return plait.tanh(sym.var("x", shape=(None, 4)) @ sym.var("w"))


def test_there_is_one_output_for_each_name_in_order(y):
    expected = [X.T @ SLOPE, SLOPE @ W.T, X.T @ SLOPE]
    assert_same(y.grad(["w", "x", "w"]).eval(x=X, w=W), expected, **CLOSE)


def test_it_is_of_the_sum_of_all_outputs_and_ignores_integers(y):
    w = sym.var("w")
    outputs = sym.group([y, w * w, w.argmax()])
    assert_same(outputs.grad("w").eval(x=X, w=W), [X.T @ SLOPE + 2 * W], **CLOSE)


def test_it_composes_and_is_saved_like_any_other(y, tmp_path):
    step = sym.var("w") - 0.1 * y.grad(["w"])(x=sym.var("half") * 2)
    sym.save(tmp_path / "step", step, {"w": W})
    loaded, params = sym.load(tmp_path / "step")
    assert loaded.list_arguments() == ["w", "half"]
    assert_same(loaded.bind(params)(half=X / 2), [W - 0.1 * X.T @ SLOPE], **CLOSE)


def test_derivatives_of_derivatives_survive_saving():
    symbol = sym.parse("sin(2 * x)")
    for order in range(1, 4):
        symbol = sym.fromjson(symbol.grad(["x"]).tojson())
        expected = 2**order * numpy.sin(2 * X + order * numpy.pi / 2)
        assert_same(symbol.eval(x=X), [expected], atol=1e-12)


def test_transforms_see_through_it():
    run = sym.parse("x ** 4").grad(["x"]).bind()
    assert_same(
        plait.jit(plait.grad(lambda x: run(x)[0].sum()))(plait.array(X)), 12 * X**2, **CLOSE
    )


def test_weights_and_states_are_inferred_through_it():
    net = sym.op("linear", sym.var("data"), name="fc", out_features=3)
    net = sym.op("batch_norm", net, name="bn")
    slope = net.grad(["fc_weight", "bn_bias"])
    assert slope.list_arguments() == net.list_arguments()
    assert slope.list_auxiliary_states() == ["bn_running_mean", "bn_running_var"]
    arguments, outputs, states = slope.infer_shape(data=(5, 4))
    assert (arguments[1], outputs, states) == ((3, 4), [(3, 4), (3,)], [(3,), (3,)])
    assert slope.infer_type(data="float64")[1] == [numpy.float64] * 2


def test_wrong_names_and_integers_are_refused(y):
    with pytest.raises(ValueError, match='no argument "v"; it has "x", "w"'):
        y.grad(["v"])
    with pytest.raises(ValueError, match="at least one"):
        y.grad([])
    with pytest.raises(TypeError, match='variable "i" is int32'):
        (sym.var("i", dtype="int32") * 2).grad(["i"])
