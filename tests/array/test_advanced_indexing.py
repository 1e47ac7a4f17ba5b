"""Reading and writing through arrays of integers and masks."""

import operator
import random

import numpy
import pytest

import plait
from harness import DTYPES, LARGE, assert_same, outcome, raised, ramp, same_as_numpy, threads


@pytest.fixture(autouse=True)
def _natively(monkeypatch):
    monkeypatch.setenv("PLAIT_FALLBACK", "error")


def random_key(chance, shape):
    """A tuple of NumPy's index objects, which is now and then a wrong one."""
    common = [chance.randint(1, 3) for _ in range(chance.randint(0, 3))]
    key, axis = [], 0
    while axis < len(shape) and chance.random() < 0.9:
        extent = shape[axis] + (chance.random() < 0.02)
        kind = chance.choice(["array"] * 4 + ["mask", "mask", "slice", "slice", "int", "other"])
        if kind == "array":
            own = [chance.choice([1, n, n]) for n in common[chance.randint(0, len(common)) :]]
            positions = [chance.randint(-extent, max(extent - 1, 0)) for _ in numpy.ndindex(*own)]
            key.append(numpy.array(positions, chance.choice("bil")).reshape(own))
        elif kind == "mask":
            covered = (extent, *shape[axis + 1 : axis + chance.randint(1, 3)])
            bits = [chance.random() < 0.5 for _ in numpy.ndindex(*covered)]
            key.append(numpy.array(bits, bool).reshape(covered))
            axis += len(covered) - 1
        elif kind == "slice":
            bounds = [chance.choice([None, None, chance.randint(-4, 4)]) for _ in range(2)]
            key.append(slice(*bounds, chance.choice([1, 1, 2, -1])))
        elif kind == "int":
            key.append(chance.randint(-extent, max(extent - 1, 0)))
        else:
            key.append(chance.choice([None, None, True, False, ..., ...]))
            axis += chance.randint(0, 1) if key[-1] is ... else 0
            continue
        axis += 1
    return tuple(key)


def random_case(xp, seed):
    """An array, a view of it with its axes shuffled and strided, and a key for that view."""
    chance = random.Random(seed)
    shape = [chance.choice([0, *[1, 2, 3, 4, 5] * 6]) for _ in range(chance.randint(1, 4))]
    base = ramp(xp, *shape, dtype=chance.choice(["int16", "float32", "float64", "complex128"]))
    steps = tuple(slice(None, None, chance.choice([1, 1, 1, -1, 2])) for _ in shape)
    view = base[steps].transpose(chance.sample(range(len(shape)), len(shape)))
    spellings = [xp.array, xp.array, numpy.array, numpy.ndarray.tolist]
    key = tuple(
        chance.choice(spellings)(item) if isinstance(item, numpy.ndarray) else item
        for item in random_key(chance, view.shape)
    )
    return base, view, key


def moving_strides(array):
    return [
        step for step, n in zip(array.strides, array.shape, strict=True) if n > 1 and array.size
    ]


SEEDS = [range(start, start + 500) for start in range(0, 2000, 500)]


@pytest.mark.parametrize("seeds", SEEDS, ids=str)
@same_as_numpy
def test_a_mixed_index_reads_what_numpy_reads(xp, seeds):
    def read(seed):
        _, view, key = random_case(xp, seed)
        result = view[key]
        return result, moving_strides(result), xp.isscalar(result)

    return {seed: outcome(read, seed) for seed in seeds}


@pytest.mark.parametrize("seeds", SEEDS, ids=str)
@pytest.mark.parametrize("how", ["assign", "add"])
@same_as_numpy
def test_a_mixed_index_writes_what_numpy_writes(xp, seeds, how):
    def write(seed):
        base, view, key = random_case(xp, seed)
        shape = getattr(outcome(operator.getitem, view, key), "shape", ())
        values = ramp(xp, *shape, dtype=base.dtype, step=101)
        if how == "add":
            return outcome(xp.add.at, view, key, values), base
        if seed % 3 == 0 and values.ndim > 0 and len(values) > 0:
            values = values[0]
        return outcome(operator.setitem, view, key, values), base

    return {seed: write(seed) for seed in seeds}


KEYS = [
    *("[]", "[[]], 0", "[0, 3]", "[0, -4]", "[0.0]", "['a']", "'a'", "[None]", "[[0], [0, 1]]"),
    *("[0, 1], [0, 1, 2]", "[0], [0], [0], [0]", "..., [0], ...", "[5], []", "[5], 0:0", "9, []"),
    *("xp.array([0.0])", "xp.zeros(0)", "xp.array(1.0)", "xp.array([2**64 - 1], 'uint64')"),
    *("[True, False]", ":, [True] * 5", "(0, 1), (1, 2)", "range(2), 1", "a > 0", "a[0] > 0"),
    *("xp.array(1)", "xp.array(1), 2, 3", "xp.array(1), 2, 3, ...", "[a.argmin() % 3, 1]"),
    *("xp.array([[0, 1], [2, 0]]).T, 1, 2", "xp.array([[0, 1], [2, 0]]).T", "[0], ..., 1, [2]"),
]


@pytest.mark.parametrize("key", KEYS)
@same_as_numpy
def test_an_unusual_key_or_its_error_is_numpys(xp, key):
    a = ramp(xp, 3, 4, 5)
    key = eval(f"xp.s_[{key}]")
    result = outcome(operator.getitem, a, key)
    facts = [] if isinstance(result, type) else [moving_strides(result), xp.isscalar(result)]
    return result, facts, outcome(operator.setitem, a, key, 7), a


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
@same_as_numpy
def test_elements_and_rows_of_every_type_are_moved_and_added(xp, dtype, n):
    line, table = ramp(xp, n, dtype=dtype), ramp(xp, n // 9, 9, dtype=dtype)
    places, rows = ramp(xp, n, dtype=int) % n, ramp(xp, n // 5, dtype=int) % len(table)
    taken = line[places], table[rows], table[:, [8, 0, 0]]
    line[places] = ramp(xp, n, dtype=dtype, step=5)
    table[rows] = taken[1][::-1]
    written = line.copy(), table.copy()
    xp.add.at(line, places, taken[0])
    xp.add.at(table, rows, taken[1])
    return taken, written, line, table


@pytest.mark.parametrize("count", [1, 4])
@same_as_numpy
def test_repeated_rows_are_summed_in_order_on_any_number_of_threads(xp, count):
    totals = xp.zeros((7, 3000), "float32")
    with threads(count):
        xp.add.at(totals, xp.arange(200) % 7, ramp(xp, 200, 3000, dtype="float32") / 7)
    return totals


@same_as_numpy
def test_an_index_out_of_range_raises_at_once_and_changes_nothing(xp, n):
    a = ramp(xp, n)
    places = xp.arange(n) + 1
    errors = [
        raised(operator.getitem, a, places),
        raised(operator.setitem, a, places, 0),
        raised(xp.add.at, a, places, 1),
        raised(operator.setitem, a, places - 1, a[1:]),
        raised(operator.setitem, a, a > 0, a),
        raised(operator.setitem, a, a > 0, [[1]]),
        raised(operator.setitem, xp.broadcast_to(a, (2, n)), [0], 1),
    ]
    return errors, a


def test_the_error_names_the_first_bad_index_and_its_axis():
    places = plait.zeros(LARGE, int)
    places[[70_000, 5, 99_000]] = [4, -9, 8]
    with pytest.raises(IndexError, match="index -9 is out of bounds for axis 1 with size 4"):
        plait.zeros((3, 4))[None, 0, places]


@same_as_numpy
def test_a_write_reads_its_index_and_values_as_they_were(xp, n):
    a = xp.arange(n)[::-1].copy()
    a[a] = a
    b = ramp(xp, n)
    b[xp.arange(1, n)] = b[:-1]
    c = ramp(xp, n)
    c[xp.arange(n) // 2] += 1
    return a, b, c


@same_as_numpy
def test_earlier_reads_and_copies_do_not_see_a_write(xp, n):
    a, places = ramp(xp, 3 * n), xp.arange(n) * 2
    earlier = a[places], a[:n] * 2, a + 1, a.copy()
    places[:] = 0
    a[xp.arange(n)] = -1
    return earlier, a


@same_as_numpy
def test_a_write_reaches_shared_memory_and_a_read_does_not_wait_for_it(xp, n):
    foreign, places = numpy.arange(2.0 * n), numpy.arange(n)
    a = xp.asarray(foreign)
    before = a[places]
    a[places + 1] = foreign[:n]
    foreign[0], places[0] = -1, 5
    return before, foreign


@pytest.mark.parametrize("key", ["[i, 5]", "[i, 5], 0", "[i, 5], [1, 2]", ":3, [i, 5]"])
@pytest.mark.parametrize("part", ["...", "1:-1, 1:-1"])
def test_writes_in_a_loop_do_not_copy_the_array(key, part):
    a = plait.ones((500, 500))
    plait.eval(a)
    with plait.profile() as profile:
        for i in range(10):
            exec(f"a[{part}][{key}] += 1", {"a": a, "i": i})
        plait.eval(a)
    assert 0 < sum(kernel.bytes_written for kernel in profile.kernels) < a.nbytes // 4


@same_as_numpy
def test_masks_select_and_fill(xp, n):
    a = ramp(xp, n, 3)
    selected = a[a > 0], a[a[:, 0] > 490], a.T[a.T < 0], a[a > 1000], a[a == a]
    a[a > 0] = selected[0][::-1]
    a[a[:, 1] < 0, 1:] = [1, 2]
    return selected, a


@same_as_numpy
def test_values_are_cast_as_an_assignment_casts_them(xp):
    a = xp.zeros(4, "int8")
    a[[0, 1]] = [1.9, -1.9]
    a[[2]] = xp.array([300])
    xp.add.at(a, [3, 3, 3], 100)
    return a, raised(operator.setitem, a, [0], 300), raised(operator.setitem, a, [0], 1j)


def test_numpys_add_at_runs_natively_on_plaits_arrays():
    a = plait.zeros(3)
    numpy.add.at(a, [0, 0, 2], 1.5)
    assert_same(a, numpy.array([3, 0, 1.5]))
