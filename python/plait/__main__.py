"""The command line: `python -m plait info`."""

import argparse
import platform

import numpy

import plait
from plait import _core


def _info() -> str:
    available = ", ".join(_core.available_instruction_sets())
    facts = {
        "plait": plait.__version__,
        "instruction set": f"{_core.instruction_set()} (available: {available})",
        "threads": _core.get_num_threads(),
        "BLAS": _core.describe_blas(),
        "NumPy": numpy.__version__,
        "Python": platform.python_version(),
    }
    width = max(map(len, facts))
    return "\n".join(f"{label:{width}}  {fact}" for label, fact in facts.items())


def _main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m plait", description="Runs NumPy programs as fused loops."
    )
    commands = parser.add_subparsers(title="commands", required=True)
    summary = "print the version, instruction set, threads and BLAS in use"
    commands.add_parser("info", help=summary, description=summary).set_defaults(command=_info)
    print(parser.parse_args().command())


if __name__ == "__main__":
    _main()
