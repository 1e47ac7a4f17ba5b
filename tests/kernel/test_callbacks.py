"""Callbacks, and queued calls at Ctrl-C, fork and exit."""

import asyncio
import concurrent.futures
import sys
import textwrap
import weakref
from pathlib import Path

import numpy
import pytest

import plait
from harness import LARGE, assert_same, run_python
from kernel.samples import SOURCE, gate, kernels


def run_script(source, before_import=""):
    """Runs it in a new interpreter, with the kernels as `k`, and an empty pipe for `k.hold`."""
    start = f"""
        import atexit, os, signal, sys, threading, time
        {before_import}
        sys.path.insert(0, {str(Path(__file__).parents[1])!r})
        import plait
        from kernel.samples import kernels
        k, (reader, writer) = kernels(), os.pipe()
    """
    return run_python(textwrap.dedent(start) + textwrap.dedent(source), timeout=60).splitlines()


def test_callbacks_get_the_results_in_order_however_the_calls_ran():
    seen = []
    with gate():
        for number in range(100):
            kernels().echo(number, callback=seen.append)
    assert kernels().echo(100, callback=seen.append, sync=True) == 100
    kernels().total(numpy.array([101.0]), 1, callback=seen.append)
    kernels().echo(102, callback=seen.append).result()
    assert seen == list(range(103))


def test_callbacks_follow_the_order_that_an_array_forces_across_streams():
    y, seen = plait.zeros(LARGE), []
    with gate():
        kernels().fill(y, 1, 1)
        for number in range(20):
            with plait.Stream():
                kernels().fill(y, number, LARGE, callback=lambda _, n=number: seen.append(n))
    plait.synchronize()
    assert seen == list(range(20))


def test_a_callback_may_compute_call_wait_and_synchronize():
    y, seen = plait.zeros(LARGE), []

    def callback(_):
        seen.append(float((y + 1).sum()) / LARGE)
        seen.append(first.result())
        seen.append(len(concurrent.futures.wait([later]).done))
        seen.append(later.result())
        seen.append(kernels().echo(3, callback=seen.append).result())
        seen.append(kernels().echo(4, callback=seen.append, sync=True))
        plait.synchronize()

    with gate():
        first = kernels().echo(0, callback=callback)
        kernels().fill(y, 6, LARGE)
        later = kernels().echo(2, callback=seen.append)
    plait.synchronize()
    assert seen == [7.0, 0, 1, 2, 3, 4, 2, 3, 4]


@pytest.mark.parametrize("error", [ValueError, SystemExit])
def test_a_callbacks_error_is_reported_and_later_callbacks_run(error, monkeypatch, capsys):
    def fail(_):
        raise error("from the callback")

    monkeypatch.setattr(sys, "excepthook", sys.__excepthook__)
    seen = []
    assert kernels().echo(1, callback=fail).result() == 1
    assert f"{error.__name__}: from the callback" in capsys.readouterr().err
    kernels().echo(2, callback=seen.append).result()
    assert seen == [2]


def test_a_callback_must_be_callable():
    with pytest.raises(TypeError, match="callback must be callable, not 3"):
        kernels().echo(1, callback=3)


def test_a_callback_is_let_go_once_it_has_run():
    captured = plait.ones(3)
    alive = weakref.ref(captured)
    future = kernels().echo(1, callback=lambda _, kept=captured: None)
    del captured
    plait.synchronize()
    assert future.done() and alive() is None


def test_a_callback_may_unload_its_library():
    library = plait.Library(code=SOURCE)
    fill, y = library.get_function("fill"), plait.zeros(3)
    with gate():
        fill(y, 1, 3, callback=lambda _: library.unload())
        fill(y, 2, 3)
    plait.synchronize()
    assert_same(y, numpy.full(3, 2.0))
    with pytest.raises(RuntimeError, match="unloaded"):
        fill(y, 3, 3)


def test_futures_work_with_the_standard_library():
    async def gathered():
        return await asyncio.gather(*(asyncio.wrap_future(kernels().echo(n)) for n in range(3)))

    assert asyncio.run(gathered()) == [0, 1, 2]
    seen = []
    with gate():
        futures = [kernels().echo(number) for number in range(3)]
        futures[0].add_done_callback(lambda _: seen.append(futures[2].result()))
    assert {future.result() for future in concurrent.futures.as_completed(futures)} == {0, 1, 2}
    plait.synchronize()
    assert seen == [2]


def test_exit_finishes_queued_calls_and_their_callbacks():
    lines = run_script("""
        class Last:
            def __del__(self, echo=k.echo, print=print):
                print(echo(5).result())

        last = Last()
        y = plait.ones(1, "int64")
        k.mix(y, y, 1, 100_000, callback=lambda _: 1 / 0)
        k.mix(y, y, 1, 0, callback=lambda total: print(total, int(y.sum())))
        k.echo(2, callback=lambda _: k.echo(3, callback=print))
    """)
    assert lines == ["16 16", "3", "5"]


def test_the_error_of_a_callback_that_was_pending_at_exit_is_reported():
    lines = run_script("""
        import atexit
        os.dup2(1, 2)
        k.hold(reader)
        k.echo(1, callback=lambda _: 1 / 0)
        k.echo(2, callback=print)
        atexit.register(os.write, writer, b"!")
    """)
    assert lines[-2:] == ["ZeroDivisionError: division by zero", "2"]


def test_callbacks_that_never_stop_calling_do_not_hold_up_exit():
    source = """
        sys.stderr = sys.stdout
        def again(_):
            k.echo(0, callback=again)
        again(0)
        print("end")
    """
    # The chain goes on while a later exit handler runs.
    assert run_script(source, before_import="atexit.register(time.sleep, 0.2)") == ["end"]


def test_ctrl_c_ends_any_wait_and_the_calls_still_take_effect_once():
    lines = run_script("""
        signal.signal(signal.SIGINT, signal.default_int_handler)
        y, one = plait.zeros(3, "float32"), plait.ones(3, "float32")
        k.hold(reader)
        future = k.axpy(y, one, 1, 3)
        for _ in range(1022):
            k.echo(0)
        waits = [
            future.result,
            plait.synchronize,
            y.tolist,
            lambda: one.__setitem__(0, 5),
            lambda: k.axpy(y, one, 1, 3, sync=True),
            lambda: k.axpy(y, one, 1, 3),
        ]
        for wait in waits:
            try:
                threading.Timer(0.02, os.kill, (os.getpid(), signal.SIGINT)).start()
                wait()
            except KeyboardInterrupt:
                print("interrupted")
        os.write(writer, b"!")
        print(y.tolist(), one.tolist())
    """)
    assert lines == [*["interrupted"] * 6, "[1.0, 1.0, 1.0] [1.0, 1.0, 1.0]"]


def test_after_fork_unfinished_calls_fail_in_the_child_alone():
    lines = run_script("""
        def outcome(function):
            try:
                return function()
            except RuntimeError as error:
                return "forked" in str(error) and "failed"

        finished, x, y = plait.zeros(2), plait.ones(2), plait.zeros(2)
        first = k.fill(finished, 4, 2)
        first.result()
        k.hold(reader)
        futures = [k.total(x, 2, callback=print), k.fill(y, 9, 2)]
        waiter = threading.Thread(target=y.tolist)
        waiter.start()
        if os.fork() == 0:
            print(first.result(), [outcome(future.result) for future in futures])
            print(outcome(y.tolist), outcome(lambda: k.total(y, 2)))
            x[0] = 5
            y[:] = finished
            k.total(x + y, 2, callback=print)
            plait.synchronize()
            sys.stdout.flush()
            os._exit(0)
        assert os.wait()[1] == 0
        os.write(writer, b"!")
        plait.synchronize()
        print(y.tolist())
    """)
    assert lines == ["None ['failed', 'failed']", "failed failed", "14.0", "2.0", "[9.0, 9.0]"]
