"""OpenCL's declarations, how its devices are found, and how it gets on with the process."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

import plait
from harness import run_python

SOURCE = Path(__file__).parents[3] / "src"
OPENCL = SOURCE / "backend/opencl"


@pytest.fixture
def opencl():
    try:
        return plait.device("opencl")
    except ValueError as error:
        pytest.skip(str(error))


def check_against(header, source):
    def check(text):
        command = ["c++", "-std=c++20", "-fsyntax-only", f"-I{SOURCE}", "-xc++", "-"]
        text = f"#define CL_TARGET_OPENCL_VERSION 120\n#include <{header}>\n{text}"
        return subprocess.run(command, input=text, capture_output=True, text=True, check=False)

    if not shutil.which("c++") or check("").returncode != 0:
        pytest.skip(f"needs a C++ compiler and {header}")
    result = check(source)
    assert result.returncode == 0, result.stderr


def test_declarations_are_those_of_khronos():
    constants = re.findall(r"constexpr \w+ (\w+) =", (OPENCL / "declarations.h").read_text())
    functions = re.findall(r'(\w+)\{\s*library,\s*"(\w+)"\}', (OPENCL / "api.h").read_text())
    assert len(constants) > 40
    assert len(functions) > 30
    lines = [
        '#include "backend/opencl/api.h"',
        "using namespace plait::opencl;",
        "static_assert(sizeof(cl::BufferRegion) == sizeof(cl_buffer_region));",
        "static_assert(offsetof(cl::BufferRegion, size) == offsetof(cl_buffer_region, size));",
        *(f"static_assert(cl::{name} == CL_{name.upper()});" for name in constants),
        *(
            f"static_assert(std::is_same_v<decltype(cl::Api::{ours}), Function<decltype({name})>>);"
            for ours, name in functions
        ),
    ]
    check_against("CL/cl_ext.h", "\n".join(lines))


def test_declarations_are_those_of_clblast():
    check_against(
        "clblast_c.h",
        """
        #include <type_traits>
        #include "backend/opencl/clblast.h"
        using namespace plait::opencl::clblast;

        // C passes an enumeration as an int.
        template <class T> using Passed = std::conditional_t<std::is_enum_v<T>, int, T>;
        template <class R, class... A> plait::Entry<Passed<R>(Passed<A>...)> entry(R(A...));
        #define SAME(ours, f) static_assert(std::is_same_v<decltype(ours), decltype(entry(f))>)

        SAME(Gemm<float>::one, CLBlastSgemm);
        SAME(Gemm<double>::one, CLBlastDgemm);
        SAME(Gemm<float>::several, CLBlastSgemmStridedBatched);
        SAME(Gemm<double>::several, CLBlastDgemmStridedBatched);
        static_assert(row_major == CLBlastLayoutRowMajor);
        static_assert(as_it_is == CLBlastTransposeNo && transposed == CLBlastTransposeYes);
        """,
    )


def test_work_on_the_cpu_loads_no_driver():
    run_python("""
        import plait
        with plait.device("cpu"):
            assert float(plait.ones(10**5, device="cpu").sum()) == 10**5
        plait.synchronize()
        loaded = open("/proc/self/maps").read()
        assert "libOpenCL" not in loaded and "libcuda.so" not in loaded
    """)


def test_a_missing_driver_names_its_library(tmp_path):
    source = """
        import plait
        assert not any(name.startswith("opencl") for name in plait.devices())
        try:
            plait.device("opencl:0")
        except ValueError as error:
            print(error)
    """
    assert "libOpenCL.so.1" in run_python(
        source, OCL_ICD_VENDORS=str(tmp_path), OCL_ICD_FILENAMES=None
    )


def test_a_kind_alone_means_its_first_device(opencl):
    assert opencl == "opencl:0"
    assert opencl in plait.devices()


@pytest.mark.parametrize("name", ["opencl:99", "opencl:", "opencl:-1", "opencl:0 ", "tpu", ""])
def test_an_unknown_name_lists_the_devices(opencl, name):
    with pytest.raises(ValueError, match=rf"unknown device '{name}'.*'cpu'.*'{opencl}'"):
        plait.device(name)


def test_info_gives_the_product_name(opencl):
    printed = run_python("""
        import runpy, sys
        sys.argv[1:] = ["info"]
        runpy.run_module("plait", run_name="__main__")
    """)
    assert re.search(rf"{opencl} \(\w.*, [\d.]+ [MGT]iB\)", printed)


def test_the_driver_leaves_signals_to_python(opencl):
    run_python("""
        import signal, plait
        seen = []
        signals = [signal.SIGUSR1, signal.SIGINT, signal.SIGTERM, signal.SIGHUP]
        for number in signals:
            signal.signal(number, lambda number, frame: seen.append(number))
        plait.device("opencl")
        for number in signals:
            signal.raise_signal(number)
        assert seen == signals
    """)


def test_a_forked_child_is_told_why_and_exits_cleanly(opencl):
    run_python("""
        import os, sys, warnings, plait
        warnings.simplefilter("ignore", DeprecationWarning)
        x = plait.ones(3).to_device("opencl")
        if os.fork() == 0:
            try:
                x.to_device("cpu").tolist()
            except RuntimeError as error:
                del x
                sys.exit("forked" not in str(error) or float(plait.ones(3).sum()) != 3)
            sys.exit(2)
        assert os.wait()[1] == 0
        assert x.to_device("cpu").tolist() == [1, 1, 1]
    """)


def test_exit_is_clean_while_the_driver_is_still_at_work(opencl, tmp_path):
    source = """
        import plait
        x = plait.arange(1000.0).to_device("opencl")
        x[1:] *= 3  # A write is queued at once, and PoCL's threads then compile its kernel.
    """
    run_python(source, POCL_CACHE_DIR=str(tmp_path), POCL_WORK_GROUP_SPECIALIZATION="1")


def test_running_out_of_memory_leaves_arrays_usable(opencl):
    source = """
        import plait, numpy, pytest
        device = plait.device("opencl")
        if device.memory().total > 2**30:
            raise SystemExit  # Only PoCL can be given less, and a real card may be shared.
        held = []
        block = plait.asarray(numpy.zeros(2**27, "uint8"))
        small = plait.arange(3).to_device(device)
        with pytest.raises(MemoryError, match="128.* MiB on opencl:0"):
            while True:
                held.append(block.to_device(device))
                plait.eval(held[-1])
        assert small.to_device("cpu").tolist() == [0, 1, 2]
        del held[:]
        plait.eval(block[: 2**26].to_device(device))
        print("recovered")
    """
    if not run_python(source, POCL_MEMORY_LIMIT="1"):
        pytest.skip("the driver's memory can't be limited")
