"""The environment variables that a process reads."""

import os

import pytest

import plait
from harness import LARGE, run_python

PRINT_THREADS = "import plait; print(plait.get_num_threads())"


@pytest.mark.parametrize(
    ("ours", "openmp", "want"), [("3", None, 3), (None, "5", 5), ("3", "5", 3)]
)
def test_the_pool_size_is_plait_num_threads_or_else_omp_num_threads(ours, openmp, want):
    assert int(run_python(PRINT_THREADS, PLAIT_NUM_THREADS=ours, OMP_NUM_THREADS=openmp)) == want


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
def test_the_pool_otherwise_fits_the_cpus_that_the_process_may_use():
    pin = "import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]); "
    assert run_python(pin + PRINT_THREADS, PLAIT_NUM_THREADS=None, OMP_NUM_THREADS=None) == "1"


@pytest.mark.parametrize(("value", "computed"), [("1", True), ("0", False), (None, False)])
def test_plait_eager_finishes_every_operation_at_once(value, computed):
    source = f"import plait; print(plait._core.is_computed(plait.ones({LARGE}) + 1))"
    assert run_python(source, PLAIT_EAGER=value) == str(computed)


@pytest.mark.parametrize("name", plait._core.available_instruction_sets())
def test_plait_isa_caps_the_instruction_set(name):
    source = f"""
        import runpy, sys
        import plait

        assert (plait.arange({LARGE}) * 2).sum() == {LARGE * (LARGE - 1)}
        sys.argv[1:] = ["info"]
        runpy.run_module("plait", run_name="__main__")
    """
    [line] = [
        line for line in run_python(source, PLAIT_ISA=name).splitlines() if "nstruction" in line
    ]
    assert line.split()[2] == name


@pytest.mark.parametrize(
    ("policy", "want"),
    [(None, "allowed"), ("allow", "allowed"), ("warn", "warned"), ("error", "refused")],
)
def test_plait_fallback_governs_calls_handed_to_numpy(policy, want):
    source = """
        import warnings
        import plait

        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            try:
                assert plait.poly(plait.zeros(2)).tolist() == [1, 0, 0]
                print("warned" if caught else "allowed")
            except Exception as error:
                print("refused" if "PLAIT_FALLBACK" in str(error) else repr(error))
    """
    assert run_python(source, PLAIT_FALLBACK=policy) == want


@pytest.mark.parametrize("variable", ["PLAIT_NUM_THREADS", "PLAIT_ISA"])
def test_a_bad_value_raises_an_error_that_names_it(variable):
    source = f"""
        try:
            import plait
            plait.eval(plait.arange({LARGE}) * 2)
            plait.get_num_threads()
        except (ValueError, ImportError) as error:
            print(error)
    """
    message = run_python(source, **{variable: "plenty"})
    assert variable in message and "plenty" in message
