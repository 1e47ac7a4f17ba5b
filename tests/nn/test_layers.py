"""Each layer against its definition: values, types, derivatives, `vmap` and `jit`."""

import numpy
import pytest

import plait
from harness import assert_same, eager
from nn import references

IMAGES = (3, 4, 7, 6)
LABELS = numpy.array([2, 0, 4, 4, 1, 3])
CLASS_WEIGHTS = numpy.array([0.5, 1, 2, 3, 0.25])
HEADS = (2, 3, 4, 5), (2, 3, 6, 5), (2, 3, 6, 7)
VISIBLE = numpy.arange(24).reshape(4, 6) % 5 != 1

# A call, then the shapes of its differentiable arguments a, b and c.
CASES = [
    ("nn.relu(a)", (5, 7)),
    ("nn.sigmoid(a)", (5, 7)),
    ("nn.silu(a)", (5, 7)),
    ("nn.gelu(a)", (50, 170)),
    ("nn.gelu(a, approximate='tanh')", (5, 7)),
    ("nn.softplus(a)", ()),
    ("nn.softplus(a, beta=2.5, threshold=1)", (5, 7)),
    ("nn.softmax(a)", (70, 130)),
    ("nn.softmax(a, dim=1)", (3, 4, 5)),
    ("nn.log_softmax(a)", (3, 4, 5)),
    ("nn.log_softmax(a, 0)", (130, 70)),
    ("nn.logsumexp(a)", (3, 4)),
    ("nn.logsumexp(a, 1)", (3, 4, 5)),
    ("nn.logsumexp(a, (0, 2), keepdim=True)", (3, 4, 5)),
    ("nn.cross_entropy(a, LABELS)", (6, 5)),
    ("nn.cross_entropy(a, LABELS[0])", (5,)),
    ("nn.cross_entropy(a, LABELS, ignore_index=4, reduction='sum')", (6, 5)),
    ("nn.cross_entropy(a, LABELS - 1, CLASS_WEIGHTS, ignore_index=-1)", (6, 5)),
    ("nn.cross_entropy(a, LABELS, b * b, ignore_index=0, label_smoothing=0.2)", (6, 5), (5,)),
    ("nn.cross_entropy(a, LABELS.reshape(2, 1, 3), reduction='none')", (2, 5, 1, 3)),
    ("nn.cross_entropy(a, nn.softmax(b))", (6, 5), (6, 5)),
    ("nn.cross_entropy(a, b * b, CLASS_WEIGHTS, label_smoothing=0.1)", (2, 5, 3), (2, 5, 3)),
    ("nn.linear(a, b, c)", (3, 4, 5), (6, 5), (6,)),
    ("nn.linear(a, b)", (5,), (5,)),
    ("nn.layer_norm(a, 130)", (70, 130)),
    ("nn.layer_norm(a, (4, 5), b, c, eps=0.1)", (3, 4, 5), (4, 5), (4, 5)),
    ("nn.batch_norm(a, None, None, training=True)", (6, 4)),
    ("nn.batch_norm(a, None, None, b, c, training=True)", IMAGES, (4,), (4,)),
    ("nn.batch_norm(a, CLASS_WEIGHTS - 1, CLASS_WEIGHTS, b, c, eps=0.1)", (3, 5, 2), (5,), (5,)),
    ("nn.conv2d(a, b)", IMAGES, (5, 4, 3, 2)),
    ("nn.conv2d(a, b, c, padding=1)", (17, 8, 9, 8), (6, 8, 3, 3), (6,)),
    ("nn.conv2d(a, b, c, (2, 1), (1, 2), (1, 2), 2)", IMAGES, (6, 2, 3, 2), (6,)),
    ("nn.conv2d(a, b, stride=3, padding=4, groups=4)", IMAGES, (8, 1, 2, 3)),
    ("nn.conv2d(a, b, padding='same', dilation=(1, 3))", IMAGES, (5, 4, 4, 2)),
    ("nn.conv2d(a, b, c, stride=2, padding='valid')", IMAGES[1:], (5, 4, 2, 2), (5,)),
    ("nn.conv2d(a, b)", IMAGES, (5, 4, 1, 1)),
    ("nn.conv2d(a, b)", IMAGES, (5, 4, 7, 6)),
    ("nn.max_pool2d(a, 2)", (17, 8, 9, 8)),
    ("nn.max_pool2d(a, (3, 2), (2, 1), 1)", IMAGES),
    ("nn.max_pool2d(a, 2, 3, dilation=2, ceil_mode=True)", IMAGES[1:]),
    ("nn.max_pool2d(a, 2, padding=1, ceil_mode=True)", IMAGES),
    ("nn.avg_pool2d(a, (2, 3))", (17, 8, 9, 8)),
    ("nn.avg_pool2d(a, 3, 2, 1)", IMAGES[1:]),
    ("nn.avg_pool2d(a, 3, 2, 1, ceil_mode=True)", IMAGES),
    ("nn.avg_pool2d(a, 4, 3, (2, 1), True, count_include_pad=False)", IMAGES),
    ("nn.avg_pool2d(a, 2, ceil_mode=True, divisor_override=3)", IMAGES),
    ("nn.attention(a, b, c)", *HEADS),
    ("nn.attention(a, b, c, is_causal=True, scale=0.3)", *HEADS),
    ("nn.attention(a, b, c, attn_mask=VISIBLE)", *HEADS),
    ("nn.attention(a, b, b, attn_mask=c)", (2, 3, 4, 5), (2, 1, 6, 5), (3, 1, 6)),
]

every_case = pytest.mark.parametrize("case", CASES, ids=[case[0] for case in CASES])


def function(case, nn):
    names = ", ".join("abc"[: len(case) - 1])
    return eval(f"lambda {names}: {case[0]}", globals() | {"nn": nn})


def arguments(case, seed=0, batch=()):
    random = numpy.random.default_rng(seed)
    return tuple(random.normal(size=batch + shape) for shape in case[1:])


def ours(arrays, dtype=None):
    return tuple(plait.array(array, dtype) for array in arrays)


def along(f, point, direction):
    """The restriction of `f` to a line."""
    return lambda t: f(*(x + t * v for x, v in zip(point, direction, strict=True)))


def slope(line, step=1e-6):
    return (line(step) - line(-step)) / (2 * step)


def test_every_layer_has_a_case():
    tested = {case[0].partition("(")[0].removeprefix("nn.") for case in CASES}
    assert set(plait.nn.__all__) - tested == {"dropout", "seed"}


@every_case
@pytest.mark.parametrize("is_eager", [False, True])
def test_values_follow_the_definition(case, is_eager):
    point = arguments(case)
    with eager(is_eager), plait.profile() as profile:
        got = function(case, plait.nn)(*ours(point))
    assert_same(got, function(case, references)(*point), atol=1e-12, signed_zero=False)
    assert profile.fallbacks == []


@every_case
@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 1e-5), ("float16", 1e-2)])
def test_narrow_floats_keep_their_type(case, dtype, tolerance):
    point = [x.astype(dtype) for x in arguments(case)]
    want = function(case, references)(*(x.astype(float) for x in point)).astype(dtype)
    got = function(case, plait.nn)(*ours(point))
    assert_same(got, want, rtol=tolerance, atol=tolerance, signed_zero=False)


@every_case
def test_both_modes_match_finite_differences(case):
    f, point, direction = function(case, plait.nn), arguments(case), arguments(case, seed=1)
    want = slope(along(function(case, references), point, direction))
    tangent = plait.jvp(f, ours(point), ours(direction))[1]
    assert_same(tangent, want, rtol=1e-6, atol=1e-6, signed_zero=False)

    weights = numpy.random.default_rng(2).normal(size=want.shape)
    gradients = plait.vjp(f, *ours(point))[1](plait.array(weights))
    got = sum(float((g * v).sum()) for g, v in zip(gradients, direction, strict=True))
    assert got == pytest.approx((weights * want).sum(), rel=1e-6, abs=1e-6)


@every_case
def test_second_derivatives_match_finite_differences_of_the_first(case):
    line = along(function(case, plait.nn), ours(arguments(case)), ours(arguments(case, seed=1)))
    first = plait.grad(lambda t: plait.sin(line(t)).sum())
    assert float(plait.grad(first)(0.0)) == pytest.approx(float(slope(first)), rel=1e-5, abs=1e-6)


@every_case
def test_vmap_equals_a_loop(case):
    batch = arguments(case, batch=(2,))
    want = numpy.stack([function(case, references)(*point) for point in zip(*batch, strict=True)])
    got = plait.vmap(function(case, plait.nn))(*ours(batch))
    assert_same(got, want, atol=1e-12, signed_zero=False)


@every_case
def test_a_jitted_gradient_equals_a_plain_one(case):
    f = function(case, plait.nn)
    plain = plait.value_and_grad(lambda point: plait.sin(f(*point)).sum())
    jitted = plait.jit(plain)
    for seed in range(3):
        point = ours(arguments(case, seed))
        assert_same(jitted(point), plain(point), rtol=1e-12, atol=1e-12, signed_zero=False)
