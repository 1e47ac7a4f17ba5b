"""Names that plait lacks run in NumPy, visibly, and keep their writes and views."""

import copy
import pickle

import numpy
import pytest

import plait
from harness import assert_same, ramp, run_python, same_as_numpy


@pytest.fixture(autouse=True)
def allow_fallback(monkeypatch):
    monkeypatch.setenv("PLAIT_FALLBACK", "allow")


CALLS = [
    "xp.poly(a[0])",
    "xp.polydiv(a.ravel(), [1, 2])[1]",
    "xp.emath.log(a * a + 1)",
    "xp.emath.sqrt(a)",
    "xp.polynomial.polynomial.polyval(a, [1, 2])",
    "xp.vectorize(lambda x: x + 1)(a)",
]


@pytest.mark.parametrize("call", CALLS)
def test_a_call_gives_numpys_values_as_a_plait_array_and_obeys_the_policy(call, monkeypatch):
    def run(xp):
        return eval(call, {"xp": xp, "a": ramp(xp, 3, 3)})

    assert isinstance(run(plait), plait.ndarray)
    assert_same(run(plait), run(numpy))
    monkeypatch.setenv("PLAIT_FALLBACK", "error")
    with pytest.raises(NotImplementedError, match="PLAIT_FALLBACK"):
        run(plait)


@same_as_numpy
def test_writes_reach_the_array_and_spare_earlier_reads(xp, n):
    a = ramp(xp, n) + 1
    before = a * 2
    a.sort()
    xp.put(a, [0], 5)
    a.flat[1] = 6
    return a, before


@same_as_numpy
def test_views_stay_views(xp, n):
    a = ramp(xp, n, 2) + 1
    left, right = xp.hsplit(a, 2)
    before = a + right
    left[...] = 0
    a += 1
    return a, left, right, before


@same_as_numpy
def test_an_argument_that_comes_back_is_itself(xp):
    ours, theirs = xp.zeros(3), numpy.zeros(3)
    return [(xp.nancumsum(ramp(xp, 3), out=out) is out, out) for out in (ours, theirs)]


@same_as_numpy
def test_scalars_cross_as_scalars(xp):
    a = ramp(xp, 4)
    return xp.isscalar(xp.median(a)), xp.tri(a.argmax()), a[0].is_integer()


def test_data_without_a_plait_dtype_stays_numpys():
    for result in (plait.tile(["a"], 2), plait.tile(numpy.ones(1, "g"), 2), plait.ma.ones(2)):
        assert isinstance(result, numpy.ndarray)


def test_an_unknown_array_attribute_is_an_attribute_error():
    assert not hasattr(plait.ones(2), "nonsense")
    assert not hasattr(plait.ones(2), "_private")


def test_a_warning_names_the_call_and_the_users_line(monkeypatch):
    monkeypatch.setenv("PLAIT_FALLBACK", "warn")
    with pytest.warns(RuntimeWarning, match=r"emath\.sqrt") as caught:
        plait.emath.sqrt(plait.eye(2))
    assert [warning.filename for warning in caught] == [__file__]


def test_a_bad_policy_is_an_error(monkeypatch):
    monkeypatch.setenv("PLAIT_FALLBACK", "never")
    with pytest.raises(ValueError, match="allow, warn, error; found 'never'"):
        plait.poly([1, 2])


@same_as_numpy
def test_random_streams_are_numpys_and_do_not_count(xp, monkeypatch):
    monkeypatch.setenv("PLAIT_FALLBACK", "error")
    xp.random.seed(3)
    rng, a, rows = xp.random.default_rng(1), ramp(xp, 9), list(ramp(xp, 5, 2))
    rng.shuffle(a)
    rng.shuffle(rows)
    others = [xp.random.Generator(xp.random.PCG64(2)), *rng.spawn(1), copy.deepcopy(rng)]
    draws = [generator.normal(a, 1) for generator in (rng, *others)]
    draws += [xp.random.rand(3), xp.random.RandomState(4).choice(a, 2)]
    assert all(isinstance(draw, xp.ndarray) for draw in draws)
    return draws, a, rows, [isinstance(rng, module.random.Generator) for module in (xp, numpy)]


@same_as_numpy
def test_fft_and_files_do_not_count(xp, monkeypatch, tmp_path):
    monkeypatch.setenv("PLAIT_FALLBACK", "error")
    a = ramp(xp, 8)
    xp.save(tmp_path / "a.npy", a)
    xp.savez(tmp_path / "a.npz", first=a, second=a + 1)
    with xp.load(tmp_path / "a.npz") as archive:
        results = {**archive, "npy": xp.load(tmp_path / "a.npy"), "fft": xp.fft.rfft(a)}
    assert all(isinstance(result, xp.ndarray) for result in results.values())
    return results


def test_submodules_can_be_imported():
    source = """
        import numpy
        import plait.linalg
        from plait.exceptions import AxisError
        from plait.lib.stride_tricks import as_strided
        from plait.random import default_rng
        from plait.typing import NDArray

        assert AxisError is numpy.exceptions.AxisError and NDArray[plait.float32]
        assert plait.linalg.LinAlgError is numpy.linalg.LinAlgError
        print(isinstance(as_strided(default_rng(0).random(4), (2,), (16,)), plait.ndarray))
    """
    assert run_python(source, PLAIT_FALLBACK=None) == "True"
    with pytest.raises(ModuleNotFoundError):
        import plait.nonsense  # noqa: F401


def test_functions_and_generators_can_be_pickled():
    assert pickle.loads(pickle.dumps(plait.linalg.norm)) is plait.linalg.norm
    assert pickle.loads(pickle.dumps(plait.gcd))(4, 6) == 2
    rng = pickle.loads(pickle.dumps(plait.random.default_rng(5)))
    assert isinstance(rng, plait.random.Generator)
    assert_same(rng.random(3), numpy.random.default_rng(5).random(3))
