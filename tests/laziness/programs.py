"""Random programs in which reads, views and writes of a few live arrays interleave."""

import math
import re
from random import Random

import numpy

from harness import public_type, quietly
from laziness import shapes
from laziness.expressions import (
    LARGEST_VALUE,
    Expressions,
    Unsuitable,
    apply,
    cast,
    castable,
    real,
    require,
    small,
    summable,
)
from laziness.machine import Oracle

MOST_ARRAYS = 8

# Some loops leave more than the 320 operations that may be pending.
LOOP_LENGTHS = (3, 3, 11, 11, 41, 159, 163, 331)
LOOP_BUDGET = 4_000_000  # Elements times turns.
LOOP_BODIES = (
    "{a} = {b} - {a}",
    "{a} = {a}[::-1] + 1",
    "{a} = xp.maximum({a}, {b}) - 1",
    "{a} += {b}",
    "{a} = {a} - {a}.min(axis=-1, keepdims=True) + {b}",
    "{a}[1:] = {a}[:-1] + 1",
    "{a}[1:-1] = xp.minimum({a}[2:], {a}[:-2]) + 1",
    "{a}[-1] = {a}[0] + 1; {a} = {a}[::-1] * 1",
)

# `a` can be written to, and no shape is as long as `n`.
MISTAKES = (
    "{a}[...] = xp.ones({n})",
    "{a} += xp.ones((2, *{a}.shape), {a}.dtype)",
    "{a}[{n}] = 1",
    "{a}.sum(axis=7)",
    "{a}.reshape({n})",
    "xp.add({a}, {a}, out=xp.broadcast_to({a}, {a}.shape))",
    "xp.broadcast_to({a}, {a}.shape)[...] = 1",
    "xp.multiply({a}.real, 1j, out={a}.real)",
    "{a}[xp.ones({n}, bool)] = 1",
)


def generate(seed, *, shares_memory=True):
    """The lines of a program, and what it prints under NumPy."""
    writer = _Writer(Random(seed))
    with quietly():
        writer.write_program(shares_memory)
    return writer.lines, writer.oracle.printed


class _Writer(Expressions):
    """Runs each statement under NumPy as it is written, so that the next can be made to fit."""

    def __init__(self, random):
        self.oracle = Oracle()
        super().__init__(random, self.oracle.variables)
        self.lines = []
        self.count = 0
        self.shape = shapes.random_shape(random)

    def write_program(self, shares_memory):
        kinds = {self.compute: 12, self.take_view: 5, self.reduce: 4, self.multiply: 1}
        kinds |= {self.create: 1, self.assign: 5, self.update: 4, self.call_with_out: 2}
        kinds |= {self.write_masked: 1.5, self.write_element: 1.5, self.reduce_into: 0.7}
        kinds |= {self.share: 1.5, self.write_outside: 2, self.forget: 2, self.loop: 0.7}
        kinds |= {self.look: 1.5, self.evaluate: 1.5, self.blunder: 0.7}
        # Leaving some kinds out lets the others build up states that the full mix would clear.
        kinds = {kind: weight * self.random.choice((0, 1, 1, 3)) for kind, weight in kinds.items()}
        kinds[self.compute] += 4
        if not shares_memory:
            del kinds[self.share], kinds[self.write_outside]

        for _ in range(self.random.randint(1, 3)):
            self.attempt(self.create, self.shape)
        for _ in range(self.random.randint(10, 45)):
            self.attempt(self.weighted(kinds))
        survivors = self.named("a") + self.named("f")
        for term in self.random.sample(survivors, len(survivors)):
            self.emit(f"print({term})")

    def attempt(self, statement, *arguments):
        for _ in range(5):
            try:
                return statement(*arguments)
            except Unsuitable:
                continue
        return None

    def emit(self, line):
        """Adds a line. If NumPy refuses it, then plait must too, and change nothing."""
        try:
            self.oracle.run(line)
        except (TypeError, ValueError, IndexError, OverflowError) as error:
            require(not line.startswith("for "))
            line = f"with raises({public_type(error).__name__}): {line}"
        self.lines.append(line)

    def bind(self, term, prefix="a"):
        """Gives a term a name, which may be one in use."""
        others = self.named(prefix)
        if len(others) >= MOST_ARRAYS or (len(others) > 2 and self.chance(0.2)):
            name = self.random.choice(others)
        else:
            name, self.count = f"{prefix}{self.count}", self.count + 1
        self.emit(f"{name} = {term}")

    def some_shape(self):
        if self.chance(0.45):
            return self.shape
        if self.chance(0.4):
            return tuple(max(n - self.random.randint(0, 2), min(n, 1)) for n in self.shape)
        if self.chance(0.8):
            return self.variable().shape
        # All pairs of two axes.
        shape = tuple(self.random.choice(self.variable().shape or (1,)) for _ in range(2))
        require(math.prod(shape) <= shapes.LARGEST)
        return shape

    def depth(self):
        return self.random.choice((0, 1, 1, 1, 2, 2, 3))

    def target(self, prefix="a"):
        """A variable or a view of one, which can be written to."""
        term = self.variable(prefix)
        for _ in range(self.random.choice((0, 0, 1, 1, 1, 2))):
            term = self.view(term)
        require(isinstance(term.value, numpy.ndarray) and term.value.flags.writeable)
        return term

    def source_for(self, target):
        """What to write to a target. It often reads the target's own storage."""
        if self.chance(0.35):
            whole = self.lookup(_owner(target))
            term = self.fitted(whole, target.shape)
            if self.chance(0.6):
                term = small(apply("({} + {})", term, self.fitted(whole, target.shape)))
        elif self.chance(0.1):
            term = self.fitted(self.variable("f"), target.shape)
        else:
            term = self.term(target.shape, self.depth())
        if numpy.can_cast(term.dtype, target.dtype, "same_kind") or self.chance(0.2):
            return castable(term, target.dtype)
        return cast(term, target.dtype)

    def emit_write(self, line, target):
        self.emit(line)
        self.keep_small(target)

    def keep_small(self, target):
        if target.magnitude() > LARGEST_VALUE:
            self.emit(f"{target}[...] = {small(target)}")

    def create(self, shape=None):
        self.bind(self.created(self.some_shape() if shape is None else shape))

    def compute(self):
        term = self.term(self.some_shape(), max(self.depth(), 1))
        self.bind(self.view(term) if self.chance(0.15) else term)

    def take_view(self):
        self.bind(self.view(self.variable()))

    def reduce(self):
        term = self.term(self.some_shape(), self.depth())
        for _ in range(self.random.choice((1, 1, 1, 2))):
            axes = shapes.random_axes(self.random, term.ndim)
            term = self.reduced(term, axes, keepdims=self.chance(0.4))
        self.bind(term)

    def multiply(self):
        left, right = self.factors(self.term(self.some_shape(), self.random.randint(0, 1)))
        template = "xp.dot({}, {})" if right.ndim < 3 and self.chance(0.3) else "({} @ {})"
        self.bind(small(apply(template, left, right)))

    def assign(self, prefix="a"):
        target = self.target(prefix)
        if self.chance(0.15):
            return self.emit(f"{target}[...] = {self.random.randint(0, 9)}")
        source = self.source_for(target)
        # In one dimension NumPy guards against overlap only if the strides are equal or opposed.
        if target.ndim == 1 and numpy.may_share_memory(target.value, source.value):
            steps = target.value.strides + source.value.strides
            require(steps[0] == steps[-1] or steps[0] * steps[-1] < 0)
        return self.emit(f"{_subscripted(target)} = {source}")

    def update(self, prefix="a"):
        target = self.target(prefix)
        source = self.random.randint(1, 5) if self.chance(0.3) else self.source_for(target)
        place = target if target.source.isidentifier() else _subscripted(target)
        self.emit_write(f"{place} {self.random.choice('++--*')}= {source}", target)

    def call_with_out(self):
        target = self.target("f" if self.chance(0.1) else "a")
        name = self.random.choice(("add", "subtract", "multiply", "maximum"))
        first = target if self.chance(0.3) else self.source_for(target)
        where = f", where={self.mask(target.shape)}" if self.chance(0.4) else ""
        line = f"xp.{name}({first}, {self.source_for(target)}, out={target}{where})"
        self.emit_write(line, target)

    def reduce_into(self):
        target = self.target()
        axis, length = self.random.randint(0, target.ndim), self.random.randint(1, 5)
        shape = (*target.shape[:axis], length, *target.shape[axis:])
        term = apply("xp.broadcast_to({}, {})", self.term(shape, self.depth()), shape)
        term = cast(term, target.dtype)
        require(summable(term, length) is term)
        name = self.random.choice(("sum", "max"))
        self.emit_write(f"xp.{name}({term}, axis={axis}, out={target})", target)

    def write_masked(self):
        target = self.target()
        mask = self.mask(target.shape) if self.chance(0.6) else apply("({} > 2)", real(target))
        # NumPy reads a mask while it writes.
        require(mask.shape == target.shape and not numpy.may_share_memory(mask.value, target.value))
        self.emit(f"{target}[{mask}] = {self.random.randint(0, 9)}")

    def element(self, term):
        require(term.ndim > 0 and term.size > 0)
        index = ", ".join(str(self.random.randrange(-length, length)) for length in term.shape)
        return apply("{}[{}]", term, index)

    def write_element(self):
        place = self.element(self.target())
        source = castable(self.element(self.variable()), place.dtype)
        self.emit(f"{place} = {source if self.chance(0.5) else self.random.randint(0, 9)}")

    def share(self):
        kind = self.weighted({"export": 4, "foreign": 1, "import": 3, "copy": 1, "glance": 1})
        term = self.variable("f" if kind in ("import", "copy") else "a")
        require(isinstance(term.value, numpy.ndarray))
        term = self.view(term) if self.chance(0.4) else term
        if kind == "export":
            self.bind(f"numpy.asarray({term})", "f")
        elif kind == "foreign":
            self.bind(self.computed(self.some_shape(), "numpy"), "f")
        elif kind == "glance":
            self.emit(f"memoryview({term}).release()")
        else:
            self.bind(f"xp.asarray({term})" if kind == "import" else f"xp.array({term})")

    def write_outside(self):
        if not self.named("f"):
            return self.share()
        return self.random.choice((self.assign, self.update))("f")

    def forget(self):
        terms = self.named("f") * 2 + (self.named("a") if len(self.named("a")) > 2 else [])
        require(terms)
        self.emit(f"del {self.random.choice(terms)}")

    def loop(self):
        state, turns = self.target(), self.random.choice(LOOP_LENGTHS)
        require(state.source.isidentifier() and state.ndim and state.dtype not in ("?", "float16"))
        require(0 < state.size * turns <= LOOP_BUDGET)
        other = self.fitted(self.variable(), state.shape)
        # An operand that changed with the state could make it grow beyond the exact numbers.
        require(_owner(other) != state.source)
        require(not numpy.may_share_memory(state.value, other.value))
        body = self.random.choice(LOOP_BODIES).format(a=state, b=cast(other, state.dtype))
        self.emit(f"for _ in range({turns}): {body}")
        self.keep_small(self.lookup(state.source))

    def look(self):
        term = self.term(self.some_shape(), self.depth()) if self.chance(0.3) else self.variable()
        if self.chance(0.5):
            self.emit(f"print({self.element(term)}.item())")
        else:
            self.emit(f"print({self.view(term) if self.chance(0.3) else term})")

    def evaluate(self):
        terms = ", ".join(self.variable().source for _ in range(self.random.randint(1, 4)))
        self.emit(f"plait.{'eval' if self.chance(0.7) else 'explain'}({terms})")

    def blunder(self):
        target = self.target()
        require(target.source.isidentifier() and target.size > 1)
        self.emit(self.random.choice(MISTAKES).format(a=target, n=shapes.LARGEST + 1))


def _subscripted(target):
    """The target in a form that can stand to the left of `=`."""
    return target.source if target.source.endswith("]") else f"{target}[...]"


def _owner(view):
    """The name of the variable that a view is taken from."""
    return re.search(r"\b[af]\d+", view.source)[0]
