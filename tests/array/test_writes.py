"""Assignment, in-place operators and `out=` behave as NumPy's, whatever work is pending."""

import itertools
import operator

import numpy
import pytest

import plait
from harness import (
    DEFERRED,
    DTYPES,
    SIZES,
    SMALL,
    assert_same,
    outcome,
    raised,
    ramp,
    same_as_numpy,
)

IN_PLACE = [
    getattr(operator, f"i{name}")
    for name in (
        "add",
        "sub",
        "mul",
        "truediv",
        "floordiv",
        "mod",
        "and",
        "or",
        "xor",
        "lshift",
        "rshift",
    )
]
SLICES = [numpy.s_[:], numpy.s_[1:], numpy.s_[:-1], numpy.s_[::2], numpy.s_[::-1], numpy.s_[-2::-3]]


@same_as_numpy
def test_a_pending_read_does_not_see_a_later_write_through_a_view(xp, n):
    a = xp.arange(float(n))
    before = a + 10
    a[::2] *= -1
    return before, a


@pytest.mark.parametrize("part", SLICES, ids=str)
@same_as_numpy
def test_a_slice_takes_a_number_an_array_or_an_expression(xp, n, part):
    a, b, c, d = (ramp(xp, n, step=step) for step in (3, 5, 7, 11))
    a[part] = 1.5
    b[part] = d[part]
    c[part] = d[part] * a[part] + 1
    return a, b, c, d


@same_as_numpy
def test_a_write_lands_in_a_pending_target(xp, n):
    a, b = ramp(xp, n) * 2, xp.zeros(n)
    view = a[1:]
    view[::2] = 7
    b[-1] = 1
    return a, view, b


@same_as_numpy
def test_a_source_broadcasts_and_may_have_spare_leading_axes(xp, n):
    a, b, c = (xp.zeros((3, n)) for _ in range(3))
    a[...] = ramp(xp, n)
    b[...] = ramp(xp, 3, 1)
    c[1] = ramp(xp, 1, 1, n)
    return a, b, c


@same_as_numpy
def test_a_source_may_be_a_list_or_a_numpy_array(xp, n):
    a, outside = xp.zeros((n, 2)), ramp(numpy, n)
    a[...] = [1, 2.5]
    a[:, 0] += outside
    b = xp.zeros(n)
    b[...] = outside
    outside[...] = 0
    return a, b


@pytest.mark.parametrize("target", DTYPES, ids=str)
@same_as_numpy(sizes=(SMALL, DEFERRED))
def test_assignment_casts_between_any_types(xp, n, target):
    results = {}
    for source in DTYPES:
        results[source.name] = xp.ones(n + 1, target)
        results[source.name][1:] = (abs(ramp(xp, n)) / 4.5).astype(source)
    return results


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
@same_as_numpy
def test_an_element_takes_the_python_numbers_that_fit(xp, dtype):
    a = xp.zeros(9, dtype)
    numbers = [True, 3, -1, 300, 2**63, 2.75, 1j, float("nan"), float("inf")]
    return [outcome(a.__setitem__, i, number) for i, number in enumerate(numbers)], a


@pytest.mark.parametrize("update", IN_PLACE)
@same_as_numpy(sizes=(SMALL, DEFERRED))
def test_an_in_place_operator_keeps_the_type_or_raises(xp, n, update):
    results = {}
    for types in itertools.product(
        ["bool", "uint8", "int32", "int64", "float32", "float64"], repeat=2
    ):
        a = abs(ramp(xp, n, span=199)).astype(types[0])
        b = (abs(ramp(xp, n, span=7)) + 1).astype(types[1])
        result = outcome(update, a, b)
        results[types] = result is a or result, a
    return results


@same_as_numpy
def test_an_in_place_operator_reaches_every_view(xp, n):
    a = ramp(xp, 2, n)
    views = a.T, a[1], a.reshape(-1), a[::-1, ::-1]
    a += 1
    a **= 2
    return a, views


@same_as_numpy
def test_an_in_place_operator_rebinds_a_scalar_but_writes_to_a_0d_view(xp, n):
    a = ramp(xp, n)
    element, cell, total = a[0], a[1, ...], a.sum()
    same_total = total
    element += 1
    cell += 1
    total += 1
    return a, element, cell, total, same_total


@pytest.mark.parametrize("n", SIZES)
def test_a_write_reads_its_own_storage_as_it_was(n):
    windows = [numpy.s_[:n], numpy.s_[1 : n + 1], numpy.s_[n - 1 : -1], numpy.s_[n:]]
    windows += [numpy.s_[::2], numpy.s_[1::2], numpy.s_[n - 1 :: -1], numpy.s_[::-2]]
    for target, source in itertools.product(windows, repeat=2):
        got, want = ramp(plait, 2 * n), ramp(numpy, 2 * n)
        # NumPy itself gets this wrong without the copy, for unequal steps in one dimension.
        got[target], want[target] = got[source], want[source].copy()
        got[target] += got[source] * 2
        want[target] += want[source] * 2
        assert_same(got, want, path=f"a[{target}] from a[{source}]")


@pytest.mark.parametrize("side", [5, 65, 317])
@same_as_numpy
def test_a_matrix_can_be_overwritten_with_its_transpose(xp, side):
    a, b = ramp(xp, side, side), ramp(xp, side, side)
    a[...] = a.T
    b += b.T
    return a, b


@same_as_numpy
def test_swapping_through_views_duplicates_and_through_copies_swaps(xp, n):
    a, b = ramp(xp, 2, n), ramp(xp, 2, n)
    a[0], a[1] = a[1], a[0]
    b[0], b[1] = b[1].copy(), b[0].copy()
    return a, b


@pytest.mark.parametrize("flatten", ["reshape", "ravel"])
@same_as_numpy
def test_a_write_through_a_flattening_reaches_a_result_only_if_numpy_would_share(xp, n, flatten):
    a = ramp(xp, 2, 3, n)
    results = [a + 1, a.T + 1, (a.T + 1).T, a[:, ::-1] + 1, a.T.copy(), a.T.astype("float32")]
    results += [a.T.sum(axis=1), a.T + a.T.copy(), xp.zeros_like(a.T), a.copy()[..., ::2]]
    for result in results:
        (result.ravel() if flatten == "ravel" else result.reshape(-1))[::3] = -1000
    return results


@same_as_numpy
def test_real_and_imaginary_parts_write_through(xp, n):
    z = ramp(xp, n) * (1 + 2j)
    before = z + 1
    z.real[...] = z.imag
    z.imag[::2] += 1
    return z, before


@same_as_numpy
def test_a_mask_selects_the_elements_or_rows_that_take_a_number(xp, n):
    a, b, c = ramp(xp, n), ramp(xp, n, 3), ramp(xp, 2 * n)
    mask, before = a > 0, a + 0
    a[mask] = -1
    b[mask] = xp.asarray(4.0)
    c[::-2][mask] = 0
    mask[mask] = False
    return a, b, c, mask, before


@same_as_numpy
def test_out_is_returned_and_may_be_wider_or_larger_than_the_result(xp, n):
    a, wide, large = ramp(xp, n, dtype="float32") / 7, xp.zeros(n), xp.zeros((2, n), "float32")
    return xp.add(a, 1, out=wide) is wide, xp.negative(a, out=(large,)) is large, wide, large


@same_as_numpy
def test_where_leaves_the_other_elements_of_out_alone(xp, n):
    a, b = ramp(xp, 2, n), ramp(xp, 2, n, step=5)
    xp.divide(a, b, out=a, where=b != 0)
    xp.add(b[:, ::-1], 1, out=b, where=b[0] > 0)
    return a, b


@same_as_numpy
def test_writes_pass_both_ways_through_shared_memory(xp, n):
    a = ramp(xp, n) + 1
    before = a * 2
    outside = numpy.asarray(a)
    outside[::2] = 0
    between = a * 2
    a += 1
    seen = outside.copy()
    outside[...] = 5
    return before, between, seen, a


@same_as_numpy
def test_two_imports_of_one_buffer_overlap_by_address(xp, n):
    outside = ramp(numpy, n)
    ahead, behind = xp.asarray(outside[1:]), xp.asarray(outside[:-1])
    ahead += behind
    behind[...] = ahead[::-1]
    return outside


@same_as_numpy
def test_a_write_to_no_elements_changes_nothing(xp, n):
    a = ramp(xp, n, 2)
    a[3:3] = 1
    a[:, 2:] += ramp(xp, n, 1)
    a[a > 1000] = 1
    return a


@same_as_numpy
def test_a_bad_write_raises_at_once_and_changes_nothing(xp, n):
    a = ramp(xp, n, dtype="int32") + 1
    frozen = xp.broadcast_to(a, (n,))
    errors = {
        "wrong length": raised(a.__setitem__, slice(1, None), a),
        "extra axis": raised(a.__setitem__, ..., xp.ones((2, n))),
        "would grow": raised(operator.iadd, a, xp.ones((2, n), "int32")),
        "would round": raised(operator.iadd, a, 0.5),
        "too large": raised(operator.iadd, a, 2**40),
        "negative power": raised(operator.ipow, a, -1),
        "past the end": raised(a.__setitem__, n, 1),
        "too many indices": raised(a.__setitem__, (0, 0), 1),
        "wrong mask": raised(a.__setitem__, a[1:] > 0, 1),
        "wrong out": raised(xp.add, a, a, out=a[1:]),
        "mask of integers": raised(xp.add, a, a, out=a, where=a),
        "read-only element": raised(frozen.__setitem__, 0, 1),
        "read-only slice": raised(frozen[1:].__setitem__, ..., 1),
        "read-only mask": raised(frozen.__setitem__, a > 0, 1),
        "read-only update": raised(operator.iadd, frozen, 1),
        "read-only out": raised(xp.negative, a, out=frozen),
        "read-only buffer": raised(xp.frombuffer(bytes(8), "uint8").__setitem__, 0, 1),
    }
    return errors, a


def test_a_bad_write_names_both_shapes():
    with pytest.raises(ValueError, match=r"\(4, ?5\).*\(2, ?3\)|\(2, ?3\).*\(4, ?5\)"):
        plait.zeros((2, 3))[...] = plait.ones((4, 5))


@same_as_numpy
def test_an_update_of_windows_that_overlap_reads_them_as_they_were(xp, n):
    memory = numpy.arange(n + 2.0)
    windows = xp.asarray(numpy.lib.stride_tricks.as_strided(memory, (n, 3), (8, 8)))
    windows += 1
    return memory


@same_as_numpy
def test_a_source_keeps_its_value_when_written_to_windows_that_overlap(xp, n):
    # Nothing else refers to the memory, so plait treats it as its own.
    windows = xp.asarray(numpy.ndarray((n, 3), float, numpy.zeros(n + 2), strides=(8, 8)))
    source = ramp(xp, n, 3) * 2
    windows[...] = source
    return source
