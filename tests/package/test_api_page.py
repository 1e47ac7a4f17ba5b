"""The API reference is current."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_page_is_what_the_tool_writes(tmp_path):
    subprocess.run([sys.executable, ROOT / "tools/api_reference.py", tmp_path / "page"], check=True)
    page = (tmp_path / "page").read_text(encoding="utf-8")
    assert "| `grad(f, argnums=0, has_aux=False)` | A function that gives the gradient" in page
    assert page == (ROOT / "docs/api.md").read_text(encoding="utf-8"), "run tools/api_reference.py"
