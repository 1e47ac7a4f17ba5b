"""NumPy's functions, and libraries that follow the Array API, find plait's functions."""

from collections import deque

import numpy
import pytest

import plait
from harness import DEFERRED, assert_same, ramp

NATIVE = """
numpy.concatenate([m, m, numpy.ones((1, 3))])
numpy.sum(m, axis=0, keepdims=True)
numpy.amax(m)
numpy.where(m > 0, m, 0)
numpy.clip(m, -400, 400)
numpy.zeros_like(m, shape=2)
numpy.arange(3, like=m)
numpy.asarray([1, 2], like=m)
numpy.linalg.norm(m)
numpy.lib.stride_tricks.sliding_window_view(m, (2, 2))
""".strip().splitlines()

IN_NUMPY = """
numpy.polyval(m[0], m)
numpy.emath.sqrt(m)
numpy.polynomial.polynomial.polyval2d(m[0], m[1], m)
numpy.apply_over_axes(numpy.sum, m, [0, 1])
""".strip().splitlines()


def run(call, xp):
    return eval(call, {"numpy": numpy, "m": ramp(xp, 3, 3)})


@pytest.mark.parametrize("call", NATIVE)
def test_numpys_function_runs_plaits(call):
    assert isinstance(run(call, plait), plait.ndarray)
    assert_same(run(call, plait), run(call, numpy), ulps=4)


@pytest.mark.parametrize("call", IN_NUMPY)
def test_a_function_that_plait_lacks_falls_back(call, monkeypatch):
    monkeypatch.setenv("PLAIT_FALLBACK", "allow")
    assert isinstance(run(call, plait), plait.ndarray)
    assert_same(run(call, plait), run(call, numpy), ulps=4)


def test_numpys_functions_stay_lazy_and_are_differentiated():
    assert "max" in plait.explain(numpy.max(plait.arange(DEFERRED) * 2))
    gradient = plait.grad(lambda x: numpy.mean(numpy.stack([x, x * x])))(plait.array([1.0, 2.0]))
    assert_same(gradient, numpy.array([0.75, 1.25]))


def test_arrays_that_the_fallback_cannot_reach_do_not_recurse(monkeypatch):
    monkeypatch.setenv("PLAIT_FALLBACK", "allow")
    joined = numpy.concatenate(deque([plait.ones(1), numpy.array(["a"])]))
    assert joined.tolist() == ["1.0", "a"]


def test_masks_and_other_libraries_arrays_keep_their_rules(monkeypatch):
    class Picky:
        def __array_function__(self, func, types, args, kwargs):
            return "picky" if set(types) <= {Picky, numpy.ndarray} else NotImplemented

    monkeypatch.setenv("PLAIT_FALLBACK", "allow")
    assert numpy.concatenate([plait.ones(1), Picky()]) == "picky"
    assert numpy.concatenate([Picky(), plait.ones(1)]) == "picky"
    masked = numpy.ma.array([1.0, 5.0], mask=[False, True])
    assert numpy.clip(masked, plait.zeros(2), 2).tolist() == [1.0, None]


def test_a_library_built_on_numpy_gets_numpys_arrays_over_the_same_memory():
    a = plait.ones(2)
    result = eval("numpy.atleast_2d(a)", {"__name__": "scipy.optimize", "numpy": numpy, "a": a})
    result[0, 1] = 5
    assert type(result) is numpy.ndarray and a.tolist() == [1, 5]


def test_the_namespace_is_plait_for_every_version_of_the_standard():
    a = plait.ones(2)
    assert plait.__array_api_version__ == "2025.12"
    assert a.__array_namespace__() is a.sum().__array_namespace__(api_version="2021.12") is plait
    with pytest.raises(ValueError, match=r"not '2020\.10'"):
        a.__array_namespace__(api_version="2020.10")


def test_the_namespace_describes_itself_as_numpys_does():
    ours, theirs = plait.__array_namespace_info__(), numpy.__array_namespace_info__()
    assert ours.capabilities() == theirs.capabilities()
    assert ours.default_dtypes(device="cpu") == theirs.default_dtypes()
    for kind in (None, "bool", "integral", "numeric", ("real floating", "signed integer")):
        assert ours.dtypes(kind=kind) == theirs.dtypes(kind=kind)
    assert ours.devices() == tuple(plait.devices())
    assert ours.devices()[0] == ours.default_device() == plait.ones(1).device
    with pytest.raises(ValueError, match="tpu"):
        ours.dtypes(device="tpu")


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        *[(name, [2]) for name in ("arange", "asarray", "empty", "eye", "ones", "zeros")],
        *[(f"{name}_like", [plait.ones(2)]) for name in ("empty", "ones", "zeros")],
        *[("full", [2, 1]), ("full_like", [plait.ones(2), 1]), ("linspace", [0, 1, 3])],
        *[("astype", [plait.ones(2), "int8"]), ("from_dlpack", [plait.ones(2)])],
    ],
)
def test_a_function_that_makes_an_array_takes_a_device(name, arguments):
    made = getattr(plait, name)(*arguments, device=plait.ones(1).device)
    assert made.to_device("cpu") is made
    with pytest.raises(ValueError, match="tpu"):
        getattr(plait, name)(*arguments, device="tpu")
