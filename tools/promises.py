"""Checks that the installed plait keeps the promises in tests/compatibility/promises.

Each line there is a name and what is promised of it. `--record` adds what is new, and never removes
or narrows anything.
"""

import argparse
import inspect
import re
import subprocess
import sys
import sysconfig
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy
from c_interface import c_interface
from public_names import Name, parse_signature, public_names

import plait

ROOT = Path(__file__).resolve().parents[1]
PROMISES = ROOT / "tests/compatibility/promises"

ADVICE = """
Programs rely on these, so put back what was there. A name can stay as an alias, and a new parameter
can go last, with a default. docs/compatibility.md has the rules."""

# Marks a name that plait needs only while the installed NumPy has it.
NUMPYS = "numpy:"
# Stands in place of a signature, for what is read and not called.
ATTRIBUTE = "attribute"
VARIABLE = re.compile(r'"(PLAIT_[A-Z_]+|OMP_NUM_THREADS|XDG_CACHE_HOME|CC|CXX|FC)"')

Facts = dict[str, str]
Parameter = inspect.Parameter


def python_names() -> Facts:
    facts = {}
    for name in public_names():
        if name.is_numpys:
            facts[name.path] = NUMPYS + name.signature
        else:
            facts[name.path] = name.signature if callable(name.value) else ATTRIBUTE
        if inspect.isclass(name.value):
            # A program may unpack a named tuple.
            if fields := getattr(name.value, "_fields", ()):
                facts[f"{name.path}:fields"] = f"({', '.join(fields)})"
            # A program may catch an error as any of its bases, or use a device as a string.
            for base in name.value.__mro__[1:-1]:
                if base.__module__.split(".")[0] in ("builtins", "concurrent"):
                    facts[f"{name.path}:{base.__name__}"] = NUMPYS if name.is_numpys else ""
    return facts


def packed_functions() -> Facts:
    """The operations, and whatever else programs built with the C++ headers call by name."""
    headers = "".join(path.read_text() for path in (ROOT / "include").rglob("*.h"))
    return {
        name: Name(name, plait.ffi.get_function(name), False).signature
        for name in plait.ffi.list_functions()
        if name.startswith("op.") or f'"{name}"' in headers
    }


def variables_and_flags() -> Facts:
    def help_of(*command: str) -> str:
        return subprocess.check_output([*command, "--help"], text=True)

    def choices_in(text: str) -> list[str]:
        return ",".join(re.findall(r"\{(.+?)\}", text)).split(",") if "{" in text else []

    files = [*ROOT.glob("src/**/*.cpp"), *ROOT.glob("python/**/*.py")]
    read = {name for file in files for name in VARIABLE.findall(file.read_text())}
    manual = "".join(page.read_text() for page in ROOT.glob("docs/*.md"))
    names = [f"${name}" for name in read & set(re.findall(r"\w+", manual))]
    helps = {"plait-run": help_of(str(Path(sysconfig.get_path("scripts"), "plait-run")))}
    for command in choices_in(help_of(sys.executable, "-m", "plait")):
        helps[f"plait:{command}"] = help_of(sys.executable, "-m", "plait", command)
    for command, text in helps.items():
        flags = re.findall(r"(?:^ +|, )(--?[a-z][\w-]*)", text, re.MULTILINE)
        names += [command, *(f"{command}:{word}" for word in flags + choices_in(text))]
    return dict.fromkeys(names, "")


def accepts_every_call(old: str, new: str) -> bool:
    """Whether calls that fit the first signature fit the second, and mean the same."""
    old, new = old.removeprefix(NUMPYS), new.removeprefix(NUMPYS)
    if not (old.startswith("(") and new.startswith("(")):
        return old in (new, "")
    before, after = (list(parse_signature(text).parameters.values()) for text in (old, new))
    matched = []
    for position, parameter in enumerate(before):
        matches = [p for i, p in enumerate(after) if stands_for(parameter, p, i == position)]
        if not matches or parameter.default not in (Parameter.empty, matches[0].default):
            return False
        matched.append(matches[0].name)
    added = [p for p in after if p.name not in matched]
    takes_any_count = any(p.kind == p.VAR_POSITIONAL for p in before)
    return all(
        p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
        or (p.default is not p.empty and (p.kind == p.KEYWORD_ONLY or not takes_any_count))
        for p in added
    )


def stands_for(old: Parameter, new: Parameter, is_in_place: bool) -> bool:
    if old.kind in (old.VAR_POSITIONAL, old.VAR_KEYWORD):
        return new.kind == old.kind
    if new.kind not in (old.kind, old.POSITIONAL_OR_KEYWORD):
        return False
    keeps_place = is_in_place or old.kind == old.KEYWORD_ONLY
    return keeps_place and (new.name == old.name or old.kind == old.POSITIONAL_ONLY)


def numpy_has(path: str) -> bool:
    owner: Any = numpy
    for part in path.partition(":")[0].split(".")[1:]:
        if not hasattr(owner, part):
            return False
        owner = numpy.zeros(1).flags if part == "flags" else getattr(owner, part)
    return True


def widened(promised: Facts, found: Facts) -> Facts:
    """A name that was promised outright stays so, even if the installed NumPy has one like it."""
    return promised | {
        name: fact if promised.get(name, NUMPYS).startswith(NUMPYS) else fact.removeprefix(NUMPYS)
        for name, fact in found.items()
    }


class Subject(NamedTuple):
    file: str
    survey: Callable[[], Facts]
    is_kept: Callable[[str, str], bool]

    def promised(self) -> Facts:
        lines = (PROMISES / self.file).read_text(encoding="utf-8").splitlines()
        return dict(line.partition(" ")[::2] for line in lines)

    def breaches(self, promised: Facts, found: Facts) -> Iterator[str]:
        for name, promise in promised.items():
            if promise.startswith(NUMPYS) and not numpy_has(name):
                continue
            if name not in found:
                yield f"{self.file}: {name} is gone"
            elif not self.is_kept(promise, found[name]):
                now = found[name].removeprefix(NUMPYS) or "of unknown signature"
                yield f"{self.file}: {name} was {promise.removeprefix(NUMPYS)}, and is now {now}"

    def record(self, found: Facts) -> None:
        facts = widened(self.promised(), found)
        lines = (f"{name} {facts[name]}".strip() + "\n" for name in sorted(facts))
        (PROMISES / self.file).write_text("".join(lines), encoding="utf-8")


SUBJECTS = [
    Subject("python.txt", python_names, accepts_every_call),
    Subject("registry.txt", packed_functions, accepts_every_call),
    Subject("c.txt", c_interface, str.__eq__),
    Subject("commands.txt", variables_and_flags, str.__eq__),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--record", action="store_true", help="promise what has been added")
    is_recording = parser.parse_args().record
    surveys = [(subject, subject.promised(), subject.survey()) for subject in SUBJECTS]
    if breaches := [b for subject, *facts in surveys for b in subject.breaches(*facts)]:
        sys.exit("\n".join([*breaches, ADVICE]))
    for subject, promised, found in surveys:
        for name in sorted(found.keys() - promised.keys()):
            print("Recorded:" if is_recording else "Not yet promised:", name, found[name])
        if is_recording:
            subject.record(found)


if __name__ == "__main__":
    main()
