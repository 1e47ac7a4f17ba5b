"""The program `plait-run`, and the same from C and C++. NumPy writes and reads the arrays."""

import io
import re
import runpy
import subprocess
import sysconfig
from pathlib import Path

import numpy
import pytest

import plait
from building import build, output_of, plait_run
from harness import assert_same
from plait import sym

EXAMPLES = Path(__file__).parents[2] / "examples"
X = numpy.arange(6.0).reshape(3, 2)
W = numpy.array([[1.0, -2.0], [0.5, 3.0]])
DTYPES = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", "c8", "c16"]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    x = sym.var("x", shape=(None, 2))
    sym.save("dense", x @ sym.var("w"), {"w": W})
    sym.save("same", sym.var("x"))
    a, b = sym.var("a"), sym.var("b")
    sym.save("pair", sym.group([(a + b)(name="total"), (a - b)(name="gap")]))
    numpy.save("x.npy", X)


def npy_bytes(array, version=None):
    stream = io.BytesIO()
    numpy.lib.format.write_array(stream, array, version)
    return stream.getvalue()


def failure(*words):
    done = subprocess.run([plait_run(), *words], capture_output=True, text=True, check=False)
    return done.returncode, done.stderr


def test_it_is_a_native_program_that_links_no_python():
    assert not plait_run().read_bytes().startswith(b"#!")
    if "linux" in sysconfig.get_platform():
        libraries = re.findall(r"^\s*(\S+) =>", output_of("ldd", plait_run()), re.MULTILINE)
        assert "libplait.so" in libraries
        assert not [name for name in libraries if "python" in name]


def test_inputs_go_by_name_and_may_replace_parameters():
    output_of(plait_run(), "dense", "--input", "x=x.npy", "--output", "y.npy")
    assert_same(numpy.load("y.npy"), X @ W)
    numpy.save("w=2.npy", 2 * W)
    output_of(plait_run(), "-i", "x.npy", "--input=w=w=2.npy", "-o", "./y=.npy", "dense")
    assert_same(numpy.load("y=.npy"), 2 * X @ W)


def test_outputs_go_in_order_or_by_name_or_are_printed():
    numpy.save("b.npy", 1)
    inputs = ["pair", "-i", "a=x.npy", "-i", "b=b.npy"]
    output_of(plait_run(), *inputs, "-o", "1.npy", "-o", "2.npy")
    output_of(plait_run(), *inputs, "-o", "gap=3.npy")
    assert_same([numpy.load(f"{n}.npy") for n in (1, 2, 3)], [X + 1, X - 1, X - 1])
    assert f"gap_output: float64 (3, 2)\n{X - 1}" in output_of(plait_run(), *inputs)


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_kind_of_npy_file_comes_back_as_numpy_would_write_it(dtype):
    values = numpy.arange(24).reshape(2, 3, 4) * (1 - 2j if "c" in dtype else 1)
    cases = [(values, "<", 1), (values.T, ">", 2), (values[0, 1, 2, ...], ">", 3)]
    for array, order, version in [*cases, (values[:0], "<", 1)]:
        Path("in.npy").write_bytes(npy_bytes(array.astype(order + dtype), (version, 0)))
        output_of(plait_run(), "same", "-i", "in.npy", "-o", "out.npy")
        assert_same(numpy.load("out.npy"), array.astype(dtype, order="C"))


GOOD = npy_bytes(X)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "it is empty"),
        (GOOD[:4], "cut short"),
        (GOOD[:40], "cut short"),
        (GOOD[:-1], "takes 48 bytes, but 47 follow"),
        (GOOD * 2, "too long"),
        (b"1,2\n3,4\n", "not a .npy file"),
        (b"PK\x03\x04" + GOOD, ".npz"),
        (GOOD.replace(b"NUMPY\x01", b"NUMPY\x04"), "version 4.0"),
        (GOOD.replace(b"(3, 2)", b"(3, x)"), "expected a size"),
        (GOOD.replace(b"(3, 2), }" + b" " * 18, b"(3, 4611686018427387904), }"), "too (big|large)"),
        (npy_bytes(numpy.array([{}])), "pickled Python objects"),
        (npy_bytes(numpy.array(["a"])), "text"),
        (npy_bytes(numpy.zeros(2, "f4,i4")), "records"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_array_is_named_with_the_cause_and_the_old_output_is_kept(content, cause):
    Path("bad.npy").write_bytes(content)
    status, message = failure("dense", "-i", "bad.npy", "-o", "x.npy")
    assert status == 1
    assert re.match(f'plait-run: cannot load "bad.npy": .*{cause}', message)
    assert Path("x.npy").read_bytes() == GOOD


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("", 2, "no model was given"),
        ("dense --inptu x.npy", 2, "unknown option '--inptu'"),
        ("dense x.npy", 2, "needs its own --input"),
        ("dense --input", 2, "--input needs a file"),
        ("dense -o y.npy", 2, "was given for x"),
        ("dense -i z=x.npy", 2, "no input 'z'; it has x"),
        ("dense -i x.npy -i x=x.npy", 2, "given twice"),
        ("dense -i x.npy --bench=0", 2, "from 1 up"),
        ("pair -i x.npy", 2, "say which input"),
        ("pair -o y.npy", 2, "one --output for each of total_output, gap_output"),
        ("pair -o y.npy -o ./y.npy", 2, "both be written"),
        ("lost", 1, "lost: No such file"),
        ("x.npy", 1, "seems to be a NumPy .npy file"),
        ("dense -i x.npy -o lost/y.npy", 1, "lost/y.npy: No such file"),
        ("dense -i x.npy -i w=x.npy", 1, r"\(matmul\), given .*\(3, 2\)"),
    ],
)
def test_a_mistake_is_explained(command, status, message):
    got, text = failure(*command.split())
    assert got == status
    assert re.match(f"plait-run: .*{message}", text)


def test_it_describes_itself_and_the_model_and_times_it():
    assert "--bench [RUNS]" in output_of(plait_run(), "--help")
    summary = output_of(plait_run(), "dense", "--summary")
    assert re.search(r"matmul +\(None, 2\) +4 .*Parameters: 4\nInputs: x\n", summary, re.DOTALL)
    assert "5 more: median" in output_of(plait_run(), "dense", "-i", "x.npy", "--bench", "5")


def test_the_digits_network_takes_any_batch_size():
    digits = runpy.run_path(str(EXAMPLES / "digits.py"))
    (images, _), params = digits["load"](), digits["initial_params"](0)
    digits["save"]("digits", params, images[:8])
    assert sym.load("digits")[1].keys() == params.keys()
    for count in (1, 5, 300):
        plait.save("images.npy", images[:count])
        output_of(plait_run(), "digits", "-i", "images=images.npy", "-o", "scores.npy")
        expected = numpy.asarray(digits["predict"](params, images[:count], training=False))
        numpy.testing.assert_allclose(numpy.load("scores.npy"), expected, atol=1e-5)


def test_a_c_program_runs_a_model(tmp_path):
    output_of(build(EXAMPLES / "run_model.c", tmp_path / "c"), "dense", "x", "x.npy", "y.npy")
    assert_same(numpy.load("y.npy"), X @ W)


def test_a_cpp_program_runs_a_model_and_saves_its_gradient(tmp_path):
    program = build(EXAMPLES / "run_model.cpp", tmp_path / "cpp")
    assert output_of(program, "dense", "x.npy", "gradient") == str(X @ W)
    symbol, params = sym.load("gradient")
    assert_same(symbol.eval(x=X, **params), [numpy.ones((3, 2)) @ W.T])
