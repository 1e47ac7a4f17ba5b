/// Sine, cosine and tangent: polynomials in what is left after whole quarter turns.
#pragma once

#include <cmath>
#include <cstddef>
#include <numbers>

#include "ops/math/coefficients.h"
#include "ops/math/primitives.h"

namespace plait::simd {
inline namespace PLAIT_ISA {

/// Up to here the parts of pi / 2 leave an accurate rest. Larger angles go to the C library.
template <class T>
inline constexpr T largest_reducible_angle =
    has_fma ? by_precision<T>(0x1p17, 0x1p40) : by_precision<T>(0x1p13, 0x1p23);

/// `angle - turns * pi / 2`, accurate even where nearly everything cancels.
template <Floats V>
[[gnu::always_inline]] inline V subtract_quarter_turns(V angle, V turns) {
  if constexpr (has_fma) {
#pragma GCC unroll 3
    for (const auto part : half_pi_parts<Element<V>>) angle = multiply_add(turns, -part, angle);
    return angle;
  } else {
    // The first difference is exact. Collecting what the others lose leaves one rounding.
    constexpr auto parts = half_pi_short_parts<Element<V>>;
    angle = angle - turns * parts[0];
    V lost = turns * -parts.back();
#pragma GCC unroll 3
    for (size_t index = 1; index < parts.size() - 1; ++index) {
      const V product = turns * parts[index];
      const V difference = angle - product;
      lost += (angle - difference) - product;
      angle = difference;
    }
    return angle + lost;
  }
}

/// An angle as `count * pi / 2 + rest`. Only the low bits of the count have a meaning.
template <Floats V>
struct QuarterTurns {
  Bits<V> count;
  V rest;

  [[gnu::always_inline]] explicit QuarterTurns(V angle) {
    using T = Element<V>;
    const V shifted = multiply_add(angle, 2 * std::numbers::inv_pi_v<T>, Precision<T>::rounder);
    count = bits_of(shifted);
    rest = subtract_quarter_turns(angle, shifted - Precision<T>::rounder);
  }

  [[gnu::always_inline]] V sine_of_rest() const { return odd_series(rest, sin_series<Element<V>>); }

  [[gnu::always_inline]] V cosine_of_rest() const {
    return multiply_add(polynomial(rest * rest, cos_series<Element<V>>), rest * rest, 1);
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
  const V result = flip_sign(turns.if_odd(turns.cosine_of_rest(), turns.sine_of_rest()),
                             turns.sign_from_bit(1) ^ bits_of(x));
  return redo_large_angles(result, x, [](double angle) { return std::sin(angle); });
}

template <Floats V>
[[gnu::always_inline]] inline V cos(V x) {
  const QuarterTurns<V> turns(abs(x));
  const V result = flip_sign(turns.if_odd(-turns.sine_of_rest(), turns.cosine_of_rest()),
                             turns.sign_from_bit(1));
  return redo_large_angles(result, x, [](double angle) { return std::cos(angle); });
}

template <Floats V>
[[gnu::always_inline]] inline V tan(V x) {
  const QuarterTurns<V> turns(abs(x));
  const V tangent = odd_series(turns.rest, tan_series<Element<V>>);
  const V result = flip_sign(turns.if_odd(-1 / tangent, tangent), bits_of(x));
  return redo_large_angles(result, x, [](double angle) { return std::tan(angle); });
}

}  // namespace PLAIT_ISA
}  // namespace plait::simd
