"""Derivatives at awkward matrices, and what `vmap` and `jit` change. transform/cases.py has the
usual ones.
"""

import numpy
import pytest

import plait
from harness import assert_same
from linalg.matrices import draw
from plait import linalg
from transform.numerical import check_first_order, check_second_order

IDENTITY = numpy.eye(3)


def gradient(function, a):
    return numpy.array(plait.grad(function)(plait.array(a)))


def assert_near(got, want):
    assert_same(got, want, atol=1e-10, signed_zero=False)


@pytest.mark.parametrize(
    "a",
    [[[1, 2, 3], [2, 4, 6], [1, 0, 1]], numpy.eye(4, k=1), numpy.ones((3, 3)), [[0]], [[0, 0]] * 2],
)
def test_a_singular_determinants_gradient_is_the_cofactors(a):
    a = numpy.array(a, float)
    cofactors = numpy.empty_like(a)
    for i, j in numpy.ndindex(a.shape):
        minor = numpy.delete(numpy.delete(a, i, 0), j, 1)
        cofactors[i, j] = (-1) ** (i + j) * numpy.linalg.det(minor)
    assert_near(gradient(linalg.det, a), cofactors)


@pytest.mark.parametrize(
    "function",
    [
        lambda a: linalg.eigh(a).eigenvalues.sum(),
        lambda a: linalg.eigvalsh(a).sum(),
        lambda a: linalg.eig(a).eigenvalues.real.sum(),
        lambda a: linalg.eigvals(a).real.sum(),
        lambda a: linalg.svd(a).S.sum(),
        lambda a: linalg.norm(a, "nuc"),
        lambda a: -linalg.trace(linalg.pinv(a)),
        lambda a: -linalg.trace(linalg.lstsq(a, IDENTITY)[0]),
    ],
)
def test_repeated_values_spoil_no_derivative_that_needs_no_vectors(function):
    assert_near(gradient(function, IDENTITY), IDENTITY)
    direction = draw(3, 3)
    slope = plait.jvp(function, (plait.array(IDENTITY),), (plait.array(direction),))[1]
    assert_near(slope, numpy.trace(direction))


def test_vectors_of_a_repeated_eigenvalue_have_no_finite_derivative():
    assert not numpy.isfinite(gradient(lambda a: linalg.eigh(a)[1][0, 1], IDENTITY)).all()


def test_a_zero_singular_value_spoils_no_derivative_of_the_others():
    a = numpy.array([[2.0, 0], [0, 0], [0, 0]])
    assert_near(gradient(lambda x: linalg.svd(x).S[0], a), a / 2)
    assert_near(gradient(lambda x: linalg.svd(x).U[1, 0] ** 2, a), a * 0)


def test_a_singular_matrix_that_is_left_out_spoils_no_gradient():
    stack = numpy.stack([2 * IDENTITY, 0 * IDENTITY])
    got = gradient(lambda x: linalg.slogdet(x).logabsdet[0], stack)
    assert_near(got, stack / 4)


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize("shape", [(5, 4), (4, 5)])
@pytest.mark.parametrize(
    "solve",
    [
        lambda xp, a, b: xp.linalg.pinv(a, 1e-9) @ b,
        lambda xp, a, b: xp.linalg.lstsq(a, b, 1e-9)[0],
    ],
)
def test_a_low_rank_is_differentiated_as_constant(solve, shape, dtype):
    def program(xp, left, right, b):
        return solve(xp, left @ right, b)

    arguments = [draw(*s, dtype=dtype) for s in [(shape[0], 2), (2, shape[1]), shape[:1]]]
    check_first_order(program, arguments, numpy.random.default_rng(1))
    check_second_order(program, arguments, numpy.random.default_rng(2))


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
def test_general_eigenvectors_keep_lapacks_length_and_phase(dtype):
    def program(xp, a):
        vectors = xp.linalg.eig(a).eigenvectors
        return vectors[:, None] * vectors  # The sign is not fixed.

    check_first_order(program, [draw(4, 4, dtype=dtype)], numpy.random.default_rng(1))
    check_second_order(program, [draw(4, 4, dtype=dtype)], numpy.random.default_rng(2))


def test_raw_reflectors_refuse_a_derivative():
    with pytest.raises(TypeError, match="raw"):
        gradient(lambda a: linalg.qr(a, "raw")[1].sum(), draw(3, 3))


@pytest.mark.parametrize("name", ["inv", "cholesky"])
def test_a_bad_matrix_raises_in_a_later_example_or_call(name):
    function, stack = getattr(linalg, name), plait.array([IDENTITY, 0 * IDENTITY])
    with pytest.raises(linalg.LinAlgError):
        plait.vmap(function)(stack)
    compiled = plait.jit(function)
    assert_near(compiled(stack[0].copy()), IDENTITY)
    with pytest.raises(linalg.LinAlgError):
        compiled(stack[1].copy())


def test_eigenvalues_that_may_vary_are_complex():
    compiled = plait.jit(linalg.eigvals)
    assert_near(compiled(plait.eye(2)), numpy.array([1, 1], complex))
    assert_near(compiled(plait.array([[0.0, -1], [1, 0]])), numpy.array([1j, -1j]))


def test_a_tall_system_whose_rank_may_vary_has_residuals():
    residuals = plait.jit(lambda a, b: linalg.lstsq(a, b)[1])
    assert_near(residuals(plait.ones((3, 2)), plait.arange(3.0)), numpy.array([2.0]))
