"""Each imported operator, against what MXNet 1.9.1 gave for it (see tools/mxnet_references.py)."""

import json
import re
from pathlib import Path

import numpy
import pytest

import plait
from harness import assert_same
from plait import sym

HERE = Path(__file__).parent

with numpy.load(HERE / "data/mxnet_operators.npz") as archive:
    FILES = dict(archive)
CASES = [
    json.loads(contents.tobytes()) | {"folder": name.removesuffix("facts")}
    for name, contents in FILES.items()
    if name.endswith("/facts")
]

every_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case["title"])


@pytest.fixture
def paths(case, tmp_path):
    graph, params = tmp_path / "net-symbol.json", tmp_path / "net-0000.params"
    graph.write_text(json.dumps(case["graph"]))
    params.write_bytes(FILES[case["folder"] + "params"].tobytes())
    return graph, params


def inputs_of(case):
    return {name: plait.array(values, "float32") for name, values in case["inputs"].items()}


def check_outputs(got, case):
    want = [FILES[case["folder"] + name] for name in case["outputs"]]
    assert_same(got, want, rtol=1e-5, atol=1e-6, signed_zero=False)


def test_the_manual_lists_the_operators_that_have_cases():
    manual = (HERE.parents[1] / "docs/mxnet.md").read_text(encoding="utf-8")
    section = manual.partition("## Operators")[2].partition("\n## ")[0]
    cells = [line.split("|")[1] for line in section.splitlines() if line.startswith("| `")]
    tested = {node["op"] for case in CASES for node in case["graph"]["nodes"]}
    assert set(re.findall(r"`(\w+)`", " ".join(cells))) == tested - {"null"}


@every_case
def test_outputs_are_those_of_mxnet_before_and_after_saving(case, paths, tmp_path):
    symbol, params = sym.load_mxnet(*paths)
    check_outputs(symbol.bind(params)(**inputs_of(case)), case)
    sym.save(tmp_path / "net.safetensors", symbol, params)
    symbol, params = sym.load(tmp_path / "net.safetensors")
    check_outputs(plait.jit(symbol.bind(params))(**inputs_of(case)), case)


@every_case
def test_names_and_shapes_are_those_of_mxnet(case, paths):
    # The weights of a layer on signals are not deduced.
    is_deduced = not re.search(r"onvolution\(x, kernel=\(\d,\)", case["title"])
    symbol, _ = sym.load_mxnet(*paths[: 1 if is_deduced else 2])
    assert symbol.list_arguments() == list(case["arguments"])
    assert symbol.list_auxiliary_states() == list(case["states"])
    assert symbol.list_outputs() == case["outputs"]
    assert symbol.infer_shape(**{name: x.shape for name, x in inputs_of(case).items()}) == (
        [tuple(shape) for shape in case["arguments"].values()],
        [FILES[case["folder"] + name].shape for name in case["outputs"]],
        [tuple(shape) for shape in case["states"].values()],
    )


@pytest.mark.parametrize(
    "case",
    [case for case in CASES if re.match(r"(?!Cast|BlockGrad)[A-Z]\w+\(", case["title"])],
    ids=lambda case: case["title"],
)
def test_an_imported_layer_can_be_differentiated_and_mapped(case, paths):
    symbol, params = sym.load_mxnet(*paths)
    # Noise breaks the ties between maxima.
    random = numpy.random.default_rng(0)
    arrays = params | inputs_of(case)
    point = {name: x + random.uniform(0, 0.05, x.shape) for name, x in arrays.items()}
    point = {name: x.astype("float32") for name, x in point.items()}
    moving = {name: random.uniform(-1, 1, point[name].shape) for name in case["arguments"]}

    def loss(step):
        moved = {name: point[name] + step * way.astype("float32") for name, way in moving.items()}
        return sum(plait.sin(y).sum() for y in symbol.eval(**point | moved))

    steps = plait.array([-5e-4, 5e-4], "float32")
    before, after = plait.vmap(loss)(steps)
    assert float(after) == pytest.approx(float(loss(steps[1])), abs=1e-4)
    slope = float(after - before) / 1e-3
    assert float(plait.grad(loss)(0.0)) == pytest.approx(slope, rel=0.03, abs=0.05)
