"""Random programs print the same under plait as under NumPy.

PLAIT_TEST_SEEDS picks the programs: `17`, `17,42` or `0:100000`. A failure is reported as a short
script. If a program crashes, `pytest -v` shows its seed, and this finds the script:

    PYTHONPATH=tests python tests/laziness/test_programs.py SEED

The first few programs also run with their loops compiled. With PLAIT_NATIVE=sync, all of them do.
"""

import multiprocessing
import os
import sys

import numpy
import pytest

import plait
from harness import eager, native, threads
from laziness import machine
from laziness.programs import generate

DEFAULT_SEEDS = "0:600"
COMPILED_SEEDS = 12  # Each starts several compilers.
HANG_SECONDS = 20


def chosen_seeds():
    for part in os.environ.get("PLAIT_TEST_SEEDS", DEFAULT_SEEDS).split(","):
        first, _, end = part.partition(":")
        yield from range(int(first), int(end or int(first) + 1))


def thread_count(seed):
    return 1 + seed % 3


def check(seed):
    lines, expected = generate(seed)
    with threads(thread_count(seed)), eager(False):
        if machine.first_fault(lines, expected):
            pytest.fail(machine.report(seed, lines), pytrace=False)


@pytest.mark.parametrize("seed", list(chosen_seeds()))
def test_laziness_never_shows(seed):
    check(seed)


@pytest.mark.parametrize("seed", list(chosen_seeds())[:COMPILED_SEEDS])
def test_compiling_never_shows(seed):
    with native("sync"):
        check(seed)


def test_a_seed_fixes_its_program():
    assert generate(1)[0] == generate(1)[0] != generate(2)[0]


def test_a_planted_fault_is_found_and_cut_down_to_a_few_lines(monkeypatch):
    monkeypatch.setattr(plait, "array", lambda *a, **k: plait.asarray(numpy.asarray(*a, **k)))
    lines, _ = generate(3)
    lines[2:2] = ["outside = numpy.zeros(5)", "copy = xp.array(outside)", "outside += 1"]
    lines.append("print(copy)")
    assert machine.first_fault(lines, machine.expected_output(lines))
    assert len(machine.shrink(lines)) <= 6


def fault_in_another_process(lines, expected):
    processes = multiprocessing.get_context("fork")
    faults = processes.SimpleQueue()
    child = processes.Process(target=lambda: faults.put(machine.first_fault(lines, expected)))
    child.start()
    child.join(HANG_SECONDS)
    child.kill()
    return faults.get() if child.exitcode == 0 else f"a crash or hang (status {child.exitcode})"


if __name__ == "__main__":
    seed = int(sys.argv[1])
    lines, expected = generate(seed)
    plait.set_num_threads(thread_count(seed))
    if fault_in_another_process(lines, expected):
        sys.exit(machine.report(seed, lines, fault_in_another_process))
    print(machine.PRELUDE, *lines, sep="\n")
