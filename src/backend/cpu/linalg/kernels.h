/// LAPACK's factorisations, as kernels for `for_each_problem`. They make the calls that NumPy
/// makes, so that signs, orders and failures are the same.
///
/// Inputs are float64 or complex128, with `m` rows and `n` columns; `k` is the lesser. A result has
/// their type, and holds the listed factors one after another.
#pragma once

#include <cstdint>

#include "backend/cpu/linalg/batch.h"

namespace plait::cpu::linalg {

enum class IfSingular : uint8_t { raise, nan };

/// The half of a Hermitian matrix that is read.
enum class Triangle : uint8_t { lower, upper };

/// How many vectors a factor has: none, `k`, or enough to make it square.
enum class Vectors : uint8_t { none, reduced, complete };

/// `x`, for which `a @ x = b`.
void solve(Problems& problems, IfSingular if_singular);

/// The determinant.
void det(Problems& problems);

/// The determinant's sign, and the logarithm of its magnitude.
void slogdet(Problems& problems);

/// `det(a) * inv(a)`, which a singular matrix has too.
void adjugate(Problems& problems);

/// The lower factor, from the lower triangle.
void cholesky(Problems& problems);

/// `r`, and `q` unless `vectors` is none.
void qr(Problems& problems, Vectors vectors);

/// The `m` by `n` matrix of `r` and the Householder vectors, and their `k` scales.
void householder(Problems& problems);

/// The eigenvalues, and the eigenvectors unless `vectors` is none. `eig`'s are always complex.
void eigh(Problems& problems, Triangle triangle, Vectors vectors);
void eig(Problems& problems, Vectors vectors);

/// `s`, and `u` and `vh` unless `vectors` is none.
void svd(Problems& problems, Vectors vectors);

/// `x`, the singular values and the rank, from `a`, `b` and a 1 by 1 float64 `rcond`.
void lstsq(Problems& problems);

/// The second input as it is.
void copy_second(Problems& problems);

}  // namespace plait::cpu::linalg
