/// Logarithms: the exponent, plus a series in the mantissa.
#pragma once

#include <numbers>

#include "ops/math/coefficients.h"
#include "ops/math/primitives.h"

namespace plait::simd {
inline namespace PLAIT_ISA {

/// `log(1 + x)` for `x` in [-0.25, 0.5].
template <Floats V>
[[gnu::always_inline]] inline V log1p_near_zero(V x) {
  // The series starts with 2 s, which equals x - s x. In that form its largest term is exact.
  const V s = x / (x + 2);
  const V square = s * s;
  return fma(s, fma(square, polynomial(square, log_series<Element<V>>), -x), x);
}

template <Floats V>
[[gnu::always_inline]] inline V log(V x) {
  const auto [mantissa, exponent] = decompose(x);
  return multiply_add(exponent, std::numbers::ln2_v<Element<V>>, log1p_near_zero(mantissa - 1));
}

template <Floats V>
[[gnu::always_inline]] inline V log2(V x) {
  const auto [mantissa, exponent] = decompose(x);
  return multiply_add(log1p_near_zero(mantissa - 1), std::numbers::log2e_v<Element<V>>, exponent);
}

template <Floats V>
[[gnu::always_inline]] inline V log10(V x) {
  using T = Element<V>;
  const auto [mantissa, exponent] = decompose(x);
  // Splitting the constant makes powers of ten come out exact.
  const V tail = multiply_add(log1p_near_zero(mantissa - 1), std::numbers::log10e_v<T>,
                              exponent * log10_2_parts<T>[1]);
  return multiply_add(exponent, log10_2_parts<T>[0], tail);
}

template <Floats V>
[[gnu::always_inline]] inline V log1p(V x) {
  using T = Element<V>;
  const V sum = x + 1;
  const auto [mantissa, exponent] = decompose(sum);
  // What rounding took from the sum goes back into the mantissa. For huge sums it is negligible.
  constexpr T largest_exponent = Precision<T>::exponent_bias - 1;
  const V factor = power_of_two(-confine(exponent, -largest_exponent, largest_exponent));
  const V lost = x < Precision<T>::infinity ? x - (sum - 1) : V{};
  const V reduced = fma(lost, factor, mantissa - 1);
  return copysign(multiply_add(exponent, std::numbers::ln2_v<T>, log1p_near_zero(reduced)), x);
}

}  // namespace PLAIT_ISA
}  // namespace plait::simd
