/// The fields of a float, from which `frexp`, `ldexp` and `modf` are made, and the gap to the next.
#pragma once

#include <bit>
#include <cmath>

#include "ops/elementwise/definition.h"
#include "ops/elementwise/rounding.h"
#include "ops/math/primitives.h"

namespace plait::ops {

/// The whole `n` for which `|x| / 2^n` is in [0.5, 1), as a float, or zero if there is none.
struct BinaryExponent : Elementwise<1> {
  static constexpr OpInfo info{
      .name = "binary_exponent", .types = TypeRule::inexact, .cost = Cost::division};

  template <Floats V>
  static V apply(V x) {
    const V size = simd::abs(x);
    const auto [mantissa, exponent] = simd::decompose(size);
    const auto has_one = (size > 0) & (size < simd::Precision<Element<V>>::infinity);
    return has_one ? (mantissa < 1 ? exponent : exponent + 1) : V{};
  }

  static Partials<1> partials(const Term& /*x*/, const Term& /*result*/) { return {0}; }
};

/// `x * 2^n`, rounded once, for a float `n` that is whole or infinite.
struct BinaryScale : Elementwise<2> {
  static constexpr OpInfo info{
      .name = "binary_scale", .types = TypeRule::inexact, .cost = Cost::division};

  /// Three factors span any range. With the most extreme one last, an earlier product rounds only
  /// if the result is zero or infinite anyway.
  template <Floats V>
  static V apply(V x, V n) {
    using P = simd::Precision<Element<V>>;
    constexpr Element<V> highest = P::exponent_bias;
    constexpr Element<V> lowest = 1 - P::exponent_bias;
    const V last = simd::confine(n, lowest, highest);
    const V second = simd::confine(n - last, lowest, highest);
    const V first = simd::confine(n - last - second, lowest, highest);
    return x * simd::power_of_two(first) * simd::power_of_two(second) * simd::power_of_two(last);
  }

  static Partials<2> partials(const Term& /*x*/, const Term& n, const Term& /*result*/) {
    return {call("binary_scale", 1, n), 0};
  }
};

/// What `trunc` takes off, with the sign of `x`.
struct Fraction : Elementwise<1> {
  static constexpr OpInfo info{.name = "fraction", .types = TypeRule::inexact};

  template <Floats V>
  static V apply(V x) {
    const V whole = simd::trunc(x);
    return simd::copysign(x == whole ? V{} : x - whole, x);
  }

  static Partials<1> partials(const Term& /*x*/, const Term& /*result*/) { return {1}; }
};

struct Spacing : Elementwise<1> {
  static constexpr OpInfo info{.name = "spacing",
                               .types = TypeRule::inexact,
                               .doc = "The step to the next float away from zero."};

  template <Floats V>
  static V apply(V x) {
    const V size = simd::abs(x);
    const V step = std::bit_cast<V>(simd::bits_of(size) + 1) - size;
    return x < 0 ? -step : step;
  }

  /// NumPy steps upwards from a float16, whatever its sign.
  static Float16 apply(Float16 x) {
    const auto value = static_cast<float>(x);
    const auto next = static_cast<float>(Nextafter::apply(x, Float16(INFINITY)));
    return Float16(std::isinf(value) ? NAN : next - value);
  }

  static Partials<1> partials(const Term& /*x*/, const Term& /*result*/) { return {0}; }
};

using RepresentationOps = List<BinaryExponent, BinaryScale, Fraction, Spacing>;

}  // namespace plait::ops
