"""Large matrices get OpenBLAS's threads, and stacks get the pool's."""

from concurrent.futures import ThreadPoolExecutor

import numpy
import pytest

import plait
from harness import assert_same, run_python, threads
from linalg.matrices import draw


@pytest.mark.parametrize("shape", [(250, 250), (3, 120, 120), (5, 700, 3, 3)])
@pytest.mark.parametrize("count", [1, 3])
def test_results_are_right_with_any_number_of_threads(count, shape):
    a = draw(*shape)
    with threads(count):
        got = [getattr(plait.linalg, name)(plait.array(a)) for name in ("inv", "slogdet")]
    assert_same(got, [numpy.linalg.inv(a), numpy.linalg.slogdet(a)], rtol=1e-7, atol=1e-9)


def test_python_threads_factor_and_multiply_at_once():
    a = draw(250, 250)

    def work(turn):
        matrix = plait.array(a)
        return numpy.array(plait.linalg.inv(matrix) if turn % 2 else matrix @ matrix)

    with threads(2), ThreadPoolExecutor(4) as pool:
        results = list(pool.map(work, range(12)))
    assert_same(results, [a @ a, numpy.linalg.inv(a)] * 6, atol=1e-9)


PRELUDE = """
        import os
        import plait

        a = plait.eye(300) * 300 + plait.sin(plait.arange(90_000.0)).reshape(300, 300)

        def is_inverted():
            return bool(abs(plait.linalg.inv(a) @ a - plait.eye(300)).max() < 1e-12)
"""


def test_a_forked_child_and_its_parent_still_factor():
    source = """
        assert is_inverted()
        if (child := os.fork()) == 0:
            os._exit(0 if is_inverted() else 1)
        print(os.waitpid(child, 0)[1], is_inverted())
    """
    assert run_python(PRELUDE + source, PLAIT_NUM_THREADS="2") == "0 True"


def test_an_interrupt_stops_a_long_stack():
    source = """
        import signal

        stack = plait.broadcast_to(a[:40, :40].copy(), (10**6, 40, 40))
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        try:
            signal.setitimer(signal.ITIMER_REAL, 0.1)
            plait.linalg.svdvals(stack)
        except KeyboardInterrupt:
            print(is_inverted())
    """
    assert run_python(PRELUDE + source, timeout=20) == "True"


def test_one_thread_means_that_openblas_starts_none():
    source = """
        before = len(os.listdir("/proc/self/task"))
        print(is_inverted(), len(os.listdir("/proc/self/task")) - before)
    """
    assert run_python(PRELUDE + source, PLAIT_NUM_THREADS="1", PLAIT_NATIVE="0") == "True 0"
