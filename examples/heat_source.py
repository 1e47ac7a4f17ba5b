"""Finds where a plate was heated, from noisy thermometers, by differentiating the simulation.

`simulate` is ordinary NumPy that updates its grid in place. Needs matplotlib.
"""

import argparse
import time
from pathlib import Path

import numpy
from matplotlib.figure import Figure

import plait as np
from plait import optim

DIFFUSION = 0.2  # The explicit scheme is stable up to 0.25.
THERMOMETERS = np.s_[1:-1:3, 1:-1:3]
SMOOTHING = 1.0  # The data can't settle detail finer than the thermometers' spacing; this does.
REPORTS = 10


def simulate(source: np.ndarray, steps: int) -> np.ndarray:
    """The temperature of a plate that starts cold, and whose edges stay cold."""
    u = np.zeros_like(source)
    for _ in range(steps):
        flow = u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:] - 4 * u[1:-1, 1:-1]
        u[1:-1, 1:-1] += DIFFUSION * flow + source[1:-1, 1:-1]
    return u


def hidden_source(side: int) -> np.ndarray:
    """A ring and two spots."""
    x = np.linspace(0, 1, side)

    def glow(across: float, down: float, radius: float, width: float) -> np.ndarray:
        distance = np.hypot(x - across, x[:, None] - down)
        return np.exp(-(((distance - radius) / width) ** 2))

    return 0.7 * glow(0.38, 0.4, 0.2, 0.045) + glow(0.75, 0.75, 0, 0.07) + glow(0.3, 0.8, 0, 0.05)


def recover(readings: np.ndarray, side: int, steps: int, iterations: int) -> np.ndarray:
    """The source that best explains the readings."""

    def loss(source: np.ndarray) -> np.ndarray:
        misfit = simulate(source, steps)[THERMOMETERS] - readings
        down, across = source[1:] - source[:-1], source[:, 1:] - source[:, :-1]
        return (misfit**2).sum() + SMOOTHING * ((down**2).sum() + (across**2).sum())

    optimiser = optim.Adam(lr=0.05)

    @np.jit
    def improve(source: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        value, gradient = np.value_and_grad(loss)(source)
        return np.maximum(optimiser.step(source, gradient), 0), value

    source = np.zeros((side, side))
    for iteration in range(1, iterations + 1):
        source, value = improve(source)
        if iteration == 1 or iteration % max(iterations // REPORTS, 1) == 0:
            print(f"iteration {iteration:4}   loss {value:10.2f}", flush=True)
    return source


def plot(truth: np.ndarray, readings: np.ndarray, found: np.ndarray, path: Path) -> None:
    figure = Figure(figsize=(12, 3.7), layout="constrained")
    panels = [
        ("Hidden source", truth, truth, "heat per step"),
        ("Thermometer readings", readings, readings, "temperature"),
        ("Recovered source", found, truth, "heat per step"),
    ]
    for place, (title, grid, scale, unit) in enumerate(panels, start=1):
        axes = figure.add_subplot(1, len(panels), place, title=title, xticks=[], yticks=[])
        image = axes.imshow(numpy.asarray(grid), "inferno", vmin=0, vmax=float(scale.max()))
        figure.colorbar(image, label=unit)
    figure.savefig(path)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=80, help="cells along each side of the plate")
    parser.add_argument("--steps", type=int, default=200, help="time steps of heating")
    parser.add_argument("--iterations", type=int, default=300, help="steps of the optimiser")
    parser.add_argument("--noise", type=float, default=0.1, help="the thermometers' error")
    parser.add_argument("--out", type=Path, default="heat_source.png", help="where the plot goes")
    options = parser.parse_args()
    if options.side < 3 or min(options.steps, options.iterations) < 1 or options.noise < 0:
        parser.error("expected --side >= 3, --steps >= 1, --iterations >= 1 and --noise >= 0")
    return options


def main() -> None:
    options = parse_options()
    truth = hidden_source(options.side)
    exact = simulate(truth, options.steps)[THERMOMETERS]
    readings = exact + np.random.default_rng(0).normal(0, options.noise, exact.shape)
    print(f"Recovering {truth.size} cells from {readings.size} readings", flush=True)

    start = time.perf_counter()
    found = recover(readings, options.side, options.steps, options.iterations)
    error = np.linalg.norm(found - truth) / np.linalg.norm(truth)
    print(f"Error in the source: {error:.1%}, after {time.perf_counter() - start:.1f} s")
    plot(truth, readings, found, options.out)
    print(f"Saved {options.out}")


if __name__ == "__main__":
    main()
