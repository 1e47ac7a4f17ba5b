"""`python -m plait run` runs a script as `python` does, with plait for the script's own NumPy."""

import multiprocessing
import os
import subprocess
import sys
import textwrap

import pytest


@pytest.fixture
def run(tmp_path):
    def run(files, *arguments, plain=False):
        for name, source in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(textwrap.dedent(source))
        command = [sys.executable, *([] if plain else ["-m", "plait", "run"]), *arguments]
        variables = os.environ | {"PYTHONPATH": str(tmp_path / "installed")}
        done = subprocess.run(
            command,
            cwd=tmp_path,
            env=variables,
            capture_output=True,
            text=True,
            timeout=60,
            check=False,
        )
        return done.returncode, done.stdout, done.stderr

    return run


def test_the_script_and_its_own_modules_get_plait_and_installed_ones_keep_numpy(run):
    script = """
        import pickle, sys
        import numpy as np, numpy.linalg, numpy.fft as fft
        from numpy import *
        from numpy.random import default_rng
        from numpy.lib.stride_tricks import sliding_window_view
        from numpy.typing import NDArray
        from numpy._core import multiarray
        sys.path.append("elsewhere")
        import added, beside, library, package.inner

        def later():
            import numpy
            return numpy

        for module in (np, numpy, fft, later(), __import__("numpy"), added.np, beside.np):
            assert module.__name__.startswith("plait"), module
        windows = sliding_window_view(default_rng(0).random(3), 2)
        assert type(windows) is type(zeros(2)) is package.inner.ndarray is np.ndarray
        assert np.__version__ == library.np.__version__
        assert library.np is library.later() is sys.modules["numpy"] is not np
        assert type(pickle.loads(pickle.dumps(library.np.ones(2)))) is library.np.ndarray
        print(windows.shape, multiarray.__name__)
    """
    files = {
        "app/main.py": script,
        "app/beside.py": "import numpy as np",
        "app/package/__init__.py": "",
        "app/package/inner.py": "from numpy import ndarray",
        "elsewhere/added.py": "import numpy as np",
        "installed/library.py": "import numpy as np\ndef later():\n import numpy\n return numpy",
    }
    assert run(files, "app/main.py") == (0, "(2, 2) numpy._core.multiarray\n", "")


SCRIPTS = {
    "surroundings": """
        import atexit, pickle, sys
        class Point: pass
        print(sys.argv, sys.path, __name__, __file__, __spec__, __package__, __builtins__)
        atexit.register(lambda: print(type(pickle.loads(pickle.dumps(Point())))))
        sys.exit(3)
    """,
    "message": "raise SystemExit('no good')",
    "error in an import": "import numpy\nimport broken",
    "missing module": "try:\n import absent\nexcept ImportError as e:\n raise ValueError from e",
    "syntax": "x = (",
    "interrupt": "raise KeyboardInterrupt",
}


@pytest.mark.parametrize("name", SCRIPTS)
def test_output_traceback_and_status_are_those_of_plain_python(name, run):
    files = {"app/main.py": SCRIPTS[name], "app/broken.py": "def f():\n 1 / 0\nf()"}
    arguments = ("app/main.py", "--help", "--", "-x", "a b")
    assert run(files, *arguments) == run(files, *arguments, plain=True)


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_child_processes_get_plait_too(method, run):
    script = """
        import multiprocessing, sys
        import numpy as np

        def work(a):
            return np.__name__, a * np.arange(2)

        if __name__ == "__main__":
            with multiprocessing.get_context(sys.argv[1]).Pool(1) as pool:
                name, result = pool.apply(work, (np.ones(2),))
            print(name, type(result).__module__, result)
    """
    assert run({"main.py": script}, "main.py", method) == (0, "plait plait [0. 1.]\n", "")


def test_a_missing_script_is_an_error_of_usage(run):
    for arguments, words in [(["absent.py"], "can't open file"), ([], "usage")]:
        status, _, errors = run({}, *arguments)
        assert status == 2 and words in errors
