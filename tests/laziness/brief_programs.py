"""Random programs that are cheap enough to run by the million.

Writing a statement to fit the arrays at hand, as `programs.py` does, takes a hundred times as long
as running it. Here all of a program's arrays have one shape, and statements suit any shape. So a
batch of programs shares a stock of statements, and each draws its own shape, types, data and
sequence. As there, values are whole numbers that sum exactly, and are compared exactly.
"""

import functools
import math
from random import Random
from typing import NamedTuple

from harness import public_type, quietly
from laziness import shapes
from laziness.machine import Oracle

BATCH = 2000
STOCK = 400

SIZES = {  # With their percentages.
    range(1, 500): 36,  # Runs at once.
    range(4097, 5200): 61,  # Waits in the graph, and fuses.
    range(33_000, 50_000): 3,  # Is also split among threads.
}
LENGTHS = (2, 3, 4, 5, 6, 7, 8, 10, 12, 16, 24)
DTYPES = ("float64", "float64", "float32", "float32", "int64", "int32")
ARRAYS = "abcd"  # Besides these, `f` is NumPy's, and `r` and `s` hold results of other shapes.

LARGEST_VALUE = 100  # In an array.
LARGEST_TERM = 100_000
LARGEST_ADDEND = 300  # The longest sum of these is exact in float32.

# The views in a frame have one shape, whatever the array's.
WHOLE = ("", "", "", "", "[::-1]", "[..., ::-1]")
WINDOWS = (
    WHOLE,
    ("[1:]", "[:-1]", "[:0:-1]"),
    ("[..., 2:]", "[..., 1:-1]", "[..., :-2]"),
    ("[:-1:2]", "[1::2]"),
    (".T", ".T[::-1]"),
)
LINES = (("[0, ...]", "[-1, ...]"), ("[..., 0]", "[..., -1]"), (".reshape(-1)", ".ravel()[::-1]"))
AXES = ("0", "-1", "-1", "None")


class Term(NamedTuple):
    source: str
    bound: int  # No element is larger.

    def __str__(self):
        return self.source


class Statement(NamedTuple):
    line: str
    changes: str = ""  # The array that may have grown too large.


class Program(NamedTuple):
    lines: list[str]
    printed: list[object]  # Under NumPy.
    size: int


def generate(seed):
    random, oracle, lines = Random(seed), Oracle(), []

    def emit(line):
        try:
            oracle.run(line)
        except (TypeError, ValueError, IndexError) as error:
            line = f"with raises({public_type(error).__name__}): {line}"
        lines.append(line)

    shape = _shape(random)
    with quietly():
        for line in _opening(random, shape):
            emit(line)
        for line, name in random.choices(_stock(seed // BATCH), k=random.choice(LENGTHS)):
            emit(line)
            if name and abs(oracle.variables[name]).max() > LARGEST_VALUE:
                emit(f"{name}[...] = {name}.astype('int32') & 15")
        for name in random.sample(ARRAYS + "frs", len(ARRAYS) + 3):
            if name in oracle.variables:
                emit(f"print({name})")
    return Program(lines, oracle.printed, math.prod(shape))


def _shape(random):
    size = random.choice(random.choices(list(SIZES), list(SIZES.values()))[0])
    shape = []
    for _ in range(random.choice((0, 1, 1, 1, 2))):
        shape.append(shapes.random_length(random, size // math.prod(shape) // 8))
    shape.append(-(-size // math.prod(shape)))
    random.shuffle(shape)
    return tuple(shape)


def _opening(random, shape):
    yield f"shape, n, seed = {shape}, {math.prod(shape)}, {random.randrange(10**6)}"
    yield "data = default_rng(seed).integers(-9, 10, n+40, 'int8')"
    usual = random.choice(DTYPES)
    for position, name in enumerate(ARRAYS + "f"):
        dtype = usual if random.random() < 0.8 else random.choice(DTYPES)
        module, order = "numpy" if name == "f" else "xp", "F" if random.random() < 0.15 else "C"
        values = f"data[{10 * position}:][:n].reshape(shape)"
        yield f"{name} = {module}.array({values}, '{dtype}', order='{order}')"


@functools.lru_cache(1)
def _stock(batch):
    writer = _Writer(Random(f"stock {batch}"))
    kinds = {writer.compute: 10, writer.take_view: 3, writer.reduce: 4, writer.assign: 5}
    kinds |= {writer.update: 4, writer.call_with_out: 2, writer.write_some: 2, writer.share: 1.5}
    kinds |= {writer.look: 1.5}
    return [kind() for kind in writer.random.choices(list(kinds), list(kinds.values()), k=STOCK)]


def _within(bound, term):
    return term if term.bound <= bound else Term(f"({term} % 23)", 23)


class _Writer:
    def __init__(self, random):
        self.random = random
        self.pick = random.choice

    def view(self, frame):
        return Term(self.pick(ARRAYS) + self.pick(frame), LARGEST_VALUE)

    def term(self, frame, depths=(0, 1, 1, 2)):
        """An expression that has the frame's shape."""
        depth = self.pick(depths)
        if depth == 0:
            return self.view(frame)
        makers = {self.binary: 10, self.unary: 5, self.selected: 1.5, self.normalised: 2}
        maker = self.random.choices(list(makers), list(makers.values()))[0]
        return _within(LARGEST_TERM, maker(frame, range(depth // 2, depth)))

    def mask(self, frame):
        return f"({self.view(frame)} > {self.pick((0, 4, self.view(frame)))})"

    def binary(self, frame, depths):
        x, y = self.term(frame, depths), self.term(frame, depths)
        if self.random.random() < 0.05:
            y = Term("f" + self.pick(frame), LARGEST_VALUE)
        elif self.random.random() < 0.1 and frame in WINDOWS:
            y = Term(f"{y}{self.pick(('[:1]', '[..., -1:]'))}", y.bound)
        if self.random.random() < 0.2:
            return Term(f"({x} * {y})", x.bound * y.bound)
        template = self.pick(("({} + {})", "({} - {})") * 2 + ("xp.maximum({}, {})",))
        return Term(template.format(x, y), x.bound + y.bound)

    def unary(self, frame, depths):
        x, number = self.term(frame, depths), self.random.randint(1, 3)
        templates = ("({} + {})", "({} * {})", "({1} - {0})", "(-{})", "xp.abs({})", "{}.copy()")
        templates += ("xp.floor(xp.sqrt(xp.abs({})) * {})", "xp.floor({} / {})")
        template = self.pick((*templates, f"{{}}.astype('{self.pick(DTYPES)}')"))
        return Term(template.format(x, number), x.bound * number + number)

    def selected(self, frame, depths):
        x, y = self.term(frame, depths), self.view(frame)
        return Term(f"xp.where({self.mask(frame)}, {x}, {y})", max(x.bound, y.bound))

    def normalised(self, frame, depths):
        """A reduction that is broadcast back, as in softmax."""
        x = self.term(frame, depths)
        total = self.reduced(self.pick((x, self.view(frame))), ", keepdims=True")
        total = _within(LARGEST_TERM, total)
        return Term(f"({x} - {total})", x.bound + total.bound)

    def reduced(self, term, options=""):
        name = self.pick(("sum", "sum", "sum", "max", "min", "argmax"))
        bound = term.bound if name in ("max", "min") else math.inf
        term = _within(LARGEST_ADDEND, term) if name == "sum" else term
        return Term(f"{term}.{name}(axis={self.pick(AXES)}{options})", bound)

    def frame(self):
        return self.pick((WHOLE, *WINDOWS, *WINDOWS, *LINES))

    def compute(self):
        name = self.pick(ARRAYS)
        return Statement(f"{name} = {self.term(WHOLE, (1, 1, 2, 2, 3))}", name)

    def take_view(self):
        views = ("[...]", "[::-1]", "[..., ::-1]", ".reshape(-1)[::-1].reshape(shape)")
        return Statement(f"{self.pick(ARRAYS)} = {self.view(views)}")

    def reduce(self):
        return Statement(f"{self.pick('rs')} = {self.reduced(self.term(self.frame()))}")

    def assign(self):
        frame, name = self.frame(), self.pick(ARRAYS)
        # In one dimension NumPy guards against overlap only if the strides are equal or opposed.
        source = self.term(frame, (0, 1, 1, 2) if frame in WINDOWS else (1, 2))
        return Statement(f"{name}{self.pick(frame)}[...] = {source}", name)

    def update(self):
        frame, name = self.frame(), self.pick(ARRAYS)
        view, source = self.pick(frame), self.pick((2, self.term(frame), self.term(frame)))
        target = f"{name}{view}[...]" if view else name
        return Statement(f"{target} {self.pick('++--*')}= {source}", name)

    def call_with_out(self):
        frame, name = self.frame(), self.pick(ARRAYS)
        function = self.pick(("add", "subtract", "minimum"))
        operands = f"{self.view(frame)}, {self.term(frame, (0, 1))}"
        where = f", where={self.mask(frame)}" if self.random.random() < 0.2 else ""
        return Statement(f"xp.{function}({operands}, out={name}{self.pick(frame)}{where})", name)

    def write_some(self):
        frame = self.pick(WINDOWS)
        index = self.pick((self.mask(frame), "(0,) * len(shape)", "-1", "[0, -1]"))
        return Statement(f"{self.view(frame)}[{index}] = {self.random.randint(0, 9)}")

    def share(self):
        name = self.pick(ARRAYS)
        lines = (f"f = numpy.asarray({name})", f"{name} = xp.asarray(f)", "f = f.copy()")
        return Statement(self.pick((*lines, "f[1:] += 1", "f[...] = f[::-1] * 2")), "f")

    def look(self):
        looks = (f"plait.eval({self.pick(ARRAYS)})", f"print({self.term(self.frame())})")
        return Statement(self.pick(looks))
