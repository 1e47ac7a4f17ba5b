/// Powers and roots. Results that can be represented exactly, such as `10^2`, come out exact.
#pragma once

#include <array>
#include <cmath>
#include <numbers>

#include "ops/math/coefficients.h"
#include "ops/math/exponential.h"
#include "ops/math/primitives.h"

namespace plait::simd {
inline namespace PLAIT_ISA {

/// A number to more than working precision, as a sum.
template <Floats V>
struct Extended {
  V head;
  V tail;
};

/// The exact sum, if `large` is zero or has an exponent no lower than that of `small`.
template <Floats V>
[[gnu::always_inline]] inline Extended<V> exact_sum(V large, V small) {
  const V head = large + small;
  return {head, (large - head) + small};
}

/// `log(x)` with the ten or so extra bits that `exp` then uses up. Needs a fused multiply-add.
template <Floats V>
[[gnu::always_inline]] inline Extended<V> extended_log(V x) {
  using T = Element<V>;
  const auto [mantissa, exponent] = decompose(x);

  // The reciprocal, rounded to sixteenths, is short enough for `rest` to be exact. The low bits of
  // `shifted` count the sixteenths above one half, which is where the tables start.
  constexpr T rounder = (Precision<T>::rounder - 8) / 16;
  const V shifted = 1 / mantissa + rounder;
  const V rest = multiply_add(mantissa, shifted - rounder, -1);
  const V coarse_head =
      multiply_add(exponent, ln2_parts<T>[0], look_up<V>(log_table_heads<T>, bits_of(shifted)));
  const V coarse_tail =
      multiply_add(exponent, ln2_parts<T>[1], look_up<V>(log_table_tails<T>, bits_of(shifted)));

  const V square = rest * rest;
  const V minus_half = rest * T{-0.5};
  const V quadratic = fma(minus_half, rest, rest);
  const V quadratic_tail = fma(minus_half, rest, rest - quadratic);
  const auto [head, tail] = exact_sum(coarse_head, quadratic);
  const V series = polynomial(rest, log1p_series<T>);
  return exact_sum(head, fma(square * rest, series, (coarse_tail + quadratic_tail) + tail));
}

/// `exp(x)` for `|x|` up to `exp_limit`, with little error beyond the last rounding.
template <Floats V>
[[gnu::always_inline]] inline V extended_exp(Extended<V> x) {
  using T = Element<V>;
  const V exponent = round_product(x.head, std::numbers::log2e_v<T>);
  const V head = multiply_add(exponent, -ln2_parts<T>[0], x.head);
  const V tail = multiply_add(exponent, -ln2_parts<T>[1], x.tail);
  const V rest = head + tail;
  return scale(1 + (head + fma(polynomial(rest, exp_series<T>), rest * rest, tail)), exponent);
}

/// C99's `pow`, given `y log|x|` and its exponential where that is within `exp_limit`.
template <Floats V>
[[gnu::always_inline]] inline V pow_with_special_cases(V x, V y, V logarithm, V magnitude) {
  using T = Element<V>;
  using P = Precision<T>;
  const V size = abs(x);
  const V direction = (size - 1) * copysign(splat<V>(1), y);
  const V extreme = direction > 0 ? splat<V>(P::infinity) : (direction < 0 ? V{} : direction + 1);
  V result = abs(logarithm) <= exp_limit<T> ? magnitude : extreme;

  const V whole = rint(y);
  const V half = whole * T{0.5};
  const V if_whole = rint(half) != half ? copysign(result, x) : result;
  const V finite_x = size < P::infinity ? x : V{};
  const V if_fraction = finite_x < 0 ? splat<V>(P::nan) : result;
  result = whole == y ? if_whole : (y == y ? if_fraction : y);
  return ((y == 0) | (x == 1)) ? splat<V>(1) : result;
}

template <Floats V>
[[gnu::always_inline]] inline V pow(V x, V y) {
  if constexpr (has_fma) {
    const auto [head, tail] = extended_log(abs(x));
    const V product = y * head;
    const V magnitude = extended_exp<V>({product, fma(y, tail, fma(y, head, -product))});
    if (any(~(abs(product) <= exp_limit<Element<V>>) | (x < 0))) [[unlikely]] {
      return pow_with_special_cases(x, y, product, magnitude);
    }
    return magnitude;
  } else {
    return per_lane([](auto base, auto exponent) { return std::pow(base, exponent); }, x, y);
  }
}

template <Floats V>
[[gnu::always_inline]] inline V hypot(V x, V y) {
  using P = Precision<Element<V>>;
  const V sum = fma(x, x, y * y);
  // Below this, a square that matters may have lost bits to underflow.
  constexpr auto smallest_sum = P::smallest_normal / P::epsilon;
  const V checked = abs(x) + abs(y) == 0 ? splat<V>(1) : sum;
  const Mask<V> out_of_range = confine(checked, smallest_sum, P::largest) != checked;
  if (any(out_of_range)) [[unlikely]] {
    return redo_lanes(
        sqrt(sum), out_of_range, [](double a, double b) { return std::hypot(a, b); }, x, y);
  }
  return sqrt(sum);
}

template <Floats V>
[[gnu::always_inline]] inline V cbrt(V x) {
  using T = Element<V>;
  constexpr T cbrt_of_two = 1.259921049894873;
  const auto [mantissa, exponent] = decompose(abs(x));
  const V third = round_product(exponent, T{1} / 3);
  const V left_over = multiply_add(third, -3, exponent);
  const V cube = mantissa * power_of_two(left_over);
  const V factor = left_over > 0 ? splat<V>(cbrt_of_two)
                                 : (left_over < 0 ? splat<V>(1 / cbrt_of_two) : splat<V>(1));

  // An estimate with a third of the bits has an exact cube, so its error is known precisely, and
  // the binomial series of cbrt(1 + error) removes it.
  constexpr T rounder = Precision<T>::rounder / (1 << (Precision<T>::fraction_bits / 3));
  constexpr std::array<T, 3> binomial{T{1} / 3, T{-1} / 9, T{5} / 81};
  const V estimate = multiply_add(polynomial(mantissa, cbrt_series<T>), factor, rounder) - rounder;
  const V estimate_cubed = estimate * estimate * estimate;
  const V error = (cube - estimate_cubed) / estimate_cubed;
  const V root = fma(estimate * error, polynomial(error, binomial), estimate);
  return abs(exponent) < Precision<T>::infinity ? copysign(root * power_of_two(third), x) : x;
}

}  // namespace PLAIT_ISA
}  // namespace plait::simd
