"""The cost of a call between Python and C++, beside apache-tvm-ffi, nanobind and ctypes.

Each binds the same functions, in calls/. A library that is not installed is left out. The
builds are kept in build/calls.
"""

import ctypes
import importlib
import importlib.util
import math
import os
import shlex
import subprocess
import sys
import sysconfig
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy
from measuring import print_table

import plait
from plait.ffi import _modules

SOURCES = Path(__file__).with_name("calls")
BUILDS = Path(__file__).parents[1] / "build" / "calls"
CALLS, ROUNDS = 10_000, 15
FUNCTIONS = ("add", "firsts", "ranks", "call")

# Each statement, and its result.
STATEMENTS = {
    "two integers": ("add(1, 2)", 3),
    "three arrays of the library's own": ("firsts(own, own, own)", 3),
    "three arrays that the callee may keep": ("ranks(own, own, own)", 3),
    "three NumPy arrays": ("firsts(foreign, foreign, foreign)", 3),
    "a callback into Python": ("call(callback, 2)", 2),
}

Names = dict[str, Any]


def identity(x: int) -> int:
    return x


def ones() -> Any:
    return numpy.ones(4, "float32")


def build(name: str, dependency: str, *flags: str) -> Path:
    source, library = SOURCES / f"{name}.cpp", BUILDS / f"{name}.so"
    changed = max(os.path.getmtime(source), os.path.getmtime(dependency))
    if not library.exists() or os.path.getmtime(library) < changed:
        BUILDS.mkdir(parents=True, exist_ok=True)
        compiler = shlex.split(os.environ.get("CXX", "c++"))
        options = ["-std=c++20", "-O2", "-DNDEBUG", "-shared", "-fPIC"]
        subprocess.run([*compiler, *options, source, "-o", library, *flags], check=True)
    return library


def names_in(module: Any, own: object, callback: object = identity) -> Names:
    functions = {name: getattr(module, name, None) for name in FUNCTIONS}
    return functions | {"own": own, "foreign": ones(), "callback": callback}


def with_plait() -> Names:
    library = build("with_plait", plait._core.__file__, *_modules.CFLAGS, *_modules.LDFLAGS)
    return names_in(plait.ffi.load_module(library), plait.ones(4, "float32"))


def with_tvm_ffi(release_gil: bool) -> Names:
    tvm_ffi = importlib.import_module("tvm_ffi")
    core = tvm_ffi.libinfo.find_libtvm_ffi()
    includes = [f"-I{path}" for path in tvm_ffi.libinfo.include_paths()]
    module = tvm_ffi.load_module(str(build("with_tvm_ffi", core, *includes, core)))
    names = names_in(module, tvm_ffi.from_dlpack(ones()))
    for name in FUNCTIONS:
        names[name].release_gil = release_gil
    return names


def with_nanobind() -> Names:
    folder = Path(importlib.import_module("nanobind").include_dir()).parent
    includes = [sysconfig.get_path("include"), folder / "include", folder / "ext/robin_map/include"]
    runtime = str(folder / "src" / "nb_combined.cpp")
    flags = ["-fvisibility=hidden", "-fno-strict-aliasing", *(f"-I{path}" for path in includes)]
    sys.path.append(str(build("with_nanobind", runtime, runtime, *flags).parent))
    return names_in(importlib.import_module("with_nanobind"), None)


def with_ctypes() -> Names:
    library = ctypes.PyDLL(str(build("with_ctypes", sys.executable)))
    integer, array = ctypes.c_int64, numpy.ctypeslib.ndpointer("float32")
    callback = ctypes.PYFUNCTYPE(integer, integer)
    library.add.argtypes, library.add.restype = [integer, integer], integer
    library.firsts.argtypes, library.firsts.restype = [array] * 3, ctypes.c_float
    library.call.argtypes, library.call.restype = [callback, integer], integer
    return names_in(library, None, callback(identity))


# The package that each needs. tvm-ffi releases the GIL around a call unless it is told not to.
LIBRARIES: dict[str, tuple[str, Callable[[], Names]]] = {
    "plait": ("plait", with_plait),
    "tvm-ffi": ("tvm_ffi", lambda: with_tvm_ffi(release_gil=True)),
    "tvm-ffi, keeping the GIL": ("tvm_ffi", lambda: with_tvm_ffi(release_gil=False)),
    "nanobind": ("nanobind", with_nanobind),
    "ctypes": ("ctypes", with_ctypes),
}


def race(libraries: dict[str, Names], statement: str, result: int) -> dict[str, float]:
    """Each one's best time, in nanoseconds. They take turns, so a slow spell hits them all."""
    able = {
        library: names
        for library, names in libraries.items()
        if "own" not in statement or names["own"] is not None
    }
    best = dict.fromkeys(able, math.inf)
    for _ in range(ROUNDS):
        for library, names in able.items():
            assert eval(statement, names) == result
            seconds = timeit.timeit(statement, globals=names, number=CALLS)
            best[library] = min(best[library], seconds / CALLS * 1e9)
    return best


def main() -> None:
    libraries = {
        library: load()
        for library, (package, load) in LIBRARIES.items()
        if importlib.util.find_spec(package)
    }
    rows = []
    for title, (statement, result) in STATEMENTS.items():
        best = race(libraries, statement, result)
        rivals = [time for library, time in best.items() if library.startswith("tvm-ffi")]
        cells = [f"{best[library]:.0f}" if library in best else "" for library in libraries]
        rows.append([title, *cells, f"{min(rivals) / best['plait']:.2f}x" if rivals else ""])
    print_table("Nanoseconds a call", ["Call", *libraries, "Against tvm-ffi's best"], rows)


if __name__ == "__main__":
    main()
