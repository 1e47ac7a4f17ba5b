/// Quotients and remainders. Integer division never traps: it gives NumPy's values for a divisor of
/// zero, and wraps where the quotient is too large.
#pragma once

#include <cmath>
#include <limits>

#include "ops/elementwise/definition.h"
#include "ops/simd/divisor.h"

namespace plait::ops {

template <OneInteger T>
bool is_minus_one(T x) {
  return std::cmp_equal(x, -1);
}

/// Whether a truncated division's remainder lies on the other side of zero from its divisor.
template <OneInteger T>
bool opposes(T rest, T divisor) {
  return rest != 0 && std::cmp_less(rest ^ divisor, 0);
}

template <Floats V>
simd::Mask<V> opposes(V rest, V divisor) {
  return (rest != 0) & ((rest < 0) ^ (divisor < 0));
}

struct Divide : Elementwise<2> {
  static constexpr OpInfo info{.name = "divide",
                               .types = TypeRule::ratio,
                               .cost = Cost::division,
                               .doc = "The first array divided by the second."};
  static constexpr bool hot = true;

  template <Inexact V>
  static V apply(V a, V b) {
    return a / b;
  }

  static Partials<2> partials(const Term& /*a*/, const Term& b, const Term& result) {
    return {1 / b, -result / b};
  }
};

struct Reciprocal : Elementwise<1> {
  static constexpr OpInfo info{
      .name = "reciprocal", .cost = Cost::division, .doc = "One divided by each element."};

  template <Floats V>
  static V apply(V x) {
    return 1 / x;
  }

  template <Floats V>
  static Complex<V> apply(Complex<V> z) {
    const auto wide = simd::abs(z.imag) <= simd::abs(z.real);
    const V larger = wide ? z.real : z.imag;
    const V smaller = wide ? z.imag : z.real;
    const V ratio = smaller / larger;
    const V scale = larger + smaller * ratio;
    return {(wide ? 1 : ratio) / scale, (wide ? -ratio : -1) / scale};
  }

  /// NumPy divides in floating point, so zero gives what a cast of infinity does.
  template <OneInteger T>
  static T apply(T x) {
    if (x == 0) return sizeof(T) >= sizeof(int32_t) ? std::numeric_limits<T>::min() : 0;
    return x == 1 || is_minus_one(x) ? x : 0;
  }

  static Partials<1> partials(const Term& /*x*/, const Term& result) { return {-result * result}; }
};

struct Fmod : Elementwise<2> {
  static constexpr OpInfo info{
      .name = "fmod",
      .cost = Cost::transcendental,
      .doc = "The remainder of a division, with the sign of the dividend."};

  template <Floats V>
  static V apply(V a, V b) {
    const auto by_library = [](auto x, auto y) { return std::fmod(x, y); };
    if constexpr (!simd::has_fma) return simd::per_lane(by_library, a, b);

    // While whole numbers are exact, the quotient is right or one too large, and one fused
    // multiply-add gives its remainder exactly.
    using Limits = std::numeric_limits<Element<V>>;
    const V size = simd::abs(b);
    const V quotient = simd::trunc(simd::abs(a) / size);
    const V rest = simd::fma(-quotient, size, simd::abs(a));
    const auto exact = (quotient < 1 / Limits::epsilon()) & (size < Limits::infinity());
    if (simd::any(~exact)) [[unlikely]]
      return simd::per_lane(by_library, a, b);
    return simd::copysign(rest < 0 ? rest + size : rest, a);
  }

  template <OneInteger T>
  static T apply(T a, T b) {
    return b == 0 || is_minus_one(b) ? 0 : a % b;
  }

  static Partials<2> partials(const Term& a, const Term& b, const Term& result) {
    return {1, call("rint", (result - a) / b)};
  }
};

struct Remainder : Elementwise<2> {
  static constexpr OpInfo info{.name = "remainder",
                               .cost = Cost::transcendental,
                               .doc = "The remainder of a division, with the sign of the divisor."};

  template <Floats V>
  static V apply(V a, V b) {
    const V rest = Fmod::apply(a, b);
    return simd::copysign(opposes(rest, b) ? rest + b : rest, b);
  }

  template <OneInteger T>
  static T apply(T a, T b) {
    const T rest = Fmod::apply(a, b);
    return opposes(rest, b) ? rest + b : rest;
  }

  template <Integers V>
  static V apply(V a, const simd::Divisor<V>& b) {
    return b.remainder(a);
  }

  static Partials<2> partials(const Term& a, const Term& b, const Term& /*result*/) {
    return {1, -call("floor_divide", a, b)};
  }
};

struct FloorDivide : Elementwise<2> {
  static constexpr OpInfo info{.name = "floor_divide",
                               .cost = Cost::transcendental,
                               .doc = "The quotient of a division, rounded down."};

  /// Python's algorithm, which keeps the quotient consistent with the remainder.
  template <Floats V>
  static V apply(V a, V b) {
    const V rest = Fmod::apply(a, b);
    const V truncated = (a - rest) / b;
    const V nearly_whole = opposes(rest, b) ? truncated - 1 : truncated;
    const V below = simd::floor(nearly_whole);
    const V whole = nearly_whole - below > Element<V>{0.5} ? below + 1 : below;
    const V ratio = a / b;
    return b == 0 ? ratio : simd::copysign(whole, ratio);
  }

  template <OneInteger T>
  static T apply(T a, T b) {
    if (b == 0) return 0;
    if (is_minus_one(b)) return static_cast<T>(0 - static_cast<uint64_t>(a));
    return a / b - (opposes<T>(a % b, b) ? 1 : 0);
  }

  template <Integers V>
  static V apply(V a, const simd::Divisor<V>& b) {
    return b.quotient(a);
  }

  static Partials<2> partials(const Term& /*a*/, const Term& /*b*/, const Term& /*result*/) {
    return {0, 0};
  }
};

using DivisionOps = List<Divide, Reciprocal, Fmod, Remainder, FloorDivide>;

}  // namespace plait::ops
