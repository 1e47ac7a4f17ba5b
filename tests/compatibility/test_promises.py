"""No public name, signature, C declaration, variable or flag is removed or changed."""

import importlib
import subprocess
import sys
from pathlib import Path

import pytest

import plait

TOOLS = Path(__file__).parents[2] / "tools"


@pytest.fixture
def promises(monkeypatch):
    monkeypatch.syspath_prepend(TOOLS)
    return importlib.import_module("promises")


def test_every_promise_is_kept():
    command = [sys.executable, TOOLS / "promises.py"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        pytest.fail(done.stderr, pytrace=False)


def test_a_removed_name_and_a_changed_signature_are_noticed(promises, monkeypatch):
    monkeypatch.delattr(plait, "vmap")
    monkeypatch.delattr(plait.Stream, "record")
    monkeypatch.setattr(plait.tree, "leaves", lambda branch: None)
    monkeypatch.setattr(plait, "added", lambda: None, raising=False)
    python = promises.SUBJECTS[0]
    assert list(python.breaches(python.promised(), python.survey())) == [
        "python.txt: plait.Stream.record is gone",
        "python.txt: plait.tree.leaves was (tree, is_leaf=None), and is now (branch)",
        "python.txt: plait.vmap is gone",
    ]


def test_a_name_of_numpys_is_needed_only_while_numpy_has_it(promises):
    promised = {"plait.sum": "numpy:", "plait.ndarray.newbyte": "numpy:", "plait.sum_up": "numpy:"}
    assert list(promises.SUBJECTS[0].breaches(promised, {})) == ["python.txt: plait.sum is gone"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("(x)", "(x, y=1, *, z=2, **more)"),
        ("(x, y)", "(x, y=1)"),
        ("(x, /)", "(renamed)"),
        ("(x, *, y=1, z=2)", "(x, z=2, *, y=1)"),
        ("(*args, **kwargs)", "(*items, flag=False, **options)"),
    ],
)
def test_a_signature_may_widen(promises, old, new):
    assert promises.accepts_every_call(old, new)


@pytest.mark.parametrize(
    "new",
    [
        "(x, y=1)",
        "(x, y=2, *, z=2)",
        "(x, y, *, z=2)",
        "(x, w=0, y=1, *, z=2)",
        "(x, *, y=1, z=2)",
        "(x, /, y=1, *, z=2)",
        "(a, y=1, *, z=2)",
        "(x, y=1, *, z=2, needed)",
        "",
    ],
)
def test_a_signature_may_not_narrow_or_shift(promises, new):
    assert not promises.accepts_every_call("(x, y=1, *, z=2)", new)
