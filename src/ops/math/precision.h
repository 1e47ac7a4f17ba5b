/// Facts about float and double that the vectorised maths is written in terms of.
#pragma once

#include <limits>
#include <type_traits>

namespace plait::simd {

template <class T, class ForFloat, class ForDouble>
consteval auto by_precision(ForFloat for_float, ForDouble for_double) {
  if constexpr (std::is_same_v<T, float>) {
    return for_float;
  } else {
    return for_double;
  }
}

template <class T>
struct Precision {
  using Limits = std::numeric_limits<T>;

  static constexpr int fraction_bits = Limits::digits - 1;
  static constexpr int exponent_bias = Limits::max_exponent - 1;
  static constexpr T smallest_subnormal = Limits::denorm_min();
  static constexpr T smallest_normal = Limits::min();
  static constexpr T largest = Limits::max();
  static constexpr T epsilon = Limits::epsilon();
  static constexpr T infinity = Limits::infinity();
  static constexpr T nan = Limits::quiet_NaN();

  /// Adding this to a much smaller number rounds it to an integer, which the sum's low bits hold.
  static constexpr T rounder = T{1.5} / epsilon;
};

}  // namespace plait::simd
