"""The demo, the benchmarks and the layer check run as commands."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def run(script, *arguments):
    command = [sys.executable, ROOT / script, *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)


def test_the_demo_shows_both_times_and_that_the_results_agree():
    done = run("examples/demo.py", "--side", "200", "--steps", "20")
    assert done.returncode == 0, done.stdout + done.stderr
    assert all(words in done.stdout for words in ("numpy as np", "plait as np", "agree"))


def test_the_race_times_a_workload_whose_result_is_right(tmp_path):
    out = tmp_path / "table.json"
    done = run("bench/race.py", "softmax", "--libs", "plait,numpy", "--rounds", "1", "--out", out)
    assert done.returncode == 0, done.stderr
    assert json.loads(out.read_text())["softmax"].keys() == {"plait", "numpy"}, done.stderr


@pytest.mark.parametrize(
    ("file", "include", "allowed"),
    [
        ("array/a.cpp", '"base/b.h"', True),
        ("array/a.cpp", "<vector>", True),
        ("base/a.h", '"array/b.h"', False),
        ("array/a.cpp", '"b.h"', False),
        ("array/a.cpp", '"base/../python/b.h"', False),
        ("backend/cpu/steps/a.h", '"backend/cpu/b.h"', True),
        ("backend/cuda/a.h", '"backend/source/b.h"', True),
        ("backend/cuda/a.h", '"backend/cpu/b.h"', False),
        ("misc/a.h", "<vector>", False),
    ],
)
def test_the_layer_check_allows_only_includes_that_lead_down(tmp_path, file, include, allowed):
    (tmp_path / file).parent.mkdir(parents=True)
    (tmp_path / file).write_text(f"#include {include}\n")
    done = run("tools/check_layers.py", tmp_path)
    assert (done.returncode == 0, file in done.stderr) == (allowed, not allowed)
