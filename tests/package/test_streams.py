"""`plait.random` gives NumPy's streams, and `jit` refuses to freeze them."""

import copy
import functools
import pickle
import threading

import numpy
import pytest

import plait
from harness import LARGE, assert_same, outcome, ramp, same_as_numpy

SHARED_DRAWS = [
    "r.normal(a, 2), r.uniform(0, a[0, 0] ** 2, size=(a.argmax(), 2)), r.poisson(lam=abs(a))",
    "r.random(), r.standard_normal(), r.random(0), r.bytes(3)",
    "r.choice(a), r.choice(a[0], 2, False), r.choice(3, 5, p=xp.array([0.5, 0.25, 0.25]))",
    "r.choice(a.argmax(), 3), r.choice(['a', 'b'], 3).tolist(), r.choice([a[0, 0], a[1, 1]])",
    "r.permutation(a), r.permutation(a.argmax()), r.permutation([1, 2, 3]), a",
    "a + 1, r.shuffle(a), r.shuffle(a[:, 1]), r.shuffle(x=a.T), a",
    "r.shuffle(rows := list(a)), rows",
    "r.shuffle(xp.broadcast_to(a, (2, 4, 3)))",
    "r.multivariate_normal(a[0], xp.eye(3), 2), r.dirichlet(abs(a[0])), r.multinomial(9, [1])",
    "r.normal(0, -1)",
]
LEGACY_DRAWS = [
    "r.rand(2, a.argmax()), r.randn(), r.randint(9), r.randint(0, a[0] ** 2, dtype='int32')",
    "r.randn(), (s := r.get_state())[2:], r.randn(), r.set_state(s), r.randn()",
    "r.seed(a.argmax()), r.rand(), r.seed(xp.arange(3)), r.rand()",
]
GENERATOR_DRAWS = [
    "r.integers(9), r.integers(9, size=3, dtype=xp.uint8), r.random(3, xp.float32)",
    "a * 2, r.random(out=a) is a, r.standard_normal(out=a[1]), a",
    "r.permuted(a, axis=1), r.permuted(a, out=a) is a, r.shuffle(a, axis=1), a",
    "[child.random(2) for child in r.spawn(2)], repr(r).split(' at ')[0]",
]


def source_of(xp, name):
    xp.random.seed(7)
    return xp.random if name == "global" else getattr(xp.random, name)(7)


@pytest.mark.parametrize(
    ("source", "draws"),
    [(name, each) for name in ("global", "RandomState") for each in SHARED_DRAWS + LEGACY_DRAWS]
    + [("default_rng", each) for each in SHARED_DRAWS + GENERATOR_DRAWS],
)
@same_as_numpy
def test_draws_are_numpys(xp, source, draws):
    return outcome(eval, draws, {"xp": xp, "r": source_of(xp, source), "a": ramp(xp, 4, 3)})


@pytest.mark.parametrize("name", ["MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64"])
@same_as_numpy
def test_plaits_numbers_and_arrays_serve_as_seeds(xp, name):
    seeds, bits = xp.arange(3, 6), getattr(xp.random, name)
    generators = [xp.random.Generator(bits(seed)) for seed in (seeds, seeds[1])]
    generators += [xp.random.default_rng(x) for x in (seeds[0], xp.random.SeedSequence(seeds))]
    generators += [xp.random.RandomState(x) for x in (seeds[0], bits(seeds[0]))]
    return [rng.random(2) for rng in generators], isinstance(generators[0].bit_generator, bits)


def test_the_global_stream_is_the_one_that_numpy_has():
    plait.random.seed(1)
    got = plait.random.rand(), numpy.random.rand(), plait.random.ranf()
    assert got == tuple(numpy.random.RandomState(1).rand(3))


@pytest.mark.parametrize("source", ["RandomState", "default_rng"])
def test_a_pickle_or_a_copy_goes_on_from_the_same_place(source):
    rng = source_of(plait, source)
    rng.standard_normal()  # The legacy generator keeps the second of a pair.
    twins = [pickle.loads(pickle.dumps(rng)), copy.deepcopy(rng)]
    want = rng.standard_normal(3)
    for twin in twins:
        assert type(twin) is type(rng)
        assert_same(twin.standard_normal(3), want)


def test_generators_pass_for_numpys_and_the_reverse():
    for name, make in [("Generator", "default_rng"), ("RandomState", "RandomState")]:
        for maker in (plait, numpy):
            rng = getattr(maker.random, make)(0)
            assert all(isinstance(rng, getattr(xp.random, name)) for xp in (plait, numpy))
    rng = plait.random.default_rng(0)
    assert plait.random.default_rng(rng) is rng
    assert not isinstance(rng, plait.random.RandomState)


def test_a_generator_can_be_subclassed():
    class Dice(plait.random.Generator):
        def roll(self, count):
            return self.integers(1, 7, count)

    dice = copy.deepcopy(Dice(plait.random.PCG64(3)))
    assert_same(dice.roll(5), numpy.random.default_rng(3).integers(1, 7, 5))
    assert not isinstance(plait.random.default_rng(), Dice)


@pytest.mark.parametrize(
    "draw",
    [
        "plait.random.rand(n)",
        "rng.integers(9, size=n)",
        "rng.choice(plait.arange(9.0), n)",
        "rng.permutation(n)",
        "rng.multivariate_normal([0, 0], plait.eye(2), n)",
        "plait.random.multivariate_normal([0, 0], plait.eye(2), n)",
        "(a := plait.arange(n), rng.shuffle(a))[0]",
    ],
)
def test_a_draw_is_a_private_array_so_work_on_it_can_wait(draw):
    a = eval(draw, {"plait": plait, "rng": plait.random.default_rng(0), "n": LARGE})
    assert type(a) is plait.ndarray
    assert not plait._core.is_computed(a * 2)


GLOBAL_GENERATOR = numpy.random.default_rng(0)


def noise():
    return GLOBAL_GENERATOR.normal()


class Layer:
    def __init__(self):
        self.rng = numpy.random.RandomState(0)

    def __call__(self, x):
        return x * self.mask()

    def mask(self):
        return self.rng.rand(2)


def drawing_functions():
    rng, layers = numpy.random.default_rng(0), [Layer()]
    return [
        lambda x: x + numpy.random.rand(),
        lambda x: x + rng.normal(),
        lambda x, draw=rng.normal: x + draw(),
        lambda x: x + noise(),
        lambda x: 2 * layers[0](x),
        Layer(),
        Layer().__call__,
        functools.partial(lambda source, x: x + source.normal(), rng),
        plait.grad(lambda x: (x * rng.normal()).sum()),
    ]


@pytest.mark.parametrize("index", range(len(drawing_functions())))
def test_jit_refuses_to_freeze_the_draws_of_numpys_own_generators(index):
    jitted = plait.jit(drawing_functions()[index])
    for _ in range(2):
        with pytest.raises(RuntimeError, match=r"test_streams.py:\d+.*freeze"):
            jitted(plait.ones(2))


def test_jit_refuses_draws_from_a_generator_that_is_an_argument():
    jitted = plait.jit(lambda x, state: x + state["rng"].normal())
    for xp in (numpy, plait):
        with pytest.raises(RuntimeError, match="freeze"):
            jitted(plait.ones(2), {"rng": xp.random.default_rng(0)})


def test_vmap_refuses_to_give_every_example_the_same_draws():
    rng = plait.random.default_rng(0)
    for draw in (rng.normal, plait.random.rand, plait.random.sample, lambda: rng.random(2)):
        with pytest.raises(RuntimeError, match=r"test_streams.py:\d+.*same draws"):
            plait.vmap(lambda x, draw=draw: x + draw())(plait.ones(3))
    slopes = plait.jacobian(lambda x: x * rng.normal())(plait.ones(2))
    assert_same(slopes, numpy.eye(2) * numpy.random.default_rng(0).normal(), signed_zero=False)


def test_jit_accepts_an_idle_generator_and_draws_by_other_threads():
    idle = numpy.random.default_rng(0)
    asked, drawn = threading.Event(), threading.Event()
    other = threading.Thread(target=lambda: (asked.wait(), numpy.random.rand(), drawn.set()))
    other.daemon = True

    def double(x):
        asked.set()
        drawn.wait()
        return x * 2 if idle else x

    other.start()
    assert plait.jit(double)(plait.ones(1)).tolist() == [2]
    other.join()
