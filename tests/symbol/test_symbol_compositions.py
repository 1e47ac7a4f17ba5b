"""The functions that symbols compose without knowing a shape or a dtype."""

import random

import numpy
import pytest

import plait
from harness import ramp
from plait import sym

PROGRAMS = [
    "xp.pad(x, 2)",
    "xp.pad(x, (0, 3), constant_values=7)",
    *(f"xp.pad(x, (9, 2), {mode!r})" for mode in ("edge", "reflect", "symmetric", "wrap")),
    "xp.pad(x.reshape(1, -1), ((1, 0), (0, 2)), mode='reflect')",
    "xp.tile(x, 2)",
    "xp.tile(x, (2, 1, 3))",
    "xp.tile(x, 0)",
    "xp.roll(x, 5)",
    "xp.roll(x, (1, -7), axis=(0, -1))",
    "xp.rot90(xp.atleast_2d(x), 3)",
    "xp.tensordot(x, x.T, 1)",
    "xp.tensordot(x, x, 0)",
    "xp.tensordot(x[None], x[:, None], ([0, 1], [1, 0]))",
    "xp.inner(x, x)",
    "xp.vdot(x, x)",
    "xp.median(x)",
    "xp.median(x, 0, keepdims=True)",
    "xp.median(xp.where(x == x.max(), numpy.nan, x), axis=-1)",
    "xp.nanmean(xp.where(x == x.max(), numpy.nan, x), 0)",
    "xp.nanmean(x) + xp.nansum(x, -1)",
    "xp.average(x, 0) + xp.ptp(x, 0)",
    "xp.count_nonzero(x > 2, axis=0)",
    "xp.dstack([x, x])",
    "xp.column_stack([x, x])",
    "xp.append(x, [1, 2])",
    "xp.array([x, xp.flipud(x)])",
    "xp.fliplr(xp.atleast_3d(xp.atleast_1d(x)))",
    "xp.dsplit(xp.dstack([x, -x]), 2)[1]",
    "xp.vsplit(xp.stack([x, -x]), 2)[1] + numpy.hsplit(x[None], [0])[1]",
    "xp.add.reduce(x) + xp.maximum.reduce(x) - xp.minimum.reduce(x, None)",
    "xp.multiply.reduce(x, -1)",
    "divmod(x, 2)[1] + xp.divmod(x, 2)[0] + xp.fix(x)",
]


def check(function, **arrays):
    want = numpy.asarray(function(numpy, **arrays))
    y = sym.fromjson(function(plait, **{name: sym.var(name) for name in arrays}).tojson())
    numpy.testing.assert_allclose(y.eval(**arrays)[0], want, rtol=1e-5, atol=1e-5, strict=True)
    assert y.infer_shape(**arrays)[1] == [want.shape]


@pytest.mark.parametrize("program", PROGRAMS)
def test_one_symbol_means_what_numpy_does_for_any_shape_and_dtype(program):
    for shape, dtype in [((5,), "int16"), ((3, 4), "float32"), ((2, 1, 3), "float64")]:
        x = (ramp(numpy, *shape) * 9).astype(dtype)
        check(lambda xp, x: eval(program, {"xp": xp, "numpy": numpy, "x": x}), x=x)


@pytest.mark.parametrize("seed", range(60))
def test_einsum_means_what_numpy_does(seed):
    rng, lengths = random.Random(seed), {"i": 2, "j": 3, "k": 4, "L": 5}
    terms = [rng.choices("ijkL", k=rng.randrange(4)) for _ in range(rng.randint(1, 3))]
    used = sorted({label for term in terms for label in term})
    output = rng.sample(used, rng.randint(0, len(used)))
    if seed % 3 == 0:
        for term in (*terms, output):
            term.insert(rng.randint(0, len(term)), "...")
    arrays = {}
    for term in terms:
        hidden = rng.choice([(), (6,), (7, 1)])
        shape = [n for label in term for n in (hidden if label == "..." else [lengths[label]])]
        values = numpy.random.default_rng(seed).integers(0, 9, shape)
        arrays[f"x{len(arrays)}"] = numpy.asarray(values, rng.choice(["bool", "int8", "float32"]))
    subscripts = ",".join(map("".join, terms)) + ("->" + "".join(output)) * (seed % 4 > 0)
    check(lambda xp, **named: xp.einsum(subscripts, *named.values()), **arrays)


def test_gradients_pass_through_them():
    x = sym.var("x")
    y = plait.tensordot(plait.roll(plait.pad(x, 1, "reflect"), 1), numpy.arange(5.0), 1)
    assert y.grad(["x"]).eval(x=[1.0, 2.0, 3.0])[0].tolist() == [2, 1 + 3 + 0, 4]
