"""Writes docs/numpy-names.md, which says what runs each of NumPy's public names."""

import argparse
import importlib
import textwrap
from pathlib import Path
from types import ModuleType

import numpy

import plait
from plait import _fallback

PAGE = Path(__file__).parents[1] / "docs/numpy-names.md"

NATIVE, BY_DESIGN, FALLBACK, SHARED = "Native", "NumPy's by design", "Fallback", "Shared"
MEANINGS = {
    NATIVE: "plait runs it. A rare option, or data that plait has no dtype for, may fall back",
    BY_DESIGN: "NumPy does the work, on plait's arrays. It doesn't count as a fallback",
    FALLBACK: "[The call goes to NumPy](running.md#calls-that-go-to-numpy), and `profile` lists it",
    SHARED: "NumPy's own class or constant. A class makes NumPy's objects",
}

MODULES = [
    *("linalg", "fft", "random", "emath", "lib.stride_tricks", "lib.array_utils", "lib.format"),
    *("lib.npyio", "polynomial", "strings", "char", "rec", "testing"),
]
# These have no native names, and a great many of the other kinds.
UNLISTED_MODULES = ["ma", "polynomial.polynomial", "lib.recfunctions", "ctypeslib"]

_FALLBACK_CODE = _fallback.wrap("", print).__code__


def is_handed_over(value: object) -> bool:
    return (
        issubclass(value if isinstance(value, type) else type(value), _fallback.Delegate)
        or isinstance(value, property)
        or getattr(value, "__code__", None) is _FALLBACK_CODE
    )


def kind_of(label: str, ours: object, theirs: object) -> str:
    if ours is theirs:
        return SHARED
    # The transforms of `fft` are primitives. Only what they can't take is exempt.
    if _fallback.is_by_design(label) and not label.startswith("fft."):
        return BY_DESIGN
    return FALLBACK if is_handed_over(ours) else NATIVE


def kinds_in(prefix: str, ours: object, theirs: object) -> dict[str, str]:
    names = getattr(theirs, "__all__", None) or dir(theirs)
    return {
        name: kind_of(prefix + name, getattr(ours, name), getattr(theirs, name))
        for name in names
        if not name.startswith("_") and not isinstance(getattr(theirs, name), ModuleType)
    }


def survey() -> dict[str, dict[str, str]]:
    """The kind of each name, by the heading that it comes under."""
    sections = {
        "plait": kinds_in("", plait, numpy),
        "plait.ndarray": kinds_in("ndarray.", plait.ndarray, numpy.ndarray),
    }
    for name in MODULES:
        ours = importlib.import_module(f"plait.{name}")
        theirs = numpy.emath if name == "emath" else importlib.import_module(f"numpy.{name}")
        sections[f"plait.{name}"] = kinds_in(f"{name}.", ours, theirs)
    return sections


def paragraph(text: str) -> str:
    return textwrap.fill(text, 100, break_on_hyphens=False)


def render(sections: dict[str, dict[str, str]]) -> str:
    version = ".".join(numpy.__version__.split(".")[:2])
    unlisted = ", ".join(f"`{name}`" for name in UNLISTED_MODULES)
    blocks = [
        "# NumPy's names",
        paragraph(
            f"What runs each public name of NumPy {version} when a program asks plait for it."
            " `python tools/native_names.py` writes this page."
        ),
        "\n".join(
            ["| Kind | Meaning |", "|---|---|", *(f"| {k} | {v} |" for k, v in MEANINGS.items())]
        ),
        paragraph(
            f"In the submodules that aren't listed, such as {unlisted}, functions fall back and"
            " classes are shared."
        ),
    ]
    for heading, kinds in sections.items():
        blocks.append(f"## {heading}")
        for kind in MEANINGS:
            if names := sorted(
                (n for n in kinds if kinds[n] == kind), key=lambda n: (n.lower(), n)
            ):
                listed = " ".join(f"`{name}`" for name in names)
                blocks.append(paragraph(f"**{kind}** ({len(names)}): {listed}"))
    return "\n\n".join(blocks) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", nargs="?", type=Path, default=PAGE, help="another file to write")
    parser.parse_args().output.write_text(render(survey()), encoding="utf-8")


if __name__ == "__main__":
    main()
