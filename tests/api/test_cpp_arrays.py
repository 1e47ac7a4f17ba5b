"""The C++ array interface gives NumPy's results, and shares an engine with Python."""

import re
from pathlib import Path

import numpy
import pytest

import plait
from building import build
from harness import DTYPES, LARGE

HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def module(tmp_path_factory):
    library = tmp_path_factory.mktemp("programs") / "libprograms.so"
    return plait.ffi.load_module(build(HERE / "programs.cpp", library))


def arguments():
    x = numpy.random.default_rng(5).normal(size=(3, 4))
    return {"x": x, "a": x @ x.T + numpy.eye(3), "i": numpy.array([2, 0, 2])}


def by_numpy(code):
    """Statements give `x`."""
    names = {**vars(numpy), **arguments()}
    if "; " not in code:
        return eval(code, names)
    exec(code, names)
    return names["x"]


def assert_same(actual, expected, code):
    if isinstance(expected, list | tuple):
        for pair in zip(actual, expected, strict=True):
            assert_same(*pair, code)
    else:
        actual = numpy.asarray(actual)
        numpy.testing.assert_allclose(actual, expected, 1e-6, 1e-12, err_msg=code, strict=True)


@pytest.mark.parametrize("library", [plait, numpy])
def test_each_program_gives_what_numpy_does(module, library):
    assert module.programs
    for code, program in module.programs:
        assert_same(program(*map(library.array, arguments().values())), by_numpy(code), code)


def test_every_ufunc_of_the_registry_has_a_function():
    header = (HERE.parents[1] / "include/plait/array/elementwise.h").read_text()
    declared = dict.fromkeys(re.findall(r"(?<!define )PLAIT_UNARY\((\w+)\)", header), 1)
    declared |= dict.fromkeys(re.findall(r"(?<!define )PLAIT_BINARY\((\w+)\)", header), 2)
    registered = {name[3:] for name in plait.ffi.list_functions() if name.startswith("op.")}
    ufuncs = {name: vars(plait).get(name) for name in registered - {"clip", "matmul"}}
    arities = {name: f.nin for name, f in ufuncs.items() if isinstance(f, plait.ufunc)}
    assert declared == arities | dict.fromkeys(["erf", "erfc", "expit", "logit"], 1)


def test_every_layer_has_a_function():
    header = (HERE.parents[1] / "include/plait/array/nn.h").read_text()
    declared = set(re.findall(r"(?<!define )PLAIT_LAYER\((\w+)\)", header))
    assert declared == set(plait.nn.__all__) - {"seed"}


def test_a_cpp_function_fuses_with_its_caller(module):
    values = numpy.linspace(0, 1, LARGE)
    x = plait.array(values)
    with plait.profile() as profile:
        result = float(module.norm(module.scale(x + 1, 2)))
    assert result == pytest.approx(numpy.linalg.norm(2 * (values + 1)))
    assert sum(tuple(kernel.shape) == (LARGE,) for kernel in profile.kernels) == 1


def test_python_transforms_a_cpp_function(module):
    x = plait.array([[3.0, 4.0], [5.0, 12.0]])
    assert plait.grad(module.norm)(x[0]).tolist() == pytest.approx([0.6, 0.8])
    assert module.grad_of_norm(x[0]).tolist() == pytest.approx([0.6, 0.8])
    assert plait.vmap(module.norm)(x).tolist() == [5, 13]
    jitted = plait.jit(module.norm)
    assert [float(jitted(row)) for row in x] == [5, 13]
    hessian = plait.jacobian(module.grad_of_norm)(x[0])
    numpy.testing.assert_allclose(hessian, numpy.array([[16, -12], [-12, 9]]) / 125)


def test_a_write_through_a_mask_can_be_jitted(module):
    jitted = plait.jit(module.rectify)
    for values, expected in [([-1, 2], [0, 2]), ([3, -4], [3, 0])]:
        x = plait.array(values)
        jitted(x)
        assert x.tolist() == expected


def test_cpp_differentiates_a_python_function(module):
    assert module.slope(lambda x: (x**3).sum(), plait.array([1.0, 2.0])).tolist() == [3, 12]
    with pytest.raises(ZeroDivisionError):
        module.slope(lambda x: 1 // 0, plait.ones(2))


def test_a_wrong_argument_is_named(module):
    with pytest.raises(TypeError, match=r"norm\(.*expected Array, but got str"):
        module.norm("x")
    with pytest.raises(TypeError, match=r"expected Array \| number, but got None"):
        module.scale(plait.ones(2), None)


def printable(dtype):
    rng = numpy.random.default_rng(8)
    shapes = [(), (), (0, 2), (1,), (5,), (40,), (2, 30), (2, 1, 3), (1001,), (7, 8, 20)]
    for shape in shapes:
        for scale in (1, 100, 3e4) if dtype.kind in "biu" else (1e-5, 0.01, 1, 3e3, 1e7, 1e30):
            values = rng.uniform(0.1, 1, shape) * rng.choice([-scale, scale, 0], shape)
            if dtype.kind == "c":
                values = values + 1j * rng.normal(size=shape).round(2)
            yield from (values, numpy.round(values, 1))
    if dtype.kind in "fc":
        yield from ([numpy.nan, 1.5], [-numpy.inf, 1], [numpy.nan], -numpy.inf, [1e-100, 1], -0.0)
        yield from ([1e-4, 1e-3], [0.1, 100], 1e-4, 1e16, [1e-5, 1.2345678e-5], [1, numpy.inf, 1e9])


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_arrays_print_as_in_numpy(module, dtype):
    for values in printable(dtype):
        with numpy.errstate(all="ignore"):
            x = numpy.asarray(values).astype(dtype)
        assert module.printed(plait.array(x)) == f"{x.dtype} {x.shape} {x!s}"
