"""`plait.profile` lists the loops that ran and the calls that went to NumPy."""

import json
import sys

import numpy
import pytest

import plait
from harness import LARGE, ramp


@pytest.fixture
def a(monkeypatch):
    monkeypatch.setenv("PLAIT_FALLBACK", "allow")
    array = ramp(plait, LARGE)
    plait.eval(array)
    return array


def this_line():
    return f"test_profile.py:{sys._getframe(1).f_lineno}"


def test_a_fused_loop_is_one_record_with_its_line_and_bytes(a):
    with plait.profile() as p:
        result, line = plait.tanh(a) * a, this_line()
        assert p.kernels == []
        plait.eval(result)
        (kernel,) = p.kernels
    assert "tanh" in kernel.name
    assert kernel.line.endswith(line)
    assert (kernel.bytes_read, kernel.bytes_written) == (8 * LARGE, 8 * LARGE)
    assert p.fallbacks == []
    with pytest.raises(AttributeError):
        kernel.name = "other"


def test_a_fallback_is_listed_with_the_users_line(a):
    with plait.profile() as p:
        _, line = plait.emath.sqrt(a), this_line()
        plait.random.rand(2)
    assert [call.name for call in p.fallbacks] == ["emath.sqrt"]
    assert p.fallbacks[0].line.endswith(line)


def test_profiles_nest_and_stop_at_the_end_of_their_blocks(a):
    def work():
        plait.eval(a + 1)
        plait.emath.sqrt(a)

    with plait.profile() as outer:
        work()
        with plait.profile() as inner:
            work()
    work()
    assert [(len(p.kernels), len(p.fallbacks)) for p in (outer, inner)] == [(2, 2), (1, 1)]
    with pytest.raises(RuntimeError, match="once"), outer:
        pass


def test_the_table_has_a_row_for_each_loop_and_line(a):
    with plait.profile() as p:
        for _ in range(3):
            _, line = plait.eval(plait.exp(a)), this_line()
        plait.emath.sqrt(a)
    rows = str(p).splitlines()
    (row,) = [row for row in rows if line in row]
    assert row.split()[3:6] == ["3", "4.6", "MiB"]
    assert "exp" in row
    assert any("emath.sqrt (in NumPy)" in row for row in rows)


def test_the_table_points_out_what_sharing_forced():
    shared = numpy.ones(LARGE)
    with plait.profile() as p:
        plait.asarray(shared) + 1
    assert p.kernels[0].note
    assert p.kernels[0].note in str(p)


def test_an_empty_profile_prints():
    assert "loops: 0" in str(plait.profile())


def test_a_trace_puts_loops_and_fallbacks_on_one_timeline(a, tmp_path):
    with plait.profile() as p:
        plait.eval(a + 1)
        plait.emath.sqrt(a)
        plait.eval(a * 2)
    p.save_trace(tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert [event["cat"] for event in events] == ["kernel", "fallback", "kernel"]
    assert {event["ph"] for event in events} == {"X"}
    assert events[0]["ts"] + events[0]["dur"] <= events[1]["ts"]
