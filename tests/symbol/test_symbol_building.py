"""Making symbols, composing them and looking at them."""

import copy
import pickle
import shutil
import subprocess
import threading
import xml.etree.ElementTree as ET

import numpy
import pytest

import plait
from harness import assert_same, ramp, run_python
from plait import sym

PROGRAMS = [
    "2 - x / (y + 3) * x ** 2 // 0.5 % 3",
    "(x < y) | ~(x >= 0.5) ^ (x != y) & (1 == x)",
    "-abs(+x) @ y.T",
    "numpy.arange(4.0) + x * numpy.float64(2) - [1, 2, 3, 4]",
    "x * 1j + y",
    "xp.where(x > 0.3, 2 - 1j, x * 2**70)",
    "x / (xp.size(x, 0) - 1) * -xp.size(x) ** 0.5",
    "xp.arange(5.0)[x.argmax(0), None] + xp.arange(9.0)[1 : xp.size(x, 1) + 1]",
    "xp.tanh(x) + xp.maximum(x, 0) + xp.arctan2(1, y) + numpy.exp(x)",
    "xp.where(x > 0.3, x, 0) + xp.clip(x, 0.2, y) + x.clip(max=0.5) + xp.clip(x, 0.1, None)",
    "x.sum(0) + xp.mean(y, axis=(0,), keepdims=True) + x.std(ddof=1) + numpy.max(x, 0)",
    "x.sum(dtype=float)",
    "x.argmax(1).astype('int8')",
    "x.reshape(2, -1).transpose(1, 0).T.mT.ravel()[::-2]",
    "x.reshape(xp.size(x, 1), -1)",
    "xp.reshape(x, (xp.size(x, 1), -1))",
    "xp.zeros((xp.size(x, 0), 2)) + xp.arange(xp.size(x, 0))[:, None]",
    "x / xp.size(x)",
    "x[1:, None, ..., ::2]",
    "x[0, ...] + x[-1, 2] + x[:, [3, 0, 0, 1]]",
    "x[y > 0.4]",
    "x[x.argmin(0), : xp.size(y, 0)]",
    "xp.concatenate([x, y, numpy.ones((1, 4), 'float32')]) + xp.vstack([x, y, x[:1]])",
    "xp.concatenate([x, y], axis=None)",
    "xp.stack((x, y), axis=-1)",
    "xp.split(x, 2, axis=1)[1] + xp.split(y, [1, 3], 1)[1]",
    "xp.sort(x, axis=None)",
    "xp.searchsorted(xp.sort(x[0, ...]), x, side='right')",
    "xp.take(x, [2, 0], axis=1) + xp.repeat(y[:, :1], 2, 1) + xp.take(x, 1)",
    "xp.cumsum(x, 1) + xp.flip(xp.tril(y, 1)) + xp.trace(x) + xp.asarray(x, 'float32').copy()",
    "xp.outer(x, y)",
    "xp.ones((2, 3)).dot(x) + xp.arange(2.0).take((x > 0.5).astype(int))[:2]",
    "xp.diff(x, 2)",
    "xp.full_like(x, 3) + xp.zeros_like(x, dtype=int)",
    "xp.linalg.solve(x @ x.T + numpy.eye(3), y) + xp.linalg.norm(x, axis=0)",
    "xp.linalg.slogdet(x @ y.T + numpy.eye(3))[1]",
]


@pytest.mark.parametrize("program", PROGRAMS)
def test_functions_and_operators_on_symbols_mean_what_they_do_in_numpy(program):
    arrays = {"x": ramp(numpy, 3, 4, dtype="float32"), "y": ramp(numpy, 3, 4, step=91) / 2}
    want = numpy.asarray(eval(program, {"xp": numpy, "numpy": numpy, **arrays}))
    y = eval(program, {"xp": plait, "numpy": numpy, "x": sym.var("x"), "y": sym.var("y")})
    for symbol in (y, sym.fromjson(y.tojson())):
        [got] = symbol.eval(**arrays)
        numpy.testing.assert_allclose(got, want, rtol=1e-5, atol=1e-6, strict=True)

    used = {name: arrays[name] for name in y.list_arguments()}
    assert y.infer_type(**{name: a.dtype for name, a in used.items()})[1] == [want.dtype]
    shapes = y.infer_shape_partial(**{name: a.shape for name, a in used.items()})[1]
    assert shapes == [None if program == "x[y > 0.4]" else want.shape]


def test_layers_and_special_functions_take_symbols():
    def program(x):
        scores = plait.nn.linear(plait.nn.gelu(x), numpy.ones((2, 4))) + plait.special.erf(x)[:, :2]
        return plait.nn.softmax(plait.stop_gradient(scores), axis=0)

    x = ramp(plait, 3, 4)
    assert_same(program(sym.var("x")).eval(x=x)[0], numpy.asarray(program(x)))


@pytest.mark.parametrize(
    ("program", "error", "message"),
    [
        ("plait.cov(x)", TypeError, "cov doesn't take symbols"),
        ("plait.pad(x, 1, 'mean')", TypeError, "doesn't take mode 'mean'"),
        ("plait.median(x, out=x)", TypeError, "median of a symbol doesn't take"),
        ("plait.einsum('ij->k', x)", ValueError, "no subscripts"),
        ("plait.einsum('i->i', x).infer_shape(x=(2, 2))", ValueError, "transpose"),
        ("plait.ones(2).__setitem__(0, x)", TypeError, "doesn't take symbols"),
        ("range(x)", TypeError, "no values"),
        ("sym.var('x' * 4097)", ValueError, "limit is 4096 bytes"),
        ("(sym.var('x', (), 'f4') + sym.var('x', (), 'f8')).eval(x=1)", ValueError, "be both"),
        ("plait.add(x, 1, out=plait.ones(2))", TypeError, "can't write"),
        ("plait.sum(x, where=False)", TypeError, "doesn't take this where"),
        ("bool(x > 0)", TypeError, "neither true nor false"),
        ("numpy.asarray(x)", TypeError, "no values"),
        ("x.shape", AttributeError, "no fixed shape"),
        ("x + 'one'", TypeError, "unsupported operand"),
        ("x[1]", IndexError, r"x\[1, \.\.\.\]"),
        ("x[0.5]", IndexError, "only integers"),
        ("sym.group([x, x]) + 1", TypeError, "2 outputs"),
        ("sym.group([])", ValueError, "at least one"),
        ("sym.var('')", ValueError, "empty"),
        ("sym.var('x', shape=(-1,))", ValueError, "None"),
        ("sym.var('x', dtype=str)", TypeError, "dtype"),
        ("sym.op('nonsense')", ValueError, 'unknown operation "nonsense"'),
        ("sym.op('assign')", ValueError, "unknown operation"),
        ("sym.op('conv2d', strides=2)", TypeError, "it takes input, weight, bias, stride"),
        ("sym.op('reshape')", TypeError, '"shape" is missing'),
        ("sym.op('sum', axis=print)", TypeError, "can't be"),
        ("sym.op('linear', x, x, out_features=2)", TypeError, "is given"),
        ("plait.unstack(x)", TypeError, "num_outputs"),
        ("x(y=x)", ValueError, 'no argument "y"; it has "x"'),
        ("x(x, x=x)", TypeError, "not both"),
        ("x(x, x)", TypeError, "1 arguments"),
        ("x(x=plait.ones(2))", TypeError, "eval or bind"),
        ("x.with_attr(rate=1)", ValueError, "strings"),
    ],
)
def test_a_mistake_is_explained(program, error, message):
    with pytest.raises(error, match=message):
        eval(program, {"plait": plait, "numpy": numpy, "sym": sym, "x": sym.var("x")})


def test_open_inputs_become_variables_named_after_the_node():
    assert sym.op("conv2d", name="c1", stride=2).list_arguments() == [
        *("c1_input", "c1_weight", "c1_bias")
    ]
    assert sym.op("linear", sym.var("x"), name="f", bias=None).list_arguments() == ["x", "f_weight"]
    norm = sym.op("batch_norm", name="n")(input=sym.var("x"))
    assert norm.list_arguments() == ["x", "n_weight", "n_bias"]
    assert norm.list_auxiliary_states() == ["n_running_mean", "n_running_var"]


def test_composition_replaces_all_at_once_and_leaves_the_original():
    a, b = sym.var("a"), sym.var("b")
    y = a - b
    before = y.tojson()
    assert y(b, a).eval(a=1, b=10) == y(a=b, b=a).eval(a=1, b=10) == [9]
    assert y(b=y).eval(a=1, b=10) == [10]
    assert y(a=b * 2, name="other").name == "other"
    assert y.tojson() == before


def test_variables_of_one_name_are_one_input():
    y = sym.var("x") * sym.parse("x + 1")
    assert y.list_arguments() == ["x"]
    assert y(x=sym.var("z")).eval(z=3) == [12]


def test_outputs_and_internals_are_selected_by_position_and_name():
    halves = sym.op("split", sym.var("x"), 2, 0, name="halves")
    both = sym.group([sym.op("add", *halves, name="total"), halves])
    assert both.list_outputs() == ["total_output", "halves_output0", "halves_output1"]
    assert (both.name, both[0].name, len(both), len(both[1:])) == (None, "total", 3, 2)
    assert both[-1].eval(x=[1, 2]) == both["halves_output1"].eval(x=[1, 2]) == [2]
    inner = both[0].get_internals()
    assert inner.list_outputs() == ["x", "halves_output0", "halves_output1", "total_output"]
    assert plait.concatenate(inner["halves"][::-1]).eval(x=[1, 2])[0].tolist() == [2, 1]
    with pytest.raises(ValueError, match="no output is named"):
        inner["nothing"]


def test_automatic_names_are_new_even_beside_a_loaded_graph():
    source = """
        from plait import sym
        first = sym.op("linear")
        loaded = sym.fromjson(first.tojson().replace("linear0", "linear7"))
        with sym.Prefix("a_"), sym.Prefix("b_"):
            inner = sym.op("linear", sym.op("linear", sym.var("x"), name="f", bias=None), bias=None)
        print(first.name, sym.op("linear").name, *inner.list_arguments())
    """
    assert run_python(source) == "linear0 linear8 x a_b_f_weight a_b_linear0_weight"


def test_attributes_come_from_scopes_of_the_same_thread():
    elsewhere = []
    with sym.AttrScope(group="head", rate="1"), sym.AttrScope(rate="2"):
        x = sym.var("x", attr={"group": "data"})
        y = sym.op("linear", x, name="f")
        thread = threading.Thread(target=lambda: elsewhere.append(sym.var("z")))
        thread.start()
        thread.join()
    assert x.list_attr() == {"group": "data", "rate": "2"}
    assert (
        y.list_attr() == y.get_internals()["f_bias"].list_attr() == {"group": "head", "rate": "2"}
    )
    assert elsewhere[0].list_attr() == (-y).list_attr() == {}
    assert (y.with_attr(rate="3").attr("rate"), y.attr("rate"), y.attr("none")) == ("3", "2", None)


@plait.ffi.register_object("test.Net")
class Net(sym.Symbol):
    def __init__(self, symbol, notes):
        super().__init__(symbol)
        self.notes = notes


@pytest.mark.parametrize(
    "derive",
    [
        copy.copy,
        copy.deepcopy,
        lambda net: pickle.loads(pickle.dumps(net)),
        lambda net: net(x=sym.var("x")),
        lambda net: net.with_attr(a="b")[0],
    ],
)
def test_a_subclass_is_kept(derive):
    made = derive(Net(sym.parse("x + 1"), ["a note"]))
    assert (type(made), made.notes, made.eval(x=1)) == (Net, ["a note"], [2])


def test_a_summary_has_shapes_and_counts_a_shared_weight_once():
    layer = sym.op("linear", name="f", out_features=3)
    rows = [line.split() for line in layer(layer(sym.var("x"))).summary(x=(5, 3)).splitlines()]
    assert rows[1:] == [
        ["x", "input", "(5,", "3)"],
        ["f", "linear", "(5,", "3)", "12", "x"],
        ["f", "linear", "(5,", "3)", "0", "f"],
        ["Parameters:", "12"],
    ]


def test_names_stay_text_in_every_form():
    name = '"]; evil [label="<b>&amp;\\N\n\x00é'
    y = sym.op("tanh", sym.var(name), name=name, attr={name: name})
    again = sym.fromjson(y.tojson())
    assert (again.name, again.list_attr()) == (name, {name: name})

    shown = name.replace("\n", "\ufffd").replace("\x00", "\ufffd")
    texts = ET.fromstring(y._repr_svg_()).iter("{http://www.w3.org/2000/svg}text")
    assert [element.text for element in texts] == [shown, shown, "tanh"]
    assert 'n0 [label="\\"]; evil [label=\\"<b>&amp;amp;\\\\N\ufffd\ufffdé",' in y.to_dot()
    assert len(y.to_dot().splitlines()) == 6


AWKWARD_NAMES = ['"]; a -> b [label="\\', "<script>&#0;", "a\uffff\ufffe\x9b", "&" * 4096, "模型"]


@pytest.mark.parametrize("name", AWKWARD_NAMES, ids=range(len(AWKWARD_NAMES)))
def test_a_picture_is_well_formed_whatever_the_names(name):
    y = sym.op("tanh", sym.var(name), name=name)
    assert len(ET.fromstring(y._repr_svg_()).findall("{*}rect")) == 2
    if shutil.which("dot") is not None:
        drawn = subprocess.check_output(["dot", "-Tsvg"], input=y.to_dot().encode())
        kinds = [part.get("class") for part in ET.fromstring(drawn).findall("{*}g/{*}g")]
        assert sorted(kinds) == ["edge", "node", "node"]


def test_an_edge_that_skips_rows_passes_beside_their_boxes():
    x = sym.var("x")
    picture = ET.fromstring((sym.op("tanh", -x, name="a long name" * 5) + x)._repr_svg_())
    ends = [int(box.get("x")) + int(box.get("width")) for box in picture.findall("{*}rect")]
    [way] = [path.get("d") for path in picture.findall("{*}path") if "V" in path.get("d")]
    assert max(ends) < int(way.partition("V")[0].split()[-2]) < int(picture.get("width"))
