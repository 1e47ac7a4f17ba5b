"""Builds the accelerators of simulated.cpp, and adds them to this process's devices."""

import ctypes
import functools
import tempfile
from pathlib import Path

from building import build

HERE = Path(__file__).parent


@functools.cache
def _library():
    with tempfile.TemporaryDirectory() as folder:
        source = ["-I", HERE.parents[1] / "src"]
        return ctypes.PyDLL(build(HERE / "simulated.cpp", Path(folder, "simulated.so"), *source))


@functools.cache
def simulated(name="simulated:0", *, capacity=1 << 34, has_float64=True):
    """Adds a device, the first time, and returns its name."""
    _library().add_simulated_device(name.encode(), ctypes.c_int64(capacity), has_float64)
    return name
