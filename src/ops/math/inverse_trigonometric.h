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
  const V square = lesser_of(multiply_add(size, T{-0.5}, T{0.5}), x * x);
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
  const V square = lesser_of(multiply_add(size, T{-0.5}, T{0.5}), x * x);
  const V offset = large ? (x < 0 ? splat<V>(pi) : V{}) : splat<V>(pi / 2);
  const V leading = large ? copysign(sqrt(multiply_add(size, -2, 2)), x) : -x;
  return add_asin_series(offset, leading, square);
}

/// The angle of the point (x, y), where neither is negative and the lesser is far from overflow.
template <Floats V>
[[gnu::always_inline]] inline V first_quadrant_angle(V y, V x) {
  using T = Element<V>;
  constexpr T pi = std::numbers::pi_v<T>;
  // Between them these two keep a NaN from either side. The floor gives the origin the angle zero.
  const V low = lesser_of(x, y);
  const V high = greater_of(splat<V>(Precision<T>::smallest_subnormal), greater_of(y, x));
  // Near the diagonal, measure from it. The difference is exact there.
  const Mask<V> diagonal = low + low > high;
  const V slope = (diagonal ? low - high : low) / (diagonal ? low + high : high);
  const V series = odd_series(slope, atan_series<T>);
  const V angle = diagonal ? series + pi / 4 : series;
  return y > x ? pi / 2 - angle : angle;
}

template <Floats V>
[[gnu::always_inline]] inline V atan(V x) {
  return copysign(first_quadrant_angle(abs(x), splat<V>(1)), x);
}

template <Floats V>
[[gnu::always_inline]] inline V atan2(V y, V x) {
  using T = Element<V>;
  const V angle = first_quadrant_angle(abs(y), abs(x));
  const V result = copysign(select_by_sign(bits_of(x), std::numbers::pi_v<T> - angle, angle), y);
  const Mask<V> huge = abs(x) + abs(y) > Precision<T>::largest;
  if (any(huge)) [[unlikely]] {
    return redo_lanes(
        result, huge, [](double rise, double run) { return std::atan2(rise, run); }, y, x);
  }
  return result;
}

}  // namespace PLAIT_ISA
}  // namespace plait::simd
