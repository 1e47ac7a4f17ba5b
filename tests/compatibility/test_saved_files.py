"""What each release saved still loads, and means the same."""

import pickle
from pathlib import Path

import numpy
import pytest
from packaging.version import Version

import plait
from compatibility import save_samples as samples
from harness import assert_same

RELEASES = sorted(
    Path(__file__).with_name("saved").iterdir(), key=lambda folder: Version(folder.name)
)


@pytest.fixture(params=[*RELEASES, None], ids=lambda folder: folder.name if folder else "today")
def folder(request, tmp_path):
    if request.param is None:
        samples.save(tmp_path)
    return request.param or tmp_path


def unpickled(folder, name):
    return pickle.loads((folder / f"{name}.pickle").read_bytes())


def assert_predicts(symbol, params):
    x = numpy.arange(18.0).reshape(3, 2, 3) / 9
    scores = numpy.exp(numpy.tanh(x.reshape(3, 6)[:, 1:] @ numpy.arange(2, 12).reshape(5, 2) / 20))
    assert_same(symbol.bind(params)(x=x), [scores / scores.sum(1, keepdims=True)], rtol=1e-12)


def test_pickled_arrays_keep_their_values_types_and_order(folder):
    arrays = unpickled(folder, "arrays")
    assert_same(arrays, samples.arrays(numpy))
    assert all(type(array) is plait.ndarray for array in arrays.values())
    assert arrays["fortran"].flags.f_contiguous and plait.isscalar(arrays["scalar"])
    assert_same(unpickled(folder, "array_protocol_5"), samples.arrays(numpy)["f4"])


def test_files_of_arrays_keep_their_values_and_metadata(folder):
    loaded = plait.load_safetensors(folder / "arrays.safetensors", return_metadata=True)
    assert_same(loaded, (samples.arrays(numpy), {"note": "kept"}))
    with plait.load(folder / "arrays.npz") as archive:
        assert_same(dict(archive), samples.arrays(numpy))


def test_a_model_runs_from_its_file_its_graph_and_its_pickle(folder):
    symbol, params = plait.sym.load(folder / "model.safetensors")
    assert_predicts(symbol, params)
    assert_predicts(plait.sym.fromjson((folder / "graph.json").read_text(encoding="utf-8")), params)
    assert_predicts(*unpickled(folder, "model"))


def test_what_the_last_release_saved_is_written_again_byte_for_byte(tmp_path):
    """Otherwise the format has changed, and needs a new version."""
    folder, copy = RELEASES[-1], tmp_path / "copy.safetensors"
    graph = (folder / "graph.json").read_text(encoding="utf-8")
    assert plait.sym.fromjson(graph).tojson() == graph
    plait.sym.save(copy, *plait.sym.load(folder / "model.safetensors"))
    assert copy.read_bytes() == (folder / "model.safetensors").read_bytes()
    plait.save_safetensors(copy, samples.arrays(plait), {"note": "kept"})
    assert copy.read_bytes() == (folder / "arrays.safetensors").read_bytes()


@pytest.mark.parametrize("name", samples.OPTIMISERS)
def test_a_pickled_optimiser_carries_on_as_if_it_had_never_stopped(folder, name):
    unbroken = getattr(plait.optim, name)(**samples.OPTIMISERS[name])
    resumed = samples.descend(*unpickled(folder, "optimisers")[name], 3)
    assert_same(resumed, samples.descend(unbroken, samples.start(), 5), rtol=1e-12)


def test_a_pickled_random_stream_carries_on(folder):
    draws = unpickled(folder, "random").random(2)
    assert type(draws) is plait.ndarray
    assert_same(draws, numpy.random.default_rng(7).random(5)[3:])


def test_pickled_functions_are_found_again(folder):
    functions = (plait.add, plait.sum, plait.median, plait.nn.relu, plait.linalg.solve)
    assert unpickled(folder, "functions") == functions
