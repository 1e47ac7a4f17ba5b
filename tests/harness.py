"""Compares plait with NumPy, which is its specification."""

import contextlib
import functools
import inspect
import os
import subprocess
import sys
import textwrap
import warnings

import numpy
import pytest

import plait

SMALL = 37  # Runs at once, with a vector body and a tail.
DEFERRED = plait._core.small_size + 3  # Just big enough to wait in the graph.
LARGE = 100_003  # Runs on threads. Prime, so that every way to split it leaves a tail.
SIZES = (SMALL, plait._core.small_size, DEFERRED, LARGE)

DTYPES = [numpy.dtype(code) for code in "?bBhHiIlLefdFD"]

NUMPY_VERSION = tuple(map(int, numpy.__version__.split(".")[:2]))


def before_numpy(*version):
    """Marks a test of what NumPy has removed or changed in that version, and plait keeps."""
    return pytest.mark.skipif(version <= NUMPY_VERSION, reason="this NumPy no longer does that")


def since_numpy(*version):
    return pytest.mark.skipif(version > NUMPY_VERSION, reason="this NumPy doesn't do that yet")


@contextlib.contextmanager
def eager(on=True):
    """Finishes every operation in its own statement, or, with `on=False`, lets them wait."""
    before = plait._core.is_eager()
    plait._core.set_eager(on)
    try:
        yield
    finally:
        plait._core.set_eager(before)


@contextlib.contextmanager
def threads(count):
    before = plait.get_num_threads()
    plait.set_num_threads(count)
    try:
        yield
    finally:
        plait.set_num_threads(before)


@contextlib.contextmanager
def native(mode):
    """Runs loops as PLAIT_NATIVE would: "0" as tiles, and "sync" compiled."""
    before = plait._core.native_mode()
    plait._core.set_native_mode(mode)
    try:
        yield
    finally:
        plait._core.set_native_mode(before)


@contextlib.contextmanager
def quietly():
    """Hides warnings, such as NumPy's about overflow and empty means."""
    with warnings.catch_warnings(), numpy.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        yield


def ramp(xp, *shape, dtype="float64", step=37, span=1009):
    """A computed array of scrambled whole numbers around zero, on which + - * are exact."""
    values = (numpy.arange(numpy.prod(shape, dtype=int)) * step + 11) % span - span // 2
    return xp.array(values.astype(dtype).reshape(shape))


def raised(function, *arguments, **keywords):
    """The type of the exception that a call raises, for `assert_same` to compare. It must raise."""
    try:
        function(*arguments, **keywords)
    except Exception as error:
        return public_type(error)
    raise AssertionError(f"{function} did not raise")


def outcome(function, *arguments, **keywords):
    """What a call returns, or else the type of the exception that it raises."""
    try:
        return function(*arguments, **keywords)
    except Exception as error:
        return public_type(error)


def public_type(error):
    """Programs catch the TypeError, not NumPy's private UFuncTypeError that derives from it."""
    modules = ("builtins", "numpy.exceptions", "numpy.linalg")
    return next(kind for kind in type(error).__mro__ if kind.__module__ in modules)


def assert_same(got, want, *, ulps=0, rtol=0.0, atol=0.0, signed_zero=True, path="result"):
    """Asserts that two trees (nested tuples, lists and dicts) hold the same things.

    Arrays and NumPy's scalars must agree in shape, dtype and value. NaN equals NaN, and -0.0
    differs from 0.0 unless `signed_zero` is false. Inexact numbers may differ by
    `ulps * spacing(want) + rtol * abs(want) + atol`. Other leaves must be equal and of one type.
    """
    tolerance = {"ulps": ulps, "rtol": rtol, "atol": atol, "signed_zero": signed_zero}
    if isinstance(want, dict):
        assert isinstance(got, dict) and got.keys() == want.keys(), f"{path}: the keys differ"
        for key in want:
            assert_same(got[key], want[key], path=f"{path}[{key!r}]", **tolerance)
    elif isinstance(want, tuple | list):
        alike = isinstance(got, tuple if isinstance(want, tuple) else list)
        assert alike and len(got) == len(want), f"{path}: {got!r}, expected {want!r}"
        for index, pair in enumerate(zip(got, want, strict=True)):
            assert_same(*pair, path=f"{path}[{index}]", **tolerance)
    elif _is_array(want):
        assert _is_array(got), f"{path}: {got!r}, expected an array"
        _assert_same_array(numpy.array(got), numpy.array(want), path, **tolerance)
    else:
        assert type(got) is type(want) or isinstance(want, numpy.dtype | type), (
            f"{path}: {got!r}, expected {want!r}"
        )
        if isinstance(want, float | complex):
            _assert_same_array(numpy.array(got), numpy.array(want), path, **tolerance)
        else:
            assert not _is_array(got) and got == want, f"{path}: {got!r}, expected {want!r}"


def _is_array(value):
    return isinstance(value, numpy.ndarray | numpy.generic | plait.ndarray)


def _assert_same_array(got, want, path, **tolerance):
    assert (got.dtype, got.shape) == (want.dtype, want.shape), (
        f"{path}: {got.dtype} {got.shape}, expected {want.dtype} {want.shape}"
    )
    with quietly():
        if want.dtype.kind == "c":
            size = abs(want)
            right = _close(got.real, want.real, size, **tolerance)
            right &= _close(got.imag, want.imag, size, **tolerance)
        elif want.dtype.kind == "f":
            right = _close(got, want, abs(want), **tolerance)
        else:
            right = got == want
    if not right.all():
        first = tuple(map(int, numpy.unravel_index(right.argmin(), want.shape)))
        raise AssertionError(
            f"{path}: {want.size - right.sum()} of {want.size} elements differ;"
            f" at {first} is {got[first]!r}, expected {want[first]!r}"
        )


def _close(got, want, size, ulps, rtol, atol, signed_zero):
    right = got == want
    if ulps or rtol or atol:
        allowed = ulps * numpy.spacing(size).astype(float) + rtol * size.astype(float) + atol
        right |= (abs(got.astype(float) - want) <= allowed) & numpy.isfinite(want)
    if signed_zero:
        right &= (got != want) | (numpy.signbit(got) == numpy.signbit(want))
    return right | (numpy.isnan(got) & numpy.isnan(want))


def same_as_numpy(program=None, *, sizes=SIZES, **tolerance):
    """Makes a test of a program that takes `xp`, and `n` if it has a size, and returns a tree.

    The program runs with NumPy as `xp`, and then with plait, lazily and eagerly, for each `n` in
    `sizes`. The trees are compared by `assert_same`, which takes the other keywords. Any other
    parameters of the program are pytest's to fill.
    """
    if program is None:
        return functools.partial(same_as_numpy, sizes=sizes, **tolerance)

    @functools.wraps(program)
    def test(**arguments):
        with quietly():
            want = program(xp=numpy, **arguments)
        assert want is not None, "the program returns nothing to compare"
        for mode in ("lazy", "eager"):
            with quietly(), eager(mode == "eager"):
                assert_same(program(xp=plait, **arguments), want, path=mode, **tolerance)

    signature = inspect.signature(program)
    parameters = [p for p in signature.parameters.values() if p.name != "xp"]
    test.__signature__ = signature.replace(parameters=parameters)
    return pytest.mark.parametrize("n", sizes)(test) if "n" in signature.parameters else test


def run_python(source, timeout=120, **variables):
    """Runs `source` in a new interpreter, which must succeed, and returns what it printed.

    The keywords set environment variables, or unset them if None.
    """
    environment = {k: v for k, v in (os.environ | variables).items() if v is not None}
    command = [sys.executable, "-c", textwrap.dedent(source)]
    done = subprocess.run(
        command, env=environment, timeout=timeout, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, f"exit status {done.returncode}\n{done.stdout}{done.stderr}"
    return done.stdout.strip()
