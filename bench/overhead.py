"""The cost of one small operation, beside NumPy in the same process: overhead.py [MODULE]

Each statement that makes an array also reads an element of it, so that work can't be left pending.
"""

import importlib
import statistics
import sys
import timeit
from types import ModuleType

import numpy

STATEMENTS = [
    "(v + v)[0]",
    "(v * 2.0 + 1.0)[0]",
    "xp.exp(v)[0]",
    "(k * k + k)[0]",
    "v += 0.0",
    "v[1:-1]",
    "m[2, 3]",
    "m[2, 3] = 1.5",
    "m[2, 3] * m[3, 2] + 1.0",
    "m[1, :] = m[2, :] * 0.5",
    "float(v.sum())",
    "float(v @ v)",
    "xp.zeros(16)[0]",
]
SETUP = "v, k, m = xp.linspace(0.0, 1.0, 16), xp.linspace(0.0, 1.0, 1000), xp.ones((8, 8))"
CALLS, ROUNDS = 2000, 7


def nanoseconds(xp: ModuleType, statement: str) -> float:
    times = timeit.repeat(statement, SETUP, globals={"xp": xp}, number=CALLS, repeat=3)
    return min(times) / CALLS * 1e9


def main(name: str = "plait") -> None:
    module, ratios = importlib.import_module(name), []
    for statement in STATEMENTS:
        rounds = [[nanoseconds(xp, statement) for xp in (numpy, module)] for _ in range(ROUNDS)]
        theirs, ours = map(min, zip(*rounds, strict=True))
        ratios.append(theirs / ours)
        print(f"{statement:28} numpy {theirs:7.0f} ns   {name} {ours:7.0f} ns   {ratios[-1]:5.2f}x")
    mean = statistics.geometric_mean(ratios)
    print(f"speed against NumPy: geomean {mean:.2f} worst {min(ratios):.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
