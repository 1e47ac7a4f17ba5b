"""The values, types, layouts and errors of `plait.linalg`."""

import inspect
import itertools
import pickle
from operator import itemgetter

import numpy
import pytest

import plait
from harness import assert_same, outcome, quietly, raised, same_as_numpy, since_numpy
from linalg.matrices import DTYPES, draw, positive_definite

FUNCTIONS = [name for name in numpy.linalg.__all__ if name != "LinAlgError"]
SQUARE = [(1, 1), (4, 4), (2, 3, 5, 5), (0, 0), (2, 0, 0), (0, 3, 3)]
OBLONG = [(5, 3), (2, 3, 5), (1, 4), (3, 0), (2, 0, 3), (0, 4, 2)]

OF_SQUARE = [
    *("inv(a)", "det(a)", "slogdet(a)", "eig(a)", "eigvals(a)", "solve(a, a[..., ::-1] + 1)"),
    *("eigh(a)", "eigh(a, 'u')", "eigvalsh(a)", "eigvalsh(a, UPLO='U')", "matrix_power(a, -2)"),
    *("svd(a, hermitian=True)", "svd(a, compute_uv=False, hermitian=True)"),
    *("pinv(a, hermitian=True)", "matrix_rank(a, hermitian=True)"),
    *("cond(a, 1)", "cond(a, 'fro')", "cond(a, 'nuc')", "cond(a, -float('inf'))"),
]
OF_ANY = [
    *("qr(a)", "qr(a, 'complete')", "qr(a, mode='r')", "qr(a, 'raw')"),
    *("svd(a)", "svd(a, full_matrices=False)", "svd(a, compute_uv=False)", "svdvals(a)"),
    *("pinv(a)", "pinv(a, 0.5)", "pinv(a, rtol=0.5)", "cond(a)", "cond(a, -2)"),
    *("matrix_rank(a)", "matrix_rank(a, 1.5)", "matrix_rank(a, rtol=0.5)"),
    *("matrix_norm(a)", "matrix_norm(a, ord=2, keepdims=True)", "matrix_norm(a, ord='nuc')"),
    *("matrix_norm(a, ord=-2)", "matrix_norm(a, ord=1)", "diagonal(a, offset=1)", "trace(a)"),
]


def described(xp, result):
    """The result, and what a program can tell about it besides its values."""
    if isinstance(result, tuple):
        return getattr(result, "_fields", None), [described(xp, part) for part in result]
    return result if isinstance(result, type) else (result, xp.isscalar(result))


def run(xp, call, **arrays):
    names = vars(xp.linalg) | {name: xp.array(array) for name, array in arrays.items()}
    with quietly():
        return described(xp, outcome(eval, call, names))


def check(call, tolerance=1e-9, **arrays):
    got, want = run(plait, call, **arrays), run(numpy, call, **arrays)
    path = f"{call} of {[array.shape for array in arrays.values()]}"
    assert_same(got, want, rtol=tolerance, atol=tolerance, signed_zero=False, path=path)


def as_callers_see(parameter):
    name = None if parameter.kind is parameter.POSITIONAL_ONLY else parameter.name
    return name, parameter.kind, parameter.default


def tolerance_for(dtype):
    return 1e-4 if dtype in ("float32", "complex64") else 1e-9


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_has_numpys_signature_and_can_be_pickled(name):
    ours = getattr(plait.linalg, name)
    got, want = (inspect.signature(f).parameters for f in (ours, getattr(numpy.linalg, name)))
    assert list(map(as_callers_see, got.values())) == list(map(as_callers_see, want.values()))
    assert pickle.loads(pickle.dumps(ours)) is ours


@pytest.mark.parametrize("dtype", [*DTYPES, "int16"])
@pytest.mark.parametrize("call", OF_SQUARE + OF_ANY)
def test_results_or_errors_are_numpys(call, dtype):
    for shape in SQUARE + OBLONG:
        check(call, tolerance_for(dtype), a=draw(*shape, dtype=dtype))


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize(
    ("name", "shape"),
    [("eig", (50, 50)), ("eigh", (70, 70)), ("qr", (90, 50)), ("svd", (50, 90)), ("svd", (90, 37))],
)
@same_as_numpy(atol=1e-9)
def test_large_factors_are_numpys_but_for_signs_that_rounding_decides(xp, name, shape, dtype):
    options = {"full_matrices": False} if name == "svd" else {}
    factors = getattr(xp.linalg, name)(xp.array(draw(*shape, dtype=dtype)), **options)
    return [abs(factor) for factor in factors]


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("upper", [False, True])
def test_cholesky_reads_one_triangle(upper, dtype):
    for shape in SQUARE:
        junk = numpy.triu(draw(*shape, dtype=dtype), 1)
        a = positive_definite(*shape, dtype=dtype) + (junk.mT if upper else junk)
        check(f"cholesky(a, upper={upper})", tolerance_for(dtype), a=a)


@pytest.mark.parametrize("view", ["a.T", "a[::-1, ::-1]", "a.reshape(3, 12)[:, 1::4]", "a.real"])
@pytest.mark.parametrize("name", ["inv", "det", "qr", "eigh", "eigvals", "svd"])
def test_any_layout_is_read(name, view):
    check(f"{name}({view})", a=draw(6, 6, dtype="complex128"))


@pytest.mark.parametrize("name", ["inv", "cholesky", "qr", "eigh", "svd"])
@same_as_numpy(rtol=1e-9)
def test_factors_are_contiguous_and_independent(xp, name):
    a = xp.array(positive_definite(2, 3, 3))
    result = getattr(xp.linalg, name)(a)
    parts = result if isinstance(result, tuple) else (result,)
    parts[0][...] = 0
    return a, [(part, part.strides, part.flags.writeable, part.flags.owndata) for part in parts]


def test_solve_broadcasts_stacks_and_promotes():
    shapes = [(3,), (3, 2), (3, 0), (4, 1, 3, 2), (2, 3), (5, 3, 1), (4,), ()]
    dtypes = [("float32", "float32"), ("float32", "int8"), ("float64", "complex64"), ("uint8", "?")]
    for a, b, (left, right) in itertools.product([(3, 3), (2, 3, 3)], shapes, dtypes):
        check("solve(a, b)", 1e-5, a=draw(*a, dtype=left), b=draw(*b, dtype=right))


@pytest.mark.parametrize("dtype", [*DTYPES, "int16"])
@pytest.mark.parametrize("rcond", [None, 0.6, -1])
def test_least_squares_are_numpys(rcond, dtype):
    for shape in [(7, 3), (3, 3), (2, 5), (60, 40), (0, 2), (3, 0)]:
        for columns in [(), (2,), (0,)]:
            a, b = draw(*shape, dtype=dtype), draw(shape[0], *columns, dtype=dtype, seed=1)
            check(f"lstsq(a, b, {rcond})", tolerance_for(dtype), a=a, b=b)


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize("scale", [1, 1e-150, 1e140])
def test_tall_matrices_of_any_scale_have_numpys_factors_and_solutions(dtype, scale):
    a, b = draw(850, 40, dtype=dtype), draw(850, 3, dtype=dtype, seed=1)
    a[:, 7] = a[:, 3]
    tall = plait.array(a * scale)
    for full_matrices in (False, True):
        u, s, vh = map(numpy.asarray, plait.linalg.svd(tall, full_matrices))
        assert_same(u[:, :40] * (s / scale) @ vh, a, atol=1e-11)
        assert_same(
            u.conj().T @ u, numpy.eye(u.shape[1], dtype=dtype), atol=1e-12, signed_zero=False
        )
    mixed = plait.linalg.svdvals(plait.stack([tall, plait.array(a)] * 2))
    assert_same(mixed[::2] / scale, numpy.linalg.svdvals(numpy.stack([a, a])), atol=1e-11)
    x, _, rank, s = plait.linalg.lstsq(tall, b)
    assert_same(
        (x * scale, rank, s / scale), itemgetter(0, 2, 3)(numpy.linalg.lstsq(a, b)), atol=1e-11
    )


def test_least_squares_of_dependent_columns_have_no_residuals():
    check("lstsq(a, b)", a=numpy.outer([1.0, 2, 3, 4], [1, 2]), b=draw(4))


@pytest.mark.parametrize(
    "call",
    [
        *("inv(a)", "solve(a, a)", "det(a)", "slogdet(a)", "cholesky(a)", "matrix_power(a, -1)"),
        *("cond(a)", "cond(a, 1)", "cond(a, 'fro')", "pinv(a)", "matrix_rank(a)", "eig(a)"),
    ],
)
def test_singular_matrices_give_numpys_results_or_errors(call):
    singular = numpy.array([[2.0, 0], [4, 0]])
    for a in (singular, numpy.zeros((3, 3)), numpy.stack([numpy.eye(2)] * 3000 + [singular])):
        check(call, a=a)


@pytest.mark.parametrize("order", [1, 2, 3, 4, 5])
def test_small_whole_matrices_pivot_to_numpys_determinants_and_solutions(order):
    a = numpy.random.default_rng(order).integers(-2, 3, (500, order, order))
    check("det(a)", a=a)
    regular = a[abs(numpy.linalg.det(a)) > 0.5]
    check("solve(a, b), cholesky(a @ a.mT)", a=regular, b=draw(order, 2))


@pytest.mark.parametrize("name", ["inv", "det", "eig", "eigvals", "svd", "svdvals", "pinv", "cond"])
def test_nan_gives_numpys_result_or_error(name):
    check(f"{name}(a)", a=numpy.array([[1, 2], [3, numpy.nan]]))


@pytest.mark.parametrize("p", [None, -2, 1, "fro", "nuc"])
@since_numpy(2, 6)
def test_a_nan_spoils_only_its_own_condition_number(p):
    check(f"cond(a, {p!r})", a=numpy.array([[[1, 2], [3, numpy.nan]], [[1, 2], [3, 5]]]))


def test_infinity_neither_hangs_nor_prints(capfd):
    a = plait.array([[numpy.inf, 1, 2], [3, 4, 5], [6, 7, 9]])
    assert all(plait.isnan(factor).all() for factor in plait.linalg.svd(a))
    assert raised(plait.linalg.lstsq, a, a[1]) is numpy.linalg.LinAlgError
    assert raised(plait.linalg.eig, a) is numpy.linalg.LinAlgError
    assert capfd.readouterr() == ("", "")


def test_an_error_comes_from_its_statement_though_the_result_is_never_read():
    pending = plait.ones((200, 200)) * 2
    with pytest.raises(numpy.linalg.LinAlgError, match=r"^Singular matrix$"):
        plait.linalg.inv(pending)
    with pytest.raises(plait.linalg.LinAlgError, match="not positive definite"):
        plait.linalg.cholesky(-pending)
    with pytest.raises(plait.linalg.LinAlgError, match=r"square.*\(200, 3\)"):
        plait.linalg.det(pending[:, :3])
    assert (pending == 2).all()


@same_as_numpy(rtol=1e-9)
def test_a_pending_factorisation_does_not_see_a_later_write(xp):
    a = xp.array(draw(80, 80))
    determinant, r = xp.linalg.det(a), xp.linalg.qr(a, "r")
    a[3] = 0
    return determinant, r


@pytest.mark.parametrize(
    "call",
    [
        *("inv(v)", "det(v[0])", "qr(v)", "svd(v)", "pinv(v)", "cond(v)", "matrix_norm(v)"),
        *("inv(a.astype('float16'))", "svd(a.astype('float16'))", "qr(a, 'other')", "eigh(a, 'x')"),
        *("lstsq(v, v)", "lstsq(a, v[1:])", "lstsq(a, t)", "lstsq(t, v)", "outer(a, v)"),
        *("pinv(a, 1, rtol=1)", "matrix_rank(a, 1, rtol=1)", "matrix_power(a, 0.5)"),
        *(
            "multi_dot([a])",
            "multi_dot([a, v, a])",
            "multi_dot([a, a[1:], a])",
            "cross(a[:, 1:], a)",
        ),
        *("tensorinv(t, 0)", "tensorinv(t, 1)", "tensorsolve(t, t[0, 0, 0])", "norm(t, 2)"),
        "vector_norm(v, ord='fro')",
    ],
)
def test_bad_arguments_raise_what_numpy_raises(call):
    arrays = {"a": draw(3, 3), "v": draw(3), "t": draw(2, 3, 3, 2)}
    got, want = run(plait, call, **arrays), run(numpy, call, **arrays)
    assert issubclass(got, want)


@pytest.mark.parametrize(
    "call",
    [
        *(f"matrix_power(i, {n})" for n in (0, 1, 2, 3, 6, 11)),
        *("matrix_power(t[..., :2, :], 0)", "matrix_rank(v)", "matrix_rank(v * 0)"),
        *("pinv(t, [0.1, 0.5, 0.9])", "pinv(a, rtol=None)", "matrix_rank(t, [[1], [2]])"),
        *("multi_dot([a, v])", "multi_dot([v, a, v])", "multi_dot([v, a, t[0, 0], t[1, 1].T])"),
        *("multi_dot([t[0, 0].T, a, a, i, v])", "multi_dot([a, a, a], out=a * 0)"),
        *("tensorinv(t)", "tensorinv(t.reshape(6, 2, 3), 1)", "tensorsolve(t, a[:2])"),
        *("tensorsolve(t, a[:2].T, (0, 2))", "tensordot(t, a, axes=([1], [0]))", "vecdot(a, v)"),
        *("cross(a, v)", "cross(a, i, axis=0)", "outer(v, i[0])", "matmul(a, t)", "trace(i)"),
        *("matrix_transpose(t)", "trace(t, offset=-1, dtype='float32')"),
        *(
            "vector_norm(t)",
            "vector_norm(t, axis=(3, 0), ord=3, keepdims=True)",
            "vector_norm(v[0])",
        ),
        *("vector_norm(i, axis=1, ord=0)", "vector_norm(t, axis=(), ord=1)", "norm(i > 4)"),
        *("norm(t, 2, (3, 1), True)", "norm(t, 'nuc', (0, 2))", "norm(t, -1, (-1, 0), True)"),
        *("solve([[1, 2], [3, 5]], [1, 2])", "det([[True, False], [True, True]])", "norm(3)"),
        *("eig([[0, -1], [1, 0]])", "eig([[2, 0], [1, 3]])", "eigvals(i + i.T)", "norm([3, 4j])"),
    ],
)
def test_compositions_and_plain_python_arguments_are_numpys(call):
    arrays = {"a": draw(3, 3), "v": draw(3), "t": draw(2, 3, 3, 2), "i": draw(3, 3, dtype="int32")}
    assert not isinstance(run(numpy, call, **arrays), type)
    check(call, 1e-6, **arrays)


def test_multi_dot_never_makes_a_large_product_that_it_can_avoid():
    column = plait.ones((10**6, 1))
    assert plait.linalg.multi_dot([column, column.T, column, plait.ones((1, 2))]).max() == 10**6


@same_as_numpy(rtol=1e-12)
def test_other_types_and_deprecated_modes_run_in_numpy(xp, monkeypatch):
    monkeypatch.setenv("PLAIT_FALLBACK", "allow")
    objects = numpy.array([[1, 10**30], [0, 1]], dtype=object)
    return (
        xp.linalg.matrix_power(objects, 3).tolist(),
        type(xp.linalg.inv(numpy.matrix([[1, 2], [3, 5]]))),
        xp.linalg.det(numpy.eye(2, dtype=">f8")),
        outcome(xp.linalg.qr, xp.array(draw(3, 2)), "economic"),
    )


def test_an_empty_matrix_on_a_device_has_no_eigenvalues(accelerator, monkeypatch):
    monkeypatch.setenv("PLAIT_FALLBACK", "allow")
    values = plait.linalg.eigvals(plait.zeros((0, 0), device=accelerator))
    assert_same(values.to_device("cpu"), numpy.linalg.eigvals(numpy.zeros((0, 0))))
