/// Inverse sine, cosine and tangent: an identity brings the argument within one half of zero.
#pragma once

#include <cmath>
#include <numbers>

#include "ops/math/coefficients.h"
#include "ops/math/primitives.h"

namespace plait::simd {
inline namespace PLAIT_ISA {

/// `offset + x + x square P(square)`, which is `offset + k asin(x / k)` if `square` is `(x / k)^2`.
template <Floats V>
[[gnu::always_inline]] inline V add_asin_series(V offset, V x, V square) {
  return fma(x * square, polynomial(square, asin_series<Element<V>>), offset + x);
}

// Above one half, acos(x) = 2 asin(sqrt((1 - x) / 2)).

template <Floats V>
[[gnu::always_inline]] inline V asin(V x) {
  using T = Element<V>;
  const V size = abs(x);
  const Mask<V> large = size > T{0.5};
  const V square = at_most(x * x, multiply_add(size, T{-0.5}, T{0.5}));
  const V offset = large ? splat<V>(std::numbers::pi_v<T> / 2) : V{};
  const V leading = large ? -sqrt(multiply_add(size, -2, 2)) : size;
  return copysign(add_asin_series(offset, leading, square), x);
}

template <Floats V>
[[gnu::always_inline]] inline V acos(V x) {
  using T = Element<V>;
  constexpr T pi = std::numbers::pi_v<T>;
  const V size = abs(x);
  const Mask<V> large = size > T{0.5};
  const V square = at_most(x * x, multiply_add(size, T{-0.5}, T{0.5}));
  const V offset = large ? (x < 0 ? splat<V>(pi) : V{}) : splat<V>(pi / 2);
  const V leading = large ? copysign(sqrt(multiply_add(size, -2, 2)), x) : -x;
  return add_asin_series(offset, leading, square);
}

/// The angle of the point (x, y), where neither is negative, one is not zero and one is not huge.
template <Floats V>
[[gnu::always_inline]] inline V first_quadrant_angle(V y, V x) {
  using T = Element<V>;
  constexpr T pi = std::numbers::pi_v<T>;
  // Measure from the nearest of the two axes and the diagonal, where the difference is exact.
  const Mask<V> steep = y > x + x;
  const Mask<V> flat = x >= y + y;
  const V rise = flat ? y : (steep ? -x : y - x);
  const V run = flat ? x : (steep ? y : y + x);
  const V offset = flat ? V{} : (steep ? splat<V>(pi / 2) : splat<V>(pi / 4));
  return offset + odd_series(rise / run, atan_series<T>);
}

template <Floats V>
[[gnu::always_inline]] inline V atan(V x) {
  return copysign(first_quadrant_angle(abs(x), splat<V>(1)), x);
}

template <Floats V>
[[gnu::always_inline]] inline V atan2(V y, V x) {
  using T = Element<V>;
  const V sum = abs(x) + abs(y);
  const V angle = first_quadrant_angle(abs(y), sum == 0 ? splat<V>(1) : abs(x));
  const V result = copysign(select_by_sign(bits_of(x), std::numbers::pi_v<T> - angle, angle), y);
  const Mask<V> huge = sum > Precision<T>::largest;
  if (any(huge)) [[unlikely]] {
    return redo_lanes(
        result, huge, [](double rise, double run) { return std::atan2(rise, run); }, y, x);
  }
  return result;
}

}  // namespace PLAIT_ISA
}  // namespace plait::simd
