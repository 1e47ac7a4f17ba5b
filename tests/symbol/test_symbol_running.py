"""Running symbols, and inferring their shapes and dtypes."""

import inspect
import random
from pathlib import Path

import numpy
import pytest

import plait
from harness import LARGE, assert_same, ramp, run_python
from plait import sym
from plait.sym._building import node


def network():
    net = sym.op("conv2d", sym.var("data"), name="c", out_channels=8, kernel_size=(3, 5), groups=2)
    net = plait.nn.max_pool2d(plait.nn.relu(sym.op("batch_norm", net, name="n")), 2)
    net = sym.op("layer_norm", net.reshape(plait.size(net, 0), -1), name="l")
    return sym.op("linear", net, name="f", out_features=10)


WEIGHTS = [(8, 2, 3, 5), (8,), (8,), (8,), (96,), (96,), (10, 96), (10,)]


def test_a_graph_fuses_into_one_loop():
    x = plait.asarray(ramp(numpy, LARGE).copy())
    with plait.profile() as profile:
        [total] = sym.parse("sum(tanh(2 * x + 1) * x)").eval(x=x.copy())
        got = float(total)
    assert len([kernel for kernel in profile.kernels if "tanh" in kernel.name]) == 1
    assert not [kernel for kernel in profile.kernels if kernel.bytes_written > 8]
    x = numpy.asarray(x)
    assert got == pytest.approx((numpy.tanh(2 * x + 1) * x).sum())


def test_a_bound_symbol_works_under_every_transform():
    y = sym.parse("sum(tanh(x @ w))") * numpy.array(2.0)
    x, w = ramp(numpy, 5, 3), ramp(numpy, 3, 2, step=11)
    gradient = plait.grad(lambda params: y.bind(params)(x=x)[0])
    for function in (gradient, plait.jit(gradient)):
        got = function({"w": plait.array(w)})["w"]
        assert_same(got, 2 * x.T @ (1 - numpy.tanh(x @ w) ** 2), rtol=1e-12)

    weights = plait.array(w)
    run = plait.jit(y.bind({"w": weights}))
    run(x=plait.array(x))
    weights *= 3
    assert float(run(x=plait.array(x))[0]) == pytest.approx(2 * numpy.tanh(x @ w * 3).sum())
    [rows] = plait.vmap(y.bind(w=w))(plait.array(x))
    assert_same(rows, 2 * numpy.tanh(x @ w).sum(1), rtol=1e-12)


def test_training_updates_auxiliary_states_in_place():
    mean, variance = plait.zeros(2), plait.ones(2)
    norm = sym.op("batch_norm", name="n", weight=None, bias=None, training=True, momentum=0.5)
    norm.bind(n_running_mean=mean, n_running_var=variance)([[0.0, 4.0], [2.0, 8.0]])
    assert (mean.tolist(), variance.tolist()) == ([0.5, 3.0], [1.5, 4.5])


def test_a_constant_is_changed_neither_through_its_source_nor_through_a_result():
    source = plait.ones(LARGE)
    y = sym.op("flip", source)
    source[0] = 5
    y.eval()[0][...] = 7
    assert float(y.eval()[0].sum()) == LARGE


def test_inputs_are_checked_against_their_declarations():
    y = sym.var("x", (None, 2), "float32") + sym.var("n", dtype="int32")
    assert y.eval(x=[[1.0, 2.0]], n=1, unused=0)[0].shape == (1, 2)
    assert sym.var("x", dtype="float32").eval(x=[1.0])[0].dtype == "float32"
    with pytest.raises(ValueError, match=r'"x" has shape \(None, 2\), but was given \(3,\)'):
        y.eval(x=[1, 2, 3], n=1)
    with pytest.raises(TypeError, match='"n" is int32, but was given float64'):
        y.eval(x=[[1, 2]], n=0.5)
    with pytest.raises(ValueError, match='no array was given for "x", "n"'):
        y.eval()
    with pytest.raises(ValueError, match='no argument "z"'):
        y.bind(n=1)(x=[[1, 2]], z=0)


def test_a_conflict_names_the_node_its_operation_and_the_shapes():
    y = sym.op("matmul", sym.var("a"), sym.var("b"), name="dense")
    message = r'node "dense" \(matmul\), given a = \w+ \(2, 3\) and b = \w+ \(4, 5\)'
    with pytest.raises(ValueError, match=message):
        y.infer_shape(a=(2, 3), b=(4, 5))
    with pytest.raises(ValueError, match=message):
        y.eval(a=plait.ones((2, 3)), b=plait.ones((4, 5)))
    with pytest.raises(ValueError, match=r"both shape \(3,\) and \(2,\)"):
        sym.var("x", 2).infer_shape(x=3)


def test_an_operations_error_keeps_its_type():
    with pytest.raises(numpy.linalg.LinAlgError, match=r"\(inv\)"):
        sym.parse("inv(x)").eval(x=plait.zeros((2, 2)))
    with pytest.raises(IndexError, match=r"\(index\)"):
        sym.var("x")[5, ...].eval(x=[1])
    with pytest.raises(TypeError, match=r"\(sum\)"):
        sym.op("sum", sym.var("x"), axis="rows").eval(x=[1])
    with pytest.raises(ValueError, match="gave 3 outputs, not 2"):
        sym.op("unstack", sym.var("x"), 0, num_outputs=2).eval(x=[1, 2, 3])


def test_weights_are_deduced_from_the_data():
    net = network()
    arguments, outputs, states = net.infer_shape(data=(7, 4, 10, 10))
    assert (arguments[1:], outputs, states) == (WEIGHTS, [(7, 10)], [(8,), (8,)])
    names = net.list_arguments() + net.list_auxiliary_states()
    arrays = dict(zip(names, map(plait.ones, arguments + states), strict=True))
    assert net.eval(**arrays)[0].shape == (7, 10)


def test_a_weight_is_deduced_though_something_reads_it_before_its_layer():
    w = sym.var("w")
    y = (w * w).sum(0) + sym.op("linear", sym.var("x", (5, 3)), w, sym.var("b", 3))
    assert y.infer_shape()[:2] == ([(3, 3), (5, 3), (3,)], [(5, 3)])


def test_partial_inference_finds_what_it_can():
    net = network()
    assert net.infer_shape_partial(data=(None, 4, 10, 10))[:2] == (
        [(None, 4, 10, 10), *WEIGHTS],
        [(None, 10)],
    )
    assert net.infer_shape_partial()[0][:2] == [None, (8, None, 3, 5)]
    x = sym.var("x", (None, 6))
    parts = sym.group([x[:5], x.reshape(-1, 3), x.T @ x, x @ sym.var("w", (None, 2))])
    assert parts.infer_shape_partial()[1] == [(None, 6), (None, 3), (6, 6), (None, 2)]
    with pytest.raises(ValueError, match="cannot infer the shape of 'data', 'c_weight'"):
        net.infer_shape()
    with pytest.raises(ValueError, match="depends on the values"):
        plait.flatnonzero(x).infer_shape(x=(2, 6))


@pytest.mark.parametrize(
    ("program", "shape"),
    [
        ("x[:2]", (None, 2)),
        ("x[200:]", (None, 2)),
        ("x[::1000]", (None, 2)),
        ("x.diagonal()", (None,)),
        ("x.squeeze()", None),
        ("x.reshape(plait.size(y), -1)", (None, None)),
        ("x + y[:, None]", (None, 2)),
        ("sym.var('z', (None,) * 5).sum(0)", (None,) * 4),
    ],
)
def test_a_size_that_is_fixed_only_for_some_inputs_is_free(program, shape):
    x, y = sym.var("x", (None, 2)), sym.var("y", (None,))
    symbol = eval(program, {"plait": plait, "sym": sym, "x": x, "y": y})
    assert symbol.infer_shape_partial()[1] == [shape]


@pytest.mark.parametrize(
    ("formula", "shape"),
    [
        ("inv(eye(1000000))", (10**6, 10**6)),
        ("det(ones((1000, 1)) * arange(0, 1000, 1))", ()),
        ("concatenate([x, zeros_like(x)])", (2 * 10**6, 10**6)),
        ("conv2d(ones((1, 1, 1, 1)), ones((1, 1, 2, 2)), padding=500000)", (1, 1, 10**6, 10**6)),
        ("repeat(ones(2), arange(0, 2, 1) * 10 ** 12)", None),
        ("index(x, [arange(0, 1000000, 1) < 5])", None),
        ("flatnonzero(arange(0, 1000, 1) < 5)", (5,)),
    ],
)
def test_inference_computes_only_small_constants(formula, shape):
    y = sym.parse(formula)
    given = dict.fromkeys(y.list_arguments(), (10**6, 10**6))
    with plait.profile() as profile:
        assert y.infer_shape_partial(**given)[1] == [shape]
    assert sum(kernel.bytes_written for kernel in profile.kernels) < 100_000


def test_arithmetic_on_sizes_in_a_formula_keeps_the_dtype():
    assert sym.parse("x / (size(x) - 1)").infer_type(x="float32")[1] == ["float32"]


def test_dtypes_are_inferred_without_shapes():
    arguments, outputs, states = network().infer_type(data="float16")
    assert set(arguments + outputs + states) == {numpy.dtype("float16")}
    assert sym.parse("x + y").infer_type("int8", "uint8")[1] == ["int16"]
    assert sym.parse("x + y").infer_type_partial() == ([None, None], [None], [])
    with pytest.raises(TypeError, match=r"\(bitwise_and\)"):
        sym.parse("x & x").infer_type(x=float)


def test_an_undeclared_input_may_be_indices():
    rows = plait.take(sym.var("table"), sym.var("ids") + 1, axis=0)
    assert rows.infer_shape(table=(50, 4), ids=(2, 3))[1] == [(2, 3, 4)]
    loss = plait.nn.cross_entropy(sym.var("scores"), sym.var("labels"))
    assert loss.infer_shape(scores=(6, 3), labels=(6,))[1] == [()]


def test_inference_computes_nothing_and_draws_nothing():
    x = sym.var("x")
    y = plait.nn.dropout(plait.linalg.cholesky(plait.sort(x @ x.T)))
    plait.nn.seed(1)
    want = plait.nn.dropout(plait.ones(50)).tolist()
    plait.nn.seed(1)
    with plait.profile() as profile:
        assert y.infer_shape(x=(20_000, 20_000))[1] == [(20_000, 20_000)]
    assert not profile.kernels
    assert plait.nn.dropout(plait.ones(50)).tolist() == want


OPTIONS = [None, 0, 1, -1, 2, True, 0.5, [1, 0], [2, 2], [-1], "float32", "same", "..."]
SHAPES = [(), (0, 2), (2,), (2, 2), (2, 2), (2, 2, 2), (2, 2, 2, 2), (70, 70)]


def random_call(rng, name, parameters):
    """A node with arguments that are of the right kinds, though often wrong, and its arrays."""
    arrays, shape = {}, rng.choice(SHAPES)

    def array():
        dtype = rng.choice(["float32", "float32", "float64", "int64", "bool", "complex64"])
        own = shape if rng.random() < 0.7 else rng.choice(SHAPES)
        arrays[f"x{len(arrays)}"] = plait.ones(own, dtype)
        return sym.var(f"x{len(arrays) - 1}")

    def argument(kind):
        if kind.startswith("list[Array"):
            return [array(), array()]
        return array() if kind.startswith("Array") else rng.choice(OPTIONS)

    given = [p for p in parameters if p.default is p.empty or rng.random() < 0.3]
    return node(name, (), {p.name: argument(p.annotation) for p in given}), arrays


def test_inference_agrees_with_running_for_every_operation():
    rng, compared = random.Random(0), set()
    names = [
        line.split()[0]
        for line in Path(__file__).with_name("operations.txt").read_text().splitlines()
    ]
    for name in names:
        parameters = inspect.signature(plait.ffi.get_function(f"op.{name}")).parameters.values()
        for _ in range(12):
            try:
                y, arrays = random_call(rng, name, parameters)
                shapes = y.infer_shape_partial(**arrays)[1]
                outputs = y.eval(**arrays)
            except (ValueError, TypeError, IndexError, OverflowError, ZeroDivisionError):
                continue
            if None not in shapes:
                assert shapes == [output.shape for output in outputs], y.tojson()
                compared.add(name)
    assert len(compared) > 0.75 * len(names)


def test_a_graph_of_100_000_nodes_needs_no_stack(tmp_path):
    source = f"""
        import threading, plait
        from plait import sym

        def main():
            y = sym.parse("x" + " + 1" * 100_000)(x=-sym.var("z"))
            assert y.infer_shape(z=(5000,))[1] == [(5000,)]
            sym.save({str(tmp_path / "chain")!r}, y)
            y, _ = sym.load({str(tmp_path / "chain")!r})
            print(y.eval(z=plait.ones(5000))[0][0], len(y.get_internals()))

        threading.stack_size(512 << 10)
        threading.Thread(target=main).start()
    """
    assert run_python(source) == "99999.0 100002"
