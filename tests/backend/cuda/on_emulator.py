"""Tests of what only the CUDA back end does. test_emulated.py runs them on the emulated cards."""

import concurrent.futures
import ctypes
import itertools

import numpy
import pytest

import plait
from harness import assert_same, ramp

driver = ctypes.CDLL("libcuda.so.1")

WAIT_FOR_FLAG = """
#include <stdint.h>
#include <unistd.h>
void wait_for_flag(int64_t address) { while (!*(volatile int*)address) usleep(100); }
"""

SCALE = 'extern "C" __global__ void scale(float* x, float by) { x[threadIdx.x] *= by; }'


def fetched(array):
    return array.to_device("cpu")


def current_context():
    context = ctypes.c_void_p()
    assert driver.cuCtxGetCurrent(ctypes.byref(context)) == 0
    return context.value


def assert_computes(device):
    x = ramp(numpy, 8, 8, dtype="float32")
    on_card = plait.array(x).to_device(device)
    assert_same(fetched(on_card @ on_card + 1), x @ x + 1)


def test_each_card_is_a_device():
    assert plait.devices()[:3] == ["cpu", "cuda:0", "cuda:1"]


def test_a_thread_with_no_context_is_left_with_none():
    def compute():
        assert_computes("cuda:1")
        return current_context()

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        assert [call.result() for call in [pool.submit(compute) for _ in range(4)]] == [None] * 4


@pytest.mark.parametrize("device", ["cuda:0", "cuda:1"])
def test_another_librarys_current_card_stays_current(device):
    plait.devices()
    theirs = ctypes.c_void_p()
    assert driver.cuDevicePrimaryCtxRetain(ctypes.byref(theirs), 1) == 0
    assert driver.cuCtxPushCurrent_v2(theirs) == 0
    try:
        assert_computes(device)
        assert current_context() == theirs.value
    finally:
        driver.cuCtxPopCurrent_v2(ctypes.byref(ctypes.c_void_p()))


@pytest.mark.parametrize("size", [1, 1 << 16, (1 << 16) + 1, 3 << 20, 17 << 20])
def test_bytes_survive_a_trip_through_both_cards(size):
    arrays = [numpy.random.default_rng(i).integers(0, 256, size, numpy.uint8) for i in range(3)]
    on_card = [plait.array(array).to_device("cuda:0") for array in arrays]
    assert_same([fetched(array.to_device("cuda:1")) for array in on_card], arrays)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "complex64", "complex128"])
def test_cublas_multiplies_matrices_that_lie_either_way(dtype):
    stack = ramp(numpy, 3, 70, 70, span=7).astype(dtype)
    if stack.dtype.kind == "c":
        stack += 1j * stack[::-1].real
    on_card = plait.array(stack).to_device("cuda:0")
    lefts = [lambda x: x[0, :40, :33], lambda x: x[:, 1:41, 2:35], lambda x: x[:, :33, :40].mT]
    rights = [lambda x: x[1, :33, :50], lambda x: x[2, :50, 3:36].T, lambda x: x[:, 5:38, :50]]
    for left, right in itertools.product(lefts, rights):
        got, want = left(on_card) @ right(on_card), left(stack) @ right(stack)
        assert_same(fetched(got), want, signed_zero=False)


def test_each_stream_has_a_cublas_handle_of_its_own():
    x = ramp(numpy, 64, 64, span=7)
    power = plait.array(x).to_device("cuda:0")
    for _ in range(3):
        with plait.Stream("cuda:0"):
            power = power @ power
            plait.eval(power)
    assert_same(fetched(power), numpy.linalg.matrix_power(x, 8), rtol=1e-14, signed_zero=False)


def test_a_full_card_raises_memory_error_and_its_arrays_stay_usable():
    size = plait.device("cuda:1").memory().total // 3
    kept = [plait.array(numpy.full(size, i, numpy.uint8)).to_device("cuda:1") for i in (1, 2)]
    larger = plait.zeros(size * 3 // 2, numpy.uint8)
    with pytest.raises(MemoryError, match="cuda:1"):
        plait.eval(larger.to_device("cuda:1"))
    del kept[0]
    plait.eval(larger.to_device("cuda:1"))
    assert numpy.asarray(fetched(kept[0])).min() == 2


def test_a_stream_that_waits_for_the_host_holds_up_no_other_streams_callback():
    flag = ctypes.c_int(0)
    scale = plait.Library(SCALE, device="cuda:0").get_function("scale")
    x, y = (plait.array([1, 2], numpy.float32).to_device("cuda:0") for _ in range(2))
    held = plait.Stream("cuda:0")
    with plait.Stream("cpu") as host:
        plait.Library(WAIT_FOR_FLAG).get_function("wait_for_flag")(ctypes.addressof(flag))
    try:
        held.wait(host.record())
        with held:
            late = scale(x, 2, grid=1, block=2)
        scale(y, 3, grid=1, block=2).result(timeout=60)
        assert not late.done()
    finally:
        flag.value = 1
    assert (x.tolist(), y.tolist()) == ([2, 4], [3, 6])
