"""Each version of MXNet's two formats, written here from their description, and bad files."""

import json
import os
import struct
from pathlib import Path

import numpy
import pytest

import plait
from harness import assert_same
from plait import sym

DTYPES = ["f4", "f8", "f2", "u1", "i4", "i1", "i8", "?", "i2", "u2", "u4", "u8"]
BFLOAT16 = 12
MARKS = {1: 0xF993FAC8, 2: 0xF993FAC9, 3: 0xF993FACA}
WEIGHT = numpy.array([[1, 2, 3], [-4, 5, 6]], "f4")

# The mean size of each of the plate detector's outputs under MXNet 1.9.1, with no fusion.
PLATE_MEANS = {
    (128, 160): [0.0001024967, 0.7165799, 3.722582e-06, 0.7711095, 7.787416e-05, 0.9190509],
    (203, 141): [0.0001554092, 0.7167977, 6.360867e-06, 0.772418, 0.0003731794, 0.8818169],
}


def shape_record(shape, version=2, storage=0):
    if version == 0:
        return struct.pack(f"<{1 + len(shape)}I", len(shape), *shape)
    start = struct.pack("<I", MARKS[version]) + (struct.pack("<i", storage) if version > 1 else b"")
    return start + struct.pack(f"<i{len(shape)}q", len(shape), *shape)


def record(array, version=2, dtype=None):
    number = DTYPES.index(array.dtype) if dtype is None else dtype
    return shape_record(array.shape, version) + struct.pack("<3i", 2, 1, number) + array.tobytes()


def params_file(records, names):
    start = struct.pack("<3Q", 0x112, 0, len(records)) + b"".join(records)
    named = (struct.pack("<Q", len(name)) + name for name in names)
    return start + struct.pack("<Q", len(names)) + b"".join(named)


def node(operator, name, *inputs, **options):
    return {"op": operator, "name": name, "inputs": [[i, 0, 0] for i in inputs], "attrs": options}


def graph(*nodes, heads=None):
    """Node 0 is the variable "data"."""
    return {"nodes": [node("null", "data"), *nodes], "heads": heads or [[len(nodes), 0, 0]]}


DENSE = graph(node("null", "w"), node("FullyConnected", "fc", 0, 1, num_hidden="2", no_bias="True"))
DENSE_PARAMS = params_file([record(WEIGHT)], [b"arg:w"])


@pytest.fixture
def load(tmp_path):
    def write_and_load(contents=DENSE, params=None):
        text = contents if isinstance(contents, bytes) else json.dumps(contents).encode()
        (tmp_path / "net.json").write_bytes(text)
        (tmp_path / "net.params").write_bytes(params or b"")
        return sym.load_mxnet(
            tmp_path / "net.json", None if params is None else tmp_path / "net.params"
        )

    return write_and_load


@pytest.mark.parametrize("version", range(4))
def test_every_version_of_an_array_is_read_in_every_type(load, version):
    arrays = {dtype: WEIGHT.astype("i8").astype(dtype) for dtype in DTYPES}
    arrays["empty"] = numpy.zeros((2, 0), "f4")
    records = [record(array, version) for array in arrays.values()]
    _, params = load(params=params_file(records, [name.encode() for name in arrays]))
    assert params.keys() == arrays.keys()
    assert_same([params[name] for name in arrays], list(arrays.values()))


def test_bfloat16_is_widened_and_any_byte_but_zero_is_true(load):
    halves, flags = numpy.array([0x3FC0, 0xC000], "u2"), numpy.array([0, 7], "u1")
    records = [record(halves, dtype=BFLOAT16), record(flags, dtype=DTYPES.index("?"))]
    _, params = load(params=params_file(records, [b"h", b"f"]))
    assert_same(params["h"], numpy.array([1.5, -2], "f4"))
    assert_same(params["f"].view("u1"), numpy.array([0, 1], "u1"))


def test_no_axes_means_no_array_until_version_3(load):
    records = [shape_record((), version) for version in range(3)]
    records += [struct.pack("<Iii", MARKS[3], 0, -1), record(numpy.array(5, "f4"), 3)]
    _, params = load(params=params_file(records, [b"a", b"b", b"c", b"unknown", b"scalar"]))
    assert {name: array.tolist() for name, array in params.items()} == {"scalar": 5}


def test_names_lose_their_roles_and_unnamed_arrays_are_numbered(load):
    records = [record(WEIGHT)] * 3
    _, params = load(params=params_file(records, [b"arg:a:b", b"aux:c", "é".encode()]))
    assert set(params) == {"a:b", "c", "é"}
    assert set(load(params=params_file(records, []))[1]) == {"0", "1", "2"}


def as_written_by(version, contents):
    key = {"0.8": "param", "0.9": "attr", "1.0": "attrs"}[version]
    length = 2 if version == "0.8" else 3
    nodes = [
        {"op": n["op"], "name": n["name"], key: n["attrs"]}
        | {"inputs": [edge[:length] for edge in n["inputs"]]}
        for n in contents["nodes"]
    ]
    return {"nodes": nodes, "heads": [edge[:length] for edge in contents["heads"]]}


@pytest.mark.parametrize("version", ["0.8", "0.9", "1.0"])
def test_every_version_of_a_graph_is_read(load, version):
    values = {"gamma": 7, "beta": 1, "bn_moving_mean": 2, "bn_moving_var": 3}
    saved = list(values)[: 2 if version == "0.8" else 4]
    norm = node("BatchNorm", "bn", *range(len(saved) + 1), eps="1")
    contents = as_written_by(version, graph(*(node("null", name) for name in saved), norm))
    records = [record(numpy.full(3, value, "f4")) for value in values.values()]
    symbol, params = load(contents, params_file(records, [name.encode() for name in values]))
    assert symbol.list_arguments() == ["data", "gamma", "beta"]
    assert symbol.list_auxiliary_states() == ["bn_moving_mean", "bn_moving_var"]
    assert_same(symbol.bind(params)(data=WEIGHT), [(WEIGHT - 2) / 2 + 1])


def test_old_notes_are_kept_and_never_taken_for_options(load):
    contents = as_written_by("0.8", graph(node("_MulScalar", "twice", 0, scalar="2")))
    contents["nodes"][1]["attr"] = {"ctx_group": "stage1", "scalar": "3"}
    symbol, _ = load(contents)
    assert symbol.attr("ctx_group") == "stage1"
    assert_same(symbol.eval(data=WEIGHT), [2 * WEIGHT])


@pytest.mark.parametrize("spelling", ["(3, -1)", "(3,-1)", "[3L, -1L]", " ( 3 , -1 , ) "])
def test_a_tuple_may_be_spelled_as_any_front_end_did(load, spelling):
    symbol, _ = load(graph(node("Reshape", "r", 0, shape=spelling, reverse="false")))
    assert_same(symbol.eval(data=WEIGHT), [WEIGHT.reshape(3, 2)])


@pytest.mark.parametrize("dtype", ["uint8", "float64"])
def test_data_is_cast_to_the_type_of_the_weights_and_may_have_any_shape(load, dtype):
    contents = graph(*DENSE["nodes"][1:])
    contents["nodes"][0]["attrs"] = {"__shape__": "(32, 3)"}
    symbol, params = load(contents, DENSE_PARAMS)
    assert_same(symbol.bind(params)(data=numpy.eye(3, dtype=dtype)), [WEIGHT.T])


def test_dropout_that_is_always_on_drops(load):
    symbol, _ = load(graph(node("Dropout", "d", 0, p="0.75", mode="always")))
    assert set(symbol.eval(data=plait.ones(500))[0].tolist()) == {0, 4}


def test_all_that_is_unsupported_is_listed_at_once(load):
    contents = graph(
        node("Custom", "a", 0, op_type="__import__('os')"),
        node("RNN", "b", 1),
        node("Activation", "c", 2, act_type="mish"),
        node("Convolution", "d", 3, 0, 0, kernel="(1, 1, 1)", num_filter="1"),
        node("RNN", "e", 4),
    )
    with pytest.raises(ValueError, match="unsupported") as error:
        load(contents)
    assert str(error.value).endswith(
        'Activation with act_type="mish", Convolution with kernel="(1, 1, 1)", Custom,'
        " RNN (2 nodes)"
    )


BAD_GRAPHS = [
    (b"", "it is empty"),
    (DENSE_PARAMS, "seems to be a .params file"),
    (b"version https://git-lfs.github.com/spec/v1", "Git LFS pointer"),
    (b"<!DOCTYPE html>", "HTML"),
    (b"[" * 100_000, "nested more than"),
    ({"format": "other"}, "not an MXNet graph"),
    ({"nodes": [], "heads": []}, "at least one output"),
    ({"nodes": [3], "heads": []}, "node 0: expected an object, found 3"),
    (graph({"op": "relu", "inputs": []}), 'node 1: it lacks "name"'),
    (graph(node("relu", "loop", 1)), "node 1: an edge comes from node 1"),
    (graph(node("relu", "r", -1)), "from node -1"),
    (graph(heads=[[5, 0]]), "from node 5"),
    (graph(heads=[[0]]), "2 or 3 numbers"),
    (graph(node("relu", "r", 0), heads=[[1, 1]]), 'output 1 of "r", which has 1'),
    (graph(node("elemwise_add", "sum", 0)), r'"sum" \(elemwise_add\): it needs 2 inputs'),
    (graph(node("clip", "c", 0, a_min=0)), 'expected a string for "a_min"'),
    (graph(node("clip", "c", 0, a_min="0")), "lacks the option a_max"),
    (graph(node("_mul_scalar", "m", 0, scalar="1,5")), 'scalar must be a number, not "1,5"'),
    (graph(node("Reshape", "r", 0, shape="(2, x)")), "shape must be a tuple of integers"),
    (graph(node("Pooling", "p", 0, global_pool="yes")), "True or False"),
    (graph(node("Pooling", "p", 0)), "lacks the option kernel"),
    (graph(node("split", "s", 0, num_outputs="9999999999")), "from 1 to 65536"),
]


@pytest.mark.parametrize(("contents", "words"), BAD_GRAPHS, ids=[case[1] for case in BAD_GRAPHS])
def test_a_bad_graph_is_named_with_its_fault(load, contents, words):
    with pytest.raises(ValueError, match=f"net.json.*{words}"):
        load(contents)


def header(shape):
    return shape_record(shape) + struct.pack("<3i", 1, 0, 0)


BAD_PARAMS = [
    (json.dumps(DENSE).encode(), "seems to be JSON"),
    (b"PK\x03\x04" + bytes(50), "zip archive"),
    (bytes(50), "0x112"),
    (DENSE_PARAMS + b"x", "1 more bytes"),
    (struct.pack("<3Q", 0x112, 0, 2**63), "limit"),
    (params_file([shape_record((2,), storage=1)], []), "array 0 is sparse"),
    (params_file([struct.pack("<I", MARKS[3] + 1)], []), "newer"),
    (params_file([header((1,) * 65)], []), "65 axes"),
    (params_file([header((2**40,))], []), "cut short"),
    (params_file([header((2**40, 2**40))], []), "impossible shape"),
    (params_file([header((-2,))], []), "impossible shape"),
    (params_file([record(WEIGHT, dtype=13)], []), "unknown type 13"),
    (params_file([record(WEIGHT)], [b"a", b"b"]), "1 arrays, but 2 names"),
    (params_file([record(WEIGHT)] * 2, [b"arg:w", b"aux:w"]), 'two arrays named "w"'),
    (params_file([record(WEIGHT)], [b"\xff"]), "UTF-8"),
]


@pytest.mark.parametrize(("params", "words"), BAD_PARAMS, ids=[case[1] for case in BAD_PARAMS])
def test_bad_parameters_are_named_with_their_fault(load, params, words):
    with pytest.raises(ValueError, match=f"net.params.*{words}"):
        load(params=params)


def test_files_that_are_cut_anywhere_are_refused(load):
    for length in range(len(DENSE_PARAMS)):
        with pytest.raises(ValueError, match=r"cut short|empty"):
            load(params=DENSE_PARAMS[:length])
    text = json.dumps(DENSE).encode()
    for length in range(1, len(text), 7):
        with pytest.raises(ValueError, match="not valid JSON"):
            load(text[:length])


def test_the_parameters_of_another_model_are_refused(load):
    with pytest.raises(ValueError, match=r'"w" to have shape \(2, None\).*\(3, 2\)'):
        load(params=params_file([record(WEIGHT.T)], [b"w"]))


def test_a_missing_file_is_an_error_of_the_system(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent\.json"):
        sym.load_mxnet(tmp_path / "absent.json")


@pytest.mark.parametrize(
    "codes", ["(0, 0, 0)", "(0, -3)", "(-4, 3, -1, 0)", "(-4, 0, -1)", "(-5,)"]
)
def test_codes_that_do_not_suit_the_data_name_the_node(load, codes):
    symbol, _ = load(graph(node("Reshape", "fold", 0, shape=codes)))
    with pytest.raises(ValueError, match=r"fold.*does not suit shape \(2, 3\)"):
        symbol.eval(data=WEIGHT)


def test_a_vast_deconvolution_is_refused_before_it_is_tried(load):
    layer = node("Deconvolution", "up", 0, 1, kernel="(9999, 9999)", num_filter="1")
    symbol, _ = load(graph(node("null", "w"), layer))
    with pytest.raises(ValueError, match="at most 65536 elements"):
        symbol.infer_shape(data=(1, 1, 1, 1))


@pytest.fixture
def published():
    """A folder with the files that docs/mxnet.md names. They are others', so are not kept here."""
    if "PLAIT_MXNET_FILES" not in os.environ:
        pytest.skip("PLAIT_MXNET_FILES is not set")
    return Path(os.environ["PLAIT_MXNET_FILES"])


def test_the_files_of_old_versions_in_the_tests_of_mxnet_load(published):
    symbol, params = sym.load_mxnet(published / "save_000800.json", published / "legacy_ndarray.v0")
    assert symbol.list_auxiliary_states() == ["batchnorm0_moving_mean", "batchnorm0_moving_var"]
    assert symbol.infer_shape(data=(5, 200))[1] == [(5, 10)]
    assert_same(list(params.values()), [numpy.arange(128, dtype="f4")] * 6)


@pytest.mark.parametrize("size", [(128, 160), (203, 141)])
def test_the_plate_detector_gives_the_outputs_of_mxnet(published, size):
    files = published / "plates-symbol.json", published / "plates-0000.params"
    symbol, params = sym.load_mxnet(*files)
    images = numpy.random.RandomState(0).randint(0, 256, (1, 3, *size))
    got = [float(abs(y).mean()) for y in symbol.bind(params)(data=images)]
    assert got == pytest.approx(PLATE_MEANS[size], rel=1e-4)
