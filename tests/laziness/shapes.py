"""Random shapes that lie on both sides of each size at which plait changes its method."""

import math

# Each range of sizes has a weight, which is lower where programs are slow.
SIZES = {
    range(70): 2,
    range(70, 4000): 1,
    range(4090, 4104): 2,  # Work stops running at once.
    range(4104, 12_000): 10,
    range(12_000, 28_000): 2,
    range(28_000, 42_000): 3,  # Threads join in.
    range(65_000, 70_000): 1,
    range(128_000, 140_000): 1,  # At 1 MiB of float64, buffers are reused in another way.
    range(258_000, 270_000): 0.25,  # The same for float32.
}
LARGEST = 300_000

TINY_LENGTHS = (1, 2, 2, 3, 3, 4)
# Vectors of 16 to 64 bytes, tiles, blocks of a reduction, and the longest row kept in cache.
EDGES = (8, 16, 32, 64, 256, 512, 1024, 2048, 4096, 8192)


def random_length(random, most):
    edges = [edge for edge in EDGES if edge < most]
    if not edges or random.random() < 0.3:
        return random.choice(TINY_LENGTHS)
    return random.choice(edges) + random.choice((-1, 0, 1))


def random_shape(random):
    size = random.choice(random.choices(list(SIZES), list(SIZES.values()))[0])
    ndim = random.choices(range(6), (0.2, 5, 10, 5, 2, 1))[0]
    if ndim == 2 and random.random() < 0.3:
        return (math.isqrt(size) + 1,) * 2  # A square can be mixed with its own transpose.
    shape = []
    for _ in range(ndim - 1):
        shape.append(random_length(random, size // math.prod(shape)))
    if ndim:
        shape.append(-(-size // math.prod(shape)) if random.random() > 0.01 else 0)
    random.shuffle(shape)
    return tuple(shape)


def random_factors(random, size):
    """A shape with the given size."""
    shape = []
    for _ in range(random.randint(0, 3)):
        divisors = [d for d in range(1, 70) if size % d == 0]
        shape.append(random.choice(divisors))
        size //= shape[-1]
    shape.append(size)
    random.shuffle(shape)
    return tuple(shape)


def random_slice(random, length, wanted):
    """The source of a slice that takes `wanted` elements from an axis of `length`."""
    if wanted == 0:
        return "0:0"
    steps = [s for s in (1, 1, 1, 1, 1, -1, 2, -2, 3) if (wanted - 1) * abs(s) < length]
    step = random.choice(steps)
    span = (wanted - 1) * abs(step) + 1
    low = random.choice((0, length - span, random.randint(0, length - span)))
    high = low + span
    if step > 0:
        bounds = f"{low or ''}:{high if high < length else ''}"
    else:
        bounds = f"{high - 1 if high < length else ''}:{low - 1 if low else ''}"
    return bounds if step == 1 else f"{bounds}:{step}"


def random_axes(random, ndim):
    """A value for a reduction's `axis`."""
    if ndim == 0 or random.random() < 0.15:
        return None
    if random.random() < 0.7:
        return random.choice((-1, random.randrange(ndim)))
    return tuple(random.sample(range(ndim), random.randint(1, ndim)))
