"""Builds C and C++ against the installed plait, as the manual says to."""

import functools
import os
import shlex
import subprocess
import sys
import sysconfig
from pathlib import Path

WARNINGS = ["-Wall", "-Wextra", "-Werror"]


def output_of(*command):
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
    assert done.returncode == 0, f"exit status {done.returncode}\n{done.stdout}{done.stderr}"
    return done.stdout.strip()


def plait_run():
    return Path(sysconfig.get_path("scripts")) / "plait-run"


@functools.cache
def plait_flags():
    return output_of(sys.executable, "-m", "plait", "config", "--cflags", "--ldflags").split()


def build(source, output, *flags):
    """Makes a module if `output` ends in .so, and otherwise a program."""
    if source.suffix == ".c":
        compiler = [*shlex.split(os.environ.get("CC", "cc")), "-std=c99", "-pedantic"]
    else:
        compiler = [*shlex.split(os.environ.get("CXX", "c++")), "-std=c++20"]
    kind = ["-shared", "-fPIC"] if output.suffix == ".so" else []
    output_of(*compiler, *WARNINGS, *kind, *flags, source, "-o", output, *plait_flags())
    return output
