"""Programs unlike those in workloads.py, to check that speed carries over to other shapes.

Run them with `race.py --file bench/more_workloads.py`.
"""

from typing import Any

import numpy
from libraries import Library
from workloads import F32, F64, Array, Program, uniform


def random_bytes(shape: tuple[int, ...], end: int) -> numpy.ndarray:
    return numpy.random.default_rng(0).integers(0, end, shape, numpy.uint8)


def column_sum(lib: Library) -> Program:
    xp = lib.xp

    def run(x: Array) -> Any:
        return xp.sum(x, axis=0)

    return run, [uniform((5000, 1200), F32)]


def standardise(lib: Library) -> Program:
    """Each column of a tall table gets mean 0 and variance 1."""
    xp = lib.xp

    def run(x: Array) -> Any:
        centred = x - xp.sum(x, axis=0) / x.shape[0]
        return centred / xp.sqrt(xp.sum(centred * centred, axis=0) / x.shape[0])

    return run, [uniform((40_000, 100), F64, 0, 5)]


def margins(lib: Library) -> Program:
    """Row and column sums of one expression."""
    xp = lib.xp

    def run(a: Array, b: Array) -> Any:
        error = (a - b) ** 2
        return xp.sum(error, axis=1), xp.sum(error, axis=0)

    return run, [uniform((1800, 2500), F32, seed=i) for i in range(2)]


def transposed_add(lib: Library) -> Program:
    def run(a: Array, b: Array) -> Any:
        return a + b.T

    return run, [uniform((1500, 2500), F32), uniform((2500, 1500), F32, seed=1)]


def transposed_copy(lib: Library) -> Program:
    """Flattening makes every library move the elements. The side is a power of two, the worst."""

    def run(x: Array) -> Any:
        return x.T.flatten()

    return run, [uniform((2048, 2048), F32)]


def grey(lib: Library) -> Program:
    """An HD frame of three-byte pixels to one byte each, in fixed point."""
    xp = lib.xp

    def cast(x: Array, dtype: Any) -> Any:
        return x.astype(dtype) if hasattr(x, "astype") else x.to(dtype)

    def run(image: Array) -> Any:
        wide = cast(image, xp.int32)
        return cast((77 * wide[..., 0] + 150 * wide[..., 1] + 29 * wide[..., 2]) >> 8, xp.uint8)

    return run, [random_bytes((1080, 1920, 3), 256)]


def channel_scale(lib: Library) -> Program:
    def run(image: Array, mean: Array, scale: Array) -> Any:
        return (image - mean) * scale

    return run, [uniform((1080, 1920, 3), F32), uniform(3, F32, seed=1), uniform(3, F32, seed=2)]


def unit_vectors(lib: Library, count: int, length: int) -> Program:
    xp = lib.xp

    def run(v: Array) -> Any:
        return v / xp.sqrt(xp.sum(v * v, axis=1))[:, None]

    return run, [uniform((count, length), F32)]


def normalise_3(lib: Library) -> Program:
    return unit_vectors(lib, 1_000_000, 3)


def normalise_12(lib: Library) -> Program:
    return unit_vectors(lib, 300_000, 12)


def polynomial(lib: Library) -> Program:
    """Twenty-four terms of a series by Horner's rule: all arithmetic."""

    def run(x: Array) -> Any:
        total = x / 24
        for k in range(23, 0, -1):
            total = (total + 1 / k) * x
        return total

    return run, [uniform(2_000_000, F64, -0.9, 0.9)]


def stencil_3d(lib: Library) -> Program:
    """The seven-point Laplacian."""

    def run(u: Array) -> Any:
        along_x = u[:-2, 1:-1, 1:-1] + u[2:, 1:-1, 1:-1]
        along_y = u[1:-1, :-2, 1:-1] + u[1:-1, 2:, 1:-1]
        along_z = u[1:-1, 1:-1, :-2] + u[1:-1, 1:-1, 2:]
        return along_x + along_y + along_z - 6 * u[1:-1, 1:-1, 1:-1]

    return run, [uniform((160, 160, 160), F32)]


def life(lib: Library) -> Program:
    """Five generations of Conway's game on a board of bytes."""
    xp, inner = lib.xp, (slice(1, -1), slice(1, -1))

    def run(start: Array) -> Any:
        board = start + 0
        for _ in range(5):
            above = board[:-2, :-2] + board[:-2, 1:-1] + board[:-2, 2:]
            below = board[2:, :-2] + board[2:, 1:-1] + board[2:, 2:]
            count = above + below + board[1:-1, :-2] + board[1:-1, 2:]
            cells = xp.where(count == 3, 1, xp.where(count == 2, board[inner], 0))
            board = lib.assign(board, inner, cells)
        return board

    return run, [random_bytes((2000, 2000), 2)]


def argmax_along(lib: Library, axis: int) -> Program:
    xp = lib.xp

    def run(x: Array) -> Any:
        return xp.argmax(x, axis=axis)

    return run, [uniform((3000, 1500), F32)]


def row_argmax(lib: Library) -> Program:
    return argmax_along(lib, 1)


def column_argmax(lib: Library) -> Program:
    return argmax_along(lib, 0)


def layer_norm_grad(lib: Library) -> Program:
    xp = lib.xp

    def loss(x: Array, gain: Array, bias: Array, upstream: Array) -> Any:
        centred = x - xp.mean(x, axis=-1, keepdims=True)
        spread = xp.sqrt(xp.mean(centred * centred, axis=-1, keepdims=True) + 1e-5)
        return xp.sum((centred / spread * gain + bias) * upstream)

    shapes: list[tuple[int, ...]] = [(3000, 640), (640,), (640,), (3000, 640)]
    return lib.grad(loss, 3), [uniform(shape, F32, seed=i) for i, shape in enumerate(shapes)]


def product(left: tuple[int, ...], right: tuple[int, ...]) -> Program:
    def run(a: Array, b: Array) -> Any:
        return a @ b

    return run, [uniform(left, F32), uniform(right, F32, seed=1)]


def batched_4x4(lib: Library) -> Program:
    return product((100_000, 4, 4), (100_000, 4, 4))


def batched_32x32(lib: Library) -> Program:
    return product((1000, 32, 32), (1000, 32, 32))


def matrix_vector(lib: Library) -> Program:
    return product((3000, 3000), (3000,))


def dense_relu(lib: Library) -> Program:
    xp = lib.xp

    def run(x: Array, weights: Array, bias: Array) -> Any:
        y = x @ weights + bias
        return xp.where(y > 0, y, 0)

    return run, [uniform((1024, 256), F32), uniform((256, 1024), F32, seed=1), uniform(1024, F32)]


def mid_steps(lib: Library) -> Program:
    """A hundred steps of 50,000 van der Pol oscillators, whose state fits in the cache."""

    def run(x: Array, v: Array) -> Any:
        for _ in range(100):
            v = v + 0.01 * (1.5 * (1 - x * x) * v - x)
            x = x + 0.01 * v
        return x, v

    return run, [uniform(50_000, F64, seed=i) for i in range(2)]


WORKLOADS = {
    f.__name__: f
    for f in (
        column_sum,
        standardise,
        margins,
        transposed_add,
        transposed_copy,
        grey,
        channel_scale,
        normalise_3,
        normalise_12,
        polynomial,
        stencil_3d,
        life,
        row_argmax,
        column_argmax,
        layer_norm_grad,
        batched_4x4,
        batched_32x32,
        matrix_vector,
        dense_relu,
        mid_steps,
    )
}
