/// Operations that give one of their operands.
#pragma once

#include "ops/elementwise/definition.h"

namespace plait::ops {

/// Gives all of the derivative to the operand that is not NaN, where the other is.
inline Partials<2> ignoring_nan(const Term& a, const Term& b, const Partials<2>& shares) {
  const Term only_a = call("isnan", b);
  const Term only_b = call("isnan", a);
  return {call("where", only_a, 1, call("where", only_b, 0, shares[0])),
          call("where", only_a, 0, call("where", only_b, 1, shares[1]))};
}

struct Where : Elementwise<3> {
  static constexpr OpInfo info{.name = "where", .types = TypeRule::select};
  static constexpr bool signless = true;
  static constexpr bool hot = true;

  template <Values V>
  static V apply(TruthOf<V> condition, V yes, V no) {
    return simd::select(condition, yes, no);
  }

  static Partials<3> partials(const Term& condition, const Term& /*yes*/, const Term& /*no*/,
                              const Term& /*result*/) {
    return {0, condition, call("logical_not", condition)};
  }
};

struct Maximum : Elementwise<2> {
  static constexpr OpInfo info{.name = "maximum",
                               .doc = "The greater of two elements, or NaN if either is."};
  static constexpr bool hot = true;

  template <Values V>
  static V apply(V a, V b) {
    return simd::select(simd::is_nan(a), a, simd::greater_of(a, b));
  }

  static Partials<2> partials(const Term& a, const Term& b, const Term& /*result*/) {
    return {call("share", a, b), call("share", b, a)};
  }
};

struct Minimum : Elementwise<2> {
  static constexpr OpInfo info{.name = "minimum",
                               .doc = "The lesser of two elements, or NaN if either is."};
  static constexpr bool hot = true;

  template <Values V>
  static V apply(V a, V b) {
    return simd::select(simd::is_nan(a), a, simd::lesser_of(a, b));
  }

  static Partials<2> partials(const Term& a, const Term& b, const Term& /*result*/) {
    return {call("share", b, a), call("share", a, b)};
  }
};

struct Fmax : Elementwise<2> {
  static constexpr OpInfo info{.name = "fmax", .doc = "The greater of two elements, ignoring NaN."};

  template <Values V>
  static V apply(V a, V b) {
    return simd::select(simd::is_nan(b) | (b < a), a, b);
  }

  static Partials<2> partials(const Term& a, const Term& b, const Term& result) {
    return ignoring_nan(a, b, Maximum::partials(a, b, result));
  }
};

struct Fmin : Elementwise<2> {
  static constexpr OpInfo info{.name = "fmin", .doc = "The lesser of two elements, ignoring NaN."};

  template <Values V>
  static V apply(V a, V b) {
    return simd::select(simd::is_nan(b) | (a < b), a, b);
  }

  static Partials<2> partials(const Term& a, const Term& b, const Term& result) {
    return ignoring_nan(a, b, Minimum::partials(a, b, result));
  }
};

/// Where the bounds cross, the upper one wins.
struct Clip : Elementwise<3> {
  static constexpr OpInfo info{.name = "clip"};
  static constexpr bool hot = true;

  template <Values V>
  static V apply(V x, V low, V high) {
    return Minimum::apply(high, Maximum::apply(low, x));
  }

  /// At either bound, all of the derivative goes to `x`.
  static Partials<3> partials(const Term& x, const Term& low, const Term& high,
                              const Term& /*result*/) {
    return {call("logical_and", call("less_equal", low, x), call("less_equal", x, high)),
            call("logical_and", call("less", x, low), call("less_equal", low, high)),
            call("logical_or", call("less", high, x), call("less", high, low))};
  }
};

using SelectionOps = List<Where, Maximum, Minimum, Fmax, Fmin, Clip>;

}  // namespace plait::ops
