"""Seeded matrices for the tests of linear algebra."""

import numpy

DTYPES = ["float32", "float64", "complex64", "complex128"]


def draw(*shape, dtype="float64", seed=0):
    real, imaginary = numpy.random.default_rng([seed, *shape]).normal(size=(2, *shape))
    kind = numpy.dtype(dtype).kind
    values = real + 1j * imaginary if kind == "c" else real if kind == "f" else abs(9 * real)
    return numpy.array(values).astype(dtype)


def positive_definite(*shape, dtype="float64"):
    a = draw(*shape, dtype=dtype)
    return a @ a.mT.conj() + numpy.eye(shape[-1], dtype=dtype)
