/// Exponentials: a power of two, times a polynomial in what is left of the argument.
#pragma once

#include <numbers>

#include "ops/math/coefficients.h"
#include "ops/math/primitives.h"

namespace plait::simd {
inline namespace PLAIT_ISA {

/// Beyond this magnitude `exp` is zero or infinity.
template <class T>
inline constexpr T exp_limit = by_precision<T>(104, 746);

/// A number as `exponent * log(2) + rest`, with the rest at most `log(2) / 2` in magnitude.
template <Floats V>
struct Octaves {
  V exponent;
  V rest;
};

template <Floats V>
[[gnu::always_inline]] inline Octaves<V> split_octaves(V x) {
  using T = Element<V>;
  const V exponent = round_product(x, std::numbers::log2e_v<T>);
  const V head = multiply_add(exponent, -ln2_parts<T>[0], x);
  return {exponent, multiply_add(exponent, -ln2_parts<T>[1], head)};
}

template <Floats V>
[[gnu::always_inline]] inline V exp_near_zero(V x) {
  return multiply_add(multiply_add(polynomial(x, exp_series<Element<V>>), x, 1), x, 1);
}

template <Floats V>
[[gnu::always_inline]] inline V expm1_near_zero(V x) {
  return fma(polynomial(x, exp_series<Element<V>>), x * x, x);
}

/// Far below zero, as under a softmax's mask, this and `exp2` scale an exact zero. Intel's cores
/// leave a product that underflows to microcode, which is ten times as slow.
template <Floats V>
[[gnu::always_inline]] inline V exp(V x) {
  using T = Element<V>;
  const auto [exponent, rest] = split_octaves(confine(x, -exp_limit<T>, exp_limit<T>));
  return scale(x < -exp_limit<T> ? V{} : exp_near_zero(rest), exponent);
}

template <Floats V>
[[gnu::always_inline]] inline V exp2(V x) {
  using T = Element<V>;
  constexpr T limit = exp_limit<T> * std::numbers::log2e_v<T>;
  const V confined = confine(x, -limit, limit);
  const V exponent = (confined + Precision<T>::rounder) - Precision<T>::rounder;
  const V rest = confined - exponent;
  const V mantissa = multiply_add(polynomial(rest, exp2_series<T>), rest, 1);
  return scale(x < -limit ? V{} : mantissa, exponent);
}

template <Floats V>
[[gnu::always_inline]] inline V expm1(V x) {
  using T = Element<V>;
  constexpr T rounds_to_minus_one = -40;
  constexpr T overflows = by_precision<T>(89, 710);
  const auto [exponent, rest] = split_octaves(confine(x, rounds_to_minus_one, overflows));
  // Working at half size keeps the power of two finite for the largest results.
  const V half_power = power_of_two(exponent - 1);
  const V half = fma(expm1_near_zero(rest), half_power, half_power - T{0.5});
  return abs(x) < Precision<T>::epsilon / 2 ? x : half + half;
}

}  // namespace PLAIT_ISA
}  // namespace plait::simd
