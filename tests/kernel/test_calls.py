"""What a kernel is given, and what is refused before it runs."""

import array
import functools

import numpy
import pytest

import plait
from harness import LARGE, assert_same, eager, ramp
from kernel.samples import kernels

C_TYPES = {
    "_Bool": "bool",
    "int8_t": "int8",
    "uint8_t": "uint8",
    "int16_t": "int16",
    "uint16_t": "uint16",
    "int32_t": "int32",
    "uint32_t": "uint32",
    "long long": "int64",
    "size_t": "uint64",
    "float": "float32",
    "double": "float64",
    "float _Complex": "complex64",
    "double _Complex": "complex128",
}
CROWD = numpy.random.default_rng(0).choice(list(C_TYPES), 63).tolist()

both_ways = pytest.mark.parametrize("sync", [False, True], ids=["queued", "sync"])


@functools.cache
def typed_library():
    source = [
        f"{kind} swap_{dtype}({kind}* p, {kind} x) {{ {kind} old = *p; *p = x; return old; }}"
        for kind, dtype in C_TYPES.items()
    ]
    parameters = ", ".join(f"{kind} x{i}" for i, kind in enumerate(CROWD))
    stores = "".join(f"out[{i}] = x{i};" for i in range(len(CROWD)))
    source.append(f"void crowd({parameters}, double _Complex* out) {{ {stores} }}")
    source.append("""
    int64_t add_row_numbers(plait_view_float64* y, const plait_view_int32* steps) {
      for (int64_t i = 0; i < y->shape[0]; ++i)
        for (int64_t j = 0; j < y->shape[1]; ++j)
          y->data[i * y->strides[0] + j * y->strides[1]] += i * steps->data[j * steps->strides[0]];
      return 100 * y->ndim + y->strides[1];
    }""")
    return plait.Library(code="\n".join(source))


def extremes(dtype):
    kind = numpy.dtype(dtype).kind
    if kind in "iu":
        return numpy.iinfo(dtype).min, numpy.iinfo(dtype).max
    return {"b": (False, True), "f": (-0.375, numpy.inf), "c": (1.5 - 2j, -0.25j)}[kind]


@pytest.mark.parametrize("dtype", C_TYPES.values())
def test_each_type_goes_in_and_comes_back(dtype):
    swap = typed_library().get_function(f"swap_{dtype}")
    low, high = extremes(dtype)
    cell = plait.array([low], dtype)
    assert_same(swap(cell, high).result(), low)
    assert_same(swap(cell, numpy.array(low, dtype)[()], sync=True), high)
    assert_same(swap(cell, plait.array(high, dtype), sync=True), low)


def test_arguments_beyond_the_registers_arrive_in_order():
    kinds = [numpy.dtype(C_TYPES[kind]).kind for kind in CROWD]
    values = [
        {"b": True, "u": i, "i": -i, "f": i / 4, "c": complex(i, -i / 2)}[kind]
        for i, kind in enumerate(kinds)
    ]
    out = plait.zeros(len(values), "complex128")
    typed_library().get_function("crowd")(*values, out)
    assert_same(out, numpy.array(values, "complex128"))


@both_ways
@pytest.mark.parametrize("xp", [plait, numpy], ids=["plait", "numpy"])
@pytest.mark.parametrize(
    "view",
    [
        lambda a: a[1],
        lambda a: a.T,
        lambda a: a[::-2, 1::3],
        lambda a: a[:0],
        lambda a: a[1, 2, ...],
    ],
    ids=["row", "transposed", "strided", "empty", "0-d"],
)
def test_a_pointer_gets_any_view_in_c_order_and_writes_reach_its_base(xp, view, sync):
    y, want = ramp(xp, 5, 7, dtype="float32"), ramp(numpy, 5, 7, dtype="float32")
    x = numpy.arange(view(want).size, dtype="float32")
    kernels().axpy(view(y), plait.array(x), 2, x.size, sync=sync)
    view(want)[...] += 2 * x.reshape(view(want).shape)
    assert_same(y, want)


@both_ways
def test_a_view_parameter_gets_shape_and_strides(sync):
    y, want = ramp(plait, 6, 8), ramp(numpy, 6, 8)
    steps = plait.broadcast_to(plait.array(3, "int32"), 3)
    result = typed_library().get_function("add_row_numbers")(y.T[::2, ::-2], steps, sync=sync)
    assert (result if sync else result.result()) == 200 - 16
    want.T[::2, ::-2] += 3 * numpy.arange(4)[:, None]
    assert_same(y, want)


def test_misaligned_memory_is_copied_in_and_back():
    raw = bytearray(8 * 6 + 1)
    y = numpy.frombuffer(raw, "float64", offset=1).reshape(3, 2)
    assert kernels().address(y, sync=True) % 8 == 0
    typed_library().get_function("add_row_numbers")(y, numpy.ones(2, "int32"))
    assert_same(y, numpy.array([[0.0, 0], [1, 1], [2, 2]]))


@both_ways
def test_contiguous_memory_is_not_copied(sync):
    y = plait.zeros(LARGE, "float32")
    before = kernels().address(y, sync=True)
    for _ in range(3):
        kernels().axpy(y, y, 1, y.size, sync=sync)
    assert numpy.asarray(y).ctypes.data == before


@both_ways
@pytest.mark.parametrize("step", [1, 2])
def test_one_view_may_be_given_twice(step, sync):
    y = plait.arange(8, dtype="float32")
    kernels().axpy(y[::step], y[::step], 2, 8 // step, sync=sync)
    want = numpy.arange(8, dtype="float32")
    want[::step] *= 3
    assert_same(y, want)


class Lender:
    """Another library's array, which has only DLPack."""

    def __init__(self, values, place=(1, 0), device="cpu"):
        self.__dlpack_device__, self.device, self.values = lambda: place, device, values

    def __dlpack__(self, **options):
        return self.values.__dlpack__(**options)


def test_a_call_with_memory_that_others_can_see_finishes_before_it_returns():
    exported = plait.zeros(3)
    windows = [numpy.zeros(3), array.array("d", [0] * 3), numpy.zeros(3), numpy.asarray(exported)]
    for target, window in zip([*windows[:2], Lender(windows[2]), exported], windows, strict=True):
        seen = []
        assert kernels().fill(target, 7, 3, callback=seen.append).done()
        assert list(window) == [7, 7, 7] and seen == [None]


def test_a_buffer_is_let_go_when_the_call_ends():
    memory = array.array("d", [0])
    kernels().fill(memory, 1, 1)
    memory.append(2)  # This raises while anything has the buffer.
    assert memory.tolist() == [1, 2]


def test_in_eager_mode_every_call_finishes_at_once():
    with eager():
        y = plait.zeros(3)
        kernels().fill(y, 1, 3)
        assert plait._core.is_computed(y)


def f32(count=4):
    return plait.ones(count, "float32")


@both_ways
@pytest.mark.parametrize(
    ("rest", "error", "message"),
    [
        (lambda: (f32(), 1), TypeError, "axpy takes 4 arguments, not 3"),
        (lambda: (plait.ones(4), 1, 4), TypeError, r"2 \(const float\* x\).*float32.*float64"),
        (lambda: (numpy.ones(4, ">f4"), 1, 4), TypeError, ">f4"),
        (lambda: (numpy.array(["a"]), 1, 4), TypeError, "U1"),
        (lambda: ([1.0] * 4, 1, 4), TypeError, "needs an array of float32, not <class 'list'>"),
        (lambda: (None, 1, 4), TypeError, "needs an array"),
        (lambda: (1.0, 1, 4), TypeError, "needs an array, not the number 1"),
        (lambda: (f32(), f32(), 4), TypeError, r"needs a number, not an array of shape \(4,\)"),
        (lambda: (f32(), "1", 4), TypeError, "needs a number, not <class 'str'>"),
        (lambda: (f32(), 1j, 4), TypeError, "needs a real number"),
        (lambda: (f32(), 1, 4.0), TypeError, "needs an integer, not 4"),
        (lambda: (f32(), 1e39, 4), OverflowError, "can't hold 1e\\+39"),
        (lambda: (f32(), 1, 2**63), OverflowError, "can't hold 9223372036854775808"),
        (lambda: (Lender(None, (2, 0), "cuda:0"), 1, 4), ValueError, "on cuda:0.*for cpu"),
    ],
)
def test_a_bad_argument_raises_before_anything_runs(rest, error, message, sync):
    y = f32()
    with pytest.raises(error, match=message):
        kernels().axpy(y, *rest(), sync=sync)
    assert_same(y, numpy.ones(4, "float32"))


def test_only_a_const_pointer_takes_read_only_memory():
    for frozen in (plait.broadcast_to(plait.ones(1), 2), numpy.frombuffer(numpy.ones(2).tobytes())):
        assert kernels().total(frozen, 2, sync=True) == 2.0
        with pytest.raises(ValueError, match="is written, but the array is read-only"):
            kernels().fill(frozen, 0, 2)


@pytest.mark.parametrize("transform", [plait.grad, plait.vmap, plait.jit])
def test_a_transform_refuses_a_call_that_it_cannot_follow(transform):
    with pytest.raises(TypeError, match=r"total.*ElementwiseKernel"):
        transform(lambda x: x.sum() * kernels().total(x, 1).result())(plait.ones((2, 2)))


def test_jit_refuses_even_a_call_without_arrays():
    with pytest.raises(TypeError, match="jit can't record"):
        plait.jit(lambda x: x * kernels().echo(2, sync=True))(plait.ones(2))


def test_grad_takes_a_call_on_constants_and_keeps_the_values_that_it_saw():
    def loss(x):
        weights = plait.empty(3)
        kernels().fill(weights, 2, 3)
        product = weights * x
        kernels().fill(weights, 100, 3)
        return product.sum()

    assert_same(plait.grad(loss)(plait.ones(3)), numpy.full(3, 2.0))


def test_a_custom_rule_gives_a_kernel_a_gradient():
    def run(x):
        y = plait.zeros_like(x)
        kernels().axpy(y, x, 3, x.size)
        return y

    triple = plait.custom_vjp(run)
    triple.defvjp(lambda x: (run(x), None), lambda _, cotangent: (run(cotangent),))
    assert_same(plait.grad(lambda x: triple(x).sum())(f32()), numpy.full(4, 3, "float32"))
