"""Arrays cross to other libraries and back through DLPack, without a copy."""

import ctypes
import gc
import threading
import weakref

import numpy
import pytest

import plait
from harness import DEFERRED, DTYPES, assert_same, ramp, run_python, same_as_numpy
from lenders import IS_COPIED, LegacyLender, Lender, capsule_function, tensor_in

VIEWS = ["m", "m.T", "m[::-2, 1::3]", "m[1, 2, ...]", "m[:0]", "m[None, :, 3:4]"]


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("view", VIEWS)
def test_every_dtype_and_layout_crosses_both_ways(dtype, view):
    want, ours = (eval(view, {"m": ramp(xp, 5, 7, dtype=dtype)}) for xp in (numpy, plait))
    for got in (numpy.from_dlpack(ours), plait.from_dlpack(Lender(want))):
        assert_same(got, want)
        assert got.strides == want.strides or want.size == 0


@same_as_numpy
def test_a_borrower_shares_writes_but_earlier_results_keep_their_values(xp, n):
    a = ramp(xp, n) + 1
    before = a * 2
    borrowed = numpy.from_dlpack(a)
    during = a * 3
    borrowed[::2] = 7
    a += 1
    return a, borrowed, before, during


@pytest.mark.parametrize("lend", [Lender, lambda array: array])
@same_as_numpy
def test_a_borrowed_array_shares_writes_unless_a_copy_is_asked_for(xp, n, lend):
    theirs = ramp(numpy, n)
    a, copied = xp.from_dlpack(lend(theirs), copy=False), xp.from_dlpack(lend(theirs), copy=True)
    before = a + 1
    theirs[::2] = 7
    a *= 2
    return a, theirs, before, copied, a.flags.owndata


def test_an_array_of_plaits_own_stays_private():
    a = plait.arange(DEFERRED)
    direct, through_capsule = plait.from_dlpack(a, device="cpu"), plait.from_dlpack(Lender(a))
    a += 1
    assert "add" in plait.explain(a)
    assert_same([direct, through_capsule], [numpy.arange(DEFERRED) + 1] * 2)


def test_read_only_arrays_stay_so_and_need_version_one():
    ours, theirs = plait.broadcast_to(plait.ones(2), (3, 2)), numpy.frombuffer(bytes(8))
    assert not numpy.from_dlpack(ours).flags.writeable
    assert numpy.from_dlpack(ours, copy=True).flags.writeable
    with pytest.raises(BufferError, match="read-only"):
        ours.__dlpack__()
    borrowed = plait.from_dlpack(Lender(theirs))
    with pytest.raises(ValueError, match="read-only"):
        borrowed[0] = 1
    with pytest.raises(ValueError, match="read-only"):
        borrowed.flags.writeable = True


@pytest.mark.parametrize("owner", [numpy, plait])
@same_as_numpy
def test_legacy_capsules_are_shared_read_only(xp, owner):
    source = ramp(owner, 4, 3)[::-1]
    borrowed = xp.from_dlpack(LegacyLender(source))
    source += 1
    return borrowed, borrowed.flags.writeable


def test_a_copy_is_flagged_and_a_scalar_is_always_one():
    a = plait.ones(3)
    capsules = [x.__dlpack__(max_version=(1, 2), copy=c) for x, c in ((a, None), (a, True))]
    capsules.append(a.sum().__dlpack__(max_version=(2, 0), dl_device=a.__dlpack_device__()))
    tensors = [tensor_in(capsule) for capsule in capsules]
    assert [(t.major, t.flags) for t in tensors] == [(1, 0), (1, IS_COPIED), (1, IS_COPIED)]


def test_requests_that_cannot_be_met_are_refused():
    a = plait.ones(4)
    odd = plait.asarray(numpy.zeros(4, "i1,f8")["f1"])
    for array, options, kind, message in [
        (a, {"dl_device": (2, 0)}, BufferError, r"device \(2, 0\)"),
        (a, {"stream": 1}, ValueError, "stream 1"),
        (a, {"max_version": 1}, TypeError, "max_version"),
        (a[0], {"copy": False}, BufferError, "scalar"),
        (odd, {}, BufferError, r"\(9,\) are not multiples of 8"),
    ]:
        with pytest.raises(kind, match=message):
            array.__dlpack__(**options)
    with pytest.raises(AttributeError, match="__dlpack__"):
        plait.from_dlpack([1.0])
    with pytest.raises(ValueError, match="tpu"):
        plait.from_dlpack(a, device="tpu")


@pytest.mark.parametrize(
    ("field", "value", "message"),
    [
        ("major", 2, r"not 2\."),
        ("device_type", 10, r"device \(10, 0\)"),
        ("device_type", 2, r"device \(2, 0\)|not in the memory of a CUDA device"),
        ("code", 4, "type code 4"),
        ("lanes", 4, "4 lanes"),
        ("ndim", 65, "not 65"),
        ("data", None, "no memory"),
    ],
)
def test_a_tensor_that_plait_cannot_hold_is_refused_and_given_back(field, value, message):
    lender = Lender(numpy.ones(3), lambda tensor: setattr(tensor, field, value))
    with pytest.raises(BufferError, match=message):
        plait.from_dlpack(lender)
    memory = weakref.ref(lender.array)
    del lender
    assert memory() is None


def test_a_tensor_may_have_an_offset_and_no_strides():
    def change(tensor):
        tensor.strides, tensor.data, tensor.offset = None, tensor.data - 16, 16

    assert_same(plait.from_dlpack(Lender(ramp(numpy, 3, 4), change)), ramp(numpy, 3, 4))


def test_a_capsule_is_taken_only_once():
    capsule = plait.ones(2).__dlpack__(max_version=(1, 0))
    stale = type("Stale", (), {"__dlpack__": lambda self, **options: capsule})()
    plait.from_dlpack(stale)
    with pytest.raises(ValueError, match="unused DLPack capsule"):
        plait.from_dlpack(stale)


@pytest.mark.parametrize("lend", [Lender, LegacyLender])
def test_borrowed_memory_lives_exactly_as_long_as_its_last_view(lend):
    theirs = numpy.arange(5.0)
    memory, view = weakref.ref(theirs), plait.from_dlpack(lend(theirs))[1:]
    del theirs
    assert memory() is not None and view.sum() == 10
    del view
    assert memory() is None


def test_lent_memory_goes_back_whether_or_not_the_capsule_was_taken():
    gc.collect()
    before = plait._core.memory_use()[0]
    a = plait.arange(DEFERRED)
    loans = [a.__dlpack__(), a.__dlpack__(max_version=(1, 0)), numpy.from_dlpack(a)]
    del a
    assert loans[2][-1] == DEFERRED - 1
    del loans
    assert plait._core.memory_use()[0] == before


def test_the_deleter_may_run_on_another_thread_without_the_gil():
    theirs = numpy.ones(3)
    memory, capsule = weakref.ref(theirs), plait.asarray(theirs).__dlpack__(max_version=(1, 0))
    del theirs
    tensor = tensor_in(capsule)
    capsule_function("PyCapsule_SetName", ctypes.c_int)(capsule, b"used_dltensor_versioned")
    deleter = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(tensor.deleter)
    thread = threading.Thread(target=deleter, args=(ctypes.addressof(tensor),))
    thread.start()
    thread.join()
    assert memory() is None


def test_loans_may_be_open_at_exit():
    source = """
        import numpy, plait
        lent = numpy.from_dlpack(plait.ones(5))
        class Lender: __dlpack__ = lent.__dlpack__
        borrowed, capsule = plait.from_dlpack(Lender), plait.ones(2).__dlpack__()
        print(borrowed.sum())
    """
    assert run_python(source) == "5.0"


def test_a_differentiated_array_is_not_lent():
    with pytest.raises(TypeError, match=r"__dlpack__.*stop_gradient"):
        plait.grad(lambda x: plait.asarray(numpy.from_dlpack(x)).sum())(plait.ones(2))
    assert_same(plait.grad(lambda x: plait.from_dlpack(x).sum())(plait.ones(2)), numpy.ones(2))
