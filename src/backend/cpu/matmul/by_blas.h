/// Hands one product to the BLAS routine that suits its shape, if BLAS can read it where it lies.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <optional>

#include "backend/cpu/blas.h"
#include "backend/cpu/matmul/by_loops.h"
#include "backend/cpu/matmul/product.h"

namespace plait::cpu {

/// A matrix as BLAS takes it. With one row or one column it is also a vector.
template <class T>
struct BlasMatrix {
  T* data;
  bool transposed;
  int pitch;  ///< Elements from one row to the next as it is stored.

  static std::optional<BlasMatrix> of(Matrix matrix, int64_t rows, int64_t columns) {
    if (reinterpret_cast<uintptr_t>(matrix.data) % alignof(T) != 0) return std::nullopt;
    T* data = reinterpret_cast<T*>(matrix.data);
    if (const int pitch = pitch_of(matrix, rows, columns)) return {{data, false, pitch}};
    if (const int pitch = pitch_of(matrix.transposed(), columns, rows))
      return {{data, true, pitch}};
    return std::nullopt;
  }

  /// Zero unless the rows are contiguous, in order and apart, and 32 bits can describe them.
  static int pitch_of(Matrix matrix, int64_t rows, int64_t columns) {
    constexpr int64_t size = sizeof(T);
    if (columns > 1 && matrix.column_stride != size) return 0;
    if (rows > 1 && matrix.row_stride % size != 0) return 0;
    const int64_t pitch = rows > 1 ? matrix.row_stride / size : columns;
    const bool fits = std::max(rows, pitch) <= std::numeric_limits<int>::max();
    return fits && pitch >= columns ? static_cast<int>(pitch) : 0;
  }

  int form() const { return transposed ? BlasRoutines<T>::transposed : BlasRoutines<T>::as_is; }
  int step_down() const { return transposed ? 1 : pitch; }
  int step_across() const { return transposed ? pitch : 1; }
  BlasMatrix flipped() const { return {data, !transposed, pitch}; }
};

template <class T>
typename BlasRoutines<T>::Factor blas_factor(bool one) {
  static constexpr std::array<T, 2> values{T(0), T(1)};
  if constexpr (BlasRoutines<T>::is_real) {
    return values[one];
  } else {
    return &values[one];
  }
}

template <class T>
T blas_dot(const BlasRoutines<T>& blas, int count, BlasMatrix<T> row, BlasMatrix<T> column) {
  if constexpr (BlasRoutines<T>::is_real) {
    return blas.dot(count, row.data, row.step_across(), column.data, column.step_down());
  } else {
    T sum;
    blas.dot(count, row.data, row.step_across(), column.data, column.step_down(), &sum);
    return sum;
  }
}

template <class T>
void blas_gemv(const BlasRoutines<T>& blas, int rows, int depth, BlasMatrix<T> a,
               BlasMatrix<T> column, BlasMatrix<T> result, bool add) {
  blas.gemv(blas.row_major, a.form(), a.transposed ? depth : rows, a.transposed ? rows : depth,
            blas_factor<T>(true), a.data, a.pitch, column.data, column.step_down(),
            blas_factor<T>(add), result.data, result.step_down());
}

template <class T>
void mirror_upper_triangle(Matrix matrix, int64_t size) {
  // Bands of rows go whole to the other side, and only their squares on the diagonal by elements.
  constexpr int64_t band = 16;
  for (int64_t top = 0; top < size; top += band) {
    const int64_t height = std::min(band, size - top);
    const Matrix corner = matrix.from(top, top);
    for_each_element(height, height, [=](int64_t i, int64_t j) {
      if (i < j) corner.store(j, i, corner.load<T>(i, j));
    });
    if (top == 0) continue;
    copy_matrix<T>(matrix.from(top, 0), matrix.from(0, top).transposed(), height, top);
  }
}

/// Returns false, having done nothing, if there is no BLAS or it can't take the matrices as they
/// lie.
template <class T>
bool multiply_by_blas(const Product& product, bool add) {
  const auto a = BlasMatrix<T>::of(product.a, product.rows, product.depth);
  const auto b = BlasMatrix<T>::of(product.b, product.depth, product.columns);
  const auto c = BlasMatrix<T>::of(product.result, product.rows, product.columns);
  const Blas* library = Blas::get();
  if (!a || !b || !c || library == nullptr) return false;
  if (c->transposed) return multiply_by_blas<T>(product.transposed(), add);

  const Blas::Call room;
  const BlasRoutines<T>& blas = library->routines<T>();
  const auto rows = static_cast<int>(product.rows);
  const auto columns = static_cast<int>(product.columns);
  const auto depth = static_cast<int>(product.depth);
  if (rows == 1 && columns == 1) {
    *c->data = (add ? *c->data : T(0)) + blas_dot(blas, depth, *a, *b);
  } else if (columns == 1) {
    blas_gemv(blas, rows, depth, *a, *b, *c, add);
  } else if (rows == 1) {
    blas_gemv(blas, columns, depth, b->flipped(), a->flipped(), c->flipped(), add);
  } else if (product.is_symmetric() && !add) {
    blas.syrk(blas.row_major, blas.upper, a->form(), rows, depth, blas_factor<T>(true), a->data,
              a->pitch, blas_factor<T>(false), c->data, c->pitch);
    mirror_upper_triangle<T>(product.result, rows);
  } else {
    blas.gemm(blas.row_major, a->form(), b->form(), rows, columns, depth, blas_factor<T>(true),
              a->data, a->pitch, b->data, b->pitch, blas_factor<T>(add), c->data, c->pitch);
  }
  return true;
}

}  // namespace plait::cpu
