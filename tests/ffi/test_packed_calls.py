"""Values, arrays and callbacks between Python and C++."""

import ctypes
import enum
import inspect
import pickle
import pydoc
from pathlib import Path

import numpy
import pytest

import plait
from building import build, output_of
from harness import assert_same

SCALE = "scale(x: int32, factor: float = 2.0) -> float: "


@pytest.mark.parametrize(
    "value",
    [
        *(None, True, -(2**63), 2**64 - 1, -0.0, float("inf"), "", "naïve\0☃", b"\xff\0"),
        *([1, [2.5, "a"]], (1, (None,)), {"b": [1], 2: {}, (3, "c"): b""}, numpy.dtype("uint16")),
    ],
    ids=ascii,
)
def test_a_plain_value_comes_back_equal(plugin, value):
    assert repr(plugin.echo(value)) == repr(value)
    assert repr(plugin.call(lambda x: x, value)) == repr(value)


@pytest.mark.parametrize(
    "value",
    [
        *(object(), {1}, 1j, 10**30, len, lambda: 0, ValueError(), numpy.integer, bytearray(1)),
        *(plait.ones(2), numpy.ones(2), numpy.array(["a"]), numpy.ma.ones(2), numpy.dtype("U3")),
    ],
    ids=lambda value: type(value).__name__,
)
def test_any_other_object_comes_back_as_itself(plugin, value):
    assert plugin.echo(value) is value
    assert plugin.echo({"key": [value]})["key"][0] is value


def test_other_kinds_of_number_pass_for_pythons(plugin):
    three = enum.IntEnum("Number", {"three": 3}).three
    for x in (three, numpy.uint8(3), plait.arange(5)[3], plait.arange(3).sum()):
        assert plugin.scale(x, numpy.float32(0.5)) == 1.5
    assert plugin.scale(1, 10**30) == 1e30
    assert plugin.scale(1, plait.ones(4).sum()) == 4
    assert plugin.echo(numpy.True_) is True


def test_pointers_and_dtypes_cross(plugin):
    assert plugin.echo(ctypes.c_void_p(2**40)).value == 2**40
    assert plugin.echo(ctypes.c_void_p()).value is None
    assert plugin.describe(numpy.float32) == "dtype float32"
    assert plugin.parse_dtype("bool") == numpy.dtype(bool)
    assert plugin.parse_dtype("int8x4") == "int8x4"
    with pytest.raises(ValueError, match="'float' is not a dtype"):
        plugin.parse_dtype("float")


def test_a_list_that_holds_itself_is_refused(plugin):
    loop = []
    loop.append(loop)
    with pytest.raises(RecursionError):
        plugin.echo(loop)


def test_names_defaults_and_docstrings_reach_python(plugin):
    assert plugin.scale(3) == 6
    assert plugin.scale(factor=10, x=3) == 30
    assert str(inspect.signature(plugin.scale)) == "(x: 'int32', factor: 'float' = 2.0) -> 'float'"
    assert str(inspect.signature(plugin.call)) == "(*arguments) -> 'any'"
    page = pydoc.render_doc(plugin.scale, renderer=pydoc.plaintext)
    assert "scale(x: 'int32', factor: 'float' = 2.0)" in page
    assert "Multiplies x." in page


@pytest.mark.parametrize(
    ("arguments", "keywords", "error", "message"),
    [
        ((1.5,), {}, TypeError, "argument 1 ('x'): expected int32, but got float 1.5"),
        ((1, {2}), {}, TypeError, "argument 2 ('factor'): expected float, but got set"),
        ((2**31,), {}, OverflowError, "argument 1 ('x'): expected int32, but got int 2147483648"),
        ((2**64,), {}, OverflowError, "argument 1 ('x'): expected int32, but got int of 65 bits"),
        ((1, 2, 3), {}, TypeError, "expected 1 to 2 arguments, but got 3"),
        ((), {"factor": 1}, TypeError, "argument 1 ('x') is missing"),
        ((1,), {"x": 1}, TypeError, "argument 1 ('x') is given twice"),
        ((1,), {"y": 1}, TypeError, "there is no parameter named 'y'"),
    ],
)
def test_a_wrong_call_says_what_was_expected(plugin, arguments, keywords, error, message):
    with pytest.raises(error) as caught:
        plugin.scale(*arguments, **keywords)
    assert str(caught.value).startswith(SCALE + message)


def test_functions_pass_both_ways(plugin):
    assert plugin.twice(lambda x: 3 * x, 2) == 18
    assert plugin.twice(plugin.adder(5), 1) == 11
    assert plugin.call(max, *range(20)) == 19
    assert plugin.call_named(lambda a, *, b: a - b, [5, 2], "b") == 3
    assert plugin.echo(plugin.twice) == plugin.twice != plugin.echo


def test_a_python_function_is_found_by_cpp(plugin):
    @plait.ffi.register_function("test.python.negate")
    def negate(x):
        return -x

    assert plugin.call_registered("test.python.negate", 3) == -3
    assert plait.ffi.get_function("test.python.negate") is negate
    assert "test.python.negate" in plait.ffi.list_functions()
    with pytest.raises(ValueError, match="already registered"):
        plait.ffi.register_function("test.python.negate", abs)
    plait.ffi.register_function("test.python.negate", abs, override=True)
    assert plugin.call_registered("test.python.negate", 3) == 3
    with pytest.raises(ValueError, match="no function named"):
        plait.ffi.get_function("test.python.absent")


def test_operations_are_functions_of_the_registry(plugin):
    total = plait.ffi.get_function("op.sum")
    x = numpy.arange(6.0).reshape(2, 3)
    assert_same(total(x, axis=1, keepdims=True), x.sum(axis=1, keepdims=True))
    assert pickle.loads(pickle.dumps(total)) == total
    with pytest.raises(TypeError, match="not registered"):
        pickle.dumps(plugin.echo)


@pytest.mark.parametrize("xp", [plait, numpy], ids=["plait", "numpy"])
def test_a_routine_writes_through_a_strided_view(plugin, xp):
    y = xp.zeros(10_000, "float32") + 1
    before = y + 1
    plugin.axpy(y[::-2], xp.arange(5000, dtype="float32"), 2)
    want = numpy.ones(10_000, "float32")
    want[::-2] += 2 * numpy.arange(5000)
    assert_same(plait.asarray(y), want)
    assert (before == 2).all()


@pytest.mark.parametrize("xp", [plait, numpy], ids=["plait", "numpy"])
def test_elements_that_are_kept_follow_the_array_and_outlive_it(plugin, xp):
    x = xp.array([1.0] * 10_000)
    read = plugin.reader(x)
    x += 1
    del x
    assert read() == (2, 20_000)


def test_an_array_is_lazy_again_after_its_elements_were_read(plugin):
    x = plait.array([1.0] * 10_000)
    plugin.address(x)
    assert not plait._core.is_computed(x + 1)


def test_an_array_that_does_not_fit_is_refused_not_copied(plugin):
    x = numpy.ones(3, "float32")
    for y, given in [
        (numpy.ones(3), "Array[float64] of shape (3,)"),
        (numpy.broadcast_to(x, 3), "read-only Array[float32] of shape (3,)"),
        (x.astype(">f4"), "numpy.ndarray of dtype('>f4')"),
        ([1.0], "list of (float 1.0)"),
    ]:
        with pytest.raises(TypeError) as caught:
            plugin.axpy(y, x, 1)
        assert str(caught.value).endswith(f"expected WritableArray[float32], but got {given}")


def test_an_array_on_an_accelerator_passes_through_but_lends_no_elements(plugin, accelerator):
    x = plait.array([1, 2], "float32", device=accelerator)
    plait.eval(x)
    assert plugin.echo(x) is x
    with pytest.raises(TypeError, match=rf"got Array\[float32\] of shape \(2,\) on {accelerator}"):
        plugin.axpy(x, x, 1)


def test_any_array_with_dlpack_is_passed_without_a_copy(plugin):
    class Foreign:
        def __dlpack__(self, **options):
            return x.__dlpack__(**options)

    x = numpy.ones(3)
    assert plugin.address(x) == plugin.address(Foreign()) == x.ctypes.data


def test_a_pytorch_tensor_is_written_in_place(plugin):
    torch = pytest.importorskip("torch")
    y = torch.ones(3)
    plugin.axpy(y, torch.arange(3.0), 2)
    assert y.tolist() == [1, 3, 5]
    with pytest.raises(TypeError, match="can't be shared"):
        plugin.address(y.requires_grad_())


def test_a_jax_array_is_read_in_place(plugin):
    x = pytest.importorskip("jax.numpy").ones(3)
    assert plugin.address(x) == x.unsafe_buffer_pointer()


def test_an_array_passes_into_tvm_ffi():
    tvm_ffi = pytest.importorskip("tvm_ffi")
    x = plait.arange(3.0) + 1
    numpy.from_dlpack(tvm_ffi.get_global_func("testing.echo")(x))[0] = 7
    assert x.tolist() == [7, 2, 3]


def test_a_function_made_of_operations_fuses(plugin):
    x = plait.asarray(numpy.full(40_000, 2.0).tolist())
    with plait.profile() as profile:
        length = plugin.norm(x + 1)
        assert not profile.kernels
        assert length == 600
    assert sum(kernel.bytes_written for kernel in profile.kernels) < 100


def test_a_function_made_of_operations_is_transformed(plugin):
    x = plait.array([[3.0, 4.0], [5.0, 12.0]])
    assert_same(plait.grad(plugin.norm)(x[0]), numpy.array([0.6, 0.8]), ulps=2)
    assert_same(plait.jit(plait.vmap(plugin.norm))(x), numpy.array([5.0, 13.0]))


def test_a_derivative_is_never_dropped_silently(plugin):
    with pytest.raises(TypeError, match="stop_gradient"):
        plait.grad(lambda x: plugin.address(x) * x.sum())(plait.ones(2))
    with pytest.raises(TypeError, match="stop_gradient"):
        plait.grad(lambda x: plugin.scale(1, x.sum()) * x.sum())(plait.ones(2))


def test_a_call_from_cpp_to_cpp_allocates_nothing(tmp_path):
    program = build(Path(__file__).with_name("allocations.cpp"), tmp_path / "allocations")
    is_counting, allocations = output_of(program).split()
    assert (is_counting, allocations) == ("1", "0")
