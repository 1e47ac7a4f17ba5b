"""Random smooth programs with views and writes, under each transform and nestings of them."""

import itertools
import random

import numpy
import pytest

import plait
from transform.numerical import (
    check_first_order,
    check_jit,
    check_second_order,
    check_vmap,
    flat_gradient,
    in_plait,
)

STATEMENT_COUNT = 12
SEEDS = range(40)
SHAPES = {"small": [(4, 6), (6,), (4, 1)], "large": [(66, 70), (70,), (66, 1)]}
LARGEST = 20_000  # Elements in one value, so that the test stays quick.
BATCH = 3


class Writer:
    """Writes a program, and runs each line in NumPy to learn what the next may do."""

    def __init__(self, seed, shapes):
        self.random = random.Random(seed)
        self.values = {f"x{i}": numpy.ones(shape) for i, shape in enumerate(shapes)}
        self.lines = [f"def program(xp, {', '.join(self.values)}):"]

    def source(self):
        while len(self.lines) <= STATEMENT_COUNT:
            self.attempt(self.random.choice([self.view, self.compute, self.write, self.write])())
        # Weights that differ by position let every element of every value show in the result.
        terms = (f"xp.sin({x}.ravel() + xp.arange({x}.size)).mean()" for x in self.values)
        return "\n    ".join([*self.lines, f"return x0 * ({' + '.join(terms)})"])

    def attempt(self, line):
        """Keeps a line unless NumPy refuses it, as it does shapes that don't fit."""
        names = {"xp": numpy, **self.values}
        try:
            exec(line, names)
        except (ValueError, IndexError):
            return
        if self.fresh() in names:
            value = names[self.fresh()]
            if value.ndim not in (1, 2, 3) or not 1 < value.size <= LARGEST:
                return
            self.values[self.fresh()] = value
        self.lines.append(line)

    def fresh(self):
        return f"x{len(self.values)}"

    def pick(self):
        return self.random.choice(list(self.values.items()))

    def span(self, length, count):
        """A slice that takes `count` elements of an axis."""
        step = self.random.choice([1, 1, 2]) if 2 * count <= length else 1
        start = self.random.randrange(length - step * (count - 1))
        last = start + step * (count - 1)
        if self.random.random() < 0.25:
            return f"{last}:{start - 1 if start else ''}:{-step}"
        return f"{start}:{last + 1}:{step}"

    def window(self, shape, counts):
        return ", ".join(itertools.starmap(self.span, zip(shape, counts, strict=True)))

    def counts(self, shape):
        return [max(1, self.random.choice([n, n, n - 1, n - 2, n // 2])) for n in shape]

    def element(self, shape):
        return ", ".join(str(self.random.randrange(-length, length)) for length in shape)

    def positions(self, shape):
        """An index with a list, which may repeat itself, on one axis."""
        axis = self.random.randrange(len(shape))
        return ":, " * axis + str(self.random.choices(range(shape[axis]), k=3))

    def view(self):
        x, value = self.pick()
        choices = [
            f"{x}.T",
            f"{x}[{self.window(value.shape, self.counts(value.shape))}]",
            f"{x}[{self.element(value.shape[:1])}]",
            f"{x}[..., None]",
            f"{x}.reshape({self.random.choice([-1, (2, -1), (-1, 2), value.shape[::-1]])})",
            f"xp.broadcast_to({x}, {(2, *value.shape)})",
        ]
        return f"{self.fresh()} = {self.random.choice(choices)}"

    def compute(self):
        (x, value), (y, _) = self.pick(), self.pick()
        axis = self.random.randrange(value.ndim)
        choices = [
            f"xp.tanh({x}) * {y}",
            f"{x} / (2 + xp.cos({y}))",
            f"{x} - {y}.mean()",
            f"xp.sin({x}).mean({axis}, keepdims={self.random.random() < 0.5})",
            f"{x}.var({axis})",
            f"{x}.cumsum({axis}).copy() / {value.shape[axis]}",
            f"({x} @ {y}.T).copy() / {value.shape[-1]}",
            f"{x}[{self.positions(value.shape)}].copy()",
            f"xp.concatenate([{x}, {y}], {axis}).copy()",
            f"xp.zeros({value.shape})",
        ]
        return f"{self.fresh()} = {self.random.choice(choices)}"

    def write(self):
        (x, value), (y, other) = self.pick(), self.pick()
        counts = self.counts(value.shape)
        target, source = (f"{x}[{self.window(value.shape, counts)}]" for _ in range(2))
        operator = self.random.choice(["=", "=", "+=", "-=", "*="])
        if value.ndim == 1 and operator == "=":
            source += ".copy()"  # NumPy misses the overlap of 1-d slices whose steps differ.
        choices = [
            f"{target} {operator} {source}",
            f"{target} {operator} xp.sin({source}) * {y}[{self.element(other.shape)}]",
            f"{target} {operator} 0.5",
            f"{x}[...] {operator} xp.cos({y})",
            f"{x} {self.random.choice(['+=', '*='])} {y}",
            f"{x}[{self.element(value.shape)}] {operator} {y}[{self.element(other.shape)}]",
            f"{x}[{self.positions(value.shape)}] {operator} {y}.mean()",
        ]
        return self.random.choice(choices)


@pytest.fixture(params=SHAPES)
def shapes(request):
    return SHAPES[request.param]


@pytest.fixture(params=SEEDS)
def program(request, shapes):
    source = Writer(request.param, shapes).source()
    print(source)  # pytest shows it if the test fails.
    names = {}
    exec(source, names)
    return names["program"]


@pytest.fixture
def rng():
    return numpy.random.default_rng(159)


@pytest.fixture
def examples(rng, shapes):
    return [[rng.uniform(-0.7, 0.7, shape) for shape in shapes] for _ in range(BATCH)]


def test_first_derivatives_match_differences(program, examples, rng):
    check_first_order(program, examples[0], rng)


def test_second_derivatives_match_differences(program, examples, rng):
    check_second_order(program, examples[0], rng)


@pytest.mark.parametrize("in_axes", [(0, 0, 0), (None, 0, None), (0, None, 0)], ids=str)
def test_vmap_equals_a_loop(program, examples, in_axes):
    check_vmap(in_plait(program), examples, in_axes)


def test_jit_replays_results_and_writes_to_arguments(program, examples):
    check_jit(in_plait(program), examples)


def test_gradients_compose_with_vmap_and_jit(program, examples):
    gradient = flat_gradient(in_plait(program))
    check_vmap(gradient, examples, (0, 0, None), tolerance=1e-10)
    check_jit(gradient, examples)


def test_derivatives_pass_through_jit_and_nested_vmaps(program, examples, rng):
    def mapped(xp, *batch):
        if xp is plait:
            return plait.vmap(plait.jit(plait.vmap(in_plait(program))))(*batch)
        rows = (zip(*row, strict=True) for row in zip(*batch, strict=True))
        return numpy.array([[program(xp, *xs) for xs in row] for row in rows])

    batch = [numpy.stack(xs) for xs in zip(*examples, strict=True)]
    check_first_order(mapped, [numpy.stack([xs, -xs]) for xs in batch], rng)


def test_jit_replays_a_vmap_of_gradients(program, examples):
    batch = [numpy.stack(xs) for xs in zip(*examples, strict=True)]
    check_jit(plait.vmap(flat_gradient(in_plait(program))), [batch, [-xs for xs in batch]])
