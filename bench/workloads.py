"""Everyday array programs, each written once and run by every library in race.py.

A workload takes a `Library` and returns the function to time and its NumPy inputs.
"""

from typing import Any

import numpy
from libraries import Function, Library

Array = Any  # Of whichever library is running.
Program = tuple[Function, list[numpy.ndarray]]

F32, F64 = numpy.float32, numpy.float64


def uniform(
    shape: int | tuple[int, ...], dtype: type, low: float = -1, high: float = 1, seed: int = 0
) -> numpy.ndarray:
    return numpy.random.default_rng(seed).uniform(low, high, shape).astype(dtype)


def chain(lib: Library) -> Program:
    """Memory-bound arithmetic over five arrays."""

    def run(a: Array, b: Array, c: Array, d: Array, e: Array) -> Any:
        return a * b + c * d - e

    return run, [uniform(4_000_000, F32, seed=i) for i in range(5)]


def gelu(lib: Library) -> Program:
    xp = lib.xp

    def run(x: Array) -> Any:
        return 0.5 * x * (1 + xp.tanh(0.7978845608 * (x + 0.044715 * x * x * x)))

    return run, [uniform((2048, 2048), F32, -4, 4)]


def black_scholes(lib: Library) -> Program:
    """Call and put prices, with the five-term approximation of the normal distribution."""
    xp = lib.xp

    def cdf(d: Array) -> Any:
        k = 1 / (1 + 0.2316419 * xp.abs(d))
        series = k * (
            0.31938153
            + k * (-0.356563782 + k * (1.781477937 + k * (-1.821255978 + k * 1.330274429)))
        )
        tail = 0.3989422804014327 * xp.exp(-0.5 * d * d) * series
        return xp.where(d > 0, 1 - tail, tail)

    def run(spot: Array, strike: Array, years: Array) -> Any:
        spread = 0.3 * xp.sqrt(years)
        d1 = (xp.log(spot / strike) + 0.065 * years) / spread
        discounted = strike * xp.exp(-0.02 * years)
        call = spot * cdf(d1) - discounted * cdf(d1 - spread)
        return call, call - spot + discounted

    n = 1_000_000
    return run, [
        uniform(n, F64, 5, 30, 1),
        uniform(n, F64, 1, 100, 2),
        uniform(n, F64, 0.25, 10, 3),
    ]


def haversine(lib: Library) -> Program:
    xp = lib.xp

    def run(lat1: Array, lon1: Array, lat2: Array, lon2: Array) -> Any:
        a = (
            xp.sin((lat2 - lat1) / 2) ** 2
            + xp.cos(lat1) * xp.cos(lat2) * xp.sin((lon2 - lon1) / 2) ** 2
        )
        return 2 * 6371.0 * xp.arcsin(xp.sqrt(a))

    return run, [uniform(1_000_000, F64, seed=i) for i in range(4)]


def softmax(lib: Library) -> Program:
    xp = lib.xp

    def run(x: Array) -> Any:
        e = xp.exp(x - xp.max(x, axis=-1, keepdims=True))
        return e / xp.sum(e, axis=-1, keepdims=True)

    return run, [uniform((4096, 1000), F32, -8, 8)]


def layer_norm(lib: Library) -> Program:
    xp = lib.xp

    def run(x: Array, gain: Array, bias: Array) -> Any:
        centred = x - xp.mean(x, axis=-1, keepdims=True)
        return (
            centred / xp.sqrt(xp.mean(centred * centred, axis=-1, keepdims=True) + 1e-5) * gain
            + bias
        )

    return run, [uniform((4096, 768), F32), uniform(768, F32, seed=1), uniform(768, F32, seed=2)]


def nbody(lib: Library) -> Program:
    """All-pairs gravity: a broadcast that should never reach memory."""
    xp = lib.xp

    def run(x: Array, y: Array, z: Array, mass: Array) -> Any:
        dx, dy, dz = x[None, :] - x[:, None], y[None, :] - y[:, None], z[None, :] - z[:, None]
        r2 = dx * dx + dy * dy + dz * dz + 0.01
        pull = mass[None, :] / (r2 * xp.sqrt(r2))
        return xp.sum(dx * pull, axis=1), xp.sum(dy * pull, axis=1), xp.sum(dz * pull, axis=1)

    return run, [uniform(2000, F64, 0, 1, i) for i in range(4)]


def nearest_centre(lib: Library) -> Program:
    """The distance step of k-means: a short inner axis."""
    xp = lib.xp

    def run(points: Array, centres: Array) -> Any:
        return xp.min(xp.sum((points[:, None, :] - centres[None, :, :]) ** 2, axis=2), axis=1)

    return run, [uniform((100_000, 3), F32), uniform((32, 3), F32, seed=1)]


def heat(lib: Library) -> Program:
    """Ten steps of a five-point stencil, written in place through slices."""
    inner = (slice(1, -1), slice(1, -1))

    def run(start: Array) -> Any:
        u = start + 0.0
        for _ in range(10):
            u = lib.assign(
                u, inner, 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])
            )
        return u

    return run, [uniform((1000, 1000), F64)]


def broadcast_grad(lib: Library) -> Program:
    """Gradients of broadcast operands: each is a sum over the axes that it was spread along."""
    xp = lib.xp

    def loss(row: Array, column: Array, x: Array) -> Any:
        return xp.sum(xp.tanh(x * row + column) ** 2)

    return lib.grad(loss, 2), [
        uniform((1, 2048), F32),
        uniform((2048, 1), F32, seed=1),
        uniform((2048, 2048), F32, seed=2),
    ]


def mlp_grad(lib: Library) -> Program:
    """One training step's gradients for a 784-512-10 classifier, batch 256."""
    xp = lib.xp

    def loss(w1: Array, b1: Array, w2: Array, b2: Array, x: Array, target: Array) -> Any:
        logits = xp.tanh(x @ w1 + b1) @ w2 + b2
        logits = logits - xp.max(logits, axis=1, keepdims=True)
        return xp.mean(xp.log(xp.sum(xp.exp(logits), axis=1)) - xp.sum(logits * target, axis=1))

    shapes: list[tuple[int, ...]] = [(784, 512), (512,), (512, 10), (10,)]
    weights = [uniform(shape, F32, -0.05, 0.05, i) for i, shape in enumerate(shapes)]
    target = numpy.eye(10, dtype=F32)[numpy.arange(256) % 10]
    return lib.grad(loss, 4), [*weights, uniform((256, 784), F32, seed=9), target]


def tiny_steps(lib: Library) -> Program:
    """Fifty steps of a pendulum on 16 values: all overhead."""
    xp = lib.xp

    def run(angle: Array, speed: Array) -> Any:
        for _ in range(50):
            speed = speed - 0.01 * xp.sin(angle)
            angle = angle + 0.01 * speed
        return angle, speed

    return run, [uniform(16, F64), uniform(16, F64, seed=1)]


WORKLOADS = {
    f.__name__: f
    for f in (
        chain,
        gelu,
        black_scholes,
        haversine,
        softmax,
        layer_norm,
        nbody,
        nearest_centre,
        heat,
        broadcast_grad,
        mlp_grad,
        tiny_steps,
    )
}
