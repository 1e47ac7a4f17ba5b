/// One matrix product, and the two ways to run it: on one thread, or split over the pool.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "base/dtype.h"

namespace plait::cpu {

/// Strides are in bytes, and may be anything. The elements need no alignment.
struct Matrix {
  std::byte* data;
  int64_t row_stride;
  int64_t column_stride;

  std::byte* at(int64_t row, int64_t column) const {
    return data + row * row_stride + column * column_stride;
  }
  Matrix from(int64_t row, int64_t column) const {
    return {at(row, column), row_stride, column_stride};
  }
  Matrix transposed() const { return {data, column_stride, row_stride}; }

  template <class T>
  T load(int64_t row, int64_t column) const {
    T value;
    std::memcpy(&value, at(row, column), sizeof value);
    return value;
  }

  template <class T>
  void store(int64_t row, int64_t column, T value) const {
    std::memcpy(at(row, column), &value, sizeof value);
  }

  friend bool operator==(const Matrix&, const Matrix&) = default;
};

/// Visits in tiles, so that a transposed operand stays in cache.
void for_each_element(int64_t rows, int64_t columns, const auto& visit) {
  constexpr int64_t tile_rows = 8;
  for (int64_t top = 0; top < rows; top += tile_rows) {
    const int64_t bottom = std::min(rows, top + tile_rows);
    for (int64_t j = 0; j < columns; ++j) {
      for (int64_t i = top; i < bottom; ++i) visit(i, j);
    }
  }
}

/// Some consecutive rows, columns or terms of a sum.
struct Interval {
  int64_t begin;
  int64_t size;
};

/// `result = a @ b`, where `a` is `rows` by `depth` and `b` is `depth` by `columns`.
struct Product {
  Matrix result, a, b;
  int64_t rows, columns, depth;

  /// A block of the result, summed over only some of its terms.
  Product part(Interval i, Interval j, Interval k) const {
    return {result.from(i.begin, j.begin),
            a.from(i.begin, k.begin),
            b.from(k.begin, j.begin),
            i.size,
            j.size,
            k.size};
  }

  /// The same work, with the result's rows and columns exchanged.
  Product transposed() const {
    return {result.transposed(), b.transposed(), a.transposed(), columns, rows, depth};
  }

  /// Whether it is `a @ a.T`, which takes half the work.
  bool is_symmetric() const { return rows == columns && b == a.transposed(); }

  double multiplications() const {
    return static_cast<double>(rows * columns) * static_cast<double>(depth);
  }
};

/// The single-threaded steps for one element type.
struct ProductKernels {
  /// `rows` and `columns` are at least 1.
  void (*multiply)(const Product& product);

  void (*copy)(Matrix target, Matrix source, int64_t rows, int64_t columns);

  /// `target += source`. Null where rounding partial sums to the type would lose accuracy.
  void (*add)(Matrix target, Matrix source, int64_t rows, int64_t columns);

  /// How many threads may run `multiply` at once.
  int (*max_workers)();

  DType dtype;
  int64_t itemsize;
  double multiplication_time;  ///< In seconds, roughly.
};

const ProductKernels& product_kernels(DType dtype);

/// Roughly the seconds that a product takes on one thread.
double estimate_time(const ProductKernels& kernels, const Product& product);

/// In seconds: a shorter task does not repay handing it to another thread.
inline constexpr double min_task_time = 10e-6;

/// In seconds: a longer task would keep an interrupt waiting.
inline constexpr double max_task_time = 0.2;

/// How many threads are worth using for work of this many seconds.
int workers_for(const ProductKernels& kernels, double time);

/// Cuts a product into blocks, and runs them on the pool.
void multiply_in_blocks(const ProductKernels& kernels, const Product& product, bool interruptible);

}  // namespace plait::cpu
