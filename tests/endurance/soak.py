"""Runs mixed work on several threads, checks it against NumPy, and fails if anything grows.

The time is cut into rounds, each with new threads. Between rounds, when no work is in flight and
plait's cache of freed buffers has been emptied, it measures what the process holds. The first third
is a warm-up, in which bounded caches fill; they need a minute or two. A leak lifts even the lowest
measure of the last sixth above the highest of the warm-up, which noise doesn't.
"""

import argparse
import ctypes
import gc
import mmap
import os
import sys
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy

import plait
from endurance.jobs import JOBS, lasting_gradient
from laziness import machine

MIB = 2**20

# How much each measure may rise. Loops that become hot late are compiled and loaded late.
ALLOWANCES = {
    "resident MiB": 24,
    "malloc KiB": 4096,
    "array KiB": 0,
    "Python objects": 500,
    "threads": 0,
    "descriptors": 0,
    "mappings": 200,
    "queued calls": 0,
}


class MallocStatistics(ctypes.Structure):
    """glibc's `mallinfo2`."""

    NAMES = "arena ordblks smblks hblks hblkhd usmblks fsmblks uordblks fordblks keepcost"
    _fields_ = [(name, ctypes.c_size_t) for name in NAMES.split()]


def keep_no_free_pages():
    """glibc leaves up to 64 MiB free at the end of each thread's heap, where `malloc_trim` doesn't
    look. Those ends creep up slowly, which would hide a leak or pass for one."""
    library, trim_threshold, mmap_threshold = ctypes.CDLL(None), -1, -3
    if hasattr(library, "mallinfo2"):
        library.mallopt(trim_threshold, MIB)
        library.mallopt(mmap_threshold, 32 * MIB)  # Where it would have settled by itself.


def trim_heap():
    """Returns free pages to the system, and counts the bytes in use, if the C library can."""
    library = ctypes.CDLL(None)
    if not hasattr(library, "mallinfo2"):
        return 0
    library.malloc_trim(0)
    library.mallinfo2.restype = MallocStatistics
    statistics = library.mallinfo2()
    return statistics.uordblks + statistics.hblkhd


def measure():
    plait.synchronize()
    # What these hold is bounded, but varies by more than a slow leak would add.
    lasting_gradient.clear_cache()
    machine.forget_lines()
    gc.collect()
    plait.device("cpu").empty_cache()
    heap, process = trim_heap(), Path("/proc/self")
    return {
        "resident MiB": int((process / "statm").read_text().split()[1]) * mmap.PAGESIZE // MIB,
        "malloc KiB": heap // 1024,
        "array KiB": sum(device.memory().used for device in plait.devices()) // 1024,
        "Python objects": len(gc.get_objects()),
        "threads": len(os.listdir(process / "task")),
        "descriptors": len(os.listdir(process / "fd")),
        "mappings": len((process / "maps").read_text().splitlines()),
        "queued calls": sum(device.queued() for device in plait.devices()),
    }


def growth(history):
    """A complaint for each measure that has grown since the warm-up."""
    warm_up, ending = history[: len(history) // 3], history[-max(len(history) // 6, 1) :]
    for name, allowance in ALLOWANCES.items():
        before, after = max(row[name] for row in warm_up), min(row[name] for row in ending)
        if after > before + allowance:
            yield f"{name} grew from {before:,} to {after:,}"


def work(seed, deadline):
    """Runs every job in a random order, again and again. Returns how many ran."""
    random, count = numpy.random.default_rng(seed), 0
    while time.monotonic() < deadline:
        for job in random.permutation(JOBS):
            job_seed = int(random.integers(2**62))
            try:
                job(numpy.random.default_rng(job_seed))
            except BaseException as error:
                error.add_note(f"In jobs.{job.__name__}(numpy.random.default_rng({job_seed}))")
                raise
            count += 1
    return count


def soak(seconds, rounds, threads, seed):
    """The measures after each round."""
    history, jobs, start = [], 0, time.monotonic()
    print("seconds", "    jobs", *ALLOWANCES, sep="  ")
    for turn in range(rounds):
        deadline = max(start + seconds * (turn + 1) / rounds, time.monotonic() + 0.1)
        with ThreadPoolExecutor(threads) as pool:
            seeds = [(seed, turn, thread) for thread in range(threads)]
            jobs += sum(pool.map(work, seeds, [deadline] * threads))
        history.append(measure())
        cells = (f"{value:>{len(name)},}" for name, value in history[-1].items())
        print(f"{time.monotonic() - start:7.0f}", f"{jobs:8,}", *cells, sep="  ", flush=True)
    return history


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--rounds", type=int, default=60)
    parser.add_argument("--threads", type=int, default=3)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if options.rounds < 3:
        parser.error("there must be 3 rounds or more")
    os.environ["PLAIT_FALLBACK"] = "error"
    warnings.simplefilter("ignore")
    keep_no_free_pages()
    history = soak(options.minutes * 60, options.rounds, options.threads, options.seed)
    if complaints := list(growth(history)):
        sys.exit("\n".join(complaints))
    print("Every result was right, and nothing grew.")


if __name__ == "__main__":
    main()
