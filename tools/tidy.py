"""Runs clang-tidy on the project's files in a CMake build, several at a time."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CLANG_TIDY = Path(sys.executable).with_name("clang-tidy")


def commands_by_file(build: Path) -> dict[Path, dict[str, str]]:
    """One command for each file, although the SIMD steps are compiled once per instruction set."""
    commands: dict[Path, dict[str, str]] = {}
    for command in json.loads((build / "compile_commands.json").read_text()):
        file = Path(command["file"]).resolve()
        if file.is_relative_to(ROOT / "src") or file.is_relative_to(ROOT / "tests"):
            commands.setdefault(file, command)
    return commands


def is_tidy(file: Path, database: str) -> bool:
    # Warnings are the compiler's job, and its flags may not be Clang's.
    flags = ["--quiet", "--extra-arg=-w", "--extra-arg=-Qunused-arguments", "-p", database]
    done = subprocess.run([CLANG_TIDY, *flags, file], capture_output=True, text=True, check=False)
    if done.returncode:
        print(done.stdout or done.stderr, end="", flush=True)
    return done.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder with compile_commands.json")
    parser.add_argument("files", type=Path, nargs="*", help="the files to check (default: all)")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    options = parser.parse_args()
    commands = commands_by_file(options.build)
    files = options.files or list(commands)
    with tempfile.TemporaryDirectory() as database, ThreadPoolExecutor(options.jobs) as pool:
        Path(database, "compile_commands.json").write_text(json.dumps(list(commands.values())))
        passed = sum(pool.map(lambda file: is_tidy(file, database), files))
    print(f"clang-tidy: {passed} of {len(files)} files pass")
    return passed != len(files)


if __name__ == "__main__":
    sys.exit(main())
