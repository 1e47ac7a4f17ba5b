"""Seeded random keys of every kind select, write and fail as they do in NumPy."""

import random

import numpy
import pytest

import plait
from harness import assert_same, outcome, quietly, ramp

ROUNDS = 400


def integers(rng, shape, extent):
    reach = extent + (rng.random() < 0.05)
    draws = [rng.randint(-reach, max(reach - 1, 0)) for _ in range(numpy.prod(shape, dtype=int))]
    return numpy.array(draws, int).reshape(shape)


def random_positions(rng, extent, length):
    shape = rng.choice([(length,)] * 5 + [(), (1,), (0,), (2, 1), (2, length), (length + 1,)])
    index = integers(rng, shape, extent).astype(rng.choice("llllibQd"[: rng.choice([5, 8])]))
    if index.dtype.kind == "u":
        index %= extent + 1
    return numpy.asfortranarray(index) if index.ndim > 1 and rng.random() < 0.5 else index


def random_mask(rng, shape):
    shape = [extent + (rng.random() < 0.03) for extent in shape[: rng.choice([0, 1, 1, 1, 2, 3])]]
    return integers(rng, shape, 2) > -1


def random_item(rng, shape, length):
    """Something to index the first of these axes with, and how many axes it takes."""
    extent = shape[0] if shape else 1
    match rng.choice("iisssaaaaammmne" if rng.random() < 0.98 else "x"):
        case "i":
            return rng.choice([int, numpy.int16])(integers(rng, (), extent)), 1
        case "s":
            bounds = [rng.choice([None, rng.randint(-extent - 2, extent + 2)]) for _ in "ab"]
            return slice(*bounds, rng.choice([None, None, 2, -1, -3])), 1
        case "a":
            return random_positions(rng, extent, length), 1
        case "m":
            return (mask := random_mask(rng, shape)), mask.ndim
        case "n":
            return None, 0
        case "e":
            return ..., rng.randint(0, len(shape))
    return rng.choice([1.0, "a", [0.0], range(extent), (0, 0), [[0], [0, 0]], [slice(1)], 2**70]), 1


def random_key(rng, shape):
    items, length = [], rng.randint(1, 4)
    while (shape and rng.random() < 0.85) or rng.random() < 0.1:
        item, taken = random_item(rng, shape, length)
        items.append(item)
        shape = shape[taken:]
    return items


def spelled(item, xp, form):
    if not isinstance(item, numpy.ndarray):
        return item
    return (xp.array(item), xp.array(item), xp.array(item)[()], item.tolist(), item)[form % 5]


def random_value(rng, shape):
    shape = [rng.choice([n] * 8 + [1, n + 1]) for n in shape[rng.choice([0, 0, 0, 1, 9]) :]]
    shape = [1, *shape] if shape and rng.random() < 0.1 else shape
    return ramp(numpy, *shape, dtype=rng.choice("dddi"), step=5)


def run(xp, seed):
    rng = random.Random(seed)
    shape = [
        rng.choice([0, 1, *[2, 3, 4, 5] * 4]) for _ in range(rng.choice([0, 1, 1, 2, 2, 3, 4]))
    ]
    if shape and rng.random() < 0.1:
        shape[rng.randrange(len(shape))] = 300
    view = rng.choice(["m", "m", "m", "m.T", "m[..., ::-1]", "m[::2]"]) if shape else "m"
    m = ramp(xp, *shape)
    a = eval(view, {"m": m})
    items = random_key(rng, a.shape)
    form = rng.randrange(5)
    key = tuple(spelled(item, xp, form + i) for i, item in enumerate(items))
    key = key[0] if len(key) == 1 and rng.random() < 0.8 else key

    read = outcome(a.__getitem__, key)
    failed = isinstance(read, type)
    steps = (
        None if failed or not read.size else numpy.array(read.strides)[numpy.array(read.shape) > 1]
    )
    before = m + 1
    value = spelled(random_value(rng, () if failed else read.shape), xp, rng.randrange(5))
    written = outcome(a.__setitem__, key, value)
    return {
        "read": read,
        "strides": steps,
        "written": written,
        "after": m,
        "before": before,
        "scalar": xp.isscalar(read),
    }


@pytest.mark.parametrize("batch", range(8))
def test_random_keys_do_what_they_do_in_numpy(batch):
    for seed in range(batch * ROUNDS, (batch + 1) * ROUNDS):
        with quietly():
            assert_same(run(plait, seed), run(numpy, seed), path=f"seed {seed}")
