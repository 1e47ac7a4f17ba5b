"""PoCL takes up to seconds to compile a kernel, so tests that only repeat a method for another type
or shape run with PLAIT_TEST_ALL=1, which `make test-gpu` sets."""

import os

import pytest

RUNS_ALL = os.environ.get("PLAIT_TEST_ALL") == "1"

costly = pytest.mark.skipif(not RUNS_ALL, reason="it runs with PLAIT_TEST_ALL=1")


def costly_cases(*cases):
    return cases if RUNS_ALL else ()
