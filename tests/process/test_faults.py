"""Ctrl-C, exceptions and lack of memory stop the work, and leave every array usable."""

import gc
import textwrap

import numpy
import pytest

import plait
from harness import LARGE, assert_same, eager, ramp, run_python

# The timer's signal is handled as Ctrl-C is, and needs no second process to send it.
PRELUDE = """
import signal
import numpy, plait

signal.signal(signal.SIGALRM, signal.default_int_handler)

def interrupt(work, seconds):
    try:
        signal.setitimer(signal.ITIMER_REAL, seconds)
        work()
    except KeyboardInterrupt:
        return
    raise AssertionError("the work finished")
"""


@pytest.mark.parametrize("pool", ["1", "3"])
@pytest.mark.parametrize("read", ["plait.eval", "numpy.asarray", "lambda a: a[0].item()"])
def test_ctrl_c_stops_a_loop_that_would_take_hours(read, pool):
    source = f"""
        x = plait.arange(4e6)
        interrupt(lambda: ({read})(plait.sin(x[:, None] * x).sum(axis=1)), 0.1)
        assert (x + 1).sum() == (numpy.arange(4e6) + 1).sum()
    """
    run_python(PRELUDE + textwrap.dedent(source), 30, PLAIT_NUM_THREADS=pool, PLAIT_EAGER=None)


def test_an_interrupted_value_can_still_be_computed():
    source = """
        x = plait.arange(4000.0)
        result = plait.sin(x[:, None] + x).max(axis=1)

        def read_until_stopped():
            plait.eval(result)
            while True:
                pass

        interrupt(read_until_stopped, 0.002)
        assert result.min() > 0.9999
    """
    run_python(PRELUDE + textwrap.dedent(source), 30)


@pytest.mark.parametrize("target", ["x", "x[1:]"])
def test_an_interrupted_write_happens_once_or_not_at_all(target):
    source = f"""
        x = plait.zeros(2_000_000)
        target = {target}

        def count():
            global finished
            while True:
                plait.add(target, 1, out=target)
                finished += 1

        for turn in range(10):
            before, finished = target[0].item(), 0
            interrupt(count, 0.003 * (turn + 1))
            assert target.min() == target.max()
            assert target[0] - before in (finished, finished + 1)
    """
    run_python(PRELUDE + textwrap.dedent(source), 60)


def test_an_impossible_allocation_raises_memory_error():
    with pytest.raises(MemoryError):
        plait.eval(plait.empty(2**57))


@pytest.mark.parametrize("read", [plait.eval, numpy.asarray])
def test_a_value_too_large_to_store_stays_pending_and_spoils_nothing(read):
    x = ramp(plait, LARGE)
    with eager(False):
        bystander = x + 1
        huge = plait.broadcast_to(x, (2**40, LARGE)) * 2
        for _ in range(2):
            with pytest.raises(MemoryError):
                read(huge)
        assert not plait._core.is_computed(huge)
        del huge
        x += 2
    assert_same((bystander, x), (ramp(numpy, LARGE) + 1, ramp(numpy, LARGE) + 2))


def test_ctrl_c_stops_hours_of_work_whose_result_is_to_be_written_to_a_slice():
    source = """
        x, target = plait.arange(4e6), plait.zeros(4_000_001)

        def write():
            target[1:] = plait.sqrt(x[:, None] + x).sum(axis=1)

        interrupt(write, 0.1)
        assert not target.any()
    """
    run_python(PRELUDE + textwrap.dedent(source), 30, PLAIT_EAGER=None)


@pytest.mark.parametrize(
    "work",
    [
        "plait.convolve(x, x)",
        "plait.jit(lambda x: plait.sin(x[:, None] * x).sum(axis=1))(x)",
        "plait.grad(lambda x: plait.sin(x[:, None] * x).sum())(x)",
    ],
)
def test_ctrl_c_stops_minutes_of_work_in_a_routine_or_a_transform(work):
    source = f"""
        x = plait.array(numpy.arange(4e6))
        interrupt(lambda: plait.eval({work}), 0.1)
        assert x[:5].sum() == 10
    """
    run_python(PRELUDE + textwrap.dedent(source), 30, PLAIT_EAGER=None)


@pytest.mark.parametrize("transform", [plait.grad, plait.jacobian, plait.jit, plait.vmap])
def test_an_exception_that_crossed_a_transform_keeps_no_array_alive_once_handled(transform):
    def fail(x):
        raise ValueError(x * 2, ramp(plait, LARGE))

    live = plait._core.memory_use()[0]
    gc.disable()
    try:
        transform(fail)(ramp(plait, LARGE))
    except ValueError:
        assert plait._core.memory_use()[0] > live
    finally:
        gc.enable()
    assert plait._core.memory_use()[0] <= live
