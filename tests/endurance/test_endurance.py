"""The soak and the long run of random programs work, and would notice a fault."""

import types

import numpy
import pytest

import plait
from endurance import random_programs, soak
from endurance.jobs import JOBS
from harness import eager, threads
from laziness import brief_programs


def check_programs(seeds):
    with threads(1), eager(False):
        return random_programs.check_batch(seeds, types.SimpleNamespace())


def test_a_thousand_random_programs_match_numpy():
    counts, reports = check_programs(range(1000))
    assert not reports, reports[0]
    assert all(counts[f"brief programs, {name}"] > 10 for name in random_programs.SIZE_NAMES)


def test_a_seed_fixes_its_brief_program():
    first, other = brief_programs.generate(1), brief_programs.generate(brief_programs.BATCH + 1)
    assert brief_programs.generate(1).lines == first.lines != other.lines


def test_a_planted_fault_is_reported_with_its_seed_and_source(monkeypatch):
    monkeypatch.setattr(plait, "maximum", plait.minimum)
    _, reports = check_programs(range(1, 30))
    assert reports
    assert all(text.startswith("# seed ") and "xp.maximum(" in text for text in reports)


@pytest.mark.parametrize("job", JOBS, ids=lambda job: job.__name__)
def test_a_job_of_the_soak_gets_numpys_results(job):
    job(numpy.random.default_rng(0))


def test_the_soak_tells_a_leak_from_a_spike_or_a_cache_that_fills():
    def complaints(resident):
        rows = [dict.fromkeys(soak.ALLOWANCES, 1) | {"resident MiB": mib} for mib in resident]
        return list(soak.growth(rows))

    assert complaints(range(100, 160)) == ["resident MiB grew from 119 to 150"]
    assert not complaints([100] * 59 + [900])
    assert not complaints([min(100 * turn, 900) for turn in range(60)])


def test_the_soak_sees_an_array_and_a_file_that_are_kept():
    before = soak.measure()
    with open(__file__, encoding="utf-8"):
        plait.eval(kept := plait.arange(2**17))
        after = soak.measure()
    assert after["array KiB"] - before["array KiB"] >= kept.nbytes // 1024
    assert after["descriptors"] == before["descriptors"] + 1
