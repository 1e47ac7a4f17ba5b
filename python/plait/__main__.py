"""The command line, `python -m plait`."""

import argparse
import platform
import shlex
import sys

import numpy

import plait
from plait import _core, _launching
from plait._report import _describe_bytes
from plait.ffi import _modules


def _table(facts: dict[str, object]) -> str:
    width = max(map(len, facts))
    return "\n".join(f"{label:{width}}  {fact}" for label, fact in facts.items())


def _describe_compiler() -> str:
    try:
        return shlex.join(_core.compiler_command())
    except RuntimeError as error:
        return str(error)


def _describe_device(name: str) -> str:
    memory = _describe_bytes(plait.device(name).memory().total)
    facts = filter(None, [_core.device_named(name).product_name(), memory])
    return f"{name} ({', '.join(facts)})"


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


def _config(arguments: argparse.Namespace) -> str:
    if not arguments.words:
        raise ValueError("config needs --cflags, --ldflags or --cmake-dir")
    return " ".join(word for words in arguments.words for word in words)


def _info(_: argparse.Namespace) -> str:
    available = ", ".join(_core.available_instruction_sets())
    facts = {
        "plait": plait.__version__,
        "instruction set": f"{_core.instruction_set()} (available: {available})",
        "threads": _core.get_num_threads(),
        "BLAS": _core.describe_blas(),
        "devices": ", ".join(map(_describe_device, plait.devices())),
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
    summary = "run a script, whose own `import numpy` gets plait; installed packages keep NumPy"
    run = commands.add_parser("run", help=summary, description=summary)
    run.add_argument("script", help="a Python file, or a folder with a __main__.py")
    run.add_argument("arguments", nargs="*", help="passed on to the script as they are")
    summary = "print the version, instruction set, threads, BLAS, devices, compiler and cache"
    commands.add_parser("info", help=summary, description=summary).set_defaults(command=_info)
    summary = "print the compiler, and the folder and size of the cache of compiled code"
    cache = commands.add_parser("cache", help=summary, description=summary)
    cache.add_argument("action", nargs="?", choices=["clear"], help="empty the cache first")
    cache.set_defaults(command=_cache)
    summary = "print what a C or C++ build needs to use plait"
    config = commands.add_parser("config", help=summary, description=summary)
    config.set_defaults(command=_config)
    for option, words, meaning in (
        ("--cflags", _modules.CFLAGS, "the compiler's flags; C++ also needs -std=c++20"),
        ("--ldflags", _modules.LDFLAGS, "the linker's flags"),
        ("--cmake-dir", (_modules.CMAKE_DIR,), "the value of plait_DIR, for find_package(plait)"),
    ):
        config.add_argument(option, dest="words", action="append_const", const=words, help=meaning)

    # All that follows the script's name is the script's, even if it looks like an option.
    if sys.argv[1:2] == ["run"]:
        _launching.run_script(parser.parse_args(sys.argv[1:3]).script, sys.argv[3:])
        return
    arguments = parser.parse_args()
    try:
        print(arguments.command(arguments))
    except (ValueError, RuntimeError) as error:
        parser.exit(1, f"{parser.prog}: {error}\n")


if __name__ == "__main__":
    _main()
