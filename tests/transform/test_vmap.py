"""The conventions of vmap, and functions that write under it."""

import numpy
import pytest

import plait
from harness import SIZES, assert_same, ramp
from plait import vmap

A = ramp(numpy, 2, 3, 4)
M = ramp(numpy, 4, 3, step=11)


def looped(f, *batches):
    return numpy.stack([f(*(x.copy() for x in row)) for row in zip(*batches, strict=True)])


@pytest.mark.parametrize("in_axis", range(-3, 3))
@pytest.mark.parametrize("out_axis", range(-3, 3))
def test_any_axis_goes_in_and_any_comes_out(in_axis, out_axis):
    def f(x):
        return x.T - x.sum(axis=1)

    wanted = numpy.moveaxis(looped(f, numpy.moveaxis(A, in_axis, 0)), 0, out_axis)
    assert_same(vmap(f, in_axis, out_axis)(A), wanted)


def test_axes_are_prefixes_of_the_trees():
    def f(p, pair, label):
        assert label == "text"
        return {"sum": p["a"] + p["b"][0] + p["b"][1], "rest": (pair[0] * pair[1], None)}

    in_axes = [{"b": 1, "a": 0}, (None, 0), None]
    got = vmap(f, in_axes, {"sum": 1, "rest": 0})({"a": M, "b": [M.T, M.T]}, (2, M), "text")
    assert_same(got, {"sum": 3 * M.T, "rest": (2 * M, None)})


def test_keyword_arguments_are_mapped_along_their_first_axis():
    assert_same(vmap(lambda x, y: x - 2 * y, 1)(M.T, y=M), -M, signed_zero=False)


def test_the_slices_of_a_vector_are_scalars():
    def f(x):
        assert plait.isscalar(x) and x.shape == ()
        return x * plait.ones(2, "float32")

    assert_same(vmap(f)(M[0]), M[0, :, None] * numpy.ones(2))


def test_outputs_that_do_not_vary_are_repeated_or_with_none_given_once():
    constant = plait.array([1, 2])
    got = vmap(lambda x: (constant, 1.5, constant * 2, "a"), out_axes=(1, 0, None, None))(M)
    assert_same(
        got, (numpy.array([[1] * 4, [2] * 4]), numpy.full(4, 1.5), numpy.array([2, 4]), "a")
    )
    got[0][0, 0] = 9
    assert got[0][0].tolist() == [9, 1, 1, 1] and constant.tolist() == [1, 2]


def test_an_empty_batch_gives_empty_outputs():
    assert_same(vmap(lambda x: x.sum() + x[:2])(M[:0]), numpy.zeros((0, 2)))


def test_a_batched_integer_indexes_an_unmapped_numpy_array():
    rows = numpy.array([3, 0, -1])
    assert_same(vmap(lambda table, i: table[i], (None, 0))(M, rows), M[rows])
    assert_same(vmap(lambda row, i: row[i])(M.T, rows), M.T[range(3), rows])


@pytest.mark.parametrize("n", SIZES)
def test_an_array_made_inside_becomes_batched_when_written_to(n):
    def f(xp, x):
        y = xp.zeros(n)
        early = y[1:]
        before = y + 1
        y[::2] = x[::2]
        y[1] = x[0] * 3
        y[2] = 4.0
        y += x
        x[0] = 0
        return early * before[1:] + x[:-1]

    x = ramp(plait, 3, n)
    assert_same(vmap(lambda x: f(plait, x))(x), looped(lambda x: f(numpy, x), ramp(numpy, 3, n)))
    assert_same(x, ramp(numpy, 3, n))


def test_an_array_made_of_a_list_takes_batched_values():
    def f(xp, x):
        y = xp.array([1.0, 2.0])
        y[0] = x[1]
        return xp.array([y, [x[0], 5]])

    assert_same(vmap(lambda x: f(plait, x))(M), looped(lambda x: f(numpy, x), M))


@pytest.mark.parametrize("make", [plait.zeros, numpy.zeros])
def test_a_batched_value_cannot_be_written_to_a_captured_or_unmapped_array(make):
    target = make(3)
    with pytest.raises((TypeError, ValueError), match=r"captured|shared"):
        vmap(target.__iadd__)(M)
    with pytest.raises((TypeError, ValueError), match=r"captured|shared"):
        vmap(lambda whole, x: whole.__setitem__(0, x[0]), (None, 0))(target, M)
    assert not target.any()


@pytest.mark.parametrize("read", [bool, int, float, hash, numpy.asarray, "{:.2f}".format])
def test_a_batched_value_cannot_be_read(read):
    with pytest.raises(TypeError, match=r"(?s)test_vmap.py:\d+.*vmap"):
        vmap(lambda x: read(x[0]))(M)


def test_a_batched_array_prints_its_type_and_others_their_values():
    shown = []
    vmap(lambda x: shown.extend([repr(x), f"{x[0]}", str(plait.arange(2))]))(M)
    assert shown == [
        "traced(shape=(3,), dtype=float64)",
        "traced(shape=(), dtype=float64)",
        "[0 1]",
    ]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: vmap(plait.add)(M, M.T), ValueError, r"4 \(axis 0 of shape \(4, 3\)\), 3 "),
        (lambda: vmap(plait.add)(M, 1.0), ValueError, r"shape \(\) has no axis 0"),
        (lambda: vmap(plait.sin, -3)(M), ValueError, "has no axis -3"),
        (lambda: vmap(plait.sin, 0, 2)(M), ValueError, "out_axes names axis 2"),
        (lambda: vmap(plait.sin, None)(M), ValueError, "at least one"),
        (lambda: vmap(plait.sin, (0, 0))(M), ValueError, "in_axes: expected a tuple of 2"),
        (lambda: vmap(plait.sin, 0, (0, 0))(M), ValueError, "out_axes: expected a tuple of 2"),
        (lambda: vmap(plait.sin, 0, None)(M), ValueError, "varies with the batch"),
        (lambda: vmap(plait.sin, "rows"), TypeError, "int, None or a tree"),
        (lambda: vmap(plait.sin)("text"), TypeError, "found str"),
        (lambda: vmap(lambda x: "text")(M), TypeError, "outputs must be arrays"),
    ],
)
def test_misuse_gets_an_error_that_explains(call, error, message):
    with pytest.raises(error, match=message):
        call()
