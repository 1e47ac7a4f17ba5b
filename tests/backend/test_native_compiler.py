"""When a process starts a compiler for its loops, and how it fares with a slow or broken one."""

import shlex
import textwrap

import pytest

import plait
from harness import run_python

# Compiled code gives the same bits, so these tests plant a fault in it to see whether it runs.
PLANT_FAULT = 'for word; do case "$word" in *.c) sed -i "s/ + v/ - v/" "$word";; esac; done'
WAIT_WHILE_HELD = "touch started; while [ -e held ]; do sleep 0.02; done"

PRELUDE = """
import os, time
import plait
from plait._core import compilers_started

a = plait.array([3.0] * 50_000)

def tier():
    result = a * a + a
    plait.eval(result)
    return {12: "tiled", 6: "compiled"}[float(result[-1])]

def repeat_until(condition):
    while not condition():
        tier()

def tiers_of_a_hot_loop():
    return {tier() for _ in range(5000)}  # About three times what makes it hot.
"""


@pytest.fixture
def run(tmp_path):
    """Runs a script in an empty folder, with a cache of its own and PLAIT_NATIVE unset."""

    def run(source, **variables):
        script = f"import os; os.chdir({str(tmp_path)!r}){PRELUDE}{textwrap.dedent(source)}"
        usual = {"PLAIT_CACHE_DIR": str(tmp_path / "cache"), "PLAIT_NATIVE": None}
        return run_python(script, **usual | {"PLAIT_EAGER": None} | variables)

    return run


@pytest.fixture
def mock_compiler(tmp_path):
    """Makes a compiler that runs some lines of shell, and then the real one."""
    held = tmp_path / "held"
    held.touch()

    def make(*lines):
        real = f'exec {shlex.join(plait._core.compiler_command())} "$@"'
        path = tmp_path / "mock-cc"
        path.write_text("\n".join(["#!/bin/sh", f"cd {shlex.quote(str(tmp_path))}", *lines, real]))
        path.chmod(0o700)
        return str(path)

    yield make
    held.unlink(missing_ok=True)


def test_a_short_script_with_many_cold_loops_starts_no_compiler(run, tmp_path):
    source = """
        x = a
        for _ in range(30):
            x = x * 0.5 + a
            plait.eval(x * x - a, plait.sqrt(x + 1).sum(), plait.where(x > a, x, -x))
        time.sleep(0.2)  # A request would have been served by now.
        print(plait._core.native_mode(), compilers_started())
    """
    assert run(source) == "1 0"
    assert not (tmp_path / "cache").exists()


def test_a_hot_loop_starts_one_compiler_and_then_runs_its_code(run, mock_compiler):
    source = """
        print(tier())
        repeat_until(lambda: tier() == "compiled")
        tiers_of_a_hot_loop()  # The first of these are timed against tiles.
        print(*tiers_of_a_hot_loop(), compilers_started())
    """
    # With more threads, a busy machine could give tiles a core that it denies the compiled code.
    printed = run(source, CC=mock_compiler(PLANT_FAULT), PLAIT_NUM_THREADS="1")
    assert printed.split() == ["tiled", "compiled", "1"]


def test_a_hot_loop_under_jit_is_compiled_too(run, mock_compiler):
    source = """
        step = plait.jit(lambda x: x * x + x)
        print(step(a)[0])
        while step(a)[0] == 12:
            pass
        print(step(a)[0], compilers_started())
    """
    assert run(source, CC=mock_compiler(PLANT_FAULT)).split() == ["12.0", "6.0", "1"]


def test_mode_0_compiles_nothing_however_hot(run, mock_compiler):
    source = "print(*tiers_of_a_hot_loop(), compilers_started())"
    assert run(source, CC=mock_compiler(PLANT_FAULT), PLAIT_NATIVE="0") == "tiled 0"


def test_sync_compiles_before_the_first_run_and_other_processes_use_the_cache(run, mock_compiler):
    compiler, once = mock_compiler(PLANT_FAULT), "print(tier(), compilers_started())"
    assert run(once, CC=compiler, PLAIT_NATIVE="sync") == "compiled 1"
    assert run(once, CC=compiler, PLAIT_NATIVE="sync") == "compiled 0"
    assert run(f"repeat_until(lambda: tier() == 'compiled'); {once}", CC=compiler) == "compiled 0"


def test_each_instruction_set_has_its_own_entry_in_the_cache(run):
    source = "tier(); print(compilers_started())"
    names = plait._core.available_instruction_sets()
    started = [run(source, PLAIT_ISA=name, PLAIT_NATIVE="sync") for name in [*names, names[0]]]
    assert started == ["1"] * len(names) + ["0"]


def test_neither_work_nor_exit_waits_for_a_compiler(run, mock_compiler):
    source = """
        repeat_until(lambda: os.path.exists("started"))
        print(*tiers_of_a_hot_loop(), compilers_started())
    """
    assert run(source, CC=mock_compiler(WAIT_WHILE_HELD, PLANT_FAULT)) == "tiled 1"


@pytest.mark.parametrize("mode", ["1", "sync"])
def test_loops_run_with_no_compiler(run, tmp_path, mode):
    source = "print(*tiers_of_a_hot_loop(), compilers_started())"
    assert run(source, PATH=str(tmp_path), CC=None, PLAIT_NATIVE=mode) == "tiled 0"


@pytest.mark.parametrize("mode", ["1", "sync"])
@pytest.mark.parametrize("failure", ["echo broken; exit 1", "exit 0", "kill -KILL $$"])
def test_a_failing_compiler_is_tried_once_and_in_silence(run, mock_compiler, mode, failure):
    source = """
        os.dup2(1, 2)
        repeat_until(lambda: os.path.exists("started"))
        print(*tiers_of_a_hot_loop(), compilers_started())
    """
    assert run(source, CC=mock_compiler("touch started", failure), PLAIT_NATIVE=mode) == "tiled 1"


def test_after_a_fork_during_compilation_both_processes_get_compiled_code(run, mock_compiler):
    source = """
        import signal

        repeat_until(lambda: os.path.exists("started"))
        if (child := os.fork()) == 0:
            signal.alarm(30)  # It must not outlive a failed test.
            print(tier())
            os.remove("held")
        else:
            assert os.waitpid(child, 0)[1] == 0
        repeat_until(lambda: tier() == "compiled")
        print(tier())
    """
    printed = run(source, CC=mock_compiler(WAIT_WHILE_HELD, PLANT_FAULT))
    assert printed.split() == ["tiled", "compiled", "compiled"]


def test_a_bad_mode_raises_an_error_that_names_it_and_the_good_ones():
    source = """
        try:
            import plait
            plait.eval(plait.arange(50_000) * 2 + 1)
        except (ValueError, ImportError) as error:
            print(error)
    """
    message = run_python(source, PLAIT_NATIVE="fast")
    assert "PLAIT_NATIVE must be 0, 1 or sync, not 'fast'" in message
