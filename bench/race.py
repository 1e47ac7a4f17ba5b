"""Times plait beside its peers on the same programs, in one run.

Each library runs alone in a fresh process with empty compile caches. The rounds alternate between
libraries, and each keeps its best median. Results are checked against each other before a time
counts. A library that is not installed, or lacks what a workload needs, is reported and left out.
"""

import argparse
import json
import math
import os
import pickle
import runpy
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy
from libraries import OURS, PEERS, Library
from workloads import Program

LIBRARIES = OURS | PEERS
CACHE_VARIABLES = (
    *("PLAIT_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR", "NUMBA_CACHE_DIR", "TMPDIR"),
    *("CUPY_CACHE_DIR", "TRITON_CACHE_DIR", "CUDA_CACHE_PATH", "POCL_CACHE_DIR"),
)
WARM_UP_SECONDS, MEASURE_SECONDS = 1.0, 0.4
SAMPLE_SIZE = 4096
TIMES = ("steady", "first")

Workload = Callable[[Library], Program]
Row = dict[str, Any]  # The TIMES and a "sample" of each result, or else an "error".
Table = dict[str, dict[str, dict[str, float]]]  # Seconds, by workload, library and one of TIMES.


def measure(lib: Library, workload: Workload) -> Row:
    function, inputs = workload(lib)
    function, inputs = lib.compile(function), [lib.convert(a) for a in inputs]

    def call() -> tuple[float, Sequence[Any]]:
        start = time.perf_counter()
        results = function(*inputs)
        results = results if isinstance(results, tuple | list) else (results,)
        lib.finish(results)
        return time.perf_counter() - start, results

    def repeat(seconds: float, at_least: int) -> list[float]:
        times: list[float] = []
        end = time.perf_counter() + seconds
        while len(times) < at_least or time.perf_counter() < end:
            times.append(call()[0])
        return times

    first = call()[0]
    repeat(WARM_UP_SECONDS, 1)
    steady = statistics.median(repeat(MEASURE_SECONDS, 3))
    flat = [lib.fetch(result).ravel() for result in call()[1]]
    sample = [result[:: max(1, result.size // SAMPLE_SIZE) | 1].copy() for result in flat]
    return {"first": first, "steady": steady, "sample": sample}


def work(lib: Library, workloads: dict[str, Workload], out: Path) -> None:
    rows = {}
    for label, workload in workloads.items():
        try:
            rows[label] = measure(lib, workload)
        except Exception as error:
            reason = str(error).strip().partition("\n")[0][:100]
            rows[label] = {"error": f"{type(error).__name__}: {reason}"}
    out.write_bytes(pickle.dumps(rows))


def run_alone(name: str, script_and_arguments: list[str]) -> dict[str, Row]:
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, "rows")
        done = subprocess.run(
            [sys.executable, *script_and_arguments, "--worker", name, "--out", str(out)],
            env=os.environ | dict.fromkeys(CACHE_VARIABLES, scratch) | {"PLAIT_FALLBACK": "error"},
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode:
            reason = done.stderr.strip().rpartition("\n")[2] or done.returncode
            print(f"{name}: left out: {reason}", file=sys.stderr)
            return {}
        return dict(pickle.loads(out.read_bytes()))


def agree(sample: list[numpy.ndarray], reference: list[numpy.ndarray], strict: bool) -> bool:
    """Peers get float32's tolerance and may widen the dtype; plait must do without either."""

    def close(a: numpy.ndarray, b: numpy.ndarray) -> bool:
        if a.shape != b.shape or (strict and a.dtype != b.dtype):
            return False
        tolerance = 1e-10 if strict and b.dtype != numpy.float32 else 1e-4
        return bool(numpy.linalg.norm(a - b) <= tolerance * numpy.linalg.norm(b))

    return len(sample) == len(reference) and all(map(close, sample, reference))


def tabulate(runs: Iterable[tuple[str, dict[str, Row]]], labels: list[str], verbose: bool) -> Table:
    """The best times of the results that are right. The first library sets the reference."""
    table: Table = {label: {} for label in labels}
    references: dict[str, list[numpy.ndarray]] = {}
    for name, rows in runs:
        for label, row in rows.items():
            if "error" in row:
                if name in OURS or verbose:
                    print(f"{name} {label}: left out: {row['error']}", file=sys.stderr)
            elif agree(row["sample"], references.setdefault(label, row["sample"]), name in OURS):
                best = table[label].setdefault(name, {})
                best.update({key: min(row[key], best.get(key, math.inf)) for key in TIMES})
            else:
                print(f"{name} {label}: WRONG RESULT", file=sys.stderr)
    return table


def print_times(table: Table, libs: list[str], key: str) -> None:
    print(f"\n{key + ' (ms)':16}" + "".join(f"{name:>15}" for name in libs))
    for label, row in table.items():
        cells = [f"{row[name][key] * 1e3:.3f}" if name in row else "-" for name in libs]
        print(f"{label:16}" + "".join(f"{cell:>15}" for cell in cells))


def print_speed(table: Table, name: str, key: str) -> None:
    ratios = {
        label: min(row[peer][key] for peer in row if peer in PEERS) / row[name][key]
        for label, row in table.items()
        if name in row and row.keys() & PEERS.keys()
    }
    if ratios:
        worst = min(ratios, key=ratios.__getitem__)
        print(
            f"{name:14} {key:7} geomean {statistics.geometric_mean(ratios.values()):7.3f}"
            f"  worst {ratios[worst]:.3f} ({worst})  on {len(ratios)} of {len(table)}"
        )


def report(table: Table, libs: list[str]) -> None:
    libs = [name for name in libs if any(name in row for row in table.values())]
    for key in TIMES:
        print_times(table, libs, key)
    print("\nspeed against the fastest peer of each workload (above 1 is faster)")
    for name in libs:
        for key in TIMES:
            print_speed(table, name, key)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="workloads to run (default: all)")
    parser.add_argument("--libs", type=lambda text: text.split(","), default=list(LIBRARIES))
    parser.add_argument("--rounds", type=int, default=2)
    default_file = str(Path(__file__).with_name("workloads.py"))
    parser.add_argument("--file", default=default_file, help="where WORKLOADS is")
    parser.add_argument("--out", type=Path, help="write the table here as JSON")
    parser.add_argument("--verbose", action="store_true", help="say why a peer is left out")
    parser.add_argument("--worker", help=argparse.SUPPRESS)
    options = parser.parse_args()
    known = runpy.run_path(options.file)["WORKLOADS"]
    if unknown := (set(options.names) - set(known)) | (set(options.libs) - set(LIBRARIES)):
        parser.error(f"no such workload or library: {', '.join(sorted(unknown))}")
    workloads = {label: known[label] for label in options.names or known}
    if options.worker:
        work(LIBRARIES[options.worker](), workloads, options.out)
        return
    order = sorted(options.libs, key=list(PEERS | OURS).index) * options.rounds
    command = [__file__, "--file", options.file, *options.names]
    runs = ((name, run_alone(name, command)) for name in order)
    table = tabulate(runs, list(workloads), options.verbose)
    report(table, options.libs)
    if options.out:
        options.out.write_text(json.dumps(table, indent=1))


if __name__ == "__main__":
    main()
