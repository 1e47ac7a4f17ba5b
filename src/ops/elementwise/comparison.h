/// Comparisons, and tests for special values.
#pragma once

#include <limits>

#include "ops/elementwise/definition.h"

namespace plait::ops {

struct Equal : Elementwise<2> {
  static constexpr OpInfo info{
      .name = "equal", .types = TypeRule::compare, .doc = "Whether the elements are equal."};
  static constexpr bool signless = true;

  template <Values V>
  static TruthOf<V> apply(V a, V b) {
    return {a == b};
  }
};

struct NotEqual : Elementwise<2> {
  static constexpr OpInfo info{
      .name = "not_equal", .types = TypeRule::compare, .doc = "Whether the elements differ."};
  static constexpr bool signless = true;

  template <Values V>
  static TruthOf<V> apply(V a, V b) {
    return {a != b};
  }
};

struct Less : Elementwise<2> {
  static constexpr OpInfo info{.name = "less",
                               .types = TypeRule::compare,
                               .doc = "Whether the first is less than the second."};
  static constexpr bool hot = true;

  template <Values V>
  static TruthOf<V> apply(V a, V b) {
    return {a < b};
  }
};

struct LessEqual : Elementwise<2> {
  static constexpr OpInfo info{.name = "less_equal",
                               .types = TypeRule::compare,
                               .doc = "Whether the first is at most the second."};

  template <Values V>
  static TruthOf<V> apply(V a, V b) {
    return {a <= b};
  }
};

struct Greater : Elementwise<2> {
  static constexpr OpInfo info{.name = "greater",
                               .types = TypeRule::compare,
                               .doc = "Whether the first is greater than the second."};
  static constexpr bool hot = true;

  template <Values V>
  static TruthOf<V> apply(V a, V b) {
    return {b < a};
  }
};

struct GreaterEqual : Elementwise<2> {
  static constexpr OpInfo info{.name = "greater_equal",
                               .types = TypeRule::compare,
                               .doc = "Whether the first is at least the second."};

  template <Values V>
  static TruthOf<V> apply(V a, V b) {
    return {b <= a};
  }
};

struct Isnan : Elementwise<1> {
  static constexpr OpInfo info{
      .name = "isnan", .types = TypeRule::compare, .doc = "Whether each element is NaN."};
  static constexpr bool signless = true;

  template <Values V>
  static TruthOf<V> apply(V x) {
    return {simd::is_nan(x)};
  }
};

struct Isinf : Elementwise<1> {
  static constexpr OpInfo info{
      .name = "isinf", .types = TypeRule::compare, .doc = "Whether each element is infinite."};
  static constexpr bool signless = true;

  template <Whole V>
  static TruthOf<V> apply(V /*x*/) {
    return TruthOf<V>{};
  }

  template <Floats V>
  static TruthOf<V> apply(V x) {
    return {simd::abs(x) == std::numeric_limits<Element<V>>::infinity()};
  }

  template <Floats V>
  static TruthOf<V> apply(Complex<V> z) {
    return apply(z.real) | apply(z.imag);
  }
};

struct Isfinite : Elementwise<1> {
  static constexpr OpInfo info{.name = "isfinite",
                               .types = TypeRule::compare,
                               .doc = "Whether each element is neither infinite nor NaN."};
  static constexpr bool signless = true;

  template <Values V>
  static TruthOf<V> apply(V x) {
    return ~(Isnan::apply(x) | Isinf::apply(x));
  }
};

using ComparisonOps =
    List<Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual, Isnan, Isinf, Isfinite>;

}  // namespace plait::ops
