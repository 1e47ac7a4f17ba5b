/// The error function and its complement: a series near zero, and fits to the tail beyond it.
#pragma once

#include "ops/math/coefficients.h"
#include "ops/math/exponential.h"
#include "ops/math/primitives.h"

namespace plait::simd {
inline namespace PLAIT_ISA {

/// For `x` in [-1, 1].
template <Floats V>
[[gnu::always_inline]] inline V erf_near_zero(V x) {
  return fma(x, polynomial(x * x, erf_series<Element<V>>), x);
}

template <Floats V>
[[gnu::always_inline]] inline V erf(V x) {
  using T = Element<V>;
  constexpr T rounds_to_one = by_precision<T>(4, 6);
  const V size = lesser_of(splat<V>(rounds_to_one), abs(x));
  const auto [exponent, rest] = split_octaves(polynomial(size - 1, erfc_series<T>));
  const V near_one = multiply_add(-exp_near_zero(rest), power_of_two(exponent), 1);
  return copysign(size < 1 ? erf_near_zero(size) : near_one, x);
}

/// `x^2 - x * x`: what rounding takes from a square.
template <Floats V>
[[gnu::always_inline]] inline V lost_by_squaring(V x) {
  if constexpr (has_fma) return fma(x, x, -(x * x));
  constexpr int low_bits = Precision<Element<V>>::fraction_bits / 2 + 1;
  const V head = std::bit_cast<V>(bits_of(x) >> low_bits << low_bits);  // Its square is exact.
  return (head * head - x * x) + (x - head) * (x + head);
}

template <Floats V>
[[gnu::always_inline]] inline V erfc(V x) {
  using T = Element<V>;
  constexpr T rounds_to_zero = by_precision<T>(10.1, 27.3);
  const V size = lesser_of(splat<V>(rounds_to_zero), abs(x));
  const V excess = polynomial((size - 3) / (size + 3), erfcx_series<T>);
  const auto [exponent, rest] = split_octaves(-(size * size));
  const V decay = exp_near_zero(rest - lost_by_squaring(size));
  const V tail = scale(fma(excess, decay, decay) / (1 + 2 * size), exponent);
  return size < T{0.5} ? 1 - erf_near_zero(x) : (x < 0 ? 2 - tail : tail);
}

}  // namespace PLAIT_ISA
}  // namespace plait::simd
