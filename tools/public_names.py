"""Finds the public names that plait itself defines, with their signatures and docstrings.

Names that are handed to NumPy, or shared with it, are the installed NumPy's to define.
"""

import ast
import importlib
import inspect
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy
from native_names import is_handed_over

import plait

MODULES = [
    *("plait", "plait.ffi", "plait.fft", "plait.linalg", "plait.nn", "plait.optim"),
    *("plait.random", "plait.special", "plait.sym", "plait.tree"),
]


def _class(module: str, name: str) -> Callable[[], type]:
    return lambda: getattr(importlib.import_module(module), name)


# Programs get instances of these classes, but can't name them.
UNNAMED_CLASSES: dict[str, Callable[[], type]] = {
    "plait.ndarray.flags": lambda: type(plait.zeros(1).flags),
    "plait.<device>": _class("plait._devices.streams", "Device"),
    "plait.<memory>": _class("plait._devices.streams", "Memory"),
    "plait.<jitted>": lambda: type(plait.jit(abs)),
    "plait.<kernel>": _class("plait._devices.library", "Kernel"),
    "plait.<profiled_loop>": _class("plait._profile", "Kernel"),
    "plait.<profiled_fallback>": _class("plait._profile", "Fallback"),
}

_OPERATORS = "add sub mul matmul truediv floordiv mod divmod pow lshift rshift and or xor"
_PROTOCOLS = """lt le gt ge neg pos abs invert bool int float complex index round floor ceil trunc
    len iter next contains getitem setitem call enter exit array array_function array_interface
    array_namespace array_ufunc cuda_array_interface dlpack dlpack_device"""
# Python's versions give classes other special names, which programs don't use.
SPECIAL_NAMES = {f"__{side}{name}__" for name in _OPERATORS.split() for side in ("", "r", "i")}
SPECIAL_NAMES |= {f"__{name}__" for name in _PROTOCOLS.split()}
SIGNATURE_LINE = re.compile(r"\A\w+(\(.*\))( -> .*)?$", re.MULTILINE)
MODULE_VARIABLES = ["__version__", "__array_api_version__", "__array_namespace_info__"]


@dataclass(frozen=True, eq=False)
class Name:
    path: str
    value: Any
    is_numpys: bool  # Whether NumPy has a name like it.
    is_member: bool = False

    @property
    def signature(self) -> str:
        """As "(x, axis=None)", with no annotations. Empty unless it is known."""
        if not callable(self.value) or self.path in UNNAMED_CLASSES:
            return ""
        if self.path.endswith("__") and inspect.ismethoddescriptor(self.value):
            return ""  # Python chooses the parameters of a slot.
        try:
            parameters = list(_signature_of(self.value).parameters.values())
        except (TypeError, ValueError):
            return ""
        if self.is_member and parameters and parameters[0].name == "self":
            del parameters[0]
        return str(inspect.Signature([_plain(parameter) for parameter in parameters]))

    @property
    def summary(self) -> str:
        """The first paragraph of its docstring, on one line."""
        doc = "" if self.value is None else SIGNATURE_LINE.sub("", _docstring(self.value))
        return " ".join(doc.strip().partition("\n\n")[0].split())


class _Elided:
    def __repr__(self) -> str:
        return "..."


def _plain(parameter: inspect.Parameter) -> inspect.Parameter:
    """Keeps a default only if it prints the same everywhere."""
    default = parameter.default
    try:
        ast.literal_eval(repr(default))
    except (SyntaxError, ValueError):
        default = default if default is parameter.empty else _Elided()
    return parameter.replace(annotation=parameter.empty, default=default)


def _docstring(value: object) -> str:
    """A class whose instances have their own docstrings has none."""
    return inspect.cleandoc(value.__doc__) if isinstance(value.__doc__, str) else ""


def _signature_of(value: Any) -> inspect.Signature:
    """Ufuncs and nanobind's functions give theirs only as the first line of the docstring."""
    if not inspect.isfunction(value) and (line := SIGNATURE_LINE.match(_docstring(value))):
        return parse_signature(line[1])
    return inspect.signature(value)


def parse_signature(text: str) -> inspect.Signature:
    scope: dict[str, Any] = {}
    exec(f"from __future__ import annotations\ndef function{text}: ...", scope)
    return inspect.signature(scope["function"])


def _is_plaits(value: object) -> bool:
    return str(getattr(value, "__module__", "")).split(".")[0] == "plait"


def _attributes_set_by(kind: type) -> list[str]:
    """Those that instances are given in `__init__`."""
    constructor = vars(kind).get("__init__")
    source = inspect.getsource(constructor) if inspect.isfunction(constructor) else ""
    return re.findall(r"\bself\.([a-z]\w*)(?=(?:: [^=\n]+)? = |, self\.)", source)


def _members(path: str, kind: type, theirs: object) -> Iterator[Name]:
    members: dict[str, Any] = {}
    for base in filter(_is_plaits, reversed(kind.__mro__)):
        if base is plait.ndarray and base is not kind:
            continue
        members |= dict.fromkeys(_attributes_set_by(base))
        members |= {name: getattr(kind, name, None) for name in vars(base)}
    for name, value in members.items():
        is_numpys = theirs is not None and hasattr(theirs, name)
        if not name.startswith("_") or (name in SPECIAL_NAMES and value is not None):
            own = None if is_numpys and is_handed_over(value) else value
            yield Name(f"{path}.{name}", own, is_numpys, is_member=True)


def _names_in(module: ModuleType) -> Iterator[Name]:
    theirs = numpy if module is plait else getattr(numpy, module.__name__.split(".")[1], None)
    public = [name for name in vars(module) if not name.startswith("_")]
    for name in [*public, *MODULE_VARIABLES] if module is plait else module.__all__:
        value, counterpart = getattr(module, name), getattr(theirs, name, None)
        is_numpys = hasattr(theirs, name)
        if inspect.ismodule(value) or (
            is_numpys and (value is counterpart or is_handed_over(value))
        ):
            continue
        path = f"{module.__name__}.{name}"
        # The random streams have whatever methods and parameters NumPy's have.
        if module.__name__ == "plait.random":
            yield Name(path, None, is_numpys)
            continue
        yield Name(path, value, is_numpys)
        if inspect.isclass(value):
            yield from _members(path, value, counterpart)


def public_names() -> list[Name]:
    names = [name for module in MODULES for name in _names_in(importlib.import_module(module))]
    for path, find in UNNAMED_CLASSES.items():
        theirs = numpy.zeros(1).flags if path.endswith(".flags") else None
        names += [Name(path, find(), False)] if theirs is None else []
        names += _members(path, find(), theirs)
    return sorted(names, key=lambda name: name.path.lower().split("."))
