"""What `python -m plait` says about the compiler and its cache, and clearing the cache."""

import os
import re
import subprocess
import sys

import pytest

from harness import run_python

DIGEST = "0123456789abcdef" * 4


@pytest.fixture
def cache(tmp_path, monkeypatch):
    folder = tmp_path.resolve() / "cache"
    monkeypatch.setenv("PLAIT_CACHE_DIR", str(folder))
    monkeypatch.delenv("PLAIT_CACHE_SIZE", raising=False)
    return folder


def command(*arguments, **variables):
    line = [sys.executable, "-m", "plait", *arguments]
    return subprocess.run(
        line, env=os.environ | variables, capture_output=True, text=True, check=False
    )


def facts(*arguments, **variables):
    done = command(*arguments, **variables)
    assert done.returncode == 0, done.stderr
    return dict(re.split(" {2,}", line, maxsplit=1) for line in done.stdout.splitlines())


def fill(cache):
    cache.mkdir(mode=0o700)
    (cache / f"plait-{DIGEST}.so").write_bytes(bytes(3000))
    (cache / f"plait-{DIGEST}.record").write_bytes(bytes(72))
    (cache / "plait-workspace-abcdef").mkdir()
    (cache / "notes.txt").write_text("not plait's")


@pytest.mark.parametrize("name", ["cache", "info"])
def test_the_compiler_folder_and_size_are_shown(cache, name):
    fill(cache)
    shown = facts(name, CC="/bin/sh -e", PLAIT_CACHE_SIZE="2G")
    assert shown["compiler"] == "/bin/sh -e"
    assert shown["cache folder"] == str(cache)
    assert shown["cache size"] == "3.0 KiB of 2.0 GiB, in 1 library"


def test_clear_removes_all_that_is_plaits_and_nothing_else(cache):
    fill(cache)
    assert facts("cache", "clear")["cache size"] == "0 B of 256.0 MiB, in 0 libraries"
    assert os.listdir(cache) == ["notes.txt"]


def test_a_missing_folder_is_not_made_by_clearing_it(cache):
    assert facts("cache", "clear")["cache folder"] == str(cache)
    assert not cache.exists()


def test_a_missing_compiler_and_a_refused_folder_are_explained(cache):
    cache.mkdir()
    cache.chmod(0o777)
    shown = facts("info", CC="plait-absent")
    assert "cannot find 'plait-absent'" in shown["compiler"]
    assert shown["cache folder"] == f"{cache} (not used: other users can write to it)"


def test_a_bad_size_is_named_without_a_traceback(cache):
    done = command("cache", PLAIT_CACHE_SIZE="plenty")
    [line] = done.stderr.splitlines()
    assert done.returncode == 1
    assert "PLAIT_CACHE_SIZE" in line and "plenty" in line


def test_built_in_operations_need_no_compiler(cache):
    source = """
        import plait

        a = plait.arange(1e5)
        print({float((a * 2 + 1).sum()) for _ in range(200)}, plait._core.compilers_started())
    """
    assert run_python(source, CC="plait-absent") == f"{ {1e10} } 0"
    assert not cache.exists()
