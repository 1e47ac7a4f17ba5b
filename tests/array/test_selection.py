"""The functions that select, scan, join, split and pad, and norms."""

import itertools

import pytest

from harness import DTYPES, outcome, ramp, same_as_numpy


@pytest.fixture(autouse=True)
def _natively(monkeypatch):
    monkeypatch.setenv("PLAIT_FALLBACK", "error")


def described(xp, result):
    """Arrays with their strides, and whether they are scalars."""
    if isinstance(result, tuple | list):
        return type(result)(described(xp, item) for item in result)
    axes = zip(result.strides, result.shape, strict=True)
    return result, [step for step, n in axes if n > 1 and result.size], xp.isscalar(result)


def run(xp, call):
    names = {"xp": xp, "a": ramp(xp, 3, 4, 5), "m": ramp(xp, 4, 6), "v": ramp(xp, 5)}
    return outcome(lambda: described(xp, eval(call, names)))


SELECTIONS = [
    "a.take([[0, -1], [2, 2]], 1), a.T.take([1, 0], -1), a.take(7), a.take([7]), xp.take(v, [])",
    "[a.take([-9, 4, 61], axis, mode=m) for m in ('wrap', 'clip') for axis in (None, 1)]",
    "v.take([True, False]), xp.take(2.5, [0, 0]), xp.take([1, 2], 1), a[:0].take([9], 1)",
    "v.take([0, 1], out=xp.zeros(2)), v.take([0, 1], out=xp.zeros(2, 'float32'))",
    "v.take([0, 1], out=xp.zeros(3))",
    "v.take([5])",
    "v.take(xp.array([1.0]))",
    "v.take([0], 1)",
    "v[:0].take([0], mode='wrap')",
    "xp.take_along_axis(a, a.argmax(1, keepdims=True), 1)",
    "xp.take_along_axis(m, xp.eye(4, 2, 0, int))",
    "xp.take_along_axis(m[:1], -xp.ones((3, 2), int), 1)",
    "xp.take_along_axis(m, xp.arange(3), None)",
    "xp.take_along_axis(m, xp.zeros((4, 1)), 1)",
    "xp.take_along_axis(m, xp.zeros(4, int), 1)",
    "xp.take_along_axis(m, xp.zeros((3, 1), int), 1)",
    "xp.take_along_axis(m, xp.full((4, 1), 6), 1)",
    "[x.copy() for x in (*xp.nonzero(a.T > 0), *xp.where(m % 3), *a[:, :0].nonzero())]",
    "xp.flatnonzero(m.T % 2), xp.flatnonzero(3), xp.nonzero([0j, 1j, xp.nan]), xp.where([0, -0.0])",
    "xp.nonzero(1)",
    "[f(x, k) for f in (xp.tril, xp.triu) for x in (a, a.T, m > 0, v) for k in (-9, -1, 0, 2, 9)]",
    "xp.tril(xp.full((2, 2), xp.nan)), xp.triu([[1, 2], [3, 4]])",
]

SCANS = [
    "a.cumsum(), a.T.cumsum(), a.T.cumsum(1), xp.cumprod(m, -1), xp.cumsum(2), xp.cumsum(2, 0)",
    "a[:0].cumsum(0), a[:0].cumprod(1), xp.broadcast_to(v, (3, 5)).cumsum(0)",
    "m[::-1, ::2].cumsum(0)",
    "v.cumsum(dtype='int8'), v.cumprod(dtype='float32'), (v > 0).cumsum(dtype=bool)",
    "(v / 7).cumsum(out=xp.zeros(5, int)), v.astype('float32').cumprod(out=xp.zeros(5))",
    "v.cumsum(out=v), xp.cumsum([-0.0, -0.0])",
    "v.cumsum(out=xp.zeros(4))",
    "v.cumsum(1)",
    "xp.cumulative_sum(v), xp.cumulative_sum(a.T, axis=1, include_initial=True)",
    "xp.cumulative_prod(v[:0], include_initial=True), xp.cumulative_prod(m, axis=0)",
    "xp.cumulative_sum(v, include_initial=True, out=xp.zeros(6))",
    "xp.cumulative_sum(m)",
]

JOINS = [
    "[xp.concat([x, x], axis) for x in (a, a.T, a.swapaxes(0, 1)) for axis in (0, -1, None)]",
    "xp.concatenate([m.T, m.T.copy()]), xp.concat([m.T[:1], m.T]), xp.concatenate(a)",
    "xp.concat([v])",
    "xp.concatenate([v[:0], [1, 2], v > 0]), xp.concatenate([xp.broadcast_to(v, (2, 5))] * 2)",
    "xp.concatenate([v.astype(code) for code in 'bBe']), xp.concatenate([m[:0], m[:0]], 1)",
    "xp.concatenate([v, v], dtype='float32'), xp.concatenate([v, v], dtype=int, casting='unsafe')",
    "xp.concatenate([v[:2], v[:3]], out=xp.zeros(5, 'float32'))",
    "xp.concatenate([v, v], dtype=int)",
    "xp.concatenate([v, v], out=xp.zeros(9))",
    "xp.concatenate([v], out=v, dtype=float)",
    "xp.concatenate([])",
    "xp.concatenate([1, 2])",
    "xp.concatenate([v, m])",
    "xp.concatenate([m, m.T])",
    "xp.concatenate([v, v], 1)",
    "xp.concatenate(x for x in a)",
    "[xp.stack([x, x + 1], axis) for x in (m, m.T, v) for axis in (0, 1, -1)]",
    "xp.stack([v[0], 2, True]), xp.stack(a, 2), xp.stack([v, v], out=xp.zeros((2, 5)))",
    "xp.stack([v, v[1:]])",
    "xp.stack([v], 2)",
    "xp.stack([])",
    "xp.hstack([v, 1, [2]]), xp.hstack([m, m]), xp.hstack(a), xp.hstack([m.T, m.T], dtype='f')",
    "xp.vstack([v, a[0]]), xp.vstack([1, 2]), xp.vstack([m.T, m[:, 0]]), xp.vstack([a, a])",
    "xp.hstack([v, m])",
    "xp.split(m, 3, 1), xp.split(v, [1, 4, 2, 9, -1]), xp.split(v, []), xp.split(m, xp.arange(2))",
    "xp.array_split(v, 3), xp.array_split(m, 9, -1), xp.array_split([1, 2, 3], 2)",
    "xp.split(v, 2)",
    "xp.split(v, 0)",
    "xp.array_split(v, 0)",
    "xp.unstack(a, axis=1), xp.unstack(v), xp.unstack(m[:0])",
    "xp.unstack(xp.array(1))",
]

WINDOWS = [
    "xp.pad(m, 1), xp.pad(m.T, (1, 2)), xp.pad(a, [[1], [0], [2]]), xp.pad([1, 2], 0)",
    "xp.pad(v[:0], 2)",
    "xp.pad(m, ((1, 2), (3, 0)), constant_values=((1, 2), (3, 4))), xp.pad(m, {-1: (1, 2), 0: 1})",
    "xp.pad(m > 0, 1, constant_values=1), xp.pad([1], 1, constant_values=(2.5, 3))",
    "xp.pad(v, [[1, 2]])",
    "xp.pad(v, 2, 'reflect', reflect_type='even'), xp.pad(m[:0], ((0, 0), (1, 1)), 'edge')",
    "xp.pad(v, -1)",
    "xp.pad(v, 1.5)",
    "xp.pad(m, (1, 2, 3))",
    "xp.pad(v[:0], 1, 'wrap')",
    "xp.lib.stride_tricks.sliding_window_view(m, (2, 3))",
    "xp.lib.stride_tricks.sliding_window_view(a.T, (2, 2, 0), (0, 0, -1))",
    "xp.lib.stride_tricks.sliding_window_view(m, 2)",
    "xp.lib.stride_tricks.sliding_window_view(v, 6)",
    "xp.lib.stride_tricks.sliding_window_view(v, -1)",
    "xp.lib.stride_tricks.sliding_window_view(v, 2).__setitem__(0, 1)",
]


@pytest.mark.parametrize("call", SELECTIONS + SCANS + JOINS + WINDOWS)
@same_as_numpy
def test_a_result_and_its_strides_or_its_error_are_numpys(xp, call):
    return run(xp, call)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
@same_as_numpy
def test_scans_of_every_type_have_numpys_bits(xp, dtype, n):
    a = ramp(xp, n // 7, 7, dtype=dtype)
    if dtype.kind == "f":
        a = 1 + a / 4000
    factors = (
        xp.array([1j, -1, 1 + 1j, 0.5 - 0.5j], dtype)[xp.arange(n) % 4] if dtype.kind == "c" else a
    )
    return [a.cumsum(axis) for axis in (None, 0, 1)], factors.cumprod(0), factors.cumprod(-1)


@same_as_numpy
def test_long_scans_and_searches_are_cut_into_parts_without_a_seam(xp):
    a = xp.arange(9_000_000, dtype="int32").astype("int8")
    scans = [a.reshape(shape).cumsum(0, dtype="int8") for shape in [-1, (-1, 3), (1500, -1)]]
    return scans, xp.flatnonzero(a == 3)


@same_as_numpy
def test_a_join_holds_pending_pieces_as_they_were(xp, n):
    a = ramp(xp, n)
    joined = xp.concatenate([a * 2, a, a[::-1] > 0]), xp.stack([a, a + 1], 1), xp.concatenate([a])
    a[::2] = 0
    return joined


@same_as_numpy
def test_thousands_of_pieces_are_joined(xp):
    rows = list(ramp(xp, 3000, 3))
    return xp.concatenate(rows), xp.stack(rows, 1), xp.vstack(rows), xp.hstack([r[0] for r in rows])


@same_as_numpy
def test_split_pieces_and_windows_are_views(xp):
    a = ramp(xp, 6)
    windows = xp.lib.stride_tricks.sliding_window_view(a, 3)
    xp.split(a, 2)[1][0] = 7
    return a, windows


@pytest.mark.parametrize("mode", ["constant", "edge", "reflect", "symmetric", "wrap"])
@same_as_numpy
def test_padding_may_be_wider_than_the_array(xp, mode):
    shapes, widths = [(1,), (2,), (5,), (3, 4), (70, 90)], [1, (0, 4), (13, 11)]
    return [xp.pad(ramp(xp, *s), w, mode) for s, w in itertools.product(shapes, widths)]


@pytest.mark.parametrize("dtype", ["int64", "float32", "complex128"])
@same_as_numpy(rtol=2e-6)
def test_norms_or_their_errors_are_numpys(xp, dtype):
    def norm(*arguments):
        result = xp.linalg.norm(*arguments)
        return result, xp.isscalar(result)

    a = ramp(xp, 3, 4, 5, dtype=dtype)
    arrays = [a, a[0].T, a[0, 0] * 0, a[0, 0], a[0, :0], a[0, 0, 0]]
    orders = [None, 0, 1, -1, 3, 0.5, xp.inf, -xp.inf, "fro", "other"]
    axes = [None, 0, (-1,), (1, 0), (0, 0), (0, 1, 2)]
    cases = itertools.product(range(len(arrays)), orders, axes, [False, True])
    results = {(i, *rest): outcome(norm, arrays[i], *rest) for i, *rest in cases}
    # Where a call has two faults, NumPy may find either first. An AxisError is a ValueError.
    return {
        case: issubclass(got, ValueError) if isinstance(got, type) else got
        for case, got in results.items()
    }


@same_as_numpy(rtol=1e-12)
def test_other_modes_and_types_run_in_numpy(xp, monkeypatch):
    monkeypatch.setenv("PLAIT_FALLBACK", "allow")
    m = ramp(xp, 3, 3)
    xp.multiply.at(m, [0, 0], 2)
    return (
        xp.pad(m, 1, "mean"),
        xp.pad(m, 1, "reflect", reflect_type="odd"),
        xp.concatenate([["a"], ["bc"]]).tolist(),
        xp.concatenate([m.astype("float32"), 1.0], None),
    )
