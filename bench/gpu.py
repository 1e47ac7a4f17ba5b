"""Times the workloads of workloads.py on a GPU, beside CuPy, torch.compile and JAX.

Each is scaled up to fill the card. Each library runs alone in a fresh process, every call is timed
until the card has finished, and results are checked against each other before a time counts. A
library that is not installed, or lacks what a workload needs, is reported and left out.
"""

import argparse
import dataclasses
import functools
import statistics
import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

import libraries
import numpy
import race
from libraries import Library, Unsupported
from workloads import WORKLOADS, Program

# The length of the axes that grow, and the power of the scale by which they do.
GROWTH = {
    "chain": (4_000_000, 1),
    "gelu": (2048, 1 / 2),
    "black_scholes": (1_000_000, 1),
    "haversine": (1_000_000, 1),
    "softmax": (4096, 1),
    "layer_norm": (4096, 1),
    "nbody": (2000, 1 / 2),
    "nearest_centre": (100_000, 1),
    "heat": (1000, 1 / 2),
    "broadcast_grad": (2048, 1 / 2),
    "mlp_grad": (256, 1),
    "tiny_steps": (16, 3),
}

# It makes arrays of hundreds of megabytes, several times an H100's cache.
DEFAULT_SCALE = 36

# `chain` reads five arrays and writes one, so it moves as much as a copy of three.
COPY, COPIED_ARRAYS = "copy", 3


def scaled(label: str, scale: float, lib: Library) -> Program:
    """The workload, with its inputs repeated or cut short."""
    length, power = GROWTH[label]
    positions = numpy.arange(max(4, round(length * scale**power))) % length

    def grown(array: numpy.ndarray) -> numpy.ndarray:
        for axis in range(array.ndim):
            array = array.take(positions, axis) if array.shape[axis] == length else array
        return array

    function, inputs = WORKLOADS[label](lib)
    return function, [grown(array) for array in inputs]


def copied_elements(scale: float) -> int:
    return COPIED_ARRAYS * round(GROWTH["chain"][0] * scale)


def copy(scale: float, lib: Library) -> Program:
    """Negation moves the same bytes as a copy, and no library can skip it."""
    return lambda x: -x, [numpy.ones(copied_elements(scale), numpy.float32)]


def cuda_ordinal(device: str) -> int:
    if not device.startswith("cuda:"):
        raise Unsupported(f"it can't use {device}")
    return int(device.removeprefix("cuda:"))


def plait_on(device: str, jit: bool = False) -> Library:
    plait = import_module("plait")
    device = plait.device(device)

    def finish(results: Sequence[Any]) -> None:
        plait.eval(*results)
        plait.synchronize(device)

    def convert(array: numpy.ndarray) -> Any:
        result = plait.array(array).to_device(device)
        finish([result])
        return result

    lib = libraries.plait_jit() if jit else libraries.plait_plain()
    return dataclasses.replace(
        lib, convert=convert, finish=finish, fetch=lambda x: numpy.asarray(x.to_device("cpu"))
    )


def cupy_on(device: str) -> Library:
    cupy = import_module("cupy")
    card = cupy.cuda.Device(cuda_ordinal(device))
    card.use()
    return Library(cupy, cupy.array, lambda results: card.synchronize(), fetch=cupy.asnumpy)


def torch_on(device: str) -> Library:
    cuda_ordinal(device)
    torch = import_module("torch")
    torch.cuda.set_device(device)
    return dataclasses.replace(
        libraries.torch_compile(),
        convert=lambda array: torch.tensor(array, device=device),
        finish=lambda results: torch.cuda.synchronize(),
        fetch=lambda x: x.detach().cpu().numpy(),
    )


def jax_on(device: str) -> Library:
    ordinal, jax = cuda_ordinal(device), import_module("jax")
    jax.config.update("jax_default_device", jax.devices("cuda")[ordinal])
    jax.config.update("jax_default_matmul_precision", "highest")  # The others don't use TF32.
    return libraries.jax_jit()


OURS: dict[str, Callable[[str], Library]] = {
    "plait": plait_on,
    "plait.jit": functools.partial(plait_on, jit=True),
}
PEERS = {"cupy": cupy_on, "torch.compile": torch_on, "jax.jit": jax_on}


def work(options: argparse.Namespace) -> None:
    workloads: dict[str, race.Workload] = {
        label: functools.partial(scaled, label, options.scale)
        for label in options.names or WORKLOADS
    }
    if "chain" in workloads:
        workloads[COPY] = functools.partial(copy, options.scale)
    race.work((OURS | PEERS)[options.worker](options.device), workloads, options.out)


def print_speed(table: race.Table, name: str, peers: Sequence[str]) -> None:
    ratios = [
        min(row[peer]["steady"] for peer in peers if peer in row) / row[name]["steady"]
        for label, row in table.items()
        if label != COPY and name in row and row.keys() & set(peers)
    ]
    if ratios:
        mean = statistics.geometric_mean(ratios)
        print(f"{name:10} {mean:6.2f}x {' or '.join(peers)}, on {len(ratios)} workloads")


def report(table: race.Table, libs: list[str], scale: float) -> None:
    libs = [name for name in libs if any(name in row for row in table.values())]
    for key in race.TIMES:
        race.print_times(table, libs, key)
    if PEERS.keys() & set(libs):
        print("\ngeometric mean of the speed against the faster of those peers that ran")
    for name in OURS:
        print_speed(table, name, ["cupy"])
        print_speed(table, name, ["torch.compile", "jax.jit"])
    if table.get(COPY):
        seconds = min(times["steady"] for times in table[COPY].values())
        print(f"\nthe fastest copy moves {8 * copied_elements(scale) / seconds / 1e9:.1f} GB/s")
        for name, times in table["chain"].items():
            print(f"{name:14} reaches {seconds / times['steady']:.0%} of that on chain")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="workloads to run (default: all)")
    parser.add_argument("--device", default="cuda:0")
    parser.add_argument("--scale", type=float, default=DEFAULT_SCALE, help="times the CPU's work")
    parser.add_argument("--libs", type=lambda text: text.split(","), default=[*PEERS, *OURS])
    parser.add_argument("--worker", help=argparse.SUPPRESS)
    parser.add_argument("--out", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if unknown := (set(options.names) - set(WORKLOADS)) | (set(options.libs) - {*OURS, *PEERS}):
        parser.error(f"no such workload or library: {', '.join(sorted(unknown))}")
    if options.worker:
        work(options)
        return
    order = sorted(options.libs, key=[*PEERS, *OURS].index)
    runs = ((name, race.run_alone(name, [__file__, *sys.argv[1:]])) for name in order)
    labels = options.names or list(WORKLOADS)
    table = race.tabulate(runs, [*labels, COPY], verbose=True)
    if any(table.values()):
        report(table, options.libs, options.scale)
    ours = OURS.keys() & set(options.libs)
    if failed := [label for label in labels if ours - table[label].keys()]:
        sys.exit(f"plait has no right result on {options.device} for: {', '.join(failed)}")


if __name__ == "__main__":
    main()
