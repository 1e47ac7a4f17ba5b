"""Factorisations and determinants, of a matrix or of each in a stack."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy

from plait import _core, _numpy_changes
from plait._core import ndarray
from plait._functions.arguments import NotNative, as_array
from plait._linalg.arguments import linalg_function

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

__all__ = [
    "cholesky",
    "det",
    "eig",
    "eigh",
    "eigvals",
    "eigvalsh",
    "qr",
    "slogdet",
    "svd",
    "svdvals",
]

_DEPRECATED_QR_MODES = ("f", "full", "e", "economic")


class EigResult(NamedTuple):
    eigenvalues: ndarray
    eigenvectors: ndarray


class EighResult(NamedTuple):
    eigenvalues: ndarray
    eigenvectors: ndarray


class QRResult(NamedTuple):
    Q: ndarray
    R: ndarray


class SlogdetResult(NamedTuple):
    sign: ndarray
    logabsdet: ndarray


class SVDResult(NamedTuple):
    U: ndarray
    S: ndarray
    Vh: ndarray


@linalg_function
def det(a: ArrayLike) -> ndarray:
    """The determinant."""
    return _core.linalg_det(as_array(a))


@linalg_function
def slogdet(a: ArrayLike) -> SlogdetResult:
    """The determinant's sign, and the logarithm of its magnitude, which doesn't overflow."""
    return SlogdetResult(*_core.linalg_slogdet(as_array(a)))


@linalg_function
def cholesky(a: ArrayLike, /, *, upper: bool = False) -> ndarray:
    """The triangular factor of a positive definite matrix. Only that triangle of `a` is read."""
    return _core.linalg_cholesky(as_array(a), upper)


@linalg_function
def qr(a: ArrayLike, mode: str = "reduced") -> Any:
    """`Q`, with orthonormal columns, and the upper triangular `R`, whose product is `a`.

    In mode "complete" `Q` is square. Mode "r" gives only `R`, and "raw" LAPACK's reflectors.
    """
    if mode in ("reduced", "complete"):
        return QRResult(*_core.linalg_qr(as_array(a), mode == "complete"))
    if mode == "r":
        return _core.linalg_qr_triangle(as_array(a))
    if mode == "raw":
        return _core.linalg_householder(as_array(a))
    if mode in _DEPRECATED_QR_MODES:
        raise NotNative
    raise ValueError(f"qr: mode must be 'reduced', 'complete', 'r' or 'raw'; found {mode!r}")


def _as_eig_result(array: ndarray) -> ndarray:
    if not _numpy_changes.EIG_IS_ALWAYS_COMPLEX:
        return array
    return array.astype(numpy.promote_types(array.dtype, numpy.complex64), copy=False)


@linalg_function
def eig(a: ArrayLike) -> EigResult:
    """The eigenvalues, in no set order, and the unit eigenvectors, as columns.

    With NumPy before 2.5 they are real if `a` and all its eigenvalues are, except under `vmap` and
    `jit`. Otherwise they are complex.
    """
    return EigResult(*map(_as_eig_result, _core.linalg_eig(as_array(a))))


@linalg_function
def eigvals(a: ArrayLike) -> ndarray:
    """The eigenvalues, with the type that `eig` gives them."""
    return _as_eig_result(_core.linalg_eigvals(as_array(a)))


def _is_upper(name: str, triangle: str) -> bool:
    if triangle.upper() not in ("L", "U"):
        raise ValueError(f"{name}: UPLO must be 'L' or 'U'; found {triangle!r}")
    return triangle.upper() == "U"


@linalg_function
def eigh(a: ArrayLike, UPLO: str = "L") -> EighResult:
    """The rising eigenvalues, and the eigenvectors, from one triangle of a Hermitian matrix."""
    return EighResult(*_core.linalg_eigh(as_array(a), _is_upper("eigh", UPLO)))


@linalg_function
def eigvalsh(a: ArrayLike, UPLO: str = "L") -> ndarray:
    """The rising eigenvalues, from one triangle of a Hermitian matrix."""
    return _core.linalg_eigvalsh(as_array(a), _is_upper("eigvalsh", UPLO))


def _hermitian_svd(a: ndarray) -> SVDResult:
    values, vectors = _core.linalg_eigh(a, False)
    order = _core.argsort(abs(values))[..., ::-1]
    values = _core.take_along_axis(values, order, -1)
    u = _core.take_along_axis(vectors, order[..., None, :], -1)
    return SVDResult(u, abs(values), _core.where(values[..., None, :] < 0, -u, u).mT.conj())


@linalg_function
def svd(
    a: ArrayLike, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False
) -> Any:
    """The unitary `U` and `Vh`, and the falling singular values `S`; or else only those."""
    array = as_array(a)
    if hermitian and compute_uv:
        return _hermitian_svd(array)
    if hermitian:
        return _core.sort(abs(_core.linalg_eigvalsh(array, False)))[..., ::-1]
    if compute_uv:
        return SVDResult(*_core.linalg_svd(array, full_matrices))
    return _core.linalg_svdvals(array)


@linalg_function
def svdvals(x: ArrayLike, /) -> ndarray:
    """The singular values, from the largest down."""
    return _core.linalg_svdvals(as_array(x))
