/// Sine, cosine and tangent: polynomials in what is left after whole quarter turns.
#pragma once

#include <cmath>
#include <numbers>

#include "ops/math/coefficients.h"
#include "ops/math/primitives.h"

namespace plait::simd {
inline namespace PLAIT_ISA {

/// Up to here the parts of pi / 2 leave an accurate rest. Larger angles go to the C library.
template <class T>
inline constexpr T largest_reducible_angle =
    has_fma ? by_precision<T>(0x1p17, 0x1p40) : by_precision<T>(0x1p13, 0x1p23);

/// An angle as `count * pi / 2 + rest`. Only the low bits of the count have a meaning.
template <Floats V>
struct QuarterTurns {
  Bits<V> count;
  V sine;  // of the rest
  V cosine;

  [[gnu::always_inline]] explicit QuarterTurns(V angle) {
    using T = Element<V>;
    const V shifted = multiply_add(angle, 2 * std::numbers::inv_pi_v<T>, Precision<T>::rounder);
    const V turns = shifted - Precision<T>::rounder;
    const auto subtract = [&](const auto& parts) {
#pragma GCC unroll 8
      for (const T part : parts) angle = multiply_add(turns, -part, angle);
    };
    has_fma ? subtract(half_pi_parts<T>) : subtract(half_pi_short_parts<T>);

    count = bits_of(shifted);
    sine = odd_series(angle, sin_series<T>);
    cosine = multiply_add(polynomial(angle * angle, cos_series<T>), angle * angle, 1);
  }

  /// Moves a bit of the count to the place of the sign.
  [[gnu::always_inline]] Bits<V> sign_from_bit(int bit) const {
    return count << (8 * sizeof(Element<V>) - 1 - bit);
  }

  [[gnu::always_inline]] V if_odd(V odd, V even) const {
    return select_by_sign(sign_from_bit(0), odd, even);
  }
};

/// Has `function` of the C library redo the lanes whose angle was too large to reduce.
template <Floats V, class Function>
[[gnu::always_inline]] inline V redo_large_angles(V result, V angle, Function function) {
  const Mask<V> large = abs(angle) > largest_reducible_angle<Element<V>>;
  if (any(large)) [[unlikely]] {
    return redo_lanes(result, large, function, angle);
  }
  return result;
}

template <Floats V>
[[gnu::always_inline]] inline V sin(V x) {
  const QuarterTurns<V> turns(abs(x));
  const V result =
      flip_sign(turns.if_odd(turns.cosine, turns.sine), turns.sign_from_bit(1) ^ bits_of(x));
  return redo_large_angles(result, x, [](double angle) { return std::sin(angle); });
}

template <Floats V>
[[gnu::always_inline]] inline V cos(V x) {
  const QuarterTurns<V> turns(abs(x));
  const V result = flip_sign(turns.if_odd(-turns.sine, turns.cosine), turns.sign_from_bit(1));
  return redo_large_angles(result, x, [](double angle) { return std::cos(angle); });
}

template <Floats V>
[[gnu::always_inline]] inline V tan(V x) {
  const QuarterTurns<V> turns(abs(x));
  const V ratio = turns.if_odd(turns.cosine, turns.sine) / turns.if_odd(turns.sine, turns.cosine);
  const V result = flip_sign(ratio, turns.sign_from_bit(0) ^ bits_of(x));
  return redo_large_angles(result, x, [](double angle) { return std::tan(angle); });
}

}  // namespace PLAIT_ISA
}  // namespace plait::simd
