/// Products as plain loops, for those too small for BLAS and for the types that it lacks.
#pragma once

#include <array>
#include <complex>
#include <cstdint>
#include <type_traits>

#include "backend/cpu/kernels.h"
#include "backend/cpu/matmul/product.h"

namespace plait::cpu {

/// A bool as it lies in memory, where any byte but 0 is true.
enum class Truth : uint8_t {};

template <class T>
constexpr DType stored_dtype() {
  return dtype_of<std::conditional_t<std::is_same_v<T, Truth>, bool, T>>;
}

template <class T>
void copy_matrix(Matrix target, Matrix source, int64_t rows, int64_t columns) {
  const std::array<Tile, 2> tiles{{{target.data, target.column_stride, target.row_stride},
                                   {source.data, source.column_stride, source.row_stride}}};
  copy_kernel(stored_dtype<T>())(tiles.data(), rows, columns);
}

/// The type in which products of `T` are summed.
template <class T>
using Sum = std::conditional_t<std::is_same_v<T, Float16>, float, T>;

template <class T>
T plus(T a, T b) {
  return static_cast<T>(a + b);
}

template <class T>
T times(T a, T b) {
  return static_cast<T>(a * b);
}

/// As BLAS and NumPy do it, with none of the standard operator's care for infinities.
template <class T>
std::complex<T> times(std::complex<T> a, std::complex<T> b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

inline Truth plus(Truth a, Truth b) { return Truth(uint8_t(a) | uint8_t(b)); }
inline Truth times(Truth a, Truth b) { return Truth((a != Truth()) & (b != Truth())); }

/// Whether no further term could change them.
template <class T, size_t width>
bool are_final(const std::array<T, width>& sums) {
  if constexpr (std::is_same_v<T, Truth>) {
    uint8_t all = 1;
    for (const Truth sum : sums) all &= uint8_t(sum);
    return all != 0;
  }
  return false;
}

/// Computes `width` neighbours in a row of the result, with their sums in registers.
template <class T, int width>
[[gnu::always_inline]] inline void multiply_strip(const Product& product, int64_t i, int64_t j,
                                                  int64_t b_stride, bool add) {
  const Matrix result = product.result.from(i, j);
  const Matrix b{product.b.at(0, j), product.b.row_stride, b_stride};
  std::array<Sum<T>, width> sums{};
  if (add) {
#pragma GCC unroll 4
    for (int lane = 0; lane < width; ++lane) sums[lane] = Sum<T>(result.load<T>(0, lane));
  }
  for (int64_t k = 0; k < product.depth && !are_final(sums); ++k) {
    const auto factor = Sum<T>(product.a.load<T>(i, k));
#pragma GCC unroll 4
    for (int lane = 0; lane < width; ++lane) {
      sums[lane] = plus(sums[lane], times(factor, Sum<T>(b.load<T>(k, lane))));
    }
  }
#pragma GCC unroll 4
  for (int lane = 0; lane < width; ++lane) result.store(0, lane, T(sums[lane]));
}

/// Takes any strides. With `add`, it adds the product to the result.
template <class T>
void multiply_by_loops(const Product& shared, bool add) {
  // A copy, which the compiler can tell that no store changes.
  const Product product = shared;
  // Two of the narrowest SIMD registers, which hide the latency of an addition.
  constexpr int wide = 32 / sizeof(T);
  const int64_t stride = product.b.column_stride;
  for (int64_t i = 0; i < product.rows; ++i) {
    int64_t j = 0;
    for (; stride == sizeof(T) && j + wide <= product.columns; j += wide) {
      multiply_strip<T, wide>(product, i, j, sizeof(T), add);
    }
    for (; j + 4 <= product.columns; j += 4) multiply_strip<T, 4>(product, i, j, stride, add);
    switch (product.columns - j) {
      case 3: multiply_strip<T, 3>(product, i, j, stride, add); break;
      case 2: multiply_strip<T, 2>(product, i, j, stride, add); break;
      case 1: multiply_strip<T, 1>(product, i, j, stride, add); break;
      default: break;
    }
  }
}

}  // namespace plait::cpu
