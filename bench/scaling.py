"""How speed changes with the size of the arrays, and when another process takes a core.

Three programs run on nearly square float32 matrices, beside NumPy in the same process. The
default sizes need about 3 GB of memory.
"""

import argparse
import contextlib
import functools
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy
from measuring import Call, best_seconds, mean_seconds, print_table

import plait

Program = Callable[[Any, Any], Any]

PROGRAMS: dict[str, Program] = {
    "chain": lambda a, b: (a + b) * (a - b) + 0.5 * a,
    "row sum": lambda a, b: a.sum(axis=1),
    "column sum": lambda a, b: a.sum(axis=0),
}
SMALLEST_POWER = 3
CONTENDED_POWERS = range(5, 8)  # Smaller work stays on one thread, and larger hides any stall.
WARM_UP_SECONDS = 0.3  # Long enough for a hot loop to be compiled.
ROUND_SECONDS = 0.05
CONTENDED_ROUND_SECONDS = 0.2  # Many of the scheduler's time slices, so that stalls are counted.

# It ends by itself if this process is killed.
SPIN = f"import os\nprint(flush=True)\nwhile os.getppid() == {os.getpid()}: sum(range(10**5))"


def operands(power: int) -> list[numpy.ndarray]:
    shape = (10 ** (power // 2), 10 ** (power - power // 2))
    return [numpy.random.default_rng(seed).random(shape, numpy.float32) for seed in range(2)]


def warmed_up(program: Program, a: plait.ndarray, b: plait.ndarray) -> Call:
    def call() -> None:
        plait.eval(program(a, b))

    mean_seconds(call, WARM_UP_SECONDS)
    return call


def beside_numpy(power: int, rounds: int) -> list[str]:
    theirs = operands(power)
    ours = [plait.array(x) for x in theirs]
    cells = [f"1e{power}"]
    for name, program in PROGRAMS.items():
        got, want = numpy.array(program(*ours)[-1]), program(*theirs)[-1]
        numpy.testing.assert_allclose(got, want, rtol=1e-4, err_msg=name)
        calls: dict[str, Call] = {
            "numpy": functools.partial(program, *theirs),
            "plait": warmed_up(program, *ours),
        }
        best = best_seconds(calls, rounds, ROUND_SECONDS)
        cells += [f"{best['numpy'] / best['plait']:.2f}x", f"{best['plait'] * 1e9 / 10**power:.3f}"]
    return cells


@contextlib.contextmanager
def two_cpus_with_one_busy() -> Iterator[None]:
    """Confines this process to two CPUs, for good, so that it can't move out of the way."""
    cpus = sorted(os.sched_getaffinity(0))[:2]
    for thread in os.listdir("/proc/self/task"):
        os.sched_setaffinity(int(thread), cpus)
    with subprocess.Popen([sys.executable, "-c", SPIN], stdout=subprocess.PIPE) as child:
        try:
            os.sched_setaffinity(child.pid, cpus[-1:])
            assert child.stdout is not None
            child.stdout.readline()
            yield
        finally:
            child.kill()


def two_threads_over_one(power: int, rounds: int) -> list[str]:
    arrays = [plait.array(x) for x in operands(power)]
    cells = [f"1e{power}"]
    for program in PROGRAMS.values():
        call = warmed_up(program, *arrays)
        times: dict[int, list[float]] = {1: [], 2: []}
        for threads in list(times) * rounds:
            plait.set_num_threads(threads)
            times[threads].append(mean_seconds(call, CONTENDED_ROUND_SECONDS))
        cells.append(f"{min(times[2]) / min(times[1]):.2f}")
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--largest", type=int, default=8, help="go up to 10 to this power")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    powers = range(SMALLEST_POWER, options.largest + 1)
    print_table(
        f"Speed against NumPy on {plait.get_num_threads()} threads, and plait's time per element",
        ["Elements", *(cell for name in PROGRAMS for cell in (name, "ns"))],
        (beside_numpy(power, options.rounds) for power in powers),
    )
    if len(os.sched_getaffinity(0)) < 2:
        print("\nTiming two threads needs two CPUs.")
        return
    with two_cpus_with_one_busy():
        print_table(
            "Time on two threads over time on one, with one of two CPUs kept busy",
            ["Elements", *PROGRAMS],
            (two_threads_over_one(p, options.rounds) for p in powers if p in CONTENDED_POWERS),
        )


if __name__ == "__main__":
    main()
