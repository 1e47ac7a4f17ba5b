/// The memory that LAPACK works in, and the copies into it and out of it.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <limits>
#include <memory>

#include "backend/cpu/kernels.h"
#include "backend/cpu/linalg/batch.h"
#include "backend/cpu/linalg/lapack.h"
#include "base/error.h"

namespace plait::cpu::linalg {

/// Memory for `std::free`. The allocator can't be used, since it needs the engine lock.
void* allocate_scratch(int64_t count, int64_t itemsize);

/// Elements with undefined values.
template <class T>
class Scratch {
 public:
  explicit Scratch(int64_t count) : data_(static_cast<T*>(allocate_scratch(count, sizeof(T)))) {}

  T* data() const { return data_.get(); }
  T& operator[](int64_t index) const { return data()[index]; }

 private:
  struct Free {
    void operator()(T* data) const { std::free(data); }
  };
  std::unique_ptr<T, Free> data_;
};

/// Scratch whose size LAPACK chooses. A call with a size of -1 only writes that to the first
/// element.
template <class T>
class Workspace {
 public:
  T* data() const { return scratch_.data(); }
  int size() const { return size_; }

  void allocate() {
    size_ = std::max(static_cast<int>(std::real(scratch_[0])), 1);
    scratch_ = Scratch<T>(size_);
  }

 private:
  Scratch<T> scratch_{1};
  int size_ = -1;
};

/// LAPACK works out a workspace's size in 32 bits, and would not notice an overflow.
inline void check_workspace(double elements, int order) {
  if (elements > std::numeric_limits<int>::max()) {
    throw ValueError("linalg: the vectors of a matrix of order ", order,
                     " need a workspace that is beyond LAPACK's 32-bit integers");
  }
}

/// Returns `call()`. The first time, it is also called to size the workspaces.
template <class Call, class First, class... Rest>
int with_workspaces(const Call& call, First& first, Rest&... rest) {
  if (first.size() < 0) {
    call();
    first.allocate();
    (rest.allocate(), ...);
  }
  return call();
}

/// Calls `visit(row, column)` in tiles, so that a transposing copy stays in cache.
void for_each_in_tiles(int64_t rows, int64_t columns, const auto& visit) {
  constexpr int64_t tile = 16;
  for (int64_t top = 0; top < rows; top += tile) {
    for (int64_t left = 0; left < columns; left += tile) {
      const int64_t bottom = std::min(top + tile, rows);
      const int64_t right = std::min(left + tile, columns);
      for (int64_t column = left; column < right; ++column) {
        for (int64_t row = top; row < bottom; ++row) visit(row, column);
      }
    }
  }
}

/// Up to this many elements, a plain loop copies a matrix sooner than a kernel could start.
inline constexpr int64_t small_copy = 1024;

/// Copies a matrix whose rows are to be contiguous, on the pool if it is large.
void copy_matrix(DType dtype, Tile to, Tile from, int64_t rows, int64_t columns);

/// A matrix in Fortran's order.
template <class T>
class Dense {
 public:
  Dense(int rows, int columns) : rows_(rows), columns_(columns), scratch_(size()) {}

  T* data() const { return scratch_.data(); }
  int pitch() const { return std::max(rows_, 1); }
  T& operator()(int64_t row, int64_t column) const { return scratch_[row + column * rows_]; }

  void load(Strided from) const { load(from, rows_, columns_); }

  /// Fills the top left corner.
  void load(Strided from, int rows, int columns) const {
    if (int64_t{rows} * columns > small_copy) {
      const Tile turned{const_cast<std::byte*>(from.data), from.row_stride, from.column_stride};
      return copy_matrix(dtype_of<T>, columns_as_rows(), turned, columns, rows);
    }
    for_each_in_tiles(rows, columns, [from, to = data(), pitch = pitch()](int64_t i, int64_t j) {
      const std::byte* const element = from.data + i * from.row_stride + j * from.column_stride;
      std::memcpy(static_cast<void*>(to + i + j * pitch), element, sizeof(T));
    });
  }

  Tile columns_as_rows() const {
    return {reinterpret_cast<std::byte*>(data()), sizeof(T), pitch() * int64_t{sizeof(T)}};
  }

  void fill(T value) const { std::fill_n(data(), size(), value); }

  void set_identity() const {
    fill(0);
    for (int i = 0; i < std::min(rows_, columns_); ++i) (*this)(i, i) = 1;
  }

  bool any_of(const auto& predicate) const {
    return std::any_of(data(), data() + size(), predicate);
  }

  bool is_finite() const {
    return !any_of(
        [](T x) { return !std::isfinite(std::real(x)) || !std::isfinite(std::imag(x)); });
  }

 private:
  int64_t size() const { return int64_t{rows_} * columns_; }

  int rows_, columns_;
  Scratch<T> scratch_;
};

/// Writes a problem's factors one after another, each in C order.
template <class T>
class Packer {
 public:
  explicit Packer(const Problem& problem) : next_(reinterpret_cast<T*>(problem.result)) {}

  void put(T value) { *next_++ = value; }

  template <class From>
  void put(const Scratch<From>& vector, int count) {
    next_ = std::copy_n(vector.data(), count, next_);
  }

  /// The top left corner.
  void put(const Dense<T>& matrix, int rows, int columns) {
    if (int64_t{rows} * columns <= small_copy) return put(std::cref(matrix), rows, columns);
    const Tile turned = matrix.columns_as_rows();
    const Tile to{reinterpret_cast<std::byte*>(next_), sizeof(T), columns * int64_t{sizeof(T)}};
    copy_matrix(dtype_of<T>, to, {turned.data, turned.pitch, turned.stride}, rows, columns);
    next_ += int64_t{rows} * columns;
  }

  /// The matrix whose elements are `element(row, column)`.
  void put(const auto& element, int rows, int columns) {
    for_each_in_tiles(rows, columns, [&element, to = next_, columns](int64_t i, int64_t j) {
      to[i * columns + j] = element(i, j);
    });
    next_ += int64_t{rows} * columns;
  }

 private:
  T* next_;
};

}  // namespace plait::cpu::linalg
