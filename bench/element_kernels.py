"""Times users' kernels between two built-in operations, against the same formulas built in."""

import argparse
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy
from measuring import best_seconds, mean_seconds, print_table

import plait

Formula = Callable[[Any], Any]

smooth = plait.ElementwiseKernel("T x, T k", "T y", "y = k * x * x * (3 - 2 * x);")
mish = plait.ElementwiseKernel("T x", "T y", "y = x * tanh(log1p(exp(x)));")
l2 = plait.ReductionKernel("T x", "T y", "x * x", "a + b", "y = sqrt(a)", "0")

PAIRS: dict[str, tuple[Formula, Formula]] = {
    "polynomial": (lambda x: smooth(x, 2), lambda x: 2 * x * x * (3 - 2 * x)),
    "three maths functions": (mish, lambda x: x * plait.tanh(plait.log1p(plait.exp(x)))),
    "norm of each row": (lambda x: l2(x, axis=1), lambda x: plait.sqrt(plait.sum(x * x, axis=1))),
}


def run(formula: Formula, x: Any) -> None:
    plait.eval(formula(x * 0.5) + 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=0.05, help="for each timing")
    options = parser.parse_args()
    rows = []
    for name, (kernel, built_in) in PAIRS.items():
        for count in (200, 8000):
            x = plait.array(numpy.random.default_rng(0).random((count, 1000), "float32"))
            calls = {"kernel": partial(run, kernel, x), "built in": partial(run, built_in, x)}
            for call in calls.values():
                mean_seconds(call, 20 * options.seconds)  # Hot loops get compiled meanwhile.
            best = best_seconds(calls, rounds=7, seconds=options.seconds)
            times = [f"{1e6 * seconds:.0f}" for seconds in best.values()]
            rows.append([name, f"{x.size:,}", *times, f"{best['kernel'] / best['built in']:.2f}"])
    print_table("float32", ["Formula", "Elements", "Kernel, µs", "Built in, µs", "Ratio"], rows)


if __name__ == "__main__":
    main()
