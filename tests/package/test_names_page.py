"""The page that lists NumPy's names is current, and true."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import plait

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/numpy-names.md").read_text(encoding="utf-8")


def kinds_on(page):
    return {
        f"{section.split()[0]}.{name}": kind
        for section in page.split("\n## ")[1:]
        for kind, names in re.findall(r"\*\*(.*?)\*\*([^*]*)", section)
        for name in re.findall(r"`(\w+)`", names)
    }


def test_the_page_is_what_the_tool_writes_for_the_names_of_this_numpy(tmp_path):
    subprocess.run([sys.executable, ROOT / "tools/native_names.py", tmp_path / "page"], check=True)
    page = (tmp_path / "page").read_text(encoding="utf-8")
    listed, found = kinds_on(PAGE), kinds_on(page)
    common = listed.keys() & found.keys()
    assert len(common) > 500
    stale = {name: found[name] for name in common if listed[name] != found[name]}
    assert not stale, "run tools/native_names.py"
    if re.search(r"NumPy \d+\.\d+", page)[0] in PAGE:
        assert page == PAGE, "run tools/native_names.py"


def test_the_kinds_are_those_that_the_policy_sees():
    kinds = kinds_on(PAGE)
    assert kinds["plait.einsum"] == kinds["plait.fft.fft"] == kinds["plait.ndarray.sum"] == "Native"
    assert kinds["plait.load"] == kinds["plait.random.rand"] == "NumPy's by design"
    assert kinds["plait.float32"] == "Shared"
    assert kinds["plait.emath.sqrt"] == kinds["plait.vectorize"] == "Fallback"
    with pytest.raises(NotImplementedError):
        plait.emath.sqrt(plait.ones(2))
