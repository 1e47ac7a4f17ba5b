/// Operations that give one of their operands.
#pragma once

#include "ops/elementwise/definition.h"

namespace plait::ops {

struct Where : Elementwise<3> {
  static constexpr OpInfo info{.name = "where", .types = TypeRule::select};
  static constexpr bool signless = true;
  static constexpr bool hot = true;

  template <Values V>
  static V apply(TruthOf<V> condition, V yes, V no) {
    return simd::select(condition, yes, no);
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
};

struct Minimum : Elementwise<2> {
  static constexpr OpInfo info{.name = "minimum",
                               .doc = "The lesser of two elements, or NaN if either is."};
  static constexpr bool hot = true;

  template <Values V>
  static V apply(V a, V b) {
    return simd::select(simd::is_nan(a), a, simd::lesser_of(a, b));
  }
};

struct Fmax : Elementwise<2> {
  static constexpr OpInfo info{.name = "fmax", .doc = "The greater of two elements, ignoring NaN."};

  template <Values V>
  static V apply(V a, V b) {
    return simd::select(simd::is_nan(b) | (b < a), a, b);
  }
};

struct Fmin : Elementwise<2> {
  static constexpr OpInfo info{.name = "fmin", .doc = "The lesser of two elements, ignoring NaN."};

  template <Values V>
  static V apply(V a, V b) {
    return simd::select(simd::is_nan(b) | (a < b), a, b);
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
};

using SelectionOps = List<Where, Maximum, Minimum, Fmax, Fmin, Clip>;

}  // namespace plait::ops
