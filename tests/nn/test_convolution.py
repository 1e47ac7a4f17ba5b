"""Each method of convolution, on images that lie in memory in each order."""

import numpy
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import plait
from harness import assert_same, run_python, threads
from plait import nn

# The images' shape, the weight's, the stride, and the dilation.
CASES = {
    "several blocks of filters": ((1, 3, 17, 19), (83, 3, 3, 2), 1, 1),
    "several passes of taps": ((2, 70, 23, 22), (17, 70, 3, 3), 2, 1),
    "groups": ((3, 6, 11, 12), (40, 3, 2, 3), 1, 2),
    "few filters": ((1, 5, 19, 17), (2, 5, 3, 3), 1, 1),
    "few windows": ((1, 9, 5, 4), (20, 9, 3, 3), 1, 1),
    "pointwise": ((2, 9, 5, 4), (20, 9, 1, 1), 2, 1),
    "depthwise": ((2, 19, 9, 8), (19, 1, 3, 2), 2, 2),
    "one plane": ((2, 1, 9, 8), (1, 1, 3, 3), 1, 1),
}
# Axes from the outermost in memory.
ORDERS = {"planes": (0, 1, 2, 3), "pixels": (0, 2, 3, 1), "batch innermost": (1, 2, 3, 0)}

every_case = pytest.mark.parametrize("case", CASES.values(), ids=CASES)
every_order = pytest.mark.parametrize("order", ORDERS.values(), ids=ORDERS)


def operands(case, seed=0):
    random = numpy.random.default_rng(seed)
    return tuple(random.normal(size=shape) for shape in (case[0], case[1], case[1][:1]))


def expected(case, x, weight, bias):
    stride, dilation = case[2:]
    reach = (numpy.array(weight.shape[2:]) - 1) * dilation + 1
    windows = sliding_window_view(numpy.pad(x, [(0, 0), (0, 0), (1, 1), (1, 1)]), reach, (2, 3))
    windows = windows[:, :, ::stride, ::stride, ::dilation, ::dilation]
    groups = x.shape[1] // weight.shape[1]
    pairs = zip(numpy.split(windows, groups, 1), numpy.split(weight, groups), strict=True)
    sums = [numpy.einsum("ncyxij,fcij->nfyx", *pair, optimize=True) for pair in pairs]
    return numpy.concatenate(sums, 1) + bias[:, None, None]


def in_order(x, order):
    return plait.array(x).transpose(order).copy().transpose(numpy.argsort(order))


def layer(case, order):
    groups = case[0][1] // case[1][1]
    return lambda x, w, b: nn.conv2d(in_order(x, order), w, b, case[2], 1, case[3], groups)


def check_values(case, order):
    point = operands(case)
    for dtype, tolerance in [("float64", 1e-12), ("float32", 1e-4)]:
        got = layer(case, order)(*(x.astype(dtype) for x in point))
        assert_same(got, expected(case, *point).astype(dtype), atol=tolerance)


@every_case
@every_order
def test_values_follow_the_definition(case, order):
    check_values(case, order)


@pytest.mark.parametrize("isa", ["baseline", "avx2"])
def test_narrower_instruction_sets_agree(isa):
    source = f"""
import sys
sys.path.append({__file__.removesuffix("nn/test_convolution.py")!r})
from nn.test_convolution import CASES, ORDERS, check_values
for case in CASES.values():
    check_values(case, ORDERS["pixels"])
"""
    run_python(source, PLAIT_ISA=isa)


@every_case
@every_order
def test_derivatives_follow_from_linearity(case, order):
    (x, w, b), (dx, dw, db) = operands(case), operands(case, seed=1)
    changes = [expected(case, dx, w, 0 * b), expected(case, x, dw, 0 * b)]
    changes.append(expected(case, x, 0 * w, db))
    f = layer(case, order)
    assert_same(plait.jvp(f, (x, w, b), (dx, dw, db))[1], sum(changes), atol=1e-11)
    assert_same(plait.jvp(lambda b: f(x, w, b), (b,), (db,))[1], changes[2], atol=1e-11)

    weights = numpy.random.default_rng(2).normal(size=changes[0].shape)
    gradients = plait.vjp(f, x, w, b)[1](plait.array(weights))
    got = [float((g * v).sum()) for g, v in zip(gradients, (dx, dw, db), strict=True)]
    assert got == pytest.approx([(weights * change).sum() for change in changes])


@every_case
@pytest.mark.parametrize("mapped", range(3))
def test_vmap_of_any_operand_equals_a_loop(case, mapped):
    points = [list(operands(case)) for _ in range(2)]
    points[1][mapped] = operands(case, seed=1)[mapped]
    arguments, in_axes = list(points[0]), [None] * 3
    arguments[mapped], in_axes[mapped] = numpy.stack([p[mapped] for p in points], -1), -1
    got = plait.jit(plait.vmap(layer(case, ORDERS["pixels"]), tuple(in_axes)))(*arguments)
    assert_same(got, numpy.stack([expected(case, *point) for point in points]), atol=1e-12)


@every_case
def test_threads_change_no_bits(case):
    f = layer(case, ORDERS["pixels"])
    with threads(1):
        want = numpy.array(f(*operands(case)))
    with threads(3):
        assert_same(f(*operands(case)), want)


def test_the_windows_of_a_large_layer_are_not_copied():
    images, filters = (
        in_order(numpy.ones((1, 32, 100, 100)), ORDERS["pixels"]),
        plait.ones((16, 32, 5, 5)),
    )
    plait.eval(images, filters)
    plait._core.reset_peak_memory()
    before = plait._core.memory_use()[0]
    assert float(nn.conv2d(images, filters).min()) == 800
    assert plait._core.memory_use()[2] - before < images.nbytes


def test_images_without_channels_give_the_bias():
    got = nn.conv2d(plait.ones((1, 0, 20, 20)), plait.ones((16, 0, 3, 3)), plait.arange(16.0))
    assert_same(got, numpy.broadcast_to(numpy.arange(16.0)[:, None, None], (1, 16, 18, 18)))


@every_order
def test_pooling_takes_images_in_any_order(order):
    x = numpy.random.default_rng(0).normal(size=(2, 5, 9, 8))
    windows = sliding_window_view(x, (3, 3), (2, 3))[:, :, ::2, ::2]
    assert_same(nn.max_pool2d(in_order(x, order), 3, 2), windows.max((4, 5)))
    assert_same(nn.avg_pool2d(in_order(x, order), 3, 2), windows.mean((4, 5)), atol=1e-14)
