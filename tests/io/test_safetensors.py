"""Arrays go into safetensors files and out again, checked by a reader and writer in NumPy."""

import io
import json
import os
import struct

import ml_dtypes
import numpy
import pytest

import plait
from harness import LARGE, SIZES, assert_same, quietly, ramp

TYPES = {
    "BOOL": "?",
    "I8": "i1",
    "U8": "u1",
    "I16": "<i2",
    "U16": "<u2",
    "I32": "<i4",
    "U32": "<u4",
    "I64": "<i8",
    "U64": "<u8",
    "F16": "<f2",
    "F32": "<f4",
    "F64": "<f8",
    "C64": "<c8",
}
EVERY_HALF = numpy.arange(2**16, dtype="uint16")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "arrays.safetensors"


def write(path, **arrays):
    """Each array comes with the format's name for its type. Nothing is padded or aligned."""
    header, data = {}, b""
    for name, (kind, array) in arrays.items():
        offsets = [len(data), len(data) + array.nbytes]
        header[name] = {"dtype": kind, "shape": array.shape, "data_offsets": offsets}
        data += array.tobytes()
    text = json.dumps(header).encode()
    path.write_bytes(struct.pack("<Q", len(text)) + text + data)


def read(path):
    """The header and the arrays, with BF16 as its bits. Every array must be aligned."""
    contents = path.read_bytes()
    start = 8 + struct.unpack_from("<Q", contents)[0]
    header, arrays = json.loads(contents[8:start]), {}
    for name, entry in header.items():
        if name != "__metadata__":
            begin, end = (start + offset for offset in entry["data_offsets"])
            dtype = numpy.dtype((TYPES | {"BF16": "<u2"})[entry["dtype"]])
            assert begin % dtype.itemsize == 0
            arrays[name] = numpy.frombuffer(contents[begin:end], dtype).reshape(entry["shape"])
    assert start + sum(array.nbytes for array in arrays.values()) == len(contents)
    return header, arrays


def widen(bits):
    return (bits.astype("uint32") << 16).view("float32")


@pytest.mark.parametrize("n", SIZES)
def test_every_type_of_the_format_loads(path, n):
    arrays = {kind: ramp(numpy, n, dtype=code) for kind, code in TYPES.items()}
    write(path, **{kind: (kind, array) for kind, array in arrays.items()})
    assert_same(plait.load(path), arrays)


@pytest.mark.parametrize("n", SIZES)
@pytest.mark.parametrize("xp", [numpy, plait])
def test_every_type_of_the_format_is_saved_under_its_name(path, xp, n):
    plait.save_safetensors(path, {kind: ramp(xp, n, dtype=code) for kind, code in TYPES.items()})
    header, arrays = read(path)
    assert [entry["dtype"] for entry in header.values()] == list(TYPES)
    assert_same(arrays, {kind: ramp(numpy, n, dtype=code) for kind, code in TYPES.items()})


def awkward_arrays(xp, n):
    a = ramp(xp, 3, n)
    return {
        "pending": a * 2 + 1,
        "pending view": (a - 1)[1:],
        "sum": a.sum(),
        "row": a[1],
        "strided": a[::-1, ::2],
        "transposed": a.T,
        "fortran": xp.array(a, order="F"),
        "broadcast": xp.broadcast_to(a[:, :1], (2, 3, n)),
        "real": (a * 1j).imag,
        "0-d": xp.array(2.5),
        "scalar": a[1, 2],
        "empty": a[:0],
        "hollow": xp.ones((2, 0, 3)),
    }


@pytest.mark.parametrize("n", SIZES)
@pytest.mark.parametrize("xp", [numpy, plait])
def test_arrays_of_any_layout_are_saved_in_c_order(path, xp, n):
    plait.save_safetensors(path, awkward_arrays(xp, n))
    assert_same(read(path)[1], awkward_arrays(numpy, n))
    assert_same(plait.load(path), awkward_arrays(numpy, n))


def test_whatever_numpy_makes_an_array_of_is_saved(path):
    unaligned = numpy.frombuffer(b"x" + ramp(numpy, LARGE).tobytes(), "float64", offset=1)
    values = {"int": 3, "list": [[1.5], [2]], "swapped": numpy.arange(3, dtype=">i4")}
    plait.save_safetensors(path, values | {"unaligned": unaligned})
    want = {"int": numpy.array(3), "list": numpy.array([[1.5], [2]]), "unaligned": unaligned}
    assert_same(plait.load(path), want | {"swapped": numpy.arange(3, dtype="int32")})


def test_names_keep_their_text_and_order_and_metadata_comes_back(path):
    names = ["z", "", 'quote " and \\', "line\nbreak\0", "é€😀", "dtype", "a" * 10_000]
    arrays = {name: numpy.ones(3, code) for name, code in zip(names, "bdhfbdh", strict=True)}
    metadata = {name: name[::-1] for name in names}
    plait.save_safetensors(path, arrays, metadata)
    assert read(path)[0]["__metadata__"] == metadata
    loaded, loaded_metadata = plait.load_safetensors(path, return_metadata=True)
    assert (list(loaded), loaded_metadata) == (names, metadata)


def test_a_file_may_hold_nothing(path):
    plait.save_safetensors(path, {})
    assert path.read_bytes() == b"\x08\0\0\0\0\0\0\0{}      "
    assert plait.load_safetensors(path, return_metadata=True) == ({}, {})


@pytest.mark.parametrize("n", SIZES)
def test_loaded_arrays_are_writable_and_have_no_tie_to_the_file(path, n):
    write(path, a=("F64", ramp(numpy, n)))
    a, b = plait.load(path)["a"], plait.load(path)["a"]
    a[::2] = 0
    assert path.read_bytes().endswith(ramp(numpy, n).tobytes())
    path.write_bytes(b"")
    assert_same(b, ramp(numpy, n))
    assert plait._core.is_computed(b + 1) == plait._core.is_computed(ramp(plait, n) + 1)


def test_any_byte_but_zero_loads_as_true(path):
    write(path, a=("BOOL", numpy.array([0, 1, 2, 255], "uint8")))
    assert plait.load(path)["a"].view("uint8").tolist() == [0, 1, 1, 1]


def test_every_bfloat16_loads_exactly_and_is_saved_as_it_came(path):
    bits = numpy.tile(EVERY_HALF, 5)[3:]
    write(path, a=("BF16", bits))
    loaded = plait.load(path)
    assert loaded["a"].dtype == "float32"
    assert_same(loaded["a"].view("uint32"), widen(bits).view("uint32"))
    plait.save_safetensors(path, loaded, float_dtype="bfloat16")
    assert read(path)[0]["a"]["dtype"] == "BF16"
    assert_same(read(path)[1]["a"], bits)


@pytest.mark.parametrize("source", ["float32", "float64"])
@pytest.mark.parametrize(("target", "infinity"), [("bfloat16", 0x7F80), ("float16", 0x7C00)])
def test_narrowing_rounds_once_to_the_nearest_and_then_to_even(path, source, target, infinity):
    below = EVERY_HALF[:infinity]
    values = (widen(below) if target == "bfloat16" else below.view("float16")).astype("float64")
    gaps = numpy.diff(values)
    ties = (values + numpy.append(gaps, gaps[-1]) / 2).astype(source)
    cases = numpy.stack([numpy.nextafter(ties, 0), ties, numpy.nextafter(ties, numpy.inf)])
    want = numpy.stack([below, below + below % 2, below + 1])
    plait.save_safetensors(path, {"up": cases, "down": -cases}, float_dtype=target)
    got = {name: array.view("uint16") for name, array in read(path)[1].items()}
    assert_same(got, {"up": want, "down": want | 0x8000})


@pytest.mark.parametrize("target", ["bfloat16", plait.float16])
def test_narrowing_keeps_special_values_and_leaves_other_kinds_alone(path, target):
    nans = numpy.array([0x7F800001, 0xFFFFFFFF, 0x7FC00000], "uint32").view("float32")
    extremes = numpy.array([1e300, -numpy.inf, numpy.nan, -1e-300])
    others = {"int": numpy.arange(1000, 1003), "complex": numpy.array([0.1j], "complex64")}
    floats = {"nans": nans, "extremes": extremes, "half": numpy.array([1.5], "float16")}
    plait.save_safetensors(path, floats | others, float_dtype=target)
    with quietly():
        loaded_type = "float32" if target == "bfloat16" else "float16"
        want = {name: array.astype(loaded_type) for name, array in floats.items()}
    assert_same(plait.load(path), want | others)


def test_bfloat16_arrays_of_ml_dtypes_keep_their_bits(path):
    bfloat16 = ml_dtypes.bfloat16
    arrays = {"a": EVERY_HALF.view(bfloat16)[::-1], "b": numpy.ones(1, "float32")}
    plait.save_safetensors(path, arrays)
    assert_same(read(path)[1], {"a": EVERY_HALF[::-1], "b": arrays["b"]})
    plait.save_safetensors(path, arrays, float_dtype=bfloat16)
    assert read(path)[1]["b"].tolist() == [0x3F80]


@pytest.mark.parametrize("spell", [str, os.fsencode, lambda path: path])
@pytest.mark.parametrize("name", ["é.safetensors", "A.SafeTensors", "\udcff.safetensors"])
def test_a_name_may_be_text_bytes_or_a_path(tmp_path, spell, name):
    plait.save_safetensors(spell(tmp_path / name), {"a": 1})
    assert os.listdir(tmp_path) == [name]
    assert plait.load(spell(tmp_path / name), allow_pickle=False) == {"a": 1}


def test_other_files_still_go_to_numpy(tmp_path):
    file, stream = tmp_path / "a.safetensors.npy", io.BytesIO()
    for target in (file, stream):
        numpy.save(target, numpy.arange(3))
    stream.seek(0)
    for loaded in (plait.load(file), plait.load(file, "r"), plait.load(file=stream)):
        assert loaded.tolist() == [0, 1, 2]
    assert type(plait.load(file)) is plait.ndarray


def test_load_safetensors_takes_a_file_of_any_name(tmp_path):
    plait.save_safetensors(tmp_path / "blob", {"a": 1})
    assert plait.load_safetensors(tmp_path / "blob") == {"a": 1}


def test_load_refuses_options_that_it_cannot_honour(path):
    plait.save_safetensors(path, {})
    with pytest.raises(ValueError, match=r"mmap_mode='r\+'"):
        plait.load(path, "r+")
    with pytest.raises(TypeError, match="return_metadata"):
        plait.load(path, return_metadata=True)


@pytest.mark.parametrize(
    ("arrays", "options", "kind", "words"),
    [
        ([1], {}, TypeError, "arrays must be a dict, not list"),
        ({1: 1}, {}, TypeError, "key 1 of arrays must be a str"),
        ({"a": {"b": 1}}, {}, TypeError, "'a' is a dict"),
        ({"a": 1j}, {}, TypeError, '"a" is complex128'),
        ({"a": "text"}, {}, TypeError, "'a' is <U4"),
        ({"a": None}, {}, TypeError, "'a' is object"),
        ({"a": numpy.ma.array([1], mask=[True])}, {}, TypeError, "'a' is masked"),
        ({"__metadata__": 1}, {}, ValueError, "can't be named __metadata__"),
        ({"\udc80": 1}, {}, ValueError, "surrogate"),
        ({}, {"metadata": {"step": 7}}, TypeError, "metadata 'step' must be a str, not int"),
        ({}, {"float_dtype": "int8"}, ValueError, "float_dtype.*int8"),
        (dict.fromkeys("abc", plait.broadcast_to(1, 2**59)), {}, ValueError, "overflows"),
    ],
)
def test_what_the_format_cannot_hold_is_refused_and_nothing_is_written(
    path, arrays, options, kind, words
):
    with pytest.raises(kind, match=words):
        plait.save_safetensors(path, arrays, **options)
    assert os.listdir(path.parent) == []


@pytest.mark.parametrize("transform", ["grad", "vmap", "jit"])
def test_a_traced_array_is_refused(path, transform):
    def function(x):
        plait.save_safetensors(path, {"x": x * 2})
        return x.sum()

    with pytest.raises(TypeError, match="save_safetensors"):
        getattr(plait, transform)(function)(plait.ones(3))
    assert os.listdir(path.parent) == []
