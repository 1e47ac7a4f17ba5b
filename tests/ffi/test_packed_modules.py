"""Modules, from files and from source."""

import gc
import re

import pytest

import plait
from building import build
from harness import run_python

C_MODULE = """
    #include <plait/c_api.h>

    static PlaitError* initialize(PlaitValue* exports) {
      const PlaitValue name = {.kind = PLAIT_STRING_VIEW, .size = 1, .as.view = "n"};
      const PlaitValue value = {.kind = PLAIT_INT, .as.integer = 3};
      if (FAILS) return plait_error_new("OSError", "no licence", __FILE__, __LINE__);
      return plait_map_new(&name, &value, 1, exports);
    }

    const PlaitModule SYMBOL = {{MAJOR, MINOR}, initialize};
"""


@pytest.fixture
def c_module(tmp_path):
    def make(**changes):
        settings = {"MAJOR": 1, "MINOR": 0, "FAILS": 0, "SYMBOL": "plait_module"} | changes
        (tmp_path / "module.c").write_text(C_MODULE)
        flags = [f"-D{name}={value}" for name, value in settings.items()]
        return build(tmp_path / "module.c", tmp_path / "libmodule.so", *flags)

    return make


def test_a_module_in_c_loads_by_a_bare_name(c_module, monkeypatch):
    monkeypatch.chdir(c_module().parent)
    module = plait.ffi.load_module("libmodule.so")
    assert (module.n, module["n"], "n" in module, "m" in module) == (3, 3, True, False)
    with pytest.raises(AttributeError, match="it exports n"):
        module.m


@pytest.mark.parametrize(("major", "minor"), [(2, 0), (0, 9), (1, 99)])
def test_a_module_for_another_version_is_refused_by_name(c_module, major, minor):
    path = c_module(MAJOR=major, MINOR=minor, FAILS=1)
    with pytest.raises(
        ImportError, match=re.escape(f"{path} was built for version {major}.{minor}")
    ):
        plait.ffi.load_module(path)
    assert plait.ffi.load_module(c_module()).n == 3


def test_what_is_no_module_is_refused(c_module, tmp_path):
    with pytest.raises(ImportError, match=r"libmodule\.so is not a plait module"):
        plait.ffi.load_module(c_module(SYMBOL="other"))
    with pytest.raises(ImportError, match=r"absent\.so"):
        plait.ffi.load_module(tmp_path / "absent.so")
    with pytest.raises(OSError, match="no licence"):
        plait.ffi.load_module(c_module(FAILS=1))


def test_functions_and_objects_outlive_their_module(plugin_path):
    module = plait.ffi.load_module(plugin_path)
    add_two, counter = module.adder(2), module.make_counter(1)
    assert module.echo == plait.ffi.load_module(plugin_path).echo
    del module
    gc.collect()
    assert (add_two(1), counter.add(1)) == (3, 2)


def test_inline_source_is_compiled_once_for_all_processes():
    source = """
        import plait
        source = '''
            namespace maths { int64_t add(int64_t a, int64_t b) { return a + b + BIAS; } }
            PLAIT_MODULE(module) { module.set("bias", BIAS); }
        '''
        module = plait.ffi.load_inline(source, ["maths::add"], cflags=["-DBIAS=10", "-O0"])
        print(module.add(1, 2), module.bias, plait._core.compilers_started())
    """
    assert run_python(source) == "13 10 1"
    assert run_python(source) == "13 10 0"


def test_a_fault_in_inline_source_is_a_compile_error_at_its_line():
    with pytest.raises(plait.CompileError, match=r"source\.cpp:2:.*absent\.h"):
        plait.ffi.load_inline('\n#include "absent.h"', ["f"])
    with pytest.raises(ValueError, match="'a-b' is not the name"):
        plait.ffi.load_inline("", "add a-b")
    with pytest.raises(ValueError, match="not the name of a C"):
        plait.ffi.load_inline("", ["a b"])
