"""Runs statements with ever more memory until they succeed. Each failure must spoil nothing.

A shortage would harm pytest itself, so this is for a process of its own.
"""

import contextlib
import ctypes
import functools
import itertools
import mmap
import resource
from pathlib import Path

import numpy

import plait

LOOPS = ["y = x * 2 + 1", "y = (m - m.mean(axis=0)).T * m", "y = xp.concatenate([x, x.cumsum()])"]
SELECTIONS = ["y = x[x > 5]", "y = x[i]", "y = xp.nonzero(x)[0]", "y = xp.bincount(i)"]
SORTS = ["y = xp.sort(m, axis=0)", "y = x.argsort(stable=True)", "y = xp.unique(x)", "x.sort()"]
WRITES = ["x[1:] = x[:-1] + 1", "x += x[::-1]", "m[...] = m.T", "x[i] = x", "x[x > 5] = 0"]
WRITES += ["xp.add.at(x, i, 1)", "xp.cumsum(x[::-1], out=x)"]
TRANSFORMS = [
    "y = plait.jit(lambda x: plait.sort(x * 2))(x) if xp is plait else xp.sort(x * 2)",
    "y = plait.grad(lambda x: (x * x).cumsum()[-1])(x) if xp is plait else 2 * x",
]
LIBRARIES = ["y = m @ m", "xp.matmul(m, m, out=m)", "y = xp.linalg.solve(m, m.T)"]
LIBRARIES += ["y = xp.linalg.eigvalsh(m[:200, :200])", "y = xp.fft.rfft(m)"]
STATEMENTS = [*LOOPS, *SELECTIONS, *SORTS, *WRITES, *TRANSFORMS, *LIBRARIES]


@contextlib.contextmanager
def room_for(size):
    plait.device("cpu").empty_cache()
    mapped = int(Path("/proc/self/statm").read_text().split()[0]) * mmap.PAGESIZE
    before = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (mapped + size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, before)


def limited_address_space(attempt):
    """Leaves no room at first, and then more and more."""
    return room_for(attempt**3 * 2**16)


@contextlib.contextmanager
def one_failing_new(attempt):
    """Fails the first allocation, then the second, and so on. It needs failing_new.cpp."""
    left = ctypes.c_long.in_dll(ctypes.CDLL(None), "allocations_left")
    left.value = attempt
    try:
        yield
    finally:
        left.value = -1


@functools.cache
def inputs(side):
    x = numpy.arange(side * side) * 37.0 % 1009
    return x, x.reshape(side, side) % 7 + 4000 * numpy.eye(side), numpy.arange(x.size)[::-1]


def variables(xp, side):
    x, m, i = map(xp.array, inputs(side))
    return {"xp": xp, "plait": plait, "x": x, "m": m, "i": i, "y": x[:1] + 0, "pending": x + 1}


def arrays_in(scope):
    return [scope[name] for name in ("x", "m", "y", "pending")]


def agree(ours, numpys):
    """Only a library's result may be rounded differently."""
    pairs = zip(map(numpy.array, arrays_in(ours)), arrays_in(numpys), strict=True)
    return all(numpy.array_equal(*pair) or numpy.allclose(*pair, 1e-9, 1e-9) for pair in pairs)


def count_failures(statement, shortage, side):
    code = compile(statement, "<statement>", "exec")
    before, after = variables(numpy, side), variables(numpy, side)
    exec(code, after)
    for attempt in itertools.count():
        scope, has_run, has_failed = variables(plait, side), False, True
        with contextlib.suppress(MemoryError), shortage(attempt):
            exec(code, scope)
            has_run = True
            plait.eval(arrays_in(scope))
            has_failed = False
        if not has_run:
            assert agree(scope, before), f"{statement} failed, but changed an array"
            exec(code, scope)
        assert agree(scope, after), f"{statement} is wrong after attempt {attempt}"
        if not has_failed:
            break
    return attempt


def check(statements, shortage, side):
    plait.jit(abs)(plait.ones(1))  # Its first use imports modules, which is Python's business.
    for statement in statements:
        assert count_failures(statement, shortage, side) > 0, f"{statement} never ran short"
