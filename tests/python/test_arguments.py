"""Functions take their arguments as NumPy's do, and refuse the same ones."""

import inspect
import pickle
import pydoc

import numpy
import pytest

import plait
from harness import assert_same, outcome, raised, same_as_numpy

CALLS = """
xp.array([[1, 2.5], [xp.ones(2).sum(), numpy.int8(3)]])
xp.array([m[0], m[1]], dtype="float32", order="F").strides
xp.array([m[0, 0] > 1, True])
xp.array([m.astype("int8")[0, 0], m.astype("int8")[0, 1]])
xp.array([m[0, 2] * 100], "int8")
(loop := [1], loop.extend([loop]), xp.array(loop))
xp.array(3, ndmin=2)
xp.array(2**63)
xp.array(300, "int8")
xp.array([1, [2]])
xp.array("1.5", float)
xp.array(m, copy=None) is m
xp.array([1], copy=False)
xp.asarray(m) is m
xp.asarray(m, "float32", copy=False)
xp.asarray(m.T, order="C").strides
xp.asarray(m, copy="yes")
xp.asarray(m, device="gpu")
xp.asarray(numpy.ones(2, "longlong"), device="cpu")
xp.ascontiguousarray(m[0, 0]).shape
xp.asfortranarray(m).strides
xp.copy(m.T).strides, m.T.copy().strides
m.astype(float, copy=False) is m, m.astype(float) is m
m[:, ::2].astype(float, order="A", copy=False).strides
m.astype("int32", casting="safe")
m.astype("int32", casting="wrong")
m.astype("no such type")
xp.astype(m, xp.float16)
xp.zeros([2, xp.arange(4)[3]], int, "F").strides
xp.zeros(xp.array([2, 1]))
xp.zeros(2.0)
xp.zeros(True)
xp.zeros(-1)
xp.zeros(2**70)
xp.zeros((1,) * 65)
xp.zeros()
xp.zeros(2, shape=2)
xp.zeros(2, colour=1)
xp.zeros(2, float, "C", None)
xp.zeros(2, order=None)
xp.zeros(2, order="X")
xp.zeros(2, order=1)
xp.zeros(**{"".join(["sha", "pe"]): 2})
xp.ones((), bool)
xp.full((2, 2), [1, 2])
xp.full_like([1, 2], 2.5)
xp.ones_like(m, shape=4, dtype="uint8")
xp.zeros_like(3)
xp.ndarray((2, 3), "int8", order="F").strides
xp.arange(3), xp.arange(1, 3), xp.arange(stop=5, step=2), xp.arange(0, 1, 0.25, "float32")
xp.arange()
xp.linspace(0, 1, 3, retstep=True)
xp.linspace(0, 1, 2.5)
xp.eye(2, 3, 1, int)
m.reshape(3, 2), m.reshape([6]), m.reshape(-1, order="F"), xp.reshape([1, 2], shape=(2, 1))
m.reshape()
m.T.reshape(6, copy=False)
m.transpose(), m.transpose(None), m.transpose(1, 0), m.transpose((0, 1)), xp.permute_dims(m)
m.swapaxes(0, -1), xp.moveaxis(m, 0, 1), xp.flip([[1, 2]]), xp.expand_dims(m, (0, 3)).squeeze(0)
m.swapaxes(0, 2)
m.ravel("F"), m.flatten(), xp.broadcast_to(1, 2)
xp.real(1 + 2j), xp.imag([1j]), xp.real(m), m.conj()
m.view("int64"), m.view().shape
m.sum(0, "float32"), m.sum((0, 1), keepdims=True), xp.prod([[1, 2]], 1), xp.sum(3)
m.sum(where=[True, False, True], initial=1), m.max(1, initial=numpy.float32(4))
m.sum(axis=2)
m.sum(axis=(0, 0))
m.sum(axis=1.0)
m.sum(0, out=[0, 0, 0])
m.mean(1), m.var(ddof=1), xp.std(m, 0, correction=1), m.any(0), m.all(), m.min(0)
xp.var(m, ddof=1, correction=1)
m.argmax(), m.argmin(1, keepdims=True), xp.argmax([1, 3, 2])
m.argmax((0, 1))
xp.where([True, False, True], m, 0), xp.where(m > 1, 1, 2.5)
xp.where(m > 1, m)
m.clip(1, 4), m.clip(max=2), xp.clip(m, None, 3), xp.clip(m, min=[1, 2, 3]), xp.clip(m, None, None)
m.astype("uint8").clip(-5, 300), m.astype("int8").clip(2, 2**70)
m.astype("uint8").clip(300, 400)
(m / 3).round(2), xp.round(2.5), xp.round([14, 25], -1)
xp.dot([1, 2], m), m.dot(2), xp.matmul(m, m.T)
xp.may_share_memory(m, m[1]), xp.may_share_memory(m[0], m[1]), xp.may_share_memory(m, [1])
m.item(4), m.item(-1), m.item(1, 0), m.item((0, 2)), m.T.item(1), m[:1, :1].item()
m.item()
m.item(6)
m.item(0, 0, 0)
m.T.tolist(), m[:0].tolist(), m.T.tobytes(), m.tobytes("F"), m[0, ::2].tobytes()
m.fill(2), m
m.fill([1, 2, 3])
xp.add(m, 1, m) is m, m
xp.add(m, 1, out=(m,), where=[True, False, True]) is m, m
xp.add(m, 1, out=(m, m))
xp.add(m, 1, m, out=m)
xp.add(m, 0.5, out=xp.zeros((2, 3), int))
xp.add(m, 0.5, out=xp.zeros((2, 3), int), casting="unsafe")
xp.add(m, 1, dtype="float32"), xp.add(m, 1, order="F").strides, xp.add(1, 2), xp.sqrt([4, 9])
xp.add(m)
xp.add(x1=m, x2=m)
xp.add.reduce(m), xp.multiply.reduce(m, None), xp.maximum.reduce(m, 1), xp.minimum.reduce([3, 2])
xp.logical_and.reduce(m, 1), xp.logical_or.reduce(m, keepdims=True)
xp.add.__name__, xp.abs.__name__, xp.add.nin, xp.exp.nin, xp.exp.nout, repr(xp.exp), xp.add.identity
numpy.sum(m, 1), numpy.mean(m), numpy.max(m), numpy.reshape(m, 6), numpy.clip(m, 1, 2), numpy.std(m)
m[xp.array(1), numpy.array(2)], m[numpy.int8(1)], m[: xp.arange(3)[1]], m[None, ..., -1]
m[1.0]
m["a"]
m[xp.array(1.0)]
m[2**70]
m[2, 0]
m[0, 0, 0]
m[0.5:]
m.__setitem__(numpy.array([True, False]), [7, 8, 9]), m.__setitem__((m > 8,), -1), m
m.__setitem__((0, 0), "2.5"), m.__setitem__(1, range(3)), m
m.astype("int8").__setitem__(0, [1, 2, 300])
m.astype("int8").__setitem__((0, 0), 1j)
m[[1, 0], 1:], m[m > 1], m[True]
m.__setitem__(m > 2, [7, 8, 9]), m.__setitem__(([0], [0]), 4), m
xp.where(m > 2)
xp.linspace([0, 1], 2, 3)
""".strip().splitlines()


@pytest.mark.parametrize("call", CALLS)
@same_as_numpy(ulps=2)
def test_call_gives_what_numpy_gives(xp, call):
    return [outcome(eval, call, {"xp": xp, "numpy": numpy, "m": xp.arange(6.0).reshape(2, 3)})]


FOR_NUMPY = """
xp.ldexp.at(m, 0, 1), m
numpy.add(m, 4, signature="dd->d"), xp.add.outer(m[0], m[1].astype(object)).tolist()
xp.array(["a", "b"]).tolist(), xp.zeros(1, object).tolist(), m.astype(str).tolist()
(m.astype(int) * numpy.timedelta64(1, "s")).astype(int)
m.astype(">f4").tobytes()
float(m[0, 1] + __import__("fractions").Fraction(1, 2))
""".strip().splitlines()


@pytest.mark.parametrize("call", FOR_NUMPY)
def test_what_is_not_native_goes_to_numpy_if_that_is_allowed(call, monkeypatch):
    def run(xp):
        return eval(call, {"xp": xp, "numpy": numpy, "m": xp.arange(6.0).reshape(2, 3)})

    assert raised(run, plait) is NotImplementedError
    monkeypatch.setenv("PLAIT_FALLBACK", "allow")
    assert_same(run(plait), run(numpy))


def test_errors_name_the_offending_argument():
    with pytest.raises(TypeError, match=r"zeros\(\) got an unexpected keyword argument 'colour'"):
        plait.zeros(2, colour=1)
    with pytest.raises(ValueError, match="not 'X'"):
        plait.zeros(2, order="X")
    with pytest.raises(MemoryError):
        plait.empty(2**58)


def test_every_function_and_method_has_a_signature_and_a_docstring():
    members = [*vars(plait.ndarray).values(), *vars(plait._core).values()]
    functions = [f for f in members if inspect.isbuiltin(f) or type(f) is type(list.append)]
    assert plait.zeros in functions and plait.ndarray.sum in functions
    for function in functions:
        if function.__name__ not in ("__array_ufunc__", "__new__"):
            assert inspect.signature(function).parameters and function.__doc__, function
    assert "axis=None" in pydoc.render_doc(plait.sum)
    assert plait.add.__doc__.startswith("add(x1, x2, /, out=None")


@pytest.mark.parametrize("name", ["add", "abs", "sum", "zeros", "ndarray"])
def test_functions_pickle_by_name(name):
    assert pickle.loads(pickle.dumps(getattr(plait, name))) is getattr(plait, name)
