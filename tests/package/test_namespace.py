"""The names that `import plait as np` gives, and the functions composed in Python."""

import os
import subprocess
import sys

import numpy
import pytest

import plait
from harness import DTYPES, LARGE, outcome, raised, ramp, run_python, same_as_numpy

OWN_NAMES = {
    "nn",
    "optim",
    "special",
    "sym",
    "eval",
    "explain",
    "synchronize",
    "profile",
    "set_num_threads",
    "get_num_threads",
}
OWN_NAMES |= {"load_safetensors", "save_safetensors"}
OWN_NAMES |= {"grad", "value_and_grad", "vjp", "jvp", "jacobian", "hessian", "custom_vjp"}
OWN_NAMES |= {"ffi", "device", "devices", "Stream", "Event", "Library", "CompileError"}
OWN_NAMES |= {"ElementwiseKernel", "ReductionKernel"}
OWN_NAMES |= {"stop_gradient", "vmap", "jit", "tree"}


def test_public_names_are_numpys_and_our_few():
    public = {name for name in dir(plait) if not name.startswith("_")}
    assert public - set(dir(numpy)) - {"row_stack"} == OWN_NAMES  # NumPy 2.5 has removed that.


def test_a_star_import_gives_the_names_that_numpys_gives():
    source = """
        import warnings
        warnings.simplefilter("error")
        ours, theirs = {}, {}
        exec("from numpy import *", theirs)
        exec("from plait import *", ours)
        print({name for name in ours.keys() ^ theirs.keys() if not name.startswith("_")})
    """
    assert run_python(source) == "set()"


@pytest.mark.parametrize(
    "name", ["float32", "bool", "str_", "dtype", "iinfo", "pi", "exceptions", "s_", "matrix"]
)
def test_types_and_constants_are_numpys_own(name):
    assert getattr(plait, name) is getattr(numpy, name)


@pytest.mark.parametrize("name", ["nonsense", "_NoValue", "__config__", "float"])
def test_a_missing_name_is_an_attribute_error(name):
    with pytest.raises(AttributeError, match=name):
        getattr(plait, name)


def test_importing_loads_none_of_the_optional_parts():
    source = """
        import sys, numpy
        before = set(sys.modules)
        import plait
        print(*(name for name in set(sys.modules) - before if name.startswith(("numpy", "json"))))
    """
    assert run_python(source) == ""


CALLS = [
    "xp.amax(a), xp.amin(a), xp.around(a / 7, 1), xp.mod(a, 7), xp.true_divide(a, 7)",
    "xp.degrees(a), xp.radians(a), xp.bitwise_not(a > 0), xp.asanyarray(a) is a",
    "[xp.isscalar(x) for x in (a, a[0, 0], a[0, 0, ...], a.sum(), 1.5, 'text', [1])]",
    "[(xp.shape(x), xp.ndim(x), xp.size(x)) for x in (a, 2, [[1, 2]])], xp.size(a, -1)",
    "xp.size(a, 2)",
    "xp.result_type(a.astype('float32'), 1.0, 'int8'), xp.can_cast(a, 'float32', 'same_kind')",
    "xp.iscomplexobj(a * 1j), xp.isrealobj(a), xp.iscomplexobj([1j])",
    "xp.divmod(a, 7), xp.divmod(7, 2)",
    "xp.identity(3), xp.identity(2, int)",
    "xp.outer(a, [1, 2]), xp.outer(2, 3)",
    "xp.flipud(a), xp.fliplr(a)",
    "xp.fliplr(a[0])",
    "[f(1, a[0], a, a[None]) for f in (xp.atleast_1d, xp.atleast_2d, xp.atleast_3d)]",
    "xp.atleast_2d(a) is a",
    "xp.broadcast_arrays(a, 1, a[:, :1]), xp.broadcast_arrays()",
    "xp.broadcast_arrays(a, a.T)",
    "xp.meshgrid(a[0], [1, 2], a), xp.meshgrid(a[0], a[:, 0], indexing='ij', sparse=True)",
    "xp.meshgrid(a[0]), xp.meshgrid(), [x.strides for x in xp.meshgrid(a[0], a[1])]",
    "xp.meshgrid(a, indexing='yx')",
    "xp.shares_memory(a[:, ::2], a[:, 1::2]), xp.shares_memory(a, a.T), xp.shares_memory(a, a + 1)",
]


@pytest.mark.parametrize("call", CALLS)
@same_as_numpy
def test_composed_function_or_its_error_is_numpys(xp, call):
    return outcome(eval, call, {"xp": xp, "a": ramp(xp, 2, 4)})


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
@same_as_numpy
def test_arrays_and_scalars_print_as_numpys(xp, dtype):
    a = ramp(xp, 40, 50, dtype=dtype)
    return [(repr(x), str(x), f"{x}") for x in (a, a[:2, :3].T, a[:0], a[1, 1], a[1, 1, ...])]


@same_as_numpy
def test_format_specifications_and_print_options_apply(xp):
    a = ramp(xp, 3) / 7
    with xp.printoptions(precision=2):
        return repr(a), f"{a[0]:8.3f}", f"{a.argmax():03d}", raised(format, a, ".2f")


def test_eval_computes_every_array_of_a_tree():
    arrays = [plait.ones(LARGE) * scale for scale in (2, 3, 4)]
    assert not any(map(plait._core.is_computed, arrays))
    plait.eval({"a": [arrays[0], (arrays[1], None)], "b": 1.5}, arrays[2])
    assert all(map(plait._core.is_computed, arrays))


def test_explain_names_the_work_and_leaves_it_pending():
    a = plait.tanh(ramp(plait, LARGE))
    assert "tanh" in plait.explain(a)
    assert not plait._core.is_computed(a)


def test_synchronize_knows_only_the_cpu():
    plait.synchronize()
    plait.synchronize("cpu")
    with pytest.raises(ValueError, match="tpu"):
        plait.synchronize("tpu")


def command(*arguments, **variables):
    line = [sys.executable, "-m", "plait", *arguments]
    return subprocess.run(
        line, env=os.environ | variables, capture_output=True, text=True, check=False
    )


def test_info_reports_the_settings_in_force():
    lines = command("info", PLAIT_NUM_THREADS="3", PLAIT_ISA="baseline").stdout.splitlines()
    words = {line.split()[0]: line.split()[1:] for line in lines}
    assert words["threads"] == ["3"]
    assert words["instruction"][1] == "baseline"
    assert words["NumPy"] == [numpy.__version__]
    assert "BLAS" in words


def test_the_command_line_explains_itself():
    assert "info" in command("--help").stdout
    for arguments in ([], ["nonsense"]):
        done = command(*arguments)
        assert done.returncode == 2
        assert "usage" in done.stderr


def test_asanyarray_keeps_the_mask_of_a_masked_array():
    masked = numpy.ma.array([1.0, 100.0], mask=[False, True])
    assert plait.asanyarray(masked).sum() == 1.0
