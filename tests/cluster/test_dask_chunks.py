"""Dask computes on plait's chunks what it does on NumPy's, and they stay plait's."""

import dask
import dask.array as da
import numpy
import pytest
from dask.base import tokenize
from dask.sizeof import sizeof

import plait
from harness import LARGE, assert_same, eager, ramp, run_python

CALLS = """
x * 2 + numpy.sin(x)
xp.where(x > 0, xp.exp(x), 0)
xp.ones(8) + x + numpy.ones(8)
x[2:9, ::-2].astype("float32").T
x[xp.array([1, 5, 2])]
x[x > 0]
x[k]
x[3, 4]
x.reshape(4, 3, 8)
x.sum()
x.std(axis=0)
xp.mean(x, axis=1, keepdims=True)
x.max(axis=0)
x.argmax()
da.nanargmin(x, axis=0)
(x > 0).any(axis=1)
x.cumsum(axis=0)
da.median(x, axis=0)
da.percentile(x[:, 0], [20, 50])
da.unique(k)
da.bincount(k, minlength=5)
x.topk(2)
x @ x.T
x.dot(x[0])
da.tensordot(x, x, (0, 0))
da.einsum("ij,kj->ik", x, x)
da.linalg.svd(x[:, :3].rechunk((4, 3)))[1]
da.concatenate([x, x], axis=1)
da.stack([x, x])
da.pad(x, 1, "edge")
x.rechunk((3, 8))
x.map_overlap(blur, 1, boundary="none")
x.map_overlap(blur, 1, boundary="nearest")
x.map_overlap(blur, 2, boundary="periodic")
x.map_overlap(blur, 1, boundary={0: "reflect", 1: 2.5})
x.map_blocks(xp.tanh)
da.ones((5, 4), chunks=2, meta=xp.empty(0))
da.arange(9, chunks=2, like=xp.empty(0))
da.asarray([1.0, 2.0], like=x)
da.full_like(x, 2)
""".strip().splitlines()

MADE_BY_THE_BACK_END = """
da.zeros((5, 4), chunks=2)
da.full(5, 2.5, chunks=2)
da.arange(2, 9, chunks=3)
da.random.default_rng(3).normal(size=7, chunks=3)
da.random.RandomState(3).uniform(size=7, chunks=3)
da.from_array(numpy.arange(5), chunks=2).to_backend()
""".strip().splitlines()


def blur(chunk):
    return chunk + numpy.roll(chunk, 1, axis=0) + numpy.roll(chunk, -1, axis=1)


def compute(call, xp):
    x = da.from_array(xp.random.default_rng(0).normal(size=(12, 8)), chunks=(5, 3))
    k = da.from_array(xp.array([3, 1, 1, 4, 0]), chunks=2)
    return eval(call, globals() | {"xp": xp, "x": x, "k": k}).compute(scheduler="sync")


@pytest.mark.parametrize("call", CALLS)
def test_chunks_stay_plaits_arrays(call):
    got = compute(call, plait)
    assert type(got) is plait.ndarray
    assert_same(got, compute(call, numpy), rtol=1e-12, atol=1e-14)


@pytest.mark.parametrize("call", MADE_BY_THE_BACK_END)
def test_plait_is_a_back_end_with_numpys_values(call):
    with dask.config.set({"array.backend": "plait"}):
        got = compute(call, plait)
    assert type(got) is plait.ndarray
    assert_same(got, compute(call, numpy))


@pytest.mark.parametrize("call", [c for c in MADE_BY_THE_BACK_END if "RandomState" not in c])
def test_its_tasks_are_not_mistaken_for_numpys(call):
    with dask.config.set({"array.backend": "plait"}):
        ours = eval(call)
    both = dask.compute(ours, eval(call), scheduler="sync")
    assert list(map(type, both)) == [plait.ndarray, numpy.ndarray]


def test_chunks_can_be_made_numpys():
    got = compute("x.to_backend('numpy')", plait)
    assert type(got) is numpy.ndarray
    assert_same(got, compute("x", numpy))


def test_threads_reduce_far_more_than_they_keep_in_memory():
    chunk_size, count = 2**19, 100
    x = da.arange(count * chunk_size, chunks=chunk_size, like=plait.empty(0))
    stored = x.map_blocks(lambda chunk: plait.eval(chunk) or chunk)
    before = plait._core.memory_use()[0]
    plait._core.reset_peak_memory()
    assert (stored % 2).sum().compute(scheduler="threads", num_workers=2) == x.size // 2
    assert plait._core.memory_use()[2] - before < x.nbytes / 4


def test_measuring_a_result_computes_it():
    with eager(False):
        result = ramp(plait, LARGE) + 1
    assert not plait._core.is_computed(result)
    assert 0 <= sizeof({"result": [result]}) - 8 * LARGE < 1000
    assert plait._core.is_computed(result)


def test_a_broadcast_chunk_has_the_size_of_what_it_repeats():
    assert sizeof(plait.broadcast_to(plait.ones(5), (1000, 5))) == 40


def test_a_token_depends_on_the_contents_alone():
    a = ramp(plait, 80, 80)
    alike = a, a + 0, plait.asfortranarray(a), plait.repeat(a, 2, axis=0)[::2]
    assert len({tokenize(each, ensure_deterministic=True) for each in alike}) == 1
    unlike = a, a.T, a.ravel(), a.view("int64"), a + 1, numpy.array(a), a[0, 0], a[0, 0, ...]
    assert len(set(map(tokenize, unlike))) == len(unlike)


@pytest.mark.parametrize(
    "order", ["plait, dask.array, distributed", "distributed, dask.array, plait"]
)
def test_the_order_of_imports_does_not_matter_and_tokens_are_the_same_in_every_process(order):
    source = f"""
        import {order}
        a = plait.arange(1000.0)
        print(distributed.protocol.serialize(a)[0]["serializer"], dask.sizeof.sizeof(a))
        print(type(a + dask.array.ones(1000)).__name__, dask.base.tokenize(a))
    """
    assert run_python(source).split() == ["dask", "8000", "Array", tokenize(plait.arange(1000.0))]


def test_importing_plait_imports_none_of_these_libraries():
    names = {"cloudpickle", "dask", "distributed", "threadpoolctl"}
    assert run_python(f"import plait, sys; print({names} & set(sys.modules))") == "set()"
