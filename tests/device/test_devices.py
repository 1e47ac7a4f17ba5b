"""Devices as Python sees them."""

import copy
import pickle
import re
import threading

import numpy
import pytest

import plait
from harness import LARGE, run_python


def test_a_device_stands_wherever_its_name_does():
    cpu = plait.ones(3).device
    assert cpu is plait.device() is plait.device("cpu") is plait.devices()[0]
    assert cpu == "cpu" == str(cpu) and {"cpu": 1}[cpu] == 1
    assert numpy.zeros(3, device=cpu).device == cpu == plait.zeros(3, device=cpu).device
    assert plait.ones(3).to_device(cpu).device == plait.Stream(cpu).device == cpu
    for again in (pickle.loads(pickle.dumps(cpu)), copy.deepcopy(cpu)):
        with again:
            assert plait.device() is cpu


@pytest.mark.parametrize("use", [plait.device, plait.Stream, plait.synchronize])
@pytest.mark.parametrize("name", ["tpu:0", 0, []], ids=str)
def test_an_unknown_device_is_refused_with_the_known_ones(use, name):
    with pytest.raises(ValueError, match=r"unknown device .*\['cpu'"):
        use(name)


def test_a_device_reports_its_memory():
    before = plait.device().memory()
    x = plait.empty(LARGE)
    plait.eval(x)
    assert before.used + x.nbytes <= plait.device().memory().used < before.total


def test_threads_may_enter_and_leave_one_stream_and_device_in_any_order():
    stream, inside, may_leave = plait.Stream(), threading.Event(), threading.Event()

    def visit():
        with plait.device("cpu"), stream:
            inside.set()
            may_leave.wait()

    visitor = threading.Thread(target=visit, daemon=True)
    with plait.device("cpu") as cpu, stream as entered:
        visitor.start()
        inside.wait()
    may_leave.set()
    visitor.join()
    assert (cpu, entered, stream.queued()) == ("cpu", stream, 0)


def test_only_an_event_can_be_waited_for():
    with pytest.raises(TypeError, match=r"expected a plait\.Event"):
        plait.Stream().wait(plait.Stream())


def test_an_array_moves_to_its_own_device_on_any_of_its_streams():
    x = plait.ones(3)
    assert x.to_device("cpu", stream=plait.Stream()) is x


def check_that_the_cache_empties(device):
    x = plait.array(numpy.ones(1 << 20), device=device)
    plait.eval(x)
    del x
    plait.synchronize(device)
    assert plait.device(device).memory().cached >= 8 << 20
    plait.device(device).empty_cache()
    assert plait.device(device).memory().cached == 0


def test_the_cpu_gives_back_its_cached_memory():
    check_that_the_cache_empties("cpu")


def test_an_accelerator_gives_back_its_cached_memory(accelerator):
    check_that_the_cache_empties(accelerator)


def test_a_program_that_names_no_accelerator_never_loads_a_driver():
    source = """
        import atexit
        atexit.register(lambda: print(open("/proc/self/maps").read()))
        import plait
        plait.Stream().synchronize()
    """
    assert not re.search("libOpenCL|libcuda", run_python(source))
