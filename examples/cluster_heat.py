"""Heat spreads over a grid that is cut into chunks, each a plait array on one of Dask's workers.

Needs dask and distributed. It starts two workers on this machine, unless given a scheduler.
"""

import argparse
import time
from typing import Any

import dask
import dask.array as da
from distributed import Client

import plait

RATE = 0.2  # Above 0.25 the steps are unstable.
WAVES = 8


def diffuse(u: Any, steps: int) -> Any:
    """Each step uses up one cell of the border that came from the neighbouring chunks."""
    for _ in range(steps):
        middle = u[1:-1, 1:-1]
        u = middle + RATE * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:] - 4 * middle)
    return u


def ripples(side: int, chunk: int, backend: str = "plait") -> Any:
    """The first temperatures, in chunks that the workers make."""
    with dask.config.set({"array.backend": backend}):
        wave = da.sin(da.arange(side, chunks=chunk) * (2 * plait.pi * WAVES / side))
    return wave[:, None] * wave


def simulate(u: Any, exchanges: int, steps: int) -> Any:
    """The grid wraps around. Chunks exchange borders wide enough for `steps` steps at a time."""
    for _ in range(exchanges):
        u = u.map_overlap(
            diffuse, depth=steps, boundary="periodic", trim=False, chunks=u.chunks, steps=steps
        )
    return u


def connect(scheduler: str | None) -> Any:
    if scheduler:
        return Client(scheduler)
    return Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scheduler", help="the address of a cluster's scheduler")
    parser.add_argument("--side", type=int, default=4096)
    parser.add_argument("--chunk", type=int, default=2048)
    parser.add_argument("--exchanges", type=int, default=5)
    parser.add_argument("--steps", type=int, default=8, help="between exchanges")
    options = parser.parse_args()

    with connect(options.scheduler):
        start = time.perf_counter()
        first = ripples(options.side, options.chunk)
        last = simulate(first, options.exchanges, options.steps)
        # These ripples keep their shape, and shrink by the same factor at each step.
        factor = 1 - 8 * RATE * plait.sin(plait.pi * WAVES / options.side) ** 2
        exact = first * float(factor) ** (options.exchanges * options.steps)
        error = abs(last - exact).max().compute()
        print(f"{options.exchanges * options.steps} steps in {time.perf_counter() - start:.2f} s")
        print(f"Largest difference from the exact solution: {error:.1e}")


if __name__ == "__main__":
    main()
