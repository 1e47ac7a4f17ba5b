"""Compiling a library, and learning its functions' prototypes."""

import ctypes
import io
import shutil
import subprocess

import numpy
import pytest

import plait
from harness import assert_same, run_python

needs_fortran = pytest.mark.skipif(not shutil.which("gfortran"), reason="there is no gfortran")
COMPILERS = [name for name in ("gcc", "clang") if shutil.which(name)]
STRICT = "-Wall -Wextra -Wpedantic -Werror"

AWKWARD_C = r"""#define _GNU_SOURCE
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
typedef float real;
enum mode { PLAIN, DOUBLED };
struct point { double x, y; };
static const char* const decoy = "void in_a_string(int x) {";
// void in_a_comment(int x) {
static int hidden(void) { return decoy[0]; }
#define INDEX unsigned short
__attribute__((noinline)) real
first(const real x[/* any length */], INDEX i, enum mode how) { return x[i] * (how + 1); }
double corner(int n, const double a[n][n]) { return a[n - 1][n - 1]; }
bool step(char const* restrict text, const int i) { return text[i] == hidden(); }
double power_of_ten(double x) { return exp10(x); }
double length(const struct point* p) { return hypot(p->x, p->y); }
#if 0
int chosen(float* a, float* b) { return 1; }
#else
long chosen(long a) { return -a; }
#endif
"""


def only_function(source, name="f", **options):
    return plait.Library(code=source, **options).get_function(name)


@pytest.fixture(scope="module", params=COMPILERS)
def awkward(request):
    return plait.Library(code=AWKWARD_C, compiler=request.param, cflags=STRICT)


def test_one_compilation_confirms_typedefs_macros_enums_and_array_parameters(awkward):
    before = plait._core.compilers_started()
    first, corner, step, power_of_ten = map(
        awkward.get_function, ["first", "corner", "step", "power_of_ten"]
    )
    assert plait._core.compilers_started() == before
    assert first(plait.arange(4, dtype="float32"), 3, 1, sync=True) == 6.0
    assert corner(3, plait.arange(9.0).reshape(3, 3), sync=True) == 8.0
    assert step(b"av", 1, sync=True) is True  # And it is not the C library's `step`.
    assert power_of_ten(2, sync=True) == 100.0
    with pytest.raises(OverflowError, match=r"argument 2 \(INDEX i\) can't hold 65536"):
        first(plait.ones(1, "float32"), 65536, 0)


def test_the_compiler_picks_among_conditional_definitions(awkward):
    assert awkward.get_function("chosen")(2**40, sync=True) == -(2**40)


@pytest.mark.parametrize("name", ["in_a_string", "in_a_comment", "hidden", "absent"])
def test_only_exported_functions_are_found(awkward, name):
    with pytest.raises(ValueError, match=f"no function '{name}'"):
        awkward.get_function(name)


def test_a_type_that_cannot_be_passed_must_be_declared(awkward):
    with pytest.raises(TypeError, match=r"takes 'const struct point\* p'"):
        awkward.get_function("length")
    length = awkward.get_function("length", args_type=["const double*"])
    assert length(plait.array([3.0, 4.0]), sync=True) == 5.0


@pytest.mark.parametrize(
    "declared",
    [{"args_type": ["float"]}, {"args_type": ["double", "int"]}, {"ret_type": "int"}],
    ids=str,
)
def test_declared_types_must_agree_with_the_source(awkward, declared):
    with pytest.raises(TypeError, match="the source has"):
        awkward.get_function("power_of_ten", **declared)


def test_a_prototype_that_a_macro_has_changed_is_not_trusted():
    library = plait.Library(
        code="""#define T float
        T f(T x) { return x; }
        #undef T
        #define T double
        #define BOTH int a, int b
        int g(BOTH) { return a - b; }
        T h(T x) { return x; }"""
    )
    for name in "fg":
        with pytest.raises(TypeError, match="args_type"):
            library.get_function(name)
    assert library.get_function("g", ["int", "int"], "int")(5, 3, sync=True) == 2
    assert library.get_function("h")(0.1, sync=True) == 0.1


def test_an_error_has_the_users_line_and_nothing_of_ours():
    log = io.StringIO()
    source = "void f(plait_view_float32* x, int64_t n) {\n\n  x->data[n] = missing;\n}"
    with pytest.raises(plait.CompileError, match=r"source\.c:3:\d+: error: .*missing") as caught:
        plait.Library(code=source, log_stream=log)
    assert "x->data[n] = missing;" in str(caught.value)
    assert "PLAIT" not in str(caught.value)
    assert "missing" in log.getvalue()


def test_flags_reach_the_compiler_and_a_second_load_starts_none():
    source = "int f(int unused) { return ANSWER; }"
    logs = io.StringIO(), io.StringIO()
    started = []
    spellings = "-DANSWER='6 * 7' -Wextra -Wall", ["-DANSWER=6 * 7", "-Wextra", "-Wall"]
    for log, flags in zip(logs, spellings, strict=True):
        assert only_function(source, cflags=flags, log_stream=log)(0, sync=True) == 42
        started.append(plait._core.compilers_started())
    assert started[0] == started[1]
    assert "unused parameter" in logs[0].getvalue() and logs[1].getvalue() == ""


def test_cpp_functions_are_found_with_or_without_c_linkage():
    library = plait.Library(
        language="c++",
        cflags=STRICT,
        code="""#include <complex>
        #include <stdexcept>
        template <class T> T twice(T x) { return x + x; }
        struct Unused { int method(int x) { return x; } };
        using Z = std::complex<double>;
        Z f(const std::complex<double>* z, int i = 0) noexcept { return twice(z[i]); }
        extern "C" { void g(bool fail) { if (fail) throw std::range_error("too far"); } }""",
    )
    assert library.get_function("f")(plait.array([1j, 2 + 3j]), 1, sync=True) == 4 + 6j
    g = library.get_function("g")
    with pytest.raises(RuntimeError, match="g threw an exception: too far"):
        g(True, sync=True)
    assert "too far" in str(g(True).exception())
    assert g(False).result() is None


@needs_fortran
def test_fortran_prototypes_come_from_its_compiler_and_are_cached():
    source = """
    function scale(y, x, n) bind(C) result(last)
      use iso_c_binding
      integer(c_int64_t), value :: n
      real(c_double), intent(in) :: x(n)
      real(c_double) :: y(n), last
      y = 2 * x
      last = y(n)
    end function"""
    x, y = plait.broadcast_to(plait.arange(3.0), 3), plait.zeros(3)
    assert only_function(source, "scale", language="fortran")(y, x, 3).result() == 4.0
    assert_same(y, numpy.array([0.0, 2.0, 4.0]))
    before = plait._core.compilers_started()
    with pytest.raises(ValueError, match="read-only"):
        only_function(source, "scale", language="fortran")(x, y, 3)
    assert plait._core.compilers_started() == before


@needs_fortran
def test_a_fortran_procedure_that_needs_a_descriptor_is_refused():
    source = """
    subroutine double_all(x) bind(C, name="Assumed")
      real :: x(:)
      x = 2 * x
    end subroutine
    subroutine explicit(x) bind(C)
      real :: x(2)
      interface
        subroutine double_all(x) bind(C, name="Assumed")
          real :: x(:)
        end subroutine
      end interface
      call double_all(x)
    end subroutine"""
    library, x = plait.Library(code=source, language="fortran"), plait.ones(2, "float32")
    with pytest.raises(TypeError, match=r"Assumed .* assumed shape"):
        library.get_function("Assumed")
    library.get_function("explicit")(x)
    assert x.tolist() == [2, 2]


def test_calls_appear_in_a_profile_once_they_have_finished():
    copy = only_function("void f(double* y, const double* x) { *y = *x; }")
    x, y = plait.ones((2, 3)), plait.zeros(2)
    with plait.profile() as profile:
        copy(y, x, sync=True)
        copy(y, x)
        assert y[0] == 1
    calls = [call for call in profile.kernels if call.name == "f"]
    assert [call[1:4] for call in calls] == [((2, 3), 48, 16)] * 2
    assert all(call.seconds > 0 and "test_libraries.py" in call.line for call in calls)


@pytest.mark.skipif("gcc" not in COMPILERS, reason="there is no gcc")
def test_openmp_runs_and_survives_unloading():
    source = """
        import time
        import plait
        library = plait.Library(compiler="gcc", cflags="-fopenmp", code='''int f(void) {
            int count = 0;
            #pragma omp parallel num_threads(3) reduction(+:count)
            count += 1;
            return count;
        }''')
        f = library.get_function("f")
        print(f().result(), f(sync=True))
        library.unload()
        time.sleep(0.05)
    """
    assert run_python(source, OMP_THREAD_LIMIT=None) == "3 3"


def test_fast_math_leaves_the_floating_point_mode_alone():
    source = "double f(double x) { return x / 2; }"
    f = only_function(source, cflags="-ffast-math", ldflags="-ffast-math")
    tiny = numpy.finfo(float).smallest_normal
    assert f(1).result() == f(1, sync=True) == 0.5
    assert (numpy.array([tiny]) / 2).view("int64")[0] == 2**51
    assert int((plait.full(100_003, tiny) / 2).view("int64").min()) == 2**51


def test_with_no_compiler_source_gets_one_clear_error_and_a_prebuilt_library_works(
    tmp_path, monkeypatch
):
    source = "float f(const float* x, long i) { return x[i]; }"
    command = [COMPILERS[0], "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "mine.so"]
    subprocess.run(command, input=source, text=True, check=True)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CC", raising=False)
    monkeypatch.chdir(tmp_path)
    with pytest.raises(plait.CompileError, match=r"^no C compiler: set CC"):
        plait.Library(code=source)

    library = plait.Library(path="mine.so")
    for args_type, ret_type in [
        (["const float *x", "long int"], "float"),
        (["float32*", numpy.int64], numpy.dtype("float32")),
        ([ctypes.POINTER(ctypes.c_float), ctypes.c_long], ctypes.c_float),
        ([numpy.ctypeslib.ndpointer("float32"), int], "float32"),
    ]:
        f = library.get_function("f", args_type=args_type, ret_type=ret_type)
        assert f(plait.arange(5, dtype="float32"), 4).result() == 4.0
        with pytest.raises(TypeError, match="float32, not of float64"):
            f(plait.arange(5.0), 4)
    with pytest.raises(TypeError, match="args_type"):
        library.get_function("f")
    for bad in ("float**", "void", "struct point", ""):
        with pytest.raises(TypeError, match="pass"):
            library.get_function("f", args_type=[bad])


@pytest.mark.parametrize(
    ("error", "arguments"),
    [
        (ValueError, {}),
        (ValueError, {"code": "", "path": "a.so"}),
        (ValueError, {"code": "", "language": "cobol"}),
        (ValueError, {"code": "", "device": "tpu:0"}),
        (TypeError, {"code": b""}),
        (RuntimeError, {"path": "/no/such/library.so"}),
        (plait.CompileError, {"code": "", "compiler": "no-such-compiler"}),
    ],
    ids=str,
)
def test_bad_arguments_are_refused(error, arguments):
    with pytest.raises(error):
        plait.Library(**arguments)
