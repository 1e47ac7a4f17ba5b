"""The registry's transforms and indexing, as a C program reaches them: by name, on plain values."""

import pytest

import plait


def call(name, *arguments):
    return plait.ffi.get_function(name)(*arguments)


def test_grad_follows_trees_and_takes_numbers():
    def f(tree, label, scale):
        return (tree["w"] * tree["more"][0]).sum() * scale, label

    tree = {"w": plait.array([1.0, 2.0]), "more": (3.0, None)}
    (by_tree, by_scale), label = call("transform.grad", f, [0, -1], True)(tree, "aux", 2.0)
    assert by_tree["w"].tolist() == [6, 6]
    assert by_tree["more"] == (6, None)
    assert (by_scale, label) == (9, "aux")


def test_a_cotangent_is_matched_by_key():
    _, pullback = call("transform.vjp", lambda x: {"a": 2 * x, "b": 3 * x}, [1.0])
    assert pullback({"b": 10.0, "a": 1.0}) == (32,)
    with pytest.raises(ValueError, match="cotangent's tree differs"):
        pullback({"a": 1.0, "c": 1.0})
    with pytest.raises(TypeError, match="takes 1 argument"):
        pullback()


def test_jit_traces_again_only_when_what_is_no_array_changes():
    traced = []

    def f(x, *static):
        traced.append(static)
        return x + len(static)

    jitted = call("transform.jit", f)
    distinct = [(), (1,), (1.0,), (True,), ("a",), (b"a",), ([1],), ((1,),), ({"a": 1},), (None,)]
    for turn, static in enumerate(distinct * 2):
        assert jitted(plait.full(2, turn), *static).tolist() == [turn + len(static)] * 2
    assert traced == distinct


def nested(depth):
    return [nested(depth - 1)] if depth else 1.0


X = plait.ones((2, 3))


@pytest.mark.parametrize(
    ("error", "text", "name", "given", "arguments"),
    [
        (TypeError, "scalar output.*shape \\(2, 3\\)", "grad", (plait.sin,), (X,)),
        (TypeError, "int64", "grad", (plait.sin,), (1,)),
        (TypeError, "inputs must be arrays.*str", "grad", (plait.sin,), ("x",)),
        (TypeError, "argnums has 1, but there are 1", "grad", (plait.sin, 1), (X,)),
        (ValueError, "twice", "grad", (plait.sin, [0, -1]), (X,)),
        (TypeError, "must return a pair", "value_and_grad", (plait.sum, 0, True), (X,)),
        (ValueError, "nest only", "grad", (len,), (nested(201),)),
        (ValueError, "2 entries", "vmap", (plait.sin, [0, 0]), (X,)),
        (ValueError, "at least one", "vmap", (plait.sin, [None]), (X,)),
        (ValueError, "vmap: axis 2", "vmap", (plait.sin, 2), (X,)),
        (ValueError, "vmap: axis -3", "vmap", (plait.sin, 0, -3), (X,)),
        (ValueError, "differ in length", "vmap", (plait.add, [0, 1]), (X, X)),
        (TypeError, "jit can't return", "jit", (lambda x: object(),), (X,)),
    ],
)
def test_a_misused_transform_says_why(error, text, name, given, arguments):
    with pytest.raises(error, match=text):
        call(f"transform.{name}", *given)(*arguments)


def test_an_index_is_a_list_of_plain_values():
    x = plait.arange(6).reshape(2, 3)
    assert call("op.index", x, [None, "...", [None, None, -2]]).tolist() == [[[2, 0], [5, 3]]]
    assert call("op.index", x, [[None, None, -(2**63)]]).tolist() == [[3, 4, 5]]
    for key in (1.5, "x", [1, 2], True, 2**63, x.sum() / 2):
        with pytest.raises(IndexError):
            call("op.index", x, [key])
    with pytest.raises(ValueError, match="step cannot be zero"):
        call("array.set", x, [[0, 1, 0]], 1)
    with pytest.raises(ValueError, match="'sin' is not"):
        call("array.update", x, "sin", 1)
