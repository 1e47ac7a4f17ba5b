"""Long programs neither recurse nor hoard memory."""

import sys
import weakref

import numpy
import pytest

import plait
from harness import DEFERRED, LARGE, assert_same, eager, ramp, run_python

MIB = 2**20


@pytest.fixture(autouse=True)
def lazy():
    with eager(False):
        yield


@pytest.mark.parametrize("ending", ["assert (x == 1_000_000 % 256).all()", "del x"])
def test_a_million_chained_operations_need_only_a_small_stack(ending):
    run_python(f"""
        from concurrent.futures import ThreadPoolExecutor
        import threading
        import plait

        def chain():
            x = plait.zeros({DEFERRED}, "uint8")
            for _ in range(1_000_000):
                x = x + 1
            {ending}

        threading.stack_size(512 * 1024)
        ThreadPoolExecutor().submit(chain).result()
    """)


def test_a_value_used_twice_at_each_level_is_not_expanded_into_a_tree():
    x = ramp(plait, DEFERRED)
    for _ in range(200):
        x = (x + x) * 0.5
    assert_same(x, ramp(numpy, DEFERRED))


def rebind(xp, state, turn):
    return 0.5 * state + turn


def add_a_fresh_array(xp, state, turn):
    return state + xp.array(numpy.full(LARGE, turn, float))


def smooth_in_place(xp, state, turn):
    state[1:-1] = 0.5 * (state[2:] + state[:-2])
    return state


def shift_and_lower(xp, state, turn):
    return state[::-1] - state.min() + 1


@pytest.mark.parametrize("step", [rebind, add_a_fresh_array, smooth_in_place, shift_and_lower])
def test_a_loop_that_never_reads_its_state_has_flat_memory(step):
    def peak_after(turns):
        got = ramp(plait, LARGE)
        plait._core.reset_peak_memory()
        live = plait._core.memory_use()[0]
        for turn in range(turns):
            got = step(plait, got, turn)
        plait.eval(got)
        return plait._core.memory_use()[2] - live

    assert peak_after(1600) <= peak_after(400) + 4 * MIB < 256 * MIB


def test_small_results_do_not_keep_their_large_inputs_alive():
    plait._core.reset_peak_memory()
    live = plait._core.memory_use()[0]
    totals = [plait.array(numpy.full(MIB, turn, float)).sum() for turn in range(100)]
    assert plait._core.memory_use()[2] - live < 256 * MIB  # Of the 800 MiB that went by.
    assert [float(total) for total in totals] == [turn * MIB for turn in range(100)]


def test_deleting_every_array_frees_every_buffer():
    live = plait._core.memory_use()[0]
    a = ramp(plait, 300, 400)
    pending, view, export = a * 2, (a + 1).T[::2], numpy.asarray(a - 1)
    a[1:] = a[:-1] - a.max(axis=0)
    with pytest.raises(ValueError):
        pending + view
    del a, pending, view, export
    assert plait._core.memory_use()[0] <= live


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_the_memory_of_deleted_arrays_goes_back_to_the_system():
    output = run_python("""
        import mmap, pathlib
        import plait

        def resident():
            return int(pathlib.Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE

        before = resident()
        arrays = [plait.arange(2.0**22 + 2**17 * i) for i in range(24)]
        plait.eval(arrays)
        full = resident() - before
        del arrays
        deleted = resident() - before
        plait.device("cpu").empty_cache()
        print(full, deleted, resident() - before)
    """)
    full, deleted, emptied = map(int, output.split())
    assert full > 1000 * MIB
    assert deleted < 600 * MIB  # The cache holds 512 MiB at most.
    assert emptied < 32 * MIB


def outer_product_of_a_corner(turn):
    large = plait.array(numpy.full(MIB, turn, float))
    return large[:100, None] * large[:100]


def test_an_expansion_of_a_few_elements_does_not_keep_the_rest_alive():
    plait._core.reset_peak_memory()
    live = plait._core.memory_use()[0]
    products = [outer_product_of_a_corner(turn) for turn in range(50)]
    assert plait._core.memory_use()[2] - live < 128 * MIB  # Of the 400 MiB that went by.
    assert [product.max() for product in products] == [turn * turn for turn in range(50)]


def test_a_result_from_one_row_of_a_numpy_array_does_not_keep_the_rest_alive():
    row = plait.asarray(numpy.ones((10, DEFERRED))[0])
    doubled = row * 2
    whole = weakref.ref(row.base)
    del row
    assert whole() is None
    assert_same(doubled, numpy.full(DEFERRED, 2.0))


def test_a_backlog_of_other_work_leaves_a_value_too_large_to_store_pending():
    x = plait.array(numpy.arange(1e6))
    differences = x[:, None] - x  # It would take 8 TB.
    totals = [x[:DEFERRED].sum() for _ in range(10_000)]
    assert totals[0] == totals[-1] == numpy.arange(DEFERRED).sum()
    assert differences[5].max() == 5


@pytest.mark.parametrize("step", [rebind, smooth_in_place, shift_and_lower])
def test_the_work_of_a_loop_that_never_reads_its_state_is_linear_in_its_turns(step):
    def work_of(turns):
        state = ramp(plait, DEFERRED)
        with plait.profile() as profile:
            for turn in range(turns):
                state = step(plait, state, turn)
            plait.eval(state)
        return len(profile.kernels), sum(kernel.bytes_read for kernel in profile.kernels)

    for short, long in zip(work_of(2000), work_of(8000), strict=True):
        assert 0 < long < 4.5 * short


def test_every_transform_follows_a_long_chain_with_only_a_small_stack():
    run_python("""
        from concurrent.futures import ThreadPoolExecutor
        import threading
        import plait

        def chain(x):
            for _ in range(20_001):
                x = -x
            return x

        def follow():
            assert plait.grad(chain)(3.0) == plait.jvp(chain, (3.0,), (1.0,))[1] == -1
            for transform in (plait.jit, plait.vmap):
                assert transform(chain)(plait.ones(2)).tolist() == [-1, -1]

        threading.stack_size(256 * 1024)
        ThreadPoolExecutor().submit(follow).result()
    """)


def test_the_record_of_a_million_operations_is_dropped_with_only_a_small_stack():
    run_python("""
        from concurrent.futures import ThreadPoolExecutor
        import threading
        import plait

        def chain(x):
            for _ in range(1_000_000):
                x = -x
            return x

        def record_and_drop():
            assert plait.vjp(chain, plait.array(3.0))[0] == 3

        threading.stack_size(512 * 1024)
        ThreadPoolExecutor().submit(record_and_drop).result()
    """)
