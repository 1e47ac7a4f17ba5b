"""What the Array API standard fixes, and NumPy has otherwise."""

import inspect
import pickle
from math import inf, nan

import numpy
import pytest

import plait
from harness import assert_same


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
@pytest.mark.parametrize(
    ("name", "given", "expected"),
    [
        ("expm1", (-0.0, 0.0), (0.0, 0.0)),
        ("expm1", (inf, 0.0), (inf, 0.0)),
        ("expm1", (-inf, inf), (-1, 0.0)),
        ("expm1", (-inf, nan), (-1, 0.0)),
        ("expm1", (-inf, 1), (-1, 0.0)),
        ("expm1", (inf, inf), (inf, nan)),
        ("expm1", (inf, nan), (inf, nan)),
        ("expm1", (inf, 2), (-inf, inf)),
        ("expm1", (nan, 0.0), (nan, 0.0)),
        ("expm1", (1, inf), (nan, nan)),
        ("tanh", (inf, 2), (1, 0.0)),
        ("tanh", (-inf, -2), (-1, -0.0)),
        ("tanh", (inf, inf), (1, 0.0)),
        ("tanh", (nan, 0.0), (nan, 0.0)),
        ("tanh", (0.0, 0.0), (0.0, 0.0)),
    ],
)
def test_complex_special_values_are_the_standards(name, given, expected, dtype):
    got = getattr(plait, name)(plait.array([complex(*given)], dtype))
    assert_same(got, numpy.array([complex(*expected)], dtype))


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64", "complex128"])
def test_limits_pass_for_floats_and_compute_as_numpys(dtype):
    ours, theirs = plait.finfo(dtype), numpy.finfo(dtype)
    assert plait.finfo(plait.ones(1, dtype)) is ours is pickle.loads(pickle.dumps(ours))
    assert (repr(ours), ours.tiny, ours.bits) == (repr(theirs), theirs.tiny, theirs.bits)
    for name in ("eps", "max", "min", "smallest_normal"):
        got, want = getattr(ours, name), getattr(theirs, name)
        assert isinstance(got, float) and (repr(got), f"{got}") == (repr(want), f"{want}")
        assert_same((1 + got / 2, pickle.loads(pickle.dumps(got))), (1 + want / 2, want))
        assert_same(plait.ones(2, "float16") * got, numpy.ones(2, "float16") * want)


def test_clip_takes_both_names_for_its_bounds():
    assert list(inspect.signature(plait.clip).parameters)[1:3] == ["min", "max"]
    for bounds in ({"min": 1, "max": 2}, {"a_min": 1, "a_max": 2}):
        assert plait.clip([0, 3], **bounds).tolist() == [1, 2]


def test_a_half_power_of_0d_arrays_is_the_standards_where_a_square_root_is_not():
    got = [plait.asarray(x) ** plait.asarray(0.5) for x in (-inf, -0.0, 2.0)]
    assert_same(got, [numpy.float64(x) for x in (inf, 0.0, numpy.sqrt(2))])


def test_eigenvalues_are_always_complex_where_numpys_are(monkeypatch):
    matrix = numpy.diag(numpy.float32([1, 2]))
    assert plait.linalg.eigvals(matrix).dtype == numpy.linalg.eigvals(matrix).dtype
    monkeypatch.setattr("plait._numpy_changes.EIG_IS_ALWAYS_COMPLEX", True)
    values, vectors = numpy.complex64([1, 2]), numpy.eye(2, dtype="complex64")
    assert_same(
        (*plait.linalg.eig(matrix), plait.linalg.eigvals(matrix)), (values, vectors, values)
    )
