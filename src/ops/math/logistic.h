/// The logistic function and its inverse.
#pragma once

#include <numbers>

#include "ops/math/exponential.h"
#include "ops/math/logarithm.h"

namespace plait::simd {
inline namespace PLAIT_ISA {

template <Floats V>
[[gnu::always_inline]] inline V expit(V x) {
  const V odds = exp(-abs(x));  // Of the less likely outcome, so they can't overflow.
  return (x < 0 ? odds : splat<V>(1)) / (1 + odds);
}

template <Floats V>
[[gnu::always_inline]] inline V logit(V p) {
  using T = Element<V>;
  using P = Precision<T>;
  // Both subtractions are exact near one half, where the result is small.
  const V tail = p > T{0.5} ? 1 - p : p;
  const Mask<V> subnormal = abs(tail) < P::smallest_normal;
  const V divisor = subnormal ? tail * (1 / P::epsilon) + 0 : tail;  // Adding zero clears -0.0.
  const V shift = subnormal ? splat<V>(P::fraction_bits * std::numbers::ln2) : V{};
  return copysign(log1p((1 - 2 * tail) / divisor) + shift, p - T{0.5});
}

}  // namespace PLAIT_ISA
}  // namespace plait::simd
