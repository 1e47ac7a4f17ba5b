"""The array type itself: attributes, flags, subclasses, copies and lifetimes."""

import contextlib
import copy
import gc
import pickle
import sys
import tracemalloc
import weakref

import numpy
import pytest

import plait
from harness import DEFERRED, DTYPES, assert_same, raised, run_python, same_as_numpy


@pytest.mark.parametrize("dtype", DTYPES)
@same_as_numpy
def test_attributes_describe_the_array(xp, dtype):
    a = xp.arange(24).astype(dtype).reshape(2, 3, 4)[:, ::2]
    names = [
        "shape",
        "strides",
        "ndim",
        "size",
        "dtype",
        "itemsize",
        "nbytes",
        "T",
        "mT",
        "real",
        "imag",
    ]
    return {name: getattr(a, name) for name in names}, a.dtype is xp.dtype(dtype), a.device == "cpu"


@same_as_numpy
def test_real_and_imaginary_parts_can_be_set(xp):
    z, x = xp.zeros(3, complex), xp.zeros(3)
    z.real, z.imag, x.real = 1, [1, 2, 3], 5
    return z, x, raised(setattr, x, "imag", 1), raised(delattr, z, "real")


@same_as_numpy
def test_the_base_of_a_view_is_the_array_that_owns_the_memory(xp):
    a = xp.zeros((3, 4))
    views = a[1:][0], a.T, a.reshape(-1)[::2], xp.flip(a), a.view(), next(iter(a))
    copies = a, a + 1, a.copy(), a.T.flatten(), a[0, 0]
    return [view.base is a for view in views], [x.base is None for x in copies]


@same_as_numpy
def test_flags_are_read_by_attribute_and_by_key(xp):
    m = xp.zeros((3, 4))
    arrays = m, m.T, m[:, ::2], m[0], xp.broadcast_to(m, (2, 3, 4))
    return [
        (repr(f), f.c_contiguous, f.f_contiguous, f.forc, f.fnc, f["W"], f["OWNDATA"])
        for f in (a.flags for a in arrays)
    ], raised(m.flags.__getitem__, "nothing")


@same_as_numpy
def test_a_read_only_array_refuses_writes_until_it_is_unlocked(xp):
    a = xp.zeros(3)
    a.flags.writeable = False
    view = a[1:]
    errors = [raised(a.__setitem__, 0, 1), raised(view.__iadd__, 1), raised(view.setflags, True)]
    a.flags["WRITEABLE"] = True
    a[0] = 1
    return errors, a


class Tagged(plait.ndarray):
    def total(self):
        return self.sum()


def test_a_subclass_keeps_its_type_and_attributes():
    a = Tagged((2,), "int32")
    a.fill(3)
    a.tag = "kept"
    twin = pickle.loads(pickle.dumps(a))
    assert (type(twin), twin.tag, twin.total(), type(copy.copy(a))) == (Tagged, "kept", 6, Tagged)
    assert_same((a + a, a[0]), (numpy.full(2, 6, "int32"), numpy.int32(3)))
    assert type(plait.asarray(a)) is plait.ndarray and plait.asarray(a).base is a
    assert type(plait.ones(2).view(Tagged)) is Tagged


@pytest.mark.parametrize("kind", [plait.ndarray, Tagged])
def test_weak_references_die_with_the_array(kind):
    a = kind(3)
    weak = weakref.ref(a)
    assert weak() is a
    del a
    assert weak() is None


@pytest.mark.parametrize("protocol", [2, 5])
@same_as_numpy
def test_copies_and_pickles_are_independent_and_keep_the_order(xp, n, protocol):
    a = (xp.arange(2.0 * n) * 2).reshape(2, n).T
    twins = copy.copy(a), copy.deepcopy([a])[0], pickle.loads(pickle.dumps(a, protocol))
    a += 1
    return [(type(twin) is type(a), twin, twin.strides, twin.flags.writeable) for twin in twins]


def test_unknown_and_private_attributes_are_missing():
    a = plait.ones(2)
    assert not any(hasattr(a, name) for name in ("nothing", "_mask", "__array_struct__"))
    assert plait.ndarray.__module__ == "plait" and "cumsum" in dir(a)


# Python's cache of attribute look-ups keeps their names alive.
clear_caches = getattr(sys, "_clear_internal_caches", sys._clear_type_cache)

STATEMENTS = """
a + x, x * a, -a, a == None, divmod(a, 2), a @ a, x in a, a[0] * a[1], a + items, a + foreign
a.__iadd__(x), plait.add(a, x, out=a, where=True), numpy.add(a, x, out=foreign), a.sum(dtype=kind)
a[0], a[key], a.__setitem__(key, x), a.__setitem__(a > 0, x), list(a), a.T.real.base, a.flags
a.shape, a.dtype, a.tolist(), a.item(0), a.tobytes(), hash(a[0]), round(a[0]), a.reshape(1, 3)
plait.array(items, kind), plait.asarray(foreign), plait.asarray(a), plait.array(x), a.view(Tagged)
memoryview(a), numpy.asarray(a), a.__array__(), pickle.dumps(a), a[[0]], a.cumsum(), plait.add.at
a.flat[key], list(a.flat), a.flat.__setitem__(key, items), setattr(a, "shape", 3), a.resize(3)
a.__dlpack__(), numpy.from_dlpack(a), plait.from_dlpack(foreign), numpy.sum(a), a.sort(), a.data
a + items[:2]
a[key, key]
a.reshape(x, x)
a.sum(items, kind, a, colour=x)
plait.add(a, x, out=items)
plait.zeros(3, "U1"), plait.array([items, x])
""".strip().splitlines()


@pytest.mark.parametrize("statement", STATEMENTS)
def test_calls_leak_neither_references_nor_memory(statement, monkeypatch):
    monkeypatch.setenv("PLAIT_FALLBACK", "allow")
    watched = {
        "a": plait.ones(3),
        "x": float("1.5"),
        "items": [1, 2, 3],
        "foreign": numpy.ones(3),
        "key": slice(1, None),
        "kind": numpy.dtype("float32"),
        "Tagged": Tagged,
        "ndarray": plait.ndarray,
    }
    names, code = globals() | watched, compile(statement, "<statement>", "eval")

    def measure():
        for _ in range(300):
            with contextlib.suppress(TypeError, ValueError, IndexError):
                eval(code, names)
        gc.collect()
        clear_caches()
        counts = [sys.getrefcount(value) for value in watched.values()]
        return counts, plait._core.memory_use()[0], tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        before, after = measure(), measure()
    finally:
        tracemalloc.stop()
    assert after[:2] == before[:2]
    assert after[2] - before[2] < 300 * 16  # The smallest object, once per turn.


def test_the_process_exits_cleanly_while_a_daemon_thread_computes():
    source = f"""
        import threading, time, plait
        def work():
            while True:
                float(plait.sin(plait.arange({DEFERRED * 100.0})).sum())
        kept = plait.ones(3).flags
        threading.Thread(target=work, daemon=True).start()
        time.sleep(0.1)
        print("done")
    """
    assert run_python(source) == "done"
