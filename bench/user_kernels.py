"""Times a small C kernel: from its source to its first result, and then each call.

Every build starts with an empty cache. Imports are not timed, and peers that are not installed are
left out.
"""

import argparse
import ctypes
import importlib
import importlib.util
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy
from measuring import Call, best_seconds, print_table

import plait

SIZE = 16
SOURCE = """
#include <stdint.h>
void axpy(float* y, const float* x, float a, int64_t n) {
  for (int64_t i = 0; i < n; ++i) y[i] += a * x[i];
}
"""
TVM_SOURCE = """
void axpy(tvm::ffi::TensorView y, tvm::ffi::TensorView x, float a) {
  float* to = static_cast<float*>(y.data_ptr());
  const float* from = static_cast<const float*>(x.data_ptr());
  for (int64_t i = 0; i < y.size(0); ++i) to[i] += a * from[i];
}
"""
TORCH_SOURCE = """
void axpy(torch::Tensor y, torch::Tensor x, float a) {
  float* to = y.data_ptr<float>();
  const float* from = x.data_ptr<float>();
  for (int64_t i = 0; i < y.numel(); ++i) to[i] += a * from[i];
}
"""

# Each of these builds the kernel in a folder, and returns a call of it on the given arrays.
Builder = Callable[[Any, str, Any, Any], Call]


def build_plait(module: Any, folder: str, y: Any, x: Any) -> Call:
    os.environ["PLAIT_CACHE_DIR"] = folder
    axpy = module.Library(code=SOURCE).get_function("axpy")
    return lambda: axpy(y, x, 2.0, SIZE, sync=True)


def build_tvm(module: Any, folder: str, y: Any, x: Any) -> Call:
    built = module.load_inline(
        "axpy", cpp_sources=TVM_SOURCE, functions=["axpy"], build_directory=folder
    )
    return lambda: built.axpy(y, x, 2.0)


def build_torch(module: Any, folder: str, y: Any, x: Any) -> Call:
    axpy = module.load_inline(
        "axpy", TORCH_SOURCE, functions=["axpy"], extra_cflags=["-O3"], build_directory=folder
    ).axpy
    tensors = [sys.modules["torch"].from_numpy(array) for array in (y, x)]
    return lambda: axpy(*tensors, 2.0)


def build_numba(module: Any, _folder: str, y: Any, x: Any) -> Call:
    def loop(y: Any, x: Any, a: float) -> None:
        for i in range(len(y)):
            y[i] += a * x[i]

    axpy = module.njit(loop)
    return lambda: axpy(y, x, 2.0)


# With how many rounds: PyTorch's build takes long, and it won't repeat one in a process.
BUILDERS: dict[str, tuple[str, Builder, int]] = {
    "plait": ("plait", build_plait, 3),
    "tvm_ffi": ("tvm_ffi.cpp", build_tvm, 2),
    "numba": ("numba", build_numba, 3),
    "torch": ("torch.utils.cpp_extension", build_torch, 1),
}


def first_result(name: str, folder: str) -> float:
    module_name, build, _ = BUILDERS[name]
    module = importlib.import_module(module_name)
    y, x = numpy.ones(SIZE, "float32"), numpy.arange(SIZE, dtype="float32")
    start = time.perf_counter()
    build(module, folder, y, x)()
    seconds = time.perf_counter() - start
    assert (y == 1 + 2 * x).all(), name
    return seconds


def compare_builds(names: list[str], scratch: str) -> None:
    best = {
        name: min(
            first_result(name, tempfile.mkdtemp(dir=scratch)) for _ in range(BUILDERS[name][2])
        )
        for name in names
    }
    rows = [
        [name, f"{1e3 * best[name]:.0f}", f"{best[name] / best['plait']:.1f}x"] for name in best
    ]
    print_table("From source to first result", ["Library", "ms", "Against plait's time"], rows)


def load_from_cache(folder: str) -> None:
    seconds = first_result("plait", folder)
    started = plait._core.compilers_started()
    print(f"\nA new process took {1e3 * seconds:.1f} ms, and started {started} compilers")


def compare_calls(scratch: str, seconds: float) -> None:
    path = os.path.join(scratch, "axpy.so")
    command = [*plait._core.compiler_command(), "-O3", "-shared", "-fPIC", "-xc", "-", "-o", path]
    subprocess.run(command, input=SOURCE, text=True, check=True)
    checked, bare = ctypes.CDLL(path)["axpy"], ctypes.CDLL(path)["axpy"]
    floats = numpy.ctypeslib.ndpointer("float32", flags="C")
    checked.argtypes = [floats, floats, ctypes.c_float, ctypes.c_int64]
    bare.argtypes = [ctypes.c_void_p, ctypes.c_void_p, ctypes.c_float, ctypes.c_int64]
    checked.restype = bare.restype = None

    axpy = plait.Library(code=SOURCE).get_function("axpy")
    y, x = numpy.zeros(SIZE, "float32"), numpy.zeros(SIZE, "float32")
    own_y, own_x = plait.array(y), plait.array(x)

    calls: dict[str, Call] = {
        "plait, sync=True": lambda: axpy(own_y, own_x, 2.0, SIZE, sync=True),
        "plait, sync=True, NumPy's arrays": lambda: axpy(y, x, 2.0, SIZE, sync=True),
        "ctypes, with ndpointer": lambda: checked(y, x, 2.0, SIZE),
        "ctypes, unchecked": lambda: bare(y.ctypes.data, x.ctypes.data, 2.0, SIZE),
        "plait, queued": lambda: axpy(own_y, own_x, 2.0, SIZE),
        "plait, queued and awaited": lambda: axpy(own_y, own_x, 2.0, SIZE).result(),
    }
    best = best_seconds(calls, rounds=5, seconds=seconds)
    print_table("One call", ["Call", "µs"], [[name, f"{1e6 * best[name]:.2f}"] for name in best])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", default="tvm_ffi,numba,torch", help="separated by commas")
    parser.add_argument("--seconds", type=float, default=0.05, help="for each timing of a call")
    parser.add_argument("--cached", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.cached:
        load_from_cache(options.cached)
        return

    # The peers look for ninja, which pip puts beside the interpreter.
    os.environ["PATH"] += os.pathsep + str(Path(sys.executable).parent)
    peers = [name for name in options.peers.split(",") if name and importlib.util.find_spec(name)]
    with tempfile.TemporaryDirectory() as scratch:
        compare_builds(["plait", *peers], scratch)
        cached = [sys.executable, __file__, "--cached", os.environ["PLAIT_CACHE_DIR"]]
        subprocess.run(cached, check=True)
        compare_calls(scratch, options.seconds)


if __name__ == "__main__":
    main()
