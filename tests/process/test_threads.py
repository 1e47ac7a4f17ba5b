"""Python threads may use plait at once, and a forked child may carry on.

Each program has a process of its own, so that a deadlock fails its test and doesn't stop the rest.
"""

import textwrap

import pytest

from harness import LARGE, SMALL, run_python

PRELUDE = """
import os, sys, threading
from concurrent.futures import ThreadPoolExecutor
import numpy, plait

sys.setswitchinterval(1e-5)
THREADS = 4

def together(work):
    barrier = threading.Barrier(THREADS)
    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(lambda i: (barrier.wait(), work(i))[1], range(THREADS)))

def succeeds_in_a_child(check):
    if not (child := os.fork()):
        import signal
        signal.alarm(30)  # A child that hangs must not outlive the test.
        status = 1
        try:
            status = not check()
        finally:
            os._exit(status)
    return os.waitpid(child, 0)[1] == 0
"""


@pytest.fixture(params=["1", "3"], ids="pool of {}".format)
def run(request):
    return lambda source: run_python(
        PRELUDE + textwrap.dedent(source), timeout=60, PLAIT_NUM_THREADS=request.param
    )


def test_threads_read_one_pending_array(run):
    run(f"""
        x, want = plait.arange({LARGE}.0), numpy.arange({LARGE}.0)
        for turn in range(50):
            pending = x * x + turn
            reads = [lambda: pending, lambda: pending + 0, lambda: pending * 1, pending.copy]
            for got in together(lambda i: numpy.array(reads[i]())):
                assert numpy.array_equal(got, want * want + turn)
    """)


@pytest.mark.parametrize("n", [SMALL, LARGE])
@pytest.mark.parametrize("part", ["x[i]", "x.reshape(-1)[i::THREADS]"])
def test_threads_that_write_disjoint_parts_lose_nothing(run, n, part):
    run(f"""
        x = plait.zeros((THREADS, {n})) + 1

        def work(i):
            own = {part}
            for turn in range(60):
                before = own + 0  # A pending reader, which is in the way of every thread's write.
                own += i + 1
                own[0] += 1
                assert (own - before).sum() == (i + 1) * {n} + 1
            return own

        for i, own in enumerate(together(work)):
            assert (own[1:] == 1 + 60 * (i + 1)).all() and own[0] == own[1] + 60
    """)


def test_threads_run_separate_programs(run):
    run("""
        def program(xp, i):
            u = xp.arange(200.0 * 200).reshape(200, 200) % (7 + i)
            for _ in range(30):
                u[1:] = (u[:-1] + (u @ u)[1:] - u.max(axis=0)) % 11
            return numpy.array(u)

        for i, got in enumerate(together(lambda i: program(plait, i))):
            assert numpy.array_equal(got, program(numpy, i))
    """)


def test_a_forked_child_computes_what_it_inherits(run):
    run("""
        n = 1_000_000
        x, square = plait.arange(float(n)), plait.ones((300, 300))
        plait.eval(x + 1, square @ square)
        pending = x * 2

        def check():
            x[1:] = 0
            return pending.sum() == n * (n - 1) and (square @ square).min() == 300

        assert succeeds_in_a_child(check)
        assert x[-1] == n - 1 and pending[-1] == 2 * (n - 1)
    """)


def test_a_child_forked_while_another_thread_computes_has_a_working_pool(run):
    run("""
        stop = threading.Event()

        def spin():
            x = plait.arange(1e6)
            while not stop.is_set():
                plait.eval(plait.sin(x))

        threading.Thread(target=spin, daemon=True).start()
        for _ in range(10):
            assert succeeds_in_a_child(lambda: (plait.arange(1e6) * 2).max() == 1_999_998)
        stop.set()
    """)


@pytest.mark.parametrize(
    "call",
    [
        "plait.maximum.accumulate(x)",
        "plait.array([Napper()], float)",
        "plait.grad(lambda x: x.sum() * float(Napper()))(x)",
    ],
)
def test_the_process_exits_cleanly_while_a_daemon_thread_has_called_back_into_python(call):
    source = f"""
        import sys, threading, time
        import plait

        class Napper:
            def __float__(self):
                time.sleep(0.001)
                return 1.0

        class SlowToGo:
            def __del__(self, sleep=time.sleep):
                sleep(0.05)  # Lets the threads ask for the GIL during shutdown.

        def work():
            x = plait.arange({LARGE}.0)
            while True:
                {call}

        sys.slow_to_go = SlowToGo()
        for _ in range(2):
            threading.Thread(target=work, daemon=True).start()
        time.sleep(0.1)
    """
    run_python(source, PLAIT_FALLBACK=None)
