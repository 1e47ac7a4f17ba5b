"""threadpoolctl sees and limits plait's pool."""

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import plait
from harness import run_python, threads


def test_the_pool_is_listed_and_plaits_own_blas_is_not():
    plait.eval(plait.linalg.inv(plait.eye(200)))
    with threads(3):
        [pool] = [each for each in threadpool_info() if "libplait" in each["filepath"]]
    assert (pool["user_api"], pool["num_threads"]) == ("plait", 3)
    assert pool["version"] == plait.__version__


@pytest.mark.parametrize(("user_api", "limited"), [(None, 2), ("plait", 2), ("blas", 3)])
def test_a_limit_holds_until_its_block_ends(user_api, limited):
    with threads(3):
        with threadpool_limits(2, user_api):
            assert plait.get_num_threads() == limited
        assert plait.get_num_threads() == 3


@pytest.mark.parametrize("order", ["plait, threadpoolctl", "threadpoolctl, plait"])
def test_limited_work_starts_no_threads_whichever_is_imported_first(order):
    source = f"""
        import os, {order}
        with threadpoolctl.threadpool_limits(1):
            before = len(os.listdir("/proc/self/task"))
            x = plait.eye(700) + 1
            plait.eval(plait.linalg.inv(x @ x))
            print(len(os.listdir("/proc/self/task")) - before)
        print(plait.get_num_threads())
    """
    assert run_python(source, PLAIT_NUM_THREADS="4").split() == ["0", "4"]
