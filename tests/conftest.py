import os
import tempfile

import pytest

import plait

# A test would prove nothing about plait if NumPy quietly did the work.
os.environ["PLAIT_FALLBACK"] = "error"

# Tests that want compiled loops ask for them. PLAIT_NATIVE=sync runs every test with them.
os.environ.setdefault("PLAIT_NATIVE", "0")

# PoCL would compile each kernel again for each size of block, and vectorise it.
os.environ.setdefault("POCL_WORK_GROUP_SPECIALIZATION", "0")
os.environ.setdefault("POCL_WORK_GROUP_METHOD", "loops")


def pytest_configure(config):
    """Tests neither fill the user's kernel cache nor depend on what is in it."""
    cache = tempfile.TemporaryDirectory(prefix="plait-tests-", ignore_cleanup_errors=True)
    os.environ["PLAIT_CACHE_DIR"] = cache.name
    config.add_cleanup(cache.cleanup)


@pytest.fixture(params=plait._core.available_instruction_sets())
def instruction_set(request):
    """Runs a test with the kernels of each instruction set that the machine has."""
    before = plait._core.instruction_set()
    plait._core.use_instruction_set(request.param)
    yield
    plait._core.use_instruction_set(before)


def _real_accelerators():
    missing = pytest.mark.skip(reason="no OpenCL or CUDA driver with a device is installed")
    found = [str(name) for name in plait.devices() if name.startswith(("cuda:", "opencl:"))]
    return found or [pytest.param("none", marks=missing)]


def pytest_generate_tests(metafunc):
    """A test with the parameter `accelerator` runs with the name of each GPU."""
    if "accelerator" in metafunc.fixturenames:
        metafunc.parametrize("accelerator", _real_accelerators(), scope="session")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Once a process has used an accelerator, every call looks for its device. The other tests go
    first, so that they take the path of a program that never does. Those that add simulated
    devices go last, so that the manual's samples find only real ones."""

    def turn(item):
        uses_accelerator = "accelerator" in item.fixturenames or item.path.name == "test_docs.py"
        return item.path.parent.name == "device", uses_accelerator

    items.sort(key=turn)
