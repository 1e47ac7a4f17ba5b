"""The file format, and what is promised of it for ever."""

import base64
import inspect
import json
import math
import os
from pathlib import Path

import numpy
import pytest

import plait
from harness import run_python
from plait import sym

HERE = Path(__file__).parent
EDGE = {"node": 0}


def graph(*nodes, **changes):
    document = {"format": "plait.symbol", "version": 1, "nodes": [{"name": "x"}, *nodes]}
    return json.dumps(document | {"outputs": [{"node": len(nodes)}]} | changes, sort_keys=True)


def call(op="tanh", **arguments):
    return {"name": "f", "op": op, "arguments": arguments}


def test_a_file_of_version_1_still_loads():
    symbol, params = sym.load(HERE / "version_1.safetensors")
    assert symbol.list_outputs() == ["scores_output", "halves_output1", "wide_output"]
    assert symbol[0].list_attr() == {"group": "head"}
    x = numpy.float32([[1, -2, 3], [0.5, 0, -1]])
    scores, half, wide = symbol.bind(params)(x=x)

    weight, bias = numpy.arange(12).reshape(4, 3) / 10, numpy.array([0, 1, 2, 3])
    hidden = numpy.maximum(x @ weight.T + bias, 0)
    numpy.testing.assert_allclose(scores, (hidden[..., ::-1] * [1, 2, 3, 4]).mean(0)[None], 1e-6)
    numpy.testing.assert_allclose(half, hidden[:, 2:].reshape(2, -1) + 0.5, 1e-6)
    assert (wide.dtype, wide.tolist()) == ("uint64", [2**64 - 1] * 2)


def test_operations_keep_their_names_parameters_and_defaults():
    """A line may be added to the list, or a last parameter with a default. None may change."""
    promised = {}
    for line in (HERE / "operations.txt").read_text().splitlines():
        name, *promised[name] = line.split()
    for name, want in promised.items():
        parameters = inspect.signature(plait.ffi.get_function(f"op.{name}")).parameters.values()
        got = [p.name + ("" if p.default is p.empty else f"={p.default!r}") for p in parameters]
        assert got[: len(want)] == want, name
        assert all("=" in added for added in got[len(want) :]), name


def test_every_operation_is_promised_or_is_only_a_part_of_others():
    parts = {"binary_exponent", "binary_scale", "chain", "check_positions", "fraction", "share"}
    refused = {"assign", "assign_where", "empty", "empty_like"}
    promised = {line.split()[0] for line in (HERE / "operations.txt").read_text().splitlines()}
    source = "import plait; print(*plait.ffi.list_functions())"
    registered = {name[3:] for name in run_python(source).split() if name.startswith("op.")}
    assert registered - promised == parts | refused | {"random_uniform"}


def test_a_model_is_a_safetensors_file_with_the_graph_in_its_metadata(tmp_path):
    y = sym.parse("x @ w")
    sym.save(tmp_path / "model", y, {"w": numpy.eye(2, dtype="float32")})
    content = (tmp_path / "model").read_bytes()
    header = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
    assert (header["__metadata__"], header["w"]["dtype"]) == ({"plait.symbol": y.tojson()}, "F32")
    loaded, params = sym.load(str(tmp_path / "model"))
    assert (loaded.tojson(), params["w"].tolist()) == (y.tojson(), [[1, 0], [0, 1]])


@pytest.mark.parametrize(
    "value", [2, 2.0, -0.0, 1e-320, 0.1, math.inf, -math.inf, math.nan, True, -(2**63), 2**64 - 1]
)
def test_a_number_keeps_its_type_and_its_bits(value):
    text = sym.op("full", 1, value).tojson()
    json.loads(text, parse_constant=pytest.fail)
    [got] = sym.fromjson(text).eval()
    assert (got.dtype, got.tobytes()) == (numpy.array(value).dtype, numpy.array(value).tobytes())


@pytest.mark.parametrize("size", range(5))
def test_a_constant_array_is_base64(size):
    elements = numpy.arange(250, 250 + size, dtype="uint8")
    text = sym.op("copy", elements[::-1]).tojson()
    stored = json.loads(text)["nodes"][0]["arguments"]["x"]["base64"]
    assert stored == base64.b64encode(elements[::-1].tobytes()).decode()
    assert sym.fromjson(text).eval()[0].tolist() == elements[::-1].tolist()


def nested(depth):
    return [nested(depth - 1)] if depth else 1


BAD_GRAPHS = [
    (graph(call("nonsense")), r'node 1 \("f"\): unknown operation "nonsense"'),
    (graph(call("assign", target=EDGE, source=0)), "unknown operation"),
    (graph(call("empty", shape=[9])), "unknown operation"),
    (graph(call("tanh\0", x=EDGE)), "unknown operation"),
    (graph(call(x={"node": 1})), "cycle"),
    (graph(call(x={"node": 2}), call(x={"node": 1})), "cycle"),
    (graph(call(x={"node": 7})), "dangling edge leads to node 7"),
    (graph(call(x={"node": -1})), "dangling edge"),
    (graph(call(x={"node": 0, "output": 1})), 'output 1 of variable "x"'),
    (graph(outputs=[{"node": 1}]), "dangling edge"),
    (graph(outputs=[]), "at least one output"),
    (graph(call("future"), version=2), "version 2, which is newer"),
    (graph(version="1"), 'for "version"'),
    (graph(format="other"), "no graph of plait's"),
    ('{"nodes": [], "heads": []}', "load_mxnet"),
    (graph(extra=1), 'unexpected key "extra"'),
    (graph(call()), '"x" is missing'),
    (graph(call(x=EDGE, y=1)), 'no argument "y"'),
    (graph(call(x={})), "an edge or a constant"),
    (graph(call(x={"dtype": "object"})), "dtype"),
    (graph(call(x={"base64": "AA==", "shape": [2**40], "dtype": "int8"})), "elements"),
    (graph(call(x={"base64": "Ag==", "shape": [], "dtype": "bool"})), "elements"),
    (graph(call(x={"base64": "", "shape": [None], "dtype": "int8"})), "negative"),
    (graph(call(x=nested(5))), "nested more than 4"),
    (graph(call("split", x=EDGE, sections=2**40, axis=0)), "65536 outputs"),
    (graph(*[call("split", x=EDGE, sections=2**16, axis=0)] * 65), "limit is 4194304"),
    (graph(call(x=EDGE) | {"outputs": 2}), "1 outputs, not 2"),
    (graph({"name": "y", "shape": [1] * 65}), "64 axes"),
    (graph({"name": "y", "attributes": {"a": 1}}), "a string"),
    (graph(3), "an object"),
    (graph()[:-9], "not valid JSON"),
    ("[" * 100_000, "nested more than 128"),
]


@pytest.mark.parametrize(("text", "message"), BAD_GRAPHS, ids=[bad[1] for bad in BAD_GRAPHS])
def test_a_bad_graph_is_a_value_error_that_says_why(text, message):
    with pytest.raises(ValueError, match=message):
        sym.fromjson(text)


def test_a_graph_that_is_too_large_is_refused():
    with pytest.raises(ValueError, match="limit is 64"):
        sym.fromjson(" " * (65 << 20))
    with pytest.raises(ValueError, match="limit is 8000000"):
        sym.fromjson("[" + "0," * 8_000_001 + "0]")


def test_a_graph_cannot_call_other_registered_functions():
    plait.ffi.register_function("test.symbol.trap", pytest.fail, override=True)
    for name in ("test.symbol.trap", "sym.save", "../sym.save", "op.tanh"):
        with pytest.raises(ValueError, match="unknown operation"):
            sym.fromjson(graph(call(name, x=EDGE)))


def test_a_cut_or_foreign_file_is_refused_by_name(tmp_path):
    content = (HERE / "version_1.safetensors").read_bytes()
    for length in (0, 7, 100, len(content) - 1):
        (tmp_path / "cut").write_bytes(content[:length])
        with pytest.raises(ValueError, match=r"cannot load .*cut"):
            sym.load(tmp_path / "cut")
    plait.save_safetensors(tmp_path / "plain", {"w": plait.ones(2)})
    with pytest.raises(ValueError, match=r"plain.*no graph"):
        sym.load(tmp_path / "plain")
    with pytest.raises(FileNotFoundError):
        sym.load(tmp_path / "missing")


def test_a_save_that_fails_leaves_the_old_file(tmp_path):
    w = sym.var("w", (2,))
    sym.save(tmp_path / "model", w, {"w": [1, 2]})
    with pytest.raises(ValueError, match=r"parameter has shape \(3,\)"):
        sym.save(tmp_path / "model", w, {"w": [1, 2, 3]})
    with pytest.raises(TypeError, match="complex128"):
        sym.save(tmp_path / "model", w, {"w": [1j, 2]})
    assert sym.load(tmp_path / "model")[1]["w"].tolist() == [1, 2]
    assert os.listdir(tmp_path) == ["model"]
