"""NumPy's formats: .npy, .npz, text and raw bytes."""

import gzip
import io
import os
import pickle
import re
import zipfile

import numpy
import pytest

import plait
from harness import DTYPES, LARGE, assert_same, outcome, ramp, run_python, same_as_numpy


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def npy_bytes(array, version=None):
    stream = io.BytesIO()
    numpy.lib.format.write_array(stream, array, version)
    return stream.getvalue()


def zip_bytes(compression=zipfile.ZIP_STORED, **members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", compression) as archive:
        for name, contents in members.items():
            archive.writestr(f"{name}.npy", contents)
    return stream.getvalue()


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_any_byte_order_and_layout_loads_as_a_native_array(dtype, version, folder):
    for order in "CF":
        want = ramp(numpy, 3, 4, dtype=dtype).copy(order)
        contents = npy_bytes(want.astype(dtype.newbyteorder(">")), version)
        (folder / "a.npy").write_bytes(contents)
        archive = plait.load(io.BytesIO(zip_bytes(zipfile.ZIP_DEFLATED, a=contents)))
        for got in (plait.load("a.npy"), plait.load(io.BytesIO(contents)), archive["a"]):
            assert type(got) is plait.ndarray and got.strides == want.strides
            assert_same(got, want)


SAVES = [
    "xp.save('f', a.T + 1), xp.save(folder / 'g.npy', a[0, 0]), xp.save(file='h.x', arr=[a, a])",
    "xp.savetxt('f.txt', a / 3), xp.savetxt(folder / 'g', a, '%d', ',', header='é', encoding='l1')",
    "a[::-1].tofile('f'), a.tofile(folder / 'g', ', ', '%.1f'), a[0, 0].tofile('h')",
    "xp.save('f', numpy.array(['a', 'bc'])), xp.save('g', {'z': a, 1: 2})",
    "xp.save('missing/f', a)",
    "xp.savetxt('.', a)",
]


@pytest.mark.parametrize("call", SAVES)
@same_as_numpy
def test_a_save_writes_the_bytes_that_numpys_does(xp, call, folder):
    result = outcome(eval, call, {"xp": xp, "numpy": numpy, "a": ramp(xp, 3, 4), "folder": folder})
    files = {path.name: path.read_bytes() for path in folder.iterdir()}
    for name in files:
        os.remove(name)
    return result, files


@pytest.mark.parametrize("name", ["savez", "savez_compressed"])
@same_as_numpy
def test_an_archive_is_a_lazy_mapping(xp, name):
    a = ramp(xp, 3, 4)
    getattr(xp, name)("f", a, z=a.T, name=a[0, 0], text=["x"])
    with xp.load("f.npz") as archive:
        assert isinstance(archive, xp.lib.npyio.NpzFile)
        assert isinstance(archive.f.z, xp.ndarray) and isinstance(archive.get("z.npy"), xp.ndarray)
        return archive.files, dict(archive), repr(archive), outcome(archive.__getitem__, "other")


@pytest.mark.parametrize("suffix", ["", ".gz", ".bz2", ".xz"])
@same_as_numpy
def test_text_and_raw_bytes_come_back(xp, suffix):
    a, path = ramp(xp, 3, 4) / 7, f"f.csv{suffix}"
    xp.savetxt(path, a, delimiter=",", header="p,q,r,s")
    a.tofile("raw")
    results = [
        xp.loadtxt(path, delimiter=","),
        *xp.loadtxt(fname=path, delimiter=",", usecols=xp.array([0, 2]), unpack=True),
        xp.genfromtxt(path, delimiter=","),
        xp.loadtxt(["1 2", "3 4"], int),
        xp.fromfile("raw", count=5, offset=8),
    ]
    assert all(isinstance(result, xp.ndarray) for result in results)
    return results, xp.genfromtxt(path, delimiter=",", names=True)["q"]


@pytest.mark.parametrize("read", [plait.loadtxt, plait.genfromtxt])
def test_a_byte_order_mark_is_no_part_of_the_first_number(read, folder):
    (folder / "f.csv").write_bytes(b"\xef\xbb\xbf1,2\r\n3,4\r\n")
    assert read("f.csv", delimiter=",").tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize(
    ("name", "contents", "kind", "cause"),
    [
        ("f.txt", b"1 2\n3", ValueError, "columns"),
        ("f.txt", npy_bytes(numpy.ones(2)), UnicodeDecodeError, "not text"),
        ("f.gz", gzip.compress(b"1 2\n" * 9)[:-9], EOFError, "ended before"),
        ("f.gz", b"1 2\n", OSError, "Not a gzipped file"),
    ],
)
@pytest.mark.parametrize("read", [plait.loadtxt, plait.genfromtxt])
def test_an_error_in_text_names_the_file(read, name, contents, kind, cause, folder):
    (folder / name).write_bytes(contents)
    with pytest.raises(kind, match=f'(?s)"{name}".*{cause}'):
        read(name)


WHOLE = npy_bytes(numpy.arange(6.0))
BAD_ARRAYS = {
    "it is empty": b"",
    "cut short: it has only 4 bytes": WHOLE[:4],
    "cut short in its header": WHOLE[:50],
    "takes 48 bytes, but only 40 follow": WHOLE[:-8],
    "takes 8000000000000000 bytes": WHOLE.replace(
        b"(6,), }" + b" " * 15, b"(1" + b"0" * 15 + b",), }"
    ),
    "format version is 9.0": WHOLE.replace(b"NUMPY\x01", b"NUMPY\x09"),
    "header can't be read": WHOLE.replace(b"}", b"("),
    "Git LFS": b"version https://git-lfs.github.com/spec/v1\n",
    "HTML": b"<!DOCTYPE html>",
    "gzip": gzip.compress(WHOLE),
    "text, which loadtxt": b"1,2\n3,4\n",
    "begins with b'\\x00\\x01": bytes(range(99)),
    "pickled data": pickle.dumps([1]),
    "allow_pickle=False": npy_bytes(numpy.array([None])),
}


@pytest.mark.parametrize("cause", BAD_ARRAYS)
def test_a_bad_file_or_member_is_named_with_the_cause(cause, folder):
    (folder / "f.npy").write_bytes(BAD_ARRAYS[cause])
    with pytest.raises(ValueError, match=f'cannot load "f.npy": .*{re.escape(cause)}'):
        plait.load("f.npy")
    with pytest.raises(ValueError, match=f"BytesIO.*{re.escape(cause)}"):
        plait.load(io.BytesIO(BAD_ARRAYS[cause]))

    (folder / "f.npz").write_bytes(zip_bytes(good=WHOLE, bad=BAD_ARRAYS[cause]))
    with plait.load("f.npz") as archive:
        with pytest.raises(ValueError, match=f"'bad' from \"f.npz\": .*{re.escape(cause)}"):
            archive["bad"]
        assert archive["good"][5] == 5


def test_an_archive_that_is_cut_or_changed_anywhere_is_refused_or_read_rightly():
    def read(contents):
        try:
            return {key: x.tolist() for key, x in plait.load(io.BytesIO(contents)).items()}
        except ValueError as error:
            assert "cannot load" in str(error)
            return None

    whole = zip_bytes(zipfile.ZIP_DEFLATED, a=WHOLE)
    for place in range(len(whole)):
        assert read(whole[:place]) is None
        changed = whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :]
        assert read(changed) in (None, {}, {"a": [0, 1, 2, 3, 4, 5]})


def test_errors_keep_the_types_that_numpy_gives_them():
    stream = io.BytesIO(WHOLE * 2)
    assert [plait.load(stream).size for _ in range(2)] == [6, 6]
    with pytest.raises(EOFError):
        plait.load(stream)
    with pytest.raises(zipfile.BadZipFile, match="cut short"):
        plait.load(io.BytesIO(zip_bytes(a=WHOLE)[:-9]))
    with pytest.raises(pickle.UnpicklingError):
        plait.load(io.BytesIO(b"1,2"), allow_pickle=True)
    with pytest.raises(FileNotFoundError, match="absent"):
        plait.load("absent.npy")


class MakesFolder:
    def __reduce__(self):
        return os.mkdir, ("unpickled",)


def test_nothing_is_unpickled_unless_asked(folder):
    plait.save("f.npy", numpy.array([MakesFolder()]))
    plait.savez("f.npz", a=numpy.array([MakesFolder()]))
    (folder / "f.pkl").write_bytes(pickle.dumps(MakesFolder()))
    for name in ("f.npy", "f.npz", "f.pkl"):
        with pytest.raises(ValueError, match="allow_pickle"):
            plait.load(name)["a"]
    assert not os.path.exists("unpickled")
    plait.load("f.npy", allow_pickle=True)
    assert os.path.exists("unpickled")


FAILING_SAVES = {
    "f.npy": lambda: plait.save("f", [lambda: 0]),
    "f.npz": lambda: plait.savez("f", a=plait.ones(LARGE), b=[lambda: 0]),
    "g.npz": lambda: plait.savez_compressed("g", a=plait.ones(2), b=[[1], [1, 2]]),
    "f.txt": lambda: plait.savetxt("f.txt", plait.array([1, plait.nan]), "%d"),
    "f.gz": lambda: plait.savetxt("f.gz", plait.ones((2, 2, 2))),
    "f.raw": lambda: plait.array([1, plait.nan]).tofile("f.raw", ",", "%d"),
}


@pytest.mark.parametrize("name", FAILING_SAVES)
def test_a_failed_save_leaves_the_old_file_and_nothing_else(name, folder):
    (folder / name).write_bytes(b"old")
    with pytest.raises((ValueError, AttributeError, pickle.PicklingError)):
        FAILING_SAVES[name]()
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == {name: b"old"}


def test_a_save_that_runs_out_of_room_leaves_the_old_file(folder):
    source = """
        import resource, plait
        plait.save("f", [1, 2])
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
        for size in (200, 100_000):
            try:
                plait.save("f", plait.ones(size))
            except OSError:
                print(plait.load("f.npy"))
    """
    assert run_python(source).splitlines() == ["[1 2]", "[1 2]"]
    assert os.listdir() == ["f.npy"]


def test_saving_over_an_open_archive_or_a_mapped_file_leaves_both_whole():
    want = ramp(numpy, LARGE)
    plait.save("f", want)
    plait.savez("f", a=want)
    mapped, archive = plait.load("f.npy", mmap_mode="r"), plait.load("f.npz")
    plait.save("f", mapped[:9])
    plait.savez("f", b=1)
    assert_same([mapped, archive["a"], plait.load("f.npy")], [want, want, want[:9]])


def test_a_device_or_an_open_file_is_written_in_place():
    plait.savetxt(os.devnull, [1])
    assert run_python("import plait; plait.savetxt('/dev/stdout', [1, 2], '%d')") == "1\n2"


@same_as_numpy
def test_a_mapped_array_reads_and_writes_its_file(xp, n):
    xp.save("f", ramp(xp, n, 2).T)
    mapped, private = xp.load("f.npy", mmap_mode="r+"), xp.load("f.npy", "c")
    before = mapped * 2
    mapped[0] += 1
    mapped.flush()
    private[1] = 0
    assert isinstance(mapped, xp.memmap) and isinstance(mapped, xp.ndarray)
    facts = os.path.basename(mapped.filename), mapped.offset, mapped.mode
    return before, numpy.load("f.npy"), facts, outcome(xp.load("f.npy", "r").fill, 0)


@same_as_numpy
def test_a_new_file_can_be_mapped(xp):
    raw = xp.memmap("raw", "int16", "w+", shape=(2, 3))
    typed = xp.lib.format.open_memmap("f.npy", "w+", "float32", (3,))
    raw[1], typed[:] = 7, raw[1] + 1
    assert isinstance(raw, xp.ndarray) and isinstance(typed, xp.ndarray)
    swapped = xp.memmap("raw", ">i2")
    swapped[0] = 1
    return numpy.fromfile("raw", "int16"), numpy.load("f.npy"), pickle.loads(pickle.dumps(typed))


def test_a_cut_file_is_not_filled_up_by_mapping_it(folder):
    (folder / "f.npy").write_bytes(WHOLE[:-8])
    with pytest.raises(ValueError, match=r"f\.npy.*cut short"):
        plait.load("f.npy", mmap_mode="r+")
    assert (folder / "f.npy").read_bytes() == WHOLE[:-8]


def test_a_loaded_array_is_private_so_work_on_it_can_wait():
    plait.save("f", plait.ones((LARGE, 2), order="F"))
    plait.savez("f", a=plait.ones((LARGE, 2), order="F"))
    for a in (plait.load("f.npy"), plait.load("f.npz")["a"]):
        assert not plait._core.is_computed(a * 2)
