"""Random expressions over a program's arrays.

Each is computed with NumPy as it is built, so its shape, type and values are known. Values are kept
to small whole numbers, whose sums are exact in any order, and so results can be compared exactly.
"""

import functools
import math
from typing import Any, NamedTuple

import numpy

from laziness import shapes

LARGEST_VALUE = 100  # Fits every type.
DTYPES = {
    "float64": 12,
    "float32": 6,
    "int64": 3,
    "int32": 3,
    "bool": 1,
    "float16": 0.5,
    **dict.fromkeys(("int8", "uint8", "int16", "complex64", "complex128"), 0.7),
    **dict.fromkeys(("uint16", "uint32", "uint64"), 0.2),
}

UNARY = ("(-{})", "(+{})", "xp.abs({})", "xp.square({})", "({} ** 2)", "(~{})", "{}.copy()")
WITH_CONSTANT = ("({} + {})", "({} * {})", "({1} - {0})", "({} % {})", "({} // {})", "({} + {}.0)")
BINARY = (
    *("({} + {})", "({} - {})") * 4,
    *("({} * {})", "xp.multiply({}, {})", "xp.maximum({}, {})", "xp.minimum({}, {})"),
    *("({} ^ {})", "({} < {})", "({} != {})"),
)
# The planner treats costly steps differently. Rounding down hides their last bits, and the offset
# keeps their results clear of the whole numbers, where those bits would matter.
COSTLY = (
    "xp.floor(xp.sin({}) * 5 + 0.318)",
    "xp.floor(xp.exp(-xp.abs({}) / 9) * 9 + 0.318)",
    "xp.floor(xp.sqrt(xp.abs({})) * 3)",
    "xp.floor({} / 3)",
)


class Unsuitable(Exception):
    """The random choices so far lead nowhere, and others should be made."""


def require(condition):
    if not condition:
        raise Unsuitable


class Term(NamedTuple):
    source: str
    value: Any

    def __str__(self):
        return self.source

    shape = property(lambda self: self.value.shape)
    ndim = property(lambda self: self.value.ndim)
    size = property(lambda self: self.value.size)
    dtype = property(lambda self: self.value.dtype)

    def magnitude(self):
        if self.size == 0:
            return 0
        value = abs(self.value) if self.dtype.kind == "c" else self.value
        return max(float(value.max()), -float(value.min()))


def apply(template, *arguments):
    """The term made by putting terms, and anything else as it prints, into a template."""
    names = [f"_[{i}].value" if isinstance(a, Term) else a for i, a in enumerate(arguments)]
    scope = {"xp": numpy, "numpy": numpy, "default_rng": numpy.random.default_rng, "_": arguments}
    try:
        value = eval(_compiled(template.format(*names)), scope)
    except (TypeError, ValueError, IndexError, OverflowError) as error:
        raise Unsuitable from error
    require(isinstance(value, numpy.ndarray | numpy.generic) and value.size <= shapes.LARGEST)
    return Term(template.format(*arguments), value)


@functools.lru_cache(4096)
def _compiled(source):
    return compile(source, "<term>", "eval")


def real(term):
    return apply("{}.real", term) if term.dtype.kind == "c" else term


def small(term):
    return term if term.magnitude() <= LARGEST_VALUE else apply("({} % 23)", real(term))


def castable(term, dtype):
    """The term, changed if need be so that its cast to `dtype` is defined."""
    if dtype.kind != "c":
        term = real(term)
    return apply("xp.abs({})", term) if dtype.kind == "u" and (term.value < 0).any() else term


def cast(term, dtype):
    return apply("{}.astype('{}')", castable(term, dtype), dtype)


def summable(term, count):
    """The term, widened if a sum of `count` of its elements might be rounded."""
    exact = (
        term.dtype.kind in "biu" or term.magnitude() * count < 2 ** numpy.finfo(term.dtype).nmant
    )
    return term if exact else cast(term, numpy.result_type(term.dtype, "float64"))


def broadcasts_to(term, shape):
    pairs = zip(reversed(term.shape), reversed(shape), strict=False)
    return term.ndim <= len(shape) and all(have in (1, want) for have, want in pairs)


class Expressions:
    """Makes terms from the arrays in `variables`: plait's are named a0, a1..., and NumPy's f0..."""

    def __init__(self, random, variables):
        self.random = random
        self.variables = variables

    def chance(self, probability):
        return self.random.random() < probability

    def weighted(self, weights):
        return self.random.choices(list(weights), list(weights.values()))[0]

    def dtype(self):
        return numpy.dtype(self.weighted(DTYPES))

    def named(self, prefix):
        names = [name for name in self.variables if name[0] == prefix and name[1:].isdigit()]
        return [self.lookup(name) for name in names]

    def lookup(self, name):
        return Term(name, self.variables[name])

    def variable(self, prefix="a"):
        """Recent and large ones are likelier, as those are the ones with work pending."""
        terms = self.named(prefix)
        require(terms)
        weights = [(2 + rank) * math.log(2 + term.size) for rank, term in enumerate(terms)]
        return self.random.choices(terms, weights)[0]

    def computed(self, shape, module="xp"):
        dtype, seed = self.dtype(), self.random.randrange(100)
        numbers = f"default_rng({seed}).integers({0 if dtype.kind in 'ub' else -9}, 10, {shape})"
        numbers += {"c": " * (1 - 2j)", "b": " % 2"}.get(dtype.kind, "")
        order = ", order='F'" if self.chance(0.15) else ""
        return apply("{}.array({}, '{}'{})", module, numbers, dtype, order)

    def created(self, shape):
        if self.chance(0.6):
            return self.computed(shape)
        if self.chance(0.25):
            template = self.random.choice(("xp.zeros({}, '{}')", "xp.full({}, 3, '{}')"))
            return apply(template, shape, self.dtype())
        counting = apply("(xp.arange({}) * 7 % 19).reshape({})", math.prod(shape), shape)
        return cast(counting, self.dtype())

    def view(self, term):
        """Some other arrangement of the term's elements. A reshape may have to copy them."""
        require(isinstance(term.value, numpy.ndarray))
        random = self.random
        template, argument = self.weighted(
            {
                ("{}[{}]", self.index(term.shape)): 8,
                ("{}.T", None): 2,
                ("{}.transpose({})", tuple(random.sample(range(term.ndim), term.ndim))): 1,
                ("{}.reshape({})", shapes.random_factors(random, term.size)): 2,
                ("{}.reshape(-1)", None): 1,
                ("{}.ravel()", None): 1,
                ("xp.broadcast_to({}, {})", (random.randint(1, 3), *term.shape)): 0.5,
                ("{}.{}", random.choice(("real", "imag"))): 6 * (term.dtype.kind == "c"),
            }
        )
        return apply(template, term, argument)

    def index(self, shape):
        parts = []
        for length in shape:
            if self.chance(0.06):
                parts.append("None")
            if length and self.chance(0.12):
                parts.append(str(self.random.randrange(-length, length)))
            else:
                wanted = self.weighted({length: 5, length - 1: 2, length - 2: 2, length // 2: 1})
                wanted = min(length, max(wanted, 1))
                parts.append(shapes.random_slice(self.random, length, wanted))
        return ", ".join(parts if any(":" in part for part in parts) else [*parts, "..."])

    def fitted(self, term, shape):
        """A view of the term that broadcasts to `shape`: shifted, turned, or spread along axes."""
        if term.ndim == 0 or (broadcasts_to(term, shape) and self.chance(0.65)):
            return term
        size = math.prod(shape)
        if term.size >= size and self.chance(0.08):
            part = shapes.random_slice(self.random, term.size, size)
            return apply("{}.reshape(-1)[{}].reshape({})", term, part, shape)
        require(term.size > 0)
        sources = self.match_axes(term.shape, shape)
        order = [axis for axis in range(term.ndim) if axis not in sources]
        parts = [str(self.random.randrange(term.shape[axis])) for axis in order]
        for axis, wanted in zip(sources, shape, strict=True):
            if axis is None:
                parts.append("None")
            else:
                order.append(axis)
                parts.append(shapes.random_slice(self.random, term.shape[axis], wanted))
        if order != sorted(order):
            term = apply("{}.transpose({})", term, tuple(order))
        return apply("{}[{}]", term, ", ".join(parts))

    def match_axes(self, have, want):
        """For each wanted axis, one of ours that is long enough, or None."""
        sources = []
        for position, wanted in enumerate(want):
            free = [a for a, length in enumerate(have) if length >= wanted and a not in sources]
            natural = position + len(have) - len(want)
            if not free or self.chance(0.1):
                sources.append(None)
            else:
                is_natural = natural in free and self.chance(0.8)
                sources.append(natural if is_natural else self.random.choice(free))
        return sources

    def term(self, shape, depth):
        """An expression that broadcasts to `shape`."""
        if depth == 0:
            return self.fitted(self.variable(), shape)
        makers = {self.binary: 10, self.with_constant: 4, self.unary: 2, self.costly: 1.5}
        makers |= {self.converted: 1.5, self.selected: 1.5, self.stencil: 2, self.with_foreign: 1}
        makers |= {self.normalised: 2, self.contracted: 1.5, self.gathered: 2}
        for _ in range(5):
            try:
                term = small(
                    self.weighted(makers)(shape, self.random.randint(depth // 2, depth - 1))
                )
            except Unsuitable:
                continue
            if broadcasts_to(term, shape):
                return term
        raise Unsuitable

    def mask(self, shape, depth=0):
        term = self.term(shape, depth)
        if term.dtype == bool:
            return term
        return apply(self.random.choice(("({} > 2)", "({} % 2 == 0)")), real(term))

    def unary(self, shape, depth):
        template, term = self.random.choice(UNARY), self.term(shape, depth)
        return apply(template, real(term) if "abs" in template else term)

    def with_constant(self, shape, depth):
        template = self.random.choice(WITH_CONSTANT)
        return apply(template, self.term(shape, depth), self.random.randint(1, 7))

    def binary(self, shape, depth):
        return apply(self.random.choice(BINARY), self.term(shape, depth), self.term(shape, depth))

    def with_foreign(self, shape, depth):
        foreign = self.fitted(self.variable("f"), shape)
        template = self.random.choice(("({} + {})", "({1} - {0})", "xp.add({1}, {0})"))
        return apply(template, self.term(shape, depth), foreign)

    def costly(self, shape, depth):
        term = self.term(shape, depth)
        if term.dtype not in ("float32", "float64"):
            term = cast(term, numpy.dtype("float64"))
        return apply(self.random.choice(COSTLY), term)

    def converted(self, shape, depth):
        return cast(self.term(shape, depth), self.dtype())

    def selected(self, shape, depth):
        if self.chance(0.2):
            return apply("xp.clip({}, 1, 6)", real(self.term(shape, depth)))
        other = self.term(shape, depth) if self.chance(0.7) else 2
        return apply(
            "xp.where({}, {}, {})", self.mask(shape, depth), self.term(shape, depth), other
        )

    def gathered(self, shape, depth):
        """Whole slices, or single elements, picked by positions that come from other arrays."""
        source = (
            self.term(shape, depth) if self.chance(0.3) else self.fitted(self.variable(), shape)
        )
        require(source.size > 0 and source.ndim > 0)
        axis = self.random.randrange(source.ndim)
        wanted = (shape[axis - source.ndim],)
        if self.chance(0.4):
            source, axis, wanted = apply("{}.reshape(-1)", source), 0, shape
        numbers = apply("xp.broadcast_to({}, {})", self.term(wanted, 0), wanted)
        positions = apply("{} * 37 % {} - 1", cast(numbers, numpy.dtype(int)), source.shape[axis])
        if self.chance(0.3):
            return apply("xp.take({}, {}, axis={})", source, positions, axis)
        return apply("{}[{}{}]", source, ":, " * axis, positions)

    def stencil(self, shape, depth):
        """One value read through several views, or a view of a value that has no name."""
        if depth > 0:
            padded = tuple(length + self.random.randint(0, 2) for length in shape)
            return self.fitted(self.term(self.random.choice((padded, shape[::-1])), depth), shape)
        source = self.variable()
        return apply("({} + {} - {})", *(self.fitted(source, shape) for _ in range(3)))

    def normalised(self, shape, depth):
        """A reduction that feeds back into its own input, as in softmax."""
        term = self.term(shape, depth)
        axes = shapes.random_axes(self.random, term.ndim)
        return apply("({} - {})", term, self.reduced(term, axes, keepdims=True))

    def contracted(self, shape, depth):
        """A reduction over an extra axis, which is often tiny."""
        axis = self.random.randint(0, len(shape))
        lengths = [1, *(length for term in self.named("a") for length in term.shape)]
        length = self.random.choice(lengths if self.chance(0.5) else shapes.TINY_LENGTHS)
        require(length * math.prod(shape) <= shapes.LARGEST)
        term = self.term((*shape[:axis], length, *shape[axis:]), depth)
        return self.reduced(term, axis - len(shape) - 1, keepdims=False)

    def reduced(self, term, axes, keepdims):
        weights = {"sum": 10, "max": 2, "min": 2, "argmax": 1.5, "argmin": 1.5, "mean": 1.5}
        name = self.weighted(weights | {"prod": 1, "var": 1, "any": 0.5, "all": 0.5})
        template = "{}.{}(axis={}" + (", keepdims=True)" if keepdims else ")")
        if name == "sum":
            term = summable(term, term.size)
            if self.chance(0.1):
                masked = template[:-1] + ", where={})"
                return small(apply(masked, term, name, axes, self.mask(term.shape)))
        elif name == "prod":
            term = apply("({} % 2 * 2 - 1)", real(term))
        elif name in ("mean", "var"):
            require(term.size > 0)
            term = cast(term, numpy.dtype("float64")) if name == "var" else real(term)
            term, template = summable(term, term.size), f"xp.floor({template} + 0.318309886)"
        return small(apply(template, term, name, axes))

    def factors(self, left):
        """Operands for a matrix product: `left`, and a vector, a matrix or a batch of them."""
        require(left.ndim > 0)
        inner, columns = left.shape[-1], shapes.random_length(self.random, 40)
        shape = self.random.choice(((inner,), (inner, columns), (*left.shape[:-2], inner, columns)))
        right = self.term(shape, self.random.randint(0, 1))
        if right.shape != shape:
            right = apply("xp.broadcast_to({}, {})", right, shape)
        return summable(left, inner * right.magnitude()), right
