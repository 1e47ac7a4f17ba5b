"""Runs the tests of devices on each GPU, and some again under compute-sanitizer if it is there.

Any arguments go to pytest.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import plait
from plait._devices.streams import handle_of

TESTS = Path(__file__).parents[1] / "tests"

# The sanitizer makes kernels up to a hundred times slower.
SANITIZED = TESTS / "device" / "test_same_results.py"
SANITIZER_TOOLS = ("memcheck", "racecheck", "synccheck")


def files_with_device_tests() -> list[Path]:
    """Other files may import packages that a machine with no network lacks."""
    takes_device = re.compile(r"def \w+\([^)]*\baccelerator\b")
    return sorted(p for p in TESTS.rglob("test_*.py") if takes_device.search(p.read_text()))


def pytest_on(devices: list[str], files: list[Path]) -> list[str]:
    return [sys.executable, "-m", "pytest", "-k", " or ".join(devices), *map(str, files)]


def main() -> None:
    gpus: list[str] = [d for d in plait.devices() if not handle_of(d).is_cpu()]
    if not gpus:
        try:
            plait.device("cuda:0")
        except ValueError as error:
            sys.exit(f"there is no GPU: {error}")
    for gpu in gpus:
        print(f"{gpu} is {handle_of(gpu).product_name()}", flush=True)
    commands = [["env", "PLAIT_TEST_ALL=1", *pytest_on(gpus, files_with_device_tests())]]

    toolkit = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
    sanitizer = shutil.which("compute-sanitizer") or shutil.which(toolkit / "bin/compute-sanitizer")
    if sanitizer and "cuda:0" in gpus:
        # plait expects some calls to fail, as when it asks how many parameters a kernel has.
        flags = ["--error-exitcode=1", "--report-api-errors=no"]
        tests = pytest_on(["cuda:0"], [SANITIZED])
        commands += [[sanitizer, f"--tool={tool}", *flags, *tests] for tool in SANITIZER_TOOLS]
    else:
        print("compute-sanitizer is not run: it needs the CUDA toolkit and a card", flush=True)
    statuses = [subprocess.call([*command, *sys.argv[1:]]) for command in commands]
    sys.exit(any(statuses))


if __name__ == "__main__":
    main()
