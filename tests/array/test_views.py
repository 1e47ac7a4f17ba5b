"""Views have NumPy's values, strides and writability, and are copies exactly when NumPy's are."""

import math
import random

import numpy
import pytest

import plait
from harness import DTYPES, assert_same, outcome, raised, ramp, same_as_numpy


def facts(xp, result, source):
    """All that a program can see of a view. The strides of an empty array mean nothing."""
    if isinstance(result, type):
        return result
    scalar = xp.isscalar(result)
    if scalar or result.size == 0:
        return result, scalar
    return result, result.strides, result.flags.writeable, xp.shares_memory(result, source)


def random_shape(rng, size):
    shape = [1] * rng.randint(1, 5)
    for prime in (2, 3, 5, 7):
        while size % prime == 0:
            shape[rng.randrange(len(shape))] *= prime
            size //= prime
    shape[0] *= size
    if rng.random() < 0.3:
        shape[rng.randrange(len(shape))] = -1
    return shape


def random_view(xp, rng, a):
    axes = list(range(a.ndim))
    match rng.randrange(10):
        case 0 | 1:
            steps = [1, 1, 1, 2, -1, -2]
            return a[tuple(slice(None, None, rng.choice(steps)) for _ in axes)]
        case 2:
            return a[tuple(slice(rng.randint(0, extent // 3), None) for extent in a.shape)]
        case 3:
            return a.transpose(rng.sample(axes, a.ndim))
        case 4 | 5:
            return a.reshape(random_shape(rng, a.size), order=rng.choice("CCFA"))
        case 6:
            return rng.choice([a.ravel, a.ravel, a.flatten])(rng.choice("CFAK"))
        case 7:
            return xp.expand_dims(a, rng.randint(0, a.ndim))
        case 8:
            return xp.broadcast_to(a, [2 if extent == 1 else extent for extent in a.shape])
    return xp.flip(a, tuple(rng.sample(axes, rng.randint(0, a.ndim))))


@pytest.mark.parametrize("seed", range(20))
@same_as_numpy
def test_random_chains_of_views_have_numpys_strides_and_sharing(xp, seed):
    rng, seen = random.Random(seed), []
    for _ in range(25):
        shape = [rng.choice([1, 2, 3, 4, 6]) for _ in range(rng.randint(1, 4))]
        a = ramp(xp, *shape, dtype=rng.choice(["int8", "float32", "complex128"]))
        for _ in range(6):
            a, source = random_view(xp, rng, a), a
            seen.append(facts(xp, a, source))
    return seen


VIEWS = [
    "a.reshape(-1)",
    "a.reshape(())",
    "a.reshape(a.shape)",
    "a.reshape(1, -1, 1)",
    "a.reshape(0, -1)",
    "a.reshape(-1, -1)",
    "a.reshape(5, -1)",
    "a.reshape(2**62, 4, 0)",
    "a.reshape(-1, order='K')",
    "xp.reshape(a, -1, copy=True)",
    "xp.reshape(a, a.shape, copy=True)",
    "xp.reshape(a, -1, copy=False)",
    "xp.reshape(a, -1, order='F', copy=False)",
    "a.ravel('K')",
    "a.flatten('A')",
    "a.T",
    "a.transpose(-1, 0, 1)",
    "a.transpose(0, 0, 1)",
    "a.transpose(0, 1, 3)",
    "xp.matrix_transpose(a)",
    "xp.swapaxes(a, 0, -1)",
    "xp.swapaxes(a, 0, 3)",
    "xp.moveaxis(a, 0, -1)",
    "xp.moveaxis(a, (0, 2), (1, 0))",
    "xp.moveaxis(a, (0, 1), 0)",
    "xp.moveaxis(a, (0, 0), (0, 1))",
    "a.squeeze()",
    "a.squeeze(0)",
    "a.squeeze((-2,))",
    "xp.expand_dims(a, (0, -1))",
    "xp.expand_dims(a, ())",
    "xp.expand_dims(a, (1, 1))",
    "xp.expand_dims(a, 7)",
    "xp.broadcast_to(a, (5, *a.shape))",
    "xp.broadcast_to(a, a.shape)",
    "xp.broadcast_to(a, (3,))",
    "xp.broadcast_to(a, (-1, *a.shape))",
    "xp.flip(a)",
    "xp.flip(a, 1)",
    "a.real",
    "a.imag",
    "a.view('int64')",
    "a.view('uint16')",
    "a.view('complex128')",
]
SOURCES = [
    "ramp(xp, 2, 3, 4)",
    "ramp(xp, 4, 1, 3).T",
    "ramp(xp, 4, 3, 4)[::2, :, ::-1]",
    "ramp(xp, 2, 1, 3, dtype='complex64') * (1 + 2j)",
    "ramp(xp, 2, 0, 4)",
    "ramp(xp, 1)",
    "xp.array(2.5)",
    "ramp(xp, 3)[1]",
]


@pytest.mark.parametrize("view", VIEWS)
@same_as_numpy
def test_view_or_its_error_is_numpys(xp, view):
    arrays = {source: eval(source, {"xp": xp, "ramp": ramp}) for source in SOURCES}
    return {k: facts(xp, outcome(eval, view, {"xp": xp, "a": a}), a) for k, a in arrays.items()}


@same_as_numpy
def test_writes_through_views_of_a_pending_array_reach_it(xp, n):
    a = ramp(xp, n, 6) + 1
    before = a * 2
    a.reshape(n, 2, 3)[:, 1] = -1
    a.T.ravel("K")[::5] += 3
    xp.flip(a, 0)[0] = 9
    a.T.ravel()[...] = 0
    return a, before


@same_as_numpy
def test_complex_parts_are_views(xp, n):
    z = ramp(xp, n) * (1 + 2j)
    total = z.real + z.imag
    z.imag[::2] = 5
    z.real[...] *= 2
    return z, total


@pytest.mark.parametrize("dtype", DTYPES[1:], ids=str)
@same_as_numpy
def test_a_pending_array_can_be_read_as_bytes(xp, n, dtype):
    return (ramp(xp, n, dtype=dtype) + 1).view("uint8") + 1


def test_no_view_aliases_a_scalar():
    scalar = plait.arange(3.0)[2]
    for view in (scalar.reshape(1), scalar.ravel(), scalar[...], scalar[None], scalar.T):
        view[...] = 7
    assert scalar == 2


@same_as_numpy
def test_a_broadcast_view_and_its_views_refuse_writes(xp):
    wide = xp.broadcast_to(xp.ones(3), (2, 3))
    return [raised(view.__setitem__, 0, 1) for view in (wide, wide.T, wide[0], xp.ones(3).imag)]


@same_as_numpy
def test_the_number_of_axes_is_limited(xp):
    a = xp.ones(1).reshape((1,) * 64)
    return a.T.shape, raised(xp.expand_dims, a, 0), raised(a.reshape, (1,) * 65)


def test_a_failed_reshape_names_the_sizes():
    with pytest.raises(ValueError, match=r"size 6 into shape \(4, -1\)"):
        plait.ones(6).reshape(4, -1)


def test_views_leave_their_source_pending():
    shape = (8, plait._core.small_size)
    a = plait.arange(math.prod(shape)).reshape(shape)
    view = plait.flip(a.T[::2], 0).squeeze()
    assert not plait._core.is_computed(a)
    assert_same(view, numpy.flip(numpy.arange(math.prod(shape)).reshape(shape).T[::2], 0))


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "float64", "complex128"])
@pytest.mark.parametrize("channels", [2, 3, 4, 5, 12])
@same_as_numpy
def test_a_few_channels_are_picked_scaled_and_spread(xp, n, dtype, channels):
    pixels = (xp.arange((n + 37) * channels) * 7 % 11).astype(dtype).reshape(-1, channels)
    first, last = pixels[:, 0].copy(), pixels[1:, -1] + 1
    return first, last, (pixels + pixels[3].copy()) * first[:, None], xp.tile(pixels[0], (n, 1))
