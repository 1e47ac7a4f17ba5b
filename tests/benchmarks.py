"""The workloads of bench/, on inputs small enough for tests."""

import importlib
import math
from pathlib import Path

import numpy
import pytest


def _bench_module(name):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(Path(__file__).parents[1] / "bench")
        return importlib.import_module(name)


_MODULES = [_bench_module(name) for name in ("workloads", "more_workloads")]
YARDSTICK, OTHERS = (module.WORKLOADS for module in _MODULES)


def _shrunk(make):
    """Short axes stay as they are. Long ones stay long enough to be shared among threads."""

    def make_smaller(shape, *arguments, **keywords):
        lengths = [min(n, round(20 * math.sqrt(n)) | 1) for n in numpy.atleast_1d(shape)]
        return make(tuple(lengths), *arguments, **keywords)

    return make_smaller


def small_workload(name):
    """A function of plait's arrays, and its inputs as NumPy's."""
    with pytest.MonkeyPatch.context() as patch:
        for module in _MODULES:
            patch.setattr(module, "uniform", _shrunk(module.uniform))
        return (YARDSTICK | OTHERS)[name](_bench_module("libraries").plait_plain())
