"""Floating-point errors are reported as NumPy reports them, but only to a program that asks."""

import io
import itertools
import threading
import warnings

import numpy
import pytest

import plait
from harness import LARGE, SMALL, assert_same

BIG, TINY, INF, NAN = 1e308, 1e-308, numpy.inf, numpy.nan


def messages(xp, statement, *arguments):
    with warnings.catch_warnings(record=True) as caught, xp.errstate(all="warn"):
        warnings.simplefilter("always")
        statement(*arguments)
    return [str(warning.message) for warning in caught]


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    "name",
    [
        *("add", "subtract", "multiply", "divide", "power", "hypot", "fmod", "remainder"),
        *("maximum", "less", "square", "reciprocal", "sqrt", "exp", "log", "log10", "log1p"),
        *("cos", "arccos", "arctanh", "arccosh", "cosh"),
    ],
)
def test_ufuncs_meet_numpys_errors(name, dtype):
    big = numpy.finfo(dtype).max
    values = [0, 1, -1, 2.5, -big, big, INF, NAN]
    for operands in itertools.product(values, repeat=getattr(numpy, name).nin):
        if name == "power" and not numpy.isfinite(operands).all():
            continue  # Here NumPy's flags depend on the processor.
        if name in ("power", "exp", "fmod", "remainder") and big in map(abs, operands):
            continue
        got, want = (
            messages(xp, getattr(xp, name), *(xp.array([x], dtype) for x in operands))
            for xp in (plait, numpy)
        )
        assert got == want, operands


STATEMENTS = [
    "a(1., 0) / 0",
    "a(1, 2) / 0",
    "a(1, 2) // a(0, 1)",
    "a(1, 2) % 0",
    "a(-2**63) // -1",
    "xp.divmod(a(1.), 0)",
    "a(1.)[0] / 0",
    "a(BIG)[0] * 10",
    "a(2**62)[0] * 4",
    "a(2**62) * 4",
    "a(-2**63)[0] - 1",
    "-a(-2**63)[0]",
    "a(1).astype('uint8')[0] - 2",
    "a(BIG) ** 2",
    "a(-1.) ** 0.5",
    "a(0.) ** -1",
    "a(1j) / 0",
    "a(TINY) * TINY",
    "a(TINY) / 3e5",
    "a(2.**-1022) / 4",
    "a(TINY) * 0",
    "a(TINY) - TINY",
    "xp.exp(a(-1000.))",
    "xp.exp(a(1000.))",
    "xp.exp(a(-INF))",
    "xp.ldexp(a(1.), 2000)",
    "xp.divide(1, a(0., 1), where=a(False, True), out=a(0., 0))",
    "xp.add(a(BIG), 1, out=xp.zeros(1, 'float32'))",
    "a(1).astype('float32') + BIG",
    "a(BIG).astype('float32')",
    "a(TINY).astype('float32')",
    "a(INF, NAN, 0.1).astype('float32')",
    "a(10**6).astype('float16')",
    "a(NAN).astype(int)",
    "a(1e10).astype('int32')",
    "a(300.).astype('int8')",
    "xp.zeros(1, 'float32').__setitem__(0, BIG)",
    "xp.zeros(1, int).__setitem__(..., a(INF))",
    "a(BIG, BIG).sum()",
    "a(INF, -INF).sum()",
    "a(INF, 1).sum()",
    "a(NAN, 1).mean()",
    "a(1.).max(initial=INF)",
    "a(BIG, BIG).prod()",
    "a(TINY * 1e9, TINY * 1e9).prod()",
    "a(BIG, BIG).cumsum()",
    "xp.divide.reduce(a(1., 0))",
    "xp.multiply.accumulate(a(BIG, 9))",
    "xp.multiply.outer(a(BIG), a(9))",
    "a(BIG, 1)[None] @ a(9., 1)[:, None]",
    "xp.where(a(True), 1.0, a(NAN))",
]


@pytest.mark.parametrize("statement", STATEMENTS)
def test_statements_get_numpys_messages(statement):
    def run(xp):
        return messages(xp, eval, statement, globals() | {"xp": xp, "a": lambda *x: xp.array(x)})

    assert run(plait) == run(numpy)


def stays_lazy_and_silent():
    with warnings.catch_warnings(), plait.profile() as profile:
        warnings.simplefilter("error")
        plait.ones(LARGE) / 0, plait.array(1.0)[()] / 0
    return all(kernel.shape != (LARGE,) for kernel in profile.kernels)


def test_nothing_is_reported_or_computed_unasked():
    assert plait.geterr() == numpy.geterr()
    assert stays_lazy_and_silent()
    with plait.errstate(invalid="ignore"):
        assert stays_lazy_and_silent()
    with plait.errstate(all="raise"), plait.errstate(all="ignore"):
        assert stays_lazy_and_silent()


def test_restoring_the_default_settings_is_not_asking():
    old = plait.seterr(all="raise", under="ignore")
    try:
        assert plait.geterr() == numpy.geterr() == dict.fromkeys(old, "raise") | {"under": "ignore"}
        with pytest.raises(FloatingPointError):
            plait.ones(3) / 0
    finally:
        plait.seterr(**old)
    assert plait.geterr() == old and stays_lazy_and_silent()


def test_a_warning_names_the_line_that_caused_it():
    def divide(x):
        return x / 0

    with plait.errstate(divide="warn"), pytest.warns(RuntimeWarning) as caught:
        divide(plait.ones(LARGE))
    assert [(w.filename, w.lineno) for w in caught] == [
        (__file__, divide.__code__.co_firstlineno + 1)
    ]


@pytest.mark.parametrize("n", [SMALL, LARGE])
@pytest.mark.parametrize(
    "statement",
    [
        "x /= 0",
        "x[::2] *= BIG",
        "x **= 2000",
        "plait.log(-x, out=x)",
        "plait.divmod(x, 0, x, x)",
        "plait.cumprod(x * 1e200, out=x)",
        "plait.multiply.at(x, [0, 0], BIG)",
        "x.view(int)[:] = x * NAN",
    ],
)
def test_a_statement_that_raises_changes_nothing(statement, n):
    x = plait.full(n, 2.0)
    with plait.errstate(all="raise"), pytest.raises(FloatingPointError):
        exec(statement, globals(), {"x": x})
    assert_same(x, numpy.full(n, 2.0))


def test_a_statement_that_only_warns_takes_effect():
    x = plait.array([1.0, 2.0, 3.0])
    with plait.errstate(divide="warn"), pytest.warns(RuntimeWarning, match="divide by zero"):
        x[1:] /= plait.array([0, 2])
    assert x.tolist() == [1, INF, 1.5]


@pytest.mark.parametrize("xp", [numpy, plait])
def test_errors_can_be_passed_on_logged_or_printed(xp, capfd):
    calls, log = [], io.StringIO()
    with xp.errstate(all="call", call=lambda *arguments: calls.append(arguments)):
        xp.array([0.0, 1.0]) / 0
    with xp.errstate(over="log", call=log):
        xp.array([BIG]) * 9
    with xp.errstate(invalid="print"):
        xp.sqrt(xp.array([-1.0]))
    with xp.errstate(divide="call"), pytest.raises(NameError):
        xp.ones(1) / 0
    assert calls == [("divide by zero", 9), ("invalid value", 9)]
    assert log.getvalue() == "Warning: overflow encountered in multiply\n"
    assert capfd.readouterr().err == "Warning: invalid value encountered in sqrt\n"


def test_the_state_belongs_to_one_thread_and_governs_numpy_too():
    results = []
    with plait.errstate(divide="raise"):
        thread = threading.Thread(target=lambda: results.append(float(plait.ones(()) / 0)))
        thread.start()
        thread.join()
        with pytest.raises(FloatingPointError):
            numpy.ones(1) / 0
        with numpy.errstate(divide="ignore"):
            results.append(float(plait.ones(()) / 0))
    assert results == [INF, INF]


def test_a_decorated_function_may_call_itself():
    @plait.errstate(divide="raise")
    def descend(depth):
        return descend(depth - 1) if depth else plait.ones(1) / 0

    with pytest.raises(FloatingPointError):
        descend(2)
    assert stays_lazy_and_silent()


def test_grad_reports_errors_of_the_function_and_jit_and_vmap_report_none():
    x = plait.array([0.0, 4.0])
    with plait.errstate(all="raise"):
        assert plait.grad(lambda x: plait.sqrt(x).sum())(x).tolist() == [INF, 0.25]
        with pytest.raises(FloatingPointError):
            plait.grad(lambda x: plait.log(x).sum())(x)
        for transform in (plait.jit, plait.vmap):
            assert transform(lambda x: 1 / x)(x).tolist() == [INF, 0.25]


def test_values_that_a_composed_function_discards_raise_nothing():
    with plait.errstate(all="raise"):
        assert plait.nn.softmax(plait.array([0.0, -1e4])).tolist() == [1, 0]
