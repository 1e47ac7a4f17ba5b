"""Runs clang-tidy on the project's files in a CMake build.

Most of a run goes on parsing headers, so files are checked in batches, each as one source that
includes them all. A batch that fails is halved, so a finding is always one about a file alone.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CLANG_TIDY = Path(sys.executable).with_name("clang-tidy")
BATCH_LENGTH = 16

# The output and input, and GCC's precompiled header, which Clang can't read.
UNWANTED_FLAGS = re.compile(r" -o .*| -include \S*cmake_pch\S*| -Xclang \S+| -fpch-\S+")
UNNAMED_NAMESPACE = re.compile(r"^namespace \{$(.*?)^\}  // namespace$", re.MULTILINE | re.DOTALL)
DECLARED_NAME = re.compile(r"^(?!TEST|template)[\w\[].*?(\w+)(?:[({;]| [=:{]| final)", re.MULTILINE)


@dataclass
class Batch:
    flags: str
    files: list[Path] = field(default_factory=list)
    private_names: set[str] = field(default_factory=set)


def flags_by_file(build: Path) -> dict[Path, str]:
    """One set for each file, although the SIMD steps are compiled once per instruction set."""
    flags: dict[Path, str] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        file = Path(entry["file"]).resolve()
        if file.is_relative_to(ROOT / "src") or file.is_relative_to(ROOT / "tests"):
            flags.setdefault(file, UNWANTED_FLAGS.sub("", entry["command"]).split(maxsplit=1)[1])
    return flags


def make_batches(flags: dict[Path, str]) -> list[Batch]:
    """Keeps apart the files that have other flags, or that seem to use one private name."""
    batches: list[Batch] = []
    for file in sorted(flags):
        text = file.read_text(encoding="utf-8")
        names = set(DECLARED_NAME.findall("".join(UNNAMED_NAMESPACE.findall(text))))
        # A macro that configures a header must come before any other file includes it.
        for batch in [] if "\n#define " in text else batches:
            fits = len(batch.files) < BATCH_LENGTH and batch.files[0].parent == file.parent
            if fits and batch.flags == flags[file] and names.isdisjoint(batch.private_names):
                break
        else:
            batches.append(batch := Batch(flags[file]))
        batch.files.append(file)
        batch.private_names |= names
    return sorted(batches, key=lambda batch: -len(batch.files))


def run_clang_tidy(files: list[Path], flags: str) -> subprocess.CompletedProcess[str]:
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as joined:
        joined.writelines(f'#include "{file}"\n' for file in files)
        joined.flush()
        command = [str(CLANG_TIDY), "--quiet", f"--config-file={ROOT / '.clang-tidy'}"]
        command.append(joined.name if len(files) > 1 else str(files[0]))
        # Warnings are the compiler's job, and its flags may not be Clang's.
        command += ["--", *shlex.split(flags), "-w", "-Qunused-arguments"]
        return subprocess.run(command, capture_output=True, text=True, check=False)


def count_untidy(files: list[Path], flags: str) -> int:
    done = run_clang_tidy(files, flags)
    if done.returncode == 0:
        return 0
    if len(files) == 1:
        print(done.stdout or done.stderr, end="", flush=True)
        return 1
    middle = len(files) // 2
    return count_untidy(files[:middle], flags) + count_untidy(files[middle:], flags)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder with compile_commands.json")
    parser.add_argument("files", type=Path, nargs="*", help="the files to check (default: all)")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    options = parser.parse_args()
    flags = flags_by_file(options.build)
    if options.files:
        flags = {file.resolve(): flags[file.resolve()] for file in options.files}
    with ThreadPoolExecutor(options.jobs) as pool:
        failed = sum(pool.map(lambda b: count_untidy(b.files, b.flags), make_batches(flags)))
    print(f"clang-tidy: {len(flags) - failed} of {len(flags)} files pass")
    return failed > 0


if __name__ == "__main__":
    sys.exit(main())
