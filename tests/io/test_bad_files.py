"""A damaged or foreign file gets a ValueError with its name and the cause."""

import gzip
import io
import json
import pickle
import re
import struct

import numpy
import pytest

import plait


@pytest.fixture
def path(tmp_path):
    return tmp_path / "bad.safetensors"


def framed(header, data_bytes=8):
    text = header if isinstance(header, bytes) else header.encode()
    return struct.pack("<Q", len(text)) + text + bytes(data_bytes)


def member(name="a", **changes):
    fields = {"dtype": "F32", "shape": [2], "data_offsets": [0, 8]} | changes
    return json.dumps({name: {k: v for k, v in fields.items() if v is not ...}})[1:-1]


def file_of(*members, data_bytes=8):
    return framed("{" + ",".join(members) + "}", data_bytes)


def saved_by(save):
    stream = io.BytesIO()
    save(stream, numpy.ones(3))
    return stream.getvalue()


BAD_FILES = [
    (b"", "it is empty"),
    (b"\x02\0\0", "3 bytes are too few"),
    (file_of(member())[:30], "cut short: its header claims 61 bytes, but only 22 follow"),
    (file_of(member())[:-1], "cut short: its arrays take 8 bytes, but only 7 follow"),
    (struct.pack("<Q", 10**8 + 1) + b"{}", "the limit is 100000000"),
    (struct.pack("<Q", 2**64 - 1) + b"{}", "claims 18446744073709551615 bytes"),
    (struct.pack("<Q", 0) + b"{}", "not valid JSON"),
    # Other kinds of file.
    (b"version https://git-lfs.github.com/spec/v1\noid sha256:e1ff\nsize 9\n", "git lfs pull"),
    (b"<!DOCTYPE html><title>404</title>", "HTML"),
    (b'{"weight_map": {}}', "seems to be JSON"),
    (saved_by(numpy.save), ".npy"),
    (saved_by(numpy.savez), "zip archive"),
    (pickle.dumps(numpy.ones(3), 2), "pickle"),
    (gzip.compress(file_of(member()), mtime=0), "gzip"),
    (bytes(1000), "no JSON header"),
    (framed("[]"), "no JSON header"),
    (framed(" " * 100 + "[]"), "not a JSON object"),
    # The text.
    (framed('{"a":'), "not valid JSON, at byte 6"),
    (framed("{} {}", 0), "not valid JSON"),
    (framed("{}\0hidden", 0), "zero byte"),
    (framed(b'{"\xff":1}'), "UTF-8"),
    (framed(r'{"\ud800":1}'), "surrogate"),
    (framed('{"a":{"shape":[1e999]}}'), "a number is out of range"),
    (framed('{"a":{"extra":' + "[" * 10**6), "nested more than 16 levels"),
    # Names and metadata.
    (file_of(member(), member(data_offsets=[8, 16]), data_bytes=16), 'two arrays are named "a"'),
    (file_of('"__metadata__":{},"__metadata__":{}'), "__metadata__ appears twice"),
    (file_of('"__metadata__":{"k":"1","k":"2"}'), 'metadata "k" appears twice'),
    (file_of('"__metadata__":{"k":{}}'), 'metadata "k" must be a string, not an object'),
    (file_of('"__metadata__":[]'), "must be an object, not a list"),
    # Fields.
    (file_of('"a":1'), 'array "a": it must be an object, not 1'),
    (file_of('"a":{"dtype":"F32","dtype":"I32"}'), "two dtypes"),
    (file_of('"a":{"shape":[],"shape":[]}'), "shape appears twice"),
    (file_of(member(dtype=...)), "no dtype"),
    (file_of(member(shape=...)), "no shape"),
    (file_of(member(data_offsets=...)), "no data_offsets"),
    (file_of(member(dtype="F8_E4M3")), 'its dtype is "F8_E4M3", and plait reads only BOOL, I8'),
    (file_of(member(dtype=["F32"])), "its dtype is a list"),
    (file_of(member("é" * 10**5 + "x", dtype="€" * 10**5)), "its dtype is"),
    (file_of(member(shape=2)), "shape must be a list, not 2"),
    (file_of(member(shape=[-1, -2])), "shape must hold integers from 0 to 2**63 - 1, not -1"),
    (file_of(member(shape=[2.0])), "not 2.0"),
    (file_of(member(shape=[[2]])), "not a list"),
    (file_of(member(shape=[2**63])), "shape must hold integers"),
    (file_of(member(shape=[1] * 65)), "shape has over 64 numbers"),
    (file_of(member(shape=[2**62 + 2])), "overflows"),
    (file_of(member(shape=[0, 2**40, 2**40], data_offsets=[0, 0])), "overflows"),
    (file_of(member(shape=[3])), "shape (3,) of F32 takes 12 bytes"),
    # Places.
    (file_of(member(data_offsets=[0])), "a start and an end"),
    (file_of(member(data_offsets=[8, 0])), "a start and an end, not (8, 0)"),
    (file_of(member(data_offsets=[-8, 0])), "not -8"),
    (file_of(member(), member("b")), 'arrays "a" and "b" overlap'),
    (file_of(member(data_offsets=[4, 12]), data_bytes=12), 'the 4 bytes before array "a"'),
    (file_of(member(), data_bytes=11), "no array has its last 3 bytes"),
    (file_of(member(shape=[2**30], data_offsets=[0, 2**32])), "cut short"),
]


@pytest.mark.parametrize(("contents", "cause"), BAD_FILES, ids=[cause for _, cause in BAD_FILES])
def test_a_bad_file_is_refused_briefly_before_any_array_is_allocated(path, contents, cause):
    path.write_bytes(contents)
    plait._core.reset_peak_memory()
    before = plait._core.memory_use()[2]
    with pytest.raises(ValueError, match=re.escape(cause)) as raised:
        plait.load(path)
    assert str(path) in str(raised.value)
    assert len(str(raised.value)) < len(str(path)) + 500
    assert plait._core.memory_use()[2] == before


@pytest.mark.parametrize(
    "contents",
    [
        file_of('"__metadata__":null', member()),
        file_of(member(extra={"shape": [[7], None], "dtype": 1}, more=[-1.5])),
        file_of('"\\u0061":{"data_offsets":[0,8],"shape":[2],"dtype":"F32"}'),
        framed("\n {\r\n\t" + member() + "\n}\n"),
        framed(("{" + member() + "}").ljust(ord("{"))),  # Its length starts as JSON would.
    ],
)
def test_an_unusual_but_valid_header_is_read(path, contents):
    path.write_bytes(contents)
    assert {name: array.tolist() for name, array in plait.load(path).items()} == {"a": [0, 0]}


def test_a_name_that_is_not_text_still_gives_a_message(tmp_path):
    (tmp_path / "\udcff.safetensors").touch()
    with pytest.raises(ValueError, match="it is empty"):
        plait.load(tmp_path / "\udcff.safetensors")


@pytest.fixture
def sample(path):
    arrays = {"w": numpy.arange(6.0).reshape(2, 3), "é": numpy.int16(7), "e": numpy.ones((0, 2))}
    plait.save_safetensors(path, arrays | {"b": numpy.arange(5, dtype="uint8")}, {"k": "v"})
    return path.read_bytes()


def test_a_file_cut_at_any_byte_is_said_to_be_cut(path, sample):
    for length in range(1, len(sample)):
        path.write_bytes(sample[:length])
        with pytest.raises(ValueError, match="cut short"):
            plait.load(path)


def test_a_mutated_file_is_refused_or_read_as_its_header_says(path, sample):
    random, accepted = numpy.random.default_rng(0), 0
    for _ in range(3000):
        mutant = bytearray(sample)
        for at in random.integers(len(sample), size=random.integers(1, 3)):
            mutant[at] = random.choice([*b'0123489-.,:[]{}" ', random.integers(256)])
        path.write_bytes(mutant)
        try:
            arrays, metadata = plait.load_safetensors(path, return_metadata=True)
        except ValueError as error:
            assert str(path) in str(error)
            continue
        accepted += 1
        start = 8 + struct.unpack_from("<Q", mutant)[0]
        header = json.loads(mutant[8:start])
        assert metadata == header.pop("__metadata__")
        assert list(arrays) == list(header)
        for name, entry in header.items():
            assert list(arrays[name].shape) == entry["shape"]
            assert (
                numpy.asarray(arrays[name]).tobytes()
                == mutant[start:][slice(*entry["data_offsets"])]
            )
    assert 100 < accepted < 1000
