"""The examples in C and C++ build without warnings, and print what they should."""

import sys
from pathlib import Path

from building import build, output_of

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_the_c_client_computes_and_gets_an_error(tmp_path):
    assert output_of(build(EXAMPLES / "client.c", tmp_path / "client")).splitlines() == [
        "5",
        "13",
        "17",
        "TypeError: length(x: Array) -> Array: argument 1 ('x'): "
        "expected Array, but got str 'nine'",
    ]


def test_the_plugin_gives_python_a_class(tmp_path):
    library = build(EXAMPLES / "plugin.cpp", tmp_path / "libplugin.so")
    lines = output_of(sys.executable, EXAMPLES / "plugin.py", library).splitlines()
    assert lines == ["0.00 #####", "0.25 ####", "0.50 #", "0.75 ###"]
