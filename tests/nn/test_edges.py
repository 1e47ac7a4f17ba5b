"""The layers at extreme values and awkward points, and with bad arguments."""

import math

import numpy
import pytest
from numpy import inf, nan

import plait
from harness import assert_same, eager
from plait import nn

EXTREMES = [-3e38, -1e20, -200, 200, 1e20, 3e38]


def single(values):
    return plait.array(values, "float32")


def close(got, want, rtol=1e-6):
    assert_same(got, numpy.array(want, got.dtype), rtol=rtol, atol=1e-37, signed_zero=False)


def gradient(f, x):
    return plait.grad(lambda x: f(x).sum())(x)


@pytest.mark.parametrize(
    "f", [nn.relu, nn.silu, nn.softplus, nn.gelu, lambda x: nn.gelu(x, "tanh")]
)
def test_rectifiers_are_ramps_far_from_zero(f):
    x = single(EXTREMES)
    close(f(x), numpy.maximum(EXTREMES, 0))
    close(gradient(f, x), [0, 0, 0, 1, 1, 1])
    close(gradient(lambda x: gradient(f, x), x), [0] * 6)
    close(f(single([nan, inf])), [nan, inf])


def test_sigmoid_saturates_without_nan():
    x = single([-inf, *EXTREMES, inf])
    close(nn.sigmoid(x), [0] * 4 + [1] * 4)
    close(gradient(nn.sigmoid, x), [0] * 8)


def test_negative_tails_keep_their_digits():
    close(nn.gelu(single(-8)), -4 * math.erfc(8 / math.sqrt(2)), rtol=1e-5)
    close(nn.softplus(single(-50)), math.exp(-50))


def test_slopes_at_zero():
    slopes = [float(plait.grad(f)(0.0)) for f in (nn.relu, nn.softplus, nn.gelu, nn.sigmoid)]
    assert slopes == [0, 0.5, 0.5, 0.25]


def test_integers_become_float64_except_in_relu():
    assert_same(nn.relu([-2, 3]), numpy.array([0, 3]))
    assert_same(nn.softmax([7, 7]), numpy.array([0.5, 0.5]))


def test_softmax_and_its_kin_take_huge_and_masked_logits():
    x = single([[1e30, 1e30, -inf], [-2000, -1000, -inf]])
    close(nn.softmax(x), [[0.5, 0.5, 0], [0, 1, 0]])
    close(nn.log_softmax(x), [[-math.log(2), -math.log(2), -inf], [-1000, 0, -inf]])
    close(nn.logsumexp(x, 1), [1e30, -1000])
    close(gradient(lambda x: nn.logsumexp(x, 1), x), [[0.5, 0.5, 0], [0, 1, 0]])
    close(nn.cross_entropy(x, [0, 0], reduction="none"), [math.log(2), 1000])
    close(gradient(lambda x: nn.cross_entropy(x, [0, 0]), x), [[-0.25, 0.25, 0], [-0.5, 0.5, 0]])


def test_logsumexp_of_infinities_and_of_nothing():
    close(nn.logsumexp(single([[-inf, -inf], [inf, 1], [nan, 1]]), 1), [-inf, inf, nan])
    close(nn.logsumexp(plait.zeros((2, 0)), 1), [-inf, -inf])


def test_axis_is_another_name_for_dim():
    x = plait.arange(6.0).reshape(2, 3)
    assert_same(nn.softmax(x, axis=0), nn.softmax(x, 0))
    assert_same(nn.log_softmax(x, axis=0), nn.log_softmax(x, 0))
    assert_same(nn.logsumexp(x, axis=0, keepdims=True), nn.logsumexp(x, 0, True))


def test_an_ignored_target_adds_nothing_even_if_its_logits_are_nan():
    def loss(x):
        return nn.cross_entropy(x, [-100, 1, -100], label_smoothing=0.5)

    x = single([[nan, 0], [3, 3], [-inf, -inf]])
    close(loss(x), math.log(2))
    close(gradient(loss, x), [[0, 0], [0.25, -0.25], [0, 0]])


def test_smoothing_may_be_an_input_of_jit():
    loss = plait.jit(lambda x, amount: nn.cross_entropy(x, 0, label_smoothing=amount))
    close(loss(single([0, -1000]), 0.5), 250)
    close(loss(single([0, -inf]), 0.0), 0)


@pytest.mark.parametrize("stray", [-1, 3])
def test_a_stray_target_never_gives_a_plausible_loss_under_jit(stray):
    loss = plait.jit(nn.cross_entropy)
    close(loss(plait.zeros((2, 3)), plait.array([0, 1])), math.log(3))
    close(loss(plait.zeros((2, 3)), plait.array([0, stray])), nan)


@pytest.mark.parametrize("mask", [[[False, False], [False, True]], [[-inf, -inf], [-inf, 0]]])
def test_a_query_that_sees_no_key_gives_zeros(mask):
    x = single([[1, 2], [3, 4]])
    close(nn.attention(x, x, x, mask), [[0, 0], [3, 4]])
    close(gradient(lambda x: nn.attention(x, x, x, mask), x), [[0, 0], [1, 1]])


def test_normalising_survives_constant_data_offsets_and_half_precision():
    close(nn.layer_norm(single([5, 5]), 2), [0, 0])
    close(gradient(lambda x: nn.layer_norm(x, 2, eps=0.25)[0], single([5, 5])), [1, -1])
    close(nn.layer_norm(single([1e6 - 1, 1e6 + 1]), 2, eps=0), [-1, 1])
    close(nn.layer_norm(plait.array([-900, 900], "float16"), 2), [-1, 1])


@pytest.mark.parametrize("transform", [lambda f: f, plait.grad, lambda f: plait.jit(plait.grad(f))])
def test_running_statistics_follow_the_batches(transform):
    running = plait.zeros(3), plait.ones(3)
    train = transform(lambda x: nn.batch_norm(x, *running, training=True, momentum=0.25).sum())
    mean, variance = numpy.zeros(3), numpy.ones(3)
    for batch in numpy.random.default_rng(0).normal(size=(3, 4, 3, 5)):
        train(plait.array(batch))
        mean += (batch.mean((0, 2)) - mean) / 4
        variance += (batch.var((0, 2), ddof=1) - variance) / 4
        assert_same(running, (mean, variance), rtol=1e-12)


def test_running_statistics_may_be_numpy_arrays_and_only_training_moves_them():
    running = numpy.zeros(1), numpy.ones(1)
    nn.batch_norm([[1.0], [3.0]], *running, training=True, momentum=1)
    close(nn.batch_norm([[4.0]], *running, eps=2), [[1]])
    assert_same(running, (numpy.array([2.0]), numpy.array([2.0])))


def test_equal_maxima_share_the_gradient_and_padding_never_wins():
    x = single([[[-3, -3], [-5, -7]]])
    close(gradient(lambda x: nn.max_pool2d(x, 2), x), [[[0.5, 0.5], [0, 0]]])
    close(nn.max_pool2d(x, 2, padding=1), x)


@pytest.mark.parametrize("batch", [2, 5])
def test_a_convolution_sends_its_gradient_back_in_one_loop_per_tap(batch):
    images, filters = plait.ones((batch, 8, 40, 40)), plait.ones((3, 8, 3, 3))
    with eager(False), plait.profile() as profile:
        plait.eval(gradient(lambda x: nn.conv2d(x, filters), images))
    assert 1 <= sum(kernel.name == "add" for kernel in profile.kernels) <= 9


def test_an_empty_batch_gives_an_empty_result():
    images = plait.zeros((0, 2, 6, 6))
    assert nn.conv2d(images, plait.ones((3, 2, 3, 3)), padding=1).shape == (0, 3, 6, 6)
    assert nn.max_pool2d(images, 2).shape == nn.avg_pool2d(images, 3, 2, 1).shape == (0, 2, 3, 3)
    assert nn.softmax(images, 0).shape == images.shape


ERRORS = [
    ("nn.relu(1j)", TypeError, "complex128"),
    ("nn.gelu(m, 'fast')", ValueError, "'fast'"),
    ("nn.softmax(m, 2)", numpy.exceptions.AxisError, "axis 2"),
    ("nn.softmax(m, 0, axis=1)", TypeError, "not both"),
    ("nn.cross_entropy(m, [0, 3])", IndexError, "target 3 .* 3 classes"),
    ("nn.cross_entropy(m, [-1, 0])", IndexError, "target -1"),
    ("nn.cross_entropy(m, [0, 1, 2])", ValueError, r"int64 of shape \(3,\)"),
    ("nn.cross_entropy(m, [0.0, 1.0])", ValueError, r"float64 of shape \(2,\)"),
    ("nn.cross_entropy(m, [0, 1], [1, 1])", ValueError, r"weight of shape \(3,\)"),
    ("nn.cross_entropy(m, [0, 1], reduction='max')", ValueError, "'max'"),
    ("nn.cross_entropy(m, [0, 1], label_smoothing=2)", ValueError, "label_smoothing"),
    ("nn.cross_entropy(1.0, 0)", ValueError, "axis of classes"),
    ("nn.linear(m, m.T)", ValueError, r"found \(2, 3\) and \(3, 2\)"),
    ("nn.linear(m, m, m[0])", ValueError, r"bias of shape \(2,\)"),
    ("nn.layer_norm(m, 2)", ValueError, r"\(2,\) .* \(2, 3\)"),
    ("nn.layer_norm(m, 3, bias=[1])", ValueError, r"bias of shape \(3,\)"),
    ("nn.batch_norm(m, None, None)", ValueError, "running_mean and running_var"),
    ("nn.batch_norm(m[0], m[0], m[0])", ValueError, r"shape \(3,\)"),
    ("nn.batch_norm(m[:1], None, None, training=True)", ValueError, "two or more"),
    ("nn.batch_norm(m, m[0], [1, 1, 1], training=True)", TypeError, "in place"),
    ("nn.dropout(m, 1.5)", ValueError, "1.5"),
    ("nn.seed(-1)", ValueError, "-1"),
    ("nn.conv2d(m, w)", ValueError, r"shape \(2, 3\)"),
    ("nn.conv2d(x, m)", ValueError, "weight of shape"),
    ("nn.conv2d(x, w, groups=2)", ValueError, "needs 8 input channels, found 4"),
    ("nn.conv2d(x, w, groups=4)", ValueError, "6 filters into 4 groups"),
    ("nn.conv2d(x, w, m[0])", ValueError, r"bias of shape \(6,\)"),
    ("nn.conv2d(x, w, stride=0)", ValueError, "stride"),
    ("nn.conv2d(x, w, stride=1.5)", TypeError, "stride"),
    ("nn.conv2d(x, w, padding=(1, 1, 1))", ValueError, "padding"),
    ("nn.conv2d(x, w, padding='full')", ValueError, "'full'"),
    ("nn.conv2d(x, w, padding='same', stride=2)", ValueError, "stride of 1"),
    ("nn.conv2d(x, w, dilation=3)", ValueError, r"\(7, 7\) does not fit .* \(5, 5\)"),
    ("nn.max_pool2d(x, 2, padding=2)", ValueError, "more than half"),
    ("nn.avg_pool2d(x, 6)", ValueError, "does not fit"),
    ("nn.avg_pool2d(x, 2, divisor_override=0)", ValueError, "divisor_override"),
    ("nn.attention(m, m.T, m)", ValueError, r"\(2, 3\), \(3, 2\) and \(2, 3\)"),
    ("nn.attention(m, m, m, m)", ValueError, r"\(2, 3\) does not broadcast to \(2, 2\)"),
    ("nn.attention(m, m, m, [0, 1])", TypeError, "bool or floating"),
]


@pytest.mark.parametrize(("call", "error", "words"), ERRORS)
def test_a_bad_argument_is_named_and_changes_nothing(call, error, words):
    arrays = {"m": plait.ones((2, 3)), "x": plait.ones((2, 4, 5, 5)), "w": plait.ones((6, 4, 3, 3))}
    with pytest.raises(error, match=words):
        eval(call, {"nn": nn}, arrays)
    assert all((array == 1).all() for array in arrays.values())
