"""Describes the C ABI as it is installed: prototypes, the layouts of structures, and constants."""

import ctypes
import os
import re
import shlex
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from plait import _core

PACKAGE = Path(_core.__file__).parent
HEADERS = ["c_api.h", "dlpack.h"]

FUNCTION = re.compile(r"PLAIT_(?:EXPORT|CHECKED) ([^;()]+) (plait_\w+)(\([^;]*\));")
FUNCTION_TYPE = re.compile(r"typedef ([^;()]+) \(\*(\w+)\)(\([^;]*\));")
PARAMETER_NAME = re.compile(r"(?<=[\w*]) ?\b\w+(?=[,)])")
STRUCTURE = re.compile(r"struct (\w+) \{((?:[^{}]|\{[^{}]*\})*)\}")
UNION = re.compile(r"union \{(.*?)\} (\w+);")
ENUMERATION = re.compile(r"enum \w* ?\{(.*?)\}")
NUMERIC_MACRO = re.compile(r"^#define (PLAIT_\w+) +\(?\d", re.MULTILINE)


def _fields(body: str, prefix: str = "") -> Iterator[tuple[str, str]]:
    """The path and the type of each."""
    for members, name in UNION.findall(body):
        yield from _fields(members, f"{name}.")
    for field in filter(None, map(str.strip, UNION.sub("", body).split(";"))):
        name = re.findall(r"\(\*(\w+)\)" if "(" in field else r"\w+", field)[-1]
        yield prefix + name, PARAMETER_NAME.sub("", f"{field},").removesuffix(",")


def _evaluate(expressions: list[str]) -> dict[str, int]:
    """Has the C compiler work out their values."""
    lines = [f"#include <{header}>" for header in ("plait/c_api.h", "stdio.h")]
    lines += [
        "int main(void) {",
        *(f'printf("%lld ", (long long)({e}));' for e in expressions),
        "}",
    ]
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "program")
        compiler = [*shlex.split(os.environ.get("CC", "cc")), f"-I{PACKAGE / 'include'}"]
        command = [*compiler, "-x", "c", "-", "-o", str(program)]
        subprocess.run(command, input="\n".join(lines), text=True, check=True)
        return dict(
            zip(expressions, map(int, subprocess.check_output(program).split()), strict=True)
        )


def c_interface() -> dict[str, str]:
    source = "".join((PACKAGE / "include/plait" / header).read_text() for header in HEADERS)
    text = " ".join(re.sub(r"//.*|^#.*", "", source, flags=re.MULTILINE).split())
    library = ctypes.CDLL(str(PACKAGE / "lib/libplait.so"))
    exported = [found for found in FUNCTION.findall(text) if hasattr(library, found[1])]
    facts = {
        name: result + PARAMETER_NAME.sub("", parameters)
        for result, name, parameters in [*exported, *FUNCTION_TYPE.findall(text)]
    }

    constants = re.findall(r"(?:^|,) ?(\w+)", ",".join(ENUMERATION.findall(text)))
    constants += [name for name in NUMERIC_MACRO.findall(source) if "_MINOR" not in name]
    numbers = {name: ("", name) for name in constants}
    for structure, body in STRUCTURE.findall(text):
        numbers[structure] = "size ", f"sizeof({structure})"
        for field, kind in _fields(body):
            numbers[f"{structure}.{field}"] = f"{kind} at ", f"offsetof({structure}, {field})"
    values = _evaluate([expression for _, expression in numbers.values()])
    return facts | {name: f"{words}{values[number]}" for name, (words, number) in numbers.items()}
