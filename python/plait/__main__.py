"""The command line: `python -m plait info` and `python -m plait cache [clear]`."""

import argparse
import platform
import shlex

import numpy

import plait
from plait import _core
from plait._report import _describe_bytes


def _table(facts: dict[str, object]) -> str:
    width = max(map(len, facts))
    return "\n".join(f"{label:{width}}  {fact}" for label, fact in facts.items())


def _describe_compiler() -> str:
    try:
        return shlex.join(_core.compiler_command())
    except RuntimeError as error:
        return str(error)


def _cache_facts() -> dict[str, object]:
    objection = _core.cache_objection()
    libraries, size = _core.cache_use()
    limit = _describe_bytes(_core.cache_limit())
    noun = "library" if libraries == 1 else "libraries"
    return {
        "compiler": _describe_compiler(),
        "cache folder": _core.cache_folder() + (f" (not used: {objection})" if objection else ""),
        "cache size": f"{_describe_bytes(size)} of {limit}, in {libraries} {noun}",
    }


def _cache(arguments: argparse.Namespace) -> str:
    if arguments.action == "clear":
        _core.clear_cache_folder()
    return _table(_cache_facts())


def _info(_: argparse.Namespace) -> str:
    available = ", ".join(_core.available_instruction_sets())
    facts = {
        "plait": plait.__version__,
        "instruction set": f"{_core.instruction_set()} (available: {available})",
        "threads": _core.get_num_threads(),
        "BLAS": _core.describe_blas(),
        **_cache_facts(),
        "NumPy": numpy.__version__,
        "Python": platform.python_version(),
    }
    return _table(facts)


def _main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m plait", description="Runs NumPy programs as fused loops."
    )
    commands = parser.add_subparsers(title="commands", required=True)
    summary = "print the version, instruction set, threads, BLAS, compiler and cache in use"
    commands.add_parser("info", help=summary, description=summary).set_defaults(command=_info)
    summary = "print the compiler, and the folder and size of the cache of compiled code"
    cache = commands.add_parser("cache", help=summary, description=summary)
    cache.add_argument("action", nargs="?", choices=["clear"], help="empty the cache first")
    cache.set_defaults(command=_cache)

    arguments = parser.parse_args()
    try:
        print(arguments.command(arguments))
    except (ValueError, RuntimeError) as error:
        parser.exit(1, f"{parser.prog}: {error}\n")


if __name__ == "__main__":
    _main()
