"""Runs one NumPy simulation under NumPy and under plait, and compares the times and the results."""

import argparse
import runpy
import sys
import time
from pathlib import Path
from types import ModuleType

import numpy

import plait

SHADES = " .:-=+*#%@"
PICTURE_ROWS, PICTURE_COLUMNS = 24, 60


def run(module: ModuleType, side: int, steps: int) -> tuple[numpy.ndarray, float]:
    """The result of gray_scott.py with `module` as its `np`, and the seconds that it took."""
    simulate = runpy.run_path(str(Path(__file__).with_name("gray_scott.py")))["simulate"]
    simulate.__globals__["np"] = module
    start = time.perf_counter()
    result = numpy.asarray(simulate(side, steps))
    return result, time.perf_counter() - start


def picture(grid: numpy.ndarray) -> str:
    rows, columns = (numpy.arange(n) * len(grid) // n for n in (PICTURE_ROWS, PICTURE_COLUMNS))
    levels = grid[rows[:, None], columns] / (grid.max() or 1) * (len(SHADES) - 1)
    return "\n".join("".join(SHADES[round(level)] for level in row) for row in levels)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=600, help="cells along each side of the grid")
    parser.add_argument("--steps", type=int, default=500)
    options = parser.parse_args()
    side, steps = options.side, options.steps

    print(f"Gray-Scott reaction-diffusion, {side} by {side} cells, {steps} steps", flush=True)
    want, numpy_seconds = run(numpy, side, steps)
    got, plait_seconds = run(plait, side, steps)
    print(f"\n{picture(got[:300, :300])}\n")
    print(f"import numpy as np  {numpy_seconds:6.2f} s")
    print(f"import plait as np  {plait_seconds:6.2f} s   {numpy_seconds / plait_seconds:.1f}x")
    if numpy.array_equal(got, want):
        print("The results agree in every cell, exactly.")
        return 0
    print(f"The results DIFFER, by up to {abs(got - want).max():.3g}.")
    return 1


if __name__ == "__main__":
    sys.exit(main())
