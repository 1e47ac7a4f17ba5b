"""Writes tests/symbol/data/mxnet_operators.npz: small graphs, and what MXNet makes of them.

Run it with a Python that has MXNet 1.9.1 (see docs/mxnet.md). It doesn't import plait.
"""

import json
import os
import tempfile
import zlib
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy

# MXNet's own kernels are its specification. Those for oneDNN depart from them in places.
os.environ |= {"MXNET_MKLDNN_ENABLED": "0", "MXNET_SUBGRAPH_BACKEND": "NONE"}
mxnet = import_module("mxnet")

DESTINATION = Path(__file__).parents[1] / "tests/symbol/data/mxnet_operators.npz"
IMAGES = (2, 4, 6, 5)
SMALL = (2, 3, 2, 2)
SIGNALS = (2, 4, 7)
ROWS = (2, 6)

# An expression of `mxnet.symbol`'s, and then the shapes of its inputs x and y.
CASES: list[tuple[Any, ...]] = [
    ("Convolution(x, kernel=(3, 3), num_filter=2)", IMAGES),
    ("Convolution(x, kernel=(3, 2), num_filter=3, stride=(2, 1), pad=(1, 2))", IMAGES),
    ("Convolution(x, kernel=(2, 2), num_filter=2, dilate=(2, 3), no_bias=True)", IMAGES),
    ("Convolution(x, kernel=(3, 3), num_filter=6, num_group=2)", IMAGES),
    ("Convolution(x, kernel=(3, 3), num_filter=4, num_group=4, stride=(2, 2), pad=(1, 1))", IMAGES),
    ("Convolution(x, kernel=(3,), num_filter=2, stride=(2,), pad=(1,))", SIGNALS),
    ("Deconvolution(x, kernel=(2, 3), num_filter=2)", SMALL),
    ("Deconvolution(x, kernel=(3, 3), num_filter=2, stride=(2, 3), pad=(1, 0), adj=(1, 2))", SMALL),
    ("Deconvolution(x, kernel=(2, 2), num_filter=6, num_group=3, dilate=(2, 1), no_bias=0)", SMALL),
    ("Deconvolution(x, kernel=(4,), num_filter=2, stride=(2,), pad=(1,))", SIGNALS),
    ("FullyConnected(x, num_hidden=5)", SMALL),
    ("FullyConnected(x, num_hidden=5, flatten=False, no_bias=True)", SIGNALS),
    ("BatchNorm(x)", SMALL),
    ("BatchNorm(x, fix_gamma=False, eps=0.25)", SMALL),
    ("BatchNorm(x, fix_gamma=False, axis=-1)", SIGNALS),
    ("BatchNorm(x, use_global_stats=True)", ROWS),
    *(
        (f"Activation(x, act_type={kind!r})", ROWS)
        for kind in ("relu", "sigmoid", "tanh", "softrelu", "softsign")
    ),
    ("LeakyReLU(x)", SMALL),
    ("LeakyReLU(x, slope=0.1)", SMALL),
    *((f"LeakyReLU(x, act_type={kind!r})", SMALL) for kind in ("prelu", "elu", "selu", "gelu")),
    ("LeakyReLU(x, act_type='prelu')", ROWS),
    *(
        (f"Pooling(x, pool_type={kind!r}, {options})", IMAGES)
        for kind in ("max", "avg", "sum")
        for options in (
            "kernel=(3, 2)",
            "kernel=(3, 3), stride=(2, 2), pad=(1, 1)",
            "kernel=(3, 2), stride=(2, 2), pooling_convention='full'",
            "kernel=(3, 3), stride=(3, 2), pad=(1, 2), pooling_convention='full'",
            "kernel=(2, 2), global_pool=True",
        )
    ),
    ("Pooling(x, pool_type='avg', kernel=(3, 3), pad=(1, 1), count_include_pad=False)", IMAGES),
    ("Pooling(x, kernel=(3,), stride=(3,), pooling_convention='full')", SIGNALS),
    ("Pooling(x, pool_type='avg', global_pool=True)", SIGNALS),
    ("UpSampling(x, scale=2, sample_type='nearest')", SMALL),
    ("UpSampling(x, y, scale=2, sample_type='nearest')", SMALL, (2, 1, 1, 1)),
    ("UpSampling(x, y, scale=2, sample_type='nearest', multi_input_mode='sum')", SMALL, SMALL),
    *(
        (f"UpSampling(x, var('w'), scale={scale}, sample_type='bilinear', num_filter=3)", SMALL)
        for scale in (2, 3)
    ),
    ("softmax(x)", SIGNALS),
    ("softmax(x, axis=1, temperature=2.5)", SIGNALS),
    ("log_softmax(x, axis=0)", ROWS),
    ("SoftmaxActivation(x)", SMALL),
    ("SoftmaxActivation(x, mode='channel')", SMALL),
    ("SoftmaxOutput(x)", ROWS),
    ("SoftmaxOutput(x)", SMALL),
    ("SoftmaxOutput(x, multi_output=True)", SMALL),
    ("SoftmaxOutput(x, preserve_shape=True)", SMALL),
    *((f"{kind}RegressionOutput(x)", ROWS) for kind in ("Linear", "Logistic", "MAE")),
    ("Dropout(x, p=0.4)", ROWS),
    *((f"L2Normalization(x, mode={mode!r})", SMALL) for mode in ("instance", "channel", "spatial")),
    ("LRN(x, nsize=3, alpha=0.5)", SMALL),
    ("Flatten(x)", SMALL),
    ("Concat(x, y, x)", SMALL, (2, 1, 2, 2)),
    ("Concat(x, y, dim=-1)", ROWS, (2, 1)),
    ("SliceChannel(x, num_outputs=2)", SIGNALS),
    ("SliceChannel(x, num_outputs=2, axis=0, squeeze_axis=True)", ROWS),
    *(
        (f"Reshape(x, {options})", (2, 3, 4))
        for options in (
            "shape=(4, 0, 2)",
            "shape=(-1, 0)",
            "shape=(2, -2, 1, 1)",
            "shape=(0, -3)",
            "shape=(-3, -2)",
            "shape=(-4, 1, 2, -2)",
            "shape=(0, 0, -4, -1, 2)",
            "shape=(-1, 0), reverse=True",
            "target_shape=(4, 0)",
            "target_shape=(1, 0, 2), keep_highest=True",
        )
    ),
    ("slice_axis(x, axis=1, begin=1, end=3)", SIGNALS),
    ("slice_axis(x, axis=-1, begin=-3, end=None)", SIGNALS),
    ("slice(x, begin=(None, 1), end=(1, -1))", SIGNALS),
    ("slice(x, begin=(0, None, 1), end=(2, None, 6), step=(None, -1, 2))", SIGNALS),
    ("slice_like(x, y)", IMAGES, SMALL),
    ("slice_like(x, y, axes=(2, -1))", IMAGES, SMALL),
    ("Crop(x, h_w=(3, 2), offset=(2, 1))", IMAGES),
    ("Crop(x, y, center_crop=True)", IMAGES, SMALL),
    ("transpose(x)", SMALL),
    ("transpose(x, axes=(0, 2, 3, 1))", SMALL),
    ("SwapAxis(x, dim1=0, dim2=2)", SIGNALS),
    ("expand_dims(x, axis=-1)", ROWS),
    ("squeeze(x, axis=1)", (2, 1, 1)),
    ("squeeze(x)", (1, 1)),
    *((f"{name}(x, axis=(0, 2))", SIGNALS) for name in ("sum", "mean", "max", "min")),
    ("sum(x)", ROWS),
    ("mean(x, axis=1, keepdims=True)", ROWS),
    *((f"x {sign} y", ROWS, ROWS) for sign in "+-*/"),
    *((f"x {sign} 1.5", ROWS) for sign in "+-*/"),
    *((f"1.5 {sign} x", ROWS) for sign in "-/"),
    ("x ** 3", ROWS),
    *((f"{name}(x, {y})", ROWS, ROWS) for name in ("maximum", "minimum") for y in ("y", 0.25)),
    *(
        (f"broadcast_{name}(x, y)", ROWS, (2, 1))
        for name in ("add", "sub", "mul", "div", "maximum", "minimum")
    ),
    ("add_n(x, y, x)", ROWS, ROWS),
    ("clip(x, a_min=-0.5, a_max=0.25)", ROWS),
    ("Cast(x * 10, dtype='int32')", ROWS),
    *(
        (f"{name}(x)", ROWS)
        for name in ("abs", "exp", "negative", "relu", "sigmoid", "square", "tanh", "identity")
    ),
    *((f"{name}(abs(x))", ROWS) for name in ("log", "sqrt")),
    ("BlockGrad(x)", ROWS),
]

# Names that older versions and other front ends saved.
ALIASES = {
    "BatchNorm": ["BatchNorm_v1", "_contrib_SyncBatchNorm"],
    "BlockGrad": ["stop_gradient"],
    "Cast": ["cast"],
    "Concat": ["concat"],
    "Convolution": ["Convolution_v1"],
    "Flatten": ["flatten"],
    "Reshape": ["reshape"],
    "SliceChannel": ["split"],
    "SoftmaxOutput": ["Softmax"],
    "SwapAxis": ["swapaxes"],
    "_copy": ["identity"],
    "add_n": ["ElementWiseSum"],
    "broadcast_add": ["broadcast_plus"],
    "broadcast_sub": ["broadcast_minus"],
    "elemwise_add": ["_Plus", "_plus", "_add"],
    "elemwise_sub": ["_Minus", "_minus", "_sub"],
    "elemwise_mul": ["_Mul", "_mul"],
    "elemwise_div": ["_Div", "_div"],
    "_maximum": ["_Maximum"],
    "_minimum": ["_Minimum"],
    "_rminus_scalar": ["_RMinusScalar"],
    "_rdiv_scalar": ["_RDivScalar"],
    **{
        f"_{name}_scalar": [f"_{name.title()}Scalar"]
        for name in ("plus", "minus", "mul", "div", "power", "maximum", "minimum")
    },
}


def graphs() -> Iterator[tuple[str, dict[str, Any], dict[str, tuple[int, ...]]]]:
    """A title, a graph and its inputs' shapes for each case, and for each alias."""
    aliases = dict(ALIASES)
    for expression, *shapes in CASES:
        with mxnet.name.NameManager():
            symbol = eval(expression, vars(mxnet.symbol) | {n: mxnet.symbol.var(n) for n in "xy"})
        inputs = {n: shapes["xy".index(n)] for n in "xy" if n in symbol.list_arguments()}
        graph = json.loads(symbol.tojson())
        yield f"{expression} of {shapes[0]}", graph, inputs
        node = graph["nodes"][-1]
        for alias in aliases.pop(node["op"], []):
            node["op"] = alias
            if alias == "_contrib_SyncBatchNorm":
                node["attrs"] = {"key": "batch_norm"}
            yield alias, graph, inputs
    assert not aliases, aliases


def saved(arrays: dict[str, Any]) -> Any:
    """The bytes of a .params file."""
    with tempfile.TemporaryDirectory() as folder:
        mxnet.ndarray.save(f"{folder}/saved.params", arrays)
        return numpy.fromfile(f"{folder}/saved.params", numpy.uint8)


def run(title: str, graph: dict[str, Any], shapes: dict[str, tuple[int, ...]]) -> dict[str, Any]:
    symbol = mxnet.symbol.load_json(json.dumps(graph))
    executor = symbol.simple_bind(mxnet.cpu(), grad_req="null", **shapes)
    random = numpy.random.RandomState(zlib.crc32(title.encode()))
    for name, array in (executor.arg_dict | executor.aux_dict).items():
        # Odd multiples of 1/16 compress well, and are never zero.
        values = random.randint(-16, 16, array.shape) / 8 + 1 / 16
        array[:] = abs(values) if name.endswith("_var") else values
    arguments = [name for name in executor.arg_dict if not name.endswith("_label")]
    params = {f"arg:{name}": executor.arg_dict[name] for name in arguments if name not in shapes}
    params |= {f"aux:{name}": array for name, array in executor.aux_dict.items()}
    facts = {
        "title": title,
        "graph": graph,
        "inputs": {name: executor.arg_dict[name].asnumpy().tolist() for name in shapes},
        "arguments": {name: executor.arg_dict[name].shape for name in arguments},
        "states": {name: array.shape for name, array in executor.aux_dict.items()},
        "outputs": symbol.list_outputs(),
    }
    files = {"facts": numpy.frombuffer(json.dumps(facts).encode(), numpy.uint8)}
    files["params"] = saved(params)
    outputs = executor.forward(is_train=False)
    return files | {name: y.asnumpy() for name, y in zip(facts["outputs"], outputs, strict=True)}


def main() -> None:
    members = {
        f"{number}/{name}": array
        for number, case in enumerate(graphs())
        for name, array in run(*case).items()
    }
    numpy.savez_compressed(DESTINATION, **members)


if __name__ == "__main__":
    main()
