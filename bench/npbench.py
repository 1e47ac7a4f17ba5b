"""Runs NPBench's unmodified *_numpy.py kernels with their global `np` replaced.

CHECKOUT is a clone of https://github.com/spcl/npbench.

Untimed: building the inputs, copying them, MODULE.array (else asarray) on each ndarray.
Timed:   the kernel, then numpy.asarray on every result and mutated argument.
Scalar arguments are passed as NPBench makes them.

ok     Shapes are equal and values within NPBench's own tolerance (allclose, else relative 2-norm),
       for the results and for every array argument, mutated or not.
wrong  It ran, but differs.
error  An exception, a crash or the time limit.

Notes: "exact" (equal values), "dtype" (differs from NumPy's), "escaped" (a returned array is a real
numpy.ndarray, so NumPy did some of the work). With --strict the last two count as wrong.
The ratio is NumPy's time over MODULE's, each the best of --repeat interleaved runs. The geometric
mean covers the kernels that are ok, and the exit status is 0 only if all are.
"""

import argparse
import dataclasses
import importlib
import json
import math
import multiprocessing
import runpy
import signal
import statistics
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from multiprocessing.connection import Connection
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy

sys.dont_write_bytecode = True  # Leaves the checkout clean.

# NPBench's inputs to these are fixed points, so doing nothing would pass. They get seeded noise.
FIXED_POINTS = ("heat_3d", "seidel_2d")
GRACE_SECONDS = 5  # For the worker to report its own time limit, before it is killed.

Arrays = dict[str, numpy.ndarray]


@dataclasses.dataclass
class Outcome:
    status: str
    note: str
    numpy_seconds: float = math.inf
    module_seconds: float = math.inf

    def __str__(self) -> str:
        times = (
            f"numpy {self.numpy_seconds * 1e3:8.1f} ms  module {self.module_seconds * 1e3:8.1f} ms"
            f"  {self.numpy_seconds / self.module_seconds:6.2f}x  "
        )
        note = " ".join(self.note.split())[:110]
        return f"{self.status:6}{'' if self.status == 'error' else times}{note}"


class TimeLimit(BaseException):
    pass


def same(a: numpy.ndarray, b: numpy.ndarray) -> bool:
    return numpy.array_equal(a, b) or numpy.array_equal(a, b, equal_nan=True)


class Kernel:
    """One of NPBench's kernels, with its inputs."""

    def __init__(self, checkout: Path, name: str, preset: str) -> None:
        info = json.loads((checkout / "bench_info" / f"{name}.json").read_text())["benchmark"]
        self.info = info
        self.stem = checkout / "npbench/benchmarks" / info["relative_path"] / info["module_name"]
        self.data = dict(info["parameters"][preset])
        if init := info.get("init"):
            numpy.random.seed(0)  # mlp's initialiser uses the global generator.
            initialise = runpy.run_path(f"{self.stem}.py")[init["func_name"]]
            made = initialise(*(self.data[key] for key in init["input_args"]))
            outputs = init["output_args"]
            self.data.update(zip(outputs, made if len(outputs) > 1 else [made], strict=False))
        if name in FIXED_POINTS:
            noise = numpy.random.default_rng(0).random(self.data["A"].shape)
            self.data["A"] = self.data["A"] + noise
        self.arrays = [k for k in info["input_args"] if isinstance(self.data[k], numpy.ndarray)]

    def run(self, module: ModuleType, timed: list[str]) -> tuple[float, Arrays, bool]:
        """The seconds taken, the results and array arguments, and whether a result is NumPy's."""
        function = runpy.run_path(f"{self.stem}_numpy.py")[self.info["func_name"]]
        function.__globals__["np"] = module
        convert = getattr(module, "array", module.asarray)
        arguments = self.data | {k: convert(self.data[k].copy(order="K")) for k in self.arrays}
        start = time.perf_counter()
        results = function(*(arguments[key] for key in self.info["input_args"]))
        if not isinstance(results, tuple | list):
            results = [] if results is None else [results]
        out = {f"result{i}": numpy.asarray(result) for i, result in enumerate(results)}
        out |= {key: numpy.asarray(arguments[key]) for key in timed}
        seconds = time.perf_counter() - start
        out |= {key: numpy.asarray(arguments[key]) for key in self.arrays if key not in timed}
        return seconds, out, any(type(result) is numpy.ndarray for result in results)

    def mutated(self, after: Arrays) -> list[str]:
        declared = self.info["output_args"]
        return [k for k in self.arrays if k in declared or not same(self.data[k], after[k])]

    def difference(self, got: Arrays, want: Arrays) -> str | None:
        if got.keys() != want.keys():
            return "number of results differs"
        rtol, atol = self.info.get("rtol", 1e-5), self.info.get("atol", 1e-8)
        for key, right in want.items():
            if got[key].shape != right.shape:
                return f"{key}: shape {got[key].shape}, expected {right.shape}"
            if not numpy.allclose(right, got[key], rtol, atol, equal_nan=True):
                wide = right.astype(numpy.result_type(right.dtype, numpy.float64))
                error = numpy.linalg.norm(wide - got[key]) / numpy.linalg.norm(wide)
                if not error < self.info.get("norm_error", 1e-5):
                    return f"{key}: relative error {error:.2g}"
        return None


def judge(
    name: str, module: ModuleType, options: argparse.Namespace, announce: Callable[[float], None]
) -> Outcome:
    """Times and checks one kernel. It announces how many seconds each stage may take."""
    kernel = Kernel(options.checkout, name, options.preset)
    try:
        numpy_seconds, want, _ = kernel.run(numpy, kernel.arrays)
    except Exception as error:
        return Outcome("error", f"REAL NUMPY FAILS: {type(error).__name__}: {error}")
    mutated, module_seconds = kernel.mutated(want), math.inf
    flaws: set[str] = set()
    exact = True
    for turn in range(options.repeat):
        if turn:
            numpy_seconds = min(numpy_seconds, kernel.run(numpy, mutated)[0])
        announce(options.limit + GRACE_SECONDS)
        signal.setitimer(signal.ITIMER_REAL, options.limit)
        try:
            seconds, got, escaped = kernel.run(module, mutated)
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
        announce(options.setup_limit)
        module_seconds = min(module_seconds, seconds)
        if difference := kernel.difference(got, want):
            return Outcome("wrong", difference, numpy_seconds, module_seconds)
        exact &= all(same(got[key], want[key]) for key in want)
        if escaped and module is not numpy:
            flaws.add("escaped")
        if any(got[key].dtype != want[key].dtype for key in want):
            flaws.add("dtype")
    status = "wrong" if flaws and options.strict else "ok"
    return Outcome(
        status, " ".join(sorted(flaws) + ["exact"] * exact), numpy_seconds, module_seconds
    )


def work(pipe: Connection, options: argparse.Namespace) -> None:
    def on_alarm(*_: object) -> None:
        raise TimeLimit

    warnings.simplefilter("ignore")
    signal.signal(signal.SIGALRM, on_alarm)
    module = importlib.import_module(options.module)
    pipe.send("ready")
    for name in iter(pipe.recv, None):
        try:
            pipe.send(judge(name, module, options, pipe.send))
        except TimeLimit:
            pipe.send(Outcome("error", f"time limit ({options.limit:g} s)"))
        except Exception as error:
            pipe.send(Outcome("error", f"{type(error).__name__}: {error}"))


class Worker:
    """A process that judges kernels, so that a crash or a hang in native code costs only one."""

    def __init__(self, options: argparse.Namespace) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, child = context.Pipe()
        self.process = context.Process(target=work, args=(child, options))
        self.process.start()
        child.close()
        try:
            self.pipe.recv()
        except EOFError:
            sys.exit(f"cannot import {options.module}")

    def judge(self, name: str, seconds: float) -> Outcome:
        self.pipe.send(name)
        message: Any = seconds  # The worker sends time limits, and then the outcome.
        try:
            while self.pipe.poll(message):
                if isinstance(message := self.pipe.recv(), Outcome):
                    return message
        except EOFError:
            self.stop()
            return Outcome("error", f"crash (exit {self.process.exitcode})")
        self.stop()
        return Outcome("error", "time limit (killed)")

    def stop(self) -> None:
        self.process.kill()
        self.process.join()


def outcomes(names: list[str], options: argparse.Namespace) -> Iterator[Outcome]:
    worker = Worker(options)
    try:
        for name in names:
            if not worker.process.is_alive():
                worker = Worker(options)
            outcome = worker.judge(name, options.setup_limit)
            print(f"{name:25}{outcome}", flush=True)
            yield outcome
    finally:
        worker.stop()


def main() -> int:
    formatter = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=formatter)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("module")
    parser.add_argument("kernels", nargs="*")
    parser.add_argument("--limit", type=float, default=20, help="seconds for one run of a kernel")
    parser.add_argument("--setup-limit", type=float, default=300, help="seconds for all the rest")
    parser.add_argument("--repeat", type=int, default=3)
    parser.add_argument("--preset", default="S")
    parser.add_argument("--strict", action="store_true")
    options = parser.parse_intermixed_args()
    known = sorted(path.stem for path in (options.checkout / "bench_info").glob("*.json"))
    if not known or set(options.kernels) - set(known):
        parser.error(f"unknown kernel or not an NPBench checkout; found: {' '.join(known)}")
    if options.repeat < 1 or options.limit <= 0:
        parser.error("--repeat and --limit must be positive")

    rows = list(outcomes(options.kernels or known, options))
    ratios = [row.numpy_seconds / row.module_seconds for row in rows if row.status == "ok"]
    wrong, errors = (sum(row.status == status for row in rows) for status in ("wrong", "error"))
    mean = statistics.geometric_mean(ratios) if ratios else math.nan
    print(
        f"{options.module}: {len(ratios)}/{len(rows)} ok, {wrong} wrong, {errors} error;"
        f" geometric mean speed-up over NumPy {mean:.3f}x"
    )
    return len(ratios) != len(rows)


if __name__ == "__main__":
    sys.exit(main())
