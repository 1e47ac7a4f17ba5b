"""Memory crosses to and from NumPy and Python's buffers without a copy."""

import array
import ctypes
import hashlib
import io
import weakref

import numpy
import pytest

import plait
from harness import DEFERRED, DTYPES, assert_same, outcome, raised, run_python, same_as_numpy
from plait._core import is_computed


@pytest.mark.parametrize("dtype", DTYPES)
@same_as_numpy
def test_memoryview_describes_the_array(xp, dtype):
    whole = xp.arange(24).astype(dtype).reshape(4, 6)
    views = map(memoryview, (whole, whole.T, whole[::-1, 1::2], whole[1, 1, ...]))
    return [(m.format, m.shape, m.strides, m.readonly, m.nbytes, m.tobytes()) for m in views]


def request(exporter, flags):
    """Asks for a buffer with the C API's flags, and tells which fields are filled in."""
    view = (ctypes.c_void_p * 10)()
    ctypes.pythonapi.PyObject_GetBuffer(ctypes.py_object(exporter), view, flags)
    length, format_shape_strides = view[2], [bool(field) for field in view[5:8]]
    ctypes.pythonapi.PyBuffer_Release(view)
    return length, format_shape_strides


@pytest.mark.parametrize("flags", [0, 1, 4, 8, 0x18, 0x1D, 0x38, 0x58, 0x98, 0x11C])
@same_as_numpy
def test_every_buffer_request_is_honoured_or_refused(xp, flags):
    m = xp.ones((4, 6))
    return [outcome(request, a, flags) for a in (m, m.T, m[:, ::2], xp.broadcast_to(m, (4, 6)))]


@same_as_numpy
def test_files_and_hashes_use_the_buffer(xp, n):
    a, b = xp.arange(n) * 3, xp.zeros(n, int)
    io.BytesIO(bytes(memoryview(a))).readinto(b)
    return b, hashlib.sha256(a).hexdigest()


@same_as_numpy
def test_writes_on_either_side_of_an_export_show_on_the_other(xp, n):
    a = xp.arange(float(n)) + 1
    exported = numpy.asarray(a)
    before = a * 2
    exported[0] = -5
    a += 1
    return before, exported.copy(), a


@same_as_numpy
def test_asarray_shares_and_array_copies(xp, n):
    source = numpy.arange(2.0 * n)
    shared, copied = xp.asarray(source[::-2]), xp.array(source)
    before = shared + 1
    source *= 2
    shared[1:] = 0
    return before, shared, copied, source


@same_as_numpy
def test_buffers_are_shared_and_keep_their_read_only_flag(xp):
    doubles, raw = array.array("d", [1, 2, 3]), bytearray(range(8))
    xp.asarray(doubles)[1] = 9
    xp.frombuffer(raw, "uint16", count=2, offset=2)[:] = 257
    frozen = xp.frombuffer(bytes(8))
    errors = raised(frozen.fill, 1), raised(frozen.setflags, write=True)
    return doubles.tolist(), bytes(raw), errors, raised(xp.frombuffer, raw, offset=3)


def test_other_byte_orders_are_converted():
    swapped = numpy.arange(3, dtype=numpy.dtype("int32").newbyteorder())
    for a in (plait.asarray(swapped), plait.frombuffer(swapped.tobytes(), swapped.dtype)):
        assert_same(a, numpy.arange(3, dtype="int32"))


@same_as_numpy
def test_unaligned_memory_works(xp, n):
    a = xp.frombuffer(bytearray(8 * n + 1), offset=1)
    a += 2
    return a * a, a.sum(), a[1], a @ a, a.flags.aligned


@same_as_numpy
def test_array_protocol_obeys_dtype_and_copy(xp):
    a = xp.zeros(3)
    a.__array__()[0] = 1
    a.__array__(copy=True)[1] = 2
    return a, a.__array__("int8"), raised(a.__array__, "int8", copy=False)


def test_memory_becomes_private_when_plait_alone_holds_it():
    source = numpy.ones(DEFERRED)
    a = plait.asarray(source.reshape(1, -1))
    assert is_computed(a + 1)
    del source
    assert not is_computed(a + 1)


def test_memory_stays_shared_while_a_weak_reference_can_reach_it():
    source = numpy.ones(DEFERRED)
    a, weak = plait.asarray(source), weakref.ref(source)
    del source
    result = a + 1
    weak()[:] = 5
    assert_same((result, a), (numpy.full(DEFERRED, 2.0), numpy.full(DEFERRED, 5.0)))


def test_an_owner_is_dropped_with_the_last_array_and_may_then_use_plait():
    source, seen = numpy.ones(4), []
    weakref.finalize(source, lambda: seen.append(float(plait.ones(DEFERRED).sum())))
    view = plait.asarray(source)[1:]
    del source
    assert not seen
    del view
    assert seen == [DEFERRED]


def test_a_long_chain_of_round_trips_is_freed_without_recursion():
    first = a = plait.zeros(2)
    for _ in range(100_000):
        a = plait.asarray(numpy.asarray(a))
    a[0] = 1
    assert first[0] == 1
    weak = weakref.ref(first)
    del first, a
    assert weak() is None


def test_an_export_outlives_its_array():
    exported = numpy.asarray(plait.arange(float(DEFERRED)) * 2)
    plait.eval(plait.ones(DEFERRED) * 7)
    assert_same(exported, numpy.arange(float(DEFERRED)) * 2)


@pytest.mark.parametrize("n", [3, DEFERRED])
def test_a_numpy_array_given_as_out_is_written_and_returned(n):
    a, out, total = plait.arange(float(n)), numpy.zeros(n), numpy.zeros(())
    assert numpy.add(a, 1, out=out) is out and plait.multiply(out, 2, out) is out
    assert numpy.add.reduce(a, out=total) is total
    assert_same((out, total), (numpy.arange(1.0, n + 1) * 2, numpy.array(n * (n - 1) / 2)))


def test_an_interrupt_during_export_is_not_swallowed_by_numpy():
    source = """
        import signal, numpy, plait
        def interrupt(*_): raise KeyboardInterrupt
        signal.signal(signal.SIGALRM, interrupt)
        x = plait.arange(300_000.0)
        total = plait.sin(x[:, None] * x).sum(axis=1)
        try:
            signal.setitimer(signal.ITIMER_REAL, 0.05)
            numpy.asarray(total)
        except KeyboardInterrupt:
            print(plait._core.is_computed(total), plait.ones(2).__array__())
    """
    assert run_python(source, PLAIT_EAGER=None) == "False [1. 1.]"
