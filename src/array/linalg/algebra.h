/// The notation in which the derivatives of matrix functions are written. All of it works on
/// stacks.
#pragma once

#include <algorithm>

#include "array/elementwise.h"
#include "array/functions/matmul.h"
#include "array/linalg/linalg.h"
#include "array/views.h"

namespace plait::linalg {

inline int64_t rows_of(const Array& a) { return a.shape()[a.ndim() - 2]; }
inline int64_t columns_of(const Array& a) { return a.shape().back(); }

/// The number of singular values.
inline int64_t depth_of(const Array& a) { return std::min(rows_of(a), columns_of(a)); }

Dims stack_shape(const Array& a);

/// The same matrices, repeated to fill a stack.
Array broadcast_stack(const Array& a, Dims stack);

// These are element-wise.
Array operator+(const Array& a, const Array& b);
Array operator-(const Array& a, const Array& b);
Array operator*(const Array& a, const Array& b);
Array operator/(const Array& a, const Array& b);
Array operator-(const Array& a);
Array half(const Array& a);
Array conjugated(const Array& a);

/// `change * factor`, and zero wherever `change` is. It is for factors that may be infinite in a
/// part of the result that nothing uses.
Array scaled(const Array& change, const Array& factor);

/// `1 / x`, but zero where `x` is.
Array reciprocal_or_zero(const Array& x);

/// The conjugate transpose.
Array adjoint(const Array& a);

Array as_row(const Array& vector);
Array as_column(const Array& vector);
Array diagonal_of(const Array& square);
Array row_range(const Array& a, int64_t begin, int64_t end);
Array column_range(const Array& a, int64_t begin, int64_t end);

/// The sum down each column, and over each matrix.
Array column_sums(const Array& a);
Array matrix_sums(const Array& a);

/// `a` below its diagonal, half of it on the diagonal, and zero above.
Array lower_half(const Array& a);

/// The Hermitian matrix that LAPACK takes one triangle of `a` for.
Array hermitian_from(const Array& a, Triangle triangle);

/// `1 / (values[j] - values[i])` at `(i, j)`, and zero on the diagonal.
Array reciprocal_gaps(const Array& values);

/// The tangent of all the orthonormal columns of `basis`, from that of the first few. The others
/// are not unique, and are taken to turn no more than they must.
Array complete_tangent(const Array& basis, const Array& leading);

Array singular_values_tangent(const Array& a, const Array& change);

}  // namespace plait::linalg
