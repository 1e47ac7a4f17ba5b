"""The example with a kernel in C, and the benchmark of such kernels, run as commands."""

import pytest
from matplotlib.image import imread

from examples.test_learning import percentage, run

AREA_OF_THE_SET = 1.5066


def test_the_mandelbrot_set_has_its_known_area_and_is_drawn_in_black(tmp_path):
    output = run("examples/mandelbrot.py", "--width", "200", "--out", tmp_path / "set.png")
    share = AREA_OF_THE_SET / (3.2 * 2.4)
    assert percentage("In the set", output) == pytest.approx(100 * share, rel=0.03)
    pixels = imread(tmp_path / "set.png")
    assert pixels.shape == (150, 200, 3)
    assert (pixels.max(axis=2) == 0).mean() == pytest.approx(share, rel=0.03)


def test_the_benchmark_finds_that_a_cached_load_starts_no_compiler():
    assert "started 0 compilers" in run(
        "bench/user_kernels.py", "--peers", "", "--seconds", "0.001"
    )
