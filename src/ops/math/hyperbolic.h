/// Hyperbolic functions and their inverses, in forms that neither cancel nor overflow early.
#pragma once

#include <numbers>

#include "ops/math/coefficients.h"
#include "ops/math/exponential.h"
#include "ops/math/logarithm.h"
#include "ops/math/primitives.h"

namespace plait::simd {
inline namespace PLAIT_ISA {

/// `exp(|x|) / 2`, which is still finite a little beyond where `exp` is.
template <Floats V>
[[gnu::always_inline]] inline V half_exp_of_size(V x) {
  const auto [exponent, rest] = split_octaves(lesser_of(splat<V>(exp_limit<Element<V>>), abs(x)));
  return scale(exp_near_zero(rest), exponent - 1);
}

template <Floats V>
[[gnu::always_inline]] inline V sinh(V x) {
  using T = Element<V>;
  const V half = half_exp_of_size(x);
  return copysign(abs(x) < 1 ? odd_series(x, sinh_series<T>) : half - T{0.25} / half, x);
}

template <Floats V>
[[gnu::always_inline]] inline V cosh(V x) {
  const V half = half_exp_of_size(x);
  return half + Element<V>{0.25} / half;
}

template <Floats V>
[[gnu::always_inline]] inline V tanh(V x) {
  using T = Element<V>;
  constexpr T rounds_to_one = 20;
  const V size = lesser_of(splat<V>(rounds_to_one), abs(x));
  // One part of log(2) is enough: its error grows with the exponent, but matters ever less.
  const V exponent = round_product(size, 2 * std::numbers::log2e_v<T>);
  const V rest = multiply_add(exponent, -std::numbers::ln2_v<T>, size + size);
  const V power = power_of_two(exponent);
  const V growth = fma(expm1_near_zero(rest), power, power - 1);
  return copysign(growth / (growth + 2), x);
}

/// `log(x + sqrt(x^2 +- 1))`, given the `excess` of that argument over 1. For huge `x` the excess
/// may have overflowed, and the result is `log(2 x)`.
template <Floats V>
[[gnu::always_inline]] inline V hyperbolic_area(V x, V excess) {
  using T = Element<V>;
  const Mask<V> huge = x > 1 / Precision<T>::epsilon;
  const V area = log1p(huge ? x : excess);
  return huge ? area + std::numbers::ln2_v<T> : area;
}

template <Floats V>
[[gnu::always_inline]] inline V asinh(V x) {
  const V size = abs(x);
  const V excess = size + x * x / (1 + sqrt(multiply_add(x, x, 1)));
  return copysign(hyperbolic_area(size, excess), x);
}

template <Floats V>
[[gnu::always_inline]] inline V acosh(V x) {
  const V above_one = x >= 1 ? x - 1 : splat<V>(Precision<Element<V>>::nan);
  return hyperbolic_area(x, above_one + sqrt(fma(above_one, above_one, above_one + above_one)));
}

template <Floats V>
[[gnu::always_inline]] inline V atanh(V x) {
  using T = Element<V>;
  const V size = abs(x);
  // The argument is 2 x / (1 - x). Below one half the divisor is rounded, so split off 2 x.
  const Mask<V> small = size < T{0.5};
  const V twice = size + size;
  const V ratio = twice / (1 - size);
  return copysign(T{0.5} * log1p(small ? fma(ratio, size, twice) : ratio), x);
}

}  // namespace PLAIT_ISA
}  // namespace plait::simd
