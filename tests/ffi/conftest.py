from pathlib import Path

import pytest

import plait
from building import build


@pytest.fixture(scope="session")
def plugin_path(tmp_path_factory):
    source = Path(__file__).with_name("plugin.cpp")
    return build(source, tmp_path_factory.mktemp("plugin") / "libplugin.so")


@pytest.fixture(scope="session")
def plugin(plugin_path):
    return plait.ffi.load_module(plugin_path)
