"""`find_package(plait)` serves a program with no Python, wherever the package has been moved."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from building import output_of

EXAMPLE = Path(__file__).parents[2] / "examples" / "fit"
TOOLS = os.pathsep.join([os.path.dirname(sys.executable), os.environ.get("PATH", "")])
CMAKE = shutil.which("cmake", path=TOOLS)


@pytest.mark.skipif(CMAKE is None, reason="CMake is not installed")
def test_the_fit_builds_against_a_moved_copy_and_finds_the_true_parameters(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", TOOLS)
    monkeypatch.setenv("CXXFLAGS", "-Wall -Wextra -Werror")
    if shutil.which("ninja"):
        monkeypatch.setenv("CMAKE_GENERATOR", "Ninja")
    package = Path(output_of(sys.executable, "-m", "plait", "config", "--cmake-dir"))
    installed, moved, build = package.parents[2], tmp_path / "moved", tmp_path / "build"
    for folder in ("include", "lib"):
        shutil.copytree(installed / folder, moved / "plait" / folder)
    assert all(str(installed) not in file.read_text() for file in package.iterdir())

    output_of(CMAKE, "-S", EXAMPLE, "-B", build, f"-DCMAKE_PREFIX_PATH={moved}")
    output_of(CMAKE, "--build", build)
    assert output_of(build / "fit").splitlines() == [
        "parameters: [2.5 0.7 3. ]",
        "residual: 0.02",
        "amplitude by least squares: [2.5]",
    ]
