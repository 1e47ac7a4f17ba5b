"""What a jitted function traces again for, reads afresh, writes, refuses and keeps."""

import gc
import inspect
import pickle
import sys
import threading
import weakref

import numpy
import pytest

import plait
from harness import LARGE, SIZES, assert_same, ramp
from plait import jit

X = numpy.array([0.5, -1.5, 2.0])


def counted(f, **options):
    """The jitted function, with a list `traces` that grows whenever `f` runs."""

    def run(*args, **kwargs):
        jitted.traces.append(None)
        return f(*args, **kwargs)

    jitted = jit(run, **options)
    jitted.traces = []
    return jitted


@jit
def double(x):
    """Twice x."""
    return 2 * x


@pytest.mark.parametrize("n", SIZES)
def test_a_replay_takes_new_values_and_gives_new_arrays(n):
    def f(p, scale):
        return {"y": [p["x"] * scale + 1], "total": p["x"].sum(), "same": p["x"][::2]}

    jitted = counted(f)
    got = [jitted({"x": ramp(plait, n) + k}, k / 2) for k in range(3)]
    assert_same(got, [f({"x": ramp(numpy, n) + k}, k / 2) for k in range(3)])
    assert len(jitted.traces) == 1


def test_a_replay_runs_no_python():
    f, calls = jit(lambda p, n, s: [p["b"] * n, p["a"] * s], static_argnums=1), []
    arguments = {"b": plait.array(X), "a": X}, (2,), 0.5
    f(*arguments)
    sys.setprofile(lambda frame, event, _: event == "call" and calls.append(frame))
    try:
        got = f(*arguments)
    finally:
        sys.setprofile(None)
    assert_same((calls, got), ([], [2 * X, X / 2]))


def test_shape_type_layout_and_tree_each_join_the_key():
    m = ramp(numpy, 3, 3)
    cases = [m, m[:2], m.astype("float32"), m.T, m[::-1], [m], (m,), {"a": m}, {"b": m}, None]
    f = counted(lambda tree: plait.tree.map(lambda x: x.ravel() + 1, tree))
    for case in cases * 2:
        assert_same(f(case), plait.tree.map(lambda x: x.ravel() + 1, case))
    assert len(f.traces) == len(cases)


def test_other_arguments_join_the_key_by_type_and_value():
    cases = [1, True, 2, 10**30, "1", 1j, numpy.float32, None]
    f = counted(repr)
    assert [f(case) for case in cases * 2] == [repr(case) for case in cases * 2]
    assert f(int("1" + "0" * 30)) == repr(10**30) and len(f.traces) == len(cases)


def test_static_values_that_python_holds_equal_are_told_apart():
    cases = "0.0, -0.0, 0, False, (1,), (1.0,), float('nan')"
    f = counted(repr, static_argnums=0)
    for _ in range(2):
        assert [f(case) for case in eval(cases)] == [repr(case) for case in eval(cases)]
    assert len(f.traces) == 7


@pytest.mark.parametrize(
    "options", [{"static_argnums": 1}, {"static_argnums": [-1]}, {"static_argnames": "limit"}]
)
def test_a_parameter_is_static_by_position_and_by_name(options):
    @jit(**options)
    def f(x, limit=0.0):
        return x if limit > 1 else -x

    assert_same([f(X, 2.0), f(X, limit=0.5), f(limit=2.0, x=X), f(X)], [X, -X, X, -X])


def test_keywords_are_not_confused_with_each_other():
    f = jit(lambda a=0.0, b=0.0: a - b)
    assert [f(a=3.0, b=1.0), f(b=3.0, a=1.0), f(3.0, 1.0), f(b=1.0), f(1.0)] == [2, -2, 2, -1, 1]


def test_a_float_is_a_weak_input_and_numpys_scalar_a_strong_one():
    single = X.astype("float32")
    f = counted(lambda x, s: (x * (1 - s), s))
    for s in (0.1, 0.3, numpy.float64(0.1), numpy.float64(0.3)):
        got = f(single, s)
        assert_same(got, (single * (1 - s), numpy.float64(s)))
        assert plait.isscalar(got[1]) and (got[1] * single).dtype == "float64"
    assert len(f.traces) == 2


def test_a_scalar_is_rebound_where_a_0d_array_is_written():
    f = jit(lambda x: x.__iadd__(1))
    for _ in range(2):
        scalar, array = plait.ones(2)[0], plait.ones(())
        assert (f(scalar), f(array), scalar, array) == (2, 2, 1, 2)


def test_outputs_that_are_not_arrays_come_back_as_they_were_traced():
    f = jit(lambda x: (x.shape, "name", 2.5, None, {"n": len(x)}))
    assert f(X) == f(X) == ((3,), "name", 2.5, None, {"n": 3})


@pytest.mark.parametrize("make", [plait.zeros, numpy.zeros, lambda n: plait.array([0.0] * n)])
def test_a_constant_output_is_new_on_each_call(make):
    f = jit(lambda: make(3))
    for _ in range(3):
        out = f()
        assert out.tolist() == [0, 0, 0]
        out += 1


@pytest.mark.parametrize("n", SIZES)
def test_captured_arrays_are_read_afresh_and_written(n):
    def run(xp, transform):
        weight, count = ramp(xp, n), xp.zeros((), "int64")

        @transform
        def step(x):
            before = weight * 1
            weight[1:] -= x[1:] * count
            count[...] += 1
            return before + weight + weight[0] * 2

        results = []
        for k in range(4):
            results.append(step(xp.full(n, k + 1.0)))
            weight[0] = k
        return results, weight, count

    assert_same(run(plait, jit), run(numpy, lambda f: f))


def test_captured_elements_are_read_afresh_by_every_short_path():
    table, index = plait.array([1.0, 2.0]), plait.array(0)
    scalar = table[1]
    f = jit(lambda: [table[0] * 2.0, -scalar, plait.array([scalar, 1]), table[index], table.sum()])
    f()
    table[:], scalar[...], index[...] = [5, 6], 7, 1
    assert [x.tolist() for x in f()] == [10, -7, [7, 1], 6, 11]


def test_writing_a_constant_to_a_captured_element_happens_on_every_call():
    state = plait.zeros(3)
    f = jit(lambda: state.__setitem__(1, 5.0))
    for _ in range(3):
        state[...] = 1
        f()
        assert state.tolist() == [1, 5, 1]


def test_a_captured_numpy_array_is_a_constant_and_rebinding_is_not_seen():
    constant, named = X.copy(), plait.array(X)
    f = jit(lambda x: x * constant + named)
    f(X)
    constant[...], named = 0, plait.zeros(3)
    assert_same(f(X), X * X + X)


@pytest.mark.parametrize("n", SIZES)
@pytest.mark.parametrize("xp", [plait, numpy], ids=["plait", "numpy"])
def test_writes_reach_arguments_and_the_arrays_that_they_are_views_of(xp, n):
    def f(x, y):
        x[1:] += x[:-1]
        y *= 2

    def run(xp, f):
        whole, other = ramp(xp, 3, n), ramp(xp, n)
        earlier = whole + 0
        for row in (0, 1, 2, 1):
            f(whole[row, ::-1], other)
        return whole, other, earlier

    assert_same(run(xp, jit(f)), run(numpy, f))


@pytest.mark.parametrize("n", SIZES)
@pytest.mark.parametrize("xp", [plait, numpy], ids=["plait", "numpy"])
def test_arguments_that_alias_each_other_see_each_others_writes(xp, n):
    def f(x, y):
        x += 1
        return x * y

    def run(xp, f):
        a, b = ramp(xp, n + 2), ramp(xp, n + 2, step=5)
        pairs = [(a[:n], b[:n]), (a[:n], a[:n]), (a[:n], a[1:-1]), (a[:n], a[2:]), (b[2:], b[:n])]
        return [f(*pair) for pair in pairs * 2], a, b

    assert_same(run(xp, jit(f)), run(numpy, f))


def test_an_argument_may_be_a_captured_array_on_some_calls():
    def run(xp, transform):
        state, other = xp.ones(3), xp.ones(3)
        f = transform(lambda x: x.__iadd__(1) * state)
        return [f(x) for x in (other, state, other, state, state[::-1])], state, other

    assert_same(run(plait, jit), run(numpy, lambda f: f))


def test_an_output_that_is_a_view_of_an_argument_stays_one():
    f = jit(lambda x: x[1:])
    for _ in range(2):
        x = plait.zeros(3)
        f(x)[0] = 1
        assert x.tolist() == [0, 1, 0]


def test_a_read_only_argument_is_not_written_by_a_replay():
    f, x = jit(lambda x: x.__iadd__(1)), plait.zeros(3)
    f(x)
    x.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        f(x)
    assert x.tolist() == [1, 1, 1]


@pytest.mark.parametrize("argument", [plait.array(1.0), 1.0], ids=["array", "float"])
def test_a_branch_on_a_traced_value_names_the_line_and_the_remedy(argument):
    def f(x):
        return x if x > 0 else -x

    line = f.__code__.co_firstlineno + 1
    with pytest.raises(TypeError, match=rf"(?s)test_jit.py:{line}\b.*jit.*where") as caught:
        jit(f)(argument)
    assert "static" in str(caught.value)


@pytest.mark.parametrize("read", [bool, int, float, numpy.asarray, plait.ndarray.tolist])
def test_a_captured_value_cannot_be_frozen(read):
    captured = plait.array(1.0)
    with pytest.raises(TypeError, match="jit"):
        jit(lambda: read(captured))()


def test_values_that_depend_on_nothing_can_be_read_and_the_rest_print_their_type():
    f = jit(lambda x: (int(plait.arange(4).sum()), str(x)))
    assert f(X) == (6, "traced(shape=(3,), dtype=float64)")


def test_random_streams_refuse_to_be_frozen():
    generator = plait.random.default_rng(0)
    for draw in (generator.normal, plait.random.rand):
        with pytest.raises(RuntimeError, match=r"test_jit.py:\d+.*freeze"):
            jit(draw)()
    assert generator.normal() == numpy.random.default_rng(0).normal()


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: jit(len, 0)([1]), TypeError, "list joins the cache key, but is not hashable"),
        (lambda: jit(len, 0)(plait.ones(2)), TypeError, "plait.ndarray joins the cache key"),
        (lambda: jit(len)([{1}]), TypeError, "set joins the cache key"),
        (lambda: jit(lambda x: x, 1), ValueError, "out of range"),
        (lambda: jit(lambda x: x, static_argnames="y"), ValueError, "'y'"),
        (lambda: jit(3), TypeError, "needs a function"),
        (lambda: double(X, X), TypeError, "positional argument"),
    ],
)
def test_misuse_gets_an_error_that_explains(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_it_looks_and_pickles_like_the_function():
    assert (double.__name__, double.__doc__) == ("double", "Twice x.")
    assert str(inspect.signature(double)) == "(x)"
    assert pickle.loads(pickle.dumps(double)) is double
    assert_same(pickle.loads(pickle.dumps(jit(plait.sum, 1)))(X, 0), X.sum())


def test_a_jitted_method_has_a_trace_for_each_instance():
    class Counter:
        def __init__(self):
            self.total = plait.zeros(3)

        @jit
        def add(self, x):
            self.total += x

    first, second = Counter(), Counter()
    for counter in (first, second, first):
        counter.add(X)
    assert_same((first.total, second.total), (2 * X, X))


def test_the_cache_drops_the_trace_that_was_used_least_recently():
    f = counted(lambda n: n)
    for n in range(1, 500):
        assert (f(0), f(n)) == (0, n)
    assert len(f.traces) == 500
    f(1)
    assert len(f.traces) == 501
    f.clear_cache()
    f(0)
    assert len(f.traces) == 502


def test_a_cycle_through_the_cache_is_collected_with_its_memory():
    class Model:
        def __init__(self):
            self.weight = plait.array(numpy.ones(LARGE))
            self.run = jit(lambda model, x: (self.weight * x).sum())

    gc.collect()
    before = plait._core.memory_use()[0]
    model = Model()
    assert [model.run(model, x) for x in (1.0, 2.0)] == [LARGE, 2 * LARGE]
    watched = [weakref.ref(model), weakref.ref(model.run)]
    del model
    gc.collect()
    assert [reference() for reference in watched] == [None, None]
    assert plait._core.memory_use()[0] == before


def test_the_cache_keeps_no_argument_alive():
    x = numpy.ones(LARGE)
    watched = weakref.ref(x)
    plait.eval(double(x), double(x))
    del x
    assert watched() is None


def test_a_jitted_function_may_call_itself():
    @jit
    def doubled(x, times):
        return x if times == 0 else doubled(2 * x, times - 1)

    assert_same([doubled(X, 3), doubled(-X, 3), doubled(X, 2)], [8 * X, -8 * X, 4 * X])


def test_an_index_is_an_input_and_is_checked_on_every_call():
    table = plait.array(X)
    f = counted(lambda i: table[i])
    assert [f(numpy.int64(i)) for i in (0, -1)] == [0.5, 2]
    with pytest.raises(IndexError, match="7"):
        f(numpy.int64(7))
    assert f(numpy.int64(1)) == -1.5 and len(f.traces) == 1


def test_a_key_whose_comparison_empties_the_cache_is_harmless():
    class Key:
        def __hash__(self):
            return 0

        def __eq__(self, other):
            f.clear_cache()
            return True

    f = jit(lambda key, x: x + 1)
    assert [f(Key(), float(k)) for k in range(4)] == [1, 2, 3, 4]


def test_threads_trace_and_replay_one_function_at_once():
    f, results = jit(lambda x, k: (x * x + k).sum()), {}

    def work(k):
        results[k] = [f(plait.full(LARGE, float(i)), k % 2).item() for i in range(20)]

    workers = [threading.Thread(target=work, args=(k,)) for k in range(4)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    assert results == {k: [(i * i + k % 2) * LARGE for i in range(20)] for k in range(4)}
