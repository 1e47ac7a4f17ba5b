"""Errors, threads, shutdown and leaks."""

import gc
import threading
import traceback
import weakref

import numpy
import pytest

import plait
from harness import run_python


def last_frame(error):
    return traceback.extract_tb(error.__traceback__)[-1]


@pytest.mark.parametrize("kind", [ValueError, KeyError, OSError, NotImplementedError])
def test_a_cpp_error_becomes_pythons_at_the_line_that_threw(plugin, kind):
    with pytest.raises(kind, match="it failed") as caught:
        plugin.fail(kind.__name__)
    assert last_frame(caught.value).filename.endswith("plugin.cpp")
    assert "The place of the error." in last_frame(caught.value).line


def test_a_standard_exception_is_placed_where_its_function_was_defined(plugin):
    with pytest.raises(IndexError, match="too far") as caught:
        plugin.fail("standard")
    assert last_frame(caught.value).filename.endswith("plugin.cpp")


@pytest.mark.parametrize("kind", ["NoSuchError", "print"])
def test_an_unknown_kind_of_error_is_kept_in_the_message(plugin, kind):
    with pytest.raises(RuntimeError, match=f"{kind}: it failed"):
        plugin.fail(kind)


def test_an_error_of_an_operation_crosses_cpp_as_itself(plugin):
    with pytest.raises(numpy.exceptions.AxisError):
        plugin.call(plait.ffi.get_function("op.sum"), plait.ones(2), 3)
    with pytest.raises(numpy.linalg.LinAlgError):
        plugin.call_registered("op.inv", plait.zeros((2, 2)))


@pytest.mark.parametrize("error", [type("Own", (ValueError,), {})(1, 2), KeyboardInterrupt()])
def test_a_callbacks_exception_comes_back_as_itself_with_its_traceback(plugin, error):
    def innermost():
        raise error

    def between():
        plugin.call(innermost)

    with pytest.raises(type(error)) as caught:
        plugin.call(between)
    assert caught.value is error
    assert error.__context__ is None
    names = [frame.name for frame in traceback.extract_tb(error.__traceback__)]
    assert names[1:] == ["between", "innermost"]


def test_cpp_catches_a_callbacks_exception_by_its_builtin_kind(plugin):
    assert plugin.catch_error(b"\xff".decode).startswith("ValueError: 'utf-8' codec")
    with pytest.raises(ZeroDivisionError):
        plugin.catch_error(lambda: 1 / 0)


def test_endless_recursion_through_cpp_is_a_recursion_error(plugin):
    def again():
        plugin.call(again)

    with pytest.raises(RecursionError):
        again()


@pytest.mark.parametrize("catcher", ["python", "cpp"])
def test_an_exception_that_crossed_cpp_keeps_no_array_alive_once_handled(plugin, catcher):
    watched = []

    def fail():
        local = plait.ones(3)
        watched.append(weakref.ref(local))
        raise ValueError(local)

    gc.disable()
    try:
        (plugin.call if catcher == "python" else plugin.catch_error)(fail)
    except ValueError:
        assert watched[0]() is not None
    finally:
        gc.enable()
    assert watched[0]() is None


def test_a_python_object_released_on_another_thread_dies_there_with_the_gil(plugin):
    deaths = []
    for value in (plait.ones(2), numpy.ones(2), lambda: 0, set()):
        weakref.finalize(value, lambda: deaths.append(threading.get_ident()))
        plugin.keep(value)
    del value
    assert not deaths
    plugin.release_on_thread()
    assert len(deaths) == 4
    assert threading.get_ident() not in deaths


def test_cpp_threads_call_python_and_operations_at_once(plugin):
    x = plait.ones(90_000)
    lengths = {}
    plugin.call_on_threads(lambda i: lengths.update({i: float(plugin.norm(x * i))}), 4)
    assert lengths == {0: 0, 1: 300, 2: 600, 3: 900}


def run_with_plugin(path, source):
    prelude = f"import numpy, plait; plugin = plait.ffi.load_module({str(path)!r})"
    return run_python(f"\n        {prelude}{source}")


def test_nothing_asks_for_the_gil_during_or_after_shutdown(plugin_path):
    source = """
        import threading
        for value in (set(), numpy.ones(2), plait.ones(2), lambda: print("called")):
            plugin.keep(value)
        started = threading.Event()
        for _ in range(3):
            plugin.call_until_refused(lambda: (started.set(), set()))
        started.wait()
    """
    assert run_with_plugin(plugin_path, source) == "Python has shut down, and can't be called"


def test_a_million_calls_objects_and_errors_leak_nothing(plugin_path):
    source = """
        import os, pathlib, sys
        x, foreign, token = plait.ones(3), numpy.ones(3), set()

        def fail():
            raise ValueError(token)

        def churn(rounds):
            for i in range(rounds):
                plugin.make_counter(1)
                try:
                    if i % 8 == 0:
                        plugin.echo([x, foreign, token, "text that is too long to be kept inline"])
                        plugin.address(x), plugin.address(foreign)
                        plugin.call(fail)
                    plugin.fail("ValueError")
                except ValueError:
                    pass

        def gauges():
            pages = int(pathlib.Path("/proc/self/statm").read_text().split()[1])
            resident = pages * os.sysconf("SC_PAGESIZE")
            return resident, [sys.getrefcount(value) for value in (x, foreign, token, fail)]

        churn(10_000)
        before = gauges()
        churn(1_000_000)
        after = gauges()
        assert after[0] - before[0] < 1_000_000, (before, after)
        assert after[1] == before[1]
        print(plugin.make_counter(0).alive())
    """
    assert run_with_plugin(plugin_path, source) == "0"
