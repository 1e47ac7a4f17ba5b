"""Names that plait lacks run in NumPy, visibly, and keep their writes and views."""

import copy
import datetime
import pickle

import numpy
import numpy.lib.recfunctions
import pytest

import plait
from harness import DEFERRED, SMALL, assert_same, ramp, run_python, same_as_numpy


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


@same_as_numpy(sizes=[SMALL, DEFERRED])
def test_writes_reach_the_array_and_spare_earlier_reads(xp, n):
    a = ramp(xp, n) + 1
    before = a * 2
    with xp.nditer(a, op_flags=["readwrite"]) as elements:
        for element in elements:
            element[...] *= 3
    return a, before


@same_as_numpy
def test_views_stay_views(xp, n):
    a = ramp(xp, n, 2) + 1
    left = xp.lib.recfunctions.unstructured_to_structured(a, names=["x", "y"])["x"]
    right = xp.ma.getdata(a[:, 1:])
    before = a + right
    left[...] = 0
    a += 1
    return a, left, right, before


@same_as_numpy
def test_an_argument_that_comes_back_is_itself(xp):
    ours, theirs = xp.zeros(3), numpy.zeros(3)
    return [(xp.ma.filled(out) is out, out) for out in (ours, theirs)]


@same_as_numpy
def test_scalars_cross_as_scalars(xp):
    a = ramp(xp, 4)
    return xp.isscalar(xp.emath.log(a[0])), xp.tri(a.argmax()), a[0].is_integer()


def test_data_without_a_plait_dtype_stays_numpys():
    for result in (plait.tile(["a"], 2), plait.tile(numpy.ones(1, "g"), 2), plait.ma.ones(2)):
        assert isinstance(result, numpy.ndarray)


@pytest.mark.parametrize(
    "name", ["atleast_1d", "atleast_2d", "atleast_3d", "flipud", "fliplr", "matrix_transpose"]
)
@same_as_numpy
def test_a_view_of_a_masked_array_keeps_its_mask(xp, name):
    return getattr(xp, name)(numpy.ma.masked_less(numpy.arange(6).reshape(2, 3), 2)).mask


@same_as_numpy
def test_an_object_that_knows_no_arrays_is_combined_with_each_element(xp):
    day, counts = datetime.timedelta(days=1), xp.arange(3)
    dates = datetime.date(2000, 2, 28) + counts * day
    return dates.tolist(), (day / (counts + 1)).tolist(), day * counts.mean(), counts.sum() * day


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
def test_strings_dates_objects_and_records_work_beside_plaits_arrays(xp):
    a, words = xp.array([2, 0, 1]), xp.array(["b", "a", "c"])
    days = xp.arange("2020-01-01", "2020-01-04", dtype="datetime64[D]")
    records = xp.zeros(3, [("x", float), ("name", "U3")])
    records["x"], records["name"] = a / 2, words
    foreign = [words[a], xp.sort(words), days + a, xp.diff(days), a.astype(str), records[a > 0]]
    foreign += [a.astype(object), xp.where(a > 0, words, "-"), xp.concatenate([words, a])]
    assert all(type(each) is numpy.ndarray for each in foreign)
    numbers = [xp.argsort(words), xp.strings.str_len(words), xp.is_busday(days)]
    assert all(isinstance(each, xp.ndarray) for each in numbers)
    return foreign, numbers


def test_a_profile_lists_each_call_once_under_its_own_name():
    words = numpy.array(["a", "b"])
    with plait.profile() as profile:
        plait.tile(words, 2)
        plait.emath.sqrt(plait.random.rand(2))
    assert [each.name for each in profile.fallbacks] == ["tile", "emath.sqrt"]


def test_a_warning_from_a_composed_function_names_the_users_line(monkeypatch):
    monkeypatch.setenv("PLAIT_FALLBACK", "warn")
    with pytest.warns(RuntimeWarning, match="kron") as caught:
        plait.kron(numpy.ones(1, object), 2)
    assert [warning.filename for warning in caught] == [__file__]


@same_as_numpy
def test_vectorize_is_a_class_and_a_decorator(xp):
    @xp.vectorize(otypes=[float])
    def halve(x):
        return x / 2

    results = halve(xp.arange(3)), copy.deepcopy(halve)([1]), xp.vectorize(abs)(-1)
    assert all(isinstance(result, xp.ndarray) for result in results)
    return results, halve.__name__, isinstance(halve, xp.vectorize)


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


def test_functions_can_be_pickled():
    assert pickle.loads(pickle.dumps(plait.emath.sqrt)) is plait.emath.sqrt
    assert pickle.loads(pickle.dumps(plait.vectorize(abs)))(-2) == 2
    assert pickle.loads(pickle.dumps(plait.strings.str_len))("ab") == 2
