"""Writes docs/api.md, which lists the public names that NumPy lacks, from their docstrings."""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy
from native_names import paragraph
from public_names import MODULES, Name, public_names

from plait import _functions

PAGE = Path(__file__).parents[1] / "docs/api.md"

INTRODUCTION = """Each public name that NumPy lacks, with the beginning of its docstring; `help`
gives the rest. [NumPy's names](numpy-names.md) lists the others. A name in angle brackets is a kind
of object that a function returns. `python tools/api_reference.py` writes this page."""

# Their instances have docstrings of their own, which leaves the classes none.
SUMMARIES = {
    "plait.<jitted>": "What `jit` returns.",
    "plait.ffi.Function": "A packed function that is defined in C or C++.",
}


def owner_of(name: Name) -> str:
    return name.path.rpartition(".")[0]


def is_beyond_numpy(name: Name) -> bool:
    last = name.path.rpartition(".")[2]
    # What is in `_functions` is NumPy's, even if the installed version lacks it.
    is_composition = owner_of(name) == "plait" and hasattr(_functions, last)
    is_array_method = owner_of(name) == "plait.sym.Symbol" and hasattr(numpy.ndarray, last)
    is_special = last.startswith("__") and not (last == "__call__" and name.signature)
    return not (name.is_numpys or is_composition or is_array_method or is_special)


def is_plain_attribute(name: Name) -> bool:
    is_field = name.summary.startswith("Alias for field")
    return name.is_member and not callable(name.value) and (is_field or not name.summary)


def rows(module: str, names: list[Name]) -> Iterator[str]:
    attributes = [name for name in names if is_plain_attribute(name)]
    for name in names:
        if name in attributes:
            continue
        if not (summary := name.summary or SUMMARIES.get(name.path)):
            sys.exit(f"{name.path} needs a docstring")
        own = [a.path.rpartition(".")[2] for a in attributes if owner_of(a) == name.path]
        text = summary + (f" It has `{'`, `'.join(own)}`." if own else "")
        label = name.path.removeprefix(f"{module}.")
        yield f"| `{label}{name.signature}` | " + text.replace("|", r"\|") + " |"


def render(names: list[Name]) -> str:
    # plait's arrays also serve as scalars, and so have methods that NumPy's arrays don't.
    classes = {name.path for name in names if is_beyond_numpy(name)} | {"plait.ndarray"}
    by_module: dict[str, list[Name]] = {module: [] for module in MODULES}
    for name in filter(is_beyond_numpy, names):
        if not name.is_member or owner_of(name) in classes:
            module = max((m for m in MODULES if name.path.startswith(f"{m}.")), key=len)
            by_module[module].append(name)

    blocks = ["# API reference", paragraph(INTRODUCTION)]
    for module, listed in by_module.items():
        if listed:
            table = ["| Name | Summary |", "|---|---|", *rows(module, listed)]
            blocks += [f"## {module}", "\n".join(table)]
    return "\n\n".join(blocks) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", nargs="?", type=Path, default=PAGE, help="another file to write")
    parser.parse_args().output.write_text(render(public_names()), encoding="utf-8")


if __name__ == "__main__":
    main()
