/// The error function: a series near zero, and beyond 1 a fit to the logarithm of its complement.
#pragma once

#include "ops/math/coefficients.h"
#include "ops/math/exponential.h"
#include "ops/math/primitives.h"

namespace plait::simd {
inline namespace PLAIT_ISA {

template <Floats V>
[[gnu::always_inline]] inline V erf(V x) {
  using T = Element<V>;
  constexpr T rounds_to_one = by_precision<T>(4, 6);
  const V size = at_most(abs(x), splat<V>(rounds_to_one));
  const V near_zero = fma(size, polynomial(size * size, erf_series<T>), size);
  const auto [exponent, rest] = split_octaves(polynomial(size - 1, erfc_series<T>));
  const V near_one = multiply_add(-exp_near_zero(rest), power_of_two(exponent), 1);
  return copysign(size < 1 ? near_zero : near_one, x);
}

}  // namespace PLAIT_ISA
}  // namespace plait::simd
