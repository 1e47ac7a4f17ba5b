"""`plait.fft`."""

import concurrent.futures
import pickle

import numpy
import pytest

import plait
from harness import (
    DTYPES,
    assert_same,
    before_numpy,
    outcome,
    ramp,
    run_python,
    same_as_numpy,
    threads,
)
from transform.numerical import check_first_order, check_jit, check_second_order, check_vmap

ONE_AXIS = ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"]
MANY_AXES = [f"{kind}{suffix}" for kind in ONE_AXIS[:4] for suffix in "2n"]
NORMS = [None, "backward", "ortho", "forward"]


def signal(xp, name, *shape):
    real = ramp(xp, *shape) / 100
    return real if name.startswith(("rfft", "ihfft")) else real + 0.01j * ramp(xp, *shape, step=5)


@pytest.mark.parametrize("norm", NORMS)
@pytest.mark.parametrize("name", ONE_AXIS)
@same_as_numpy(atol=1e-11, signed_zero=False)
def test_a_transform_along_one_axis_is_numpys(xp, name, norm):
    a, function = signal(xp, name, 5, 6, 3), getattr(xp.fft, name)
    views = [a, a.T, a[::-1, ::2], xp.broadcast_to(a[0], (2, 6, 3)), a[:, :, :0].T]
    results = [
        function(view, n, axis, norm) for view in views for n in (None, 1, 4, 9) for axis in (1, -1)
    ]
    return results, function(a.T, norm=norm).strides


@pytest.mark.parametrize("name", MANY_AXES)
@same_as_numpy(atol=1e-11, signed_zero=False)
def test_a_transform_along_several_axes_is_numpys(xp, name):
    a, function = signal(xp, name, 5, 6, 3), getattr(xp.fft, name)
    return [
        function(a),
        function(a, norm="ortho", axes=(2, 0)),
        function(a, (7, 4), (0, 1), "forward"),
        function(a, (-1, -1), [2, 1]),
        function(a, (4, 4)),
    ]


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
@same_as_numpy(rtol=2e-3, atol=1e-3, signed_zero=False)
def test_each_dtype_keeps_its_precision(xp, dtype):
    a = ramp(xp, 4, 6, dtype=dtype, span=11)
    return [outcome(getattr(xp.fft, name), a) for name in ONE_AXIS + MANY_AXES]


CALLS = [
    "fft.fft([1, 2, 3]), fft.fft([], 2), fft.fftn(a, axes=()), fft.fft(a, xp.int8(3))",
    "fft.fft(a, out=(o := xp.ones((4, 5), complex))) is o, o, fft.rfft2(a, out=o[:, :3])",
    "fft.ifft(z := a + 1j, out=z), z",
    "fft.fft(a, out=xp.ones((4, 4), complex))",
    "fft.fft(a, out=xp.ones((4, 5)))",
    "fft.fft(a, 0)",
    "fft.fft([])",
    "fft.irfft([1])",
    "fft.fft(a, 2.5)",
    "fft.fft(a, 4, axis=2)",
    "fft.fft(a, norm='none')",
    "fft.hfft(a, norm='none')",
    "fft.fftn(a, (2, 2), (0,))",
    pytest.param("fft.rfftn(a, axes=())", marks=before_numpy(2, 6)),
    "fft.fft(xp.array([xp.inf, xp.nan, 1]))",
    "[f(a, axes) for f in (fft.fftshift, fft.ifftshift) for axes in (None, 1, [0], (0, -1))]",
    "[f(n, d) for f in (fft.fftfreq, fft.rfftfreq) for n in (1, 6, 7) for d in (1, 0.3, a[0, 0])]",
    "fft.fftfreq(2.0)",
    "fft.fftfreq(0)",
]


@pytest.mark.parametrize("call", CALLS)
@same_as_numpy(atol=1e-11, signed_zero=False)
def test_option_or_its_error_is_numpys(xp, call):
    return outcome(eval, call, {"xp": xp, "fft": xp.fft, "a": ramp(xp, 4, 5)})


def test_frequencies_take_the_standards_dtype():
    want = numpy.fft.rfftfreq(5, 2.0).astype("float32")
    assert_same(plait.fft.rfftfreq(5, d=2.0, dtype=plait.float32), want)
    with pytest.raises(ValueError, match="int64"):
        plait.fft.fftfreq(5, dtype=int)


def test_the_names_are_numpys_and_can_be_pickled():
    assert {name for name in dir(plait.fft) if name[0] != "_"} == set(numpy.fft.__all__)
    assert pickle.loads(pickle.dumps(plait.fft.irfft2)) is plait.fft.irfft2


def test_long_doubles_go_to_numpy():
    assert plait.fft.fft(numpy.ones(2, numpy.longdouble)).dtype == numpy.clongdouble


@pytest.mark.parametrize("n", [1, 4, 5, 8, 9])
@pytest.mark.parametrize("name", ONE_AXIS)
def test_derivatives_are_exact_for_every_norm_and_length(name, n):
    rng, a = numpy.random.default_rng(n), signal(numpy, name, 5, 2)
    for norm in NORMS[1:]:
        check_first_order(lambda xp, x, norm=norm: getattr(xp.fft, name)(x, n, 0, norm), [a], rng)


def filtered(xp, image, kernel):
    spectrum = xp.fft.rfft2(image) * xp.fft.fftshift(xp.fft.fft(kernel, 4, axis=0), 0)[:, :3]
    return xp.fft.irfft2(spectrum, image.shape, (0, 1)) ** 2


def test_transforms_nest_over_a_filter():
    rng = numpy.random.default_rng(0)
    examples = [[rng.normal(size=(4, 5)), rng.normal(size=(3, 3))] for _ in range(3)]
    check_first_order(filtered, examples[0], rng)
    check_second_order(filtered, examples[0], rng)
    gradient = plait.grad(lambda *xs: filtered(plait, *xs).sum())
    for function in (lambda *xs: filtered(plait, *xs), gradient):
        check_vmap(function, examples, [2, 0])
        check_vmap(function, examples, [None, 1])
        check_jit(function, examples)


def test_threads_change_no_bits_and_python_threads_may_share_a_jitted_transform():
    a = signal(plait, "fft", 301, 400)
    with threads(1):
        want = plait.fft.fft2(a)
    assert_same(want, numpy.fft.fft2(numpy.array(a)), atol=1e-8, signed_zero=False)
    jitted = plait.jit(plait.fft.fft2)
    with threads(3), concurrent.futures.ThreadPoolExecutor(3) as pool:
        for got in pool.map(jitted, [a] * 6):
            assert_same(got, want)


def test_an_error_in_the_kernel_reaches_the_caller_and_holds_no_lent_array(monkeypatch):
    def fail(*arguments):
        raise MemoryError("no room for twiddles")

    a = signal(plait, "fft", 300, 400)
    monkeypatch.setattr(numpy.fft, "fft", fail)
    with threads(2), pytest.raises(MemoryError, match="twiddles") as caught:
        plait.fft.fft(a)
    assert "fail" not in [entry.name for entry in caught.traceback]


def test_fork_and_exit_are_safe_while_a_daemon_thread_transforms():
    source = """
        import atexit, os, threading, plait
        a = plait.ones((200, 500), complex)
        busy = threading.Event()

        def work():
            while True:
                plait.fft.fft(a)
                busy.set()

        threading.Thread(target=work, daemon=True).start()
        busy.wait()
        for _ in range(3):
            if (child := os.fork()) == 0:
                os._exit(int(plait.fft.fft(a)[0, 0] != 500))
            assert os.waitpid(child, 0)[1] == 0
        atexit.register(lambda: print(plait.fft.fft(a)[0, 0].real))
    """
    assert run_python(source, timeout=30, PLAIT_NUM_THREADS="2") == "500.0"


def test_transforms_work_in_the_last_exit_handler_and_in_daemon_threads_meanwhile():
    source = """
        import atexit, sys, threading
        sys.stderr = sys.stdout
        transformed = threading.Semaphore(0)

        @atexit.register  # Before plait's own, so it runs after them.
        def last():
            while transformed.acquire(blocking=False):
                pass
            print(*(transformed.acquire(timeout=20) for _ in range(3)), total())

        import plait
        a = plait.ones((2000, 500), complex)

        def total():
            return plait.fft.fft(a)[:, 0].real.sum().item()

        def work():
            while total() == a.size:
                transformed.release()

        threading.Thread(target=work, daemon=True).start()
    """
    assert run_python(source, PLAIT_NUM_THREADS="2") == "True True True 1000000.0"
