"""A library's kernels on a GPU are checked, ordered and queued as they are on the CPU."""

import concurrent.futures
import functools
import io
import pickle
import types
import uuid

import numpy
import pytest

import plait
from harness import assert_same, eager
from kernel.samples import gate, kernels

WORDS = {
    "cuda": {
        "KERNEL": "__global__ void",
        "GLOBAL": "",
        "INDEX": "(blockIdx.x * blockDim.x + threadIdx.x)",
        "PLACE": "(blockIdx.y * 1000 + blockIdx.x * 100 + threadIdx.y * 10 + threadIdx.x)",
        "SCRATCH": ") { extern __shared__ float scratch[];",
        "WAIT": "__syncthreads()",
    },
    "opencl": {
        "KERNEL": "__kernel void",
        "GLOBAL": "__global",
        "INDEX": "get_global_id(0)",
        "PLACE": "(get_group_id(1) * 1000 + get_group_id(0) * 100"
        " + get_local_id(1) * 10 + get_local_id(0))",
        "SCRATCH": ", __local float* scratch) {",
        "WAIT": "barrier(CLK_LOCAL_MEM_FENCE)",
    },
}

SOURCE = """
#include <math.h>
#include <stdint.h>
typedef float real;
struct Pair { int first, second; };

KERNEL axpy(GLOBAL float* y, GLOBAL const float* x, float a, int64_t n) {
  const int64_t i = INDEX;
  if (i < n) y[i] += a * x[i];
}

LINKAGE KERNEL mixed(GLOBAL real* y, GLOBAL const float4* x, unsigned char k, short m, real a) {
  y[0] = x[0].w + k + m + a + (real)M_PI_2;
}

LINKAGE KERNEL swap(GLOBAL struct Pair* p) {
  const int first = p->first;
  p->first = p->second;
  p->second = first;
}

LINKAGE KERNEL mark(GLOBAL int* y) { y[PLACE] = 1; }

KERNEL reverse(GLOBAL float* y, int n SCRATCH
  scratch[INDEX] = y[INDEX];
  WAIT;
  y[INDEX] = scratch[n - 1 - INDEX];
}
"""

THREADS = {"grid": 2, "block": 32}


def kind_of(device):
    return device.partition(":")[0]


def written_for(device, source=SOURCE):
    linkage = 'extern "C"' if kind_of(device) == "cuda" else ""
    for word, meaning in (WORDS[kind_of(device)] | {"LINKAGE": linkage}).items():
        source = source.replace(word, meaning)
    return source


@functools.cache
def library_on(device):
    return plait.Library(written_for(device), device=device)


@pytest.fixture
def axpy(accelerator):
    return library_on(accelerator).get_function("axpy")


@pytest.fixture
def put(accelerator):
    return lambda values, dtype="float32": plait.array(values, dtype, device=accelerator)


def only_on(kind, device):
    if kind_of(device) != kind:
        pytest.skip(f"it is about {kind}")


def test_a_call_gives_a_future_and_lazy_reads_see_their_own_moment(axpy, put):
    x, y = put(range(50)), put([1] * 50)
    before, results = y + 0, []
    future = axpy(y, x + 0, 2, x.size, callback=results.append, **THREADS)
    after = y + 0
    x[...] = 0
    assert isinstance(future, concurrent.futures.Future)
    assert future.result() is None and results == [None]
    assert axpy(y, after, 1, x.size, sync=True, **THREADS) is None
    expected = 1 + 2 * numpy.arange(50)
    assert [before.tolist(), after.tolist()] == [[1] * 50, expected.tolist()]
    assert y.tolist() == (2 * expected).tolist()


def test_a_copy_keeps_its_values_when_the_original_is_written(axpy, put):
    y = put([1, 2])
    copy = y.copy()
    axpy(y, copy, 1, 2, **THREADS)
    assert (y.tolist(), copy.tolist()) == ([2, 4], [1, 2])


def test_views_with_any_offsets_and_strides_are_read_and_written(axpy, put):
    model = numpy.arange(256, dtype="float32")
    own = put(model)
    views = [numpy.s_[1:33], numpy.s_[64:96], numpy.s_[250:186:-2]]
    for written, read in [(0, 1), (1, 2), (2, 0), (2, 2)]:
        axpy(own[views[written]], own[views[read]], 2, 32, **THREADS)
        model[views[written]] += 2 * model[views[read]]
    axpy(own[256:], own[3:3], 2, 0, **THREADS)
    axpy(own, own, 2, 1, grid=0, block=32).result()
    assert own.tolist() == model.tolist()


def test_calls_go_to_the_current_stream_and_keep_their_order_across_streams(accelerator, axpy, put):
    held, free = plait.Stream(accelerator), plait.Stream(accelerator)
    x, y, other = put([1, 2]), put([0, 0]), put([1, 1])
    axpy(other, other, 1, 2, sync=True, **THREADS)
    kernels()
    with eager(False), plait.Stream("cpu") as host, gate():
        held.wait(host.record())
        with held:
            first = axpy(y, x, 1, 2, **THREADS)
        with free:
            axpy(other, other, 1, 2, **THREADS).result()
            second = axpy(x, y, 10, 2, **THREADS)
        assert not first.done() and not second.done()
    assert (x.tolist(), other.tolist()) == ([11, 22], [4, 4])


def test_the_compiler_says_what_typedefs_mean_and_numbers_take_those_types(accelerator, put):
    mixed = library_on(accelerator).get_function("mixed")
    y, x = put([0]), put(range(8))
    mixed(y, x[1:5], 200, put(-3, "int64"), numpy.float64(0.5), grid=1, block=1)
    assert y.item() == pytest.approx(4 + 200 - 3 + 0.5 + numpy.pi / 2)
    with pytest.raises(OverflowError, match=r"unsigned char k.*256"):
        mixed(y, x, 256, 0, 0, grid=1, block=1)
    with pytest.raises(TypeError, match=r"real\* y.*float32, not of int32"):
        mixed(put([0], "int32"), x, 0, 0, 0, grid=1, block=1)


def test_lent_memory_need_not_start_where_a_vector_could(accelerator, put):
    only_on("cuda", accelerator)
    y, x = put([0]), put(range(8))
    lender = types.SimpleNamespace(__cuda_array_interface__=x[1:5].__cuda_array_interface__)
    mixed = library_on(accelerator).get_function("mixed")
    mixed(y, plait.asarray(lender), 0, 0, 0, grid=1, block=1)
    assert y.item() == pytest.approx(4 + numpy.pi / 2)


def test_a_pointer_to_a_struct_must_be_declared(accelerator, put):
    with pytest.raises(TypeError, match=r"struct Pair.*args_type"):
        library_on(accelerator).get_function("swap")
    pair = put([1, 2], "int32")
    library_on(accelerator).get_function("swap", ["void*"])(pair, grid=1, block=1)
    assert pair.tolist() == [2, 1]


def test_a_grid_counts_blocks_along_each_axis(accelerator):
    y = plait.array(numpy.zeros((3, 10, 10, 10), "int32"), device=accelerator)
    library_on(accelerator).get_function("mark")(y, grid=(3, 2), block=[4, 5, 1])
    expected = numpy.zeros(y.shape, "int32")
    expected[:2, :3, :5, :4] = 1
    assert_same(y.to_device("cpu"), expected)


def test_a_block_can_have_dynamic_shared_memory(accelerator, put):
    reverse, y = library_on(accelerator).get_function("reverse"), put(range(8))
    reverse(y, 8, grid=1, block=8, shared_mem=32)
    assert y.tolist() == list(range(7, -1, -1))
    with pytest.raises(ValueError, match="shared_mem is 1099511627776"):
        reverse(y, 8, grid=1, block=8, shared_mem=1 << 40)


@pytest.mark.parametrize(
    ("threads", "error", "message"),
    [
        ({"grid": 1}, TypeError, "needs grid=.*block="),
        ({"grid": 1.5, "block": 1}, TypeError, "float"),
        ({"grid": -1, "block": 1}, ValueError, "grid is .*-1"),
        ({"grid": (), "block": 1}, ValueError, "1, 2 or 3"),
        ({"grid": 1, "block": (1, 1, 1, 1)}, ValueError, "1, 2 or 3"),
        ({"grid": 1, "block": 0}, ValueError, "block is"),
        ({"grid": 1, "block": 1 << 32}, ValueError, "4294967296"),
        ({"grid": 1, "block": (256, 256)}, ValueError, "65536 threads"),
    ],
)
def test_threads_that_the_device_lacks_are_refused(axpy, put, threads, error, message):
    y = put([1])
    with pytest.raises(error, match=message):
        axpy(y, y, 1, 1, **threads)
    assert y.item() == 1


def test_wrong_arguments_are_refused(accelerator, axpy, put):
    y, frozen = put([1]), plait.broadcast_to(put([1]), 1)
    for arguments, error, message in [
        ((y, y, 1), TypeError, "takes 4 arguments, not 3"),
        ((y, y, 1, 0.5), TypeError, "needs an integer"),
        ((y, 1, 1, 1), TypeError, "needs an array"),
        ((frozen, y, 1, 1), ValueError, "read-only"),
        ((y, plait.ones(1, "float32"), 1, 1), ValueError, f"argument 2.*cpu.*{accelerator}"),
        ((numpy.ones(1, "float32"), y, 1, 1), ValueError, f"argument 1.*cpu.*{accelerator}"),
    ]:
        with pytest.raises(error, match=message):
            axpy(*arguments, **THREADS)
    with pytest.raises(TypeError, match="jit"):
        plait.jit(lambda: axpy(y, y, 1, 1, **THREADS))()
    axpy(y, frozen, 1, 1, **THREADS)
    assert y.item() == 2


def test_a_kernel_for_the_cpu_takes_no_other_device_and_no_grid(accelerator, put):
    y = plait.ones(1, "float32")
    with pytest.raises(ValueError, match=f"{accelerator}.*cpu"):
        kernels().axpy(y, put([1]), 1, 1)
    with plait.device(accelerator), pytest.raises(ValueError, match=f"cpu.*{accelerator}"):
        kernels().axpy(y, y, 1, 1)
    with pytest.raises(TypeError, match="no grid="):
        kernels().axpy(y, y, 1, 1, **THREADS)


def test_a_language_must_suit_the_device(accelerator):
    own = kind_of(accelerator)
    for language in {"fortran", "cuda", "opencl"} - {own}:
        with pytest.raises(ValueError, match=f"{accelerator} takes language='{own}'"):
            plait.Library("", device=accelerator, language=language)
    with pytest.raises(ValueError, match=f"'{own}:0', not cpu"):
        plait.Library("", language=own)
    with pytest.raises(ValueError, match="only cflags="):
        plait.Library("", device=accelerator, ldflags="-lm")


def test_a_compile_error_has_the_users_line_and_goes_to_the_log(accelerator):
    log, source = io.StringIO(), "\nKERNEL f(GLOBAL int64_t* y) {\n  *y = missing;\n}"
    with pytest.raises(plait.CompileError, match=r"source\.c.[:(]3\D.*missing"):
        plait.Library(written_for(accelerator, source), device=accelerator, log_stream=log)
    assert "missing" in log.getvalue()


def test_a_missing_kernel_is_named_beside_those_that_there_are(accelerator):
    with pytest.raises(ValueError, match=r"no kernel 'saxpy'.*\baxpy"):
        library_on(accelerator).get_function("saxpy")


def test_a_file_is_compiled_with_its_flags_cached_pickled_and_unloaded(accelerator, put, tmp_path):
    path = tmp_path / {"cuda": "fill.cu", "opencl": "fill.cl"}[kind_of(accelerator)]
    source = f"LINKAGE KERNEL fill(GLOBAL TYPE* y) {{ *y = 7; }}  // {uuid.uuid4()}"
    path.write_text(written_for(accelerator, source))
    logs, y = [io.StringIO(), io.StringIO()], put([0, 0], "int16")
    with plait.device(accelerator):
        for log in logs:
            library = plait.Library(path=path, cflags="-DTYPE=short", log_stream=log)
            fill = library.get_function("fill")
            future = fill(y, grid=1, block=1)
    assert library.device == accelerator
    assert "-DTYPE=short" in logs[0].getvalue() and logs[1].getvalue() == ""
    copy = pickle.loads(pickle.dumps(fill))
    library.unload()
    assert future.done()
    with pytest.raises(RuntimeError, match="unloaded"):
        fill(y, grid=1, block=1)
    copy(y[1:], grid=1, block=1)
    assert y.tolist() == [7, 7]


def test_a_profile_lists_a_call(axpy, put):
    y = put([1, 2])
    with plait.profile() as profile:
        axpy(y, y, 1, 2, **THREADS).result()
    assert [kernel.name for kernel in profile.kernels] == ["axpy"]


def test_templates_and_namespaces_are_found_by_their_names_in_cpp(accelerator, put):
    only_on("cuda", accelerator)
    source = """
        namespace linear {
        template <class T, int k>
        __global__ void scale(T* y, const T a) { y[threadIdx.x] *= k * a; }
        template __global__ void scale<double, 3>(double*, double);
        }
        __global__ void twice(int*) {}
        __global__ void twice(float*) {}
    """
    library, y = plait.Library(source, device=accelerator), put([1, 2], "float64")
    library.get_function("linear::scale<double,3>")(y, 0.5, grid=1, block=2)
    assert y.tolist() == [1.5, 3]
    with pytest.raises(ValueError, match="overloaded"):
        library.get_function("twice")


def test_ptx_is_loaded_and_a_plain_symbol_needs_its_types_declared(accelerator, put, tmp_path):
    only_on("cuda", accelerator)
    body = """(.param .u64 y) {
        .reg .b64 %rd<2>;
        ld.param.u64 %rd1, [y];
        st.global.u32 [%rd1], 7;
        ret;
    }
    """
    head = ".version 7.0\n.target sm_75\n.address_size 64\n"
    path = tmp_path / "fill.ptx"
    path.write_text(f"{head}.visible .entry plain{body}.visible .entry _Z7mangledPi{body}")
    library, y = plait.Library(path=path, device=accelerator), put([0, 0], "int32")
    with pytest.raises(TypeError, match="args_type"):
        library.get_function("plain")
    library.get_function("plain", ["int*"])(y, grid=1, block=1)
    library.get_function("mangled")(y[1:], grid=1, block=1)
    assert y.tolist() == [7, 7]
