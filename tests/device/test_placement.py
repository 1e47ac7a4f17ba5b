"""Where arrays are, and how they move. The devices are simulated, so nothing is compiled."""

import copy
import itertools
import pickle
import threading

import numpy
import pytest

import plait
from device.simulating import simulated
from harness import DEFERRED, DTYPES, SMALL, assert_same, ramp


@pytest.fixture
def card():
    return simulated()


@pytest.fixture
def x(card):
    return ramp(plait, 4, 6).to_device(card)


X = ramp(numpy, 4, 6)


@pytest.fixture
def fallback(monkeypatch):
    monkeypatch.delenv("PLAIT_FALLBACK")


def assert_on(device, got, want, **tolerance):
    assert got.device == device
    assert_same(got.to_device("cpu"), want, **tolerance)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
@pytest.mark.parametrize("size", [0, 1, SMALL, DEFERRED])
def test_values_survive_a_trip_through_two_devices(card, dtype, size):
    other = simulated("simulated:1")
    there = ramp(plait, size, dtype=dtype).to_device(card)
    assert_on(other, there.to_device(other), ramp(numpy, size, dtype=dtype))


@pytest.mark.parametrize("view", ["a.T", "a[::-1, 1::2]", "a[2, 3]", "a[None, :, 0]"])
def test_a_view_moves_with_its_order_of_axes(card, view):
    want = eval(view, {"a": X})
    moved = eval(view, {"a": plait.array(X)}).to_device(card)
    assert_on(card, moved, want)
    assert moved.flags.f_contiguous == want.copy("K").flags.f_contiguous


def test_a_move_is_a_copy_unless_the_array_is_there(card, x):
    assert x.to_device(card) is x
    host = plait.array(X)
    moved = host.to_device(card)
    host[0] = 0
    back = moved.to_device("cpu")
    moved[1] = 0
    assert_same(back, X)


MAKERS = [
    "xp.zeros((2, 3), **k)",
    "xp.full(5, 2.5, **k)",
    "xp.arange(7, **k)",
    "xp.linspace(0, 1, 5, **k)",
    "xp.eye(3, 4, 1, **k)",
    "xp.array([[1, 2], [3, 4]], **k)",
    "xp.asarray(numpy.arange(3), **k)",
    "xp.ones_like([1.5, 2], **k)",
]


@pytest.mark.parametrize("maker", MAKERS)
def test_a_new_array_is_where_its_argument_or_the_thread_says(card, maker):
    def make(xp, **k):
        return eval(maker, {"xp": xp, "numpy": numpy, "k": k})

    assert_on(card, make(plait, device=card), make(numpy))
    with plait.device(card):
        assert_on(card, make(plait), make(numpy))
        assert_on("cpu", make(plait, device="cpu"), make(numpy))
    assert make(plait).device == "cpu"


def test_random_numbers_and_files_go_to_the_default_device(card, tmp_path):
    numpy.save(tmp_path / "x.npy", X)
    plait.save_safetensors(tmp_path / "x.safetensors", {"x": plait.array(X).to_device(card)})
    with plait.device(card):
        assert_on(
            card, plait.random.default_rng(1).random(5), numpy.random.default_rng(1).random(5)
        )
        assert_on(card, plait.load(tmp_path / "x.npy"), X)
        assert_on(card, plait.load_safetensors(tmp_path / "x.safetensors")["x"], X)


def test_each_thread_has_its_own_default(card):
    found = []
    with plait.device(card):
        thread = threading.Thread(target=lambda: found.append(plait.zeros(2).device))
        thread.start()
        thread.join()
    assert found == ["cpu"]


def test_an_operation_runs_where_its_arrays_are_whatever_the_default(card, x):
    host = plait.array(X)
    assert_on(card, plait.triu(x) + plait.zeros_like(x), numpy.triu(X))
    with plait.device(card):
        assert_on("cpu", plait.triu(host) + plait.zeros_like(host), numpy.triu(X))


MIXED = [
    "x + y",
    "y @ x.T",
    "xp.where(x > 0, x, y)",
    "xp.add(x, 1, out=y)",
    "xp.concatenate([x, y])",
    "xp.einsum('ij,ij', x, y)",
    "xp.allclose(x, y)",
    "x[y > 0]",
    "x.__setitem__(0, y[0])",
    "x.__iadd__(y)",
    "xp.add.at(x, [0], y[0])",
    "xp.nn.linear(x, y)",
    "xp.jit(xp.add)(x, y)",
    "xp.grad(lambda a: (a * y).sum())(x)",
]


@pytest.mark.parametrize("call", MIXED)
@pytest.mark.parametrize("other", ["cpu", "simulated:1"])
def test_mixing_devices_names_both_and_changes_nothing(card, x, call, other):
    simulated("simulated:1")
    y = plait.array(X, device=other)
    with pytest.raises(ValueError, match=f"{card} and {other}|{other} and {card}"):
        eval(call, {"xp": plait, "x": x, "y": y})
    assert_on(card, x, X)
    assert_on(other, y, X)


def test_numbers_lists_and_numpys_arrays_go_with_any_device(card, x):
    def program(xp, a):
        a[0] = X[1]
        return (a * xp.ones(3).sum() + X)[[2, 0]] - [1, 2, 3, 4, 5, 6]

    assert_on(card, program(plait, x), program(numpy, X.copy()))


def test_python_reads_values_from_a_device(x):
    assert (x.tolist(), float(x[1, 2]), bool(x.any())) == (X.tolist(), X[1, 2], True)
    assert (str(x), x.tobytes(), f"{x.sum():.1f}") == (str(X), X.tobytes(), f"{X.sum():.1f}")


def test_numpy_gets_a_copy_that_it_cannot_write_to_in_vain(card, x):
    seen = numpy.asarray(x)
    assert_same(seen, X)
    assert not seen.flags.writeable and numpy.array(x).flags.writeable
    with pytest.raises(ValueError, match=card):
        numpy.asarray(x, copy=False)
    with pytest.raises(BufferError, match=card):
        memoryview(x)


def test_copies_and_pickles_keep_the_device(card, x):
    for again in (x.copy(), copy.deepcopy(x), pickle.loads(pickle.dumps(x, 5))):
        assert_on(card, again, X)


@pytest.mark.parametrize("call", ["xp.sort(x)", "xp.linalg.pinv(x)", "xp.fft.fft(x)"])
def test_what_a_device_cannot_do_visits_the_host_as_a_fallback(card, x, call, monkeypatch):
    with pytest.raises(NotImplementedError, match=card):
        eval(call, {"xp": plait, "x": x})
    monkeypatch.delenv("PLAIT_FALLBACK")
    with plait.profile() as profile:
        got = eval(call, {"xp": plait, "x": x})
    assert_on(card, got, eval(call, {"xp": numpy, "x": X}), atol=1e-9)
    assert profile.fallbacks


def test_a_call_that_goes_to_numpy_keeps_its_device_and_its_writes(card, x, fallback):
    assert_on(card, plait.polyder(x[0]), numpy.polyder(X[0]))
    want = X.copy()
    numpy.random.default_rng(2).shuffle(want)
    plait.random.default_rng(2).shuffle(x)
    assert_on(card, x, want)


def test_views_share_memory_as_numpys_do(x):
    views = [lambda a: a[::2], lambda a: a[1::2], lambda a: a[::-1, 3], lambda a: a[:2].copy()]
    for first, second in itertools.product(views, repeat=2):
        assert plait.shares_memory(first(x), second(x)) == numpy.shares_memory(first(X), second(X))


def test_a_dtype_that_a_device_lacks_is_refused_by_name():
    narrow = simulated("narrow:0", has_float64=False)
    x = plait.arange(5, dtype="float32", device=narrow)
    for attempt in (
        lambda: plait.ones(3).to_device(narrow),
        lambda: plait.zeros(3, device=narrow),
        lambda: x.astype(float),
        lambda: x * numpy.ones(5),
    ):
        with pytest.raises(TypeError, match="narrow:0 does not support float64"):
            attempt()
    assert_on(narrow, (x * 0.5).mean(), numpy.float32(1))


def test_a_full_device_raises_memory_error_and_its_arrays_stay_usable():
    small = simulated("small:0", capacity=100_000)
    a, b = (ramp(plait, 5000).to_device(small) for _ in range(2))
    plait.eval(a, b)
    pending = a + 1
    with pytest.raises(MemoryError, match=small):
        plait.eval(pending)
    del b
    assert_on(small, pending, ramp(numpy, 5000) + 1)
    assert_on(small, a, ramp(numpy, 5000))


def test_dropped_arrays_give_their_memory_back(card):
    before = plait.device(card).memory().used
    x = plait.zeros(1000, device=card)
    for _ in range(2000):
        x = x * 0.5 + 1
    plait.eval(x)
    assert plait.device(card).memory().used == before + x.nbytes


def test_a_gradient_returns_across_a_move(card):
    gradient = plait.grad(lambda a: (a.to_device(card) ** 2).sum())(plait.array(X))
    assert_on("cpu", gradient, 2 * X)
    assert_on(card, plait.vmap(lambda a: a.to_device(card) * 2)(plait.array(X)), 2 * X)


def test_a_cotangent_that_a_rule_leaves_out_is_zero_on_the_device(card, x):
    product = plait.custom_vjp(lambda a, b: a * b)
    product.defvjp(lambda a, b: (a * b, b), lambda b, cotangent: (cotangent * b, None))
    first, second = plait.grad(lambda a, b: product(a, b).sum(), (0, 1))(x, x + 1)
    assert_on(card, first, X + 1)
    assert_on(card, second, numpy.zeros_like(X))


def test_an_optimiser_refuses_another_device_before_it_steps(card, x):
    optimiser = plait.optim.SGD(lr=1, momentum=0.5)
    optimiser.step(x, x)
    with pytest.raises(ValueError, match=f"SGD: .* cpu and {card}"):
        optimiser.step(plait.array(X), plait.array(X))
    assert_on(card, optimiser.step(x, x), -0.5 * X, signed_zero=False)


def test_a_saved_model_loads_onto_the_default_device(card, x, tmp_path):
    plait.sym.save(tmp_path / "model", plait.sym.parse("x * w"), {"w": x})
    with plait.device(card):
        net, params = plait.sym.load(tmp_path / "model")
    assert_on(card, net.bind(params)(x=x)[0], X * X)


@pytest.mark.parametrize("default", ["cpu", "simulated:0"])
def test_a_function_of_a_devices_arrays_is_traced_and_inferred(card, x, default):
    def model(xp, a, weights):
        return xp.where(a > 0, a[[1, 0, 3, 2]] * 2j, [1, 2, 3, 4, 5, 6]) @ weights.T + weights[:, 0]

    with plait.device(default):
        net, params = plait.sym.trace(lambda a: model(plait, a, x), {"a": x})
        assert net.infer_shape(a=(4, 6))[1] == [(4, 4)]
        assert_on(card, net.bind(params)(a=x)[0], model(numpy, X, X), signed_zero=False)


def test_jit_keeps_a_trace_for_each_device(card, x):
    traces = []

    @plait.jit
    def step(a):
        traces.append(a.device)
        a[0] += 1
        return a.cumsum(1) @ a.T

    for array in (plait.array(X), x):
        want = X.copy()
        for _ in range(3):
            want[0] += 1
            assert_on(array.device, step(array), want.cumsum(1) @ want.T)
    assert traces == ["cpu", card]
