/// Arrays beside plain vectors, so that tests can work out what to expect with ordinary loops.
#pragma once

#include <cstring>
#include <vector>

#include "array/elementwise.h"
#include "array/indexing/indexing.h"

namespace plait {

using Doubles = std::vector<double>;

/// Scrambled whole numbers, on which sums and products are exact in any order.
inline Doubles ramp(int64_t count, int64_t step = 37) {
  Doubles values(count);
  for (int64_t i = 0; i < count; ++i) values[i] = static_cast<double>((i * step + 11) % 19 - 9);
  return values;
}

inline Array array_of(const Doubles& values, const Dims& shape) {
  Array array = Array::allocated(c_layout(shape, sizeof(double)), DType::float64);
  std::memcpy(array.data(), values.data(), values.size() * sizeof(double));
  return array;
}

/// In C order.
inline Doubles values_of(const Array& array) {
  const Array packed = astype(array, DType::float64, Order::c);
  const auto* const first = reinterpret_cast<const double*>(packed.data());
  return {first, first + packed.size()};
}

/// `array[begin:end]`
inline Array rows_of(const Array& array, int64_t begin, int64_t end) {
  return index(array, IndexItems{IndexItem::slice(begin, end)});
}

inline Array operator+(const Array& a, const Array& b) { return apply<"add">({a, b}); }
inline Array operator-(const Array& a, const Array& b) { return apply<"subtract">({a, b}); }
inline Array operator*(const Array& a, const Array& b) { return apply<"multiply">({a, b}); }

}  // namespace plait
