"""Functions, symbols, kernels and optimisers pickle, and work in another process."""

import copy
import inspect
import pickle
import shutil
import subprocess

import cloudpickle
import numpy
import pytest

import plait
from harness import assert_same, run_python
from plait import grad, hessian, jacobian, jit, value_and_grad, vmap

X = numpy.array([0.5, -1.5, 2.0])
ADD = "long add(long a, long b) { return a + b; }"


def cubes(x, scale=1):
    """The sum of the cubes."""
    return scale * (x**3).sum()


@grad
def slopes(x):
    return cubes(x)


@plait.custom_vjp
def steep(x):
    return x.sum()


steep.defvjp(lambda x: (steep(x), x), lambda x, cotangent: (cotangent * x,))


@pytest.mark.parametrize("pickler", [pickle, cloudpickle])
@pytest.mark.parametrize(
    ("function", "want"),
    [
        (grad(cubes), 3 * X**2),
        (value_and_grad(cubes, (0,)), (cubes(X), (3 * X**2,))),
        (jacobian(plait.square), numpy.diag(2 * X)),
        (hessian(cubes), numpy.diag(6 * X)),
        (vmap(cubes, in_axes=(0,)), X**3),
        (jit(vmap(grad(cubes))), 3 * X**2),
        (plait.custom_vjp(cubes), cubes(X)),
        (grad(steep), X),
        (plait.sym.parse("w * x").bind(w=X), [X * X]),
    ],
)
def test_a_transformed_function_pickles_if_what_it_wraps_does(pickler, function, want):
    assert_same(pickle.loads(pickler.dumps(function))(plait.array(X)), want, signed_zero=False)


@pytest.mark.parametrize("pickler", [pickle, cloudpickle])
@pytest.mark.parametrize("function", [slopes, steep, plait.set_num_threads])
def test_one_that_can_be_imported_pickles_by_name(pickler, function):
    assert pickle.loads(pickler.dumps(function)) is function


def test_static_arguments_stay_static():
    def power(x, n):
        return x**2 if n > 1.5 else x

    twin = pickle.loads(cloudpickle.dumps(jit(power, static_argnames="n")))
    assert_same((twin(X, 2.0), twin(X, n=1.0)), (X**2, X))


def test_a_transformed_function_still_looks_and_binds_like_a_function():
    class Model:
        @vmap
        def method(self):
            return self

    derivative = grad(cubes)
    assert (derivative.__name__, derivative.__doc__) == ("cubes", cubes.__doc__)
    assert inspect.signature(derivative) == inspect.signature(cubes)
    assert inspect.ismethod(Model().method) and repr(derivative) == f"<grad of {cubes!r}>"


@pytest.mark.parametrize("order", ["plait, cloudpickle", "cloudpickle, plait"])
def test_a_scripts_decorated_functions_are_sent_whole(order, tmp_path):
    path = tmp_path / "functions"
    source = f"""
        import {order}

        @plait.custom_vjp
        def steep(x):
            return x.sum()

        steep.defvjp(lambda x: (steep(x), x), lambda x, cotangent: (cotangent * x,))

        @plait.grad
        def slopes(x):
            return 2 * steep(x)

        @plait.jit
        def repeated(x, count):
            return repeated(slopes(x), count - 1) if count else x

        repeated(plait.ones(3), 1)
        with open({str(path)!r}, "wb") as file:
            cloudpickle.dump(repeated, file)
    """
    run_python(source)
    assert_same(pickle.loads(path.read_bytes())(X, 3), 8 * X)


def test_a_librarys_own_copy_of_cloudpickle_sends_them_whole_too(tmp_path):
    shutil.copytree(cloudpickle.__path__[0], tmp_path / "joblib/externals/cloudpickle")
    (tmp_path / "joblib/__init__.py").touch()
    source = """
        import plait
        from joblib.externals import cloudpickle

        @plait.grad
        def slopes(x):
            return (x * x).sum()

        print(cloudpickle.dumps(slopes).hex())
    """
    stream = bytes.fromhex(run_python(source, PYTHONPATH=str(tmp_path)))
    source = f"import pickle; print(pickle.loads({stream!r})(3.0))"
    assert run_python(source, PYTHONPATH=str(tmp_path)) == "6.0"


@pytest.mark.parametrize("name", plait.optim.__all__)
def test_an_optimiser_carries_on_from_where_it_was_pickled(name):
    optimiser = getattr(plait.optim, name)(0.1)
    params = optimiser.step({"x": X}, {"x": X})
    twin = pickle.loads(pickle.dumps(optimiser))
    assert_same(twin.step(params, {"x": 2 * X}), optimiser.step(params, {"x": 2 * X}))


def test_kernels_and_symbols_are_compiled_again_by_a_process_with_an_empty_cache(tmp_path):
    library = plait.Library(ADD.replace("b;", "b + EXTRA;"), cflags=iter(["-DEXTRA=100"]))
    total = plait.ReductionKernel("T x", "T y", "x", "a + b", "y = a", 0)
    stream = pickle.dumps((library, library.get_function("add"), total, plait.sym.parse("2 * x")))
    source = f"""
        import pickle
        library, add, total, twice = pickle.loads({stream!r})
        print(add(1, 2).result(), library.get_function("add")(3, 4, sync=True))
        print(total([1.0, 2.0]), *twice.eval(x=4))
    """
    output = run_python(source, PLAIT_CACHE_DIR=str(tmp_path / "cache"))
    assert output.split() == ["103", "107", "3.0", "8"]


def test_a_library_needs_no_compiler_until_it_is_called(monkeypatch):
    stream = pickle.dumps(plait.Library(ADD).get_function("add"))
    monkeypatch.setenv("CC", "no-such-compiler")
    passed_on = pickle.loads(pickle.dumps(pickle.loads(stream)))
    with pytest.raises(plait.CompileError, match="no-such-compiler"):
        passed_on(1, 2, sync=True)
    monkeypatch.delenv("CC")
    assert passed_on(1, 2, sync=True) == 3


def test_a_prebuilt_library_pickles_as_its_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-xc", "-", "-oadd.so"], input=ADD.encode(), check=True
    )
    add = plait.Library(path="add.so").get_function("add", ["long", "long"], "long")
    monkeypatch.chdir("/")
    assert copy.deepcopy(add)(1, 2, sync=True) == 3
