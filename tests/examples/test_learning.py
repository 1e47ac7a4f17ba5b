"""The examples that learn, and their benchmark, run as commands."""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def run(script, *arguments):
    command = [sys.executable, ROOT / script, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def percentage(label, output):
    return float(re.search(rf"{label}: ([\d.]+)%", output)[1])


def test_the_network_reads_97_percent_of_held_out_digits():
    output = run("examples/digits.py", "--epochs", "10")
    assert percentage("held-out images", output) >= 97


def test_the_heat_source_is_recovered_and_plotted(tmp_path):
    plot = tmp_path / "plot.png"
    output = run("examples/heat_source.py", "--side", "48", "--steps", "30", "--out", plot)
    assert percentage("Error in the source", output) < 20
    assert plot.read_bytes().startswith(b"\x89PNG")


def test_the_benchmark_times_a_step_with_and_without_jit():
    output = run("bench/digits.py", "--steps", "2", "--rounds", "1")
    assert re.findall(r"^(plait\S*) +[\d.]+ ms", output, re.MULTILINE) == ["plait.jit", "plait"]
