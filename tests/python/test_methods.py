"""Every common method and attribute of NumPy's arrays works, and none is handed to NumPy."""

import ctypes
import pickle
import threading

import numpy
import pytest

import plait
from harness import DEFERRED, DTYPES, LARGE, assert_same, raised, ramp, same_as_numpy

STATEMENTS = """
m.sort()
m.T[1:].sort(axis=0, kind="stable")
v.partition(3) or v[3], v.sort()
raised(m.sort, None), raised(m.sort, 2), raised(v.partition, 99), raised(m.diagonal().sort)
m.argsort(), m.argsort(axis=None, kind="stable"), v[v.argpartition(2)[2]]
xp.arange(9).searchsorted(m, side="right"), v.searchsorted(0, sorter=v.argsort())
m.repeat(2, axis=1), m.diagonal(1), m.trace(offset=-1), m.dot(v), m.cumsum(1), m.take([1], 1)
m.put([0, -1], [5, 6]), m.T.put(indices=99, values=3, mode="clip")
m.compress([True, False, True], axis=0), v.compress(v > 0)
(v > 0).choose([v, -v]), (v > 0).choose(1, 2), (v > 0).choose([v, 0], mode="clip")
m.fill(3), m.item(4), m.item(1, 2), m.T.tobytes("F"), m.view("int32"), 3 in m, m[0, 1] in m
m.getfield("int32", 4), m.T.setfield(3, "int16", offset=2)
m.data.tolist(), m.T.data.strides, m.ctypes.shape[:], m.T.ctypes.strides[:]
m.flags == m.copy().flags, m.flags != m.T.flags, m.flags.behaved, m.T.flags.carray
m.setflags(write=False, align=True), m.flags.writeable, raised(m.setflags, uic=True)
""".strip().splitlines()


@pytest.mark.parametrize("statement", STATEMENTS)
@same_as_numpy
def test_a_method_does_what_numpys_does(xp, statement):
    m, v = ramp(xp, 4, 7, step=389), ramp(xp, 7, step=389)
    return eval(statement, {"xp": xp, "m": m, "v": v, "raised": raised}), m, v


def test_only_files_are_left_to_numpy():
    members = vars(plait.ndarray).items()
    forwarded = {name for name, member in members if "run by NumPy" in (member.__doc__ or "")}
    assert forwarded <= {"dump", "dumps", "tofile"}
    assert {name for name in dir(numpy.ndarray) if name[0] != "_"} <= set(dir(plait.ndarray))


@same_as_numpy
def test_sorting_in_place_reaches_views_and_spares_earlier_reads(xp, n):
    a = ramp(xp, n) + 1
    view, before = a[::2], a * 2
    a.sort()
    return a, view, before


@pytest.mark.parametrize("dtype", DTYPES)
@same_as_numpy
def test_byteswap_reverses_each_number(xp, dtype):
    a = ramp(xp, 3, 4, dtype=dtype) * xp.array(1 + 2j).astype(dtype)
    copies = a.byteswap(), a.T.byteswap(), a[::2, ::-1].byteswap(), a[1, 1].byteswap()
    view = a[1:, ::2]
    facts = view.byteswap(inplace=True) is view, xp.isscalar(copies[-1])
    return [(x.tobytes(), x.strides) for x in (*copies, a)], facts


@same_as_numpy
def test_assigning_a_shape_changes_one_array_and_keeps_its_memory(xp, n):
    a = ramp(xp, n, 4) + 1
    view, before = a[:, ::2], a * 2
    a.shape, view.shape = (2, -1), n * 2
    view[::3] = 0
    one = xp.ones(1)
    one.shape = ()
    return a, a.strides, view, view.base is a, before, one, xp.isscalar(one)


@same_as_numpy
def test_a_shape_that_needs_a_copy_or_does_not_fit_is_refused(xp):
    a = ramp(xp, 3, 4).T
    errors = [raised(setattr, a, "shape", shape) for shape in (12, (5, 2), (-1, -1), "x", None)]
    return a, errors, raised(delattr, a, "shape"), raised(setattr, a[0, 0], "shape", 1)


@same_as_numpy
def test_assigning_a_dtype_reinterprets_the_bytes(xp):
    a = ramp(xp, 2, 3)
    a.dtype = "int32"
    return a, raised(setattr, a.T, "dtype", "int8")


def test_a_shape_may_be_assigned_while_another_thread_computes():
    a, totals = plait.ones((4, LARGE)), []
    thread = threading.Thread(target=lambda: totals.extend(int((a * 2).sum()) for _ in range(50)))
    thread.start()
    while thread.is_alive():
        a.shape = (LARGE, *[1] * 8, 4) if a.ndim == 1 else -1
    assert totals == [8 * LARGE] * 50


@pytest.mark.parametrize("order", "CF")
@same_as_numpy
def test_resize_keeps_the_order_in_memory_and_adds_zeros(xp, n, order):
    results = []
    for shape in [(3, n), (n, 5), (2, 1), (0,), ((),)]:
        a = xp.array(ramp(xp, n, 3), order=order)
        before = a + 1
        a.resize(*shape)
        results += [a.copy(), before]
    return results


@same_as_numpy
def test_resize_refuses_to_strand_views(xp):
    a = ramp(xp, 6)
    view = a[:4]
    errors = [raised(x.resize, n) for x, n in ((a, 9), (view, 9), (a[::2], 3), (a, -1))]
    view.resize(2, 2)
    a.resize(8, refcheck=False)
    return errors, a, view.shape


@pytest.mark.parametrize("address", ["a.ctypes.data", "a.__array_interface__['data'][0]"])
@same_as_numpy
def test_an_address_stays_good_after_the_object_that_gave_it_has_gone(xp, n, address):
    a = ramp(xp, n) + 1
    memory = (ctypes.c_double * n).from_address(eval(address))
    before = a * 2
    memory[0] = 7
    a += 1
    return a, before, list(memory)


def test_the_interface_of_a_scalar_keeps_a_copy_alive():
    scalar = plait.arange(4.0).sum()
    numpy.asarray(type("Holder", (), {"__array_interface__": scalar.__array_interface__})())[
        ...
    ] = 0
    assert scalar == 6


@pytest.mark.parametrize("order", "CF")
@same_as_numpy
def test_a_pickle_sent_out_of_band_shares_its_memory(xp, order):
    a, buffers = xp.array(ramp(xp, DEFERRED, 2), order=order) + 1, []
    stream = pickle.dumps(a, 5, buffer_callback=buffers.append)
    twin = pickle.loads(stream, buffers=buffers)
    sent = pickle.loads(stream, buffers=[bytearray(buffer.raw()) for buffer in buffers])
    twin += 1
    return a, twin, sent, twin.strides, len(stream) < 500, type(twin) is type(sent) is type(a)


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_an_array_from_a_pickles_stream_is_private_so_its_work_fuses(protocol):
    twin = pickle.loads(pickle.dumps(plait.arange(DEFERRED), protocol))
    result = twin + 1
    assert "add" in plait.explain(result)
    assert_same(result, numpy.arange(DEFERRED) + 1)
