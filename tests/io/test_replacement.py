"""A save replaces its file atomically, and treats it otherwise as writing in place would."""

import errno
import os
import stat

import pytest

import plait
from harness import LARGE, assert_same, ramp, run_python


@pytest.fixture
def path(tmp_path):
    plait.save_safetensors(tmp_path / "old.safetensors", {"old": 1})
    return tmp_path / "old.safetensors"


def assert_untouched(path):
    assert os.listdir(path.parent) == [path.name]
    assert plait.load(path) == {"old": 1}


def test_arrays_can_be_saved_over_the_file_that_they_came_from(path):
    plait.save_safetensors(path, {"a": ramp(plait, LARGE)})
    a = plait.load(path)["a"]
    plait.save_safetensors(path, {"twice": a * 2, "a": a})
    assert_same(plait.load(path), {"twice": ramp(plait, LARGE) * 2, "a": ramp(plait, LARGE)})
    assert os.listdir(path.parent) == [path.name]


def test_a_reader_of_the_old_file_keeps_seeing_it(path):
    before = path.read_bytes()
    with path.open("rb") as reader:
        plait.save_safetensors(path, {"new": 2})
        assert reader.read() == before


def test_a_write_that_fails_half_way_leaves_the_old_file_and_no_other(path):
    source = f"""
        import resource, plait
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))
        try:
            plait.save_safetensors({str(path)!r}, dict(a=plait.ones(10_000)))
        except OSError as error:
            print(error.errno, error.filename)
    """
    assert run_python(source) == f"{errno.EFBIG} {path}"
    assert_untouched(path)


def test_running_out_of_memory_leaves_the_old_file_and_no_other(path):
    with pytest.raises(MemoryError):
        plait.save_safetensors(path, {"a": 1.0, "vast": plait.broadcast_to(1.0, 2**50)})
    assert_untouched(path)


def test_an_interrupt_leaves_the_old_file_and_no_other(path):
    source = f"""
        import os, signal, plait

        def stop_once_begun(*_):
            if len(os.listdir({str(path.parent)!r})) > 1:
                raise KeyboardInterrupt
            signal.setitimer(signal.ITIMER_REAL, 0.001)

        arrays = dict.fromkeys(map(str, range(1000)), plait.ones({LARGE}))
        signal.signal(signal.SIGALRM, stop_once_begun)
        stop_once_begun()
        try:
            plait.save_safetensors({str(path)!r}, arrays)
        except KeyboardInterrupt:
            print("stopped")
    """
    assert run_python(source) == "stopped"
    assert_untouched(path)


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o755], ids=oct)
def test_a_file_keeps_its_permissions(path, mode):
    path.chmod(mode)
    plait.save_safetensors(path, {})
    assert stat.S_IMODE(path.stat().st_mode) == mode


def test_a_new_file_takes_its_permissions_from_the_umask(tmp_path):
    before = os.umask(0o027)
    try:
        plait.save_safetensors(tmp_path / "new", {})
    finally:
        os.umask(before)
    assert stat.S_IMODE((tmp_path / "new").stat().st_mode) == 0o640


@pytest.mark.skipif(os.geteuid() != 0, reason="only root may give a file away")
def test_a_file_keeps_its_owner(path):
    os.chown(path, 1234, 5678)
    plait.save_safetensors(path, {})
    assert (path.stat().st_uid, path.stat().st_gid) == (1234, 5678)


@pytest.mark.skipif(os.geteuid() == 0, reason="root may write to any file")
def test_a_read_only_file_is_not_replaced(path):
    path.chmod(0o444)
    with pytest.raises(PermissionError):
        plait.save_safetensors(path, {})
    assert_untouched(path)


@pytest.mark.parametrize("name", ["old.safetensors", "unborn.safetensors"])
def test_links_are_followed_and_stay_links(path, name):
    folder = path.parent / "links"
    folder.mkdir()
    (folder / "first").symlink_to("second")
    (folder / "second").symlink_to(f"../{name}")
    plait.save_safetensors(folder / "first", {"new": 2})
    assert plait.load(path.parent / name) == {"new": 2}
    assert [link.is_symlink() for link in folder.iterdir()] == [True, True]


def test_a_name_may_be_relative_and_as_long_as_the_system_allows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name = "n" * os.pathconf(tmp_path, "PC_NAME_MAX")
    plait.save_safetensors(name, {"a": 1})
    assert plait.load_safetensors(name) == {"a": 1}


def save_nothing(path):
    plait.save_safetensors(path, {})


@pytest.mark.parametrize("call", [plait.load_safetensors, save_nothing])
@pytest.mark.parametrize("name", ["no/file", ".", "old.safetensors/x", "loop", "n" * 300, ""])
def test_a_failure_of_the_system_is_the_error_that_open_gives(path, monkeypatch, call, name):
    monkeypatch.chdir(path.parent)
    os.symlink("loop", "loop")
    with pytest.raises(OSError) as want, open(name, "wb"):
        pass
    with pytest.raises(type(want.value)) as got:
        call(name)
    assert (got.value.errno, got.value.filename) == (want.value.errno, name)


@pytest.mark.parametrize("call", [plait.load_safetensors, save_nothing])
def test_a_pipe_is_neither_waited_for_nor_replaced(tmp_path, call):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(ValueError, match=r"pipe.*not a regular file"):
        call(tmp_path / "pipe")
    assert (tmp_path / "pipe").is_fifo()


def test_a_name_is_not_cut_at_a_zero_byte(path):
    with pytest.raises(ValueError, match="null"):
        save_nothing(f"{path}\0.new")
    assert_untouched(path)
