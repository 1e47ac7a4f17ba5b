"""No public name, signature, C declaration, variable or flag is removed or changed."""

import importlib
import shutil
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
    python = promises.SUBJECTS[0]
    before = python.survey()
    monkeypatch.delattr(plait, "vmap")
    monkeypatch.delattr(plait, "median")
    monkeypatch.delattr(plait.Stream, "record")
    monkeypatch.delattr(plait.sym._arithmetic.Arithmetic, "__lt__")
    monkeypatch.setattr(plait.Library, "device", lambda self: None)
    monkeypatch.setattr(plait._profile.Fallback, "_fields", ("line", "name"))
    monkeypatch.setattr(plait.tree, "leaves", lambda branch: None)
    monkeypatch.setattr(plait, "added", lambda: None, raising=False)
    assert list(python.breaches(before, python.survey())) == [
        "python.txt: plait.<profiled_fallback>:fields was (name, line, start, seconds, thread),"
        " and is now (line, name)",
        "python.txt: plait.Library.device was attribute, and is now ()",
        "python.txt: plait.median is gone",
        "python.txt: plait.Stream.record is gone",
        "python.txt: plait.sym.Symbol.__lt__ is gone",
        "python.txt: plait.tree.leaves was (tree, is_leaf=None), and is now (branch)",
        "python.txt: plait.vmap is gone",
    ]


def test_a_changed_prototype_layout_or_constant_of_the_c_abi_is_noticed(
    promises, monkeypatch, tmp_path
):
    package = sys.modules["c_interface"].PACKAGE
    monkeypatch.setattr("c_interface.PACKAGE", tmp_path)
    (tmp_path / "lib").symlink_to(package / "lib")
    header = shutil.copytree(package / "include", tmp_path / "include") / "plait/c_api.h"
    for old, new in [
        ("PLAIT_VARIADIC = -1", "PLAIT_VARIADIC = -2"),
        ("uint32_t major;\n  uint32_t minor;", "uint32_t minor;\n  uint32_t major;"),
        ("plait_retain(", "plait_keep("),
        ("plait_type_find(const char* key)", "plait_type_find(const char* key, int flags)"),
    ]:
        header.write_text(header.read_text().replace(old, new))
    c = promises.SUBJECTS[2]
    assert list(c.breaches(c.promised(), c.survey())) == [
        "c.txt: PLAIT_VARIADIC was -1, and is now -2",
        "c.txt: PlaitVersion.major was uint32_t at 0, and is now uint32_t at 4",
        "c.txt: PlaitVersion.minor was uint32_t at 4, and is now uint32_t at 0",
        "c.txt: plait_retain is gone",
        "c.txt: plait_type_find was const PlaitType*(const char*),"
        " and is now const PlaitType*(const char*, int)",
    ]


def test_a_name_of_numpys_is_needed_only_while_numpy_has_it(promises):
    promised = {"plait.sum": "numpy:", "plait.ndarray.newbyte": "numpy:", "plait.sum_up": "numpy:"}
    assert list(promises.SUBJECTS[0].breaches(promised, {})) == ["python.txt: plait.sum is gone"]


def test_recording_adds_and_widens_but_never_drops_or_weakens(promises):
    promised = {"dropped": "numpy:(x)", "outright": "(x)", "wider": "numpy:(x)"}
    found = {"outright": "numpy:(x)", "wider": "numpy:(x, y=1)", "new": "numpy:()"}
    assert promises.widened(promised, found) == promised | found | {"outright": "(x)"}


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
