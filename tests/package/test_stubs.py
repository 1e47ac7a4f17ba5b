"""The type stub of the extension names what the extension has, and nothing else."""

import ast
from pathlib import Path

import pytest

import plait

STUB = ast.parse((Path(plait.__file__).parent / "_core.pyi").read_text())
CLASSES = {node.name: node for node in STUB.body if isinstance(node, ast.ClassDef)}

# Python makes these for the slots of other methods, and programs have no use for them.
UNDECLARED = {"__delitem__", "__release_buffer__"}


def declared(scope):
    definitions = [node for node in scope.body if isinstance(node, ast.FunctionDef | ast.ClassDef)]
    variables = [node.target for node in scope.body if isinstance(node, ast.AnnAssign)]
    return {node.name for node in definitions} | {node.id for node in variables}


def public(names):
    return {name for name in names if not name.startswith("_")}


def test_the_stub_names_everything_in_the_module():
    assert public(declared(STUB)) == public(vars(plait._core))


@pytest.mark.parametrize("name", sorted(public(CLASSES)))
def test_the_stub_names_every_member_of_a_class(name):
    members = vars(getattr(plait._core, name))
    native = {key for key, value in members.items() if "run by NumPy" not in (value.__doc__ or "")}
    methods = {key for key in native if callable(members[key])} - set(dir(object))
    assert public(declared(CLASSES[name])) == public(native)
    assert methods - UNDECLARED <= declared(CLASSES[name])
