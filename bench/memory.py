"""Each workload's peak memory beside NumPy's, and how much of the memory's bandwidth plait uses.

Peak memory is how far a fresh process's resident set grows, beyond the inputs, over a few calls. So
it counts results, temporaries, cached buffers, stacks and code alike. The bandwidth is measured
with NumPy on every CPU. A workload whose arrays partly stay in the cache can exceed it.
"""

import argparse
import ctypes
import functools
import multiprocessing
import re
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import numpy
from libraries import OURS, PEERS, Unsupported
from measuring import Call, best_seconds, mean_seconds, print_table
from workloads import WORKLOADS

import plait

MEMORY_BOUND = ("chain", "softmax", "layer_norm", "heat")
CALLS = 3  # A cache of buffers fills only after the first.
WARM_UP_SECONDS = 1.0  # Long enough for hot loops to be compiled.
ROUND_SECONDS = 0.2
MEGA, GIGA = 1e6, 1e9

# How many arrays each one reads or writes, and what it does to one CPU's part of them.
PROBES: dict[str, tuple[int, Callable[..., object]]] = {
    "read": (1, lambda a, b, c: a.max()),
    "copy": (2, lambda a, b, c: numpy.copyto(b, a)),
    "add": (3, lambda a, b, c: numpy.add(a, b, out=c)),
}


def prepare(library: str, workload: str) -> Call:
    lib = (OURS | PEERS)[library]()
    function, inputs = WORKLOADS[workload](lib)
    arguments = [lib.convert(a) for a in inputs]
    return lambda: lib.finish([function(*arguments)])


def status_bytes(field: str) -> int:
    [kibibytes] = re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(kibibytes) * 1024


def resident_growth(library: str, workload: str) -> int | None:
    try:
        call = prepare(library, workload)
    except Unsupported:
        return None
    # What was freed in making the inputs would otherwise be used again unseen.
    plait.device("cpu").empty_cache()
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # Resets VmHWM, the peak.
    before = status_bytes("VmRSS")
    for _ in range(CALLS):
        call()
    return status_bytes("VmHWM") - before


def peak_memory(workload: str) -> list[str]:
    fresh = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, fresh, max_tasks_per_child=1) as processes:
        theirs, ours = processes.map(resident_growth, ("numpy", "plait"), [workload] * 2)
    sizes = ["-" if size is None else f"{size / MEGA:.1f}" for size in (theirs, ours)]
    return [workload, *sizes, f"{ours / theirs:.2f}" if ours and theirs else "-"]


def bytes_moved(call: Call) -> int:
    with plait.profile() as profile:
        call()
    return sum(kernel.bytes_read + kernel.bytes_written for kernel in profile.kernels)


def print_bandwidth(workloads: list[str], probe_bytes: int, rounds: int) -> None:
    calls = {name: prepare("plait", name) for name in workloads}
    for call in calls.values():
        mean_seconds(call, WARM_UP_SECONDS)
    moved = {name: bytes_moved(call) for name, call in calls.items()}

    cpus = plait.get_num_threads()
    arrays = numpy.ones((3, cpus, probe_bytes // cpus // 4), numpy.int32)
    with ThreadPoolExecutor(cpus) as threads:

        def on_every_cpu(probe: Callable[..., object]) -> None:
            list(threads.map(probe, *arrays))

        for name, (count, probe) in PROBES.items():
            calls[name] = functools.partial(on_every_cpu, probe)
            moved[name] = count * arrays[0].nbytes
        best = best_seconds(calls, rounds, ROUND_SECONDS)

    rates = {name: moved[name] / best[name] for name in calls}
    bandwidth = max(rates[name] for name in PROBES)
    print_table(
        f"Bytes read and written on {cpus} CPUs, as a share of the fastest of NumPy's three rates",
        ["Program", "MB per call", "GB/s", "Share"],
        (
            [
                f"NumPy's {name}" if name in PROBES else name,
                f"{moved[name] / MEGA:.0f}",
                f"{rate / GIGA:.1f}",
                f"{rate / bandwidth:.0%}",
            ]
            for name, rate in rates.items()
        ),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="workloads to run (default: all)")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument(
        "--megabytes", type=int, default=512, help="of each array that measures the bandwidth"
    )
    options = parser.parse_args()
    if unknown := set(options.names) - set(WORKLOADS):
        parser.error(f"no such workload: {', '.join(sorted(unknown))}")
    names = options.names or list(WORKLOADS)
    print_table(
        "Peak memory beyond the inputs",
        ["Workload", "NumPy (MB)", "plait (MB)", "plait / NumPy"],
        map(peak_memory, names),
    )
    memory_bound = [name for name in names if name in MEMORY_BOUND]
    print_bandwidth(memory_bound, int(options.megabytes * MEGA), options.rounds)


if __name__ == "__main__":
    main()
