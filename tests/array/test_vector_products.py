"""A matrix of long lines times a vector, which has kernels of its own."""

import numpy
import pytest

import plait
from harness import ramp, same_as_numpy


@pytest.fixture(params=plait._core.available_instruction_sets(), autouse=True)
def instruction_set(request):
    previous = plait._core.instruction_set()
    plait._core.use_instruction_set(request.param)
    yield
    plait._core.use_instruction_set(previous)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("shape", [(16, 256), (19, 263), (17, 40_001), (1301, 1203)], ids=str)
@same_as_numpy(signed_zero=False)
def test_any_view_of_a_matrix_multiplies_a_vector_on_either_side(xp, shape, dtype):
    rows, columns = shape
    whole = ramp(xp, rows, columns + 3, dtype=dtype, span=11)
    across, down = (ramp(xp, 2 * n, dtype=dtype, span=7) for n in (columns, rows))
    return [
        (a @ x, y @ a, x @ a.T, a.T @ y)
        for a in (whole[:, 3:], whole[::-1, 1:-2], xp.broadcast_to(whole[0, 3:], shape))
        for x, y in ((across[:columns], down[::-2]), (across[::2], down[rows:]))
    ]


@same_as_numpy
def test_a_nan_or_an_infinity_reaches_only_its_own_sums(xp):
    a = xp.ones((18, 300))
    a[3, 299], a[17, 0], a[5, 258] = numpy.nan, numpy.inf, numpy.inf
    return a[:, :259] @ xp.ones(259), xp.arange(18.0) @ a[:, :299], xp.zeros(18) @ a


def test_a_long_row_of_floats_is_summed_accurately():
    count = 500_000
    sums = plait.full((16, count), 0.1, "float32") @ plait.ones(count, "float32")
    numpy.testing.assert_allclose(sums, count * float(numpy.float32(0.1)), rtol=1e-5)
