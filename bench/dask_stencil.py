"""Times the job of examples/cluster_heat.py on plait's chunks and on NumPy's.

Both run on one cluster of two workers, with one thread each and Dask's default settings. A time is
from building the graph until the last chunk is in a worker's memory. The two take turns, the best
round counts, and their results must be equal.
"""

import argparse
import runpy
import time
from pathlib import Path
from typing import Any

from distributed import wait
from measuring import print_table

heat = runpy.run_path(str(Path(__file__).parents[1] / "examples/cluster_heat.py"))

BACKENDS = ("numpy", "plait")
STEPS_PER_EXCHANGE = (8, 1)


def finished(array: Any) -> Any:
    array = array.persist()
    wait(array)
    return array


def compare(grids: list[Any], exchanges: int, steps: int, rounds: int) -> list[str]:
    best = [float("inf")] * len(grids)
    for _ in range(rounds):
        results = []
        for place, grid in enumerate(grids):
            # Dask would reuse the chunks of an earlier round that it has not yet freed.
            fresh = finished(grid.map_blocks(lambda chunk: chunk, name=f"grid-{time.time_ns()}"))
            start = time.perf_counter()
            results.append(finished(heat["simulate"](fresh, exchanges, steps)))
            best[place] = min(best[place], time.perf_counter() - start)
    kinds = tuple(type(result[:1, :1].compute()).__module__ for result in results)
    assert kinds == BACKENDS, f"the chunks came from {kinds}"
    difference = abs(results[0] - results[1]).max().compute()
    assert difference < 1e-12, f"the results differ by {difference}"
    theirs, ours = best
    return [str(steps), f"{theirs:.2f}", f"{ours:.2f}", f"{theirs / ours:.1f}x"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scheduler", help="the address of another cluster's scheduler")
    parser.add_argument("--side", type=int, default=4096)
    parser.add_argument("--chunk", type=int, default=2048)
    parser.add_argument("--exchanges", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()

    with heat["connect"](options.scheduler):
        grids = [finished(heat["ripples"](options.side, options.chunk, name)) for name in BACKENDS]
        print_table(
            f"Heat on {options.side} x {options.side} float64, in chunks of side {options.chunk},"
            f" for {options.exchanges} exchanges of borders",
            ["Steps per exchange", "NumPy's chunks, s", "plait's chunks, s", "Ratio"],
            [compare(grids, options.exchanges, n, options.rounds) for n in STEPS_PER_EXCHANGE],
        )


if __name__ == "__main__":
    main()
