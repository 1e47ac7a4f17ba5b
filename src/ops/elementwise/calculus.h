/// Operations that only derivatives use.
#pragma once

#include <limits>

#include "ops/elementwise/definition.h"

namespace plait::ops {

/// The product of the chain rule: zero times anything is zero, even NaN or infinity. So a branch
/// that was not taken contributes nothing. Its partials are those of a plain product, which keeps
/// second derivatives right where a factor is zero.
struct Chain : Elementwise<2> {
  static constexpr OpInfo info{.name = "chain", .types = TypeRule::inexact};
  static constexpr bool hot = true;

  template <Inexact V>
  static V apply(V a, V b) {
    return simd::select((a == V{}) | (b == V{}), V{}, a * b);
  }

  static Partials<2> partials(const Term& a, const Term& b, const Term& /*result*/) {
    return {b, a};
  }
};

/// The first operand's share in the greater of the two: 1 or 0, a half in a tie, and NaN if either
/// is NaN.
struct Share : Elementwise<2> {
  static constexpr OpInfo info{.name = "share", .types = TypeRule::inexact};
  static constexpr bool hot = true;

  template <Floats V>
  static V apply(V a, V b) {
    return by_order<V>(a, b);
  }

  template <Floats V>
  static V apply(Complex<V> a, Complex<V> b) {
    return by_order<V>(a, b);
  }

  template <Floats V, class X>
  static V by_order(X a, X b) {
    const V undecided =
        a == b ? simd::splat<V>(0.5) : simd::splat<V>(std::numeric_limits<double>::quiet_NaN());
    return a < b ? V{} : (b < a ? simd::splat<V>(1) : undecided);
  }

  static Partials<2> partials(const Term& /*a*/, const Term& /*b*/, const Term& /*result*/) {
    return {0, 0};
  }
};

using CalculusOps = List<Chain, Share>;

}  // namespace plait::ops
