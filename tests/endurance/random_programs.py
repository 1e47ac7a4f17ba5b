"""Runs random programs under plait and under NumPy, and compares all that they print.

Most are the brief ones of laziness/brief_programs.py. One in 400 is from laziness/programs.py,
which has every dtype, gathers, matrix products, long loops and arrays of up to 300,000 elements.
"""

import argparse
import collections
import multiprocessing
import os
import queue
import sys
import time

import plait
from laziness import brief_programs, machine, programs

FULL_PROGRAM_PERIOD = 400
BATCH = brief_programs.BATCH
HANG_SECONDS = 300
REPORT_SECONDS = 15
SIZE_NAMES = ("small enough to run at once", "deferred and fused", "also threaded")


def generate(seed):
    """The lines of a program, what it prints under NumPy, and its kind."""
    if seed % FULL_PROGRAM_PERIOD == 0:
        return *programs.generate(seed), "full programs"
    lines, printed, size = brief_programs.generate(seed)
    passed = sum(size >= sizes.start for sizes in brief_programs.SIZES)
    return lines, printed, f"brief programs, {SIZE_NAMES[passed - 1]}"


def check_batch(seeds, current):
    """Counts of what ran, and a report of each mismatch."""
    counts, reports = collections.Counter(), []
    plait.set_num_threads(2 + seeds.start // BATCH % 2)
    for seed in seeds:
        current.value = seed
        lines, printed, kind = generate(seed)
        if machine.first_fault(lines, printed):
            reports.append(machine.report(seed, lines))
        counts[kind] += 1
        counts["statements"] += len(lines)
        counts["results compared"] += len(printed)
    return counts, reports


def work(batches, current, results):
    for seeds in batches:
        results.put((len(seeds), *check_batch(seeds, current)))


class Worker:
    """A process whose seed can be read after it has crashed or hung."""

    def __init__(self, batches, results):
        self.current = multiprocessing.RawValue("q", batches[0].start)
        self.process = multiprocessing.Process(
            target=work, args=(batches, self.current, results), daemon=True
        )
        self.process.start()
        self.seed, self.since = None, time.monotonic()

    def exit_if_lost(self):
        if self.seed != self.current.value or self.process.exitcode == 0:
            self.seed, self.since = self.current.value, time.monotonic()
        if self.process.exitcode or time.monotonic() - self.since > HANG_SECONDS:
            fate = f"crashed with status {self.process.exitcode}"
            source = "\n".join([machine.PRELUDE, *generate(self.seed)[0]])
            sys.exit(f"# seed {self.seed} {fate if self.process.exitcode else 'hung'}\n{source}")


def run(seeds, processes):
    """Returns the number of programs that differed."""
    batches = [seeds[start : start + BATCH] for start in range(0, len(seeds), BATCH)]
    results = multiprocessing.Queue()
    workers = [Worker(batches[i::processes], results) for i in range(min(processes, len(batches)))]
    totals, done, mismatches = collections.Counter(), 0, 0
    start = reported = time.monotonic()
    while done < len(seeds):
        try:
            count, counts, reports = results.get(timeout=1)
        except queue.Empty:
            count, counts, reports = 0, {}, []
        for worker in workers:
            worker.exit_if_lost()
        for report in reports:
            print(report, end="\n\n", flush=True)
        totals.update(counts)
        done, mismatches = done + count, mismatches + len(reports)
        if (now := time.monotonic()) - reported > REPORT_SECONDS or done == len(seeds):
            print(f"{done:,} programs, {mismatches} differ, {now - start:.0f} s", flush=True)
            reported = now
    for name, total in sorted(totals.items()):
        print(f"{total:>12,} {name}")
    return mismatches


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=1_000_000)
    parser.add_argument("--seed", type=int, default=0, help="the first program's")
    parser.add_argument("--processes", type=int, default=plait.get_num_threads())
    options = parser.parse_args()
    os.environ["PLAIT_FALLBACK"] = "error"
    return run(range(options.seed, options.seed + options.count), options.processes) > 0


if __name__ == "__main__":
    sys.exit(main())
