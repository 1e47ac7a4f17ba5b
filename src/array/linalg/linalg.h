/// `numpy.linalg`'s functions, on a matrix or on each of a stack.
///
/// As in NumPy, the work is done in double precision, and results are rounded to single if every
/// input is. A matrix that has the wrong shape, or no such factors, raises LinAlgError.
#pragma once

#include <optional>

#include "array/array.h"
#include "backend/cpu/linalg/kernels.h"

namespace plait::linalg {

using cpu::linalg::IfSingular;
using cpu::linalg::Triangle;

/// `b` is one vector, or matrices whose stack broadcasts with `a`'s.
Array solve(const Array& a, const Array& b, IfSingular if_singular = IfSingular::raise);
Array inv(const Array& a, IfSingular if_singular = IfSingular::raise);

struct SignedLogarithm {
  Array sign, logarithm;
};
Array det(const Array& a);
SignedLogarithm slogdet(const Array& a);

/// Reads one triangle, and gives the factor that lies in it.
Array cholesky(const Array& a, Triangle triangle = Triangle::lower);

struct Qr {
  Array q, r;
};
Qr qr(const Array& a, bool complete = false);
Array qr_triangle(const Array& a);

/// NumPy's raw mode, which has no derivative.
struct Householder {
  Array reflectors, scales;
};
Householder householder(const Array& a);

struct Eigen {
  Array values, vectors;
};
Eigen eigh(const Array& a, Triangle triangle = Triangle::lower);
Array eigvalsh(const Array& a, Triangle triangle = Triangle::lower);

/// The results for real matrices are real if every eigenvalue is, unless `vmap` or `jit` lets them
/// vary.
Eigen eig(const Array& a);
Array eigvals(const Array& a);

struct Svd {
  Array u, s, vh;
};
Svd svd(const Array& a, bool full_matrices = true);
Array svdvals(const Array& a);

/// Singular values up to `rcond` times the largest count as zero. `rcond` broadcasts with the
/// stack. If `hermitian`, only the lower triangle is read.
Array pinv(const Array& a, const Array& rcond, bool hermitian = false);

/// `residuals` is empty unless `a` is tall and of full rank. Where `vmap` or `jit` lets the rank
/// vary, being tall is enough.
struct LeastSquares {
  Array x, residuals, rank, s;
};
LeastSquares lstsq(const Array& a, const Array& b, const std::optional<Array>& rcond = {});

/// Over the given axes, or else all. Its gradient at 0 is 0.
Array vector_norm(const Array& x, double order = 2, const std::optional<Dims>& axes = {},
                  bool keepdims = false);

}  // namespace plait::linalg
