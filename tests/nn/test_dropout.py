"""Dropout's statistics, and its stream under each transform."""

import numpy
import pytest

import plait
from harness import LARGE, assert_same, eager, threads
from plait import nn


def masks(drop, count=3, seed=5, size=LARGE):
    nn.seed(seed)
    return [numpy.array(drop(plait.ones(size))) for _ in range(count)]


@pytest.mark.parametrize("p", [0.1, 0.5, 0.9])
def test_a_share_p_is_dropped_and_the_mean_is_kept(p):
    (y,) = masks(lambda x: nn.dropout(x, p), count=1)
    assert set(y) == {0, 1 / (1 - p)}
    assert (y == 0).mean() == pytest.approx(p, abs=0.007)


def test_calls_seeds_and_neighbours_are_uncorrelated():
    first, second = masks(nn.dropout, count=2)
    others = [second, numpy.roll(first, 1), *masks(nn.dropout, count=2, seed=6)]
    assert abs(numpy.corrcoef([first, *others]) - numpy.eye(5)).max() < 0.015


def test_a_seed_fixes_the_masks_however_they_are_computed():
    with threads(1), eager():
        want = masks(nn.dropout)
    assert_same(masks(nn.dropout), want)


@pytest.mark.parametrize("size", [100, LARGE])
def test_jit_draws_what_plain_calls_would(size):
    def twice(x):
        return nn.dropout(x) + 10 * nn.dropout(x)

    jitted = plait.jit(twice)
    for seed in (1, 2):
        assert_same(masks(jitted, seed=seed, size=size), masks(twice, seed=seed, size=size))


def test_the_probability_may_be_an_input_of_jit():
    def run(drop):
        nn.seed(3)
        return [drop(plait.ones(100, "float32"), p) for p in (0.3, 0.0, 1.0, 0.7)]

    assert_same(run(plait.jit(nn.dropout)), run(nn.dropout))


def test_the_gradient_has_the_mask_of_the_forward_pass():
    assert_same(masks(plait.grad(lambda x: nn.dropout(x).sum())), masks(nn.dropout))


def test_the_examples_under_vmap_share_a_mask():
    (want,) = masks(nn.dropout, count=1, size=100)
    (got,) = masks(plait.vmap(nn.dropout), count=1, size=(3, 100))
    assert_same(got, numpy.tile(want, (3, 1)))


def test_it_fuses_with_its_neighbours():
    x = plait.array(numpy.ones((300, 400), "float32"))
    with eager(False), plait.profile() as profile:
        y = nn.dropout(nn.relu(x)) + 1
        plait.eval(y)
    assert y.dtype == "float32"
    assert sum(kernel.shape != () for kernel in profile.kernels) == 1


def test_the_ends_of_the_range_and_evaluation():
    x = plait.array([1, numpy.inf])
    assert_same(nn.dropout(x, 1), numpy.zeros(2))
    assert_same(nn.dropout(x, 0), x)
    assert_same(nn.dropout(x, training=False), x)


def test_attention_drops_its_weights():
    blank, identity = plait.zeros((64, 1)), plait.eye(64)
    nn.seed(0)
    weights = numpy.array(nn.attention(blank, blank, identity, dropout_p=0.75))
    assert set(weights.flat) == {0, 4 / 64}
    assert (weights == 0).mean() == pytest.approx(0.75, abs=0.03)
