"""A small program for each operation, with the shapes and values that it may be given."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy

import plait

SMALL = {"a": 2, "b": 3, "c": 4, "1": 1}
LARGE = {"a": 13, "b": 17, "c": 19, "1": 1}  # Just too many elements to run at once.

SIGNED = (-0.9, 0.9)
POSITIVE = (0.1, 0.9)
NEAR_ONE = (0.9, 1.1)


@dataclass(frozen=True)
class Case:
    """Its name is the operation's, and then perhaps a colon and a variant."""

    name: str
    program: Callable
    shapes: str = "abc"  # A word for each argument, with a letter for each axis, or "." for none.
    domain: tuple[float, float] = SIGNED
    takes_complex: bool = True
    differentiable: bool = True
    dtype: str = "float64"

    def arguments(self, rng, lengths=SMALL, dtype=None):
        shapes = [[lengths[axis] for axis in word.strip(".")] for word in self.shapes.split()]
        return [self.draw(rng, shape, numpy.dtype(dtype or self.dtype)) for shape in shapes]

    def draw(self, rng, shape, dtype):
        values = rng.uniform(*self.domain, shape)
        values = numpy.where(abs(values) < 0.1, values + 0.3, values)  # Poles and kinks are at 0.
        if dtype.kind == "c":
            values = values + 1j * rng.uniform(0.1, 0.4, shape) * rng.choice([-1, 1], shape)
        return numpy.array(values).astype(dtype)


UFUNC_DOMAINS = {
    "arccosh": (1.1, 3),
    **dict.fromkeys(["log", "log2", "log10", "sqrt", "power", "float_power"], POSITIVE),
    **dict.fromkeys(["floor", "ceil", "trunc", "rint", "tan"], (-1.3, 1.3)),
}


def ufunc_cases(name):
    """NumPy's loops say what a ufunc takes, and whether it has a derivative."""
    ufunc = getattr(numpy, name)
    results = {loop[0]: loop[-1] for loop in ufunc.types}
    options = {"domain": (1, 7), "dtype": "int64", "differentiable": False}
    if "d" in results:
        options = {
            "domain": UFUNC_DOMAINS.get(name, SIGNED),
            "takes_complex": "D" in results and name != "sign",
            "differentiable": results["d"] == "d",
        }

    def program(xp, *arguments):
        return getattr(xp, name)(*arguments)

    if ufunc.nin == 1:
        return [Case(name, program, **options)]
    return [
        Case(name, program, "a1c b1", **options),
        Case(f"{name}:first is 0-d", program, ". abc", **options),
        Case(
            f"{name}:number",
            lambda xp, x: program(xp, x, 3 if "dtype" in options else 0.7),
            **options,
        ),
    ]


def method_cases(name, **options):
    def at(xp, x, y):
        getattr(xp, name).at(
            x, (slice(None), [1, 0, 1]), y[:, None, None] * xp.linspace(1, 1.1, 3)[:, None]
        )
        return x

    def fold(method, *rest):
        def program(xp, x):
            return getattr(getattr(xp, name), method)(x, *rest)

        return Case(f"{name}:{method}", program, **options)

    folds = [fold("reduce", 1), fold("accumulate", -1), fold("reduceat", [0, 2, 1], 1)]
    return [*folds, Case(f"{name}:at", at, "abc a", **options)]


def special_case(name, definition, domain):
    def program(xp, x):
        return getattr(plait.special, name)(x) if xp is plait else numpy.vectorize(definition)(x)

    return Case(name, program, domain=domain, takes_complex=False)


def reduction_cases(name, **options):
    variants = [{}, {"axis": 0}, {"axis": -1, "keepdims": True}]
    if not name.startswith("arg"):
        variants.append({"axis": (0, 2)})
    return [
        Case(f"{name}:{variant}", lambda xp, x, v=variant: getattr(xp, name)(x, **v), **options)
        for variant in variants
    ]


def call(name, *rest, shapes="abc", **options):
    """The case of `xp.name(*arguments, *rest)`."""
    return Case(
        f"{name}:{shapes}{rest}", lambda xp, *xs: getattr(xp, name)(*xs, *rest), shapes, **options
    )


def read(name, index):
    return Case(f"{name}:{index}", lambda xp, x: x[index])


def write(name, index, source_shape, how="__setitem__"):
    def program(xp, x, source):
        if how == "__setitem__":
            x[index] = source
        else:
            x[index] = getattr(x[index], how)(source)
        return x

    return Case(f"{name}:{index} {how} {source_shape}", program, f"abc {source_shape}")


def fill(name):
    def program(xp, x):
        made = getattr(xp, name)(x if name.endswith("like") else x.shape, dtype=x.dtype)
        if name.startswith("empty"):
            made[...] = 2
        made[1:] = x[:-1] * x[1:]
        return made

    return Case(name, program)


def shift_in_place(xp, x):
    x[:, 1:] *= x[:, :-1]
    return x


def write_through_a_view(xp, x, y):
    x.T[::-2, 1] = y
    return x * x


def write_where(xp, x, y):
    x[x.real > 0] = y
    return x


def ufunc_with_out_and_where(xp, x, y):
    return xp.multiply(x, y, out=x, where=y.real > 0)


def add_at(xp, x, y):
    xp.add.at(x, [1, 0, 1], y)
    return x


def write_by_computed_index(xp, x, y):
    x[y.real.argmax(axis=0)[:1]] = y[0]
    return x


def write_imaginary_part(xp, x, y):
    z = x * (1 + 2j)
    z.imag[1:] = y
    return z


def split_and_mix(xp, x):
    head, middle, tail = xp.split(x, [1, 3], axis=2)
    return head * middle + tail[..., :1]


REAL = {"takes_complex": False}
FLAT = {"differentiable": False}
COMPOSED = ("divmod", "frexp", "ldexp", "modf")
UFUNC_NAMES = sorted({f.__name__ for f in vars(plait).values() if isinstance(f, plait.ufunc)})

ELEMENTWISE = [
    *(case for name in UFUNC_NAMES if name not in COMPOSED for case in ufunc_cases(name)),
    Case("divmod", lambda xp, x, y: xp.add(*xp.divmod(x, y)), "abc bc", takes_complex=False),
    Case("frexp", lambda xp, x: xp.multiply(*xp.frexp(x)), takes_complex=False),
    Case("ldexp", lambda xp, x: xp.ldexp(x, xp.arange(x.shape[-1]) % 5 - 2), takes_complex=False),
    Case("modf", lambda xp, x: xp.subtract(*xp.modf(3 * x)), takes_complex=False),
    *method_cases("add"),
    *method_cases("divide", domain=NEAR_ONE),
    *method_cases("maximum", takes_complex=False),
    *method_cases("logaddexp", takes_complex=False),
    Case("multiply:outer", lambda xp, x, y: xp.multiply.outer(x, y), "ab c"),
    special_case("erf", math.erf, (-2, 2)),
    special_case("erfc", math.erfc, (-2, 2)),
    special_case("expit", lambda x: 1 / (1 + math.exp(-x)), (-4, 4)),
    special_case("logit", lambda p: math.log(p / (1 - p)), POSITIVE),
    *(Case(f"power:{n}", lambda xp, x, n=n: x**n) for n in (-2, -1, 0, 1, 2, 3)),
    Case("power:root", lambda xp, x: x**0.5, domain=POSITIVE),
    Case("power:of a number", lambda xp, x: 2**x),
    Case("power:integers", lambda xp, x: x ** xp.arange(x.shape[-1], dtype="int8")),
    Case("where", lambda xp, x, y: xp.where(x.real > y.real, x * x, y), "a1c b1"),
    Case("where:number", lambda xp, x: xp.where(x.real > 0, 2, x)),
    call("clip", shapes="abc b1 c", **REAL),
    call("clip", -0.5, 0.5, **REAL),
    call("clip", None, 0.5, **REAL),
    call("round", 1),
    call("real"),
    call("imag"),
    call("copy"),
    Case("astype:to complex", lambda xp, x: x.astype(xp.result_type(x, 1j)) ** 2),
    Case("astype:through integers", lambda xp, x: (3 * x).astype("int8") * x, **REAL),
    Case("astype:order", lambda xp, x: x.astype(x.dtype, order="F")),
    Case("multiply:real by complex", lambda xp, x, y: x.real * (y + 1j), "abc c"),
    Case(
        "random_uniform",
        lambda xp, key, counter: xp._core.random_uniform(key, counter),
        ". abc",
        (0, 1e9),
        dtype="uint64",
        **FLAT,
    ),
]

REDUCTIONS = [
    *(case for name in ("sum", "mean", "var", "std") for case in reduction_cases(name)),
    *reduction_cases("prod", domain=NEAR_ONE, **REAL),
    call("prod", 1),
    *(case for name in ("min", "max") for case in reduction_cases(name, **REAL)),
    *(case for name in ("argmin", "argmax") for case in reduction_cases(name, **FLAT)),
    *(
        case
        for name in ("any", "all")
        for case in reduction_cases(name, domain=(0.1, 3), dtype="int8", **FLAT)
    ),
    Case("sum:where", lambda xp, x: xp.sum(x, 1, where=x.real > 0, initial=2)),
    Case("max:initial", lambda xp, x: xp.max(x, 0, initial=0.25), **REAL),
    Case("var:ddof", lambda xp, x: xp.var(x, 1, ddof=1)),
    *(call(name, axis) for name in ("cumsum", "cumprod") for axis in (0, 1, -1)),
    call("cumsum"),
    *(
        Case(f"norm:{order} {axis}", lambda xp, x, o=order, a=axis: xp.linalg.norm(x, o, a))
        for order, axis in [(None, None), (2, 0), (1, 1), (3, -1), (numpy.inf, 2), ("fro", (0, 2))]
    ),
]

PRODUCTS = [
    *(
        call("matmul", shapes=shapes)
        for shapes in ("ab bc", "b bc", "ab b", "b b", "abc cb", "cb abc", "a1bc bca")
    ),
    *(call("dot", shapes=shapes) for shapes in ("ab bc", "b b", ". ab", "abc c", "ab cba")),
    Case("matmul:transposed", lambda xp, x: x.T @ x[:, ::-1], "ac"),
    call("outer", shapes="b c"),
]

VIEWS = [
    call("reshape", (-1, 1)),
    Case("reshape:copying", lambda xp, x: x.T.reshape(len(x), -1)),
    call("ravel", "F"),
    Case("flatten", lambda xp, x: x.flatten()),
    call("transpose", (1, 2, 0)),
    call("matrix_transpose"),
    Case("view", lambda xp, x: x.view(x.dtype)),
    call("swapaxes", 0, 2),
    call("moveaxis", 0, -1),
    call("squeeze", shapes="a1c"),
    call("expand_dims", 1),
    call("flip", (0, 2)),
    Case("broadcast_to", lambda xp, x: xp.broadcast_to(x, (6, len(x), 7, x.shape[2])), "a1c"),
    *(
        read("index", index)
        for index in (
            1,
            (1, 2, 3),
            numpy.s_[::-1, 1:, ::2],
            numpy.s_[..., None, -1],
            numpy.s_[:, :0],
        )
    ),
    *(
        read("gather", index)
        for index in (
            [1, 0, 1],
            numpy.s_[:, [[2, 0], [2, -1]]],
            numpy.s_[[0, 1, 1], :, [3, 0, 0]],
            numpy.s_[1, ::-1, [1, 1]],
        )
    ),
    Case("gather:computed index", lambda xp, x, y: x[y.real.argmax(axis=0)], "abc ab"),
    call("take", [2, 0, 2], 1),
    call("repeat", 2, 1),
    Case("stop_gradient", lambda xp, x: plait.stop_gradient(x) + x, differentiable=False),
    Case("size", lambda xp, x: x / xp.size(x, 1)),
    Case("split_at", lambda xp, x: xp.split(x, [1], 2)[1]),
    call("diagonal", 1, 1, 2),
    call("tril", 1),
    call("triu", -1),
    Case(
        "sliding_window_view",
        lambda xp, x: xp.lib.stride_tricks.sliding_window_view(x, (2, 3), (1, 2)),
    ),
    Case(
        "take_along_axis", lambda xp, x: xp.take_along_axis(x, x.real.argmax(1, keepdims=True), 1)
    ),
]

WRITES = [
    write("assign", ..., "b1"),
    write("assign", (1, 2, 3), "."),
    write("assign", numpy.s_[::-1, 1, ::2], "a1"),
    write("assign", numpy.s_[1:], "c", "__imul__"),
    write("assign", numpy.s_[:, ::2], ".", "__itruediv__"),
    Case("assign:overlapping", shift_in_place),
    Case("assign:through a view", write_through_a_view, "abc a"),
    Case("assign:imaginary part", write_imaginary_part, "abc c", **REAL),
    Case("assign_where", write_where, "abc ."),
    Case("assign_where:ufunc", ufunc_with_out_and_where, "abc bc"),
    write("scatter", [1, 0], "bc"),
    write("scatter", numpy.s_[:, [2, 0], [1, 3]], "a1"),
    write("scatter", numpy.s_[:, [2, 0, 2]], "a1c"),
    write("scatter", numpy.s_[..., [3, 0, 3]], "b1", "__iadd__"),
    Case("scatter:computed index", write_by_computed_index, "abc ac", **REAL),
    Case("scatter_add", add_at, "abc bc"),
]

JOINS = [
    Case("concatenate", lambda xp, x, y: xp.concatenate([x, y, x], axis=1), "abc aac"),
    Case("concatenate:flat", lambda xp, x, y: xp.concatenate([x, y], axis=None), "abc c"),
    Case("stack", lambda xp, x, y: xp.stack([x, y, xp.ones_like(x)], axis=-2), "abc abc"),
    Case("hstack", lambda xp, x, y: xp.hstack([x, y]), "ab ac"),
    Case("vstack", lambda xp, x, y: xp.vstack([x, y]), "ac c"),
    Case("split", split_and_mix),
    Case("array_split", lambda xp, x: xp.array_split(x, 3, axis=2)[1]),
    Case("unstack", lambda xp, x: xp.multiply(*xp.unstack(x, axis=1)[::2][:2])),
    *(
        call("pad", ((1, 0), (2, 1), (0, 3)), mode)
        for mode in ("constant", "edge", "reflect", "wrap")
    ),
]

CREATION = [
    *map(fill, ["empty", "zeros", "ones", "empty_like", "zeros_like", "ones_like"]),
    Case("full", lambda xp, x: xp.full((6, 7), x), "."),
    call("full_like", shapes="abc ."),
    Case("arange", lambda xp, x: x * xp.arange(x.shape[-1], dtype="int8")),
    Case("eye", lambda xp, x: x * xp.eye(*x.shape[1:], dtype=x.dtype)),
    Case("linspace", lambda xp, x: x * xp.linspace(0, 1, x.shape[-1], dtype=x.dtype)),
    Case("linspace:ends", lambda xp, start, stop: xp.linspace(start, stop, 6), ". .", **REAL),
]

SORTS = [
    *(call("sort", axis) for axis in (0, -1)),
    call("argsort", 1, **FLAT),
    Case("partition", lambda xp, x: xp.sort(xp.partition(x, 2)[..., :3]), **REAL),
    Case("argpartition", lambda xp, x: xp.argpartition(x, 1, axis=1)[:, 1], **FLAT),
    Case("lexsort", lambda xp, x, y: xp.lexsort([x, y > 0]), "ac ac", **FLAT),
    Case("searchsorted", lambda xp, x, y: xp.searchsorted(xp.sort(x), y), "c ab", **FLAT),
    Case("digitize", lambda xp, x, y: xp.digitize(x, -xp.sort(y)), "ab c", **FLAT),
    Case("isin", lambda xp, x, y: xp.isin(x, y), "c abc", (0, 99), dtype="int64", **FLAT),
    Case("histogram", lambda xp, x, w: xp.histogram(x, 3, weights=w)[0], "bc bc", **REAL),
    call("median", 1, **REAL),
    call("quantile", [0.2, 0.9], -1, **REAL),
    Case("nanmedian", lambda xp, x: xp.nanmedian(x * ([math.nan] + [1] * len(x[1:]))), "c", **REAL),
    Case("average", lambda xp, x, w: xp.average(x, 1, w), "ac c", POSITIVE),
    call("corrcoef", shapes="bc", **REAL),
]


def spread(xp, x):
    """A matrix of full rank, whose eigenvalues and singular values are far apart."""
    rows, columns = x.shape[-2:]
    diagonal = xp.arange(1, columns + 1, dtype=x.real.dtype) * 2
    return x / 2 + xp.eye(rows, columns, dtype=x.dtype) * diagonal


def flattened(xp, parts):
    return xp.concatenate([part.ravel() for part in parts])


def linalg(name, *rest, shapes="bb", then=None):
    """The case of `xp.linalg.name(matrix, ...)`. `then` makes one array of several results."""

    def program(xp, x, *others):
        result = getattr(xp.linalg, name)(spread(xp, x), *others, *rest)
        return then(xp, result) if then else result

    return Case(f"{name}:{shapes}{rest}", program, shapes)


def projections(vectors):
    """What is left of a matrix's first columns without their signs or phases."""
    return vectors[..., :, None, :3] * vectors[..., :3].conj()[..., None, :, :]


def of_eigh(xp, result):
    return flattened(xp, [result.eigenvalues, projections(result.eigenvectors)])


def of_eig(xp, result):
    """These depend neither on the eigenvalues' order, nor on whether their type is real."""
    values, vectors = (part * (1 + 0j) for part in result)
    return (vectors / values[..., None, :]) @ vectors.mT.conj()


def of_svd(xp, result):
    u, s, vh = result
    count = s.shape[-1]
    unitary = u[..., :count] @ vh[..., :count, :]
    spare = [vectors @ vectors.mT.conj() for vectors in (u[..., count:], vh.mT[..., count:])]
    return flattened(xp, [s, projections(u[..., :count]), unitary, *spare])


def of_complete_qr(xp, result):
    q, r = result
    spare = q[..., r.shape[-1] :]
    return flattened(xp, [q[..., : r.shape[-1]], r, spare @ spare.mT.conj()])


LINALG = [
    *(linalg("solve", shapes=shapes) for shapes in ("bb b", "abb bc", "bb abc")),
    linalg("inv", shapes="abb"),
    Case("det", lambda xp, x: xp.linalg.det(x / 2 + xp.eye(x.shape[-1], dtype=x.dtype)), "abb"),
    linalg("slogdet", shapes="abb", then=flattened),
    Case("cholesky", lambda xp, x: xp.linalg.cholesky(spread(xp, x)), "abb"),
    Case("cholesky:upper", lambda xp, x: xp.linalg.cholesky(spread(xp, x), upper=True), "bb"),
    *(linalg("qr", shapes=shapes, then=flattened) for shapes in ("acb", "bc")),
    linalg("qr", "complete", shapes="ca", then=of_complete_qr),
    linalg("qr", "r", shapes="cb"),
    linalg("eigh", shapes="abb", then=of_eigh),
    linalg("eigh", "U", then=of_eigh),
    linalg("eigvalsh", "U", shapes="abb"),
    linalg("eig", shapes="abb", then=of_eig),
    linalg("eigvals", shapes="abb", then=lambda xp, values: (1j / values).sum(-1)),
    *(linalg("svd", shapes=shapes, then=of_svd) for shapes in ("ca", "ac")),
    linalg("svd", False, shapes="acb", then=of_svd),
    linalg("svdvals", shapes="abc"),
    *(linalg("pinv", shapes=shapes) for shapes in ("acb", "bc")),
    linalg("pinv", None, True),
    *(
        linalg("lstsq", shapes=shapes, then=lambda xp, r: flattened(xp, [r[0], r[1], r[3]]))
        for shapes in ("ca cb", "bc b")
    ),
    linalg("cond", 1),
    linalg("matrix_power", -2),
    Case("vector_norm", lambda xp, x: xp.linalg.vector_norm(x, axis=(2, 0), ord=3)),
]

# What these select, and so the shapes within them, depends on the values.
SELECTIONS = [
    Case("nonzero", lambda xp, x: x[xp.nonzero(x.real > 0)]),
    Case("nonzero:mask", lambda xp, x: x[x.real > 0]),
    Case("bincount", lambda xp, x: xp.bincount(x.real.ravel() > 0, x.real.ravel()), "ac"),
    Case("unique", lambda xp, x: xp.unique(x), "ac"),
    Case("flatnonzero", lambda xp, x: x.ravel()[xp.flatnonzero(x.real > 0)]),
]

CASES = ELEMENTWISE + REDUCTIONS + PRODUCTS + LINALG + VIEWS + WRITES + JOINS + CREATION + SORTS
