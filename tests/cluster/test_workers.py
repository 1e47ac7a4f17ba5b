"""Jobs on two worker processes, on loopback. Tasks are closures, so that they are sent whole."""

import gc
import os
import re
import runpy
import signal
import subprocess
import sys
import tracemalloc
from pathlib import Path
from unittest import mock

import dask.array as da
import numpy
import pytest
from distributed import Client, wait
from distributed.protocol import deserialize, deserialize_bytes, serialize, serialize_bytes

import plait
from harness import LARGE, assert_same, ramp

ROOT = Path(__file__).parents[2]
MEBIBYTE = 2**20
PATIENCE = 300  # Seconds. Dask would wait for ever for a worker that has died.

ARRAYS = {
    "contiguous": lambda xp: ramp(xp, 300, 70) + 1,
    "fortran": lambda xp: ramp(xp, 300, 70, dtype="complex64").T,
    "strided": lambda xp: ramp(xp, 300, 70, dtype="float16")[::-2, 3:],
    "bytes": lambda xp: ramp(xp, LARGE, dtype="uint8"),
    "broadcast": lambda xp: xp.broadcast_to(ramp(xp, 70), (300, 70)),
    "empty": lambda xp: xp.zeros((3, 0), bool),
    "0-d": lambda xp: xp.array(2.5),
    "scalar": lambda xp: ramp(xp, LARGE).sum(),
}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    # Starting a cluster sets variables in this process too, for its workers to inherit.
    with mock.patch.dict(os.environ):
        plait.get_num_threads()
        os.environ.pop("PLAIT_NUM_THREADS", None)
        with Client(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            local_directory=tmp_path_factory.mktemp("workers"),
        ) as client:
            yield client


def on_the_other_worker(client, make, inspect):
    """What `inspect` returns on one worker, given what `make` returned on the other."""
    first, second = client.nthreads()
    made = client.submit(make, workers=[first], pure=False)
    return client.submit(inspect, made, workers=[second], pure=False).result(PATIENCE)


def run(client, script, *arguments):
    command = [sys.executable, ROOT / script, "--scheduler", client.scheduler.address, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("name", ARRAYS)
def test_an_array_comes_back_as_it_went(client, name):
    sent, want = ARRAYS[name](plait), ARRAYS[name](numpy)
    [scattered] = client.scatter([sent], hash=False)
    for got in (scattered.result(), deserialize_bytes(serialize_bytes(sent))):
        assert type(got) is plait.ndarray and plait.isscalar(got) == numpy.isscalar(want)
        assert_same(got, want)
        assert got.flags.writeable == sent.flags.writeable
        assert got.flags.f_contiguous == want.flags.f_contiguous


@pytest.mark.parametrize("order", "CF")
def test_frames_are_the_arrays_own_memory_on_both_sides(order):
    a = plait.array(ramp(plait, 300, 70), order=order)
    header, frames = serialize(a)
    assert numpy.shares_memory(numpy.asarray(frames[-1]), numpy.asarray(a))

    received = numpy.frombuffer(frames[-1], "uint8").copy()
    twin = deserialize(header, [*frames[:-1], received.data])
    assert numpy.shares_memory(numpy.asarray(twin), received)
    assert_same(twin, a)


def test_a_broadcast_is_sent_without_its_repeats():
    assert len(serialize_bytes(plait.broadcast_to(plait.ones(3), (LARGE, 3)))) < 1000


@pytest.mark.parametrize("mebibytes", [8, 72], ids=["whole", "in shards"])
def test_a_worker_receives_an_array_without_copying_it(client, mebibytes):
    def start_watching():
        tracemalloc.start()
        plait._core.reset_peak_memory()
        return plait._core.memory_use()[0]

    def peaks(_):
        # NumPy, in whose memory Dask receives, reports to tracemalloc, and plait does not.
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak, plait._core.memory_use()[2]

    receiver = list(client.nthreads())[1]
    before = client.run(start_watching, workers=[receiver])[receiver]
    size = mebibytes * MEBIBYTE
    numpys, plaits = on_the_other_worker(client, lambda: plait.arange(size // 8), peaks)
    assert size < numpys < 1.5 * size and plaits - before < 0.1 * size


@pytest.mark.parametrize("count", [1, 3, 20], ids=["alone", "in a list", "pickled"])
def test_what_a_worker_receives_is_writable_and_private_so_its_work_fuses(client, count):
    def make():
        arrays = [plait.arange(float(LARGE)) + place for place in range(count)]
        return arrays if count > 1 else arrays[0]

    def inspect(received):
        arrays = received if count > 1 else [received]
        with plait.profile() as profile:
            for a in arrays:
                plait.eval(a * 2 + 1)
        arrays[0][0] = -1
        return len(profile.kernels), arrays[0][:2].tolist()

    assert on_the_other_worker(client, make, inspect) == (count, [-1, 1])


def test_a_task_leaves_no_work_pending(client):
    result = client.submit(lambda: {"sum": plait.arange(float(LARGE)) + 1})
    wait(result, PATIENCE)

    def is_computed(key, dask_worker):
        return key in dask_worker.data and plait._core.is_computed(dask_worker.data[key]["sum"])

    assert any(client.run(is_computed, result.key).values())


def test_spilled_chunks_come_back_from_disk(client):
    def spill_all(dask_worker):
        while dask_worker.data.fast:
            dask_worker.data.evict()
        return dask_worker.data.spilled_total.disk

    x = (da.from_array(ramp(plait, 400, 300), chunks=200) + 1).persist()
    wait(x, PATIENCE)
    assert sum(client.run(spill_all).values()) > x.nbytes
    got, want = (x @ x.T).compute(), ramp(numpy, 400, 300) + 1
    assert type(got) is plait.ndarray
    assert_same(got, want @ want.T)


@pytest.mark.parametrize("relieve", [gc.collect, lambda: serialize_bytes(plait.ones(3))])
def test_collecting_or_spilling_gives_cached_memory_back(relieve):
    plait.eval(plait.arange(MEBIBYTE))
    assert plait._core.memory_use()[1] > MEBIBYTE
    relieve()
    assert plait._core.memory_use()[1] < MEBIBYTE


def test_each_worker_has_one_thread(client):
    assert list(client.run(plait.get_num_threads).values()) == [1, 1]


def test_functions_and_kernels_run_on_workers(client):
    weights = plait.arange(3.0)
    code = "void twice(double* x, long n) { while (n--) x[n] *= 2; }"
    twice = plait.Library(code).get_function("twice")
    square = plait.ElementwiseKernel("T x", "T y", "y = x * x", partials=["2 * x"])
    slope = plait.jit(plait.grad(lambda x: (square(x) * weights).sum()))
    formula = plait.sym.parse("x + w").bind(w=weights)

    def task(chunk):
        [result] = formula(slope(chunk))
        twice(result, result.size, sync=True)
        return result

    got = da.from_array(ramp(plait, 4, 3), chunks=(2, 3)).map_blocks(task, meta=weights[None])
    want = 2 * (2 * ramp(numpy, 4, 3) + 1) * numpy.arange(3)
    assert_same(got.compute(), want, signed_zero=False)


def test_the_heat_example_matches_the_exact_solution(client):
    output = run(client, "examples/cluster_heat.py", "--side=256", "--chunk=128", "--exchanges=2")
    assert float(re.search(r"exact solution: (\S+)", output)[1]) < 1e-13


def test_the_training_example_learns(client):
    output = run(client, "examples/cluster_training.py", "--shard-size=500", "--steps=50")
    assert float(re.search(r"new points: ([\d.]+)%", output)[1]) > 95


def test_the_benchmark_prints_a_ratio_for_each_schedule(client):
    options = "--side=64", "--chunk=64", "--exchanges=1", "--rounds=1"
    output = run(client, "bench/dask_stencil.py", *options)
    assert len(re.findall(r"[\d.]+x \|", output)) == 2


def test_a_job_survives_the_death_of_a_worker(client, tmp_path):
    heat = runpy.run_path(str(ROOT / "examples/cluster_heat.py"))
    victim = tmp_path / "victim"

    def die_once(chunk):
        try:
            with victim.open("x") as file:
                file.write(str(os.getpid()))
        except FileExistsError:
            return chunk
        return os.kill(os.getpid(), signal.SIGKILL)

    workers = client.run(os.getpid).values()
    start = ramp(numpy, 200, 200)
    halfway = heat["simulate"](da.from_array(plait.array(start), chunks=100), 1, 2)
    got = heat["simulate"](halfway.map_blocks(die_once, meta=halfway), 1, 2).compute()

    assert int(victim.read_text()) in workers and type(got) is plait.ndarray
    assert_same(got, heat["diffuse"](numpy.pad(start, 4, "wrap"), 4))
    client.wait_for_workers(2, PATIENCE)
