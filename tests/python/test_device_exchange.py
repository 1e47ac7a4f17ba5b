"""Arrays on accelerators cross to other libraries and back, in order with their queued work."""

import ctypes
import gc
import weakref

import numpy
import pytest

import plait
from harness import assert_same, ramp
from lenders import IS_COPIED, LegacyLender, Lender, tensor_in

CPU, CUDA, PINNED, OPENCL, MANAGED = 1, 2, 3, 4, 13
DELAY_MICROSECONDS = 50_000

SWAP_PAIRS = """
extern "C" __global__ void swap(double2* x) {
  const double2 pair = x[threadIdx.x];
  x[threadIdx.x] = make_double2(pair.y, pair.x);
}"""


class Rival:
    """Another library that uses a card, through the driver, on a stream that waits for no other."""

    def __init__(self, name):
        self.name, self.ordinal = name, int(name.split(":")[1])
        self.driver, self.kept = ctypes.CDLL("libcuda.so.1"), []
        context, stream = ctypes.c_void_p(), ctypes.c_void_p()
        self.call("cuDevicePrimaryCtxRetain", ctypes.byref(context), self.ordinal)
        self.call("cuCtxPushCurrent_v2", context)
        self.call("cuStreamCreate", ctypes.byref(stream), 1)
        self.stream = stream.value

    def call(self, name, *arguments):
        words = (ctypes.c_size_t(x) if isinstance(x, int) else x for x in arguments)
        assert getattr(self.driver, name)(*words) == 0

    def delay(self, stream=None):
        usleep = ctypes.CDLL(None).usleep
        self.call("cuLaunchHostFunc", stream or self.stream, usleep, DELAY_MICROSECONDS)

    def allocate(self, values):
        address = ctypes.c_size_t()
        self.call("cuMemAlloc_v2", ctypes.byref(address), values.nbytes)
        self.kept.append(address.value)
        self.call("cuMemcpyHtoDAsync_v2", address, values.ctypes.data, values.nbytes, self.stream)
        self.call("cuStreamSynchronize", self.stream)
        return address.value

    def copy_late(self, to, source, size, stream=None):
        self.delay(stream)
        self.call("cuMemcpyDtoDAsync_v2", to, source, size, stream or self.stream)

    def read(self, address, count):
        values = numpy.empty(count)
        self.call("cuMemcpyDtoHAsync_v2", values.ctypes.data, address, values.nbytes, self.stream)
        self.call("cuStreamSynchronize", self.stream)
        return values

    def hold_back(self, stream):
        event = ctypes.c_void_p()
        self.call("cuEventCreate", ctypes.byref(event), 2)
        self.call("cuEventRecord", event, self.stream)
        self.call("cuStreamWaitEvent", stream, event, 0)
        self.call("cuEventDestroy_v2", event)

    def close(self):
        self.call("cuCtxSynchronize")
        for address in self.kept:
            self.call("cuMemFree_v2", address)
        self.call("cuCtxPopCurrent_v2", ctypes.byref(ctypes.c_void_p()))


class Described:
    """Like CuPy's arrays, it also asks for NumPy's functions, and refuses to be NumPy's array."""

    __array_priority__ = 100

    def __init__(self, interface):
        self.__cuda_array_interface__ = interface

    def refuse(self, *arguments, **options):
        raise TypeError("the elements are on a card")

    __array__ = __array_function__ = __array_ufunc__ = refuse


class RivalArray:
    """A vector of the rival's, whose elements arrive late."""

    def __init__(self, rival, values, kind=CUDA):
        self.rival, self.like, self.kind = rival, numpy.zeros_like(values), kind
        self.address = rival.allocate(self.like)
        rival.copy_late(self.address, rival.allocate(values), values.nbytes)

    def __dlpack_device__(self):
        return self.kind, self.rival.ordinal

    def __dlpack__(self, *, stream, **options):
        self.rival.hold_back(stream)
        capsule = self.like.__dlpack__(**options)
        tensor = tensor_in(capsule)
        tensor.data = self.address
        tensor.device_type, tensor.device_id = self.__dlpack_device__()
        return capsule

    def described(self, **changes):
        interface = {"shape": self.like.shape, "typestr": "<f8", "data": (self.address, False)}
        interface |= {"version": 3, "stream": self.rival.stream}
        return Described(interface | changes)


@pytest.fixture
def card(accelerator):
    if not accelerator.startswith("cuda"):
        pytest.skip("only CUDA shares streams")
    return accelerator


@pytest.fixture
def rival(card):
    # To load a kernel is to wait for the card, which would hide a missing wait for the rival.
    x = plait.array(ramp(numpy, 100), device=card)
    capsule, doubled = x.__dlpack__(), x * 2
    x *= 2
    del x, capsule, doubled
    library = Rival(card)
    yield library
    library.close()


def lend(array, **options):
    capsule = array.__dlpack__(max_version=(1, 0), **options)
    return capsule, tensor_in(capsule)


def on_host(array):
    return array.to_device("cpu")


def test_a_tensor_names_its_device_and_comes_back_as_the_same_array(accelerator):
    kind, ordinal = accelerator.split(":")
    a = ramp(plait, 5, 7).to_device(accelerator)
    place = ({"cuda": CUDA, "opencl": OPENCL}[kind], int(ordinal))
    _capsule, tensor = lend(a, dl_device=a.__dlpack_device__())
    assert a.__dlpack_device__() == place == (tensor.device_type, tensor.device_id)
    for lender in (Lender, LegacyLender) if kind == "cuda" else (Lender,):
        twin = plait.from_dlpack(lender(a[::-2]))
        a += 1
        assert twin.device == a.device
        assert_same(on_host(twin), numpy.asarray(a)[::-2])


def test_a_write_to_lent_memory_is_not_put_off(accelerator):
    a = plait.zeros(10_000, device=accelerator)
    before, capsule = a + 1, a.__dlpack__()
    a += 1
    assert plait._core.is_computed(a) and plait._core.is_computed(a + 1)
    del capsule
    assert not plait._core.is_computed(a + 1)
    assert_same(on_host(before), numpy.ones(10_000))


def test_the_cpu_gets_a_copy_if_it_asks_for_one(accelerator):
    a = ramp(plait, 4, 3).to_device(accelerator)
    assert_same(numpy.from_dlpack(a.T, device="cpu"), ramp(numpy, 4, 3).T)
    _capsule, tensor = lend(a, dl_device=(CPU, 0))
    assert (tensor.device_type, tensor.flags) == (CPU, IS_COPIED)
    with pytest.raises(BufferError, match=f"{accelerator}.*without a copy"):
        lend(a, dl_device=(CPU, 0), copy=False)
    with pytest.raises(BufferError, match=r"device \(10, 0\)"):
        lend(a, dl_device=(10, 0))


@pytest.mark.parametrize("wrap", [Lender, lambda array: array])
def test_from_dlpack_moves_an_array_only_to_a_device_that_is_named(accelerator, wrap):
    want = ramp(numpy, 6)
    there = plait.from_dlpack(wrap(want), device=accelerator)
    assert str(there.device) == str(plait.from_dlpack(wrap(there)).device) == accelerator
    assert_same(plait.from_dlpack(wrap(there), device="cpu"), want)
    with plait.device(accelerator):
        assert str(plait.from_dlpack(wrap(want)).device) == "cpu"
    with pytest.raises(ValueError, match=f"cpu cannot get to {accelerator} without a copy"):
        plait.from_dlpack(wrap(want), device=accelerator, copy=False)


def test_pinned_memory_is_the_cpus_and_opencl_memory_of_others_is_refused():
    def lender(kind):
        return Lender(numpy.ones(3), lambda tensor: setattr(tensor, "device_type", kind))

    assert_same(plait.from_dlpack(lender(PINNED)), numpy.ones(3))
    with pytest.raises(BufferError, match=r"device \(4, 0\)"):
        plait.from_dlpack(lender(OPENCL))


def test_only_an_array_on_a_card_has_the_cuda_interface_or_takes_a_stream(accelerator):
    for name in ("cpu", accelerator):
        a = plait.zeros(3, device=name)
        assert hasattr(a, "__cuda_array_interface__") == name.startswith("cuda")
        if not name.startswith("cuda"):
            with pytest.raises(ValueError, match=f"{name} has no stream 1"):
                a.__dlpack__(stream=1)


def test_the_streams_of_the_standard_are_taken(card):
    a = plait.zeros(3, device=card)
    assert len({lend(a, stream=stream)[1].data for stream in (None, 1, 2, -1)}) == 1
    for stream in (0, -2):
        with pytest.raises(ValueError, match=f"not {stream}"):
            a.__dlpack__(stream=stream)


def test_a_borrowers_stream_waits_for_plaits_work(rival):
    a = plait.from_dlpack(RivalArray(rival, ramp(numpy, 100))) * 2
    consumer = Rival(rival.name)
    _capsule, tensor = lend(a[10:], stream=consumer.stream)
    assert_same(consumer.read(tensor.data + tensor.offset, 90), ramp(numpy, 100)[10:] * 2)
    consumer.close()


@pytest.mark.parametrize("protocol", ["dlpack", "interface"])
def test_lent_memory_is_not_reused_while_the_borrowers_work_is_queued(rival, protocol):
    want = ramp(numpy, 1000)
    a, copy = plait.array(want, device=rival.name), rival.allocate(want * 0)
    if protocol == "dlpack":
        capsule, tensor = lend(a, stream=rival.stream)
        rival.copy_late(copy, tensor.data, want.nbytes)
        del capsule, tensor
    else:
        interface = a.__cuda_array_interface__
        rival.call("cuStreamSynchronize", interface["stream"])
        rival.copy_late(copy, interface["data"][0], want.nbytes)
    used = plait.device(rival.name).memory().used
    del a
    assert plait.device(rival.name).memory().used == used - want.nbytes
    plait.eval([plait.array(want * 0, device=rival.name) for _ in range(4)])
    assert_same(rival.read(copy, 1000), want)


def test_work_on_the_default_stream_stays_in_order_with_plaits(rival):
    a, ones = plait.array(numpy.zeros(100), device=rival.name), rival.allocate(numpy.ones(100))
    _capsule, tensor = lend(a)
    rival.copy_late(tensor.data, ones, a.nbytes, stream=1)
    assert_same(on_host(a), numpy.ones(100))


@pytest.mark.parametrize(
    ("kind", "borrow"),
    [
        (CUDA, plait.from_dlpack),
        (MANAGED, plait.from_dlpack),
        (CUDA, lambda theirs: plait.asarray(theirs.described())),
        (CUDA, lambda theirs: plait.asarray(theirs.described(version=2, stream=None))),
    ],
    ids=["dlpack", "managed", "interface", "unnamed_stream"],
)
def test_a_borrowed_array_waits_for_its_producer_and_shares_writes(rival, kind, borrow):
    theirs = RivalArray(rival, ramp(numpy, 100), kind)
    a = borrow(theirs)
    assert str(a.device) == rival.name
    with plait.Stream(rival.name):
        a *= 2
    plait.synchronize(rival.name)
    assert_same(rival.read(theirs.address, 100), ramp(numpy, 100) * 2)


def test_borrowed_memory_may_start_anywhere(rival):
    want = ramp(numpy, 9)
    theirs = RivalArray(rival, want)
    a = plait.asarray(theirs.described(shape=(8,), data=(theirs.address + 8, False)))
    assert_same(on_host(a + a), want[1:] * 2)
    plait.Library(SWAP_PAIRS, device=rival.name).get_function("swap")(a, grid=1, block=4)
    plait.synchronize(rival.name)
    assert_same(rival.read(theirs.address, 9), want[[0, 2, 1, 4, 3, 6, 5, 8, 7]])


def test_an_empty_array_is_lent_and_borrowed(accelerator):
    a = plait.from_dlpack(Lender(plait.zeros((0, 3), device=accelerator)))
    assert (a.shape, str(a.device)) == ((0, 3), accelerator)


def test_borrowed_memory_goes_back_only_when_plaits_work_on_it_is_over(rival):
    theirs = RivalArray(rival, ramp(numpy, 100))
    plait.synchronize(rival.name)
    gc.collect()  # To unload an earlier test's library would be to wait for the gate.
    plait.device(rival.name).memory()
    gate = ctypes.create_string_buffer(64)
    libc = ctypes.CDLL(None)
    libc.sem_init(gate, 0, 0)
    rival.call("cuLaunchHostFunc", rival.stream, libc.sem_wait, gate)
    try:
        loan, doubled = weakref.ref(theirs.like), plait.from_dlpack(theirs) * 2
        del theirs
        assert loan() is not None
    finally:
        libc.sem_post(gate)
    assert_same(on_host(doubled), ramp(numpy, 100) * 2)
    plait.synchronize(rival.name)
    plait.zeros(1)
    assert loan() is None


def test_the_cuda_interface_describes_a_view(card):
    a = ramp(plait, 4, 6).to_device(card)
    whole, part = a.__cuda_array_interface__, a[1:, ::-2].__cuda_array_interface__
    start = whole["data"][0]
    common = {"typestr": "<f8", "descr": [("", "<f8")], "stream": 1, "version": 3}
    assert whole == common | {"shape": (4, 6), "strides": None, "data": (start, False)}
    assert part == common | {"shape": (3, 3), "strides": (48, -16), "data": (start + 88, False)}
    assert plait.broadcast_to(a, (2, 4, 6)).__cuda_array_interface__["data"] == (start, True)
    assert a[:0].__cuda_array_interface__["data"] == (0, False)
    twin = plait.asarray(Described(part), copy=False)
    assert plait.may_share_memory(twin, a)
    assert_same(on_host(twin), ramp(numpy, 4, 6)[1:, ::-2])


def test_a_write_sees_that_two_borrowed_arrays_overlap(rival):
    want = ramp(numpy, 5000)
    theirs = RivalArray(rival, want)
    first, second = plait.from_dlpack(theirs), plait.from_dlpack(theirs)
    first[1:] += second[:-1]
    want[1:] += want[:-1]
    assert_same(on_host(second), want)


def test_the_cuda_interface_may_be_read_only_empty_or_copied(rival):
    theirs = RivalArray(rival, ramp(numpy, 8))
    fixed = plait.asarray(theirs.described(data=(theirs.address, True)))
    with pytest.raises(ValueError, match="read-only"):
        fixed.flags.writeable = True
    assert not plait.may_share_memory(plait.array(theirs.described()), fixed)
    assert_same(plait.asarray(theirs.described(), device="cpu"), ramp(numpy, 8))
    nothing = plait.asarray(theirs.described(shape=(0, 2), data=(0, False)))
    assert nothing.shape == (0, 2) and str(nothing.device).startswith("cuda")


@pytest.mark.parametrize(
    ("changes", "kind", "message"),
    [
        ({"stream": 0}, ValueError, "not 0"),
        ({"shape": None}, ValueError, "no 'shape'"),
        ({"strides": (8, 8)}, ValueError, r"\(8, 8\) don't fit"),
        ({"typestr": ">f8"}, BufferError, ">f8"),
        ({"mask": object()}, BufferError, "masked"),
        ({"data": (4096, False)}, BufferError, "address 4096"),
        ({"shape": (2**50,)}, BufferError, "not in the memory of a CUDA device"),
    ],
)
def test_a_description_that_plait_cannot_follow_is_refused(rival, changes, kind, message):
    with pytest.raises(kind, match=message):
        plait.asarray(RivalArray(rival, numpy.ones(4)).described(**changes))


@pytest.fixture(params=["torch", "cupy"])
def library(request, card):
    """A real library's `from_dlpack` and `asarray`, on the first card."""
    module = pytest.importorskip(request.param)
    if card != "cuda:0" or not module.cuda.is_available():
        pytest.skip(f"{request.param} is not on {card}")
    if request.param == "cupy":
        return module.from_dlpack, module.asarray
    return module.from_dlpack, lambda array: module.as_tensor(array, device=card)


@pytest.mark.parametrize("protocol", [0, 1], ids=["dlpack", "interface"])
def test_pytorch_and_cupy_share_memory_both_ways(library, protocol):
    a = plait.arange(1e6, device="cuda:0") * 2
    theirs = library[protocol](a)
    theirs += 1
    a *= 3
    assert theirs[::1000].tolist() == ((numpy.arange(1e6) * 2 + 1) * 3)[::1000].tolist()

    halves = theirs / 2
    borrowed = (plait.from_dlpack, plait.asarray)[protocol](halves)
    halves += 1
    del halves
    assert_same(on_host(borrowed), (numpy.arange(1e6) * 2 + 1) * 1.5 + 1)
