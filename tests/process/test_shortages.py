"""Failing to allocate raises MemoryError, and leaves arrays usable and the statement repeatable."""

import sys
from pathlib import Path

import pytest

from building import build
from harness import run_python

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc, and preloads")

HERE = Path(__file__).parent


def run(source, **variables):
    source = f"from process.shortages import *\n{source}"
    # Otherwise malloc would keep freed arrays, as room that the limit doesn't see.
    variables["MALLOC_MMAP_THRESHOLD_"] = "65536"
    run_python(source, PYTHONPATH=str(HERE.parent), OPENBLAS_NUM_THREADS="1", **variables)


def test_a_limit_on_address_space_spoils_nothing():
    run("check(STATEMENTS, limited_address_space, 256)", PLAIT_NUM_THREADS="3")


@pytest.mark.parametrize("pool", ["1", "3"])
@pytest.mark.parametrize("statement", ["y = m @ m", "y = xp.linalg.solve(m, m.T)"])
def test_openblas_never_ends_the_process_for_want_of_room(statement, pool):
    # Nothing runs between the attempts, or OpenBLAS would get its buffers then.
    source = f"""
scope, want = variables(plait, 512), variables(numpy, 512)
exec({statement!r}, want)
for attempt in itertools.count():
    with contextlib.suppress(MemoryError), limited_address_space(attempt):
        exec({statement!r}, scope)
        plait.eval(scope["y"])
        break
assert attempt > 0 and "OpenBLAS 0" in plait._core.describe_blas()
assert agree(scope, want)
"""
    run(source, PLAIT_NUM_THREADS=pool)


def test_any_one_small_allocation_may_fail(tmp_path):
    library = build(HERE / "failing_new.cpp", tmp_path / "failing_new.so")
    run("check(STATEMENTS, one_failing_new, 80)", LD_PRELOAD=str(library))


def test_a_worker_that_starts_with_no_room_never_ends_the_process():
    # The limits leave room for a thread's stack, and then for a page more each time.
    source = """
import os
stack = resource.getrlimit(resource.RLIMIT_STACK)[0]
stack = 2**21 if stack == resource.RLIM_INFINITY else stack
x = plait.array(numpy.ones(4_000_000))
assert plait.sin(x).sum() > 0
for pages in range(16):
    if (child := os.fork()) == 0:
        plait.set_num_threads(2)
        with contextlib.suppress(MemoryError), room_for(stack + pages * mmap.PAGESIZE):
            for _ in range(3):
                plait.eval(plait.sin(x).sum())
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0, pages
"""
    run(source, PLAIT_NUM_THREADS="1")
