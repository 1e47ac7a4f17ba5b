"""The CUDA back end, with the real NVRTC, on the cards of emulation.py. Each test needs a process
of its own, since a process loads one driver."""

import ctypes.util
import os
import re
import subprocess
import sys

import pytest

import plait
from backend.cuda import emulation
from harness import run_python

MULTIPLY_ADD = """
    import plait
    x = plait.array([1 + 2**-30]).to_device("cuda:0")
    print((x * x - (1 + 2**-29)).tolist())
"""


@pytest.fixture(scope="module")
def emulator():
    if reason := emulation.whatever_is_missing():
        pytest.skip(reason)
    return emulation.variables()


def passes_in_pytest(arguments, **variables):
    """How many tests passed. All must."""
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-x", "-p", "no:cacheprovider", *arguments],
        cwd=emulation.REPOSITORY,
        env=os.environ | variables,
        capture_output=True,
        text=True,
        timeout=1800,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return int(re.search(r"(\d+) passed", done.stdout)[1])


def test_the_back_end_keeps_to_the_rules_of_the_driver_and_of_cublas(emulator):
    tests = ["tests/backend/cuda/on_emulator.py"]
    assert passes_in_pytest(tests, EMULATED_MEMORY=str(192 << 20), **emulator) > 10


def test_exchange_with_other_libraries_and_users_kernels_work_on_a_card(emulator):
    tests = ["tests/python/test_device_exchange.py", "tests/kernel/test_gpu_libraries.py"]
    assert passes_in_pytest([*tests, "-k", "cuda:0"], **emulator) > 40


def test_the_programs_that_run_on_opencl_compile_for_sm_80_and_sm_90_and_are_right(emulator):
    tests = ["tests/device/test_same_results.py", "-k", "cuda:0"]
    assert passes_in_pytest(tests, EMULATED_SECOND_ARCHITECTURE="80", **emulator) > 12


def test_a_card_that_is_newer_than_nvrtc_gets_ptx_with_no_fused_multiply_add(emulator):
    assert run_python(MULTIPLY_ADD, EMULATED_ARCHITECTURE="99", **emulator) == "[0.0]"


def test_a_card_with_no_nvrtc_for_it_says_what_was_looked_for(emulator):
    with pytest.raises(AssertionError, match=r"RuntimeError: .*libnvrtc") as failure:
        run_python(MULTIPLY_ADD, EMULATED_ARCHITECTURE="20", CUDA_PATH="/nowhere", **emulator)
    assert re.search(r"/nowhere/lib64/libnvrtc.so.11.2|too new to compile", str(failure.value))


def test_a_kernel_that_faults_raises_with_the_drivers_name_for_it(emulator):
    source = """
        import plait
        code = 'extern "C" __global__ void stray(float* x) { x[1L << 30] = 1; }'
        x = plait.array([1], plait.float32).to_device("cuda:0")
        try:
            plait.Library(code, device="cuda:0").get_function("stray")(x, grid=1, block=1)
            x.tolist()
        except RuntimeError as error:
            print(error)
        print(plait.array([1, 2]).to_device("cuda:1").tolist())
    """
    complaint, other_card = run_python(source, **emulator).splitlines()
    assert "CUDA_ERROR_ILLEGAL_ADDRESS" in complaint
    assert other_card == "[1, 2]"


def test_a_forked_child_and_an_exit_with_work_queued_leave_the_driver_alone(emulator):
    source = """
        import os, sys, warnings, plait
        warnings.simplefilter("ignore", DeprecationWarning)
        x = plait.arange(3.0, device="cuda:0")
        capsule = x.__dlpack__()
        if os.fork() == 0:
            try:
                x.tolist()
            except RuntimeError as error:
                del x, capsule
                sys.exit("forked" not in str(error))
            sys.exit(2)
        print(os.wait()[1], x.tolist())
        x *= 2
    """
    assert run_python(source, **emulator) == "0 [0.0, 1.0, 2.0]"


@pytest.mark.skipif(bool(ctypes.util.find_library("cuda")), reason="there is a CUDA driver")
def test_a_missing_driver_is_named():
    with pytest.raises(ValueError, match=r"libcuda\.so\.1"):
        plait.device("cuda:0")
