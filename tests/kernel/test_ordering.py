"""Queued calls can't be seen to race with each other, or with anything else."""

import concurrent.futures
import ctypes
import os
import pickle
import random
import select
import threading

import numpy
import pytest

import plait
from harness import DEFERRED, LARGE, SMALL, assert_same, ramp
from kernel.samples import SOURCE, gate, kernels

sizes = pytest.mark.parametrize("n", [1, SMALL, LARGE])
QUEUE_CAPACITY = 1024


def used_memory():
    return plait.device().memory().used


@sizes
def test_calls_and_lazy_operations_pile_up_without_waiting(n):
    x, y = plait.ones(n, "float32") * 2, plait.zeros(n, "float32")
    with gate():
        snapshots = []
        for _ in range(3):
            snapshots.append(y + 100)
            future = kernels().axpy(y, x, 1, n)
        copied = y.copy()
        kernels().axpy(y, copied, 1, n)
        assert isinstance(future, concurrent.futures.Future)
        assert not future.done() and not future.cancel()
        assert "queued call" in plait.explain(y)
        with pytest.raises(TimeoutError):
            future.result(timeout=0.001)
    want = [numpy.full(n, value, "float32") for value in (100, 102, 104, 6, 12)]
    assert_same([*snapshots, copied, y], want)
    assert future.done()


READS = {
    "item": lambda y: y[-1].item(),
    "sum": lambda y: float(y.sum()) / y.size,
    "export": lambda y: numpy.asarray(y)[-1],
    "pickle": lambda y: pickle.loads(pickle.dumps(y))[-1],
    "jit": plait.jit(lambda y: y.max()),
    "sync call": lambda y: kernels().total(y, 1, sync=True),
}


@pytest.mark.parametrize("read", READS)
def test_a_later_read_waits(read):
    y = plait.zeros(DEFERRED)
    with plait.Stream(), gate() as shut:
        kernels().fill(y, 5, y.size)
        shut.open_soon()
        with plait.Stream():
            assert READS[read](y) == 5


WRITES = {
    "element": lambda x: x.__setitem__(0, -1),
    "slice": lambda x: x.__setitem__(slice(0, None, 2), -1),
    "scatter": lambda x: x.__setitem__(plait.array([0, 3]), -1),
    "export": lambda x: numpy.asarray(x).fill(-1),
    "jit": plait.jit(lambda x: x.__setitem__(0, -1.0)),
    "sync call": lambda x: kernels().fill(x, -1, 1, sync=True),
    "queued call": lambda x: kernels().fill(x, -1, 1).result(),
}


@pytest.mark.parametrize("write", WRITES)
def test_a_later_write_waits_for_a_reader_and_copies_nothing(write):
    x = plait.ones(LARGE)
    address = kernels().address(x, sync=True)
    with plait.Stream(), gate() as shut:
        future = kernels().total(x, x.size)
        shut.open_soon()
        with plait.Stream():
            WRITES[write](x)
        assert future.done()
    assert (future.result(), x[0]) == (LARGE, -1)
    assert kernels().address(x, sync=True) == address


def test_an_update_of_a_whole_input_does_not_take_its_memory():
    x = plait.array(numpy.ones(LARGE))
    with gate():
        future = kernels().total(x, x.size)
        x += 1
        assert float(x.sum()) == 2 * LARGE
    assert future.result() == LARGE


def test_a_loop_that_writes_rows_and_reads_them_does_not_copy_the_matrix():
    matrix = plait.zeros((20, DEFERRED))
    address = kernels().address(matrix, sync=True)
    sums = []
    for index, row in enumerate(matrix):
        kernels().fill(row, index, row.size)
        sums.append(row.sum())
    assert_same(plait.stack(sums), DEFERRED * numpy.arange(20.0))
    assert kernels().address(matrix, sync=True) == address


def test_dropped_arrays_live_until_their_call_ends_and_no_longer():
    plait.synchronize()
    before = used_memory()
    with gate():
        future = kernels().total(plait.ones(LARGE), LARGE)
        kernels().fill(plait.zeros(2 * LARGE)[::2], 3, LARGE)
        others = [plait.array(numpy.zeros(LARGE)) for _ in range(3)]
    plait.synchronize()
    assert future.result() == LARGE and not any(other.any() for other in others)
    del others
    assert used_memory() <= before


def test_the_queue_keeps_only_so_much_dead_memory_alive():
    count = 2**24  # These zeros are never touched, and so cost nothing.
    before = used_memory()
    with gate() as shut:
        shut.open_soon()
        for _ in range(12):
            kernels().address(plait.empty(count))
            assert used_memory() - before <= 5 * 8 * count
    plait.synchronize()


def test_a_full_queue_makes_the_caller_wait():
    with plait.Stream() as stream, gate() as shut:
        futures = [kernels().echo(number) for number in range(QUEUE_CAPACITY - 1)]
        assert stream.queued() == plait.device().queued() == QUEUE_CAPACITY
        shut.open_soon()
        futures.append(kernels().echo(QUEUE_CAPACITY - 1))
        assert stream.queued() <= QUEUE_CAPACITY
    assert [future.result() for future in futures] == list(range(QUEUE_CAPACITY))


def test_streams_are_independent_until_one_waits_for_an_event():
    first, second = plait.Stream(), plait.Stream("cpu")
    with first, gate():
        event = first.record()
        with second:
            assert kernels().echo(1).result() == 1
            second.wait(event)
            future = kernels().echo(2)
        with pytest.raises(TimeoutError):
            future.result(timeout=0.01)
        assert not event.done() and not plait.Event().done()
    second.synchronize()
    assert event.done() and future.done()


def test_a_stream_that_is_dropped_still_runs_and_is_waited_for():
    seen = []
    with gate() as shut:
        event = plait.Event()
        with plait.Stream() as stream:
            stream.wait(event)
            kernels().echo(1, callback=seen.append)
        del stream
        shut.open_soon()
        plait.synchronize()
        assert seen == [1]


def test_a_worker_runs_while_python_keeps_the_gil():
    reader, writer = os.pipe()
    wait_with_the_gil = ctypes.PyDLL(None).poll
    kernels().mix(plait.ones(1, "int64"), plait.ones(1, "int64"), 1, 20_000, callback=id)
    plait.Library(path="libc.so.6").get_function("write", ["int", "const char*", "size_t"])(
        writer, plait.ones(1, "uint8"), 1
    )
    assert wait_with_the_gil((ctypes.c_int * 2)(reader, select.POLLIN), 1, 30_000) == 1
    plait.synchronize()
    os.close(reader)
    os.close(writer)


def test_unloading_waits_for_calls_and_then_refuses_them():
    library = plait.Library(code=SOURCE)
    echo, seen = library.get_function("echo"), []
    with gate() as shut:
        future = echo(1, callback=seen.append)
        shut.open_soon()
        library.unload()
        assert future.done() and seen == [1]
    library.unload()
    for use in (lambda: echo(1), lambda: echo(1, sync=True), lambda: library.get_function("echo")):
        with pytest.raises(RuntimeError, match="echo: its library has been unloaded"):
            use()


def test_a_call_outlives_its_library_object():
    with gate():
        future = plait.Library(code="int f(void) { return 77; }").get_function("f")()
    assert future.result() == 77


def test_threads_that_call_on_parts_of_one_array_lose_nothing():
    rows, ones = plait.zeros((4, DEFERRED), "float32"), plait.ones(DEFERRED, "float32")

    def work(index):
        with plait.Stream():
            for step in range(60):
                if step % 3 == 0:
                    rows[index] += ones
                else:
                    kernels().axpy(rows[index], ones, 1, DEFERRED, sync=step % 3 == 1)

    workers = [threading.Thread(target=work, args=(index,)) for index in range(4)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    assert_same(rows, numpy.full((4, DEFERRED), 60, "float32"))


class Program:
    """Takes the same random steps on plait's arrays and on a sequential NumPy model."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.size = self.random.choice([2, 64, 2 * DEFERRED, 40_000])
        self.model = [ramp(numpy, self.size, dtype="int64", step=s) % 1009 for s in (3, 5, 7, 11)]
        self.arrays = [plait.array(values) for values in self.model]
        self.streams = [plait.Stream() for _ in range(3)]
        self.got, self.want = [], []

    def pick(self):
        return self.random.sample(range(len(self.model)), 2)

    def halves(self):
        half = self.size // 2
        return self.random.choices([slice(half), slice(half, None), slice(None, None, -2)], k=2)

    def call(self):
        (i, j), (to, source) = self.pick(), self.halves()
        if self.random.random() < 0.3:
            to = source = slice(None)
        if self.random.random() < 0.2:
            j, source = i, to
        y = self.model[i][to]
        y[...] = (3 * y + self.model[j][source]) % 1009
        self.want.append(int(y.sum()))
        delay, sync = self.random.choice([0, 0, 300]), self.random.random() < 0.1
        with self.random.choice(self.streams):
            arguments = self.arrays[i][to], self.arrays[j][source], y.size, delay
            self.got.append(kernels().mix(*arguments, sync=sync))

    def rebind(self):
        (i, j), is_copy = self.pick(), self.random.random() < 0.5
        for arrays in (self.model, self.arrays):
            arrays[i] = arrays[j].copy() if is_copy else (arrays[i] + 2 * arrays[j]) % 1009

    def update(self):
        i, j = self.pick()
        for arrays in (self.model, self.arrays):
            arrays[i] ^= arrays[j]

    def write(self):
        (i, j), (to, source) = self.pick(), self.halves()
        for arrays in (self.model, self.arrays):
            arrays[i][to] = arrays[j][source] + 1

    def write_element(self):
        (i, j), index = self.pick(), self.random.randrange(self.size)
        for arrays in (self.model, self.arrays):
            arrays[i][index] = j

    def read_later(self):
        (i, _), (part, _) = self.pick(), self.halves()
        for results, arrays in ((self.want, self.model), (self.got, self.arrays)):
            results += [arrays[i][part] * 2, arrays[i].sum()]

    def read_now(self):
        i, _ = self.pick()
        assert_same(self.arrays[i], self.model[i])

    def join_streams(self):
        first, second = self.random.sample(self.streams, 2)
        second.wait(first.record())

    def run(self, length):
        steps = [self.rebind, self.update, self.write, self.write_element, self.read_later]
        for _ in range(length):
            self.random.choice([*steps, self.read_now, self.join_streams, *[self.call] * 8])()
        assert_same(self.arrays, self.model)
        futures = concurrent.futures.Future
        assert_same([x.result() if isinstance(x, futures) else x for x in self.got], self.want)


@pytest.mark.parametrize("seed", range(40))
def test_calls_lazy_operations_and_writes_on_several_streams_match_a_sequential_model(seed):
    Program(seed).run(80)
